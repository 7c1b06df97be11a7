//! Reads a compiler's optimization records, works out what they mean, and writes a static website.
//!
//! ```no_run
//! let build = optlens::Build::load(["build"], &optlens::LoadOptions::default())?;
//! for finding in build.findings().take(5) {
//!     println!("{}", finding.cause());
//! }
//! build.write_site("html")?;
//! # Ok::<(), optlens::Error>(())
//! ```

mod analysis;
mod api;
mod cli;
mod driver;
#[cfg(fuzzing)]
#[path = "../tests/fuzz/entries.rs"]
pub mod fuzz;
mod index;
mod model;
mod program;
mod records;
mod report;
mod session;
mod sources;
mod support;
mod workspace;

pub use api::{Build, Error, Finding, LoadOptions, Location, Remark};
/// The binary's entry point. It is no part of the library's interface.
#[doc(hidden)]
pub use cli::run as __run_command_line;

/// Demanglers recurse as deep as a symbol nests.
const STACK_BYTES: usize = 32 << 20;

/// `jobs` of 0 means one thread for each core.
fn thread_pool(jobs: usize) -> anyhow::Result<rayon::ThreadPool> {
    Ok(rayon::ThreadPoolBuilder::new().num_threads(jobs).stack_size(STACK_BYTES).build()?)
}
