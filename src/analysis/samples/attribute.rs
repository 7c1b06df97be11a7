//! Gives each remark the samples of its place in its own inline context.

use std::collections::BTreeMap;

use foldhash::HashMap;
use rayon::prelude::*;

use super::Profile;
use super::extent::last_line_of_loop;
use crate::analysis::code::Sample;
use crate::analysis::sites::is_driven_by_rust_library;
use crate::index::Index;
use crate::model::{Frame, FunctionId, Location, Remark, Role, Text};
use crate::program::recording::Hits;
use crate::sources::SourceText;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum InlineContext {
    Function(FunctionId),
    /// Any instance of the function defined here, where DWARF has no mangled name to tell them apart.
    Definition(Location),
    /// A table of lines knows no contexts.
    Any,
}

#[derive(Default, Clone, Copy)]
struct SampleCounts {
    own: u64,
    /// In code that was inlined at this place.
    inlined: u64,
    in_callee: u64,
}

#[derive(Default)]
pub struct Tally {
    pub samples: u64,
    pub events: u64,
    pub matched: u64,
    /// The samples that came with a line and no address.
    pub on_lines: Vec<Sample>,
    /// How many files and functions the records name. The machine code's own come after those.
    recorded: (usize, usize),
    counts: BTreeMap<(InlineContext, Location), SampleCounts>,
    by_line: HashMap<Location, u64>,
    by_function: HashMap<FunctionId, u64>,
    events_by_function: HashMap<FunctionId, u64>,
    /// Without inline stacks: the samples of a function on the lines of another, by that one's definition.
    by_inlined_callee: HashMap<(FunctionId, Location), u64>,
}

impl Tally {
    pub fn for_records_of(index: &Index) -> Self {
        Self { recorded: (index.files().len(), index.functions().all().len()), ..Self::default() }
    }

    pub fn add_line(&mut self, line: Option<Location>, samples: u64, index: &Index) {
        // With the total in range, no part of it can overflow.
        let samples = samples.min(u64::MAX - self.samples);
        self.samples += samples;
        if let Some(line) = line {
            self.add_sample_on_line(None, line, Hits { own: samples, ..Hits::default() }, index);
            self.matched += samples;
            *self.by_line.entry(line).or_default() += samples;
            self.counts.entry((InlineContext::Any, line)).or_default().own += samples;
        }
    }

    /// A line whose inline stack is unknown, but for its outermost function: one of `functions`, if there are any.
    pub fn add_line_in(&mut self, line: Option<Location>, functions: &[FunctionId], hits: Hits, index: &Index) {
        if let Some(&function) = functions.first() {
            self.add_to_function(function, hits);
        }
        if line.is_some() || !functions.is_empty() {
            self.add_sample_on_line(functions.first().copied(), line.unwrap_or(Location::NONE), hits, index);
        }
        let Some(line) = line else { return };
        self.matched += hits.own;
        if !line.has_line() {
            return;
        }
        if hits.own > 0 {
            *self.by_line.entry(line).or_default() += hits.own;
        }
        let mut contexts = vec![InlineContext::Any];
        if let &[function] = functions {
            // Remarks from before inlining were made in the function that the line is written in.
            let written_in = index.tree().innermost_around(line).map(|holder| index[holder].definition);
            contexts = vec![InlineContext::Function(function)];
            if let Some(inlined) = written_in.filter(|holder| *holder != index[function].definition) {
                contexts.push(InlineContext::Definition(inlined));
                *self.by_inlined_callee.entry((function, inlined)).or_default() += hits.own;
            }
        }
        for context in contexts {
            self.counts.entry((context, line)).or_default().own += hits.own;
        }
    }

    fn add_sample_on_line(&mut self, host: Option<FunctionId>, location: Location, hits: Hits, index: &Index) {
        let written_in = location.has_line().then(|| index.tree().owner_of(location)).flatten();
        let frames = [host.or(written_in), written_in.or(host)].map(|function| Frame { function, location }).to_vec();
        self.on_lines.push(Sample { frames, hits, body: None, address: 0, is_of_build: true });
    }

    fn add_to_function(&mut self, function: FunctionId, hits: Hits) {
        *self.by_function.entry(function).or_default() += hits.own;
        *self.events_by_function.entry(function).or_default() += hits.events;
    }

