//! The same kernels, advice, builds and gates under each toolchain of `tests/matrix/toolchains.toml`.
//!
//! `OPTLENS_MATRIX` names those to run, separated by spaces. Without it, they are those that CI runs.

mod examples;
mod judge;
mod kernels;
mod workflow;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use itertools::Itertools;
use rayon::prelude::*;
use serde::Deserialize;

use super::reasons::Compiler;
use crate::support::repository;

#[derive(Deserialize)]
struct Commands {
    #[serde(default)]
    ci: bool,
    c: Option<String>,
    cpp: Option<String>,
    fortran: Option<String>,
    rust: Option<String>,
}

/// One compiler of one toolchain.
#[derive(Clone, Copy)]
struct Cell {
    toolchain: &'static str,
    compiler: Compiler,
}

static TOOLCHAINS: LazyLock<BTreeMap<String, Commands>> = LazyLock::new(|| read("toolchains.toml"));

fn read<T: serde::de::DeserializeOwned>(name: &str) -> T {
    toml::from_slice(&std::fs::read(repository(&format!("tests/matrix/{name}"))).unwrap()).unwrap()
}

impl Cell {
    fn chosen() -> Vec<Self> {
        let named = std::env::var("OPTLENS_MATRIX").ok();
        let mut cells = Vec::new();
        for (toolchain, commands) in TOOLCHAINS.iter() {
            if !named.as_ref().map_or(commands.ci, |names| names.split(' ').contains(&&**toolchain)) {
                continue;
            }
            let prefix = repository(&format!("target/toolchains/{toolchain}"));
            let prefix = shlex::try_quote(prefix.to_str().unwrap()).unwrap();
            let Commands { c, cpp, fortran, rust, .. } = commands;
            for (command, file) in [(c, "code.c"), (cpp, "code.cc"), (fortran, "code.f90"), (rust, "code.rs")] {
                let command = command.as_ref().map(|command| &*command.replace("{prefix}", &prefix).leak());
                cells.extend(command.map(|command| Self { toolchain, compiler: Compiler { command, file } }));
            }
        }
        assert!(!cells.is_empty(), "OPTLENS_MATRIX names no toolchain");
        cells
    }

    fn extension(self) -> &'static str {
        self.compiler.file.rsplit('.').next().unwrap()
    }

    fn is_gcc(self) -> bool {
        self.toolchain.starts_with("gcc")
    }

    fn is_for_arm(self) -> bool {
        self.toolchain.ends_with("aarch64")
    }

    /// The lowest at which it vectorizes all that it can.
    fn level(self) -> &'static str {
        match self.extension() {
            "rs" => "-Copt-level=3",
            _ if self.is_gcc() => "-O3",
            _ => "-O2",
        }
    }
}

/// What is wrong with one case under one toolchain.
struct Fault {
    case: String,
    detail: String,
}

/// Runs every job. The faults must be just those that `shortfalls.toml` has for the test, so none stays listed once it
/// is mended.
fn assert_no_new_faults<Job: Sync>(test: &str, jobs: &[(Cell, Job)], run: impl Fn(Cell, &Job) -> Vec<Fault> + Sync) {
    #[derive(Deserialize)]
    struct Shortfall {
        case: String,
        toolchains: Vec<String>,
    }
    let listed = read::<BTreeMap<String, Vec<Shortfall>>>("shortfalls.toml").remove(test).unwrap_or_default();
    let known = listed.iter().flat_map(|it| it.toolchains.iter().map(|toolchain| (&**toolchain, &*it.case)));
    let known = known.filter(|(toolchain, _)| jobs.iter().any(|(cell, _)| cell.toolchain == *toolchain)).collect_vec();
    let of_job = |(cell, job): &(Cell, Job)| run(*cell, job).into_iter().map(|it| (cell.toolchain, it)).collect_vec();
    let faults: Vec<(&str, Fault)> = jobs.par_iter().flat_map_iter(of_job).collect();

    let new = faults.iter().filter(|(toolchain, fault)| !known.contains(&(toolchain, &fault.case)));
    let mended = known.iter().filter(|&&it| faults.iter().all(|(toolchain, fault)| (*toolchain, &*fault.case) != it));
    let complaints = new
        .map(|(toolchain, Fault { case, detail })| format!("{toolchain}: {case}: {detail}"))
        .chain(mended.map(|(toolchain, case)| format!("{toolchain}: {case}: is no shortfall any more")))
        .join("\n");
    assert!(complaints.is_empty(), "{complaints}");
}

#[test]
fn the_manual_lists_each_toolchain_with_its_languages_and_no_other() {
    let manual = std::fs::read_to_string(repository("docs/compilers.md")).unwrap();
    let rows = manual.lines().skip_while(|line| !line.starts_with("| Toolchain |")).skip(2);
    let listed = rows.take_while(|line| line.starts_with('|')).map(str::to_owned).sorted().collect_vec();
    let row = |(name, it): (&String, &Commands)| {
        let library =
            it.cpp.as_ref().map(|cpp| if cpp.contains("libc++") { "C++ (libc++)" } else { "C++ (libstdc++)" });
        let has = |command: &Option<String>, name| command.as_ref().and(Some(name));
        let languages = [has(&it.c, "C"), library, has(&it.fortran, "Fortran"), has(&it.rust, "Rust")];
        format!("| `{name}` | {} | {} |", languages.iter().flatten().join(", "), if it.ci { "Yes" } else { "No" })
    };
    assert_eq!(listed, TOOLCHAINS.iter().map(row).sorted().collect_vec());
}
