//! The line on which a machine loop starts in the source, and the remarks' name for it.
//!
//! No single instruction tells: a backward branch can belong to the body, and some have line 0. So the loop is put in
//! the innermost inlined function that holds all its branches out and back, on the first line of those.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::starts::RecordedStart;
use crate::analysis::code::{Body, ScopedFrame};
use crate::analysis::settings::Settings;
use crate::index::Index;
use crate::model::Location;
use crate::program::MachineLoop;
use crate::sources::Language;
use crate::support::sorted;

/// Of a larger loop's instructions, an even sample of this size is looked at.
const MOST_SAMPLED_INSTRUCTIONS: usize = 400;
/// Fetching and decoding an interpreter's next instruction takes no more code than this.
const DISPATCH_BYTES: u64 = 32;
/// An inlined function holds a loop if it has this much of it. The rest may have been sunk into the loop by callers.
const TENTHS_TO_HOLD_LOOP: usize = 9;
/// An exact start needs this much of the loop in its function, or it is that of a smaller loop that was inlined.
const TENTHS_TO_OWN_START: usize = 5;

pub struct PlacedLoop {
    /// Down to the loop's first line. Empty where none of its code has a line.
    pub spots: Vec<ScopedFrame>,
    pub recorded_start: Option<Location>,
    /// The vectorizer names no loop there. The register allocator names a `do` loop by its first test.
    is_only_mentioned: bool,
    /// GCC refused a loop at its start, in this very copy.
    pub was_refused: bool,
    /// The frames of the loop's work, at every depth.
    pub work: HashSet<ScopedFrame>,
}

impl PlacedLoop {
    /// All code of a macro has the one place at which it is used.
    pub fn is_from_macro(&self) -> bool {
        self.spots.last().is_some_and(|start| self.work.iter().all(|spot| spot.scope != start.scope || spot == start))
    }
}

/// A branch that closes or leaves a loop.
struct ControlBranch {
    spots: Vec<ScopedFrame>,
    is_latch: bool,
    is_failure: bool,
}

/// The inline stacks of one machine loop's instructions.
#[derive(Default)]
struct InstructionPlaces {
    controls: Vec<ControlBranch>,
    forks: Vec<Vec<ScopedFrame>>,
    work: Vec<Vec<ScopedFrame>>,
}

/// How well a branch fits a recorded start, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct StartMismatch {
    is_other_column: bool,
    is_only_mentioned: bool,
    is_exit: bool,
    depth: usize,
}

