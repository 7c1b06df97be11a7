//! `optlens try --run`: builds the project again with each change, runs the workload in it, and combines what helps.

mod builder;
mod candidates;
mod cargo_settings;
mod instructions;
mod output;
mod plan;
mod project;
mod recipe;
mod relocation;
mod rounds;
mod runner;
mod search;
mod stage;
mod statistics;
mod training;

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Write;
use std::rc::Rc;
use std::time::Instant;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use super::recompile::{process_for, without_launchers};
use super::trial::{Tried, has_lto};
use super::workload::{self, Profiler, Workload};
use super::{BuildCommand, code, process, sandbox};
use crate::analysis::View;
use crate::analysis::measured::{Measured, Measurements, Step};
use crate::sources::{CompileCommand, short_path};
use crate::support::wording::{counted, one_line, some_of};
use crate::workspace::{PATCHES_FOLDER, Workspace};
pub use builder::Builder;
use builder::Variant;
pub use project::Project;
use recipe::Recipe;
use rounds::Rounds;
use runner::{Clock, Runner};
pub use search::Search;
use training::Training;

const LOG_FILE: &str = "try.log";
/// Of the budget, the most that profiling may take, and the most for the trial compiles.
const PREPARATION_BUDGET_DIVISOR: u32 = 5;

/// Tells progress to the user, and to a file.
pub struct Log<'a> {
    tell: &'a dyn Fn(&str),
    file: File,
    start: Instant,
}

impl<'a> Log<'a> {
    pub fn new(workspace: &Workspace, tell: &'a dyn Fn(&str)) -> Result<Self> {
        let path = workspace.path(LOG_FILE);
        let _ = fs::remove_file(&path);
        let file = File::create_new(&path).with_context(|| format!("cannot write {}", path.display()))?;
        tell(&format!("progress is also in {}", short_path(&path).display()));
        Ok(Self { tell, file, start: Instant::now() })
    }

    pub fn say(&self, line: &str) {
        let line = format!("[{:>3} s] {}", self.start.elapsed().as_secs(), one_line(line));
        // A full disk is no reason to lose the measurements.
        let _ = writeln!(&self.file, "{line}");
        (self.tell)(&line);
    }
}

impl<'a> Search<'a> {
    /// Builds the unchanged project in a copy, and runs the workload there.
    pub fn start(builder: &'a Builder<'a>, workload: &'a Workload, log: &'a Log<'a>) -> Result<Self> {
        sandbox::ensure_available()?;
        let (stage, deadline) = (&builder.stage, log.start + workload.budget);
        let build = || {
            let (tree, start) = (stage.duplicate(&stage.pristine, false)?, Instant::now());
            let base = builder.build(tree, &Recipe::default(), deadline.saturating_duration_since(start))?;
            anyhow::Ok((base, start.elapsed()))
        };
        log.say("building the unchanged project in a copy");
        let built = build().or_else(|_| {
            builder.is_parallel.set(false);
            build()
        });
        let built = built.context("the build fails in a copy of the project, where it can write nowhere else");
        let started = built.and_then(|(base, build_time)| {
            log.say("running the workload");
            let (runner, expected) = Runner::new(builder, workload, &base, deadline)?;
            let (rounds, base, budget) = (Rounds { runner, expected, deadline }, Rc::new(base), workload.budget);
            Ok(Self { builder, rounds, log, base, kept: Vec::new(), build_time, budget, controls: Vec::new() })
        });
        if started.is_err() && Instant::now() >= deadline {
            bail!("the budget ended before the project was built and run as it is; give a larger --budget");
        }
        started.map_err(|error| anyhow::anyhow!(stage.relocation.restored(&format!("{error:#}"))))
    }

    /// Profiles the workload in the user's own build, as `build --run` would.
    pub fn profile(&self, workload: &str) -> Result<()> {
        let project = self.builder.project;
        let choice = match Profiler::choose(None) {
            Ok(choice) => choice,
            Err(why) => {
                self.log.say(&format!("there is no profile: {why}"));
                return Ok(());
            }
        };
        self.log.say(&choice.told);
        let words = project.build.invocation.words.iter().map(OsString::from).collect_vec();
        let command = BuildCommand::of(&words)?;
        let profile =
            || workload::profile(workload, choice.profiler, &command, &project.workspace, workload::Echo::Off);
        process::within(self.budget / PREPARATION_BUDGET_DIVISOR, profile).unwrap_or(Ok(()))
    }

