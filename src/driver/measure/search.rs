//! Builds and times each change by itself, for as long as the budget allows.

use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::builder::{Builder, Variant};
use super::recipe::Recipe;
use super::rounds::{Rounds, Timing, TimingResult};
use super::statistics::LAYOUT_NOISE;
use super::training::Training;
use super::{Log, candidates};
use crate::analysis::measured::{Likeness, Measured, Pace, Speedup};
use crate::driver::{code, process};

/// More variants in one round would put a variant's run far from that of its reference.
const MOST_IN_A_ROUND: usize = 4;
/// How many runs of one variant a timing is expected to take.
const USUAL_RUNS: u32 = 10;
/// The figure of a plan needs a narrow interval, which takes as long as this many usual timings.
const TIMINGS_PER_CLAIM: u32 = 3;
/// A build that records a profile runs this many times slower at most.
const MOST_TRAINING_SLOWDOWN: u32 = 10;
/// Of the budget, the most that is kept for combining the changes.
const PLAN_PART_OF_BUDGET: f64 = 0.45;
const NO_TIME: &str = "the budget ended before it";

pub struct Search<'a> {
    pub builder: &'a Builder<'a>,
    pub rounds: Rounds<'a>,
    pub log: &'a Log<'a>,
    pub base: Rc<Variant>,
    /// The variants that the plan may need again.
    pub kept: Vec<Rc<Variant>>,
    /// How long a whole build takes.
    pub build_time: Duration,
    pub budget: Duration,
    /// What the unchanged copy measured in each timing so far.
    pub controls: Vec<Speedup>,
}

/// Whether a change may be worth having together with others, even if it is within the noise by itself.
pub fn is_promising(change: &Measured) -> bool {
    // Where nothing is verified, a change that can alter results is for the user to judge.
    let can_alter_results = change.patch.is_some() || change.flags.iter().any(|flag| flag.contains("math"));
    let is_safe = change.output.map_or(!can_alter_results, |output| output == Likeness::Same);
    is_safe && change.speedup.is_some_and(|it| change.pace == Some(Pace::Faster) || it.ratio > 1.0 + LAYOUT_NOISE)
}

