//! Works out which units the build has now, and which of them lack current records.

mod earlier;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::Compile;
use crate::driver::code::{self, Start};
use crate::model::Stage;
use crate::records::{
    RecordFile, files_of_build, has_record_name, is_object, is_probe, linked_program_name, object_beside,
};
use crate::session::InputOptions;
use crate::session::manifest::{BuiltUnit, Manifest, Program};
use crate::session::stamp::{Stamp, modified};
use crate::sources::{CompileCommand, CompileCommands, Locator};

/// What the build's folders held before it ran.
pub struct Before {
    start: Start,
    folders: Vec<PathBuf>,
    /// When each record file was last written.
    records: HashMap<PathBuf, Option<SystemTime>>,
    folders_with_files: HashSet<PathBuf>,
}

impl Before {
    pub fn take(folders: &[PathBuf]) -> Self {
        let files: Vec<PathBuf> = files_of_build(folders).collect();
        let records = files.iter().filter(|path| has_record_name(path)).map(|path| (path.clone(), modified(path)));
        let parents = files.iter().filter_map(|file| file.parent()).dedup();
        let folders_with_files = parents.flat_map(Path::ancestors).map(Path::to_owned).collect();
        Self { folders: folders.to_vec(), records: records.collect(), folders_with_files, start: Start::now() }
    }

    fn build_wrote(&self, record: &Path) -> bool {
        match self.records.get(record) {
            Some(time) => record.exists() && *time != modified(record),
            None => self.start.precedes(record),
        }
    }
}

/// A unit without current records.
pub struct Lacking {
    /// Absent where the command wrote to `/dev/null`.
    pub object: Option<PathBuf>,
    /// To try in turn.
    pub commands: Vec<CompileCommand>,
    /// What the manifest knew of it.
    pub outdated: Option<BuiltUnit>,
}

pub struct Findings {
    pub manifest: Manifest,
    /// Of the units that this build has.
    pub records: Vec<PathBuf>,
    pub notes: Vec<String>,
}

pub struct Survey<'a> {
    /// Its units are those that are not known to be part of this build.
    manifest: Manifest,
    before: &'a Before,
    folders: &'a [PathBuf],
    files: BTreeSet<PathBuf>,
    database: CompileCommands,
    locator: Locator,
    is_whole_build: bool,
    /// The units of this build with current records. Those that it compiled come first.
    units: Vec<BuiltUnit>,
    compiled: usize,
    has_caught_up: bool,
    pub lacking: Vec<Lacking>,
    pub notes: Vec<String>,
}

impl<'a> Survey<'a> {
    pub fn new(manifest: Manifest, before: &'a Before, folders: &'a [PathBuf], options: &InputOptions) -> Result<Self> {
        let database = options.compile_commands.as_deref().map(CompileCommands::named).transpose()?.unwrap_or_default();
        Ok(Self {
            manifest,
            before,
            folders,
            files: files_of_build(folders).collect(),
            database,
            locator: Locator::new(&options.source_dirs, &options.path_maps)?,
            is_whole_build: false,
            units: Vec::new(),
            compiled: 0,
            has_caught_up: false,
            lacking: Vec::new(),
            notes: Vec::new(),
        })
    }

    /// Adds what the build has just compiled. `is_asked_for`: the user named these sources, so none is a probe.
    pub fn add_compiles(&mut self, compiles: Vec<Compile>, is_asked_for: bool) {
        // The last compile of a unit is the one that counts. Probes share their output, and each leaves its own records.
        let key = |compile: &Compile| {
            let leftovers = if compile.output.is_file() { Vec::new() } else { compile.records.clone() };
            (compile.output.clone(), compile.command.source_path(), leftovers)
        };
        let compiles: BTreeMap<_, _> = compiles.into_iter().map(|compile| (key(&compile), compile)).collect();
        let with_output = compiles.values().filter(|compile| compile.output.is_file());
        let writers = with_output.flat_map(|compile| compile.records.clone()).counts();
        let mut claimed: HashSet<PathBuf> = writers.keys().cloned().collect();
        for ((output, source, _), Compile { command, mut records, .. }) in compiles {
            records.retain(|record| self.before.build_wrote(record));
            let object = Stamp::of(&output);
            let is_kept = is_asked_for
                || !is_probe(&output) && (object.is_some() || source.is_file() && !output.starts_with("/dev"));
            if command.is_assembly() {
                self.manifest.other_objects.extend(object);
            } else if !is_kept {
                records
                    .iter()
                    .filter(|record| is_probe(record) || !claimed.contains(*record))
                    .for_each(|record| drop(fs::remove_file(record)));
            } else if records.iter().any(|record| writers.get(record) > Some(&1)) && is_object(&output) {
                // clang-cl names a record after the source alone, so these units wrote over each other's.
                records.iter().for_each(|record| drop(fs::remove_file(record)));
            } else if !records.is_empty() {
                claimed.extend(records.iter().cloned());
                // clang-cl's command comes in another spelling than it takes.
                let command = Some(command).filter(|command| !command.is_clang_cl());
                let records = records.iter().filter_map(|record| Stamp::of(record)).collect();
                let source = Some(source).filter(|path| path.is_file());
                self.units.push(BuiltUnit { source, command, object, records, plain_build: None });
            } else if is_asked_for && object.is_none() && source.is_file() {
                self.lacking.push(Lacking { object: None, commands: vec![command], outdated: None });
            }
        }
        // Records of links, and of compilers that do not tell their commands.
        let recorded: HashSet<&Path> = self.units.iter().flat_map(BuiltUnit::record_paths).collect();
        let is_new = |path: &&PathBuf| {
            has_record_name(path) && !recorded.contains(path.as_path()) && self.before.build_wrote(path)
        };
        let others: Vec<BuiltUnit> =
            self.files.iter().filter(is_new).map(|record| self.unit_of_record(record)).collect();
        self.units.extend(others);
        self.compiled = self.units.len();
        self.forget_replaced_units();
    }

