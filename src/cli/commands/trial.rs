//! `try`, and the trials of `build --try`.

use std::io::Write;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::{Args, ValueEnum};

use crate::analysis::diff::Comparison;
use crate::analysis::findings::{Finding, Verdict};
use crate::analysis::reasons::Reason;
use crate::analysis::trials::size_text;
use crate::analysis::{Filter, View};
use crate::cli::args::Records;
use crate::cli::run::Run;
use crate::cli::source_line::SourceLine;
use crate::cli::{print, tell};
use crate::driver::process;
use crate::driver::trial::{Lab, can_try};
use crate::report::text::{changes, trials};
use crate::session::Snapshot;
use crate::support::wording::{counted, one_line};

const USUAL_COUNT: usize = 10;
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
enum Format {
    Text,
    Jsonl,
}

pub fn run(args: TryArgs) -> Result<u8> {
    process::stop_on_signals()?;
    let TryArgs { top, all, at, time_limit, format, records, flags } = args;
    let time_limit = Duration::from_secs(time_limit);
    let outcome = Run::reading(&records.paths, records.input, |run| {
        ensure!(!run.options.no_code, "a trial is judged by its machine code, so it cannot work with --no-code");
        // Earlier results would reorder the misses, and a second run would try others.
        let snapshot = run.load_untried(&records.paths)?;
        let view = &snapshot.view(&run.options.filter);
        let lab = || Lab::new(&snapshot, &run.options, time_limit, &run.progress);
        let findings = match &at {
            Some(at) => misses_at(view, at, &flags)?,
            None if all => all_misses(view, &flags),
            None if top.is_none() && !flags.is_empty() => {
                return compare(&lab()?, view, &run.options.filter, &flags, format);
            }
            None => top_misses(view, top.map_or(USUAL_COUNT, |count| count as usize), &flags),
        };
        if findings.is_empty() {
            tell(NOTHING_TO_TRY);
            return Ok(0);
        }
        let tried = lab()?.try_findings(view, &findings, &flags)?;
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
    let findings = top_misses(&view, USUAL_COUNT, &[]);
    let lab = || Lab::new(snapshot, &run.options, Duration::from_secs(USUAL_SECONDS), &run.progress);
    if findings.is_empty() {
        return tell(NOTHING_TO_TRY);
    }
    match lab().and_then(|lab| lab.try_findings(&view, &findings, &[])) {
        Ok(tried) => tried.notes.iter().chain([&trials::summary(&tried.findings)]).for_each(|it| tell(&one_line(it))),
        Err(error) => tell(&one_line(&format!("{error:#}"))),
    }
    snapshot.add_trials();
}

fn top_misses<'a>(view: &View<'a>, count: usize, flags: &[String]) -> Vec<&'a Finding> {
    let entries = view.entries().into_iter().filter(|entry| entry.is_actionable);
    entries.map(|entry| entry.finding).filter(|finding| can_try(view, finding, flags)).take(count).collect()
}

/// In rank order.
fn listed<'a>(view: &View<'a>) -> impl Iterator<Item = &'a Finding> {
    view.entries().into_iter().flat_map(|entry| entry.places())
}

fn all_misses<'a>(view: &View<'a>, flags: &[String]) -> Vec<&'a Finding> {
    listed(view).filter(|finding| view.index.is_in_project(finding.location) && can_try(view, finding, flags)).collect()
}

fn misses_at<'a>(view: &View<'a>, at: &SourceLine, flags: &[String]) -> Result<Vec<&'a Finding>> {
    let lines = at.resolve(&view.index)?;
    let is_miss_here = |it: &&Finding| it.verdict != Verdict::Done && lines.contains(&it.location.whole_line());
    let (tried, others): (Vec<_>, Vec<_>) = listed(view).filter(is_miss_here).partition(|it| can_try(view, it, flags));
    match others.first() {
        _ if !tried.is_empty() => Ok(tried),
        Some(miss) => {
            let reason = view.reason(miss.lead()).unwrap_or(Reason::Unknown).as_str();
            bail!("no flag or small edit can be tried on the miss at {at}; `optlens explain {reason}` tells what helps")
        }
        None => bail!("there is no miss at {at}; `optlens list --findings` gives the lines"),
    }
}

fn compare(lab: &Lab<'_>, view: &View<'_>, filter: &Filter, flags: &[String], format: Format) -> Result<u8> {
    let trial = lab.try_flags(view, flags)?;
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
