//! Walks the inlined subroutines of one compile unit at a time.

use anyhow::Result;
use foldhash::HashMap;
use gimli::{AttributeValue, DebuggingInformationEntry, Dwarf, UnitHeader, UnitOffset, UnitRef};

use super::Copies;
use crate::profile::binary::Reader;

/// How many `DW_AT_specification` or `DW_AT_abstract_origin` links to follow for a name.
const MOST_LINKS: usize = 8;

type Entry<'a> = DebuggingInformationEntry<Reader<'a>>;

/// The function that was inlined, as DWARF describes it. With line tables only, there is just a name.
#[derive(Default, Clone)]
pub struct Origin {
    pub name: String,
    pub linkage_name: Option<String>,
    pub declared: Option<(String, u32)>,
}

/// All the copies of one function that come from one written call, in one place of the tree.
pub struct Inlined {
    /// The offset of the function's entry in `.debug_info`.
    pub origin: usize,
    pub call: Option<(String, u32, u32)>,
    pub copies: Copies,
    /// The address of the function that holds them.
    pub host: u64,
    /// The position, in this unit's list, of what they were inlined into, unless that is the host.
    pub parent: Option<usize>,
}

/// An inlined subroutine whose children are being read.
struct Open {
    depth: isize,
    origin: usize,
    position: usize,
}

pub fn inlined_in<'a>(
    dwarf: &Dwarf<Reader<'a>>,
    header: UnitHeader<Reader<'a>>,
    zero_is_dead: bool,
) -> Result<Vec<Inlined>> {
    let unit = dwarf.unit(header)?;
    let unit = unit.unit_ref(dwarf);
    let (mut found, mut positions) = (Vec::<Inlined>::new(), HashMap::default());
    let (mut open, mut discarded_depth) = (Vec::<Open>::new(), None);
    let (mut entries, mut host) = (unit.entries(), 0);
    while let Some(entry) = entries.next_dfs()? {
        let depth = entry.depth();
        open.truncate(open.partition_point(|parent| parent.depth < depth));
        discarded_depth = discarded_depth.filter(|outer| depth > *outer);
        let has_code = entry.has_attr(gimli::DW_AT_low_pc) || entry.has_attr(gimli::DW_AT_ranges);
        if entry.tag() == gimli::DW_TAG_subprogram && discarded_depth.is_none() && has_code {
            // Linkers leave the DWARF of a function that they discard, at address 0 or a tombstone.
            let start =
                unit.die_ranges(entry)?.next()?.map(|range| range.begin).filter(|start| *start != 0 || !zero_is_dead);
            (host, discarded_depth) = (start.unwrap_or(0), start.is_none().then_some(depth));
        }
        let is_copy = entry.tag() == gimli::DW_TAG_inlined_subroutine && discarded_depth.is_none();
        let Some(origin) = link(unit, entry, gimli::DW_AT_abstract_origin).filter(|_| is_copy) else { continue };

        let (mut bytes, mut ranges) = (0u64, unit.die_ranges(entry)?);
        while let Some(range) = ranges.next()? {
            bytes = bytes.saturating_add(range.end.saturating_sub(range.begin));
        }
        let call =
            [gimli::DW_AT_call_file, gimli::DW_AT_call_line, gimli::DW_AT_call_column].map(|name| number(entry, name));
        let parent = open.last().map(|parent| parent.position);
        let position = *positions.entry((origin, call, host, parent)).or_insert_with(|| {
            let place =
                call[0].and_then(|file| Some((file_path(unit, file)?, call[1]? as u32, call[2].unwrap_or(0) as u32)));
            found.push(Inlined { origin, call: place, copies: Copies::default(), host, parent });
            found.len() - 1
        });
        // A function inlined into itself has these bytes counted already.
        let is_recursive = open.iter().any(|parent| parent.origin == origin);
        found[position].copies.add(Copies { count: 1, bytes: if is_recursive { 0 } else { bytes }, own_bytes: bytes });
        if let Some(parent) = parent {
            let own_bytes = &mut found[parent].copies.own_bytes;
            *own_bytes = own_bytes.saturating_sub(bytes);
        }
        open.push(Open { depth, origin, position });
    }
    Ok(found)
}

/// Describes the entries at `offsets`, all of which lie in the unit of `header`.
pub fn origins<'a>(
    dwarf: &Dwarf<Reader<'a>>,
    header: UnitHeader<Reader<'a>>,
    offsets: &[usize],
) -> Result<Vec<(usize, Origin)>> {
    let unit = dwarf.unit(header)?;
    let unit = unit.unit_ref(dwarf);
    let describe = |&offset: &usize| -> Result<(usize, Origin)> {
        let (mut origin, mut next) = (Origin::default(), Some(offset));
        for _ in 0..MOST_LINKS {
            let Some(within) = next.and_then(|offset| offset.checked_sub(unit.header.offset().0)).map(UnitOffset)
            else {
                break;
            };
            let Ok(entry) = unit.entry(within) else { break };
            let text = |name| Some(unit.attr_string(entry.attr_value(name)?).ok()?.to_string_lossy().into_owned());
            if origin.name.is_empty() {
                origin.name = text(gimli::DW_AT_name).unwrap_or_default();
            }
            origin.linkage_name = origin
                .linkage_name
                .or_else(|| text(gimli::DW_AT_linkage_name))
                .or_else(|| text(gimli::DW_AT_MIPS_linkage_name));
            let declared = || {
                Some((
                    file_path(unit, number(&entry, gimli::DW_AT_decl_file)?)?,
                    number(&entry, gimli::DW_AT_decl_line)? as u32,
                ))
            };
            origin.declared = origin.declared.or_else(declared);
            next = link(unit, &entry, gimli::DW_AT_specification)
                .or_else(|| link(unit, &entry, gimli::DW_AT_abstract_origin));
        }
        Ok((offset, origin))
    };
    offsets.iter().map(describe).collect()
}

fn link<'a>(unit: UnitRef<'_, Reader<'a>>, entry: &Entry<'a>, name: gimli::DwAt) -> Option<usize> {
    match entry.attr_value(name)? {
        AttributeValue::UnitRef(offset) => unit.header.offset().0.checked_add(offset.0),
        AttributeValue::DebugInfoRef(offset) => Some(offset.0),
        _ => None,
    }
}

fn number(entry: &Entry<'_>, name: gimli::DwAt) -> Option<u64> {
    match entry.attr_value(name)? {
        AttributeValue::FileIndex(index) => Some(index),
        value => value.udata_value(),
    }
}

fn file_path(unit: UnitRef<'_, Reader<'_>>, number: u64) -> Option<String> {
    let header = unit.line_program.as_ref()?.header();
    let file = header.file(number)?;
    let text = |value| Some(unit.attr_string(value).ok()?.to_string_lossy().into_owned());
    let parts = [
        unit.comp_dir.map(|dir| dir.to_string_lossy().into_owned()),
        file.directory(header).and_then(text),
        text(file.path_name()),
    ];
    Some(parts.into_iter().flatten().collect::<std::path::PathBuf>().to_string_lossy().into_owned())
}
