//! Groups machine loops into the loops of the source, and tells main, epilogue, remainder and fallback apart.

use std::cell::LazyCell;
use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::place::{PlacedLoop, shares_work};
use super::{Part, PartKind, SourceLoop};
use crate::analysis::code::{Body, ScopedFrame};
use crate::index::Index;
use crate::model::{InlineStack, Location};
use crate::program::{CarriedKind, Costly, MachineLoop, Work};

/// How many earlier loops on its line a machine loop is compared with. Comparing all would take quadratic time.
const MOST_SIBLINGS: usize = 32;

/// A line in one inlined copy.
type ScopedLine = (Option<u32>, Location);

fn line_of(spot: &ScopedFrame) -> ScopedLine {
    (spot.scope, spot.frame.location.whole_line())
}

/// `placed` has each of the body's machine loops. The positions of nested loops count from the first loop here.
pub fn group(index: &Index, body: Body<'_>, placed: Vec<PlacedLoop>) -> Vec<SourceLoop> {
    let machine = &body.machine.loops;
    let (mut groups, mut group_of) = group_by_start(index, machine, &placed);
    split_off_scalar_versions(machine, &placed, &mut groups, &mut group_of);
    let mut loops: Vec<SourceLoop> = groups.iter().map(|members| source_loop(body, members, &placed)).collect();
    let with_children: HashSet<usize> = machine.iter().filter_map(|found| group_of[found.parent? as usize]).collect();
    for (number, found) in machine.iter().enumerate() {
        let outer = found.parent.and_then(|parent| group_of[parent as usize]);
        // Copies can nest either way round, and no loop may come to hold itself.
        if let (Some(inner), Some(outer)) = (group_of[number], outer)
            && (outer < inner || !with_children.contains(&inner))
            && !loops[outer].nested.contains(&(inner as u32))
        {
            loops[outer].nested.push(inner as u32);
        }
    }

    let mut counts: HashMap<Option<&ScopedFrame>, u32> = HashMap::default();
    for (found, members) in loops.iter_mut().zip(&groups).filter(|(_, members)| placed[members[0]].is_from_macro()) {
        let count = counts.entry(placed[members[0]].spots.last()).or_default();
        (found.nth_in_macro, *count) = (*count, *count + 1);
    }
    let owners = LazyCell::new(|| LoopsByPlace::of(machine, &placed, &group_of));
    for (position, found) in loops.iter_mut().enumerate() {
        if found.vector_bits().is_some()
            && !found.nested.is_empty()
            && has_inner_loops_vectors(body, found, position, &owners)
        {
            found.parts.iter_mut().for_each(|part| part.vector_bits = None);
        }
    }
    if body.is_sampled() {
        count_samples(body, &mut loops, &group_of, &owners);
    }
    loops
}

/// Whether most packed work of an outer loop is the last rounds of an inner vector loop, which were unrolled into it.
fn has_inner_loops_vectors(body: Body<'_>, outer: &SourceLoop, position: usize, owners: &LoopsByPlace) -> bool {
    let own = body.work_in(&outer.parts[0].ranges).into_iter().filter(|work| work.packed_bits > 0);
    let is_inners =
        |work: &Work| owners.at(&body.scoped_frames_at(work.address)).is_some_and(|owner| owner != position);
    let (inners, others): (Vec<Work>, Vec<Work>) = own.partition(is_inners);
    inners.len() > others.len()
}

/// The loop that each place and each line of the source is in: the innermost, or none where two loops side by side
/// have it.
struct LoopsByPlace(HashMap<ScopedLine, Option<usize>>);

impl LoopsByPlace {
    fn of(machine: &[MachineLoop], placed: &[PlacedLoop], group_of: &[Option<usize>]) -> Self {
        let mut owners: HashMap<ScopedLine, Option<usize>> = HashMap::default();
        for (number, it) in placed.iter().enumerate() {
            let Some(start) = it.spots.last() else { continue };
            let around = || std::iter::successors(Some(number as u32), |&inner| machine[inner as usize].parent);
            let spots = it.work.iter().filter(|spot| spot.scope == start.scope).chain([start]);
            for key in spots.flat_map(|spot| [(spot.scope, spot.frame.location), line_of(spot)]) {
                // Outer loops come first.
                let owner = owners.entry(key).or_insert(group_of[number]);
                let is_around = owner.is_some() && around().any(|outer| group_of[outer as usize] == *owner);
                *owner = group_of[number].filter(|_| is_around);
            }
        }
        Self(owners)
    }

