//! What a link to machine code names: the function, the inlined copy and the loop. `static/js/pane-address.js` reads it.

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use super::Site;
use super::page_names::Href;
use super::published::Published;
use crate::analysis::View;
use crate::analysis::findings::{Finding, Instance};
use crate::analysis::sites::{Trace, stable_number};
use crate::model::Location;

#[derive(Clone, Serialize)]
pub struct CodeTarget {
    body: u32,
    /// The id of the loop's finding, or its line where it has none.
    #[serde(rename = "loop", skip_serializing_if = "Option::is_none")]
    loop_key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    copy: Option<String>,
}

/// What links call the published bodies and their loops.
pub struct CodeKeys {
    /// By body, how many before it have a function with the same hash, as clones do.
    ordinals: HashMap<u32, u32>,
    /// By position in `Loops::all`.
    loops: HashMap<u32, CodeTarget>,
}

impl CodeKeys {
    pub fn of(view: &View<'_>, published: &Published) -> Self {
        let order = |&id: &u32| {
            let function = view.code.body(id).function;
            (stable_number(&view.index, function), view.index.symbol(function), id)
        };
        let mut bodies: Vec<_> = published.bodies.par_iter().map(order).collect();
        bodies.par_sort_unstable();
        let ordinals = bodies.chunk_by(|a, b| a.0 == b.0).flat_map(|alike| alike.iter().map(|it| it.2).zip(0..));
        let loops: Vec<_> = published.bodies.par_iter().flat_map_iter(|&id| loops_of(view, id)).collect();
        Self { ordinals: ordinals.collect(), loops: loops.into_iter().collect() }
    }

    pub fn of_loop(&self, position: u32) -> Option<&CodeTarget> {
        self.loops.get(&position)
    }
}

fn loops_of(view: &View<'_>, body: u32) -> Vec<(u32, CodeTarget)> {
    let mut counts: HashMap<(String, String), u32> = HashMap::default();
    let mut targets = Vec::new();
    for (position, found) in view.loops.in_body(body) {
        let trace = found.trace(&view.index);
        let id = view.findings.of_loop(position).map(|finding| view.findings.id(finding));
        let (key, calls) = (id.unwrap_or_else(|| format!("L{}", trace.place().line)), copy_key(&trace));
        // Unrolling the loop around it leaves several copies that came through the same calls.
        let count = counts.entry((key.clone(), calls.clone())).or_default();
        *count += 1;
        let copy = if *count > 1 { format!("{calls}-{count}") } else { calls };
        targets.push((position, CodeTarget { body, loop_key: Some(key), copy: Some(copy) }));
    }
    targets
}

/// The line and column of each call down to the trace's place, as `copyKey` in `static/js/copies.js` spells them.
fn copy_key(trace: &Trace) -> String {
    let calls = trace.stack.frames().iter().take(trace.home);
    format!("c{}", calls.map(|call| format!("_{}.{}", call.location.line, call.location.column)).join(""))
}

impl Site<'_> {
    /// For scripts: a body's id, its function, and its ordinal among the bodies of that function's hash.
    pub(super) fn body_name(&self, body: u32) -> [u32; 3] {
        [body, self.view.code.body(body).function.0, self.code_keys.ordinals.get(&body).copied().unwrap_or(0)]
    }

    /// The code of one copy of a finding, if the site has any on the finding's line.
    pub(super) fn own_code(&self, finding: &Finding, instance: &Instance) -> Option<CodeTarget> {
        if let Some(position) = instance.seen.loop_number() {
            return self.code_keys.of_loop(position).cloned();
        }
        let (code, line) = (&self.view.code, finding.location.whole_line());
        let bodies = self.published.between(line, line).iter().map(|it| code.body(it.body));
        let own = bodies.filter(|body| code.original(body.function) == code.original(instance.function));
        let body = own.min_by_key(|body| body.function != instance.function)?.id;
        let trace = instance.trace.as_deref().filter(|trace| trace.home > 0 && trace.other_calls.is_empty());
        Some(CodeTarget { body, loop_key: None, copy: trace.map(copy_key) })
    }

    /// Chooses the finding's row too. Where its function was itself inlined, scripts look for the one that has the code.
    pub(super) fn link_to_finding_code(&self, finding: &Finding, instance: &Instance) -> Option<String> {
        self.code_link(finding.location, self.own_code(finding, instance).as_ref(), Some(finding))
    }

    /// `position` is the loop's in `Loops::all`.
    pub(super) fn link_to_loop_code(&self, position: u32) -> Option<String> {
        let finding = self.view.findings.of_loop(position).filter(|finding| self.view.shows_finding(finding));
        let start =
            finding.map_or_else(|| self.view.loops.all()[position as usize].place(self.index), |it| it.location);
        self.code_link(start, Some(self.code_keys.of_loop(position)?), finding)
    }

    pub(super) fn link_to_line_code(&self, line: Location, body: u32) -> Option<String> {
        self.code_link(line, Some(&CodeTarget { body, loop_key: None, copy: None }), None)
    }

    fn code_link(&self, location: Location, target: Option<&CodeTarget>, row: Option<&Finding>) -> Option<String> {
        let line = location.whole_line();
        self.published.between(line, line).iter().find(|it| target.is_none_or(|target| it.body == target.body))?;
        let href = self.layout.href(line)?;
        let row = row.filter(|finding| self.list_positions.has(finding)).map(|finding| self.view.findings.id(finding));
        let function = target.map(|it| self.body_key(it.body)).or_else(|| row.as_ref().map(|_| String::new()))?;
        let (copy, loop_key) = target.map_or((None, None), |it| (it.copy.as_ref(), it.loop_key.as_ref()));
        let parts = [("asm", Some(&function)), ("copy", copy), ("loop", loop_key), ("r", row.as_ref())];
        let query = parts.iter().filter_map(|(name, value)| Some(format!("{name}={}", (*value)?))).join("&");
        Some(format!("{}?{query}#L{}", Href { line: None, ..href }, href.line?))
    }

    /// As `bodyKey` in `static/js/machine.js`.
    fn body_key(&self, body: u32) -> String {
        let ([_, _, ordinal], hash) =
            (self.body_name(body), self.function_keys.hash(self.view.code.body(body).function));
        if ordinal > 0 { format!("{hash}.{ordinal}") } else { hash }
    }
}
