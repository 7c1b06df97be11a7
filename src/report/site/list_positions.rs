//! Where each finding stands in the ranked list, so that every page orders and counts findings alike.
//!
//! Places that share a cause are a group. A group counts as one finding, as in `optlens list --findings`, and its
//! other places are "related places". `static/js/groups.js` counts in the same way.

use itertools::Itertools;

use crate::analysis::View;
use crate::analysis::findings::{Finding, Verdict};
use crate::analysis::rank::Entry;

#[derive(Clone, Copy)]
pub struct Standing {
    /// Among all places, from 0.
    pub rank: u32,
    pub group: u32,
    /// Whether the group is listed under this place.
    pub leads: bool,
}

/// By the number of a finding; absent for those that the site does not show.
pub struct Standings(Vec<Option<Standing>>);

impl Standings {
    pub fn of(view: &View<'_>, entries: &[Entry<'_>]) -> Self {
        let mut standings = vec![None; view.findings.all().len()];
        for (entry, group) in entries.iter().zip(0..) {
            standings[entry.finding.number as usize] = Some(Standing { rank: 0, group, leads: true });
            for repeat in &entry.repeats {
                standings[repeat.number as usize] = Some(Standing { rank: 0, group, leads: false });
            }
        }
        // The leaders keep the order of the entries, and a related place comes where its own worth puts it.
        let (mut leaders, mut is_seen) = (entries.iter(), vec![false; entries.len()]);
        let mut in_order = Vec::new();
        for &number in view.ranking.order() {
            let Some(standing) = standings[number as usize] else { continue };
            if !std::mem::replace(&mut is_seen[standing.group as usize], true) {
                in_order.extend(leaders.next().map(|entry| entry.finding.number));
            }
            if !standing.leads {
                in_order.push(number);
            }
        }
        for (number, rank) in in_order.into_iter().zip(0..) {
            if let Some(standing) = &mut standings[number as usize] {
                standing.rank = rank;
            }
        }
        Self(standings)
    }

    pub fn get(&self, finding: &Finding) -> Option<Standing> {
        self.0[finding.number as usize]
    }

    pub fn has(&self, finding: &Finding) -> bool {
        self.get(finding).is_some()
    }

    /// One place for each group that has a miss among `findings`, the best first.
    pub fn open_leaders<'a>(&self, findings: &'a [Finding]) -> Vec<&'a Finding> {
        let open = findings.iter().filter(|finding| finding.verdict != Verdict::Done);
        let mut shown: Vec<(Standing, &Finding)> = open.filter_map(|it| Some((self.get(it)?, it))).collect();
        shown.sort_unstable_by_key(|(standing, _)| (standing.group, !standing.leads, standing.rank));
        shown.dedup_by_key(|(standing, _)| standing.group);
        shown.into_iter().sorted_unstable_by_key(|(standing, _)| standing.rank).map(|(_, finding)| finding).collect()
    }
}
