//! Declares a function's pointer parameters `__restrict`.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::bytes::Regex;

use super::callee::{Callee, start_of_parameters};
use super::{SourceText, Splice, pattern};
use crate::sources::Language;

/// `*name`, `&name` or `(*name)[N]`, at the end of a parameter. The keyword goes ahead of the name.
static POINTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^[^(=]*(?:\*|[^&]&|\(\s*\*)\s*(?:const\s+)?([A-Za-z_]\w*)\s*(?:\)\s*\[[^()]*\]\s*|=[^()]*)?$")
});
/// `name[N]`. In C alone, the keyword can go inside the first bracket.
static ARRAY: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[^(\[]*\b([A-Za-z_]\w*)\s*\["));
static IS_MARKED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)restrict"));

/// The splice shows the names of the parameters that it marks.
pub fn mark(text: &SourceText<'_>, function: &Callee<'_>, keyword: &str) -> Option<Splice> {
    let start = start_of_parameters(text, function)?;
    let (mut with, mut names, mut length) = (Vec::new(), Vec::new(), 0);
    for (number, parameter) in split(&text.bytes[start..])?.into_iter().enumerate() {
        let pointer = POINTER.captures(parameter).and_then(|found| found.get(1)).map(|name| (name, name.start()));
        let array = ARRAY.captures(parameter).filter(|_| function.language == Language::C);
        let array = array.and_then(|found| Some((found.get(1)?, found.get(0)?.end())));
        with.extend((number > 0).then_some(b','));
        length += usize::from(number > 0) + parameter.len();
        match pointer.or(array).filter(|_| !IS_MARKED.is_match(parameter)) {
            Some((name, offset)) => {
                with.extend([&parameter[..offset], keyword.as_bytes(), b" ", &parameter[offset..]].concat());
                names.push(String::from_utf8_lossy(name.as_bytes()));
            }
            None => with.extend(parameter),
        }
    }
    let shown = names.iter().join(", ");
    (!names.is_empty()).then_some(Splice { range: start..start + length, with, shown })
}

/// The parameters of a list whose opening parenthesis stands just before `code`.
fn split(code: &[u8]) -> Option<Vec<&[u8]>> {
    let (mut parameters, mut start, mut depth) = (Vec::new(), 0, 0);
    for (offset, byte) in code.iter().enumerate() {
        match byte {
            b'(' | b'[' | b'<' => depth += 1,
            b',' | b')' if depth == 0 => {
                parameters.push(&code[start..offset]);
                start = offset + 1;
                if *byte == b')' {
                    return Some(parameters);
                }
            }
            b')' | b']' | b'>' => depth -= 1,
            b';' | b'{' | b'#' => return None,
            _ => {}
        }
    }
    None
}
