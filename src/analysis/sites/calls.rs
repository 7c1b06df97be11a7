//! A site for each call as it is written, across the callers that hold it and the callee's instances.

use foldhash::HashMap;
use rayon::prelude::*;

use super::{Site, SiteCopy, Subject, Trace, Tracer, gather};
use crate::analysis::facts::Facts;
use crate::analysis::inlining::{CallResult, CallSite, Observation};
use crate::analysis::library::{Known, is_from_runtime};
use crate::model::{FunctionId, Location};
use crate::support::symbols::is_main_program;

/// Each site goes to `judge` at once, since a large build has millions of calls.
pub(super) fn find<Judged: Send>(facts: Facts<'_>, judge: &(impl Fn(Site) -> Judged + Sync)) -> Vec<Judged> {
    let written_call = |site: &CallSite| {
        let definition = facts.index[site.callee].definition;
        (site.location, definition, (!definition.has_line()).then_some(site.callee))
    };
    let standing = (0u32..).zip(facts.inlining.sites()).filter(|(_, site)| site.outcome != CallResult::Vanished);
    let mut calls: Vec<(u32, &CallSite)> = standing.collect();
    let by_place = calls.par_chunk_by_mut(|a, b| a.1.location == b.1.location);
    by_place.for_each(|at_one_place| at_one_place.sort_by_key(|(_, call)| written_call(call)));
    let traces = traces_of_library_calls(facts, &calls);

    let sites_of = |calls: &[(u32, &CallSite)]| {
        let mut copies = Vec::with_capacity(calls.len());
        for &(number, call) in calls {
            let copy = |trace: Option<Trace>| {
                let place = trace.as_ref().map_or(call.location, Trace::place);
                (place, (), SiteCopy { call: Some(number), ..SiteCopy::new(call.caller, trace, call.said, call.seen) })
            };
            match traces.get(&number) {
                Some(traces) => copies.extend(traces.iter().cloned().map(Some).map(copy)),
                None => copies.push(copy(None)),
            }
        }
        let callee = calls[0].1.callee;
        gather(copies, move |()| Subject::Call(callee)).map(judge)
    };
    calls.par_chunk_by(|a, b| written_call(a.1) == written_call(b.1)).flat_map_iter(sites_of).collect()
}

/// By the number of the site.
fn traces_of_library_calls(facts: Facts<'_>, sites: &[(u32, &CallSite)]) -> HashMap<u32, Vec<Trace>> {
    let (index, tree) = (facts.index, facts.index.tree());
    let may_move = |(_, site): &(u32, &CallSite)| {
        facts.may_move(site.location, site.caller)
            && (site.outcome == CallResult::Inlined || !is_beyond_reach(facts, site))
    };
    let traces_of = |tracer: &Tracer<'_>, site: &CallSite| {
        if site.outcome == CallResult::Inlined {
            let calls = tree.calls_at(site.caller, site.location).iter().filter(|call| call.callee == site.callee);
            return one_for_each_place(calls.map(|call| Trace::new(index, tree.way_to(site.caller, call))).collect());
        }
        let in_code = traces_in_code(facts, site);
        let Some(remark) = site.remark.filter(|_| in_code.is_empty()) else { return in_code };
        let mut traces = tracer.of_remark(remark);
        traces.dedup_by_key(|trace| trace.place());
        // With fewer refusals than copies, some copy was optimized away first.
        if traces.len() > index[remark].count as usize {
            let places: Vec<Location> = traces.iter().map(Trace::place).collect();
            traces.iter_mut().for_each(|trace| trace.note_other_calls(places.iter().copied()));
        }
        traces
    };
    let traces = facts.for_each_function(
        sites.iter().copied().filter(may_move).collect(),
        |(_, site)| site.caller,
        |tracer, sites| sites.iter().map(|&(number, site)| (number, traces_of(tracer, site))).collect(),
    );
    traces.into_iter().filter(|(_, traces)| !traces.is_empty()).collect()
}

fn traces_in_code(facts: Facts<'_>, site: &CallSite) -> Vec<Trace> {
    let mut traces = Vec::new();
    for body in facts.code.bodies_of(site.caller) {
        let is_callee = |callee: FunctionId| facts.code.original(callee) == facts.code.original(site.callee);
        let calls = body.calls().filter(|(_, callee)| callee.is_some_and(is_callee));
        let here = calls.filter(|(call, _)| body.location_at(call.address).whole_line() == site.location.whole_line());
        traces.extend(here.map(|(call, _)| Trace::new(facts.index, body.stack_at(call.address))));
    }
    one_for_each_place(traces)
}

fn one_for_each_place(mut traces: Vec<Trace>) -> Vec<Trace> {
    traces.sort_by_key(Trace::place);
    traces.dedup_by_key(|trace| trace.place());
    traces
}

/// Whether the callee is a check's, or belongs to a compiled library or to the compiler's runtime.
pub fn is_beyond_reach(Facts { index, inlining, library, .. }: Facts<'_>, call: &CallSite) -> bool {
    let (definition, known) = (index[call.callee].definition, library.known(call.callee));
    let was_compiled = inlining.survival.was_compiled(call.callee);
    match call.observation {
        _ if matches!(known, Some(Known::Check(_))) => true,
        // The `main` that calls Fortran's main program is the compiler's own, and runs once.
        _ if is_main_program(index.symbol(call.callee)) => true,
        Observation::RemainsUnrecorded => {
            known.is_some() || !index.is_in_project(definition) && !was_compiled && is_from_runtime(index, call.callee)
        }
        // No unit of the build has the callee's body, or only as a library's.
        Observation::NoDefinition => index[definition.file].is_external() || !definition.has_line() && !was_compiled,
        // clang writes this function itself, and marks it.
        Observation::NoInline => index.symbol(call.callee) == "__clang_call_terminate",
        _ => false,
    }
}