/// Places each of the body's machine loops.
pub fn place_all(index: &Index, body: Body<'_>, starts: &[RecordedStart]) -> Vec<PlacedLoop> {
    let loops = &body.machine.loops;
    let mut places: Vec<InstructionPlaces> = loops.iter().map(|found| InstructionPlaces::of(body, found)).collect();
    for (places, found) in places.iter_mut().zip(loops) {
        if is_expanded_call(body, found, places, starts) {
            *places = InstructionPlaces::default();
        }
    }
    let controls = places.iter().flat_map(|places| &places.controls);
    let branch_locations: HashSet<Location> =
        controls.flat_map(|control| &control.spots).map(|spot| spot.frame.location).collect();
    let mut inner: Vec<HashSet<ScopedFrame>> = vec![HashSet::default(); loops.len()];
    for (number, parent) in loops.iter().enumerate().rev().filter_map(|(number, it)| Some((number, it.parent?))) {
        let deeper = inner[number].clone();
        inner[parent as usize].extend(places[number].all().flatten().copied().chain(deeper));
    }
    let place = |(places, inner): (&InstructionPlaces, _)| places.place(starts, &branch_locations, inner);
    let mut placed: Vec<PlacedLoop> = places.iter().zip(&inner).map(place).collect();

    // Each inlined copy of a loop has a start of its own.
    let claim = |it: &PlacedLoop, depth: usize, start: Location| (it.spots[depth].scope, start);
    let mut claims: HashMap<(Option<u32>, Location), usize> = HashMap::default();
    for (number, it) in placed.iter().enumerate().filter(|(_, it)| !it.spots.is_empty()) {
        claims.extend(it.recorded_start.map(|start| (claim(it, it.spots.len() - 1, start), number)));
    }
    let child_counts = loops.iter().filter_map(|found| found.parent).counts();
    let rows = LazyCell::new(|| rows_by_line(body));
    let begins_at = |number: usize, start: Location| {
        let is_in_loop = |&address: &u64| body.machine.loop_at(address) == Some(number as u32);
        let first_line_with_code = rows.range(start.whole_line()..).next();
        first_line_with_code.is_some_and(|(_, addresses)| addresses.iter().any(is_in_loop))
    };
    for number in (0..placed.len()).filter(|&number| !child_counts.contains_key(&(number as u32))) {
        if (placed[number].recorded_start.is_none() || placed[number].is_only_mentioned)
            && let Some((start, depth)) = start_without_branch(index, &placed[number], starts)
            && claims
                .get(&claim(&placed[number], depth.unwrap_or(placed[number].spots.len() - 1), start.location))
                .is_none_or(|&other| are_parts_of_one(loops, &placed, [other, number], start))
            && (!placed[number].is_only_mentioned || (start.is_exact && begins_at(number, start.location)))
        {
            let it = &mut placed[number];
            it.recorded_start = Some(start.location);
            if let Some(depth) = depth {
                it.spots.truncate(depth + 1);
                it.spots[depth].frame.location = start.location;
            }
            claims.entry(claim(it, it.spots.len() - 1, start.location)).or_insert(number);
        }
    }
    // The test that skips an inner loop has that loop's start, and can be a latch of the loop around it and others.
    for (number, outer) in loops.iter().enumerate().filter_map(|(number, it)| Some((number, it.parent?))) {
        let (has_several, outer) = (child_counts[&outer] > 1, outer as usize);
        if has_several && placed[outer].spots == placed[number].spots && !placed[outer].is_from_macro() {
            placed[outer] = places[outer].place(&[], &branch_locations, &inner[outer]);
        }
    }
    for (it, found) in placed.iter_mut().zip(loops) {
        if let Some(spots) = first_dispatch(body, found) {
            (it.spots, it.recorded_start) = (spots, None);
        }
    }
    join_halves(body, &mut placed);
    placed
}

/// A threaded interpreter stands where it first jumps through its table, or to the code that does.
fn first_dispatch(body: Body<'_>, found: &MachineLoop) -> Option<Vec<ScopedFrame>> {
    // clang gives such a jump no line, so the last instruction that has one stands in.
    let spots_up_to = |&jump: &u64| {
        let mut earlier =
            (jump.saturating_sub(DISPATCH_BYTES)..=jump).rev().map(|address| body.scoped_frames_at(address));
        earlier.find(|spots| spots.iter().all(|spot| spot.frame.location.has_line()))
    };
    found.dispatches.iter().filter_map(spots_up_to).min_by_key(|spots| (spots.len(), spots.last().copied()))
}

/// Threading jumps, or sharing the ends of an interpreter's handlers, makes one loop into two nested cycles. Both get
/// the earlier place.
fn join_halves(body: Body<'_>, placed: &mut [PlacedLoop]) {
    let loops = &body.machine.loops;
    // Each half has the loop's test, and its work too. A loop around another may have a copy of that one's test alone.
    let ends_on = |outer: usize, inner: &PlacedLoop| {
        let tests = loops[outer].exits.iter().map(|exit| exit.address);
        let mut latches = tests.filter(|test| loops[outer].latches.binary_search(test).is_ok());
        let is_own = |latch: u64| body.machine.loop_at(latch) == Some(outer as u32);
        !inner.is_from_macro() && latches.any(|latch| is_own(latch) && body.scoped_frames_at(latch) == inner.spots)
    };
    // The outer loop is also a half if its only way out is the inner one's test, both in its own code and in the inner.
    let has_only_test_of = |outer: usize, inner: &PlacedLoop| {
        let exits = || loops[outer].exits.iter().map(|exit| exit.address);
        let is_own = |address: u64| body.machine.loop_at(address) == Some(outer as u32);
        !inner.is_from_macro()
            && exits().any(is_own)
            && !exits().all(is_own)
            && exits().all(|address| body.scoped_frames_at(address) == inner.spots)
    };
    let order = |it: &PlacedLoop| (it.spots.is_empty(), it.spots.len(), it.spots.last().copied());
    let pairs = loops.iter().enumerate().filter_map(|(number, it)| Some((number, it.parent? as usize))).collect_vec();
    // Outwards first, so that the way back gives all of a chain one place.
    for &(inner, outer) in pairs.iter().rev().chain(&pairs) {
        let is_inner_first = order(&placed[inner]) <= order(&placed[outer]);
        let [inner_dispatches, outer_dispatches] = [inner, outer].map(|number| !loops[number].dispatches.is_empty());
        let is_threaded = || {
            shares_work(&placed[outer], &placed[inner]) && ends_on(outer, &placed[inner])
                || has_only_test_of(outer, &placed[inner])
        };
        let is_one_interpreter = inner_dispatches && (outer_dispatches || is_inner_first);
        if loops[inner].is_tangled || is_one_interpreter || is_inner_first && is_threaded() {
            let (from, to) = if is_inner_first { (inner, outer) } else { (outer, inner) };
            (placed[to].spots, placed[to].recorded_start) = (placed[from].spots.clone(), placed[from].recorded_start);
        }
    }
}

