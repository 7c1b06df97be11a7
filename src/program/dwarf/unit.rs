//! Reads the lines and the tree of inlined functions of one compile unit.

use std::ops::Range;
use std::path::PathBuf;

use foldhash::HashMap;
use gimli::{AttributeValue, DebuggingInformationEntry, Dwarf, EndianSlice, RunTimeEndian, Unit, UnitOffset, UnitRef};

use super::{Compiler, Origin, Scope, SourceLanguage};
use crate::model::{FileId, FunctionId, Location};
use crate::support::sorted::last_up_to;

/// How many `DW_AT_specification` or `DW_AT_abstract_origin` links to follow for a name.
const MOST_LINKS: usize = 8;
/// Copies that are inlined more deeply than this count as code of their parent.
const MOST_DEPTH: usize = 1024;
/// How many ranges are read for each byte of a unit. Damaged entries can all share one long list of ranges.
const MOST_RANGES_PER_BYTE: usize = 16;
/// How many ranges any unit may have. The lists lie outside the unit, so a small one can have many.
const RANGES_ALWAYS_READ: usize = 1 << 16;

pub type Reader<'a> = EndianSlice<'a, RunTimeEndian>;
type DebugEntry<'a> = DebuggingInformationEntry<Reader<'a>>;

/// The units that a reference can lead to.
pub struct Units<'u, 'a> {
    pub dwarf: &'u Dwarf<Reader<'a>>,
    pub all: &'u [Unit<Reader<'a>>],
    /// A split unit's file numbers are those of its skeleton's line table.
    pub skeleton: Option<&'u dyn Fn(u64) -> Option<String>>,
}

/// What one unit says, with ids and positions that are local to the unit.
#[derive(Default)]
pub struct UnitInfo {
    /// `FileId(1)` is the first.
    pub files: Vec<String>,
    pub origins: Vec<Origin>,
    pub scopes: Vec<Scope>,
    pub scope_ranges: Vec<(Range<u64>, u32)>,
    pub sequences: Vec<Sequence>,
    pub compiler: Compiler,
    pub missing_split_file: Option<String>,
    pub checksums: Vec<(String, [u8; 16])>,
    zero_is_dead: bool,
    /// By the offset of a unit and a file's number in it.
    file_ids: HashMap<(usize, u64), FileId>,
    origin_ids: HashMap<usize, FunctionId>,
}

pub struct Sequence {
    pub range: Range<u64>,
    pub rows: Vec<(u64, Location)>,
}

impl UnitInfo {
    pub fn with_lines(unit: UnitRef<'_, Reader<'_>>, zero_is_dead: bool) -> gimli::Result<Self> {
        let mut info = Self { zero_is_dead, ..Self::default() };
        let Some(program) = unit.line_program.clone() else { return Ok(info) };
        let files = (0..).zip(program.header().file_names()).filter(|_| program.header().file_has_md5());
        info.checksums = files.filter_map(|(number, file)| Some((file_path(unit, number)?, *file.md5()))).collect();
        let (mut program, mut rows) = (program.rows(), Vec::<(u64, Location)>::new());
        while let Some((_, row)) = program.next_row()? {
            // Of several rows for one address, the last describes the instruction.
            while rows.last().is_some_and(|(address, _)| *address >= row.address()) {
                rows.pop();
            }
            if row.end_sequence() {
                let rows = std::mem::take(&mut rows);
                if let Some(&(start, _)) = rows.first().filter(|(start, _)| info.is_live(*start)) {
                    info.sequences.push(Sequence { range: start..row.address(), rows });
                }
                continue;
            }
            let location = Location {
                file: info.file(unit, row.file_index(), None),
                line: row.line().map_or(0, |line| line.get() as u32),
                column: match row.column() {
                    gimli::ColumnType::LeftEdge => 0,
                    gimli::ColumnType::Column(column) => column.get() as u32,
                },
            };
            // A row that repeats the last is kept: from GCC, it says that the instruction has a place of its own.
            rows.push((row.address(), location));
        }
        Ok(info)
    }

