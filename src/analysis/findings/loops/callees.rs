//! The calls in a loop, as obstacles to vectorizing it.

use super::Obstacle;
use super::clues::{Clues, LoopCall};
use crate::analysis::facts::Facts;
use crate::analysis::inlining::{Observation, Outcome};
use crate::analysis::library::Known;
use crate::analysis::reasons::Reason;
use crate::model::{Detail, FunctionId};

/// The hardest to remove first.
const HARD: [Reason; 5] =
    [Reason::Sanitizer, Reason::TargetFeature, Reason::Call, Reason::IndirectCall, Reason::Allocation];
const MATH: [Reason; 4] = [Reason::MathLibrary, Reason::TargetFeature, Reason::FloatNan, Reason::MathErrno];

/// A call that no flag about arithmetic removes.
pub(super) fn hard_call(clues: &Clues<'_, '_>) -> Option<Obstacle> {
    // GCC's records speak of an atomic operation as a call.
    if clues.code.is_none() && clues.has(Detail::Atomic) {
        return None;
    }
    let calls = clues.calls.iter().filter(|call| !is_math(clues.facts, call));
    first_of(calls.filter_map(|call| obstacle(clues, call)), &HARD)
}

pub(super) fn math_call(clues: &Clues<'_, '_>) -> Option<Obstacle> {
    let calls = clues.calls.iter().filter(|call| is_math(clues.facts, call));
    first_of(calls.filter_map(|call| obstacle(clues, call)), &MATH)
}

fn first_of(obstacles: impl Iterator<Item = Obstacle>, order: &[Reason]) -> Option<Obstacle> {
    obstacles.min_by_key(|obstacle| order.iter().position(|reason| *reason == obstacle.reason).unwrap_or(order.len()))
}

fn is_math(facts: Facts<'_>, call: &LoopCall) -> bool {
    let known = call.callee.and_then(|callee| facts.library.known(callee));
    matches!(known, Some(Known::SetsErrno | Known::Math | Known::Rounding | Known::MinMax))
}

fn obstacle(clues: &Clues<'_, '_>, call: &LoopCall) -> Option<Obstacle> {
    let (facts, culprit) = (clues.facts, call.trace.place());
    let known = |function: FunctionId| facts.library.known(function);
    // All that `push_back` calls on its way to more room is part of growing.
    let inlined = call.trace.stack.frames().iter().filter_map(|frame| frame.function);
    if let Some(growth) = inlined.chain(call.callee).find(|&function| known(function) == Some(Known::Growth)) {
        return Some(Obstacle { reason: Reason::Allocation, culprit, callee: Some(growth) });
    }
    let reason = match call.callee.and_then(known) {
        Some(Known::Check(kind)) => {
            return (clues.code.is_none()).then(|| Obstacle::at(Reason::of_check(kind), culprit));
        }
        Some(Known::Allocation) => Reason::Allocation,
        Some(Known::SetsErrno) => Reason::MathErrno,
        Some(Known::Math) => Reason::MathLibrary,
        Some(Known::MinMax) => Reason::FloatNan,
        Some(Known::Rounding | Known::Intrinsic) => Reason::TargetFeature,
        _ if call.is_indirect => Reason::IndirectCall,
        _ if call.callee.is_some_and(|callee| lacks_feature(clues, callee)) => Reason::TargetFeature,
        _ => Reason::Call,
    };
    Some(Obstacle { reason, culprit, callee: call.callee })
}

fn lacks_feature(clues: &Clues<'_, '_>, callee: FunctionId) -> bool {
    let mut sites = clues.facts.inlining.calls_in(clues.function).take(1000);
    sites.any(|site| site.callee == callee && site.observation == Observation::Mismatch)
}

/// A callee that is large, calls on, or has effects would block the loop even if it were inlined.
pub(super) fn could_become_arithmetic(facts: Facts<'_>, callee: FunctionId) -> bool {
    const MOST_INSTRUCTIONS: u64 = 60;
    let index = facts.index;
    if facts.library.known(callee).is_some() || index[index[callee].definition.file].is_external() {
        return false;
    }
    if let Some(body) = facts.code.bodies_of(callee).next() {
        let machine = body.machine;
        return u64::from(machine.instruction_count) <= MOST_INSTRUCTIONS
            && machine.calls.is_empty()
            && machine.loops.is_empty();
    }
    let is_leaf = facts.inlining.calls_in(callee).take(100).all(|site| site.outcome != Outcome::Remains);
    facts.inlining.survival.size(callee).instructions <= Some(MOST_INSTRUCTIONS) && is_leaf
}
