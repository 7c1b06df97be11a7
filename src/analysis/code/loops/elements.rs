//! How many of the source's iterations one round of a machine loop does, after unrolling and vectorizing.

use itertools::Itertools;

use super::SourceLoop;
use crate::analysis::code::Body;
use crate::index::Index;
use crate::model::{RemarkId, Role};
use crate::program::{Access, MachineLoop, Stride};

/// The elements in a round of each of the loop's parts. Absent for a part that steps through no memory.
pub fn of_parts(index: &Index, body: Body<'_>, found: &SourceLoop) -> Vec<Option<u32>> {
    let own_copies = |machine: &MachineLoop| machine.vector_bits.is_none().then(|| copies(body, machine)).flatten();
    // The parts of one loop go through the same arrays, so one that is counted gives the others by their steps.
    let by_scalar = found.machine_loops(body).filter_map(|it| smallest_step(it)?.checked_div(own_copies(it)?.into()));
    let main = found.main(body);
    let by_remark = || Some(narrowest_access(main)? / vectorization_factor(index, found)?.max(1));
    let by_lanes = || main.lane_bytes.map(u64::from).filter(|_| main.vector_bits.is_some());
    let iteration_bytes = by_scalar.min().or_else(by_remark).filter(|bytes| *bytes > 0).or_else(by_lanes);
    let elements = |machine: &MachineLoop| {
        let by_step = || u32::try_from(smallest_step(machine)?.checked_div(iteration_bytes?)?).ok();
        own_copies(machine).or_else(by_step).filter(|count| *count > 0)
    };
    found.machine_loops(body).map(elements).collect()
}

fn step(access: &Access) -> Option<u64> {
    if let Stride::Bytes(bytes) = access.stride { Some(bytes.unsigned_abs()) } else { None }
}

fn smallest_step(machine: &MachineLoop) -> Option<u64> {
    machine.facts.accesses.iter().filter_map(step).min()
}

/// The size of one access to the array that the loop goes through most slowly.
fn narrowest_access(machine: &MachineLoop) -> Option<u64> {
    let slowest = machine.facts.accesses.iter().filter(|access| step(access).is_some()).min_set_by_key(|it| step(it));
    slowest.into_iter().map(|access| u64::from(access.bytes)).max()
}

fn vectorization_factor(index: &Index, found: &SourceLoop) -> Option<u64> {
    let start = found.recorded_start?;
    let is_own = |&id: &RemarkId| index.role(id) == Role::LoopVectorized && index[id].function == found.function;
    let remarks = index.range(start, start).map(RemarkId).filter(is_own);
    remarks.filter_map(|id| index.number(&index[id], "VectorizationFactor")).all_equal_value().ok()
}

/// Unrolling repeats each access of the source, with its place, at other addresses. A value that one iteration leaves
/// for the next hides a repeat, and an unrolled inner loop adds some, so each array is counted and the least is taken.
fn copies(body: Body<'_>, machine: &MachineLoop) -> Option<u32> {
    let moving = machine.facts.accesses.iter().filter(|it| matches!(it.stride, Stride::Bytes(_) | Stride::Variable));
    let distinct = moving.unique_by(|access| (access.array, access.offset, access.stores));
    // Each copy of an access with a variable stride has a base of its own.
    let array = |access: &Access| step(access).map(|_| access.array);
    let place = |access: &Access| (body.inlined_copy_at(access.address), body.location_at(access.address));
    let repeats = distinct.into_group_map_by(|access| (array(access), place(access), access.stores));
    // The fields of a struct can share a place too, but are not spread evenly over the step.
    let count = |alike: &[&Access]| {
        let offsets = alike.iter().map(|access| access.offset).sorted().tuple_windows();
        let mut gaps = offsets.map(|(first, second)| second.abs_diff(first).saturating_mul(alike.len() as u64));
        if step(alike[0]).is_none_or(|step| gaps.all(|gap| gap == step)) { alike.len() as u32 } else { 1 }
    };
    let by_array = repeats.iter().map(|((array, ..), alike)| (array, count(alike))).into_grouping_map().max();
    by_array.into_values().min()
}
