//! The calls in a loop, each told as what the user wrote.

use super::super::clues::{LoopCall, LoopClues};
use super::{Kind, Obstacle};
use crate::analysis::facts::Facts;
use crate::analysis::inlining::{CallResult, Observation};
use crate::analysis::library::{Known, is_from_runtime};
use crate::model::{Detail, FunctionId};
use crate::program::Costly;
use crate::sources::Language;

/// A callee with more instructions than this is unlikely to become plain arithmetic in its caller's loop.
const MOST_INSTRUCTIONS_OF_SMALL_CALLEE: u64 = 60;

pub(super) fn find(clues: &LoopClues<'_>) -> Vec<Obstacle> {
    let frees = clues.calls.iter().any(|call| call.known == Some(Known::Release) && call.growth.is_none());
    let mut all: Vec<Obstacle> = clues.calls.iter().filter_map(|call| of_call(clues, call, frees)).collect();
    let fills = clues.costly(Costly::Fill).filter(|&address| clues.has_fixed_argument(address));
    all.extend(fills.map(|address| Obstacle::at(Kind::ScratchArray, clues.place_at(address))));
    all.extend(clues.place_of(Detail::InlineAsm).map(|at| Obstacle::at(Kind::InlineAsm, at)));
    // The vectorizer sees a call in what later becomes instructions.
    let is_explained = !all.is_empty() || clues.has(Detail::Atomic) || clues.costly(Costly::Atomic).next().is_some();
    let stated = clues.place_of(Detail::Call).filter(|_| clues.code.is_some() && !is_explained);
    let inlined = clues.inlined(Known::Intrinsic).filter(|_| clues.is_gcc() && !clues.is_analysed());
    let built_in = |at| Obstacle::at(if clues.written.has_asm_macro(at) { Kind::InlineAsm } else { Kind::BuiltIn }, at);
    all.extend(stated.or(inlined.map(|frame| frame.location)).map(built_in));
    all
}

/// `frees`: the loop also gives memory back.
fn of_call(clues: &LoopClues<'_>, call: &LoopCall, frees: bool) -> Option<Obstacle> {
    let (facts, culprit) = (clues.facts, call.trace.place());
    let has_fixed_argument = call.address.is_some_and(|address| clues.has_fixed_argument(address));
    let (kind, callee) = match call.known {
        _ if call.growth.is_some() => (Kind::Growth, call.growth),
        Some(Known::VectorMath) => return None,
        // With code, a check is known by its branch.
        Some(Known::Check(kind)) => (clues.code.is_none().then(|| Kind::of_check(kind))?, None),
        // GCC's records speak of an atomic operation and of inline assembly as a call.
        _ if clues.code.is_none() && clues.has_any(&[Detail::Atomic, Detail::InlineAsm]) => return None,
        Some(Known::Allocation)
            if clues.toolchain.language == Language::Fortran && !clues.written.has_allocate(culprit) =>
        {
            (Kind::Temporary, call.callee)
        }
        Some(Known::Allocation | Known::Release) => {
            // The library's function that the user called, such as a vector's constructor, says more than `malloc`.
            let written = call.trace.via().first().filter(|_| call.trace.stack.innermost().has_line());
            let written = written.and_then(|frame| frame.function).or(call.callee);
            let is_temporary = call.known == Some(Known::Allocation) && (call.is_in_each_round || frees);
            (if is_temporary { Kind::Allocation } else { Kind::RareAllocation }, written)
        }
        Some(Known::Fill) if has_fixed_argument && call.is_in_each_round && !clues.is_loop_at(culprit) => {
            (Kind::ScratchArray, call.callee)
        }
        Some(Known::Length) if has_fixed_argument => (Kind::RepeatedLength, call.callee),
        _ if call.is_indirect => (Kind::IndirectCall, None),
        _ => (kind_of_callee(facts, clues.function, call.callee), call.callee),
    };
    let is_rare = clues.code.is_some() && !call.is_in_each_round && [Kind::Call, Kind::LibraryCall].contains(&kind);
    Some(Obstacle { callee, ..Obstacle::at(if is_rare { Kind::RareCall } else { kind }, culprit) })
}

pub fn kind_of_callee(facts: Facts<'_>, caller: FunctionId, callee: Option<FunctionId>) -> Kind {
    let Some(callee) = callee else { return Kind::Call };
    match facts.library.known(callee) {
        Some(Known::SetsErrno) => Kind::MathErrno,
        Some(Known::Math) => Kind::MathLibrary,
        Some(Known::Power) => Kind::IntegerPower,
        Some(Known::RoundingToInteger) => Kind::RoundingToInteger,
        Some(Known::MinMax) => Kind::FloatExtreme,
        Some(Known::Rounding) => Kind::Rounding,
        Some(Known::BitCount) => Kind::BitCount,
        Some(Known::HalfFloat) => Kind::HalfFloat,
        Some(Known::Complex) => Kind::ComplexMath,
        Some(Known::WideDivision) => Kind::Division,
        Some(Known::SoftFloat) => Kind::SoftFloat,
        Some(Known::ThreadLocal) => Kind::ThreadLocal,
        Some(Known::Atomic) => Kind::Atomic,
        Some(Known::Fill | Known::Copy) => Kind::BlockCopy,
        Some(Known::Effect) => Kind::Effect,
        Some(Known::Characters) => Kind::Characters,
        Some(Known::Intrinsic) => Kind::FeatureOfCallee,
        _ if lacks_feature(facts, caller, callee) => Kind::FeatureOfCallee,
        _ if is_in_compiled_library(facts, callee) => Kind::LibraryCall,
        _ if could_become_arithmetic(facts, callee) => Kind::SmallCall,
        _ => Kind::Call,
    }
}

fn lacks_feature(facts: Facts<'_>, caller: FunctionId, callee: FunctionId) -> bool {
    facts.inlining.refusal_in(caller, callee).is_some_and(|site| site.observation == Observation::Mismatch)
}

fn is_in_compiled_library(facts: Facts<'_>, callee: FunctionId) -> bool {
    let has_body = facts.index[callee].definition.has_line() || facts.inlining.survival.was_compiled(callee);
    facts.library.known(callee).is_some() || !has_body && is_from_runtime(facts.index, callee)
}

/// A callee that is large, calls on, or has effects would block the loop even if it were inlined. An unknown size
/// counts as small.
fn could_become_arithmetic(facts: Facts<'_>, callee: FunctionId) -> bool {
    let index = facts.index;
    if index[index[callee].definition.file].is_external() {
        return false;
    }
    if let Some(body) = facts.code.bodies_of(callee).next() {
        let machine = body.machine;
        return u64::from(machine.instruction_count) <= MOST_INSTRUCTIONS_OF_SMALL_CALLEE
            && machine.calls.is_empty()
            && machine.loops.is_empty();
    }
    let is_leaf = facts.inlining.calls_in(callee).all(|site| site.outcome != CallResult::Remains);
    facts.inlining.survival.size(callee).instructions <= Some(MOST_INSTRUCTIONS_OF_SMALL_CALLEE) && is_leaf
}
