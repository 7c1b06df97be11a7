//! Tells the records of the build as it is now from those that it has outgrown, and finds units that have none.

pub mod guess;

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::manifest::{BuiltUnit, Manifest};
use super::stamp::{Stamp, modified};
use crate::records::{RecordFile, object_beside};
use crate::sources::{CompileCommands, ListedUnit, Locator, real_path, short_path, unit_of};
use crate::support::warnings::Warnings;
use guess::LeftBehind;

/// A way in which what was read is not the whole build. Paths are absolute.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    /// Left out, because the object was made again without it.
    Stale { record: PathBuf, object: PathBuf },
    /// Left out, because the build no longer has its unit.
    Gone { record: PathBuf, source: PathBuf },
    /// A unit of the build with no records.
    Missing { object: PathBuf, known_from: KnownFrom },
}

/// What says that the build has a unit, surest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum KnownFrom {
    /// `optlens build` saw its records, and they have been removed.
    Manifest,
    CompileCommands,
    /// The object lies among the records.
    Object,
}

impl Gap {
    /// It is usual to give only a part of a build the flag, so a unit that never had records is no warning.
    pub fn warn(&self, warnings: &mut Warnings) {
        let (cause, file, detail) = match self {
            Gap::Stale { record, object } => {
                let detail = format!("{} was rebuilt without it; run `optlens build`", short_path(object).display());
                ("left out a stale record", record, detail)
            }
            Gap::Gone { record, source } => {
                let detail = format!("{} is gone; delete the record", short_path(source).display());
                ("left out a unit that the build no longer has", record, detail)
            }
            Gap::Missing { object, known_from: KnownFrom::Manifest } => {
                ("the records of a unit are missing", object, "run `optlens build`".to_owned())
            }
            Gap::Missing { .. } => return,
        };
        warnings.add(cause, short_path(file).display(), None, detail);
    }
}

/// What is known of the build, apart from its records.
pub struct Evidence<'a> {
    /// The files and folders that were asked for.
    pub places: &'a [PathBuf],
    /// The object files in those folders.
    pub objects: &'a [PathBuf],
    pub manifests: &'a [Manifest],
    pub commands: &'a CompileCommands,
    pub locator: &'a Locator,
}

pub struct Sifted<'a> {
    pub current: Vec<CurrentRecord<'a>>,
    pub gaps: Vec<Gap>,
}

pub struct CurrentRecord<'a> {
    pub file: RecordFile,
    pub real_path: PathBuf,
    pub unit: Option<&'a BuiltUnit>,
}

impl CurrentRecord<'_> {
    fn object(&self) -> Option<PathBuf> {
        match self.unit {
            Some(unit) => unit.object_path().map(Path::to_owned),
            None => object_beside(&self.real_path),
        }
    }
}

impl<'a> Evidence<'a> {
    pub fn sift(&self, files: Vec<RecordFile>) -> Sifted<'a> {
        let records = self.with_units(files);
        let paths: Vec<&Path> = records.iter().map(|record| record.real_path.as_path()).collect();
        let left_behind = LeftBehind::among(&paths, self.commands, self.locator);
        let has_new_objects = self.has_new_objects();
        let gaps: Vec<Option<Gap>> =
            records.par_iter().map(|record| self.gap_of(record, &left_behind, has_new_objects)).collect();

