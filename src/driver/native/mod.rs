//! C, C++ and Fortran builds. The flags reach each compiler through the environment, wherever it is installed and
//! whatever flags the build sets.

mod catch_up;
mod clang;
mod compiled;
mod devices;
mod gcc;
mod members;
mod old_clang;
mod plan;
mod search_path;

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::recompile::without_compiler_caches;
use super::workload::Profiler;
use super::{BuildCommand, BuildResult, flag_value, process, program_name};
use crate::records::{files_of_build, is_object};
use crate::session::InputOptions;
use crate::sources::{CompileCommand, CompileCommands, real_path};
use crate::support::digest;
use crate::support::progress::Progress;
use crate::support::warnings::Warnings;
use crate::support::wording::{counted, some_of};
use crate::workspace::manifest::{Build, Manifest, neighbours_of};
use crate::workspace::{Stamp, Workspace};
use catch_up::CatchUp;
use compiled::{FoldersBeforeBuild, is_link};
pub use gcc::wrap_gcc;
use members::Members;
use plan::BuildToolPlan;

const RECORD_FLAG: &str = "-fsave-optimization-record";

const HOW_TO_ADD: &str = "\
If it was up to date, rebuild all of it once: `make -B`, `ninja -t clean` or `cmake --build DIR --clean-first`.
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
    started: SystemTime,
}

pub fn build(
    process: Command,
    command: &BuildCommand<'_>,
    workspace: &Workspace,
    manifest: &mut Manifest,
    options: &InputOptions,
    progress: &Progress,
) -> Result<BuildResult> {
    let (program, args) = (command.program.to_owned(), command.args);
    let compiler = Compiler::named(&program_name(&program));
    let before = FoldersBeforeBuild::take(&output_folders(args));
    let (status, compiles) = run_with_records(process, command, compiler)?;

    // Folders such as CMake's may be new.
    let folders = output_folders(args);
    let files: BTreeSet<PathBuf> = files_of_build(&folders).collect();
    let made = before.made_folders(&files).map(Path::to_owned).chain(manifest.made_folders.drain(..));
    manifest.made_folders = made.filter(|folder| folder.is_dir()).sorted().dedup().collect();
    let units = before.units(compiles, &files, compiler.is_some() && status == 0);
    let compiled: BTreeSet<PathBuf> = units.iter().map(|unit| unit.output.clone()).collect();
    members::replace_units(&mut manifest.units, units);
    manifest.units.retain(|unit| unit.record_paths().chain([&*unit.output]).any(Path::exists));
    let begun = manifest.builds.last_mut().context("no build was begun")?;
    if status != 0 {
        // The next build will not compile these units again.
        begun.unaccounted.extend(compiled.difference(&begun.outputs).cloned().collect_vec());
        begun.outputs.extend(compiled);
        return Ok(BuildResult::Failed(status));
    }

    let mut build =
        Build { command: begun.command, programs: before.linked(files.iter().chain(&compiled)), ..Build::default() };
    let (repeated, mut plan, mut notes) = (begun.outputs.clone(), BuildToolPlan::default(), Vec::new());
    if compiler.is_some() {
        (build.series, build.outputs) = (digest::of(&compiled) as u64, compiled.clone());
    } else {
        let in_outputs = folders.iter().chain(&compiled).chain(&repeated);
        plan.commands =
            CompileCommands::find(options.compile_commands.as_deref(), in_outputs, &mut Warnings::default())?;
        plan.ask(&program, args, &folders[0]);
        build
            .programs
            .extend(begun.programs.iter().filter(|it| it.is_same() && !before.start.precedes(&it.path)).cloned());
        let dropped =
            Members { manifest, compiled: &compiled, folders: &folders, files: &files }.settle(&mut build, &mut plan);
        let names = members::drop_units(&mut manifest.units, &dropped);
        let is_behind = |it: &Stamp| !before.start.precedes(&it.path) && members::holds_any(&it.path, &names);
        manifest.builds.iter_mut().chain([&mut build]).for_each(|build| build.programs.retain(|it| !is_behind(it)));
        let units = counted(names.len(), "unit");
        notes.extend(
            (!names.is_empty())
                .then(|| format!("removed the records of {units} that the build no longer has: {}", some_of(&names))),
        );
    }
    let catch_up = CatchUp {
        outputs: &build.outputs,
        compiled: &compiled,
        repeated: &repeated,
        commands: &plan.commands,
        files: &files,
        workspace,
    };
    notes.extend(catch_up.run(&mut manifest.units, progress)?);
    if compiler.is_none() {
        note_surroundings(&mut build, &plan, manifest);
    }
    // A link's records are those of the objects as they are now.
    let objects = manifest.units_of(&build).filter(|unit| is_object(&unit.output));
    let objects = objects.filter_map(|unit| unit.object.clone()).collect_vec();
    let links = manifest.units.iter_mut().filter(|unit| is_link(unit) && build.outputs.contains(&unit.output));
    links.for_each(|link| link.inputs.clone_from(&objects));

    build.system_headers = search_path::of(manifest.units_of(&build).filter_map(|unit| unit.command.as_ref()));

    let has_records = manifest.units_of(&build).any(|unit| !unit.records.is_empty());
    manifest.finish(Build { has_failed: !has_records, ..build });
    let reasons: String = notes.iter().map(|note| format!("{note}\n")).collect();
    ensure!(has_records, "the build made no optimization records.\n{reasons}{HOW_TO_ADD}");
    Ok(BuildResult::Built(notes))
}

