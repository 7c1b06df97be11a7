//! A finding for each loop: whether it was vectorized in each context, and the likely root cause if not.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use foldhash::HashSet;

use super::memory::culprit_of;
use super::{Cause, Facts, Finding, Instance, Prospect};
use crate::analysis::inlining::Outcome;
use crate::index::Index;
use crate::model::{FunctionId, Location, RemarkId, Role, Topic};

/// Records do not say where a loop ends. A store this near its first line is taken to be in its body.
pub(super) const LIKELY_BODY_LINES: u32 = 8;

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

/// A remark about the loop at `.0`, in the function `.1`.
type LoopRemark = (Location, FunctionId, RemarkId);

pub(super) fn find(facts: Facts<'_>) -> Vec<Finding> {
    let index = facts.index;
    let (mut remarks, mut strays, mut pragmas): (Vec<LoopRemark>, Vec<RemarkId>, Vec<RemarkId>) = Default::default();
    for id in index.remark_ids() {
        let (remark, role) = (&index[id], index.role(id));
        let about = |location: Location| (location, remark.function, id);
        match role {
            Role::LoopVectorized | Role::LoopRemovedByUnrolling | Role::LoopReshaped => {
                remarks.push(about(remark.location))
            }
            Role::LoopNotVectorized if facts.survives(id) => remarks.push(about(remark.location)),
            Role::LoopObstacle if facts.survives(id) => match index.loops_of(id).next() {
                Some(_) => remarks.extend(index.loops_of(id).map(about)),
                None => strays.push(id),
            },
            Role::PragmaIgnored => pragmas.push(id),
            _ => {}
        }
    }
    adopt_strays(index, &strays, &mut remarks);
    remarks.retain(|remark| remark.0.has_line());
    let written_loop = |remark: &LoopRemark| (index.home_of_loop(remark.0, remark.1), remark.0);
    remarks.sort_unstable_by_key(|remark| (written_loop(remark), remark.1, remark.2));

    let reloads = Reloads::of(facts, &remarks);
    let mut findings: Vec<Finding> = remarks
        .chunk_by(|a, b| written_loop(a) == written_loop(b))
        .filter_map(|remarks| finding(facts, remarks, &reloads))
        .collect();
    findings.extend(pragmas.chunk_by(|&a, &b| index[a].location == index[b].location).filter_map(|ids| {
        let instances = ids.iter().map(|&id| facts.instance(id, false, Cause::PragmaIgnored)).collect();
        Finding::new(Topic::Loop, index[ids[0]].location, instances, ids.to_vec())
    }));
    findings
}

/// Where the records' order is lost, a reason goes to the nearest refused loop above it in its function.
fn adopt_strays(index: &Index, strays: &[RemarkId], remarks: &mut Vec<LoopRemark>) {
    let refused = remarks.iter().filter(|remark| index.role(remark.2) == Role::LoopNotVectorized);
    let loops: BTreeSet<(FunctionId, Location)> = refused.map(|remark| (remark.1, remark.0)).collect();
    for &id in strays {
        let (function, at) = (index[id].function, index[id].location);
        let above = loops.range((function, Location { line: 0, column: 0, ..at })..=(function, at)).next_back();
        remarks.extend(above.map(|&(_, start)| (start, function, id)));
    }
}

