//! Tells whether a build may run clang 13 or older, which rejects the flags that quieten unused arguments.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use itertools::Itertools;
use rayon::prelude::*;

use super::Compiler;
use super::clang::NO_UNUSED_FLAGS;
use crate::driver::{BuildCommand, process, program_name};
use crate::workspace::entries;

/// Asks each clang that the build names. Where it names none, a Makefile or a script may run any on `PATH`.
pub fn may_run(command: &BuildCommand<'_>, folders: &[PathBuf]) -> bool {
    let candidates = match Compiler::named(&program_name(command.program)) {
        Some(_) => vec![PathBuf::from(command.program)],
        None => Some(named_by(command, folders)).filter(|named| !named.is_empty()).unwrap_or_else(on_path),
    };
    candidates.par_iter().any(|program| may_be_clang(program) && rejects_no_unused_flags(program))
}

/// The clangs that the build names: in its arguments, as in `make CC=clang`, in `CC` and `CXX`, or in CMake's cache.
fn named_by(command: &BuildCommand<'_>, folders: &[PathBuf]) -> Vec<PathBuf> {
    let mut settings = command.args.iter().map(|arg| arg.to_string_lossy().into_owned()).collect_vec();
    settings.extend(["CC", "CXX"].into_iter().flat_map(env::var));
    for cache in folders.iter().flat_map(|folder| fs::read_to_string(folder.join("CMakeCache.txt"))) {
        settings.extend(cache.lines().filter(|line| line.contains("_COMPILER:")).map(str::to_owned));
    }
    let words = settings.iter().flat_map(|setting| setting.split(['=', ' ', ';']));
    words.map(PathBuf::from).filter(|word| may_be_clang(word)).unique().collect()
}

fn on_path() -> Vec<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let programs = env::split_paths(&path).flat_map(|folder| entries(&folder)).filter(|it| may_be_clang(it));
    programs.unique_by(|program| dunce::canonicalize(program).ok()).collect()
}

/// `cc` is clang on macOS and the BSDs.
fn may_be_clang(program: &Path) -> bool {
    let name = program_name(program.as_os_str());
    Compiler::named(&name) == Some(Compiler::Clang) || name == "cc" || name == "c++"
}

/// Whether `program` is a clang that rejects `NO_UNUSED_FLAGS`. GCC rejects them too, but is never given them.
fn rejects_no_unused_flags(program: &Path) -> bool {
    let answer = process::output(Command::new(program).args([NO_UNUSED_FLAGS[0], "--version"]));
    answer.is_ok_and(|answer| {
        String::from_utf8_lossy(&answer.stdout).contains("clang")
            && String::from_utf8_lossy(&answer.stderr).contains(NO_UNUSED_FLAGS[0])
    })
}
