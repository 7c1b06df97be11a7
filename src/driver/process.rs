//! Runs the build's programs, and stops them on Ctrl-C or SIGTERM.

use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Output, Stdio};
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;

/// The signal that asked us to stop, or 0.
static SIGNAL: AtomicU8 = AtomicU8::new(0);
/// The ids of the children that run now.
static RUNNING: Mutex<Vec<u32>> = Mutex::new(Vec::new());

/// The status to exit with, once a signal has come.
pub fn stopped() -> Option<u8> {
    Some(SIGNAL.load(SeqCst)).filter(|signal| *signal != 0).map(|signal| 128 + signal)
}

/// Runs `command` with our own standard streams, and gives its exit status as a shell would.
pub fn run(command: &mut Command) -> Result<u8> {
    supervise(command, |mut child| child.wait()).map(exit_status)
}

pub fn output(command: &mut Command) -> Result<Output> {
    supervise(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()), Child::wait_with_output)
}

/// Past the limit, `command` and its descendants are killed.
pub fn output_within(command: &mut Command, limit: Duration, scratch: &Path) -> Result<Output> {
    const BETWEEN_LOOKS: Duration = Duration::from_millis(2);
    // A pipe would fill up while nobody reads it.
    let log = || tempfile::tempfile_in(scratch).context("cannot make a temporary file");
    let (stdout, stderr) = (log()?, log()?);
    command.stdin(Stdio::null()).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    let start = Instant::now();
    let status = supervise(command, |mut child| {
        while start.elapsed() < limit {
            if let Some(status) = child.try_wait()? {
                return Ok(Some(status));
            }
            std::thread::sleep(BETWEEN_LOOKS);
        }
        #[cfg(unix)]
        signals::send_to_families(vec![child.id()], rustix::process::Signal::KILL);
        child.kill()?;
        child.wait().map(|_| None)
    })?;
    let status =
        status.with_context(|| format!("the compiler was stopped at the time limit of {} s", limit.as_secs()))?;
    let read = |mut log: std::fs::File| {
        let mut bytes = Vec::new();
        log.rewind().and_then(|()| log.read_to_end(&mut bytes)).map(|_| bytes)
    };
    Ok(Output { status, stdout: read(stdout)?, stderr: read(stderr)? })
}

/// Does `work`, and calls `tick` from another thread each time that `interval` passes before it ends.
#[cfg(target_os = "linux")]
pub fn meanwhile<T>(interval: Duration, mut tick: impl FnMut() + Send, work: impl FnOnce() -> T) -> T {
    use std::sync::mpsc::{RecvTimeoutError, channel};
    let (is_working, has_ended) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while has_ended.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                tick();
            }
        });
        let _is_working = is_working;
        work()
    })
}

/// Past the limit, the programs that `work` has started are killed, and there is no result.
#[cfg(target_os = "linux")]
pub fn within<T>(limit: Duration, work: impl FnOnce() -> T) -> Option<T> {
    const SHORTEST: Duration = Duration::from_millis(10);
    let mut is_late = false;
    let kill = || {
        is_late = true;
        send(rustix::process::Signal::KILL);
    };
    Some(meanwhile(limit.max(SHORTEST), kill, work)).filter(|_| !is_late)
}

/// Starts `command`. `wait` must wait for it.
pub fn supervise<T>(command: &mut Command, wait: impl FnOnce(Child) -> std::io::Result<T>) -> Result<T> {
    let name = command.get_program().display().to_string();
    let mut running = RUNNING.lock();
    ensure!(stopped().is_none(), "stopped before {name} ran");
    let child = command.spawn().with_context(|| format!("cannot run {name}"))?;
    let id = child.id();
    running.push(id);
    drop(running);
    let outcome = wait(child);
    RUNNING.lock().retain(|other| *other != id);
    outcome.with_context(|| format!("cannot run {name}"))
}

pub fn exit_status(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    let code = status.code().or_else(|| Some(128 + std::os::unix::process::ExitStatusExt::signal(&status)?));
    #[cfg(not(unix))]
    let code = status.code();
    code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1)
}

#[cfg(unix)]
pub use signals::stop_on_signals;
#[cfg(target_os = "linux")]
pub use signals::{descendants, send};

/// A console's Ctrl-C reaches every program on it.
#[cfg(not(unix))]
pub fn stop_on_signals() -> Result<()> {
    Ok(())
}

#[cfg(unix)]
mod signals {
    use rustix::process::{Pid, Signal, kill_process};
    use signal_hook::consts::{SIGINT, SIGTERM};

    use super::*;

    /// A terminal sends Ctrl-C to the build too, and a second one would cut its cleaning up short.
    const TIME_TO_CLEAN_UP: Duration = Duration::from_millis(500);

    /// From now on a signal ends the children, and [`stopped`] tells the caller to unwind. A second one kills
    /// them, and a third ends this program on the spot.
    pub fn stop_on_signals() -> Result<()> {
        let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]).context("cannot handle signals")?;
        std::thread::spawn(move || {
            for (earlier, number) in signals.forever().enumerate() {
                SIGNAL.store(number as u8, SeqCst);
                match earlier {
                    0 if number == SIGINT => {
                        std::thread::sleep(TIME_TO_CLEAN_UP);
                        send(Signal::INT);
                    }
                    0 => send(Signal::TERM),
                    1 => send(Signal::KILL),
                    _ => std::process::exit(128 + number),
                }
            }
        });
        Ok(())
    }

    /// Sends `signal` to all the children that run now, and to their descendants.
    pub fn send(signal: Signal) {
        let running = RUNNING.lock().clone();
        send_to_families(running, signal);
    }

    /// The children that run now, with their descendants.
    #[cfg(target_os = "linux")]
    pub fn descendants() -> Vec<u32> {
        let running = RUNNING.lock().clone();
        with_descendants(running)
    }

    fn with_descendants(mut family: Vec<u32>) -> Vec<u32> {
        let (parents, mut next) = (parents(), 0);
        while let Some(&id) = family.get(next) {
            family.extend(parents.iter().filter(|(_, parent)| *parent == id).map(|(child, _)| *child));
            next += 1;
        }
        family
    }

    /// Shells and Cargo do not pass a signal on, so each descendant gets its own.
    pub fn send_to_families(parents: Vec<u32>, signal: Signal) {
        for id in with_descendants(parents).into_iter().filter_map(|id| Pid::from_raw(id.try_into().ok()?)) {
            // The process may have ended meanwhile.
            let _ = kill_process(id, signal);
        }
    }

    /// The id of each process, with its parent's.
    #[cfg(target_os = "linux")]
    fn parents() -> Vec<(u32, u32)> {
        let with_parent = |entry: std::fs::DirEntry| {
            let id = entry.file_name().to_str()?.parse().ok()?;
            let status = std::fs::read_to_string(entry.path().join("stat")).ok()?;
            Some((id, status.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?))
        };
        std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(with_parent).collect()
    }

    #[cfg(not(target_os = "linux"))]
    fn parents() -> Vec<(u32, u32)> {
        let Ok(listing) = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output() else {
            return Vec::new();
        };
        let with_parent = |line: &str| {
            let (id, parent) = line.trim().split_once(' ')?;
            Some((id.parse().ok()?, parent.trim().parse().ok()?))
        };
        String::from_utf8_lossy(&listing.stdout).lines().filter_map(with_parent).collect()
    }
}
