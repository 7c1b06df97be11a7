//! Puts findings in order of value, and gathers the repeats of one cause. `docs/findings.md` states the rules.

mod common_cause;
mod estimate;
mod loop_lines;
mod setback;

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::Analysis;
use super::code::loops::SourceLoop;
use super::findings::{Finding, Instance, Verdict};
use super::hot::Spender;
use super::reasons::Reason;
use super::sites::Subject;
use crate::model::Hotness;
use common_cause::CommonCause;
use loop_lines::LoopLines;
pub use setback::Setback;

/// One line of the ranked list.
pub struct RankedEntry<'a> {
    pub finding: &'a Finding,
    /// Other places with the same cause, in rank order.
    pub repeats: Vec<&'a Finding>,
    /// The hotness that the entry's one change is about, in all its places.
    pub at_stake: Option<u64>,
    pub estimate: u32,
    /// Absent for what is worth trying.
    pub setback: Option<Setback>,
    /// Whether the finding is a miss that the project can do something about, and no echo.
    pub is_actionable: bool,
}

impl<'a> RankedEntry<'a> {
    /// The finding, then its repeats.
    pub fn places(&self) -> impl Iterator<Item = &'a Finding> + use<'a> {
        std::iter::once(self.finding).chain(self.repeats.clone())
    }

    /// Why the share is another than that of the finding alone, if it is.
    pub fn share_note(&self) -> Option<&'static str> {
        match self.at_stake.cmp(&self.finding.hotness) {
            std::cmp::Ordering::Equal => None,
            std::cmp::Ordering::Less => Some("outside vector code"),
            std::cmp::Ordering::Greater if self.repeats.is_empty() => Some("with its library calls"),
            std::cmp::Ordering::Greater => Some("in all its places"),
        }
    }
}

#[derive(Clone, Copy)]
struct Rank {
    estimate: u32,
    common_cause: CommonCause,
    at_stake: Hotness,
    setback: Option<Setback>,
}

#[derive(Default)]
pub struct Ranking {
    /// The numbers of the listed findings, best first.
    order: Vec<u32>,
    /// By number.
    ranks: Vec<Rank>,
}

impl Ranking {
    pub fn of(analysis: &Analysis) -> Self {
        let (findings, lines) = (analysis.findings.all(), LoopLines::of(analysis));
        let mut in_libraries: HashMap<u32, u64> = HashMap::default();
        for row in analysis.hot.iter().filter(|row| matches!(row.spender, Spender::Outside(..))) {
            row.finding.into_iter().for_each(|number| *in_libraries.entry(number).or_default() += row.samples);
        }
        let rank = |finding: &Finding| Rank {
            estimate: estimate::of(analysis, finding, &lines),
            common_cause: CommonCause::of(analysis, finding, &lines),
            at_stake: in_scalar_code(analysis, finding)
                .map(|own| own + in_libraries.get(&finding.number).unwrap_or(&0))
                .into(),
            setback: Setback::of(analysis, finding),
        };
        let ranks: Vec<Rank> = findings.par_iter().map(rank).collect();
        let mut order: Vec<u32> =
            findings.iter().filter(|finding| finding.is_listed()).map(|finding| finding.number).collect();
        order.par_sort_by_cached_key(|&number| {
            let Rank { estimate, at_stake, setback, .. } = ranks[number as usize];
            (with_share(analysis, setback, at_stake.get()), Reverse((at_stake.get(), estimate)))
        });
        Self { order, ranks }
    }

    /// The numbers of the listed findings, best first.
    pub fn order(&self) -> &[u32] {
        &self.order
    }

    /// A guess at a finding's worth, for builds without hotness. Only its order means anything.
    pub fn estimate(&self, finding: &Finding) -> u32 {
        self.rank(finding).estimate
    }

    /// Whether a small change is likely to mend the finding, however hot it is.
    pub fn is_promising(&self, finding: &Finding) -> bool {
        self.rank(finding).setback.is_none()
    }

    fn rank(&self, finding: &Finding) -> Rank {
        self.ranks[finding.number as usize]
    }
}

fn with_share(analysis: &Analysis, setback: Option<Setback>, at_stake: Option<u64>) -> Option<Setback> {
    let never_ran = (at_stake == Some(0)).then_some(Setback::NeverRan);
    setback.max(never_ran).max(analysis.heat.is_slight(at_stake).then_some(Setback::Slight))
}

