//! Which pages exist and which lines each holds. It is settled before any link is made.

use itertools::Itertools;
use rayon::prelude::*;

use super::escaped::needs_escaping;
use super::page_names::{self, Href};
use super::published::Published;
use crate::analysis::View;
use crate::index::Piece;
use crate::model::{FileId, Location};
use crate::sources::{Privacy, SourceText, Withheld, read_source};
use crate::support::limits;
use crate::support::wording::clipped;

const LINES_PER_PART: u32 = 2000;
/// What a part's code may take of its page, leaving the rest to remarks.
const CODE_BYTES_PER_PART: usize = 800_000;

pub struct FileLayout {
    pub stem: String,
    pub source: Result<SourceText, Withheld>,
    pub lines_per_part: u32,
    /// Lines that something points at but the source does not have, in order.
    pub extra_lines: Vec<u32>,
    /// The numbers of the parts, in order. Beyond the source's end there may be gaps.
    pub parts: Vec<u32>,
}

pub struct Layout {
    /// By file; absent where the filter leaves nothing that points at the file.
    files: Vec<Option<FileLayout>>,
    /// By file: whether a remark or a finding points at it.
    is_remarked: Vec<bool>,
}

impl FileLayout {
    /// The lines in `pointed_at` may repeat, in any order.
    fn new(stem: String, source: Result<SourceText, Withheld>, pointed_at: &[u32]) -> Self {
        let count = source.as_ref().map_or(0, SourceText::line_count);
        let beyond_the_end = pointed_at.iter().copied().filter(|&line| line > count);
        let extra_lines: Vec<u32> = beyond_the_end.sorted_unstable().dedup().collect();
        let lines_per_part = source.as_ref().map_or(LINES_PER_PART, lines_per_part);
        let mut parts: Vec<u32> = (0..count.div_ceil(lines_per_part).max(1)).collect();
        parts.extend(extra_lines.iter().map(|line| (line - 1) / lines_per_part));
        parts.dedup();
        Self { stem, source, lines_per_part, extra_lines, parts }
    }

    pub fn line_count(&self) -> u32 {
        self.source.as_ref().map_or(0, SourceText::line_count)
    }

    /// The parts that start beyond the source's end, which a script cannot work out.
    pub fn extra_parts(&self) -> &[u32] {
        const MOST: usize = 500;
        let extra = &self.parts[self.line_count().div_ceil(self.lines_per_part).max(1) as usize..];
        &extra[..extra.len().min(MOST)]
    }

    /// The first and last line that `part` could hold.
    pub fn bounds(&self, part: u32) -> (u32, u32) {
        let first = part * self.lines_per_part + 1;
        (first, first.saturating_add(self.lines_per_part - 1))
    }

    pub fn lines_of(&self, part: u32) -> impl Iterator<Item = u32> {
        let (first, last) = self.bounds(part);
        let extra = &self.extra_lines[self.extra_lines.partition_point(|&line| line < first)..];
        (first..=last.min(self.line_count())).chain(extra.iter().copied().take_while(move |&line| line <= last))
    }
}

/// The number depends on the source alone, so that links stay valid when the same source is built again.
fn lines_per_part(source: &SourceText) -> u32 {
    const ESCAPED_BYTES: usize = "&#60;".len();
    let is_short = |first: u32| source.length_of_lines(first, LINES_PER_PART) * ESCAPED_BYTES <= CODE_BYTES_PER_PART;
    if (1..=source.line_count()).step_by(LINES_PER_PART as usize).all(is_short) {
        return LINES_PER_PART;
    }
    let size = |line: &str| {
        let shown = &line.as_bytes()[..line.len().min(limits::SHOWN_LINE_BYTES)];
        shown.len() + (ESCAPED_BYTES - 1) * shown.iter().filter(|byte| needs_escaping(**byte)).count()
    };
    let sizes: Vec<usize> = (1..=source.line_count()).filter_map(|number| source.line(number)).map(size).collect();
    let fits =
        |lines: &u32| sizes.chunks(*lines as usize).all(|part| part.iter().sum::<usize>() <= CODE_BYTES_PER_PART);
    std::iter::successors(Some(LINES_PER_PART), |lines| Some(lines / 2).filter(|lines| *lines > 0))
        .find(fits)
        .unwrap_or(1)
}

