//! The ways out of a loop, which the vectorizer must be able to count.

use itertools::Itertools;

use super::super::clues::{LoopClues, LoopCode};
use super::{Kind, Obstacle};
use crate::analysis::library::Known;
use crate::model::Detail;
use crate::program::{CarriedKind, Exit, MachineLoop, Test};

const SECOND_EXITS: [Detail; 3] = [Detail::UnsafeSearch, Detail::EarlyExit, Detail::SeveralExits];
const UNCLEAR_CONTROL_FLOW: [Detail; 3] = [Detail::Uncountable, Detail::Branches, Detail::ControlFlow];
/// From this version on, LLVM analyses a loop that leaves early on what it loads.
const FIRST_LLVM_WITH_SEARCHES: u32 = 21;

pub(super) fn find(clues: &LoopClues<'_>) -> Vec<Obstacle> {
    let mut all: Vec<Obstacle> =
        clues.checks.iter().map(|it| Obstacle::at(Kind::of_check(it.kind), it.place)).collect();
    all.extend(clues.iterator.map(|iterator| match iterator {
        Known::InclusiveRange => Obstacle::of(Kind::InclusiveRange),
        Known::UnevenChunks => Obstacle::of(Kind::UnevenChunks),
        _ => Obstacle::of(Kind::JoinedIterator),
    }));
    match clues.code {
        Some(code) => all.extend(in_code(clues, code.main)),
        None => {
            let is_explained = clues.recorded_bound().is_some() || !all.is_empty();
            all.extend((clues.has_any(&SECOND_EXITS) && !is_explained).then(|| Obstacle::of(Kind::EarlyExit)));
        }
    }
    all
}

fn in_code(clues: &LoopClues<'_>, main: &MachineLoop) -> Option<Obstacle> {
    let has_remark_on_exits = clues.has_any(&SECOND_EXITS) || clues.has_any(&UNCLEAR_CONTROL_FLOW);
    let is_own = |exit: &&Exit| !clues.is_guard(exit.address) && !clues.is_of_iterator(exit.address);
    let own: Vec<&Exit> = main.exits.iter().filter(is_own).filter(|exit| !leads_to_copy(clues, exit)).collect();
    // The vectorizer counted the iterations if it got as far as these. A newer LLVM gets there with a search too.
    let is_counted = clues.is_analysed()
        || clues.has_any(&[Detail::Dependence, Detail::UnprovenIndependence, Detail::NoInstruction]);
    let is_search = clues.is_analysed()
        && !clues.toolchain.settings.platform.is_before(FIRST_LLVM_WITH_SEARCHES)
        && own.iter().any(|exit| exit.test == Test::Loaded)
        && own.iter().any(|exit| exit.test.is_count());
    if is_counted && !has_remark_on_exits && !is_search || clues.was_vectorized {
        return None;
    }
    // The only way out of `while (n >>= 1)` follows from the value that it carries.
    let is_carried = main.facts.carries(CarriedKind::Recurrence) || main.facts.carries(CarriedKind::Link);
    // GCC keeps a counter in a register that a call may overwrite, where it knows that the callee does not.
    let is_lost_in_call = !clues.calls.is_empty() && own.iter().all(|exit| exit.test == Test::Other);
    let has_one_test = own.iter().map(|exit| clues.place_at(exit.address)).all_equal();
    let is_no_search = main.exits.len() == 1 && (is_carried || clues.has_reasons() && !has_remark_on_exits)
        || is_lost_in_call && has_one_test && (main.exits.len() == 1 || clues.has_only_fallback_calls());
    let at = |kind: Kind, exit: &Exit| Obstacle::at(kind, clues.place_at(exit.address));
    if let Some(exit) = own.iter().find(|exit| exit.test.depends_on_data()) {
        return (!is_no_search).then(|| at(Kind::EarlyExit, exit));
    }
    // Copies of one test, as in both arms of a branch, are one way out.
    let first_place = clues.place_at(own.first()?.address);
    let second = own.iter().find(|exit| exit.leads_to_failure || clues.place_at(exit.address) != first_place);
    let only = own.first().filter(|it| main.exits.len() == 1 && it.test.is_count() && clues.has(Detail::Uncountable));
    let uncounted = own.iter().find(|exit| exit.test == Test::Computed).or(second).or(only)?;
    has_remark_on_exits.then(|| at(Kind::UncountedExit, uncounted))
}

/// GCC starts a loop without a stack frame, and at the first call goes on in a copy that has one. There, the same test
/// stays inside.
fn leads_to_copy(clues: &LoopClues<'_>, exit: &Exit) -> bool {
    let Some(LoopCode { body, found, main }) = clues.code.filter(|_| clues.is_gcc()) else { return false };
    let is_same_test = |other: &Exit| clues.place_at(other.address) == clues.place_at(exit.address);
    let later = found.parts.iter().filter(|part| main.reaches.contains(&part.machine_loop));
    let mut copies = later
        .filter(|part| body.calls().any(|(call, _)| body.machine.loop_at(call.address) == Some(part.machine_loop)));
    copies.any(|part| !body.machine.loops[part.machine_loop as usize].exits.iter().any(is_same_test))
}
