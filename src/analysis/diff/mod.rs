//! What got better or worse between two builds. It compares findings by identity, so it needs no sources.

mod sizes;

use std::cmp::Reverse;
use std::sync::OnceLock;

use foldhash::{HashMap, HashSet};
use imara_diff::{Algorithm, Diff, InternedInput};

use super::Analysis;
use super::findings::{Finding, Identity, Instance, Verdict};
use crate::model::{Location, Topic, named_enum};
use sizes::{SizeChange, size_changes};

named_enum! {
    ChangeKind { Regressed = "regressed", Improved = "improved", Added = "added", Removed = "removed" }
}

pub struct Change<'a> {
    pub kind: ChangeKind,
    /// The new build, or the old one for a finding that was removed.
    pub build: &'a Analysis,
    pub finding: &'a Finding,
    /// The context that changed.
    pub instance: &'a Instance,
    /// The position of the regression or improvement in the same function that this likely follows from.
    pub follows: Option<usize>,
}

pub struct Comparison<'a> {
    pub old: &'a Analysis,
    pub new: &'a Analysis,
    /// Regressions, improvements, then the rest; hottest first.
    pub changes: Vec<Change<'a>>,
    /// Largest first.
    pub sizes: Vec<SizeChange<'a>>,
    new_definitions: OnceLock<HashMap<u64, Location>>,
}

type Member<'a> = (&'a Finding, &'a Identity);

impl<'a> Comparison<'a> {
    pub fn of(old: &'a Analysis, new: &'a Analysis) -> Self {
        let (mut old_families, new_families) = rayon::join(|| families(old), || families(new));
        let mut comparison =
            Self { old, new, changes: Vec::new(), sizes: size_changes(old, new), new_definitions: OnceLock::new() };
        for (family, after) in new_families {
            comparison.compare_family(&old_families.remove(&family).unwrap_or_default(), &after);
        }
        old_families.values().for_each(|before| comparison.compare_family(before, &[]));
        comparison.changes.retain(|change| change.build.shows_finding(change.finding));
        comparison.changes.sort_by_key(|Change { kind, build, finding, instance, .. }| {
            let section = (*kind).min(ChangeKind::Added);
            (section, Reverse((instance.hotness, build.findings().estimate(finding))), *kind, finding.number)
        });
        comparison.attach_knock_on_changes();
        comparison
    }

    pub fn count(&self, kind: ChangeKind) -> usize {
        self.changes.iter().filter(|change| change.kind == kind).count()
    }

