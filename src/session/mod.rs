//! Loads a build as a [`Snapshot`]. After that it gains only the stored results of trials, and a filter is a view of it.

mod baseline;
mod code;
pub mod commands;
pub mod compiled;
mod doubts;
mod load;
mod profile;
mod saved;
mod sources;
pub mod trials;

use std::cell::LazyCell;
use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::analysis::code::Candidate;
use crate::analysis::samples::{Profile, Spending};
use crate::analysis::{self, Analysis, Evidence, Filter, Heat, RemarkView, View};
use crate::index::{Index, Names};
use crate::sources::{Locator, PathMap, PublishOptions, SystemCode};
use crate::support::cache::Cache;
use crate::support::progress::Progress;
use crate::support::warnings::Warnings;
use crate::support::wording::{counted, grouped};
use crate::workspace::Workspace;
use load::{Reading, load};
use profile::{OpenProfile, ProfileOrigin};

pub const NO_HOTNESS: &str =
    "--min-hotness needs hotness, and these records have none; profile with `optlens build --run`, or add --profile";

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
    /// Where no path was given, the one whose last build is meant.
    pub workspace: Option<Workspace>,
}

impl InputOptions {
    pub fn locator(&self) -> Result<Locator> {
        Locator::new(&self.source_dirs, &self.path_maps, self.workspace.as_ref().map(|it| it.root.as_path()))
    }
}

/// A build's remarks and their heat. Commands that print no more than that stop here.
pub struct Remarks {
    evidence: Evidence,
    reading: Reading,
    locator: Locator,
    pub profile: Option<Profile>,
    pub warnings: Warnings,
}

pub struct Snapshot {
    pub analysis: Analysis,
    pub reading: Reading,
    pub locator: Locator,
    pub profile: Option<Profile>,
    pub warnings: Warnings,
}

/// What a build is loaded for.
#[derive(Clone, Copy)]
enum Purpose<'a> {
    Remarks,
    Findings,
    /// To be compared with this later build, which may have been made in another folder.
    Baseline(&'a Index),
}

impl Remarks {
    /// Reads no machine code, unless the heat of a profile's loops needs it.
    pub fn load(paths: &[PathBuf], options: &InputOptions, progress: &Progress) -> Result<Self> {
        Self::read(paths, options, Purpose::Remarks, progress)
    }

