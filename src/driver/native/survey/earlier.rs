//! The units that the build had no need to compile: from the manifest, from records and from bare objects.

use std::path::{Path, PathBuf};
use std::process::Command;

use foldhash::HashSet;
use itertools::Itertools;

use super::{Lacking, Survey, is_of_a_link, remove_records};
use crate::driver::process;
use crate::records::{has_record_name, is_object};
use crate::session::gaps::guess;
use crate::session::manifest::BuiltUnit;
use crate::session::stamp::Stamp;
use crate::sources::{CompileCommand, CompileCommands, is_build_folder, output_folder, short_path};
use crate::support::wording::{counted, some_of};

impl Survey<'_> {
    /// `command` is the digest of this build's command line.
    pub fn add_earlier_units(&mut self, command: &str) {
        self.is_whole_build = true;
        self.read_databases();
        self.add_noted_units(command);
        self.add_records_of_others();
        self.add_bare_objects();
    }

    /// A database further down belongs to this build only if a unit of the build lies beside it.
    fn read_databases(&mut self) {
        let objects: Vec<&Path> =
            self.units.iter().chain(&self.manifest.units).filter_map(BuiltUnit::object_path).collect();
        let is_part = |folder: &Path| {
            self.folders.iter().any(|own| own == folder) || objects.iter().any(|object| object.starts_with(folder))
        };
        for file in
            self.files.iter().filter(|file| file.ends_with(CompileCommands::FILE_NAME) || file.ends_with("build.ninja"))
        {
            let Some(folder) = file.parent().filter(|folder| is_part(folder)) else { continue };
            let outcome = if file.ends_with(CompileCommands::FILE_NAME) {
                self.database.add(file)
            } else if !folder.join(CompileCommands::FILE_NAME).exists()
                && let Ok(listing) = process::output(Command::new("ninja").current_dir(folder).args(["-t", "compdb"]))
                && listing.status.success()
            {
                self.database.add_complete(&String::from_utf8_lossy(&listing.stdout), folder)
            } else {
                Ok(())
            };
            self.notes.extend(
                outcome.err().map(|error| format!("ignored the commands in {}: {error}", short_path(file).display())),
            );
        }
    }

    fn add_noted_units(&mut self, command: &str) {
        let mut gone = Vec::new();
        let is_ours = |unit: &BuiltUnit| {
            !unit.command.as_ref().is_some_and(CompileCommand::is_rustc) && unit.lies_in(self.folders)
        };
        let (noted, others) = std::mem::take(&mut self.manifest.units).into_iter().partition::<Vec<_>, _>(is_ours);
        self.manifest.units = others;
        let own_folders = self.own_output_folders(&noted, command);
        for unit in noted {
            let object = unit.object_path().map(Path::to_owned);
            let is_dropped =
                object.as_ref().is_some_and(|object| is_object(object) && self.database.has_dropped(object));
            if unit.records.iter().any(Stamp::has_changed) {
                // The user's own flags wrote it again, so it is judged like any other record of theirs.
            } else if unit.source_is_gone() || is_dropped {
                // `a.cc` may have taken the place of `a.c`, and its object is then new.
                self.manifest.other_objects.extend(unit.object.clone().filter(Stamp::is_same));
                if output_folder_of(&unit).is_some_and(|folder| own_folders.contains(&folder)) {
                    let name = unit.source.iter().chain(&object).next();
                    gone.extend(name.map(|path| short_path(path).display().to_string()));
                    remove_records(&unit.records);
                } else {
                    // Another build made it, and the user may keep that as a baseline.
                    self.manifest.units.push(unit);
                }
            } else if object.as_ref().is_none_or(|object| !object.exists()) {
                self.manifest.units.push(unit);
            } else if unit.object.iter().chain(&unit.records).all(Stamp::is_same) {
                self.units.push(unit);
            } else {
                let listed = object.as_ref().and_then(|object| self.database.unit_with_object(object));
                let commands = listed.map(|unit| &unit.command).into_iter().chain(&unit.command);
                let commands = commands.dedup().cloned().collect();
                self.lacking.push(Lacking { object, commands, outdated: Some(unit) });
            }
        }
        if !gone.is_empty() {
            self.notes.push(format!(
                "removed the records of {} that the build no longer has: {}",
                counted(gone.len(), "unit"),
                some_of(&gone)
            ));
        }
    }

    /// Where this build puts its objects. `make B=old` and `make B=new` run in one folder, and are two builds.
    fn own_output_folders(&self, noted: &[BuiltUnit], command: &str) -> HashSet<PathBuf> {
        let mut folders: HashSet<PathBuf> = self.units[..self.compiled].iter().filter_map(output_folder_of).collect();
        // A run that compiled nothing is known only if it repeats the last, and there is one build to choose from.
        if folders.is_empty()
            && self.manifest.last_build.as_ref().is_some_and(|last| last.command == command)
            && let Ok(only) = noted.iter().filter_map(output_folder_of).all_equal_value()
        {
            let known: HashSet<&Path> = noted.iter().filter_map(BuiltUnit::object_path).collect();
            let others: HashSet<&PathBuf> = self.manifest.other_objects.iter().map(|object| &object.path).collect();
            let is_unknown = |path: &PathBuf| is_object(path) && !known.contains(&**path) && !others.contains(path);
            folders.extend((!self.files.iter().any(is_unknown)).then_some(only));
        }
        folders.extend(self.folders.iter().filter(|folder| is_build_folder(folder)).cloned());
        folders
    }

    /// Those that flags of the user's own made, or a build whose manifest is lost.
    fn add_records_of_others(&mut self) {
        let outdated = self.lacking.iter().filter_map(|lacking| lacking.outdated.as_ref());
        let known: Vec<&BuiltUnit> = self.units.iter().chain(&self.manifest.units).chain(outdated).collect();
        let records: HashSet<&Path> = known.iter().flat_map(|unit| unit.record_paths()).collect();
        let objects: HashSet<&Path> = known.iter().filter_map(|unit| unit.object_path()).collect();
        let mut found = Vec::new();
        for record in
            self.files.iter().filter(|path| has_record_name(path) && !records.contains(path.as_path()) && path.exists())
        {
            let unit = self.unit_of_record(record);
            if is_of_a_link(record) {
                let is_linked_again = unit.object_path().is_some_and(|program| self.before.start.precedes(program));
                found.extend((!is_linked_again).then_some(unit));
            } else if let Some(object) = unit.object.as_ref().filter(|object| !objects.contains(object.path.as_path()))
            {
                if self.database.has_dropped(record)
                    || guess::missing_source(record, &self.database, &self.locator).is_some()
                {
                    self.manifest.other_objects.push(object.clone());
                } else if guess::newer_object(record).is_none() {
                    found.push(unit);
                }
            }
        }
        self.units.extend(found);
    }

    fn add_bare_objects(&mut self) {
        self.manifest.other_objects.retain(Stamp::is_same);
        let lacking = self.lacking.iter().filter_map(|lacking| lacking.object.as_deref());
        let others = self.manifest.other_objects.iter().map(|object| object.path.as_path());
        let known: HashSet<&Path> =
            self.units.iter().filter_map(BuiltUnit::object_path).chain(lacking).chain(others).collect();
        let bare: Vec<&PathBuf> =
            self.files.iter().filter(|path| is_object(path) && !known.contains(path.as_path())).collect();
        for object in bare {
            let command = self.database.unit_with_object(object).map(|unit| unit.command.clone());
            if command.as_ref().is_some_and(CompileCommand::is_assembly) || self.database.has_dropped(object) {
                self.manifest.other_objects.extend(Stamp::of(object));
            } else {
                let commands = Vec::from_iter(command);
                self.lacking.push(Lacking { object: Some(object.clone()), commands, outdated: None });
            }
        }
    }
}

fn output_folder_of(unit: &BuiltUnit) -> Option<PathBuf> {
    let output = unit.object_path().or_else(|| unit.record_paths().next())?;
    Some(output_folder(output, unit.source.as_deref().unwrap_or(output)).to_owned())
}
