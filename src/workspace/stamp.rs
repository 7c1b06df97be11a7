//! A file as it was at one moment.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::support::{digest, file_state};

#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stamp {
    pub path: PathBuf,
    /// Absent where the content is not known, so that no file is the same.
    pub digest: Option<u64>,
    /// A digest of the file's metadata. While that is unchanged, the file need not be read.
    marks: Option<u64>,
}

impl Stamp {
    /// `None` unless `path` is a regular file that can be read.
    pub fn of(path: &Path) -> Option<Self> {
        let marks = file_state::marks(path);
        Some(Self { path: path.to_owned(), digest: Some(digest::of_file(path).ok()?), marks })
    }

    pub fn unknown(path: &Path) -> Self {
        Self { path: path.to_owned(), digest: None, marks: None }
    }

    pub fn is_same(&self) -> bool {
        self.matches(&self.path)
    }

    /// A file that is gone has not changed.
    pub fn has_changed(&self) -> bool {
        !self.is_same() && self.path.exists()
    }

    pub fn matches(&self, file: &Path) -> bool {
        self.marks.is_some() && self.marks == file_state::marks(file)
            || self.digest.is_some() && self.digest == digest::of_file(file).ok()
    }
}
