//! Gives each remark the samples of its place in its own inline context.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashMap;
use rayon::prelude::*;

use super::Profile;
use super::extent::last_line_of_loop;
use super::perf::Hits;
use crate::index::Index;
use crate::model::{FileId, FunctionId, Location, Remark, Role};
use crate::sources::{SourceText, read_source};

/// One level of inlining at an address: a place, and the function that it is written in.
pub struct Frame {
    pub location: Location,
    pub function: Option<FunctionId>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Context {
    Function(FunctionId),
    /// Any instance of the function defined here, where DWARF has no mangled name to tell them apart.
    Definition(Location),
    /// A table of lines knows no contexts.
    Any,
}

#[derive(Default, Clone, Copy)]
struct Counts {
    own: u64,
    /// In code that was inlined at this place.
    inlined: u64,
    in_callee: u64,
}

#[derive(Default)]
pub struct Tally {
    pub samples: u64,
    pub matched: u64,
    counts: BTreeMap<(Context, Location), Counts>,
    by_line: HashMap<Location, u64>,
    by_function: HashMap<FunctionId, u64>,
}

impl Tally {
    pub fn add_line(&mut self, line: Option<Location>, samples: u64) {
        // With the total in range, no part of it can overflow.
        let samples = samples.min(u64::MAX - self.samples);
        self.samples += samples;
        if let Some(line) = line {
            self.matched += samples;
            *self.by_line.entry(line).or_default() += samples;
            self.counts.entry((Context::Any, line)).or_default().own += samples;
        }
    }

    /// `frames` are innermost first. A remark may have been made in any function around its place.
    pub fn add_frames(&mut self, frames: &[Frame], hits: Hits, index: &Index) {
        let context_of = |frame: &Frame| match frame.function {
            Some(function) => Some(Context::Function(function)),
            None => index
                .functions()
                .enclosing(frame.location)
                .map(|function| Context::Definition(index[function].definition)),
        };
        let contexts: Vec<Option<Context>> = frames.iter().map(context_of).collect();
        for (depth, frame) in frames.iter().enumerate().filter(|(_, frame)| frame.location.has_line()) {
            let mut around: Vec<Context> = contexts[depth..].iter().flatten().copied().collect();
            around.sort_unstable();
            around.dedup();
            for context in around {
                let counts = self.counts.entry((context, frame.location)).or_default();
                if depth == 0 {
                    counts.own += hits.own;
                    counts.in_callee += hits.in_callee;
                } else {
                    counts.inlined += hits.own;
                }
            }
        }
        if frames.iter().any(|frame| frame.location.has_file()) {
            self.matched += hits.own;
        }
        if let Some(innermost) = frames.first().filter(|frame| frame.location.has_line() && hits.own > 0) {
            *self.by_line.entry(innermost.location.whole_line()).or_default() += hits.own;
        }
        if let Some(function) = frames.last().and_then(|frame| frame.function) {
            *self.by_function.entry(function).or_default() += hits.own;
        }
    }

    pub fn hotness_of_remarks(&self, index: &Index) -> Vec<Option<u64>> {
        let files: Vec<FileId> = index.file_ids().collect();
        let in_file = |file: FileId| {
            let source = std::cell::LazyCell::new(|| read_source(&index[file]).ok());
            index.in_file(file).map(|id| self.hotness(&index[id], index, || source.as_ref())).collect::<Vec<_>>()
        };
        files.into_par_iter().flat_map_iter(in_file).collect()
    }

    fn hotness<'a>(
        &self,
        remark: &Remark,
        index: &Index,
        source: impl FnOnce() -> Option<&'a SourceText>,
    ) -> Option<u64> {
        let (at, role) = (remark.location, index[remark.ty].role);
        if !at.has_line() {
            return None;
        }
        let contexts =
            [Context::Function(remark.function), Context::Definition(index[remark.function].definition), Context::Any];
        let sum = |last_line: u32, part: &dyn Fn(Location, &Counts) -> u64| -> u64 {
            let last = Location { line: last_line, column: u32::MAX, ..at };
            let counts =
                contexts.iter().flat_map(|&context| self.counts.range((context, at.whole_line())..=(context, last)));
            counts.map(|((_, location), counts)| part(*location, counts)).sum()
        };
        let is_this_call = |location: Location| u64::from(location.column == at.column || location.column == 0);
        Some(match role {
            Role::CallInlined => sum(at.line, &|location, counts| counts.own + is_this_call(location) * counts.inlined),
            Role::CallRefused | Role::CallCandidate => sum(at.line, &|location, counts| {
                counts.own + is_this_call(location) * (counts.in_callee + counts.inlined)
            }),
            _ if role.locates_function()
                || role.is_at_loop_start() && index.home_of_loop(at, remark.function).is_some() =>
            {
                self.by_function.get(&remark.function).copied().unwrap_or(0)
            }
            _ if role.is_at_loop_start() => {
                sum(source().map_or(at.line, |source| last_line_of_loop(source, at.line)), &|_, counts| {
                    counts.own + counts.inlined
                })
            }
            _ => sum(at.line, &|_, counts| counts.own),
        })
    }

    pub fn into_profile(self, path: &Path) -> Profile {
        Profile {
            path: path.to_owned(),
            samples: self.samples,
            matched: self.matched,
            by_line: self.by_line,
            by_function: self.by_function,
        }
    }
}
