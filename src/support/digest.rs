//! Numbers that stand for content.

use std::fs::File;
use std::hash::{BuildHasher, Hash};
use std::io::{self, BufReader};
use std::path::Path;

use xxhash_rust::xxh3::Xxh3Default;

/// The same for equal values, within one build of optlens.
pub fn of(value: impl Hash) -> u128 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.digest128()
}

/// The same, and several times quicker for a value of very many small fields.
pub fn of_pieces(value: impl Hash) -> u64 {
    foldhash::quality::FixedState::default().hash_one(value)
}

pub fn of_file(path: &Path) -> io::Result<u64> {
    // Opening a pipe would block.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    let mut hasher = Xxh3Default::new();
    io::copy(&mut BufReader::with_capacity(1 << 16, File::open(path)?), &mut hasher)?;
    Ok(hasher.digest())
}