fn finding(facts: Facts<'_>, remarks: &[LoopRemark], reloads: &Reloads) -> Option<Finding> {
    let index = facts.index;
    let mut evidence: Vec<RemarkId> = remarks.iter().map(|remark| remark.2).collect();
    let (mut instances, mut misses) = (Vec::new(), Vec::new());
    for context in remarks.chunk_by(|a, b| a.1 == b.1) {
        let with_role = |role: Role| context.iter().map(|remark| remark.2).filter(move |&id| index.role(id) == role);
        let hottest = |role: Role| with_role(role).max_by_key(|&id| facts.heat.of_remark(index, id));
        let (vectorized, missed) = (hottest(Role::LoopVectorized), hottest(Role::LoopNotVectorized));
        // One function can hold two copies of a loop, with different fates.
        instances.extend(vectorized.map(|id| facts.instance(id, true, Cause::Vectorized)));
        if let Some(verdict) = missed {
            misses.push(diagnose(facts, verdict, with_role(Role::LoopObstacle).collect(), reloads, &mut evidence));
        } else if vectorized.is_none() {
            instances.extend(hottest(Role::LoopRemovedByUnrolling).map(|id| facts.instance(id, true, Cause::Unrolled)));
        }
    }
    // The first miss leads the finding: the hottest, and among equals one that can be mended.
    misses.sort_by_key(|(instance, prospect)| (Reverse(instance.hotness), *prospect));
    let prospect = misses.first().map_or(Prospect::Normal, |miss| miss.1);
    instances.extend(misses.into_iter().map(|miss| miss.0));
    // A reason in the function's own text is nearer to the loop than the function's first line.
    let location = index.home_of_loop(remarks[0].0, remarks[0].1).map_or(remarks[0].0, |home| {
        let is_inside =
            |at: &Location| index.functions().enclosing(*at).is_some_and(|owner| index[owner].definition == home);
        remarks.iter().map(|remark| index[remark.2].location).filter(is_inside).min().unwrap_or(home)
    });
    Some(Finding { prospect, ..Finding::new(Topic::Loop, location, instances, evidence)? })
}

/// Picks the root cause among the reasons for one `verdict`.
fn diagnose(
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

/// Loads of a fixed address that stay in a loop because something there may change the value.
struct Reloads {
    by_load: Vec<(FunctionId, Location, RemarkId)>,
    /// The same loads where a store is named, by that store.
    by_store: Vec<(FunctionId, Location, RemarkId)>,
}

impl Reloads {
    fn of(facts: Facts<'_>, loops: &[LoopRemark]) -> Self {
        let index = facts.index;
        let mut has_loop = vec![false; index.functions().all().len()];
        loops.iter().for_each(|remark| has_loop[remark.1.index()] = true);
        let with_role = |role: Role| {
            let has_loop = &has_loop;
            index.remark_ids().filter(move |&id| has_loop[index[id].function.index()] && index.role(id) == role)
        };
        let is_invalidated = |&id: &RemarkId| index.type_of(id).name.ends_with("Invalidated");
        let mut by_load: Vec<_> = with_role(Role::LoadNotHoisted)
            .filter(is_invalidated)
            .map(|id| (index[id].function, index[id].location, id))
            .collect();
        let loads: HashSet<(FunctionId, Location)> = by_load.iter().map(|load| (load.0, load.1)).collect();
        let by_store = |id: RemarkId| {
            let (store, _) = culprit_of(index, id).filter(|(_, is_call)| !is_call)?;
            loads.contains(&(index[id].function, index[id].location)).then_some((index[id].function, store, id))
        };
        let mut by_store: Vec<_> = with_role(Role::LoadClobbered).filter_map(by_store).collect();
        by_load.sort_unstable();
        by_store.sort_unstable();
        Self { by_load, by_store }
    }

    /// A load that looks like the loop's bound, and the store that may change it.
    ///
    /// The load is on the loop's own line, or in something like `size()` that was inlined from elsewhere.
    fn bound_of(&self, index: &Index, start: Location, function: FunctionId) -> Option<(RemarkId, Location)> {
        let near = |list: &'_ [(FunctionId, Location, RemarkId)], lines: u32| {
            let first = list.partition_point(|item| (item.0, item.1) < (function, start.whole_line()));
            let is_near = |item: &&(FunctionId, Location, RemarkId)| {
                item.0 == function && item.1.file == start.file && item.1.line - start.line <= lines
            };
            list[first..].iter().take_while(is_near).map(|item| (item.2, item.1)).collect::<Vec<_>>()
        };
        let is_outside_body = |at: Location| at.file != start.file || at.line <= start.line;
        let by_store = near(&self.by_store, LIKELY_BODY_LINES)
            .into_iter()
            .find(|(load, _)| is_outside_body(index[*load].location));
        by_store.or_else(|| near(&self.by_load, 0).first().map(|(load, _)| (*load, Location::NONE)))
    }
}
