//! What the finished program adds to the records: heat from a sampling profile, and the bytes that inlining costs.

mod attribute;
mod binary;
mod copies;
mod extent;
mod names;
mod perf;
mod symbolize;
pub mod table;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foldhash::HashMap;

pub use binary::Binary;
pub use copies::{CodeSizes, Copies};

use crate::index::Index;
use crate::model::{FunctionId, Location};
use crate::warnings::Warnings;
use attribute::Tally;
use names::Names;

/// Below this share of matched samples, something is probably wrong.
const SUSPICIOUS_PERCENT: f64 = 5.0;

pub struct Profile {
    pub path: PathBuf,
    pub samples: u64,
    /// Samples on a line of a file that the records name.
    pub matched: u64,
    /// The samples of each line itself, in all contexts.
    pub by_line: HashMap<Location, u64>,
    /// The samples of each function of the program, with what was inlined into it.
    pub by_function: HashMap<FunctionId, u64>,
}

impl Profile {
    pub fn share(&self, samples: u64) -> f64 {
        100.0 * samples as f64 / self.samples.max(1) as f64
    }
}

/// Replaces the hotness of every remark, so that samples and compiler counts never share a scale.
pub fn apply(path: &Path, binaries: &[Binary], index: &mut Index, warnings: &mut Warnings) -> Result<Profile> {
    let context = || format!("cannot use the profile {}", path.display());
    let names = Names::of(index);
    let mut tally = Tally::default();
    let likely_cause = if perf::is_perf_data(path).with_context(context)? {
        symbolize::tally(&perf::read(path, warnings).with_context(context)?, binaries, &names, &mut tally, warnings)
            .with_context(context)?
    } else {
        let text = crate::input::read_text(path).with_context(context)?;
        for row in table::parse(&text, &path.display().to_string(), warnings).with_context(context)? {
            tally.add_line(names.file(&row.file).map(|file| Location { file, line: row.line, column: 0 }), row.count);
        }
        "its file names are not those of the records"
    };
    let hotness = tally.hotness_of_remarks(index);
    index.replace_hotness(hotness);
    let profile = tally.into_profile(path);
    if profile.share(profile.matched) < SUSPICIOUS_PERCENT {
        let detail = format!("{} of {} do; likely {likely_cause}", profile.matched, profile.samples);
        warnings.add("almost no samples fall in files that have records", path.display(), None, detail);
    }
    Ok(profile)
}
