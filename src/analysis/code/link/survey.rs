//! What can be said of each function of a module before any is chosen, and so on all threads.

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use super::FileRef;
use crate::analysis::code::Candidate;
use crate::index::Names;
use crate::model::{FileId, FunctionId, Location};
use crate::program::MachineFunction;
use crate::program::recording::Hits;
use crate::support::symbols::{base_symbol, find_base_object_form};

/// One function of a module. Places and files go by the module's own numbers.
pub struct SurveyedFunction<'a> {
    pub start: Location,
    /// The function of the records that this is the code of.
    pub recorded: Option<FunctionId>,
    /// The other functions that have this code: each one's symbol, and the function of the records.
    pub twins: Vec<(&'a str, Option<FunctionId>)>,
    /// Parents first.
    pub scopes: Vec<u32>,
    /// The files that the function's rows and scopes name.
    pub files: Vec<FileId>,
    pub has_project_code: bool,
    pub has_samples: bool,
}

/// `files` go by their paths, and `has_remarks` by the records' functions.
pub fn functions<'a>(
    candidate: &'a Candidate,
    files: &HashMap<&str, FileRef>,
    names: &Names<'_>,
    has_remarks: &[bool],
) -> Vec<SurveyedFunction<'a>> {
    let (module, debug) = (&candidate.module, &candidate.module.debug);
    let files: Vec<&FileRef> = debug.files.iter().map(|path| &files[path.as_str()]).collect();
    let is_project = |file: &&FileRef| match file {
        FileRef::Known(id) => *id != FileId::NONE && !names.index[*id].is_external(),
        // Start-up code and prebuilt libraries name files that are not here.
        FileRef::New(file) => !file.is_external() && file.disk_path.is_some(),
    };
    let is_project: Vec<bool> = files.iter().map(is_project).collect();
    let mut scopes_by_function = vec![Vec::new(); module.functions.len()];
    let mut owners: Vec<Option<usize>> = Vec::with_capacity(debug.scopes.len());
    for (scope, position) in debug.scopes.iter().zip(0u32..) {
        let owner = scope.parent.map_or_else(|| module.function_at(scope.start), |parent| owners[parent as usize]);
        owners.push(owner);
        if let Some(owner) = owner {
            scopes_by_function[owner].push(position);
        }
    }

    let survey = |(machine, scopes): (&'a MachineFunction, Vec<u32>)| {
        let root = debug.stack_at(machine.parts[0].start).frames()[0];
        let declared = root.function.map(|origin| debug.origins[origin.index()].declared);
        let start = declared.filter(|declared| declared.has_line()).unwrap_or(root.location);
        let start_in_index = Location { file: files[start.file.index()].known(), ..start.whole_line() };
        let symbols = std::iter::once(&machine.symbol).chain(&machine.aliases).map(String::as_str);
        let named: Vec<_> = symbols.map(|symbol| (symbol, names.function(symbol, start_in_index.file))).collect();
        // Merged functions share the lines of one of them.
        let mismatch = |id: &FunctionId| (names.index[*id].definition != start_in_index, !has_remarks[id.index()]);
        let recorded = named.iter().filter_map(|(_, function)| *function).min_by_key(mismatch);
        let is_twin = |&(symbol, function): &(&str, Option<FunctionId>)| {
            let is_same = |other: &str| (base_symbol(other) == base_symbol(&machine.symbol)).then_some(());
            match function {
                Some(_) => function != recorded,
                None if recorded.is_some() && symbol == machine.symbol => true,
                None => is_same(symbol).or_else(|| find_base_object_form(symbol, is_same)).is_none(),
            }
        };

        let rows = machine.parts.iter().flat_map(|part| debug.row_starts(part)).map(|at| debug.location_at(at).file);
        let copies = || scopes.iter().map(|&scope| &debug.scopes[scope as usize]).filter(|it| it.parent.is_some());
        let with_code: Vec<FileId> = rows.chain(copies().map(|copy| copy.call.file)).dedup().unique().collect();
        let declaring = copies().map(|copy| debug.origins[copy.origin.index()].declared.file);
        SurveyedFunction {
            start,
            recorded,
            twins: named.iter().copied().filter(is_twin).collect(),
            has_project_code: with_code.iter().any(|file| is_project[file.index()]),
            files: with_code.into_iter().chain(declaring).dedup().collect(),
            has_samples: candidate.samples.as_ref().is_some_and(|samples| has_samples_in(samples, machine)),
            scopes,
        }
    };
    module.functions.par_iter().zip(scopes_by_function).map(survey).collect()
}

fn has_samples_in(samples: &[(u64, Hits)], machine: &MachineFunction) -> bool {
    let first_from = |start: u64| samples.get(samples.partition_point(|(address, _)| *address < start));
    machine.parts.iter().any(|part| first_from(part.start).is_some_and(|(address, _)| *address < part.end))
}
