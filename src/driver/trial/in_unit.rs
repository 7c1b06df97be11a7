//! The trials of one unit: a compile as it is, then one for each distinct change.

use anyhow::{Context, Result, bail};
use itertools::Itertools;
use rayon::prelude::*;

use super::change::TrialChange;
use super::compile::{TrialCompiler, TrialObject, has_lto};
use super::judge::TrackedMiss;
use super::units::TrialUnit;
use super::{LTO_NOTE, PatchFile};
use crate::analysis::code::extract::Extract;
use crate::analysis::diff::{ChangeKind, Comparison};
use crate::analysis::matching::Matching;
use crate::analysis::reasons::Reason;
use crate::analysis::trials::{Patch, Trial, TrialResult};
use crate::analysis::{Analysis, Filter, View};
use crate::driver::cargo::RustcArgs;
use crate::driver::{code, digest};
use crate::records::is_object;
use crate::support::symbols::demangle;

/// One obstacle can hide another. This many fixes are tried together at most.
const MOST_FIXES_TOGETHER: usize = 3;
/// A patch is named by this much of its digest: short enough to type, and long enough to differ from the others.
const PATCH_NAME_DIGITS: usize = 8;
const OTHER_CODE_NOTE: &str = "The unit now compiles to other code than the build's object has; \
    its source or flags may have changed since, or it may use a profile.";
const CODEGEN_UNITS_NOTE: &str =
    "A trial compiles the crate as one codegen unit, without thin LTO. Build again to see what ships.";

pub struct Miss<'a> {
    /// The position among the findings that were asked for.
    pub position: usize,
    pub target: TrackedMiss<'a>,
    pub changes: Vec<TrialChange>,
}

pub struct UnitResults {
    /// The trials of each miss. None if the unit, compiled alone, does not have it.
    pub trials: Vec<Option<Vec<Trial>>>,
    pub patches: Vec<PatchFile>,
}

/// The unit without a change, compiled in the same way as with one.
struct Control<'a> {
    compiled: &'a TrialObject,
    analysis: &'a Analysis,
    targets: Vec<TrackedMiss<'a>>,
    note: Option<&'static str>,
}

/// One compile, and the misses that it is for: their positions, with the change as each words it.
struct SharedCompile {
    askers: Vec<(usize, TrialChange)>,
}

struct Attempt {
    miss: usize,
    trial: Trial,
    /// Where the change uncovered another obstacle: that, and the change with each of its fixes.
    next: Option<(Reason, Vec<TrialChange>)>,
}