    /// Linkers leave the DWARF of a function that they discard, at address 0 or a tombstone.
    fn is_live(&self, start: u64) -> bool {
        (start != 0 || !self.zero_is_dead) && start < u64::MAX - 1
    }

    pub fn read_scopes<'a>(&mut self, unit: UnitRef<'_, Reader<'a>>, units: &Units<'_, 'a>) -> gimli::Result<()> {
        (self.scopes, self.scope_ranges, self.origin_ids) = Default::default();
        let mut ranges_left = unit.header.unit_length().saturating_mul(MOST_RANGES_PER_BYTE).max(RANGES_ALWAYS_READ);
        // The depth of each function entry around this one, with its scope if it has code.
        let mut open: Vec<(isize, Option<u32>)> = Vec::new();
        let (mut entries, mut ranges) = (unit.entries(), Vec::new());
        while let Some(entry) = entries.next_dfs()? {
            let is_root = entry.tag() == gimli::DW_TAG_subprogram;
            if entry.tag() == gimli::DW_TAG_compile_unit {
                self.compiler = compiler(unit, entry);
            }
            while open.last().is_some_and(|(depth, _)| *depth >= entry.depth()) {
                open.pop();
            }
            if !is_root && entry.tag() != gimli::DW_TAG_inlined_subroutine {
                continue;
            }
            let parent = open.last().and_then(|(_, scope)| *scope).filter(|_| !is_root);
            ranges.clear();
            let mut listed = unit.die_ranges(entry)?;
            while ranges_left > 0
                && let Some(range) = listed.next()?
            {
                ranges_left -= 1;
                if range.begin < range.end && self.is_live(range.begin) {
                    ranges.push(range.begin..range.end);
                }
            }
            let start = ranges.first().map(|range| range.start);
            let start = start.or_else(|| Some(self.scopes[parent? as usize].start));
            let Some(start) = start.filter(|_| (is_root || parent.is_some()) && open.len() < MOST_DEPTH) else {
                open.push((entry.depth(), None));
                continue;
            };
            let position = self.scopes.len() as u32;
            let own_offset = unit.header.offset().0 + entry.offset().0;
            let origin = self.origin(link(unit, entry, gimli::DW_AT_abstract_origin).unwrap_or(own_offset), units);
            let call = Location {
                file: number(entry, gimli::DW_AT_call_file)
                    .map_or(FileId::NONE, |file| self.file(unit, file, units.skeleton)),
                line: number(entry, gimli::DW_AT_call_line).unwrap_or(0) as u32,
                column: number(entry, gimli::DW_AT_call_column).unwrap_or(0) as u32,
            };
            let bytes = ranges.iter().fold(0u64, |sum, range| sum.saturating_add(range.end - range.start));
            self.scopes.push(Scope { parent, origin, call, bytes, start });
            self.scope_ranges.extend(ranges.drain(..).map(|range| (range, position)));
            open.push((entry.depth(), Some(position)));
        }
        Ok(())
    }

    fn file(
        &mut self,
        unit: UnitRef<'_, Reader<'_>>,
        number: u64,
        skeleton: Option<&dyn Fn(u64) -> Option<String>>,
    ) -> FileId {
        let table = if skeleton.is_some() { usize::MAX } else { unit.header.offset().0 };
        *self.file_ids.entry((table, number)).or_insert_with(|| {
            let path = skeleton.map_or_else(|| file_path(unit, number), |file_path| file_path(number));
            path.map_or(FileId::NONE, |path| {
                self.files.push(path);
                FileId(self.files.len() as u32)
            })
        })
    }

    /// Describes the function whose entry is at this offset in `.debug_info`.
    fn origin(&mut self, offset: usize, units: &Units<'_, '_>) -> FunctionId {
        if let Some(id) = self.origin_ids.get(&offset) {
            return *id;
        }
        let mut origin = Origin { name: String::new(), linkage_name: None, declared: Location::NONE };
        let mut next = Some(offset);
        for _ in 0..MOST_LINKS {
            let Some((unit, entry)) = next.and_then(|offset| units.entry(offset)) else { break };
            let text = |name| text(unit, entry.attr_value(name)?);
            if origin.name.is_empty() {
                origin.name = text(gimli::DW_AT_name).unwrap_or_default();
            }
            if origin.linkage_name.is_none() {
                origin.linkage_name = text(gimli::DW_AT_linkage_name).or_else(|| text(gimli::DW_AT_MIPS_linkage_name));
            }
            // A definition gives only what differs from its declaration.
            if let Some(file) = number(&entry, gimli::DW_AT_decl_file).filter(|_| !origin.declared.has_file()) {
                origin.declared.file = self.file(unit, file, units.skeleton);
            }
            if origin.declared.line == 0 {
                origin.declared.line = number(&entry, gimli::DW_AT_decl_line).unwrap_or(0) as u32;
            }
            next = link(unit, &entry, gimli::DW_AT_specification)
                .or_else(|| link(unit, &entry, gimli::DW_AT_abstract_origin));
        }
        let id = FunctionId(self.origins.len() as u32);
        self.origins.push(origin);
        self.origin_ids.insert(offset, id);
        id
    }
}

