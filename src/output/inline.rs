//! `optlens inline`.

use std::cmp::Reverse;
use std::io::{self, Write};

use regex::Regex;
use serde::Serialize;

use super::{Place, json_line, place_text, table};
use crate::analysis::Analysis;
use crate::analysis::inlining::{Observation, Outcome, Site, raw};
use crate::build::Build;
use crate::callees::{Callee, callees, likely_definition};
use crate::model::Location;
use crate::wording::{grouped, one_line};

const CSV_COLUMNS: &[&str] = &[
    "callee",
    "callee_name",
    "file",
    "line",
    "inlined",
    "not_inlined",
    "fully_inlined",
    "emitted",
    "copies",
    "inlined_bytes",
    "own_inlined_bytes",
];

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Order {
    Name,
    /// The share of calls inlined, lowest first
    Percent,
    /// The number of calls that remain
    Calls,
    /// The heat of the calls that remain
    Hotness,
    /// The bytes of inlined copies (needs --binary)
    Bytes,
}

pub struct Query {
    pub all: bool,
    pub defined_in: Option<Regex>,
    pub callee: Option<Regex>,
    pub at_most_percent: f64,
    pub order: Order,
    pub verbose: bool,
}

/// Public: fields may be added, never changed.
#[derive(Serialize)]
struct CalleeJson<'a> {
    callee: &'a str,
    callee_name: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
    inlined: usize,
    not_inlined: usize,
    fully_inlined: bool,
    emitted: Option<bool>,
    copies: Option<u64>,
    inlined_bytes: Option<u64>,
    own_inlined_bytes: Option<u64>,
    sites: Vec<SiteJson<'a>>,
}

#[derive(Serialize)]
struct SiteJson<'a> {
    caller: &'a str,
    caller_name: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
    decision: &'static str,
    target: &'static str,
    impact: &'static str,
    reason: &'a str,
    observation: &'static str,
    description: &'static str,
    cost: Option<i64>,
    threshold: Option<i64>,
    hotness: Option<u64>,
}

impl Query {
    fn admits_definition(&self, analysis: &Analysis, definition: Location) -> bool {
        let file = &analysis.index[definition.file];
        match &self.defined_in {
            Some(pattern) => definition.has_file() && pattern.is_match(&file.name),
            // Whoever names a callee wants it, wherever it is from.
            None => self.all || self.callee.is_some() || (definition.has_file() && !file.external),
        }
    }

    pub fn run<'a>(&self, build: &'a Build) -> Vec<Callee<'a>> {
        let mut callees = callees(build, |definition| self.admits_definition(&build.analysis, definition));
        callees.retain(|callee| {
            let is_named = self.callee.as_ref().map(|pattern| callee.matches(pattern));
            let was_seen = |site: &&Site| site.observation != Observation::NoDefinition;
            let has_body = callee.definition.has_line()
                || callee.copies.is_some_and(|copies| copies.count > 0)
                || callee.sites().iter().any(was_seen);
            is_named.unwrap_or(has_body) && callee.percent() <= self.at_most_percent
        });
        callees.sort_by(|a, b| a.name.cmp(&b.name));
        match self.order {
            Order::Name => {}
            Order::Percent => callees.sort_by(|a, b| a.percent().total_cmp(&b.percent())),
            Order::Calls => callees.sort_by_key(|callee| Reverse(callee.not_inlined())),
            Order::Hotness => callees.sort_by_cached_key(|callee| Reverse(callee.remaining_hotness())),
            Order::Bytes => callees.sort_by_key(|callee| Reverse(callee.copies.map(|copies| copies.bytes))),
        }
        callees
    }
}

