//! The first screen: what was read, and what to do next.

use std::cmp::Reverse;

use anyhow::Result;
use askama::Template;
use itertools::Itertools;

use super::changes::{ChangeWriter, Headline};
use super::excerpt::{self, Excerpt};
use super::files::FileRow;
use super::gains::Gains;
use super::listing::{Html, first_within};
use super::treemap::Treemap;
use super::{Frame, hot};
use crate::analysis::findings::{Finding, Verdict};
use crate::analysis::rank::{RankedEntry, Setback};
use crate::model::{FunctionId, Location, Topic};
use crate::report::site::Site;
use crate::report::site::advice::Advice;
use crate::report::site::page_names::INDEX;
use crate::report::site::parts::Part;
use crate::report::site::rows::Row;
use crate::sources::Privacy;
use crate::support::redact::without_home;
use crate::support::wording::{clipped, counted, grouped, percent, rounds};

const FINDINGS_IN_VIEW: usize = 15;
const FINDINGS: usize = 50;
const HOT_ROWS: usize = 12;
const RELATED_PLACES: usize = 8;
const COMPILERS_REMARKS: usize = 6;
const DONE_CONTEXTS: usize = 3;
const FUNCTIONS: usize = 10;
const FILES: usize = 150;
const CHANGES: usize = 10;
const REMARKS: usize = 20;
const WARNINGS_PER_CAUSE: usize = 20;
const WARNING_LINES: usize = 200;
const LONGEST_WARNING: usize = 600;
const LONGEST_SOURCE: usize = 200;
/// For each of the page's lists.
const LIST_BYTES: usize = 300_000;
/// The findings have more, for their machine code.
const FINDINGS_BYTES: usize = 900_000;
const CODE_FILES: usize = 5;

#[derive(Template)]
#[template(path = "index.html")]
struct IndexPage<'a> {
    frame: Frame<'a>,
    /// What was read, and where hotness and machine code come from.
    sources: String,
    passed_over: Vec<String>,
    withheld_count: usize,
    withheld: Vec<(Part<'a>, &'a Privacy)>,
    warning_count: usize,
    warnings: Vec<String>,
    /// Whether the workload failed or was too short, which the warnings tell.
    is_profile_in_doubt: bool,
    /// With the first cards.
    changes: Option<(Headline, &'a [Html])>,
    gains: Option<Gains<'a>>,
    run: Option<RunSummary<'a>>,
    /// How the cards are ordered, and what their numbers are.
    order: &'static str,
    open_count: usize,
    /// What is worth trying.
    findings: &'a [Html],
    more_findings: &'a [Html],
    /// The project's other misses in code that runs.
    other_findings: &'a [Html],
    remarks: &'a [Html],
    functions: Vec<FunctionBar<'a>>,
    topics: Vec<TopicBar>,
    files: &'a [Html],
    file_count: usize,
}

struct RunSummary<'a> {
    picture: Treemap<'a>,
    rows: Vec<Html>,
    row_count: usize,
    /// The share of the rows that are not shown.
    rest: String,
}

