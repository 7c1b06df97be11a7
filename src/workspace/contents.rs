//! What the last build, or the paths on a command line, stand for: which records are current, and what is amiss.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::manifest::{Build, BuiltUnit, KeptProfile, Manifest, UnitState, changed};
use super::{UNITS_FOLDER, Workspace};
use crate::model::Stage;
use crate::program::binary::was_compiled_without_records;
use crate::records::{
    self, Discovery, RecordFile, WORK_FOLDER, has_record_name, is_object, linked_program_name, object_beside,
};
use crate::sources::{BuildOutputs, CompileCommand, CompileCommands, ListedUnit, real_path, short_path, unit_of};
use crate::support::warnings::Warnings;

pub const NO_BUILD: &str =
    "no PATH was given, and no `optlens build` has run here; name a folder of records, such as `.`";
const BUILD_AGAIN: &str = "run `optlens build`";

/// Paths are absolute, but for those of `files`.
#[derive(Default)]
pub struct Contents {
    /// The current records.
    pub files: Vec<RecordFile>,
    /// For each of `files` that `optlens build` made, its position in `units`.
    unit_of_file: Vec<Option<usize>>,
    pub units: Vec<BuiltUnit>,
    /// What `compile_commands.json` says.
    pub commands: CompileCommands,
    pub programs: BTreeSet<PathBuf>,
    pub system_headers: BTreeSet<PathBuf>,
    pub profile: Option<KeptProfile>,
    /// The workspaces that the records lie in, innermost first.
    pub workspaces: Vec<Workspace>,
    pub outputs: BuildOutputs,
    /// Saved listings that lay among a build's own records.
    pub passed_over: Vec<RecordFile>,
    /// What was left out or is missing. A gate cannot tell what it would have shown.
    pub gaps: Warnings,
    /// Objects that nothing is known of, and that no record is named after.
    pub bare_objects: Vec<PathBuf>,
    /// The objects of the units that `commands` has, and that have no records.
    pub unrecorded: Vec<PathBuf>,
    /// The sources and build files that were changed, removed or added since the build.
    pub edited: BTreeSet<PathBuf>,
}

impl Contents {
    pub fn of_last_build(workspace: &Workspace, commands: Option<&Path>, warnings: &mut Warnings) -> Result<Self> {
        let manifest = Manifest::read(workspace)?;
        let newest = manifest.builds.last().context(NO_BUILD)?;
        let build = manifest.last_build().context("the last build failed, and made no records")?;
        let units = manifest.units_of(build).cloned().collect_vec();
        let present = units.iter().flat_map(BuiltUnit::record_paths).filter(|record| record.is_file());
        let files = records::discover(&present.map(|it| short_path(it).to_owned()).collect_vec(), warnings)?.files;

        let commands = commands.map(CompileCommands::named).transpose()?.unwrap_or_default();
        let mut contents = Self { commands, workspaces: vec![workspace.clone()], ..Self::default() };
        contents.keep_current_records(files, units, &[build, newest], warnings);
        contents.edited.extend(build.new_neighbours());
        contents.outputs.folders.clone_from(&manifest.made_folders);
        Ok(contents)
    }

    /// The records under `paths`, without the folders of `other_builds` that lie inside them.
    pub fn of_paths(
        paths: &[PathBuf],
        other_builds: &[PathBuf],
        commands: Option<&Path>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut contents = Self::default();
        let Discovery { mut files, passed_over, objects } = records::discover(paths, &mut contents.gaps)?;
        let places: Vec<PathBuf> = paths.iter().flat_map(dunce::canonicalize).collect();
        let mut others: Vec<PathBuf> = other_builds.iter().flat_map(dunce::canonicalize).collect();
        others.retain(|other| !places.iter().any(|place| place.starts_with(other)));
        let is_own = |path: &PathBuf| !others.iter().any(|other| path.starts_with(other));
        files.retain(|file| is_own(&real_path(&file.path)));
        let found: HashSet<PathBuf> = files.iter().map(|file| real_path(&file.path)).collect();

        // A build can write outside the folder that it ran in, and then only the working directory leads to that.
        let here = dunce::canonicalize(".").ok();
        contents.workspaces = Workspace::above(found.iter().chain(&places).chain(&here).map(PathBuf::as_path));
        let manifests = contents.read_manifests(&places);
        let all_units = manifests.iter().flat_map(|manifest| &manifest.units);
        let (foreign, units): (Vec<_>, Vec<_>) = all_units.partition(|unit| unit.lies_in(&others));
        let is_read = |unit: &&BuiltUnit| unit.lies_in(&places) || unit.record_paths().any(|it| found.contains(it));
        let units = units.into_iter().filter(is_read).cloned().collect_vec();
        let foreign: HashSet<&Path> = foreign.into_iter().flat_map(BuiltUnit::record_paths).collect();
        files.retain(|file| !foreign.contains(&*real_path(&file.path)));
        // What optlens compiled itself stands in for the records that an object lacks.
        let caught_up = units.iter().flat_map(BuiltUnit::record_paths).filter(|record| is_caught_up(record));
        files.extend(caught_up.filter(|record| !found.contains(*record)).filter_map(|record| {
            Some(RecordFile { path: short_path(record).to_owned(), size: record.metadata().ok()?.len() })
        }));

        let newest_with = |unit: &BuiltUnit| {
            manifests.iter().find_map(|it| it.builds.iter().rfind(|build| build.outputs.contains(&unit.output)))
        };
        let builds = units.iter().filter_map(newest_with).unique_by(|build| std::ptr::from_ref(*build)).collect_vec();
        contents.commands = CompileCommands::find(commands, found.iter().chain(&places), warnings)?;
        let mut known: HashSet<PathBuf> = units.iter().map(|unit| unit.output.clone()).collect();
        known.extend(found.iter().filter_map(|record| object_beside(record)));
        contents.keep_current_records(files, units, &builds, warnings);
        let objects = objects.iter().map(|object| real_path(object)).filter(is_own).collect_vec();
        contents.find_missing(objects, &known, &places);
        contents.outputs.folders = manifests.iter().flat_map(|manifest| manifest.made_folders.clone()).collect();
        Ok(Self { passed_over, ..contents })
    }

