//! Times variants against a reference, in rounds. Each round runs them all once, in a new order, with an unchanged copy
//! of the reference as the control.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::builder::Variant;
use super::output::{Agreement, ExpectedOutput, WorkloadOutput};
use super::runner::{Runner, VariantNotRun};
use super::statistics::{self, FEWEST_ROUNDS, LAYOUT_NOISE};
use crate::analysis::measured::{Likeness, Pace, Speedup};
use crate::driver::process;

/// A verdict whose interval keeps this far from 1 needs no second look.
const CLEAR_GAIN: f64 = 1.08;
/// How many wrong-looking outputs of one variant are kept, since each may be large.
const MOST_OUTPUTS_KEPT: usize = 3;

/// When the rounds end.
#[derive(Clone, Copy)]
struct Effort {
    fewest_rounds: usize,
    most_rounds: usize,
    /// An interval is narrow enough if it spans no more than this part of the gain, or else `width`.
    part_of_gain: f64,
    width: f64,
}

impl Effort {
    /// Enough to tell the changes that clearly help from those that clearly do not.
    const FIRST_LOOK: Self = Self { fewest_rounds: FEWEST_ROUNDS, most_rounds: 10, part_of_gain: 1.0, width: 0.03 };
    const SECOND_LOOK: Self = Self { fewest_rounds: 8, most_rounds: 50, part_of_gain: 1.0, width: 0.03 };
    /// For the figure that the user takes away.
    const CLAIM: Self = Self { fewest_rounds: 12, most_rounds: 100, part_of_gain: 0.04, width: 0.03 };

    fn is_met_by(self, ratios: &[f64]) -> bool {
        let Some(Speedup { ratio, low, high, rounds }) = statistics::speedup(ratios) else { return false };
        let is_narrow = (high / low).ln() <= self.width.max(self.part_of_gain * ratio.ln().abs());
        let is_no_gain = high < 1.0 + LAYOUT_NOISE && low > 1.0 / CLEAR_GAIN;
        rounds >= self.most_rounds || rounds >= self.fewest_rounds && (is_narrow || is_no_gain)
    }
}

#[derive(Clone)]
pub struct Timing {
    pub speedup: Speedup,
    pub pace: Pace,
    pub control: Speedup,
    /// Absent if there is nothing to verify by.
    pub agreement: Option<Agreement>,
}

/// A variant's timing, none if the time ran out, or why it failed.
pub type TimingResult = Result<Option<Timing>>;

pub struct Rounds<'a> {
    pub runner: Runner<'a>,
    pub expected: ExpectedOutput,
    /// No run goes on past this time.
    pub deadline: Instant,
}

/// One variant's part in the rounds.
struct VariantRuns<'a> {
    variant: &'a Variant,
    ratios: Vec<f64>,
    verdict_of_user: Option<Agreement>,
    /// The outputs that looked wrong. They are judged again at the end, when more is known about what varies by itself.
    odd_outputs: Vec<WorkloadOutput>,
    failure: Option<anyhow::Error>,
}

