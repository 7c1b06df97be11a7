//! Compiles the units that lack current records into `.optlens/units`, so that no clean build is needed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, anyhow, ensure};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::compiled::{is_link, unit_of_record};
use super::members::remove_records;
use crate::driver::recompile::Recompile;
use crate::driver::{code, digest, inputs};
use crate::program::binary::{compiled_functions, is_bitcode, was_compiled_without_records};
use crate::records::{has_record_name, is_object};
use crate::sources::{CompileCommand, CompileCommands, Language, short_path};
use crate::support::progress::Progress;
use crate::support::wording::{counted, some_of};
use crate::workspace::manifest::{BuiltUnit, UnitState, changed};
use crate::workspace::{Stamp, UNITS_FOLDER, Workspace, empty, entries, move_folder, remove_folder};

pub struct CatchUp<'a> {
    /// The outputs of all the build's units, of those that it has just compiled, and of its command's last runs.
    pub outputs: &'a BTreeSet<PathBuf>,
    pub compiled: &'a BTreeSet<PathBuf>,
    pub repeated: &'a BTreeSet<PathBuf>,
    pub commands: &'a CompileCommands,
    /// All files in the build's folders.
    pub files: &'a BTreeSet<PathBuf>,
    pub workspace: &'a Workspace,
}