/// The addresses of the code of each line, with the code that was inlined there.
fn rows_by_line(body: Body<'_>) -> BTreeMap<Location, Vec<u64>> {
    let mut rows: BTreeMap<Location, Vec<u64>> = BTreeMap::new();
    for address in body.row_starts(&body.machine.parts) {
        for spot in body.scoped_frames_at(address) {
            rows.entry(spot.frame.location.whole_line()).or_default().push(address);
        }
    }
    rows
}

/// Whether two machine loops are mostly made of the same source.
pub fn shares_work(a: &PlacedLoop, b: &PlacedLoop) -> bool {
    a.work.intersection(&b.work).count() * 2 > a.work.len().min(b.work.len())
}

/// Whether machine loop `b` is part of the loop that `a` has claimed `start` for. A main loop and its remainder can
/// have few places in common, and from GCC none at all.
fn are_parts_of_one(loops: &[MachineLoop], placed: &[PlacedLoop], [a, b]: [usize; 2], start: &RecordedStart) -> bool {
    if start.was_vectorized && loops[a].vector_bits.is_none() && loops[b].vector_bits.is_some() {
        return std::iter::successors(loops[b].parent, |&it| loops[it as usize].parent)
            .all(|outer| outer as usize != a);
    }
    let lines = |it: &PlacedLoop| -> HashSet<_> {
        let depth = it.spots.last().map(|spot| spot.scope);
        it.work.iter().filter(|spot| Some(spot.scope) == depth).map(|spot| spot.frame.location.whole_line()).collect()
    };
    let are_joined = loops[a].reaches.contains(&(b as u32)) || loops[b].reaches.contains(&(a as u32));
    shares_work(&placed[a], &placed[b]) || are_joined && !lines(&placed[a]).is_disjoint(&lines(&placed[b]))
}

/// GCC 16 writes a short `memcpy` or `memset` out as a loop, after its vectorizer has named all the source's loops.
fn is_expanded_call(body: Body<'_>, found: &MachineLoop, places: &InstructionPlaces, starts: &[RecordedStart]) -> bool {
    let accesses = &found.facts.accesses;
    let only_moves = found.operations == 0
        && found.facts.packed_work == 0
        && accesses.iter().any(|access| access.stores)
        && accesses.iter().all(|access| access.has_narrow_index && access.loads != access.stores);
    let place = || places.all().all_equal_value().ok()?.last().map(|spot| spot.frame.location);
    let has_vectorizer = || {
        let settings = Settings::of_producer(body.producer());
        body.is_from_gcc()
            && !settings.platform.is_before(16)
            && settings.is_at_level_2_or_more()
            && !settings.is_vectorizer_off
    };
    only_moves && place().is_some_and(|place| starts_on_line(starts, place).is_empty()) && has_vectorizer()
}

