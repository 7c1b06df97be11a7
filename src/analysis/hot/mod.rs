//! Where a profiled run goes. Each of its samples is in one row.

mod describe;
mod sorting;

use super::samples::Area;
use crate::index::Index;
use crate::model::{FunctionId, Location};
pub use describe::State;
pub use sorting::rows;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Spender {
    /// A loop, without the loops inside it.
    Loop,
    /// A function, without its loops.
    Function,
    /// Code outside the build, with the name of a function, a process or a file.
    Outside(Area, String),
}

#[derive(Clone)]
pub struct HotRow {
    pub spender: Spender,
    pub samples: u64,
    /// A loop's start, a function's definition, or the line that calls a library.
    pub place: Location,
    /// The function that `place` is written in.
    pub function: Option<FunctionId>,
    /// The number of the loop's finding, or of the miss that accounts for the time.
    pub finding: Option<u32>,
    /// The samples of each line, hottest first. Code that was inlined from a library counts where it is called.
    pub lines: Vec<(Location, u64)>,
    /// The samples in each function of the program that the code was compiled into, hottest first.
    pub hosts: Vec<(FunctionId, u64)>,
    /// The hottest line that has machine code, and the body in which it is hottest.
    pub code: Option<(Location, u32)>,
    /// For a loop, its position in `Loops::all`.
    pub hottest_copy: Option<u32>,
    pub rounds: Option<f64>,
}

impl HotRow {
    pub fn outside(area: Area, name: &str, samples: u64) -> Self {
        let (spender, place) = (Spender::Outside(area, name.to_owned()), Location::NONE);
        let (function, finding, lines, hosts, code, hottest_copy, rounds) = Default::default();
        Self { spender, samples, place, function, finding, lines, hosts, code, hottest_copy, rounds }
    }

    /// Scripts read these words.
    pub fn topic(&self) -> &'static str {
        match self.spender {
            Spender::Loop => "loop",
            Spender::Function => "function",
            Spender::Outside(Area::Library(_), _) => "library",
            Spender::Outside(..) => "other",
        }
    }

    pub fn name<'a>(&'a self, index: &'a Index) -> &'a str {
        match (&self.spender, self.function) {
            (Spender::Outside(_, name), _) => name,
            (_, Some(function)) => index.name(function).short(),
            (_, None) => "",
        }
    }
}
