//! Profiles with perf. Its copies of the stack are large and may hold secrets, so they are unwound as they come, and
//! never reach the disk.

use std::env;
use std::fs::File;
use std::path::Path;
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Result, ensure};

use super::ProfiledRun;
use crate::driver::process;
use crate::program::perf;
use crate::support::warnings::Warnings;

const RECORD: &[&str] = &[
    "record",
    "--quiet",
    "--output=-",
    // Virtual machines have a clock, and no counter of cycles.
    "--event=cpu-clock",
    "--freq=1999",
    "--call-graph=dwarf",
    // A newer Linux gives the kernel's own call chains only to root.
    "--user-callchains",
    // perf would take a second to end.
    "--no-bpf-event",
];
/// The usual buffer holds 30 ms of samples, which a busy machine overruns. Not every user may lock a larger one.
const BUFFERS: [&str; 2] = ["--mmap-pages=4M", "--mmap-pages=512K"];

/// The largest buffer that perf can sample with here, or why it cannot sample.
pub static BUFFER: LazyLock<Result<&str, &str>> = LazyLock::new(|| {
    for buffer in BUFFERS {
        let output = process::output(Command::new("perf").args(RECORD).args([buffer, "--", "sh", "-c", ""]));
        if output.map_err(|_| "perf is missing")?.status.success() {
            return Ok(buffer);
        }
    }
    Err("perf may not sample here (see kernel.perf_event_paranoid)")
});

/// Whether perf may count events here. That nearly always agrees with `BUFFER`, and is ten times as quick to find out.
pub fn may_count() -> bool {
    let mut perf = Command::new("perf");
    process::output(perf.args(["stat", "-e", "cpu-clock", "sh", "-c", ""])).is_ok_and(|output| output.status.success())
}

pub fn run(mut shell: Command, workload: &str, scratch: &Path, warnings: &mut Warnings) -> Result<ProfiledRun> {
    let pipe = scratch.join("samples");
    ensure!(process::run(Command::new("mkfifo").arg(&pipe))? == 0, "cannot make {}", pipe.display());
    // perf writes only to its standard output, and puts folders of its own first in `PATH`. The workload gets ours back.
    shell.args(["-c", r#"exec "$@" 3>&1 >"$0""#]).arg(&pipe).arg("perf").args(RECORD).args(*BUFFER);
    shell.args(["--", "sh", "-c", r#"exec >&3 3>&-; PATH=$1 exec sh -c "$0""#, workload]);
    shell.arg(env::var_os("PATH").unwrap_or_default());
    // What Cargo compiles for the workload is no part of the run, and it runs this program to do that.
    let wrapper = env::current_exe()?;
    let (recording, status) = process::supervise(&mut shell, |mut child| {
        let recording = perf::follow(File::open(&pipe)?, wrapper, warnings);
        Ok((recording, child.wait()?))
    })?;
    Ok(ProfiledRun { status: process::exit_status(status), recording: recording? })
}
