//! `optlens build`: runs the user's build with records switched on, and finds the records that belong to it.

mod cargo;
mod current;
mod native;

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};

use crate::build::InputOptions;
use crate::index::Index;
use crate::model::Role;

pub const NOT_OPTIMIZED: &str = "the records show no optimization at work; if the build is not optimized, add -O2, \
    --release or -DCMAKE_BUILD_TYPE=Release";

/// What a build that succeeded left.
pub struct Built {
    pub records: Vec<PathBuf>,
    pub source_dir: Option<PathBuf>,
    pub notes: Vec<String>,
}

/// The inner error is the exit status of a build that failed.
pub fn build(command: &[OsString], options: &InputOptions) -> Result<Result<Built, u8>> {
    let (program, args) = command.split_first().context("no build command was given")?;
    match program_name(program).as_str() {
        "cargo" => cargo::build(program, args),
        "rustc" => cargo::build_with_rustc(program, args),
        _ => native::build(program, args, options),
    }
}

/// During a build, Cargo and GCC run this program in place of their compilers.
pub fn run_as_wrapper() -> Option<Result<u8>> {
    let args: Vec<OsString> = env::args_os().collect();
    let (own_name, args) = args.split_first()?;
    native::wrap_gcc(&program_name(own_name), args).or_else(|| cargo::wrap_rustc(args))
}

/// Without optimization, compilers write only bookkeeping and what `always_inline` forces.
pub fn looks_optimized(index: &Index) -> bool {
    index
        .types()
        .iter()
        .any(|ty| !ty.role.is_bookkeeping() && (ty.role != Role::CallInlined || ty.name != "AlwaysInline"))
}

fn program_name(program: &OsStr) -> String {
    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
    name.trim_end_matches(".exe").to_owned()
}

/// Runs `command` with our own standard streams, and gives its exit status as a shell would.
fn run(command: &mut Command) -> Result<u8> {
    let status = command.status().with_context(|| format!("cannot run {}", command.get_program().display()))?;
    Ok(status
        .code()
        .or_else(|| signal(status).map(|signal| 128 + signal))
        .and_then(|code| u8::try_from(code).ok())
        .unwrap_or(1))
}

#[cfg(unix)]
fn signal(status: ExitStatus) -> Option<i32> {
    std::os::unix::process::ExitStatusExt::signal(&status)
}

#[cfg(not(unix))]
fn signal(_: ExitStatus) -> Option<i32> {
    None
}

/// The value of `-f VALUE`, `--flag VALUE` or `--flag=VALUE`.
fn flag_value<'a>(args: &'a [OsString], flag: &str) -> Option<&'a OsStr> {
    let joined = || args.iter().find_map(|arg| arg.to_str()?.strip_prefix(flag)?.strip_prefix('=')).map(OsStr::new);
    args.windows(2).find(|pair| pair[0] == flag).map(|pair| pair[1].as_os_str()).or_else(joined)
}