/// Of a loop's share, only what runs outside vector code can be saved, unless that code is slow itself.
fn in_scalar_code(analysis: &Analysis, finding: &Finding) -> Option<u64> {
    let in_vectors = |instance: &Instance| match instance.is_done {
        true => instance.hotness.get().unwrap_or(0),
        false if !instance.has(Reason::VectorCodeIdle) => 0,
        false => analysis.loops.of_seen(instance.seen).map_or(0, SourceLoop::vector_samples),
    };
    let is_sampled = |instance: &&Instance| analysis.code.is_sampled(instance.function);
    let copies =
        finding.instances.iter().filter(|_| finding.subject == Subject::Loop && finding.verdict != Verdict::Done);
    finding.hotness.map(|share| share.saturating_sub(copies.filter(is_sampled).map(in_vectors).sum()))
}

impl Analysis {
    /// The findings that `is_shown`, with repeats of one cause gathered. They are in order of setback, and then of
    /// what is at stake.
    pub fn entries_among(&self, is_shown: impl Fn(&Finding) -> bool) -> Vec<RankedEntry<'_>> {
        let groups = self.by_common_cause(is_shown);
        let mut entries: Vec<RankedEntry<'_>> = groups.into_iter().map(|places| self.entry(places)).collect();
        entries.sort_by_key(|entry| (entry.setback, Reverse((entry.at_stake, entry.estimate))));
        // Without a profile, the misses that one flag covers are entries of their own, and only the first leads.
        let mut flags = HashSet::default();
        for entry in entries.iter_mut().take_while(|entry| entry.setback.is_none()) {
            let is_repeat = self.advice_for_build(entry.finding).is_some_and(|flag| !flags.insert(flag));
            entry.setback = is_repeat.then_some(Setback::SameFlag);
        }
        entries.sort_by_key(|entry| entry.setback);
        entries
    }

    /// The groups, and the places in each, are in rank order.
    fn by_common_cause(&self, is_shown: impl Fn(&Finding) -> bool) -> Vec<Vec<&Finding>> {
        let mut groups: Vec<Vec<&Finding>> = Vec::new();
        let mut positions: HashMap<CommonCause, usize> = HashMap::default();
        let findings = self.ranking.order.iter().map(|&number| &self.findings.all()[number as usize]);
        for finding in findings.filter(|finding| is_shown(finding)) {
            let position = *positions.entry(self.ranking.rank(finding).common_cause).or_insert(groups.len());
            match groups.get_mut(position) {
                Some(group) => group.push(finding),
                None => groups.push(vec![finding]),
            }
        }
        groups
    }

    /// `places` are in rank order.
    fn entry<'a>(&self, mut places: Vec<&'a Finding>) -> RankedEntry<'a> {
        // A blocked loop tells the story better than the reload or call that blocks it, and has the time of those too.
        let has_loop = places.iter().any(|finding| finding.subject == Subject::Loop);
        let counts = |finding: &&Finding| !has_loop || finding.subject == Subject::Loop;
        let stakes =
            places.iter().copied().filter(counts).filter_map(|finding| self.ranking.rank(finding).at_stake.get());
        // A compiler's counts do not add up. Without machine code, neither do those of two calls on one line.
        let adds_up = self.heat.whole_run.is_some() && (has_loop || self.code.is_sampled(places[0].lead().function));
        let at_stake = if adds_up { stakes.reduce(u64::saturating_add).min(self.heat.whole_run) } else { stakes.max() };

        // A place that ran leads the entry, even if its fix was of no use, since the share comes from there.
        let standing = |finding: &Finding| {
            let Rank { setback, at_stake, .. } = self.ranking.rank(finding);
            (at_stake.get() == Some(0), setback)
        };
        let first = places.iter().enumerate().filter(|(_, it)| counts(it)).min_by_key(|(_, it)| standing(it));
        let finding = places.remove(first.map_or(0, |(position, _)| position));
        let Rank { estimate, setback, .. } = self.ranking.rank(finding);
        let is_actionable = setback <= Some(Setback::TriedInVain);
        RankedEntry {
            finding,
            repeats: places,
            at_stake,
            estimate,
            setback: with_share(self, setback, at_stake),
            is_actionable,
        }
    }
}
