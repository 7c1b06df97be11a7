//! The likely root cause among the vectorizer's reasons for refusing a loop.

use super::reloads::Reloads;
use crate::analysis::findings::{Cause, Facts, Instance, Prospect};
use crate::analysis::inlining::Outcome;
use crate::model::{FunctionId, Location, RemarkId};

/// Kinds of reason, the most telling first. The vectorizer often gives several for one root cause.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Obstacle {
    /// Not a counted loop over data at all.
    Structure,
    Call,
    FloatOrder,
    Uncountable,
    Dependence,
    Other,
    /// Follows from one of the above more often than not.
    Symptom,
}

impl Obstacle {
    fn of(name: &str) -> Self {
        match name {
            "NoInductionVariable"
            | "CFGNotUnderstood"
            | "TooManyUncountableEarlyExits"
            | "EarlyExitTooManySuccessors"
            | "LoopContainsSwitch"
            | "LoopContainsUnsupportedSwitch"
            | "LoopContainsUnsupportedTerminator"
            | "vect_analyze_loop_form"
            | "vect_analyze_loop_form_1" => Self::Structure,
            "CantVectorizeLibcall" | "CantVectorizeCall" => Self::Call,
            "CantReorderFPOps" => Self::FloatOrder,
            "CantComputeNumberOfIterations" | "UnsupportedUncountableLoop" => Self::Uncountable,
            "UnsafeDep" | "UnsafeMemDep" | "CantReorderMemOps" | "CantIdentifyArrayBounds" => Self::Dependence,
            "CantVectorizeInstruction" | "NoCFGForSelect" => Self::Symptom,
            _ if name.contains("EarlyExit") => Self::Uncountable,
            _ => Self::Other,
        }
    }
}

/// Picks the root cause among the reasons for one `verdict`.
pub(super) fn diagnose(
    facts: Facts<'_>,
    verdict: RemarkId,
    mut reasons: Vec<RemarkId>,
    reloads: &Reloads,
    evidence: &mut Vec<RemarkId>,
) -> (Instance, Prospect) {
    let index = facts.index;
    let obstacle = |id: RemarkId| Obstacle::of(&index.type_of(id).name);
    reasons.sort_by_key(|&id| obstacle(id));
    let mut instance = facts.instance(verdict, false, Cause::LoopObstacle);
    let Some(&reason) = reasons.first() else {
        let was_declined =
            index.type_of(verdict).name != "MissedDetails" && index.type_of(verdict).name != "NotVectorized";
        return (instance, if was_declined { Prospect::Remote } else { Prospect::Normal });
    };
    instance.remark = reason;

    let count = |wanted: Obstacle| reasons.iter().filter(|&&id| obstacle(id) == wanted).count();
    let is_uncountable = count(Obstacle::Uncountable) > 0;
    let bound = is_uncountable.then(|| reloads.bound_of(index, index[verdict].location, instance.function)).flatten();
    let mut is_remote =
        count(Obstacle::Structure) > 0 || count(Obstacle::Call) > 1 || (is_uncountable && bound.is_none());
    match (obstacle(reason), bound) {
        (Obstacle::Call, _) => {
            let at = index[reason].location;
            let callee = facts.inlining.callee_at(at, instance.function);
            is_remote |= callee.is_none_or(|callee| !could_be_inlined_as_arithmetic(facts, callee));
            instance.cause = Cause::OpaqueCall { callee, at };
        }
        (Obstacle::FloatOrder | Obstacle::Uncountable, Some((load, store))) => {
            evidence.push(load);
            instance.cause = Cause::AliasedBound { store };
        }
        (Obstacle::Structure | Obstacle::Uncountable, _) if is_uncountable && count(Obstacle::Call) == 0 => {
            if let Some(at) = bounds_check_in(facts, index[verdict].location, instance.function) {
                (instance.cause, is_remote) = (Cause::BoundsCheck { at }, false);
            }
        }
        _ => {}
    }
    (instance, if is_remote { Prospect::Remote } else { Prospect::Normal })
}

/// A bounds check where a Rust loop is said to start, or anywhere in the function of one that runs over a range.
fn bounds_check_in(facts: Facts<'_>, start: Location, function: FunctionId) -> Option<Location> {
    let index = facts.index;
    let home = index.home_of_loop(start, function).filter(|_| index[start.file].name.ends_with("/range.rs"));
    let is_in_loop = |at: Location| at == start || home.is_some_and(|home| at.file == home.file);
    if !index[start.file].name.ends_with(".rs") {
        return None;
    }
    let mut calls = facts.inlining.calls_in(function).take(1000).filter(|site| site.outcome == Outcome::Remains);
    calls
        .find(|site| is_in_loop(site.location) && index.symbol(site.callee).contains("panic_bounds_check"))
        .map(|site| site.location)
}

/// A callee that is large, or calls on, would block the loop even if it were inlined.
fn could_be_inlined_as_arithmetic(facts: Facts<'_>, callee: FunctionId) -> bool {
    const MOST_INSTRUCTIONS: u64 = 60;
    let is_leaf = || facts.inlining.calls_in(callee).take(100).all(|site| site.outcome != Outcome::Remains);
    facts.inlining.survival.size(callee).instructions <= Some(MOST_INSTRUCTIONS)
        && !has_effects(facts.index.symbol(callee))
        && is_leaf()
}

/// Whether a function allocates, prints or the like, so that no loop around it is meant to be vectorized.
fn has_effects(symbol: &str) -> bool {
    const PARTS: &[&str] =
        &["alloc", "free", "print", "put", "write", "read", "lock", "panic", "memcpy", "memcmp", "rand"];
    const PREFIXES: &[&str] = &["_ZNS", "_ZNKS", "_ZSt", "_Zd", "_Zn", "__cxa", "str", "_Fortran"];
    let words = || symbol.split(|c: char| !c.is_ascii_lowercase());
    PREFIXES.iter().any(|prefix| symbol.starts_with(prefix))
        || words()
            .any(|word| PARTS.iter().any(|part| word.ends_with(part) || word.trim_start_matches('f').starts_with(part)))
}
