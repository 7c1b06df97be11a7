//! Finds and opens the machine code that goes with the records.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;

use crate::analysis::code::{Candidate, RecordedCodeFacts, predates};
use crate::index::{Index, Names};
use crate::model::{Stage, UnitId};
use crate::program::{Module, Unusable};
use crate::records::is_object;
use crate::sources::short_path;
use crate::support::cache::Cache;
use crate::support::warnings::Warnings;
use crate::workspace::contents::Contents;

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
    contents: &Contents,
    mut known: Vec<Candidate>,
    cache: &Cache,
    warnings: &mut Warnings,
) -> Vec<Candidate> {
    let identity = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let mut seen: HashSet<PathBuf> = known.iter().map(|candidate| identity(&candidate.module.path)).collect();
    let made = contents.programs.iter().map(|path| (path.clone(), None));
    let of_records = (0..contents.files.len()).filter_map(|file| {
        let is_of_one_unit = contents.unit(file).is_some() || contents.files[file].stage() != Stage::Link;
        Some((contents.code(file)?, is_of_one_unit.then_some(UnitId(file as u32))))
    });
    let (named, mut found) = (known.len(), of_records.chain(made).collect_vec());
    found.retain(|(path, _)| seen.insert(identity(path)));
    let open = |(path, _): &(PathBuf, _)| match Module::open_with(cache, path) {
        // An object's instructions can still show that the records are another build's.
        Err(Unusable::NoLineTables) if is_object(path) => Module::open_bare(path).map(|module| vec![module]),
        opened => opened,
    };
    let opened: Vec<_> = found.par_iter().map(open).collect();
    let has_program = known.iter().map(|it| &it.module).chain(opened.iter().flatten().flatten()).any(|it| it.is_linked);
    for ((path, unit), opened) in found.into_iter().zip(opened) {
        match opened {
            Ok(modules) => known.extend(modules.into_iter().map(|module| Candidate::new(module, unit))),
            Err(Unusable::NoFunctions) => {}
            Err(Unusable::Bitcode) if has_program => {}
            // The program's objects each get a warning of their own.
            Err(Unusable::NoLineTables) if unit.is_none() && contents.programs.contains(&path) => {}
            Err(cause @ Unusable::Damaged(_)) => warnings.add(NOT_OF_RECORDS, shown(&path), None, cause),
            Err(cause) => warnings.add_mild(NOT_USED, shown(&path), cause),
        }
    }

    // What `optlens build` saw made needs no proof.
    let is_vouched = |candidate: &Candidate| {
        let unit = candidate.unit.and_then(|unit| contents.unit(unit.index()));
        unit.is_some_and(|unit| !unit.inputs.is_empty())
            || candidate.is_of_twin()
            || contents.programs.contains(&identity(&candidate.module.path))
    };
    let fit = known.iter().any(|it| !is_vouched(it)).then(|| RecordedCodeFacts::of(index));
    let misfit = |it: &Candidate| fit.as_ref().filter(|_| !is_vouched(it))?.misfit(it);
    let misfits: Vec<Option<String>> = known.par_iter().map(misfit).collect();
    let has_lto = contents.files.iter().any(|file| file.stage() == Stage::Link);
    let objects = known.iter().zip(&misfits).filter(|(it, misfit)| misfit.is_none() && !it.is_of_twin() && !has_lto);
    let objects = objects.map(|(it, _)| &it.module).filter(|it| !it.is_linked && is_object(&it.path)).collect_vec();
    let is_behind = |it: &Candidate| it.module.is_linked.then(|| predates(&it.module, &objects)).flatten();
    let behind: Vec<Option<String>> = known.par_iter().map(is_behind).collect();

    for (number, ((candidate, misfit), behind)) in known.iter_mut().zip(misfits).zip(behind).enumerate() {
        let (path, module) = (shown(&candidate.module.path), &candidate.module);
        let missing = module.debug.missing_split_files.first();
        let unusable = if module.architecture.is_none() {
            Some("only x86-64 and AArch64 code in ELF or Mach-O files is read".to_owned())
        } else if !module.debug.has_lines() {
            Some(Unusable::NoLineTables.to_string())
        } else {
            missing.map(|missing| format!("its split debug information, {missing}, is missing"))
        };
        candidate.is_trusted = module.has_code && misfit.is_none() && behind.is_none() && unusable.is_none();
        // Nobody asked for a program that the build left behind.
        match (misfit.or(behind.filter(|_| number < named)), unusable) {
            _ if !module.has_code => {}
            (Some(cause), _) => warnings.add(NOT_OF_RECORDS, path, None, cause),
            (None, Some(cause)) if candidate.samples.is_none() => warnings.add_mild(NOT_USED, path, cause),
            _ => {}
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
    short_path(path.strip_prefix(".").unwrap_or(path)).display().to_string()
}
