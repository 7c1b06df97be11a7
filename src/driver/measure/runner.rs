//! Runs the workload in a variant, and makes sure that it is the variant which runs.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::time::TimeValLike;
use rustix::process::Signal;

use super::builder::{Builder, Variant};
use super::output::{Agreement, ExpectedOutput, WorkloadOutput};
use super::project::BuildSystem;
use super::stage::copy_with_time;
use crate::driver::process;
use crate::driver::workload::Workload;
use crate::sources::short_path;
use crate::support::digest;
use crate::support::wording::{clipped, some_of};

/// A longer output is compared by its digest.
const LONGEST_OUTPUT: u64 = 64 << 20;
/// A message quotes this much of what the workload said, so that it stays a few lines long.
const LONGEST_QUOTE: usize = 200;
/// Below this, the time is that of starting a shell.
const SHORTEST_RUN: Duration = Duration::from_millis(5);
/// Long enough to show in a time that is printed in whole seconds.
const PAUSE: Duration = Duration::from_millis(1100);
/// A variant that takes this many times as long as the unchanged program, and `GRACE` more, hangs.
const MOST_SLOWDOWN: u32 = 10;
const GRACE: Duration = Duration::from_secs(5);
/// The mean number of running threads, for a workload that neither waits nor works in parallel.
const ONE_THREAD: std::ops::Range<f64> = 0.85..1.15;

#[derive(Clone, Copy, PartialEq)]
pub enum Clock {
    /// CPU time leaves out the time that other programs take.
    Cpu,
    Wall,
}

pub struct Runner<'a> {
    pub builder: &'a Builder<'a>,
    workload: &'a Workload,
    /// By the user's path: the files that the workload writes or removes, and whether it makes each.
    written: Vec<(PathBuf, bool)>,
    /// The build's programs and libraries that the workload runs.
    pub used: Vec<PathBuf>,
    pub clock: Clock,
    /// The wall time of a run of the unchanged program.
    pub usual_time: Duration,
}

pub struct TimedRun {
    /// By the runner's clock.
    pub seconds: f64,
    pub output: WorkloadOutput,
}

