//! Shards about functions. Most views need only the short names, so the long ones and the calls stand apart.

use std::borrow::Cow;
use std::collections::HashMap;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::heat;
use crate::analysis::inlining::{CallResult, CalleeSummary, Extent};
use crate::index::{Index, InlinedCall};
use crate::model::{Frame, FunctionId, Location};
use crate::report::assembly::home_line;
use crate::report::site::Site;
use crate::support::redact::without_home;

type MachineCalls = HashMap<FunctionId, Vec<(FunctionId, Location)>>;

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
    /// For each call to it: caller, file, line, whether inlined, observation, heat, cost, threshold. One that only the
    /// machine code has lacks the last four.
    sites: Vec<Option<i64>>,
    /// For each call inlined into it, the way there: callee, file, line and column of each step.
    inlined: Vec<Vec<u32>>,
    /// The names of its published bodies, and of its clones'.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    bodies: Vec<[u32; 3]>,
}

pub fn briefs<'a>(site: &Site<'a>, ids: &[FunctionId]) -> Vec<Brief<'a>> {
    let index = site.index;
    let brief = |&id: &FunctionId| {
        let definition = site.definition(id);
        Brief(index.name(id).short(), site.function_keys.hash(id), definition.file.0, definition.line)
    };
    ids.iter().map(brief).collect()
}

/// The full name and the symbol, each empty where it is the same as the one before.
pub fn names<'a>(site: &Site<'a>, ids: &[FunctionId]) -> Vec<[Cow<'a, str>; 2]> {
    let unless_same = |text: Cow<'a, str>, other: &str| if text == other { "".into() } else { text };
    let names = |&id: &FunctionId| {
        let (name, symbol) = (site.index.name(id), without_home(site.index.symbol(id)));
        [unless_same(name.full().into(), name.short()), unless_same(symbol, name.full())]
    };
    ids.iter().map(names).collect()
}

/// By callee, the callers and lines of the calls in the published code, for callees to which no site remains: the
/// parts that a compiler splits off, and the libraries' functions that it calls by itself.
pub fn calls_without_sites(site: &Site<'_>) -> MachineCalls {
    let view = site.view;
    let is_untold = |&callee: &FunctionId| ![callee, view.code.original(callee)].iter().any(|&it| is_called(site, it));
    let in_body = |&id: &u32| {
        let body = view.code.body(id);
        let calls = body.calls().filter_map(|(call, callee)| Some((call.address, callee.filter(is_untold)?)));
        calls.map(move |(at, callee)| (callee, (body.function, home_line(site.index, body.stack_at(at).frames()))))
    };
    let calls: Vec<_> = site.published.bodies.par_iter().flat_map_iter(in_body).collect();
    calls.into_iter().into_group_map()
}

fn is_called(site: &Site<'_>, callee: FunctionId) -> bool {
    site.view.inlining.calls_to(callee).any(|call| call.outcome == CallResult::Remains)
}

pub fn calls(site: &Site<'_>, ids: &[FunctionId], machine_calls: &MachineCalls) -> Vec<Calls> {
    let (view, index) = (site.view, site.index);
    let calls = |&id: &FunctionId| {
        // The records name the function that a clone was made from.
        let original =
            Some(view.code.original(id)).filter(|&original| !is_called(site, id) && is_called(site, original));
        let (summary, size) = (CalleeSummary::of(view, original.unwrap_or(id)), view.size(id));
        let in_code = machine_calls.get(&id);
        let mut sites = Vec::with_capacity(summary.sites.len() * 8);
        for call in &summary.sites {
            let is_inlined = u32::from(call.outcome == CallResult::Inlined);
            let numbers =
                [call.caller.0, call.location.file.0, call.location.line, is_inlined, call.observation as u32];
            sites.extend(numbers.map(|number| Some(i64::from(number))));
            sites.extend([Some(heat(site, call.hotness.get()).into()), call.cost(index), call.threshold(index)]);
        }
        for (caller, line) in in_code.into_iter().flatten().dedup() {
            sites.extend([caller.0, line.file.0, line.line, 0].map(|number| Some(i64::from(number))));
            sites.extend([None; 4]);
        }
        let mut inlined: Vec<Vec<u32>> = index
            .tree()
            .calls_in(id)
            .iter()
            .filter(|call| view.shows(call.remark))
            .map(|call| steps(index, id, call))
            .collect();
        inlined.dedup();
        let copies = summary.copies.filter(|copies| copies.count > 0);
        let bodies = view.code.bodies_of(id).filter(|body| site.published.has(body.id));
        Calls {
            extent: if in_code.is_some() { Extent::CallsRemain } else { summary.extent() }.as_str(),
            size: [size.instructions, size.stack_bytes],
            copies: copies.map(|copies| [copies.count, copies.bytes, copies.own_bytes]),
            sites,
            inlined,
            bodies: bodies.map(|body| site.body_name(body.id)).collect(),
        }
    };
    ids.iter().map(calls).collect()
}

/// The callee, file, line and column of each call from `host` down to `call`.
fn steps(index: &Index, host: FunctionId, call: &InlinedCall) -> Vec<u32> {
    let way = index.tree().way_to(host, call);
    let callees = way.frames().iter().skip(1).map(|frame| frame.function).chain([Some(call.callee)]);
    let step = |(frame, callee): (&Frame, Option<FunctionId>)| {
        Some([callee?.0, frame.location.file.0, frame.location.line, frame.location.column])
    };
    way.frames().iter().zip(callees).filter_map(step).flatten().collect()
}
