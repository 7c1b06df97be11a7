//! From paths to an index: finds the record files and reads them on all threads.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Result, bail};
use foldhash::HashSet;
use rayon::prelude::*;

use super::InputOptions;
use super::gaps::{CurrentRecord, Evidence, Gap, Sifted};
use super::manifest::{BuiltUnit, Manifest, Program};
use super::scope::Scope;
use super::stamp::Stamp;
use crate::index::{Linker, OpenIndex};
use crate::model::UnitId;
use crate::records::saved::Saved;
use crate::records::{Format, RecordFile, Stream, Unit, has_listing_name};
use crate::sources::{BuildOutputs, CompileCommands, Locator, real_path};
use crate::support::locked::Locked;
use crate::support::progress::Progress;
use crate::support::warnings::Warnings;

const HOW_TO_MAKE_RECORDS: &str = "\
Make records with one of:
  optlens build -- YOUR BUILD COMMAND
  clang -O2 -fsave-optimization-record -c a.c     (writes a.opt.yaml)
  gcc -O2 -fsave-optimization-record -c a.c       (writes a.c.opt-record.json.gz)";

/// What was read.
#[derive(Debug, Default)]
pub struct Reading {
    pub files: Vec<RecordFile>,
    pub outputs: BuildOutputs,
    /// Saved listings that lay among a build's own records.
    pub passed_over: Vec<RecordFile>,
    /// The programs and libraries that `optlens build` made along with these records.
    pub code: Vec<PathBuf>,
    /// By unit: whether its object is the very one that `optlens build` saw made, however long that took.
    pub has_known_object: Vec<bool>,
    /// What was left out or is missing. A gate cannot tell what these would have shown.
    pub gaps: Vec<Gap>,
    /// What could not be read of the files.
    pub damage: Warnings,
    /// The machine code that was refused, as damaged or as another build's.
    pub misfits: Warnings,
    pub empty: Vec<EmptyRecord>,
    /// The baselines among the files.
    pub saved: Vec<(UnitId, Saved)>,
}

/// A compiler's file without a record, which a unit without functions leaves too.
#[derive(Debug)]
pub struct EmptyRecord {
    pub path: PathBuf,
    /// Whether `optlens build` saw records in it.
    pub was_filled: bool,
}