impl<'a> Runner<'a> {
    /// Runs the unchanged program three times, to learn what it does. `base` must share no file with another copy.
    pub fn new(
        builder: &'a Builder<'a>,
        workload: &'a Workload,
        base: &Variant,
        deadline: Instant,
    ) -> Result<(Self, ExpectedOutput)> {
        let (written, used, clock, usual_time) = (Vec::new(), Vec::new(), Clock::Wall, Duration::ZERO);
        let mut runner = Self { builder, workload, written, used, clock, usual_time };
        let limit = || deadline.saturating_duration_since(Instant::now());

        let before = builder.stage.enter(&base.tree)?.files();
        let (first, used) = runner.run_watched(base, limit())?;
        let (status, after) = (first.output.status, builder.stage.enter(&base.tree)?.files());
        let paths = before.keys().chain(after.keys()).unique().filter(|path| before.get(*path) != after.get(*path));
        let written = paths.map(|path| (builder.stage.original_of(path), !before.contains_key(path)));
        // `cargo run` and Ninja keep notes of their own.
        let is_note = |path: &Path| {
            matches!(&builder.project.system, BuildSystem::Cargo(target) if path.starts_with(target))
                || path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".ninja_"))
        };
        runner.written = written.filter(|(path, _)| !is_note(path)).collect();
        ensure!(
            !runner.written.iter().any(|(path, _)| used.contains(path)),
            "the workload builds the program again; give --run a command that only runs it"
        );
        runner.used = used;

        let mut threads = Vec::new();
        let count = || threads.extend(running_threads());
        let second = process::meanwhile(SHORTEST_RUN, count, || runner.run_within(base, limit()))?;
        runner.usual_time = Duration::from_secs_f64(second.seconds.min(first.seconds));
        ensure!(
            runner.usual_time >= SHORTEST_RUN,
            "the workload ends within {} ms, with status {status}, which is too short to time; give it about a second of \
             work{}",
            SHORTEST_RUN.as_millis(),
            quote_of_stderr(&first.output)
        );
        let mean = threads.iter().sum::<usize>() as f64 / threads.len() as f64;
        runner.clock = if threads.is_empty() || ONE_THREAD.contains(&mean) { Clock::Cpu } else { Clock::Wall };

        // A time that the workload prints could be the same in any two plain runs. The kernel hangs up on a paused
        // program if the shell that started optlens ends just then, so that run gets a second chance.
        let third = runner.run_with_pause(base, limit()).or_else(|_| runner.run_with_pause(base, limit()))?;
        for other in [&second, &third] {
            ensure!(
                other.output.status == status,
                "the workload exits with status {status} and then with {}, so it cannot be repeated{}",
                other.output.status,
                quote_of_stderr(&other.output)
            );
        }
        if let Some(Agreement { detail: Some(detail), .. }) = runner.verify(base, limit())? {
            bail!("with the unchanged program, {detail}");
        }
        let files = runner.written.iter().map(|(path, _)| short_path(path).display().to_string());
        let names = ["the output", "standard error"].map(str::to_owned).into_iter().chain(files);
        let mut expected = ExpectedOutput::new(second.output, names);
        expected.add(third.output);
        Ok((runner, expected))
    }

    fn run_with_pause(&self, variant: &Variant, limit: Duration) -> Result<TimedRun> {
        let mut has_paused = false;
        let pause = || {
            if !std::mem::replace(&mut has_paused, true) {
                process::send(Signal::STOP);
                std::thread::sleep(PAUSE);
                process::send(Signal::CONT);
            }
        };
        process::meanwhile(self.usual_time / 2, pause, || self.run_within(variant, limit))
    }

    pub fn time_limit(&self) -> Duration {
        self.usual_time * MOST_SLOWDOWN + GRACE
    }

    /// Runs the workload, and tells which of the variant's programs ran. Fails if none did, or one of the user's did.
    pub fn run_watched(&self, variant: &Variant, limit: Duration) -> Result<(TimedRun, Vec<PathBuf>)> {
        let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).context("cannot watch files")?;
        let watch = |path: &Path| inotify.add_watch(path, AddWatchFlags::IN_OPEN | AddWatchFlags::IN_ONESHOT).ok();
        let own = variant.programs.iter().map(|path| (path, watch(&variant.tree.path_of(path)))).collect_vec();
        let users = variant.programs.iter().chain(self.builder.project.build.programs.iter().map(|it| &it.path));
        let users = users.map(|path| (path, watch(path))).collect_vec();

        let timed = self.run_within(variant, limit)?;
        let events = std::iter::from_fn(|| inotify.read_events().ok()).flatten();
        let opened =
            events.filter(|event| event.mask.contains(AddWatchFlags::IN_OPEN)).map(|it| Some(it.wd)).collect_vec();
        let [own, users] = [own, users].map(|watches| {
            watches.into_iter().filter(|(_, it)| opened.contains(it)).map(|(path, _)| path.clone()).collect_vec()
        });
        if let Some(path) = users.first() {
            bail!(VariantNotRun(format!(
                "the workload runs your own {}, and not the copy that optlens built; name it by a relative path",
                path.display()
            )));
        }
        if own.is_empty() {
            let made = variant.programs.iter().map(|path| short_path(path).display().to_string());
            let made = some_of(&made.sorted_by_key(String::len).collect_vec());
            bail!(VariantNotRun(format!(
                "the workload ran no program that the build makes ({}), so no change can reach it{}",
                if made.is_empty() { "it links none" } else { &made },
                quote_of_stderr(&timed.output)
            )));
        }
        Ok((timed, own))
    }

    pub fn run_within(&self, variant: &Variant, limit: Duration) -> Result<TimedRun> {
        let stage = &self.builder.stage;
        let _entered = stage.enter(&variant.tree)?;
        // Each run starts with the same files.
        for (path, is_made) in &self.written {
            let (copy, original) = (stage.path_of(path), stage.pristine.path_of(path));
            if *is_made || original.is_file() {
                let _ = fs::remove_file(&copy);
                let _ = copy_with_time(&original, &copy);
            }
        }
        let [stdout, stderr] = self.logs();
        let mut shell = self.shell(&self.workload.command, variant, false)?;
        shell.stdin(Stdio::null()).stdout(File::create(&stdout)?).stderr(File::create(&stderr)?);
        let run = || {
            let (cpu, start) = (cpu_seconds()?, Instant::now());
            let status = process::run(&mut shell)?;
            anyhow::Ok((status, start.elapsed().as_secs_f64(), cpu_seconds()? - cpu))
        };
        let ended = process::within(limit, run);
        let (status, wall, cpu) =
            ended.with_context(|| format!("the workload was stopped after {} s", limit.as_secs()))??;
        ensure!(process::stopped().is_none(), "the workload was stopped");

        let files = self.written.iter().map(|(path, _)| stage.path_of(path));
        let output = WorkloadOutput {
            status,
            streams: [stdout, stderr].into_iter().chain(files).map(|it| content(&it)).collect(),
        };
        // A shell tells of a signal by adding 128 to its number.
        if let Some(signal) = signal_hook::low_level::signal_name(i32::from(status) - 128) {
            bail!("the workload crashed with {signal}{}", quote_of_stderr(&output));
        }
        Ok(TimedRun { seconds: if self.clock == Clock::Cpu { cpu } else { wall }, output })
    }

    pub fn has_verify(&self) -> bool {
        self.workload.verify.is_some()
    }

    /// Runs the user's own check, if there is one, on what the last run has left.
    pub fn verify(&self, variant: &Variant, limit: Duration) -> Result<Option<Agreement>> {
        let Some(verify) = &self.workload.verify else { return Ok(None) };
        let _entered = self.builder.stage.enter(&variant.tree)?;
        let ([input, log], mut shell) = (self.logs(), self.shell(verify, variant, true)?);
        let file = File::create(&log)?;
        shell.stdin(File::open(input)?).stdout(file.try_clone()?).stderr(file);
        let status =
            process::within(limit, || process::run(&mut shell)).context("the budget ended during --verify")??;
        let said = quote_of_stderr(&WorkloadOutput { status, streams: vec![Vec::new(), content(&log)] });
        Ok(Some(match status {
            0 => Agreement::SAME,
            _ => Agreement::differs(format!("--verify exits with status {status}{said}")),
        }))
    }

    fn shell(&self, line: &str, variant: &Variant, compiles: bool) -> Result<std::process::Command> {
        let (stage, mut shell) = (&self.builder.stage, self.builder.command("sh", &variant.recipe, compiles));
        shell.arg("-c").arg(stage.relocation.moved_text(line)).current_dir(stage.path_of(&dunce::canonicalize(".")?));
        Ok(shell)
    }

    fn logs(&self) -> [PathBuf; 2] {
        ["stdout", "stderr"].map(|name| self.builder.stage.scratch.path().join(name))
    }
}

