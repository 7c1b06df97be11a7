//! Pairs the items of two lists by what they have in common, whatever the items are.

use std::collections::VecDeque;

use foldhash::HashMap;
use pathfinding::kuhn_munkres::kuhn_munkres;
use pathfinding::matrix::Matrix;

/// The best pairing takes cubic time, so a group with more items on one side is first thinned out in order.
const LARGEST_GROUP: usize = 200;

/// What is known of one item, as hashes.
#[derive(Default)]
pub struct Features {
    /// Two items can be paired only if they share a link. The surest link comes first.
    pub links: Vec<u64>,
    /// Each trait, with the points that two items get for sharing it.
    /// All items list the same kinds of trait, the surest first.
    pub traits: Vec<(Option<u64>, i32)>,
}

impl Features {
    fn score(&self, other: &Features) -> i32 {
        if !self.links.iter().any(|link| other.links.contains(link)) {
            return 0;
        }
        let shared = self.traits.iter().zip(&other.traits).filter(|(a, b)| a.0.is_some() && a == b);
        1 + shared.map(|((_, points), _)| points).sum::<i32>()
    }
}

/// The positions of the pairs that together have the most points.
pub fn align(old: &[Features], new: &[Features]) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    for [mut olds, mut news] in linked_groups([old, new]) {
        for traits in [1, 0] {
            if olds.len().max(news.len()) > LARGEST_GROUP {
                let key = |features: &Features| {
                    (features.links.first().copied(), features.traits.first().copied().filter(|_| traits > 0))
                };
                pairs.extend(take_in_order(&mut olds, &mut news, |at| key(&old[at]), |at| key(&new[at])));
            }
        }
        if olds.len().min(news.len()) > LARGEST_GROUP {
            continue;
        }
        // Kuhn-Munkres needs no more rows than columns.
        let is_turned = olds.len() > news.len();
        let pair = |(row, column): (usize, usize)| {
            if is_turned { (olds[column], news[row]) } else { (olds[row], news[column]) }
        };
        let score = |(was, is): (usize, usize)| old[was].score(&new[is]);
        let (rows, columns) = (olds.len().min(news.len()), olds.len().max(news.len()));
        if rows > 0 {
            let (_, chosen) = kuhn_munkres(&Matrix::from_fn(rows, columns, |cell| score(pair(cell))));
            pairs.extend(chosen.into_iter().enumerate().map(pair).filter(|pair| score(*pair) > 0));
        }
    }
    pairs
}

/// The positions, on each side and in order, of the items that links connect.
fn linked_groups(sides: [&[Features]; 2]) -> Vec<[Vec<usize>; 2]> {
    let items = || (0..2).flat_map(|side| (0..sides[side].len()).map(move |position| (side, position)));
    let mut by_link: HashMap<u64, Vec<(usize, usize)>> = HashMap::default();
    for (side, position) in items() {
        sides[side][position].links.iter().for_each(|link| by_link.entry(*link).or_default().push((side, position)));
    }
    let (mut groups, mut is_taken) = (Vec::new(), sides.map(|side| vec![false; side.len()]));
    for first in items() {
        let (mut group, mut pending) = ([Vec::new(), Vec::new()], vec![first]);
        while let Some((side, position)) = pending.pop() {
            if !std::mem::replace(&mut is_taken[side][position], true) {
                group[side].push(position);
                pending.extend(sides[side][position].links.iter().filter_map(|link| by_link.remove(link)).flatten());
            }
        }
        if group.iter().all(|side| !side.is_empty()) {
            group.iter_mut().for_each(|side| side.sort_unstable());
            groups.push(group);
        }
    }
    groups
}

/// Takes the items with equal keys out of both lists, first with first.
fn take_in_order<Key: std::hash::Hash + Eq>(
    olds: &mut Vec<usize>,
    news: &mut Vec<usize>,
    old_key: impl Fn(usize) -> Key,
    new_key: impl Fn(usize) -> Key,
) -> Vec<(usize, usize)> {
    let mut waiting: HashMap<Key, VecDeque<usize>> = HashMap::default();
    olds.iter().for_each(|&was| waiting.entry(old_key(was)).or_default().push_back(was));
    let mut pairs = Vec::new();
    news.retain(|&is| {
        let partner = waiting.get_mut(&new_key(is)).and_then(VecDeque::pop_front);
        pairs.extend(partner.map(|was| (was, is)));
        partner.is_none()
    });
    *olds = waiting.into_values().flatten().collect();
    olds.sort_unstable();
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn item(link: u64, heavy: u64, light: u64) -> Features {
        Features { links: vec![link], traits: vec![(Some(heavy), 3), (Some(light), 2)] }
    }

    fn sorted_pairs(old: &[Features], new: &[Features]) -> Vec<(usize, usize)> {
        itertools::sorted(align(old, new)).collect()
    }

    #[test]
    fn the_best_whole_wins_over_the_best_pair() {
        // The first two share the heavy trait, but crossing over gives both pairs the light one.
        assert_eq!(sorted_pairs(&[item(1, 7, 1), item(1, 8, 2)], &[item(1, 7, 2), item(1, 9, 1)]), [(0, 1), (1, 0)]);
    }

    #[test]
    fn items_without_a_shared_link_stay_alone_however_alike() {
        assert_eq!(
            sorted_pairs(&[item(1, 7, 7), item(2, 7, 7), item(2, 0, 0)], &[item(2, 7, 7), item(3, 7, 7)]),
            [(1, 0)]
        );
    }

    #[test]
    fn a_large_group_pairs_like_with_like() {
        let side = |odd: usize| (0..5000).map(|at| item(1, u64::from(at == odd), 0)).collect::<Vec<_>>();
        let pairs = sorted_pairs(&side(10), &side(4000));
        assert_eq!((pairs.len(), pairs[10]), (5000, (10, 4000)));
    }
}
