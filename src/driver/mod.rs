//! `optlens build` runs the user's build with records switched on, and notes what it made in the manifest.
//! `optlens try` compiles its units again.

mod cargo;
mod code;
mod contain;
pub mod git;
mod mirror;
mod native;
pub mod process;
pub mod recompile;
mod sandbox;
pub mod trial;
pub mod watch;
pub mod work_folder;

use std::env;
use std::ffi::{OsStr, OsString};
use std::hash::Hash;
use std::path::Path;

use anyhow::{Context, Result};

use crate::session::InputOptions;
use crate::session::manifest::Manifest;
use crate::support::progress::Progress;
pub use work_folder::WorkFolder;

pub const NOT_OPTIMIZED: &str = "the records show no optimization at work; if the build is not optimized, add -O2, \
    --release or -DCMAKE_BUILD_TYPE=Release";

pub enum Outcome {
    Built(Box<Built>),
    /// With the command's exit status.
    Failed(u8),
}

/// What a build that succeeded left.
pub struct Built {
    /// With this build as its last. It is not saved yet.
    pub manifest: Manifest,
    pub work: WorkFolder,
    pub notes: Vec<String>,
}

pub fn build(command: &[OsString], options: &InputOptions, progress: &Progress) -> Result<Outcome> {
    let (program, args) = command.split_first().context("no build command was given")?;
    match program_name(program).as_str() {
        "cargo" => cargo::build(program, args),
        "rustc" => cargo::build_with_rustc(program, args),
        _ => native::build(program, args, options, progress),
    }
}

/// During a build, Cargo and GCC run this program in place of their compilers.
pub fn run_as_wrapper() -> Option<Result<u8>> {
    let args: Vec<OsString> = env::args_os().collect();
    let (own_name, args) = args.split_first()?;
    native::wrap_gcc(&program_name(own_name), args).or_else(|| cargo::wrap_rustc(args))
}

fn program_name(program: &OsStr) -> String {
    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(".exe").to_owned()
}

/// The value of `-f VALUE`, `--flag VALUE` or `--flag=VALUE`.
fn flag_value<'a>(args: &'a [OsString], flag: &str) -> Option<&'a OsStr> {
    let joined = || args.iter().find_map(|arg| arg.to_str()?.strip_prefix(flag)?.strip_prefix('=')).map(OsStr::new);
    args.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1].as_os_str()).or_else(joined)
}

pub fn digest(value: impl Hash) -> String {
    format!("{:016x}", crate::support::digest::of(value) as u64)
}
