//! Heat from a profile: perf's samples, Callgrind's counts, or a table of lines.

mod attribute;
mod extent;
mod lines;

use std::path::PathBuf;

use foldhash::HashMap;

use crate::model::{FunctionId, Location};
pub use attribute::Tally;
pub use lines::Lines;

/// What a profile counts. The code calls all of them samples.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unit {
    Samples,
    Instructions,
    /// Of another kind, in Callgrind's format.
    Events,
}

impl Unit {
    pub fn plural(self) -> &'static str {
        match self {
            Self::Samples => "samples",
            Self::Instructions => "instructions",
            Self::Events => "events",
        }
    }
}

pub struct Profile {
    pub path: PathBuf,
    pub unit: Unit,
    pub samples: u64,
    /// Samples on a line of a file that the records name.
    pub matched: u64,
    /// The samples of each line itself, in all contexts.
    pub by_line: HashMap<Location, u64>,
    /// The samples of each function of the program, with what was inlined into it.
    pub by_function: HashMap<FunctionId, u64>,
    /// What the samples stand for, before they were rounded to whole ones.
    events: u64,
    events_by_function: HashMap<FunctionId, u64>,
}

impl Profile {
    pub fn share_of_function(&self, function: FunctionId) -> f64 {
        100.0 * self.events_by_function.get(&function).copied().unwrap_or(0) as f64 / self.events.max(1) as f64
    }

    pub fn share(&self, samples: u64) -> f64 {
        100.0 * samples as f64 / self.samples.max(1) as f64
    }
}
