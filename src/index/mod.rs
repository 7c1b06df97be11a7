//! Links units, and what the machine code adds, into one frozen index, which threads share without locks.
//!
//! The index depends only on the set of records read: not on thread timing, the order of files, or
//! whether the records came straight from compilers or through saved listings.

mod checkout;
mod crates;
mod draft;
mod functions;
mod link;
mod message;
mod names;
mod numbering;
mod open;
mod order;
mod settle;
mod tree;

use std::ops::{self, Range};

pub use functions::{Function, Functions};
pub use link::Linker;
pub use message::{Phrase, Piece};
pub use names::Names;
pub use open::{Additions, OpenIndex};
pub use tree::{Expansion, InlineTree, InlinedCall, Way};

use crate::model::{
    Arg, Detail, FileId, FunctionId, HotnessSources, Location, PackedLists, Remark, RemarkId, RemarkType, Role, Text,
    Texts, TypeId, UnitId, UnitSets,
};
use crate::sources::{Owner, SourceFile};

pub struct Index {
    texts: Texts,
    files: Vec<SourceFile>,
    /// By file: the shortest end of its name that tells it apart.
    short_file_names: Vec<String>,
    types: Vec<RemarkType>,
    args: Vec<Arg>,
    /// In the order of the remarks, so that a pass over them reads memory in sequence.
    arg_lists: PackedLists,
    /// By file, line and column.
    remarks: Vec<Remark>,
    unit_sets: UnitSets,
    functions: Functions,
    tree: InlineTree,
    /// Each of the vectorizer's reasons with a loop that it is about, in order.
    loops: Vec<(RemarkId, Location)>,
    hotness_sources: HotnessSources,
}

macro_rules! index_by {
    ($($id:ty => $field:ident: $item:ty),*) => {$(
        impl ops::Index<$id> for Index {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$field[id.index()]
            }
        }
    )*};
}

index_by!(RemarkId => remarks: Remark, FileId => files: SourceFile, TypeId => types: RemarkType);

impl ops::Index<FunctionId> for Index {
    type Output = Function;

    fn index(&self, id: FunctionId) -> &Function {
        &self.functions.all()[id.index()]
    }
}

impl ops::Index<Text> for Index {
    type Output = str;

    #[inline]
    fn index(&self, text: Text) -> &str {
        &self.texts[text]
    }
}

impl Index {
    pub fn remarks(&self) -> &[Remark] {
        &self.remarks
    }

    pub fn remark_ids(&self) -> impl Iterator<Item = RemarkId> + use<> {
        (0..self.remarks.len() as u32).map(RemarkId)
    }

    /// The ids of the remarks from `first` up to and including `last`.
    pub fn range(&self, first: Location, last: Location) -> Range<u32> {
        let start = self.remarks.partition_point(|remark| remark.location < first);
        let length = self.remarks[start..].partition_point(|remark| remark.location <= last);
        start as u32..(start + length) as u32
    }

    pub fn on_lines(&self, file: FileId, first: u32, last: u32) -> impl Iterator<Item = RemarkId> + use<> {
        self.range(Location { file, line: first, column: 0 }, Location { file, line: last, column: u32::MAX })
            .map(RemarkId)
    }

    /// How many remarks of its line come before it.
    pub fn position_on_line(&self, id: RemarkId) -> u32 {
        let (before, line) = (&self.remarks[..id.index()], self[id].location.whole_line());
        // Most lines have few remarks, so the search starts nearby.
        let mut reach = 8;
        while reach < before.len() && before[before.len() - reach].location >= line {
            reach *= 8;
        }
        let near = &before[before.len().saturating_sub(reach)..];
        (near.len() - near.partition_point(|remark| remark.location < line)) as u32
    }

    pub fn in_file(&self, file: FileId) -> impl Iterator<Item = RemarkId> + use<> {
        self.on_lines(file, 0, u32::MAX)
    }

    /// The first is [`FileId::NONE`].
    pub fn files(&self) -> &[SourceFile] {
        &self.files
    }