        let mut sifted = Sifted { current: Vec::new(), gaps: Vec::new() };
        let (mut current_objects, mut left_out_objects) = (HashSet::default(), HashSet::default());
        for (record, gap) in records.into_iter().zip(gaps) {
            if let Some(gap) = gap {
                left_out_objects.extend(record.object());
                sifted.gaps.push(gap);
            } else {
                current_objects.extend(record.object());
                sifted.current.push(record);
            }
        }
        // `optlens build` has compiled these units again.
        sifted.gaps.retain(|gap| !matches!(gap, Gap::Stale { object, .. } if current_objects.contains(object)));
        let recorded = current_objects.into_iter().chain(left_out_objects).collect();
        sifted.gaps.extend(self.missing(&sifted.current, recorded));
        sifted.gaps.sort();
        sifted
    }

    fn units(&self) -> impl Iterator<Item = &'a BuiltUnit> {
        self.manifests.iter().flat_map(|manifest| &manifest.units)
    }

    /// A record that was written again since, by flags of the user's own, is no longer the manifest's.
    fn with_units(&self, files: Vec<RecordFile>) -> Vec<CurrentRecord<'a>> {
        let mut by_record: HashMap<&Path, Vec<(&Stamp, &BuiltUnit)>> = HashMap::default();
        for unit in self.units() {
            unit.records.iter().for_each(|stamp| by_record.entry(&stamp.path).or_default().push((stamp, unit)));
        }
        let with_unit = |file: RecordFile| {
            let real_path = real_path(&file.path);
            let mut known = by_record.get(real_path.as_path()).into_iter().flatten();
            let unit = known.find(|(stamp, _)| stamp.is_same()).map(|(_, unit)| *unit);
            CurrentRecord { file, real_path, unit }
        };
        files.into_par_iter().map(with_unit).collect()
    }

    fn gap_of(&self, record: &CurrentRecord<'_>, left_behind: &LeftBehind<'_>, has_new_objects: bool) -> Option<Gap> {
        let path = &record.real_path;
        let (rebuilt, gone) = match record.unit {
            Some(unit) => {
                // A build folder that is kept as a baseline still has the units whose sources were deleted since.
                let is_dropped = || unit.object_path().is_some_and(|object| self.commands.has_dropped(object));
                let is_gone = unit.source_is_gone() && (has_new_objects || is_dropped());
                (unit.rebuilt_object().map(Path::to_owned), unit.source.clone().filter(|_| is_gone))
            }
            None => (guess::newer_object(path), left_behind.gone_source(path)),
        };
        let stale = rebuilt.map(|object| Gap::Stale { record: path.clone(), object });
        stale.or(gone.map(|source| Gap::Gone { record: path.clone(), source }))
    }

    /// Whether a plain build has made an object since the last `optlens build`.
    fn has_new_objects(&self) -> bool {
        let saved = self.manifests.iter().filter_map(|manifest| modified(&Manifest::path_in(&manifest.root))).max();
        let others = self.manifests.iter().flat_map(|manifest| &manifest.other_objects);
        let known = self.units().filter_map(|unit| unit.object.as_ref()).chain(others);
        let unchanged: HashSet<&PathBuf> = known.filter(|stamp| stamp.is_same()).map(|stamp| &stamp.path).collect();
        self.objects.iter().any(|object| !unchanged.contains(object) && modified(object) >= saved)
    }

    fn missing(&self, current: &[CurrentRecord<'_>], mut recorded: HashSet<PathBuf>) -> Vec<Gap> {
        let mut gaps = Vec::new();
        let builds = self.manifests.iter().flat_map(|manifest| &manifest.last_build);
        let last_build: HashSet<&Path> = builds.flat_map(|build| &build.records).map(PathBuf::as_path).collect();
        for unit in self.units().filter(|unit| unit.lies_in(self.places) && !unit.source_is_gone()) {
            let Some(object) = &unit.object else { continue };
            // Without its object, a unit of some earlier build has only been cleaned away.
            let is_expected = |record: &Path| object.path.exists() || last_build.contains(record);
            let has_lost_records = unit.record_paths().any(|record| !record.exists() && is_expected(record));
            // Flags of the user's own may have given a new object a record of another name.
            let is_replaced = recorded.contains(&object.path) && !object.is_same();
            if has_lost_records && !is_replaced {
                recorded.insert(object.path.clone());
                gaps.push(Gap::Missing { object: object.path.clone(), known_from: KnownFrom::Manifest });
            }
        }
        let others = self.manifests.iter().flat_map(|manifest| &manifest.other_objects);
        recorded.extend(others.filter(|object| object.is_same()).map(|object| object.path.clone()));
        // Records under another name than their object's: clang-cl's, and those of `-foptimization-record-file`.
        let names: HashSet<PathBuf> = current.iter().map(|record| unit_of(&record.real_path)).collect();
        for object in self.objects.iter().filter(|object| !recorded.contains(*object)) {
            let known_from = match self.commands.unit_with_object(object) {
                Some(unit) if unit.command.is_assembly() || names.contains(&unit_of(&unit.record)) => continue,
                Some(_) => KnownFrom::CompileCommands,
                None if names.contains(&unit_of(object)) => continue,
                None => KnownFrom::Object,
            };
            gaps.push(Gap::Missing { object: object.clone(), known_from });
        }
        let unbuilt = self.unbuilt(current, &names).filter(|object| !recorded.contains(*object));
        gaps.extend(
            unbuilt.map(|object| Gap::Missing { object: object.clone(), known_from: KnownFrom::CompileCommands }),
        );
        gaps
    }

    /// The objects of listed units that left nothing at all, though others of their target did. A database also
    /// lists targets that are not built, which are no gap.
    fn unbuilt(&self, current: &[CurrentRecord<'_>], names: &HashSet<PathBuf>) -> impl Iterator<Item = &'a PathBuf> {
        let listed = current.iter().filter_map(|record| self.commands.unit_with_record(&record.real_path));
        let built: HashSet<&Path> = listed.map(|unit| target_folder(&unit.object)).collect();
        let places: HashSet<&Path> = self.places.iter().map(PathBuf::as_path).collect();
        let is_unbuilt = move |unit: &&ListedUnit| {
            built.contains(target_folder(&unit.object))
                && unit.object.ancestors().any(|folder| places.contains(folder))
                && !unit.command.is_assembly()
                && !names.contains(&unit_of(&unit.record))
                && !unit.object.exists()
                && unit.command.source_path().exists()
        };
        self.commands.units().iter().filter(is_unbuilt).map(|unit| &unit.object)
    }
}

/// The folder that CMake or Meson gives an object's target, or else the object's own.
fn target_folder(object: &Path) -> &Path {
    let is_targets = |folder: &&Path| folder.extension().is_some_and(|end| end == "dir" || end == "p");
    object.ancestors().find(is_targets).or(object.parent()).unwrap_or(object)
}
