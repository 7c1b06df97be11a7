//! Runs syntect over consecutive lines and boils its scopes down to a handful of classes.
//!
//! With a grammar of our own, syntect is spared the lines that hold only plain code and simple comments, which is
//! most of them, and keywords and numbers are looked up between its matches.

use std::sync::LazyLock;

use syntect::parsing::{ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet};

use super::languages::LanguageRules;
use super::{Class, Span};
use crate::support::limits;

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
    pub language: Option<&'static LanguageRules>,
}

pub struct Lexer {
    grammar: Grammar,
    state: ParseState,
    scopes: ScopeStack,
    /// Whether a block comment is open that syntect has not been shown.
    in_unparsed_comment: bool,
    buffer: String,
}

impl Lexer {
    pub fn new(grammar: Grammar) -> Self {
        let mut lexer = Self {
            grammar,
            state: ParseState::new(grammar.syntax),
            scopes: ScopeStack::new(),
            in_unparsed_comment: false,
            buffer: String::new(),
        };
        // The first line opens the file's own scope.
        lexer.parse("", &mut Vec::new());
        lexer
    }

    /// Whether the next line starts outside any comment or string.
    pub fn is_in_plain_code(&self) -> bool {
        self.scopes.len() <= 1 && !self.in_unparsed_comment
    }

    pub fn line(&mut self, line: &str, spans: &mut Vec<Span>) {
        if line.len() > limits::HIGHLIGHTED_LINE_BYTES {
            return;
        }
        let first_span = spans.len();
        if self.skim(line, spans).is_none() {
            spans.truncate(first_span);
            if std::mem::take(&mut self.in_unparsed_comment) {
                self.parse("/*", &mut Vec::new());
            }
            self.parse(line, spans);
        }
    }

    /// What the grammar would make of a line of plain code and at most one comment. `None` for any other line.
    fn skim(&mut self, line: &str, spans: &mut Vec<Span>) -> Option<()> {
        let language = self.grammar.language.filter(|language| language.has_c_comments)?;
        if self.scopes.len() > 1 {
            let stays_in_comment = self.scopes.as_slice().last().copied() == *BLOCK_COMMENT && !line.contains('/');
            return stays_in_comment.then(|| push_comment(0, line.len(), spans));
        }
        let bytes = line.as_bytes();
        let (mut start, mut body) = (0, 0);
        if !self.in_unparsed_comment {
            start = first_token(bytes).unwrap_or(line.len());
            words(language, &line[..start], 0, spans);
            match bytes[start..] {
                [] => return Some(()),
                [b'/', b'*', ..] => body = start + 2,
                [b'/', b'/', ..] if !line.ends_with('\\') => {
                    push_comment(start, line.len(), spans);
                    return Some(());
                }
                _ => return None,
            }
        }
        // Any other slash may open a nested comment.
        let end = match memchr::memchr(b'/', &bytes[body..]).map(|found| body + found) {
            Some(slash) if slash > body && bytes[slash - 1] == b'*' => Some(slash + 1),
            Some(_) => return None,
            None => None,
        };
        let code = end.unwrap_or(line.len());
        if first_token(&bytes[code..]).is_some() {
            return None;
        }
        push_comment(start, code, spans);
        words(language, &line[code..], code, spans);
        self.in_unparsed_comment = end.is_none();
        Some(())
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

/// Where a comment, string or directive may start.
fn first_token(code: &[u8]) -> Option<usize> {
    let is_comment = |&at: &usize| matches!(code.get(at + 1), Some(b'/' | b'*'));
    let comment = memchr::memchr_iter(b'/', code).find(is_comment);
    memchr::memchr3(b'"', b'\'', b'#', &code[..comment.unwrap_or(code.len())]).or(comment)
}

fn push_comment(start: usize, end: usize, spans: &mut Vec<Span>) {
    spans.extend((start < end).then(|| Span::new(start, end, Class::Comment)));
}

const IS_IN_WORD: [bool; 256] = {
    let (mut table, mut byte) = ([true; 256], 0u8);
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

fn words(language: &LanguageRules, code: &str, offset: usize, spans: &mut Vec<Span>) {
    let bytes = code.as_bytes();
    let run = |start: usize, is_word: bool| {
        start + bytes[start..].iter().take_while(|byte| IS_IN_WORD[usize::from(**byte)] == is_word).count()
    };
    let mut start = run(0, false);
    while start < bytes.len() {
        let mut end = run(start, true);
        if bytes[start].is_ascii_digit() {
            while matches!(bytes[end..], [b'.' | b'\'', b'0'..=b'9', ..]) {
                end = run(end + 1, true);
            }
            spans.push(Span::new(offset + start, offset + end, Class::Number));
        } else if language.is_keyword(&code[start..end]) {
            spans.push(Span::new(offset + start, offset + end, Class::Keyword));
        }
        start = run(end, false);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 2000, failure_persistence: None, ..Default::default() })]

        #[test]
        fn skimming_gives_what_the_grammar_gives(
            name in "a\\.(c|rs|swift)",
            text in r#"(/\*|\*/|\*/|//|\n|\n|if| |1|é|[/*"'#\\]|R"\(|r\#"){0,30}"#,
        ) {
            let grammar = crate::sources::highlight::grammar_for(&name).unwrap();
            let (mut quick, mut thorough) = (Lexer::new(grammar), Lexer::new(grammar));
            for line in text.lines() {
                let (mut skimmed, mut parsed) = (Vec::new(), Vec::new());
                quick.line(line, &mut skimmed);
                thorough.parse(line, &mut parsed);
                prop_assert_eq!((skimmed, quick.is_in_plain_code()), (parsed, thorough.is_in_plain_code()));
            }
        }
    }
}
