//! Loads units that optlens has just compiled itself, so their records and objects are known to belong together.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow};
use rayon::prelude::*;

use crate::analysis::code::{self, Candidate};
use crate::analysis::settings::Commands;
use crate::analysis::{Analysis, Evidence, Heat};
use crate::index::Linker;
use crate::model::UnitId;
use crate::program::{Module, Unusable};
use crate::records::{RecordFile, Stream, Unit};
use crate::sources::{CompileCommand, Locator, SearchFolders};
use crate::support::cache::Cache;
use crate::support::warnings::Warnings;

pub struct CompiledUnit<'a> {
    pub records: &'a [PathBuf],
    pub object: &'a Path,
    pub search: SearchFolders,
    pub command: &'a CompileCommand,
    /// What the trial added to the command.
    pub flags: &'a [String],
}

pub fn analyse(units: &[CompiledUnit<'_>], locator: &Locator) -> Result<Analysis> {
    let linker = Linker::new(locator);
    let records: Vec<(&PathBuf, &SearchFolders)> =
        units.iter().flat_map(|unit| unit.records.iter().map(|path| (path, &unit.search))).collect();
    let read = |(number, &(path, search)): (usize, &(&PathBuf, &SearchFolders))| {
        let file = RecordFile { path: path.clone(), size: path.metadata().map_or(0, |metadata| metadata.len()) };
        let stream = File::open(path).and_then(|reader| Stream::open(reader, file.size));
        linker.add(UnitId(number as u32), Unit::read(&file, stream), search)
    };
    let (linked, opened) = rayon::join(
        || records.par_iter().enumerate().map(read).collect(),
        || units.par_iter().map(|unit| Module::open(unit.object)).collect::<Vec<_>>(),
    );
    let mut index = linker.finish(linked, &mut Warnings::default());

    let (mut candidates, mut first_record) = (Vec::new(), 0);
    for (unit, opened) in units.iter().zip(opened) {
        let modules = match opened {
            Err(Unusable::NoFunctions) => Vec::new(),
            other => other.map_err(|cause| anyhow!("its machine code cannot be read: {cause}"))?,
        };
        for module in modules {
            anyhow::ensure!(
                module.architecture.is_some(),
                "only x86-64 and AArch64 code in ELF or Mach-O files can be read"
            );
            candidates.push(Candidate::new(module, Some(UnitId(first_record))));
        }
        first_record += unit.records.len() as u32;
    }
    let ((code, _), heat) = (code::link(&mut index, candidates, locator), Heat::from_records(&index, None));
    let texts = super::sources::texts(&index, |file| !file.is_external());
    let settings = units
        .iter()
        .flat_map(|it| std::iter::repeat_n(super::commands::settings_of(it.command, it.flags), it.records.len()));
    let commands = Commands { settings: settings.collect(), crates: Vec::new() };
    Ok(Analysis::new(Evidence::new(index.freeze(), code, heat, texts, commands), None, &Cache::default()))
}