    fn read(paths: &[PathBuf], options: &InputOptions, purpose: Purpose<'_>, progress: &Progress) -> Result<Self> {
        let mut locator = options.locator()?;
        let mut warnings = Warnings::default();
        let named = code::open_named(&options.binaries, &options.cache, &mut warnings)?;
        let (mut index, mut reading) = load(paths, options, &locator, progress, &mut warnings)?;
        let names = reading.saved.iter().flat_map(|(_, saved)| saved.header.system_files.clone()).collect();
        locator.system = SystemCode { folders: reading.contents.system_headers.clone(), names };
        index.mark_system_files(&locator);
        let names = LazyCell::new(|| Names::of(&index));
        named.iter().for_each(|module| code::warn_if_useless(module, &names, &mut warnings));
        drop(names);
        let mut candidates: Vec<Candidate> = named.into_iter().map(|module| Candidate::new(module, None)).collect();
        let kept = reading.contents.profile.as_ref().filter(|_| !matches!(purpose, Purpose::Baseline(_)));
        let origin = options
            .profile
            .as_deref()
            .map(ProfileOrigin::Named)
            .or_else(|| ProfileOrigin::of_kept(kept?, &mut warnings));
        let open_profile = |origin| OpenProfile::read(origin, &mut candidates, &index, &options.cache, &mut warnings);
        let profile = origin.map(open_profile).transpose()?;
        ensure!(
            profile.is_some() || !(index.hotness_sources().samples && index.hotness_sources().compiler),
            "some inputs have hotness from samples and some from the compiler, which cannot share a scale; \
             read them apart, or give one --profile for all"
        );

        let is_for_remarks = matches!(purpose, Purpose::Remarks);
        if options.no_code || (is_for_remarks && profile.is_none()) {
            candidates.iter_mut().for_each(|candidate| candidate.is_trusted = false);
        } else {
            let mut misfits = Warnings::default();
            candidates = code::gather(&index, &reading.contents, candidates, &options.cache, &mut misfits);
            profile.is_some().then(|| profile::move_samples(&mut candidates, &mut warnings));
            candidates.extend(saved::code_in(&reading, profile.is_some(), &options.cache, &mut misfits));
            warnings.absorb(misfits.clone());
            reading.misfits = misfits;
        }
        let checksums = candidates.iter().filter(|it| it.is_trusted).flat_map(|it| it.module.debug.checksums.clone());
        let checksums = checksums.collect();
        let (mut code, samples) = analysis::code::link(&mut index, candidates, &locator);
        saved::restore_unknown_functions(&reading, &index, &mut code);
        sources::mark_edited(&mut index, &mut reading, &checksums, &locator);
        match purpose {
            Purpose::Baseline(later) => index.move_to_checkout_of(later),
            _ => warnings.absorb(reading.edits()),
        }
        if !is_for_remarks {
            index.settle_privacy(&options.publishing, &locator, &reading.contents.outputs)?;
        }
        let index = index.freeze();
        if let Some(command) = &options.demangler
            && let Err(error) = index.demangle_with(command)
        {
            warnings.add("the demangler failed, so the built-in one is used", command, None, format!("{error:#}"));
        }

        // Loops end where their indentation does, so a profile needs the libraries' text as well.
        let texts = sources::texts(&index, |file| profile.is_some() || !is_for_remarks && !file.is_external());
        let recorded_heat = || Heat::from_records(&index, saved::whole_run(&reading));
        let (profile, (heat, spending)) = match profile {
            None => (None, (recorded_heat(), Spending::of(samples))),
            Some(profile) => {
                let (profile, matched) = profile.finish(samples, &index, &code, &texts, &mut warnings)?;
                matched.is_none().then(|| code.forget_samples());
                (Some(profile), matched.unwrap_or_else(|| (recorded_heat(), Spending::default())))
            }
        };
        ensure!(
            options.filter.min_hotness.is_none() || index.remarks().is_empty() || heat.hottest.is_some(),
            NO_HOTNESS
        );
        let evidence = Evidence::new(index, code, heat, texts, commands::of(&reading.contents)).with_spending(spending);
        progress.stage("read code");
        Ok(Self { evidence, reading, locator, profile, warnings })
    }

    pub fn view(&self, filter: &Filter) -> RemarkView<'_> {
        RemarkView::new(&self.evidence.index, &self.evidence.heat, filter)
    }

    fn analyse(self, options: &InputOptions, progress: &Progress) -> Snapshot {
        let Self { evidence, reading, locator, profile, warnings } = self;
        let analysis = Analysis::new(evidence, options.filter.function.as_ref(), &options.cache);
        progress.stage("analyse");
        Snapshot { analysis, reading, locator, profile, warnings }
    }
}

impl Snapshot {
    pub fn load(paths: &[PathBuf], options: &InputOptions, progress: &Progress) -> Result<Self> {
        Ok(Remarks::read(paths, options, Purpose::Findings, progress)?.analyse(options, progress))
    }

    /// An earlier build, with its files named as in `new`.
    pub fn load_baseline(
        paths: &[PathBuf],
        options: &InputOptions,
        new: &Snapshot,
        progress: &Progress,
    ) -> Result<Self> {
        Ok(Remarks::read(paths, options, Purpose::Baseline(&new.analysis.index), progress)?.analyse(options, progress))
    }

    pub fn has_code(&self) -> bool {
        !self.analysis.code.is_empty()
    }

    pub fn view(&self, filter: &Filter) -> View<'_> {
        View::new(&self.analysis, filter)
    }

    /// `1,200 remarks from 1,500 records in 3 files (2.1 MB)`.
    pub fn reading_summary(&self, view: &View<'_>) -> String {
        let remarks = self.analysis.index.remarks();
        let records = remarks.iter().map(|remark| remark.count as usize).sum();
        let megabytes = self.reading.contents.files.iter().map(|file| file.size).sum::<u64>() as f64 / 1e6;
        let (remarks, records, files) = (
            counted(remarks.len(), "remark"),
            counted(records, "record"),
            counted(self.reading.contents.files.len(), "file"),
        );
        let shown = view
            .is_filtered()
            .then(|| format!(", of which the filters show {}", grouped(view.shown_remarks().count() as u64)));
        format!("{remarks} from {records} in {files} ({megabytes:.1} MB){}", shown.unwrap_or_default())
    }
}
