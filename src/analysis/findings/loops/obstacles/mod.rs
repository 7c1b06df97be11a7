//! All that makes one loop slow, from the facts of its code and the compiler's remarks.
//!
//! Each rule looks at the clues alone, and never at what another rule found. `ObstacleKind` gives the order.

mod arithmetic;
mod branches;
pub mod calls;
mod carried;
mod exits;
mod memory;
mod strides;

use itertools::Itertools;

use super::Obstacle;
use super::clues::LoopClues;
use crate::analysis::findings::Fixability;
use crate::analysis::reasons::{ObstacleKind as Kind, Outlook, Reason};
use crate::model::{Detail, Location};

type Rule = fn(&LoopClues<'_>) -> Vec<Obstacle>;

const RULES: [Rule; 8] = [
    calls::find,
    arithmetic::find,
    strides::find,
    carried::find,
    exits::find,
    memory::find,
    branches::find,
    of_settings,
];
/// The rules whose obstacles stay in vector code, once for each lane.
const RULES_FOR_VECTORS: [Rule; 4] = [calls::find, arithmetic::find, strides::find, memory::packed_bits];
/// With fewer iterations for each entry, a vector of them is seldom filled and partial sums gain nothing.
const FEWEST_USEFUL_ITERATIONS: f64 = 8.0;
/// The obstacles that are told only of a loop that has no other.
const VAGUE_KINDS: [Kind; 3] = [Kind::AccessPattern, Kind::Branches, Kind::Cost];
/// The obstacles that are much code, such as a container's or the runtime's.
const COMPOUND_KINDS: [Kind; 5] =
    [Kind::Allocation, Kind::Temporary, Kind::Growth, Kind::PackedBits, Kind::ThreadLocal];
/// The reasons that such code has by itself. They are left out on its line and on the loop's.
const REASONS_WITHIN_COMPOUNDS: [Reason; 8] = [
    Reason::Dependence,
    Reason::EarlyExit,
    Reason::IndirectStore,
    Reason::IndirectLoad,
    Reason::Branches,
    Reason::Overlap,
    Reason::StoredSum,
    Reason::StridedAccess,
];
/// The obstacles that are blamed on the split into codegen units, where the crate as one unit has vector code.
const GONE_IN_ONE_UNIT: [Kind; 11] = [
    Kind::Call,
    Kind::RareCall,
    Kind::SmallCall,
    Kind::LibraryCall,
    Kind::IndirectCall,
    Kind::Growth,
    Kind::RareAllocation,
    Kind::BoundsCheck,
    Kind::OverflowCheck,
    Kind::EarlyExit,
    Kind::Unknown,
];

/// Never empty. `is_vectorized_in_twin`: the crate's twin, which does not ship, has vectorized the loop.
pub fn of_scalar_loop(clues: &LoopClues<'_>, is_vectorized_in_twin: bool) -> Vec<Obstacle> {
    if clues.holds_loops() {
        return of_outer_loop(clues);
    }
    let mut all: Vec<Obstacle> = RULES.iter().flat_map(|rule| rule(clues)).collect();
    all.extend(is_short(clues).then(|| Obstacle::of(Kind::ShortLoop)));
    let mut all = in_order(without_parts(clues, all));
    let has_cause = all.first().is_some_and(|first| !VAGUE_KINDS.contains(&first.kind));
    match all.iter().position(|it| VAGUE_KINDS.contains(&it.kind)) {
        Some(first_vague) => all.truncate(first_vague + usize::from(!has_cause)),
        None if all.is_empty() && clues.was_vectorized && !clues.is_gcc() && !is_vectorized_in_twin => {
            all.push(Obstacle::of(Kind::Scalarized));
        }
        None if all.is_empty() => all.push(Obstacle::of(Kind::Unknown)),
        None => {}
    }
    let is_gone_in_twin = |it: &Obstacle| it.callee.is_none_or(|callee| !clues.is_refused_in_twin(callee));
    if is_vectorized_in_twin && GONE_IN_ONE_UNIT.contains(&all[0].kind) && is_gone_in_twin(&all[0]) {
        all.insert(0, Obstacle { kind: Kind::CodegenUnits, ..all[0] });
        all.retain(|it| it.kind != Kind::Unknown);
    }
    // GCC looks at the cost only of a loop that has no other obstacle, so its remarks cannot tell of this one.
    let is_removable = |it: &Obstacle| matches!(it.kind.outlook(), Outlook::Blocking | Outlook::Costly);
    if clues.exceeds_cheapest_model() && all.iter().all(is_removable) {
        all.push(Obstacle::of(Kind::Level));
    }
    in_order(all)
}

/// No compiler vectorizes an outer loop, so only what takes time by itself counts. Where the time is in its own body, so does
/// what makes one iteration wait for another.
fn of_outer_loop(clues: &LoopClues<'_>) -> Vec<Obstacle> {
    let mut all = [calls::find(clues), arithmetic::find(clues)].concat();
    if clues.is_busier_than_nested() {
        let waits = carried::find(clues).into_iter().filter(|it| it.kind.outlook() == Outlook::Hard);
        all.retain(|it| it.kind.outlook() != Outlook::Blocking || it.kind == Kind::MathLibrary);
        all.extend(waits.chain([Obstacle::of(Kind::BusyOuterLoop)]));
    } else {
        // Beside a whole inner loop, the cost of one call is little.
        all.retain(|it| it.kind.outlook().gains_by_itself() && it.kind != Kind::SmallCall);
        all.push(Obstacle::of(Kind::OuterLoop));
    }
    in_order(all)
}

/// Empty where nothing is known against the loop. `is_idle`: the samples are in the scalar code beside it.
pub fn of_vector_loop(clues: &LoopClues<'_>, is_idle: bool) -> Vec<Obstacle> {
    let mut all = Vec::from_iter(is_idle.then(|| Obstacle::of(Kind::IdleVectors)));
    all.extend((is_idle && is_short(clues)).then(|| Obstacle::of(Kind::ShortLoop)));
    // Whoever writes vector code by hand has chosen how it loads and calls.
    if clues.was_vectorized && !clues.holds_loops() {
        let is_lane_by_lane = |it: &Obstacle| {
            it.kind.outlook().gains_by_itself() || it.kind == Kind::MathLibrary || is_idle && it.kind == Kind::FarStride
        };
        let found = RULES_FOR_VECTORS.iter().flat_map(|rule| rule(clues));
        all.extend(found.filter(is_lane_by_lane).chain(strides::wasted_lanes(clues)));
    }
    in_order(all)
}

/// How far mending the loop is worth trying.
pub fn fixability(all: &[Obstacle]) -> Fixability {
    let outlooks = || all.iter().map(|it| it.kind.outlook());
    let gains_at_once = outlooks().next().is_some_and(Outlook::gains_by_itself);
    if gains_at_once || outlooks().all(|it| it != Outlook::Hard) {
        Fixability::Normal
    } else {
        Fixability::NeedsRewrite
    }
}

/// Leaves out the branches, stores and counters that the work of a container or of the runtime is made of.
fn without_parts(clues: &LoopClues<'_>, mut all: Vec<Obstacle>) -> Vec<Obstacle> {
    let wholes = all.iter().filter(|it| COMPOUND_KINDS.contains(&it.kind));
    let lines =
        wholes.flat_map(|it| [it.culprit, clues.place(), Location::NONE].map(Location::whole_line)).collect_vec();
    all.retain(|it| !REASONS_WITHIN_COMPOUNDS.contains(&it.reason()) || !lines.contains(&it.culprit.whole_line()));
    all
}

/// Sorts the obstacles by kind, and keeps the first for each reason.
fn in_order(all: Vec<Obstacle>) -> Vec<Obstacle> {
    all.into_iter().sorted_by_key(|it| it.kind).unique_by(Obstacle::reason).collect()
}

fn is_short(clues: &LoopClues<'_>) -> bool {
    let counted = clues.code.and_then(|code| code.found.iterations());
    counted.map_or(clues.has(Detail::FewIterations), |count| count < FEWEST_USEFUL_ITERATIONS)
}

fn of_settings(clues: &LoopClues<'_>) -> Vec<Obstacle> {
    let settings = clues.toolchain.settings;
    let is_low =
        settings.level.is_some() && !settings.is_at_level_2_or_more() || clues.toolchain.leaves_vectorizer_out();
    let is_level_too_low = is_low && !clues.has_reasons();
    let needs_only_overlap_test = clues.has(Detail::NeedsOverlapTest) && !clues.has_unknown_addresses();
    let is_disabled = clues.has(Detail::Disabled) || settings.is_vectorizer_off || clues.has_disabling_pragma();
    let is_of_level = clues.has_any(&[Detail::OnlyOnRequest, Detail::OptimizedForSize, Detail::CheapCostModel])
        || is_level_too_low
        || needs_only_overlap_test && clues.has_cheapest_model() && !clues.is_too_slow();
    let found = [
        (is_disabled, Kind::Disabled),
        (is_of_level && !is_disabled, Kind::Level),
        (clues.has(Detail::NotBeneficial), Kind::Cost),
    ];
    found.into_iter().filter(|(holds, _)| *holds).map(|(_, kind)| Obstacle::of(kind)).collect()
}
