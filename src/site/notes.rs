//! Decides what stands under a source line: a few rows in view, more in a fold, and the rest on demand.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash, Hasher};

use askama::Template;
use foldhash::quality::FixedState;

use super::parts::Linker;
use super::rows::Row;
use crate::analysis::findings::{Finding, Prospect, Verdict};
use crate::index::Index;
use crate::model::{Kind, RemarkId, Role, Text, Topic};

/// How much a line may show. A page that grows too large steps down to a smaller allowance.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub in_view: usize,
    pub folded: usize,
    pub contexts: usize,
    pub bookkeeping: bool,
}

#[derive(Template)]
#[template(path = "parts/notes.html", whitespace = "suppress")]
pub struct Notes<'a> {
    pub in_view: Vec<Row<'a>>,
    folded: Vec<Row<'a>>,
    remark_count: usize,
    /// Remarks that are in no row of this page.
    left_out: usize,
    pub hottest: Option<u64>,
}

impl askama::filters::HtmlSafe for Notes<'_> {}

impl Notes<'_> {
    fn has_fold(&self) -> bool {
        !self.folded.is_empty() || self.left_out > 0
    }
}

/// How much a row wants to be seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    Changed,
    /// It leads its line, since the reloads beside it are often its cause.
    MissedLoop,
    Missed,
    Notable,
    Routine,
    Evidence,
    Superseded,
    Bookkeeping,
}

enum Subject<'a> {
    Finding(&'a Finding),
    /// Remarks that differ only by context, hottest first.
    Remarks(&'a [RemarkId]),
}

impl<'a> Linker<'a> {
    /// `ids` are the shown remarks of one line, and `findings` all that stand there.
    pub fn notes(&self, ids: &[RemarkId], findings: &[Finding], allowance: Allowance) -> Option<Notes<'a>> {
        let (analysis, index) = (self.site.analysis, self.site.index);
        let findings: Vec<&Finding> =
            findings.iter().filter(|finding| finding.is_listed() && analysis.shows_finding(finding)).collect();
        if ids.is_empty() && findings.is_empty() {
            return None;
        }
        let wanted = ids.iter().filter(|&&id| allowance.bookkeeping || !index.role(id).is_bookkeeping());
        let mut keyed: Vec<_> =
            wanted.map(|&id| (self.urgency(id), likeness(index, id), Reverse(analysis.hotness(id)), id)).collect();
        keyed.sort_unstable();
        let grouped: Vec<RemarkId> = keyed.iter().map(|key| key.3).collect();

        let mut subjects = Vec::new();
        for finding in findings {
            let worth = Reverse((finding.hotness, analysis.findings().estimate(finding)));
            subjects.push((self.finding_urgency(finding), worth, finding.number, Subject::Finding(finding)));
        }
        let mut rest = grouped.as_slice();
        for group in keyed.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (urgency, _, Reverse(hotness), first) = group[0];
            let members = rest.split_off(..group.len()).unwrap_or_default();
            subjects.push((urgency, Reverse((hotness, 0)), first.0, Subject::Remarks(members)));
        }
        subjects.sort_by_key(|subject| (subject.0, subject.1, subject.2));

        // What was missed gets the whole allowance; the rest only fills a line that is nearly empty.
        let count = |most: Urgency| subjects.partition_point(|subject| subject.0 <= most);
        let in_view =
            count(Urgency::Missed).max(count(Urgency::Notable).min(allowance.in_view * 2 / 3)).min(allowance.in_view);
        let hottest = ids.iter().filter_map(|&id| analysis.hotness(id)).max();
        // On a busy page, a line that never ran leaves its fold to scripts.
        let never_ran = hottest == Some(0) && index[ids[0]].location.has_line() && !allowance.bookkeeping;
        subjects.truncate(in_view + if never_ran { 0 } else { allowance.folded });
        let in_rows = |subject: &Subject<'_>| if let Subject::Remarks(ids) = subject { ids.len() } else { 0 };
        let left_out = ids.len() - subjects.iter().map(|subject| in_rows(&subject.3)).sum::<usize>();
        let mut rows = subjects.iter().map(|subject| match subject.3 {
            Subject::Finding(finding) => self.finding_row(finding, allowance.contexts),
            Subject::Remarks(ids) => self.remark_row(ids, allowance.contexts),
        });
        Some(Notes {
            in_view: rows.by_ref().take(in_view).collect(),
            folded: rows.collect(),
            remark_count: ids.len(),
            left_out,
            hottest,
        })
    }

    fn finding_urgency(&self, finding: &Finding) -> Urgency {
        let is_cold = finding.hotness == Some(0);
        match finding.topic {
            _ if self.site.changes.contains_key(&finding.number) => Urgency::Changed,
            // Nearly every call forces some reload; only those known to run, or in a loop, are worth a row.
            Topic::Memory if is_cold => Urgency::Routine,
            Topic::Memory if finding.hotness.is_none() => {
                let in_loop = finding.evidence.iter().any(|&id| self.site.index.role(id) == Role::LoadNotHoisted);
                if in_loop { Urgency::Notable } else { Urgency::Routine }
            }
            _ if is_cold || finding.verdict == Verdict::Done || finding.prospect != Prospect::Normal => {
                Urgency::Notable
            }
            Topic::Loop => Urgency::MissedLoop,
            _ => Urgency::Missed,
        }
    }

    fn urgency(&self, id: RemarkId) -> Urgency {
        let (index, ty) = (self.site.index, self.site.index.type_of(id));
        match ty.role {
            _ if index[id].added.is_some() => Urgency::Changed,
            role if role.is_bookkeeping() => Urgency::Bookkeeping,
            // Each instruction that was moved or removed gets one of these.
            Role::Informative if ty.topic == Topic::Memory && ty.kind == Kind::Passed => Urgency::Routine,
            Role::Informative => Urgency::Notable,
            _ if self.site.analysis.inlining().is_superseded(id) => Urgency::Superseded,
            _ => Urgency::Evidence,
        }
    }
}

/// Equal for remarks that say the same but for their context, and for which instance of a template they name.
fn likeness(index: &Index, id: RemarkId) -> u64 {
    let remark = &index[id];
    let mut hasher = FixedState::default().build_hasher();
    (remark.ty, remark.location.column, remark.added).hash(&mut hasher);
    for arg in index.args(remark).take_while(|arg| arg.value != Text::AT_CALLSITE) {
        match arg.key.is_symbol_key() {
            true if arg.value == remark.symbol && arg.key != Text::CALLEE => {}
            true if arg.location.has_line() => arg.location.hash(&mut hasher),
            _ => (arg.value, arg.location).hash(&mut hasher),
        }
    }
    hasher.finish()
}
