//! Which callees `optlens inline` lists, and in which order.

use std::cmp::Reverse;

use regex::Regex;

use super::{Callee, callees, likely_definition};
use crate::analysis::Analysis;
use crate::analysis::inlining::raw::{self, RawCount};
use crate::analysis::inlining::{Observation, Site};
use crate::build::Build;
use crate::model::Location;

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
            let is_named = self.callee.as_ref().map(|pattern| callee.matches(&build.analysis.index, pattern));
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

    /// The same choice and order over plain counts of records.
    pub fn run_raw<'a>(&self, analysis: &'a Analysis) -> Vec<(&'a str, RawCount)> {
        let index = &analysis.index;
        let mut counts: Vec<_> = raw::count_records(analysis).into_iter().collect();
        counts.retain(|(_, count)| {
            count.percent() <= self.at_most_percent
                && count.callee.is_some_and(|callee| {
                    self.admits_definition(analysis, likely_definition(analysis, callee))
                        && self.callee.as_ref().is_none_or(|pattern| index.function_matches(callee, pattern))
                })
        });
        match self.order {
            Order::Percent => counts.sort_by(|a, b| a.1.percent().total_cmp(&b.1.percent())),
            Order::Calls => counts.sort_by_key(|(_, count)| Reverse(count.refused)),
            Order::Hotness => counts.sort_by_cached_key(|(_, count)| {
                Reverse(count.remarks.iter().map(|(id, _)| index[*id].hotness()).max())
            }),
            Order::Name | Order::Bytes => {}
        }
        counts
    }
}
