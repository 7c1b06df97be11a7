//! Runs the user's workload under a profiler, and keeps the profile with the build.

mod callgrind;
mod perf;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use foldhash::HashSet;
use itertools::Itertools;

use super::{BUILDING_VARIABLE, BuildCommand, cargo, native, process};
use crate::program::recording::{Recording, Rounder};
use crate::records::is_object;
use crate::sources::real_path;
use crate::support::warnings::Warnings;
use crate::support::wording::{grouped, some_of};
use crate::workspace::manifest::{Build, KeptProfile, Manifest};
use crate::workspace::{Stamp, Workspace, replace_file};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Profiler {
    /// Samples the time, where the system allows it
    Perf,
    /// Counts instructions on any machine, and is many times slower
    Callgrind,
}

/// What `try --run` is to time.
pub struct Workload {
    pub command: String,
    /// The user's own check of a run.
    pub verify: Option<String>,
    pub budget: Duration,
}

/// Whether the workload has our own input and output.
#[derive(Clone, Copy, PartialEq)]
pub enum Echo {
    On,
    Off,
}

pub struct ChosenProfiler {
    pub profiler: Profiler,
    /// The line that tells the user which it is, and why.
    pub told: String,
}

/// How a run ended, and what it recorded.
struct ProfiledRun {
    status: u8,
    recording: Recording,
}

impl Profiler {
    /// The profiler that was asked for, or else the best that works here. The error says what to install.
    pub fn choose(wanted: Option<Self>) -> Result<ChosenProfiler, String> {
        const INSTALL_PERF: &str = "install perf (the package linux-perf or linux-tools)";
        let hindrance = match wanted {
            Some(Self::Callgrind) => "",
            _ => match *perf::BUFFER {
                Ok(_) => {
                    return Ok(ChosenProfiler {
                        profiler: Self::Perf,
                        told: "profiling the workload with perf".to_owned(),
                    });
                }
                Err(why) if wanted.is_some() => return Err(format!("{why}; {INSTALL_PERF}, or leave out --profiler")),
                Err(why) => &format!("{why}; "),
            },
        };
        if callgrind::version().is_none() {
            return Err(format!("{hindrance}Valgrind is missing; install valgrind, or {INSTALL_PERF}"));
        }
        let told = "profiling the workload with Callgrind, which counts instructions and is many times slower";
        Ok(ChosenProfiler { profiler: Self::Callgrind, told: format!("{hindrance}{told}") })
    }

    /// Whether a profile of this build would be taken by a Valgrind that cannot read clang's DWARF 5. This matters
    /// without `--run` too, since make would not compile the objects again for a later one.
    pub fn needs_dwarf_4(chosen: Option<Self>) -> bool {
        chosen != Some(Self::Perf) && callgrind::lacks_dwarf_5() && (chosen.is_some() || !perf::may_count())
    }

    fn name(self) -> &'static str {
        match self {
            Self::Perf => "perf",
            Self::Callgrind => "Callgrind",
        }
    }

    /// With fewer samples in the build's programs than the first number, a profile is worse than none. With fewer than
    /// the second it is chance, or start-up.
    fn fewest_samples(self) -> (u64, u64) {
        match self {
            Self::Perf => (20, 200),
            Self::Callgrind => (1, 1_000_000),
        }
    }
}

/// `workload` is a shell command. What goes wrong with it is kept too, for each command that uses the profile to tell.
pub fn profile(
    workload: &str,
    profiler: Profiler,
    command: &BuildCommand<'_>,
    workspace: &Workspace,
    echo: Echo,
) -> Result<()> {
    let mut manifest = Manifest::read(workspace)?;
    let build = manifest.builds.last_mut().context("there is no build to profile")?;
    let mut kept = KeptProfile { content: build.content, profiler: profiler.name().to_owned(), ..Default::default() };
    let outcome = run(workload, profiler, command, workspace, build, echo, &mut kept.faults);
    if process::stopped().is_some() {
        return Ok(());
    }
    match outcome {
        Ok(ProfiledRun { status, mut recording }) => {
            kept.faults.extend((status != 0).then(|| format!("the workload exited with status {status}")));
            let folders =
                if command.is_cargo() { cargo::folders_of(build) } else { folders_of(build, command, workspace) };
            kept.programs = programs_of_build(&recording, build, &folders);
            if judge(&recording, profiler, command, &mut kept) {
                drop_foreign_code(&mut recording, &kept);
                let path = workspace.folder("profiles")?.join(format!("{:016x}", build.series));
                replace_file(&path, &postcard::to_allocvec(&recording)?)?;
                kept.file = Stamp::of(&path);
            }
        }
        Err(error) => kept.faults.push(format!("the workload could not be profiled: {error:#}")),
    }
    build.profile = Some(kept);
    manifest.save(workspace)
}

