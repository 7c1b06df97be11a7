//! A source file with its remarks, in as many parts as its length needs.

mod line;

use anyhow::Result;
use askama::Template;
use rayon::prelude::*;

use super::Frame;
use super::listing::Pager;
use crate::model::{FileId, Location, RemarkId};
use crate::progress::Progress;
use crate::site::Site;
use crate::site::agenda::{Agenda, Allowance};
use crate::site::highlight::Highlights;
use crate::site::layout::FileLayout;
use crate::site::notes::Notes;
use crate::site::page_names::Href;
use crate::site::parts::Linker;
use crate::site::sink::Sink;
use crate::sources::Withheld;
use crate::wording::{grouped, url_path};
use line::{LineWriter, Plan};

const MOST_PAGE_BYTES: usize = 2_000_000;
/// Rows beyond about this many keep a browser from showing a page within a second, so folds give way.
const MOST_ROWS: usize = 2500;
/// Browsers lay out only the blocks in view.
const LINES_PER_BLOCK: usize = 50;
/// A page with more is busy.
const MOST_BOOKKEEPING_ROWS: usize = 100;
/// Line 0 holds everything that has no line, which without debug information is everything.
const LINE_ZERO_FACTOR: usize = 30;

/// From the usual down to none.
const ALLOWANCES: [Allowance; 5] = [
    Allowance { in_view: 3, folded: 6, contexts: 5 },
    Allowance { in_view: 3, folded: 3, contexts: 3 },
    Allowance { in_view: 3, folded: 0, contexts: 2 },
    Allowance { in_view: 1, folded: 0, contexts: 1 },
    Allowance { in_view: 0, folded: 0, contexts: 0 },
];

#[derive(Template)]
#[template(path = "source.html")]
struct SourcePage<'a> {
    frame: Frame<'a>,
    file: u32,
    layout: &'a FileLayout,
    bounds: (u32, u32),
    /// Why there is no text.
    absence: Option<&'static str>,
    pager: Pager<'a>,
    neighbours: [Option<Href<'a>>; 2],
    /// With `{line}` still in it.
    source_url: Option<&'a str>,
    unplaced: Option<Notes<'a>>,
    plans: &'a [Plan<'a>],
    writer: LineWriter<'a>,
}

struct FileWriter<'a> {
    site: &'a Site<'a>,
    id: FileId,
    layout: &'a FileLayout,
    highlights: Highlights,
    neighbours: [Option<Href<'a>>; 2],
    source_url: Option<String>,
}

pub(in crate::site) fn write(site: &Site<'_>, sink: &dyn Sink, progress: &Progress) -> Result<()> {
    let files = super::files::in_reading_order(site);
    let bar = progress.bar("Writing pages", files.iter().map(|(_, layout)| layout.parts.len() as u64).sum());
    files.par_iter().enumerate().with_max_len(1).try_for_each(|(position, &(id, layout))| {
        let neighbour = |position: usize| Some(Href::page(&files.get(position)?.1.stem, 0));
        let source = layout.source.as_ref().ok().filter(|_| site.options.highlight);
        let writer = FileWriter {
            site,
            id,
            layout,
            highlights: source.map(|source| Highlights::of(&site.index[id].name, source)).unwrap_or_default(),
            neighbours: [position.checked_sub(1).and_then(neighbour), neighbour(position + 1)],
            source_url: source_url(site, id),
        };
        (0..layout.parts.len()).into_par_iter().with_max_len(1).try_for_each(|position| {
            sink.page(&Href::page(&layout.stem, layout.parts[position]).to_string(), &writer.render(position)?)?;
            bar.inc(1);
            Ok(())
        })
    })
}

/// A repository holds only the project's own files.
fn source_url(site: &Site<'_>, id: FileId) -> Option<String> {
    let (template, file) = (site.options.source_url.as_ref()?, &site.index[id]);
    (id != FileId::NONE && !file.external)
        .then(|| template.replace("{path}", &url_path(&file.name)))
        .filter(|url| url.len() < 400)
}

