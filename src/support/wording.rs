//! Numbers and text as people read them.

use std::borrow::{Borrow, Cow};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    let mut text = number.to_string();
    for position in (1..=text.len().saturating_sub(3)).rev().step_by(3) {
        text.insert(position, ',');
    }
    text
}

/// `1 file`, `2,000 files`.
pub fn counted(count: usize, noun: &str) -> String {
    [grouped(count as u64).as_str(), " ", noun, if count == 1 { "" } else { "s" }].concat()
}

/// `37%`, `0.4%` or `<0.1%`: only nothing at all reads as `0%`.
pub fn percent(percent: f64) -> String {
    let tenths = (percent * 10.0).round() as u64;
    match tenths {
        _ if percent == 0.0 => "0%".to_owned(),
        0 => "<0.1%".to_owned(),
        1..100 => format!("{}.{}%", tenths / 10, tenths % 10),
        _ => format!("{}%", percent.round() as u64),
    }
}

/// `2.5 iterations for each entry`.
pub fn rounds(count: f64) -> String {
    let tenths = (count * 10.0).round() as u64;
    match tenths {
        0..100 if !tenths.is_multiple_of(10) => format!("{}.{} iterations for each entry", tenths / 10, tenths % 10),
        _ => format!("{} for each entry", counted(count.round() as usize, "iteration")),
    }
}

/// Keeps users' text on one line, and keeps it from driving a terminal or a CI service.
///
/// GitHub's runner takes a line that starts with `::` for a command, and so it does `##[` anywhere in a line.
pub fn one_line(text: &str) -> Cow<'_, str> {
    let text = without_controls(text);
    if !text.trim_start().starts_with("::") && !text.contains("##[") {
        return text;
    }
    let quote = if text.trim_start().starts_with("::") { "'" } else { "" };
    Cow::Owned(format!("{quote}{}", text.replace("##[", "## [")))
}

fn without_controls(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return Cow::Borrowed(text);
    }
    let printable = |c: char| match c {
        '\n' | '\r' | '\t' => ' ',
        c if c.is_control() => char::REPLACEMENT_CHARACTER,
        c => c,
    };
    Cow::Owned(text.trim_end().chars().map(printable).collect())
}

/// A path as a part of a URL.
pub fn url_path(path: &str) -> String {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'_').remove(b'-');
    utf8_percent_encode(path, ESCAPED).to_string()
}

/// As many of `names` as a message has room for.
pub fn some_of(names: &[String]) -> String {
    const SHOWN: usize = 5;
    first_of(names, SHOWN)
}

/// `a, b, c and 4 more`, where `most` is 3.
pub fn first_of(names: &[impl Borrow<str>], most: usize) -> String {
    let shown = names[..names.len().min(most)].join(", ");
    if names.len() > most { format!("{shown} and {} more", names.len() - most) } else { shown }
}

/// At most `bytes` of `text`, with an ellipsis where it was cut.
pub fn clipped(text: &str, bytes: usize) -> Cow<'_, str> {
    if text.len() <= bytes {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("{}…", &text[..text.floor_char_boundary(bytes)]))
}

/// A path in a command that the user is to run.
pub fn shell_word(path: &std::path::Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), |quoted| quoted.into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_text_read_well() {
        assert_eq!([grouped(0), grouped(999), grouped(1_234_567)], ["0", "999", "1,234,567"]);
        assert_eq!([counted(1, "file"), counted(2000, "file")], ["1 file", "2,000 files"]);
        assert_eq!(one_line("a\nb\x1b[2J\n"), "a b\u{fffd}[2J");
        assert_eq!([one_line("\t::error::a"), one_line("a ##[error]b")], ["' ::error::a", "a ## [error]b"]);
        assert_eq!([0.0, 0.01, 0.44, 49.999].map(percent), ["0%", "<0.1%", "0.4%", "50%"]);
        assert_eq!(clipped("café", 4), "caf…");
    }
}
