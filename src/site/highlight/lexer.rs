//! Runs syntect over consecutive lines and boils its scopes down to a handful of classes.
//!
//! With a grammar of our own, syntect sees only the lines that can change its state, which is about one in
//! four, and keywords and numbers are looked up between its matches.

use std::sync::LazyLock;

use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

use super::languages::Language;
use super::{Class, Span};
use crate::limits;

static CLASSES: LazyLock<Vec<(Scope, Class)>> = LazyLock::new(|| {
    let classes = [
        ("comment", Class::Comment),
        ("string", Class::String),
        ("meta.preprocessor", Class::Directive),
        ("constant.numeric", Class::Number),
        ("keyword.control", Class::Keyword),
        ("keyword.other", Class::Keyword),
        ("storage", Class::Keyword),
    ];
    classes.into_iter().filter_map(|(name, class)| Some((Scope::new(name).ok()?, class))).collect()
});

static BLOCK_COMMENT: LazyLock<Option<Scope>> = LazyLock::new(|| Scope::new("comment.block").ok());

#[derive(Clone, Copy)]
pub struct Grammar {
    pub syntaxes: &'static SyntaxSet,
    pub syntax: &'static SyntaxReference,
    pub language: Option<&'static Language>,
}

pub struct Lexer {
    grammar: Grammar,
    state: ParseState,
    scopes: ScopeStack,
    buffer: String,
}

impl Lexer {
    pub fn new(grammar: Grammar) -> Self {
        let mut lexer =
            Self { grammar, state: ParseState::new(grammar.syntax), scopes: ScopeStack::new(), buffer: String::new() };
        // The first line opens the file's own scope.
        lexer.parse("", &mut Vec::new());
        lexer
    }

    /// Whether the next line starts outside any comment or string.
    pub fn is_in_plain_code(&self) -> bool {
        self.scopes.len() <= 1
    }

    pub fn line(&mut self, line: &str, spans: &mut Vec<Span>) {
        if line.len() > limits::HIGHLIGHTED_LINE_BYTES {
            return;
        }
        let in_block_comment = self.scopes.as_slice().last().copied() == *BLOCK_COMMENT;
        match self.grammar.language {
            Some(language) if self.is_in_plain_code() && !(language.needs_grammar)(line) => {
                words(language, line, 0, spans)
            }
            Some(_) if in_block_comment && !line.contains('/') => spans.push(Span::new(0, line.len(), Class::Comment)),
            _ => self.parse(line, spans),
        }
    }

    fn parse(&mut self, line: &str, spans: &mut Vec<Span>) {
        self.buffer.clear();
        self.buffer.extend([line, "\n"]);
        let first_span = spans.len();
        let mut start = 0;
        let operations = self.state.parse_line(&self.buffer, self.grammar.syntaxes).unwrap_or_default();
        for (end, operation) in
            operations.iter().map(|(at, operation)| (*at, Some(operation))).chain([(line.len(), None)])
        {
            let end = end.min(line.len());
            if end > start {
                match (self.class(), spans[first_span..].last_mut(), self.grammar.language) {
                    (Some(class), Some(last), _) if last.class == class && last.range().end == start => {
                        last.end = end as u16
                    }
                    (Some(class), ..) => spans.push(Span::new(start, end, class)),
                    (None, _, Some(language)) => words(language, &line[start..end], start, spans),
                    (None, ..) => {}
                }
                start = end;
            }
            // A scope that fails to close only costs colours.
            let _ = operation.map(|operation| self.scopes.apply(operation));
        }
    }

    fn class(&self) -> Option<Class> {
        let class_of =
            |scope: &Scope| CLASSES.iter().find(|(prefix, _)| prefix.is_prefix_of(*scope)).map(|known| known.1);
        self.scopes.as_slice().iter().rev().find_map(class_of)
    }
}

fn words(language: &Language, code: &str, offset: usize, spans: &mut Vec<Span>) {
    let bytes = code.as_bytes();
    let is_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    let mut end = 0;
    while let Some(skipped) = bytes[end..].iter().position(|&byte| is_word(byte)) {
        let start = end + skipped;
        let is_number = bytes[start].is_ascii_digit();
        let joins_digits = |at: usize| is_number && matches!(bytes[at..], [b'.' | b'\'', b'0'..=b'9', ..]);
        end = (start..bytes.len()).find(|&at| !is_word(bytes[at]) && !joins_digits(at)).unwrap_or(bytes.len());
        let word = &code[start..end];
        if is_number {
            spans.push(Span::new(offset + start, offset + end, Class::Number));
        } else if language.keywords.contains(word)
            || (language.ignores_case && language.keywords.contains(&*word.to_lowercase()))
        {
            spans.push(Span::new(offset + start, offset + end, Class::Keyword));
        }
    }
}