pub fn load(
    paths: &[PathBuf],
    options: &InputOptions,
    locator: &Locator,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<(OpenIndex, Reading)> {
    let mut damage = Warnings::default();
    let Scope { found, places, manifests } = Scope::of(paths, &options.other_builds, &mut damage)?;
    let commands = find_compile_commands(options.compile_commands.as_deref(), &found.files, &places, warnings)?;
    let evidence =
        Evidence { places: &places, objects: &found.objects, manifests: &manifests, commands: &commands, locator };
    let Sifted { current, gaps } = evidence.sift(found.files);
    gaps.iter().for_each(|gap| gap.warn(warnings));
    let bar = progress.bar("Reading records", current.iter().map(|record| record.file.size).sum());

    // The largest go first, so that no thread is left alone with one at the end.
    let mut queue: Vec<(UnitId, &CurrentRecord<'_>)> = (0..).map(UnitId).zip(&current).collect();
    queue.sort_by_key(|(_, record)| std::cmp::Reverse(record.file.size));
    let (linker, has_records) = (Linker::new(locator), AtomicBool::new(false));
    let (saved, empty) = (Locked::new(Vec::new()), Locked::new(Vec::new()));
    let read = |(id, CurrentRecord { file, unit, .. }): (UnitId, &CurrentRecord<'_>)| {
        let stream = File::open(&file.path).and_then(|reader| match bar.is_hidden() {
            // Any wrapper makes the standard library zero each buffer before it is read into.
            true => Stream::open(reader, file.size),
            false => Stream::open(bar.wrap_read(reader), file.size),
        });
        let stream = stream.and_then(|stream| match stream.format {
            Format::Saved => Saved::read(stream).map(|(baseline, listing)| {
                saved.lock().push((id, baseline));
                listing
            }),
            _ => Ok(stream),
        });
        if stream.as_ref().is_ok_and(|stream| stream.format == Format::Empty) {
            empty.lock().push(file.path.clone());
        }
        has_records.fetch_or(stream.as_ref().is_ok_and(|stream| stream.format != Format::Unknown), Relaxed);
        let search = match &stream {
            Ok(stream) if stream.format == Format::JsonLines => locator.search_from_listing(&file.path),
            _ => {
                // rustc's paths are relative to each package, whatever folder it ran in.
                let noted = unit.and_then(|unit| unit.command.as_ref()).filter(|command| !command.is_rustc());
                let folder =
                    noted.map(|command| command.folder.as_path()).or_else(|| commands.directory_of(&file.path));
                locator.search_from(&file.path, folder)
            }
        };
        let unit = match stream {
            Ok(stream) if stream.format.is_self_contained() => {
                options.cache.of_file(&file.path, || Unit::read(file, Ok(stream)), |unit| unit.warnings.is_empty())
            }
            stream => Unit::read(file, stream),
        };
        linker.add(id, unit, &search)
    };
    let units = queue.into_iter().par_bridge().map(read).collect();
    progress.stage("read");
    let index = linker.finish(units, &mut damage);
    let (mut saved, mut empty) = (saved.into_inner(), empty.into_inner());
    saved.sort_by_key(|(id, _)| *id);
    empty.sort();
    for path in empty.extract_if(.., |path| has_listing_name(path)) {
        damage.add("a saved listing is empty", path.display(), None, "");
    }
    for (id, baseline) in &saved {
        for doubt in &baseline.header.incomplete {
            damage.add("it was saved from an incomplete build", current[id.index()].file.name(), None, doubt);
        }
    }
    warnings.absorb(damage.clone());
    progress.stage("index");
    if !has_records.into_inner() {
        let paths: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
        let hindrances: String = warnings.summary(3).iter().map(|line| format!("{line}\n")).collect();
        if gaps.iter().any(|gap| !matches!(gap, Gap::Missing { .. })) {
            bail!("no current optimization records are left\n{}", hindrances.trim_end());
        }
        bail!("no optimization records found in {}\n{hindrances}{HOW_TO_MAKE_RECORDS}", paths.join(", "));
    }
    let code = code_of(&current, &manifests);
    let has_known_object = current
        .iter()
        .map(|record| record.unit.and_then(|unit| unit.object.as_ref()).is_some_and(Stamp::is_same))
        .collect();
    let output = |record: &CurrentRecord<'_>| {
        record.unit.and_then(BuiltUnit::object_path).unwrap_or(&record.real_path).to_owned()
    };
    let folders = manifests.iter().flat_map(|manifest| manifest.made_folders.clone()).collect();
    let outputs = BuildOutputs { files: current.iter().map(output).collect(), folders };
    let files = current.into_iter().map(|record| record.file).collect();
    let empty = with_history(empty, &manifests);
    let (passed_over, misfits) = (found.passed_over, Warnings::default());
    Ok((index, Reading { files, outputs, passed_over, code, has_known_object, gaps, damage, misfits, empty, saved }))
}

fn with_history(empty: Vec<PathBuf>, manifests: &[Manifest]) -> Vec<EmptyRecord> {
    let units = manifests.iter().flat_map(|manifest| &manifest.units);
    let stamps = units.flat_map(|unit| &unit.records).filter(|stamp| !stamp.is_empty());
    let filled: HashSet<&Path> = stamps.map(|stamp| stamp.path.as_path()).collect();
    let with_history = |path: PathBuf| EmptyRecord { was_filled: filled.contains(real_path(&path).as_path()), path };
    empty.into_iter().map(with_history).collect()
}

/// A program that was linked again without optlens may hold other code than the records tell of.
fn code_of(records: &[CurrentRecord<'_>], manifests: &[Manifest]) -> Vec<PathBuf> {
    let is_read = |program: &&Program| {
        records.iter().filter_map(|record| record.unit).any(|unit| unit.lies_in(&program.made_from))
    };
    let programs = manifests.iter().flat_map(|manifest| &manifest.programs).filter(is_read);
    let paths: BTreeSet<&PathBuf> =
        programs.filter(|program| program.file.is_same()).map(|program| &program.file.path).collect();
    paths.into_iter().cloned().collect()
}

/// The named database, or any that lies in or above a folder of records.
pub fn find_compile_commands(
    named: Option<&Path>,
    files: &[RecordFile],
    places: &[PathBuf],
    warnings: &mut Warnings,
) -> Result<CompileCommands> {
    if let Some(path) = named {
        return CompileCommands::named(path);
    }
    let mut commands = CompileCommands::default();
    let paths: Vec<PathBuf> = files.iter().filter_map(|file| std::path::absolute(&file.path).ok()).collect();
    let folders: BTreeSet<&Path> =
        paths.iter().flat_map(|path| path.ancestors().skip(1)).chain(places.iter().map(PathBuf::as_path)).collect();
    for path in folders.iter().map(|folder| folder.join(CompileCommands::FILE_NAME)).filter(|path| path.is_file()) {
        if let Err(error) = commands.add(&path) {
            warnings.add("ignored a compilation database", path.display(), None, error);
        }
    }
    Ok(commands)
}
