//! Edits at a loop.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::bytes::Regex;

use super::{SourceText, Splice, indentation, is_in_macro, literal, pattern};
use crate::model::Location;

/// What a fix writes for the names of the loop's sums.
const SUM: &str = ":sum)";
const INCLUSIVE: &str = "..=";
/// How far a loop's end is looked for.
const LONGEST_LOOP_BYTES: usize = 16 << 10;

static KEYWORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:for|while)\s*\(|\bdo\b"));
static COMMENT_OR_LITERAL: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"//[^\n]*|(?s:/\*.*?\*/)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"#));
static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| pattern(r"pragma\s+(?:omp|acc)\b"));
/// A directive that takes in the loops inside its own.
static JOINS_LOOPS: LazyLock<Regex> = LazyLock::new(|| pattern(r"pragma.*\b(?:collapse|ordered|tile|sizes)\s*\("));
static ENDS_STATEMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?:[;{}:]|\belse|\bif\b.*\))$"));
/// `sum +=` or `sum = other +` at the start of a statement.
static ADDITION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?:^|[;{})]|\belse)\s*([A-Za-z_]\w*)\s*(?:[-+]=|=\s*(\w+)\s*[-+])"));

pub fn put_above(text: &SourceText<'_>, at: Location, pragma: &str) -> Option<Splice> {
    let (start, line) = text.line(at.line)?;
    let keyword = keyword_of_loop(text, at)?;
    if would_part_pragma(&text.bytes[..keyword], pragma) {
        return None;
    }
    let (before, line_break) = (text.bytes[start..keyword].trim_ascii_end(), text.line_break());
    let shown = pragma.to_owned();
    if before.is_empty() {
        return Some(Splice { range: start..start, with: [pragma.as_bytes(), line_break].concat(), shown });
    }
    // A pragma needs a line of its own.
    let with = [line_break, pragma.as_bytes(), line_break, indentation(line), b"  "].concat();
    Some(Splice { range: start + before.len()..keyword, with, shown })
}

/// Whether a new pragma after `before` would come between the loop and a pragma that must stand right above it. The
/// hints of one compiler can stand in any order, and OpenMP's and OpenACC's can stand with nothing.
fn would_part_pragma(before: &[u8], pragma: &str) -> bool {
    let before = &before[before.len().saturating_sub(LONGEST_LOOP_BYTES)..];
    let code = String::from_utf8_lossy(&COMMENT_OR_LITERAL.replace_all(before, &b" "[..]))
        .replace("\\\r\n", " ")
        .replace("\\\n", " ");
    let is_hint = |line: &str| !DIRECTIVE.is_match(line.as_bytes());
    let mut is_in_outer_loop = false;
    for line in
        code.lines().rev().map(|line| line.trim_start_matches('\u{feff}').trim()).filter(|line| !line.is_empty())
    {
        if !line.starts_with('#') && KEYWORD.is_match(line.as_bytes()) && !line.ends_with([';', '}']) || line == "{" {
            is_in_outer_loop = true;
        } else if !line.starts_with('#') {
            // What does not end a statement may be a macro for a pragma.
            return !is_in_outer_loop && !ENDS_STATEMENT.is_match(line.as_bytes());
        } else if is_in_outer_loop {
            if JOINS_LOOPS.is_match(line.as_bytes()) {
                return true;
            }
        } else if line.contains("pragma") && !(is_hint(line) && is_hint(pragma)) {
            return true;
        }
    }
    false
}

pub fn put_above_sum(text: &SourceText<'_>, at: Location, pragma: &str) -> Option<Splice> {
    let rest = &text.bytes[keyword_of_loop(text, at)?..];
    let code = COMMENT_OR_LITERAL.replace_all(&rest[..rest.len().min(LONGEST_LOOP_BYTES)], &b" "[..]);
    let (head, body) = code.strip_prefix(b"for").and_then(head_and_body)?;
    let names = sums_in(head, body);
    if names.is_empty() {
        return None;
    }
    put_above(text, at, &pragma.replace(SUM, &format!(":{})", names.join(","))))
}

