//! Loads the DWARF sections, and finds the other half of split units.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use gimli::{Dwarf, DwarfPackage, DwarfPackageSections, DwarfSections, EndianSlice, RunTimeEndian, Unit, UnitRef};
use object::{CompressionFormat, Object, ObjectSection, SectionFlags, elf};
use rayon::prelude::*;

use super::unit::{Reader, UnitInfo, Units, text};
use super::{DebugInfo, merge};
use crate::program::Unusable;
use crate::program::input::{Input, ObjectFile};
use crate::program::relocate::{Layout, Section};
use crate::support::limits;

/// `path` is that of the module. Without it, no split files are looked for.
pub fn read(object: &ObjectFile<'_>, layout: &Layout, path: Option<&Path>) -> Result<DebugInfo, Unusable> {
    let endian = if object.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
    let sections = DwarfSections::load(|id| load(object, layout, Some(id.name())))?;
    let dwarf = sections.borrow(|section| EndianSlice::new(section, endian));
    let units = parse_units(&dwarf)?;

    let is_split = units.iter().any(|unit| unit.dwo_id.is_some());
    let package_file = path.filter(|_| is_split).and_then(|path| Input::open(&path.with_added_extension("dwp")).ok());
    let package_sections = package_file.as_ref().and_then(|file| {
        let object = file.parse().ok()?;
        DwarfPackageSections::load(|id| load(&object, &Layout::default(), id.dwo_name())).ok()
    });
    let package = package_sections.as_ref().and_then(|sections| {
        sections.borrow(|section| EndianSlice::new(section, endian), EndianSlice::new(&[], endian)).ok()
    });

    let zero_is_dead = !layout.is_relocatable;
    let read_unit = |unit: &Unit<Reader<'_>>| -> Result<UnitInfo, Unusable> {
        let unit = unit.unit_ref(&dwarf);
        let mut info = UnitInfo::with_lines(unit, zero_is_dead)?;
        if unit.dwo_id.is_some() {
            if path.is_some_and(|path| read_split(unit, package.as_ref(), path, endian, &mut info)) {
                return Ok(info);
            }
            info.missing_split_file = Some(split_name(unit).unwrap_or_default());
        }
        info.read_scopes(unit, &Units { dwarf: &dwarf, all: &units, skeleton: None })?;
        Ok(info)
    };
    // Collected first, so that the error does not depend on thread timing.
    let infos: Vec<_> = units.par_iter().map(read_unit).collect();
    Ok(DebugInfo { is_split, ..merge::merge(infos.into_iter().collect::<Result<_, _>>()?) })
}

fn parse_units<'a>(dwarf: &Dwarf<Reader<'a>>) -> gimli::Result<Vec<Unit<Reader<'a>>>> {
    let (mut units, mut headers) = (Vec::new(), dwarf.units());
    while let Some(header) = headers.next()? {
        if !matches!(header.type_(), gimli::UnitType::Type { .. } | gimli::UnitType::SplitType { .. }) {
            units.push(dwarf.unit(header)?);
        }
    }
    Ok(units)
}

fn load<'a>(object: &ObjectFile<'a>, layout: &Layout, name: Option<&str>) -> Result<Cow<'a, [u8]>, Unusable> {
    // These are large and say nothing of lines. A package's index needs all of its sections, though.
    let is_unused =
        |name: &str| name.starts_with(".debug_loc") || name.starts_with(".debug_mac") || name == ".debug_names";
    let Some(name) = name.filter(|name| name.ends_with(".dwo") || !is_unused(name)) else {
        return Ok(Cow::Borrowed(&[]));
    };
    // In an object, each type unit has a section of the same name, in a group.
    let is_grouped = |section: &Section<'_, '_>| matches!(section.flags(), SectionFlags::Elf { sh_flags, .. } if sh_flags.contains(elf::SHF_GROUP));
    let section = match object.section_by_name(name) {
        Some(first) if is_grouped(&first) => {
            object.sections().find(|other| !is_grouped(other) && other.name() == Ok(name))
        }
        first => first,
    };
    let Some(section) = section else { return Ok(Cow::Borrowed(&[])) };
    let data = section.compressed_data()?;
    let most = limits::most_unpacked_bytes(data.data.len() as u64);
    if data.format != CompressionFormat::None && data.uncompressed_size > most {
        return Err(Unusable::Damaged(format!("{name} unpacks to too much")));
    }
    let mut bytes = data.decompress()?;
    if layout.is_relocatable && section.relocations().next().is_some() {
        layout.relocate(object, &section, bytes.to_mut());
    }
    Ok(bytes)
}

fn split_name(skeleton: UnitRef<'_, Reader<'_>>) -> Option<String> {
    text(skeleton, skeleton.dwo_name().ok()??)
}

/// Whether the unit's other half was found and read.
fn read_split<'a>(
    skeleton: UnitRef<'_, Reader<'a>>,
    package: Option<&DwarfPackage<Reader<'a>>>,
    module: &Path,
    endian: RunTimeEndian,
    info: &mut UnitInfo,
) -> bool {
    let packaged = package.zip(skeleton.dwo_id).and_then(|(package, id)| package.find_cu(id, skeleton.dwarf).ok()?);
    if packaged.is_some_and(|dwarf| read_split_unit(skeleton, &dwarf, info).is_some()) {
        return true;
    }
    let Some(name) = split_name(skeleton).map(PathBuf::from) else { return false };
    let directory = skeleton.comp_dir.map(|directory| directory.to_string_lossy().into_owned()).unwrap_or_default();
    let candidates = [
        Path::new(&directory).join(&name),
        module.with_file_name(&name),
        module.with_file_name(name.file_name().unwrap_or_default()),
    ];
    let mut read_file = |path: &PathBuf| {
        let input = Input::open(path).ok()?;
        let object = input.parse().ok()?;
        let sections = DwarfSections::load(|id| load(&object, &Layout::default(), id.dwo_name())).ok()?;
        let mut dwarf = sections.borrow(|section| EndianSlice::new(section, endian));
        dwarf.file_type = gimli::DwarfFileType::Dwo;
        dwarf.debug_addr = skeleton.dwarf.debug_addr;
        dwarf.ranges.set_debug_ranges(*skeleton.dwarf.ranges.debug_ranges());
        read_split_unit(skeleton, &dwarf, info)
    };
    candidates.iter().any(|path| read_file(path).is_some())
}

fn read_split_unit(skeleton: UnitRef<'_, Reader<'_>>, dwarf: &Dwarf<Reader<'_>>, info: &mut UnitInfo) -> Option<()> {
    let mut units = parse_units(dwarf).ok()?;
    let position = units.iter().position(|unit| unit.dwo_id == skeleton.dwo_id)?;
    let unit = &mut units[position];
    (unit.low_pc, unit.addr_base) = (skeleton.low_pc, skeleton.addr_base);
    if unit.header.version() < 5 {
        unit.rnglists_base = skeleton.rnglists_base;
    }
    let file_path = |number| super::unit::file_path(skeleton, number);
    info.read_scopes(units[position].unit_ref(dwarf), &Units { dwarf, all: &units, skeleton: Some(&file_path) }).ok()
}
