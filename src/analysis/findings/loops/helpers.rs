//! A loop in one of the project's own helpers is told both there and at each call of the helper.

use itertools::Itertools;

use crate::analysis::findings::{Finding, Instance, Verdict};
use crate::analysis::sites::{Subject, Trace};
use crate::index::Index;
use crate::model::{Frame, Location};
use crate::support::symbols::{is_generic, is_local_function, takes_callable};

/// The findings at the calls. Where the caller passes the loop's body, as to a `for_n`, its line is the one
/// that counts, and the helper's is the echo.
pub fn findings_at_callers(index: &Index, findings: &mut [Finding]) -> Vec<Finding> {
    let mut at_callers = Vec::new();
    for finding in findings.iter_mut().filter(|finding| finding.subject == Subject::Loop) {
        let placed = finding.instances.iter().filter_map(|instance| at_caller(index, finding, instance));
        let placed = placed.sorted_by_key(|(place, _)| *place).collect_vec();
        let has_body_from_caller = |instance: &Instance| {
            instance
                .trace
                .as_ref()
                .is_some_and(|trace| is_named(index, trace.stack.frames()[trace.home], takes_callable))
        };
        finding.is_echo = placed.len() == finding.instances.len() && finding.instances.iter().all(has_body_from_caller);
        for (place, placed) in &placed.into_iter().chunk_by(|(place, _)| *place) {
            let instances = placed.map(|(_, instance)| instance).collect_vec();
            let mut evidence = finding.evidence.to_vec();
            evidence.retain(|&id| instances.iter().any(|instance| index[id].function == instance.function));
            at_callers
                .push(Finding { is_echo: !finding.is_echo, ..Finding::new(Subject::Loop, place, instances, evidence) });
        }
    }
    at_callers
}

fn is_named(index: &Index, frame: Frame, test: fn(&str) -> bool) -> bool {
    frame
        .function
        .is_some_and(|function| !is_local_function(index.symbol(function)) && test(index.name(function).full()))
}

fn at_caller(index: &Index, finding: &Finding, instance: &Instance) -> Option<(Location, Instance)> {
    let trace = instance.trace.as_ref()?;
    let frames = trace.stack.frames();
    // A plain function that fares alike everywhere has nothing to add at its calls.
    if finding.verdict != Verdict::Partial && !is_named(index, *frames.get(trace.home)?, is_generic) {
        return None;
    }
    let mut callers = (0..trace.home).rev().filter(|&depth| index.is_in_project(frames[depth].location));
    let home = callers.clone().find(|&depth| !is_named(index, frames[depth], takes_callable)).or(callers.next_back())?;
    let trace = Trace { home, other_calls: Vec::new(), ..(**trace).clone() };
    Some((trace.place(), Instance { trace: Some(Box::new(trace)), ..instance.clone() }))
}
