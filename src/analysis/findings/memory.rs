//! Loads that could not be removed or hoisted, gathered under the call or store that is to blame.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::{Cause, Facts, Finding, Instance};
use crate::index::Index;
use crate::model::{FunctionId, Location, RemarkId, Role, Text, Topic};

/// What loads are gathered by.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Blame {
    Culprit(Location),
    /// Where the records name none, the load stands alone.
    Load(Location),
}

/// The call or store that a `LoadClobbered` remark blames, and whether it is a call.
pub(super) fn culprit_of(index: &Index, id: RemarkId) -> Option<(Location, bool)> {
    let arg = index.arg(&index[id], Text::CLOBBERED_BY)?;
    Some((arg.location, index[arg.value].starts_with("call") || index[arg.value].starts_with("invoke")))
}

pub(super) fn find(facts: Facts<'_>) -> Vec<Finding> {
    let index = facts.index;
    let mut groups: HashMap<Blame, Vec<RemarkId>> = HashMap::default();
    // The index is in order of place and then pass, so a load's `gvn` remarks come just before its `licm` ones.
    let mut culprits_here: HashMap<FunctionId, Location> = HashMap::default();
    let mut here = Location::NONE;
    for id in index.remark_ids().filter(|&id| matches!(index.role(id), Role::LoadClobbered | Role::LoadNotHoisted)) {
        let remark = &index[id];
        if std::mem::replace(&mut here, remark.location) != remark.location && !culprits_here.is_empty() {
            culprits_here = HashMap::default();
        }
        if !facts.survives(id) {
            continue;
        }
        let culprit = match culprit_of(index, id).map(|(culprit, _)| culprit).filter(|culprit| culprit.has_line()) {
            Some(culprit) => {
                culprits_here.insert(remark.function, culprit);
                Some(culprit)
            }
            None if index.type_of(id).name.ends_with("Invalidated") => culprits_here.get(&remark.function).copied(),
            None => None,
        };
        if culprit.is_some() || here.has_line() {
            groups.entry(culprit.map_or(Blame::Load(here), Blame::Culprit)).or_default().push(id);
        }
    }
    let mut groups: Vec<(Blame, Vec<RemarkId>)> = groups.into_iter().collect();
    groups.sort_unstable_by_key(|group| group.0);
    groups.into_iter().filter_map(|(blame, loads)| finding(facts, blame, loads)).collect()
}

/// The finding stands at the load that a reader would look at first.
fn finding(facts: Facts<'_>, blame: Blame, mut loads: Vec<RemarkId>) -> Option<Finding> {
    let index = facts.index;
    let (Blame::Culprit(blamed) | Blame::Load(blamed)) = blame;
    let interest = |id: RemarkId| {
        let at = index[id].location;
        let nearness = (at.has_line(), !index[at.file].external, at.file == blamed.file);
        (facts.heat.of_remark(index, id), nearness, index.role(id) == Role::LoadClobbered, Reverse(id))
    };
    loads.sort_unstable_by_key(|&id| (index[id].function, id));
    let best_of_function = |loads: &[RemarkId]| loads.iter().copied().max_by_key(|&id| interest(id));
    let mut best: Vec<RemarkId> =
        loads.chunk_by(|&a, &b| index[a].function == index[b].function).filter_map(best_of_function).collect();
    best.sort_by_cached_key(|&id| Reverse(interest(id)));

    let is_call = loads.iter().find_map(|&id| culprit_of(index, id)).map(|(_, is_call)| is_call);
    let instance = |&id: &RemarkId| -> Instance {
        let cause = match (blame, is_call) {
            (Blame::Culprit(culprit), Some(is_call)) => {
                let callee = is_call.then(|| facts.inlining.callee_at(culprit, index[id].function)).flatten();
                Cause::Clobbered { culprit, is_call, callee }
            }
            _ => Cause::NotHoisted,
        };
        facts.instance(id, false, cause)
    };
    let location = Some(index[*best.first()?].location).filter(|at| at.has_line()).unwrap_or(blamed);
    Finding::new(Topic::Memory, location, best.iter().map(instance).collect(), loads)
}
