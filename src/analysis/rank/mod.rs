//! Puts findings in order of value, and gathers the repeats of one cause. `docs/findings.md` states the rules.

mod estimate;
mod first_screen;
mod loop_lines;
mod roots;

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;

use super::Analysis;
use super::code::loops::SourceLoop;
use super::findings::{Finding, Instance, Prospect, Verdict};
use super::sites::Subject;
use crate::model::Topic;
use loop_lines::LoopLines;
use roots::Root;

/// One line of the ranked list.
pub struct Entry<'a> {
    pub finding: &'a Finding,
    /// Other places with the same cause, in rank order.
    pub repeats: Vec<&'a Finding>,
    /// The finding's own, or with samples that of all the calls that the entry's one change would inline.
    pub hotness: Option<u64>,
    pub estimate: u32,
    /// Whether it is a miss that the project can do something about, and no echo.
    pub is_actionable: bool,
}

impl<'a> Entry<'a> {
    /// The finding, then its repeats.
    pub fn places(&self) -> impl Iterator<Item = &'a Finding> + use<'a> {
        std::iter::once(self.finding).chain(self.repeats.clone())
    }

    pub fn is_for_first_screen(&self) -> bool {
        self.is_actionable && self.hotness != Some(0)
    }
}

#[derive(Clone, Copy)]
struct Rank {
    estimate: u32,
    root: Root,
    is_actionable: bool,
    /// Whether its hotness is time that no other finding with its root counts.
    adds_up: bool,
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
        let has_sampled_code = analysis.code.bodies().any(|body| body.is_sampled());
        let rank = |finding: &Finding| {
            let root = Root::of(analysis, finding, &lines);
            let is_actionable = finding.verdict != Verdict::Done
                && !finding.is_echo
                && !analysis.index[finding.location.file].is_external()
                && analysis.can_be_changed(finding, finding.lead());
            let is_shared_call = finding.topic == Topic::Inline && matches!(root, Root::Setting(_) | Root::Callee(..));
            let adds_up = has_sampled_code && is_actionable && is_shared_call;
            Rank { estimate: estimate::of(analysis, finding, &lines), root, is_actionable, adds_up }
        };
        let ranks: Vec<Rank> = findings.par_iter().map(rank).collect();
        let mut totals: HashMap<Root, u64> = HashMap::default();
        for (finding, rank) in findings.iter().zip(&ranks).filter(|(finding, rank)| rank.adds_up && finding.is_listed())
        {
            *totals.entry(rank.root).or_default() += finding.hotness.unwrap_or(0);
        }
        let mut order: Vec<u32> =
            findings.iter().filter(|finding| finding.is_listed()).map(|finding| finding.number).collect();
        order.par_sort_by_cached_key(|&number| {
            let (finding, rank) = (&findings[number as usize], ranks[number as usize]);
            let missed = at_stake(analysis, finding);
            let never_ran = missed == Some(0);
            // Without hotness, the estimate has weighed the prospect already.
            let prospect = if analysis.heat.hottest.is_some() { finding.prospect } else { Prospect::Normal };
            let did_nothing = analysis.trials.did_nothing(finding);
            let at_stake = if rank.adds_up { totals.get(&rank.root).copied() } else { missed };
            let is_slight = analysis.heat.is_slight(at_stake);
            let worth = Reverse((at_stake, finding.hotness, rank.estimate));
            (finding.verdict == Verdict::Done, never_ran, !rank.is_actionable, is_slight, did_nothing, prospect, worth)
        });
        Self { order, ranks }
    }

    /// The numbers of the listed findings, best first.
    pub fn order(&self) -> &[u32] {
        &self.order
    }

    /// A guess at a finding's worth, for builds without hotness. Only its order means anything.
    pub fn estimate(&self, finding: &Finding) -> u32 {
        self.ranks[finding.number as usize].estimate
    }
}

/// Of a loop's share, only what runs outside vector code can be saved.
fn at_stake(analysis: &Analysis, finding: &Finding) -> Option<u64> {
    let in_vectors = |instance: &Instance| match instance.is_done {
        true => instance.hotness.unwrap_or(0),
        false => analysis.loops.of_seen(instance.seen).map_or(0, SourceLoop::vector_samples),
    };
    let is_sampled = |instance: &&Instance| analysis.code.is_sampled(instance.function);
    let copies =
        finding.instances.iter().filter(|_| finding.subject == Subject::Loop && finding.verdict != Verdict::Done);
    finding.hotness.map(|share| share.saturating_sub(copies.filter(is_sampled).map(in_vectors).sum()))
}

impl Analysis {
    /// The findings that `is_shown`, most valuable first, with repeats of one cause gathered under the first.
    pub fn entries_among(&self, is_shown: impl Fn(&Finding) -> bool) -> Vec<Entry<'_>> {
        let Ranking { order, ranks } = &self.ranking;
        let mut entries: Vec<Entry<'_>> = Vec::new();
        let mut positions: HashMap<Root, usize> = HashMap::default();
        let findings = order.iter().map(|&number| &self.findings.all()[number as usize]);
        for finding in findings.filter(|finding| is_shown(finding)) {
            let Rank { estimate, root, is_actionable, adds_up } = ranks[finding.number as usize];
            let own = Entry { finding, repeats: Vec::new(), hotness: finding.hotness, estimate, is_actionable };
            let position = *positions.entry(root).or_insert(entries.len());
            match entries.get_mut(position) {
                None => entries.push(own),
                // A blocked loop tells the story better than the reload or call that blocks it.
                Some(entry) if root == Root::Loop(finding.number) => {
                    *entry = Entry { repeats: entry.places().collect(), ..own };
                }
                Some(entry) => {
                    entry.repeats.push(finding);
                    if adds_up {
                        entry.hotness = entry.hotness.map(|sum| sum + finding.hotness.unwrap_or(0));
                    }
                }
            }
        }
        first_screen::mix_kinds(self, &mut entries);
        entries
    }
}
