//! From paths to an index: finds the record files and reads them on all threads.

use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use rayon::prelude::*;

use super::InputOptions;
use crate::index::{Linker, OpenIndex};
use crate::model::UnitId;
use crate::program::binary::source_paths;
use crate::records::saved::Saved;
use crate::records::{Format, RecordFile, Stream, Unit, has_listing_name};
use crate::sources::{Language, Locator};
use crate::support::progress::Progress;
use crate::support::warnings::Warnings;
use crate::workspace::contents::{Contents, NO_BUILD};

const HOW_TO_MAKE_RECORDS: &str = "\
Make records with one of:
  optlens build -- YOUR BUILD COMMAND
  clang -O2 -fsave-optimization-record -c a.c     (writes a.opt.yaml)
  gcc -O2 -fsave-optimization-record -c a.c       (writes a.c.opt-record.json.gz)";

/// What was read.
#[derive(Default)]
pub struct Reading {
    pub contents: Contents,
    /// What could not be read of the files.
    pub damage: Warnings,
    /// The machine code that was refused, as damaged or as another build's.
    pub misfits: Warnings,
    /// The compiler's files without a record, which a unit without functions leaves too.
    pub empty: Vec<PathBuf>,
    /// The baselines among the files.
    pub saved: Vec<(UnitId, Saved)>,
    /// The sources that only their times cast doubt on. They stay out of the site, whose bytes must not depend on times.
    pub newer: Warnings,
}

/// No path stands for the last build of the options' workspace.
pub fn load(
    paths: &[PathBuf],
    options: &InputOptions,
    locator: &Locator,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<(OpenIndex, Reading)> {
    let commands = options.compile_commands.as_deref();
    let contents = match paths {
        [] => Contents::of_last_build(options.workspace.as_ref().context(NO_BUILD)?, commands, warnings)?,
        _ => Contents::of_paths(paths, &options.other_builds, commands, warnings)?,
    };
    warnings.absorb(contents.gaps.clone());
    let bar = progress.bar("Reading records", contents.files.iter().map(|file| file.size).sum());

    // The largest go first, so that no thread is left alone with one at the end.
    let mut queue: Vec<(UnitId, &RecordFile)> = (0..).map(UnitId).zip(&contents.files).collect();
    queue.sort_by_key(|(_, file)| std::cmp::Reverse(file.size));
    let (linker, has_records) = (Linker::new(locator), AtomicBool::new(false));
    let (saved, empty) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
    let read = |(id, file): (UnitId, &RecordFile)| {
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
        let is_from_llvm =
            stream.as_ref().is_ok_and(|stream| matches!(stream.format, Format::Yaml | Format::Bitstream));
        let mut search = match &stream {
            Ok(stream) if stream.format == Format::JsonLines => locator.search_from_listing(&file.path),
            _ => {
                let command = contents.command(id.index()).map(|(command, _)| command);
                // rustc's paths are relative to each package, whatever folder it ran in.
                locator.search_from(&file.path, command.filter(|it| !it.is_rustc()).map(|it| it.folder.as_path()))
            }
        };
        let unit = match stream {
            Ok(stream) if stream.format.is_self_contained() => {
                options.cache.of_file(&file.path, || Unit::read(file, Ok(stream)), |unit| unit.warnings.is_empty())
            }
            stream => Unit::read(file, stream),
        };
        let is_bare_fortran = |path: &str| !path.contains('/') && Language::of(path) == Language::Fortran;
        if is_from_llvm && unit.paths.iter().any(|&path| is_bare_fortran(&unit.texts[path])) {
            let of_code = contents.code(id.index()).and_then(|object| source_paths(&object).ok()).unwrap_or_default();
            let of_command = contents.command(id.index()).map(|(command, _)| command.source_path());
            search = search.with_folders_of(of_command.into_iter().chain(of_code));
        }
        linker.add(id, unit, &search)
    };
    let units = queue.into_iter().par_bridge().map(read).collect();
    progress.stage("read");
    let mut damage = Warnings::default();
    let index = linker.finish(units, &mut damage);
    let (mut saved, mut empty) = (saved.into_inner(), empty.into_inner());
    saved.sort_by_key(|(id, _)| *id);
    empty.sort();
    for path in empty.extract_if(.., |path| has_listing_name(path)) {
        damage.add("a saved listing is empty", path.display(), None, "");
    }
    for (id, baseline) in &saved {
        for doubt in &baseline.header.incomplete {
            damage.add("it was saved from an incomplete build", contents.files[id.index()].name(), None, doubt);
        }
    }
    warnings.absorb(damage.clone());
    progress.stage("index");
    if !has_records.into_inner() {
        let paths: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
        let hindrances: String = warnings.summary(3).iter().map(|line| format!("{line}\n")).collect();
        if paths.is_empty() || hindrances.contains("left out") {
            bail!("no current optimization records are left\n{}", hindrances.trim_end());
        }
        bail!("no optimization records found in {}\n{hindrances}{HOW_TO_MAKE_RECORDS}", paths.join(", "));
    }
    Ok((index, Reading { contents, damage, empty, saved, ..Reading::default() }))
}
