//! Loads a build. A [`Snapshot`] never changes; it can be dropped and loaded again, and a filter is a view of it.

mod baseline;
mod code;
pub mod compiled;
mod doubts;
pub mod gaps;
mod load;
pub mod manifest;
mod saved;
mod scope;
pub mod stamp;
pub mod trials;

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::analysis::code::Candidate;
use crate::analysis::code::loops::Loops;
use crate::analysis::copies::CodeSizes;
use crate::analysis::samples::{self, Profile};
use crate::analysis::{self, Analysis, Evidence, Filter, Heat, RemarkView, View};
use crate::index::{Index, Names};
use crate::sources::{Locator, PathMap, PublishOptions};
use crate::support::cache::Cache;
use crate::support::progress::Progress;
use crate::support::warnings::Warnings;
use crate::support::wording::{counted, grouped};
pub use baseline::Baseline;
pub use load::find_compile_commands;
use load::{Reading, load};

/// Checked options, resolved once before any thread starts.
#[derive(Debug, Clone, Default)]
pub struct InputOptions {
    pub source_dirs: Vec<PathBuf>,
    pub publishing: PublishOptions,
    pub path_maps: Vec<PathMap>,
    pub compile_commands: Option<PathBuf>,
    pub filter: Filter,
    pub profile: Option<PathBuf>,
    pub binaries: Vec<PathBuf>,
    pub no_code: bool,
    pub demangler: Option<String>,
    pub cache: Cache,
    /// The other side of a comparison, which is no part of this build though it lies inside it.
    pub other_builds: Vec<PathBuf>,
}

/// A build's remarks and their heat. Commands that print no more than that stop here.
pub struct Remarks {
    evidence: Evidence,
    reading: Reading,
    locator: Locator,
    pub profile: Option<Profile>,
    code_sizes: Option<CodeSizes>,
    pub warnings: Warnings,
}

pub struct Snapshot {
    pub analysis: Analysis,
    pub reading: Reading,
    pub locator: Locator,
    pub profile: Option<Profile>,
    pub code_sizes: Option<CodeSizes>,
    pub warnings: Warnings,
}

impl Remarks {
    /// Reads no machine code, unless the heat of a profile's loops needs it.
    pub fn load(paths: &[PathBuf], options: &InputOptions, progress: &Progress) -> Result<Self> {
        Self::read(paths, options, options.profile.is_some(), None, progress)
    }

    fn read(
        paths: &[PathBuf],
        options: &InputOptions,
        wants_code: bool,
        checkout: Option<&Index>,
        progress: &Progress,
    ) -> Result<Self> {
        let locator = Locator::new(&options.source_dirs, &options.path_maps)?;
        let mut warnings = Warnings::default();
        let named = code::open_named(&options.binaries, &options.cache, &mut warnings)?;
        let (index, mut reading) = load(paths, options, &locator, progress, &mut warnings)?;
        let code_sizes = (!named.is_empty()).then(|| CodeSizes::of(&named, &Names::of(&index), &mut warnings));
        let mut programs = named.into_iter().map(|module| Candidate { module, unit: None, samples: None }).collect();
        let (profile, heat) = match &options.profile {
            Some(path) => samples::read(path, &mut programs, &index, &mut warnings)
                .map(|(profile, heat)| (Some(profile), heat))?,
            None => (None, Heat::from_records(&index)),
        };
        ensure!(
            profile.is_some() || !(index.hotness_sources().samples && index.hotness_sources().compiler),
            "some inputs have hotness from samples and some from the compiler, which cannot share a scale; \
             read them apart, or give one --profile for all"
        );
        ensure!(
            options.filter.min_hotness.is_none() || index.remarks().is_empty() || heat.hottest.is_some(),
            "--min-hotness needs hotness, and these records have none; add --profile, or build with -fprofile-use"
        );

        let mut fitting = Vec::new();
        if wants_code && !options.no_code {
            let mut misfits = Warnings::default();
            fitting = code::gather(&index, &reading, programs, &options.cache, &mut misfits);
            fitting.extend(saved::code_in(&reading, &mut misfits));
            warnings.absorb(misfits.clone());
            reading.misfits = misfits;
        }
        let (mut index, mut code) = analysis::code::link(index, fitting, &locator);
        saved::restore_unknown_functions(&reading, &index, &mut code);
        if let Some(other) = checkout {
            index = index.in_checkout_of(other);
        }
        if let Some(command) = &options.demangler
            && let Err(error) = index.demangle_with(command)
        {
            warnings.add("the demangler failed, so the built-in one is used", command, None, format!("{error:#}"));
        }
        let loops = Loops::of(&index, &code);
        let heat = heat.with_loops(&index, &code, &loops);
        progress.stage("read code");
        Ok(Self { evidence: Evidence { index, code, loops, heat }, reading, locator, profile, code_sizes, warnings })
    }

    pub fn view(&self, filter: &Filter) -> RemarkView<'_> {
        RemarkView::new(&self.evidence.index, &self.evidence.heat, filter)
    }

    fn analyse(self, options: &InputOptions, progress: &Progress) -> Result<Snapshot> {
        let Self { evidence, reading, locator, profile, code_sizes, warnings } = self;
        let index = evidence.index.with_privacy(&options.publishing, &locator, &reading.outputs)?;
        let analysis = Analysis::new(Evidence { index, ..evidence }, &options.cache);
        progress.stage("analyse");
        Ok(Snapshot { analysis, reading, locator, profile, code_sizes, warnings })
    }
}

impl Snapshot {
    pub fn load(paths: &[PathBuf], options: &InputOptions, progress: &Progress) -> Result<Self> {
        Remarks::read(paths, options, true, None, progress)?.analyse(options, progress)
    }

    /// An earlier build, with its files named as in `new`, which may have been built in another folder.
    pub fn load_baseline(
        paths: &[PathBuf],
        options: &InputOptions,
        new: &Snapshot,
        progress: &Progress,
    ) -> Result<Self> {
        Remarks::read(paths, options, new.has_code(), Some(&new.analysis.index), progress)?.analyse(options, progress)
    }

    pub fn has_code(&self) -> bool {
        !self.analysis.code.is_empty()
    }

    /// Whether code lies with the records, and was not read.
    fn has_unused_code(&self) -> bool {
        let Reading { files, code, saved, .. } = &self.reading;
        let is_at_hand = !code.is_empty()
            || saved.iter().any(|(_, saved)| !saved.code.is_empty())
            || files.iter().any(|file| crate::records::object_beside(&file.path).is_some());
        is_at_hand && !self.has_code()
    }

    pub fn view(&self, filter: &Filter) -> View<'_> {
        View::new(&self.analysis, filter)
    }

    /// `1,200 remarks from 1,500 records in 3 files (2.1 MB)`.
    pub fn reading_summary(&self, view: &View<'_>) -> String {
        let remarks = self.analysis.index.remarks();
        let records = remarks.iter().map(|remark| remark.count as usize).sum();
        let megabytes = self.reading.files.iter().map(|file| file.size).sum::<u64>() as f64 / 1e6;
        let (remarks, records, files) =
            (counted(remarks.len(), "remark"), counted(records, "record"), counted(self.reading.files.len(), "file"));
        let shown = view
            .is_filtered()
            .then(|| format!(", of which the filters show {}", grouped(view.shown_remarks().count() as u64)));
        format!("{remarks} from {records} in {files} ({megabytes:.1} MB){}", shown.unwrap_or_default())
    }
}
