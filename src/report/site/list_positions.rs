//! Where each finding stands in the ranked list, so that every page orders and counts findings alike.
//!
//! Places that share a cause are a group. A group counts as one finding, as in `optlens list --findings`, and its
//! other places are "related places". `static/js/groups.js` counts in the same way.

use itertools::Itertools;

use crate::analysis::View;
use crate::analysis::findings::{Finding, Verdict};
use crate::analysis::rank::RankedEntry;

#[derive(Clone, Copy)]
pub struct ListPosition {
    /// Among all places, from 0.
    pub rank: u32,
    pub group: u32,
    /// Whether the group is listed under this place.
    pub leads: bool,
}

/// By the number of a finding; absent for those that the site does not show.
pub struct ListPositions(Vec<Option<ListPosition>>);

impl ListPositions {
    pub fn of(view: &View<'_>, entries: &[RankedEntry<'_>]) -> Self {
        let mut list_positions = vec![None; view.findings.all().len()];
        for (entry, group) in entries.iter().zip(0..) {
            list_positions[entry.finding.number as usize] = Some(ListPosition { rank: 0, group, leads: true });
            for repeat in &entry.repeats {
                list_positions[repeat.number as usize] = Some(ListPosition { rank: 0, group, leads: false });
            }
        }
        // The leaders keep the order of the entries, and a related place comes where its own worth puts it.
        let (mut leaders, mut is_seen) = (entries.iter(), vec![false; entries.len()]);
        let mut in_order = Vec::new();
        for &number in view.ranking.order() {
            let Some(position) = list_positions[number as usize] else { continue };
            if !std::mem::replace(&mut is_seen[position.group as usize], true) {
                in_order.extend(leaders.next().map(|entry| entry.finding.number));
            }
            if !position.leads {
                in_order.push(number);
            }
        }
        for (number, rank) in in_order.into_iter().zip(0..) {
            if let Some(position) = &mut list_positions[number as usize] {
                position.rank = rank;
            }
        }
        Self(list_positions)
    }

    pub fn get(&self, finding: &Finding) -> Option<ListPosition> {
        self.0[finding.number as usize]
    }

    pub fn has(&self, finding: &Finding) -> bool {
        self.get(finding).is_some()
    }

    /// One place for each group that has a miss among `findings`, the best first.
    pub fn open_leaders<'a>(&self, findings: &'a [Finding]) -> Vec<&'a Finding> {
        let open = findings.iter().filter(|finding| finding.verdict != Verdict::Done);
        let mut shown: Vec<(ListPosition, &Finding)> = open.filter_map(|it| Some((self.get(it)?, it))).collect();
        shown.sort_unstable_by_key(|(position, _)| (position.group, !position.leads, position.rank));
        shown.dedup_by_key(|(position, _)| position.group);
        shown.into_iter().sorted_unstable_by_key(|(position, _)| position.rank).map(|(_, finding)| finding).collect()
    }
}
