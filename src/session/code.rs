//! Finds and opens the machine code that goes with the records.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Result, anyhow};
use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;

use super::load::Reading;
use super::stamp::modified;
use crate::analysis::code::{Candidate, Rebuilds, RecordedSizes, misfit};
use crate::index::{Index, Names};
use crate::model::{Stage, UnitId};
use crate::program::{Module, Unusable};
use crate::records::{RecordFile, is_object, linked_program_name};
use crate::sources::unit_of;
use crate::support::cache::Cache;
use crate::support::warnings::Warnings;

/// A compiler writes its records and its object within this time of each other.
const SAME_BUILD: Duration = Duration::from_secs(2);
const NOT_USED: &str = "machine code is not used, so findings there rest on the records";
const NOT_OF_RECORDS: &str = "machine code does not belong to the records, so it is not used";

/// Opens what `--binary` names: programs, objects, archives, and folders of objects. A program that cannot be used
/// is an error, since profiles and sizes need it.
pub fn open_named(paths: &[PathBuf], cache: &Cache, warnings: &mut Warnings) -> Result<Vec<Module>> {
    let mut files = Vec::new();
    for path in paths {
        let entries = path.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let objects: Vec<PathBuf> = entries.filter(|path| is_object_name(path)).sorted().collect();
        files.extend(if objects.is_empty() { vec![path.clone()] } else { objects });
    }
    let mut modules = Vec::new();
    let opened: Vec<_> = files.par_iter().map(|path| Module::open_with(cache, path)).collect();
    for (path, opened) in files.iter().zip(opened) {
        match opened {
            Ok(opened) => modules.extend(opened),
            Err(Unusable::NoFunctions) => {}
            Err(cause) if is_object_name(path) && path.is_file() => {
                warnings.add(NOT_OF_RECORDS, path.display(), None, cause)
            }
            Err(cause) => return Err(anyhow!("cannot use the binary {}: {cause}", path.display())),
        }
    }
    Ok(modules)
}

fn is_object_name(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["o", "obj", "a", "rlib"].iter().any(|known| extension == *known))
}

/// Adds to `known` what lies beside the records and what `optlens build` made, and trusts all that fits the records.
pub fn gather(
    index: &Index,
    reading: &Reading,
    mut known: Vec<Candidate>,
    cache: &Cache,
    warnings: &mut Warnings,
) -> Vec<Candidate> {
    let identity = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut seen: HashSet<PathBuf> = known.iter().map(|candidate| identity(&candidate.module.path)).collect();
    let made = reading.code.iter().map(|path| (path.clone(), None));
    let found: Vec<_> =
        code_beside(&reading.files).into_iter().chain(made).filter(|(path, _)| seen.insert(identity(path))).collect();
    let opened: Vec<_> = found.par_iter().map(|(path, _)| Module::open_with(cache, path)).collect();
    let has_program = known
        .iter()
        .map(|candidate| &candidate.module)
        .chain(opened.iter().flatten().flatten())
        .any(|module| module.is_linked);
    for ((path, unit), opened) in found.into_iter().zip(opened) {
        match opened {
            Ok(modules) => known.extend(modules.into_iter().map(|module| Candidate::new(module, unit))),
            Err(Unusable::NoFunctions) => {}
            Err(Unusable::Bitcode) if has_program => {}
            Err(cause @ Unusable::Damaged(_)) => warnings.add(NOT_OF_RECORDS, shown(&path), None, cause),
            Err(cause) => warnings.add_mild(NOT_USED, shown(&path), cause),
        }
    }
    if known.is_empty() {
        return known;
    }

    let (names, sizes, times) = (Names::of(index), RecordedSizes::of(index), Times::of(index, reading));
    let misfit = |candidate: &Candidate| misfit(&candidate.module, &names, &sizes, times.rebuilds(candidate, reading));
    let misfits: Vec<Option<String>> = known.par_iter().map(misfit).collect();
    for (candidate, misfit) in known.iter_mut().zip(misfits) {
        let (path, module) = (shown(&candidate.module.path), &candidate.module);
        let missing = module.debug.missing_split_files.first();
        candidate.is_trusted = module.has_code && misfit.is_none() && missing.is_none();
        match (misfit, missing) {
            _ if !module.has_code => {}
            (Some(cause), _) if module.architecture.is_none() => warnings.add_mild(NOT_USED, path, cause),
            (Some(cause), _) => warnings.add(NOT_OF_RECORDS, path, None, cause),
            (None, Some(missing)) => {
                warnings.add_mild(NOT_USED, path, format!("its split debug information, {missing}, is missing"));
            }
            (None, None) => {}
        }
    }
    // Code that is another build's would give another build's sizes.
    known.retain(|it| it.is_trusted || it.samples.is_some() || !it.module.has_code || it.module.architecture.is_none());
    known
}

