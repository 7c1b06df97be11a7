//! What `optlens build` knows of the units that it saw. It is a cache: one that cannot be read counts as none.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::stamp::{Stamp, modified};
use crate::records::WORK_FOLDER;
use crate::sources::{CompileCommand, real_path};

const FILE_NAME: &str = "manifest.json";
/// Raise it when a field changes its meaning.
const VERSION: u32 = 1;

/// Every path in it is absolute.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    version: u32,
    /// The folder that holds `.optlens`.
    pub root: PathBuf,
    /// Of all builds under the root, not only the last.
    pub units: Vec<BuiltUnit>,
    pub programs: Vec<Program>,
    /// Objects that need no records: those of assembly, and those that a deleted source left behind.
    pub other_objects: Vec<Stamp>,
    /// The folders that had no files until a build wrote there.
    pub made_folders: Vec<PathBuf>,
    pub last_build: Option<LastBuild>,
}

/// One source file or crate, or one link with LTO.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct BuiltUnit {
    /// Absent if the build deleted it again, or if optlens never saw the unit compiled.
    pub source: Option<PathBuf>,
    pub command: Option<CompileCommand>,
    /// What the build made of it, when the records were right: an object, an rlib or a program.
    pub object: Option<Stamp>,
    pub records: Vec<Stamp>,
    pub plain_build: Option<PlainBuild>,
}

/// A plain `cargo build` leaves our target folder alone, so the crate's file in the user's own tells of it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct PlainBuild {
    pub object: PathBuf,
    pub sources: Vec<Stamp>,
}

/// A program or library.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Program {
    pub file: Stamp,
    /// It belongs to the units whose records or objects lie at or under these paths.
    pub made_from: Vec<PathBuf>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct LastBuild {
    pub records: Vec<PathBuf>,
    /// Where all objects are this build's. None for a single compiler command, or for Cargo.
    pub folders: Vec<PathBuf>,
    pub source_dir: Option<PathBuf>,
    /// The same for builds that are worth comparing, such as `make` and `make -j8` in one folder.
    pub series: String,
    /// A digest of the command line, for builds of C, C++ and Fortran.
    pub command: String,
}

impl Manifest {
    pub fn path_in(root: &Path) -> PathBuf {
        root.join(WORK_FOLDER).join(FILE_NAME)
    }

    /// The one in `root`, or an empty one for it.
    pub fn open(root: &Path) -> Self {
        Self::read(root).unwrap_or_else(|| Self { version: VERSION, root: root.to_owned(), ..Self::default() })
    }

    /// The manifest that `path` itself is.
    pub fn at(path: &Path) -> Option<Self> {
        let path = real_path(path);
        Self::read(path.parent()?.parent().filter(|root| Self::path_in(root) == path)?)
    }

    /// Those in or above any of these absolute paths, innermost first.
    pub fn above<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Vec<Self> {
        let roots: BTreeSet<&Path> = paths.into_iter().flat_map(Path::ancestors).collect();
        roots.into_iter().rev().filter_map(Self::read).collect()
    }

    /// The last build in or above the working directory, with its root.
    pub fn last_build_here() -> Option<(PathBuf, LastBuild)> {
        let here = dunce::canonicalize(".").ok()?;
        here.ancestors().filter_map(Self::read).find_map(|manifest| Some((manifest.root, manifest.last_build?)))
    }

    fn read(root: &Path) -> Option<Self> {
        let path = Some(Self::path_in(root)).filter(|path| path.is_file())?;
        let mut manifest: Self = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        if manifest.root != root {
            manifest.move_to(root);
        }
        (manifest.version == VERSION).then_some(manifest)
    }

    /// Replaces the file in one step, so that a command that runs meanwhile sees a whole one.
    pub fn save(&self) -> Result<()> {
        let path = Self::path_in(&self.root);
        let save = || -> Result<()> {
            let next = path.with_extension(format!("{}.tmp", std::process::id()));
            let bytes = serde_json::to_vec(self)?;
            std::io::Write::write_all(&mut fs::File::create_new(&next)?, &bytes)?;
            Ok(fs::rename(next, &path)?)
        };
        save().with_context(|| format!("cannot write {}", path.display()))
    }

    /// For a tree that was moved or copied. Its commands name the old place, so they are dropped.
    fn move_to(&mut self, root: &Path) {
        let mut paths: Vec<&mut PathBuf> = self.other_objects.iter_mut().map(|object| &mut object.path).collect();
        paths.extend(&mut self.made_folders);
        for unit in &mut self.units {
            unit.command = None;
            paths.extend(&mut unit.source);
            paths.extend(unit.object.iter_mut().chain(&mut unit.records).map(|stamp| &mut stamp.path));
            if let Some(plain) = &mut unit.plain_build {
                paths.push(&mut plain.object);
                paths.extend(plain.sources.iter_mut().map(|stamp| &mut stamp.path));
            }
        }
        for program in &mut self.programs {
            paths.push(&mut program.file.path);
            paths.extend(&mut program.made_from);
        }
        if let Some(build) = &mut self.last_build {
            paths.extend(build.records.iter_mut().chain(&mut build.folders).chain(&mut build.source_dir));
        }
        for path in paths {
            if let Ok(rest) = path.strip_prefix(&self.root) {
                *path = root.join(rest);
            }
        }
        self.root = root.to_owned();
    }
}

impl BuiltUnit {
    pub fn object_path(&self) -> Option<&Path> {
        self.object.as_ref().map(|object| object.path.as_path())
    }

    pub fn record_paths(&self) -> impl Iterator<Item = &Path> {
        self.records.iter().map(|record| record.path.as_path())
    }

    /// Whether its object or any of its records lies at or under one of `places`.
    pub fn lies_in(&self, places: &[PathBuf]) -> bool {
        let mut paths = self.record_paths().chain(self.object_path());
        paths.any(|path| places.iter().any(|place| path.starts_with(place)))
    }

    pub fn source_is_gone(&self) -> bool {
        self.source.as_ref().is_some_and(|source| !source.exists())
    }

    /// The file that a build without optlens has made of the unit since its records were written.
    pub fn rebuilt_object(&self) -> Option<&Path> {
        if self.object.as_ref().is_some_and(Stamp::has_changed) {
            return self.object_path();
        }
        let plain = self.plain_build.as_ref()?;
        let is_later = modified(&plain.object) > self.record_paths().filter_map(modified).max();
        (is_later && !plain.sources.iter().all(Stamp::is_same)).then_some(&plain.object)
    }
}
