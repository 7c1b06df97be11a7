//! `optlens list --findings`.

use std::borrow::Cow;
use std::io::{self, Write};

use serde::Serialize;

use super::measured::TimingJson;
use super::{LocationJson, in_parallel, json_line, place_text, table};
use crate::analysis::View;
use crate::analysis::findings::{Cause, Finding, Instance, Verdict};
use crate::analysis::rank::{RankedEntry, Setback};
use crate::analysis::reasons::Reason;
use crate::analysis::sites::CheckPosition;
use crate::analysis::trials::{Trial, TrialResult};
use crate::index::Index;
use crate::model::Frame;
use crate::support::wording::{counted, first_of, one_line, rounds};

const CSV_COLUMNS: &[&str] = &[
    "id",
    "topic",
    "verdict",
    "file",
    "line",
    "column",
    "function_names",
    "callee_name",
    "hotness",
    "cause",
    "advice",
    "evidence",
    "reason",
    "form",
    "vector_bits",
    "rounds",
    "obstacles",
    "elements",
];

/// Public: fields may be added, never changed.
#[derive(Serialize)]
pub struct FindingJson<'a> {
    id: String,
    topic: &'static str,
    verdict: &'static str,
    #[serde(flatten)]
    place: LocationJson<'a>,
    functions: Vec<&'a str>,
    function_names: Vec<&'a str>,
    callee: Option<&'a str>,
    callee_name: Option<&'a str>,
    hotness: Option<u64>,
    cause: String,
    advice: Cow<'static, str>,
    caveat: Option<String>,
    culprit: Option<LocationJson<'a>>,
    via: Vec<FrameJson<'a>>,
    other_calls: Vec<LocationJson<'a>>,
    missed_in: Vec<&'a str>,
    done_in: Vec<&'a str>,
    echo: bool,
    evidence: &'static str,
    reason: Option<&'static str>,
    obstacles: Vec<&'static str>,
    form: Option<&'static str>,
    vector_bits: Option<u16>,
    elements: Option<u32>,
    rounds: Option<f64>,
    check: Option<&'static str>,
    in_loop: Option<bool>,
    tested: Vec<TestedJson<'a>>,
}

#[derive(Serialize)]
struct TestedJson<'a> {
    change: String,
    outcome: TrialResult,
    form: Option<&'a str>,
    vector_bits: Option<u16>,
    caveat: Option<&'a str>,
    #[serde(flatten)]
    timing: TimingJson,
}

#[derive(Serialize)]
struct FrameJson<'a> {
    function: Option<&'a str>,
    function_name: Option<&'a str>,
    #[serde(flatten)]
    place: LocationJson<'a>,
}

#[derive(Serialize)]
struct RankedFindingJson<'a> {
    #[serde(flatten)]
    finding: FindingJson<'a>,
    estimate: u32,
    actionable: bool,
    at_stake: Option<u64>,
    setback: Option<&'static str>,
    repeats: Vec<FindingJson<'a>>,
}

impl<'a> FindingJson<'a> {
    pub fn of(view: &'a View<'a>, finding: &Finding) -> Self {
        Self::with_cause(view, finding, finding.lead(), view.cause(finding).to_text(&view.index))
    }

    /// The finding as it stands in one of its contexts.
    pub fn of_instance(view: &'a View<'a>, finding: &Finding, instance: &Instance) -> Self {
        Self::with_cause(view, finding, instance, view.cause_of(finding, instance).to_text(&view.index))
    }

    fn with_cause(view: &'a View<'a>, finding: &Finding, instance: &Instance, cause: String) -> Self {
        let check = if let Cause::Check { kind, position } = instance.cause { Some((kind, position)) } else { None };
        let index = &view.index;
        let callee = finding.callee(&view.inlining);
        let frame = |frame: &Frame| FrameJson {
            function: frame.function.map(|function| index.symbol(function)),
            function_name: frame.function.map(|function| index.name(function).full()),
            place: LocationJson::of(index, frame.location),
        };
        let tested = |trial: &'a Trial| TestedJson {
            change: trial.change.replace('`', ""),
            outcome: trial.outcome,
            form: trial.form.as_deref(),
            vector_bits: trial.vector_bits,
            caveat: trial.caveat.as_deref(),
            timing: TimingJson::of(view.trials.runs_of(finding).iter().find(|run| run.is_of(trial))),
        };
        let other_calls = finding.lead().trace.iter().flat_map(|trace| &trace.other_calls);
        Self {
            id: view.findings.id(finding),
            topic: finding.topic.as_str(),
            verdict: finding.verdict.as_str(),
            place: LocationJson::of(index, finding.location),
            functions: finding.functions().map(|function| index.symbol(function)).collect(),
            function_names: finding.functions().map(|function| index.name(function).full()).collect(),
            callee: callee.map(|callee| index.symbol(callee)),
            callee_name: callee.map(|callee| index.name(callee).full()),
            hotness: finding.hotness,
            cause,
            advice: view.advice(finding, instance),
            caveat: view.caveat(finding, instance),
            culprit: finding.culprit().map(|culprit| LocationJson::of(index, culprit)),
            via: finding.via().iter().map(frame).collect(),
            other_calls: other_calls.map(|&call| LocationJson::of(index, call)).collect(),
            missed_in: finding.functions_where(false).map(|function| index.symbol(function)).collect(),
            done_in: finding.functions_where(true).map(|function| index.symbol(function)).collect(),
            echo: finding.is_echo,
            evidence: instance.basis().as_str(),
            reason: view.reason(instance).map(Reason::as_str),
            obstacles: view.reasons(instance).map(Reason::as_str).collect(),
            form: instance.loop_state().map(|state| state.form.as_str()),
            vector_bits: instance.loop_state().and_then(|state| state.vector_bits),
            elements: view.elements(instance),
            rounds: view.rounds(finding),
            check: check.map(|(kind, _)| kind.as_str()),
            in_loop: check.map(|(_, position)| position != CheckPosition::OutsideLoops),
            tested: view.trials.of(finding).iter().map(tested).collect(),
        }
    }
}

