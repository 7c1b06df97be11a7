//! Which functions grew or shrank between two builds.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::analysis::matching::{Matching, Side};
use crate::analysis::sites::stable_number;
use crate::analysis::{FunctionSize, View};
use crate::model::FunctionId;
use crate::support::symbols::stable_symbol;

pub struct SizeChange<'a> {
    /// The new build, or the old one for a function that is no longer emitted.
    pub view: &'a View<'a>,
    pub function: FunctionId,
    old: FunctionSize,
    new: FunctionSize,
}

impl SizeChange<'_> {
    pub fn is_in_library(&self) -> bool {
        self.view.index[self.view.index[self.function].definition.file].is_external()
    }

    /// The function's name, then its instructions and its stack bytes before and after.
    pub fn cells(&self) -> [String; 3] {
        [
            self.view.index.name(self.function).short().to_owned(),
            before_and_after(self.old.instructions, self.new.instructions),
            before_and_after(self.old.stack_bytes, self.new.stack_bytes),
        ]
    }
}

/// Largest first.
pub fn size_changes<'a>(matching: &Matching<'_>, old: &'a View<'a>, new: &'a View<'a>) -> Vec<SizeChange<'a>> {
    let (mut before, after) = rayon::join(|| sizes(&matching.old), || sizes(&matching.new));
    // A build without code or records of the back end says nothing about sizes.
    if before.is_empty() || after.is_empty() {
        return Vec::new();
    }
    // Whether GCC's records give a function its file, and so its number, depends on its calls.
    let symbol = |view: &View<'_>, function| stable_symbol(view.index.symbol(function)).to_string();
    let gone = before.iter().filter(|(key, _)| !after.contains_key(key)).sorted_by_key(|(key, _)| **key);
    let mut gone: HashMap<String, u64> = gone.map(|(key, (function, _))| (symbol(old, *function), *key)).collect();
    for (key, (function, _)) in after.iter().sorted_by_key(|(key, _)| **key) {
        if !before.contains_key(key)
            && let Some(earlier) = gone.remove(&symbol(new, *function)).and_then(|it| before.remove(&it))
        {
            before.insert(*key, earlier);
        }
    }
    let kept = after.into_iter().map(|(key, (function, size))| SizeChange {
        view: new,
        function,
        old: before.remove(&key).map(|known| known.1).unwrap_or_default(),
        new: size,
    });
    let kept = shown(new, kept);
    let gone = |(function, size)| SizeChange { view: old, function, old: size, new: FunctionSize::default() };
    let mut changes = shown(old, before.into_values().map(gone));
    changes.extend(kept);
    changes.sort_by_key(|change| {
        Reverse(change.new.instructions.unwrap_or(0).abs_diff(change.old.instructions.unwrap_or(0)))
    });
    changes
}

/// The real changes to functions that the filter leaves in `view`, in order of function.
fn shown<'a>(view: &View<'_>, changes: impl Iterator<Item = SizeChange<'a>>) -> Vec<SizeChange<'a>> {
    let functions: Option<HashSet<FunctionId>> =
        view.is_filtered().then(|| view.shown_remarks().map(|id| view.index[id].function).collect());
    let is_shown = |function| functions.as_ref().is_none_or(|functions| functions.contains(&function));
    let mut changes: Vec<_> = changes.filter(|change| change.old != change.new && is_shown(change.function)).collect();
    changes.sort_by_key(|change| change.function);
    changes
}

/// Clones of a function, and instances that differ only in a hash, count as one.
fn sizes(side: &Side<'_>) -> HashMap<u64, (FunctionId, FunctionSize)> {
    let analysis = side.analysis;
    let mut sizes: HashMap<u64, (FunctionId, FunctionSize)> = HashMap::default();
    for function in analysis.index.functions().ids() {
        let size =
            if side.uses_code(function) { analysis.size(function) } else { analysis.inlining.survival.size(function) };
        if size != FunctionSize::default() {
            let (_, total) =
                sizes.entry(stable_number(&analysis.index, function)).or_insert((function, FunctionSize::default()));
            total.instructions = total.instructions.into_iter().chain(size.instructions).reduce(u64::saturating_add);
            total.stack_bytes = total.stack_bytes.max(size.stack_bytes);
        }
    }
    sizes
}

fn before_and_after(old: Option<u64>, new: Option<u64>) -> String {
    let text = |size: Option<u64>| size.map_or("none".to_owned(), |size| size.to_string());
    let growth = i128::from(new.unwrap_or(0)) - i128::from(old.unwrap_or(0));
    if old == new { text(new) } else { format!("{} → {} ({growth:+})", text(old), text(new)) }
}