    fn unit_of_record(&self, record: &Path) -> BuiltUnit {
        let object = if is_of_a_link(record) { program_of(record) } else { object_beside(record) };
        let object = object.as_deref().and_then(Stamp::of);
        BuiltUnit { object, records: Stamp::of(record).into_iter().collect(), ..BuiltUnit::default() }
    }

    fn forget_replaced_units(&mut self) {
        let records: HashSet<&Path> = self.units.iter().flat_map(BuiltUnit::record_paths).collect();
        let objects: HashSet<&Path> = self.units.iter().filter_map(BuiltUnit::object_path).collect();
        let is_replaced = |unit: &mut BuiltUnit| {
            unit.record_paths().any(|record| records.contains(record))
                || unit.object_path().is_some_and(|object| objects.contains(object))
        };
        for unit in self.manifest.units.extract_if(.., is_replaced) {
            remove_records(unit.records.iter().filter(|record| !records.contains(record.path.as_path())));
        }
    }

    /// Settles a unit that was lacking: with its new records, or with none.
    pub fn settle(&mut self, lacking: Lacking, unit: Option<BuiltUnit>) {
        match unit {
            Some(unit) => {
                let outdated = lacking.outdated.iter().flat_map(|unit| &unit.records);
                remove_records(outdated.filter(|old| unit.record_paths().all(|new| new != old.path)));
                self.has_caught_up = true;
                let replaced =
                    |other: &BuiltUnit| other.record_paths().any(|old| unit.record_paths().any(|new| new == old));
                self.manifest.units.retain(|other| !replaced(other));
                self.units.push(unit);
            }
            // It stays in the manifest, so that other commands know its records to be stale.
            None => self.manifest.units.extend(lacking.outdated),
        }
    }

    pub fn finish(mut self) -> Findings {
        let records: BTreeSet<PathBuf> =
            self.units.iter().flat_map(BuiltUnit::record_paths).map(Path::to_owned).collect();
        self.note_programs(&records);
        self.note_made_folders();
        if self.compiled == 0 && !self.has_caught_up && !records.is_empty() && self.is_whole_build {
            self.notes
                .push("the build was up to date, so the report is of the records that it made earlier".to_owned());
        }
        let Self { mut manifest, units, notes, .. } = self;
        manifest.units.retain(|unit| unit.record_paths().chain(unit.object_path()).any(Path::exists));
        manifest.units.extend(units);
        manifest.other_objects.retain(Stamp::is_same);
        manifest.other_objects.sort_by(|one, other| one.path.cmp(&other.path));
        manifest.other_objects.dedup();
        Findings { manifest, records: records.into_iter().collect(), notes }
    }

    /// What a build generates in a folder of its own may hold secrets, and is not published.
    fn note_made_folders(&mut self) {
        let is_new = |folder: &&Path| {
            !self.before.folders_with_files.contains(*folder)
                && self.before.folders.iter().any(|searched| folder.starts_with(searched))
        };
        let new = self.files.iter().filter_map(|file| file.ancestors().skip(1).take_while(is_new).last());
        let earlier = self.manifest.made_folders.iter().map(PathBuf::as_path).filter(|folder| folder.is_dir());
        let folders: BTreeSet<&Path> = new.chain(earlier).collect();
        self.manifest.made_folders = folders.into_iter().map(Path::to_owned).collect();
    }

    fn note_programs(&mut self, records: &BTreeSet<PathBuf>) {
        let compiled = &self.units[..self.compiled];
        let outputs = compiled.iter().filter_map(BuiltUnit::object_path);
        let candidates: BTreeSet<&Path> = self.files.iter().map(PathBuf::as_path).chain(outputs).collect();
        let linked: Vec<&Path> =
            candidates.into_iter().filter(|path| self.before.start.precedes(path) && code::is_linked(path)).collect();
        // A program that was not linked again still holds the old code of a unit that was compiled again.
        let sources: Vec<&Path> = compiled.iter().filter_map(|unit| unit.source.as_deref()).collect();
        self.manifest.programs.retain(|Program { file, made_from }| {
            let is_behind =
                || compiled.iter().any(|unit| unit.lies_in(made_from)) && code::names_any(&file.path, &sources);
            file.is_same() && !linked.contains(&file.path.as_path()) && !is_behind()
        });
        let folders = if self.is_whole_build { self.folders } else { &[] };
        let elsewhere = records.iter().filter(|record| !folders.iter().any(|folder| record.starts_with(folder)));
        let made_from: Vec<PathBuf> = folders.iter().chain(elsewhere).cloned().collect();
        let programs =
            linked.into_iter().filter_map(Stamp::of).map(|file| Program { file, made_from: made_from.clone() });
        self.manifest.programs.extend(programs);
    }
}

fn program_of(record: &Path) -> Option<PathBuf> {
    let program = linked_program_name(record)?;
    ["", ".out"].iter().map(|end| record.with_file_name(format!("{program}{end}"))).find(|path| path.is_file())
}

fn is_of_a_link(record: &Path) -> bool {
    RecordFile { path: record.to_owned(), size: 0 }.stage() == Stage::Link
}

/// Only files that are still as optlens saw them. One that cannot be removed is left out by its object.
fn remove_records<'a>(records: impl IntoIterator<Item = &'a Stamp>) {
    let ours = records.into_iter().filter(|record| has_record_name(&record.path) && record.is_same());
    ours.for_each(|record| drop(fs::remove_file(&record.path)));
}
