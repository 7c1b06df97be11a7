//! The static site. It knows no record format, and all its HTML comes from `templates/`.

mod agenda;
mod assets;
mod code;
mod data;
mod escaped;
mod highlight;
mod layout;
mod notes;
mod page_names;
mod pages;
mod parts;
mod rows;
mod sink;
mod source_warnings;

use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::{HashMap, HashSet};

pub use layout::Layout;

use crate::analysis::Analysis;
use crate::analysis::diff::{ChangeKind, Comparison};
use crate::analysis::findings::{Entry, Verdict};
use crate::build::Build;
use crate::catalog;
use crate::index::Index;
use crate::progress::Progress;
use crate::warnings::Warnings;
use sink::{Folder, SingleFile, Sink};

const TOP_FINDINGS: usize = 5;
/// So many get their advice on source pages too.
const LEADING_FINDINGS: usize = 50;

#[derive(Debug, Clone)]
pub struct SiteOptions {
    pub title: String,
    /// With `{path}` and `{line}`.
    pub source_url: Option<String>,
    pub highlight: bool,
    pub hottest_remarks: usize,
    pub single_file: bool,
}

impl Default for SiteOptions {
    fn default() -> Self {
        Self {
            title: "Optimization report".to_owned(),
            source_url: None,
            highlight: true,
            hottest_remarks: 1000,
            single_file: false,
        }
    }
}

pub struct Written<'a> {
    pub index: PathBuf,
    /// About the sources; those of reading are the build's.
    pub warnings: Warnings,
    pub top_findings: Vec<Entry<'a>>,
}

/// What every page is made from.
struct Site<'a> {
    build: &'a Build,
    analysis: &'a Analysis,
    index: &'a Index,
    options: &'a SiteOptions,
    layout: Layout,
    entries: Vec<Entry<'a>>,
    /// The numbers of the findings that lead the first entries.
    leading: HashSet<u32>,
    comparison: Option<&'a Comparison<'a>>,
    /// By the number of a finding of this build.
    changes: HashMap<u32, ChangeKind>,
    /// For each type of remark, its anchor on the page of explanations.
    explanations: Vec<Option<String>>,
    /// Changes with the content, so that a browser never pairs new pages with cached data.
    stamp: String,
    warnings: Warnings,
}

/// `output` is a folder; for a single file it may also be that file's name.
pub fn write<'a>(
    build: &'a Build,
    comparison: Option<&'a Comparison<'a>>,
    options: &'a SiteOptions,
    output: &Path,
    progress: &Progress,
) -> Result<Written<'a>> {
    let site = Site::new(build, comparison, options, progress);
    let index = if options.single_file {
        let sink = SingleFile::default();
        let index = site.write_all_but_index(&sink, progress)?;
        let html = sink.render(&options.title, &index)?;
        let names_file = output
            .extension()
            .is_some_and(|extension| ["html", "htm"].iter().any(|known| extension.eq_ignore_ascii_case(known)));
        if names_file {
            SingleFile::save(&html, output).map(|()| output.to_owned())?
        } else {
            Folder::open(output)?.finish(&html)?
        }
    } else {
        let folder = Folder::open(output)?;
        folder.put_assets()?;
        let index = site.write_all_but_index(&folder, progress)?;
        folder.finish(&index)?
    };
    let Site { layout, mut warnings, entries, .. } = site;
    source_warnings::newer_than_records(build, &layout, &mut warnings);
    progress.stage("write");
    let top_findings =
        entries.into_iter().take(TOP_FINDINGS).filter(|entry| entry.finding.verdict != Verdict::Done).collect();
    Ok(Written { index, warnings, top_findings })
}

impl<'a> Site<'a> {
    fn new(
        build: &'a Build,
        comparison: Option<&'a Comparison<'a>>,
        options: &'a SiteOptions,
        progress: &Progress,
    ) -> Self {
        let (analysis, index) = (&build.analysis, &build.analysis.index);
        let anchor = |ty: &crate::model::RemarkType| catalog::lookup(&ty.pass, &ty.name).map(catalog::Entry::anchor);
        // The analysis has steps that use one thread, and this work keeps the others busy meanwhile.
        let independent = || {
            index.demangle_all();
            (Layout::of(analysis), index.types().iter().map(anchor).collect(), data::stamp(analysis))
        };
        let (entries, (layout, explanations, stamp)) = rayon::join(|| analysis.entries(), independent);
        progress.stage("analyse");
        let mut warnings = Warnings::default();
        source_warnings::missing_or_withheld(build, &layout, &mut warnings);
        let current = comparison
            .iter()
            .flat_map(|comparison| &comparison.changes)
            .filter(|change| change.kind != ChangeKind::Removed);
        let changes = current.map(|change| (change.finding.number, change.kind)).collect();
        Self {
            build,
            analysis,
            index,
            options,
            layout,
            leading: entries.iter().take(LEADING_FINDINGS).map(|entry| entry.finding.number).collect(),
            entries,
            comparison,
            changes,
            explanations,
            stamp,
            warnings,
        }
    }

    /// Returns the index page, which must be the last to appear.
    fn write_all_but_index(&self, sink: &dyn Sink, progress: &Progress) -> Result<String> {
        let (sources, (index, data)) = rayon::join(
            || pages::source::write(self, sink, progress),
            || rayon::join(|| pages::write_overviews(self, sink), || data::write(self, sink)),
        );
        sources.and(data).and(index)
    }
}
