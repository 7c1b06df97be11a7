//! The list of files, the project's own before the system's.

use anyhow::Result;
use askama::Template;

use super::Frame;
use super::listing::{self, Html, Pager};
use crate::analysis::findings::Verdict;
use crate::model::{FileId, Kind, Location};
use crate::site::Site;
use crate::site::layout::FileLayout;
use crate::site::page_names::FILES;
use crate::site::parts::Part;
use crate::site::sink::Sink;
use crate::wording::grouped;

#[derive(Template)]
#[template(path = "parts/file.html")]
pub struct FileRow<'a> {
    name: Part<'a>,
    is_external: bool,
    has_source: bool,
    heat: String,
    /// Open findings, then passed, missed and analysis remarks.
    counts: [String; 4],
}

#[derive(Template)]
#[template(path = "files.html")]
struct FilesPage<'a> {
    frame: &'a Frame<'a>,
    files: &'a [Html],
    pager: Pager<'a>,
}

pub fn in_reading_order<'a>(site: &'a Site<'a>) -> Vec<(FileId, &'a FileLayout)> {
    let mut files: Vec<_> = site.layout.files().collect();
    files.sort_by_key(|&(id, _)| (site.index[id].external, id == FileId::NONE));
    files
}

pub fn rows<'a>(site: &'a Site<'a>) -> Vec<FileRow<'a>> {
    let (analysis, index) = (site.analysis, site.index);
    let row = |(file, layout): (FileId, &FileLayout)| {
        let start = Location { file, ..Location::NONE };
        let findings = analysis.findings().between(start, Location { line: u32::MAX, ..start }).iter();
        let open = findings.filter(|finding| {
            finding.verdict != Verdict::Done && finding.is_listed() && analysis.shows_finding(finding)
        });
        let (mut counts, mut hottest) = ([open.count() as u64, 0, 0, 0], None);
        for id in index.in_file(file).filter(|&id| analysis.shows(id)) {
            let column = match index.type_of(id).kind.broad() {
                Kind::Passed => 1,
                Kind::Missed => 2,
                _ => 3,
            };
            counts[column] += 1;
            hottest = hottest.max(analysis.hotness(id));
        }
        FileRow {
            name: site.linker().place(start),
            is_external: index[file].external,
            has_source: layout.source.is_ok() || file == FileId::NONE,
            heat: analysis.heat.label(hottest),
            counts: counts.map(grouped),
        }
    };
    in_reading_order(site).into_iter().map(row).collect()
}

pub fn write(site: &Site<'_>, rows: &[FileRow<'_>], sink: &dyn Sink) -> Result<()> {
    let rows: Vec<Html> = rows.iter().map(Html::of).collect::<Result<_>>()?;
    listing::write(&site.frame(FILES, "Files"), &rows, sink, |sheet| {
        FilesPage { frame: sheet.frame, files: sheet.items, pager: sheet.pager }.render()
    })
}
