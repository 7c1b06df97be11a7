//! What a reader of the changes should know about two builds.

use itertools::Itertools;

use super::Snapshot;

impl Snapshot {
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
