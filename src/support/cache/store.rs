//! The cache's folder: a file for each value, which ends with a checksum and appears under its name only when whole.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::hash::Hash;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::SystemTime;

use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::support::digest;

/// Only files with this ending are ever removed.
const ENDING: &str = ".optlens-cache";
/// What even the smallest file takes on disk.
const BLOCK_BYTES: u64 = 4096;

#[derive(Debug, Default)]
pub struct Store {
    folder: PathBuf,
    /// A digest of the running program, which is part of every key.
    program: u64,
    /// Since the last trim.
    used_bytes: AtomicU64,
    has_grown: AtomicBool,
}

impl Store {
    pub fn open(folder: &Path) -> io::Result<Self> {
        // On Linux this is the running program even after an upgrade has replaced its file.
        let program = if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        Self::open_for(folder, digest::of_file(&program)?)
    }

    pub fn open_for(folder: &Path, program: u64) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let store = Self { folder: folder.to_owned(), program, ..Self::default() };
        store.temporary_file()?;
        Ok(store)
    }

    pub fn get<T: DeserializeOwned>(&self, key: impl Hash) -> Option<T> {
        let (path, seed) = self.place(key);
        // Opening a pipe would block, so look first.
        path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
        let (mut file, mut bytes) = (File::open(path).ok()?, Vec::new());
        file.read_to_end(&mut bytes).ok()?;
        let (content, checksum) = bytes.split_last_chunk()?;
        if xxh3_64_with_seed(content, seed) != u64::from_le_bytes(*checksum) {
            return None;
        }
        let _ = file.set_modified(SystemTime::now());
        self.used_bytes.fetch_add(on_disk(bytes.len() as u64), Relaxed);
        postcard::from_bytes(content).ok()
    }

    pub fn put(&self, key: impl Hash, value: &impl Serialize) {
        let (path, seed) = self.place(key);
        let Ok(mut bytes) = postcard::to_allocvec(value) else { return };
        bytes.extend(xxh3_64_with_seed(&bytes, seed).to_le_bytes());
        let Ok(mut file) = self.temporary_file() else { return };
        if file.write_all(&bytes).is_ok() && file.persist(path).is_ok() {
            self.used_bytes.fetch_add(on_disk(bytes.len() as u64), Relaxed);
            self.has_grown.store(true, Relaxed);
        }
    }

    /// Keeps twice what was used since the last trim, or `floor` bytes if that is more.
    pub fn trim(&self, floor: u64) {
        let mut room = self.used_bytes.swap(0, Relaxed).saturating_mul(2).max(floor);
        if !self.has_grown.swap(false, Relaxed) {
            return;
        }
        let mut files = Vec::new();
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            if entry.file_name().as_encoded_bytes().ends_with(ENDING.as_bytes())
                && let Ok(metadata) = entry.metadata()
            {
                files.push((Reverse(metadata.modified().ok()), on_disk(metadata.len()), entry.path()));
            }
        }
        files.sort_unstable();
        for (_, size, path) in files {
            match room.checked_sub(size) {
                Some(left) => room = left,
                None => drop(fs::remove_file(path)),
            }
        }
    }

    /// The file, and the seed of its checksum, by which one value cannot pass for another.
    fn place(&self, key: impl Hash) -> (PathBuf, u64) {
        let name = digest::of((self.program, key));
        (self.folder.join(format!("{name:032x}{ENDING}")), name as u64)
    }

    /// A temporary file that a killed run leaves behind is trimmed like any other.
    fn temporary_file(&self) -> io::Result<tempfile::NamedTempFile> {
        tempfile::Builder::new().suffix(ENDING).make_in(&self.folder, |path| File::create_new(path))
    }
}

fn on_disk(size: u64) -> u64 {
    size.max(1).next_multiple_of(BLOCK_BYTES)
}
