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
use crate::model::FunctionId;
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

/// A callee's place in the list, which is in the order of these fields. Its summary takes several times the memory.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ListedCallee {
    has_no_body: bool,
    has_no_call_left: bool,
    heat: Reverse<u64>,
    is_external: bool,
    remaining_and_inlined: Reverse<(u32, u32)>,
    function: FunctionId,
    is_across_units: bool,
}

impl ListedCallee {
    fn of(site: &Site<'_>, callee: &CalleeSummary<'_>) -> Self {
        let (heat, is_external) = (callee.remaining_hotness(), is_external(site, callee));
        let had_lto = callee.sites.first().is_some_and(|call| call.was_not_imported(site.index));
        let lacks_definition = callee.main_obstacle() == Some(Observation::NoDefinition);
        Self {
            has_no_body: has_no_body(site, callee),
            has_no_call_left: callee.not_inlined == 0,
            heat: Reverse(heat.unwrap_or(0)),
            is_external,
            remaining_and_inlined: Reverse((callee.not_inlined as u32, callee.inlined as u32)),
            function: callee.callee,
            is_across_units: lacks_definition && !had_lto && heat != Some(0) && !is_external,
        }
    }
}

pub fn write(site: &Site<'_>, output: &Output<'_>) -> Result<()> {
    let mut callees: Vec<ListedCallee> = callees(site.view, |_| true).map(|it| ListedCallee::of(site, &it)).collect();
    callees.par_sort_unstable();
    let row = |callee: &ListedCallee| row(site, &CalleeSummary::of(site.view, callee.function));
    let shards = table::write(INLINING, &callees, row, output)?;
    let html = |callee: &ListedCallee| Html::of(&row(callee));
    let written: Vec<Html> = callees.par_iter().take(MOST_WRITTEN_CALLEES).map(html).collect::<Result<_>>()?;

    let across_units = callees.iter().filter(|callee| callee.is_across_units);
    let across_units: Vec<Html> = across_units.take(HIGHLIGHTS).map(html).try_collect()?;
    let copies = |callee: &ListedCallee| site.view.code.copies_of(callee.function);
    let with_copies = callees.iter().filter(|callee| copies(callee).is_some_and(|copies| copies.count > 0));
    let by_bytes = with_copies.sorted_by_key(|callee| Reverse(copies(callee).map(|copies| copies.bytes)));
    let largest: Vec<Html> = by_bytes.take(HIGHLIGHTS).map(html).try_collect()?;
    let has_copies = callees.iter().any(|callee| copies(callee).is_some());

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
            has_copies,
            across_units: if is_first { &across_units } else { &[] },
            largest: if is_first { &largest } else { &[] },
        };
        page.render()
    })
}

/// Such as `memcpy`: nothing that the project does would get it inlined.
fn has_no_body(site: &Site<'_>, callee: &CalleeSummary<'_>) -> bool {
    !site.index[callee.callee].definition.has_line() && callee.inlined == 0 && !callee.has_copies()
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
        heat: heat.label(call.hotness.get()),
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
