//! Reads a profile, and lays it over the code that it was recorded with.

mod programs;
mod symbolize;
mod transfer;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashMap;

use crate::analysis::Heat;
use crate::analysis::code::{Candidate, Code, Sample};
use crate::analysis::samples::{Profile, Spending, Tally, outside};
use crate::index::{Index, Names};
use crate::model::Location;
use crate::program::recording::{CountedEvent, Recording};
use crate::program::{callgrind, perf, table};
use crate::sources::{SourceText, with_plain_line_ends};
use crate::support::cache::Cache;
use crate::support::file_state::modified;
use crate::support::warnings::Warnings;
use crate::workspace::manifest::KeptProfile;
use programs::Chooser;
use symbolize::Placing;
pub use transfer::move_samples;

/// Below this share of matched samples, something is probably wrong.
const SUSPICIOUS_PERCENT: f64 = 5.0;
/// What warnings call the profile of `optlens build --run`.
const WORKLOAD: &str = "--run";

/// Where a profile comes from.
#[derive(Clone, Copy)]
pub enum ProfileOrigin<'a> {
    Named(&'a Path),
    Kept(&'a KeptProfile),
}

/// A profile whose addresses are yet to be given their lines, which the linker of debug information does.
pub struct OpenProfile {
    /// What warnings call it.
    name: String,
    source: String,
    /// Empty for a table.
    recording: Recording,
    tally: Tally,
    placing: Placing,
}

impl<'a> ProfileOrigin<'a> {
    /// Also tells what was wrong with the workload.
    pub fn of_kept(kept: &'a KeptProfile, warnings: &mut Warnings) -> Option<Self> {
        if !kept.is_current {
            let cause = "the profile is not used, since the code has changed";
            kept.file.iter().for_each(|_| warnings.add_mild(cause, WORKLOAD, "give --run to `optlens build` again"));
            return None;
        }
        kept.faults.iter().for_each(|fault| warnings.add(fault, WORKLOAD, None, ""));
        kept.file.is_some().then_some(Self::Kept(kept))
    }
}

impl OpenProfile {
    /// Adds the profiled programs to `programs`, and gives each its samples.
    pub fn read(
        origin: ProfileOrigin<'_>,
        programs: &mut Vec<Candidate>,
        index: &Index,
        cache: &Cache,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let (mut tally, names) = (Tally::for_records_of(index), Names::of(index));
        let name = match origin {
            ProfileOrigin::Named(path) => path.display().to_string(),
            ProfileOrigin::Kept(_) => WORKLOAD.to_owned(),
        };
        let mut read = || {
            let (recording, recorded_at, source) = match origin {
                ProfileOrigin::Named(path) => {
                    let file = perf::main_file(path)?;
                    let recording = read_named(&file, &mut tally, &names, warnings)?;
                    let source = format!("in {}", path.file_name().unwrap_or_default().display());
                    (recording, modified(&file).filter(|_| file.is_file()), source)
                }
                ProfileOrigin::Kept(kept) => (read_kept(kept)?, None, format!("recorded with {}", kept.profiler)),
            };
            let chooser = Chooser { positions: recording.positions, recorded_at, cache };
            let placing = symbolize::tally(&recording, chooser, programs, &names, &mut tally, warnings)?;
            anyhow::Ok((format!("{} {source}", recording.unit.plural()), recording, placing))
        };
        let (source, recording, placing) = read().with_context(|| format!("cannot use the profile {name}"))?;
        Ok(Self { name, source, recording, tally, placing })
    }

    /// The heat takes the place of every remark's own, so that samples and compiler counts never share a scale.
    /// A profile that matches nothing has none.
    pub fn finish(
        self,
        mut samples: Vec<Sample>,
        index: &Index,
        code: &Code,
        sources: &[Option<SourceText>],
        warnings: &mut Warnings,
    ) -> Result<(Profile, Option<(Heat, Spending)>)> {
        let Self { name, source, recording, mut tally, placing: Placing { likely_cause, stale, by_lines } } = self;
        samples.iter().for_each(|sample| tally.add_frames(&sample.frames, sample.hits, index));
        let outside = outside::attribute(&recording, &samples, &by_lines, index, code);
        let called: u64 = outside.iter().filter(|(it, _)| it.caller.is_some()).map(|(_, samples)| samples).sum();
        tally.matched = tally.matched.saturating_add(called).min(tally.samples);
        if let Some(reason) = stale.filter(|_| tally.matched == 0) {
            bail!("cannot use the profile {name}: {reason}");
        }
        let heat =
            (tally.matched > 0).then(|| Heat::from_profile(tally.hotness_of_remarks(index, sources), tally.samples));
        let foreign = outside::by_function(&recording, &samples, &by_lines);
        samples.append(&mut tally.on_lines);
        let (counts_instructions, has_jumps) = (recording.unit == CountedEvent::Instructions, recording.has_jumps);
        let spending = Spending { outside, counts_instructions, has_jumps, ..Spending::of(samples) };

        let mut profile = tally.into_profile();
        (profile.source, profile.unit, profile.foreign) = (source, recording.unit, foreign);
        profile.omits_kernel = recording.omits_kernel;
        if profile.share(profile.matched) < SUSPICIOUS_PERCENT {
            let detail = format!("{} of {} do; likely {likely_cause}", profile.matched, profile.samples);
            warnings.add("almost no samples fall in files that have records", name, None, detail);
        }
        Ok((profile, heat.map(|heat| (heat, spending))))
    }
}

/// The rows of a table go straight into `tally`.
fn read_named(path: &Path, tally: &mut Tally, names: &Names<'_>, warnings: &mut Warnings) -> Result<Recording> {
    if perf::is_perf_data(path)? {
        return perf::read(path, warnings);
    }
    let (text, name) = (with_plain_line_ends(&crate::records::read_text(path)?), path.display().to_string());
    ensure!(!text.trim().is_empty(), "it is empty");
    if callgrind::is_in_format(&text) {
        return callgrind::parse(&text, &name, warnings);
    }
    add_rows(tally, &table::parse(&text, &name, warnings)?, names, &name, warnings);
    Ok(Recording::default())
}

fn read_kept(kept: &KeptProfile) -> Result<Recording> {
    let bytes = fs::read(&kept.file.as_ref().context("it has no samples")?.path)?;
    let mut recording = postcard::from_bytes(&bytes).ok().filter(Recording::is_whole).context("it is damaged")?;
    // The workload may have run a copy, and the tree may have moved since.
    for (object, program) in &kept.programs {
        recording.objects.get_mut(*object).context("it is damaged")?.path.clone_from(&program.path);
    }
    Ok(recording)
}

fn add_rows(tally: &mut Tally, rows: &[table::ProfileRow], names: &Names<'_>, table: &str, warnings: &mut Warnings) {
    let mut files = HashMap::default();
    for row in rows {
        let Some(place) = &row.place else {
            tally.add_line(None, row.count, names.index);
            continue;
        };
        let file = *files.entry(&place.file).or_insert_with(|| {
            let file = names.file(&place.file);
            if file.is_none() && names.is_ambiguous(&place.file) {
                let detail = format!("`{}`; give more of its path (perf report has --full-source-path)", place.file);
                warnings.add("left out the rows of a name that several source files have", table, None, detail);
            }
            file
        });
        tally.add_line(file.map(|file| Location { file, line: place.line, column: 0 }), row.count, names.index);
    }
}
