//! Expectations written in the source, such as `// optlens: vectorized`.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{FileId, Location};
use crate::sources::highlight::{Class, Highlights};
use crate::sources::{Language, SourceText};
use crate::support::limits;

#[derive(Debug, PartialEq, Eq)]
pub struct Comment {
    /// The line that the comment is about.
    pub location: Location,
    /// The last line of the statement, loop or function that starts there.
    pub end: Location,
    /// In lower case.
    pub word: String,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// The word `optlens`, but not as part of a path or a longer name, and not after a backtick.
static NAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(?:^|[^\w`.-])(optlens)\b\s*([:=-]*)"));
/// A separator, and the word after it.
static WORD: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)^([\s,;&+/|]*(?:and\s+)?)([\w-]+)"));
/// An expectation, or what is plainly meant for one.
static LIKE_EXPECTATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i)^(vectori[sz]|inline|no[-_]?(bounds[-_]?)?check|no$)"));

/// A comment on a line of its own is about the next line of code; pragmas and attributes may stand between.
pub fn comments_in(id: FileId, name: &str, source: &SourceText) -> Vec<Comment> {
    let lines = |first: u32| (first..=source.line_count()).filter_map(|number| Some((number, source.line(number)?)));
    let mentions: Vec<(u32, &str)> = lines(1).filter(|(_, line)| NAME.is_match(line)).collect();
    if mentions.is_empty() {
        return Vec::new();
    }
    // What a compiler read under another name, such as `ops.def`, was included in C.
    let highlights = Highlights::of(if Language::of(name) == Language::Other { "included.c" } else { name }, source);
    // Brackets in strings and comments mean nothing.
    let code_of = |(number, line): (u32, &str)| {
        let mut code = line.to_owned();
        let hidden = highlights.line(number).iter().filter(|span| matches!(span.class, Class::Comment | Class::String));
        hidden
            .rev()
            .for_each(|span| code.replace_range(span.range(), if span.class == Class::String { "_" } else { "" }));
        (number, code.trim().to_owned())
    };
    let mut comments = Vec::new();
    for (number, line) in mentions {
        let spans = highlights.line(number).iter().filter(|span| span.class == Class::Comment);
        let mut texts: Vec<&str> = spans.map(|span| &line[span.range()]).collect();
        // The lexer passes over such a line, which must not hide a comment.
        if line.len() > limits::HIGHLIGHTED_LINE_BYTES {
            texts.push(line);
        }
        let is_code =
            |(_, code): &(u32, String)| !code.is_empty() && !code.starts_with('#') || code.ends_with([';', '{', '}']);
        let first = lines(number).map(code_of).find(is_code).map_or(number, |(number, _)| number);
        let has_braces = Language::of(name) != Language::Fortran;
        let last = has_braces.then(|| end_of_statement(lines(first).map(code_of))).flatten().unwrap_or(first);
        let [location, end] = [first, last].map(|line| Location { file: id, line, column: 0 });
        comments.extend(texts.into_iter().flat_map(words_in).map(|word| Comment { location, end, word }));
    }
    comments
}

/// After `optlens:` at the start of a comment, and after a comma, any word is taken, so that a typo is told. Elsewhere
/// only one that looks like an expectation is.
fn words_in(comment: &str) -> Vec<String> {
    let mut words = Vec::new();
    for name in NAME.captures_iter(comment) {
        let (before, mut rest) =
            (&comment[..name.get(1).map_or(0, |it| it.start())], &comment[name.get_match().end()..]);
        let is_quoted = before.matches('`').count() % 2 == 1;
        let mut takes_any = name[2].starts_with(':') && !before.contains(char::is_alphanumeric);
        if takes_any && !WORD.is_match(rest) && !is_quoted {
            words.push(String::new());
        }
        let count = words.len();
        while let Some(found) = WORD.captures(rest).filter(|_| !is_quoted) {
            let follows_comma = words.len() > count && found[1].contains(',');
            if !std::mem::take(&mut takes_any) && !follows_comma && !LIKE_EXPECTATION.is_match(&found[2]) {
                break;
            }
            words.push(found[2].to_lowercase());
            rest = &rest[found.get_match().end()..];
        }
    }
    words
}

/// The first line that ends in `;` or `}` with every bracket closed, or that closes the block around it.
fn end_of_statement(lines: impl Iterator<Item = (u32, String)>) -> Option<u32> {
    let mut depth = 0;
    for (number, code) in lines {
        let closes_block = depth == 0 && code.starts_with('}');
        depth += code.matches(['(', '[', '{']).count() as isize - code.matches([')', ']', '}']).count() as isize;
        if closes_block || depth < 0 || (depth == 0 && code.ends_with([';', '}'])) {
            return Some(number);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn comments(name: &str, text: &str) -> Vec<Comment> {
        comments_in(FileId(1), name, &SourceText::decode(text.into()))
    }

    fn lines_and_words(name: &str, text: &str) -> Vec<String> {
        comments(name, text).iter().map(|comment| format!("{} {}", comment.location.line, comment.word)).collect()
    }

    #[test]
    fn a_comment_is_about_its_own_line_or_the_next_line_of_code() {
        let text = "f(); // optlens: inlined\n/* optlens: vectorized, inlined */\n#pragma x\nfor (;;) g();\n\
            /*\n * optlens: no-checks\n */\n*p = 1;";
        assert_eq!(lines_and_words("a.c", text), ["1 inlined", "4 vectorized", "4 inlined", "8 no-checks"]);
        assert_eq!(lines_and_words("a.f90", "! optlens: vectorized\ndo i = 1, n"), ["2 vectorized"]);
    }

    #[test]
    fn only_the_lexer_says_what_is_a_comment() {
        let text = "if (c == '\"') // optlens: inlined\ns = \"// optlens: no\";\nt = R\"(\n// optlens: no\n)\";";
        assert_eq!(lines_and_words("a.cc", text), ["1 inlined"]);
    }

    #[test]
    fn what_is_plainly_meant_is_taken_and_prose_is_not() {
        for (comment, words) in [
            ("// Optlens: Vectorized", &["vectorized"][..]),
            ("//optlens vectorized", &["vectorized"]),
            ("// hot loop, optlens: vectorized", &["vectorized"]),
            ("// optlens: no-checks vectorized", &["no-checks", "vectorized"]),
            ("// optlens: no-checks; vectorised and inlined", &["no-checks", "vectorised", "inlined"]),
            ("// optlens: vectorized since f is inlined", &["vectorized"]),
            ("// optlens: fast, small", &["fast", "small"]),
            ("// optlens:", &[""]),
            ("// optlens says that this is vectorized", &[]),
            ("// as told by optlens: this is slow", &[]),
            ("// write `// optlens: vectorized` here", &[]),
        ] {
            assert_eq!(words_in(comment), words, "{comment}");
        }
    }

    #[test]
    fn a_comment_reaches_to_the_end_of_its_statement() {
        for (code, last) in [
            ("for (i = 0; i < n; i++)\n  f('}', \"{\");\ng();", 3),
            ("fn f<'a>(a: &'a [u8])\n{\n  g(); // }\n}\nfn h() {}", 5),
            ("a[i]\n} else {\n  b[i]\n}", 3),
            ("a.iter()\n  .map(|x| { x })\n  .sum()\n}\nfn h() {}", 5),
        ] {
            assert_eq!(comments("a.rs", &format!("// optlens: no-checks\n{code}"))[0].end.line, last, "{code}");
        }
    }
}
