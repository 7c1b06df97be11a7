//! Problems that cost a piece of the input but not the run. They travel as a value, summed up by cause.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

const EXAMPLES_KEPT: usize = 200;

/// Every warning of a run, in an order that does not depend on which thread met it first.
#[derive(Debug, Default, Clone)]
pub struct Warnings {
    by_cause: BTreeMap<String, Occurrences>,
}

#[derive(Debug, Default, Clone)]
pub struct Occurrences {
    pub count: usize,
    pub examples: BTreeSet<Example>,
}

/// Where a warning arose.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Example {
    file: String,
    line: Option<u64>,
    detail: String,
}

impl Warnings {
    /// Warnings with equal `cause` are summed up, so what varies belongs in `detail`.
    pub fn add(&mut self, cause: &str, file: impl fmt::Display, line: Option<u64>, detail: impl fmt::Display) {
        let occurrences = self.by_cause.entry(cause.to_owned()).or_default();
        occurrences.count += 1;
        occurrences.keep(Example { file: file.to_string(), line, detail: detail.to_string() });
    }

    pub fn absorb(&mut self, other: Warnings) {
        for (cause, theirs) in other.by_cause {
            let ours = self.by_cause.entry(cause).or_default();
            ours.count += theirs.count;
            theirs.examples.into_iter().for_each(|example| ours.keep(example));
        }
    }

    pub fn count(&self) -> usize {
        self.by_cause.values().map(|occurrences| occurrences.count).sum()
    }

    pub fn by_cause(&self) -> impl Iterator<Item = (&str, &Occurrences)> {
        self.by_cause.iter().map(|(cause, occurrences)| (cause.as_str(), occurrences))
    }

    /// Up to `per_cause` lines for each cause, then one that counts the rest.
    pub fn summary(&self, per_cause: usize) -> Vec<String> {
        let mut lines = Vec::new();
        for (cause, occurrences) in self.by_cause() {
            let shown = occurrences.examples.len().min(per_cause);
            for example in occurrences.examples.iter().take(shown) {
                lines.push(match example.detail.as_str() {
                    "" => format!("{}: {cause}", example.place()),
                    detail => format!("{}: {cause}: {detail}", example.place()),
                });
            }
            if occurrences.count > shown {
                lines.push(format!("{} more times ({} in all): {cause}", occurrences.count - shown, occurrences.count));
            }
        }
        lines
    }
}

impl Occurrences {
    fn keep(&mut self, example: Example) {
        self.examples.insert(example);
        if self.examples.len() > EXAMPLES_KEPT {
            self.examples.pop_last();
        }
    }
}

impl Example {
    fn place(&self) -> String {
        match self.line {
            Some(line) => format!("{}:{line}", self.file),
            None => self.file.clone(),
        }
    }
}
