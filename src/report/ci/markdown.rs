//! Markdown for a job summary or a comment on a pull request.

use std::io::{self, Write};

use super::{Annotation, Results};
use crate::support::redact::without_home;
use crate::support::wording::{clipped, one_line};

/// Kept free for the lines that say what was left out, and for the heading between them.
const CLOSING_BYTES: usize = 300;
/// A template's name must not take the room of many rows.
const LONGEST_CELL_BYTES: usize = 1000;

/// Rows of plain text, shown after the annotations.
pub struct MarkdownTable {
    pub heading: &'static str,
    pub columns: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

/// Writes at most `most_bytes`. Services differ in what they count as a character, but none is shorter than a byte.
pub fn write_markdown(results: &Results, most_bytes: usize, out: &mut dyn Write) -> io::Result<()> {
    let room = most_bytes.saturating_sub(CLOSING_BYTES);
    let mut text = format!("## optlens: {}\n", escape(&results.summary));
    for note in results.notes.iter().map(|note| format!("\nNote: {}.\n", escape(&without_home(note)))) {
        if text.len() + note.len() <= room / 2 {
            text.push_str(&note);
        }
    }
    push_table(&mut text, room, &["What", "Where", "Cause", "Try"], results.annotations.iter().map(row));
    if let Some(table) = results.table.as_ref().filter(|table| !table.rows.is_empty()) {
        text.push_str(&format!("\n### {}\n", table.heading));
        let rows = table.rows.iter().map(|row| row.iter().map(|cell| escape(cell)).collect());
        push_table(&mut text, room, table.columns, rows);
    }
    out.write_all(text.as_bytes())
}

fn row(annotation: &Annotation) -> Vec<String> {
    let place = annotation.place.as_ref().map(|place| format!("{}:{}", place.path, place.line));
    let place = escape(&place.unwrap_or_default());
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
        one_line(annotation.advice.as_deref().unwrap_or_default()).replace('|', "\\|"),
    ]
}

fn push_table(text: &mut String, room: usize, columns: &[&str], rows: impl ExactSizeIterator<Item = Vec<String>>) {
    let total = rows.len();
    if total > 0 {
        text.push_str(&format!("\n| {} |\n|{}\n", columns.join(" | "), "---|".repeat(columns.len())));
    }
    for (shown, row) in rows.enumerate() {
        let line = format!("| {} |\n", row.join(" | "));
        if text.len() + line.len() > room {
            text.push_str(&format!("\n{} of {total} rows left out for lack of room.\n", total - shown));
            return;
        }
        text.push_str(&line);
    }
}

/// A backslash makes any ASCII punctuation plain. GitHub finds mentions and references after that, so those get
/// a joiner that cannot be seen.
fn escape(text: &str) -> String {
    let mut escaped = String::new();
    for c in one_line(&clipped(text, LONGEST_CELL_BYTES)).chars() {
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