pub fn jsonl(view: &View<'_>, entries: &[RankedEntry<'_>], out: &mut dyn Write) -> io::Result<()> {
    in_parallel(entries, out, |entry, out| {
        let finding = FindingJson::of(view, entry.finding);
        let repeats = entry.repeats.iter().map(|repeat| FindingJson::of(view, repeat)).collect();
        let &RankedEntry { estimate, at_stake, is_actionable: actionable, .. } = entry;
        let setback = entry.setback.map(Setback::as_str);
        json_line(out, &RankedFindingJson { finding, estimate, actionable, at_stake, setback, repeats })
    })
}

/// A table has no nesting, so each repeat gets a row after its entry's.
pub fn csv(view: &View<'_>, entries: &[RankedEntry<'_>], out: &mut dyn Write) -> io::Result<()> {
    let findings = entries.iter().flat_map(RankedEntry::places);
    table::write_csv(out, CSV_COLUMNS, findings.map(|finding| FindingJson::of(view, finding)))
}

pub fn text(view: &View<'_>, entries: &[RankedEntry<'_>], out: &mut dyn Write) -> io::Result<()> {
    let index = &view.index;
    for entry @ RankedEntry { finding, repeats, .. } in entries {
        let mut notes = vec![contexts_text(index, finding)];
        let share_note = entry.share_note().map(|note| format!(" {note}")).unwrap_or_default();
        notes.extend(entry.at_stake.map(|hotness| heat_text(view, hotness) + &share_note));
        notes.extend(view.rounds(finding).map(rounds));
        if !repeats.is_empty() {
            notes.push(counted(repeats.len(), "related place"));
        }
        notes.extend(entry.setback.and_then(Setback::in_words).map(str::to_owned));
        let said = format!("{} [{}]", view.cause(finding).to_text(index), notes.join(", "));
        writeln!(out, "{}: {}: {}", place_text(index, finding.location), finding.verdict.as_str(), one_line(&said))?;
        if finding.verdict != Verdict::Done {
            let more = view.reason(finding.lead()).map(|reason| format!(" More: optlens explain {}", reason.as_str()));
            writeln!(out, "    try: {}{}", view.advice(finding, finding.lead()), more.unwrap_or_default())?;
            if let Some(caveat) = view.caveat(finding, finding.lead()) {
                writeln!(out, "    caution: {caveat}")?;
            }
            view.trials.summary(finding).map_or(Ok(()), |tested| writeln!(out, "    Tested: {}", one_line(&tested)))?;
        }
    }
    Ok(())
}

/// What a reader of `entries` should know: that none is worth acting on, or that their order is a guess.
pub fn footnote(view: &View<'_>, entries: &[RankedEntry<'_>]) -> Option<&'static str> {
    match entries.first().map_or(Some(Setback::Done), |entry| entry.setback) {
        _ if view.heat.hottest.is_none() && entries.iter().filter(|entry| entry.is_actionable).count() > 1 => Some(
            "Without a profile, this order is an estimate. To rank by where the time goes, build with \
             `optlens build --run ./your-program -- YOUR BUILD COMMAND`.",
        ),
        None => None,
        Some(setback) if setback <= Setback::Slight => {
            Some("No finding has a small change that is likely to give a gain.")
        }
        Some(_) => {
            Some("Nothing to act on: no finding here is a miss in code that runs and that the project can change.")
        }
    }
}

pub fn heat_text(view: &View<'_>, hotness: u64) -> String {
    let share = view.heat.label(Some(hotness));
    if view.heat.whole_run.is_some() { format!("{share} of the run") } else { format!("hotness {share}") }
}

/// `in f`, or for a partial finding `missed in f; done in g, h`.
fn contexts_text(index: &Index, finding: &Finding) -> String {
    const MOST_NAMES: usize = 3;
    let names = |is_done: bool| {
        let names: Vec<&str> = finding.functions_where(is_done).map(|function| index.name(function).short()).collect();
        first_of(&names, MOST_NAMES)
    };
    match finding.verdict {
        Verdict::Partial => format!("missed in {}; done in {}", names(false), names(true)),
        _ => format!("in {}", index.name(finding.lead().function).short()),
    }
}
