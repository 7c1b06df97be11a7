//! A finding for each call as it is written, across the callers that hold it and the callee's instances.

use foldhash::HashMap;

use super::{Cause, Facts, Finding, Instance, Prospect, Verdict};
use crate::analysis::inlining::{Observation, Outcome, Site};
use crate::model::{FunctionId, Topic};

pub(super) fn find(facts: Facts<'_>) -> Vec<Finding> {
    let Facts { index, inlining, .. } = facts;
    let written_call = |site: &Site| {
        let definition = index[site.callee].definition;
        (site.location, definition, (!definition.has_line()).then_some(site.callee))
    };
    let standing = (0u32..).zip(inlining.sites()).filter(|(_, site)| site.outcome != Outcome::Vanished);
    let mut sites: Vec<(u32, &Site)> = standing.collect();
    for at_one_place in sites.chunk_by_mut(|a, b| a.1.location == b.1.location) {
        at_one_place.sort_by_key(|(_, site)| written_call(site));
    }

    let finding = |sites: &[(u32, &Site)]| {
        let instance = |&(number, site): &(u32, &Site)| Instance {
            function: site.caller,
            is_done: site.outcome == Outcome::Inlined,
            cause: Cause::Call(number),
            remark: site.remark,
            hotness: site.hotness,
        };
        let evidence = sites.iter().map(|(_, site)| site.remark).collect();
        let finding = Finding::new(Topic::Inline, sites[0].1.location, sites.iter().map(instance).collect(), evidence)?;
        let missed = sites.iter().filter(|(_, site)| site.outcome == Outcome::Remains);
        let best = missed.map(|(_, site)| prospect(facts, site)).min().unwrap_or(Prospect::Normal);
        Some(Finding {
            prospect: if finding.verdict == Verdict::Missed { best } else { best.min(Prospect::Remote) },
            ..finding
        })
    };
    sites.chunk_by(|a, b| written_call(a.1) == written_call(b.1)).filter_map(finding).collect()
}

fn prospect(Facts { index, inlining, .. }: Facts<'_>, site: &Site) -> Prospect {
    use Observation::{ComputedGoto, NoDefinition, NoInline, NoInlineCall, ReturnsTwice, Uninlinable, Variadic};
    let definition = index[site.callee].definition;
    match site.observation {
        // No unit of the build has the callee's body, or only as a library's.
        NoDefinition if index[definition.file].external => Prospect::None,
        NoDefinition if !definition.has_line() && !inlining.survival.was_compiled(site.callee) => Prospect::None,
        // clang writes this function itself, and marks it.
        NoInline if index.symbol(site.callee) == "__clang_call_terminate" => Prospect::None,
        // Somebody meant it, or it is in the callee's nature.
        NoInline | NoInlineCall | Variadic | ReturnsTwice | ComputedGoto | Uninlinable => Prospect::Remote,
        _ => Prospect::Normal,
    }
}

/// Samples give a call its callee's time. Where that time is spent in a loop, the loop is what to look at.
pub(super) fn defer_to_hot_loops(findings: &mut [Finding], facts: Facts<'_>) {
    let mut hottest_loop: HashMap<FunctionId, u64> = HashMap::default();
    for instance in
        findings.iter().filter(|finding| finding.topic == Topic::Loop).flat_map(|finding| &finding.instances)
    {
        let known = hottest_loop.entry(instance.function).or_default();
        *known = instance.hotness.unwrap_or(0).max(*known);
    }
    for call in findings.iter_mut().filter(|finding| finding.topic == Topic::Inline) {
        let in_loop = call.callee(facts.inlining).and_then(|callee| hottest_loop.get(&callee));
        if in_loop.is_some_and(|samples| *samples > call.hotness.unwrap_or(0) / 2) {
            call.prospect = call.prospect.max(Prospect::Remote);
        }
    }
}
