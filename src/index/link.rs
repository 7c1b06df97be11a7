//! Links units from many threads at once. Every table is split into parts, so that no lock covers all the work.

use parking_lot::Mutex;
use rayon::prelude::*;

use super::OpenIndex;
use super::draft::{Draft, FileRef, PARTS, PartedLists, VectorizerReason};
use super::numbering::Numbering;
use super::settle::settle;
use crate::model::{
    Arg, FileId, FunctionId, HotnessSources, Kind, Lists, Location, Remark, RemarkSet, Text, Texts, TypeId, UnitId,
    UnitSet,
};
use crate::records::Unit;
use crate::sources::{Locator, SearchFolders, SourceFile};
use crate::support::warnings::Warnings;

pub struct Linker<'a> {
    locator: &'a Locator,
    texts: Numbering<String>,
    files: Numbering<FileRef>,
    args: Numbering<Arg>,
    types: Numbering<(Kind, Text, Text)>,
    /// Symbol and definition.
    functions: Numbering<(Text, Location)>,
    parts: Vec<Mutex<Part>>,
}

#[derive(Default)]
struct Part {
    remarks: RemarkSet,
    /// The position of a reason, and a loop that it was given for.
    loops: Vec<(u32, Location)>,
}

/// What is left of a unit once its remarks are linked.
pub struct Linked {
    aliases: Vec<(Text, Text)>,
    hotness_sources: HotnessSources,
    warnings: Warnings,
}

impl<'a> Linker<'a> {
    pub fn new(locator: &'a Locator) -> Self {
        let (texts, files, args, types, functions) = Default::default();
        let parts = (0..PARTS).map(|_| Mutex::default()).collect();
        let linker = Self { locator, texts, files, args, types, functions, parts };
        // These have the same numbers everywhere.
        for text in Texts::default().into_list().iter() {
            linker.texts.number_of(text);
        }
        linker.files.number(FileRef::Located(SourceFile::default()));
        linker
    }

    /// `search` says where the unit's relative paths start.
    pub fn add(&self, id: UnitId, unit: Unit, search: &SearchFolders) -> Linked {
        let texts: Vec<Text> = unit.texts.iter().map(|text| Text::numbered(self.texts.number_of(text))).collect();
        let text = |local: Text| texts[local.index()];
        let file = |&path: &Text| self.file(&unit.texts[path], search, unit.is_listing);
        let files: Vec<FileId> = unit.paths.iter().map(file).collect();
        let location = |local: Location| Location { file: files[local.file.index()], ..local };
        let ty = |&(kind, pass, name): &(Kind, Text, Text)| TypeId(self.types.number((kind, text(pass), text(name))));
        let types: Vec<TypeId> = unit.types.iter().map(ty).collect();
        let function =
            |&(symbol, at): &(Text, Location)| FunctionId(self.functions.number((text(symbol), location(at))));
        let functions: Vec<FunctionId> = unit.functions.iter().map(function).collect();
        let arg =
            |arg: &Arg| Arg { key: text(arg.key), value: text(arg.value), location: location(arg.location), ..*arg };
        let args: Vec<u32> = unit.args.par_iter().map(|local| self.args.number(arg(local))).collect();

        let (mut remarks, mut lists) = (unit.remarks, unit.arg_lists);
        lists.items_mut().par_iter_mut().with_min_len(1 << 16).for_each(|number| *number = args[*number as usize]);
        for remark in &mut remarks {
            remark.location = location(remark.location);
            remark.ty = types[remark.ty.index()];
            remark.symbol = text(remark.symbol);
            remark.function = functions[remark.function.index()];
            remark.units = UnitSet::of(id);
        }
        let loops: Vec<(u32, Location)> = unit.loops.iter().map(|&(reason, start)| (reason, location(start))).collect();
        self.merge(&remarks, &lists, &loops);
        Linked {
            aliases: unit.aliases.iter().map(|&(readable, symbol)| (text(readable), text(symbol))).collect(),
            hotness_sources: unit.hotness_sources,
            warnings: unit.warnings,
        }
    }

    fn file(&self, path: &str, search: &SearchFolders, is_listing: bool) -> FileId {
        FileId(self.files.number(if path.is_empty() {
            FileRef::Located(SourceFile::default())
        } else if !is_listing && self.locator.is_package_relative(search, path) {
            FileRef::InSomeCrate { path: path.to_owned(), search: search.clone() }
        } else {
            FileRef::Located(self.locator.locate(search, path))
        }))
    }

    /// `loops` are in the order of their reasons' positions in `remarks`.
    fn merge(&self, remarks: &[Remark], lists: &Lists<u32>, loops: &[(u32, Location)]) {
        // Copies of a remark have one symbol.
        let part_of = |remark: &Remark| remark.symbol.index() % PARTS;
        let by_part = Lists::positions_by_key(PARTS, remarks.iter().map(part_of));
        let loops_by_part =
            Lists::positions_by_key(PARTS, loops.iter().map(|(reason, _)| part_of(&remarks[*reason as usize])));
        self.parts.par_iter().enumerate().for_each(|(number, part)| {
            let members = by_part.get(number as u32);
            let own: Vec<Remark> = members.iter().map(|&position| remarks[position as usize]).collect();
            let part = &mut *part.lock();
            let merged = part.remarks.add_all(&own, lists);
            for &link in loops_by_part.get(number as u32) {
                let (reason, start) = loops[link as usize];
                part.loops.push((merged[members.partition_point(|&member| member < reason)], start));
            }
        });
    }

    pub fn finish(self, units: Vec<Linked>, warnings: &mut Warnings) -> OpenIndex {
        let mut draft = Draft::default();
        let parts = self.parts.into_iter().map(Mutex::into_inner).collect();
        let tables = || (Texts::from_distinct(self.texts.into_values().collect()), self.args.into_values().collect());
        let (tables, ()) = rayon::join(tables, || join_parts(parts, &mut draft));
        (draft.texts, draft.args) = tables;
        for file in self.files.into_values() {
            draft.files.intern(file);
        }
        draft.types = self.types.into_values().collect();
        draft.functions = self.functions.into_values().collect();
        for unit in units {
            warnings.absorb(unit.warnings);
            draft.hotness_sources.compiler |= unit.hotness_sources.compiler;
            draft.hotness_sources.samples |= unit.hotness_sources.samples;
            for (readable, symbol) in unit.aliases {
                // Constructors have several symbols for one readable name; the first in order stands for all.
                let known = draft.aliases.entry(readable).or_insert(symbol);
                *known = std::cmp::min_by_key(*known, symbol, |&text| &draft.texts[text]);
            }
        }
        settle(draft, self.locator)
    }
}

fn join_parts(parts: Vec<Part>, draft: &mut Draft) {
    let count = parts.iter().map(|part| part.remarks.remarks.len()).sum();
    draft.remarks.reserve_exact(count);
    for (number, Part { remarks: set, mut loops }) in parts.into_iter().enumerate() {
        let first = draft.remarks.len();
        let copy_of = draft.unit_sets.absorb(&set.unit_sets);
        for mut remark in set.remarks {
            (remark.args, remark.units) = (PartedLists::id(number, remark.args), copy_of(remark.units));
            draft.remarks.push(remark);
        }
        draft.arg_lists.0.push(set.arg_lists);
        loops.sort_unstable();
        loops.dedup();
        for links in loops.chunk_by(|a, b| a.0 == b.0) {
            let remark = draft.remarks[first + links[0].0 as usize];
            draft.reasons.push(VectorizerReason { remark, loops: links.iter().map(|link| link.1).collect() });
        }
    }
}
