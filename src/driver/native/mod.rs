//! C, C++ and Fortran builds. The flags reach each compiler through the environment, wherever it is installed and
//! whatever flags the build sets.

mod catch_up;
mod clang;
mod devices;
mod gcc;
mod survey;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::recompile::without_compiler_caches;
use super::{Built, Outcome, WorkFolder, digest, flag_value, process, program_name};
use crate::session::InputOptions;
use crate::session::manifest::{LastBuild, Manifest};
use crate::sources::{CompileCommand, real_path};
use crate::support::progress::Progress;
pub use gcc::wrap_gcc;
use survey::{Before, Survey};

const FLAG: &str = "-fsave-optimization-record";

const HOW_TO_ADD: &str = "\
If it was up to date, rebuild all of it once: `make -B`, `ninja -t clean` or `cmake --build DIR --clean-first`.
  With a compile_commands.json (-DCMAKE_EXPORT_COMPILE_COMMANDS=ON) there is no need.
If it is not optimized, add -O2 or -DCMAKE_BUILD_TYPE=Release.
If it clears the environment, add the flag yourself and run `optlens BUILD_DIR`:
  make CFLAGS='-O2 -fsave-optimization-record' CXXFLAGS='-O2 -fsave-optimization-record'
  cmake -DCMAKE_C_FLAGS=-fsave-optimization-record -DCMAKE_CXX_FLAGS=-fsave-optimization-record";

/// A compiler's run, as it was seen during the build. Paths are absolute.
#[derive(Serialize, Deserialize)]
struct Compile {
    command: CompileCommand,
    /// The object, or the program if the command also links.
    output: PathBuf,
    /// Where its record should be, in any format.
    records: Vec<PathBuf>,
}

pub fn build(program: &OsStr, args: &[OsString], options: &InputOptions, progress: &Progress) -> Result<Outcome> {
    let compiler = Compiler::named(&program_name(program));
    let folders = output_folders(args);
    let work = WorkFolder::create(Path::new("."))
        .or_else(|error| folders.iter().find_map(|folder| WorkFolder::create(folder).ok()).ok_or(error))?;
    let before = Before::take(&folders);

    let mut dialect = clang::Dialect::likely_in(program, args, &folders);
    let (status, compiles) = loop {
        let mut command = Command::new(program);
        command.args(compiler.map_or(&[][..], Compiler::flags)).args(args);
        let (status, compiles) = run_with_records(&mut command, dialect)?;
        let met_clang_cl =
            dialect == clang::Dialect::Gnu && compiles.iter().any(|compile| compile.command.is_clang_cl());
        if status == 0 || !met_clang_cl || process::stopped().is_some() {
            break (status, compiles);
        }
        dialect = clang::Dialect::Mixed;
    };

    // Folders such as CMake's may be new.
    let folders = output_folders(args);
    let command = digest((program, args));
    let mut survey = Survey::new(Manifest::open(&work.root), &before, &folders, options)?;
    survey.add_compiles(compiles, compiler.is_some() && status == 0);
    if compiler.is_none() && status == 0 {
        survey.add_earlier_units(&command);
    }
    if status != 0 {
        // The next build will not compile these units again, so this is the only time to note their commands.
        // Without them it takes a rebuild, which matters less than the status.
        let _ = survey.finish().manifest.save();
        return Ok(Outcome::Failed(status));
    }
    catch_up::compile_lacking(&mut survey, &work, progress)?;
    let survey::Findings { mut manifest, records, notes } = survey.finish();
    catch_up::remove_unused(&manifest, &work)?;
    let reasons: String = notes.iter().map(|note| format!("{note}\n")).collect();
    ensure!(!records.is_empty(), "the build made no optimization records.\n{reasons}{HOW_TO_ADD}");

    let series = if compiler.is_some() { digest(&records) } else { digest(&folders) };
    let folders = if compiler.is_some() { Vec::new() } else { folders };
    manifest.last_build = Some(LastBuild { records, folders, source_dir: None, series, command });
    Ok(Outcome::Built(Box::new(Built { manifest, work, notes })))
}

