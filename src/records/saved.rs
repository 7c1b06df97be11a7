//! The baseline that `optlens save` writes. Users store these files, so every version must keep loading.
//!
//! A baseline is one zstd frame with a checksum. The frame holds a header line of JSON, the files of machine code that
//! the header names, and a listing of the remarks. The code is kept as it was, so that one release of optlens judges
//! both sides of a diff.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Stream;
use crate::support::doubt::Doubt;
use crate::support::limits;

/// The version that this release writes.
pub const FORMAT_VERSION: u32 = 1;
/// How the header starts.
pub const MAGIC: &str = "{\"optlens_baseline\":";
pub const EXTENSION: &str = ".optlens";

/// Fields may be added, never changed.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    #[serde(rename = "optlens_baseline")]
    pub format_version: u32,
    pub saved_by: String,
    pub compilers: Vec<String>,
    pub targets: Vec<String>,
    /// What was wrong with the build that the baseline was saved from.
    pub incomplete: Vec<Doubt>,
    /// The folders that the names of sources start from.
    pub source_dirs: Vec<String>,
    /// The names of the toolchain's and the system's files, where the name alone does not show that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub system_files: Vec<String>,
    /// The symbols of functions that the code says nothing about, as opposed to those that it shows to be gone.
    pub without_code: Vec<String>,
    /// The number of samples in the profile that the baseline was saved with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub samples: Option<u64>,
    pub code: Vec<CodeEntry>,
    /// By name, a digest of each of the project's published sources, or none for one that was edited already.
    pub sources: BTreeMap<String, Option<u64>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CodeEntry {
    pub name: String,
    pub bytes: u64,
    /// For a program that was profiled, each address that has samples, with their number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub samples: Option<Vec<(u64, u64)>>,
}

/// All of a baseline but its remarks.
#[derive(Debug, Default)]
pub struct Saved {
    pub header: Header,
    /// The bytes of each file in [`Header::code`].
    pub code: Vec<Arc<[u8]>>,
}

impl Saved {
    /// Returns the remarks as well, still to be read.
    pub fn read(stream: Stream<'_>) -> io::Result<(Self, Stream<'_>)> {
        // Only the frame tells where the remarks end.
        if !stream.is_packed {
            return Err(io::Error::other("it is a baseline that was unpacked; use the file that `optlens save` wrote"));
        }
        let mut reader = BufReader::new(stream.into_bytes());
        let mut line = Vec::new();
        (&mut reader).take(limits::RECORD_BYTES as u64).read_until(b'\n', &mut line)?;
        let header: Header = serde_json::from_slice(&line)?;
        if header.format_version > FORMAT_VERSION {
            return Err(io::Error::other("a newer optlens saved it; upgrade optlens"));
        }
        let mut code = Vec::new();
        for entry in &header.code {
            let mut bytes = Vec::new();
            if (&mut reader).take(entry.bytes).read_to_end(&mut bytes)? as u64 != entry.bytes {
                return Err(io::Error::other("it is cut short"));
            }
            code.push(bytes.into());
        }
        Ok((Self { header, code }, Stream::of_listing(reader)))
    }

    /// `listing` writes the remarks.
    pub fn write(&self, out: impl Write, listing: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        let mut encoder = zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?;
        encoder.include_checksum(true)?;
        let mut header = serde_json::to_vec(&self.header)?;
        header.push(b'\n');
        encoder.write_all(&header)?;
        self.code.iter().try_for_each(|bytes| encoder.write_all(bytes))?;
        listing(&mut encoder)?;
        encoder.finish()?.flush()
    }
}
