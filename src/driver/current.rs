//! Tells the records of the build as it is now from those that deleted units left behind.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use walkdir::WalkDir;

use crate::build::InputOptions;
use crate::input::{self, RecordFile, Stream};
use crate::locked::Locked;
use crate::model::Stage;
use crate::sources::{Locator, unit_of};

/// A unit's own source is named early in its records, if at all.
const SAMPLED_BYTES: u64 = 4 << 20;

/// When each record file was last written.
pub struct Snapshot(HashMap<PathBuf, Option<SystemTime>>);

#[derive(Default)]
pub struct Current {
    /// Written by this run.
    pub fresh: Vec<PathBuf>,
    /// Of units that were up to date.
    pub earlier: Vec<PathBuf>,
    pub objects_without_records: usize,
}

impl Snapshot {
    pub fn take(folders: &[PathBuf]) -> Self {
        Self(
            files_under(folders)
                .filter(|path| input::has_record_name(path))
                .map(|path| (path.clone(), modified(&path)))
                .collect(),
        )
    }

    /// An incremental build also counts the records that it had no need to write again.
    pub fn current_records(
        &self,
        folders: &[PathBuf],
        is_incremental: bool,
        options: &InputOptions,
    ) -> Result<Current> {
        let locator = Locator::new(&options.source_dirs, &options.path_maps)?;
        let files: BTreeSet<PathBuf> = files_under(folders).collect();
        let is_object =
            |path: &&PathBuf| path.extension().is_some_and(|extension| extension == "o" || extension == "obj");
        let objects: HashSet<PathBuf> = files.iter().filter(is_object).map(|path| unit_of(path)).collect();
        let (mut current, mut recorded) = (Current::default(), HashSet::default());
        for path in files.iter().filter(|path| input::has_record_name(path)) {
            recorded.insert(unit_of(path));
            let file = RecordFile { path: path.clone(), size: 0 };
            if self.0.get(path) != Some(&modified(path)) {
                current.fresh.push(file.path);
            } else if is_incremental
                && (file.stage() == Stage::Link || objects.contains(&unit_of(path)) && !source_is_gone(&file, &locator))
            {
                current.earlier.push(file.path);
            }
        }
        current.objects_without_records = if is_incremental { objects.difference(&recorded).count() } else { 0 };
        Ok(current)
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// Without hidden folders, and without the programs that CMake builds to probe the compiler.
fn files_under(folders: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let is_wanted = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0
            || !(name.starts_with('.') && name != ".libs" || name.starts_with("CompilerId") || name == "CMakeScratch")
    };
    let entries =
        folders.iter().flat_map(move |folder| WalkDir::new(folder).into_iter().filter_entry(is_wanted).flatten());
    entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
}

/// make leaves the object of a deleted source behind, so this asks after the source itself.
fn source_is_gone(file: &RecordFile, locator: &Locator) -> bool {
    let Ok(stream) = File::open(&file.path).and_then(|reader| Stream::open(reader.take(SAMPLED_BYTES), 0)) else {
        return false;
    };
    let unit = unit_of(&file.path);
    let namesakes = Locked::new(BTreeSet::new());
    // The sample's last record is cut short, which is no matter here.
    let _ = input::read(file, stream, &|_, batch| {
        let paths = batch.records().filter_map(|(record, _)| Some(&batch.texts[record.place?.path]));
        let paths = paths.filter(|path| unit_of(Path::new(path)).file_name() == unit.file_name());
        namesakes.lock().extend(paths.map(str::to_owned));
    });
    let search = locator.search_from(&file.path, None);
    namesakes.into_inner().iter().any(|path| locator.locate(&search, path).disk_path.is_none())
}