    /// The unit of one of `files`, if `optlens build` made that file.
    pub fn unit(&self, file: usize) -> Option<&BuiltUnit> {
        self.unit_of_file[file].map(|position| &self.units[position])
    }

    /// The command that made one of `files`, and its output.
    pub fn command(&self, file: usize) -> Option<(&CompileCommand, &Path)> {
        let noted = self.unit(file).and_then(|unit| Some((unit.command.as_ref()?, &*unit.output)));
        noted.or_else(|| self.commands.with_record(&self.files[file].path).map(|it| (&it.command, &*it.object)))
    }

    /// The object of one of `files`, or for a linker's records the program. A record in `.optlens` has its own object
    /// beside it.
    pub fn code(&self, file: usize) -> Option<PathBuf> {
        let (path, is_of_link) = (&self.files[file].path, self.files[file].stage() == Stage::Link);
        let namesakes =
            ["o", "obj", "c.o", "cc.o", "cpp.o", "cxx.o"].map(|end| unit_of(path).with_added_extension(end));
        let code = match self.unit(file).filter(|_| !path.iter().any(|part| part == WORK_FOLDER)) {
            Some(unit) => (is_object(&unit.output) || is_of_link).then(|| short_path(&unit.output).to_owned()),
            None if is_of_link => linked_program_name(path).map(|name| path.with_file_name(name)),
            None => object_beside(path).or_else(|| namesakes.into_iter().find(|object| object.is_file())),
        };
        code.filter(|code| has_record_name(path) && code.is_file())
    }

    fn read_manifests(&mut self, places: &[PathBuf]) -> Vec<Manifest> {
        let mut manifests = Vec::new();
        for workspace in &self.workspaces {
            match Manifest::read(workspace) {
                Ok(manifest) => manifests.push(manifest),
                Err(error) if places.iter().any(|place| place.starts_with(&workspace.root) && place.is_dir()) => {
                    let (path, detail) = (workspace.path(super::manifest::FILE_NAME), error.root_cause());
                    self.gaps.add("the notes of a build are damaged", short_path(&path).display(), None, detail);
                }
                Err(_) => {}
            }
        }
        manifests
    }

