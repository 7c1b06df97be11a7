//! `try`, and the trials of `build --try`.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};

use super::misses::MissChoice;
use crate::analysis::diff::Comparison;
use crate::analysis::trials::size_text;
use crate::analysis::{Filter, View};
use crate::cli::args::Records;
use crate::cli::run::Run;
use crate::cli::source_line::SourceLine;
use crate::cli::{print, tell};
use crate::driver::process;
use crate::driver::trial::TrialRunner;
use crate::driver::workload::Workload;
use crate::report::text::{changes, trials};
use crate::session::Snapshot;
use crate::support::wording::{counted, one_line};

const USUAL_BUDGET: u64 = 600;
/// A year, so that no sum of times overflows.
const MOST_SECONDS: u64 = 365 * 24 * 3600;
const USUAL_SECONDS: u64 = 300;
const NOTHING_TO_TRY: &str = "no miss here has a change that optlens can try; `optlens list --findings` has the advice";

#[derive(Args)]
pub struct TryArgs {
    /// Try the first N misses that a flag or a small edit may mend [default: 10]
    #[arg(long, value_name = "N", group = "choice", value_parser = clap::value_parser!(u32).range(1..))]
    top: Option<u32>,
    /// Try every miss in the project's code
    #[arg(long, group = "choice")]
    all: bool,
    /// Try the misses on this line
    #[arg(long, value_name = "FILE:LINE", group = "choice")]
    at: Option<SourceLine>,
    /// Build each promising change in a copy, time this shell command with it, and combine what is faster
    #[arg(long = "run", value_name = "COMMAND")]
    workload: Option<String>,
    /// Judge each change by this shell command's exit status, and not by the output. It reads the workload's output
    #[arg(long, value_name = "COMMAND", requires = "workload")]
    verify: Option<String>,
    /// End the search within this time
    #[arg(long, value_name = "SECONDS", requires = "workload", default_value_t = USUAL_BUDGET, value_parser = clap::value_parser!(u64).range(1..=MOST_SECONDS))]
    budget: u64,
    /// Stop a compile that takes longer than this
    #[arg(long, value_name = "SECONDS", default_value_t = USUAL_SECONDS, value_parser = clap::value_parser!(u64).range(1..))]
    time_limit: u64,
    /// How to print the results
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    records: Records,
    /// Compiler flags to try in place of the advice. Without --top, --all or --at, the result is a diff of the build
    #[arg(last = true, value_name = "FLAG")]
    flags: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    Text,
    Jsonl,
}

pub fn run(args: TryArgs) -> Result<u8> {
    process::stop_on_signals()?;
    let TryArgs { top, all, at, workload, verify, budget, time_limit, format, records, flags } = args;
    let time_limit = Duration::from_secs(time_limit);
    let is_for_whole_build = top.is_none() && !all && at.is_none() && !flags.is_empty();
    let choice = at.map_or(if all { MissChoice::All } else { MissChoice::Top(top) }, MissChoice::At);
    let outcome = Run::reading(&records.paths, records.input, |run| {
        ensure!(!run.options.no_code, "a trial is judged by its machine code, so it cannot work with --no-code");
        if let Some(command) = workload {
            ensure!(
                is_for_whole_build || flags.is_empty(),
                "with --run, your flags are for the whole build; leave out --top, --all and --at"
            );
            let workload = Workload { command, verify, budget: Duration::from_secs(budget) };
            #[cfg(target_os = "linux")]
            return super::measure::run(run, &workload, &choice, &flags, time_limit, format);
            #[cfg(not(target_os = "linux"))]
            anyhow::bail!("`{}` cannot be measured here: --run needs Linux", workload.command);
        }
        // Earlier results would reorder the misses, and a second run would try others.
        let snapshot = run.load_untried(&records.paths)?;
        let view = &snapshot.view(&run.options.filter);
        let runner = || TrialRunner::new(&snapshot, &run.options, time_limit, &run.progress);
        if is_for_whole_build {
            return compare(&runner()?, view, &run.options.filter, &flags, format);
        }
        let misses = choice.misses(view, &flags, false)?;
        misses.passed_over.iter().for_each(|line| tell(&one_line(line)));
        if misses.chosen.is_empty() {
            tell(NOTHING_TO_TRY);
            return Ok(0);
        }
        let tried = runner()?.try_findings(view, &misses.chosen, &flags)?;
        tried.notes.iter().for_each(|note| tell(&one_line(note)));
        print(|out| match format {
            Format::Text => trials::text(view, &tried.findings, &tried.patches, out),
            Format::Jsonl => trials::jsonl(view, &tried.findings, &tried.patches, out),
        })?;
        Ok(0)
    });
    // Whatever failed after a signal failed because of it.
    process::stopped().map_or(outcome, Ok)
}

/// Tries the top misses of a build that was just made. The report is worth having even if that fails.
pub fn after_build(run: &Run, snapshot: &mut Snapshot) {
    let view = snapshot.view(&run.options.filter);
    let findings = MissChoice::Top(None).misses(&view, &[], false).map(|misses| misses.chosen).unwrap_or_default();
    let runner = || TrialRunner::new(snapshot, &run.options, Duration::from_secs(USUAL_SECONDS), &run.progress);
    if findings.is_empty() {
        return tell(NOTHING_TO_TRY);
    }
    match runner().and_then(|runner| runner.try_findings(&view, &findings, &[])) {
        Ok(tried) => tried.notes.iter().chain([&trials::summary(&tried.findings)]).for_each(|it| tell(&one_line(it))),
        Err(error) => tell(&one_line(&format!("{error:#}"))),
    }
    snapshot.add_trials();
}

fn compare(runner: &TrialRunner<'_>, view: &View<'_>, filter: &Filter, flags: &[String], format: Format) -> Result<u8> {
    let trial = runner.try_flags(view, flags)?;
    trial.notes.iter().for_each(|note| tell(&one_line(note)));
    // A profile does not fit the new code. The filter on hotness has chosen the units.
    let filter = Filter { min_hotness: None, ..filter.clone() };
    let [old, new] = [&trial.before, &trial.after].map(|analysis| View::new(analysis, &filter));
    let comparison = Comparison::of(&old, &new);
    let subject = format!("the code of {}", counted(trial.unit_count, "unit"));
    let size = size_text(&subject, trial.code_bytes_before, trial.code_bytes_after);
    print(|out: &mut dyn Write| match format {
        Format::Jsonl => changes::jsonl(&comparison, out),
        Format::Text => {
            changes::text(&comparison, out)?;
            writeln!(out, "With {}, {size}.", one_line(&flags.join(" ")))
        }
    })?;
    Ok(0)
}
