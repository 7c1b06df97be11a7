//! The root cause of a scalar loop, from the vectorizer's reasons, the inline stack and the loop's own code.
//!
//! A loop often has several obstacles. The one that is hardest to remove leads, since advice about another would
//! change nothing.

use super::clues::Clues;
use super::{Obstacle, callees};
use crate::analysis::facts::Facts;
use crate::analysis::findings::Prospect;
use crate::analysis::library::{CheckKind, Known};
use crate::analysis::reasons::{Compiler, Reason};
use crate::analysis::sites::{failures, trace_of_check};
use crate::model::{Detail, Location};
use crate::program::LoopFacts;

/// `is_twins_gain`: the crate's twin, which does not ship, has vectorized the loop.
pub(super) fn diagnose(clues: &Clues<'_, '_>, is_twins_gain: bool) -> Obstacle {
    use Reason::*;
    let steps: [fn(&Clues<'_, '_>) -> Option<Obstacle>; 9] =
        [nesting, callees::hard_call, iterator, sequential, checked, memory, callees::math_call, floats, settings];
    let obstacle = steps.iter().find_map(|step| step(clues)).unwrap_or(Obstacle::of(Unknown));
    // With any other obstacle, what LLVM calls vectorized is scalar in the twin too.
    let stops_vectorizer = [Call, IndirectCall, Allocation, BoundsCheck, OverflowCheck, EarlyExit, Unknown];
    let is_gone_in_twin = is_twins_gain && stops_vectorizer.contains(&obstacle.reason);
    if is_gone_in_twin { Obstacle { reason: CodegenUnits, ..obstacle } } else { obstacle }
}

/// How far mending the obstacle is worth trying.
pub(super) fn prospect(facts: Facts<'_>, obstacle: Obstacle) -> Prospect {
    use Reason::*;
    match obstacle.reason {
        Call if obstacle.callee.is_some_and(|callee| callees::could_become_arithmetic(facts, callee)) => {
            Prospect::Normal
        }
        Call | IndirectCall | Dependence | IndirectStore | PointerChase | EarlyExit | Branches | Atomic | OuterLoop
        | IndirectLoad | Sanitizer | Cost | UnrolledScalar | Unknown => Prospect::Remote,
        // A loop that only grows a container can be sized first; one that allocates for other ends cannot.
        Allocation if obstacle.callee.is_none_or(|callee| facts.library.known(callee) != Some(Known::Growth)) => {
            Prospect::Remote
        }
        _ => Prospect::Normal,
    }
}

fn nesting(clues: &Clues<'_, '_>) -> Option<Obstacle> {
    let holds_loops = clues.code.map_or(clues.has(Detail::NotInnermost), |code| !code.found.nested.is_empty());
    holds_loops.then_some(Obstacle::of(Reason::OuterLoop))
}

/// Two of Rust's iterators hide the number of iterations, and then look like any other obstacle.
fn iterator(clues: &Clues<'_, '_>) -> Option<Obstacle> {
    let by_function = |function| match clues.facts.library.known(function)? {
        Known::InclusiveRange => Some(Reason::InclusiveRange),
        Known::UnevenChunks => Some(Reason::UnevenChunks),
        _ => None,
    };
    let by_text = || match clues.written_iterator()? {
        text if text.contains(".chunks(") || text.contains(".chunks_mut(") => Some(Reason::UnevenChunks),
        // Between brackets, the range only cuts a slice.
        text if text.split('[').next()?.contains("..=") => Some(Reason::InclusiveRange),
        _ => None,
    };
    let reason = clues.inlined_functions().into_iter().find_map(by_function).or_else(by_text)?;
    // They are not the root where the body would stay scalar by itself.
    let in_body = clues.fact(|facts| facts.pointer_chase).map(|at| Obstacle::at(Reason::PointerChase, at));
    let in_body = in_body
        .or_else(|| clues.recurrence_in_body().map(|at| Obstacle::at(Reason::Dependence, at)))
        .or_else(|| callees::math_call(clues));
    Some(in_body.unwrap_or(Obstacle::of(reason)))
}

