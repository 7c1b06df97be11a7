//! Markdown for a job summary or a comment on a pull request.

use std::io::{self, Write};

use super::Annotation;
use crate::wording::{clipped, one_line};

/// Under GitHub's 1 MiB for a job summary, with room for the closing lines.
const MOST_BYTES: usize = 1_000_000;

/// Rows of plain text, shown after the annotations.
pub struct MarkdownTable {
    pub heading: &'static str,
    pub columns: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

pub fn write_markdown(
    summary: &str,
    annotations: &[Annotation],
    table: Option<MarkdownTable>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut text = format!("## optlens: {}\n", escape(summary));
    push_table(&mut text, &["What", "Where", "Cause", "Try"], annotations.iter().map(row));
    if let Some(table) = table.filter(|table| !table.rows.is_empty()) {
        text.push_str(&format!("\n### {}\n", table.heading));
        push_table(
            &mut text,
            table.columns,
            table.rows.iter().map(|row| row.iter().map(|cell| escape(cell)).collect()),
        );
    }
    out.write_all(text.as_bytes())
}

fn row(annotation: &Annotation) -> Vec<String> {
    let place = annotation.place.as_ref().map(|(file, line, _)| escape(&format!("{file}:{line}"))).unwrap_or_default();
    let place = match &annotation.url {
        Some(url) => {
            format!("[{place}](<{}>)", one_line(url).replace('<', "%3C").replace('>', "%3E").replace('|', "%7C"))
        }
        None => place,
    };
    // Advice is our own text, and its backticks are meant.
    vec![
        escape(&annotation.rule),
        place,
        escape(&annotation.message),
        annotation.advice.unwrap_or_default().replace('|', "\\|"),
    ]
}

fn push_table(text: &mut String, columns: &[&str], rows: impl ExactSizeIterator<Item = Vec<String>>) {
    let total = rows.len();
    if total > 0 {
        text.push_str(&format!("\n| {} |\n|{}\n", columns.join(" | "), "---|".repeat(columns.len())));
    }
    for (shown, row) in rows.enumerate() {
        let line = format!("| {} |\n", row.join(" | "));
        if text.len() + line.len() > MOST_BYTES {
            text.push_str(&format!("\n{} of {total} rows left out to stay under 1 MiB.\n", total - shown));
            return;
        }
        text.push_str(&line);
    }
}

/// A backslash makes any ASCII punctuation plain. GitHub finds mentions and references after that, so those get
/// a joiner that cannot be seen.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(&clipped(text, 1000)).chars() {
        if "\\`*_[]<>|&~$!".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
        if matches!(c, '@' | '#') {
            escaped.push_str("&#8288;");
        }
    }
    escaped
}
