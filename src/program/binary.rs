//! Finds a program's build-id, and the separate file that holds its DWARF.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use object::{BinaryFormat, Object, ObjectSection, ObjectSymbol, ReadRef, SymbolKind};

use super::Unusable;
use super::input::Input;

const SYSTEM_DEBUG_DIR: &str = "/usr/lib/debug";

pub fn build_id_at(path: &Path) -> Result<Option<Vec<u8>>, Unusable> {
    Ok(build_id_of(&Input::open(path)?.parse()?))
}

/// The symbols of the functions that a compiler put in an object. Compilers sign an ELF file, and assemblers do not.
/// Weak ones are left out where there are others, since any unit may have those too.
pub fn compiled_functions(path: &Path) -> Result<Vec<String>, Unusable> {
    let input = Input::open(path)?;
    let object = input.parse()?;
    if object.format() == BinaryFormat::Elf && object.section_by_name(".comment").is_none() {
        return Ok(Vec::new());
    }
    let functions = || object.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.is_definition());
    let has_strong = functions().any(|symbol| !symbol.is_weak());
    let prefix = if object.format() == BinaryFormat::MachO { "_" } else { "" };
    let names = functions().filter(|symbol| symbol.is_weak() != has_strong).filter_map(|symbol| symbol.name().ok());
    Ok(names.map(|name| name.strip_prefix(prefix).unwrap_or(name).to_owned()).collect())
}

/// The symbols that a library without DWARF of its own exports. `None` for any other file.
pub fn exports_of_stripped(path: &Path) -> Option<Vec<String>> {
    let input = Input::open(path).ok()?;
    let object = input.parse().ok().filter(|object| !has_dwarf(object))?;
    let defined = object.dynamic_symbols().filter(|symbol| symbol.is_definition());
    Some(defined.filter_map(|symbol| symbol.name().ok().map(str::to_owned)).collect())
}

pub(super) fn has_dwarf<'a>(object: &object::File<'a, impl ReadRef<'a>>) -> bool {
    object.section_by_name(".debug_info").is_some_and(|section| section.size() > 0)
}

pub(super) fn build_id_of<'a>(object: &object::File<'a, impl ReadRef<'a>>) -> Option<Vec<u8>> {
    object.build_id().ok().flatten().map(<[u8]>::to_vec).or_else(|| Some(object.mach_uuid().ok()??.to_vec()))
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub(super) fn dwarf_in_bundle(bundle: &Path) -> Result<PathBuf> {
    let entries =
        fs::read_dir(bundle.join("Contents/Resources/DWARF")).context("it is a folder, but not a dSYM bundle")?;
    entries.flatten().map(|entry| entry.path()).min().context("the dSYM bundle is empty")
}

pub(super) fn debug_file_candidates<'a>(path: &Path, object: &object::File<'a, impl ReadRef<'a>>) -> Vec<PathBuf> {
    let mut candidates = vec![path.with_added_extension("debug")];
    candidates.extend(dwarf_in_bundle(&path.with_added_extension("dSYM")));
    if let Ok(Some((name, _checksum))) = object.gnu_debuglink() {
        let name = String::from_utf8_lossy(name);
        candidates.extend([path.with_file_name(&*name), path.with_file_name(".debug").join(&*name)]);
    }
    if let Ok(Some([first, rest @ ..])) = object.build_id() {
        candidates.push(format!("{SYSTEM_DEBUG_DIR}/.build-id/{first:02x}/{}.debug", hex(rest)).into());
    }
    candidates
}
