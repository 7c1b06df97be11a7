//! Each crate has a folder of records. Those of the last build lie in `.optlens/records`, and those of other
//! profiles and commands wait in `.optlens/shelf` for as long as Cargo keeps their code.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::workspace::manifest::{BuiltUnit, Manifest, changed};
use crate::workspace::{Stamp, Workspace, entries, move_folder, remove_folder, replace_file};

const NOTE: &str = "crate.json";

#[derive(Serialize, Deserialize)]
pub struct Crate {
    #[serde(skip)]
    pub folder: PathBuf,
    /// A dependency's has no inputs.
    pub unit: BuiltUnit,
    pub is_test: bool,
    /// Whether it is an optimized library of the user's own.
    pub is_library: bool,
    /// The crate's rlib, program and the like.
    pub outputs: Vec<Stamp>,
    pub twin_error: Option<String>,
}

impl Crate {
    pub fn read(folder: &Path) -> Result<Self> {
        let mut krate = Self { folder: folder.to_owned(), ..serde_json::from_slice(&fs::read(folder.join(NOTE))?)? };
        krate.move_to(folder);
        Ok(krate)
    }

    pub fn write(&self) -> Result<()> {
        replace_file(&self.folder.join(NOTE), &serde_json::to_vec(self)?)
    }

    fn move_to(&mut self, folder: &Path) {
        folder.clone_into(&mut self.folder);
        self.unit.records.iter_mut().for_each(|it| it.path = folder.join(it.path.file_name().unwrap_or_default()));
    }

    fn has_its_code(&self) -> bool {
        !self.outputs.is_empty() && self.outputs.iter().all(Stamp::is_same)
    }
}

pub struct CrateFolders {
    /// Holds the crates that were just compiled, and those of other builds.
    others: PathBuf,
    /// Holds the crates of the last build.
    pub records: PathBuf,
}

impl CrateFolders {
    /// Cargo does not compile a crate again because its records were deleted, or the tree was moved.
    pub fn is_whole(work: &Workspace, manifest: &Manifest) -> bool {
        let records = [work.path("records")];
        let is_whole = |unit: &BuiltUnit| unit.records.iter().all(Stamp::is_same);
        records[0].is_dir()
            && !manifest.was_moved
            && !manifest.units.is_empty()
            && work.path("shelf").is_dir()
            && manifest.units.iter().filter(|unit| unit.lies_in(&records)).all(is_whole)
    }

    pub fn open(work: &Workspace) -> Result<Self> {
        Ok(Self { others: work.folder("shelf")?, records: work.folder("records")? })
    }

    /// Cargo goes by times, and misses a source that was put back with an earlier one. It does notice that code is gone.
    pub fn remove_outdated_code(&self) {
        let crates =
            [entries(&self.records), entries(&self.others)].concat().into_iter().flat_map(|it| Crate::read(&it));
        let outdated = crates.filter(|krate| krate.has_its_code() && !changed(krate.unit.inputs.iter()).is_empty());
        let files = outdated
            .flat_map(|krate| krate.outputs)
            .filter(|it| self.others.parent().is_some_and(|ours| it.path.starts_with(ours.join("target"))));
        files.for_each(|file| drop(fs::remove_file(file.path)));
    }

    /// Moves the crates of a build into `records`, and all others out. Without `artifacts`, it takes all crates
    /// that still have their code. A build that has none changes nothing.
    pub fn select(&self, artifacts: Option<&[PathBuf]>) -> Result<Vec<Crate>> {
        // The wrapper writes to `others`, so a crate there is the newer one.
        let folders = [entries(&self.records), entries(&self.others)].concat();
        let by_name: BTreeMap<_, _> = folders
            .iter()
            .filter(|path| path.is_dir())
            .map(|path| (path.file_name().unwrap_or_default(), path))
            .collect();
        let named: HashSet<&PathBuf> = artifacts.into_iter().flatten().collect();
        // For the user's own crates, Cargo names a link to the file or a copy of it.
        let is_in_deps = |path: &Path| path.parent().is_some_and(|folder| folder.ends_with("deps"));
        let copies: Vec<_> = named.iter().filter(|path| !is_in_deps(path)).collect();
        let is_part = |krate: &Crate| match artifacts {
            Some(_) => krate
                .outputs
                .iter()
                .any(|output| named.contains(&output.path) || copies.iter().any(|copy| output.matches(copy))),
            None => krate.unit.source().is_some_and(|root| root.exists()),
        };
        let crates: Vec<_> = by_name
            .into_iter()
            .map(|(name, folder)| (name, folder, Crate::read(folder).ok().filter(Crate::has_its_code)))
            .collect();
        let mut taken = Vec::new();
        if !crates.iter().any(|(_, _, krate)| krate.as_ref().is_some_and(is_part)) {
            return Ok(taken);
        }
        for (name, folder, krate) in crates {
            let (in_records, in_others) = (self.records.join(name), self.others.join(name));
            match krate {
                Some(mut krate) if is_part(&krate) => {
                    if *folder != in_records {
                        move_folder(folder, &in_records)?;
                    }
                    krate.move_to(&in_records);
                    taken.push(krate);
                }
                Some(_) if *folder == in_records => move_folder(folder, &in_others)?,
                Some(_) => remove_folder(&in_records)?,
                None => [in_records, in_others].iter().try_for_each(|folder| remove_folder(folder))?,
            }
        }
        Ok(taken)
    }
}