impl Layout {
    pub fn of(view: &View<'_>) -> Self {
        Self::with_code(view, &Published::of(view))
    }

    pub(super) fn with_code(view: &View<'_>, published: &Published) -> Self {
        let index = &view.index;
        let mut wanted: Vec<Option<Vec<u32>>> = vec![None; index.files().len()];
        let is_shown = |at: &Location| !(view.hides_external() && index[at.file].is_external());
        let mut last = None;
        let mut want = |location: Location| {
            if last.replace(location.whole_line()) != Some(location.whole_line()) {
                wanted[location.file.index()]
                    .get_or_insert_default()
                    .extend(location.has_line().then_some(location.line));
            }
        };
        view.shown_remarks().for_each(|id| want(index[id].location));
        let findings =
            || view.findings.all().iter().filter(|finding| finding.is_listed() && view.shows_finding(finding));
        findings().for_each(|finding| want(finding.location));
        let linked_from_findings = findings()
            .flat_map(|finding| finding.via().last().map(|frame| frame.location).into_iter().chain(finding.culprit()));
        if view.is_filtered() {
            let targets = view.shown_remarks().flat_map(|id| {
                let target = |piece: Piece<'_>| {
                    if let Piece::Function(_, at) | Piece::Link(_, at) = piece { Some(at) } else { None }
                };
                index.pieces(&index[id]).filter_map(target).chain([index[index[id].function].definition])
            });
            targets.chain(linked_from_findings).filter(|at| at.has_file() && is_shown(at)).for_each(want);
        } else {
            index.referenced_locations().chain(linked_from_findings).for_each(want);
        }
        let is_remarked: Vec<bool> = wanted.iter().map(Option::is_some).collect();
        let hot_lines = view.hot_rows().iter().flat_map(|row| row.lines.iter().map(|it| it.0).chain([row.place]));
        for at in published.lines.iter().map(|it| it.line).chain(hot_lines.filter(|at| at.has_line() && is_shown(at))) {
            wanted[at.file.index()].get_or_insert_default().push(at.line);
        }

        let stems = page_names::stems(index.files().iter().map(|file| file.name.as_str()));
        let files = (index.files(), stems, wanted).into_par_iter();
        Self {
            files: files
                .map(|(file, stem, lines)| lines.map(|lines| FileLayout::new(stem, read_source(file), &lines)))
                .collect(),
            is_remarked,
        }
    }

    /// Whether a file has a page only because machine code comes from it.
    pub fn is_for_code_alone(&self, file: FileId) -> bool {
        !self.is_remarked[file.index()]
    }

    pub fn file(&self, file: FileId) -> Option<&FileLayout> {
        self.files[file.index()].as_ref()
    }

    pub fn files(&self) -> impl Iterator<Item = (FileId, &FileLayout)> {
        (0..).map(FileId).zip(&self.files).filter_map(|(id, file)| Some((id, file.as_ref()?)))
    }

    /// The pages that have no text because their file is private.
    pub fn withheld(&self) -> impl Iterator<Item = (FileId, &Privacy)> {
        self.files().filter_map(|(id, file)| match &file.source {
            Err(Withheld::Private(privacy)) => Some((id, privacy)),
            _ => None,
        })
    }

    /// The page of `location`, and its line where the page has that line.
    pub fn href(&self, location: Location) -> Option<Href<'_>> {
        let file = self.file(location.file)?;
        let has_line = location.has_line()
            && (location.line <= file.line_count() || file.extra_lines.binary_search(&location.line).is_ok());
        let line = has_line.then_some(location.line);
        Some(Href { stem: &file.stem, part: line.map_or(0, |line| (line - 1) / file.lines_per_part), line })
    }

    pub fn source_line(&self, location: Location) -> Option<&str> {
        self.file(location.file)?.source.as_ref().ok()?.line(location.line)
    }

    /// The line without its indentation, and cut to `most_bytes`.
    pub fn quoted_line(&self, location: Location, most_bytes: usize) -> Option<String> {
        Some(clipped(self.source_line(location)?.trim(), most_bytes).into_owned())
    }
}
