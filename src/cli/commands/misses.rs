//! Which misses `try` takes, and which hot ones it passes over.

use anyhow::{Result, bail};
use itertools::Itertools;

use crate::analysis::View;
use crate::analysis::findings::{Finding, Verdict};
use crate::analysis::rank::{RankedEntry, Setback};
use crate::analysis::reasons::Reason;
use crate::cli::source_line::SourceLine;
use crate::driver::trial::can_try;
use crate::report::text::findings::heat_text;

const USUAL_COUNT: usize = 10;

pub enum MissChoice {
    /// The first so many that have a change to try.
    Top(Option<u32>),
    All,
    At(SourceLine),
}

pub struct Misses<'a> {
    pub chosen: Vec<&'a Finding>,
    /// The hot misses that are not among them: a line for each reason to pass one over.
    pub passed_over: Vec<String>,
}

impl MissChoice {
    /// `is_for_timing`: a change to less than a measurable part of the run is not worth a build.
    pub fn misses<'a>(&self, view: &View<'a>, flags: &[String], is_for_timing: bool) -> Result<Misses<'a>> {
        let entries = view.entries();
        let listed = || entries.iter().flat_map(RankedEntry::places);
        let matters = |at_stake: Option<u64>| at_stake != Some(0) && !(is_for_timing && view.heat.is_slight(at_stake));
        let chosen: Vec<&Finding> = match self {
            Self::At(at) => {
                return Ok(Misses { chosen: misses_at(view, listed(), at, flags)?, passed_over: Vec::new() });
            }
            Self::All => {
                let own = listed().filter(|finding| view.index.is_in_project(finding.location));
                own.filter(|finding| matters(finding.hotness) && can_try(view, finding, flags)).collect()
            }
            Self::Top(count) => {
                let open = entries.iter().filter(|entry| entry.is_actionable && matters(entry.at_stake));
                let findings = open.map(|entry| entry.finding).filter(|finding| can_try(view, finding, flags));
                findings.take(count.map_or(USUAL_COUNT, |count| count as usize)).collect()
            }
        };
        let is_hot = |entry: &&RankedEntry<'_>| view.heat.whole_run.is_some() && !view.heat.is_slight(entry.at_stake);
        let is_left = |entry: &&RankedEntry<'_>| {
            entry.finding.verdict != Verdict::Done && chosen.iter().all(|it| it.number != entry.finding.number)
        };
        let left = entries.iter().filter(is_hot).filter(is_left).sorted_by_key(|it| std::cmp::Reverse(it.at_stake));
        let left = left.map(|entry| (why_passed_over(view, entry, flags), place_with_share(view, entry))).collect_vec();
        let line = |why: &str| {
            let places = left.iter().filter(|(own, _)| *own == why).map(|(_, place)| place).unique().join(", ");
            format!("passed over {places}: {why}")
        };
        let passed_over = left.iter().map(|(why, _)| *why).unique().map(line).collect();
        Ok(Misses { chosen, passed_over })
    }
}

fn why_passed_over(view: &View<'_>, entry: &RankedEntry<'_>, flags: &[String]) -> &'static str {
    match entry.setback.and_then(Setback::in_words) {
        Some(words) if !entry.is_actionable => words,
        _ if can_try(view, entry.finding, flags) => "others come first; --top takes more",
        _ => "no flag or small edit can be tried on one place alone; `optlens explain REASON` tells what helps",
    }
}

fn place_with_share(view: &View<'_>, entry: &RankedEntry<'_>) -> String {
    let (at, share) = (entry.finding.location, heat_text(view, entry.at_stake.unwrap_or(0)));
    format!("{}:{} ({}, {share})", view.index[at.file].shown_name(), at.line, reason(view, entry.finding))
}

fn reason(view: &View<'_>, finding: &Finding) -> &'static str {
    view.reason(finding.lead()).unwrap_or(Reason::Unknown).as_str()
}

fn misses_at<'a>(
    view: &View<'a>,
    listed: impl Iterator<Item = &'a Finding>,
    at: &SourceLine,
    flags: &[String],
) -> Result<Vec<&'a Finding>> {
    let lines = at.resolve(&view.index)?;
    let is_miss_here = |it: &&Finding| it.verdict != Verdict::Done && lines.contains(&it.location.whole_line());
    let (tried, others): (Vec<_>, Vec<_>) = listed.filter(is_miss_here).partition(|it| can_try(view, it, flags));
    match others.first() {
        _ if !tried.is_empty() => Ok(tried),
        Some(miss) => bail!(
            "no flag or small edit can be tried on the miss at {at}; `optlens explain {}` tells what helps",
            reason(view, miss)
        ),
        None => bail!("there is no miss at {at}; `optlens list --findings` gives the lines"),
    }
}