impl CatchUp<'_> {
    /// Gives each of the build's units current records or a fault. Returns notes for the user.
    pub fn run(&self, units: &mut Vec<BuiltUnit>, progress: &Progress) -> Result<Vec<String>> {
        self.add_unknown(units);
        let own = || units.iter().filter(|unit| self.outputs.contains(&unit.output));
        let edited = changed(own().filter(|unit| !is_link(unit)).flat_map(|unit| &unit.inputs));
        let mut own = units.iter_mut().filter(|unit| self.outputs.contains(&unit.output)).collect_vec();
        own.iter_mut().for_each(|unit| self.add_command_of_flang(unit));
        let is_lacking = |unit: &mut BuiltUnit| {
            let recipe = self.listed(unit).map(|command| crate::support::digest::of(&command.words) as u64);
            let has_other_flags = recipe.zip(unit.recipe).is_some_and(|(now, then)| now != then);
            unit.recipe = recipe.or(unit.recipe);
            let is_outdated = has_other_flags || unit.inputs.iter().any(|input| edited.contains(&input.path));
            let is_new = self.compiled.contains(&unit.output);
            let has_none = || unit.records.is_empty() && needs_records(unit);
            unit.fault.is_some() || !is_new && (is_outdated || has_none() || unit.state() != UnitState::Same)
        };
        own.retain_mut(|unit| is_lacking(unit));

        let (folder, bar) = (self.workspace.folder(UNITS_FOLDER)?, progress.bar("Making records", own.len() as u64));
        own.par_iter_mut().with_max_len(1).for_each(|unit| {
            match self.compile(unit, &folder) {
                Ok(new) => {
                    remove_records(unit, &new.record_paths().collect());
                    **unit = new;
                }
                Err(error) => unit.fault = Some(format!("{error:#}")),
            }
            bar.inc(1);
        });
        let failure =
            |unit: &&mut BuiltUnit| Some(format!("{} ({})", short_path(&unit.output).display(), unit.fault.as_ref()?));
        let failures = own.iter().filter_map(failure).collect_vec();
        let (done, mut notes) = (own.len() - failures.len(), Vec::new());
        if done > 0 {
            let units = counted(done, "unit");
            notes.push(format!(
                "compiled {units} that had no current records into .optlens; your objects are as they were"
            ));
        }
        if !failures.is_empty() {
            let units = counted(failures.len(), "unit");
            notes.push(format!(
                "only a rebuild, as with `make -B`, gives {units} current records: {}",
                some_of(&failures)
            ));
        } else if done == 0 && self.compiled.is_empty() && !self.outputs.is_empty() {
            notes.push("the build was up to date, so the report is of the records that it made earlier".to_owned());
        }
        let used: HashSet<&Path> = units.iter().flat_map(BuiltUnit::record_paths).filter_map(Path::parent).collect();
        entries(&folder)
            .iter()
            .filter(|it| it.is_dir() && !used.contains(&***it))
            .try_for_each(|it| remove_folder(it))?;
        Ok(notes)
    }

    /// Adds a unit for each output that has none. Where flags of the user's own made records that optlens cannot make
    /// again, those are taken.
    fn add_unknown(&self, units: &mut Vec<BuiltUnit>) {
        let noted: HashMap<&Path, &Stamp> = units.iter().flat_map(|it| &it.records).map(|it| (&*it.path, it)).collect();
        let is_users = |path: &&PathBuf| has_record_name(path) && noted.get(&***path).is_none_or(|it| it.has_changed());
        let is_taken = |unit: &BuiltUnit| {
            let can_be_made = self.listed(unit).is_some() && !is_bitcode(&unit.output);
            self.outputs.contains(&unit.output)
                && !self.compiled.contains(&unit.output)
                && !can_be_made
                && !was_compiled_without_records(&unit.output)
        };
        let taken = self.files.iter().filter(is_users).map(|it| unit_of_record(it)).filter(is_taken).collect_vec();
        units.retain(|unit| taken.iter().all(|new| new.output != unit.output));
        units.extend(taken);
        let known: HashSet<PathBuf> = units.iter().map(|unit| unit.output.clone()).collect();
        let bare = self.outputs.iter().filter(|output| !known.contains(*output));
        units.extend(bare.map(|output| unit_without_records(output)));
    }

    /// flang does not tell its commands, so its units take the build tool's.
    fn add_command_of_flang(&self, unit: &mut BuiltUnit) {
        let listed = self.listed(unit).filter(|command| Language::of(&command.source) == Language::Fortran);
        if let Some(command) = listed.filter(|_| unit.command.is_none()) {
            unit.inputs = inputs::stamps(&inputs::of(command), SystemTime::now());
            unit.command = Some(command.clone());
        }
    }

    fn listed(&self, unit: &BuiltUnit) -> Option<&CompileCommand> {
        Some(&self.commands.with_object(&unit.output)?.command)
    }

    fn compile(&self, unit: &BuiltUnit, units: &Path) -> Result<BuiltUnit> {
        let is_new = self.compiled.contains(&unit.output);
        if !is_new && !needs_records(unit) {
            return Ok(unit_without_records(&unit.output));
        }
        ensure!(is_new || !code::is_linked(&unit.output), "it was linked without optlens, or is out of date");
        ensure!(is_new || !is_bitcode(&unit.output), "it was built for LTO without optlens, or is out of date");
        // A noted command serves only its own build, and where the build tool's cannot be run, as under libtool.
        let noted = unit.command.as_ref().filter(|_| is_new || self.repeated.contains(&unit.output));
        let mut commands = self.listed(unit).into_iter().chain(noted).collect_vec();
        if is_new {
            commands.reverse();
        }
        let (next, started) = (tempfile::tempdir_in(units)?, SystemTime::now());
        let mut outcome = Err(anyhow!("its command is not known"));
        let copy = next.path().join(unit.output.file_name().unwrap_or_default()).with_extension("o");
        for command in commands {
            outcome = outcome.or_else(|_| {
                empty(next.path())?;
                Ok((command, Recompile { command, extra_flags: &[], object: &copy }.run()?))
            });
        }
        let (command, records) = outcome?;
        ensure!(!records.is_empty(), "its compiler wrote none");
        ensure!(
            is_new || code::have_same_content(&unit.output, &copy),
            "its sources and flags now give other code than it has"
        );
        let folder = units.join(digest((&unit.output, command.source_path())));
        move_folder(next.path(), &folder)?;
        Ok(BuiltUnit {
            object: unit.object.as_ref().and_then(|_| Stamp::of(&unit.output)),
            records: entries(&folder).iter().filter(|it| has_record_name(it)).filter_map(|it| Stamp::of(it)).collect(),
            command: Some(command.clone()),
            inputs: inputs::stamps(&inputs::of(command), started),
            fault: None,
            ..unit.clone()
        })
    }
}

fn unit_without_records(output: &Path) -> BuiltUnit {
    BuiltUnit { output: output.to_owned(), object: Stamp::of(output), ..BuiltUnit::default() }
}

/// Assembly and plain data need none.
fn needs_records(unit: &BuiltUnit) -> bool {
    let has_functions = || compiled_functions(&unit.output).map_or(true, |functions| !functions.is_empty());
    match &unit.command {
        Some(command) if command.is_assembly() => false,
        // flang 19 does not sign its objects, so they look like an assembler's.
        Some(command) if Language::of(&command.source) == Language::Fortran => true,
        _ => !is_object(&unit.output) || has_functions(),
    }
}
