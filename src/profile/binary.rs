//! A program or library, with the file that holds its DWARF.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use gimli::{Dwarf, DwarfSections, EndianSlice, RunTimeEndian};
use object::{BinaryFormat, CompressionFormat, Object, ObjectKind, ObjectSection};

use crate::limits;

const SYSTEM_DEBUG_DIR: &str = "/usr/lib/debug";

pub type Reader<'a> = EndianSlice<'a, RunTimeEndian>;

pub struct Binary {
    pub path: PathBuf,
    pub build_id: Option<Vec<u8>>,
    code: Vec<u8>,
    /// The file with the DWARF, where that is another one.
    debug: Option<Vec<u8>>,
}

pub struct DebugInfo<'a> {
    sections: DwarfSections<Cow<'a, [u8]>>,
    endian: RunTimeEndian,
}

impl Binary {
    pub fn open(path: &Path) -> Result<Self> {
        Self::read(path).with_context(|| format!("cannot use the binary {}", path.display()))
    }

    fn read(path: &Path) -> Result<Self> {
        let code = read_file(&if path.is_dir() { dwarf_in_bundle(path)? } else { path.to_owned() })?;
        let object = parse(&code)?;
        let is_unlinked = object.format() == BinaryFormat::Elf && object.kind() == ObjectKind::Relocatable;
        ensure!(!is_unlinked, "it is an object file; name the linked program or library");
        let build_id = build_id_of(&object);
        let fits =
            |bytes: &Vec<u8>| parse(bytes).is_ok_and(|debug| has_dwarf(&debug) && build_id_of(&debug) == build_id);
        let find_debug =
            || debug_file_candidates(path, &object).iter().filter_map(|path| read_file(path).ok()).find(fits);
        let debug = if has_dwarf(&object) { None } else { find_debug() };
        Ok(Self { path: path.to_owned(), build_id, code, debug })
    }

    /// The same code, with the DWARF of a separate file that the user named.
    pub fn with_debug_file(self, debug: &Binary) -> Self {
        Self { debug: Some(debug.debug.as_ref().unwrap_or(&debug.code).clone()), ..self }
    }

    pub fn code(&self) -> Result<object::File<'_>> {
        parse(&self.code)
    }

    pub fn debug_object(&self) -> Result<object::File<'_>> {
        parse(self.debug.as_ref().unwrap_or(&self.code))
    }

    pub fn debug_info(&self) -> Result<DebugInfo<'_>> {
        let object = self.debug_object()?;
        ensure!(has_dwarf(&object), "it has no DWARF; build with -g or -gline-tables-only, and do not strip it");
        let load = |id: gimli::SectionId| -> Result<Cow<'_, [u8]>> {
            let Some(section) = object.section_by_name(id.name()) else { return Ok(Cow::Borrowed(&[])) };
            let data = section.compressed_data()?;
            let most =
                (data.data.len() as u64).saturating_mul(limits::EXPANSION_RATIO).max(limits::EXPANSION_FLOOR_BYTES);
            ensure!(
                data.format == CompressionFormat::None || data.uncompressed_size <= most,
                "{} unpacks to too much",
                id.name()
            );
            Ok(data.decompress()?)
        };
        let endian = if object.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
        Ok(DebugInfo { sections: DwarfSections::load(load)?, endian })
    }
}

impl DebugInfo<'_> {
    pub fn dwarf(&self) -> Dwarf<Reader<'_>> {
        self.sections.borrow(|section| EndianSlice::new(section, self.endian))
    }
}

/// A profile can name any path, and a device or pipe would never end.
fn read_file(path: &Path) -> Result<Vec<u8>> {
    ensure!(path.metadata()?.is_file(), "it is not a regular file");
    Ok(fs::read(path)?)
}

fn parse(bytes: &[u8]) -> Result<object::File<'_>> {
    if bytes.starts_with(b"\xca\xfe\xba\xbe") {
        bail!("it holds several architectures; take one out with `lipo -thin`");
    }
    object::File::parse(bytes).map_err(|error| anyhow!("it is not an ELF or Mach-O program ({error})"))
}

fn has_dwarf(object: &object::File<'_>) -> bool {
    object.section_by_name(".debug_info").is_some_and(|section| section.size() > 0)
}

fn build_id_of(object: &object::File<'_>) -> Option<Vec<u8>> {
    object.build_id().ok().flatten().map(<[u8]>::to_vec).or_else(|| Some(object.mach_uuid().ok()??.to_vec()))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn dwarf_in_bundle(bundle: &Path) -> Result<PathBuf> {
    let entries =
        fs::read_dir(bundle.join("Contents/Resources/DWARF")).context("it is a folder, but not a dSYM bundle")?;
    entries.flatten().map(|entry| entry.path()).min().context("the dSYM bundle is empty")
}

fn debug_file_candidates(path: &Path, object: &object::File<'_>) -> Vec<PathBuf> {
    let with_suffix = |suffix: &str| PathBuf::from(OsString::from_iter([path.as_os_str(), suffix.as_ref()]));
    let mut candidates = vec![with_suffix(".debug")];
    candidates.extend(dwarf_in_bundle(&with_suffix(".dSYM")));
    if let Ok(Some((name, _checksum))) = object.gnu_debuglink() {
        let name = String::from_utf8_lossy(name);
        candidates.extend([path.with_file_name(&*name), path.with_file_name(".debug").join(&*name)]);
    }
    if let Ok(Some([first, rest @ ..])) = object.build_id() {
        candidates.push(format!("{SYSTEM_DEBUG_DIR}/.build-id/{first:02x}/{}.debug", hex(rest)).into());
    }
    candidates
}
