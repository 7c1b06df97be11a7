//! Each crate has a folder of records. Those of the last build lie in `.optlens/records`, and those of other
//! profiles and commands wait in `.optlens/shelf` for as long as Cargo keeps their code.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::driver::WorkFolder;
use crate::driver::work_folder::{entries, move_folder, remove_folder, replace_file};
use crate::records::has_record_name;
use crate::session::manifest::{BuiltUnit, Manifest};
use crate::session::stamp::Stamp;
use crate::sources::CompileCommand;

const NOTE: &str = "crate.json";

#[derive(Serialize, Deserialize)]
pub struct Crate {
    #[serde(skip)]
    pub folder: PathBuf,
    pub root: Option<PathBuf>,
    pub command: Option<CompileCommand>,
    pub is_test: bool,
    /// Whether it is an optimized library of the user's own.
    pub is_library: bool,
    /// Its rlib, program and the like.
    pub outputs: Vec<Stamp>,
    /// None for a dependency.
    pub sources: Vec<Stamp>,
    /// Why its small functions have no records.
    pub second_compile_error: Option<String>,
}

impl Crate {
    pub fn read(folder: &Path) -> Result<Self> {
        Ok(Self { folder: folder.to_owned(), ..serde_json::from_slice(&fs::read(folder.join(NOTE))?)? })
    }

    pub fn write(&self) -> Result<()> {
        replace_file(&self.folder.join(NOTE), &serde_json::to_vec(self)?)
    }

    /// Records that `manifest` knows already are not read again.
    pub fn to_unit(&self, manifest: &Manifest) -> BuiltUnit {
        let object = self.outputs.first().cloned();
        let known = manifest.units.iter().find(|unit| unit.object == object).map_or(&[][..], |unit| &unit.records);
        let stamp = |path: PathBuf| {
            known.iter().find(|stamp| stamp.path == path && stamp.is_same()).cloned().or_else(|| Stamp::of(&path))
        };
        let records =
            entries(&self.folder).into_iter().filter(|path| has_record_name(path)).filter_map(stamp).collect();
        BuiltUnit { source: self.root.clone(), command: self.command.clone(), object, records, plain_build: None }
    }

    /// What tells its build from one that is not worth comparing with it.
    pub fn kind(&self) -> (Option<&Path>, bool) {
        (self.outputs.first().and_then(|output| output.path.parent()), self.is_test)
    }

    fn has_its_code(&self) -> bool {
        !self.outputs.is_empty() && self.outputs.iter().all(Stamp::is_same)
    }
}

pub struct Shelf {
    pub folder: PathBuf,
    pub records: PathBuf,
}

impl Shelf {
    /// Cargo does not compile a crate again because its records were deleted, or the tree was moved.
    pub fn is_whole(work: &WorkFolder, manifest: &Manifest) -> bool {
        let records = [work.path("records")];
        let is_whole = |unit: &BuiltUnit| unit.command.is_some() && unit.records.iter().all(Stamp::is_same);
        records[0].is_dir()
            && work.path("shelf").is_dir()
            && manifest.units.iter().filter(|unit| unit.lies_in(&records)).all(is_whole)
    }

    pub fn open(work: &WorkFolder) -> Result<Self> {
        Ok(Self { folder: work.folder("shelf")?, records: work.folder("records")? })
    }

    /// Moves the crates of a build into `records`, and all others out. Without `artifacts`, it takes all crates
    /// that still have their code. A build that has none changes nothing.
    pub fn take_out(&self, artifacts: Option<&[PathBuf]>) -> Result<Vec<Crate>> {
        // The wrapper writes to the shelf, so a crate there is the newer one.
        let folders = [entries(&self.records), entries(&self.folder)].concat();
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
            None => krate.root.as_ref().is_some_and(|root| root.exists()),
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
            let (in_records, on_shelf) = (self.records.join(name), self.folder.join(name));
            match krate {
                Some(krate) if is_part(&krate) => {
                    if *folder != in_records {
                        move_folder(folder, &in_records)?;
                    }
                    taken.push(Crate { folder: in_records, ..krate });
                }
                Some(_) if *folder == in_records => move_folder(folder, &on_shelf)?,
                Some(_) => remove_folder(&in_records)?,
                None => [in_records, on_shelf].iter().try_for_each(|folder| remove_folder(folder))?,
            }
        }
        Ok(taken)
    }
}
