//! What every stage uses: limits, warnings, wording, progress, symbols and the cache.

pub mod cache;
pub mod digest;
pub mod doubt;
pub mod file_state;
pub mod limits;
pub mod named_file;
pub mod progress;
pub mod redact;
pub mod sorted;
pub mod symbols;
pub mod varint;
pub mod warnings;
pub mod wording;
