//! `optlens build` runs the user's build with records switched on, and notes what it made in the manifest.
//! `optlens try` compiles its units again.

mod cargo;
mod code;
mod contain;
pub mod git;
mod inputs;
#[cfg(target_os = "linux")]
pub mod measure;
mod mirror;
mod native;
pub mod process;
pub mod recompile;
mod sandbox;
pub mod trial;
pub mod watch;
pub mod workload;

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs::{File, TryLockError};
use std::hash::Hash;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::session::InputOptions;
use crate::support::progress::Progress;
use crate::workspace::manifest::Manifest;
use crate::workspace::{Invocation, Workspace};
use workload::Profiler;

pub const NOT_OPTIMIZED: &str = "the records show no optimization at work; if the build is not optimized, add -O2, \
    --release or -DCMAKE_BUILD_TYPE=Release";

/// Holds the root of the workspace whose build this process is a part of.
const BUILDING_VARIABLE: &str = "OPTLENS_BUILDING";

pub enum BuildResult {
    /// With notes for the user. It is the manifest's last build.
    Built(Vec<String>),
    /// With the command's exit status.
    Failed(u8),
}

#[derive(Clone, Copy)]
pub struct BuildCommand<'a> {
    program: &'a OsStr,
    args: &'a [OsString],
    /// The one that will profile what it makes.
    pub profiler: Option<Profiler>,
}

impl<'a> BuildCommand<'a> {
    pub fn of(words: &'a [OsString]) -> Result<Self> {
        let (program, args) = words.split_first().context("no build command was given")?;
        Ok(Self { program, args, profiler: None })
    }

    fn is_cargo(&self) -> bool {
        program_name(self.program) == "cargo"
    }
}

/// The workspace that a build command belongs to, made if need be.
pub fn workspace_of(command: &BuildCommand<'_>) -> Result<Workspace> {
    let BuildCommand { program, args, .. } = *command;
    if command.is_cargo() {
        return Workspace::create(&cargo::workspace_root(program, args)?);
    }
    let in_output = || native::output_folders(args).iter().find_map(|folder| Workspace::create(folder).ok());
    Workspace::create(Path::new(".")).or_else(|error| in_output().ok_or(error))
}

/// Waits for any other build in the workspace to end. No other starts until the file is dropped.
pub fn take_turn(workspace: &Workspace, tell_of_wait: impl FnOnce()) -> Result<File> {
    ensure!(
        env::var_os(BUILDING_VARIABLE).is_none_or(|root| root != workspace.root),
        "this runs inside another `optlens build` of the same folder; leave one of the two out"
    );
    let path = workspace.path("lock");
    ensure!(!path.is_symlink(), "{} is a link; remove it", path.display());
    let file = File::options().create(true).append(true).open(&path);
    let (file, mut tell_of_wait) =
        (file.with_context(|| format!("cannot write {}", path.display()))?, Some(tell_of_wait));
    // A file system without locks leaves builds to take turns by themselves.
    while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
        ensure!(process::stopped().is_none(), "stopped before the build ran");
        tell_of_wait.take().into_iter().for_each(|tell| tell());
        std::thread::sleep(Duration::from_millis(50));
    }
    Ok(file)
}

pub fn build(
    command: &BuildCommand<'_>,
    workspace: &Workspace,
    options: &InputOptions,
    progress: &Progress,
) -> Result<BuildResult> {
    let BuildCommand { program, args, .. } = *command;
    let mut manifest = Manifest::read(workspace).unwrap_or_else(|_| Manifest::new(workspace));
    // These change how a build goes about it, and not what it makes.
    let is_manner = |arg: &str| {
        ["-B", "-k", "-s", "-v", "--clean-first", "--parallel"].contains(&arg)
            || arg.trim_start_matches("-j").bytes().all(|byte| byte.is_ascii_digit())
    };
    let words: Vec<_> = args.iter().filter(|word| !word.to_str().is_some_and(is_manner)).collect();
    let digest = crate::support::digest::of((program, words)) as u64;
    manifest.begin(digest);
    manifest.save(workspace)?;

    let mut process = std::process::Command::new(program);
    process.env(BUILDING_VARIABLE, &workspace.root);
    let outcome = match program_name(program).as_str() {
        "cargo" => cargo::build(process, args, workspace, &mut manifest),
        "rustc" => cargo::build_with_rustc(program, args, workspace, &mut manifest),
        _ => native::build(process, command, workspace, &mut manifest, options, progress),
    };
    if let Some(build) = manifest.builds.last_mut().filter(|build| build.command == digest) {
        build.invocation = Invocation::here([program].into_iter().chain(args.iter().map(OsString::as_os_str)));
    }
    manifest.save(workspace).and(outcome)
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
