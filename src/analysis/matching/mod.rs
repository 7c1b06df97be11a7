//! Tells which site of one build is which of another. `diff`, `try` and the page of changes all ask here.

mod align;
mod functions;
mod side;

use std::hash::{BuildHasher, Hash};

use foldhash::fast::FixedState;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

pub use side::Side;

use super::Analysis;
use super::findings::Finding;
use super::sites::{Fate, Subject, WrittenFunctionKey};
use align::{Features, align};

pub struct Matching<'a> {
    pub old: Side<'a>,
    pub new: Side<'a>,
    /// Old, then new, in the order of the new.
    pub pairs: Vec<(&'a Finding, &'a Finding)>,
    pub only_old: Vec<&'a Finding>,
    pub only_new: Vec<&'a Finding>,
}

/// The sites of one subject in one function as it is written.
type Family = (WrittenFunctionKey, u64);

fn hash_of(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

impl<'a> Matching<'a> {
    pub fn of(old: &'a Analysis, new: &'a Analysis) -> Self {
        let (old, new) = Side::of_both(old, new);
        let mut families: HashMap<Family, [Vec<&'a Finding>; 2]> = HashMap::default();
        for (number, side) in [&old, &new].into_iter().enumerate() {
            for finding in side.analysis.findings.all().iter().filter(|finding| side.is_compared(finding)) {
                families.entry((side.owner(finding), subject(side, finding))).or_default()[number].push(finding);
            }
        }
        let mut pairs = Vec::new();
        let mut changed: [Vec<(&'a Finding, Features)>; 2] = Default::default();
        for mut family in families.into_values() {
            family.iter_mut().for_each(|findings| findings.sort_by_key(|finding| (finding.anchor(), finding.number)));
            if family[0].iter().map(|it| state(&old, it)).eq(family[1].iter().map(|it| state(&new, it))) {
                pairs.extend(family[0].iter().copied().zip(family[1].iter().copied()));
                continue;
            }
            // One loop can be in another's place by chance, but hardly several.
            let places: HashSet<u64> = family[1].iter().map(|finding| place(&new, finding)).collect();
            let all_stayed = family[0].len() > 1 && family[0].iter().all(|it| places.contains(&place(&old, it)));
            for ((side, findings), changed) in [&old, &new].into_iter().zip(&family).zip(&mut changed) {
                for (position, &finding) in findings.iter().enumerate() {
                    changed.push((finding, features(side, findings, position, all_stayed)));
                }
            }
        }
        let [(olds, old_features), (news, new_features)]: [(Vec<_>, Vec<_>); 2] =
            changed.map(|side| side.into_iter().sorted_by_key(|(finding, _)| finding.number).unzip());
        let [mut olds, mut news] = [olds, news].map(|side| side.into_iter().map(Some).collect_vec());
        pairs.extend(
            align(&old_features, &new_features)
                .into_iter()
                .filter_map(|(was, is)| olds[was].take().zip(news[is].take())),
        );
        pairs.sort_by_key(|(_, is)| is.number);
        let [only_old, only_new] = [olds, news].map(|side| side.into_iter().flatten().collect());
        Self { old, new, pairs, only_old, only_new }
    }

    /// What a finding of the old build has become. An echo goes with the finding that counts its loop.
    pub fn successor(&self, finding: &Finding) -> Option<&'a Finding> {
        let counted =
            finding.lead().seen.loop_number().and_then(|position| self.old.analysis.findings.of_loop(position));
        let number = counted.filter(|_| finding.is_echo).unwrap_or(finding).number;
        self.pairs.iter().find(|(was, _)| was.number == number).map(|(_, is)| *is)
    }
}

/// A hash of what the finding is about. Only findings with the same subject can be paired.
fn subject(side: &Side<'_>, finding: &Finding) -> u64 {
    match finding.subject {
        Subject::Call(callee) => side.keys.key(callee).name,
        other => hash_of(other),
    }
}

/// How the site fared, as far as a comparison cares.
fn state(side: &Side<'_>, finding: &Finding) -> u64 {
    let copies =
        side.copies(finding).map(|(fate, instance)| (fate, side.checks_in(instance).len(), side.is_outer(instance)));
    hash_of(copies.sorted().dedup().collect_vec())
}

/// A hash of the finding's place, counted from the start of its function.
fn place(side: &Side<'_>, finding: &Finding) -> u64 {
    let first_line = finding.written_in(&side.analysis.index).map_or(0, |function| side.keys.start(function).line);
    let at = finding.anchor();
    hash_of((side.owner(finding), subject(side, finding), at.line.wrapping_sub(first_line), at.column))
}

/// The features of one finding of a family. `all_stayed` tells whether the new build has a site in the place of each
/// old one.
fn features(side: &Side<'_>, family: &[&Finding], position: usize, all_stayed: bool) -> Features {
    let (finding, count) = (family[position], family.len());
    let (owner, subject, at, place) =
        (side.owner(finding), subject(side, finding), finding.anchor(), place(side, finding));
    let fates = side.copies(finding).map(|(fate, _)| fate).collect_vec();
    let kinds = fates.iter().map(|&fate| if fate.is_vector() { Fate::Vector(None) } else { fate }).sorted().dedup();
    let is_outer = side.copies(finding).all(|(_, instance)| side.is_outer(instance));
    let machine = side.copies(finding).find_map(|(_, instance)| side.main_loop(instance));

    // Code moves into helpers, lambdas and algorithms, so a site is also looked for in the functions that it serves.
    // A loop that left no code is not, or it would be paired with any new loop.
    let can_move = matches!(finding.subject, Subject::Call(_) | Subject::Loop | Subject::Check(_))
        && !fates.iter().all(|fate| matches!(fate, Fate::Gone | Fate::Unrolled | Fate::Replaced));
    let served = finding.functions().filter(|_| can_move).flat_map(|function| side.served_by(function));
    let links = std::iter::once(owner).chain(served).unique().map(|function| hash_of((function, subject, is_outer)));
    let traits = vec![
        (Some(hash_of(kinds.collect_vec())), 8),
        // The loop's code is as it was, or does the same work in another form.
        (machine.map(|it| hash_of((it.operations, it.instruction_count, it.vector_bits, it.stride_bytes))), 12),
        (machine.map(|it| it.operations.into()).filter(|operations| *operations != 0), 10),
        (Some(place), 5),
        (all_stayed.then_some(place), 4),
        (Some(hash_of((owner, at.line, at.column))), 1),
        (Some(hash_of(owner)), 2),
        (Some(hash_of((owner, position))), 1),
        (Some(hash_of((owner, count - position))), 1),
        // Records alone do not tell two loops that changed from two that changed places. Code does.
        (Some(hash_of((owner, position, count))), 2),
        (machine.map(|_| hash_of((owner, position, count))), 6),
    ];
    Features { links: links.chain([place]).collect(), traits }
}