/// Warns of a program that `--binary` names and that can tell nothing.
pub fn warn_if_useless(module: &Module, names: &Names<'_>, warnings: &mut Warnings) {
    let path = module.path.display();
    if module.is_linked && module.debug.scopes.iter().all(|scope| scope.parent.is_none()) {
        let likely = "it is not optimized, or its .dwo files are gone";
        warnings.add("a binary's DWARF has no inlined code", path, None, likely);
    } else if module.debug.files.iter().all(|file| names.file(file).is_none()) {
        warnings.add("a binary shares no source file with the records", path, None, "is it from this build?");
    }
}

/// Reports get published, so they name no folder above the working directory that they need not.
fn shown(path: &Path) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).or_else(|_| path.strip_prefix(".")).unwrap_or(path).display().to_string()
}

/// The object of each record file, or for a linker's records the program.
fn code_beside(files: &[RecordFile]) -> Vec<(PathBuf, Option<UnitId>)> {
    let mut objects = BTreeMap::new();
    let mut found = Vec::new();
    for (id, file) in (0..).map(UnitId).zip(files).filter(|(_, file)| crate::records::has_record_name(&file.path)) {
        if file.stage() == Stage::Link {
            let program = linked_program_name(&file.path).map(|name| file.path.with_file_name(name));
            found.extend(program.filter(|program| program.is_file()).map(|program| (program, None)));
            continue;
        }
        let folder = file.path.parent().unwrap_or(Path::new(""));
        let here = objects.entry(folder).or_insert_with(|| objects_by_unit(folder));
        let namesakes = here.get(&unit_of(&file.path)).map_or(&[][..], Vec::as_slice);
        // `a.c.o` and `a.cc.o` can lie side by side.
        let starts_alike =
            |object: &&PathBuf| file.path.to_string_lossy().starts_with(&*object.with_extension("").to_string_lossy());
        let object =
            namesakes.iter().filter(starts_alike).max_by_key(|object| object.as_os_str().len()).or(namesakes.first());
        found.extend(object.map(|object| (object.clone(), Some(id))));
    }
    found
}

fn objects_by_unit(folder: &Path) -> HashMap<PathBuf, Vec<PathBuf>> {
    let entries = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten();
    let paths = entries.map(|entry| folder.join(entry.file_name()));
    paths.filter(|path| is_object(path)).sorted().into_group_map_by(|path| unit_of(path))
}

struct Times {
    newest_record: Option<SystemTime>,
    /// The first save of one of the project's sources after that.
    first_edit: Option<SystemTime>,
}

impl Times {
    fn of(index: &Index, reading: &Reading) -> Self {
        let newest_record = reading.files.iter().filter_map(|file| modified(&file.path)).max();
        let sources =
            index.files().iter().filter(|file| !file.is_external()).filter_map(|file| file.disk_path.as_deref());
        let edits =
            sources.filter_map(modified).filter(|saved| newest_record.is_some_and(|time| *saved > time + SAME_BUILD));
        Self { newest_record, first_edit: edits.min() }
    }

    fn rebuilds(&self, candidate: &Candidate, reading: &Reading) -> Rebuilds {
        if candidate.unit.is_some_and(|unit| reading.has_known_object[unit.index()]) {
            return Rebuilds::default();
        }
        let recorded = candidate.unit.map_or(self.newest_record, |unit| modified(&reading.files[unit.index()].path));
        let (Some(built), Some(recorded)) = (modified(&candidate.module.path), recorded) else {
            return Rebuilds::default();
        };
        // GCC writes its records before the assembler starts, which takes about a second for each megabyte.
        let assembling = Duration::from_micros(candidate.module.path.metadata().map_or(0, |metadata| metadata.len()));
        Rebuilds {
            is_newer: built > recorded + SAME_BUILD + assembling,
            follows_edit: self.first_edit.is_some_and(|saved| built >= saved),
        }
    }
}
