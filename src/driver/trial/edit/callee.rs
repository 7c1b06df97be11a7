//! Puts an inlining attribute on a function's definition.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{SourceText, Splice, indentation, is_in_macro, literal, pattern};
use crate::analysis::reasons::Compiler;
use crate::sources::Language;

/// How many lines of return type and specifiers may stand above a function's name.
const MOST_LINES_ABOVE: usize = 6;
const MOST_LINES_OF_PARAMETERS: usize = 30;

/// What stays ahead of a declaration's specifiers. A template's parameters are counted out apart.
static LEAD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^(?:\s+|(?:public|protected|private)\s*:|extern\s*"C(?:\+\+)?"|\[\[.*?\]\]|/\*.*?\*/)*"#)
});
static NO_INLINE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:__attribute__\s*\(\(\s*_*noinline_*\s*\)\)|\[\[(?:gnu|clang)::noinline\]\]|\b\w*NO_?INLINE\b)[ \t]*")
});
static IS_INLINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)inline|\bconstexpr\b"));
static IS_STATIC: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)static|\blocal\b"));

pub struct Callee<'a> {
    /// The function's name without its scope.
    pub name: &'a str,
    /// The line of the name, or in clang's records that of its opening brace.
    pub line: u32,
    /// Whether each unit that uses it has a copy, as of a template.
    pub is_weak: bool,
    pub language: Language,
    pub compiler: Compiler,
}

/// Replaces the function's own `#[inline]` attribute, if it has one.
pub fn mark_rust(text: &SourceText<'_>, line: u32, name: &str, attribute: &str) -> Option<Splice> {
    let qualifiers = r#"(?:(?:pub(?:\([^)]*\))?|const|unsafe|async|extern|"[^"]*")\s+)*"#;
    let (start, signature) = text.line(line)?;
    if !pattern(&format!(r"^\s*{qualifiers}fn\s+{}\s*[(<]", literal(name.as_bytes()))).is_match(signature) {
        return None;
    }
    let above = (1..line).rev().filter_map(|number| text.line(number));
    let is_attribute = |line: &[u8]| [&b"#["[..], b"//"].iter().any(|mark| line.trim_ascii_start().starts_with(mark));
    let own = pattern(r"^\s*(?:#\[cfg_attr\(.*\binline\b.*\)\]|#\[inline(?:\(\w+\))?\])");
    let shown = attribute.to_owned();
    for (start, line) in above.take_while(|(_, line)| is_attribute(line)) {
        if let Some(found) = own.find(line) {
            let old = found.as_bytes().trim_ascii_start();
            let is_as_strong = old == attribute.as_bytes() || old == b"#[inline(always)]";
            let range = start + indentation(line).len()..start + found.end();
            return (!is_as_strong).then(|| Splice { range, with: attribute.into(), shown });
        }
    }
    let with = [indentation(signature), attribute.as_bytes(), text.line_break()].concat();
    Some(Splice { range: start..start, with, shown })
}

/// `attribute` may end in ` inline`. It takes the place of any `noinline`.
pub fn mark_c(text: &SourceText<'_>, callee: &Callee<'_>, attribute: &str) -> Option<Splice> {
    let number = line_of_name(text, callee)?;
    let (line_start, line) = text.line(number)?;
    let name = callee.pattern().find(line)?;
    if is_in_macro(line) {
        return None;
    }
    let range = start_of_declaration(text, number, name.start())..line_start + name.start();
    let declaration = NO_INLINE.replace_all(&text.bytes[range.clone()], &b""[..]);
    let (lead, specifiers) = declaration.split_at(length_of_lead(&declaration));

    let plain = attribute.strip_suffix(" inline").unwrap_or(attribute);
    let may_serve_other_units = !IS_STATIC.is_match(specifiers) && !callee.is_weak;
    // GCC warns of `always_inline` without `inline`. In C++, that word alone would drop the copy that other units call.
    let shown = match (callee.compiler, callee.language) {
        _ if IS_INLINE.is_match(specifiers) => plain.to_owned(),
        (Compiler::Clang, _) if may_serve_other_units => plain.to_owned(),
        (_, Language::Cpp) if may_serve_other_units => attribute.replacen("))", ", used))", 1),
        _ => attribute.to_owned(),
    };
    let gap: &[u8] = if specifiers.is_empty() && name.as_bytes()[0].is_ascii_whitespace() { b"" } else { b" " };
    Some(Splice { range, with: [lead, shown.as_bytes(), gap, specifiers].concat(), shown })
}

impl Callee<'_> {
    /// Matches the function's name before its parameters, with the character ahead of it.
    fn pattern(&self) -> Regex {
        pattern(&format!(r"(?:^|[^\w.>]){}\s*\)?\s*\(", literal(self.name.as_bytes())))
    }
}

/// The offset just after the parenthesis that follows the function's name.
pub fn start_of_parameters(text: &SourceText<'_>, callee: &Callee<'_>) -> Option<usize> {
    let (start, line) = text.line(line_of_name(text, callee)?)?;
    callee.pattern().find(line).filter(|_| !is_in_macro(line)).map(|name| start + name.end())
}

fn line_of_name(text: &SourceText<'_>, callee: &Callee<'_>) -> Option<u32> {
    let name = callee.pattern();
    for number in (1..=callee.line).rev().take(MOST_LINES_OF_PARAMETERS) {
        let (_, line) = text.line(number)?;
        let ends_earlier_code = number < callee.line && line.last().is_none_or(|last| b";}".contains(last));
        if ends_earlier_code {
            return None;
        }
        if name.is_match(line) {
            return Some(number);
        }
    }
    None
}

/// The offset just after whatever precedes the declaration whose name is at `column` of `line`.
fn start_of_declaration(text: &SourceText<'_>, line: u32, column: usize) -> usize {
    let Some((mut start, own)) = text.line(line) else { return 0 };
    if let Some(end) = own[..column].iter().rposition(|byte| b";{}".contains(byte)) {
        return start + end + 1;
    }
    for (above, line) in (1..line).rev().filter_map(|number| text.line(number)).take(MOST_LINES_ABOVE) {
        let ends_something = line.last().is_none_or(|last| b";{}/\\".contains(last));
        let is_macro_call = line.ends_with(b")") && memchr::memmem::find(line, b"__attribute__").is_none();
        let is_comment = memchr::memmem::find(line, b"//").is_some();
        if ends_something || is_macro_call || is_comment || line.trim_ascii_start().starts_with(b"#") {
            break;
        }
        start = above;
    }
    start
}

fn length_of_lead(declaration: &[u8]) -> usize {
    let mut length = 0;
    loop {
        length += LEAD.find(&declaration[length..]).map_or(0, |found| found.end());
        let (rest, mut depth) = (&declaration[length..], 0);
        let closes_parameters = |byte: &u8| {
            depth += i32::from(*byte == b'<') - i32::from(*byte == b'>');
            *byte == b'>' && depth == 0
        };
        match rest.iter().position(closes_parameters).filter(|_| rest.starts_with(b"template")) {
            Some(end) => length += end + 1,
            None => return length,
        }
    }
}
