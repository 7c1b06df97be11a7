//! With samples on the machine code, the time that mending a call or a reload could save. The lines that they stand on
//! do other work too.

use foldhash::HashMap;

use super::{Cause, Finding};
use crate::analysis::code::{Body, Code};
use crate::analysis::facts::Facts;
use crate::model::{FunctionId, Location};

/// Passing arguments, saving registers and returning take about so many instructions.
const INSTRUCTIONS_PER_CALL: u64 = 12;

/// The samples of each function by place, in its innermost frames.
struct Samples {
    by_line: HashMap<(FunctionId, Location), u64>,
    by_place: HashMap<(FunctionId, Location), u64>,
}

pub(super) fn weigh(findings: &mut [Finding], facts: Facts<'_>) {
    let code = facts.code;
    let mut samples = Samples { by_line: HashMap::default(), by_place: HashMap::default() };
    for body in code.bodies().filter(Body::is_sampled) {
        let function = code.original(body.function);
        for &(address, count) in body.machine.parts.iter().flat_map(|part| body.samples_in(part)) {
            *samples.by_line.entry((function, body.location_at(address).whole_line())).or_default() += count;
            // A sample that waits for a load is taken on the instruction after it.
            *samples.by_place.entry((function, body.location_at(address.saturating_sub(1)))).or_default() += count;
        }
    }
    let is_sampled = |function: FunctionId| code.bodies_of(function).any(|body| body.is_sampled());
    let sites = facts.inlining.sites();
    let at_call = |site: u32| {
        let site = &sites[site as usize];
        // A call to report an error shares its line with the test that is hot.
        if !site.location.has_line() || never_ran(code, site.callee) {
            return (0, 0, code.original(site.callee));
        }
        let own = samples.by_line.get(&(code.original(site.caller), site.location.whole_line())).copied().unwrap_or(0);
        // With call stacks, the site's hotness has the callee's samples too, and so tells its part of the calls.
        (own, own.max(site.hotness.unwrap_or(0)), code.original(site.callee))
    };
    let mut weights: HashMap<FunctionId, u64> = HashMap::default();
    for instance in findings.iter().flat_map(|finding| &finding.instances).filter(|instance| !instance.is_done) {
        if let Cause::Call(site) = instance.cause {
            let (_, weight, callee) = at_call(site);
            *weights.entry(callee).or_default() += weight;
        }
    }
    let overheads: HashMap<FunctionId, u64> =
        weights.keys().map(|&callee| (callee, code.bodies_of(callee).map(overhead_of_calls).sum())).collect();

    for finding in findings {
        for instance in
            finding.instances.iter_mut().filter(|instance| !instance.is_done && is_sampled(instance.function))
        {
            match instance.cause {
                Cause::Call(site) => {
                    let (own, weight, callee) = at_call(site);
                    let part =
                        u128::from(overheads[&callee]) * u128::from(weight) / u128::from(weights[&callee].max(1));
                    instance.hotness = Some(own + part as u64);
                }
                Cause::Clobbered { .. } | Cause::NotHoisted => {
                    let place = instance.remark.map(|id| facts.index[id].location);
                    let key = (code.original(instance.function), place.unwrap_or(Location::NONE));
                    instance.hotness = Some(samples.by_place.get(&key).copied().unwrap_or(0));
                }
                _ => {}
            }
        }
    }
}

fn never_ran(code: &Code, function: FunctionId) -> bool {
    let is_idle =
        |body: Body<'_>| body.is_sampled() && body.machine.parts.iter().all(|part| body.samples_in(part).is_empty());
    code.has(function) && code.bodies_of(function).all(is_idle)
}

/// The samples of a callee that inlining could save: none of its loops', and of the rest a call's worth.
fn overhead_of_calls(body: Body<'_>) -> u64 {
    let sampled = body.machine.parts.iter().flat_map(|part| body.samples_in(part));
    let outside_loops: Vec<u64> =
        sampled.filter(|(address, _)| body.machine.loop_at(*address).is_none()).map(|(_, count)| *count).collect();
    let hot_instructions = (outside_loops.len() as u64).max(INSTRUCTIONS_PER_CALL);
    outside_loops.iter().sum::<u64>() * INSTRUCTIONS_PER_CALL / hot_instructions
}
