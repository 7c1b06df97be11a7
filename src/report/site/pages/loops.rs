//! The project's loops, hottest first.

use std::cmp::Reverse;

use anyhow::Result;
use askama::Template;
use itertools::Itertools;

use super::Frame;
use super::listing::{self, Html, Pager};
use crate::analysis::findings::{Finding, LoopState, Verdict};
use crate::analysis::reasons::Reason;
use crate::model::Basis;
use crate::report::site::Site;
use crate::report::site::page_names::LOOPS;
use crate::report::site::parts::Part;
use crate::report::site::sink::Output;
use crate::support::wording::{counted, grouped};

const LONGEST_SOURCE: usize = 120;

#[derive(Template)]
#[template(path = "loops.html")]
struct LoopsPage<'a> {
    frame: &'a Frame<'a>,
    rows: &'a [Html],
    pager: Pager<'a>,
    summary: &'a str,
    /// Absent without hotness.
    heat_heading: Option<&'static str>,
    is_sampled: bool,
    has_code: bool,
}

#[derive(Template)]
#[template(path = "parts/loop.html")]
struct LoopRow<'a> {
    heat: Option<String>,
    place: Part<'a>,
    function: Part<'a>,
    other_functions: usize,
    source: Option<String>,
    form: &'static str,
    vector_bits: Option<u16>,
    reason: Option<&'static str>,
    cause: Vec<Part<'a>>,
    /// Whether it rests on records, though other loops have code.
    lacks_code: bool,
    code_view: Option<String>,
}

pub fn write(site: &Site<'_>, output: &Output<'_>) -> Result<()> {
    let view = site.view;
    let is_shown = |finding: &&Finding| {
        !finding.is_echo && site.index.is_in_project(finding.location) && view.shows_finding(finding)
    };
    let findings = view.findings.all().iter().filter(is_shown);
    let mut loops: Vec<_> = findings.filter_map(|finding| Some((finding, finding.lead().loop_state()?))).collect();
    loops.sort_by_key(|(it, _)| (Reverse(it.hotness), it.fixability, Reverse(view.ranking.estimate(it))));

    let is_sampled = view.heat.whole_run.is_some();
    let heat_heading = view.heat.hottest.map(|_| if is_sampled { "Share of run" } else { "Hotness" });
    let rows: Vec<Html> = loops.iter().map(|(finding, state)| Html::of(&row(site, finding, state))).try_collect()?;
    let (summary, has_code) = (&summary(&loops), site.snapshot.has_code());
    let frame = &site.frame(LOOPS, "Loops");
    listing::write(LOOPS, &rows, output, |rows, pager| {
        LoopsPage { frame, rows, pager, summary, heat_heading, is_sampled, has_code }.render()
    })
}

fn form_of(finding: &Finding, state: &LoopState) -> &'static str {
    if finding.verdict == Verdict::Partial { "mixed" } else { state.form.as_str() }
}

fn summary(loops: &[(&Finding, &LoopState)]) -> String {
    let counts = loops.iter().counts_by(|(finding, state)| form_of(finding, state));
    let forms = [
        ("vector", "vector"),
        ("scalar", "scalar"),
        ("mixed", "mixed"),
        ("call", "made a call"),
        ("gone", "unrolled or gone"),
    ];
    let mut told =
        forms.iter().filter_map(|(form, words)| Some(format!("{} {words}", grouped(*counts.get(form)? as u64))));
    format!("{}: {}", counted(loops.len(), "loop"), told.join(", "))
}

fn row<'a>(site: &'a Site<'a>, finding: &'a Finding, state: &LoopState) -> LoopRow<'a> {
    let (view, linker, lead) = (site.view, site.linker(), finding.lead());
    LoopRow {
        heat: view.heat.hottest.map(|_| view.heat.label(finding.hotness)),
        place: linker.finding_place(finding),
        function: linker.function(lead.function),
        other_functions: finding.functions().count() - 1,
        source: site.layout.quoted_line(finding.location, LONGEST_SOURCE),
        form: form_of(finding, state),
        vector_bits: finding.instances.iter().filter_map(|instance| instance.fate().vector_bits()).max(),
        reason: view.reason(lead).map(Reason::as_str),
        cause: linker.cause(finding),
        lacks_code: site.snapshot.has_code() && lead.basis() != Basis::Code,
        code_view: site.link_to_finding_code(finding, lead),
    }
}
