//! Writes a file that the user named. A mistyped name must not overwrite a source.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use anyhow::{Context, Result, ensure};

const TEMPORARY_PREFIX: &str = ".optlens-unfinished-";

/// What a command writes, and so may replace.
pub struct FileKind {
    /// Such as `a saved baseline`.
    pub name: &'static str,
    pub matches: fn(File) -> bool,
}

impl FileKind {
    /// The file appears whole or not at all, and replaces only an empty one or one of this kind.
    pub fn write(&self, path: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> Result<()> {
        let context = || format!("cannot write {}", path.display());
        ensure!(
            self.may_replace(path).with_context(context)?,
            "{} exists, and optlens did not write it as {}; move it away, or choose another name with -o",
            path.display(),
            self.name
        );
        let real = dunce::canonicalize(path).or_else(|_| std::path::absolute(path)).with_context(context)?;
        fs::create_dir_all(real.parent().unwrap_or(&real)).with_context(context)?;
        replace(&real, write)
    }

    fn may_replace(&self, path: &Path) -> io::Result<bool> {
        match path.metadata() {
            Ok(metadata) => Ok(metadata.is_file() && (metadata.len() == 0 || (self.matches)(File::open(path)?))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(!path.is_symlink()),
            Err(error) => Err(error),
        }
    }
}

/// Replaces a file in one step, so that a command that runs meanwhile sees a whole one. A link is not followed.
pub fn replace(path: &Path, write: impl FnOnce(&File) -> io::Result<()>) -> Result<()> {
    let folder = path.parent().unwrap_or(path);
    remove_leftovers(folder);
    // A plain new file, since a temporary one would be readable by its owner alone.
    let file = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, |path| File::create_new(path));
    let written = file.and_then(|file| {
        // The lock tells other runs that this is no leftover. Where there are no locks, they remove nothing.
        let _ = file.as_file().lock();
        write(file.as_file())?;
        Ok(file.persist(path).map(drop)?)
    });
    written.with_context(|| format!("cannot write {}", path.display()))
}

/// Removes the half-written files of runs that were killed. One that cannot be removed harms nothing.
fn remove_leftovers(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        // An empty file may be one that another run has made and not locked yet.
        if entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX)
            && entry.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0)
            && File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}