    pub fn summary(&self) -> String {
        if self.changes.is_empty() {
            return "no changes".to_owned();
        }
        let counts: Vec<String> =
            ChangeKind::ALL.iter().map(|&kind| format!("{} {}", self.count(kind), kind.as_str())).collect();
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

    /// For a finding that is gone, the definition of the function that held it, if that is still there.
    pub fn place_in_new(&self, change: &Change<'_>) -> Option<Location> {
        if change.kind != ChangeKind::Removed {
            return Some(change.finding.location);
        }
        let definitions = self.new_definitions.get_or_init(|| {
            let index = &self.new.index;
            index
                .functions()
                .ids()
                .map(|function| (index.stable_number(function), index[function].definition))
                .collect()
        });
        let owner = self.old.index.functions().enclosing(change.finding.location)?;
        definitions.get(&self.old.index.stable_number(owner)).copied()
    }

    /// Members that only moved or changed places are no change; the rest are aligned like lines of text.
    fn compare_family(&mut self, before: &[Member<'a>], after: &[Member<'a>]) {
        let verdicts = |members: &[Member<'_>]| members.iter().map(|member| member.0.verdict).collect::<Vec<_>>();
        let (old_verdicts, new_verdicts) = (verdicts(before), verdicts(after));
        let sorted = |verdicts: &[Verdict]| {
            Verdict::ALL.iter().map(|wanted| verdicts.iter().filter(|v| *v == wanted).count()).collect::<Vec<_>>()
        };
        let (mut before, mut after) = (before.to_vec(), after.to_vec());
        if before.len() == after.len() {
            if sorted(&old_verdicts) == sorted(&new_verdicts) && layout(&before) != layout(&after) {
                before.sort_by_key(|member| member.0.verdict);
                after.sort_by_key(|member| member.0.verdict);
            }
            before.iter().zip(&after).for_each(|(old, new)| self.compare_pair(Some(old.0), Some(new.0)));
            return;
        }
        let mut input = InternedInput::default();
        input.update_before(old_verdicts.into_iter().map(|verdict| verdict as u8));
        input.update_after(new_verdicts.into_iter().map(|verdict| verdict as u8));
        let diff = Diff::compute(Algorithm::Myers, &input);
        let (mut old_at, mut new_at) = (0, 0);
        while old_at < before.len() || new_at < after.len() {
            let is_removed = old_at < before.len() && diff.is_removed(old_at as u32);
            let is_added = new_at < after.len() && diff.is_added(new_at as u32);
            let old = before.get(old_at).filter(|_| is_removed || !is_added);
            let new = after.get(new_at).filter(|_| is_added || !is_removed);
            self.compare_pair(old.map(|member| member.0), new.map(|member| member.0));
            (old_at, new_at) = (old_at + usize::from(old.is_some()), new_at + usize::from(new.is_some()));
        }
    }

    fn compare_pair(&mut self, old: Option<&'a Finding>, new: Option<&'a Finding>) {
        let change = |kind, build, finding, instance| Change { kind, build, finding, instance, follows: None };
        self.changes.extend(match (old, new) {
            (Some(old), Some(new)) => self.flip(old, new).map(|(kind, instance)| change(kind, self.new, new, instance)),
            (None, Some(new)) if new.is_listed() => Some(change(ChangeKind::Added, self.new, new, new.lead())),
            (Some(old), None) if old.is_listed() => Some(change(ChangeKind::Removed, self.old, old, old.lead())),
            _ => None,
        });
    }

    /// A context that only one build has is not a regression by itself, unless nothing is done any more.
    fn flip(&self, old: &Finding, new: &'a Finding) -> Option<(ChangeKind, &'a Instance)> {
        match (old.verdict, new.verdict) {
            (Verdict::Done, Verdict::Done) | (Verdict::Missed, Verdict::Missed) => return None,
            (Verdict::Done, Verdict::Missed) => return Some((ChangeKind::Regressed, new.lead())),
            (Verdict::Missed, Verdict::Done) => return Some((ChangeKind::Improved, new.lead())),
            _ => {}
        }
        let outcome =
            |build: &Analysis, instance: &Instance| (build.index.stable_number(instance.function), instance.is_done);
        let before: HashSet<(u64, bool)> = old.instances.iter().map(|instance| outcome(self.old, instance)).collect();
        let is_new = |instance: &&Instance| !before.contains(&outcome(self.new, instance));
        let was_otherwise = |instance: &&Instance| before.contains(&(outcome(self.new, instance).0, !instance.is_done));
        match new.instances.iter().filter(is_new).find(was_otherwise) {
            Some(instance) => {
                Some((if instance.is_done { ChangeKind::Improved } else { ChangeKind::Regressed }, instance))
            }
            None if old.verdict == Verdict::Done => Some((ChangeKind::Added, new.lead())),
            None => None,
        }
    }

    fn attach_knock_on_changes(&mut self) {
        let mut leaders: HashMap<u64, usize> = HashMap::default();
        for (position, change) in self.changes.iter_mut().enumerate() {
            let index = &change.build.index;
            let owner = change.build.identities()[change.finding.number as usize].owner;
            let functions = [owner, index.stable_number(change.instance.function)];
            if change.kind > ChangeKind::Improved {
                change.follows = functions.iter().find_map(|function| leaders.get(function)).copied();
                continue;
            }
            // A callee that is no longer inlined gets findings of its own.
            let callee =
                change.finding.callee(change.build.inlining()).filter(|_| change.finding.topic == Topic::Inline);
            for function in functions.into_iter().chain(callee.map(|callee| index.stable_number(callee))) {
                leaders.entry(function).or_insert(position);
            }
        }
    }
}

fn families(build: &Analysis) -> HashMap<u64, Vec<Member<'_>>> {
    let mut families: HashMap<u64, Vec<Member<'_>>> = HashMap::default();
    for member in build.findings().all().iter().zip(build.identities()) {
        families.entry(member.1.family).or_default().push(member);
    }
    families.values_mut().for_each(|members| members.sort_by_key(|member| member.1.anchor));
    families
}

/// Where the members stand relative to the first.
fn layout(members: &[Member<'_>]) -> Vec<(u32, u32)> {
    let first: Location = members.first().map_or(Location::NONE, |member| member.1.anchor);
    members
        .iter()
        .map(|(_, identity)| (identity.anchor.line.wrapping_sub(first.line), identity.anchor.column))
        .collect()
}
