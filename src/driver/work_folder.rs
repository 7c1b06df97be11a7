//! `.optlens`, and careful changes to it: it may have come with a checkout, links and all.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::records::WORK_FOLDER;

pub struct WorkFolder {
    /// The folder that holds it.
    pub root: PathBuf,
}

impl WorkFolder {
    pub fn create(root: &Path) -> Result<Self> {
        let root = dunce::canonicalize(root).with_context(|| format!("cannot read {}", root.display()))?;
        let folder = root.join(WORK_FOLDER);
        create_real_folder(&folder)?;
        replace_file(&folder.join(".gitignore"), b"*\n")?;
        Ok(Self { root })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(WORK_FOLDER).join(name)
    }

    /// A folder in it, made if need be.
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

/// Never writes through a link.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || unless_absent(fs::remove_file(path)).and_then(|()| fs::File::create_new(path)?.write_all(bytes));
    write().with_context(|| format!("cannot write {}", path.display()))
}

pub fn remove_folder(folder: &Path) -> Result<()> {
    unless_absent(fs::remove_dir_all(folder)).with_context(|| format!("cannot remove {}", folder.display()))
}

pub fn empty(folder: &Path) -> Result<()> {
    remove_folder(folder)?;
    create_real_folder(folder)
}

pub fn move_folder(from: &Path, to: &Path) -> Result<()> {
    remove_folder(to)?;
    fs::rename(from, to).with_context(|| format!("cannot move {} to {}", from.display(), to.display()))
}

/// What a folder holds, sorted. One that cannot be read holds nothing.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).sorted().collect()
}

fn unless_absent(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