fn run_with_records(command: &mut Command, dialect: clang::Dialect) -> Result<(u8, Vec<Compile>)> {
    let scratch = scratch_folder().context("cannot make a temporary folder")?;
    without_compiler_caches(command);
    let clang = clang::Hook::install(command, scratch.path(), dialect)?;
    let gcc = gcc::Hook::install(command, scratch.path())?;
    let status = process::run(command)?;
    Ok((status, clang.compiles().into_iter().chain(gcc.compiles()).collect()))
}

/// clang's variable has no way to quote a space.
fn scratch_folder() -> std::io::Result<tempfile::TempDir> {
    let usual = std::path::absolute(std::env::temp_dir())?;
    let has_space = usual.to_str().is_none_or(|path| path.contains(' '));
    tempfile::Builder::new().prefix("optlens-").tempdir_in(if has_space && cfg!(unix) { "/tmp".into() } else { usual })
}

/// A command that is itself a compiler. Its report holds what it compiles, and nothing else in the folder.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Compiler {
    Clang,
    Gcc,
    Flang,
    Swift,
}

impl Compiler {
    /// Takes `clang++-22` and `aarch64-linux-gnu-gcc-12`, but not `clang-build.sh` or `gcc-release`.
    fn named(name: &str) -> Option<Self> {
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
        let name = ["-posix", "-win"].iter().find_map(|threads| name.strip_suffix(threads)).unwrap_or(name);
        let (target, tool) = name.rsplit_once('-').unwrap_or(("", name));
        match (target, tool) {
            ("clang", "cl") => Some(Self::Clang),
            ("flang", "new") | ("", "flang") => Some(Self::Flang),
            ("", "swiftc") => Some(Self::Swift),
            // `build-gcc` is a script: a target has several parts, or is one of a few.
            _ if !target.contains('-') && !["", "avr", "musl", "mingw32"].contains(&target) => None,
            (_, "clang" | "clang++" | "hipcc") => Some(Self::Clang),
            (_, "gcc" | "g++" | "cc" | "c++" | "gfortran") => Some(Self::Gcc),
            _ => None,
        }
    }

    /// For those that the environment does not reach.
    fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Swift => &["-save-optimization-record"],
            Self::Flang => &[FLAG],
            Self::Gcc if cfg!(not(unix)) => &[FLAG, "-g1"],
            Self::Clang | Self::Gcc => &[],
        }
    }
}

/// Objects lie under the working directory, or a folder that the command names.
fn output_folders(args: &[OsString]) -> Vec<PathBuf> {
    let joined = args.iter().filter_map(|arg| Some(OsStr::new(arg.to_str()?.strip_prefix("-C")?)));
    let named = ["-C", "--directory", "--build"].into_iter().filter_map(|flag| flag_value(args, flag)).chain(joined);
    let named = named.map(Path::new).find(|path| path.is_dir());
    let beside_output = flag_value(args, "-o").and_then(|output| Path::new(output).parent());
    let beside_output = beside_output.filter(|folder| !real_path(folder).starts_with("/dev"));
    let mut folders: Vec<PathBuf> =
        [named.unwrap_or(Path::new("."))].into_iter().chain(beside_output).flat_map(dunce::canonicalize).collect();
    folders.dedup_by(|second, first| second.starts_with(first));
    folders
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_is_not_a_compiler() {
        for name in [
            "clang++-22",
            "clang-cl-19",
            "cc",
            "aarch64-linux-gnu-gcc-12",
            "x86_64-w64-mingw32-g++-win32",
            "flang-new-19",
        ] {
            assert!(Compiler::named(name).is_some(), "{name}");
        }
        for name in ["clang-build.sh", "gcc-release", "build-gcc", "clang-tidy", "make", "cc.sh"] {
            assert_eq!(Compiler::named(name), None, "{name}");
        }
    }
}
