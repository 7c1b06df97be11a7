//! Loops that need more registers than there are.

use std::ops::Range;

use itertools::Itertools;

use super::loops::kind_of_callee;
use super::{Cause, Finding, Fixability, Hindrance, Instance, Obstacle};
use crate::analysis::code::loops::SourceLoop;
use crate::analysis::facts::Facts;
use crate::analysis::reasons::{Circumstance, ObstacleKind, Reason};
use crate::analysis::sites::{Subject, Trace, Tracer};
use crate::analysis::survival::is_of_kernel_body_copy;
use crate::index::Index;
use crate::model::{Location, RemarkId, Role};
use crate::sources::Language;

/// Fewer spills and reloads than this are the usual price of a call in a loop.
const FEWEST_NOTABLE_STACK_ACCESSES: u64 = 8;
/// A line of a library can be inlined into very many loops of one function.
const MOST_CANDIDATES: usize = 32;

/// The spills and reloads that a remark counts. Mere copies between registers are no finding.
pub(super) fn spills_and_reloads(index: &Index, id: RemarkId) -> (u64, u64) {
    let sum = |keys: [&str; 2]| keys.iter().filter_map(|key| index.number::<u32>(&index[id], key)).map(u64::from).sum();
    (sum(["NumSpills", "NumFoldedSpills"]), sum(["NumReloads", "NumFoldedReloads"]))
}

pub(super) fn find(facts: Facts<'_>) -> Vec<Finding> {
    let index = facts.index;
    let spills = |&id: &RemarkId| {
        index.role(id) == Role::LoopSpills
            && index[id].location.has_line()
            && !is_of_kernel_body_copy(index, &index[id])
            && spills_and_reloads(index, id) != (0, 0)
    };
    let mut placed = facts.for_each_function(
        index.remark_ids().filter(spills).collect(),
        |&id| index[id].function,
        |tracer, ids| ids.iter().map(|&id| place(facts, tracer, id)).collect(),
    );
    placed.sort_by_key(|(place, instance)| (*place, instance.remark));
    let by_place = placed.into_iter().chunk_by(|(place, _)| *place);
    let instances = by_place.into_iter().map(|(place, same)| (place, same.map(|(_, instance)| instance).collect()));
    instances.map(|(place, instances)| Finding::new(Subject::Spills, place, instances, Vec::new())).collect()
}

/// The copies of the loop that a remark is about. Where its place fits several loops, its counts tell which.
fn loops_in_code<'a>(facts: Facts<'a>, tracer: &Tracer<'_>, id: RemarkId) -> Vec<&'a SourceLoop> {
    let remark = &facts.index[id];
    let recorded = facts.loops.recorded_at(facts.code, remark.function, remark.location);
    let mut candidates: Vec<&SourceLoop> = recorded.map(|(_, found)| found).take(MOST_CANDIDATES).collect();
    let place = |found: &&SourceLoop| found.place(facts.index);
    if candidates.is_empty() {
        candidates = loops_on_line(facts, tracer, remark.location);
    } else if candidates.iter().map(place).all_equal() {
        return candidates;
    }
    let (spills, reloads) = spills_and_reloads(facts.index, id);
    let counted = candidates.into_iter().map(|found| (found, count_with_nested(facts, found)));
    let closest = counted.filter(|(_, count)| *count > 0).min_by_key(|(_, count)| count.abs_diff(spills + reloads));
    closest.map(|(found, _)| found).into_iter().collect()
}

/// The register allocator's place for a loop can be any line of its first block.
fn loops_on_line<'a>(facts: Facts<'a>, tracer: &Tracer<'_>, line: Location) -> Vec<&'a SourceLoop> {
    let around = |&(body, address): &(u32, u64)| facts.loops.around(facts.code.body(body), address);
    let positions = tracer.rows_on_line(line).iter().filter_map(around).unique();
    positions.take(MOST_CANDIDATES).map(|position| &facts.loops.all()[position as usize]).collect()
}

/// The accesses to the stack, as a remark counts them.
fn count_with_nested(facts: Facts<'_>, found: &SourceLoop) -> u64 {
    let nested = found.nested.iter().map(|&inner| count_with_nested(facts, &facts.loops.all()[inner as usize]));
    stack_accesses(facts, found).count() as u64 + nested.sum::<u64>()
}