/// The workload does not run the variant, so nothing can be measured.
#[derive(Debug)]
pub struct VariantNotRun(String);

impl std::fmt::Display for VariantNotRun {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl std::error::Error for VariantNotRun {}

/// A file that is missing holds nothing.
fn content(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = File::open(path).and_then(|file| file.take(LONGEST_OUTPUT + 1).read_to_end(&mut bytes));
    if bytes.len() as u64 > LONGEST_OUTPUT { format!("digest {:?}", digest::of_file(path).ok()).into() } else { bytes }
}

/// The last line that a failed run wrote to standard error, worded for the end of a message.
fn quote_of_stderr(output: &WorkloadOutput) -> String {
    let said = String::from_utf8_lossy(&output.streams[1]);
    let last = said.lines().rfind(|line| !line.trim().is_empty()).filter(|_| output.status != 0);
    last.map(|line| format!("; it said `{}`", clipped(line.trim(), LONGEST_QUOTE))).unwrap_or_default()
}

/// The CPU time of all children that have ended.
fn cpu_seconds() -> Result<f64> {
    let usage = getrusage(UsageWho::RUSAGE_CHILDREN)?;
    Ok((usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e6)
}

/// How many of the workload's threads run or wait for a core, if it has any. Other programs do not change that.
fn running_threads() -> Option<usize> {
    let tasks = process::descendants()
        .into_iter()
        .flat_map(|id| crate::workspace::entries(format!("/proc/{id}/task").as_ref()));
    let state = |task: PathBuf| fs::read_to_string(task.join("stat")).ok()?.rsplit_once(") ")?.1.chars().next();
    let states = tasks.filter_map(state).filter(|state| *state != 'Z').collect_vec();
    (!states.is_empty()).then(|| states.iter().filter(|state| **state == 'R').count())
}
