//! The first screen: what was read, and what to do next.

use std::cmp::Reverse;

use anyhow::Result;
use askama::Template;

use super::files::FileRow;
use super::listing::{Html, first_within};
use super::{Frame, changes};
use crate::analysis::findings::{Entry, Finding, Verdict};
use crate::model::{FunctionId, Kind, Role, Topic};
use crate::site::Site;
use crate::site::page_names::INDEX;
use crate::site::parts::{Part, prose};
use crate::site::rows::Row;
use crate::wording::{clipped, counted, grouped, percent};

const FINDINGS_IN_VIEW: usize = 15;
const FINDINGS: usize = 50;
const RELATED_PLACES: usize = 8;
const FUNCTIONS: usize = 10;
const FILES: usize = 150;
const CHANGES: usize = 10;
const REMARKS: usize = 20;
const WARNINGS_PER_CAUSE: usize = 20;
/// For each of the page's lists.
const LIST_BYTES: usize = 300_000;

#[derive(Template)]
#[template(path = "index.html")]
struct IndexPage<'a> {
    frame: Frame<'a>,
    reading: String,
    heat_source: String,
    has_hotness: bool,
    passed_over: Vec<String>,
    warning_count: usize,
    warnings: Vec<String>,
    /// The summary and the first cards.
    changes: Option<(String, &'a [Html])>,
    open_count: usize,
    findings: &'a [Html],
    more_findings: &'a [Html],
    remarks: &'a [Html],
    functions: Vec<FunctionBar<'a>>,
    topics: Vec<TopicBar>,
    files: &'a [Html],
    file_count: usize,
}

#[derive(Template)]
#[template(path = "parts/finding.html")]
struct FindingCard<'a> {
    /// The heat, or the rank where it is an estimate.
    heat: String,
    topic: &'static str,
    cause: Vec<Part<'a>>,
    place: Part<'a>,
    function: Part<'a>,
    other_functions: usize,
    source: Option<String>,
    advice: Vec<Part<'a>>,
    caution: Vec<Part<'a>>,
    explanation: Option<&'a str>,
    related: Vec<(Part<'a>, Vec<Part<'a>>)>,
    related_count: usize,
}

struct FunctionBar<'a> {
    name: Part<'a>,
    label: String,
    /// Of 100.
    width: u32,
}

struct TopicBar {
    topic: &'static str,
    done: u64,
    missed: u64,
    /// Of 100.
    done_width: u64,
}

pub fn render(site: &Site<'_>, files: &[FileRow<'_>], hottest: &[Row<'_>]) -> Result<String> {
    let open: Vec<&Entry<'_>> = site.entries.iter().filter(|entry| entry.finding.verdict != Verdict::Done).collect();
    let cards: Vec<Html> = (1..)
        .zip(open.iter().take(FINDINGS))
        .map(|(rank, entry)| Html::of(&card(site, rank, entry)))
        .collect::<Result<_>>()?;
    let cards = first_within(&cards, LIST_BYTES);
    let (findings, more_findings) = cards.split_at(cards.len().min(FINDINGS_IN_VIEW));
    let remarks: Vec<Html> =
        hottest.iter().take(if open.is_empty() { REMARKS } else { 0 }).map(Html::of).collect::<Result<_>>()?;
    let file_rows: Vec<Html> = files.iter().take(FILES).map(Html::of).collect::<Result<_>>()?;
    let change_cards =
        site.comparison.map(|comparison| changes::cards(site, comparison, CHANGES)).transpose()?.unwrap_or_default();
    let mut warnings = site.build.warnings.clone();
    warnings.absorb(site.warnings.clone());
    let page = IndexPage {
        frame: site.frame(INDEX, "Overview"),
        reading: site.build.reading_summary(),
        heat_source: heat_source(site),
        has_hotness: site.analysis.heat.hottest.is_some(),
        passed_over: site.build.reading.passed_over.iter().take(WARNINGS_PER_CAUSE).map(|file| file.name()).collect(),
        warning_count: warnings.count(),
        warnings: warnings
            .summary(WARNINGS_PER_CAUSE)
            .iter()
            .take(200)
            .map(|line| clipped(line, 600).into_owned())
            .collect(),
        changes: site.comparison.map(|comparison| (comparison.summary(), first_within(&change_cards, LIST_BYTES))),
        open_count: open.len(),
        findings,
        more_findings,
        remarks: first_within(&remarks, LIST_BYTES),
        functions: hottest_functions(site),
        topics: topics(site),
        files: first_within(&file_rows, LIST_BYTES),
        file_count: files.len(),
    };
    Ok(page.render()?)
}

