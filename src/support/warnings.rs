//! Problems that cost a piece of the input but not the run. They travel as a value, summed up by cause.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use super::doubt::Doubt;

/// For each cause. A damaged file can give a warning for every record, and the rest are only counted.
const EXAMPLES_KEPT: usize = 200;

/// Every warning of a run, in an order that does not depend on which thread met it first.
#[derive(Debug, Default, Clone)]
pub struct Warnings {
    by_cause: BTreeMap<String, Occurrences>,
}

#[derive(Debug, Default, Clone)]
struct Occurrences {
    count: usize,
    is_mild: bool,
    examples: BTreeSet<Example>,
}

/// Where a warning arose.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Example {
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

    /// A warning about something that the input may well lack, which `--strict` lets pass.
    pub fn add_mild(&mut self, cause: &str, file: impl fmt::Display, detail: impl fmt::Display) {
        self.add(cause, file, None, detail);
        self.by_cause.entry(cause.to_owned()).or_default().is_mild = true;
    }

    pub fn is_empty(&self) -> bool {
        self.by_cause.is_empty()
    }

    pub fn has_serious(&self) -> bool {
        self.by_cause.values().any(|occurrences| !occurrences.is_mild)
    }

    /// The serious warnings, as what keeps a gate from judging.
    pub fn to_doubts(&self, remedy: &str) -> Vec<Doubt> {
        let mut doubts = Vec::new();
        for (cause, occurrences) in self.by_cause.iter().filter(|(_, occurrences)| !occurrences.is_mild) {
            for example in &occurrences.examples {
                doubts.push(Doubt::new(example.place(), example.problem(cause), remedy));
            }
        }
        doubts
    }

    pub fn absorb(&mut self, other: Warnings) {
        for (cause, theirs) in other.by_cause {
            let ours = self.by_cause.entry(cause).or_default();
            ours.count += theirs.count;
            ours.is_mild = theirs.is_mild;
            theirs.examples.into_iter().for_each(|example| ours.keep(example));
        }
    }

    pub fn count(&self) -> usize {
        self.by_cause.values().map(|occurrences| occurrences.count).sum()
    }

    /// Up to `per_cause` lines for each cause, then one that counts the rest.
    pub fn summary(&self, per_cause: usize) -> Vec<String> {
        let mut lines = Vec::new();
        for (cause, occurrences) in &self.by_cause {
            let shown = occurrences.examples.len().min(per_cause);
            for example in occurrences.examples.iter().take(shown) {
                lines.push(format!("{}: {}", example.place(), example.problem(cause)));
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
    fn problem(&self, cause: &str) -> String {
        if self.detail.is_empty() { cause.to_owned() } else { format!("{cause}: {}", self.detail) }
    }

    fn place(&self) -> String {
        match self.line {
            Some(line) => format!("{}:{line}", self.file),
            None => self.file.clone(),
        }
    }
}
