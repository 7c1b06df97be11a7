//! `optlens try --run`.

use std::io::{self, Write};
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use super::json_line;
use super::trials::TrialJson;
use crate::analysis::View;
use crate::analysis::findings::Finding;
use crate::analysis::measured::{Likeness, Measured, Measurements, Pace, Scope, Step};
use crate::analysis::trials::{Trial, TrialResult};
use crate::support::wording::one_line;

/// Public: fields may be added, never changed.
#[derive(Serialize)]
pub struct TimingJson {
    speedup: Option<f64>,
    speedup_low: Option<f64>,
    speedup_high: Option<f64>,
    measured: Option<Pace>,
    output: Option<Likeness>,
}

/// Public, like its parts.
#[derive(Serialize)]
struct MeasuredTrialJson<'a> {
    scope: Scope,
    #[serde(flatten)]
    trial: TrialJson<'a>,
    #[serde(flatten)]
    timing: TimingJson,
    rounds: Option<usize>,
    difference: Option<f64>,
    detail: Option<&'a str>,
    in_plan: bool,
    steps: &'a [Step],
}

impl TimingJson {
    pub fn of(change: Option<&Measured>) -> Self {
        let speedup = change.and_then(|change| change.speedup);
        Self {
            speedup: speedup.map(|it| it.ratio),
            speedup_low: speedup.map(|it| it.low),
            speedup_high: speedup.map(|it| it.high),
            measured: change.and_then(|change| change.pace),
            output: change.and_then(|change| change.output),
        }
    }
}

impl<'a> MeasuredTrialJson<'a> {
    fn of(scope: Scope, trial: TrialJson<'a>, change: Option<&'a Measured>) -> Self {
        Self {
            scope,
            trial,
            timing: TimingJson::of(change),
            rounds: change.and_then(|change| Some(change.speedup?.rounds)),
            difference: change.and_then(|change| change.difference),
            detail: change.and_then(|change| change.detail.as_deref()),
            in_plan: change.is_some_and(|change| change.is_in_plan),
            steps: change.map_or(&[], |change| &change.steps),
        }
    }
}

pub fn jsonl(
    view: &View<'_>,
    tried: &[(&Finding, Vec<Trial>)],
    all: &Measurements,
    patches: &Path,
    out: &mut dyn Write,
) -> io::Result<()> {
    for (finding, trials) in tried {
        for trial in trials {
            let change = all.changes.iter().find(|change| trial.outcome == TrialResult::Mends && change.is_of(trial));
            json_line(out, &MeasuredTrialJson::of(Scope::Place, TrialJson::of(view, finding, trial, patches), change))?;
        }
    }
    for change in all.changes.iter().filter(|change| change.scope == Scope::Build).chain([&all.plan]) {
        json_line(out, &MeasuredTrialJson::of(change.scope, TrialJson::of_whole_build(change, patches), Some(change)))?;
    }
    Ok(())
}

pub fn text(
    view: &View<'_>,
    tried: &[(&Finding, Vec<Trial>)],
    all: &Measurements,
    out: &mut dyn Write,
) -> io::Result<()> {
    let is_told_alone = |change: &&Measured| {
        change.has_failed || change.output > Some(Likeness::Same) || change.pace.is_some_and(|pace| pace != Pace::Same)
    };
    let (alone, rest): (Vec<&Measured>, Vec<&Measured>) = all.changes.iter().partition(is_told_alone);
    for change in alone {
        writeln!(out, "{}: {}", change.result(), one_line(&change.title()))?;
        change.detail.iter().try_for_each(|detail| writeln!(out, "    {}", one_line(detail)))?;
        if change.helps() && !change.is_in_plan {
            change.caveat.iter().try_for_each(|caveat| writeln!(out, "    caution: {caveat}"))?;
            // What alters rounding is offered beside the plan.
            if change.output != Some(Likeness::Same) {
                steps(&change.steps, "    ", out)?;
            }
        }
    }
    let kind = |change: &&Measured| match (change.speedup, change.pace, &change.detail) {
        (Some(_), ..) => "no change".to_owned(),
        (_, Some(_), _) => "the same code".to_owned(),
        (.., why) => format!("not run, since {}", why.as_deref().unwrap_or_default()),
    };
    let with_interval = |change: &&Measured| match change.speedup {
        Some(speedup) => format!("{} ({:.2} to {:.2})", change.title(), speedup.low, speedup.high),
        None => change.title(),
    };
    for shared in rest.iter().map(kind).unique() {
        let changes = rest.iter().filter(|change| kind(change) == shared).map(with_interval).join("; ");
        writeln!(out, "{}", one_line(&format!("{shared}: {changes}")))?;
    }
    let unmended = tried.iter().filter(|(_, trials)| trials.iter().all(|trial| trial.outcome != TrialResult::Mends));
    let place =
        |finding: &Finding| format!("{}:{}", view.index[finding.location.file].shown_name(), finding.location.line);
    let places = unmended.map(|(finding, _)| place(finding)).unique().join(", ");
    if !places.is_empty() {
        writeln!(out, "not run, since no fix mends it in a trial compile: {}", one_line(&places))?;
    }

    let plan = &all.plan;
    if plan.speedup.is_none() {
        writeln!(out, "\n{}", all.why_no_plan())?;
    } else {
        writeln!(out, "\nTogether: {}: {}", plan.result(), one_line(&plan.change))?;
        steps(&plan.steps, "  ", out)?;
        for change in all.changes.iter().filter(|change| change.is_in_plan) {
            let caution = change.caveat.as_ref().map(|caveat| format!("  caution, for {}: {caveat}", change.title()));
            caution.iter().try_for_each(|caution| writeln!(out, "{}", one_line(caution)))?;
        }
    }
    writeln!(out, "{}", all.method)
}

fn steps(steps: &[Step], indent: &str, out: &mut dyn Write) -> io::Result<()> {
    for Step { text, lines } in steps {
        writeln!(out, "{indent}{}{}", one_line(text), if lines.is_empty() { "." } else { ":" })?;
        lines.iter().try_for_each(|line| writeln!(out, "{indent}    {}", one_line(line)))?;
    }
    Ok(())
}
