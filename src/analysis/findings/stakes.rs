//! With samples on the machine code, the time that mending a call or a reload could save. The lines that they stand on
//! do other work too.

use foldhash::HashMap;

use super::{Cause, Finding};
use crate::analysis::code::{Body, Code};
use crate::analysis::facts::Facts;
use crate::model::{FunctionId, Location};

/// Passing arguments, saving registers and returning take about so many instructions.
const INSTRUCTIONS_PER_CALL: u64 = 12;

pub(super) fn weigh(findings: &mut [Finding], facts: Facts<'_>) {
    let code = facts.code;
    // The samples of each function, in its innermost frames.
    let [mut by_line, mut by_place]: [HashMap<(FunctionId, Location), u64>; 2] = Default::default();
    for body in code.bodies().filter(Body::is_sampled) {
        let function = code.original(body.function);
        for &(address, count) in body.samples() {
            *by_line.entry((function, body.location_at(address).whole_line())).or_default() += count;
            // A sample that waits for a load is taken on the instruction after it.
            *by_place.entry((function, body.location_at(address.saturating_sub(1)))).or_default() += count;
        }
    }
    let sites = facts.inlining.sites();
    let at_call = |site: u32| {
        let site = &sites[site as usize];
        // A call to report an error shares its line with the test that is hot.
        if !site.location.has_line() || never_ran(code, site.callee) {
            return (0, 0, code.original(site.callee));
        }
        let own = by_line.get(&(code.original(site.caller), site.location.whole_line())).copied().unwrap_or(0);
        // With call stacks, the site's hotness has the callee's samples too, and so tells its part of the calls.
        (own, own.max(site.hotness.get().unwrap_or(0)), code.original(site.callee))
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

    let instances = findings.iter_mut().flat_map(|finding| &mut finding.instances);
    for instance in instances.filter(|instance| !instance.is_done && code.is_sampled(instance.function)) {
        match instance.cause {
            Cause::Call(site) => {
                let (own, weight, callee) = at_call(site);
                let part = u128::from(overheads[&callee]) * u128::from(weight) / u128::from(weights[&callee].max(1));
                instance.hotness = Some(own + part as u64).into();
            }
            Cause::Clobbered { .. } | Cause::NotHoisted => {
                let place = instance.remark.map_or(Location::NONE, |id| facts.index[id].location);
                let key = (code.original(instance.function), place);
                instance.hotness = Some(by_place.get(&key).copied().unwrap_or(0)).into();
            }
            _ => {}
        }
    }
}

fn never_ran(code: &Code, function: FunctionId) -> bool {
    code.has(function) && code.bodies_of(function).all(|body| body.is_sampled() && body.samples().next().is_none())
}

/// The samples of a callee that inlining could save: none of its loops', and of the rest a call's worth.
fn overhead_of_calls(body: Body<'_>) -> u64 {
    let outside_loops: Vec<u64> = body
        .samples()
        .filter(|(address, _)| body.machine.loop_at(*address).is_none())
        .map(|(_, count)| *count)
        .collect();
    let hot_instructions = (outside_loops.len() as u64).max(INSTRUCTIONS_PER_CALL);
    outside_loops.iter().sum::<u64>() * INSTRUCTIONS_PER_CALL / hot_instructions
}