fn heat_source(site: &Site<'_>) -> String {
    match (&site.build.profile, site.analysis.heat.hottest) {
        (Some(profile), _) => format!(
            "Hotness comes from the samples in {}: {} of {} fall in files that have records. It is shown as a share of the hottest remark's.",
            profile.path.file_name().unwrap_or_default().display(),
            percent(profile.share(profile.matched)),
            counted(profile.samples as usize, "sample"),
        ),
        (None, Some(_)) if site.index.hotness_sources().samples => {
            "Hotness comes from the samples of a profile, saved with the remarks.".to_owned()
        }
        (None, Some(hottest)) => {
            format!(
                "Hotness comes from the compiler's profile, as a share of the hottest remark's count ({}).",
                grouped(hottest)
            )
        }
        (None, None) => {
            "The records have no hotness, so the order is an estimate. For a measured one, add --profile perf.data."
                .to_owned()
        }
    }
}

fn card<'a>(site: &'a Site<'a>, rank: usize, entry: &Entry<'a>) -> FindingCard<'a> {
    let (analysis, linker, finding) = (site.analysis, site.linker(), entry.finding);
    let cause = |finding: &Finding| linker.message(analysis.cause(finding).0.into_iter());
    let caution = analysis
        .explanation(finding.lead())
        .and_then(|entry| entry.caution.as_deref())
        .filter(|_| analysis.fix_changes_meaning(finding.lead()));
    FindingCard {
        heat: if finding.hotness.is_some() { analysis.heat.label(finding.hotness) } else { format!("#{rank}") },
        topic: finding.topic.as_str(),
        cause: cause(finding),
        place: linker.place(finding.location),
        function: linker.function(finding.lead().function),
        other_functions: finding.functions().count() - 1,
        source: site.layout.source_line(finding.location).map(|line| clipped(line.trim(), 200).into_owned()),
        advice: prose(analysis.advice(finding.lead())),
        caution: caution.map(prose).unwrap_or_default(),
        explanation: site.explanations[site.index[finding.lead().remark].ty.index()].as_deref(),
        related: entry
            .repeats
            .iter()
            .take(RELATED_PLACES)
            .map(|repeat| (linker.place(repeat.location), cause(repeat)))
            .collect(),
        related_count: entry.repeats.len(),
    }
}

/// By samples where there is a profile, else by each function's hottest remark.
fn hottest_functions<'a>(site: &'a Site<'a>) -> Vec<FunctionBar<'a>> {
    let (analysis, index) = (site.analysis, site.index);
    let sampled = site.build.profile.as_ref().filter(|profile| !profile.by_function.is_empty());
    let mut heat = vec![0; index.functions().all().len()];
    for id in analysis.shown_remarks().take_while(|_| analysis.heat.hottest.is_some()) {
        let function = index[id].function;
        let hotness = sampled.map_or(analysis.hotness(id), |profile| profile.by_function.get(&function).copied());
        heat[function.index()] = hotness.unwrap_or(0).max(heat[function.index()]);
    }
    let mut ranked: Vec<(u64, FunctionId)> =
        heat.into_iter().zip(index.functions().ids()).filter(|(heat, _)| *heat > 0).collect();
    ranked.sort_by_key(|&(heat, function)| (Reverse(heat), function));
    let bar = |&(heat, function): &(u64, FunctionId)| {
        let share = sampled.map_or(analysis.heat.percent(heat), |profile| profile.share(heat));
        FunctionBar {
            name: site.linker().function(function),
            label: percent(share),
            width: (100.0 * heat as f64 / ranked[0].0 as f64).ceil() as u32,
        }
    };
    ranked.iter().take(FUNCTIONS).map(bar).collect()
}

/// Findings where a topic has both verdicts; loads have no finding when they succeed, so their remarks stand in.
fn topics(site: &Site<'_>) -> Vec<TopicBar> {
    let (analysis, index) = (site.analysis, site.index);
    let mut counts = [[0u64; 2]; Topic::ALL.len()];
    for finding in
        analysis.findings().all().iter().filter(|finding| finding.is_listed() && analysis.shows_finding(finding))
    {
        counts[finding.topic as usize][usize::from(finding.verdict != Verdict::Done)] += 1;
    }
    for ty in analysis.shown_remarks().map(|id| index.type_of(id)) {
        let is_uncounted = ty.role == Role::Informative && matches!(ty.topic, Topic::Memory | Topic::Other);
        if is_uncounted && ty.kind.broad() != Kind::Analysis {
            counts[ty.topic as usize][usize::from(ty.kind != Kind::Passed)] += 1;
        }
    }
    let bar = |(topic, [done, missed]): (&Topic, [u64; 2])| {
        Some(TopicBar { topic: topic.as_str(), done, missed, done_width: (100 * done).checked_div(done + missed)? })
    };
    Topic::ALL.iter().zip(counts).filter_map(bar).collect()
}
