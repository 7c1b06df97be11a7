//! The units of a loaded build whose commands are known, and which of them holds a finding.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use crate::analysis::View;
use crate::analysis::findings::Finding;
use crate::model::{FileId, FunctionId, RemarkId, UnitId};
use crate::session::Snapshot;
use crate::sources::{CompileCommand, real_path};
use crate::workspace::Stamp;

pub const HOW_TO_GET_COMMANDS: &str = "build with `optlens build -- YOUR BUILD COMMAND`, or give \
    --compile-commands a compile_commands.json, which CMake writes with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON";

pub struct TrialUnit {
    pub command: CompileCommand,
    pub source: PathBuf,
    /// What the build made of the source.
    pub object: PathBuf,
    /// The files that the compiler read, as it spelled them, if `optlens build` saw the compile.
    pub inputs: Vec<PathBuf>,
}

#[derive(Default)]
pub struct TrialUnits {
    pub all: Vec<TrialUnit>,
    /// By `UnitId`: the record's absolute path, and its position in `all`.
    records: Vec<(PathBuf, Option<usize>)>,
    by_source: HashMap<PathBuf, usize>,
}

impl TrialUnit {
    /// The paths by which the unit reaches `file`, whose links are resolved.
    pub fn paths_to(&self, file: &Path) -> impl Iterator<Item = &PathBuf> {
        self.inputs.iter().filter(move |input| dunce::canonicalize(input).is_ok_and(|real| real == file))
    }
}

impl TrialUnits {
    pub fn of(snapshot: &Snapshot) -> Self {
        let (contents, mut units) = (&snapshot.reading.contents, Self::default());
        for (number, file) in contents.files.iter().enumerate() {
            let inputs = contents.unit(number).map_or(&[][..], |unit| &unit.inputs);
            let position = contents.command(number).map(|(command, object)| units.add(command, object, inputs));
            units.records.push((real_path(&file.path), position));
        }
        // A linker's records and saved listings name no unit.
        if units.records.iter().any(|(_, position)| position.is_none()) {
            let listed = contents.commands.units().iter().map(|unit| (&unit.command, &unit.object));
            let noted = contents.units.iter().filter_map(|unit| Some((unit.command.as_ref()?, &unit.output)));
            for (command, object) in noted.chain(listed).filter(|(command, _)| !command.is_assembly()) {
                if !units.by_source.contains_key(&command.source_path()) {
                    units.add(command, object, &[]);
                }
            }
        }
        units
    }

    fn add(&mut self, command: &CompileCommand, object: &Path, inputs: &[Stamp]) -> usize {
        // A crate's record files lie side by side.
        if self.all.last().is_none_or(|last| last.command != *command) {
            let (source, inputs) = (command.source_path(), inputs.iter().map(|it| it.path.clone()).collect());
            self.by_source.entry(source.clone()).or_insert(self.all.len());
            self.all.push(TrialUnit { command: command.clone(), source, object: object.to_owned(), inputs });
        }
        self.all.len() - 1
    }

    /// For each of `findings`, the position of a unit that has its code, and the record files that tell of it.
    pub fn of_findings(&self, view: &View<'_>, findings: &[&Finding]) -> Vec<Option<(usize, Vec<PathBuf>)>> {
        let index = &view.index;
        let function_of = |finding: &Finding| view.code.original(finding.lead().function);
        let wanted: HashSet<FunctionId> = findings.iter().map(|finding| function_of(finding)).collect();
        let (mut seen, mut by_function) = (HashSet::default(), HashMap::<FunctionId, Vec<UnitId>>::default());
        for id in index.remark_ids() {
            let function = view.code.original(index[id].function);
            if wanted.contains(&function) && seen.insert((function, index[id].units)) {
                by_function.entry(function).or_default().extend(index.units_of(id));
            }
        }
        let unit_of = |finding: &&Finding| {
            let function = function_of(finding);
            let mut records = finding.lead().remark.map(|id| index.units_of(id)).unwrap_or_default();
            records.extend(by_function.get(&function).into_iter().flatten());
            let by_record = records.iter().find_map(|id| self.records[id.index()].1);
            let files = [index[function].definition.file, finding.location.file];
            let position = by_record.or_else(|| files.into_iter().find_map(|file| self.compiling(view, file)))?;
            let is_own = |(number, (_, unit)): &(usize, &(PathBuf, Option<usize>))| match unit {
                Some(unit) => *unit == position,
                None => records.is_empty() || records.contains(&UnitId(*number as u32)),
            };
            let own = self.records.iter().enumerate().filter(is_own);
            Some((position, own.map(|(_, (path, _))| path.clone()).collect()))
        };
        findings.iter().map(unit_of).collect()
    }

    fn compiling(&self, view: &View<'_>, file: FileId) -> Option<usize> {
        self.by_source.get(view.index[file].disk_path.as_ref()?).copied()
    }

    /// The positions of the units that the filters leave something of, and the records among those that have no command.
    pub fn shown(&self, view: &View<'_>) -> (BTreeSet<usize>, Vec<&Path>) {
        let index = &view.index;
        let mut seen = HashSet::default();
        let is_new = |id: &RemarkId| seen.insert((index[*id].units, index[*id].function));
        let (mut positions, mut unplaced, mut placed) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
        for id in view.shown_remarks().filter(is_new) {
            for record in index.units_of(id) {
                let defining_file = index[index[id].function].definition.file;
                if let Some(position) = self.records[record.index()].1.or_else(|| self.compiling(view, defining_file)) {
                    positions.insert(position);
                    placed.insert(record);
                } else {
                    unplaced.insert(record);
                }
            }
        }
        (positions, unplaced.difference(&placed).map(|record| self.records[record.index()].0.as_path()).collect())
    }
}
