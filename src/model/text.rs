//! Interned strings.

use std::ops::Index;

use serde::{Deserialize, Serialize};

use super::Lookup;

/// A string in a [`Texts`]. It has no order, because its number depends on thread timing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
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
    OTHER_ACCESS = "OtherAccess",
    INFERRED_VALUE = "InferredValue",
    CODE = "Code",
    AT_CALLSITE = " at callsite ",
    FRAME_SEPARATOR = " @ ",
    CHAIN_START = " (in ",
}

impl Text {
    /// The text that a table numbers so.
    pub fn numbered(number: u32) -> Self {
        Self(number)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Whether an arg with this key has a symbol as its value.
    pub fn is_symbol_key(self) -> bool {
        matches!(self, Text::CALLEE | Text::CALLER | Text::FUNCTION | Text::DIRECT_CALLEE | Text::FRAME)
    }
}

/// Strings, stored end to end.
#[derive(Serialize, Deserialize)]
pub struct TextList {
    data: String,
    bounds: Vec<usize>,
}

impl TextList {
    /// In the order of their numbers.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.bounds.windows(2).map(|bounds| &self.data[bounds[0]..bounds[1]])
    }

    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }
}

impl Index<Text> for TextList {
    type Output = str;

    #[inline]
    fn index(&self, text: Text) -> &str {
        &self.data[self.bounds[text.index()]..self.bounds[text.index() + 1]]
    }
}

/// Distinct strings.
pub struct Texts {
    list: TextList,
    lookup: Lookup,
}

impl Default for Texts {
    fn default() -> Self {
        let mut texts = Self { list: TextList { data: String::new(), bounds: vec![0] }, lookup: Lookup::default() };
        for text in WELL_KNOWN {
            texts.intern(text);
        }
        texts
    }
}

impl Texts {
    /// `all` start with the well-known texts, and each keeps its position as its number.
    pub fn from_distinct(all: Vec<String>) -> Self {
        let mut texts = Self::default();
        texts.list.data.reserve(all.iter().map(String::len).sum());
        for text in all {
            texts.intern(&text);
        }
        texts
    }

    #[inline]
    pub fn intern(&mut self, text: &str) -> Text {
        let TextList { data, bounds } = &mut self.list;
        let stored = |number: u32| &data.as_bytes()[bounds[number as usize]..bounds[number as usize + 1]];
        let (number, is_new) = self.lookup.number(text, |number| stored(number) == text.as_bytes());
        if is_new {
            data.push_str(text);
            bounds.push(data.len());
        }
        Text(number)
    }

    pub fn find(&self, text: &str) -> Option<Text> {
        self.lookup.find(text, |number| &self[Text(number)] == text).map(Text)
    }

    pub fn count(&self) -> usize {
        self.list.count()
    }

    pub fn into_list(self) -> TextList {
        self.list
    }
}

impl Index<Text> for Texts {
    type Output = str;

    #[inline]
    fn index(&self, text: Text) -> &str {
        &self.list[text]
    }
}
