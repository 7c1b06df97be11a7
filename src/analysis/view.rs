//! What a filter leaves. Any number of views can share one analysis.

use std::ops::Deref;

use super::filter::FilterMatches;
use super::findings::Finding;
use super::hot::HotRow;
use super::inlining::CallSite;
use super::rank::RankedEntry;
use super::{Analysis, Filter, Heat};
use crate::index::Index;
use crate::model::{FileId, RemarkId};

/// The remarks alone, for commands that need no findings.
pub struct RemarkView<'a> {
    pub index: &'a Index,
    pub heat: &'a Heat,
    /// By remark; absent when all pass.
    shown: Option<Vec<bool>>,
}

impl<'a> RemarkView<'a> {
    pub fn new(index: &'a Index, heat: &'a Heat, filter: &Filter) -> Self {
        Self { index, heat, shown: FilterMatches::of(filter, index).map(|matches| matches.select_remarks(heat)) }
    }

    pub fn shows(&self, id: RemarkId) -> bool {
        self.shown.as_ref().is_none_or(|shown| shown[id.index()])
    }

    pub fn ids(&self) -> impl Iterator<Item = RemarkId> {
        self.index.remark_ids().filter(|&id| self.shows(id))
    }
}

pub struct View<'a> {
    analysis: &'a Analysis,
    filter: Filter,
    pub remarks: RemarkView<'a>,
    /// By the finding's number; absent when all pass.
    shown_findings: Option<Vec<bool>>,
    /// Absent when all pass.
    shown_hot: Option<Vec<HotRow>>,
}

impl Deref for View<'_> {
    type Target = Analysis;

    fn deref(&self) -> &Analysis {
        self.analysis
    }
}

impl<'a> View<'a> {
    pub fn new(analysis: &'a Analysis, filter: &Filter) -> Self {
        let (index, heat) = (&analysis.index, &analysis.heat);
        let matches = FilterMatches::of(filter, index);
        Self {
            analysis,
            filter: filter.clone(),
            remarks: RemarkView { index, heat, shown: matches.as_ref().map(|it| it.select_remarks(heat)) },
            shown_findings: matches.as_ref().map(|it| it.select_findings(analysis)),
            shown_hot: matches.as_ref().map(|it| it.select_hot(&analysis.hot)),
        }
    }

    pub fn is_filtered(&self) -> bool {
        self.shown_findings.is_some()
    }

    pub fn names_files(&self) -> bool {
        self.filter.file.is_some()
    }

    pub fn hides_external(&self) -> bool {
        self.filter.no_external
    }

    pub fn shows(&self, id: RemarkId) -> bool {
        self.remarks.shows(id)
    }

    pub fn shown_remarks(&self) -> impl Iterator<Item = RemarkId> {
        self.remarks.ids()
    }

    /// A call that only the machine code shows has no remark to pass a filter with.
    pub fn shows_site(&self, site: &CallSite) -> bool {
        site.remark.map_or(!self.is_filtered(), |remark| self.shows(remark))
    }

    pub fn shows_finding(&self, finding: &Finding) -> bool {
        self.shown_findings.as_ref().is_none_or(|shown| shown[finding.number as usize])
    }

    /// Whether the filter leaves any remark or finding in a file.
    pub fn shows_file(&self, file: FileId) -> bool {
        !self.is_filtered()
            || self.index.in_file(file).any(|id| self.shows(id))
            || self.findings.in_file(file).iter().any(|finding| self.shows_finding(finding))
    }

    /// Where the run goes, hottest first.
    pub fn hot_rows(&self) -> &[HotRow] {
        self.shown_hot.as_ref().unwrap_or(&self.analysis.hot)
    }

    /// The shown findings, most valuable first, with repeats of one cause gathered under the first.
    pub fn entries(&self) -> Vec<RankedEntry<'a>> {
        self.analysis.entries_among(|finding| self.shows_finding(finding))
    }
}
