//! What the remarks mean: which of them describe the finished program, the verdict on each call, and findings.
//!
//! Everything here is worked out from all that was read. A filter only chooses what is shown.

pub mod check;
pub mod diff;
mod filter;
pub mod findings;
mod heat;
pub mod inlining;
mod survival;

use std::sync::OnceLock;

pub use filter::{Filter, MinHotness};
use findings::{Entry, Finding, Findings};
pub use heat::Heat;
use inlining::Inlining;
pub use survival::FunctionSize;

use crate::index::Index;
use crate::model::RemarkId;

pub struct Analysis {
    pub index: Index,
    pub heat: Heat,
    filter: Filter,
    /// Whether each remark passes the filter; absent when all do.
    shown: Option<Vec<bool>>,
    inlining: OnceLock<Inlining>,
    findings: OnceLock<Findings>,
}

impl Analysis {
    pub fn new(index: Index, filter: Filter) -> Self {
        let heat = Heat::of(&index);
        let shown = filter.select(&index, &heat);
        Self { index, heat, filter, shown, inlining: OnceLock::new(), findings: OnceLock::new() }
    }

    /// The first call runs on all threads, so it must not come from one of several parallel tasks.
    pub fn inlining(&self) -> &Inlining {
        self.inlining.get_or_init(|| Inlining::of(&self.index, &self.heat))
    }

    /// The first call runs on all threads, so it must not come from one of several parallel tasks.
    pub fn findings(&self) -> &Findings {
        self.findings.get_or_init(|| Findings::of(&self.index, &self.heat, self.inlining()))
    }

    pub fn hotness(&self, id: RemarkId) -> Option<u64> {
        self.heat.of_remark(&self.index, id)
    }

    pub fn is_filtered(&self) -> bool {
        self.shown.is_some()
    }

    pub fn hides_external(&self) -> bool {
        self.filter.no_external
    }

    pub fn shows(&self, id: RemarkId) -> bool {
        self.shown.as_ref().is_none_or(|shown| shown[id.index()])
    }

    pub fn shown_remarks(&self) -> impl Iterator<Item = RemarkId> {
        self.index.remark_ids().filter(|&id| self.shows(id))
    }

    /// A finding passes the filter when it is hot enough and one of its remarks passes.
    pub fn shows_finding(&self, finding: &Finding) -> bool {
        !self.is_filtered()
            || (self.filter.admits_hotness(finding.hotness, &self.heat)
                && finding.evidence.iter().any(|&id| self.shows(id)))
    }

    /// The shown findings, most valuable first, with repeats of one cause gathered under the first.
    pub fn entries(&self) -> Vec<Entry<'_>> {
        self.findings().entries(|finding| self.shows_finding(finding))
    }
}
