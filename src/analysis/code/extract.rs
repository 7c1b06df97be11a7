//! The instructions of one loop or line in two builds. Addresses differ between those, so jumps go to labels.

use std::ops::Range;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Body;
use super::loops::SourceLoop;
use crate::analysis::Analysis;
use crate::model::Location;
use crate::support::symbols::{Name, demangle};

/// Extracts are stored with each trial and shown side by side, so a longer one is cut.
const MOST_INSTRUCTIONS: usize = 150;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Extract {
    pub instructions: Vec<Instruction>,
    pub left_out: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Instruction {
    /// A jump ends in an arrow, for its direction.
    pub text: String,
    /// For an instruction that jumps lead to, its number among such instructions, from 1.
    pub label: Option<usize>,
    pub jump: Option<Jump>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Jump {
    ToLabel(usize),
    Elsewhere,
}

/// Where one build has a site.
pub struct CodeOfSite<'a> {
    pub analysis: &'a Analysis,
    pub source_loop: Option<&'a SourceLoop>,
    /// Without a loop, the first of these that has code of `line` is taken.
    pub bodies: Vec<Body<'a>>,
    pub line: Option<Location>,
}

impl Extract {
    /// Each side's main machine loop. A side that has none gets the code of as many lines as the other's loop has.
    pub fn before_and_after(sides: &[CodeOfSite<'_>; 2]) -> [Self; 2] {
        let further_lines = || sides.iter().filter_map(CodeOfSite::further_lines).max().unwrap_or(0);
        sides.each_ref().map(|side| match side.source_loop {
            Some(found) => Self::of(side.analysis.code.body(found.body), &found.parts[0].ranges),
            None => side.of_lines(further_lines()).unwrap_or_default(),
        })
    }

    fn of(body: Body<'_>, ranges: &[Range<u64>]) -> Self {
        let mut listed = body.listing_in(&ranges.iter().cloned().sorted_by_key(|range| range.start).collect_vec());
        listed.retain(|it| !it.is_padding);
        let left_out = listed.len().saturating_sub(MOST_INSTRUCTIONS);
        listed.truncate(MOST_INSTRUCTIONS);
        // A jump to padding lands on what follows that.
        let landing = |target: u64| {
            let position = listed.partition_point(|it| it.address < target);
            (ranges.iter().any(|range| range.contains(&target)) && position < listed.len()).then_some(position)
        };
        let landings = listed.iter().filter_map(|it| landing(it.jump?)).sorted().dedup().collect_vec();
        let label = |position: usize| landings.binary_search(&position).ok().map(|number| number + 1);

        let mut instructions = Vec::new();
        for (position, it) in listed.iter().enumerate() {
            let text = match (it.callee, it.jump) {
                (Some(callee), _) => format!("{} {}", it.text, Name::new(demangle(callee)).short()),
                (_, Some(target)) => {
                    let arrow = if target <= it.address { '↑' } else { '↓' };
                    format!("{} {arrow}", it.text.rsplit_once(' ').map_or(&*it.text, |(operation, _)| operation))
                }
                _ => it.text.clone(),
            };
            let target = it.jump.filter(|_| it.callee.is_none());
            let jump = target.map(|target| landing(target).and_then(label).map_or(Jump::Elsewhere, Jump::ToLabel));
            instructions.push(Instruction { text, label: label(position), jump });
        }
        Self { instructions, left_out }
    }
}

impl CodeOfSite<'_> {
    /// How many lines below its first the loop has code of.
    fn further_lines(&self) -> Option<u32> {
        let found = self.source_loop?;
        let (body, trace) = (self.analysis.code.body(found.body), found.trace(&self.analysis.index));
        let start = trace.place();
        let lines = body
            .row_starts(&found.parts[0].ranges)
            .filter_map(|at| body.stack_at(at).frames().get(trace.home).copied());
        let own = lines.filter(|frame| frame.location.file == start.file && frame.function == trace.home_function());
        own.map(|frame| frame.location.line.saturating_sub(start.line)).max()
    }

    fn of_lines(&self, further_lines: u32) -> Option<Extract> {
        let first = self.line?;
        let is_wanted = |at: Location| {
            at.file == first.file && at.line.checked_sub(first.line).is_some_and(|it| it <= further_lines)
        };
        self.bodies.iter().find_map(|&body| {
            let mut ranges = Vec::new();
            for part in &body.machine.parts {
                let starts = body.row_starts(std::slice::from_ref(part)).chain([part.end]);
                let rows = starts.tuple_windows().map(|(start, end)| start..end);
                ranges.extend(
                    rows.filter(|row| body.scoped_frames_at(row.start).iter().any(|it| is_wanted(it.frame.location))),
                );
            }
            (!ranges.is_empty()).then(|| Extract::of(body, &ranges))
        })
    }
}
