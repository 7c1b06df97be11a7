//! What changed since the baseline.

use anyhow::Result;
use askama::Template;
use rayon::prelude::*;

use super::Frame;
use super::listing::{self, Html, Pager};
use crate::analysis::View;
use crate::analysis::code::extract::{CodeOfSite, Extract};
use crate::analysis::diff::{Change, ChangeKind, Comparison};
use crate::analysis::findings::{Finding, Instance};
use crate::analysis::sites::{Seen, Subject};
use crate::index::Piece;
use crate::model::FunctionId;
use crate::report::site::advice::Advice;
use crate::report::site::code_change::CodeChange;
use crate::report::site::page_names::CHANGES;
use crate::report::site::parts::{Part, prose};
use crate::report::site::sink::Output;
use crate::report::site::{Baseline, Site};
use crate::support::redact::without_home;
use crate::support::wording::clipped;

const MOST_KNOCK_ONS: usize = 100;
const KNOCK_ONS_WITH_CODE: usize = 10;
const CARDS_WITH_OPEN_CODE: usize = 3;
const MOST_DOUBTS: usize = 100;
const LONGEST_TEXT: usize = 1000;
const MOST_SIZES: usize = 200;

#[derive(Template)]
#[template(path = "parts/change.html")]
struct ChangeCard<'a> {
    change: ChangeLine<'a>,
    source: Option<String>,
    advice: Advice,
    /// Of a regression that fails the gate.
    id: Option<String>,
    is_code_open: bool,
    code_view: Option<String>,
    /// Where only the baseline has hotness.
    heat_before: Option<String>,
    knock_ons: Vec<ChangeLine<'a>>,
    knock_on_count: usize,
}

struct ChangeLine<'a> {
    label: &'static str,
    heat: String,
    place: Option<Part<'a>>,
    /// For what was removed, its place in the old source.
    old_place: Option<String>,
    cause: Vec<Part<'a>>,
    function: Part<'a>,
    code: Option<CodeChange>,
}

struct SizeRow<'a> {
    function: Part<'a>,
    instructions: String,
    stack_bytes: String,
}

#[derive(Template)]
#[template(path = "changes.html")]
struct ChangesPage<'a> {
    frame: &'a Frame<'a>,
    changes: &'a [Html],
    pager: Pager<'a>,
    headline: &'a Headline,
    baseline_name: Option<&'a str>,
    has_code: bool,
    notes: &'a [String],
    /// Each with its remedy.
    doubts: &'a [[String; 2]],
    doubt_count: usize,
    sizes: &'a [SizeRow<'a>],
    size_count: usize,
}

/// What the overview and the Changes page both start with.
pub struct Headline {
    pub text: String,
    pub doubt_count: usize,
}

impl Headline {
    pub fn of(baseline: &Baseline<'_>) -> Self {
        let since = if baseline.name.is_some() { "the baseline" } else { "the last build that differed" };
        let text = format!("Since {since}: {}", baseline.comparison.summary());
        Self { text, doubt_count: baseline.notes.len() + baseline.doubts.len() }
    }
}

/// What a change is called. The words are also its classes, which give it a colour.
pub fn label(change: &Change<'_>) -> &'static str {
    match change.kind {
        ChangeKind::Added if change.instance.is_done => "new success",
        ChangeKind::Added => "new miss",
        _ => change.label(),
    }
}

/// Spells changes with links into this site, whichever of the two builds they come from.
pub struct ChangeWriter<'a> {
    pub site: &'a Site<'a>,
    pub comparison: &'a Comparison<'a>,
}

impl<'a> ChangeWriter<'a> {
    fn is_this_build(&self, view: &View<'_>) -> bool {
        std::ptr::eq(&view.index, self.site.index)
    }