    pub fn deadline_of_trials(&self) -> Instant {
        Instant::now() + (self.budget / PREPARATION_BUDGET_DIVISOR).min(self.rounds.time_left())
    }

    /// Measures `flags`, or without them the settings and what `tried` says mends. Also returns notes for the user.
    pub fn run(mut self, view: &View<'_>, tried: &Tried<'_>, flags: &[String]) -> Result<(Measurements, Vec<String>)> {
        let project = self.builder.project;
        let mut changes =
            if flags.is_empty() { candidates::all(project, view, tried) } else { vec![candidates::of_flags(flags)] };
        self.survey(&mut changes)?;
        let plan = self.plan(&mut changes, flags.is_empty())?;
        changes.sort_by(Measured::best_first);
        for change in changes.iter_mut().filter(|change| change.helps()) {
            change.steps = instructions::steps(project, &change.flags);
            let training = Training(project);
            change.steps.extend(training.flags_to_record(&change.flags).map(|_| training.step(false)));
            let apply = change.patch.as_ref().map(|patch| patch.apply_command(&project.workspace.path(PATCHES_FOLDER)));
            change.steps.extend(apply.map(|command| Step { text: "Run".to_owned(), lines: vec![command] }));
        }
        self.log.say("done");
        let edited = changes.iter().filter_map(|change| Some(change.patch.as_ref()?.source.clone())).unique().collect();
        Ok((Measurements { changes, plan, method: self.method(), edited }, self.notes()))
    }

    fn method(&self) -> String {
        let runner = &self.rounds.runner;
        let clock = match runner.clock {
            Clock::Cpu => "CPU time",
            Clock::Wall => "wall time, since it waits or has threads",
        };
        let ratios = self.controls.iter().map(|control| control.ratio).minmax_by(f64::total_cmp).into_option();
        let controls = ratios.map(|(low, high)| format!(" Unchanged copies measured {low:.2}× to {high:.2}×."));
        let seconds = runner.usual_time.as_secs_f64();
        format!(
            "A run takes {seconds:.2} s, and is timed by {clock}. Intervals are 95%.{}",
            controls.unwrap_or_default()
        )
    }

    fn notes(&self) -> Vec<String> {
        let (Rounds { runner, expected, .. }, mut notes) = (&self.rounds, Vec::new());
        if expected.status != 0 {
            notes.push(format!("The workload exits with status {}, also without any change.", expected.status));
        }
        if !runner.has_verify() && !expected.verifies_anything() {
            notes.push(
                "Nothing was verified but the exit status, since the workload prints and writes nothing that is the same \
                 in every run. Make it print its result, or add --verify."
                    .to_owned(),
            );
        } else if !runner.has_verify() && !expected.left_out().is_empty() {
            let left_out = self.builder.stage.relocation.restored(&some_of(&expected.left_out()));
            notes.push(format!(
                "What differs between runs of the unchanged program was not compared, such as {left_out}."
            ));
        }
        let unlike = units_unlike_users(self.builder.project, &self.base);
        if !unlike.is_empty() {
            notes.push(format!(
                "The copy has other code than your build in {} ({}). Variables that the build reads may differ, or make \
                 may have missed a change; `make -B` mends that.",
                counted(unlike.len(), "unit"),
                some_of(&unlike)
            ));
        }
        notes
    }
}

/// The units whose code in `base` differs from the user's own. Only objects without LTO can be compared.
fn units_unlike_users(project: &Project, base: &Variant) -> Vec<String> {
    let is_plain = |command: &CompileCommand| command.has("-c") && !has_lto(command);
    let units =
        project.units.iter().filter(|unit| unit.command.as_ref().is_some_and(is_plain) && unit.output.is_file());
    let unlike = units.filter(|unit| !code::have_same_code(&unit.output, &base.tree.path_of(&unit.output)));
    unlike.map(|unit| short_path(&unit.output).display().to_string()).collect()
}

/// What the compiler of `command` answers to `args`.
fn ask(command: &CompileCommand, args: &[&str]) -> Option<String> {
    let mut compiler = process_for(command, without_launchers(&command.words).first()?);
    let output = process::output(compiler.args(args)).ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim_end().to_owned())
}
