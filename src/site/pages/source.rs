//! A source file with its remarks, in as many parts as its length needs.

use anyhow::Result;
use askama::Template;
use rayon::prelude::*;

use super::Frame;
use super::listing::Pager;
use crate::analysis::inlining::CalleeSummary;
use crate::model::{FileId, Location, RemarkId};
use crate::progress::Progress;
use crate::site::Site;
use crate::site::code::Code;
use crate::site::highlight::Highlights;
use crate::site::layout::FileLayout;
use crate::site::notes::{Allowance, Notes};
use crate::site::page_names::Href;
use crate::site::parts::Linker;
use crate::site::sink::Sink;
use crate::sources::Withheld;
use crate::wording::{counted, grouped, percent, url_path};

const MOST_PAGE_BYTES: usize = 2_000_000;
/// Browsers lay out only the blocks in view.
const LINES_PER_BLOCK: usize = 50;
/// Above this many, a page's bookkeeping is left to scripts.
const MOST_BOOKKEEPING_ROWS: usize = 100;
/// Line 0 holds everything that has no line, which without debug information is everything.
const LINE_ZERO_FACTOR: usize = 30;

/// In-view rows, folded rows and contexts for each line, from the usual down to none.
const ALLOWANCES: [(usize, usize, usize); 5] = [(3, 6, 5), (3, 3, 3), (3, 0, 2), (1, 0, 1), (0, 0, 0)];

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
    lines: Vec<Line<'a>>,
}

#[derive(Template)]
#[template(path = "parts/line.html", whitespace = "suppress")]
struct Line<'a> {
    number: u32,
    /// 1 to 5, or 0 for none.
    warmth: u8,
    code: Option<Code<'a>>,
    is_past_end: bool,
    samples: Option<String>,
    /// The address and label of the page of the function defined here.
    function: Option<(String, String)>,
    source_url: Option<String>,
    notes: Option<Notes<'a>>,
}

impl askama::filters::HtmlSafe for Line<'_> {}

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
    fn render(&'a self, position: usize) -> Result<String> {
        let (analysis, index) = (self.site.analysis, self.site.index);
        let part = self.layout.parts[position];
        let (first, last) = self.layout.bounds(part);
        let ids: Vec<RemarkId> =
            index.on_lines(self.id, if part == 0 { 0 } else { first }, last).filter(|&id| analysis.shows(id)).collect();
        let bookkeeping = ids.iter().filter(|&&id| index.role(id).is_bookkeeping()).count() <= MOST_BOOKKEEPING_ROWS;

        let mut html = String::with_capacity(MOST_PAGE_BYTES / 2);
        let plain = Highlights::default();
        let attempts =
            ALLOWANCES.iter().map(|allowance| (allowance, &self.highlights)).chain([(&ALLOWANCES[4], &plain)]);
        for (&(in_view, folded, contexts), highlights) in attempts {
            html.clear();
            self.page(position, &ids, Allowance { in_view, folded, contexts, bookkeeping }, highlights)
                .render_into(&mut html)?;
            if html.len() <= MOST_PAGE_BYTES {
                break;
            }
        }
        Ok(html)
    }

    fn page(
        &'a self,
        position: usize,
        mut ids: &[RemarkId],
        allowance: Allowance,
        highlights: &Highlights,
    ) -> SourcePage<'a> {
        let (layout, index) = (self.layout, self.site.index);
        let part = layout.parts[position];
        let linker = Linker { site: self.site, here: Some(Href::page(&layout.stem, part)) };
        let at = |line: u32| Location { file: self.id, line, column: 0 };
        let mut findings = self
            .site
            .analysis
            .findings()
            .between(at(if part == 0 { 0 } else { layout.bounds(part).0 }), at(layout.bounds(part).1));
        let mut notes_of = |line: u32, allowance: Allowance| {
            let here = ids
                .split_off(..ids.iter().take_while(|&&id| index[id].location.line == line).count())
                .unwrap_or_default();
            // A filter can leave a finding on a line that is not on the page.
            findings = &findings[findings.iter().take_while(|finding| finding.location.line < line).count()..];
            let found =
                findings.split_off(..findings.iter().take_while(|finding| finding.location.line == line).count());
            linker.notes(here, found.unwrap_or_default(), allowance)
        };
        let roomy = if self.id == FileId::NONE { allowance.in_view * LINE_ZERO_FACTOR } else { 0 };
        let at_line_zero = Allowance {
            in_view: roomy,
            folded: allowance.folded * if roomy > 0 { LINE_ZERO_FACTOR } else { 3 },
            ..allowance
        };
        let unplaced = (part == 0).then(|| notes_of(0, at_line_zero)).flatten();
        let lines = layout
            .lines_of(part)
            .map(|number| self.line(linker, number, notes_of(number, allowance), highlights))
            .collect();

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
            source_url: self.source_url.as_deref(),
            unplaced,
            lines,
        }
    }

    fn line(&'a self, linker: Linker<'a>, number: u32, notes: Option<Notes<'a>>, highlights: &Highlights) -> Line<'a> {
        let at = Location { file: self.id, line: number, column: 0 };
        let source = self.layout.source.as_ref().ok();
        let code = source.and_then(|source| {
            let text = source.line(number)?;
            let rows = notes.iter().flat_map(|notes| &notes.in_view);
            let mut marks: Vec<usize> = rows.filter_map(|row| source.offset_of_column(text, row.column)).collect();
            marks.sort_unstable();
            Some(Code::new(text, highlights.line(number), &marks))
        });
        let share =
            self.site.build.profile.as_ref().and_then(|profile| Some(profile.share(*profile.by_line.get(&at)?)));
        let heat =
            notes.as_ref().and_then(|notes| notes.hottest).map(|hotness| self.site.analysis.heat.percent(hotness));
        let heat = if self.site.build.profile.is_some() { share.map(|share| share * 5.0) } else { heat };
        Line {
            number,
            warmth: [0.0, 0.1, 1.0, 10.0, 30.0].iter().filter(|step| heat.is_some_and(|heat| heat > **step)).count()
                as u8,
            is_past_end: source.is_some() && code.is_none(),
            code,
            samples: share.map(percent),
            function: self.function_link(linker, at),
            source_url: self
                .source_url
                .as_ref()
                .filter(|_| notes.is_some())
                .map(|url| url.replace("{line}", &number.to_string())),
            notes,
        }
    }

    fn function_link(&self, linker: Linker<'a>, at: Location) -> Option<(String, String)> {
        let functions = self.site.index.functions().defined_at(at);
        let first = *functions.first()?;
        let summary = CalleeSummary::of(self.site.analysis, first);
        let label = match self.site.analysis.inlining().survival.size(first).instructions {
            _ if functions.len() > 1 => counted(functions.len(), "instance"),
            _ if summary.total() > 0 => format!("inlined {}/{}", summary.inlined, summary.total()),
            Some(count) => counted(count as usize, "instruction"),
            None => "function".to_owned(),
        };
        Some((linker.function_page(first), label))
    }
}
