//! One of two builds, as a comparison sees it.

use foldhash::{HashMap, HashSet};

use super::functions::ComparisonKeys;
use crate::analysis::Analysis;
use crate::analysis::code::loops::SourceLoop;
use crate::analysis::findings::{Finding, Instance};
use crate::analysis::inlining::CallResult;
use crate::analysis::sites::{CheckPosition, Fate, Seen, WrittenFunctionKey, verdict};
use crate::model::FunctionId;
use crate::program::{MachineLoop, Unread};

pub struct Side<'a> {
    pub analysis: &'a Analysis,
    pub keys: ComparisonKeys,
    /// Code and records can disagree, and that must not read as a change. So where one build lacks the code of a
    /// function, both are judged by their records there. Absent where one has no code at all.
    without_code: Option<HashSet<WrittenFunctionKey>>,
    /// By position in `Loops::all`, the checks that run in each round.
    checks: HashMap<u32, Vec<(&'a Finding, &'a Instance)>>,
}

impl<'a> Side<'a> {
    pub fn of_both(old: &'a Analysis, new: &'a Analysis) -> (Self, Self) {
        let (old_keys, new_keys) = ComparisonKeys::of_both(old, new);
        let without_code = (!old.code.is_empty() && !new.code.is_empty()).then(|| {
            let ([old_read, old_unread], [new_read, new_unread]) =
                (read_and_unread_functions(old, &old_keys), read_and_unread_functions(new, &new_keys));
            old_read.intersection(&new_unread).chain(new_read.intersection(&old_unread)).copied().collect()
        });
        (Self::new(old, old_keys, without_code.clone()), Self::new(new, new_keys, without_code))
    }

    fn new(analysis: &'a Analysis, keys: ComparisonKeys, without_code: Option<HashSet<WrittenFunctionKey>>) -> Self {
        let mut checks: HashMap<u32, Vec<_>> = HashMap::default();
        for finding in analysis.findings.all() {
            for instance in &finding.instances {
                if let Seen::Check { position: CheckPosition::InLoop, in_loop: Some(number), .. } = instance.seen {
                    checks.entry(number).or_default().push((finding, instance));
                }
            }
        }
        Self { analysis, keys, without_code, checks }
    }

    pub fn uses_code(&self, function: FunctionId) -> bool {
        self.without_code.as_ref().is_some_and(|without| !without.contains(&self.keys.key(function)))
    }

    fn seen(&self, instance: &Instance) -> Seen {
        if self.uses_code(instance.function) { instance.seen } else { Seen::NoCode }
    }

    /// The finding's copies that have a verdict, each with its fate.
    pub fn copies<'f>(&self, finding: &'f Finding) -> impl Iterator<Item = (Fate, &'f Instance)> {
        let copies =
            finding.instances.iter().map(|instance| (verdict(instance.said, self.seen(instance)).fate, instance));
        copies.filter(|(fate, _)| !matches!(fate, Fate::Unknown | Fate::Vanished))
    }

    pub fn is_compared(&self, finding: &Finding) -> bool {
        !finding.is_echo && self.copies(finding).next().is_some()
    }

    /// The function that the finding is written in.
    pub fn owner(&self, finding: &Finding) -> WrittenFunctionKey {
        self.keys.successor(self.analysis.findings.key(finding).function)
    }

    /// The functions whose work the code of `function` does: itself, its twins and, if only this build has it, its
    /// callers.
    pub fn served_by(&self, function: FunctionId) -> impl Iterator<Item = WrittenFunctionKey> {
        let calls = self.analysis.inlining.calls_to(function).take_while(move |_| self.keys.is_unmatched(function));
        let callers = calls.filter(|call| call.outcome == CallResult::Remains).map(|call| call.caller);
        std::iter::once(function)
            .chain(self.analysis.code.merged_into(function))
            .chain(callers)
            .map(|it| self.keys.key(it))
    }

    pub fn source_loop(&self, instance: &Instance) -> Option<&'a SourceLoop> {
        self.analysis.loops.of_seen(self.seen(instance))
    }

    pub fn main_loop(&self, instance: &Instance) -> Option<&'a MachineLoop> {
        self.source_loop(instance).map(|found| found.main(self.analysis.code.body(found.body)))
    }

    pub fn is_outer(&self, instance: &Instance) -> bool {
        self.source_loop(instance).is_some_and(SourceLoop::is_scalar_around_others)
    }

    /// The checks in each round of a loop, without those of the loops inside it.
    pub fn checks_in(&self, instance: &Instance) -> &[(&'a Finding, &'a Instance)] {
        self.seen(instance).loop_number().and_then(|number| self.checks.get(&number)).map_or(&[], Vec::as_slice)
    }

    pub fn checks_in_nested(&self, found: &SourceLoop) -> usize {
        let count = |inner: &u32| {
            self.checks.get(inner).map_or(0, Vec::len)
                + self.checks_in_nested(&self.analysis.loops.all()[*inner as usize])
        };
        found.nested.iter().map(count).sum()
    }
}

/// The functions whose code was read, and those that may have code though none was.
fn read_and_unread_functions(analysis: &Analysis, keys: &ComparisonKeys) -> [HashSet<WrittenFunctionKey>; 2] {
    let (index, code, survival) = (&analysis.index, &analysis.code, &analysis.inlining.survival);
    let is_read = |id: &FunctionId| code.bodies_of(*id).any(|body| body.machine.unread != Some(Unread::Bytes));
    let read: HashSet<WrittenFunctionKey> = index.functions().ids().filter(is_read).map(|id| keys.key(id)).collect();
    let may_have_code = |id: &FunctionId| {
        survival.was_compiled(*id) && survival.is_emitted(*id) != Some(false) && index.has_linker_symbol(*id)
    };
    let unread = index
        .functions()
        .ids()
        .filter(may_have_code)
        .map(|id| keys.key(id))
        .filter(|key| !read.contains(key))
        .collect();
    [read, unread]
}
