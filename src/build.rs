//! One build, read and ready for questions: what every command and the library start from.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::analysis::{Analysis, Filter};
use crate::load::{Reading, load};
use crate::profile::{self, Binary, CodeSizes, Profile};
use crate::progress::Progress;
use crate::sources::{Locator, PathMap};
use crate::warnings::Warnings;
use crate::wording::{counted, grouped};

/// Checked options, resolved once before any thread starts.
#[derive(Debug, Clone, Default)]
pub struct InputOptions {
    pub source_dirs: Vec<PathBuf>,
    pub path_maps: Vec<PathMap>,
    pub compile_commands: Option<PathBuf>,
    pub filter: Filter,
    pub profile: Option<PathBuf>,
    pub binaries: Vec<PathBuf>,
    pub demangler: Option<String>,
}

pub struct Build {
    pub analysis: Analysis,
    pub reading: Reading,
    pub locator: Locator,
    pub profile: Option<Profile>,
    pub code_sizes: Option<CodeSizes>,
    pub warnings: Warnings,
}

impl Build {
    pub fn read(paths: &[PathBuf], options: &InputOptions, progress: &Progress) -> Result<Self> {
        let locator = Locator::new(&options.source_dirs, &options.path_maps)?;
        let binaries: Vec<Binary> = options.binaries.iter().map(|path| Binary::open(path)).collect::<Result<_>>()?;
        let mut warnings = Warnings::default();
        let (mut index, reading) = load(paths, options.compile_commands.as_deref(), &locator, progress, &mut warnings)?;
        if let Some(command) = &options.demangler
            && let Err(error) = index.demangle_with(command)
        {
            warnings.add("the demangler failed, so the built-in one is used", command, None, format!("{error:#}"));
        }
        let profile = options
            .profile
            .as_ref()
            .map(|path| profile::apply(path, &binaries, &mut index, &mut warnings))
            .transpose()?;
        ensure!(
            !(index.hotness_sources().samples && index.hotness_sources().compiler),
            "some inputs have hotness from samples and some from the compiler, which cannot share a scale; \
             read them apart, or give one --profile for all"
        );
        ensure!(
            options.filter.min_hotness.is_none()
                || index.remarks().is_empty()
                || index.remarks().iter().any(|remark| remark.hotness().is_some()),
            "--min-hotness needs hotness, and these records have none; add --profile, or build with -fprofile-use"
        );
        let analysis = Analysis::new(index, options.filter.clone());
        let code_sizes =
            (!binaries.is_empty()).then(|| CodeSizes::of(&binaries, &analysis, &mut warnings)).transpose()?;
        progress.stage("analyse");
        Ok(Self { analysis, reading, locator, profile, code_sizes, warnings })
    }

    /// `1,200 remarks from 1,500 records in 3 files (2.1 MB)`.
    pub fn reading_summary(&self) -> String {
        let remarks = self.analysis.index.remarks();
        let records = remarks.iter().map(|remark| remark.count as usize).sum();
        let megabytes = self.reading.files.iter().map(|file| file.size).sum::<u64>() as f64 / 1e6;
        let (remarks, records, files) =
            (counted(remarks.len(), "remark"), counted(records, "record"), counted(self.reading.files.len(), "file"));
        let shown = self
            .analysis
            .is_filtered()
            .then(|| format!(", of which the filters show {}", grouped(self.analysis.shown_remarks().count() as u64)));
        format!("{remarks} from {records} in {files} ({megabytes:.1} MB){}", shown.unwrap_or_default())
    }
}
