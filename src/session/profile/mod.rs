//! Reads a profile, and lays it over the code that it was recorded with.

mod programs;
mod symbolize;
mod transfer;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use foldhash::HashMap;

use crate::analysis::Heat;
use crate::analysis::code::{Candidate, Sample};
use crate::analysis::samples::{Profile, Tally, Unit};
use crate::index::{Index, Names};
use crate::model::Location;
use crate::program::{callgrind, perf, table};
use crate::sources::{SourceText, with_plain_line_ends};
use crate::support::warnings::Warnings;
use programs::Chooser;
use symbolize::Suspicions;
pub use transfer::move_samples;

/// Below this share of matched samples, something is probably wrong.
const SUSPICIOUS_PERCENT: f64 = 5.0;

/// A profile whose addresses are yet to be given their lines, which the linker of debug information does.
pub struct OpenProfile {
    path: PathBuf,
    unit: Unit,
    tally: Tally,
    suspicions: Suspicions,
}

impl OpenProfile {
    /// Adds the profiled programs to `programs`, and gives each its samples.
    pub fn read(path: &Path, programs: &mut Vec<Candidate>, index: &Index, warnings: &mut Warnings) -> Result<Self> {
        let mut tally = Tally::for_records_of(index);
        let (unit, suspicions) = read_into(&mut tally, path, programs, &Names::of(index), warnings)
            .with_context(|| format!("cannot use the profile {}", path.display()))?;
        Ok(Self { path: path.to_owned(), unit, tally, suspicions })
    }

    /// The heat takes the place of every remark's own, so that samples and compiler counts never share a scale.
    /// A profile that matches nothing has none.
    pub fn finish(
        self,
        samples: &[Sample],
        index: &Index,
        sources: &[Option<SourceText>],
        warnings: &mut Warnings,
    ) -> Result<(Profile, Option<Heat>)> {
        let Self { path, unit, mut tally, suspicions: Suspicions { likely_cause, stale } } = self;
        samples.iter().for_each(|(frames, hits)| tally.add_frames(frames, *hits, index));
        if let Some(reason) = stale.filter(|_| tally.matched == 0) {
            bail!("cannot use the profile {}: {reason}", path.display());
        }
        let heat =
            (tally.matched > 0).then(|| Heat::from_profile(tally.hotness_of_remarks(index, sources), tally.samples));
        let profile = tally.into_profile(&path, unit);
        if profile.share(profile.matched) < SUSPICIOUS_PERCENT {
            let detail = format!("{} of {} do; likely {likely_cause}", profile.matched, profile.samples);
            warnings.add("almost no samples fall in files that have records", path.display(), None, detail);
        }
        Ok((profile, heat))
    }
}

fn read_into(
    tally: &mut Tally,
    path: &Path,
    programs: &mut Vec<Candidate>,
    names: &Names<'_>,
    warnings: &mut Warnings,
) -> Result<(Unit, Suspicions)> {
    let path = &perf::main_file(path)?;
    let (unit, recording) = if perf::is_perf_data(path)? {
        (Unit::Samples, perf::read(path, warnings)?)
    } else {
        let (text, name) = (with_plain_line_ends(&crate::records::read_text(path)?), path.display().to_string());
        ensure!(!text.trim().is_empty(), "it is empty");
        let Some(event) = callgrind::first_event(&text) else {
            add_rows(tally, &table::parse(&text, &name, warnings)?, names, &name, warnings);
            let likely_cause = "its file names are not those of the records";
            return Ok((Unit::Samples, Suspicions { likely_cause, stale: None }));
        };
        let unit = if event == "Ir" { Unit::Instructions } else { Unit::Events };
        (unit, callgrind::parse(&text, &name, warnings)?)
    };
    let metadata = path.metadata().ok().filter(|metadata| metadata.is_file());
    let recorded_at = metadata.and_then(|metadata| metadata.modified().ok());
    let chooser = Chooser { positions: recording.positions, recorded_at };
    Ok((unit, symbolize::tally(&recording, chooser, programs, names, tally, warnings)?))
}

fn add_rows(tally: &mut Tally, rows: &[table::Row], names: &Names<'_>, table: &str, warnings: &mut Warnings) {
    let mut files = HashMap::default();
    for row in rows {
        let Some(place) = &row.place else {
            tally.add_line(None, row.count);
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
        tally.add_line(file.map(|file| Location { file, line: place.line, column: 0 }), row.count);
    }
}
