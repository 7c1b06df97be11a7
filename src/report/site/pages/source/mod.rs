//! A source file with its remarks, in as many parts as its length needs.

mod line;
mod overflow;
mod top;

use anyhow::Result;
use askama::Template;
use rayon::prelude::*;

use super::Frame;
use super::listing::Pager;
use crate::model::{FileId, Location, RemarkId};
use crate::report::site::Site;
use crate::report::site::layout::FileLayout;
use crate::report::site::line_rows::{LineRows, RowLimits};
use crate::report::site::loop_mark::LoopMark;
use crate::report::site::notes::Notes;
use crate::report::site::page_names::{self, Href};
use crate::report::site::parts::Linker;
use crate::report::site::sink::Output;
use crate::report::site::{data, source_url};
use crate::sources::Withheld;
use crate::sources::highlight::Highlights;
use crate::support::progress::Progress;
use crate::support::wording::{counted, grouped};
use line::{Line, LineWriter, Plan};
use overflow::Overflow;
use top::TopFindings;

const MOST_PAGE_BYTES: usize = 2_000_000;
/// Rows beyond about this many keep a browser from showing a page within a second, so folds give way.
const MOST_ROWS: usize = 2500;
/// Browsers lay out only the blocks in view.
const LINES_PER_BLOCK: usize = 50;
/// A page with more is busy.
const MOST_BOOKKEEPING_ROWS: usize = 100;
/// Line 0 holds everything that has no line, which without debug information is everything.
const LINE_ZERO_FACTOR: usize = 30;

/// From the usual down to none. A busy page starts at the second.
const ROW_LIMITS: [RowLimits; 7] = [
    RowLimits { in_view: 3, folded: 6, misses: usize::MAX, contexts: 5 },
    RowLimits { in_view: 3, folded: 2, misses: usize::MAX, contexts: 3 },
    RowLimits { in_view: 3, folded: 0, misses: usize::MAX, contexts: 2 },
    RowLimits { in_view: 3, folded: 0, misses: 4, contexts: 2 },
    RowLimits { in_view: 3, folded: 0, misses: 0, contexts: 2 },
    RowLimits { in_view: 1, folded: 0, misses: 0, contexts: 1 },
    RowLimits { in_view: 0, folded: 0, misses: 0, contexts: 0 },
];

/// All that the page is made from. Nothing in it moves with another file, unless the page shows it.
#[derive(Template, Hash)]
#[template(path = "source.html")]
struct SourcePage<'a> {
    frame: Frame<'a>,
    stem: &'a str,
    bounds: (u32, u32),
    line_count: u32,
    lines_per_part: u32,
    extra_parts: &'a [u32],
    source_url: Option<&'a str>,
    /// Why there is no text.
    absence: Option<String>,
    pager: Pager<'a>,
    neighbours: [Option<Href<'a>>; 2],
    top: Option<&'a TopFindings<'a>>,
    /// With how many findings and remarks there are.
    unplaced: Option<(usize, Notes<'a>)>,
    lines: Vec<Line<'a>>,
    has_code: bool,
    has_loops: bool,
}

struct PagePlan<'a> {
    /// What line 0 has.
    unplaced: Option<LineRows<'a>>,
    plans: Vec<Plan<'a>>,
    is_busy: bool,
}

struct FileWriter<'a> {
    site: &'a Site<'a>,
    id: FileId,
    layout: &'a FileLayout,
    highlights: Highlights,
    neighbours: [Option<Href<'a>>; 2],
    source_url: Option<String>,
    top: Option<TopFindings<'a>>,
}

pub(in crate::report::site) fn write(site: &Site<'_>, output: &Output<'_>, progress: &Progress) -> Result<()> {
    let files = super::files::in_reading_order(site);
    let bar = progress.bar("Writing pages", files.iter().map(|(_, layout)| layout.parts.len() as u64).sum());
    files.par_iter().enumerate().with_max_len(1).try_for_each(|(position, &(id, layout))| {
        let neighbour = |position: usize| Some(Href::page(&files.get(position)?.1.stem, 0));
        let source = layout.source.as_ref().ok().filter(|_| site.options.highlight);
        let name = &site.index[id].name;
        let highlight = |source| site.options.cache.value((name, source), || Highlights::of(name, source));
        let writer = FileWriter {
            site,
            id,
            layout,
            highlights: source.map(highlight).unwrap_or_default(),
            neighbours: [position.checked_sub(1).and_then(neighbour), neighbour(position + 1)],
            source_url: site.options.source_url.as_ref().and_then(|url| source_url::of_file(url, site.index, id)),
            top: TopFindings::of(site, id),
        };
        (0..layout.parts.len()).into_par_iter().with_max_len(1).try_for_each(|position| {
            let part = layout.parts[position];
            writer.write(position, output)?;
            data::write_lines(site, id, part, layout.bounds(part), output)?;
            bar.inc(1);
            Ok(())
        })
    })
}

