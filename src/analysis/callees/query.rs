//! Which callees `optlens inline` lists, and in which order.

use std::cmp::Reverse;

use rayon::prelude::*;
use regex::Regex;

use super::{callees, likely_definition};
use crate::analysis::View;
use crate::analysis::function_matches;
use crate::analysis::inlining::raw::{self, RawCount};
use crate::analysis::inlining::{CallSite, CalleeSummary, Observation};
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
    /// The bytes of inlined copies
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
    fn admits_definition(&self, view: &View<'_>, definition: Location) -> bool {
        let file = &view.index[definition.file];
        match &self.defined_in {
            Some(pattern) => definition.has_file() && pattern.is_match(&file.name),
            // A callee that is asked for by name is listed wherever it is defined.
            None => self.all || self.callee.is_some() || (definition.has_file() && !file.is_external()),
        }
    }

    pub fn run<'a>(&self, view: &'a View<'a>) -> Vec<CalleeSummary<'a>> {
        let index = &view.index;
        let is_wanted = |summary: &CalleeSummary<'_>| {
            let is_named = self.callee.as_ref().map(|pattern| function_matches(index, summary.callee, pattern));
            let was_seen = |site: &&CallSite| site.observation != Observation::NoDefinition;
            let has_body = index[summary.callee].definition.has_line()
                || summary.has_copies()
                || summary.sites.iter().any(was_seen);
            is_named.unwrap_or(has_body) && summary.percent() <= self.at_most_percent
        };
        let admitted = callees(view, |definition| self.admits_definition(view, definition));
        let mut callees: Vec<_> = admitted.filter(is_wanted).collect();
        callees.sort_by_key(|summary| index.name(summary.callee).full());
        match self.order {
            Order::Name => {}
            Order::Percent => callees.sort_by(|a, b| a.percent().total_cmp(&b.percent())),
            Order::Calls => callees.sort_by_key(|callee| Reverse(callee.not_inlined)),
            Order::Hotness => callees.sort_by_cached_key(|callee| Reverse(callee.remaining_hotness())),
            Order::Bytes => callees.sort_by_key(|callee| Reverse(callee.copies.map(|copies| copies.bytes))),
        }
        callees
    }

    /// The same choice and order over plain counts of records.
    pub fn run_raw<'a>(&self, view: &'a View<'a>) -> Vec<(&'a str, RawCount)> {
        let index = &view.index;
        let mut counts: Vec<_> = raw::count_records(view).into_iter().collect();
        counts.retain(|(_, count)| {
            count.percent() <= self.at_most_percent
                && count.callee.is_some_and(|callee| {
                    self.admits_definition(view, likely_definition(view, callee))
                        && self.callee.as_ref().is_none_or(|pattern| function_matches(index, callee, pattern))
                })
        });
        match self.order {
            Order::Percent => counts.sort_by(|a, b| a.1.percent().total_cmp(&b.1.percent())),
            Order::Calls => counts.sort_by_key(|(_, count)| Reverse(count.refused)),
            Order::Hotness => counts.sort_by_cached_key(|(_, count)| {
                Reverse(count.remarks.iter().map(|(id, _)| view.heat.own(index, *id)).max())
            }),
            Order::Name | Order::Bytes => {}
        }
        counts
    }
}
