//! The static site. It knows no record format, and all its HTML comes from `templates/`.

mod advice;
mod assets;
mod code;
mod code_change;
mod code_links;
mod data;
mod definitions;
mod escaped;
mod function_keys;
mod layout;
mod line_rows;
mod list_positions;
mod loop_mark;
mod notes;
mod page_names;
mod pages;
mod parts;
mod published;
mod rows;
mod sink;
mod source_url;
mod source_warnings;
mod tested;
mod variants;

use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::{HashMap, HashSet};

pub use layout::Layout;
pub use sink::holds_site;

use crate::analysis::View;
use crate::analysis::catalog;
use crate::analysis::diff::{Change, ChangeKind, Comparison};
use crate::analysis::findings::Finding;
use crate::analysis::rank::RankedEntry;
use crate::index::{Index, Phrase, Piece};
use crate::model::{FunctionId, Location, RemarkId};
use crate::session::Snapshot;
use crate::support::cache::Cache;
use crate::support::doubt::Doubt;
use crate::support::progress::Progress;
use crate::support::warnings::Warnings;
use code_links::CodeKeys;
use function_keys::FunctionKeys;
use list_positions::ListPositions;
use published::Published;
use sink::{Folder, Output, SingleFile};

const HOSTED_BYTES: u64 = 1_000_000_000;
/// So many of each of the project's files get their advice in their rows. A rank in the whole build would make a page
/// change with other files.
const LEADING_FINDINGS: usize = 5;

#[derive(Debug, Clone)]
pub struct SiteOptions {
    pub title: String,
    /// With `{path}` and `{line}`.
    pub source_url: Option<String>,
    pub highlight: bool,
    pub hottest_remarks: usize,
    pub single_file: bool,
    pub packed: bool,
    pub cache: Cache,
}

impl Default for SiteOptions {
    fn default() -> Self {
        Self {
            title: "Optimization report".to_owned(),
            source_url: None,
            highlight: true,
            hottest_remarks: 1000,
            single_file: false,
            packed: false,
            cache: Cache::default(),
        }
    }
}

/// An earlier build. The site's readers never see the terminal, so this has all that is told there.
pub struct Baseline<'a> {
    /// As the user gave it. Absent for the last build that differed from this one.
    pub name: Option<String>,
    pub comparison: Comparison<'a>,
    pub notes: Vec<String>,
    pub doubts: Vec<Doubt>,
}

pub struct Written<'a> {
    pub index: PathBuf,
    /// About the sources; those of reading are the build's.
    pub warnings: Warnings,
    pub entries: Vec<RankedEntry<'a>>,
    /// The names of the files whose text was left out as private.
    pub withheld: Vec<String>,
}

/// What every page is made from.
struct Site<'a> {
    snapshot: &'a Snapshot,
    view: &'a View<'a>,
    index: &'a Index,
    options: &'a SiteOptions,
    layout: Layout,
    published: Published,
    code_keys: CodeKeys,
    /// By function, the line that links to it lead to.
    name_lines: Vec<u32>,
    entries: Vec<RankedEntry<'a>>,
    list_positions: ListPositions,
    /// By remark: whether a finding stands for it.
    is_in_finding: Vec<bool>,
    /// The numbers of the first findings of each of the project's files.
    leading: HashSet<u32>,
    baseline: Option<&'a Baseline<'a>>,
    /// By the number of a finding of this build.
    changes: HashMap<u32, &'a Change<'a>>,
    /// For each type of remark, its anchor on the page of explanations.
    explanations: Vec<Option<String>>,
    function_keys: FunctionKeys,
    /// By function, what tells it from the other instances of its template.
    variants: Vec<Box<str>>,
    warnings: Warnings,
}

/// `output` is a folder; for a single file it may also be that file's name.
pub fn write<'a>(
    snapshot: &'a Snapshot,
    view: &'a View<'a>,
    baseline: Option<&'a Baseline<'a>>,
    options: &'a SiteOptions,
    output: &Path,
    progress: &Progress,
) -> Result<Written<'a>> {
    let mut site = Site::new(snapshot, view, baseline, options, progress);
    let index = if options.single_file {
        let sink = SingleFile::default();
        let index = site.write_all_but_index(Output::new(&sink), progress)?;
        let html = sink.render(&options.title, &index)?;
        let names_file = output
            .extension()
            .is_some_and(|extension| ["html", "htm"].iter().any(|known| extension.eq_ignore_ascii_case(known)));
        if names_file {
            SingleFile::save(&html, output).map(|()| output.to_owned())?
        } else {
            Folder::open(output, false)?.finish(&html)?
        }
    } else {
        let folder = Folder::open(output, options.packed)?;
        if let Some(rehearsal) = folder.rehearsal() {
            site.write_all_but_index(Output::new(&rehearsal), progress)?;
        }
        folder.begin()?;
        let index = site.write_all_but_index(Output::keeping(&folder, &options.cache), progress)?;
        folder.put_assets()?;
        if folder.bytes() > HOSTED_BYTES && !options.packed {
            let cause = "the site is over 1 GB, the most that GitHub Pages and GitLab Pages take";
            site.warnings.add_mild(cause, output.display(), "--packed makes it several times smaller");
        }
        folder.finish(&index)?
    };
    let Site { layout, warnings, entries, .. } = site;
    progress.stage("write");
    let withheld = layout.withheld().map(|(id, _)| view.index[id].shown_name().to_owned()).collect();
    Ok(Written { index, warnings, entries, withheld })
}