    fn function(&self, view: &View<'_>, function: FunctionId) -> Part<'a> {
        match if self.is_this_build(view) { Some(function) } else { self.comparison.function_in_new(function) } {
            Some(function) => self.site.linker().function(function),
            None => Part::Text(view.index.name(function).short().to_owned().into()),
        }
    }

    fn cause(&self, change: &Change<'a>) -> Vec<Part<'a>> {
        if change.difference.is_some() {
            return vec![Part::Text(clipped(&change.cause(), LONGEST_TEXT).into_owned().into())];
        }
        let pieces = change.view.cause_of(change.finding, change.instance).0.into_iter();
        if self.is_this_build(change.view) {
            return self.site.linker().message(pieces);
        }
        // The old build's lines mean nothing here, but its functions may still be there.
        let part = |piece: Piece<'_>| match piece {
            Piece::Function(function, _) => self.function(change.view, function),
            Piece::Text(text) | Piece::Link(text, _) => Part::Text(clipped(&text, LONGEST_TEXT).into_owned().into()),
        };
        pieces.map(part).collect()
    }

    /// For a loop that got better or worse, where both builds have its code and the site may show it.
    fn code(&self, change: &Change<'a>) -> Option<CodeChange> {
        let was = change.before.filter(|was| was.subject == Subject::Loop && change.kind <= ChangeKind::Improved)?;
        let [old, new] =
            [(self.comparison.old, was, change.instance_before?), (change.view, change.finding, change.instance)];
        let sides = [old, new].map(|(view, finding, instance)| code_of(view, finding, instance));
        let is_published = sides[1].bodies.iter().any(|body| self.site.published.has(body.id));
        (is_published && !sides[0].bodies.is_empty())
            .then(|| CodeChange::of(Extract::before_and_after(&sides).each_ref()))?
    }

    fn line(&self, change: &Change<'a>, with_code: bool) -> ChangeLine<'a> {
        let (linker, at) = (self.site.linker(), change.finding.location);
        let place = match self.is_this_build(change.view) {
            true => Some(linker.finding_place(change.finding)),
            false => self.comparison.place_in_new(change).map(|place| linker.place(place)),
        };
        ChangeLine {
            label: label(change),
            heat: change.view.heat.label(change.finding.hotness),
            place,
            old_place: (change.kind == ChangeKind::Removed && at.has_line())
                .then(|| format!("{}:{}", clipped(change.view.index[at.file].published_name(), LONGEST_TEXT), at.line)),
            cause: self.cause(change),
            function: self.function(change.view, change.instance.function),
            code: with_code.then(|| self.code(change)).flatten(),
        }
    }

    fn advice(&self, change: &Change<'a>) -> Advice {
        match change.kind {
            ChangeKind::Improved | ChangeKind::Removed => Advice::default(),
            _ if change.difference.is_some() => Advice(vec![("Try", change.advice())], None),
            _ => self.site.advice(change.finding, change.instance),
        }
    }

    /// The first `most` changes that stand on their own. The first `most_open` have their code in sight.
    pub fn cards(&self, most: usize, most_open: usize) -> Result<Vec<Html>> {
        let card = |(position, (change, knock_ons)): (usize, (&Change<'a>, Vec<&Change<'a>>))| {
            let (site, is_here) = (self.site, self.is_this_build(change.view));
            let source = is_here.then(|| site.layout.quoted_line(change.finding.location, 200)).flatten();
            let hotness_before = change.before.and_then(|it| it.hotness).filter(|_| change.finding.hotness.is_none());
            Html::of(&ChangeCard {
                change: self.line(change, true),
                source,
                advice: self.advice(change),
                id: change.fails_gate().then(|| change.view.findings.id(change.finding)),
                is_code_open: position < most_open,
                code_view: is_here.then(|| site.link_to_finding_code(change.finding, change.instance)).flatten(),
                heat_before: hotness_before.map(|hotness| self.comparison.old.heat.label(Some(hotness))),
                knock_ons: (0..MOST_KNOCK_ONS)
                    .zip(&knock_ons)
                    .map(|(position, change)| self.line(change, position < KNOCK_ONS_WITH_CODE))
                    .collect(),
                knock_on_count: knock_ons.len(),
            })
        };
        self.comparison.grouped().into_par_iter().take(most).enumerate().map(card).collect()
    }
}

/// A check that was added to a loop stands for that loop.
fn code_of<'a>(view: &'a View<'a>, finding: &Finding, instance: &Instance) -> CodeOfSite<'a> {
    let position = if let Seen::Check { in_loop, .. } = instance.seen { in_loop } else { instance.seen.loop_number() };
    CodeOfSite {
        analysis: view,
        source_loop: position.map(|position| &view.loops.all()[position as usize]),
        bodies: view.code.bodies_of(instance.function).collect(),
        line: Some(finding.location),
    }
}

pub fn write(site: &Site<'_>, output: &Output<'_>) -> Result<()> {
    let Some(baseline @ Baseline { comparison, .. }) = site.baseline else { return Ok(()) };
    let writer = ChangeWriter { site, comparison };
    let mut sizes = Vec::new();
    for change in comparison.sizes.iter().take(MOST_SIZES) {
        let [_, instructions, stack_bytes] = change.cells();
        sizes.push(SizeRow { function: writer.function(change.view, change.function), instructions, stack_bytes });
    }
    let shown = |text: &str| clipped(&without_home(text), LONGEST_TEXT).into_owned();
    let (frame, headline, name) =
        (site.frame(CHANGES, "Changes"), Headline::of(baseline), baseline.name.as_deref().map(shown));
    let notes: Vec<String> = baseline.notes.iter().map(|note| shown(note)).collect();
    let doubts =
        baseline.doubts.iter().take(MOST_DOUBTS).map(|doubt| [shown(&doubt.to_string()), shown(&doubt.remedy)]);
    let doubts: Vec<[String; 2]> = doubts.collect();
    listing::write(CHANGES, &writer.cards(usize::MAX, CARDS_WITH_OPEN_CODE)?, output, |changes, pager| {
        let page = ChangesPage {
            frame: &frame,
            changes,
            pager,
            headline: &headline,
            baseline_name: name.as_deref(),
            has_code: !comparison.old.code.is_empty() || !comparison.new.code.is_empty(),
            notes: &notes,
            doubts: &doubts,
            doubt_count: baseline.doubts.len(),
            sizes: &sizes,
            size_count: comparison.sizes.len(),
        };
        page.render()
    })
}
