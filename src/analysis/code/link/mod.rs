//! Chooses the machine code of each function, and gives its files and functions the index's ids.

mod absent;
mod lookup;
mod survey;

pub(super) use lookup::linked;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{BodyEntry, Candidate, Code, LinkedModule};
use crate::index::{Index, Names};
use crate::model::{FileId, FunctionId, Lists, Location, UnitId};
use crate::program::{Module, Origin};
use crate::sources::{Locator, SourceFile};
use crate::support::symbols::{base_symbol, canonical_symbol};
use lookup::Recorded;
use survey::Surveyed;

/// The index with what only the code names, and the code. A linked program outranks objects.
pub fn link(index: Index, mut candidates: Vec<Candidate>, locator: &Locator) -> (Index, Code) {
    if candidates.is_empty() {
        return (index, Code::default());
    }
    candidates.sort_by_key(|candidate| (candidate.samples.is_none(), !candidate.module.is_linked));
    let names = Names::of(&index);
    let mut paths: Vec<&String> = candidates.iter().flat_map(|candidate| &candidate.module.debug.files).collect();
    paths.sort_unstable();
    paths.dedup();
    let describe = |path: &&String| match names.file(path) {
        Some(known) => FileRef::Known(known),
        None if path.is_empty() => FileRef::Known(FileId::NONE),
        None => {
            // A path map may lead to a file that the records name.
            let file = locator.locate_compiled(path);
            file.disk_path.as_deref().and_then(|path| names.file_at(path)).map_or(FileRef::New(file), FileRef::Known)
        }
    };
    let described: Vec<FileRef> = paths.par_iter().map(describe).collect();
    let files: HashMap<&str, FileRef> = paths.into_iter().map(String::as_str).zip(described).collect();
    let mut has_remarks = vec![false; index.functions().all().len()];
    index.remarks().iter().for_each(|remark| has_remarks[remark.function.index()] = true);
    let survey = |candidate: &Candidate| {
        let own_files: Vec<&FileRef> = candidate.module.debug.files.iter().map(|path| &files[path.as_str()]).collect();
        survey::functions(candidate, &own_files, &names, &has_remarks)
    };
    let surveys: Vec<Vec<Surveyed>> = candidates.par_iter().map(survey).collect();

    let (next_file, next_function) = index.next_ids();
    let mut linker = Linker {
        files,
        new_files: Numbered::starting_at(next_file.0),
        new_functions: Numbered::starting_at(next_function.0),
        has_remarks,
        bodies: Vec::new(),
        definitions: Vec::new(),
        taken: HashSet::default(),
        inlined_in_programs: HashSet::default(),
    };
    let choose = |(number, functions): (usize, _)| linker.choose_bodies(number, &candidates[number].module, functions);
    let file_ids: Vec<Vec<FileId>> = surveys.into_iter().enumerate().map(choose).collect();
    let mut bodies = std::mem::take(&mut linker.bodies);
    let look_up =
        |body: &BodyEntry| lookup::in_records(body, &candidates[body.module].module, &file_ids[body.module], &names);
    let recorded: Vec<Recorded> = bodies.par_iter().map(look_up).collect();
    let mut tables = Vec::new();
    for (number, files) in file_ids.into_iter().enumerate() {
        let [first, end] = [number, number + 1].map(|module| bodies.partition_point(|body| body.module < module));
        let module = &candidates[number].module;
        let scope_functions = linker.name_functions(module, &files, &mut bodies[first..end], &recorded[first..end]);
        tables.push((files, scope_functions));
    }
    let (definitions, new_files, new_functions) =
        (linker.definitions, linker.new_files.values, linker.new_functions.values);

    let with_object: HashSet<UnitId> = candidates.iter().filter_map(|candidate| candidate.unit).collect();
    let linked = |(candidate, (files, scope_functions)): (Candidate, _)| LinkedModule {
        module: candidate.module,
        samples: candidate.samples,
        files,
        scope_functions,
    };
    let modules = candidates.into_iter().zip(tables).map(linked).collect();
    let original_of = |symbol: &str, definition: Location| {
        names
            .exact_function(base_symbol(symbol), definition.file)
            .filter(|_| base_symbol(symbol) != canonical_symbol(symbol))
    };
    let recorded =
        index.functions().par_ids().map(|id| original_of(index.symbol(id), index[id].definition).unwrap_or(id));
    let added = new_functions.par_iter().zip(next_function.0..u32::MAX);
    let originals: Vec<FunctionId> =
        recorded.chain(added.map(|((symbol, at), id)| original_of(symbol, *at).unwrap_or(FunctionId(id)))).collect();
    let by_original =
        Lists::positions_by_key(originals.len(), bodies.iter().map(|body| originals[body.function.index()].index()));
    let mut code = Code { modules, bodies, by_original, originals, absent: Vec::new() };
    code.absent = absent::functions(&index, &code, with_object);
    (index.extended(new_files, new_functions).with_definitions(definitions), code)
}

enum FileRef {
    Known(FileId),
    New(SourceFile),
}

/// Values that get the next free ids, in order of arrival.
struct Numbered<Key, Value> {
    first: u32,
    numbers: HashMap<Key, u32>,
    values: Vec<Value>,
}

