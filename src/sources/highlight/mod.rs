//! Syntax highlighting, as spans of a few classes. One long file uses every thread.

mod languages;
mod lexer;

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use syntect::parsing::SyntaxSet;

use crate::model::named_enum;
use crate::sources::Language;
use crate::sources::SourceText;
use languages::LanguageRules;
use lexer::{Grammar, Lexer};

/// The lines that one task lexes.
const LINES_PER_BLOCK: u32 = 4096;

static STOCK: LazyLock<SyntaxSet> = LazyLock::new(SyntaxSet::load_defaults_newlines);

named_enum! {
    /// Named by its CSS class.
    Class { Comment = "c", String = "s", Directive = "d", Keyword = "k", Number = "n" }
}

/// A part of one line. Offsets fit in 16 bits, because no line over `HIGHLIGHTED_LINE_BYTES` is highlighted.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, Hash)]
pub struct Span {
    start: u16,
    end: u16,
    pub class: Class,
}

impl Span {
    fn new(start: usize, end: usize, class: Class) -> Self {
        Self { start: start as u16, end: end as u16, class }
    }

    pub fn range(&self) -> Range<usize> {
        self.start.into()..self.end.into()
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Highlights {
    spans: Vec<Span>,
    /// For each line, where its spans end and whether the next line starts in plain code.
    lines: Vec<(usize, bool)>,
}

impl Highlights {
    /// Each block is lexed on the guess that it starts in plain code. Where the guess was wrong, its lines are
    /// lexed again in order until the two runs agree.
    pub fn of(file_name: &str, source: &SourceText) -> Self {
        let Some(grammar) = grammar_for(file_name) else { return Self::default() };
        let count = source.line_count();
        let block_lines = if grammar.language.is_some() { LINES_PER_BLOCK } else { count.max(1) };
        let lex_block = |block: u32| {
            let (mut lexer, mut lexed) = (Lexer::new(grammar), Self::default());
            (block * block_lines + 1..=count)
                .take(block_lines as usize)
                .for_each(|number| lexed.lex(&mut lexer, source, number));
            lexed
        };
        if count <= block_lines {
            return lex_block(0);
        }
        let blocks: Vec<Self> = (0..count.div_ceil(block_lines)).into_par_iter().map(lex_block).collect();

        let mut whole = Self::default();
        let mut redo: Option<Lexer> = None;
        for (block, offset) in blocks.iter().flat_map(|block| (0..block.lines.len()).map(move |offset| (block, offset)))
        {
            let number = whole.lines.len() as u32 + 1;
            let guessed_plain = offset == 0 || block.lines[offset - 1].1;
            let is_plain = whole.lines.last().is_none_or(|line| line.1);
            if (guessed_plain && is_plain) || (offset > 0 && redo.is_none()) {
                redo = None;
                whole.spans.extend_from_slice(block.line(offset as u32 + 1));
                whole.lines.push((whole.spans.len(), block.lines[offset].1));
            } else {
                let lexer = redo.get_or_insert_with(|| whole.resume(grammar, source));
                whole.lex(lexer, source, number);
            }
        }
        whole
    }

    fn lex(&mut self, lexer: &mut Lexer, source: &SourceText, number: u32) {
        lexer.line(source.line(number).unwrap_or_default(), &mut self.spans);
        self.lines.push((self.spans.len(), lexer.is_in_plain_code()));
    }

    /// A lexer in the state after the last line, caught up from the last line that started in plain code.
    fn resume(&self, grammar: Grammar, source: &SourceText) -> Lexer {
        let first = self.lines.iter().rposition(|line| line.1).map_or(0, |plain| plain + 1);
        let (mut lexer, mut scratch) = (Lexer::new(grammar), Self::default());
        (first..self.lines.len()).for_each(|offset| scratch.lex(&mut lexer, source, offset as u32 + 1));
        lexer
    }

    pub fn line(&self, number: u32) -> &[Span] {
        let end_of = |number: u32| self.lines.get((number as usize).wrapping_sub(1)).map(|line| line.0);
        end_of(number).map_or(&[], |end| &self.spans[end_of(number - 1).unwrap_or(0)..end])
    }
}

fn grammar_for(file_name: &str) -> Option<Grammar> {
    let extension = Path::new(file_name).extension().unwrap_or_default().to_string_lossy().to_lowercase();
    Some(match LanguageRules::of(Language::of(file_name)) {
        Some(language) => Grammar {
            syntaxes: &language.syntaxes,
            syntax: language.syntaxes.syntaxes().first()?,
            language: Some(language),
        },
        None => Grammar { syntaxes: &STOCK, syntax: STOCK.find_syntax_by_extension(&extension)?, language: None },
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each span as `class:text`.
    fn spans(name: &str, text: &str) -> Vec<String> {
        let source = SourceText::decode(text.into());
        let highlights = Highlights::of(name, &source);
        let of_line = |number| {
            let line = source.line(number).unwrap();
            highlights.line(number).iter().map(move |span| format!("{}:{}", span.class.as_str(), &line[span.range()]))
        };
        (1..=source.line_count()).flat_map(of_line).collect()
    }

    #[test]
    fn c_family_comments_strings_and_continuations() {
        let text = "#include <a.h>\nint x = 1'000; // a \\\nif\n\"s\\\n//\" '\"' R\"x()\"\n)x\" /* for\nif */ for";
        let expected =
            ["d:#include", "s:<a.h>", "k:int", "n:1'000", "c:// a \\", "c:if", "s:\"s\\", "s://\"", "s:'\"'"];
        let rest = ["s:R\"x()\"", "s:)x\"", "c:/* for", "c:if */", "k:for"];
        assert_eq!(spans("a.cu", text), [&expected[..], &rest].concat());
    }

    #[test]
    fn rust_lifetimes_raw_strings_and_nested_comments() {
        let text = "fn f<'a>(x: &'a T) { '\"'; r#\"a\"\n\"#; /* /* */\nif */ let";
        assert_eq!(spans("a.rs", text), ["k:fn", "s:'\"'", "s:r#\"a\"", "s:\"#", "c:/* /* */", "c:if */", "k:let"]);
    }

    #[test]
    fn other_languages() {
        assert_eq!(spans("a.F90", "DO i = 1, n ! go\nc = 'x'"), ["k:DO", "n:1", "c:! go", "s:'x'"]);
        assert_eq!(spans("a.swift", "func f() // x"), ["k:func", "c:// x"]);
        assert_eq!(spans("a.py", "x = 1 # y"), ["n:1", "c:# y"]);
        assert!(spans("a.c", &"int ".repeat(2000)).is_empty());
    }

    #[test]
    fn a_comment_that_crosses_blocks_is_one_comment() {
        let inside = "if \"\n".repeat(2 * LINES_PER_BLOCK as usize + 9);
        let found = spans("a.c", &format!("/*\n{inside}*/ if\n\"/*\"\nfor\n"));
        let (comment, after) = found.split_at(found.len() - 3);
        assert!(comment.iter().all(|span| span.starts_with("c:")));
        assert_eq!(after, ["k:if", "s:\"/*\"", "k:for"]);
    }
}
