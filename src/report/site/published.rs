//! Which machine code the site holds, and which lines of source it comes from.

use std::cmp::Reverse;

use foldhash::HashSet;
use rayon::prelude::*;

use crate::analysis::View;
use crate::analysis::code::Body;
use crate::analysis::findings::Finding;
use crate::analysis::sites::Subject;
use crate::model::{FunctionId, Location};
use crate::support::sorted;

#[derive(Default)]
pub struct Published {
    /// The ids of the bodies, in order.
    pub bodies: Vec<u32>,
    /// By line, and within it the hottest body first.
    pub lines: Vec<LineInBody>,
}

/// A line that a body has code of, written there or inlined through it, or on which one of its loops starts.
#[derive(Clone, Copy)]
pub struct LineInBody {
    pub line: Location,
    pub body: u32,
    samples: u64,
    is_inlined: bool,
}

impl LineInBody {
    fn order(&self) -> impl Ord + use<> {
        (self.line, Reverse(self.samples), self.is_inlined, self.body)
    }
}

impl Published {
    pub fn of(view: &View<'_>) -> Self {
        if view.code.is_empty() {
            return Self::default();
        }
        let shown = view.is_filtered().then(|| shown_functions(view));
        let is_published = |body: &Body<'_>| {
            let is_hot = || !view.hides_external() && body.sample_count(&body.machine.parts) > 0;
            (body.has_project_code() || is_hot())
                && shown.as_ref().is_none_or(|shown| shown.contains(&view.code.original(body.function)))
        };
        let bodies: Vec<u32> = view.code.bodies().filter(is_published).map(|body| body.id).collect();
        let mut lines: Vec<LineInBody> =
            bodies.par_iter().flat_map_iter(|&id| lines_of(view, view.code.body(id))).collect();
        lines.par_sort_unstable_by_key(LineInBody::order);
        let mut published = Self { bodies, lines };
        published.add_starts_of_loops(view);
        published
    }

    /// `for (;;)` and `do` have no instruction, and neither has a loop that was unrolled, but each leads to code.
    fn add_starts_of_loops(&mut self, view: &View<'_>) {
        let mut starts = Vec::new();
        let is_shown =
            |finding: &&Finding| finding.subject == Subject::Loop && finding.is_listed() && view.shows_finding(finding);
        for finding in view.findings.all().iter().filter(is_shown).filter(|finding| finding.location.has_line()) {
            let line = finding.location.whole_line();
            let mut known: HashSet<u32> = self.between(line, line).iter().map(|it| it.body).collect();
            for instance in &finding.instances {
                let mut own = view.code.bodies_of(instance.function).map(|body| body.id);
                let body = match view.loops.of_seen(instance.seen) {
                    Some(found) => Some(found.body),
                    None if own.clone().any(|body| known.contains(&body)) => None,
                    None => own.next(),
                };
                let body = body.filter(|&body| self.has(body) && known.insert(body));
                starts.extend(body.map(|body| LineInBody { line, body, samples: 0, is_inlined: true }));
            }
        }
        self.lines.append(&mut starts);
        self.lines.par_sort_by_key(LineInBody::order);
        self.lines.dedup_by_key(|it| (it.line, it.body));
    }

    pub fn has(&self, body: u32) -> bool {
        self.bodies.binary_search(&body).is_ok()
    }

    /// From line `first` to line `last` of a file.
    pub fn between(&self, first: Location, last: Location) -> &[LineInBody] {
        sorted::between(&self.lines, first, last, |it| it.line)
    }
}

/// The functions in which the filter leaves a remark or a finding.
fn shown_functions(view: &View<'_>) -> HashSet<FunctionId> {
    let findings = view.findings.all().iter().filter(|finding| view.shows_finding(finding));
    let with_findings = findings.flat_map(|finding| finding.instances.iter().map(|instance| instance.function));
    let with_remarks = view.shown_remarks().map(|id| view.index[id].function);
    with_remarks.chain(with_findings).map(|function| view.code.original(function)).collect()
}

fn lines_of(view: &View<'_>, body: Body<'_>) -> Vec<LineInBody> {
    let rows = body.row_starts(&body.machine.parts).map(|address| (address, 0));
    let (mut lines, mut seen) = (Vec::new(), HashSet::default());
    for (address, samples) in rows.chain(body.samples().copied()) {
        let mut add = |location: Location, is_inlined: bool| {
            let line = location.whole_line();
            if line.has_line() && !(view.hides_external() && view.index[line.file].is_external()) {
                lines.push(LineInBody { line, body: body.id, samples, is_inlined });
            }
        };
        // All the rows of an inlined copy come through the same calls.
        let copy = body.inlined_copy_at(address);
        if samples > 0 || seen.insert(copy) {
            body.scoped_frames_at(address).into_iter().for_each(|spot| add(spot.frame.location, spot.scope.is_some()));
        } else {
            add(body.location_at(address), copy.is_some());
        }
    }
    lines.sort_unstable_by_key(|it| (it.line, it.is_inlined));
    let merged = |same: &[LineInBody]| LineInBody { samples: same.iter().map(|it| it.samples).sum(), ..same[0] };
    lines.chunk_by(|a, b| a.line == b.line).map(merged).collect()
}