    fn at(&self, spots: &[ScopedFrame]) -> Option<usize> {
        let keys = spots.iter().rev().flat_map(|spot| [(spot.scope, spot.frame.location), line_of(spot)]);
        keys.filter_map(|key| self.0.get(&key)).next().copied().flatten()
    }
}

/// Whether two machine loops of one macro are two loops of the source. Their places cannot tell.
fn are_two_loops(machine: &[MachineLoop], earlier: usize, later: usize) -> bool {
    let (a, b) = (&machine[earlier], &machine[later]);
    let work = |it: &MachineLoop| {
        (it.operations, [CarriedKind::Recurrence, CarriedKind::Link].map(|kind| it.facts.carries(kind)))
    };
    // A remainder comes after its vector loop, and takes smaller steps.
    let is_no_remainder = |first: &MachineLoop, next: &MachineLoop| {
        work(first) != work(next)
            || first.vector_bits < next.vector_bits
            || first.vector_bits == next.vector_bits
                && first.stride_bytes.is_some()
                && first.stride_bytes == next.stride_bytes
    };
    b.parent == Some(earlier as u32)
        || a.reaches.contains(&(later as u32)) && is_no_remainder(a, b)
        || b.reaches.contains(&(earlier as u32)) && is_no_remainder(b, a)
}

/// The machine loops of each source loop, and the reverse.
fn group_by_start(
    index: &Index,
    machine: &[MachineLoop],
    placed: &[PlacedLoop],
) -> (Vec<Vec<usize>>, Vec<Option<usize>>) {
    let (mut groups, mut group_of): (Vec<Vec<usize>>, Vec<Option<usize>>) = Default::default();
    let mut by_start: HashMap<ScopedFrame, usize> = HashMap::default();
    let mut by_own_line: HashMap<(Option<u32>, ScopedLine), Vec<usize>> = HashMap::default();
    let child_counts = machine.iter().filter_map(|found| found.parent).counts();
    for (number, it) in placed.iter().enumerate() {
        let Some(&start) = it.spots.last() else {
            group_of.push(None);
            continue;
        };
        // The copies of one loop can have their branches on different columns, or in different frames.
        let own = it.spots.iter().rfind(|spot| index.is_in_project(spot.frame.location)).unwrap_or(&start);
        let siblings = by_own_line.entry((machine[number].parent, line_of(own))).or_default();
        let is_copy = |other: &&usize| {
            let are_told_apart = it.recorded_start.zip(placed[**other].recorded_start).is_some_and(|(a, b)| a != b);
            !are_told_apart && shares_work(it, &placed[**other])
        };
        let copied = || siblings.iter().rev().take(MOST_SIBLINGS).find(is_copy).and_then(|&other| group_of[other]);
        // A `continue` can make one loop into two nested ones. But a loop around several is another loop, even where
        // its first test is a copy of an inner one's.
        let may_be_half = machine[number].is_tangled || !machine[number].dispatches.is_empty();
        let wider_loop = machine[number].parent.filter(|parent| child_counts[parent] > 1 && !may_be_half);
        let wider_group = wider_loop.and_then(|parent| group_of[parent as usize]);
        let same_start = by_start.get(&start).copied().filter(|&group| Some(group) != wider_group);
        let is_another = |&other: &usize| {
            it.is_from_macro() && placed[other].is_from_macro() && are_two_loops(machine, other, number)
        };
        let group =
            same_start.or_else(copied).filter(|&group| !groups[group].iter().take(MOST_SIBLINGS).any(is_another));
        let group = group.unwrap_or(groups.len());
        if group == groups.len() {
            groups.push(Vec::new());
        }
        groups[group].push(number);
        by_start.insert(start, group);
        siblings.push(number);
        group_of.push(Some(group));
    }
    for members in &mut groups {
        let size = |found: &MachineLoop| (found.vector_bits, found.stride_bytes, found.instruction_count);
        members.sort_by_key(|&number| Reverse(size(&machine[number])));
    }
    (groups, group_of)
}

