//! Sorts a run's samples into rows.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::{HotRow, Spender};
use crate::analysis::Evidence;
use crate::analysis::code::Sample;
use crate::analysis::code::loops::Rounds;
use crate::analysis::findings::{Finding, Findings, Verdict};
use crate::analysis::reasons::{ObstacleKind, Outlook};
use crate::analysis::samples::{Area, Caller, Outside, last_line_of_loop};
use crate::analysis::sites::Subject;
use crate::index::Index;
use crate::model::{FileId, Frame, FunctionId, Location};
use crate::sources::Owner;

/// A miss stands for a function's row if it has at least one in so many of the row's samples.
const SMALLEST_PART_OF_ROW: u64 = 4;

/// The samples with one key make one row.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct RowKey {
    spender: Spender,
    place: Location,
    function: Option<FunctionId>,
    finding: Option<u32>,
}

/// Samples on one line of one body.
struct LineSamples {
    samples: u64,
    line: Location,
    host: Option<FunctionId>,
    body: Option<u32>,
    /// The position in `Loops::all` of the loop that has them, or that makes the call.
    in_loop: Option<u32>,
}

/// Hottest first. Empty without a profile.
pub fn rows(evidence: &Evidence, findings: &Findings) -> Vec<HotRow> {
    let (in_build, outside) = (&evidence.spending.in_build, &evidence.spending.outside);
    // A baseline keeps samples only with its machine code.
    let Some(total) = evidence.heat.whole_run.filter(|_| !in_build.is_empty()) else { return Vec::new() };
    let builder = RowBuilder::new(evidence, findings);
    let mut pieces: BTreeMap<RowKey, Vec<LineSamples>> = BTreeMap::new();
    let own = in_build.iter().filter(|sample| sample.hits.own > 0).map(|sample| builder.in_build(sample));
    for (key, piece) in own.chain(outside.iter().map(|(outside, samples)| builder.outside(outside, *samples))) {
        pieces.entry(key).or_default().push(piece);
    }
    let mut rows: Vec<HotRow> = pieces.into_iter().map(|(key, pieces)| builder.row(key, &pieces)).collect();
    rows.sort_by_key(|row| Reverse(row.samples));
    // Each object's samples were rounded apart, so they can come to a few more than the run has.
    let mut left = total;
    for row in &mut rows {
        row.samples = row.samples.min(left);
        left -= row.samples;
    }
    rows.push(HotRow::outside(Area::Unknown, "unknown", left));
    rows.retain(|row| row.samples > 0);
    rows.sort_by_key(|row| Reverse(row.samples));
    rows
}

struct RowBuilder<'a> {
    evidence: &'a Evidence,
    findings: &'a Findings,
    /// By body and address.
    loop_at: HashMap<(u32, u64), u32>,
    /// For samples without machine code: the innermost loop around each line, by indentation.
    loop_on_line: HashMap<Location, &'a Finding>,
    /// The misses that are no loop of the machine code, by the definition of the function that they are written in.
    misses: HashMap<Location, Vec<&'a Finding>>,
}

impl<'a> RowBuilder<'a> {
    fn new(evidence: &'a Evidence, findings: &'a Findings) -> Self {
        let Evidence { index, loops, sources, spending, .. } = evidence;
        let mut loop_at = HashMap::default();
        for (found, position) in loops.all().iter().zip(0..) {
            loop_at.extend(found.sampled.iter().map(|&address| ((found.body, address), position)));
        }
        let without_code = spending.in_build.iter().filter(|sample| sample.body.is_none());
        let files = without_code.flat_map(|sample| &sample.frames).map(|frame| frame.location.file).unique();
        let mut loop_on_line = HashMap::default();
        for finding in files.filter(|&file| file != FileId::NONE).flat_map(|file| findings.in_file(file)) {
            if finding.subject == Subject::Loop && !finding.is_echo {
                let (start, source) = (finding.location.whole_line(), &sources[finding.location.file.index()]);
                let last = source.as_ref().map_or(start.line, |source| last_line_of_loop(source, start.line));
                loop_on_line.extend((start.line..=last).map(|line| (Location { line, ..start }, finding)));
            }
        }
        let mut misses: HashMap<Location, Vec<&Finding>> = HashMap::default();
        for finding in findings.all().iter().filter(|it| it.verdict != Verdict::Done && it.hotness > Some(0)) {
            if finding.is_listed() && finding.subject != Subject::Spills && finding.lead().seen.loop_number().is_none()
            {
                let function = finding.written_in(index).unwrap_or(finding.lead().function);
                misses.entry(index[function].definition).or_default().push(finding);
            }
        }
        Self { evidence, findings, loop_at, loop_on_line, misses }
    }

