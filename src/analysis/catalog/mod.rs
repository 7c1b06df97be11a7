//! What each remark means, and the reasons that can lie behind it. The text is data, in `entries/`.

use std::sync::LazyLock;

use foldhash::HashMap;
use serde::Deserialize;

use super::reasons::{Guide, Reason};
use crate::model::{NOTE_PREFIX, canonical_pass};

const SOURCES: &[&str] = &[
    include_str!("entries/inlining.toml"),
    include_str!("entries/loops.toml"),
    include_str!("entries/memory.toml"),
    include_str!("entries/registers.toml"),
    include_str!("entries/other.toml"),
];

/// Stands for every one of GCC's notes.
const NOTES: &str = "gcc/note";

/// In all text, backticks mark code.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RemarkExplanation {
    /// `PASS/NAME`, or `PASS/*` for any name that has no entry.
    pub id: String,
    #[serde(default)]
    pub also: Vec<String>,
    pub title: String,
    pub meaning: String,
    /// The words of the reasons that can lie behind the remark.
    #[serde(default)]
    pub reasons: Vec<String>,
}

#[derive(Deserialize)]
struct EntryFile {
    entry: Vec<RemarkExplanation>,
}

static ENTRIES: LazyLock<Vec<RemarkExplanation>> = LazyLock::new(|| {
    let parse = |source: &&str| toml::from_str::<EntryFile>(source).expect("the built-in catalogue is valid").entry;
    SOURCES.iter().flat_map(parse).collect()
});

static BY_ID: LazyLock<HashMap<&str, &RemarkExplanation>> =
    LazyLock::new(|| ENTRIES.iter().flat_map(|entry| entry.ids().map(move |id| (id, entry))).collect());

pub fn entries() -> &'static [RemarkExplanation] {
    &ENTRIES
}

pub fn lookup(pass: &str, name: &str) -> Option<&'static RemarkExplanation> {
    if name.starts_with(NOTE_PREFIX) {
        return BY_ID.get(NOTES).copied();
    }
    // GCC's reader gives its vectorizer's outcomes LLVM's names, and LLVM's vectorizer may leave its own out.
    let family = if matches!(pass, "vect" | "") { "loop-vectorize" } else { canonical_pass(pass) };
    let ids = [(pass, name), (family, name), (pass, "*"), (family, "*")];
    ids.iter().find_map(|(pass, name)| BY_ID.get(format!("{pass}/{name}").as_str())).copied()
}

impl RemarkExplanation {
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&self.id).chain(&self.also).map(String::as_str)
    }

    /// The entry's id on the page of explanations.
    pub fn anchor(&self) -> String {
        self.id.trim_end_matches("/*").replace('/', ".")
    }

    pub fn guides(&self) -> impl Iterator<Item = &'static Guide> {
        self.reasons.iter().filter_map(|word| Reason::parse(word)).map(Reason::guide)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_remark_has_two_entries() {
        assert_eq!(BY_ID.len(), entries().iter().map(|entry| entry.ids().count()).sum::<usize>());
    }

    #[test]
    fn each_reason_of_an_entry_exists() {
        for entry in entries() {
            assert_eq!(entry.guides().count(), entry.reasons.len(), "{}", entry.id);
        }
    }

    #[test]
    fn other_spellings_find_the_same_entry() {
        let id = |pass, name| lookup(pass, name).map(|entry| entry.id.as_str());
        assert_eq!(id("prolog-epilog", "StackSize"), Some("prologepilog/StackSize"));
        assert_eq!(id("einline", "Inlined"), Some("inline/Inlined"));
        assert_eq!(id("size-info", "IRSizeChange"), Some("size-info/*"));
        assert_eq!(id("dom", "note.add_assert_info"), Some(NOTES));
        assert_eq!(id("new-pass", "New"), None);
    }
}
