//! Finds a program's build-id, and the separate file that holds its DWARF.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use object::read::archive::ArchiveFile;
use object::{BinaryFormat, Object, ObjectSection, ObjectSymbol, ReadRef, SymbolKind};

use super::Unusable;
use super::input::Input;
use super::relocate::Layout;

const SYSTEM_DEBUG_DIR: &str = "/usr/lib/debug";

/// Whether the file is LLVM's bitcode, or one of GCC's slim LTO objects.
pub fn is_bitcode(path: &Path) -> bool {
    Input::open(path).is_ok_and(|input| input.parse().is_err_and(|cause| cause == Unusable::Bitcode))
}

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

/// Whether an ELF object shows that its compiler was not asked for records. With that flag clang always writes line
/// tables, and GCC lists it among the flags in its debug information.
pub fn was_compiled_without_records(path: &Path) -> bool {
    let Ok(input) = Input::open(path) else { return false };
    let Ok(object) = input.parse() else { return false };
    let section = |name: &str| object.section_by_name(name).and_then(|it| it.data().ok()).unwrap_or_default();
    let has = |text: &[u8], part: &str| memchr::memmem::find(text, part.as_bytes()).is_some();
    if has(section(".comment"), "clang version") {
        return !has_dwarf(&object) && object.symbols().any(|symbol| symbol.kind() == SymbolKind::Text);
    }
    let mut texts = section(".debug_str").split(|byte| *byte == 0);
    texts.find(|text| text.starts_with(b"GNU ") && has(text, " -g")).is_some_and(|flags| !has(flags, " -fsave-optim"))
}

/// The names of an archive's members, or of the sources that a program's symbol table says it was linked from.
pub fn source_names(path: &Path) -> Option<Vec<PathBuf>> {
    let input = Input::open(path).ok()?;
    let names: Vec<&[u8]> = match ArchiveFile::parse(&input) {
        Ok(archive) => archive.members().flatten().map(|member| member.name()).collect(),
        Err(_) => {
            let object = input.parse().ok()?;
            object.symbols().filter(|it| it.kind() == SymbolKind::File).filter_map(|it| it.name_bytes().ok()).collect()
        }
    };
    Some(names.into_iter().filter_map(|name| Some(Path::new(str::from_utf8(name).ok()?).file_name()?.into())).collect())
}

/// The full paths of the sources that an object's line tables name.
pub fn source_paths(path: &Path) -> Result<Vec<PathBuf>, Unusable> {
    let input = Input::open(path)?;
    let object = input.parse()?;
    Ok(super::dwarf::read(&object, &Layout::of(&object)?, None)?.files.into_iter().map(PathBuf::from).collect())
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
