//! Gives each function a key that is the same in both builds, though it was renamed or moved to another file.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::align::{Features, align};
use super::hash_of;
use crate::analysis::Analysis;
use crate::analysis::findings::Finding;
use crate::analysis::sites::WrittenFunctionKey;
use crate::model::{FunctionId, Location, Topic};
use crate::support::symbols::is_local_function;

/// The keys of one build.
pub struct ComparisonKeys {
    /// `starts` and `by_id` are by function.
    starts: Vec<Location>,
    by_id: Vec<WrittenFunctionKey>,
    /// From the old build's keys to the new one's. Empty for the new build.
    successors: HashMap<WrittenFunctionKey, WrittenFunctionKey>,
    /// The keys that the other build lacks.
    unmatched: HashSet<WrittenFunctionKey>,
}

impl ComparisonKeys {
    /// For the old build and the new.
    pub fn of_both(old: &Analysis, new: &Analysis) -> (Self, Self) {
        let (mut before, mut after) = (Self::of(old), Self::of(new));
        let [old_keys, new_keys] = [&before, &after].map(|it| it.by_id.iter().copied().collect::<HashSet<_>>());
        before.unmatched = old_keys.difference(&new_keys).copied().collect();
        after.unmatched = new_keys.difference(&old_keys).copied().collect();
        // A renamed function is known by its neighbours and callers, so those are followed to their files first.
        for features in [Self::features_of_moved, Self::features_of_renamed] {
            let ((gone, old_features), (arrived, new_features)) = (features(&before, old), features(&after, new));
            for (was, is) in align(&old_features, &new_features) {
                before.unmatched.remove(&gone[was]);
                after.unmatched.remove(&arrived[is]);
                before.successors.insert(gone[was], arrived[is]);
            }
        }
        (before, after)
    }

    fn of(analysis: &Analysis) -> Self {
        let index = &analysis.index;
        // GCC's records give most functions no definition, so their first finding stands in.
        let mut starts: Vec<Location> = index.functions().all().iter().map(|function| function.definition).collect();
        for (function, place) in
            analysis.findings.all().iter().filter_map(|it| Some((it.written_in(index)?, it.location)))
        {
            if !starts[function.index()].has_line() {
                starts[function.index()] = place.whole_line();
            }
        }
        let key = |id: FunctionId| analysis.findings.names.key(index, starts[id.index()].file, Some(id));
        let by_id = index.functions().par_ids().map(key).collect();
        Self { starts, by_id, successors: HashMap::default(), unmatched: HashSet::default() }
    }

    pub fn key(&self, function: FunctionId) -> WrittenFunctionKey {
        self.successor(self.by_id[function.index()])
    }

    pub fn start(&self, function: FunctionId) -> Location {
        self.starts[function.index()]
    }

    pub fn successor(&self, key: WrittenFunctionKey) -> WrittenFunctionKey {
        self.successors.get(&key).copied().unwrap_or(key)
    }

    pub fn is_unmatched(&self, function: FunctionId) -> bool {
        self.unmatched.contains(&self.by_id[function.index()])
    }

    /// A function that is now only declared has moved too.
    fn features_of_moved(&self, analysis: &Analysis) -> (Vec<WrittenFunctionKey>, Vec<Features>) {
        let index = &analysis.index;
        let functions =
            index.functions().ids().filter(|&id| self.is_unmatched(id) && !index[self.start(id).file].is_external());
        let features = |id: FunctionId| {
            let traits = vec![(self.start(id).has_line().then_some(0), 1)];
            (self.key(id), Features { links: vec![self.key(id).name], traits })
        };
        functions.sorted_by_key(|&id| self.start(id)).unique_by(|&id| self.key(id)).map(features).unzip()
    }

    fn features_of_renamed(&self, analysis: &Analysis) -> (Vec<WrittenFunctionKey>, Vec<Features>) {
        let (index, inlining) = (&analysis.index, &analysis.inlining);
        let is_written = |&id: &FunctionId| index.is_in_project(self.start(id)) && !is_local_function(index.symbol(id));
        let functions = index.functions().ids().filter(is_written).sorted_by_key(|&id| self.start(id));
        let functions = functions.unique_by(|id| self.by_id[id.index()]).collect_vec();
        let is_distinctive = |finding: &&Finding| {
            matches!(finding.topic, Topic::Loop | Topic::Inline)
                && finding.is_listed()
                && !finding.is_echo
                && self.unmatched.contains(&analysis.findings.key(finding).function)
        };
        let findings = analysis
            .findings
            .all()
            .iter()
            .filter(is_distinctive)
            .into_group_map_by(|it| analysis.findings.key(it).function);

        let mut all = Vec::new();
        for in_file in functions.chunk_by(|&a, &b| self.start(a).file == self.start(b).file) {
            // A file has gone where most of its functions went.
            let files = in_file.iter().filter(|&&id| !self.is_unmatched(id)).map(|&id| self.key(id).file).counts();
            let file = files.into_iter().max_by_key(|&(file, count)| (count, file)).map(|(file, _)| file);
            let mut above = None;
            for &function in in_file {
                let key = self.key(function);
                if !self.is_unmatched(function) {
                    above = Some(key);
                    continue;
                }
                let (file, own) = (file.unwrap_or(key.file), findings.get(&key).map_or(&[][..], Vec::as_slice));
                let in_file =
                    |kind: &str, numbers: Vec<u64>| (!numbers.is_empty()).then(|| hash_of((kind, file, numbers)));
                let layout =
                    own.iter().map(|it| hash_of((it.topic, it.location.line.wrapping_sub(self.start(function).line))));
                let fates = own.iter().map(|finding| finding.lead().fate()).collect_vec();
                let unchanged = (!own.is_empty()).then(|| hash_of((layout.clone().collect_vec(), fates)));
                let callees = inlining.calls_in(function).map(|call| self.key(call.callee).name).sorted().dedup();
                let (unmatched, known): (Vec<_>, Vec<_>) =
                    inlining.calls_to(function).map(|call| call.caller).partition(|&caller| self.is_unmatched(caller));
                let callers = known.into_iter().map(|caller| self.key(caller).name).sorted().dedup();
                let mut traits = vec![
                    (unchanged, 8),
                    (in_file("callees", callees.collect()), 4),
                    (Some(hash_of((file, above))), 3),
                    (in_file("callers", callers.collect()), 3),
                    (in_file("layout", layout.collect()), 2),
                ];
                let links = traits.iter().filter_map(|(hash, _)| *hash).collect();
                // A helper that came with a renamed function has only that function as its caller.
                traits.extend([(Some(unmatched.is_empty().into()), 2), (Some(file), 2)]);
                all.push((key, Features { links, traits }));
            }
        }
        all.into_iter().unzip()
    }
}