/// A loop that tests a mode gets a version for each, and one can stay scalar while another is vector code. That is a
/// copy with a verdict of its own. A fallback differs from it in doing all that the vector loop does, and no more.
fn split_off_scalar_versions(
    machine: &[MachineLoop],
    placed: &[PlacedLoop],
    groups: &mut Vec<Vec<usize>>,
    group_of: &mut [Option<usize>],
) {
    let lines = |number: usize| -> HashSet<ScopedLine> {
        let start = placed[number].spots.last().map(line_of);
        let is_in_body = |line: &ScopedLine| start.is_some_and(|start| line.0 == start.0 && *line != start);
        placed[number].work.iter().map(line_of).filter(is_in_body).collect()
    };
    let divides = |(costly, _): &(Costly, u64)| matches!(costly, Costly::Division | Costly::DivisionByFixed);
    let is_costly = |it: &MachineLoop| !it.calls_in_each_round.is_empty() || it.facts.costly.iter().any(divides);
    let is_other_version = |scalar: usize, vector: usize| {
        let (a, b) = (&machine[scalar], &machine[vector]);
        let are_apart = !a.reaches.contains(&(vector as u32)) && !b.reaches.contains(&(scalar as u32));
        // GCC gives a fallback no verdict, so after a refusal it is enough that the scalar loop does more.
        let have_own_lines =
            |[a, b]: [HashSet<ScopedLine>; 2]| !a.is_subset(&b) && (placed[scalar].was_refused || !b.is_subset(&a));
        are_apart && (is_costly(a) && !is_costly(b) || have_own_lines([scalar, vector].map(lines)))
    };
    let parents: HashSet<usize> = machine.iter().filter_map(|found| Some(found.parent? as usize)).collect();
    for group in 0..groups.len() {
        let is_vector = |number: &usize| machine[*number].vector_bits.is_some();
        let vectors = groups[group].iter().copied().filter(is_vector).take(MOST_SIBLINGS).collect_vec();
        let is_version = |number: &mut usize| {
            let is_inner_scalar = !vectors.is_empty() && !is_vector(number) && !parents.contains(number);
            is_inner_scalar && vectors.iter().all(|&vector| is_other_version(*number, vector))
        };
        let versions = groups[group].extract_if(.., is_version).collect_vec();
        if !versions.is_empty() {
            versions.iter().for_each(|&number| group_of[number] = Some(groups.len()));
            groups.push(versions);
        }
    }
}

/// The first of `members` is the main loop.
fn source_loop(body: Body<'_>, members: &[usize], placed: &[PlacedLoop]) -> SourceLoop {
    let (machine, main) = (&body.machine.loops, members[0]);
    let mut after_main: HashSet<usize> = HashSet::default();
    let mut pending = vec![main];
    while let Some(number) = pending.pop() {
        let next = machine[number].reaches.iter().map(|&next| next as usize);
        pending.extend(next.filter(|next| members.contains(next) && after_main.insert(*next)));
    }
    let part = |&number: &usize| {
        let found = &machine[number];
        let is_beside_main = after_main.contains(&number) || found.reaches.contains(&(main as u32));
        let is_smaller = found.instruction_count < machine[main].instruction_count;
        let kind = match (machine[main].vector_bits, found.vector_bits) {
            _ if number == main => PartKind::Main,
            (Some(_), Some(_)) if after_main.contains(&number) => PartKind::Epilogue,
            (Some(_), None) if is_beside_main => PartKind::Remainder,
            (Some(_), None) => PartKind::Fallback,
            (None, _) if is_beside_main && is_smaller => PartKind::Remainder,
            _ => PartKind::Version,
        };
        let (ranges, samples) = (found.ranges.clone(), body.sample_count(&found.ranges));
        Part { kind, machine_loop: number as u32, ranges, vector_bits: found.vector_bits, elements: None, samples }
    };
    let named =
        members.iter().map(|&number| &placed[number]).find(|it| it.recorded_start.is_some()).unwrap_or(&placed[main]);
    SourceLoop {
        body: body.id,
        function: body.function,
        stack: InlineStack(named.spots.iter().map(|spot| spot.frame).collect()),
        recorded_start: named.recorded_start,
        nth_in_macro: 0,
        parts: members.iter().map(part).collect(),
        nested: Vec::new(),
        samples_around: 0,
        samples: None,
        sampled: Vec::new(),
        rounds: None,
    }
}

/// A sample belongs to the machine loop that it is in, unless its place is in a loop inside that one.
fn count_samples(body: Body<'_>, loops: &mut [SourceLoop], group_of: &[Option<usize>], owners: &LoopsByPlace) {
    loops.iter_mut().for_each(|found| found.samples = Some(0));
    for &(address, count) in body.samples() {
        let parent = |&inner: &u32| body.machine.loops[inner as usize].parent;
        let around = std::iter::successors(body.machine.loop_at(address), parent).find_map(|it| group_of[it as usize]);
        let is_inside = |&owner: &usize| around.is_none_or(|around| loops[around].nested.contains(&(owner as u32)));
        let by_place = owners.at(&body.scoped_frames_at(address)).filter(is_inside);
        if let Some(found) = by_place.or(around).map(|owner| &mut loops[owner]) {
            found.samples = found.samples.map(|samples| samples + count);
            found.sampled.push(address);
            found.samples_around += if by_place.is_some() { count } else { 0 };
        }
    }
}
