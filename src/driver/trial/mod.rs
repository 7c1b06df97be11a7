//! `optlens try`: compiles units again with a change, and reads the code that comes out.

mod change;
mod compile;
mod crates;
pub mod edit;
mod edited_tree;
mod in_unit;
mod judge;
mod store;
mod units;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use foldhash::HashSet;
use rayon::prelude::*;

use super::{process, sandbox};
use crate::analysis::findings::Finding;
use crate::analysis::trials::Trial;
use crate::analysis::{Analysis, View};
use crate::session::{InputOptions, Snapshot};
use crate::sources::{SystemCode, short_path};
use crate::support::progress::Progress;
use crate::support::wording::{counted, some_of};
use crate::workspace::Workspace;
use change::TrialChange;
pub use compile::has_lto;
use compile::{TrialCompiler, TrialObject};
use in_unit::Miss;
use judge::TrackedMiss;
use store::PatchFile;
use units::{HOW_TO_GET_COMMANDS, TrialUnit, TrialUnits};

const LTO_NOTE: &str = "The build uses link-time optimization, and a trial compiles one unit without it. \
    So it cannot show inlining between units, or what the linker's optimizer makes of the change.";

/// A loaded build, ready for trials.
pub struct TrialRunner<'a> {
    units: TrialUnits,
    /// The files that a patch may quote.
    published: HashSet<PathBuf>,
    system: SystemCode,
    workspace: Workspace,
    options: &'a InputOptions,
    time_limit: Duration,
    /// No compile goes on past this time.
    pub deadline: Option<Instant>,
    progress: &'a Progress,
}

#[derive(Default)]
pub struct Tried<'a> {
    /// Each finding with its trials, in the order in which the findings were asked for.
    pub findings: Vec<(&'a Finding, Vec<Trial>)>,
    /// The folder that holds the patches.
    pub patches: PathBuf,
    /// What could not be tried, and why.
    pub notes: Vec<String>,
}

/// Some units, compiled without and with the flags.
pub struct FlagTrial {
    pub before: Analysis,
    pub after: Analysis,
    pub unit_count: usize,
    pub code_bytes_before: u64,
    pub code_bytes_after: u64,
    pub notes: Vec<String>,
}

/// Whether a trial can judge the finding, and has a change to make: `flags`, or without them a fix of its reason.
pub fn can_try(analysis: &Analysis, finding: &Finding, flags: &[String]) -> bool {
    TrackedMiss::can_be(finding) && !changes_for(analysis, finding, flags).is_empty()
}

fn changes_for(analysis: &Analysis, finding: &Finding, flags: &[String]) -> Vec<TrialChange> {
    match flags {
        [] => TrialChange::default().extended(analysis, finding, finding.lead()),
        _ => vec![TrialChange::of_flags(flags)],
    }
}

impl<'a> TrialRunner<'a> {
    pub fn new(
        snapshot: &Snapshot,
        options: &'a InputOptions,
        time_limit: Duration,
        progress: &'a Progress,
    ) -> Result<Self> {
        sandbox::ensure_available()?;
        let units = TrialUnits::of(snapshot);
        ensure!(!units.all.is_empty(), "no compile command is known for these records; {HOW_TO_GET_COMMANDS}");
        let published = snapshot.published_files();
        Ok(Self {
            workspace: Workspace::create(&snapshot.workspace().root)?,
            units,
            published,
            system: snapshot.locator.system.clone(),
            options,
            time_limit,
            deadline: None,
            progress,
        })
    }

    fn time_limit(&self) -> Duration {
        self.deadline.map_or(self.time_limit, |end| end.saturating_duration_since(Instant::now()).min(self.time_limit))
    }

