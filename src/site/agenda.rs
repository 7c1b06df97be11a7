//! What there is to say about one line of source, the most urgent first.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use foldhash::quality::FixedState;

use super::Site;
use crate::analysis::findings::{Finding, Prospect, Verdict};
use crate::index::Index;
use crate::model::{Kind, RemarkId, Role, Text, Topic};

/// How much a line may show. A crowded page has a smaller allowance, and leaves the rest to scripts.
#[derive(Clone, Copy)]
pub struct Allowance {
    pub in_view: usize,
    pub folded: usize,
    pub contexts: usize,
}

pub struct Agenda<'a> {
    items: Vec<Item<'a>>,
    /// The remarks that may get a row, with like ones together and the hottest of those first.
    grouped: Vec<RemarkId>,
    pub remark_count: usize,
    pub hottest: Option<u64>,
    has_no_fold: bool,
}

struct Item<'a> {
    urgency: Urgency,
    /// Hotness and estimate, then a number that settles ties.
    rank: (Reverse<(Option<u64>, u32)>, u32),
    subject: Subject<'a>,
}

/// What one row is about.
pub enum Subject<'a> {
    Finding(&'a Finding),
    /// Remarks that differ only by context, for [`Agenda::remarks`].
    Remarks(Range<usize>),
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

impl<'a> Agenda<'a> {
    /// `ids` are the shown remarks of one line, and `findings` all that stand there. A busy page leaves its
    /// bookkeeping, and the folds of lines that never ran, to scripts.
    pub fn of(site: &Site<'_>, ids: &[RemarkId], findings: &'a [Finding], is_page_busy: bool) -> Option<Self> {
        let (analysis, index) = (site.analysis, site.index);
        let findings = findings.iter().filter(|finding| finding.is_listed() && analysis.shows_finding(finding));
        if ids.is_empty() && findings.clone().next().is_none() {
            return None;
        }
        let mut keyed = Vec::with_capacity(ids.len());
        let wanted = ids.iter().filter(|&&id| !(is_page_busy && index.role(id).is_bookkeeping()));
        keyed.extend(wanted.map(|&id| (site.urgency(id), likeness(index, id), Reverse(analysis.hotness(id)), id)));
        keyed.sort_unstable();

        let of_finding = |finding: &'a Finding| Item {
            urgency: site.finding_urgency(finding),
            rank: (Reverse((finding.hotness, analysis.findings().estimate(finding))), finding.number),
            subject: Subject::Finding(finding),
        };
        let mut items: Vec<Item<'a>> = findings.map(of_finding).collect();
        let mut end = 0;
        for group in keyed.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (urgency, _, Reverse(hotness), first) = group[0];
            end += group.len();
            let subject = Subject::Remarks(end - group.len()..end);
            items.push(Item { urgency, rank: (Reverse((hotness, 0)), first.0), subject });
        }
        items.sort_by_key(|item| (item.urgency, item.rank));

        let hottest = ids.iter().filter_map(|&id| analysis.hotness(id)).max();
        Some(Self {
            items,
            grouped: keyed.iter().map(|key| key.3).collect(),
            remark_count: ids.len(),
            hottest,
            has_no_fold: is_page_busy && hottest == Some(0) && index[ids[0]].location.has_line(),
        })
    }

    /// What was missed gets the whole allowance; the rest only fills a line that is nearly empty.
    pub fn count_in_view(&self, allowance: Allowance) -> usize {
        let count = |most: Urgency| self.items.partition_point(|item| item.urgency <= most);
        count(Urgency::Missed).max(count(Urgency::Notable).min(allowance.in_view * 2 / 3)).min(allowance.in_view)
    }

    /// Those that get a row: first in view, then folded.
    pub fn subjects(&self, allowance: Allowance) -> impl ExactSizeIterator<Item = &Subject<'a>> {
        let folded = if self.has_no_fold { 0 } else { allowance.folded };
        self.items.iter().take(self.count_in_view(allowance) + folded).map(|item| &item.subject)
    }

    pub fn remarks(&self, group: &Range<usize>) -> &[RemarkId] {
        &self.grouped[group.clone()]
    }
}

impl Site<'_> {
    fn finding_urgency(&self, finding: &Finding) -> Urgency {
        let is_cold = finding.hotness == Some(0);
        match finding.topic {
            _ if self.changes.contains_key(&finding.number) => Urgency::Changed,
            // Nearly every call forces some reload; only those known to run, or in a loop, are worth a row.
            Topic::Memory if is_cold => Urgency::Routine,
            Topic::Memory if finding.hotness.is_none() => {
                let in_loop = finding.evidence.iter().any(|&id| self.index.role(id) == Role::LoadNotHoisted);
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
        let (index, ty) = (self.index, self.index.type_of(id));
        match ty.role {
            _ if index[id].added.is_some() => Urgency::Changed,
            role if role.is_bookkeeping() => Urgency::Bookkeeping,
            // Each instruction that was moved or removed gets one of these.
            Role::Informative if ty.topic == Topic::Memory && ty.kind == Kind::Passed => Urgency::Routine,
            Role::Informative => Urgency::Notable,
            _ if self.analysis.inlining().is_superseded(id) => Urgency::Superseded,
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
