//! Whether one call or loop fared better or worse than before.

use std::hash::Hash;

use foldhash::HashMap;
use itertools::Itertools;

use super::{ChangeKind, Difference, runs_once};
use crate::analysis::findings::{Finding, Instance};
use crate::analysis::matching::{Matching, Side};
use crate::analysis::sites::{Fate, Seen, Subject, stable_number};
use crate::model::FunctionId;
use crate::program::CarriedKind;

pub struct Judgement<'a> {
    pub kind: ChangeKind,
    /// Of the new build: the site that shows it, and its copy.
    pub finding: &'a Finding,
    pub instance: &'a Instance,
    /// Of the old build: the copy that `instance` is compared with.
    pub before: Option<&'a Instance>,
    pub difference: Option<Difference>,
}

type JudgedCopies<'a> = Vec<(Fate, &'a Instance)>;

/// One site in both builds.
struct SitePair<'a, 'm> {
    matching: &'m Matching<'a>,
    is: &'a Finding,
}

/// A context that only one build has is not a regression by itself, unless nothing is done any more. A check is judged
/// by the loop that holds it.
pub fn judge<'a>(matching: &Matching<'a>, was: &'a Finding, is: &'a Finding) -> Option<Judgement<'a>> {
    if !matches!(is.subject, Subject::Loop | Subject::Call(_)) {
        return None;
    }
    let is_obscured = [was, is].iter().flat_map(|it| &it.instances).any(|it| matches!(it.seen, Seen::Unmatched(_)));
    let [before, after] = [(&matching.old, was), (&matching.new, is)].map(|(side, finding)| {
        let copies = side.copies(finding).filter(|(_, instance)| !runs_once(&side.analysis.index, instance));
        // Where one build's code cannot tell, the other's must not either.
        let by_records = |(fate, it): (Fate, &'a Instance)| {
            (if is_obscured && it.said != Fate::Unknown { it.said } else { fate }, it)
        };
        copies.map(by_records).collect_vec()
    });
    let pair = SitePair { matching, is };
    let all_are = |copies: &JudgedCopies<'_>, is_good: bool| copies.iter().all(|(fate, _)| fate.is_good() == is_good);
    let (was_done, is_done) = (all_are(&before, true), all_are(&after, true));
    if was_done && all_are(&after, false) || is_done && all_are(&before, false) {
        return pair.in_context(&before, &after);
    }
    // A context keeps its symbol, or else its name; a loop that shares neither is compared as a whole.
    let judgements = (pair
        .in_contexts(&before, &after, |side, function| stable_number(&side.analysis.index, function)))
    .or_else(|| pair.in_contexts(&before, &after, |side, function| side.keys.key(function)))
    .or_else(|| pair.in_contexts(&before, &after, |_, _| ()).filter(|_| was_done == is_done));
    let worst = judgements.into_iter().flatten().min_by_key(|judgement| judgement.kind);
    let new_miss = || after.iter().find(|(fate, _)| was_done && !fate.is_good());
    worst.or_else(|| pair.judgement(ChangeKind::Added, None, new_miss()?.1, None))
}