impl<Key: std::hash::Hash + Eq, Value> Numbered<Key, Value> {
    fn starting_at(first: u32) -> Self {
        Self { first, numbers: HashMap::default(), values: Vec::new() }
    }

    fn number(&mut self, key: Key, value: impl FnOnce() -> Value) -> u32 {
        *self.numbers.entry(key).or_insert_with(|| {
            self.values.push(value());
            self.first + self.values.len() as u32 - 1
        })
    }
}

struct Linker<'a> {
    /// By the path in the debug information.
    files: HashMap<&'a str, FileRef>,
    new_files: Numbered<String, SourceFile>,
    /// By symbol. A name that is not mangled comes with its file, since static functions share names.
    new_functions: Numbered<(&'a str, FileId), (String, Location)>,
    has_remarks: Vec<bool>,
    bodies: Vec<BodyEntry>,
    /// Where the code of the records' functions starts.
    definitions: Vec<(FunctionId, Location)>,
    /// Each function that has code, with the symbol of that code: clones have one each.
    taken: HashSet<(FunctionId, &'a str)>,
    /// Under link-time optimization an object's copy of such a function is not what runs.
    inlined_in_programs: HashSet<&'a str>,
}

impl<'a> Linker<'a> {
    /// Adds the bodies that stand for their functions. Returns the ids of the module's files, where those need them.
    fn choose_bodies(&mut self, number: usize, module: &'a Module, functions: Vec<Surveyed>) -> Vec<FileId> {
        let mut files = vec![FileId::NONE; module.debug.files.len()];
        for ((position, machine), mut surveyed) in module.functions.iter().enumerate().zip(functions) {
            let Surveyed { start, recorded, has_project_code, has_samples, .. } = surveyed;
            let is_of_interest =
                has_project_code || has_samples || recorded.is_some_and(|id| self.has_remarks[id.index()]);
            let is_outdone = !module.is_linked && self.inlined_in_programs.contains(machine.symbol.as_str());
            if !start.has_file() || is_outdone || !is_of_interest {
                continue;
            }
            self.number_file(module, start.file, &mut files);
            let start = lookup::linked(start, &files);
            self.definitions.extend(recorded.map(|function| (function, start)));
            let function = recorded.unwrap_or_else(|| self.added_function(&machine.symbol, start));
            if self.taken.insert((function, canonical_symbol(&machine.symbol))) {
                surveyed.files.iter().for_each(|&file| self.number_file(module, file, &mut files));
                surveyed.scopes.retain(|&scope| module.debug.scopes[scope as usize].parent.is_some());
                let (callees, inlined_scopes) = (Vec::new(), surveyed.scopes);
                self.bodies.push(BodyEntry {
                    module: number,
                    position,
                    function,
                    callees,
                    inlined_scopes,
                    has_project_code,
                });
            }
        }
        if module.is_linked {
            let origins = module.debug.origins.iter();
            self.inlined_in_programs.extend(origins.filter_map(|origin| origin.linkage_name.as_deref()));
        }
        files
    }

    fn number_file(&mut self, module: &Module, local: FileId, files: &mut [FileId]) {
        if files[local.index()] == FileId::NONE {
            files[local.index()] = match &self.files[&*module.debug.files[local.index()]] {
                FileRef::Known(id) => *id,
                FileRef::New(file) => FileId(self.new_files.number(file.name.clone(), || file.clone())),
            };
        }
    }

    fn added_function(&mut self, symbol: &'a str, definition: Location) -> FunctionId {
        let symbol = canonical_symbol(symbol);
        let file = if symbol.starts_with('_') { FileId::NONE } else { definition.file };
        FunctionId(self.new_functions.number((symbol, file), || (symbol.to_owned(), definition.whole_line())))
    }

    /// Gives `bodies`, which are the module's, their callees. Returns the function of each of its inlined scopes.
    fn name_functions(
        &mut self,
        module: &'a Module,
        files: &[FileId],
        bodies: &mut [BodyEntry],
        recorded: &[Recorded],
    ) -> Vec<Option<FunctionId>> {
        let debug = &module.debug;
        let local: HashMap<&str, FunctionId> =
            bodies.iter().map(|body| (module.functions[body.position].symbol.as_str(), body.function)).collect();
        let mut scope_functions = vec![None; debug.scopes.len()];
        for (body, recorded) in bodies.iter_mut().zip(recorded) {
            for (&scope, known) in body.inlined_scopes.iter().zip(&recorded.copies) {
                scope_functions[scope as usize] = known.or_else(|| {
                    let Origin { name, linkage_name, declared } =
                        &debug.origins[debug.scopes[scope as usize].origin.index()];
                    Some(self.added_function(linkage_name.as_ref().unwrap_or(name), lookup::linked(*declared, files)))
                });
            }
            for (call, known) in module.functions[body.position].calls.iter().zip(&recorded.callees) {
                body.callees.push(known.or_else(|| {
                    let symbol = call.callee.as_deref()?;
                    Some(local.get(symbol).copied().unwrap_or_else(|| self.added_function(symbol, Location::NONE)))
                }));
            }
        }
        scope_functions
    }
}
