//! A guess at a finding's worth, for builds without hotness.

use super::loop_lines::LoopLines;
use crate::analysis::Analysis;
use crate::analysis::findings::{Cause, Finding, Fixability};
use crate::analysis::inlining::{CallSite, Observation};
use crate::analysis::reasons::Reason;

/// A cost up to this many times the threshold is near enough for a small change to get the call inlined.
const NEAR_THRESHOLD: f64 = 1.25;
/// Link-time optimization is likely to inline a callee of at most this many instructions.
const MOST_INSTRUCTIONS_FOR_LTO: u64 = 40;
/// Missed copies raise the estimate with each doubling of their number, up to twice its value after this many.
const MOST_DOUBLINGS: f64 = 4.0;

pub fn of(analysis: &Analysis, finding: &Finding, lines: &LoopLines<'_>) -> u32 {
    let index = &analysis.index;
    let in_loop = if lines.is_in_loop(finding.location) { 4.0 } else { 1.0 };
    let base = match finding.lead().cause {
        Cause::PragmaIgnored => 100.0,
        Cause::Loop(state) if state.was_requested => 100.0,
        Cause::Loop(_) => match analysis.reason(finding.lead()) {
            Some(Reason::AliasedBound | Reason::BoundsCheck | Reason::StridedAccess) => 80.0,
            Some(_) => 60.0,
            None => 10.0,
        },
        Cause::Check { .. } => 20.0,
        Cause::Spills => 6.0,
        Cause::Call(site) => in_loop * call_weight(analysis, &analysis.inlining.sites()[site as usize]),
        Cause::Clobbered { .. } | Cause::NotHoisted => in_loop,
    };
    let missed = finding.instances.iter().filter(|instance| !instance.is_done).count().max(1);
    let contexts = 1.0 + (missed as f64).log2().min(MOST_DOUBLINGS) / MOST_DOUBLINGS;
    let own = if finding.location.has_file() && !index[finding.location.file].is_external() { 20.0 } else { 1.0 };
    let fixability = if finding.fixability == Fixability::Normal { 1.0 } else { 0.02 };
    (100.0 * base * contexts * own * fixability) as u32
}

fn call_weight(analysis: &Analysis, site: &CallSite) -> f64 {
    let index = &analysis.index;
    // The advice is to change the callee, which a library's users cannot.
    let reach = if index[index[site.callee].definition.file].is_external() { 0.2 } else { 1.0 };
    let weight = match (site.observation, site.cost(index), site.threshold(index)) {
        (Observation::TooCostly, Some(cost), Some(threshold)) if cost as f64 <= threshold as f64 * NEAR_THRESHOLD => {
            8.0
        }
        (
            Observation::TooCostly | Observation::NotWorthwhile | Observation::Mismatch | Observation::Interposable,
            ..,
        ) => 4.0,
        // The size of the callee's own copy tells whether LTO would inline it.
        (Observation::NoDefinition, ..) => {
            if matches!(analysis.size(site.callee).instructions, Some(..=MOST_INSTRUCTIONS_FOR_LTO)) {
                6.0
            } else {
                1.0
            }
        }
        _ => 0.5,
    };
    reach * weight
}