/// What makes a loop sequential by its nature.
fn sequential(clues: &Clues<'_, '_>) -> Option<Obstacle> {
    let by_fact = |reason: Reason, fact: fn(&LoopFacts) -> Option<u64>| Some(Obstacle::at(reason, clues.fact(fact)?));
    let by_detail = |reason: Reason, detail: Detail| Some(Obstacle::at(reason, clues.place_of(detail)?));
    let scatters = [
        Detail::Dependence,
        Detail::UnprovenIndependence,
        Detail::UnknownBounds,
        Detail::IndirectAccess,
        Detail::ScatteredStore,
        Detail::NotBeneficial,
    ];
    let is_scatter_the_obstacle = scatters.iter().any(|&detail| clues.has(detail)) || !clues.has_reasons();
    // The code of a conditional counter also looks like a recurrence, so the vectorizer must not have said otherwise.
    let could_be_vectorized =
        [Detail::NotBeneficial, Detail::CheapCostModel, Detail::FloatOrder].iter().any(|&detail| clues.has(detail));
    // So do a sum that is tested for overflow, and a counter that is saved around a call.
    let is_explained = || {
        checked(clues).is_some_and(|check| check.reason == Reason::OverflowCheck)
            || (!clues.calls.is_empty() && !clues.has(Detail::CarriedValue))
    };
    let recurrence =
        || by_fact(Reason::Dependence, |facts| facts.recurrence).filter(|_| !could_be_vectorized && !is_explained());
    // A decoder can leave early too, but would stay scalar if it could not.
    let state_or_exit = |exit: Obstacle| match clues.recurrence_in_body() {
        Some(state) if !is_explained() => Obstacle::at(Reason::Dependence, state),
        _ => exit,
    };
    by_fact(Reason::Atomic, |facts| facts.atomic)
        .or_else(|| by_detail(Reason::Atomic, Detail::Atomic))
        .or_else(|| by_fact(Reason::PointerChase, |facts| facts.pointer_chase))
        .or_else(|| early_exit(clues).map(state_or_exit))
        .or_else(|| by_fact(Reason::IndirectStore, |facts| facts.indirect_store).filter(|_| is_scatter_the_obstacle))
        .or_else(|| by_detail(Reason::Dependence, Detail::Dependence).filter(|_| !clues.is_bound_reloaded()))
        .or_else(recurrence)
        .or_else(|| by_fact(Reason::Branches, |facts| facts.switch))
        .or_else(|| {
            // A switch that ends the loop is a search.
            by_detail(Reason::Branches, Detail::Switch).filter(|_| !clues.has(Detail::Uncountable))
        })
}

/// A way out that depends on the data, and is no check.
fn early_exit(clues: &Clues<'_, '_>) -> Option<Obstacle> {
    let stated =
        [Detail::UnsafeSearch, Detail::EarlyExit, Detail::SeveralExits].iter().any(|&detail| clues.has(detail));
    let Some(code) = clues.code else {
        let is_explained = clues.is_bound_reloaded() || clues.recorded_bounds_check().is_some();
        return (stated && !is_explained).then_some(Obstacle::of(Reason::EarlyExit));
    };
    // The vectorizer counted the iterations if it got as far as these.
    let is_counted = [
        Detail::NotBeneficial,
        Detail::CheapCostModel,
        Detail::Dependence,
        Detail::UnprovenIndependence,
        Detail::NoInstruction,
        Detail::FloatOrder,
    ]
    .iter()
    .any(|&detail| clues.has(detail));
    let has_doubts =
        stated || clues.has(Detail::Uncountable) || clues.has(Detail::Branches) || clues.has(Detail::ControlFlow);
    if (is_counted && !has_doubts) || clues.was_vectorized {
        return None;
    }
    let guards: Vec<u64> = failures(clues.facts, code.body).flat_map(|(_, _, guards)| guards).copied().collect();
    let exits = &code.main.exits;
    let exit =
        exits.iter().find(|exit| !exit.is_counted && !exit.tests_reloaded_bound && !guards.contains(&exit.address))?;
    // The only way out of `while (n >>= 1)` follows from the value that it carries.
    let is_recurrence = exits.len() == 1 && code.main.facts.recurrence.is_some();
    let is_only_unread_count = exits.len() == 1 && clues.has_reasons() && !has_doubts;
    (!is_recurrence && !is_only_unread_count).then(|| Obstacle::at(Reason::EarlyExit, clues.place_at(exit.address)))
}

fn checked(clues: &Clues<'_, '_>) -> Option<Obstacle> {
    let Some(code) = clues.code else { return Some(Obstacle::at(Reason::BoundsCheck, clues.recorded_bounds_check()?)) };
    let in_loop = |address: &u64| code.main.ranges.iter().any(|range| range.contains(address));
    let in_this_loop = |(kind, failure, guards): (CheckKind, u64, &[u64])| {
        let guard = guards.iter().copied().chain([failure]).find(in_loop)?;
        let place = trace_of_check(clues.facts, code.body, failure, guard, guards.len() > 1).place();
        Some(Obstacle::at(Reason::of_check(kind), place))
    };
    failures(clues.facts, code.body).filter_map(in_this_loop).max_by_key(|obstacle| obstacle.reason)
}