impl<'a> FileWriter<'a> {
    fn render(&self, position: usize) -> Result<String> {
        let (unplaced, plans) = self.plan(self.layout.parts[position]);
        let agendas = plans.iter().filter_map(|plan| plan.agenda.as_ref());
        let has_too_many_rows = |allowance: &&Allowance| {
            let rows: usize = agendas.clone().map(|agenda| agenda.subjects(**allowance).len()).sum();
            allowance.folded > 0 && rows > MOST_ROWS
        };
        let plain = Highlights::default();
        let attempts = ALLOWANCES.iter().skip_while(has_too_many_rows).map(|allowance| (allowance, &self.highlights));

        // Only very long rows or lines make a second attempt necessary.
        let mut html = String::with_capacity(MOST_PAGE_BYTES / 2);
        for (allowance, highlights) in attempts.chain(ALLOWANCES.last().map(|none| (none, &plain))) {
            html.clear();
            self.page(position, unplaced.as_ref(), &plans, *allowance, highlights).render_into(&mut html)?;
            if html.len() <= MOST_PAGE_BYTES {
                break;
            }
        }
        Ok(html)
    }

    /// What line 0 has, and each of the part's lines.
    fn plan(&self, part: u32) -> (Option<Agenda<'a>>, Vec<Plan<'a>>) {
        let (analysis, index) = (self.site.analysis, self.site.index);
        let (first, last) = self.layout.bounds(part);
        let [first, last] =
            [if part == 0 { 0 } else { first }, last].map(|line| Location { file: self.id, line, column: 0 });
        let ids: Vec<RemarkId> =
            index.on_lines(self.id, first.line, last.line).filter(|&id| analysis.shows(id)).collect();
        let is_busy = ids.iter().filter(|&&id| index.role(id).is_bookkeeping()).count() > MOST_BOOKKEEPING_ROWS;

        let (mut ids, mut findings) = (ids.as_slice(), analysis.findings().between(first, last));
        let mut functions = index.functions().defined_between(first, last);
        let mut plan = |number: u32| {
            let ids = take_line(&mut ids, number, |&id| index[id].location.line);
            let findings = take_line(&mut findings, number, |finding| finding.location.line);
            let defined_here = take_line(&mut functions, number, |&function| index[function].definition.line);
            Plan { number, agenda: Agenda::of(self.site, ids, findings, is_busy), defined_here }
        };
        (plan(0).agenda, self.layout.lines_of(part).map(plan).collect())
    }

    fn page(
        &'a self,
        position: usize,
        unplaced: Option<&Agenda<'_>>,
        plans: &'a [Plan<'a>],
        allowance: Allowance,
        highlights: &'a Highlights,
    ) -> SourcePage<'a> {
        let (layout, part) = (self.layout, self.layout.parts[position]);
        let linker = Linker { site: self.site, here: Some(Href::page(&layout.stem, part)) };
        let roomy = if self.id == FileId::NONE { allowance.in_view * LINE_ZERO_FACTOR } else { 0 };
        let at_line_zero = Allowance {
            in_view: roomy,
            folded: allowance.folded * if roomy > 0 { LINE_ZERO_FACTOR } else { 3 },
            ..allowance
        };
        let source_url = self.source_url.as_deref();
        let label = |part: u32| format!("From line {}", grouped(layout.bounds(part).0.into()));
        SourcePage {
            frame: self.site.frame("source", &linker.file_name(Location { file: self.id, ..Location::NONE })),
            file: self.id.0,
            layout,
            bounds: layout.bounds(part),
            absence: layout.source.as_ref().err().map(|withheld| match withheld {
                _ if self.id == FileId::NONE => "The compiler gave these remarks no place in the source. If that is most of them, build with line tables (-g1).",
                Withheld::Missing => "The source of this file was not found, so only its remarks are shown. --source-dir or --path-map may find it.",
                Withheld::NotSource => "This file does not look like source code, so its text is left out of the report.",
                Withheld::TooLarge => "This file is too large to show, so only its remarks are.",
                Withheld::Unreadable(_) => "This file could not be read, so only its remarks are shown.",
            }),
            pager: Pager::new(&layout.stem, &layout.parts, position, label),
            neighbours: self.neighbours,
            source_url,
            unplaced: unplaced.map(|agenda| Notes::of(agenda, at_line_zero, linker)),
            plans,
            writer: LineWriter { linker, file: self.id, source: layout.source.as_ref().ok(), highlights, source_url, allowance },
        }
    }
}

/// Takes the items of `line` off the front of `items`. A filter can leave some on lines that the page lacks.
fn take_line<'a, T>(items: &mut &'a [T], line: u32, line_of: impl Fn(&T) -> u32) -> &'a [T] {
    let start = items.iter().take_while(|item| line_of(item) < line).count();
    let end = start + items[start..].iter().take_while(|item| line_of(item) == line).count();
    let here = &items[start..end];
    *items = &items[end..];
    here
}
