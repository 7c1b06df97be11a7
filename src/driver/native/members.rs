//! Works out which units a build has now. One run compiles only some of them, and shares its folders with other builds.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::plan::BuildToolPlan;
use crate::driver::code;
use crate::program::binary::{is_bitcode, source_names};
use crate::records::{has_record_name, is_object};
use crate::sources::{output_folder, short_path, unit_of};
use crate::support::digest;
use crate::workspace::manifest::{Build, BuiltUnit, Manifest};

pub struct Members<'a> {
    pub manifest: &'a Manifest,
    /// The outputs of the units that the build has just compiled.
    pub compiled: &'a BTreeSet<PathBuf>,
    /// The folders that the build's command names, and the files in them.
    pub folders: &'a [PathBuf],
    pub files: &'a BTreeSet<PathBuf>,
}

impl Members<'_> {
    /// Gives `build` its outputs and its series. Returns the outputs of the units that it has dropped.
    pub fn settle(&self, build: &mut Build, plan: &mut BuildToolPlan) -> BTreeSet<PathBuf> {
        let units = self.manifest.units.iter();
        let sources: HashMap<&PathBuf, PathBuf> = units.filter_map(|it| Some((&it.output, it.source()?))).collect();
        let known: HashSet<&PathBuf> = self.manifest.units.iter().map(|unit| &unit.output).collect();
        // `make B=old` and `make B=new` run in one folder, and are told apart by where they put their objects.
        let home = |output: &PathBuf| output_folder(output, sources.get(output).unwrap_or(output)).to_owned();
        let has_source = |output: &PathBuf| sources.get(output).is_none_or(|source| source.exists());
        let objects = || self.files.iter().filter(|path| is_object(path) || known.contains(path));
        let planned = |plan: &BuildToolPlan| -> BTreeSet<PathBuf> {
            let is_own = |path: &PathBuf| self.files.contains(path) || plan.commands.with_object(path).is_some();
            let is_unit = |path: &&PathBuf| known.contains(path) || is_object(path) && is_own(path);
            plan.targets.iter().filter(is_unit).filter(|path| path.is_file()).cloned().collect()
        };
        let last_runs = self.manifest.builds.iter().filter(|earlier| earlier.command == build.command).collect_vec();

        let mut accounted = planned(plan);
        let mut homes: BTreeSet<PathBuf> = self.compiled.iter().chain(&accounted).map(home).collect();
        if homes.is_empty() {
            homes.extend(last_runs.last().into_iter().flat_map(|last| &last.outputs).map(home));
        }
        let is_sure_of_homes = !homes.is_empty();
        if homes.is_empty() {
            homes.extend(objects().map(home).all_equal_value());
        }
        if accounted.is_empty() {
            homes.iter().for_each(|folder| plan.ask_in(folder));
            accounted = planned(plan);
        }
        let is_at_home = |output: &PathBuf| {
            let lies_in = |folder: &PathBuf| folder.parent().is_some() && output.starts_with(folder);
            homes.contains(&home(output)) || !sources.contains_key(output) && homes.iter().any(lies_in)
        };

        // A script has no plan. Then the programs tell what they were linked from, and failing that all counts.
        let mut unaccounted = self.compiled.clone();
        if accounted.is_empty() || plan.is_partial {
            let names = self.linked_names();
            let is_linked = |output: &&PathBuf| {
                let name = sources.get(output).unwrap_or(output).file_name().unwrap_or_default();
                names.contains(&unit_of(Path::new(name)))
            };
            let at_home = objects().filter(|it| is_at_home(it) && has_source(it) && !plan.commands.has_dropped(it));
            let (linked, others): (Vec<&PathBuf>, Vec<&PathBuf>) = at_home.partition(is_linked);
            unaccounted.extend(others.into_iter().filter(|it| linked.is_empty() || is_bitcode(it)).cloned());
            accounted.extend(linked.into_iter().cloned());
        }
        let carried = last_runs.iter().flat_map(|last| &last.unaccounted);
        unaccounted.extend(carried.filter(|it| is_at_home(it) && has_source(it) && it.is_file()).cloned());
        build.unaccounted = &unaccounted - &accounted;
        build.outputs = &unaccounted | &accounted;
        build.series = digest::of((self.folders.first(), homes.first())) as u64;

        let of_others = self.manifest.builds.iter().filter(|other| other.command != build.command);
        let of_others: HashSet<&PathBuf> = of_others.flat_map(|other| &other.outputs).collect();
        let was_own = last_runs.iter().flat_map(|last| &last.outputs).filter(|output| !of_others.contains(output));
        let dropped = was_own.chain(known.iter().copied().filter(|output| !has_source(output)));
        dropped
            .filter(|output| is_sure_of_homes && is_at_home(output) && !build.outputs.contains(*output))
            .cloned()
            .collect()
    }

    /// The units that the programs and archives in the folders were made of. There are none if one does not tell.
    fn linked_names(&self) -> HashSet<PathBuf> {
        let linked = self.files.iter().filter(|it| it.extension().is_some_and(|end| end == "a") || code::is_linked(it));
        let names: Option<Vec<_>> = linked.map(|path| source_names(path).filter(|names| !names.is_empty())).collect();
        names.into_iter().flatten().flatten().map(|name| unit_of(&name)).collect()
    }
}

/// Removes the records of the units with these outputs, and returns their names. The units stay in the manifest.
pub fn drop_units(units: &mut [BuiltUnit], outputs: &BTreeSet<PathBuf>) -> Vec<String> {
    let mut names = Vec::new();
    for unit in units.iter_mut().filter(|unit| outputs.contains(&unit.output)) {
        let name = unit.source().unwrap_or_else(|| unit.output.clone());
        names.extend((!unit.records.is_empty()).then(|| short_path(&name).display().to_string()));
        remove_records(unit, &HashSet::default());
        (unit.records, unit.inputs, unit.fault) = Default::default();
    }
    names
}

/// Whether `program` was linked from any of the dropped units in `names`. make does not link a program again when
/// it loses a unit, so the program keeps code that the build no longer has.
pub fn holds_any(program: &Path, names: &[String]) -> bool {
    let linked = || source_names(program).unwrap_or_default().iter().map(|name| unit_of(name)).collect::<HashSet<_>>();
    let mut dropped = names.iter().filter_map(|name| Some(unit_of(Path::new(name).file_name()?.as_ref())));
    (!names.is_empty()).then(linked).is_some_and(|linked| dropped.any(|unit| linked.contains(&unit)))
}

/// Puts `new` in the place of the units that had their outputs or their records.
pub fn replace_units(units: &mut Vec<BuiltUnit>, new: Vec<BuiltUnit>) {
    let records: HashSet<&Path> = new.iter().flat_map(BuiltUnit::record_paths).collect();
    let outputs: HashSet<&PathBuf> = new.iter().map(|unit| &unit.output).collect();
    let is_replaced =
        |unit: &mut BuiltUnit| outputs.contains(&unit.output) || unit.record_paths().any(|it| records.contains(it));
    units.extract_if(.., is_replaced).for_each(|unit| remove_records(&unit, &records));
    units.extend(new);
}

/// Removes the unit's records that are not `kept` and are still as optlens saw them. A record that cannot be removed
/// does no harm, since a report finds it stale by its object.
pub fn remove_records(unit: &BuiltUnit, kept: &HashSet<&Path>) {
    let ours = unit.records.iter().filter(|it| !kept.contains(&*it.path) && has_record_name(&it.path) && it.is_same());
    ours.for_each(|record| drop(fs::remove_file(&record.path)));
}
