//! `optlens list --findings`.

use std::io::{self, Write};

use serde::Serialize;

use super::{Place, in_parallel, json_line, place_text, table};
use crate::analysis::Analysis;
use crate::analysis::findings::{Entry, Finding, Instance, Verdict};
use crate::wording::{counted, one_line};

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
];

/// Public: fields may be added, never changed.
#[derive(Serialize)]
pub struct FindingJson<'a> {
    id: String,
    topic: &'static str,
    verdict: &'static str,
    #[serde(flatten)]
    place: Place<'a>,
    functions: Vec<&'a str>,
    function_names: Vec<&'a str>,
    callee: Option<&'a str>,
    callee_name: Option<&'a str>,
    hotness: Option<u64>,
    cause: String,
    advice: &'static str,
    culprit: Option<Place<'a>>,
}

#[derive(Serialize)]
struct EntryJson<'a> {
    #[serde(flatten)]
    finding: FindingJson<'a>,
    estimate: u32,
    repeats: Vec<FindingJson<'a>>,
}

impl<'a> FindingJson<'a> {
    pub fn of(analysis: &'a Analysis, finding: &Finding) -> Self {
        let index = &analysis.index;
        let callee = finding.callee(analysis.inlining());
        Self {
            id: analysis.finding_id(finding),
            topic: finding.topic.as_str(),
            verdict: finding.verdict.as_str(),
            place: Place::of(index, finding.location),
            functions: finding.functions().map(|function| index.symbol(function)).collect(),
            function_names: finding.functions().map(|function| index.name(function).full()).collect(),
            callee: callee.map(|callee| index.symbol(callee)),
            callee_name: callee.map(|callee| index.name(callee).full()),
            hotness: finding.hotness,
            cause: analysis.cause(finding).to_text(index),
            advice: analysis.advice(finding.lead()),
            culprit: finding.culprit().map(|culprit| Place::of(index, culprit)),
        }
    }

    /// The finding as it stands in one of its contexts.
    pub fn told_from(analysis: &'a Analysis, finding: &Finding, instance: &Instance) -> Self {
        let cause = analysis.cause_of(finding, instance).to_text(&analysis.index);
        Self { cause, advice: analysis.advice(instance), hotness: instance.hotness, ..Self::of(analysis, finding) }
    }
}

impl<'a> EntryJson<'a> {
    fn of(analysis: &'a Analysis, entry: &Entry<'_>) -> Self {
        let repeats = entry.repeats.iter().map(|finding| FindingJson::of(analysis, finding)).collect();
        Self { finding: FindingJson::of(analysis, entry.finding), estimate: entry.estimate, repeats }
    }
}

pub fn jsonl(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    analysis.identities();
    in_parallel(&analysis.entries(), out, |entry, out| json_line(out, &EntryJson::of(analysis, entry)))
}

/// A table has no nesting, so each repeat gets a row after its entry's.
pub fn csv(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    let entries = analysis.entries();
    let findings = entries.iter().flat_map(|entry| std::iter::once(&entry.finding).chain(&entry.repeats));
    table::write_csv(out, CSV_COLUMNS, findings.map(|finding| FindingJson::of(analysis, finding)))
}

pub fn text(analysis: &Analysis, entries: &[Entry<'_>], out: &mut dyn Write) -> io::Result<()> {
    let index = &analysis.index;
    for Entry { finding, repeats, .. } in entries {
        let mut notes = vec![format!("in {}", index.name(finding.lead().function).short())];
        notes.extend(finding.hotness.map(|hotness| format!("hotness {}", analysis.heat.label(Some(hotness)))));
        if !repeats.is_empty() {
            notes.push(counted(repeats.len(), "related place"));
        }
        let said = format!("{} [{}]", analysis.cause(finding).to_text(index), notes.join(", "));
        writeln!(out, "{}: {}: {}", place_text(index, finding.location), finding.verdict.as_str(), one_line(&said))?;
        if finding.verdict != Verdict::Done {
            let more = analysis
                .explanation(finding.lead())
                .map(|entry| format!(" More: optlens explain {}", entry.id.trim_end_matches("/*")));
            writeln!(out, "    try: {}{}", analysis.advice(finding.lead()), more.unwrap_or_default())?;
        }
    }
    Ok(())
}
