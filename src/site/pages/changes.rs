//! What changed since the baseline.

use anyhow::Result;
use askama::Template;

use super::Frame;
use super::listing::{self, Html, Pager};
use crate::analysis::diff::{Change, ChangeKind, Comparison};
use crate::site::Site;
use crate::site::page_names::CHANGES;
use crate::site::parts::{Part, prose};
use crate::site::sink::Sink;
use crate::wording::clipped;

const MOST_KNOCK_ONS: usize = 100;
const MOST_SIZES: usize = 200;

#[derive(Template)]
#[template(path = "parts/change.html")]
struct ChangeCard<'a> {
    change: ChangeLine<'a>,
    source: Option<String>,
    advice: Vec<Part<'a>>,
    knock_ons: Vec<ChangeLine<'a>>,
    knock_on_count: usize,
}

struct ChangeLine<'a> {
    kind: &'static str,
    heat: String,
    place: Option<Part<'a>>,
    cause: Vec<Part<'a>>,
    function: String,
}

#[derive(Template)]
#[template(path = "changes.html")]
struct ChangesPage<'a> {
    frame: &'a Frame<'a>,
    changes: &'a [Html],
    pager: Pager<'a>,
    summary: String,
    /// Function, instructions and stack bytes.
    sizes: &'a [[String; 3]],
    size_count: usize,
}

/// The first `most` changes that stand on their own.
pub fn cards(site: &Site<'_>, comparison: &Comparison<'_>, most: usize) -> Result<Vec<Html>> {
    let card = |(change, knock_ons): (&Change<'_>, Vec<&Change<'_>>)| {
        let source = site.layout.source_line(change.finding.location).filter(|_| change.kind != ChangeKind::Removed);
        Html::of(&ChangeCard {
            change: line(site, comparison, change),
            source: source.map(|line| clipped(line.trim(), 200).into_owned()),
            advice: if change.kind == ChangeKind::Regressed {
                prose(change.build.advice(change.instance))
            } else {
                Vec::new()
            },
            knock_ons: knock_ons.iter().take(MOST_KNOCK_ONS).map(|change| line(site, comparison, change)).collect(),
            knock_on_count: knock_ons.len(),
        })
    };
    comparison.grouped().into_iter().take(most).map(card).collect()
}

fn line<'a>(site: &'a Site<'a>, comparison: &Comparison<'_>, change: &Change<'_>) -> ChangeLine<'a> {
    let (build, linker) = (change.build, site.linker());
    // The old build's functions and places mean nothing to this site's links.
    let cause = match change.kind {
        ChangeKind::Removed => vec![Part::Text(
            clipped(&build.cause_of(change.finding, change.instance).to_text(&build.index), 1000).into_owned().into(),
        )],
        _ => linker.message(site.analysis.cause_of(change.finding, change.instance).0.into_iter()),
    };
    ChangeLine {
        kind: change.kind.as_str(),
        heat: build.heat.label(change.instance.hotness),
        place: comparison.place_in_new(change).map(|place| linker.place(place)),
        cause,
        function: build.index.name(change.instance.function).short().to_owned(),
    }
}

pub fn write(site: &Site<'_>, sink: &dyn Sink) -> Result<()> {
    let Some(comparison) = site.comparison else { return Ok(()) };
    let sizes = comparison.sizes.iter().take(MOST_SIZES).map(|change| change.cells()).collect::<Vec<_>>();
    listing::write(&site.frame(CHANGES, "Changes"), &cards(site, comparison, usize::MAX)?, sink, |sheet| {
        let (summary, size_count) = (comparison.summary(), comparison.sizes.len());
        ChangesPage { frame: sheet.frame, changes: sheet.items, pager: sheet.pager, summary, sizes: &sizes, size_count }
            .render()
    })
}
