//! What a reader of the changes should know about two builds.

use itertools::Itertools;

use super::Snapshot;
use crate::support::doubt::Doubt;

impl Snapshot {
    /// The names are what the user called the two builds.
    pub fn doubts_with_baseline(&self, name: &str, old: &Snapshot, old_name: &str) -> Vec<Doubt> {
        [old.doubts(old_name), self.doubts(name), self.doubts_about_sources()].into_iter().flatten().unique().collect()
    }

    pub fn notes_on_baseline(&self, old: &Snapshot) -> Vec<String> {
        let mut notes = Vec::new();
        if old.has_code() != self.has_code() {
            let side = if self.has_code() { "the baseline" } else { "the new build" };
            notes.push(format!("{side} has no machine code, so both builds are judged by their records alone"));
        }
        for (what, was, is) in
            [("compiler", old.compilers(), self.compilers()), ("target", old.targets(), self.targets())]
        {
            let only = |these: &[String], those: &[String]| these.iter().filter(|it| !those.contains(it)).join("`, `");
            let (from, to) = (only(&was, &is), only(&is, &was));
            if !from.is_empty() && !to.is_empty() {
                notes.push(format!("the {what} changed from `{from}` to `{to}`"));
            }
        }
        notes
    }
}