/// `do`, `for (;;)` and GCC's vector loops have no branch on their first line, which is then the nearest start above
/// their work. Returns it with the depth of its frame; without one, the start is only a line of the body.
fn start_without_branch<'a>(
    index: &Index,
    placed: &PlacedLoop,
    starts: &'a [RecordedStart],
) -> Option<(&'a RecordedStart, Option<usize>)> {
    // rustc's starts are in its library's iterators.
    let is_in_own_text = |start: &RecordedStart| index[start.location.file].language != Language::Rust;
    let above = |depth: usize| {
        let (first, calls) = (placed.spots[depth].frame.location, &placed.spots[..depth]);
        // Of several loops on the line, it is the last before the code; but a `do` loop's test comes after its body.
        let has_start_before = starts_on_line(starts, first).first().is_some_and(|start| start.location <= first);
        let limit = if has_start_before { first } else { Location { column: u32::MAX, ..first } };
        let earlier = &starts[..starts.partition_point(|start| start.location <= limit)];
        let mut earlier = earlier.iter().rev().take_while(|start| start.location.file == first.file);
        let is_in_same_copy = |start: &&RecordedStart| match &start.calls {
            Some(stated) => stated.iter().copied().eq(calls.iter().map(|spot| spot.frame.location.whole_line())),
            None => is_in_own_text(start) && index.tree().owner_of(start.location) == index.tree().owner_of(first),
        };
        Some((earlier.find(|start| !start.is_only_mentioned && is_in_same_copy(start))?, Some(depth)))
    };
    let among_work = |spot: &ScopedFrame| {
        starts_on_line(starts, spot.frame.location).iter().find(|start| !start.is_exact && !start.is_only_mentioned)
    };
    let in_body = || Some((placed.work.iter().filter_map(among_work).min()?, None));
    (0..placed.spots.len()).rev().find_map(above).or_else(in_body).filter(|_| !placed.spots.is_empty())
}

fn starts_on_line(starts: &[RecordedStart], place: Location) -> &[RecordedStart] {
    sorted::with_key(starts, place.whole_line(), |start| start.location.whole_line())
}

fn is_inside(spots: &[ScopedFrame], depth: usize, scope: Option<u32>) -> bool {
    spots.get(depth).is_some_and(|spot| spot.scope == scope)
}

impl InstructionPlaces {
    fn of(body: Body<'_>, found: &MachineLoop) -> Self {
        let has_line = |spots: &[ScopedFrame]| spots.iter().any(|spot| spot.frame.location.has_line());
        // GCC starts no row for an instruction without a place, so a loop's first can seem to be on the line before.
        let is_in_loop = |start: u64| found.ranges.iter().any(|range| range.contains(&start));
        let has_own_row = |address: &u64| body.row_start_of(*address).is_some_and(is_in_loop);
        let trusts_all = !body.is_from_gcc() || !found.work.iter().any(has_own_row);
        let is_placed = |address: &u64| trusts_all || has_own_row(address);
        let control = |address: u64, is_latch, is_failure| ControlBranch {
            spots: body.scoped_frames_at(address),
            is_latch,
            is_failure,
        };
        let latches = found
            .latches
            .iter()
            .take(MOST_SAMPLED_INSTRUCTIONS)
            .filter(|at| is_placed(at))
            .map(|&at| control(at, true, false));
        // A search loop is entered in its middle, and its first block goes on with the row of the test before it.
        let is_search = found.vector_bits.is_none() && found.exits.len() > 1;
        let exits =
            found.exits.iter().take(MOST_SAMPLED_INSTRUCTIONS).filter(|exit| is_search || is_placed(&exit.address));
        let exits = exits.map(|exit| control(exit.address, false, exit.leads_to_failure));
        let work = found
            .work
            .iter()
            .step_by(found.work.len().div_ceil(MOST_SAMPLED_INSTRUCTIONS).max(1))
            .filter(|at| is_placed(at));
        Self {
            controls: latches.chain(exits).filter(|control| has_line(&control.spots)).collect(),
            forks: found
                .forks
                .iter()
                .take(MOST_SAMPLED_INSTRUCTIONS)
                .filter(|at| is_placed(at))
                .map(|&at| body.scoped_frames_at(at))
                .collect(),
            work: work.map(|&address| body.scoped_frames_at(address)).filter(|spots| has_line(spots)).collect(),
        }
    }

    fn all(&self) -> impl Iterator<Item = &Vec<ScopedFrame>> + Clone {
        self.controls.iter().map(|control| &control.spots).chain(&self.work)
    }

    /// How many tenths of the loop's instructions are in one inlined copy.
    fn share_inside(&self, depth: usize, scope: Option<u32>) -> usize {
        self.all().filter(|spots| is_inside(spots, depth, scope)).count() * 10 / self.all().count().max(1)
    }

