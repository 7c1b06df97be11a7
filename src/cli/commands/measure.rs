//! `try --run`.

use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::misses::MissChoice;
use super::trial::Format;
use crate::cli::run::Run;
use crate::cli::{print, tell};
use crate::driver::measure::{Builder, Log, Project, Search};
use crate::driver::trial::{TrialRunner, Tried};
use crate::driver::{self, workload::Workload};
use crate::report::text::measured;
use crate::session::trials::{MEASUREMENTS_FILE, StoredMeasurements};
use crate::sources::short_path;
use crate::workspace::{PATCHES_FOLDER, replace_file};

/// `time_limit` is that of one trial compile.
pub fn run(
    run: &mut Run,
    workload: &Workload,
    choice: &MissChoice,
    flags: &[String],
    time_limit: Duration,
    format: Format,
) -> Result<u8> {
    let workspace = run.options.workspace.clone();
    let workspace = workspace.context(
        "--run builds the last build again, so it takes no PATH; run `optlens build -- YOUR BUILD COMMAND` first",
    )?;
    let _turn = driver::take_turn(&workspace, || tell("waiting for another build in this folder to end"))?;
    let log = Log::new(&workspace, &tell)?;
    let mut snapshot = run.load_untried(&[])?;
    if let Some(edited) = snapshot.reading.contents.edited.first() {
        bail!("{} has changed since the build; run `optlens build` again", short_path(edited).display());
    }
    let project = Project::of(&workspace)?;
    let builder = Builder::new(&project)?;
    let search = Search::start(&builder, workload, &log)?;
    if snapshot.analysis.heat.whole_run.is_none() && flags.is_empty() {
        search.profile(&workload.command)?;
        // The second load tells all that still holds.
        run.warnings = Default::default();
        snapshot = run.load_untried(&[])?;
    }

    let (view, mut tried) = (&snapshot.view(&run.options.filter), Tried::default());
    if flags.is_empty() {
        let misses = choice.misses(view, &[], true)?;
        misses.passed_over.iter().for_each(|line| log.say(line));
        if !misses.chosen.is_empty() {
            log.say("compiling the fixes of the hot findings");
            let mut runner = TrialRunner::new(&snapshot, &run.options, time_limit, &run.progress)?;
            runner.deadline = Some(search.deadline_of_trials());
            // The settings are worth measuring even so.
            tried = runner
                .try_findings(view, &misses.chosen, &[])
                .inspect_err(|error| log.say(&format!("{error:#}")))
                .unwrap_or_default();
            tried.notes.iter().for_each(|note| log.say(note));
        }
    }
    let (measurements, notes) = search.run(view, &tried, flags)?;
    run.progress.stage("measure");
    let stored = StoredMeasurements { build: snapshot.build_digest(), measurements };
    if flags.is_empty() {
        replace_file(&workspace.path(MEASUREMENTS_FILE), &serde_json::to_vec(&stored)?)?;
    }
    print(|out| match format {
        Format::Text => measured::text(view, &tried.findings, &stored.measurements, out),
        Format::Jsonl => {
            measured::jsonl(view, &tried.findings, &stored.measurements, &workspace.path(PATCHES_FOLDER), out)
        }
    })?;
    notes.iter().for_each(|note| tell(&crate::support::wording::one_line(note)));
    Ok(0)
}