impl<'u, 'a> Units<'u, 'a> {
    fn entry(&self, offset: usize) -> Option<(UnitRef<'u, Reader<'a>>, DebugEntry<'a>)> {
        let unit = last_up_to(self.all, offset, |unit| unit.header.offset().0)?;
        Some((unit.unit_ref(self.dwarf), unit.entry(UnitOffset(offset - unit.header.offset().0)).ok()?))
    }
}

fn compiler<'a>(unit: UnitRef<'_, Reader<'a>>, entry: &DebugEntry<'a>) -> Compiler {
    let producer = entry.attr_value(gimli::DW_AT_producer).and_then(|value| text(unit, value)).unwrap_or_default();
    let name = match entry.attr_value(gimli::DW_AT_language) {
        Some(AttributeValue::Language(language)) => language.static_string(),
        _ => None,
    };
    let language = match name.unwrap_or_default().trim_end_matches(|last: char| last.is_ascii_digit() || last == '_') {
        "DW_LANG_C" => Some(SourceLanguage::C),
        "DW_LANG_C_plus_plus" => Some(SourceLanguage::Cpp),
        "DW_LANG_Rust" => Some(SourceLanguage::Rust),
        "DW_LANG_Fortran" => Some(SourceLanguage::Fortran),
        _ => None,
    };
    Compiler { producer, language }
}

pub fn text<'a>(unit: UnitRef<'_, Reader<'a>>, value: AttributeValue<Reader<'a>>) -> Option<String> {
    Some(unit.attr_string(value).ok()?.to_string_lossy().into_owned())
}

fn link<'a>(unit: UnitRef<'_, Reader<'a>>, entry: &DebugEntry<'a>, name: gimli::DwAt) -> Option<usize> {
    match entry.attr_value(name)? {
        AttributeValue::UnitRef(offset) => unit.header.offset().0.checked_add(offset.0),
        AttributeValue::DebugInfoRef(offset) => Some(offset.0),
        _ => None,
    }
}

fn number(entry: &DebugEntry<'_>, name: gimli::DwAt) -> Option<u64> {
    match entry.attr_value(name)? {
        AttributeValue::FileIndex(index) => Some(index),
        value => value.udata_value(),
    }
}

pub fn file_path(unit: UnitRef<'_, Reader<'_>>, number: u64) -> Option<String> {
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(number).filter(|_| number != 0 || header.version() >= 5)?;
    // Directory 0 is the compilation's own, which must not be joined to itself when it is relative.
    let base = unit.comp_dir.filter(|_| file.directory_index() != 0);
    let parts = [
        base.map(|directory| directory.to_string_lossy().into_owned()),
        file.directory(header).and_then(|directory| text(unit, directory)),
        text(unit, file.path_name()),
    ];
    let path: PathBuf = parts.into_iter().flatten().collect();
    Some(path.components().collect::<PathBuf>().to_string_lossy().into_owned())
}