    fn in_build(&self, sample: &Sample) -> (RowKey, LineSamples) {
        let Evidence { index, code, loops, .. } = self.evidence;
        let home = home_of(index, &sample.frames);
        let (line, body) = (home.location.whole_line(), sample.body);
        let in_loop = body.and_then(|body| self.loop_at.get(&(body, sample.address))).copied();
        let finding = match body {
            Some(_) => in_loop.and_then(|position| self.findings.of_loop(position)),
            None => sample.frames.iter().rev().find_map(|it| self.loop_on_line.get(&it.location.whole_line())).copied(),
        };
        let (spender, place, function) = match (finding, in_loop) {
            (Some(it), _) => (Spender::Loop, it.location, it.written_in(index).or(Some(it.lead().function))),
            (None, Some(position)) => {
                let trace = loops.all()[position as usize].trace(index);
                (Spender::Loop, trace.place(), trace.home_function())
            }
            (None, None) => {
                let function = home.function.map(|function| code.original(function));
                let definition = function.map(|function| index[function].definition).filter(|at| at.has_line());
                // Of a function that no record places, only the file is known.
                let in_file = if function.is_some() { Location { line: 0, ..line } } else { line };
                (Spender::Function, definition.unwrap_or(in_file), function)
            }
        };
        let key = RowKey { spender, place, function, finding: finding.map(|finding| finding.number) };
        (key, LineSamples { samples: sample.hits.own, line, host: sample.frames[0].function, body, in_loop })
    }

    fn outside(&self, Outside { area, name, caller }: &Outside, samples: u64) -> (RowKey, LineSamples) {
        let Evidence { code, loops, .. } = self.evidence;
        let nowhere = Caller { frame: Frame { function: None, location: Location::NONE }, call: None };
        let Caller { frame, call } = caller.unwrap_or(nowhere);
        let (place, function) = (frame.location.whole_line(), frame.function.map(|function| code.original(function)));
        let key = RowKey { spender: Spender::Outside(area.clone(), name.clone()), place, function, finding: None };
        let in_loop = call.and_then(|(body, address)| loops.around(code.body(body), address));
        (key, LineSamples { samples, line: place, host: None, body: call.map(|(body, _)| body), in_loop })
    }

    fn row(&self, RowKey { spender, place, function, finding }: RowKey, pieces: &[LineSamples]) -> HotRow {
        let loops = &self.evidence.loops;
        let samples = pieces.iter().map(|piece| piece.samples).sum();
        let lines = hottest_first(pieces, |piece| Some(piece.line).filter(|line| line.has_line()));
        let in_code = hottest_first(pieces, |piece| Some((piece.line, piece.body?)).filter(|it| it.0.has_line()));
        let copies = hottest_first(pieces, |piece| piece.in_loop);
        let own_copies = copies.iter().filter(|_| spender == Spender::Loop).map(|(position, _)| *position);
        let hottest_copy = own_copies.clone().next();
        let rounds = Rounds::mean(own_copies.map(|position| &loops.all()[position as usize]));
        let finding = match spender {
            Spender::Loop => finding,
            Spender::Function => self.miss_in_function(place, &lines, samples),
            Spender::Outside(..) => copies.first().and_then(|(position, _)| self.miss_that_calls(*position)),
        };
        // Line tables alone do not tell where an inlined function starts.
        let first_line = lines.iter().map(|(line, _)| *line).filter(|line| line.file == place.file).min();
        let place = if place.has_line() { place } else { first_line.unwrap_or(place) };
        let (hosts, code) = (hottest_first(pieces, |piece| piece.host), in_code.first().map(|(code, _)| *code));
        HotRow { spender, samples, place, function, finding, lines, hosts, code, hottest_copy, rounds }
    }

    fn miss_in_function(&self, definition: Location, lines: &[(Location, u64)], samples: u64) -> Option<u32> {
        // What is left of an unrolled loop need not have the loop's first line.
        let is_here = |it: &&&Finding| {
            it.subject == Subject::Loop || lines.iter().any(|(line, _)| *line == it.location.whole_line())
        };
        let misses = self.misses.get(&definition).filter(|_| definition.has_line())?.iter().filter(is_here);
        let hottest = misses.max_by_key(|finding| finding.hotness)?;
        (hottest.hotness >= Some(samples / SMALLEST_PART_OF_ROW)).then_some(hottest.number)
    }

    /// The finding of a loop, if mending that would also save the time of the library that it calls.
    fn miss_that_calls(&self, position: u32) -> Option<u32> {
        let finding = self.findings.of_loop(position)?;
        let first = finding.lead().obstacles().first().filter(|first| first.callee.is_some())?;
        (first.kind.outlook() != Outlook::Hard && first.kind != ObstacleKind::SmallCall).then_some(finding.number)
    }
}

/// The frame that a sample counts in: the project's innermost, or else a dependency's, or else the outermost.
fn home_of(index: &Index, frames: &[Frame]) -> Frame {
    let owner = |frame: &Frame| {
        let definition = frame.function.map(|function| index[function].definition);
        let place = [frame.location].into_iter().chain(definition).find(|place| place.has_file());
        place.map(|place| index[place.file].owner)
    };
    let innermost = |wanted: Owner| frames.iter().rfind(|frame| owner(frame) == Some(wanted));
    *innermost(Owner::Project).or_else(|| innermost(Owner::Dependency)).unwrap_or(&frames[0])
}

fn hottest_first<T: Ord + Copy>(pieces: &[LineSamples], key: impl Fn(&LineSamples) -> Option<T>) -> Vec<(T, u64)> {
    let mut sums: BTreeMap<T, u64> = BTreeMap::new();
    for (key, samples) in pieces.iter().filter_map(|piece| Some((key(piece)?, piece.samples))) {
        *sums.entry(key).or_default() += samples;
    }
    sums.into_iter().sorted_by_key(|(_, samples)| Reverse(*samples)).collect()
}
