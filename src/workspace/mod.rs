//! What a build is: its units, programs and sources, each known by its content. `.optlens` keeps that.
//!
//! The folder may have come with a checkout, links and all, so no change to it may follow a link.

pub mod contents;
mod invocation;
pub mod manifest;
mod stamp;

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::records::WORK_FOLDER;
use crate::support::named_file;
pub use invocation::Invocation;
pub use stamp::Stamp;

/// The folder of `.optlens` with the units that optlens compiled itself, because they had no current records.
pub const UNITS_FOLDER: &str = "units";
/// The folder of `.optlens` with the patches of `optlens try`.
pub const PATCHES_FOLDER: &str = "patches";

#[derive(Debug, Clone, Default)]
pub struct Workspace {
    /// The folder that holds `.optlens`.
    pub root: PathBuf,
}

impl Workspace {
    pub fn create(root: &Path) -> Result<Self> {
        let root = dunce::canonicalize(root).with_context(|| format!("cannot read {}", root.display()))?;
        let folder = root.join(WORK_FOLDER);
        create_real_folder(&folder)?;
        replace_file(&folder.join(".gitignore"), b"*\n")?;
        Ok(Self { root })
    }

    /// The workspaces in which a build has run, in or above any of these absolute paths. The innermost comes first.
    pub fn above<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Vec<Self> {
        let roots = paths.into_iter().flat_map(Path::ancestors).unique().sorted().rev();
        roots.map(|root| Self { root: root.to_owned() }).filter(|it| it.path(manifest::FILE_NAME).is_file()).collect()
    }

    /// The innermost workspace in or above the working directory.
    pub fn here() -> Option<Self> {
        Self::above([dunce::canonicalize(".").ok()?.as_path()]).into_iter().next()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(WORK_FOLDER).join(name)
    }

    /// A folder in `.optlens`, made if need be.
    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.path(name);
        create_real_folder(&folder).map(|()| folder)
    }
}

fn create_real_folder(folder: &Path) -> Result<()> {
    ensure!(
        !folder.is_symlink(),
        "{} is a link; optlens empties folders in it, so it must be a real one",
        folder.display()
    );
    fs::create_dir_all(folder).with_context(|| format!("cannot write to {}", folder.display()))
}

pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    named_file::replace(path, |mut file| file.write_all(bytes))
}

pub fn remove_folder(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        removal => removal.with_context(|| format!("cannot remove {}", folder.display())),
    }
}

pub fn empty(folder: &Path) -> Result<()> {
    remove_folder(folder)?;
    create_real_folder(folder)
}

pub fn move_folder(from: &Path, to: &Path) -> Result<()> {
    remove_folder(to)?;
    fs::rename(from, to).with_context(|| format!("cannot move {} to {}", from.display(), to.display()))
}

/// What a folder holds, sorted. A folder that cannot be read holds nothing.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).sorted().collect()
}