fn memory(clues: &Clues<'_, '_>) -> Option<Obstacle> {
    if clues.is_bound_reloaded() {
        return Some(Obstacle::at(Reason::AliasedBound, clues.aliasing_store()));
    }
    if clues.may_reload_pointer() {
        return None;
    }
    let is_gcc = clues.toolchain.compiler == Compiler::Gcc;
    if clues.has(Detail::UnprovenIndependence) {
        let wrap = clues.fact(|facts| facts.narrow_index).filter(|_| is_gcc);
        let look_up = || clues.fact(|facts| facts.indirect_load).map(|at| Obstacle::at(Reason::Overlap, at));
        return wrap.map(|at| Obstacle::at(Reason::IndexWrap, at)).or_else(look_up);
    }
    let overlaps = [Detail::UnknownBounds, Detail::TooManyOverlapTests, Detail::InvariantStore];
    overlaps.iter().find_map(|&detail| Some(Obstacle::at(Reason::Overlap, clues.place_of(detail)?)))
}

fn floats(clues: &Clues<'_, '_>) -> Option<Obstacle> {
    let is_gcc = clues.toolchain.compiler == Compiler::Gcc;
    let min_max = clues.fact(|facts| facts.float_min_max).map(|at| Obstacle::at(Reason::FloatNan, at));
    let sum = || clues.place_of(Detail::FloatOrder).filter(|at| at.has_line()).or(clues.fact(|facts| facts.float_sum));
    let trap = || clues.fact(|facts| facts.float_under_branch).filter(|_| is_gcc && clues.has(Detail::Branches));
    min_max
        .or_else(|| {
            sum()
                .or(clues.has(Detail::FloatOrder).then_some(Location::NONE))
                .map(|at| Obstacle::at(Reason::FloatOrder, at))
        })
        .or_else(|| trap().map(|at| Obstacle::at(Reason::FloatTrap, at)))
}

/// What is left once the loop itself has shown no obstacle.
fn settings(clues: &Clues<'_, '_>) -> Option<Obstacle> {
    let toolchain = clues.toolchain;
    let is_gcc = toolchain.compiler == Compiler::Gcc;
    let is_level_too_low = matches!(toolchain.level, Some('0' | '1' | 's' | 'z' | 'g'));
    let is_too_slow = clues.has(Detail::NotBeneficial) || clues.has(Detail::NoInstruction);
    let needs_only_overlap_test = clues.has(Detail::NeedsOverlapTest) && !clues.has_unknown_addresses();
    let reason = if clues.has(Detail::Disabled) || toolchain.is_vectorizer_off || clues.has_disabling_pragma() {
        Reason::Disabled
    } else if [Detail::OnlyOnRequest, Detail::OptimizedForSize, Detail::CheapCostModel]
        .iter()
        .any(|&detail| clues.has(detail))
        || (is_level_too_low && !clues.has_reasons())
    {
        Reason::Level
    } else if let Some(access) = clues.fact(|facts| facts.narrow_index).filter(|_| is_gcc) {
        return Some(Obstacle::at(Reason::IndexWrap, access));
    } else if let Some(load) = clues.fact(|facts| facts.indirect_load).filter(|_| is_too_slow || clues.was_vectorized) {
        return Some(Obstacle::at(Reason::IndirectLoad, load));
    } else if is_too_slow || clues.has(Detail::FewIterations) {
        Reason::Cost
    } else if is_gcc && toolchain.level == Some('2') && needs_only_overlap_test {
        Reason::Level
    } else if are_branches_the_obstacle(clues) {
        Reason::Branches
    } else if clues.has(Detail::CarriedValue) && clues.code.is_some() && !clues.has(Detail::Uncountable) {
        Reason::Dependence
    } else {
        return None;
    };
    Some(Obstacle::of(reason))
}

fn are_branches_the_obstacle(clues: &Clues<'_, '_>) -> bool {
    match clues.code {
        // What LLVM calls vectorized may keep a branch for each lane.
        Some(code) => code.main.facts.inner_branch.is_some() && (clues.has(Detail::Branches) || clues.was_vectorized),
        // GCC's "control flow in loop" is also said of a second exit, of a check and of the call in `sqrt`.
        None => clues.has(Detail::Branches) && clues.toolchain.compiler != Compiler::Gcc,
    }
}