fn run(
    workload: &str,
    profiler: Profiler,
    command: &BuildCommand<'_>,
    workspace: &Workspace,
    build: &Build,
    echo: Echo,
    faults: &mut Vec<String>,
) -> Result<ProfiledRun> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let mut process = Command::new(if profiler == Profiler::Perf { "sh" } else { "valgrind" });
    process.env(BUILDING_VARIABLE, &workspace.root);
    if echo == Echo::Off {
        process.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    }
    let _links =
        command.is_cargo().then(|| cargo::lead_to_build(&mut process, command, workspace, build)).transpose()?;
    let mut warnings = Warnings::default();
    let run = match profiler {
        Profiler::Perf => perf::run(process, workload, scratch.path(), &mut warnings),
        Profiler::Callgrind => callgrind::run(process, workload, scratch.path(), &mut warnings),
    };
    faults.extend(warnings.summary(1));
    run
}

/// Where a program that optlens did not see linked may be made of the build's objects. Its code is held against
/// theirs when it is read.
fn folders_of(build: &Build, command: &BuildCommand<'_>, workspace: &Workspace) -> Vec<PathBuf> {
    let folders = native::output_folders(command.args).into_iter().chain([workspace.root.clone()]);
    folders.filter(|_| build.outputs.iter().any(|output| is_object(output))).collect()
}

fn programs_of_build(recording: &Recording, build: &Build, folders: &[PathBuf]) -> Vec<(usize, Stamp)> {
    let size = |path: &Path| path.metadata().ok().map(|metadata| metadata.len());
    let program = |path: &Path| {
        // It may be a copy, such as Cargo makes.
        let made = build.programs.iter().find(|it| size(&it.path) == size(path) && it.matches(path) && it.is_same());
        let is_near = folders.iter().any(|folder| real_path(path).starts_with(folder));
        made.cloned().or_else(|| is_near.then(|| Stamp::of(&real_path(path)))?)
    };
    let objects = recording.objects.iter().enumerate().filter(|(_, object)| object.is_file());
    objects.filter_map(|(number, object)| Some((number, program(&object.path)?))).collect()
}

/// Whether the recording is of use. Adds what is wrong with it to the faults.
fn judge(recording: &Recording, profiler: Profiler, command: &BuildCommand<'_>, kept: &mut KeptProfile) -> bool {
    if kept.programs.is_empty() {
        let processes = recording.stacks.iter().map(|stack| recording.names[stack.process].clone());
        let others = processes.filter(|name| name != "sh" && !name.starts_with("perf")).unique().collect_vec();
        let only = if others.is_empty() { String::new() } else { format!(", only {}", some_of(&others)) };
        let hint = if command.is_cargo() { "; `cargo run` needs the build's flags, such as `--release`" } else { "" };
        kept.faults
            .push(format!("the workload ran no program that this build made{only}, so there is no profile{hint}"));
        return false;
    }
    let own: HashSet<usize> = kept.programs.iter().map(|(object, _)| *object).collect();
    let is_own = |point: &u32| own.contains(&recording.points[*point as usize].object);
    let events: u64 = recording.stacks.iter().filter(|it| it.points.iter().any(is_own)).map(|it| it.events).sum();
    let samples = Rounder::new(recording.total).samples_for(events);
    let (fewest_to_use, fewest_to_trust) = profiler.fewest_samples();
    if samples < fewest_to_trust {
        let unused = if samples < fewest_to_use { ", so there is no profile" } else { "" };
        let found = format!("{} {} in the build's programs", grouped(samples), recording.unit.plural());
        kept.faults.push(format!("the workload is too short to rank by ({found}){unused}; give it a second of work"));
    }
    samples >= fewest_to_use
}

/// Drops the hits of programs outside the build, since later commands open each object that has hits. The stacks
/// still name those programs.
fn drop_foreign_code(recording: &mut Recording, kept: &KeptProfile) {
    for (number, object) in recording.objects.iter_mut().enumerate() {
        object.lines.clear();
        if kept.programs.iter().all(|(own, _)| *own != number) {
            object.hits.clear();
        }
    }
}
