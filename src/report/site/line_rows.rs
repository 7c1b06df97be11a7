//! What there is to say about one line of source, the most urgent first.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Range;

use foldhash::quality::FixedState;

use super::Site;
use crate::analysis::findings::{Finding, Fixability, Verdict};
use crate::index::Index;
use crate::model::{Kind, Location, RemarkId, Role, Text, Topic};

/// How much a line may show. A crowded page has lower limits, and leaves the rest to scripts.
#[derive(Clone, Copy)]
pub struct RowLimits {
    pub in_view: usize,
    pub folded: usize,
    /// How many misses the fold has beyond those rows.
    pub misses: usize,
    pub contexts: usize,
}

pub struct LineRows<'a> {
    items: Vec<Item<'a>>,
    /// The remarks that may get a row, with like ones together and the hottest of those first.
    grouped: Vec<RemarkId>,
    /// The number of rows if no two remarks shared one.
    pub size: usize,
    pub hottest: Option<u64>,
    has_no_fold: bool,
    /// What has no place at all has no code to keep clear, and a page of its own to fill.
    fills_view: bool,
}

struct Item<'a> {
    urgency: Urgency,
    /// Hotness and estimate, then a number that settles ties.
    rank: (Reverse<(Option<u64>, u32)>, u32),
    content: RowContent<'a>,
    /// Whether a reader without scripts must get it. Where a finding stands for a remark, the finding decides.
    is_miss: bool,
}

/// What one row is about.
pub enum RowContent<'a> {
    Finding(&'a Finding),
    /// Remarks that differ only by context, for [`LineRows::remarks`].
    Remarks(Range<usize>),
    /// The findings in the project's code that this line of a library leads to, the missed ones first.
    Traced(Vec<&'a Finding>),
}

/// How much a row wants to be seen.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    Changed,
    /// A missed loop leads its line, since the reloads beside it are often its cause.
    MissedLoop,
    Missed,
    Notable,
    Routine,
    Evidence,
    Superseded,
    Bookkeeping,
}

impl<'a> LineRows<'a> {
    /// `ids` are the shown remarks of one line, and `findings` all that stand there. A busy page leaves its
    /// bookkeeping to scripts, and of the folds of lines that never ran it keeps only the misses.
    pub fn of(
        site: &'a Site<'a>,
        line: Location,
        ids: &[RemarkId],
        findings: &'a [Finding],
        is_page_busy: bool,
    ) -> Option<Self> {
        let (view, index) = (site.view, site.index);
        let findings = findings.iter().filter(|finding| site.list_positions.has(finding));
        let mut traced: Vec<&Finding> = Vec::new();
        if index[line.file].is_external() {
            traced.extend(view.findings.traced_from(line).filter(|finding| view.shows_finding(finding)));
            traced.retain(|finding| finding.location != line && !finding.is_echo);
        }
        if ids.is_empty() && traced.is_empty() && findings.clone().next().is_none() {
            return None;
        }
        let mut keyed = Vec::with_capacity(ids.len());
        let wanted = ids.iter().filter(|&&id| !(is_page_busy && line.has_file() && index.role(id).is_bookkeeping()));
        keyed.extend(wanted.map(|&id| (site.urgency(id), likeness(index, id), Reverse(view.hotness(id)), id)));
        keyed.sort_unstable();

        let of_finding = |finding: &'a Finding| Item {
            urgency: site.finding_urgency(finding),
            rank: (Reverse((finding.hotness, view.ranking.estimate(finding))), finding.number),
            content: RowContent::Finding(finding),
            is_miss: finding.verdict != Verdict::Done,
        };
        let mut items: Vec<Item<'a>> = findings.map(of_finding).collect();
        if !traced.is_empty() {
            traced.sort_by_key(|finding| (finding.topic != Topic::Loop, finding.verdict, Reverse(finding.hotness)));
            let urgency = site.finding_urgency(traced[0]).min(Urgency::Notable);
            let rank = (Reverse((traced[0].hotness, 0)), 0);
            items.push(Item { urgency, rank, content: RowContent::Traced(traced), is_miss: true });
        }
        let size = items.len() + ids.len();
        let mut end = 0;
        for group in keyed.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
            let (urgency, _, Reverse(hotness), first) = group[0];
            end += group.len();
            let content = RowContent::Remarks(end - group.len()..end);
            let is_miss = urgency < Urgency::Superseded
                && index.type_of(first).kind.broad() == Kind::Missed
                && group.iter().any(|key| !site.is_in_finding[key.3.index()]);
            items.push(Item { urgency, rank: (Reverse((hotness, 0)), first.0), content, is_miss });
        }
        items.sort_by_key(|item| (item.urgency, item.rank));

        let hottest = ids.iter().filter_map(|&id| view.hotness(id)).max();
        Some(Self {
            items,
            grouped: keyed.iter().map(|key| key.3).collect(),
            size,
            hottest,
            has_no_fold: is_page_busy && hottest == Some(0) && line.has_line(),
            fills_view: !line.has_file(),
        })
    }

    /// What was missed gets all the rows in view; the rest only fills a line that is nearly empty.
    pub fn count_in_view(&self, limits: RowLimits) -> usize {
        if self.fills_view {
            return self.items.len().min(limits.in_view);
        }
        let count = |most: Urgency| self.items.partition_point(|item| item.urgency <= most);
        count(Urgency::Missed).max(count(Urgency::Notable).min(limits.in_view * 2 / 3)).min(limits.in_view)
    }

    /// What gets a row on the source page: first in view, then folded.
    pub fn contents(&self, limits: RowLimits) -> impl Iterator<Item = &RowContent<'a>> {
        let (first, misses) = self.split(limits);
        first.iter().map(|item| &item.content).chain(misses.take(limits.misses))
    }

    pub fn misses_left_out(&self, limits: RowLimits) -> impl Iterator<Item = &RowContent<'a>> {
        self.split(limits).1.skip(limits.misses)
    }

    /// The most urgent items, and the misses among the others.
    fn split(&self, limits: RowLimits) -> (&[Item<'a>], impl Iterator<Item = &RowContent<'a>>) {
        let folded = if self.has_no_fold { 0 } else { limits.folded };
        let (first, rest) = self.items.split_at((self.count_in_view(limits) + folded).min(self.items.len()));
        (first, rest.iter().filter(|item| item.is_miss).map(|item| &item.content))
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
            _ if is_cold || finding.verdict == Verdict::Done || finding.fixability != Fixability::Normal => {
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
            _ if self.view.inlining.is_superseded(id) => Urgency::Superseded,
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