fn to_json<'a>(analysis: &'a Analysis, callee: &'a Callee<'_>) -> CalleeJson<'a> {
    let index = &analysis.index;
    let site = |site: &&Site| {
        let facts = site.observation.facts();
        SiteJson {
            caller: index.symbol(site.caller),
            caller_name: index.name(site.caller).full(),
            place: Place::of(index, site.location),
            decision: site.decision.as_str(),
            target: facts.target.as_str(),
            impact: facts.impact.as_str(),
            reason: site.reason(index),
            observation: facts.id,
            description: facts.description,
            cost: site.cost(index),
            threshold: site.threshold(index),
            hotness: site.hotness,
        }
    };
    let definition = Place::of(index, callee.definition);
    CalleeJson {
        callee: callee.symbol,
        callee_name: &callee.name,
        file: definition.file,
        line: definition.line,
        inlined: callee.inlined(),
        not_inlined: callee.not_inlined(),
        fully_inlined: callee.summary.as_ref().is_some_and(|summary| summary.is_fully_inlined()),
        emitted: callee.summary.as_ref().and_then(|summary| summary.emitted),
        copies: callee.copies.map(|copies| copies.count),
        inlined_bytes: callee.copies.map(|copies| copies.bytes),
        own_inlined_bytes: callee.copies.map(|copies| copies.own_bytes),
        sites: callee.sites().iter().map(site).collect(),
    }
}

pub fn jsonl(analysis: &Analysis, callees: &[Callee<'_>], out: &mut dyn Write) -> io::Result<()> {
    callees.iter().try_for_each(|callee| json_line(out, &to_json(analysis, callee)))
}

pub fn csv(analysis: &Analysis, callees: &[Callee<'_>], out: &mut dyn Write) -> io::Result<()> {
    table::write_csv(out, CSV_COLUMNS, callees.iter().map(|callee| to_json(analysis, callee)))
}

pub fn text(analysis: &Analysis, callees: &[Callee<'_>], verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    let index = &analysis.index;
    for callee in callees {
        let total = callee.inlined() + callee.not_inlined();
        write!(out, "{}  {:.1}% {}/{total}", one_line(&callee.name), callee.percent(), callee.inlined())?;
        if let Some(copies) = callee.copies {
            write!(
                out,
                "  copies {}, bytes {} ({} its own)",
                grouped(copies.count),
                grouped(copies.bytes),
                grouped(copies.own_bytes)
            )?;
        }
        let Some(summary) = callee.summary.as_ref().filter(|_| verbose) else {
            writeln!(out)?;
            continue;
        };
        writeln!(out, "  ({})", summary.extent().as_str())?;
        for site in &summary.sites {
            let verdict = if site.outcome == Outcome::Inlined { "inlined into" } else { "not inlined into" };
            let hotness = site.hotness.map(|hotness| format!(", hotness {hotness}")).unwrap_or_default();
            let said = format!(
                "{verdict} {}: {} [{}{hotness}]",
                index.name(site.caller).short(),
                site.explanation(index),
                site.decision.as_str()
            );
            writeln!(out, "  {}: {}", place_text(index, site.location), one_line(&said))?;
        }
    }
    Ok(())
}

pub fn raw_text(analysis: &Analysis, query: &Query, out: &mut dyn Write) -> io::Result<()> {
    let index = &analysis.index;
    let mut counts: Vec<_> = raw::count_records(analysis).into_iter().collect();
    counts.retain(|(_, count)| {
        count.percent() <= query.at_most_percent
            && count.callee.is_some_and(|callee| {
                query.admits_definition(analysis, likely_definition(analysis, callee))
                    && query.callee.as_ref().is_none_or(|pattern| index.function_matches(callee, pattern))
            })
    });
    match query.order {
        Order::Percent => counts.sort_by(|a, b| a.1.percent().total_cmp(&b.1.percent())),
        Order::Calls => counts.sort_by_key(|(_, count)| Reverse(count.refused)),
        Order::Hotness => counts
            .sort_by_cached_key(|(_, count)| Reverse(count.remarks.iter().map(|(id, _)| index[*id].hotness()).max())),
        Order::Name | Order::Bytes => {}
    }
    for (symbol, count) in counts {
        writeln!(
            out,
            "{}  {:.1}% {}/{}",
            one_line(symbol),
            count.percent(),
            count.inlined,
            count.inlined + count.refused
        )?;
        for &(id, caller) in count.remarks.iter().filter(|_| query.verbose) {
            let line = format!(
                "  {} {} {} {}",
                &index[index[id].symbol],
                index.type_of(id).name,
                index.file_name(caller).unwrap_or("?"),
                caller.line
            );
            (0..index[id].count).try_for_each(|_| writeln!(out, "{}", one_line(&line)))?;
        }
    }
    Ok(())
}