    /// `frames` are outermost first. A remark may have been made in any function around its place.
    pub fn add_frames(&mut self, frames: &[Frame], hits: Hits, index: &Index) {
        let (files, functions) = self.recorded;
        let context_of = |frame: &Frame| match frame.function.filter(|function| function.index() < functions) {
            Some(function) => Some(InlineContext::Function(function)),
            None => Some(InlineContext::Definition(index[index.tree().innermost_around(frame.location)?].definition)),
        };
        let contexts: Vec<Option<InlineContext>> = frames.iter().map(context_of).collect();
        for (depth, frame) in frames.iter().enumerate().filter(|(_, frame)| frame.location.has_line()) {
            let mut around: Vec<InlineContext> = contexts[..=depth].iter().flatten().copied().collect();
            around.sort_unstable();
            around.dedup();
            for context in around {
                let counts = self.counts.entry((context, frame.location)).or_default();
                if depth + 1 == frames.len() {
                    counts.own += hits.own;
                    counts.in_callee += hits.in_callee;
                } else {
                    counts.inlined += hits.own;
                }
            }
        }
        if frames.iter().any(|frame| frame.location.has_file() && frame.location.file.index() < files) {
            self.matched += hits.own;
        }
        if let Some(innermost) = frames.last().filter(|frame| frame.location.has_line() && hits.own > 0) {
            *self.by_line.entry(innermost.location.whole_line()).or_default() += hits.own;
        }
        if let Some(function) = frames.first().and_then(|frame| frame.function) {
            self.add_to_function(function, hits);
        }
    }

    /// `sources` go by file.
    pub fn hotness_of_remarks(&self, index: &Index, sources: &[Option<SourceText>]) -> Vec<Option<u64>> {
        let hotness = |remark: &Remark| self.hotness(remark, index, sources[remark.location.file.index()].as_ref());
        index.remarks().par_iter().map(hotness).collect()
    }

    fn hotness(&self, remark: &Remark, index: &Index, source: Option<&SourceText>) -> Option<u64> {
        let (at, role) = (remark.location, index[remark.ty].role);
        if !at.has_line() {
            return None;
        }
        let contexts = [
            InlineContext::Function(remark.function),
            InlineContext::Definition(index[remark.function].definition),
            InlineContext::Any,
        ];
        let sum = |last_line: u32, part: &dyn Fn(Location, &SampleCounts) -> u64| -> u64 {
            let last = Location { line: last_line, column: u32::MAX, ..at };
            let counts =
                contexts.iter().flat_map(|&context| self.counts.range((context, at.whole_line())..=(context, last)));
            counts.map(|((_, location), counts)| part(*location, counts)).sum()
        };
        let is_this_call = |location: Location| u64::from(location.column == at.column || location.column == 0);
        Some(match role {
            Role::CallInlined => {
                sum(at.line, &|location, counts| counts.own + is_this_call(location) * counts.inlined)
                    + self.on_lines_of_callee(remark, index).unwrap_or(0)
            }
            Role::CallRefused | Role::CallCandidate => sum(at.line, &|location, counts| {
                counts.own + is_this_call(location) * (counts.in_callee + counts.inlined)
            }),
            _ if role.locates_function()
                || role.is_at_loop_start() && is_driven_by_rust_library(index, at, remark.function) =>
            {
                self.by_function.get(&remark.function).copied().unwrap_or(0)
            }
            _ if role.is_at_loop_start() => {
                sum(source.map_or(at.line, |source| last_line_of_loop(source, at.line)), &|_, counts| {
                    counts.own + counts.inlined
                })
            }
            _ => sum(at.line, &|_, counts| counts.own),
        })
    }

    fn on_lines_of_callee(&self, call: &Remark, index: &Index) -> Option<u64> {
        if self.by_inlined_callee.is_empty() {
            return None;
        }
        let callee = index.function_in(call, index.arg(call, Text::CALLEE)?)?;
        self.by_inlined_callee.get(&(call.function, index[callee].definition)).copied()
    }

    pub fn into_profile(self) -> Profile {
        Profile {
            events: self.events,
            events_by_function: self.events_by_function,
            samples: self.samples,
            matched: self.matched,
            by_line: self.by_line,
            by_function: self.by_function,
            ..Profile::default()
        }
    }
}