/// Replaces the first `from` on the line, or else in the chain of method calls that the line is part of.
pub fn replace(text: &SourceText<'_>, line: u32, from: &str, to: &str) -> Option<Splice> {
    let continues = |number: &u32| text.line(*number).is_some_and(|(_, it)| it.trim_ascii_start().starts_with(b"."));
    let above = (2..=line).rev().take_while(continues).map(|number| number - 1);
    let below = (line.saturating_add(1)..).take_while(continues);
    [line].into_iter().chain(above).chain(below).find_map(|number| {
        let (start, line) = text.line(number)?;
        let code = &line[..memchr::memmem::find(line, b"//").unwrap_or(line.len())];
        let first = start + memchr::memmem::find(code, from.as_bytes())?;
        if from == INCLUSIVE {
            return exclusive_range(first, &code[first - start + from.len()..]);
        }
        Some(Splice { range: first..first + from.len(), with: to.into(), shown: to.trim_end().to_owned() })
    })
}

/// Turns the `..=` at `offset` into `..END + 1`. `rest` is what follows it on the line.
fn exclusive_range(offset: usize, rest: &[u8]) -> Option<Splice> {
    let mut depth = 0;
    let length = rest.iter().position(|byte| {
        depth += i32::from(b"([".contains(byte)) - i32::from(b")]".contains(byte));
        depth < 0 || (depth == 0 && b"{,;".contains(byte))
    })?;
    let written = rest[..length].trim_ascii_end();
    let end = str::from_utf8(written).ok()?.trim();
    // One more than the largest value of a type would make the range empty.
    if pattern(r"(?i)^(?:\w+::MAX|(?:127|255|65_?535|0x[f_]+)_?(?:[iu]\d+)?)$").is_match(end.as_bytes()) {
        return None;
    }
    let binds_loosely = ["<<", ">>", "&", "|", "^"].iter().any(|operator| end.contains(operator));
    let shown = if binds_loosely { format!("..({end}) + 1") } else { format!("..{end} + 1") };
    Some(Splice { range: offset..offset + INCLUSIVE.len() + written.len(), with: shown.clone().into(), shown })
}

/// The offset of the `for`, `while` or `do`. GCC's column is that of the loop's test, which comes after it.
fn keyword_of_loop(text: &SourceText<'_>, at: Location) -> Option<usize> {
    let (start, line) = text.line(at.line)?;
    if is_in_macro(line) || text.line(at.line - 1).is_some_and(|(_, above)| above.ends_with(b"\\")) {
        return None;
    }
    let is_code = |offset: &usize| !COMMENT_OR_LITERAL.find_iter(line).any(|found| found.range().contains(offset));
    let offsets: Vec<usize> = KEYWORD.find_iter(line).map(|found| found.start()).filter(is_code).collect();
    let offset = *offsets.iter().rfind(|offset| **offset < at.column as usize).or(offsets.first())?;
    let ends_do_loop = line[offset..].starts_with(b"while") && line[..offset].trim_ascii_end().ends_with(b"}");
    (!ends_do_loop).then_some(start + offset)
}

/// Splits `(head) body`, where the body is a block or one statement.
fn head_and_body(code: &[u8]) -> Option<(&[u8], &[u8])> {
    let end_of = |code: &[u8], ends: &[u8]| {
        let mut depth = 0;
        let position = code.iter().position(|byte| {
            depth += i32::from(b"({[".contains(byte)) - i32::from(b")}]".contains(byte));
            depth == 0 && ends.contains(byte)
        });
        position.map(|position| position + 1)
    };
    let (head, rest) = code.split_at(end_of(code, b")")?);
    Some((head, &rest[..end_of(rest, b";}")?]))
}

/// The variables that the loop only adds to. A variable that the loop also reads or declares is no sum, and a
/// pragma that called it one would change the result.
fn sums_in(head: &[u8], body: &[u8]) -> Vec<String> {
    let mut mentions: Vec<&[u8]> = Vec::new();
    for found in ADDITION.captures_iter(body) {
        match (found.get(1).map(|name| name.as_bytes()), found.get(2).map(|operand| operand.as_bytes())) {
            (Some(name), None) => mentions.push(name),
            (Some(name), Some(operand)) if name == operand => mentions.extend([name, operand]),
            _ => {}
        }
    }
    let is_only_added_to = |name: &&[u8]| {
        let word = pattern(&format!(r"\b{}\b", literal(name)));
        !word.is_match(head) && word.find_iter(body).count() == mentions.iter().filter(|it| *it == name).count()
    };
    let names = mentions.iter().copied().unique().filter(is_only_added_to);
    names.map(|name| String::from_utf8_lossy(name).into_owned()).collect()
}