/// `misses` are of `build`.
pub fn run(
    compiler: &TrialCompiler<'_>,
    build: &Analysis,
    unit: &TrialUnit,
    misses: &[Miss<'_>],
    adds_fixes: bool,
) -> Result<UnitResults> {
    let compiled = compiler.compile(unit, &TrialChange::default(), None).context("it does not compile as it is")?;
    let analysis = compiler.analyse(&[&compiled])?;
    let matching = Matching::of(build, &analysis);
    let targets = misses.iter().map(|miss| miss.target.followed(&matching).on_line_of(&miss.target)).collect();
    let control = Control { compiled: &compiled, analysis: &analysis, targets, note: note_on(unit, &compiled) };

    let trials = control.targets.iter().map(|target| target.miss().map(|_| Vec::new())).collect();
    let mut results = UnitResults { trials, patches: Vec::new() };
    let mut wanted: Vec<(usize, TrialChange)> = Vec::new();
    for (position, miss) in misses.iter().enumerate().filter(|(position, _)| results.trials[*position].is_some()) {
        wanted.extend(miss.changes.iter().map(|change| (position, change.clone())));
    }
    for _ in 0..if adds_fixes { MOST_FIXES_TOGETHER } else { 1 } {
        let jobs = share_compiles(&wanted);
        compiler.bar.inc_length(jobs.len() as u64);
        let done: Vec<_> = jobs.par_iter().with_max_len(1).map(|job| job.run(compiler, unit, &control)).collect();
        let mut attempts = Vec::new();
        for (of_job, patch) in done {
            attempts.extend(of_job);
            results.patches.extend(patch);
        }
        // Back into the order in which each miss asked, which is narrowest first.
        let asked: Vec<(usize, String)> = wanted.iter().map(|(miss, change)| (*miss, change.description())).collect();
        attempts.sort_by_cached_key(|it| {
            asked.iter().position(|(miss, text)| (*miss, text) == (it.miss, &it.trial.change))
        });
        wanted = follow_ups(&attempts, unit);
        for Attempt { miss, trial, .. } in attempts {
            results.trials[miss].get_or_insert_default().push(trial);
        }
    }
    results.trials.iter_mut().flatten().for_each(|trials| trials.sort_by_key(|trial| trial.outcome));
    Ok(results)
}

fn note_on(unit: &TrialUnit, control: &TrialObject) -> Option<&'static str> {
    if has_lto(&unit.command) {
        return Some(LTO_NOTE);
    }
    if RustcArgs::of(&unit.command).is_some_and(|args| !args.records_all()) {
        return Some(CODEGEN_UNITS_NOTE);
    }
    let built = Some(&unit.object).filter(|path| is_object(path) && path.is_file() && !unit.command.is_rustc());
    built.is_some_and(|built| !code::have_same_code(built, &control.object)).then_some(OTHER_CODE_NOTE)
}

fn share_compiles(wanted: &[(usize, TrialChange)]) -> Vec<SharedCompile> {
    let mut jobs: Vec<SharedCompile> = Vec::new();
    for asker in wanted {
        match jobs.iter_mut().find(|job| job.change().compiles_like(&asker.1)) {
            Some(job) if job.askers.iter().any(|(miss, _)| *miss == asker.0) => {}
            Some(job) => job.askers.push(asker.clone()),
            None => jobs.push(SharedCompile { askers: vec![asker.clone()] }),
        }
    }
    jobs
}

/// For each miss that nothing has mended, goes on from the narrowest change that uncovered each other obstacle.
fn follow_ups(attempts: &[Attempt], unit: &TrialUnit) -> Vec<(usize, TrialChange)> {
    let mut wanted = Vec::new();
    for of_miss in attempts.chunk_by(|a, b| a.miss == b.miss) {
        if of_miss.iter().all(|attempt| attempt.trial.outcome != TrialResult::Mends) {
            let uncovered = of_miss.iter().filter_map(|attempt| attempt.next.as_ref());
            let changes = uncovered.unique_by(|(reason, _)| *reason).flat_map(|(_, changes)| changes);
            wanted.extend(changes.filter(|it| !it.is_part_of(&unit.command)).map(|it| (of_miss[0].miss, it.clone())));
        }
    }
    wanted
}

impl SharedCompile {
    fn change(&self) -> &TrialChange {
        &self.askers[0].1
    }

    fn run(
        &self,
        compiler: &TrialCompiler<'_>,
        unit: &TrialUnit,
        control: &Control<'_>,
    ) -> (Vec<Attempt>, Option<PatchFile>) {
        let (mut patch, mut patch_file) = (None, None);
        let mut compile_and_judge = || -> Result<Vec<Attempt>> {
            let mut edited = None;
            if let Some(edit) = &self.change().edit {
                let (text, bytes) = edit.apply()?;
                let name = format!("{}.patch", &digest((&edit.path, &bytes))[..PATCH_NAME_DIGITS]);
                let shown = String::from_utf8_lossy(&bytes).into_owned();
                let (folder, source, replacement) = (edit.folder(), edit.path.clone(), edit.replacement());
                patch = Some(Patch { text: shown, file: name.clone(), folder, source, replacement });
                (edited, patch_file) = (Some(text), Some(PatchFile { name, bytes, source: edit.path.clone() }));
            }
            let compiled = compiler.compile(unit, self.change(), edited.as_deref())?;
            let is_c_edit = edited.is_some() && !unit.command.is_rustc();
            if let Some(lost) = is_c_edit.then(|| compiled.lost_function(control.compiled)).flatten() {
                bail!("the unit would no longer define `{}` for other units", demangle(lost));
            }
            Ok(self.judge(&compiled, &compiler.analyse(&[&compiled])?, control))
        };
        let mut attempts = compile_and_judge().unwrap_or_else(|error| {
            let failed = |(miss, change): &(usize, TrialChange)| Attempt {
                miss: *miss,
                trial: control.failed_trial(change, format!("{error:#}")),
                next: None,
            };
            self.askers.iter().map(failed).collect()
        });
        attempts.iter_mut().for_each(|attempt| attempt.trial.patch.clone_from(&patch));
        (attempts, patch_file)
    }

