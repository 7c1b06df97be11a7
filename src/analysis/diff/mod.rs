//! What got better or worse between two builds. Only findings are compared, so no sources are needed.

mod change;
mod doubts;
mod judge;
mod sizes;
mod takeovers;

use std::cmp::Reverse;
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};

use super::findings::{Finding, Instance};
use super::matching::{Matching, Side};
use super::sites::{Subject, WrittenFunctionKey, stable_number};
use super::{MinHotness, View};
use crate::index::Index;
use crate::model::{FunctionId, Location};
use crate::support::doubt::Doubt;
pub use change::{Change, ChangeKind, Difference};
use sizes::{SizeChange, size_changes};

/// Parts of the names of the functions that compilers write to initialize globals.
const STATIC_INITIALIZERS: [&str; 3] = ["_GLOBAL__", "__cxx_global_", "__static_initialization_and_destruction"];

pub struct Comparison<'a> {
    pub old: &'a View<'a>,
    pub new: &'a View<'a>,
    pub matching: Matching<'a>,
    /// Regressions, improvements, then the rest; hottest first.
    pub changes: Vec<Change<'a>>,
    /// Largest first.
    pub sizes: Vec<SizeChange<'a>>,
    /// What may be a regression, though the two builds do not show it.
    pub doubts: Vec<Doubt>,
    /// The new build's functions, by their instances' numbers and by their keys.
    new_functions: OnceLock<(HashMap<u64, FunctionId>, HashMap<WrittenFunctionKey, FunctionId>)>,
}

impl<'a> Comparison<'a> {
    pub fn of(old: &'a View<'a>, new: &'a View<'a>) -> Self {
        Self::of_hot(old, new, None)
    }

    /// Only the changes with `least` hotness count: in the new build if that has hotness, and otherwise in the old.
    pub fn of_hot(old: &'a View<'a>, new: &'a View<'a>, least: Option<MinHotness>) -> Self {
        let matching = Matching::of(old, new);
        let (mut changes, sizes) =
            rayon::join(|| find_changes(&matching, old, new), || size_changes(&matching, old, new));
        let is_hot = |change: &Change<'_>| {
            let is_by_new = new.heat.hottest.is_some() && change.kind != ChangeKind::Removed;
            let (finding, heat) =
                if is_by_new { (Some(change.finding), &new.heat) } else { (change.before, &old.heat) };
            least.is_none_or(|least| least.admits(finding.and_then(|finding| finding.hotness), heat))
        };
        changes.retain(|change| change.view.shows_finding(change.finding) && is_hot(change));
        changes.sort_by_key(|Change { kind, view, finding, before, .. }| {
            let worth = (finding.hotness, before.and_then(|it| it.hotness), view.ranking.estimate(finding));
            ((*kind).min(ChangeKind::Added), Reverse(worth), *kind, finding.number)
        });
        let doubts = doubts::about_lost_loops(&matching, old);
        let mut comparison = Self { old, new, matching, changes, sizes, doubts, new_functions: OnceLock::new() };
        comparison.group_by_cause();
        comparison
    }

    /// Lets the regressions with these ids pass, with those that follow from them. Returns the ids that none has.
    pub fn accept<'i>(&mut self, ids: &'i [String]) -> Vec<&'i String> {
        let id_of = |change: &Change<'_>| change.view.findings.id(change.finding);
        let is_named = |change: &Change<'_>| change.kind == ChangeKind::Regressed && ids.contains(&id_of(change));
        let named: Vec<bool> = self.changes.iter().map(is_named).collect();
        for (position, change) in self.changes.iter_mut().enumerate().filter(|(_, it)| it.kind == ChangeKind::Regressed)
        {
            change.is_accepted = named[position] || change.follows.is_some_and(|leader| named[leader]);
        }
        ids.iter().filter(|id| !self.changes.iter().any(|change| change.is_accepted && id_of(change) == **id)).collect()
    }

    pub fn has_regressed(&self) -> bool {
        self.changes.iter().any(Change::fails_gate)
    }

    /// The regressions, or improvements, of one cause count once.
    pub fn count(&self, kind: ChangeKind) -> usize {
        let counts =
            |change: &&Change<'_>| change.kind == kind && (kind > ChangeKind::Improved || change.follows.is_none());
        self.changes.iter().filter(counts).count()
    }

    pub fn summary(&self) -> String {
        if self.changes.is_empty() {
            return "no changes".to_owned();
        }
        let mut counts: Vec<String> =
            ChangeKind::ALL.iter().map(|&kind| format!("{} {}", self.count(kind), kind.as_str())).collect();
        let accepted = self.changes.iter().filter(|change| change.is_accepted && change.follows.is_none()).count();
        if accepted > 0 {
            counts[0] += &format!(" ({accepted} accepted)");
        }
        counts.join(", ")
    }

    /// Each change that stands on its own, with those that follow from it.
    pub fn grouped(&self) -> Vec<(&Change<'a>, Vec<&Change<'a>>)> {
        let mut groups: Vec<_> = self.changes.iter().map(|change| (change, Vec::new())).collect();
        for change in &self.changes {
            change.follows.into_iter().for_each(|position| groups[position].1.push(change));
        }
        groups.retain(|(change, _)| change.follows.is_none());
        groups
    }

    /// What a function of the old build has become.
    pub fn function_in_new(&self, function: FunctionId) -> Option<FunctionId> {
        let (by_number, by_key) = self.new_functions.get_or_init(|| {
            let (index, keys) = (&self.new.index, &self.matching.new.keys);
            index.functions().ids().map(|id| ((stable_number(index, id), id), (keys.key(id), id))).unzip()
        });
        let same_instance = by_number.get(&stable_number(&self.old.index, function));
        same_instance.or_else(|| by_key.get(&self.matching.old.keys.key(function))).copied()
    }

    /// For a finding that is gone, the definition of the function that held it, if that is still there.
    pub fn place_in_new(&self, change: &Change<'_>) -> Option<Location> {
        if change.kind != ChangeKind::Removed {
            return Some(change.finding.location);
        }
        Some(self.new.index[self.function_in_new(change.finding.written_in(&self.old.index)?)?].definition)
    }

    fn group_by_cause(&mut self) {
        let Matching { old, new, .. } = &self.matching;
        let mut by_cause: HashMap<(ChangeKind, Result<WrittenFunctionKey, Location>), usize> = HashMap::default();
        let mut by_function: HashMap<WrittenFunctionKey, usize> = HashMap::default();
        for (position, change) in self.changes.iter_mut().enumerate() {
            let side = if change.kind == ChangeKind::Removed { old } else { new };
            let functions = [side.owner(change.finding), side.keys.key(change.instance.function)];
            if change.kind > ChangeKind::Improved {
                change.follows = functions.iter().find_map(|function| by_function.get(function)).copied();
                continue;
            }
            // One callee that is no longer inlined is one cause, at all its calls and in the loops that they block.
            let blocked = change.before.filter(|_| change.kind == ChangeKind::Improved).map(|before| (old, before));
            let (holder, missed) = blocked.unwrap_or((new, change.finding));
            let callee = missed.callee(&holder.analysis.inlining).map(|callee| holder.keys.key(callee));
            let leader = *by_cause.entry((change.kind, callee.ok_or(change.finding.location))).or_insert(position);
            change.follows = Some(leader).filter(|leader| *leader != position);
            for function in functions.into_iter().chain(callee) {
                by_function.entry(function).or_insert(leader);
            }
        }
    }
}

