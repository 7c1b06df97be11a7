//! Compiles the units that lack current records into `.optlens/units`, so that no clean build is needed.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use foldhash::HashSet;
use rayon::prelude::*;

use super::survey::{Lacking, Survey};
use crate::driver::recompile::Recompile;
use crate::driver::work_folder::{empty, entries, remove_folder};
use crate::driver::{WorkFolder, code, digest};
use crate::session::manifest::{BuiltUnit, Manifest};
use crate::session::stamp::Stamp;
use crate::sources::{CompileCommand, short_path};
use crate::support::progress::Progress;
use crate::support::wording::{counted, some_of};

const FOLDER: &str = "units";

pub fn compile_lacking(survey: &mut Survey<'_>, work: &WorkFolder, progress: &Progress) -> Result<()> {
    let (known, unknown): (Vec<_>, Vec<_>) = survey.lacking.drain(..).partition(|lacking| !lacking.commands.is_empty());
    let (mut done, mut failures) = (0, Vec::new());
    if !known.is_empty() {
        let (folder, bar) = (work.folder(FOLDER)?, progress.bar("Making records", known.len() as u64));
        let outcomes: Vec<_> =
            known.par_iter().with_max_len(1).map(|lacking| compile(lacking, &folder)).inspect(|_| bar.inc(1)).collect();
        for (lacking, outcome) in known.into_iter().zip(outcomes) {
            match &outcome {
                Ok(_) => done += 1,
                Err(error) => failures.push(format!("{} ({error:#})", name_of(&lacking))),
            }
            survey.settle(lacking, outcome.ok());
        }
    }
    if done > 0 {
        survey.notes.push(format!(
            "compiled {} that had no current records into .optlens; your objects are as they were",
            counted(done, "unit")
        ));
    }
    if !failures.is_empty() {
        let units = counted(failures.len(), "unit");
        survey.notes.push(format!(
            "the report leaves out {units} that only a rebuild can give records: {}",
            some_of(&failures)
        ));
    }
    if !unknown.is_empty() {
        let mut names: Vec<String> = unknown.iter().map(name_of).collect();
        names.dedup();
        survey.notes.push(format!(
            "the report leaves out {} built without records ({}); rebuild everything for a whole one",
            counted(names.len(), "object file"),
            some_of(&names)
        ));
    }
    unknown.into_iter().for_each(|lacking| survey.settle(lacking, None));
    Ok(())
}

pub fn remove_unused(manifest: &Manifest, work: &WorkFolder) -> Result<()> {
    if !work.path(FOLDER).exists() {
        return Ok(());
    }
    let used: HashSet<&Path> =
        manifest.units.iter().flat_map(BuiltUnit::record_paths).filter_map(Path::parent).collect();
    let is_unused = |folder: &&PathBuf| folder.is_dir() && !used.contains(folder.as_path());
    entries(&work.folder(FOLDER)?).iter().filter(is_unused).try_for_each(|folder| remove_folder(folder))
}

fn name_of(lacking: &Lacking) -> String {
    let path = lacking.object.clone().or_else(|| Some(lacking.commands.first()?.source_path()));
    short_path(&path.unwrap_or_default()).display().to_string()
}

fn compile(lacking: &Lacking, units: &Path) -> Result<BuiltUnit> {
    let mut outcome = Err(anyhow!("its command is not known"));
    for command in &lacking.commands {
        outcome = outcome.or_else(|_| compile_with(command, lacking.object.as_deref(), units));
    }
    outcome
}

fn compile_with(command: &CompileCommand, object: Option<&Path>, units: &Path) -> Result<BuiltUnit> {
    ensure!(!object.is_some_and(code::is_linked), "it was compiled and linked in one step");
    let source = command.source_path();
    let folder = units.join(digest((object, &source)));
    empty(&folder)?;
    let copy: PathBuf = folder.join(object.unwrap_or(&source).file_name().unwrap_or_default()).with_extension("o");
    let compile = || {
        let records = Recompile { command, extra_flags: &[], object: &copy }.run()?;
        ensure!(!records.is_empty(), "its compiler wrote none");
        // The flags may have changed since the command was noted, or the source since the object was made.
        ensure!(
            object.is_none_or(|object| code::have_same_code(object, &copy)),
            "the command that optlens knows now gives other code"
        );
        Ok(records)
    };
    let records = compile().or_else(|error| remove_folder(&folder).and(Err(error)))?;
    Ok(BuiltUnit {
        source: Some(source),
        command: Some(command.clone()),
        object: object.and_then(Stamp::of),
        records: records.iter().filter_map(|record| Stamp::of(record)).collect(),
        plain_build: None,
    })
}
