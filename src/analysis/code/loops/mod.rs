//! The loops of the source, as the machine code has them. One can be several machine loops: a main loop, a vector
//! epilogue, a scalar remainder, and a fallback for when the tests before the main loop fail.

mod elements;
mod parts;
mod place;
mod rounds;
mod starts;

use std::ops::Range;

use rayon::prelude::*;

use super::{Body, Code};
use crate::analysis::samples::Spending;
use crate::analysis::sites::{Seen, Trace};
use crate::index::Index;
use crate::model::{FunctionId, InlineStack, Location, named_enum};
use crate::program::MachineLoop;
pub use rounds::Rounds;
use starts::RecordedStarts;
pub use starts::names_keyword;

named_enum! {
    PartKind {
        Main = "main",
        Epilogue = "epilogue",
        Remainder = "remainder",
        Fallback = "fallback",
        /// A copy for other values of something that the loop tests.
        Version = "version",
    }
}

pub struct Part {
    pub kind: PartKind,
    pub machine_loop: u32,
    /// Without nested loops.
    pub ranges: Vec<Range<u64>>,
    pub vector_bits: Option<u16>,
    /// How many of the source's iterations one round does.
    pub elements: Option<u32>,
    pub samples: u64,
}

pub struct SourceLoop {
    pub body: u32,
    pub function: FunctionId,
    /// Down to the line on which the loop starts.
    pub stack: InlineStack,
    /// Where the compiler's remarks put it.
    pub recorded_start: Option<Location>,
    /// The loops of one macro share a place. This many of them come before it.
    pub nth_in_macro: u32,
    /// The main loop is the first.
    pub parts: Vec<Part>,
    /// The positions in [`Loops::all`] of the loops right inside it.
    pub nested: Vec<u32>,
    /// The samples of the loop's lines outside its parts: the tests before it, and unrolled leftover iterations.
    pub samples_around: u64,
    /// `samples_around` and the parts' samples, without those of nested loops. Absent where the code was not profiled.
    pub samples: Option<u64>,
    /// The addresses of `samples`.
    pub sampled: Vec<u64>,
    rounds: Option<Rounds>,
}

impl SourceLoop {
    pub fn vector_bits(&self) -> Option<u16> {
        self.parts[0].vector_bits
    }

    pub fn trace(&self, index: &Index) -> Trace {
        Trace::new(index, self.stack.clone())
    }

    /// The loop's line in the project.
    pub fn place(&self, index: &Index) -> Location {
        self.trace(index).place()
    }

    /// The iterations for each entry, where the profile has counts.
    pub fn iterations(&self) -> Option<f64> {
        Rounds::mean([self].into_iter())
    }

    pub fn is_scalar_around_others(&self) -> bool {
        !self.nested.is_empty() && self.vector_bits().is_none()
    }

    pub fn main<'a>(&self, body: Body<'a>) -> &'a MachineLoop {
        &body.machine.loops[self.parts[0].machine_loop as usize]
    }

    pub fn machine_loops<'a>(&self, body: Body<'a>) -> impl Iterator<Item = &'a MachineLoop> {
        self.parts.iter().map(move |part| &body.machine.loops[part.machine_loop as usize])
    }

    pub fn vector_samples(&self) -> u64 {
        self.parts.iter().filter(|part| part.vector_bits.is_some()).map(|part| part.samples).sum()
    }
}

#[derive(Default)]
pub struct Loops {
    /// By body, and within it outer loops first.
    all: Vec<SourceLoop>,
}

impl Loops {
    pub fn of(index: &Index, code: &Code) -> Self {
        if code.is_empty() {
            return Self::default();
        }
        let starts = RecordedStarts::of(index, code);
        let bodies: Vec<Body<'_>> = code.bodies().filter(|body| !body.machine.loops.is_empty()).collect();
        let of_body = |&body: &Body<'_>| {
            let mut placed = place::place_all(index, body, starts.in_function(code.original(body.function)));
            // An object does not show that a function of another never returns, so its call can seem to close a loop.
            let never_returns = |call: &u64| {
                let callee = body.callee_at(*call).filter(|&callee| code.has(callee));
                callee.is_some_and(|callee| code.bodies_of(callee).all(|it| it.machine.never_returns))
            };
            for (found, placed) in body.machine.loops.iter().zip(&mut placed) {
                if found.calls_in_each_round.iter().any(never_returns) {
                    placed.spots.clear();
                }
            }
            let mut loops = parts::group(index, body, placed);
            for found in &mut loops {
                let counts = elements::of_parts(index, body, found);
                found.parts.iter_mut().zip(counts).for_each(|(part, elements)| part.elements = elements);
            }
            loops
        };
        let mut all = Vec::new();
        for mut loops in bodies.par_iter().map(of_body).collect::<Vec<_>>() {
            loops.iter_mut().flat_map(|found| &mut found.nested).for_each(|position| *position += all.len() as u32);
            all.append(&mut loops);
        }
        Self { all }
    }

    pub fn count_rounds(&mut self, code: &Code, spending: &Spending) {
        let jumps = spending.in_build.iter().filter_map(|it| Some(((it.body?, it.address), it.hits.jumps)));
        let jumps = spending.has_jumps.then(|| jumps.collect());
        for found in self.all.iter_mut().filter(|_| spending.counts_instructions) {
            found.rounds = Rounds::of(found, code.body(found.body), jumps.as_ref());
        }
    }

    /// The position of the innermost loop that has this instruction.
    pub fn around(&self, body: Body<'_>, address: u64) -> Option<u32> {
        let machine_loop = body.machine.loop_at(address)?;
        let has_it = |found: &SourceLoop| found.parts.iter().any(|part| part.machine_loop == machine_loop);
        self.in_body(body.id).find(|(_, found)| has_it(found)).map(|(position, _)| position)
    }

    pub fn all(&self) -> &[SourceLoop] {
        &self.all
    }

    pub fn of_seen(&self, seen: Seen) -> Option<&SourceLoop> {
        Some(&self.all[seen.loop_number()? as usize])
    }

    /// The loops of one body, with their positions.
    pub fn in_body(&self, body: u32) -> impl Iterator<Item = (u32, &SourceLoop)> + Clone {
        let start = self.all.partition_point(|found| found.body < body);
        (start as u32..).zip(&self.all[start..]).take_while(move |(_, found)| found.body == body)
    }

    /// The loops in the code of `function` that remarks at `start` are about.
    pub fn recorded_at<'a>(
        &'a self,
        code: &'a Code,
        function: FunctionId,
        start: Location,
    ) -> impl Iterator<Item = (u32, &'a SourceLoop)> {
        let loops = code.bodies_of(function).flat_map(|body| self.in_body(body.id));
        loops.filter(move |(_, found)| found.recorded_start == Some(start))
    }
}