    pub fn file_ids(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.files.len() as u32).map(FileId)
    }

    pub fn file_name(&self, location: Location) -> Option<&str> {
        location.has_file().then(|| self[location.file].name.as_str())
    }

    /// Whether `location` is a line of the project's own code.
    pub fn is_in_project(&self, location: Location) -> bool {
        location.has_line() && !self[location.file].is_external()
    }

    /// Whose code a remark or finding is about. One that has no place goes by its function's, if that is known.
    pub fn owner_of(&self, location: Location, function: FunctionId) -> Option<Owner> {
        [location, self[function].definition].iter().find(|at| at.has_file()).map(|at| self[at.file].owner)
    }

    /// Whether a file has neither source nor records here. A profile brings in such files, as the C library's, and
    /// their relative names look like the project's.
    pub fn is_prebuilt(&self, file: FileId) -> bool {
        self[file].disk_path.is_none() && self.in_file(file).next().is_none()
    }

    pub fn tree(&self) -> &InlineTree {
        &self.tree
    }

    /// The record files that have the remark, in order.
    pub fn units_of(&self, id: RemarkId) -> Vec<UnitId> {
        self.unit_sets.members(self[id].units)
    }

    pub fn types(&self) -> &[RemarkType] {
        &self.types
    }

    /// Without optimization, compilers write only bookkeeping and what `always_inline` forces.
    pub fn looks_optimized(&self) -> bool {
        self.types.iter().any(|ty| !ty.role.is_bookkeeping() && ty.detail != Detail::Forced)
    }

    pub fn type_of(&self, id: RemarkId) -> &RemarkType {
        &self[self[id].ty]
    }

    pub fn is_of_twin(&self, id: RemarkId) -> bool {
        self[id].provenance.stage == crate::model::Stage::Twin
    }

    pub fn role(&self, id: RemarkId) -> Role {
        self.type_of(id).role
    }

    pub fn functions(&self) -> &Functions {
        &self.functions
    }

    pub fn symbol(&self, function: FunctionId) -> &str {
        &self[self[function].symbol]
    }

    /// GCC's messages name some functions only readably, and no machine code has such a name.
    pub fn has_linker_symbol(&self, function: FunctionId) -> bool {
        !self.symbol(function).contains('(')
    }

    #[inline]
    pub fn args(&self, remark: &Remark) -> impl Iterator<Item = &Arg> + Clone + use<'_> {
        self.numbered_args(remark).map(|(_, arg)| arg)
    }

    /// Equal numbers mean equal args. Their values depend on thread timing.
    #[inline]
    pub fn numbered_args(&self, remark: &Remark) -> impl Iterator<Item = (u32, &Arg)> + Clone + use<'_> {
        self.arg_lists.get(remark.args.0).map(|number| (number, &self.args[number as usize]))
    }

    pub fn arg(&self, remark: &Remark, key: Text) -> Option<&Arg> {
        self.args(remark).find(|arg| arg.key == key)
    }

    /// For each of `keys`, the value of the first arg of that name that has one, or the empty text.
    pub fn values_of<const COUNT: usize>(&self, remark: &Remark, keys: [Text; COUNT]) -> [Text; COUNT] {
        let mut values = [Text::EMPTY; COUNT];
        for arg in self.args(remark) {
            for (key, value) in keys.iter().zip(&mut values) {
                if arg.key == *key && *value == Text::EMPTY {
                    *value = arg.value;
                }
            }
        }
        values
    }

    /// The value of the first arg called `key`, as a number.
    pub fn number<T: std::str::FromStr>(&self, remark: &Remark, key: &str) -> Option<T> {
        self[self.args(remark).find(|arg| self[arg.key] == *key)?.value].parse().ok()
    }

    /// Every place that an arg or a function's definition points at.
    pub fn referenced_locations(&self) -> impl Iterator<Item = Location> {
        let definitions = self.functions.all().iter().map(|function| function.definition);
        self.args.iter().map(|arg| arg.location).chain(definitions).filter(|location| location.has_file())
    }

    /// The loops that a reason of the vectorizer was given for.
    pub fn loops_of(&self, reason: RemarkId) -> impl Iterator<Item = Location> {
        let start = self.loops.partition_point(|(id, _)| *id < reason);
        self.loops[start..].iter().take_while(move |(id, _)| *id == reason).map(|(_, location)| *location)
    }

    pub fn hotness_sources(&self) -> HotnessSources {
        self.hotness_sources
    }
}
