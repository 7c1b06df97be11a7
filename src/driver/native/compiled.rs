//! The units that a build has just compiled.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;

use super::Compile;
use crate::driver::code::{self, CommandStart};
use crate::driver::inputs;
use crate::model::Stage;
use crate::records::{RecordFile, has_record_name, is_object, is_probe, linked_program_name, object_beside};
use crate::support::file_state::modified;
use crate::workspace::Stamp;
use crate::workspace::manifest::BuiltUnit;

/// What the build's folders held before it ran.
pub struct FoldersBeforeBuild {
    pub start: CommandStart,
    folders: Vec<PathBuf>,
    /// When each record file was last written.
    records: HashMap<PathBuf, Option<SystemTime>>,
    folders_with_files: HashSet<PathBuf>,
}

impl FoldersBeforeBuild {
    pub fn take(folders: &[PathBuf]) -> Self {
        let files: Vec<PathBuf> = crate::records::files_of_build(folders).collect();
        let records = files.iter().filter(|path| has_record_name(path)).map(|path| (path.clone(), modified(path)));
        let parents = files.iter().filter_map(|file| file.parent()).dedup();
        let folders_with_files = parents.flat_map(Path::ancestors).map(Path::to_owned).collect();
        Self { folders: folders.to_vec(), records: records.collect(), folders_with_files, start: CommandStart::now() }
    }

    fn build_wrote(&self, record: &Path) -> bool {
        match self.records.get(record) {
            Some(time) => record.exists() && *time != modified(record),
            None => self.start.precedes(record),
        }
    }

    /// The outermost folders that had no files before. What a build generates may hold secrets, and is not published.
    pub fn made_folders<'a>(&self, files: &'a BTreeSet<PathBuf>) -> impl Iterator<Item = &'a Path> {
        let is_new = |folder: &&Path| {
            !self.folders_with_files.contains(*folder) && self.folders.iter().any(|it| folder.starts_with(it))
        };
        files.iter().filter_map(move |file| file.ancestors().skip(1).take_while(is_new).last())
    }

    /// `files` are what the folders hold now. `is_asked_for`: the user named these sources, so none is a probe.
    pub fn units(&self, compiles: Vec<Compile>, files: &BTreeSet<PathBuf>, is_asked_for: bool) -> Vec<BuiltUnit> {
        // The last compile of a unit is the one that counts. Probes share their output, and each leaves its own records.
        let key = |compile: &Compile| {
            let leftovers = if compile.output.is_file() { Vec::new() } else { compile.records.clone() };
            (compile.output.clone(), compile.command.source_path(), leftovers)
        };
        // A compile that failed at once has left the unit as it was.
        let has_effect = |it: &Compile| {
            !it.output.is_file() || self.start.precedes(&it.output) || it.records.iter().any(|it| self.build_wrote(it))
        };
        let compiles: BTreeMap<_, _> = compiles.into_iter().filter(has_effect).map(|it| (key(&it), it)).collect();
        let with_output = compiles.values().filter(|compile| compile.output.is_file());
        let writers = with_output.flat_map(|compile| compile.records.clone()).counts();
        let is_kept = |(output, source, _): &(PathBuf, PathBuf, _)| {
            is_asked_for || !is_probe(output) && (output.is_file() || source.is_file() && !output.starts_with("/dev"))
        };
        let (kept, probes): (Vec<_>, Vec<_>) = compiles.into_iter().partition(|(key, _)| is_kept(key));
        let claimed: HashSet<&PathBuf> = kept.iter().flat_map(|(_, compile)| &compile.records).collect();
        let stray_records = probes.iter().flat_map(|(_, compile)| &compile.records).filter(|it| !claimed.contains(it));
        // clang-cl names a record after the source alone, so such units wrote over each other's.
        let shared = writers.iter().filter(|(_, count)| **count > 1).map(|(record, _)| record);
        stray_records.chain(shared).filter(|record| self.build_wrote(record)).for_each(|it| drop(fs::remove_file(it)));

        let unit = |((output, source, _), Compile { command, records, started, .. }): ((PathBuf, PathBuf, _), _)| {
            let records = records.iter().filter(|record| self.build_wrote(record)).filter_map(|it| Stamp::of(it));
            let (object, records) = (Stamp::of(&output), records.collect_vec());
            let fault = (records.is_empty() && !command.is_assembly()).then(|| "its compiler wrote none".to_owned());
            BuiltUnit {
                output: if object.is_some() { output } else { source },
                inputs: inputs::stamps(&inputs::of(&command), started),
                // clang-cl's command comes in another spelling than it takes.
                command: Some(command).filter(|command| !command.is_clang_cl()),
                object,
                records,
                fault,
                recipe: None,
            }
        };
        let mut units: Vec<BuiltUnit> = kept.into_par_iter().with_max_len(1).map(unit).collect();
        units.retain(|unit| unit.object.is_some() || !unit.records.is_empty() || is_asked_for && unit.output.is_file());

        // Records of links, and of compilers that do not tell their commands.
        let recorded: HashSet<&Path> = units.iter().flat_map(BuiltUnit::record_paths).collect();
        let is_new = |path: &&PathBuf| has_record_name(path) && !recorded.contains(&***path) && self.build_wrote(path);
        let others = files.iter().filter(is_new).map(|record| unit_of_record(record)).collect_vec();
        [units, others].concat()
    }

    pub fn linked<'a>(&self, files: impl Iterator<Item = &'a PathBuf>) -> Vec<Stamp> {
        let linked = files.unique().filter(|path| self.start.precedes(path) && code::is_linked(path));
        linked.filter_map(|path| Stamp::of(path)).collect()
    }
}

pub fn unit_of_record(record: &Path) -> BuiltUnit {
    let program = linked_program_name(record).into_iter().cartesian_product(["", ".out"]);
    let program = program.map(|(name, end)| record.with_file_name(format!("{name}{end}"))).find(|path| path.is_file());
    let output = program.or_else(|| object_beside(record)).unwrap_or_else(|| record.to_owned());
    let object = Stamp::of(&output).filter(|_| output != record);
    BuiltUnit { output, object, records: Vec::from_iter(Stamp::of(record)), ..BuiltUnit::default() }
}

pub fn is_link(unit: &BuiltUnit) -> bool {
    let is_of_link = |record: &Path| RecordFile { path: record.to_owned(), size: 0 }.stage() == Stage::Link;
    !is_object(&unit.output) && unit.record_paths().any(is_of_link)
}
