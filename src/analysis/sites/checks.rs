//! The bounds, overflow and sanitizer checks that remain in the machine code.

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::{CheckPosition, Fate, Seen, Site, SiteCopy, Subject, Trace, gather};
use crate::analysis::code::Body;
use crate::analysis::code::loops::PartKind;
use crate::analysis::facts::Facts;
use crate::analysis::library::{CheckKind, Known};
use crate::analysis::reasons::Circumstance;
use crate::model::{FunctionId, Location};
use crate::program::{MachineLoop, SourceLanguage, Test};

/// A check is a comparison and a branch.
const INSTRUCTIONS_PER_CHECK: u64 = 2;

struct CheckInCode {
    kind: CheckKind,
    position: CheckPosition,
    in_loop: Option<u32>,
    trace: Trace,
    samples: u64,
    circumstance: Option<Circumstance>,
}

pub(super) fn find(facts: Facts<'_>) -> Vec<Site> {
    let bodies: Vec<Body<'_>> = facts.code.bodies().filter(Body::has_project_code).collect();
    gather(bodies.par_iter().flat_map_iter(|&body| in_body(facts, body)).collect(), Subject::Check).collect()
}

/// The place of the check that `guard` makes. Failures that are merged into one call lose their lines.
pub fn trace_of_check(facts: Facts<'_>, body: Body<'_>, failure: u64, guard: u64, is_shared: bool) -> Trace {
    let [at_failure, at_guard] = [failure, guard].map(|address| body.location_at(address));
    let is_merged = is_shared && at_guard.has_line() && at_guard.whole_line() != at_failure.whole_line();
    let is_gcc_merged = is_merged && body.is_from_gcc();
    Trace::new(facts.index, body.stack_at(if at_failure.has_line() && !is_gcc_merged { failure } else { guard }))
}

/// The kind, address and guards of each call or trap that a failed check ends in.
pub fn failures<'a>(facts: Facts<'a>, body: Body<'a>) -> impl Iterator<Item = (CheckKind, u64, &'a [u64])> {
    let kind_of = move |function: FunctionId| match facts.library.known(function)? {
        Known::Check(kind) => Some(kind),
        _ => None,
    };
    let calls = body.calls().filter_map(move |(call, callee)| {
        // Some checks end in a plain panic, and are known by the function that holds that.
        let holders = || body.scoped_frames_at(call.address).into_iter().filter_map(|spot| spot.frame.function);
        let by_holder = || (!call.returns).then(holders)?.find_map(kind_of);
        Some((callee.and_then(kind_of).or_else(by_holder)?, call.address, call.guards.as_slice()))
    });
    // Rust's own checks all call a function, and its traps are places that cannot be reached.
    let traps = body.machine.traps.iter().filter(move |_| body.language() != Some(SourceLanguage::Rust));
    calls.chain(traps.map(|trap| (CheckKind::Trap, trap.address, trap.guards.as_slice())))
}

fn runs_over_chunks(facts: Facts<'_>, body: Body<'_>, machine: &MachineLoop) -> bool {
    let spots = body.row_starts(&machine.ranges).flat_map(|address| body.scoped_frames_at(address));
    spots
        .filter_map(|spot| spot.frame.function)
        .any(|function| facts.library.known(function) == Some(Known::UnevenChunks))
}

/// One copy for each way to a check in each loop, however often unrolling repeats it there.
fn in_body(facts: Facts<'_>, body: Body<'_>) -> Vec<(Location, CheckKind, SiteCopy)> {
    let mut by_machine_loop: HashMap<u32, (u32, bool)> = HashMap::default();
    for (number, found) in facts.loops.in_body(body.id) {
        let is_beside_vectors = |kind: PartKind| found.vector_bits().is_some() && kind == PartKind::Remainder;
        by_machine_loop
            .extend(found.parts.iter().map(|part| (part.machine_loop, (number, is_beside_vectors(part.kind)))));
    }
    let mut over_chunks: HashMap<u32, bool> = HashMap::default();
    let mut checks = Vec::new();
    for (kind, failure, guards) in failures(facts, body) {
        for &guard in if guards.is_empty() { std::slice::from_ref(&failure) } else { guards } {
            let (trace, samples) =
                (trace_of_check(facts, body, failure, guard, guards.len() > 1), body.samples_at(guard));
            let position = CheckPosition::OutsideLoops;
            let mut check = CheckInCode { kind, position, in_loop: None, trace, samples, circumstance: None };
            if let Some(number) = body.machine.loop_at(guard) {
                let (machine, known) = (&body.machine.loops[number as usize], by_machine_loop.get(&number));
                let is_in_remainder = known.is_some_and(|(_, is_beside_vectors)| *is_beside_vectors);
                check.position = if is_in_remainder { CheckPosition::InRemainder } else { CheckPosition::InLoop };
                check.in_loop = known.map(|(number, _)| *number);
                if let Some(exit) = machine.exits.iter().find(|it| it.address == guard && !it.test.is_count()) {
                    let is_in_chunks =
                        *over_chunks.entry(number).or_insert_with(|| runs_over_chunks(facts, body, machine));
                    let by_data = (exit.test == Test::Loaded).then_some(Circumstance::IrregularIndex);
                    check.circumstance = is_in_chunks.then_some(Circumstance::InChunks).or(by_data);
                }
                // Samples skid past single instructions, so a check gets its share of its loop's.
                check.samples = body.sample_count(&machine.ranges) * INSTRUCTIONS_PER_CHECK
                    / u64::from(machine.instruction_count).max(INSTRUCTIONS_PER_CHECK);
            }
            checks.push(check);
        }
    }
    checks.retain(|check| facts.index.is_in_project(check.trace.place()));
    // An assertion is written on purpose, and costs little unless it repeats.
    checks.retain(|check| check.kind != CheckKind::Assert || check.position == CheckPosition::InLoop);
    let way =
        |check: &CheckInCode| (check.kind, check.in_loop, check.trace.stack.frames()[..=check.trace.home].to_vec());
    checks.sort_by_cached_key(|check| (way(check), check.position));
    let copy = |same: Vec<CheckInCode>| {
        let CheckInCode { kind, position, in_loop, circumstance, ref trace, .. } = same[0];
        let seen = Seen::Check { position, in_loop, circumstance };
        let samples = body.is_sampled().then(|| same.iter().map(|check| check.samples).sum());
        (
            trace.place(),
            kind,
            SiteCopy { samples, ..SiteCopy::new(body.function, Some(trace.clone()), Fate::Unknown, seen) },
        )
    };
    checks.into_iter().chunk_by(way).into_iter().map(|(_, same)| copy(same.collect())).collect()
}
