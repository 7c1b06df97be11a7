//! What the source's text adds to a finding. The text only names what the code or a remark has shown.

use std::sync::LazyLock;

use regex::Regex;

use crate::analysis::library::Known;
use crate::index::Index;
use crate::model::Location;
use crate::sources::SourceText;

static COMMENT_OR_STRING: LazyLock<Regex> = LazyLock::new(|| pattern(r#"//.*|/\*.*?(?:\*/|$)|"(?:\\.|[^"\\])*""#));
static ASM: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:asm|__asm|__asm__)\b"));
static CHOICE: LazyLock<Regex> = LazyLock::new(|| pattern(r"[^=!<>]=[^=;][^;]*\?[^;]*:"));
static CONDITION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\b(?:if|else|case)\b"));
static NO_INLINE: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)(?:\b|_)no_?inline(?:\b|_)|inline\(never\)"));
/// A `for` loop with one start and one step, as OpenMP wants it.
static PLAIN_FOR: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\bfor\s*\((?:[^,;]+=[^,;]+;[^;]+;[^,)]+\)|[^;]+:[^;]+\))"));
static OPENMP: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*#\s*pragma\s+omp\b|^\s*_Pragma\b"));
static DEFINITION: LazyLock<Regex> = LazyLock::new(|| pattern(r"^\s*#\s*define\s+(\w+)"));
static DISABLING_PRAGMA: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^\s*#\s*pragma\b.*(?:vectorize\(disable\)|vectorize_width\(1\)|GCC\s+novector)"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the built-in pattern is valid")
}

fn words(code: &str) -> impl Iterator<Item = &str> {
    code.split(|it: char| !it.is_alphanumeric() && it != '_')
}

#[derive(Clone, Copy)]
pub struct Written<'a> {
    pub index: &'a Index,
    pub sources: &'a [Option<SourceText>],
}

impl Written<'_> {
    fn source(&self, at: Location) -> Option<&SourceText> {
        self.sources[at.file.index()].as_ref().filter(|_| at.has_line() && self.index.is_in_project(at))
    }

    /// A line without its comments and strings. Empty where it is not at hand.
    fn code(&self, at: Location, line: u32) -> String {
        let text = self.source(at).and_then(|source| source.line(line)).unwrap_or_default();
        COMMENT_OR_STRING.replace_all(text, " ").into_owned()
    }

    /// Whether the line, or the one that leads into it, has `&&` or `||` between two operands.
    pub fn has_short_circuit(&self, at: Location) -> bool {
        let joins = |code: &str| {
            // Rust's closures and references are written with the same signs.
            let is_operator = |(position, _): (usize, &str)| {
                let before = code[..position].trim_end();
                before.is_empty() || before.ends_with(|last: char| last.is_alphanumeric() || ")]_'".contains(last))
            };
            code.match_indices("&&").chain(code.match_indices("||")).any(is_operator)
        };
        let before = self.code(at, at.line.saturating_sub(1));
        joins(&self.code(at, at.line)) || ["&&", "||"].iter().any(|sign| before.trim_end().ends_with(sign))
    }

    /// Whether the line always assigns, as `x = a ? b : x;` does, and the line above puts no condition on it.
    pub fn assigns_choice(&self, at: Location) -> bool {
        let code = [at.line.saturating_sub(1), at.line].map(|line| self.code(at, line));
        CHOICE.is_match(&code[1]) && !code.iter().any(|line| CONDITION.is_match(line))
    }

    pub fn has_asm(&self, at: Location) -> bool {
        ASM.is_match(&self.code(at, at.line))
    }

    /// Whether the line uses a macro of its file that is inline assembly. This reads the whole file above it.
    pub fn has_asm_macro(&self, at: Location) -> bool {
        let (code, Some(source)) = (self.code(at, at.line), self.source(at)) else { return false };
        let mut lines_with_asm = (1..at.line).filter_map(|line| source.line(line)).filter(|text| text.contains("asm"));
        let defines_word_of_line = |text: &str| {
            let name = DEFINITION.captures(text).and_then(|found| found.get(1)).filter(|_| ASM.is_match(text));
            name.is_some_and(|name| words(&code).any(|word| word == name.as_str()))
        };
        lines_with_asm.any(defines_word_of_line)
    }

    pub fn has_loop_keyword(&self, at: Location) -> bool {
        let is_loop = |line: u32| {
            let code = self.code(at, line).to_lowercase();
            words(&code).any(|word| ["for", "while", "do"].contains(&word))
        };
        is_loop(at.line) || is_loop(at.line.saturating_sub(1))
    }

    /// The iterator of a Rust `for` loop, where it is one that hides its length. Bare line tables do not name its type.
    pub fn iterator(&self, start: Location) -> Option<Known> {
        let code = self.code(start, start.line);
        let (_, rest) = code.trim_start().strip_prefix("for ")?.split_once(" in ")?;
        match rest.split('{').next()? {
            text if text.contains(".chunks(") || text.contains(".chunks_mut(") => Some(Known::UnevenChunks),
            // After a bracket or a method's name, the range only cuts a slice.
            text if text.split('[').next()?.split(".get").next()?.contains("..=") => Some(Known::InclusiveRange),
            _ => None,
        }
    }

    /// Whether a pragma of OpenMP's could stand above the loop. Without its text, that is taken to be so.
    pub fn fits_openmp(&self, start: Location) -> bool {
        let has_one = OPENMP.is_match(&self.code(start, start.line.saturating_sub(1)));
        self.source(start).is_none() || PLAIN_FOR.is_match(&self.code(start, start.line)) && !has_one
    }

    /// Whether a line of Fortran asks for memory itself. Without its text, that is taken to be so.
    pub fn has_allocate(&self, at: Location) -> bool {
        self.source(at).is_none() || self.code(at, at.line).to_lowercase().contains("allocate")
    }

    pub fn is_openmp_pragma(&self, at: Location) -> bool {
        OPENMP.is_match(&self.code(at, at.line))
    }

    /// Whether a function's head, with the attributes on the lines above it, forbids inlining.
    pub fn is_marked_noinline(&self, definition: Location) -> bool {
        let above = (1..definition.line).rev().map(|line| self.code(definition, line));
        let attributes = above.take_while(|code| !code.trim().is_empty() && !code.contains([';', '{', '}']));
        let head = self.code(definition, definition.line).split('{').next().map(str::to_owned);
        attributes.filter(|code| !DEFINITION.is_match(code)).chain(head).any(|code| NO_INLINE.is_match(&code))
    }

    pub fn has_disabling_pragma(&self, start: Location) -> bool {
        let above = (1..start.line).rev().map(|line| self.code(start, line));
        let directives = above.take_while(|code| code.trim_start().starts_with('#'));
        directives.chain([self.code(start, start.line)]).any(|code| DISABLING_PRAGMA.is_match(&code))
    }
}
