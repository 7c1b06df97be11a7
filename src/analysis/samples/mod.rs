//! Heat from a profile: perf's samples, Callgrind's counts, or a table of lines.

mod attribute;
mod extent;
mod lines;
pub mod outside;

use foldhash::HashMap;

use super::code::Sample;
use crate::model::{FunctionId, Location};
use crate::program::recording::CountedEvent;
pub use attribute::Tally;
pub use extent::last_line_of_loop;
pub use lines::Lines;
pub use outside::{Area, Caller, Outside};

/// All the samples of a run that have a place or a name.
#[derive(Default)]
pub struct Spending {
    pub in_build: Vec<Sample>,
    pub outside: Vec<(Outside, u64)>,
    /// Whether an instruction's samples are how often it ran.
    pub counts_instructions: bool,
    pub has_jumps: bool,
}

impl Spending {
    /// Keeps only the samples in the build's code.
    pub fn of(mut samples: Vec<Sample>) -> Self {
        samples.retain(|sample| sample.is_of_build);
        Self { in_build: samples, ..Self::default() }
    }
}

#[derive(Default)]
pub struct Profile {
    /// `samples in perf.data`.
    pub source: String,
    pub omits_kernel: bool,
    pub unit: CountedEvent,
    pub samples: u64,
    /// Samples on a line of a file that the records name, or in a library that the build's code called.
    pub matched: u64,
    /// The samples of each line itself, in all contexts.
    pub by_line: HashMap<Location, u64>,
    /// The samples of each function of the program, with what was inlined into it.
    pub by_function: HashMap<FunctionId, u64>,
    /// The events in each function that is not the build's, by its name.
    pub foreign: Vec<(String, u64)>,
    /// What the samples stand for, before they were rounded to whole ones.
    events: u64,
    events_by_function: HashMap<FunctionId, u64>,
}

impl Profile {
    pub fn share_of_function(&self, function: FunctionId) -> f64 {
        self.share_of_events(self.events_by_function.get(&function).copied().unwrap_or(0))
    }

    pub fn share_of_events(&self, events: u64) -> f64 {
        100.0 * events as f64 / self.events.max(1) as f64
    }

    pub fn share(&self, samples: u64) -> f64 {
        100.0 * samples as f64 / self.samples.max(1) as f64
    }
}