/// Notes the build's own files, what lies beside its units, and the programs that earlier builds linked for it.
fn note_surroundings(build: &mut Build, plan: &BuildToolPlan, manifest: &Manifest) {
    build.files = plan.written_files().unique().filter_map(|path| Stamp::of(path)).collect();
    let paths = manifest.units_of(build).flat_map(|unit| unit.source().into_iter().chain([unit.output.clone()]));
    build.neighbours = neighbours_of(paths.collect_vec().iter().map(PathBuf::as_path));
    let earlier = manifest.builds.iter().flat_map(|other| &other.programs);
    let planned = earlier.filter(|program| plan.targets.contains(&program.path) && program.is_same());
    build.programs = build.programs.iter().chain(planned).unique_by(|program| &program.path).cloned().collect();
}

fn run_with_records(
    mut process: Command,
    command: &BuildCommand<'_>,
    compiler: Option<Compiler>,
) -> Result<(u8, Vec<Compile>)> {
    let args = command.args;
    let scratch = scratch_folder().context("cannot make a temporary folder")?;
    without_compiler_caches(&mut process);
    let is_cl = program_name(process.get_program()).contains("-cl") || args.contains(&"--driver-mode=cl".into());
    let needs = clang::HookOptions {
        drops_dashes: compiler.is_some() && !is_cl,
        wants_dwarf_4: matches!(compiler, None | Some(Compiler::Clang)) && Profiler::needs_dwarf_4(command.profiler),
        may_be_old: old_clang::may_run(command, &output_folders(args)),
    };
    let clang = clang::Hook::install(&mut process, scratch.path(), &needs)?;
    let gcc = gcc::Hook::install(&mut process, scratch.path(), compiler == Some(Compiler::Gcc))?;
    let started = SystemTime::now();
    let status = process::run(process.args(compiler.map_or(&[][..], Compiler::flags)).args(args))?;
    let mut compiles = clang.compiles().into_iter().chain(gcc.compiles()).collect_vec();
    if compiler == Some(Compiler::Flang) {
        let words = [command.program].into_iter().chain(args.iter().map(OsString::as_os_str));
        let words = words.map(|word| word.to_string_lossy().into_owned()).collect_vec();
        let units = plan::compiles_in(&words, &dunce::canonicalize(".")?);
        compiles.extend(units.into_iter().filter_map(|unit| clang.compile_of(unit, started)));
    }
    Ok((status, compiles))
}

/// A temporary folder whose path has no space, since `CCC_OVERRIDE_OPTIONS` has no way to quote one.
pub fn scratch_folder() -> std::io::Result<tempfile::TempDir> {
    let usual = std::path::absolute(std::env::temp_dir())?;
    let has_space = usual.to_str().is_none_or(|path| path.contains(' '));
    tempfile::Builder::new().prefix("optlens-").tempdir_in(if has_space && cfg!(unix) { "/tmp".into() } else { usual })
}

/// A command that is itself a compiler. Its report holds what it compiles, and nothing else in the folder.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Compiler {
    Clang,
    Gcc,
    Flang,
    Swift,
}

impl Compiler {
    /// Takes `clang++-22` and `aarch64-linux-gnu-gcc-12`, but not `clang-build.sh` or `gcc-release`.
    pub fn named(name: &str) -> Option<Self> {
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

    /// The flags for a compiler that the environment does not reach.
    fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Swift => &["-save-optimization-record"],
            Self::Flang => clang::FLANG_FLAGS,
            Self::Gcc if cfg!(not(unix)) => &[RECORD_FLAG, "-g1"],
            Self::Clang | Self::Gcc => &[],
        }
    }
}

/// Objects lie under the working directory, or a folder that the command names.
pub fn output_folders(args: &[OsString]) -> Vec<PathBuf> {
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
