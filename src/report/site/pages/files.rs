//! The list of files, the project's own before the system's.

use anyhow::Result;
use askama::Template;

use super::Frame;
use super::listing::{self, Html, Pager};
use super::table::{self, Key, TableRow};
use crate::model::{FileId, Kind, Location};
use crate::report::site::Site;
use crate::report::site::layout::FileLayout;
use crate::report::site::page_names::FILES;
use crate::report::site::parts::Part;
use crate::report::site::sink::Output;
use crate::support::wording::grouped;

#[derive(Template, Clone, Hash)]
#[template(path = "parts/file.html")]
pub struct FileRow<'a> {
    name: Part<'a>,
    is_external: bool,
    has_source: bool,
    hottest: Option<u64>,
    /// Absent in a report without hotness.
    heat: Option<String>,
    open_count: u64,
    /// Explore, with those findings.
    open_findings: Option<String>,
    /// Passed, missed and analysis remarks.
    counts: [u64; 3],
}

impl TableRow for FileRow<'_> {
    fn words(&self) -> String {
        [self.name.text(), if self.is_external { " external" } else { "" }].concat()
    }

    fn keys(&self) -> Vec<Key> {
        let heat = self.heat.as_ref().map(|_| self.hottest.unwrap_or(0));
        let figures = heat.into_iter().chain([self.open_count]).chain(self.counts).map(Key::Figure);
        [Key::Name(self.name.text().to_owned())].into_iter().chain(figures).collect()
    }
}

#[derive(Template)]
#[template(path = "files.html")]
struct FilesPage<'a> {
    frame: &'a Frame<'a>,
    files: &'a [Html],
    pager: Pager<'a>,
    shards: usize,
}

pub fn in_reading_order<'a>(site: &'a Site<'a>) -> Vec<(FileId, &'a FileLayout)> {
    let mut files: Vec<_> = site.layout.files().collect();
    files.sort_by_key(|&(id, _)| (site.index[id].is_external(), id == FileId::NONE));
    files
}

pub fn rows<'a>(site: &'a Site<'a>) -> Vec<FileRow<'a>> {
    let (view, index) = (site.view, site.index);
    let row = |(file, layout): (FileId, &FileLayout)| {
        let start = Location { file, ..Location::NONE };
        let open_count = site.list_positions.open_leaders(view.findings.in_file(file)).len() as u64;
        let (mut counts, mut hottest) = ([0; 3], None);
        for id in index.in_file(file).filter(|&id| view.shows(id)) {
            let column = match index.type_of(id).kind.broad() {
                Kind::Passed => 0,
                Kind::Missed => 1,
                _ => 2,
            };
            counts[column] += 1;
            hottest = hottest.max(view.hotness(id));
        }
        FileRow {
            name: site.linker().place(start),
            is_external: index[file].is_external(),
            has_source: layout.source.is_ok() || file == FileId::NONE,
            hottest,
            heat: site.has_hotness().then(|| view.heat.label(hottest)),
            open_count,
            open_findings: (open_count > 0 && file != FileId::NONE).then(|| site.linker().open_findings_in(file)),
            counts,
        }
    };
    in_reading_order(site).into_iter().map(row).collect()
}

pub fn write(site: &Site<'_>, rows: &[FileRow<'_>], output: &Output<'_>) -> Result<()> {
    let (rows, shards) = (Html::of_each(rows)?, table::write(FILES, rows, FileRow::clone, output)?);
    let frame = &site.frame(FILES, "Files");
    listing::write(FILES, &rows, output, |files, pager| FilesPage { frame, files, pager, shards }.render())
}
