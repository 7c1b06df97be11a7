//! `build`.

use std::ffi::OsString;
use std::fs::File;
use std::path::PathBuf;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::previous_build::PreviousBuild;
use super::report::{self, Destination};
use crate::cli::args::BuildArgs;
use crate::cli::run::Run;
use crate::cli::tell;
use crate::driver::watch::Watch;
use crate::driver::{self, Built, Outcome, WorkFolder, process};
use crate::session::Snapshot;
use crate::session::manifest::{LastBuild, Manifest};
use crate::sources::{real_path, short_path};
use crate::support::wording::one_line;

pub fn run(BuildArgs { site, input, watch, tries, command }: BuildArgs) -> Result<u8> {
    process::stop_on_signals()?;
    let outcome = Run::start(input, |run| {
        if let Some(path) = &run.options.profile {
            File::open(path).with_context(|| format!("cannot use the profile {}", path.display()))?;
        }
        let mut destination = Destination::new(site, run);
        if watch {
            keep_building(run, &command, tries, &mut destination)
        } else {
            build_once(run, &command, tries, &destination).map(|round| round.status)
        }
    });
    // Whatever failed after a signal failed because of it.
    process::stopped().map_or(outcome, Ok)
}

struct Round {
    status: u8,
    /// Those that hold the project's sources.
    source_folders: Vec<PathBuf>,
}

fn keep_building(run: &mut Run, command: &[OsString], tries: bool, destination: &mut Destination) -> Result<u8> {
    let mut watch = Watch::new()?;
    for folder in
        [vec![".".into()], run.options.source_dirs.clone(), driver::watch::configured_sources(command)].concat()
    {
        watch.add(&folder)?;
    }
    let options = run.options.clone();
    for is_first in [true].into_iter().chain(std::iter::repeat(false)) {
        run.options = options.clone();
        match build_once(run, command, tries, destination) {
            Ok(round) => {
                destination.open &= round.status != 0;
                round.source_folders.iter().try_for_each(|folder| watch.add(folder).map(drop))?;
            }
            // A command that cannot give a report at all is not mended by saving a source.
            Err(error) if is_first || process::stopped().is_some() => return Err(error),
            Err(error) => crate::cli::tell_error(&error),
        }
        run.tell_warnings();
        run.options.cache.trim();
        let Some(path) = next_change(&mut watch)? else { break };
        tell(&one_line(&format!("{} changed", short_path(&path).display())));
    }
    Ok(0)
}

/// None on a signal.
fn next_change(watch: &mut Watch) -> Result<Option<PathBuf>> {
    let during = watch.changes_during_build()?;
    if process::stopped().is_some() {
        return Ok(None);
    }
    if during.saved.is_some() {
        return Ok(during.saved);
    }
    for path in during.taken_for_generated {
        let name = short_path(&path).display();
        tell(&one_line(&format!(
            "{name} changes during every build, so it seems generated; if it is yours, save it again"
        )));
    }
    tell("waiting for a source to change; Ctrl-C stops");
    watch.next_change()
}

fn build_once(run: &mut Run, command: &[OsString], tries: bool, destination: &Destination) -> Result<Round> {
    if let Some((root, _)) = Manifest::last_build_here() {
        run.use_cache_of(&WorkFolder { root });
    }
    // Most builds are like the last, so that is read while the compilers run.
    let (outcome, likely_previous) = rayon::join(
        || driver::build(command, &run.options, &run.progress),
        || destination.baseline.is_none().then(|| load_last_build(run)).flatten(),
    );
    run.progress.stage("build");
    let Built { manifest, work, notes } = match outcome? {
        Outcome::Built(built) => *built,
        Outcome::Failed(status) => {
            let what = if process::stopped().is_some() { "was stopped" } else { "failed" };
            tell(&format!("the build {what}, so no report is written"));
            return Ok(Round { status, source_folders: Vec::new() });
        }
    };
    run.use_cache_of(&work);
    let build = manifest.last_build.clone().unwrap_or_default();
    let previous = PreviousBuild::of(&work, &build, &run.options)?;
    let LastBuild { records, source_dir, .. } = build;
    let paths = match manifest.save() {
        Ok(()) => vec![Manifest::path_in(&work.root)],
        Err(error) => {
            tell(&one_line(&format!("{error:#}; later commands will need a PATH")));
            records.clone()
        }
    };
    if let Some(status) = process::stopped() {
        return Ok(Round { status, source_folders: Vec::new() });
    }
    notes.iter().for_each(|note| tell(&one_line(note)));
    if run.options.source_dirs.is_empty() {
        run.options.source_dirs.extend(source_dir);
    }
    let mut snapshot = load_despite_profile(run, &paths)?;
    if !snapshot.analysis.index.looks_optimized() {
        tell(driver::NOT_OPTIMIZED);
    }
    if tries {
        super::trial::after_build(run, &mut snapshot);
        if let Some(status) = process::stopped() {
            return Ok(Round { status, source_folders: Vec::new() });
        }
    }
    let baseline = match &destination.baseline {
        Some(path) => Some(run.load_baseline(path, &snapshot, &paths)?),
        None => {
            let old = likely_previous.filter(|(likely, _)| *likely == previous).map(|(_, old)| old);
            old.or_else(|| previous.load(run.baseline_options()))
        }
    };
    let (written, stored) =
        rayon::join(|| report::write(run, &snapshot, baseline.as_ref(), destination), || previous.store(&snapshot));
    let status = written?;
    if let Err(error) = stored {
        tell(&one_line(&format!("{error:#}; the next build cannot tell what changed")));
    }
    driver::git::exclude(&work.root, &records, destination.default_folder().map(real_path).as_deref());
    Ok(Round { status, source_folders: source_folders(&snapshot, &run.options.source_dirs) })
}

fn load_last_build(run: &Run) -> Option<(PreviousBuild, Snapshot)> {
    let (root, build) = Manifest::last_build_here()?;
    let previous = PreviousBuild::of(&WorkFolder { root }, &build, &run.options).ok()?;
    previous.load(run.baseline_options()).map(|old| (previous, old))
}

/// Every rebuild outdates a profile, and the report is still worth having.
fn load_despite_profile(run: &mut Run, paths: &[PathBuf]) -> Result<Snapshot> {
    let error = match run.load(paths) {
        Ok(snapshot) => return Ok(snapshot),
        Err(error) => error,
    };
    let Some(profile) = run.options.profile.take() else { return Err(error) };
    run.options.filter.min_hotness = None;
    let snapshot = run.load(paths)?;
    let detail = format!("{}; record it again", error.root_cause());
    run.warnings.add(
        "the report has no hotness, because the profile does not fit this build",
        profile.display(),
        None,
        detail,
    );
    Ok(snapshot)
}

fn source_folders(snapshot: &Snapshot, source_dirs: &[PathBuf]) -> Vec<PathBuf> {
    let index = &snapshot.analysis.index;
    let own = index.file_ids().map(|id| &index[id]).filter(|file| !file.is_external());
    let folders = own.filter_map(|file| Some(file.disk_path.as_ref()?.parent()?.to_owned()));
    folders.chain(source_dirs.iter().cloned()).sorted().dedup().collect()
}
