//! `optlens try`.

use std::io::{self, Write};
use std::path::Path;

use foldhash::HashSet;
use itertools::Itertools;
use serde::Serialize;

use super::{LocationJson, json_line, place_text};
use crate::analysis::View;
use crate::analysis::code::extract::Extract;
use crate::analysis::findings::Finding;
use crate::analysis::measured::Measured;
use crate::analysis::reasons::Reason;
use crate::analysis::trials::{Patch, Trial, TrialResult};
use crate::sources::short_path;
use crate::support::wording::{counted, one_line};

/// How many improved findings, and how many regressed ones, are named for one change.
const OTHER_FINDINGS_TOLD: usize = 3;
const INSTRUCTIONS_IN_JSON: usize = 40;

/// Public: fields may be added, never changed.
#[derive(Default, Serialize)]
pub struct TrialJson<'a> {
    id: Option<String>,
    #[serde(flatten)]
    place: LocationJson<'a>,
    topic: Option<&'static str>,
    reason: Option<&'static str>,
    change: String,
    flags: &'a [String],
    patch: Option<&'a str>,
    patch_file: Option<String>,
    outcome: Option<TrialResult>,
    effect: String,
    form: Option<&'a str>,
    vector_bits: Option<u16>,
    improved: Option<usize>,
    regressed: Option<usize>,
    code_bytes_before: Option<u64>,
    code_bytes_after: Option<u64>,
    caveat: Option<&'a str>,
    note: Option<&'a str>,
    code_before: Vec<String>,
    code_after: Vec<String>,
}

impl<'a> TrialJson<'a> {
    pub fn of(view: &'a View<'_>, finding: &Finding, trial: &'a Trial, patches: &Path) -> Self {
        Self {
            id: Some(view.findings.id(finding)),
            place: LocationJson::of(&view.index, finding.location),
            topic: Some(finding.topic.as_str()),
            reason: view.reason(finding.lead()).map(Reason::as_str),
            outcome: Some(trial.outcome),
            effect: trial.effect.replace('`', ""),
            form: trial.form.as_deref(),
            vector_bits: trial.vector_bits,
            improved: Some(trial.improved.len()),
            regressed: Some(trial.regressed.len()),
            code_bytes_before: Some(trial.code_bytes_before),
            code_bytes_after: trial.code_bytes_after,
            caveat: trial.caveat.as_deref(),
            note: trial.note.as_deref(),
            code_before: instructions(&trial.code[0]),
            code_after: instructions(&trial.code[1]),
            ..Self::of_change(&trial.change, &trial.flags, trial.patch.as_ref(), patches)
        }
    }

    /// A setting or a plan has no finding and no trial compile.
    pub fn of_whole_build(change: &'a Measured, patches: &Path) -> Self {
        Self {
            outcome: change.has_failed.then_some(TrialResult::Fails),
            effect: change.result(),
            caveat: change.caveat.as_deref(),
            ..Self::of_change(&change.change, &change.flags, change.patch.as_ref(), patches)
        }
    }

    fn of_change(change: &str, flags: &'a [String], patch: Option<&'a Patch>, patches: &Path) -> Self {
        Self {
            change: change.replace('`', ""),
            flags,
            patch: patch.map(|patch| patch.text.as_str()),
            patch_file: patch.map(|patch| short_path(&patches.join(&patch.file)).display().to_string()),
            ..Self::default()
        }
    }
}

fn instructions(code: &Extract) -> Vec<String> {
    let mut lines = code.instructions.iter().map(|instruction| instruction.text.clone()).collect_vec();
    if lines.len() > INSTRUCTIONS_IN_JSON + 1 {
        let more = lines.split_off(INSTRUCTIONS_IN_JSON).len() + code.left_out;
        lines.push(format!("… and {more} more instructions"));
    }
    lines
}

pub fn jsonl(view: &View<'_>, tried: &[(&Finding, Vec<Trial>)], patches: &Path, out: &mut dyn Write) -> io::Result<()> {
    for (finding, trials) in tried {
        trials.iter().try_for_each(|trial| json_line(out, &TrialJson::of(view, finding, trial, patches)))?;
    }
    Ok(())
}

pub fn text(view: &View<'_>, tried: &[(&Finding, Vec<Trial>)], patches: &Path, out: &mut dyn Write) -> io::Result<()> {
    let index = &view.index;
    let (mut shown_patches, mut told) = (HashSet::default(), HashSet::default());
    for (finding, trials) in tried {
        let said =
            format!("{} [in {}]", view.cause(finding).to_text(index), index.name(finding.lead().function).short());
        writeln!(out, "{}: {}", place_text(index, finding.location), one_line(&said))?;
        for trial in trials {
            let word = match trial.outcome {
                TrialResult::Mends => "mends",
                TrialResult::NoEffect => "no effect",
                TrialResult::Fails => "fails",
            };
            writeln!(out, "  {word}: {}", one_line(&format!("{}: {}", trial.change, trial.effect)))?;
            if trial.outcome != TrialResult::Mends {
                continue;
            }
            if let Some(caveat) = &trial.caveat {
                writeln!(out, "    caution: {caveat}")?;
            }
            let is_long = trial.improved.len() + trial.regressed.len() > OTHER_FINDINGS_TOLD;
            if told.insert((&trial.change, trial.code_bytes_before, trial.code_bytes_after)) || !is_long {
                side_effects(trial, out)?;
            } else {
                writeln!(out, "    the rest of the unit changes as told above")?;
            }
            if let Some(patch) = &trial.patch {
                writeln!(out, "    apply: {}", one_line(&patch.apply_command(patches)))?;
                if shown_patches.insert(&patch.file) {
                    // Not indented, so that it can be pasted.
                    let is_printable = |c: &char| !c.is_control() || ['\t', '\n', '\r'].contains(c);
                    write!(out, "{}", patch.text.chars().filter(is_printable).collect::<String>())?;
                }
            }
        }
        writeln!(out)?;
    }
    let notes = tried.iter().flat_map(|(_, trials)| trials).filter_map(|trial| trial.note.as_deref());
    notes.unique().try_for_each(|note| writeln!(out, "{note}"))?;
    writeln!(out, "{}", summary(tried))
}

fn side_effects(trial: &Trial, out: &mut dyn Write) -> io::Result<()> {
    for (word, others) in [("better", &trial.improved), ("worse", &trial.regressed)] {
        others
            .iter()
            .take(OTHER_FINDINGS_TOLD)
            .try_for_each(|other| writeln!(out, "    {word}: {}", one_line(other)))?;
        if others.len() > OTHER_FINDINGS_TOLD {
            writeln!(out, "    {word}: {} in the unit", counted(others.len() - OTHER_FINDINGS_TOLD, "more finding"))?;
        }
    }
    trial.size_text().map_or(Ok(()), |size| writeln!(out, "    size: {size}"))
}

/// `Tried 7 changes on 4 misses; 3 can be mended.`
pub fn summary(tried: &[(&Finding, Vec<Trial>)]) -> String {
    let changes = counted(tried.iter().map(|(_, trials)| trials.len()).sum(), "change");
    let mended = tried.iter().filter(|(_, trials)| trials.iter().any(|it| it.outcome == TrialResult::Mends)).count();
    let misses = if tried.len() == 1 { "miss" } else { "misses" };
    format!("Tried {changes} on {} {misses}; {mended} can be mended.", tried.len())
}