#[derive(Template)]
#[template(path = "parts/finding.html")]
struct FindingCard<'a> {
    /// The heat, or the rank where it is an estimate.
    heat: String,
    topic: &'static str,
    /// On its share, its rounds, and why it stands behind cooler ones.
    notes: Vec<String>,
    cause: Vec<Part<'a>>,
    place: Part<'a>,
    function: Part<'a>,
    other_functions: usize,
    /// For a partial finding, some of the contexts in which it is done.
    done_in: Vec<Part<'a>>,
    source: Option<String>,
    advice: Advice,
    explanation: Option<&'a str>,
    /// The compiler's own words, each with its anchor on the page of explanations.
    said: Vec<(Vec<Part<'a>>, Option<&'a str>)>,
    excerpt: Option<Excerpt<'a>>,
    related: Vec<(Part<'a>, Vec<Part<'a>>)>,
    related_count: usize,
    id: String,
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
    let open: Vec<&RankedEntry<'_>> =
        site.entries.iter().filter(|entry| entry.finding.verdict != Verdict::Done).collect();
    let leading = || open.iter().take_while(|entry| entry.setback <= Some(Setback::Slight)).take(FINDINGS);
    let excerpts = excerpt::of_findings(site, &leading().map(|entry| entry.finding).collect::<Vec<_>>());
    let card_data: Vec<FindingCard<'_>> =
        (1..).zip(leading().zip(excerpts)).map(|(rank, (entry, excerpt))| card(site, rank, entry, excerpt)).collect();
    let cards: Vec<Html> = card_data.iter().map(Html::of).collect::<Result<_>>()?;
    let cards = first_within(&cards, FINDINGS_BYTES);
    let (cards, other_findings) = cards.split_at(leading().filter(|it| it.setback.is_none()).count().min(cards.len()));
    let (findings, more_findings) = cards.split_at(cards.len().min(FINDINGS_IN_VIEW));
    let advice_in_view: Vec<&Advice> = card_data[..findings.len()].iter().map(|card| &card.advice).collect();
    let remarks: Vec<Html> =
        hottest.iter().take(if open.is_empty() { REMARKS } else { 0 }).map(Html::of).collect::<Result<_>>()?;
    let file_rows: Vec<Html> = files.iter().take(FILES).map(Html::of).collect::<Result<_>>()?;
    let run = run_summary(site)?;
    // The run takes the first screen, and leaves the changes one line.
    let shown_in_full = site.baseline.filter(|_| run.is_none()).map(|baseline| &baseline.comparison);
    let change_cards = shown_in_full.map(|comparison| ChangeWriter { site, comparison }.cards(CHANGES, 0));
    let change_cards = change_cards.transpose()?.unwrap_or_default();
    let kept_profile = site.snapshot.reading.contents.profile.as_ref();
    let mut warnings = site.snapshot.warnings.clone();
    warnings.absorb(site.warnings.clone());
    let with_link = |(file, privacy)| (site.linker().place(Location { file, ..Location::NONE }), privacy);
    let page = IndexPage {
        frame: site.frame(INDEX, "Overview"),
        sources: format!(
            "Read {}. {} {}",
            site.snapshot.reading_summary(site.view),
            heat_source(site),
            code_source(site)
        ),
        passed_over: site
            .snapshot
            .reading
            .contents
            .passed_over
            .iter()
            .take(WARNINGS_PER_CAUSE)
            .map(|file| without_home(&file.name()).into_owned())
            .collect(),
        withheld_count: site.layout.withheld().count(),
        withheld: site.layout.withheld().take(FILES).map(with_link).collect(),
        warning_count: warnings.count(),
        is_profile_in_doubt: kept_profile.is_some_and(|it| it.is_current && !it.faults.is_empty()),
        warnings: warnings
            .summary(WARNINGS_PER_CAUSE)
            .iter()
            .take(WARNING_LINES)
            .map(|line| clipped(&without_home(line), LONGEST_WARNING).into_owned())
            .collect(),
        changes: site.baseline.map(|baseline| (Headline::of(baseline), first_within(&change_cards, LIST_BYTES))),
        order: match (site.view.heat.whole_run, site.view.heat.hottest) {
            (Some(_), _) => "by the share of the run at stake",
            (None, Some(_)) => "hottest first",
            (None, None) => "by estimate, not measured",
        },
        gains: Gains::of(site, &advice_in_view),
        run,
        open_count: open.len(),
        findings,
        more_findings,
        other_findings,
        remarks: first_within(&remarks, LIST_BYTES),
        functions: hottest_functions(site),
        topics: topics(site),
        files: first_within(&file_rows, LIST_BYTES),
        file_count: files.len(),
    };
    Ok(page.render()?)
}

fn run_summary<'a>(site: &'a Site<'a>) -> Result<Option<RunSummary<'a>>> {
    let all = site.view.hot_rows();
    if all.is_empty() {
        return Ok(None);
    }
    let (shown, rest) = all.split_at(all.len().min(HOT_ROWS));
    let rest = site.view.heat.label(Some(rest.iter().map(|row| row.samples).sum()));
    Ok(Some(RunSummary { picture: Treemap::of(site), rows: hot::rows(site, shown)?, row_count: all.len(), rest }))
}

fn heat_source(site: &Site<'_>) -> String {
    match (&site.snapshot.profile, site.view.heat.hottest) {
        (Some(profile), _) => format!(
            "Hotness comes from the {}: {} of {} fall in the build's code or in what that calls. It is shown as a share of the whole run{}.",
            profile.source,
            percent(profile.share(profile.matched)),
            grouped(profile.samples),
            if profile.omits_kernel { ", without the kernel" } else { "" },
        ),
        (None, Some(_)) if site.view.heat.is_sampled => {
            "Hotness comes from the samples of a profile, saved with the remarks. It is shown as a share of the hottest remark's.".to_owned()
        }
        (None, Some(hottest)) => {
            format!(
                "Hotness comes from the compiler's profile, as a share of the hottest remark's count ({}).",
                grouped(hottest)
            )
        }
        (None, None) => "The records have no hotness, so the order is an estimate.".to_owned(),
    }
}

