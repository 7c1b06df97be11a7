//! The one linker of debug information: it chooses the machine code of each function, and gives the files and
//! functions of its lines, inlined copies, calls and samples the index's ids.

mod absent;
mod lookup;
mod survey;

pub(super) use lookup::linked;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{Candidate, Code, LinkedModule, Sample, StoredBody, copies};
use crate::index::{Additions, Index, Names, OpenIndex};
use crate::model::{FileId, Frame, FunctionId, Lists, Location, Role, Text, UnitId};
use crate::program::recording::Hits;
use crate::program::{Module, Origin};
use crate::sources::{Locator, SourceFile};
use crate::support::sorted;
use crate::support::symbols::{base_symbol, canonical_symbol};
use lookup::RecordedFunctions;
use survey::SurveyedFunction;

/// Adds what only the code names to the index. A linked program outranks objects.
pub fn link(index: &mut OpenIndex, mut candidates: Vec<Candidate>, locator: &Locator) -> (Code, Vec<Sample>) {
    if candidates.is_empty() {
        return Default::default();
    }
    candidates.sort_by_key(|it| (!it.is_trusted, it.is_of_twin(), it.samples.is_none(), !it.module.is_linked));
    let names = Names::of(index);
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
    let sizes = index.remarks().iter().filter(|remark| index[remark.ty].role == Role::InstructionCount);
    let surveys: Vec<Vec<SurveyedFunction<'_>>> =
        candidates.par_iter().map(|candidate| survey::functions(candidate, &files, &names, &has_remarks)).collect();

    let mut linker = Linker {
        files,
        new_files: NewIds::starting_at(index.files().len()),
        new_functions: NewIds::starting_at(index.functions().all().len()),
        has_remarks,
        emitted: sizes.map(|remark| remark.function).collect(),
        forwards: forwards(index),
        bodies: Vec::new(),
        twins: Vec::new(),
        definitions: Vec::new(),
        taken: HashSet::default(),
        inlined_in_programs: HashSet::default(),
    };
    let choose = |(number, functions): (usize, _)| linker.choose_bodies(number, &candidates[number], functions);
    let file_ids: Vec<Vec<FileId>> = surveys.into_iter().enumerate().map(choose).collect();
    let mut bodies = std::mem::take(&mut linker.bodies);
    let look_up =
        |body: &StoredBody| lookup::in_records(body, &candidates[body.module].module, &file_ids[body.module], &names);
    let recorded: Vec<RecordedFunctions> = bodies.par_iter().map(look_up).collect();
    let mut tables = Vec::new();
    for (number, files) in file_ids.into_iter().enumerate() {
        let [first, end] = [number, number + 1].map(|module| bodies.partition_point(|body| body.module < module));
        let module = &candidates[number].module;
        let scope_functions = linker.name_functions(module, &files, &mut bodies[first..end], &recorded[first..end]);
        tables.push((files, scope_functions));
    }
    let Linker { definitions, new_files, new_functions, mut twins, .. } = linker;
    let mut additions =
        Additions { files: new_files.values, functions: new_functions.values, definitions, places: Vec::new() };

    let is_trusted: Vec<bool> = candidates.iter().map(|candidate| candidate.is_trusted).collect();
    let with_object: HashSet<UnitId> = candidates.iter().filter(|it| it.is_trusted).filter_map(|it| it.unit).collect();
    let (mut modules, mut samples) = (Vec::new(), Vec::new());
    for (number, (candidate, (files, scope_functions))) in candidates.into_iter().zip(tables).enumerate() {
        let own = |hits: &Vec<(u64, Hits)>| hits.iter().filter(|it| it.1.own > 0).map(|it| (it.0, it.1.own)).collect();
        let (module, own_samples) = (candidate.module, candidate.samples.as_ref().map(own));
        let linked = LinkedModule { module, samples: own_samples, files, scope_functions };
        for (address, hits) in candidate.samples.into_iter().flatten() {
            let key = linked.module.function_at(address).map(|position| (number, position));
            let id = key.and_then(|key| bodies.binary_search_by_key(&key, |it| (it.module, it.position)).ok());
            let spots = linked.scoped_frames_at(address, id.map(|id| bodies[id].function));
            samples.push(Sample {
                frames: spots.into_iter().map(|spot| spot.frame).collect(),
                hits,
                // The trusted modules come first, so their bodies keep these ids.
                body: id.filter(|_| is_trusted[number]).map(|id| id as u32),
                address,
                is_of_build: id.is_some_and(|id| bodies[id].is_of_build),
            });
        }
        let bodies = sorted::with_key(&bodies, number, |body| body.module);
        additions.places.extend(bodies.iter().flat_map(|body| places_of_calls(&linked, body)));
        modules.push(linked);
    }
    let copies = copies::count(&modules, &bodies);
    bodies.retain(|body| is_trusted[body.module]);

    let mut originals = originals(&names, &additions);
    let with_body: HashSet<FunctionId> = bodies.iter().map(|body| originals[body.function.index()]).collect();
    twins.retain(|(kept, twin)| with_body.contains(kept) && !with_body.contains(&originals[twin.index()]));
    twins.sort_unstable();
    twins.iter().for_each(|&(kept, twin)| originals[twin.index()] = kept);
    let by_original =
        Lists::positions_by_key(originals.len(), bodies.iter().map(|body| originals[body.function.index()].index()));
    let mut code = Code { modules, bodies, by_original, originals, twins, copies, absent: Vec::new() };
    code.absent = absent::functions(index, &code, with_object);
    index.add(additions);
    (code, samples)
}

