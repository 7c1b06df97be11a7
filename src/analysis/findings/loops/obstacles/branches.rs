//! The branches that stay in a loop. Vector code takes both sides of each, which it cannot do with every kind of work.

use super::super::clues::LoopClues;
use super::{Kind, Obstacle};
use crate::model::Detail;
use crate::program::{Access, LoopFacts, Stride, Test};

/// AVX2 can mask loads and stores of elements from this size on.
const SMALLEST_MASKED_BYTES: u16 = 4;

pub(super) fn find(clues: &LoopClues<'_>) -> Vec<Obstacle> {
    // A switch that ends the loop is a search, or several checks that LLVM has merged.
    let stays = clues.code.map_or(clues.iterator.is_none(), |code| !code.main.facts.branches.is_empty());
    let stated = clues.place_of(Detail::Switch).filter(|_| stays && !clues.has(Detail::Uncountable));
    let in_code = clues.facts_of_parts().find_map(|facts| facts.switch).map(|jump| clues.place_at(jump));
    let mut all = Vec::from_iter(in_code.or(stated).map(|at| Obstacle::at(Kind::Switch, at)));
    match clues.code {
        Some(code) => all.extend(in_loop(clues, &code.main.facts)),
        // GCC's "control flow in loop" is also said of a second exit, of a check and of the call in `sqrt`.
        None => all.extend((clues.has(Detail::Branches) && !clues.is_gcc()).then(|| Obstacle::of(Kind::Branches))),
    }
    all
}

fn in_loop(clues: &LoopClues<'_>, facts: &LoopFacts) -> Vec<Obstacle> {
    // Compilers turn most branches into choices, so only a remark shows that these were in the way. What LLVM calls
    // vectorized may keep a branch for each lane.
    let are_in_the_way = clues.has(Detail::Branches) || clues.is_too_slow() || clues.was_vectorized;
    let own = || facts.branches.iter().filter(|it| !clues.is_guard(it.address) && !clues.is_of_iterator(it.address));
    let Some(first) = own().next().filter(|_| are_in_the_way) else { return Vec::new() };
    let at = |kind: Kind, address: u64| Obstacle::at(kind, clues.place_at(address));
    if own().all(|branch| branch.test == Test::Unchanging) {
        return vec![at(Kind::UnchangingTest, first.address)];
    }
    let is_unmasked = |access: &&Access| {
        let can_be_masked = clues.toolchain.settings.has_avx2 && access.bytes >= SMALLEST_MASKED_BYTES;
        access.is_conditional && !(can_be_masked && matches!(access.stride, Stride::Bytes(_)))
    };
    let conditional = || facts.accesses.iter().filter(is_unmasked);
    let mut all = vec![at(Kind::Branches, first.address)];
    // After its vectorizer, GCC 15 leaves out the store of a value that is there already.
    let is_written_so = |access: &Access| !clues.written.assigns_choice(clues.place_at(access.address));
    let store = conditional().find(|access| access.stores && access.stride != Stride::Fixed && is_written_so(access));
    all.extend(store.map(|store| at(Kind::ConditionalStore, store.address)));
    for load in conditional().filter(|access| !access.stores) {
        let is_operand = clues.written.has_short_circuit(clues.place_at(load.address));
        all.push(at(if is_operand { Kind::ShortCircuit } else { Kind::ConditionalLoad }, load.address));
    }
    let may_trap = facts.float_under_branch.filter(|_| clues.heeds_traps() && clues.has(Detail::Branches));
    all.extend(may_trap.map(|address| at(Kind::FloatTrap, address)));
    all
}
