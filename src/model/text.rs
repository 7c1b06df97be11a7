//! Interned strings.

use std::ops::Index;

use super::Lookup;

/// A string in a [`Texts`]. It has no order, because its number depends on thread timing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Text(u32);

macro_rules! well_known {
    ($($name:ident = $text:literal),* $(,)?) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum WellKnown { $($name),* }
        /// These strings have the same number in every table, so comparing with them costs nothing.
        impl Text { $(pub const $name: Text = Text(WellKnown::$name as u32);)* }
        const WELL_KNOWN: &[&str] = &[$($text),*];
    };
}

well_known! {
    EMPTY = "",
    STRING = "String",
    CALLEE = "Callee",
    CALLER = "Caller",
    FUNCTION = "Function",
    DIRECT_CALLEE = "DirectCallee",
    FRAME = "Frame",
    REASON = "Reason",
    COST = "Cost",
    THRESHOLD = "Threshold",
    LINE = "Line",
    COLUMN = "Column",
    CLOBBERED_BY = "ClobberedBy",
    INFERRED_VALUE = "InferredValue",
    AT_CALLSITE = " at callsite ",
    FRAME_SEPARATOR = " @ ",
    CHAIN_START = " (in ",
}

impl Text {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether an arg with this key has a symbol as its value.
    pub fn is_symbol_key(self) -> bool {
        matches!(self, Text::CALLEE | Text::CALLER | Text::FUNCTION | Text::DIRECT_CALLEE | Text::FRAME)
    }
}

/// Distinct strings, stored end to end.
pub struct Texts {
    data: String,
    bounds: Vec<usize>,
    lookup: Lookup,
}

impl Default for Texts {
    fn default() -> Self {
        let mut texts = Self { data: String::new(), bounds: vec![0], lookup: Lookup::default() };
        for text in WELL_KNOWN {
            texts.intern(text);
        }
        texts
    }
}

impl Texts {
    #[inline]
    pub fn intern(&mut self, text: &str) -> Text {
        let stored =
            |number: u32| &self.data.as_bytes()[self.bounds[number as usize]..self.bounds[number as usize + 1]];
        let (number, is_new) = self.lookup.number(text, |number| stored(number) == text.as_bytes());
        if is_new {
            self.data.push_str(text);
            self.bounds.push(self.data.len());
        }
        Text(number)
    }

    pub fn find(&self, text: &str) -> Option<Text> {
        self.lookup.find(text, |number| &self[Text(number)] == text).map(Text)
    }

    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }
}

impl Index<Text> for Texts {
    type Output = str;

    #[inline]
    fn index(&self, text: Text) -> &str {
        &self.data[self.bounds[text.index()]..self.bounds[text.index() + 1]]
    }
}