    fn judge(&self, compiled: &TrialObject, analysis: &Analysis, control: &Control<'_>) -> Vec<Attempt> {
        let [old, new] = [control.analysis, analysis].map(|it| View::new(it, &Filter::default()));
        let comparison = Comparison::of(&old, &new);
        let has_new_code = !code::have_same_code(&control.compiled.object, &compiled.object);
        let attempt = |(miss, change): &(usize, TrialChange)| {
            let before = &control.targets[*miss];
            let edit = change.edit.as_ref();
            let after = before.followed(&comparison.matching);
            let Some(verdict) = after.verdict(before) else {
                let trial = control.failed_trial(change, "the loop cannot be found in the new code".to_owned());
                return Attempt { miss: *miss, trial, next: None };
            };
            let is_mended = verdict.is_mended && has_new_code;
            let others = |kind: ChangeKind| {
                let own = after.finding.map(|finding| finding.number);
                let changes = comparison.changes.iter().filter(|it| it.kind == kind && Some(it.finding.number) != own);
                let told = changes.map(|it| {
                    let at = it.finding.location;
                    let line = edit.map_or(at.line, |edit| edit.line_before(analysis, at));
                    format!("{}:{line}: {}", analysis.index[at.file].shown_name(), it.cause())
                });
                told.collect()
            };
            let code = || Extract::before_and_after(&[before.code(None), after.code(before.line_in(analysis, edit))]);
            let trial = Trial {
                outcome: if is_mended { TrialResult::Mends } else { TrialResult::NoEffect },
                form: verdict.form.map(|form| form.as_str().to_owned()),
                vector_bits: verdict.vector_bits,
                improved: others(ChangeKind::Improved),
                regressed: others(ChangeKind::Regressed),
                code_bytes_after: Some(compiled.code_bytes),
                code: if is_mended { code() } else { Default::default() },
                ..control
                    .failed_trial(change, if has_new_code { verdict.effect } else { "the code is the same".to_owned() })
            };
            let reason_before = before.miss().and_then(|(_, instance)| control.analysis.reason(instance));
            let next = after.miss().and_then(|(finding, instance)| {
                let reason = analysis.reason(instance).filter(|reason| Some(*reason) != reason_before)?;
                Some((reason, change.extended(analysis, finding, instance)))
            });
            Attempt { miss: *miss, trial, next }
        };
        self.askers.iter().map(attempt).collect()
    }
}

impl Control<'_> {
    fn failed_trial(&self, change: &TrialChange, effect: String) -> Trial {
        Trial {
            change: change.description(),
            fixes: change.fixes.iter().map(|fix| fix.name.clone()).collect(),
            flags: change.flags.clone(),
            patch: None,
            outcome: TrialResult::Fails,
            effect,
            form: None,
            vector_bits: None,
            improved: Vec::new(),
            regressed: Vec::new(),
            code_bytes_before: self.compiled.code_bytes,
            code_bytes_after: None,
            caveat: change.caveat(),
            note: self.note.map(str::to_owned),
            code: Default::default(),
        }
    }
}