/// The loop's own accesses to the stack, without those of the loops inside it.
fn stack_accesses<'a>(facts: Facts<'a>, found: &'a SourceLoop) -> impl Iterator<Item = u64> {
    found.machine_loops(facts.code.body(found.body)).flat_map(|machine| machine.stack_accesses.iter().copied())
}

fn samples_on_stack(facts: Facts<'_>, found: &SourceLoop) -> u64 {
    stack_accesses(facts, found).map(|address| facts.code.body(found.body).samples_at(address)).sum()
}

/// A call that never returns is outside every loop.
fn makes_call(facts: Facts<'_>, found: &SourceLoop) -> bool {
    let calls = &facts.code.body(found.body).machine.calls;
    let has_call = |range: &Range<u64>| {
        let first = calls.partition_point(|call| call.address < range.start);
        calls.get(first).is_some_and(|call| call.address < range.end)
    };
    let has_inner_call = |&inner: &u32| makes_call(facts, &facts.loops.all()[inner as usize]);
    found.parts.iter().flat_map(|part| &part.ranges).any(has_call) || found.nested.iter().any(has_inner_call)
}

/// The call without which the loop's values would fit in registers. A call that every round makes is blamed first.
fn call_to_blame(facts: Facts<'_>, found: &SourceLoop) -> Option<Obstacle> {
    let body = facts.code.body(found.body);
    let (main, own) = (found.main(body), Some(found.parts[0].machine_loop));
    let calls = body.calls().filter(|(call, _)| body.machine.loop_at(call.address) == own);
    let (call, callee) =
        calls.min_by_key(|(call, _)| main.calls_in_each_round.binary_search(&call.address).is_err())?;
    let kind = match kind_of_callee(facts, found.function, callee) {
        _ if callee.is_none() => ObstacleKind::IndirectCall,
        kind if kind.reason() == Reason::Call => kind,
        _ => ObstacleKind::LibraryCall,
    };
    let culprit = Trace::new(facts.index, body.stack_at(call.address)).place();
    main.facts.would_fit_without_calls.then_some(Obstacle { callee, ..Obstacle::at(kind, culprit) })
}

fn place(facts: Facts<'_>, tracer: &Tracer<'_>, id: RemarkId) -> (Location, Instance) {
    let remark = &facts.index[id];
    let (spills, reloads) = spills_and_reloads(facts.index, id);
    let mut instance = Instance::of_remark(facts, id, Cause::Spills);
    if spills + reloads < FEWEST_NOTABLE_STACK_ACCESSES {
        instance.fixability = Fixability::NeedsRewrite;
    }
    let in_code = loops_in_code(facts, tracer, id);
    if facts.code.is_sampled(remark.function) {
        instance.hotness = Some(in_code.iter().map(|found| samples_on_stack(facts, found)).max().unwrap_or(0)).into();
    }
    if !in_code.is_empty() && !in_code.iter().any(|found| makes_call(facts, found)) {
        instance.circumstance = Some(Circumstance::CallFree);
        // The inner loops get the registers, as they should, and there is no call to move.
        if in_code.iter().all(|found| !found.nested.is_empty()) {
            instance.fixability = Fixability::NeedsRewrite;
        }
    }
    if let Some(found) = in_code.first() {
        let has_own_spills = found.nested.is_empty() || stack_accesses(facts, found).count() as u64 >= spills + reloads;
        instance.hindrance =
            Hindrance::of_obstacles(Vec::from_iter(call_to_blame(facts, found).filter(|_| has_own_spills)));
        let has_own_line = !facts.index[remark.location.file].is_external()
            && facts.index[remark.location.file].language != Language::Rust;
        instance.trace = (!has_own_line).then(|| Box::new(found.trace(facts.index)));
    } else if facts.may_move(remark.location, remark.function) {
        let mut traces = tracer.of_remark(id);
        let mut first = traces.remove(0);
        first.note_other_calls(traces.iter().map(Trace::place));
        instance.trace = Some(Box::new(first));
    }
    (instance.trace.as_ref().map_or(remark.location, |trace| trace.place()), instance)
}