    fn compiler(&self, compiles: usize) -> Result<TrialCompiler<'_>> {
        let (scratch, bar) = (self.workspace.folder("trials")?, self.progress.bar("Trying changes", compiles as u64));
        Ok(TrialCompiler { lab: self, scratch, bar })
    }

    /// Tries each fix that fits each finding, or `flags` in their place. The results of fixes are stored.
    pub fn try_findings<'f>(&self, view: &View<'_>, findings: &[&'f Finding], flags: &[String]) -> Result<Tried<'f>> {
        let place = |position: usize| {
            let at = findings[position].location;
            format!("{}:{}", view.index[at.file].shown_name(), at.line)
        };
        let unit_of_finding = self.units.of_findings(view, findings);
        let mut by_unit: BTreeMap<usize, Vec<Miss<'_>>> = BTreeMap::new();
        let (mut without_command, mut redundant) = (Vec::new(), Vec::new());
        for (position, (finding, found)) in findings.iter().zip(&unit_of_finding).enumerate() {
            let Some((unit, _)) = found else {
                without_command.push(place(position));
                continue;
            };
            let mut changes = changes_for(view, finding, flags);
            changes.retain(|change| !flags.is_empty() || !change.is_part_of(&self.units.all[*unit].command));
            if changes.is_empty() {
                redundant.push(place(position));
                continue;
            }
            by_unit.entry(*unit).or_default().push(Miss { position, target: TrackedMiss::of(view, finding), changes });
        }
        ensure!(
            without_command.len() < findings.len(),
            "no compile command is known for {}; {HOW_TO_GET_COMMANDS}",
            some_of(&without_command)
        );

        let (compiler, jobs) = (self.compiler(by_unit.len())?, Vec::from_iter(by_unit));
        let try_unit = |(unit, misses): &(usize, Vec<Miss<'_>>)| {
            in_unit::run(&compiler, view, &self.units.all[*unit], misses, flags.is_empty())
        };
        let outcomes: Vec<_> = jobs.par_iter().with_max_len(1).map(try_unit).collect();
        drop(compiler);
        self.progress.stage("try");
        ensure!(process::stopped().is_none(), "the trials were stopped");

        let mut entries = Vec::new();
        let (mut tried, mut absent, mut broken) = (BTreeMap::new(), Vec::new(), Vec::new());
        for ((unit, misses), outcome) in jobs.iter().zip(outcomes) {
            let unit = &self.units.all[*unit];
            let results = match outcome {
                Ok(results) => results,
                Err(error) => {
                    broken.push(format!("{}: {error:#}", name_of(unit)));
                    continue;
                }
            };
            let mut entry = store::UnitToStore::new(unit, results.patches);
            for (&Miss { position, .. }, trials) in misses.iter().zip(results.trials) {
                let Some(trials) = trials else {
                    absent.push(place(position));
                    continue;
                };
                let records = unit_of_finding[position].iter().flat_map(|(_, records)| records);
                entry.add(view, findings[position], records, &trials);
                tried.insert(position, (findings[position], trials));
            }
            if flags.is_empty() {
                entries.push(entry);
            }
        }
        ensure!(broken.is_empty() || broken.len() < jobs.len(), "nothing could be tried:\n{}", broken.join("\n"));

        let mut notes: Vec<String> = broken.iter().map(|failure| format!("nothing was tried in {failure}")).collect();
        let causes = [
            (without_command, format!("no compile command is known; {HOW_TO_GET_COMMANDS}")),
            (redundant, "the unit already has the flags that could help".to_owned()),
            (absent, "compiled alone, the unit has no such miss; its source may have changed since the build, or the miss may come from link-time optimization or from several codegen units".to_owned()),
        ];
        for (places, cause) in causes.into_iter().filter(|(places, _)| !places.is_empty()) {
            notes.push(format!("not tried at {}: {cause}", some_of(&places)));
        }
        let patches = store::save(&self.workspace, entries)?;
        Ok(Tried { findings: tried.into_values().collect(), patches, notes })
    }

    /// Compiles each unit that the view shows something of without and with `flags`.
    pub fn try_flags(&self, view: &View<'_>, flags: &[String]) -> Result<FlagTrial> {
        let (positions, unknown) = self.units.shown(view);
        let unknown: Vec<String> = unknown.iter().map(|record| short_path(record).display().to_string()).collect();
        ensure!(!positions.is_empty() || !unknown.is_empty(), "the filters leave no unit to compile");
        ensure!(!positions.is_empty(), "no compile command is known for {}; {HOW_TO_GET_COMMANDS}", some_of(&unknown));
        let units: Vec<&TrialUnit> = positions.iter().map(|&position| &self.units.all[position]).collect();

        let (compiler, change) = (self.compiler(2 * units.len())?, TrialChange::of_flags(flags));
        let both = |unit: &&TrialUnit| {
            rayon::join(
                || compiler.compile(unit, &TrialChange::default(), None),
                || compiler.compile(unit, &change, None),
            )
        };
        let outcomes: Vec<_> = units.par_iter().with_max_len(1).map(both).collect();
        compiler.bar.finish_and_clear();
        self.progress.stage("try");
        ensure!(process::stopped().is_none(), "the trials were stopped");

        let (mut before, mut after, mut failures) = (Vec::new(), Vec::new(), Vec::new());
        for (unit, outcome) in units.iter().zip(&outcomes) {
            match outcome {
                (Ok(old), Ok(new)) => {
                    before.push(old);
                    after.push(new);
                }
                (Err(error), _) => failures.push(format!("{} does not compile as it is: {error:#}", name_of(unit))),
                (_, Err(error)) => failures.push(format!("{} fails with the flags: {error:#}", name_of(unit))),
            }
        }
        ensure!(!before.is_empty(), "nothing could be compared: {}", failures[0]);
        let mut notes: Vec<String> = failures.iter().map(|failure| format!("left out, because {failure}")).collect();
        if !unknown.is_empty() {
            let records = counted(unknown.len(), "record file");
            notes.push(format!(
                "left out {records} without a compile command ({}); {HOW_TO_GET_COMMANDS}",
                some_of(&unknown)
            ));
        }
        if units.iter().any(|unit| has_lto(&unit.command)) {
            notes.push(LTO_NOTE.to_owned());
        } else if flags.iter().any(|flag| flag.starts_with("-flto") || flag.starts_with("-Clinker-plugin-lto")) {
            notes.push("a trial links nothing, so it cannot show what link-time optimization would do".to_owned());
        }
        let bytes = |compiles: &[&TrialObject]| compiles.iter().map(|compiled| compiled.code_bytes).sum();
        let (old, new) = rayon::join(|| compiler.analyse(&before), || compiler.analyse(&after));
        Ok(FlagTrial {
            before: old?,
            after: new?,
            unit_count: before.len(),
            code_bytes_before: bytes(&before),
            code_bytes_after: bytes(&after),
            notes,
        })
    }
}

fn name_of(unit: &TrialUnit) -> String {
    short_path(&unit.source).display().to_string()
}
