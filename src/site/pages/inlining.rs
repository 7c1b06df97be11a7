//! The callees, ranked by the calls that remain, and by the bytes of their copies where a binary was read.

use std::cmp::Reverse;

use anyhow::Result;
use askama::Template;

use super::Frame;
use super::listing::{self, Html, Pager};
use crate::analysis::inlining::{Observation, Outcome, Site as CallSite};
use crate::callees::{Callee, callees};
use crate::profile::Copies;
use crate::site::Site;
use crate::site::page_names::INLINING;
use crate::site::parts::Part;
use crate::site::sink::Sink;
use crate::wording::{clipped, grouped};

/// The rest are on the functions' own pages.
const MOST_CALLEES: usize = 1500;
const SITES_PER_CALLEE: usize = 6;
const HIGHLIGHTS: usize = 10;

#[derive(Template)]
#[template(path = "parts/callee.html")]
struct CalleeRow<'a> {
    name: String,
    page: Option<String>,
    definition: Option<Part<'a>>,
    heat: String,
    inlined: usize,
    remaining: usize,
    verdict: &'static str,
    copies: Option<Copies>,
    sites: Vec<SiteRow<'a>>,
    more_sites: usize,
}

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
    total: usize,
    shown: usize,
    has_copies: bool,
    /// Callees that only LTO or a move into a header would let be inlined.
    across_units: &'a [CalleeRow<'a>],
    largest: &'a [CalleeRow<'a>],
}

pub fn write(site: &Site<'_>, sink: &dyn Sink) -> Result<()> {
    let mut callees = callees(site.build, |_| true);
    callees.retain(|callee| {
        callee.definition.has_line() || callee.inlined() > 0 || callee.copies.is_some_and(|copies| copies.count > 0)
    });
    let is_external = |callee: &Callee<'_>| site.index[callee.definition.file].external;
    callees.sort_by_cached_key(|callee| {
        let heat = callee.remaining_hotness().unwrap_or(0);
        (
            callee.not_inlined() == 0,
            Reverse(heat),
            is_external(callee),
            Reverse((callee.not_inlined(), callee.inlined())),
        )
    });

    let is_across_units = |callee: &&Callee<'_>| {
        let obstacle = callee.summary.as_ref().and_then(|summary| summary.main_obstacle());
        let had_lto = callee.sites().first().is_some_and(|call| call.was_not_imported(site.index));
        obstacle == Some(Observation::NoDefinition)
            && !had_lto
            && callee.remaining_hotness() != Some(0)
            && !is_external(callee)
    };
    let across_units: Vec<_> =
        callees.iter().filter(is_across_units).take(HIGHLIGHTS).map(|callee| row(site, callee)).collect();
    let mut by_bytes: Vec<&Callee<'_>> =
        callees.iter().filter(|callee| callee.copies.is_some_and(|copies| copies.count > 0)).collect();
    by_bytes.sort_by_key(|callee| Reverse(callee.copies.map(|copies| copies.bytes)));
    let largest: Vec<_> = by_bytes.into_iter().take(HIGHLIGHTS * 2).map(|callee| row(site, callee)).collect();

    let rows: Vec<Html> =
        callees.iter().take(MOST_CALLEES).map(|callee| Html::of(&row(site, callee))).collect::<Result<_>>()?;
    listing::write(&site.frame(INLINING, "Inlining"), &rows, sink, |sheet| {
        let is_first = std::ptr::eq(sheet.items.as_ptr(), rows.as_ptr());
        let page = InliningPage {
            frame: sheet.frame,
            callees: sheet.items,
            pager: sheet.pager,
            total: callees.len(),
            shown: rows.len(),
            has_copies: site.build.code_sizes.is_some(),
            across_units: if is_first { &across_units } else { &[] },
            largest: if is_first { &largest } else { &[] },
        };
        page.render()
    })
}

fn row<'a>(site: &'a Site<'a>, callee: &Callee<'_>) -> CalleeRow<'a> {
    let (linker, heat) = (site.linker(), &site.analysis.heat);
    let site_row = |call: &&CallSite| SiteRow {
        is_inlined: call.outcome == Outcome::Inlined,
        place: linker.place(call.location),
        caller: linker.function(call.caller),
        heat: heat.label(call.hotness),
        explanation: clipped(&call.explanation(site.index), 300).into_owned(),
    };
    let verdict = match &callee.summary {
        Some(summary) => {
            summary.main_obstacle().map_or(summary.extent().as_str(), |obstacle| obstacle.facts().description)
        }
        None => "inlined without a remark",
    };
    // Where nothing remains, the sites answer no question; the function's page has them.
    let listed = callee.not_inlined().min(SITES_PER_CALLEE).min(callee.sites().len());
    CalleeRow {
        name: crate::symbols::shorten(&callee.name).unwrap_or_else(|| callee.name.to_string()),
        page: callee.summary.as_ref().map(|summary| linker.function_page(summary.callee)),
        definition: callee.definition.has_line().then(|| linker.place(callee.definition)),
        heat: heat.label(callee.summary.as_ref().and_then(|summary| summary.remaining().next()?.hotness)),
        inlined: callee.inlined(),
        remaining: callee.not_inlined(),
        verdict,
        copies: callee.copies,
        sites: callee.sites()[..listed].iter().map(site_row).collect(),
        more_sites: callee.sites().len() - listed,
    }
}