/// The sentence names no folders, since a report gets published.
fn code_source(site: &Site<'_>) -> String {
    let paths = Vec::from_iter(site.view.code.files().into_keys());
    if paths.is_empty() {
        return "No machine code was read, so the findings rest on the compiler's records alone. \
                To check them against the code, name the program or its objects with --binary."
            .to_owned();
    }
    let mut names = paths.iter().take(CODE_FILES).map(|path| path.file_name().unwrap_or_default().to_string_lossy());
    let more = (paths.len() > CODE_FILES).then(|| format!(" and {}", counted(paths.len() - CODE_FILES, "more file")));
    format!("Machine code comes from {}{}.", names.join(", "), more.unwrap_or_default())
}

fn card<'a>(site: &'a Site<'a>, rank: usize, entry: &RankedEntry<'a>, excerpt: Option<Excerpt<'a>>) -> FindingCard<'a> {
    let (view, linker, finding) = (site.view, site.linker(), entry.finding);
    let notes = [
        entry.share_note().map(|note| format!("{} {note}", view.heat.label(entry.at_stake))),
        view.rounds(finding).map(rounds),
        entry.setback.and_then(Setback::in_words).map(str::to_owned),
    ];
    FindingCard {
        heat: if entry.at_stake.is_some() { view.heat.label(entry.at_stake) } else { format!("#{rank}") },
        topic: finding.topic.as_str(),
        notes: notes.into_iter().flatten().collect(),
        cause: linker.cause(finding),
        place: linker.finding_place(finding),
        function: linker.function(finding.lead().function),
        other_functions: finding.functions_where(false).count() - 1,
        done_in: finding.functions_where(true).take(DONE_CONTEXTS).map(|function| linker.function(function)).collect(),
        source: site.layout.quoted_line(finding.location, LONGEST_SOURCE),
        advice: site.advice(finding, finding.lead()),
        explanation: site.explanation_of_finding(finding),
        said: compilers_words(site, finding),
        excerpt,
        related: entry
            .repeats
            .iter()
            .take(RELATED_PLACES)
            .map(|repeat| (linker.finding_place(repeat), linker.cause(repeat)))
            .collect(),
        related_count: entry.repeats.len(),
        id: view.findings.id(finding),
    }
}

fn compilers_words<'a>(site: &'a Site<'a>, finding: &Finding) -> Vec<(Vec<Part<'a>>, Option<&'a str>)> {
    let (index, lead) = (site.index, finding.lead());
    let in_context = finding.evidence.iter().copied().filter(|&id| index[id].function == lead.function);
    let remarks = lead.remark.into_iter().chain(in_context).unique_by(|&id| (index[id].ty, index[id].location));
    let words = |id| (site.linker().message(index.leading_pieces(&index[id])), site.explanation_of(Some(id)));
    remarks.take(COMPILERS_REMARKS).map(words).collect()
}

/// By each function's hottest remark, where no profile tells where the run goes.
fn hottest_functions<'a>(site: &'a Site<'a>) -> Vec<FunctionBar<'a>> {
    let (view, index) = (site.view, site.index);
    let mut heat = vec![0; index.functions().all().len()];
    for id in view.shown_remarks().take_while(|_| site.has_hotness() && view.hot_rows().is_empty()) {
        let known = &mut heat[index[id].function.index()];
        *known = view.hotness(id).unwrap_or(0).max(*known);
    }
    let mut ranked: Vec<(u64, FunctionId)> =
        heat.into_iter().zip(index.functions().ids()).filter(|(heat, _)| *heat > 0).collect();
    ranked.sort_by_key(|&(heat, function)| (Reverse(heat), function));
    let bar = |&(heat, function): &(u64, FunctionId)| FunctionBar {
        name: site.linker().function(function),
        label: view.heat.label(Some(heat)),
        width: (100.0 * heat as f64 / ranked[0].0 as f64).ceil() as u32,
    };
    ranked.iter().take(FUNCTIONS).map(bar).collect()
}

/// A finding counts under the topic of the place that leads it, so that the topics add up to the total.
fn topics(site: &Site<'_>) -> Vec<TopicBar> {
    let bar = |topic: &Topic| {
        let leaders = site.entries.iter().map(|entry| entry.finding).filter(|it| it.topic == *topic).collect_vec();
        let done = leaders.iter().filter(|finding| finding.verdict == Verdict::Done).count() as u64;
        let missed = leaders.len() as u64 - done;
        Some(TopicBar { topic: topic.as_str(), done, missed, done_width: (100 * done).checked_div(done + missed)? })
    };
    Topic::ALL.iter().filter_map(bar).collect()
}
