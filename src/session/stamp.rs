//! A file as it was at one moment.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::support::digest;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub path: PathBuf,
    size: u64,
    modified: SystemTime,
    digest: u64,
}

impl Stamp {
    /// `None` unless it is a regular file that can be read.
    pub fn of(path: &Path) -> Option<Self> {
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
        let (size, modified) = (metadata.len(), metadata.modified().ok()?);
        Some(Self { path: path.to_owned(), size, modified, digest: digest::of_file(path).ok()? })
    }

    pub fn is_empty(&self) -> bool {
        self.size == 0
    }

    /// One that is gone has not changed.
    pub fn has_changed(&self) -> bool {
        !self.is_same() && self.path.exists()
    }

    pub fn is_same(&self) -> bool {
        self.matches(&self.path)
    }

    /// A copy or a `touch` changes the time alone, so then the content decides.
    pub fn matches(&self, file: &Path) -> bool {
        let Ok(metadata) = file.metadata() else { return false };
        metadata.is_file()
            && metadata.len() == self.size
            && (metadata.modified().ok() == Some(self.modified) || digest::of_file(file).ok() == Some(self.digest))
    }
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().ok()?.modified().ok()
}
