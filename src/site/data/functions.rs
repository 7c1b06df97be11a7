//! Shards about functions. Most views need only the short names, so the long ones and the calls stand apart.

use serde::Serialize;

use super::heat;
use crate::analysis::inlining::{CalleeSummary, Outcome, steps_to};
use crate::index::Index;
use crate::model::FunctionId;
use crate::site::Site;

/// Short name, lasting hash, file and line of the definition.
#[derive(Serialize)]
pub struct Brief<'a>(&'a str, String, u32, u32);

#[derive(Serialize)]
pub struct Calls {
    extent: &'static str,
    /// Instructions and stack bytes.
    size: [Option<u64>; 2],
    /// Count, bytes, and bytes without what is nested.
    #[serde(skip_serializing_if = "Option::is_none")]
    copies: Option<[u64; 3]>,
    /// For each call to it: caller, file, line, whether inlined, observation, heat, cost, threshold.
    sites: Vec<Option<i64>>,
    /// For each call inlined into it, the way there: callee, file, line and column of each step.
    inlined: Vec<Vec<u32>>,
}

pub fn function_hash(index: &Index, function: FunctionId) -> String {
    format!("{:010x}", index.stable_number(function) >> 24)
}

pub fn briefs<'a>(site: &Site<'a>, ids: &[FunctionId]) -> Vec<Brief<'a>> {
    let index = site.index;
    let brief = |&id: &FunctionId| {
        Brief(index.name(id).short(), function_hash(index, id), index[id].definition.file.0, index[id].definition.line)
    };
    ids.iter().map(brief).collect()
}

/// The full name and the symbol, each empty where it is the same as the one before.
pub fn names<'a>(site: &Site<'a>, ids: &[FunctionId]) -> Vec<[&'a str; 2]> {
    let unless_same = |text: &'a str, other: &str| if text == other { "" } else { text };
    let names = |&id: &FunctionId| {
        let name = site.index.name(id);
        [unless_same(name.full(), name.short()), unless_same(site.index.symbol(id), name.full())]
    };
    ids.iter().map(names).collect()
}

pub fn calls(site: &Site<'_>, ids: &[FunctionId]) -> Vec<Calls> {
    let (analysis, index, inlining) = (site.analysis, site.index, site.analysis.inlining());
    let calls = |&id: &FunctionId| {
        let (summary, size) = (CalleeSummary::of(analysis, id), inlining.survival.size(id));
        let mut sites = Vec::with_capacity(summary.sites.len() * 8);
        for call in &summary.sites {
            let is_inlined = u32::from(call.outcome == Outcome::Inlined);
            let numbers =
                [call.caller.0, call.location.file.0, call.location.line, is_inlined, call.observation as u32];
            sites.extend(numbers.map(|number| Some(i64::from(number))));
            sites.extend([Some(heat(site, call.hotness).into()), call.cost(index), call.threshold(index)]);
        }
        let inlined = inlining
            .calls_in(id)
            .filter(|call| call.outcome == Outcome::Inlined && analysis.shows(call.remark))
            .map(|call| {
                steps_to(index, call)
                    .iter()
                    .flat_map(|step| [step.callee.0, step.location.file.0, step.location.line, step.location.column])
                    .collect()
            });
        let copies = site.build.code_sizes.as_ref().and_then(|sizes| sizes.by_function.get(&id));
        Calls {
            extent: summary.extent().as_str(),
            size: [size.instructions, size.stack_bytes],
            copies: copies.map(|copies| [copies.count, copies.bytes, copies.own_bytes]),
            sites,
            inlined: inlined.collect(),
        }
    };
    ids.iter().map(calls).collect()
}
