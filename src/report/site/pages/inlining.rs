//! The callees, ranked by the calls that remain, and by the bytes of their copies where a binary was read.

use std::cmp::Reverse;

use anyhow::Result;
use askama::Template;
use itertools::Itertools;
use rayon::prelude::*;

use super::Frame;
use super::listing::{self, Html, Pager};
use super::table::{self, Key, TableRow};
use crate::analysis::callees::callees;
use crate::analysis::code::Copies;
use crate::analysis::inlining::{CallResult, CallSite, CalleeSummary, Observation};
use crate::report::site::Site;
use crate::report::site::page_names::INLINING;
use crate::report::site::parts::Part;
use crate::report::site::sink::Output;
use crate::support::wording::{clipped, grouped};

const SITES_PER_CALLEE: usize = 6;
/// Scripts reach the others by search and by sorting.
const MOST_WRITTEN_CALLEES: usize = 3000;
const HIGHLIGHTS: usize = 10;
/// Of a full name. The rest is mostly the parameters of parameters.
const SEARCHED_BYTES: usize = 200;

#[derive(Template, Hash)]
#[template(path = "parts/callee.html")]
struct CalleeRow<'a> {
    name: &'a str,
    full_name: &'a str,
    /// What tells it from the other instances of its template.
    variant: &'a str,
    page: String,
    definition: Option<Part<'a>>,
    is_external: bool,
    /// Of all calls that remain.
    hotness: Option<u64>,
    /// Absent in a report without hotness.
    heat: Option<String>,
    inlined: usize,
    remaining: usize,
    verdict: &'static str,
    copies: Option<Copies>,
    sites: Vec<SiteRow<'a>>,
    more_sites: usize,
}

impl TableRow for CalleeRow<'_> {
    fn words(&self) -> String {
        let (full_name, place) = (clipped(self.full_name, SEARCHED_BYTES), self.definition.as_ref().map(Part::text));
        let owner = if self.is_external { "external" } else { "" };
        [self.name, &*full_name, self.variant, place.unwrap_or_default(), owner, self.verdict].join(" ")
    }

    fn keys(&self) -> Vec<Key> {
        let heat = self.heat.as_ref().map(|_| self.hotness.unwrap_or(0));
        let copies = self.copies.into_iter().flat_map(|copies| [copies.count, copies.bytes, copies.own_bytes]);
        let figures = heat.into_iter().chain([self.remaining as u64, self.inlined as u64]).chain(copies);
        [Key::Name(self.name.to_owned())].into_iter().chain(figures.map(Key::Figure)).collect()
    }
}

#[derive(Hash)]
struct SiteRow<'a> {
    is_inlined: bool,
    place: Part<'a>,
    caller: Part<'a>,
    heat: String,
    explanation: String,
}

#[derive(Template)]
#[template(path = "inlining.html")]
struct InliningPage<'a> {
    frame: &'a Frame<'a>,
    callees: &'a [Html],
    pager: Pager<'a>,
    total: String,
    /// How many the pages hold, where that is not all.
    written: Option<String>,
    shards: usize,
    has_copies: bool,
    /// Callees that only LTO or a move into a header would let be inlined.
    across_units: &'a [Html],
    largest: &'a [Html],
}

pub fn write(site: &Site<'_>, output: &Output<'_>) -> Result<()> {
    let mut callees = callees(site.view, |_| true);
    callees.par_sort_by_cached_key(|callee| {
        let heat = callee.remaining_hotness().unwrap_or(0);
        let counts = (callee.not_inlined, callee.inlined);
        (has_no_body(site, callee), callee.not_inlined == 0, Reverse(heat), is_external(site, callee), Reverse(counts))
    });
    let shards = table::write(INLINING, &callees, |callee| row(site, callee), output)?;
    let html = |callee: &CalleeSummary<'_>| Html::of(&row(site, callee));
    let written: Vec<Html> = callees.par_iter().take(MOST_WRITTEN_CALLEES).map(html).collect::<Result<_>>()?;

    let is_across_units = |callee: &CalleeSummary<'_>| {
        let obstacle = callee.main_obstacle();
        let had_lto = callee.sites.first().is_some_and(|call| call.was_not_imported(site.index));
        obstacle == Some(Observation::NoDefinition)
            && !had_lto
            && callee.remaining_hotness() != Some(0)
            && !is_external(site, callee)
    };
    let across_units = callees.iter().filter(|callee| is_across_units(callee));
    let across_units: Vec<Html> = across_units.take(HIGHLIGHTS).map(html).try_collect()?;
    let with_copies = callees.iter().filter(|callee| callee.has_copies());
    let by_bytes = with_copies.sorted_by_key(|callee| Reverse(callee.copies.map(|copies| copies.bytes)));
    let largest: Vec<Html> = by_bytes.take(HIGHLIGHTS).map(html).try_collect()?;

    let frame = &site.frame(INLINING, "Inlining");
    listing::write(INLINING, &written, output, |items, pager| {
        let is_first = std::ptr::eq(items.as_ptr(), written.as_ptr());
        let page = InliningPage {
            frame,
            callees: items,
            pager,
            total: grouped(callees.len() as u64),
            written: (written.len() < callees.len()).then(|| grouped(written.len() as u64)),
            shards,
            has_copies: callees.iter().any(|callee| callee.copies.is_some()),
            across_units: if is_first { &across_units } else { &[] },
            largest: if is_first { &largest } else { &[] },
        };
        page.render()
    })
}

/// Such as `memcpy`: nothing that the project does would get it inlined.
fn has_no_body(site: &Site<'_>, callee: &CalleeSummary<'_>) -> bool {
    !site.index[callee.callee].definition.has_line()
        && callee.inlined == 0
        && callee.copies.is_none_or(|copies| copies.count == 0)
}

fn is_external(site: &Site<'_>, callee: &CalleeSummary<'_>) -> bool {
    has_no_body(site, callee) || site.index[site.index[callee.callee].definition.file].is_external()
}

fn row<'a>(site: &'a Site<'a>, callee: &CalleeSummary<'_>) -> CalleeRow<'a> {
    let (linker, heat) = (site.linker(), &site.view.heat);
    let site_row = |call: &&CallSite| SiteRow {
        is_inlined: call.outcome == CallResult::Inlined,
        place: linker.place(call.location),
        caller: linker.function(call.caller),
        heat: heat.label(call.hotness),
        explanation: clipped(&call.explanation(site.index), 300).into_owned(),
    };
    let verdict = callee.main_obstacle().map_or(callee.extent().as_str(), |obstacle| obstacle.facts().description);
    // Where nothing remains, the sites answer no question; the function's page has them.
    let listed = callee.not_inlined.min(SITES_PER_CALLEE).min(callee.sites.len());
    let (name, definition) = (site.index.name(callee.callee), site.definition(callee.callee));
    CalleeRow {
        name: name.short(),
        full_name: name.full(),
        variant: &site.variants[callee.callee.index()],
        page: linker.function_page(callee.callee),
        definition: definition.has_line().then(|| linker.place(definition)),
        is_external: is_external(site, callee),
        hotness: callee.remaining_hotness(),
        heat: site.has_hotness().then(|| heat.label(callee.remaining_hotness())),
        inlined: callee.inlined,
        remaining: callee.not_inlined,
        verdict,
        copies: callee.copies,
        sites: callee.sites[..listed].iter().map(site_row).collect(),
        more_sites: callee.sites.len() - listed,
    }
}
