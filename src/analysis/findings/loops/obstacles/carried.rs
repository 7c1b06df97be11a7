//! The values that one iteration hands to the next.

use foldhash::HashSet;

use super::super::clues::LoopClues;
use super::{Kind, Obstacle};
use crate::analysis::library::{CheckKind, Known};
use crate::analysis::reasons::Processor;
use crate::model::{Detail, Location};
use crate::program::{Access, Carried, CarriedKind, LoopFacts, Stride};

pub(super) fn find(clues: &LoopClues<'_>) -> Vec<Obstacle> {
    let mut all = Vec::new();
    for facts in clues.facts_of_parts() {
        for value in facts.carried.iter().filter(|value| !value.is_packed) {
            let Some(address) = value.address else { continue };
            all.extend(kind_of(clues, facts, value, address).map(|kind| Obstacle::at(kind, clues.place_at(address))));
        }
        let store = store_of_running_value(facts).filter(|_| is_only_stored_for_overlap(clues, facts));
        all.extend(store.map(|store| Obstacle::at(Kind::StoredSum, clues.place_at(store))));
    }
    let stated = clues.place_of(Detail::FloatOrder);
    // The remark has the better place, and the code the better kind.
    match all.iter_mut().find(|it| matches!(it.kind, Kind::FloatSum | Kind::FloatCounter)) {
        Some(found) => found.culprit = stated.filter(|at| at.has_line()).unwrap_or(found.culprit),
        None => all.extend(stated.map(|at| Obstacle::at(Kind::FloatSum, at))),
    }
    all
}

fn kind_of(clues: &LoopClues<'_>, facts: &LoopFacts, value: &Carried, address: u64) -> Option<Kind> {
    let settings = clues.toolchain.settings;
    let is_stated = clues.has(Detail::CarriedValue);
    // Without the flags, only a remark shows that they leave the rules of arithmetic as they are.
    let may_be_strict = settings.are_known || is_stated || clues.is_analysed() || clues.toolchain.is_rust();
    let keeps_order = value.is_float && may_be_strict && !settings.may_reorder_floats;
    let heeds_nan = value.is_float && may_be_strict && !(settings.ignores_nan && settings.ignores_signed_zeros);
    // The pointers of an iterator that joins sequences are stepped wherever the compiler found room.
    let is_of_iterator =
        clues.is_of_iterator(address) || clues.iterator == Some(Known::JoinedIterator) && !value.takes_data;
    // Around the rare call, AArch64 saves registers in pairs, which are not followed.
    let is_lost = settings.platform.processor == Some(Processor::Aarch64)
        && !clues.calls.is_empty()
        && clues.has_only_fallback_calls();
    match value.kind {
        CarriedKind::Recurrence | CarriedKind::State | CarriedKind::Previous if is_lost => None,
        CarriedKind::Link if !is_of_iterator => Some(Kind::PointerChase),
        CarriedKind::Sum if keeps_order => Some(Kind::FloatSum),
        CarriedKind::Counter if keeps_order => Some(Kind::FloatCounter),
        CarriedKind::Extreme if facts.carries(CarriedKind::Chosen) && (!clues.is_analysed() || clues.is_too_slow()) => {
            Some(Kind::PositionOfExtreme)
        }
        CarriedKind::Extreme if heeds_nan => Some(Kind::FloatExtreme),
        CarriedKind::Bits | CarriedKind::State | CarriedKind::Previous
            if is_stated && clues.written.has_short_circuit(clues.place_at(address)) =>
        {
            Some(Kind::ShortCircuit)
        }
        CarriedKind::Recurrence if is_recurrence(clues) && !is_of_iterator => {
            Some(if is_in_body(clues, clues.place_at(address)) { Kind::Recurrence } else { Kind::UnevenStep })
        }
        CarriedKind::State if is_stated && !clues.is_analysed() && !is_of_iterator => Some(Kind::State),
        CarriedKind::Previous if is_stated && !clues.is_analysed() && !is_of_iterator => {
            let moves_address = facts.accesses.iter().any(|access| access.stride == Stride::Irregular);
            Some(if moves_address { Kind::UnevenStep } else { Kind::EarlierValue })
        }
        _ => None,
    }
}

/// Other values look like a recurrence in the code: a conditional counter, a sum that is tested for overflow, and a
/// counter that is saved around a call.
fn is_recurrence(clues: &LoopClues<'_>) -> bool {
    let is_checked_sum = clues.checks.iter().any(|check| check.kind == CheckKind::Overflow);
    let is_saved = !clues.calls.is_empty() && !clues.has(Detail::CarriedValue);
    !clues.is_analysed() && !is_checked_sum && !is_saved
}

fn is_in_body(clues: &LoopClues<'_>, at: Location) -> bool {
    at.has_line() && clues.facts.index.is_in_project(at) && at.whole_line() != clues.place().whole_line()
}

fn store_of_running_value(facts: &LoopFacts) -> Option<u64> {
    use CarriedKind::*;
    let mut running = facts.carried.iter().filter(|it| matches!(it.kind, Counter | Sum | Bits | Extreme | Recurrence));
    // `if (x > *best) *best = x` stores the new value, which is not made from the one that is carried.
    let fixed = || facts.accesses.iter().filter(|access| access.stride == Stride::Fixed);
    let loaded: HashSet<_> = fixed().filter(|it| it.loads).map(|it| (it.array, it.offset)).collect();
    let is_replaced = |it: &&Access| facts.carries(Extreme) || loaded.contains(&(it.array, it.offset));
    let replaced = || fixed().filter(|it| it.stores && it.is_conditional).find(is_replaced).map(|it| it.address);
    running.find_map(|value| value.store.filter(|_| !value.is_packed)).or_else(replaced)
}

/// A call may read the value, so around one it is stored whatever the loop's own accesses are.
fn is_only_stored_for_overlap(clues: &LoopClues<'_>, facts: &LoopFacts) -> bool {
    !clues.has_opaque_call() && !clues.has(Detail::Atomic) && facts.accesses.iter().any(|it| it.stride != Stride::Fixed)
}