/// GCC merges a function into another by making it call that, and the record of this call has no place.
fn forwards(index: &Index) -> HashMap<FunctionId, FunctionId> {
    let calls = index.in_file(FileId::NONE).filter(|&id| index.role(id).is_call()).map(|id| &index[id]);
    calls.filter_map(|call| Some((call.function, index.function_in(call, index.arg(call, Text::CALLEE)?)?))).collect()
}

/// An inlined call is in the text of the function around it, which shows how far that text goes.
fn places_of_calls(linked: &LinkedModule, body: &StoredBody) -> impl Iterator<Item = Frame> {
    let scopes = body.inlined_scopes.iter().map(|&number| &linked.module.debug.scopes[number as usize]);
    scopes.map(|scope| Frame {
        function: scope.parent.and_then(|parent| linked.scope_functions[parent as usize]).or(Some(body.function)),
        location: lookup::linked(scope.call, &linked.files),
    })
}

/// For each function, the one that it is a clone of, or itself.
fn originals(names: &Names<'_>, additions: &Additions) -> Vec<FunctionId> {
    let index: &Index = names.index;
    let recorded = index.functions().par_ids().map(|id| (index.symbol(id), index[id].definition));
    let added = additions.functions.par_iter().map(|(symbol, definition)| (symbol.as_str(), *definition));
    let original = |(number, (symbol, definition)): (usize, (&str, Location))| {
        let base = Some(base_symbol(symbol)).filter(|base| *base != canonical_symbol(symbol));
        base.and_then(|base| names.exact_function(base, definition.file)).unwrap_or(FunctionId(number as u32))
    };
    recorded.chain(added).enumerate().map(original).collect()
}

enum FileRef {
    Known(FileId),
    New(SourceFile),
}

impl FileRef {
    fn known(&self) -> FileId {
        if let Self::Known(id) = self { *id } else { FileId::NONE }
    }
}

/// Values that get the next free ids, in order of arrival.
struct NewIds<Key, Value> {
    first: u32,
    numbers: HashMap<Key, u32>,
    values: Vec<Value>,
}

