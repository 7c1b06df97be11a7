//! Compares a function as a whole where one of its vector loops has no successor. Its work may now be done by a
//! scalar loop that both builds have: in a helper that it has begun to use, or further down in its own text.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::judge::Judgement;
use super::{ChangeKind, Difference};
use crate::analysis::findings::{Finding, Instance};
use crate::analysis::inlining::CallResult;
use crate::analysis::matching::{Matching, Side};
use crate::analysis::sites::{Fate, Subject, WrittenFunctionKey};
use crate::model::FunctionId;

/// One copy of an innermost loop.
#[derive(Clone, Copy)]
struct LoopCopy<'a> {
    /// The same in both builds for loops that were paired.
    number: usize,
    fate: Fate,
    finding: &'a Finding,
    instance: &'a Instance,
}

/// The loops of one build, by the function whose code holds them.
struct LoopsByHost<'a, 'm> {
    side: &'m Side<'a>,
    loops: HashMap<WrittenFunctionKey, Vec<LoopCopy<'a>>>,
    functions: std::collections::HashMap<WrittenFunctionKey, Vec<FunctionId>>,
}

impl<'a, 'm> LoopsByHost<'a, 'm> {
    fn of(side: &'m Side<'a>, findings: impl Iterator<Item = (usize, &'a Finding)>) -> Self {
        let mut loops: HashMap<WrittenFunctionKey, Vec<LoopCopy<'a>>> = HashMap::default();
        for (number, finding) in findings.filter(|(_, finding)| finding.subject == Subject::Loop) {
            for (fate, instance) in side.copies(finding).filter(|(_, instance)| !side.is_outer(instance)) {
                for host in std::iter::once(instance.function).chain(side.analysis.code.merged_into(instance.function))
                {
                    loops.entry(side.keys.key(host)).or_default().push(LoopCopy { number, fate, finding, instance });
                }
            }
        }
        Self {
            side,
            loops,
            functions: side.analysis.index.functions().ids().into_group_map_by(|&id| side.keys.key(id)),
        }
    }

    fn own(&self, host: WrittenFunctionKey) -> &[LoopCopy<'a>] {
        self.loops.get(&host).map_or(&[], Vec::as_slice)
    }

    /// The loops of `host` and of the functions that it calls.
    fn reached(&self, host: WrittenFunctionKey) -> Vec<LoopCopy<'a>> {
        let functions = self.functions.get(&host).into_iter().flatten();
        let calls = functions.flat_map(|&function| self.side.analysis.inlining.calls_in(function));
        let callees =
            calls.filter(|site| site.outcome == CallResult::Remains).map(|site| self.side.keys.key(site.callee));
        std::iter::once(host).chain(callees).unique().flat_map(|key| self.own(key)).copied().collect()
    }

    /// The kinds of arithmetic that a loop does, and from how many lines of the source. Unrolling changes neither.
    fn work(&self, copy: &LoopCopy<'_>) -> Option<(u32, usize)> {
        let body = self.side.analysis.code.body(self.side.source_loop(copy.instance)?.body);
        let main = self.side.main_loop(copy.instance)?;
        let lines = main.work.iter().map(|&address| body.location_at(address).whole_line());
        Some((main.operations, lines.filter(|line| line.has_line()).unique().count()))
    }
}

/// Each scalar loop of the new build that took over from a vector loop, with that one.
pub fn find<'a>(matching: &Matching<'a>) -> Vec<(&'a Finding, Judgement<'a>)> {
    let Matching { old, new, pairs, only_old, only_new } = matching;
    let before = LoopsByHost::of(old, pairs.iter().map(|(was, _)| *was).chain(only_old.iter().copied()).enumerate());
    let arrived = (pairs.len() + only_old.len()..).zip(only_new.iter().copied());
    let after = LoopsByHost::of(new, pairs.iter().map(|(_, is)| *is).enumerate().chain(arrived));

    let mut takeovers = Vec::new();
    for &host in before.loops.keys().sorted() {
        let is_own_vector =
            |copy: &&LoopCopy<'_>| copy.fate.is_vector() && old.analysis.index.is_in_project(copy.finding.location);
        let vectors = before.own(host).iter().filter(is_own_vector).copied().collect_vec();
        if without(&vectors, after.own(host)).is_empty() {
            continue;
        }
        let (was, is) = (before.reached(host), after.reached(host));
        let (good, scalar): (Vec<_>, Vec<_>) = without(&is, &was).into_iter().partition(|copy| copy.fate.is_good());
        let lost = without(&vectors, &is);
        if lost.len() <= good.len() {
            continue;
        }
        // Two loops that were merged leave one with the work of both.
        let lost_operations = lost.iter().filter_map(|copy| before.work(copy)).fold(0, |all, work| all | work.0);
        let has_grown = |copy: &&LoopCopy<'a>| {
            let earlier = before.own(host).iter().find(|other| other.number == copy.number);
            let works = earlier.and_then(|earlier| before.work(earlier)).zip(after.work(copy));
            works.is_some_and(|(was, is)| is.0 & !was.0 & lost_operations != 0 || is.1 > was.1)
        };
        let scalar_gone = without(&was, &is).iter().filter(|copy| !copy.fate.is_good()).count();
        let grown = || after.own(host).iter().filter(|copy| copy.fate == Fate::Scalar).find(has_grown);
        if let Some(&LoopCopy { finding, instance, .. }) = scalar.get(scalar_gone).or_else(grown) {
            let (before, difference) = (Some(lost[0].instance), Some(Difference::TookOver));
            takeovers.push((
                lost[0].finding,
                Judgement { kind: ChangeKind::Regressed, finding, instance, before, difference },
            ));
        }
    }
    takeovers
}

/// One copy of each loop that `others` lack.
fn without<'a>(copies: &[LoopCopy<'a>], others: &[LoopCopy<'a>]) -> Vec<LoopCopy<'a>> {
    let mut seen: HashSet<usize> = others.iter().map(|copy| copy.number).collect();
    copies.iter().filter(|copy| seen.insert(copy.number)).copied().collect()
}