impl<'a> SitePair<'a, '_> {
    fn judgement(
        &self,
        kind: ChangeKind,
        before: Option<&'a Instance>,
        instance: &'a Instance,
        difference: Option<Difference>,
    ) -> Option<Judgement<'a>> {
        Some(Judgement { kind, finding: self.is, instance, before, difference })
    }

    /// `None` where the two share no context.
    fn in_contexts<Key: Hash + Eq>(
        &self,
        before: &JudgedCopies<'a>,
        after: &JudgedCopies<'a>,
        key: impl Fn(&Side<'_>, FunctionId) -> Key,
    ) -> Option<Vec<Judgement<'a>>> {
        let Matching { old, new, .. } = self.matching;
        let [was, mut is] = [(old, before), (new, after)].map(|(side, copies)| {
            let mut contexts: HashMap<Key, JudgedCopies<'a>> = HashMap::default();
            copies.iter().for_each(|copy| contexts.entry(key(side, copy.1.function)).or_default().push(*copy));
            contexts
        });
        // In the order of the instances, so that the hottest context comes first.
        let keys = after.iter().map(|(_, instance)| key(new, instance.function));
        let shared = keys.filter_map(|key| was.get(&key).zip(is.remove(&key))).collect_vec();
        (!shared.is_empty())
            .then(|| shared.iter().filter_map(|(before, after)| self.in_context(before, after)).collect())
    }

    fn in_context(&self, before: &JudgedCopies<'a>, after: &JudgedCopies<'a>) -> Option<Judgement<'a>> {
        let first = |copies: &JudgedCopies<'a>, is_good: bool| {
            Some(copies.iter().find(|(fate, _)| fate.is_good() == is_good)?.1)
        };
        let turned = |kind: ChangeKind, is_good: bool| {
            let is = first(after, is_good)?;
            let difference = (is.is_in_code() != is_good).then_some(Difference::OnlyInRecords);
            self.judgement(kind, first(before, !is_good), is, difference)
        };
        if is_worse(after, before) {
            return turned(ChangeKind::Regressed, false);
        }
        if is_worse(before, after) {
            return turned(ChangeKind::Improved, true);
        }
        self.of_vectors(before, after).into_iter().chain(self.of_checks(before, after)).min_by_key(|it| it.kind)
    }

    fn of_vectors(&self, before: &JudgedCopies<'a>, after: &JudgedCopies<'a>) -> Option<Judgement<'a>> {
        let widest = |copies: &JudgedCopies<'a>| {
            copies
                .iter()
                .filter_map(|&(fate, instance)| Some((fate.vector_bits()?, instance)))
                .max_by_key(|(bits, _)| *bits)
        };
        let ((from, was), (to, is)) = (widest(before)?, widest(after)?);
        let (kind, difference) = match (tests_stride(&self.matching.old, was), tests_stride(&self.matching.new, is)) {
            _ if to < from => (ChangeKind::Regressed, Difference::Width { from, to }),
            (false, true) => (ChangeKind::Regressed, Difference::StrideTestAdded),
            _ if to > from => (ChangeKind::Improved, Difference::Width { from, to }),
            (true, false) => (ChangeKind::Improved, Difference::StrideTestGone),
            _ => return None,
        };
        self.judgement(kind, Some(was), is, Some(difference))
    }

    /// By the number of checks in each round. Checks that only move out of the loops inside it, or into those, count
    /// for those loops.
    fn of_checks(&self, before: &JudgedCopies<'a>, after: &JudgedCopies<'a>) -> Option<Judgement<'a>> {
        let Matching { old, new, pairs, .. } = self.matching;
        let most_checked = |side: &Side<'a>, copies: &JudgedCopies<'a>| {
            let loops = copies.iter().filter_map(|&(_, instance)| Some((instance, side.source_loop(instance)?)));
            let (instance, found) = loops.max_by_key(|(instance, _)| side.checks_in(instance).len())?;
            Some((instance, side.checks_in_nested(found)))
        };
        let ((was, nested_before), (is, nested_after)) = (most_checked(old, before)?, most_checked(new, after)?);
        let (had, has) = (old.checks_in(was), new.checks_in(is));
        if has.len() > had.len() && nested_after >= nested_before {
            let was_there = |check: &Finding| {
                let earlier =
                    pairs.binary_search_by_key(&check.number, |(_, is)| is.number).map(|at| pairs[at].0.number);
                had.iter().any(|(known, _)| Ok(known.number) == earlier)
            };
            let &(finding, instance) = has.iter().min_by_key(|(check, _)| was_there(check))?;
            return Some(Judgement {
                kind: ChangeKind::Regressed,
                finding,
                instance,
                before: Some(was),
                difference: None,
            });
        }
        let fewer = Difference::FewerChecks { from: had.len(), to: has.len() };
        self.judgement(ChangeKind::Improved, Some(was), is, Some(fewer))
            .filter(|_| has.len() < had.len() && nested_after <= nested_before)
    }
}

/// Whether `copies` have a miss in the place of one of the successes of `others`.
fn is_worse(copies: &JudgedCopies<'_>, others: &JudgedCopies<'_>) -> bool {
    let [(good, missed), (other_good, other_missed)]: [(JudgedCopies<'_>, JudgedCopies<'_>); 2] =
        [copies, others].map(|side| side.iter().partition(|(fate, _)| fate.is_good()));
    // A copy that came by the same calls as a good one is no new context, but a version for some of its inputs.
    let is_version = |(_, it): &(Fate, &Instance)| {
        it.seen.loop_number().is_some() && good.iter().any(|(fate, other)| fate.is_vector() && other.trace == it.trace)
    };
    let has_lost = good.len() < other_good.len() || other_missed.is_empty() && missed.iter().any(is_version);
    // Whether a few scalar instructions are left of an unrolled loop, or none, is no loss of an optimization.
    let matters = other_good.iter().any(|(fate, _)| !matches!(fate, Fate::Gone | Fate::Unrolled))
        || missed.iter().any(|(fate, _)| *fate != Fate::UnrolledScalar);
    has_lost && missed.len() > other_missed.len() && matters
}

/// Vector code that steps by a constant, beside scalar code that steps by a variable, runs for one stride only.
fn tests_stride(side: &Side<'_>, instance: &Instance) -> bool {
    let Some(found) = side.source_loop(instance) else { return false };
    let body = side.analysis.code.body(found.body);
    let mut scalar = found.machine_loops(body).filter(|part| part.vector_bits.is_none());
    found.main(body).stride_bytes.is_some()
        && scalar.any(|part| part.stride_bytes.is_none() && part.facts.carries(CarriedKind::Counter))
}
