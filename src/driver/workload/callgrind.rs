//! Profiles with Callgrind, which writes a file for each process.

use std::env;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail, ensure};

use super::ProfiledRun;
use crate::driver::process;
use crate::program::callgrind;
use crate::support::warnings::Warnings;
use crate::workspace::entries;

/// A child inherits its parent's counts, unless those are written out before the `fork`.
const OPTIONS: [&str; 7] = [
    "-q",
    "--tool=callgrind",
    "--dump-instr=yes",
    "--collect-jumps=yes",
    "--demangle=no",
    "--trace-children=yes",
    "--dump-before=fork",
];
const FIRST_WITH_DWARF_5: (u32, u32) = (3, 20);

/// Valgrind's version, if it is installed.
pub fn version() -> Option<(u32, u32)> {
    let output = process::output(Command::new("valgrind").arg("--version")).ok().filter(|it| it.status.success())?;
    let text = String::from_utf8_lossy(&output.stdout).into_owned();
    let mut numbers = text.split(['-', '.']).filter_map(|part| part.trim().parse().ok());
    numbers.next().zip(numbers.next())
}

pub fn lacks_dwarf_5() -> bool {
    version().is_some_and(|version| version < FIRST_WITH_DWARF_5)
}

pub fn run(mut valgrind: Command, workload: &str, scratch: &Path, warnings: &mut Warnings) -> Result<ProfiledRun> {
    let folder = scratch.display().to_string().replace('%', "%%");
    valgrind.args(OPTIONS).arg(format!("--callgrind-out-file={folder}/counts.%p"));
    valgrind.arg(format!("--log-file={folder}/log.%p"));
    // What Cargo compiles for the workload is no part of the run, and it runs this program to do that.
    valgrind.arg(format!("--trace-children-skip={}", env::current_exe()?.display()));
    let status = process::run(valgrind.args(["sh", "-c", workload]))?;

    let text_of = |stem: &str| {
        let files = entries(scratch).into_iter().filter(|it| it.file_prefix().is_some_and(|prefix| prefix == stem));
        files.flat_map(fs::read).map(|bytes| String::from_utf8_lossy(&bytes).into_owned()).collect::<String>()
    };
    let (counts, log) = (text_of("counts"), text_of("log"));
    if log.contains("debuginfo reader") {
        bail!(
            "Valgrind cannot read the program's debug information; compile all of it again with this command, as \
             `make -B` does, without `-gdwarf-5`, or install Valgrind 3.20 or later"
        );
    }
    ensure!(
        !log.contains("Unrecognised instruction"),
        "Valgrind does not know an instruction of the program, such as one of AVX-512; build for an older processor"
    );
    ensure!(callgrind::is_in_format(&counts), "Callgrind wrote nothing, and exited with status {status}");
    Ok(ProfiledRun { status, recording: callgrind::parse(&counts, "Callgrind", warnings)? })
}
