//! The instances of calls, and how far each deserves attention.

use foldhash::HashMap;

use super::{Cause, Finding, Fixability, Instance};
use crate::analysis::facts::Facts;
use crate::analysis::inlining::Observation::{
    ComputedGoto, NoInline, NoInlineCall, ReturnsTwice, Uninlinable, Variadic,
};
use crate::analysis::sites::{SiteCopy, is_beyond_reach};
use crate::model::{FunctionId, Topic};

pub(super) fn instance(facts: Facts<'_>, number: u32, copy: SiteCopy) -> Instance {
    let call = &facts.inlining.sites()[number as usize];
    let instance = Instance { remark: call.remark, hotness: call.hotness, ..Instance::of(copy, Cause::Call(number)) };
    let fixability = match call.observation {
        _ if instance.is_done => Fixability::Normal,
        _ if is_beyond_reach(facts, call) => Fixability::None,
        // The refusal was asked for, or lies in the callee's nature.
        NoInline | NoInlineCall | Variadic | ReturnsTwice | ComputedGoto | Uninlinable => Fixability::NeedsRewrite,
        _ => Fixability::Normal,
    };
    Instance { fixability, ..instance }
}

/// Samples give a call its callee's time. Where that time is spent in a loop, the loop is what to look at.
pub(super) fn defer_to_hot_loops(findings: &mut [Finding], facts: Facts<'_>) {
    let mut hottest_loop: HashMap<FunctionId, u64> = HashMap::default();
    for instance in
        findings.iter().filter(|finding| finding.topic == Topic::Loop).flat_map(|finding| &finding.instances)
    {
        let known = hottest_loop.entry(instance.function).or_default();
        *known = instance.hotness.get().unwrap_or(0).max(*known);
    }
    for call in findings.iter_mut().filter(|finding| finding.topic == Topic::Inline) {
        let in_loop = call.callee(facts.inlining).and_then(|callee| hottest_loop.get(&callee));
        if in_loop.is_some_and(|samples| *samples > call.hotness.unwrap_or(0) / 2) {
            call.fixability = call.fixability.max(Fixability::NeedsRewrite);
        }
    }
}