    /// Keeps those of `files` that are current. `units` are what `builds` left here.
    fn keep_current_records(
        &mut self,
        files: Vec<RecordFile>,
        units: Vec<BuiltUnit>,
        builds: &[&Build],
        warnings: &mut Warnings,
    ) {
        let mut units: Vec<(UnitState, BuiltUnit)> = units.into_par_iter().map(|unit| (unit.state(), unit)).collect();
        // Where two workspaces know a unit, the one that is right about it counts.
        units.sort_by(|one, other| one.0.cmp(&other.0));
        let mut by_record: HashMap<&Path, usize> = HashMap::default();
        for (position, (state, unit)) in units.iter().enumerate().rev() {
            // A rebuilt unit does not own the records that changed: the user's own flags wrote those with the object.
            let own = unit.records.iter().filter(|record| *state != UnitState::Rebuilt || record.is_same());
            by_record.extend(own.map(|record| (&*record.path, position)));
        }
        let with_records = units.iter().filter(|(state, unit)| *state == UnitState::Same && !unit.records.is_empty());
        let mut covered: HashSet<PathBuf> = with_records.map(|(_, unit)| unit.output.clone()).collect();
        let is_plain = |file: &RecordFile| {
            let object = object_beside(&file.path).filter(|_| !by_record.contains_key(&*real_path(&file.path)));
            object.is_some_and(|object| was_compiled_without_records(&object))
        };
        let are_plain: Vec<bool> = files.par_iter().map(is_plain).collect();

        let mut stale = Vec::new();
        for (file, is_plain) in files.into_iter().zip(are_plain) {
            let record = real_path(&file.path);
            let position = by_record.get(&*record).copied();
            match (position.map(|position| &units[position]), object_beside(&record)) {
                (Some((UnitState::Rebuilt, unit)), _) => stale.push((file, unit.output.clone())),
                (None, Some(object)) if covered.contains(&object) => {}
                (None, Some(object)) if is_plain => stale.push((file, object)),
                (None, _) if self.commands.has_dropped(&record) => {
                    warnings.add("left out a unit that the build no longer has", file.name(), None, "delete the record")
                }
                (unit, object) => {
                    covered.extend(object);
                    self.outputs.files.push(unit.map_or(record, |(_, unit)| unit.output.clone()));
                    self.files.push(file);
                    self.unit_of_file.push(position);
                }
            }
        }
        for (file, object) in stale.into_iter().filter(|(_, object)| !covered.contains(object)).collect_vec() {
            let detail = format!("{} was rebuilt without it; {BUILD_AGAIN}", short_path(&object).display());
            self.gaps.add("left out a stale record", file.name(), None, detail);
            covered.insert(object);
        }

        let read: HashSet<usize> = self.unit_of_file.iter().flatten().copied().collect();
        for (position, (state, unit)) in units.iter().enumerate() {
            let is_built = builds.iter().any(|build| build.outputs.contains(&unit.output));
            let is_replaced = *state == UnitState::Rebuilt && covered.contains(&unit.output);
            let name = || short_path(&unit.output).display();
            match (state, &unit.fault) {
                _ if is_replaced || !is_built && !read.contains(&position) && *state != UnitState::Rebuilt => {}
                (_, Some(fault)) => self.gaps.add("a unit has no current records", name(), None, fault),
                (UnitState::Same, None) => {}
                (UnitState::Rebuilt, None) if unit.records.is_empty() => self.bare_objects.push(unit.output.clone()),
                _ => self.gaps.add("the records of a unit are missing or damaged", name(), None, BUILD_AGAIN),
            }
        }
        if builds.iter().any(|build| build.has_failed) {
            self.gaps.add("the last build failed, or has not ended", WORK_FOLDER, None, BUILD_AGAIN);
        }
        let inputs = read.iter().flat_map(|&position| &units[position].1.inputs);
        self.edited = changed(inputs.chain(builds.iter().flat_map(|build| &build.files)));
        // A program that was linked again without optlens may hold other code than the records tell of.
        let programs = builds.iter().flat_map(|build| &build.programs).filter(|program| program.is_same());
        self.programs = programs.map(|program| program.path.clone()).collect();
        self.system_headers = builds.iter().flat_map(|build| build.system_headers.clone()).collect();
        self.profile = builds.iter().filter_map(|build| build.checked_profile()).min_by_key(|kept| !kept.is_current);
        self.units = units.into_iter().map(|(_, unit)| unit).collect();
    }

    /// Looks for the units that neither a manifest nor a record tells of. `known` are the objects of all other units.
    fn find_missing(&mut self, objects: Vec<PathBuf>, known: &HashSet<PathBuf>, places: &[PathBuf]) {
        // Records can have another name than their object's: clang-cl's, and those of `-foptimization-record-file`.
        let records = self.files.iter().map(|file| real_path(&file.path)).collect_vec();
        let names: HashSet<PathBuf> = records.iter().map(|record| unit_of(record)).collect();
        let is_bare = |object: &&PathBuf| {
            !known.contains(*object) && !names.contains(&unit_of(object)) && self.commands.with_object(object).is_none()
        };
        self.bare_objects.extend(objects.iter().filter(is_bare).cloned());

        // A database also lists targets that are not built, which are no gap.
        let listed = records.iter().filter_map(|record| self.commands.with_record(record));
        let built: HashSet<&Path> = listed.map(|unit| target_folder(&unit.object)).collect();
        let objects: HashSet<PathBuf> = objects.into_iter().collect();
        let is_unbuilt = |unit: &ListedUnit| {
            built.contains(target_folder(&unit.object))
                && places.iter().any(|place| unit.object.starts_with(place))
                && !unit.object.exists()
                && unit.command.source_path().exists()
        };
        let listed = self.commands.units().iter().filter(|unit| objects.contains(&unit.object) || is_unbuilt(unit));
        let lacks_records = |unit: &&ListedUnit| {
            !unit.command.is_assembly() && !known.contains(&unit.object) && !names.contains(&unit_of(&unit.record))
        };
        self.unrecorded = listed.filter(lacks_records).map(|unit| unit.object.clone()).collect();
    }
}

fn is_caught_up(record: &Path) -> bool {
    record.ancestors().nth(2).is_some_and(|folder| folder.ends_with(Path::new(WORK_FOLDER).join(UNITS_FOLDER)))
}

/// The folder that CMake or Meson gives an object's target, or else the object's own.
fn target_folder(object: &Path) -> &Path {
    let is_targets = |folder: &&Path| folder.extension().is_some_and(|end| end == "dir" || end == "p");
    object.ancestors().find(is_targets).or(object.parent()).unwrap_or(object)
}