impl Rounds<'_> {
    /// A first look picks the variants that may differ. New runs decide on those, since the best of many looks better
    /// than it is.
    pub fn time(&mut self, reference: &Variant, variants: &[&Variant], until: Instant) -> Result<Vec<TimingResult>> {
        let mut timings = self.time_once(reference, variants, Effort::FIRST_LOOK, until)?;
        let is_in_doubt = |outcome: &TimingResult| {
            let Ok(Some(Timing { speedup, pace, agreement, .. })) = outcome else { return false };
            let is_clear = speedup.low > CLEAR_GAIN || speedup.high < 1.0 / CLEAR_GAIN;
            let may_help = speedup.ratio > 1.0 && speedup.high > 1.0 + 2.0 * LAYOUT_NOISE || speedup.high > CLEAR_GAIN;
            let is_wrong = agreement.as_ref().is_some_and(|it| it.likeness == Likeness::Differs);
            !is_clear && (*pace != Pace::Same || may_help && !is_wrong)
        };
        let doubtful = timings.iter().positions(is_in_doubt).collect_vec();
        let again = doubtful.iter().map(|&position| variants[position]).collect_vec();
        for (position, second) in
            doubtful.into_iter().zip(self.time_once(reference, &again, Effort::SECOND_LOOK, until)?)
        {
            let Ok(Some(first)) = &mut timings[position] else { continue };
            match second {
                Ok(Some(second)) => {
                    let is_contrary =
                        first.pace != Pace::Same && second.pace != Pace::Same && first.pace != second.pace;
                    let agreement = first.agreement.take().into_iter().chain(second.agreement).reduce(Agreement::worse);
                    *first = Timing { agreement, ..second };
                    if is_contrary {
                        first.leave_open();
                    }
                }
                Ok(None) => first.leave_open(),
                Err(error) => timings[position] = Err(error),
            }
        }
        Ok(timings)
    }

    /// Times `variant` with as narrow an interval as the time allows.
    pub fn time_for_claim(&mut self, reference: &Variant, variant: &Variant, until: Instant) -> Result<TimingResult> {
        Ok(self.time_once(reference, &[variant], Effort::CLAIM, until)?.remove(0))
    }

    /// No round starts after `until` once there are enough for an interval.
    fn time_once(
        &mut self,
        reference: &Variant,
        variants: &[&Variant],
        effort: Effort,
        until: Instant,
    ) -> Result<Vec<TimingResult>> {
        if variants.is_empty() {
            return Ok(Vec::new());
        }
        let tree = self.runner.builder.stage.duplicate(&reference.tree, true)?;
        let control = Variant { recipe: reference.recipe.clone(), tree, programs: reference.programs.clone() };
        let all = [reference, &control].into_iter().chain(variants.iter().copied());
        let mut all_runs = all.map(VariantRuns::new).collect_vec();
        // The first run is not timed. It brings the files into memory, and shows that the variant is what runs.
        for variant_runs in &mut all_runs[1..] {
            let outcome = self.warm_up(variant_runs);
            self.note_failure(variant_runs, outcome)?;
        }
        loop {
            let is_open = |it: &VariantRuns<'_>| {
                it.failure.is_none()
                    && !effort.is_met_by(&it.ratios)
                    && (Instant::now() < until || it.ratios.len() < FEWEST_ROUNDS)
            };
            let mut order = all_runs.iter().positions(is_open).filter(|position| *position > 1).collect_vec();
            if order.is_empty() || Instant::now() >= self.deadline {
                break;
            }
            order.extend([0, 1]);
            fastrand::shuffle(&mut order);
            let mut runs = Vec::new();
            for position in order {
                let outcome = self.run(&mut all_runs[position]);
                runs.extend(self.note_failure(&mut all_runs[position], outcome)?.map(|seconds| (position, seconds)));
            }
            if let Some(error) = all_runs[..2].iter_mut().find_map(|variant_runs| variant_runs.failure.take()) {
                return Err(error.context("the workload has stopped working"));
            }
            // A machine's speed drifts within a round, so each run is paired with the nearest unchanged one.
            for (turn, &(position, new)) in runs.iter().enumerate().filter(|(_, run)| run.0 > 0) {
                let unchanged = runs.iter().enumerate().filter(|(_, run)| run.0 < position.min(2));
                let nearest = unchanged.min_by_key(|(other, run)| (other.abs_diff(turn), run.0));
                all_runs[position].ratios.extend(nearest.map(|(_, (_, old))| old / new));
            }
        }
        let control = statistics::speedup(&all_runs[1].ratios);
        Ok(all_runs.into_iter().skip(2).map(|variant_runs| self.judge(variant_runs, control)).collect())
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.saturating_duration_since(Instant::now())
    }

    fn warm_up(&mut self, variant_runs: &mut VariantRuns<'_>) -> Result<()> {
        let (timed, _) =
            self.runner.run_watched(variant_runs.variant, self.runner.time_limit().min(self.time_left()))?;
        variant_runs.verdict_of_user = self.runner.verify(variant_runs.variant, self.time_left())?;
        self.take_output(variant_runs, timed.output);
        Ok(())
    }

    fn run(&mut self, variant_runs: &mut VariantRuns<'_>) -> Result<f64> {
        let timed = self.runner.run_within(variant_runs.variant, self.runner.time_limit().min(self.time_left()))?;
        self.take_output(variant_runs, timed.output);
        Some(timed.seconds).filter(|seconds| *seconds > 0.0).context("the workload took no time")
    }

    fn take_output(&mut self, variant_runs: &mut VariantRuns<'_>, output: WorkloadOutput) {
        if variant_runs.variant.recipe == Default::default() && output.status == self.expected.status {
            return self.expected.add(output);
        }
        if self.agreement(&output).likeness != Likeness::Same && !variant_runs.odd_outputs.contains(&output) {
            variant_runs.odd_outputs.retain(|earlier| self.agreement(earlier).likeness != Likeness::Same);
            variant_runs.odd_outputs.push(output);
            if variant_runs.odd_outputs.len() > MOST_OUTPUTS_KEPT {
                variant_runs.odd_outputs.remove(1);
            }
        }
    }

    /// With the user's own check, only the exit status is left to compare.
    fn agreement(&self, output: &WorkloadOutput) -> Agreement {
        let is_left_to_user = self.runner.has_verify() && output.status == self.expected.status;
        if is_left_to_user { Agreement::SAME } else { self.expected.compare(output) }
    }

    /// A variant's own failure ends its part, and the rest go on. The end of the budget is no failure.
    fn note_failure<T>(&self, variant_runs: &mut VariantRuns<'_>, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Ok(value) => return Ok(Some(value)),
            Err(error) if error.is::<VariantNotRun>() || process::stopped().is_some() => return Err(error),
            Err(_) if self.time_left().is_zero() => {}
            Err(error) => variant_runs.failure = Some(error),
        }
        Ok(None)
    }

    fn judge(&self, variant_runs: VariantRuns<'_>, control: Option<Speedup>) -> TimingResult {
        if let Some(failure) = variant_runs.failure {
            return Err(failure);
        }
        let Some((speedup, control)) = statistics::speedup(&variant_runs.ratios).zip(control) else { return Ok(None) };
        let by_default = self.expected.verifies_anything().then_some(Agreement::SAME);
        let odd = variant_runs
            .odd_outputs
            .iter()
            .map(|output| self.agreement(output))
            .filter(|it| it.likeness != Likeness::Same);
        let agreement = variant_runs.verdict_of_user.or(by_default).into_iter().chain(odd).reduce(Agreement::worse);
        Ok(Some(Timing { speedup, pace: statistics::pace(speedup, control), control, agreement }))
    }
}

impl Timing {
    /// Takes back a verdict that new runs did not confirm.
    fn leave_open(&mut self) {
        self.pace = Pace::Same;
        (self.speedup.low, self.speedup.high) = (self.speedup.low.min(1.0), self.speedup.high.max(1.0));
    }
}

impl<'a> VariantRuns<'a> {
    fn new(variant: &'a Variant) -> Self {
        Self { variant, ratios: Vec::new(), verdict_of_user: None, odd_outputs: Vec::new(), failure: None }
    }
}