impl<'a> FileWriter<'a> {
    fn write(&self, position: usize, output: &Output<'_>) -> Result<()> {
        let here = Href::page(&self.layout.stem, self.layout.parts[position]);
        let PagePlan { unplaced, plans, is_busy } = self.plan(here.part);
        let lines = |limits: RowLimits| {
            let placed = plans.iter().filter_map(move |plan| Some((plan.number, plan.line_rows.as_ref()?, limits)));
            unplaced.iter().map(move |line_rows| (0, line_rows, self.at_line_zero(limits))).chain(placed)
        };
        let has_too_many_rows = |limits: &&RowLimits| {
            let rows: usize = lines(**limits).map(|(_, line_rows, limits)| line_rows.contents(limits).count()).sum();
            (limits.folded > 0 || limits.misses > 0) && rows > MOST_ROWS
        };
        let plain = Highlights::default();
        let all_limits = ROW_LIMITS.iter().skip(usize::from(is_busy)).skip_while(has_too_many_rows);
        let attempts = all_limits.map(|limits| (limits, &self.highlights));
        let mut attempts = attempts.chain(ROW_LIMITS.last().map(|none| (none, &plain))).peekable();

        // Only very long rows or lines make a second attempt necessary.
        let overflow_stem = page_names::overflow_stem(here);
        while let Some((&limits, highlights)) = attempts.next() {
            let overflow = Overflow::of(self.site, self.id, &overflow_stem, lines(limits))?;
            let page = self.page(position, unplaced.as_ref(), &plans, limits, &overflow, highlights);
            let most_bytes = if attempts.peek().is_some() { MOST_PAGE_BYTES } else { usize::MAX };
            let file_count = output.unless_unchanged((page, &overflow, most_bytes), |(page, ..), output| {
                let mut html = String::with_capacity(MOST_PAGE_BYTES / 2);
                page.render_into(&mut html)?;
                if html.len() > most_bytes {
                    return Ok(());
                }
                overflow.write(output)?;
                output.page(&here.to_string(), &html)
            })?;
            if file_count > 0 {
                break;
            }
        }
        Ok(())
    }

    fn absence(&self, withheld: &Withheld) -> String {
        match withheld {
            _ if self.id == FileId::NONE => "The compiler gave these remarks no place in the source. If that is most of them, build with line tables (-g1).".into(),
            Withheld::Missing => "The source of this file was not found, so only its remarks are shown. --source-dir or --path-map may find it.".into(),
            Withheld::Private(privacy) => format!("The text of this file is withheld, because {privacy}. Only its remarks are shown; {} adds the text.", privacy.remedy()),
            Withheld::Edited => "This file was edited after the build, so only its remarks are shown. Build again to see them on its lines.".into(),
            Withheld::TooLarge => "This file is too large to show, so only its remarks are.".into(),
            Withheld::Unreadable(_) => "This file could not be read, so only its remarks are shown.".into(),
        }
    }

    fn at_line_zero(&self, limits: RowLimits) -> RowLimits {
        let in_view = if self.id == FileId::NONE { limits.in_view * LINE_ZERO_FACTOR } else { 0 };
        RowLimits { in_view, folded: limits.folded * if in_view > 0 { LINE_ZERO_FACTOR } else { 3 }, ..limits }
    }

    fn plan(&self, part: u32) -> PagePlan<'a> {
        let (view, index) = (self.site.view, self.site.index);
        let (first, last) = self.layout.bounds(part);
        let [first, last] =
            [if part == 0 { 0 } else { first }, last].map(|line| Location { file: self.id, line, column: 0 });
        let ids: Vec<RemarkId> = index.on_lines(self.id, first.line, last.line).filter(|&id| view.shows(id)).collect();
        let is_busy = ids.iter().filter(|&&id| index.role(id).is_bookkeeping()).count() > MOST_BOOKKEEPING_ROWS;

        let (mut ids, mut findings) = (ids.as_slice(), view.findings.between(first, last));
        let mut functions = index.functions().defined_between(first, last);
        let mut code = self.site.published.between(first, last);
        let mut plan = |number: u32| {
            let ids = take_line(&mut ids, number, |&id| index[id].location.line);
            let findings = take_line(&mut findings, number, |finding| finding.location.line);
            let defined_here = take_line(&mut functions, number, |&function| index[function].definition.line);
            let shown = findings.iter().filter(|finding| view.shows_finding(finding));
            let loops = shown.flat_map(|finding| &finding.instances).filter_map(|instance| instance.loop_state());
            Plan {
                number,
                line_rows: LineRows::of(self.site, Location { line: number, ..first }, ids, findings, is_busy),
                defined_here,
                has_code: !take_line(&mut code, number, |it| it.line.line).is_empty(),
                mark: LoopMark::of(loops),
            }
        };
        PagePlan { unplaced: plan(0).line_rows, plans: self.layout.lines_of(part).map(plan).collect(), is_busy }
    }

    fn page(
        &'a self,
        position: usize,
        unplaced: Option<&LineRows<'_>>,
        plans: &'a [Plan<'a>],
        limits: RowLimits,
        overflow: &'a Overflow<'a>,
        highlights: &'a Highlights,
    ) -> SourcePage<'a> {
        let (layout, part) = (self.layout, self.layout.parts[position]);
        let linker = Linker { site: self.site, here: Some(Href::page(&layout.stem, part)) };
        let label = |part: u32| format!("From line {}", grouped(layout.bounds(part).0.into()));
        let (source, source_url) = (layout.source.as_ref().ok(), self.source_url.as_deref());
        let writer = LineWriter { linker, file: self.id, source, highlights, source_url, limits, overflow };
        SourcePage {
            frame: self.site.frame("source", &linker.file_name(Location { file: self.id, ..Location::NONE })),
            stem: &layout.stem,
            bounds: layout.bounds(part),
            line_count: layout.line_count(),
            lines_per_part: layout.lines_per_part,
            extra_parts: layout.extra_parts(),
            source_url,
            absence: layout.source.as_ref().err().map(|withheld| self.absence(withheld)),
            pager: Pager::new(&layout.stem, &layout.parts, position, label),
            neighbours: self.neighbours,
            top: self.top.as_ref(),
            unplaced: unplaced.map(|line_rows| {
                (line_rows.size, Notes::of(line_rows, self.at_line_zero(limits), overflow.href(0), linker))
            }),
            lines: plans.iter().map(|plan| writer.line(plan)).collect(),
            has_code: plans.iter().any(|plan| plan.has_code),
            has_loops: plans.iter().any(|plan| plan.mark.is_some()),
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
