//! `build`.

use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::history::{self, LoadedBuild};
use super::report::{self, Destination};
use crate::cli::args::BuildArgs;
use crate::cli::run::Run;
use crate::cli::tell;
use crate::driver::watch::Watch;
use crate::driver::workload::{self, ChosenProfiler, Profiler};
use crate::driver::{self, BuildCommand, BuildResult, process};
use crate::session::Snapshot;
use crate::sources::{real_path, short_path};
use crate::support::wording::one_line;
use crate::workspace::Workspace;

/// A file that changes during every build is one that the build writes, so the builds in a row have an end.
const MOST_BUILDS_IN_A_ROW: usize = 3;

/// What each turn does.
struct Job<'a> {
    command: BuildCommand<'a>,
    workspace: Workspace,
    /// With its profiler, or why there is none.
    workload: Option<(String, Result<ChosenProfiler, String>)>,
    tries: bool,
    is_watching: bool,
}

pub fn run(BuildArgs { site, input, workload, profiler, watch, tries, command }: BuildArgs) -> Result<u8> {
    process::stop_on_signals()?;
    let mut command = BuildCommand::of(&command)?;
    let workload = workload.map(|workload| (workload, Profiler::choose(profiler)));
    command.profiler = workload.as_ref().and_then(|(_, chosen)| Some(chosen.as_ref().ok()?.profiler));
    let job = Job { workspace: driver::workspace_of(&command)?, command, workload, tries, is_watching: watch };
    let outcome = Run::start(Some(&job.workspace), input, |run| {
        // The flag takes the place of the setting.
        run.options.profile.take_if(|_| job.workload.is_some());
        if let Some(path) = &run.options.profile {
            File::open(path).with_context(|| format!("cannot use the profile {}", path.display()))?;
        }
        let mut destination = Destination::new(site, run);
        destination.has_workload = job.workload.is_some();
        if watch { keep_building(run, &job, &mut destination) } else { build_once(run, &job, &destination, &mut None) }
    });
    // Whatever failed after a signal failed because of it.
    process::stopped().map_or(outcome, Ok)
}

fn keep_building(run: &mut Run, job: &Job<'_>, destination: &mut Destination) -> Result<u8> {
    let (options, mut in_a_row, mut last) = (run.options.clone(), 0, None);
    for turn in 0.. {
        run.options = options.clone();
        run.start_turn();
        let before = Watch::of(&job.workspace);
        match build_once(run, job, destination, &mut last) {
            Ok(status) => destination.open &= status != 0,
            // A command that cannot give a report at all is not mended by saving a source.
            Err(error) if turn == 0 || process::stopped().is_some() => return Err(error),
            Err(error) => crate::cli::tell_error(&error),
        }
        run.tell_warnings();
        run.options.cache.trim();
        let after = Watch::of(&job.workspace);
        in_a_row += 1;
        let saved = before.saved_during_build(&after).filter(|_| in_a_row < MOST_BUILDS_IN_A_ROW);
        let wait = || {
            in_a_row = 0;
            tell("waiting for a source to change; Ctrl-C stops");
            after.next_change()
        };
        let Some(path) = saved.or_else(wait).filter(|_| process::stopped().is_none()) else { break };
        tell(&one_line(&format!("{} changed", short_path(&path).display())));
    }
    Ok(0)
}

/// `last` is what the turn before this one loaded, and gets this turn's build.
fn build_once(run: &mut Run, job: &Job<'_>, destination: &Destination, last: &mut Option<LoadedBuild>) -> Result<u8> {
    let Job { command, workspace, workload, tries, .. } = job;
    let _turn = driver::take_turn(workspace, || tell("waiting for another build in this folder to end"))?;
    let outcome = driver::build(command, workspace, &run.options, &run.progress);
    run.progress.stage("build");
    match outcome? {
        BuildResult::Built(notes) if process::stopped().is_none() => notes.iter().for_each(|note| run.tell_news(note)),
        BuildResult::Built(_) => return Ok(0),
        BuildResult::Failed(status) => {
            let what = if process::stopped().is_some() { "was stopped" } else { "failed" };
            tell(&format!("the build {what}, so no report is written"));
            return Ok(status);
        }
    }
    match workload {
        Some((workload, Ok(ChosenProfiler { profiler, told }))) => {
            tell(told);
            workload::profile(workload, *profiler, command, workspace, workload::Echo::On)?;
            run.progress.stage("run");
        }
        Some((_, Err(why))) => run.warnings.add("the workload was not run", "--run", None, why),
        None => {}
    }
    if let Some(status) = process::stopped() {
        return Ok(status);
    }
    run.enter(workspace)?;
    let mut snapshot = load_despite_profile(run)?;
    if !snapshot.analysis.index.looks_optimized() {
        run.tell_news(driver::NOT_OPTIMIZED);
    }
    if *tries {
        super::trial::after_build(run, &mut snapshot);
        if let Some(status) = process::stopped() {
            return Ok(status);
        }
    }
    let build = run.last_build.clone().unwrap_or_default();
    let report = || {
        let earlier = match last.take().and_then(|last| last.into_previous_of(&build, &snapshot)) {
            Some(earlier) => Ok(earlier),
            None => destination.earlier_build(run, &snapshot, &[])?,
        };
        let no_news = if build.is_repeat { Some("no changes") } else { earlier.as_ref().err().copied() };
        report::write(run, &snapshot, earlier.as_ref().ok(), destination, no_news)
    };
    let (status, stored) = rayon::join(report, || history::store(workspace, &build, &snapshot));
    if let Err(error) = stored {
        tell(&one_line(&format!("{error:#}; the next build cannot tell what changed")));
    }
    let status = status?;
    let records: Vec<PathBuf> = snapshot.reading.contents.files.iter().map(|file| real_path(&file.path)).collect();
    driver::git::exclude(&workspace.root, &records, destination.default_folder().map(real_path).as_deref());
    if job.is_watching && destination.baseline.is_none() {
        *last = LoadedBuild::of(&build, snapshot);
    }
    Ok(status)
}

/// Every rebuild outdates a profile, and the report is still worth having.
fn load_despite_profile(run: &mut Run) -> Result<Snapshot> {
    let error = match run.load(&[]) {
        Ok(snapshot) => return Ok(snapshot),
        Err(error) => error,
    };
    let Some(profile) = run.options.profile.take() else { return Err(error) };
    run.options.filter.min_hotness = None;
    let snapshot = run.load(&[])?;
    let detail = format!("{}; record it again", error.root_cause());
    run.warnings.add(
        "the report has no hotness, because the profile does not fit this build",
        profile.display(),
        None,
        detail,
    );
    Ok(snapshot)
}