impl<Key: std::hash::Hash + Eq, Value> NewIds<Key, Value> {
    fn starting_at(first: usize) -> Self {
        Self { first: first as u32, numbers: HashMap::default(), values: Vec::new() }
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
    new_files: NewIds<String, SourceFile>,
    /// By symbol. A name that is not mangled comes with its file, since static functions share names.
    new_functions: NewIds<(&'a str, FileId), (String, Location)>,
    has_remarks: Vec<bool>,
    /// The functions that the records give a size.
    emitted: HashSet<FunctionId>,
    forwards: HashMap<FunctionId, FunctionId>,
    bodies: Vec<StoredBody>,
    /// A function with code, and one that was merged into it.
    twins: Vec<(FunctionId, FunctionId)>,
    /// Where the code of the records' functions starts.
    definitions: Vec<(FunctionId, Location)>,
    /// Each function that has code, with the symbol of that code: clones have one each.
    taken: HashSet<(FunctionId, &'a str)>,
    /// The symbols that a program has inlined. Under link-time optimization an object's copy of one is not what runs.
    inlined_in_programs: HashSet<&'a str>,
}

impl<'a> Linker<'a> {
    /// Adds the bodies that stand for their functions. Returns the ids of the module's files, where those need them.
    fn choose_bodies(
        &mut self,
        number: usize,
        candidate: &'a Candidate,
        functions: Vec<SurveyedFunction<'a>>,
    ) -> Vec<FileId> {
        let (module, is_of_twin) = (&candidate.module, candidate.is_of_twin());
        let mut files: Vec<FileId> = module.debug.files.iter().map(|path| self.files[path.as_str()].known()).collect();
        for ((position, machine), mut surveyed) in module.functions.iter().enumerate().zip(functions) {
            let SurveyedFunction { start, recorded, has_project_code, has_samples, .. } = surveyed;
            let is_of_build = has_project_code || recorded.is_some_and(|id| self.has_remarks[id.index()]);
            let is_of_interest = is_of_build || has_samples;
            let is_superseded = !module.is_linked && self.inlined_in_programs.contains(machine.symbol.as_str())
                || is_of_twin && !recorded.is_some_and(|id| self.emitted.contains(&id));
            let is_stub = !has_samples && (!start.has_file() || machine.instruction_count == 1);
            if let Some((&twin, &kept)) = recorded.and_then(|id| self.forwards.get_key_value(&id)).filter(|_| is_stub) {
                self.twins.push((kept, twin));
                continue;
            }
            if !(start.has_file() || has_samples && recorded.is_some()) || is_superseded || !is_of_interest {
                continue;
            }
            self.number_file(module, start.file, &mut files);
            let start = lookup::linked(start, &files);
            self.definitions.extend(recorded.map(|function| (function, start)));
            let function = recorded.unwrap_or_else(|| self.added_function(&machine.symbol, start));
            for &(symbol, recorded) in &surveyed.twins {
                let twin = recorded.unwrap_or_else(|| self.added_function(symbol, Location::NONE));
                self.twins.push((function, twin));
            }
            let is_first = self.taken.insert((function, canonical_symbol(&machine.symbol)));
            if is_first || has_samples {
                surveyed.files.iter().for_each(|&file| self.number_file(module, file, &mut files));
                surveyed.scopes.retain(|&scope| module.debug.scopes[scope as usize].parent.is_some());
                let (callees, inlined_scopes) = (Vec::new(), surveyed.scopes);
                self.bodies.push(StoredBody {
                    module: number,
                    position,
                    function,
                    callees,
                    inlined_scopes,
                    has_project_code,
                    // Without lines the function may be a namesake, such as another program's `main`.
                    is_of_build: is_of_build && start.has_file(),
                    is_first,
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
        if let (FileId::NONE, FileRef::New(file)) =
            (files[local.index()], &self.files[&*module.debug.files[local.index()]])
        {
            files[local.index()] = FileId(self.new_files.number(file.name.clone(), || file.clone()));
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
        bodies: &mut [StoredBody],
        recorded: &[RecordedFunctions],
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
