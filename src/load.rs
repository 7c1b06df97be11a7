//! From paths to an index: finds the record files and reads them on all threads.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result, bail};
use rayon::prelude::*;

use crate::index::{Builder, Index};
use crate::input::{self, Batch, Format, RecordFile, Stream};
use crate::progress::Progress;
use crate::sources::{CompileCommands, Locator};
use crate::warnings::Warnings;

const HOW_TO_MAKE_RECORDS: &str = "\
Make records with one of:
  optlens build -- YOUR BUILD COMMAND
  clang -O2 -fsave-optimization-record -c a.c     (writes a.opt.yaml)
  gcc -O2 -fsave-optimization-record -c a.c       (writes a.c.opt-record.json.gz)";

/// What was read.
#[derive(Debug, Default)]
pub struct Reading {
    pub files: Vec<RecordFile>,
    /// Saved listings that lay among a build's own records.
    pub passed_over: Vec<RecordFile>,
}

pub fn load(
    paths: &[PathBuf],
    compile_commands: Option<&Path>,
    locator: &Locator,
    progress: &Progress,
    warnings: &mut Warnings,
) -> Result<(Index, Reading)> {
    let found = input::discover(paths, warnings)?;
    let commands = find_compile_commands(compile_commands, &found.files, warnings)?;
    let bar = progress.bar("Reading records", found.files.iter().map(|file| file.size).sum());

    // The largest go first, so that no thread is left alone with one at the end.
    let mut queue: Vec<&RecordFile> = found.files.iter().collect();
    queue.sort_by_key(|file| std::cmp::Reverse(file.size));
    let (builder, has_records) = (Builder::new(locator), AtomicBool::new(false));
    queue.into_iter().par_bridge().for_each(|file| {
        let stream = File::open(&file.path).and_then(|reader| match bar.is_hidden() {
            // Any wrapper makes the standard library zero each buffer before it is read into.
            true => Stream::open(reader, file.size),
            false => Stream::open(bar.wrap_read(reader), file.size),
        });
        has_records.fetch_or(stream.as_ref().is_ok_and(|stream| stream.format != Format::Unknown), Relaxed);
        let search = match &stream {
            Ok(stream) if stream.format == Format::JsonLines => locator.search_from_listing(&file.path),
            _ => locator.search_from(&file.path, commands.directory_of(&file.path)),
        };
        builder.add_unit(file, &search, |sink| {
            if let Err(error) = stream.and_then(|stream| input::read(file, stream, sink)) {
                let mut batch = Batch::default();
                batch.warnings.add("cannot read the whole file", file.name(), None, error);
                sink(u32::MAX, batch);
            }
        });
    });
    progress.stage("read");
    let index = builder.finish(warnings);
    progress.stage("index");
    if !has_records.into_inner() {
        let paths: Vec<String> = paths.iter().map(|path| path.display().to_string()).collect();
        let hindrances: String = warnings.summary(3).iter().map(|line| format!("{line}\n")).collect();
        bail!("no optimization records found in {}\n{hindrances}{HOW_TO_MAKE_RECORDS}", paths.join(", "));
    }
    Ok((index, Reading { files: found.files, passed_over: found.passed_over }))
}

/// The named database, or any that lies in or above a folder of records.
fn find_compile_commands(
    named: Option<&Path>,
    files: &[RecordFile],
    warnings: &mut Warnings,
) -> Result<CompileCommands> {
    let mut commands = CompileCommands::default();
    if let Some(path) = named {
        let path = if path.is_dir() { path.join(CompileCommands::FILE_NAME) } else { path.to_owned() };
        commands.add(&path).with_context(|| format!("cannot read {}", path.display()))?;
        return Ok(commands);
    }
    let paths: Vec<PathBuf> = files.iter().filter_map(|file| std::path::absolute(&file.path).ok()).collect();
    let folders: BTreeSet<&Path> = paths.iter().flat_map(|path| path.ancestors().skip(1)).collect();
    for path in folders.iter().map(|folder| folder.join(CompileCommands::FILE_NAME)).filter(|path| path.is_file()) {
        if let Err(error) = commands.add(&path) {
            warnings.add("ignored a compilation database", path.display(), None, error);
        }
    }
    Ok(commands)
}
