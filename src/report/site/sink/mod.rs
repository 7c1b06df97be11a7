//! Where a site's files go.

mod folder;
mod output;
mod single_file;

use std::io::Write;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::ZlibEncoder;

pub use folder::{Folder, holds_site};
pub use output::Output;
pub use single_file::SingleFile;

pub trait Sink: Sync {
    fn page(&self, name: &str, html: &str) -> Result<()>;
    /// What scripts load on demand.
    fn data(&self, name: &str, bytes: &[u8]) -> Result<()>;
}

/// Text that a browser's `DecompressionStream` turns back into `bytes`.
fn pack(bytes: &[u8], level: Compression) -> Result<String> {
    let mut encoder = ZlibEncoder::new(Vec::with_capacity(bytes.len() / 4), level);
    encoder.write_all(bytes)?;
    Ok(BASE64_STANDARD.encode(encoder.finish()?))
}