impl Search<'_> {
    /// The time to build `recipe`, and to time this many variants.
    pub fn cost(&self, recipe: Option<&Recipe>, variants: usize) -> Duration {
        let builds = match recipe {
            Some(recipe) if self.kept.iter().any(|kept| kept.recipe == *recipe) => 0,
            Some(recipe) => 1 + u32::from(Training(self.builder.project).flags_to_record(&recipe.flags).is_some()),
            None => 0,
        };
        self.build_time * builds + self.rounds.runner.usual_time * USUAL_RUNS * (variants as u32 + 2)
    }

    /// The time to keep for measuring a plan.
    pub fn cost_of_claim(&self) -> Duration {
        self.cost(None, 1) * TIMINGS_PER_CLAIM
    }

    /// Fills in the result of each of `changes`, and adds the second attempts.
    pub fn survey(&mut self, changes: &mut Vec<Measured>) -> Result<()> {
        let mut next = 0;
        while next < changes.len() {
            let promising = changes.iter().filter(|change| is_promising(change)).count() as u32;
            let for_plan = (self.build_time * 2 + self.cost_of_claim()) * (promising + 1);
            let until = self.rounds.deadline - for_plan.min(self.budget.mul_f64(PLAN_PART_OF_BUDGET));

            let mut batch: Vec<(usize, Rc<Variant>)> = Vec::new();
            while next < changes.len() && batch.len() < MOST_IN_A_ROUND {
                let (change, recipe) = (&changes[next], Recipe::of([&changes[next]]));
                if change.detail.is_none() && Instant::now() + self.cost(Some(&recipe), batch.len() + 1) > until {
                    if !batch.is_empty() {
                        break;
                    }
                    changes[next].detail = Some(NO_TIME.to_owned());
                } else if change.detail.is_none() {
                    self.log.say(&format!("building {} of {}: {}", next + 1, changes.len(), change.change));
                    match self.build(&recipe) {
                        Ok(variant) if self.has_same_code(&self.base, &variant) => {
                            changes[next].pace = Some(Pace::Same)
                        }
                        Ok(variant) => batch.push((next, variant)),
                        Err(error) => self.note_timing(&mut changes[next], Err(error))?,
                    }
                    if let Some(second) = candidates::second_attempt(self.builder.project, &changes[next]) {
                        changes.insert(next + 1, second);
                    }
                }
                next += 1;
            }
            // Earlier candidates are more likely to help, so a batch may take half of the time that is left.
            let (now, has_more) = (Instant::now(), changes[next..].iter().any(|change| change.detail.is_none()));
            self.time_batch(
                changes,
                &batch,
                if has_more { now + until.saturating_duration_since(now) / 2 } else { until },
            )?;
            for (position, _) in batch.iter().rev() {
                if changes[*position].pace != Some(Pace::Slower)
                    && let Some(second) = candidates::second_attempt(self.builder.project, &changes[*position])
                {
                    changes.insert(next, second);
                }
            }
        }
        Ok(())
    }

    /// Variants with the same code are timed as one.
    fn time_batch(&mut self, changes: &mut [Measured], batch: &[(usize, Rc<Variant>)], until: Instant) -> Result<()> {
        let mut groups: Vec<(&Rc<Variant>, Vec<usize>)> = Vec::new();
        for (position, variant) in batch {
            match groups.iter_mut().find(|(first, _)| self.has_same_code(first, variant)) {
                Some((_, positions)) => positions.push(*position),
                None => groups.push((variant, vec![*position])),
            }
        }
        let variants = groups.iter().map(|(variant, _)| &***variant).collect_vec();
        let timings = self.rounds.time(&self.base, &variants, until)?;
        for ((_, positions), timing) in groups.iter().zip(timings) {
            for &position in positions {
                let timing = timing.as_ref().map(Option::clone).map_err(|error| anyhow::anyhow!("{error:#}"));
                self.note_timing(&mut changes[position], timing)?;
            }
        }
        let is_needed = |(position, _): &&(usize, Rc<Variant>)| is_promising(&changes[*position]);
        self.kept.extend(batch.iter().filter(is_needed).map(|(_, variant)| variant.clone()));
        Ok(())
    }

    /// Notes a timing, or why there is none, on its change.
    pub fn note_timing(&mut self, change: &mut Measured, timing: TimingResult) -> Result<()> {
        ensure!(process::stopped().is_none(), "the search was stopped");
        let relocation = &self.builder.stage.relocation;
        match timing {
            Ok(Some(Timing { speedup, pace, control, agreement })) => {
                self.controls.push(control);
                (change.speedup, change.pace) = (Some(speedup), Some(pace));
                change.output = agreement.as_ref().map(|agreement| agreement.likeness);
                change.difference = agreement.as_ref().map(|it| it.difference).filter(|difference| *difference > 0.0);
                change.detail = agreement.and_then(|agreement| Some(relocation.restored(&agreement.detail?)));
            }
            Err(error) if !self.rounds.time_left().is_zero() => {
                (change.has_failed, change.detail) = (true, Some(relocation.restored(&format!("{error:#}"))));
            }
            _ => change.detail = Some(NO_TIME.to_owned()),
        }
        let detail = change.detail.as_ref().map(|detail| format!(" ({detail})")).unwrap_or_default();
        self.log.say(&format!("{}: {}{detail}", change.result(), change.change));
        Ok(())
    }

    pub fn build(&mut self, recipe: &Recipe) -> Result<Rc<Variant>> {
        let built = || [&self.base].into_iter().chain(&self.kept);
        if let Some(same) = built().find(|variant| variant.recipe == *recipe) {
            return Ok(same.clone());
        }
        let (stage, training) = (&self.builder.stage, Training(self.builder.project));
        let tree = if let Some(flags) = training.flags_to_record(&recipe.flags) {
            let instrumented = self.build(&Recipe { flags, ..recipe.clone() })?;
            training.forget(&instrumented.tree)?;
            let limit = (self.rounds.runner.time_limit() * MOST_TRAINING_SLOWDOWN).min(self.rounds.time_left());
            self.rounds.runner.run_watched(&instrumented, limit)?;
            training.finish(&instrumented.tree)?;
            let tree = stage.duplicate(&stage.pristine, true)?;
            training.copy(&instrumented.tree, &tree)?;
            tree
        } else {
            // With the same flags, only what the edits touch is compiled again.
            let unedited =
                built().find(|variant| variant.recipe.flags == recipe.flags && variant.recipe.edits.is_empty());
            stage.duplicate(unedited.map_or(&stage.pristine, |variant| &variant.tree), true)?
        };
        let start = Instant::now();
        let variant = self.builder.build(tree, recipe, self.rounds.time_left()).context("it does not build")?;
        self.build_time = self.build_time.max((self.build_time + start.elapsed()) / 2);
        Ok(Rc::new(variant))
    }

    /// Whether the programs that the workload runs are the same in both. A program that one variant lacks is passed
    /// over, since Cargo puts a hash of the settings in some names.
    pub fn has_same_code(&self, one: &Variant, other: &Variant) -> bool {
        let used = self.rounds.runner.used.iter().map(|path| [one, other].map(|variant| variant.tree.path_of(path)));
        let mut pairs = used.filter(|pair| pair.iter().all(|path| path.is_file())).peekable();
        pairs.peek().is_some() && pairs.all(|[one, other]| code::have_same_content(&one, &other))
    }
}