impl<'a> Site<'a> {
    fn new(
        snapshot: &'a Snapshot,
        view: &'a View<'a>,
        baseline: Option<&'a Baseline<'a>>,
        options: &'a SiteOptions,
        progress: &Progress,
    ) -> Self {
        let index = &view.index;
        let anchor =
            |ty: &crate::model::RemarkType| catalog::lookup(&ty.pass, &ty.name).map(catalog::RemarkExplanation::anchor);
        // The variants need most room while they are made, so they come before the entries take theirs.
        let lists = || (variants::of_functions(index), FunctionKeys::of(index), view.entries());
        let pages = || {
            let published = Published::of(view);
            (Layout::with_code(view, &published), CodeKeys::of(view, &published), published)
        };
        let ((variants, function_keys, entries), (layout, code_keys, published)) = rayon::join(lists, pages);
        progress.stage("lay out");
        let mut warnings = Warnings::default();
        source_warnings::missing_or_withheld(snapshot, &layout, &mut warnings);
        if let Some(template) = &options.source_url {
            source_url::warn(template, index, &layout, &mut warnings);
        }
        let list_positions = ListPositions::of(view, &entries);
        let mut leading = HashSet::default();
        for (file, _) in layout.files().filter(|(file, _)| !index[*file].is_external()) {
            let open = list_positions.open_leaders(view.findings.in_file(file));
            leading.extend(open.iter().take(LEADING_FINDINGS).map(|finding| finding.number));
        }
        let mut is_in_finding = vec![false; index.remarks().len()];
        for id in view.findings.all().iter().flat_map(|finding| &finding.evidence) {
            is_in_finding[id.index()] = true;
        }
        let changes =
            baseline.iter().flat_map(|it| &it.comparison.changes).filter(|change| change.kind != ChangeKind::Removed);
        let changes = changes.map(|change| (change.finding.number, change)).collect();
        Self {
            snapshot,
            view,
            index,
            options,
            name_lines: definitions::name_lines(index, &layout),
            layout,
            published,
            code_keys,
            list_positions,
            is_in_finding,
            leading,
            entries,
            baseline,
            changes,
            explanations: index.types().iter().map(anchor).collect(),
            function_keys,
            variants,
            warnings,
        }
    }

    fn explanation_of(&self, remark: Option<RemarkId>) -> Option<&str> {
        self.explanations[self.index[remark?].ty.index()].as_deref()
    }

    /// A miss is explained by its reason, and a success by its remark.
    fn explanation_of_finding(&self, finding: &Finding) -> Option<&str> {
        match self.view.reason(finding.lead()) {
            Some(reason) => Some(&reason.guide().anchor),
            None => self.explanation_of(finding.lead().remark),
        }
    }

    /// Where a link to a function leads.
    fn definition(&self, function: FunctionId) -> Location {
        Location { line: self.name_lines[function.index()], ..self.index[function].definition }
    }

    /// A message's link to where a function is defined leads there too.
    fn aimed<'p>(&self, piece: Piece<'p>) -> Piece<'p> {
        let Piece::Link(text, at) = piece else { return piece };
        let defined = self.index.functions().defined_at(at).first().filter(|_| at.has_line());
        Piece::Link(text, defined.map_or(at, |&function| self.definition(function)))
    }

    fn has_hotness(&self) -> bool {
        self.view.heat.hottest.is_some()
    }

    /// How a finding differs from the baseline, if it does.
    fn change_of(&self, finding: &Finding) -> Option<&'static str> {
        Some(pages::change_label(self.changes.get(&finding.number)?))
    }

    /// A row that is marked as changed starts with what changed, where its cause is about something else.
    fn cause_in_row(&self, finding: &Finding) -> Phrase<'a> {
        let (view, start) = (self.view, Phrase::default());
        let mut phrase = match self.changes.get(&finding.number) {
            Some(Change { difference: Some(difference), .. }) => start.text(difference.text()).text(". Now: "),
            Some(Change { instance, .. }) if instance.is_done != finding.lead().is_done => {
                let mut phrase = start.text("In ").function(self.index, instance.function).text(": ");
                phrase.0.extend(view.cause_of(finding, instance).0);
                phrase.text(". Elsewhere: ")
            }
            _ => return view.cause(finding),
        };
        phrase.0.extend(view.cause(finding).0);
        phrase
    }

    /// Returns the index page, which must be the last to appear.
    fn write_all_but_index(&self, output: Output<'_>, progress: &Progress) -> Result<String> {
        let (sources, (index, meta)) = rayon::join(
            || pages::source::write(self, &output, progress),
            || rayon::join(|| pages::write_overviews(self, &output), || data::write(self, &output)),
        );
        output.finish(sources.and(meta)?)?;
        index
    }
}