    /// `pinned` has the exact place of every branch of the function's loops, and `inner` all places of the loops
    /// inside this one.
    fn place(
        &self,
        starts: &[RecordedStart],
        branch_locations: &HashSet<Location>,
        inner: &HashSet<ScopedFrame>,
    ) -> PlacedLoop {
        let work = self.work.iter().flatten().filter(|spot| spot.frame.location.has_line()).copied().collect();
        let mut spots = self.first_line(inner);
        let Some((start, control, depth)) = self.recorded_start(starts, branch_locations, inner) else {
            return PlacedLoop { spots, recorded_start: None, is_only_mentioned: false, was_refused: false, work };
        };
        let is_same_line =
            spots.last().is_some_and(|last| last.frame.location.whole_line() == start.location.whole_line());
        if start.is_exact || is_same_line {
            spots = control.spots[..=depth].to_vec();
            spots[depth].frame.location = start.location;
        }
        let (is_only_mentioned, was_refused) = (start.is_only_mentioned, start.was_refused && start.calls.is_some());
        PlacedLoop { spots, recorded_start: Some(start.location), is_only_mentioned, was_refused, work }
    }

    fn first_line(&self, inner: &HashSet<ScopedFrame>) -> Vec<ScopedFrame> {
        let Some(lead) = self.all().next() else { return Vec::new() };
        let holds_loop = |&depth: &usize| {
            self.controls.iter().all(|control| is_inside(&control.spots, depth, lead[depth].scope))
                && self.share_inside(depth, lead[depth].scope) >= TENTHS_TO_HOLD_LOOP
        };
        let deepest = (1..lead.len()).take_while(holds_loop).last().unwrap_or(0);
        for depth in (0..=deepest).rev() {
            let first = |stacks: &mut dyn Iterator<Item = &Vec<ScopedFrame>>| {
                let inside = stacks.filter(|spots| is_inside(spots, depth, lead[depth].scope));
                let own = inside.map(|spots| spots[depth]).filter(|spot| spot.frame.location.has_line());
                own.min_by_key(|spot| (inner.contains(spot), *spot))
            };
            let regular = self.controls.iter().filter(|control| !control.is_failure).map(|control| &control.spots);
            let mut regular = regular.chain(&self.forks);
            // The tests of `do` and `for (;;)` can come after an inner loop, but their first work does not.
            let is_head = |spot: &ScopedFrame| inner.iter().all(|other| other.scope != spot.scope || other > spot);
            if let Some(spot) = first(&mut regular).filter(is_head).or_else(|| first(&mut self.all())) {
                return [&lead[..depth], &[spot]].concat();
            }
        }
        Vec::new()
    }

    /// The start that one of the loop's branches stands on, with that branch and the depth of the frame.
    fn recorded_start<'a>(
        &self,
        starts: &'a [RecordedStart],
        branch_locations: &HashSet<Location>,
        inner: &HashSet<ScopedFrame>,
    ) -> Option<(&'a RecordedStart, &ControlBranch, usize)> {
        let mut best: Option<(StartMismatch, &RecordedStart, &ControlBranch)> = None;
        for control in &self.controls {
            for (depth, spot) in
                control.spots.iter().enumerate().filter(|(_, spot)| control.is_latch || !inner.contains(spot))
            {
                for start in starts_on_line(starts, spot.frame.location) {
                    let is_other_column = start.location != spot.frame.location;
                    let mismatch = StartMismatch {
                        is_other_column,
                        is_only_mentioned: start.is_only_mentioned,
                        is_exit: !control.is_latch,
                        depth,
                    };
                    // Another loop on the same line has this start, or a loop around this code does.
                    let is_anothers = is_other_column && branch_locations.contains(&start.location);
                    let is_of_outer_code = start.is_exact && depth + 1 < control.spots.len() && is_other_column;
                    let calls = control.spots[..depth].iter().map(|spot| spot.frame.location.whole_line());
                    if !is_anothers
                        && start.calls.as_ref().is_none_or(|stated| stated.iter().copied().eq(calls))
                        && !is_of_outer_code
                        && best.is_none_or(|(known, known_start, _)| (mismatch, start) < (known, known_start))
                        && (!start.is_exact || self.share_inside(depth, spot.scope) >= TENTHS_TO_OWN_START)
                    {
                        best = Some((mismatch, start, control));
                    }
                }
            }
        }
        best.map(|(mismatch, start, control)| (start, control, mismatch.depth))
    }
}
