//! Loads that could not be removed or hoisted, gathered under the call or store that is to blame.

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;

use super::repeated_loads::RepeatedLoads;
use super::{Cause, Finding, Fixability, Hindrance, Instance};
use crate::analysis::facts::Facts;
use crate::analysis::sites::{Subject, Trace, Tracer};
use crate::index::Index;
use crate::model::{Detail, FunctionId, Location, RemarkId, Role, Text};

/// What loads are gathered by.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Blame {
    Culprit(Location),
    /// Where the records name none, the load stands alone.
    Load(Location),
}

impl Blame {
    fn location(self) -> Location {
        let (Self::Culprit(location) | Self::Load(location)) = self;
        location
    }
}

struct Load {
    id: RemarkId,
    /// As the records have it.
    recorded_blame: Blame,
    /// On the project's line, where the records tell which.
    blame: Blame,
    /// Keeps apart the loads of unrelated functions that blame one line of a library.
    user: Location,
    trace: Option<Box<Trace>>,
    is_in_every_iteration: bool,
}

/// The call or store that a `LoadClobbered` remark blames, and whether it is a call.
pub(super) fn culprit_of(index: &Index, id: RemarkId) -> Option<(Location, bool)> {
    let arg = index.arg(&index[id], Text::CLOBBERED_BY)?;
    Some((arg.location, index[arg.value].starts_with("call") || index[arg.value].starts_with("invoke")))
}

pub(super) fn find(facts: Facts<'_>) -> Vec<Finding> {
    let index = facts.index;
    let mut loads = facts.for_each_function(
        blamed_loads(facts),
        |&(id, _)| index[id].function,
        |tracer, loads| {
            let repeated = RepeatedLoads::of(facts, loads.iter().map(|&(id, _)| id));
            let real = loads.iter().filter(|&&(id, _)| repeated.is_real(facts, id));
            let load = |&(id, blame): &(RemarkId, Blame)| Load {
                is_in_every_iteration: repeated.is_in_every_iteration(index[id].location),
                ..trace(facts, tracer, id, blame)
            };
            real.map(load).collect()
        },
    );
    loads.par_sort_unstable_by_key(|load| (load.blame, load.user, index[load.id].function, load.id));
    loads.par_chunk_by(|a, b| (a.blame, a.user) == (b.blame, b.user)).map(|loads| finding(facts, loads)).collect()
}

fn blamed_loads(facts: Facts<'_>) -> Vec<(RemarkId, Blame)> {
    let index = facts.index;
    let mut loads = Vec::new();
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
            None if index.type_of(id).detail == Detail::Invalidated => culprits_here.get(&remark.function).copied(),
            None => None,
        };
        if culprit.is_some() || here.has_line() {
            loads.push((id, culprit.map_or(Blame::Load(here), Blame::Culprit)));
        }
    }
    loads
}

fn trace(facts: Facts<'_>, tracer: &Tracer<'_>, id: RemarkId, recorded_blame: Blame) -> Load {
    let index = facts.index;
    let (function, at) = (index[id].function, or_blamed(index[id].location, recorded_blame));
    let mut load = Load {
        id,
        recorded_blame,
        blame: recorded_blame,
        user: Location::NONE,
        trace: None,
        is_in_every_iteration: false,
    };
    if let Blame::Culprit(culprit) = recorded_blame
        && facts.may_move(culprit, function)
    {
        match tracer.routes_to(culprit)[..] {
            [only] if only.project_call.has_line() => load.blame = Blame::Culprit(only.project_call),
            _ => load.user = index[function].definition,
        }
    }
    if facts.may_move(at, function) {
        // Among several calls, a load most likely belongs to the first after its culprit.
        let routes = tracer.routes_to(at);
        let after = routes.get(routes.partition_point(|route| route.project_call < load.blame.location()));
        let mut trace = match after.or(routes.first()) {
            Some(&route) => tracer.along(route, at),
            None => tracer.without_route(at),
        };
        trace.note_other_calls(routes.iter().map(|route| route.project_call).filter(|call| call.has_line()));
        if let Blame::Load(_) = recorded_blame {
            load.blame = Blame::Load(trace.place());
        }
        load.trace = Some(Box::new(trace));
    }
    load
}

fn or_blamed(load: Location, blame: Blame) -> Location {
    if load.has_line() { load } else { blame.location() }
}

/// Greatest for the load that a reader would look at first.
fn interest(facts: Facts<'_>, load: &Load) -> impl Ord + use<> {
    let (index, id) = (facts.index, load.id);
    let at = index[id].location;
    let nearness = (at.has_line(), !index[at.file].is_external(), at.file == load.recorded_blame.location().file);
    (facts.heat.of_remark(index, id), nearness, index.role(id) == Role::LoadClobbered, Reverse(id))
}

/// `loads` are not empty, have one blame, and are in order of function.
fn finding(facts: Facts<'_>, loads: &[Load]) -> Finding {
    let index = facts.index;
    let interest = |load: &&Load| interest(facts, load);
    let by_function = loads.chunk_by(|a, b| index[a.id].function == index[b.id].function);
    let mut best: Vec<&Load> = by_function.filter_map(|loads| loads.iter().max_by_key(interest)).collect();
    best.sort_by_cached_key(|load| Reverse(interest(load)));

    let is_call = loads.iter().find_map(|load| culprit_of(index, load.id)).map(|(_, is_call)| is_call);
    let instance = |load: &&Load| {
        let (cause, hindrance) = match (load.blame, is_call) {
            (Blame::Culprit(culprit), Some(is_call)) => {
                let is_call = culprit_of(index, load.id).map_or(is_call, |(_, is_call)| is_call);
                let callee = || facts.inlining.callee_at(load.recorded_blame.location(), index[load.id].function);
                let hindrance =
                    Hindrance { culprit, callee: is_call.then(callee).flatten(), obstacles: Box::default() };
                (Cause::Clobbered { is_call }, Some(Box::new(hindrance)))
            }
            _ => (Cause::NotHoisted, None),
        };
        // Otherwise a local variable saves one load, and often the call or store does change the value.
        let fixability = if load.is_in_every_iteration { Fixability::Normal } else { Fixability::NeedsRewrite };
        Instance { trace: load.trace.clone(), hindrance, fixability, ..Instance::of_remark(facts, load.id, cause) }
    };
    let lead = best[0];
    let location = lead.trace.as_ref().map_or(or_blamed(index[lead.id].location, lead.blame), |trace| trace.place());
    let evidence = loads.iter().map(|load| load.id).collect();
    Finding::new(Subject::Reload, location, best.iter().map(instance).collect(), evidence)
}