/// What initializes globals runs once, and what is inlined there changes with every new global.
fn runs_once(index: &Index, instance: &Instance) -> bool {
    STATIC_INITIALIZERS.iter().any(|part| index.symbol(instance.function).contains(part))
}

fn find_changes<'a>(matching: &Matching<'a>, old: &'a View<'a>, new: &'a View<'a>) -> Vec<Change<'a>> {
    let same_records = std::cell::LazyCell::new(|| with_same_records(&matching.old, &matching.new));
    let is_unchanged =
        |side: &Side<'_>, host: FunctionId| !side.uses_code(host) && same_records.contains(&side.keys.key(host));
    // GCC's records put a loop on another line than its code does, so code in one build regroups the same records.
    let is_regrouped = |judge::Judgement { finding, instance, .. }: &judge::Judgement<'_>| {
        finding.subject == Subject::Loop
            && !(old.code.is_empty() && new.code.is_empty())
            && instance.remark.is_some_and(|id| new.index.type_of(id).states_stack)
            && is_unchanged(&matching.new, instance.function)
    };
    let judged = matching.pairs.iter().filter_map(|&(was, is)| Some((was, judge::judge(matching, was, is)?)));
    let mut judgements: Vec<_> = judged.chain(takeovers::find(matching)).filter(|(_, it)| !is_regrouped(it)).collect();
    judgements.sort_by_key(|(_, judgement)| judgement.kind);

    // A finding has one change, so that its id can stand for that.
    let (mut changes, mut told) = (Vec::new(), HashSet::default());
    for (was, judge::Judgement { kind, finding, instance, before: instance_before, difference }) in judgements {
        if told.insert(finding.number) {
            let change =
                Change { instance, before: Some(was), instance_before, difference, ..Change::new(kind, new, finding) };
            changes.push(Change {
                kind: if change.is_within_system_library() { ChangeKind::Added } else { kind },
                ..change
            });
        }
    }
    // The code drops some calls and loops that the records have, so by records alone those would seem to come or go.
    let is_reported = |side: &Side<'_>, finding: &Finding| {
        let lead = finding.lead();
        finding.is_listed() && !runs_once(&side.analysis.index, lead) && !is_unchanged(side, lead.function)
    };
    let added = matching.only_new.iter().filter(|it| is_reported(&matching.new, it) && !told.contains(&it.number));
    changes.extend(added.map(|finding| Change::new(ChangeKind::Added, new, finding)));
    let removed = matching.only_old.iter().filter(|finding| is_reported(&matching.old, finding));
    changes.extend(
        removed.map(|finding| Change { before: Some(finding), ..Change::new(ChangeKind::Removed, old, finding) }),
    );
    changes
}

/// The functions that have as many remarks of each name in both builds.
fn with_same_records(old: &Side<'_>, new: &Side<'_>) -> HashSet<WrittenFunctionKey> {
    let mut balances: HashMap<(WrittenFunctionKey, &str), i64> = HashMap::default();
    for (side, step) in [(old, -1), (new, 1)] {
        let index = &side.analysis.index;
        for remark in index.remarks() {
            *balances.entry((side.keys.key(remark.function), &index[remark.ty].name)).or_default() += step;
        }
    }
    let changed: HashSet<WrittenFunctionKey> =
        balances.iter().filter(|(_, it)| **it != 0).map(|((key, _), _)| *key).collect();
    balances.into_keys().map(|(key, _)| key).filter(|key| !changed.contains(key)).collect()
}
