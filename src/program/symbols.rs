//! The symbols of functions, with their extents and aliases.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use object::{BinaryFormat, Object, ObjectSection, ObjectSymbol, SymbolKind};
use serde::{Deserialize, Serialize};

use super::binary::build_id_of;
use super::image::NAME_BYTES_PER_FILE_BYTE;
use super::input::{Input, ObjectFile};
use super::module::{Segments, find_debug_file};
use super::recording::ProfiledObject;
use super::relocate::Layout;
use crate::support::sorted::last_up_to;

#[derive(Serialize, Deserialize)]
pub struct Symbol {
    pub name: Arc<str>,
    pub aliases: Vec<String>,
    pub range: Range<u64>,
    pub is_weak: bool,
    is_global: bool,
    /// Tells apart the static functions of different source files.
    file: usize,
}

pub fn name_of<'a>(object: &ObjectFile<'a>, symbol: &impl ObjectSymbol<'a>) -> Option<Arc<str>> {
    let mut name = symbol.name_bytes().ok()?;
    if object.format() == BinaryFormat::MachO {
        name = name.strip_prefix(b"_").unwrap_or(name);
    }
    (!name.is_empty()).then(|| String::from_utf8_lossy(name).into())
}

/// One symbol for each address, in order and without overlap. Their names take no more than `most_bytes`.
pub fn functions(object: &ObjectFile<'_>, layout: &Layout, mut most_bytes: u64) -> Vec<Symbol> {
    let (mut found, mut file) = (Vec::new(), 0);
    let table = if object.symbols().next().is_some() { object.symbols() } else { object.dynamic_symbols() };
    for symbol in table {
        file += usize::from(symbol.kind() == SymbolKind::File);
        let is_label = || object.format() == BinaryFormat::MachO && symbol.name().is_ok_and(is_assembler_label);
        if symbol.kind() != SymbolKind::Text || is_label() {
            continue;
        }
        let Some(section) = symbol.section_index().and_then(|index| object.section_by_index(index).ok()) else {
            continue;
        };
        let Some(name) = name_of(object, &symbol) else { continue };
        let Some(left) = most_bytes.checked_sub(name.len() as u64) else { break };
        most_bytes = left;
        let section_start = section.address().wrapping_add(layout.shift(section.index()));
        let (start, section_end) = (layout.symbol_address(&symbol), section_start.saturating_add(section.size()));
        let end = if symbol.size() == 0 { section_end } else { start.saturating_add(symbol.size()).min(section_end) };
        if (section_start..section_end).contains(&start) {
            let (is_weak, is_global) = (symbol.is_weak(), symbol.is_global());
            found.push(Symbol { name, aliases: Vec::new(), range: start..end, is_weak, is_global, file });
        }
    }
    found.sort_by_key(|symbol| (symbol.range.start, !symbol.is_global, symbol.is_weak));

    let mut symbols: Vec<Symbol> = Vec::new();
    for symbol in found {
        if let Some(last) = symbols.last_mut() {
            if last.range.start == symbol.range.start {
                last.aliases.push(symbol.name.to_string());
                continue;
            }
            last.range.end = last.range.end.min(symbol.range.start);
        }
        symbols.push(symbol);
    }
    symbols
}

/// The one of `functions` that holds `address`.
pub fn at(symbols: &[Symbol], address: u64) -> Option<&Symbol> {
    last_up_to(symbols, address, |symbol| symbol.range.start).filter(|symbol| symbol.range.contains(&address))
}

/// The symbol at each of the file offsets that have hits and lie in a function. It reads neither code nor DWARF.
pub fn at_hits(profiled: &ProfiledObject) -> Option<Vec<(u64, String)>> {
    let input = Input::open(&profiled.path).ok()?;
    let object = input.parse().ok().filter(|it| profiled.other_build_id(build_id_of(it).as_deref()).is_none())?;
    let debug_file = find_debug_file(&profiled.path, &object);
    let separate = debug_file.as_ref().and_then(|input| input.parse().ok());
    let most_bytes = input.size.saturating_mul(NAME_BYTES_PER_FILE_BYTE);
    let symbols = functions(separate.as_ref().unwrap_or(&object), &Layout::of(&object).ok()?, most_bytes);
    let segments = Segments::of(&object);
    let named = |&offset: &u64| {
        let symbol = at(&symbols, segments.address_of_offset(offset)?)?;
        // `malloc` is also `__libc_malloc`, and `pow` is `powf64`.
        let names = symbol.aliases.iter().map(String::as_str).chain([&*symbol.name]).map(without_version);
        Some((offset, names.min_by_key(|name| (name.starts_with('_'), name.len()))?.to_owned()))
    };
    Some(profiled.hits.keys().filter_map(named).collect())
}

/// `pow` for `pow@@GLIBC_2.29`.
pub fn without_version(symbol: &str) -> &str {
    symbol.split_once('@').map_or(symbol, |(name, _)| name)
}

fn is_assembler_label(name: &str) -> bool {
    name.starts_with("ltmp") || name.starts_with('L')
}

/// Each function's symbol with the ranges of its code: its own first, then that of GCC's `.cold` part.
pub fn with_parts(symbols: &[Symbol]) -> Vec<(&Symbol, Vec<Range<u64>>)> {
    let mut positions = HashMap::default();
    for (position, symbol) in symbols.iter().enumerate() {
        for name in symbol.aliases.iter().map(String::as_str).chain([&*symbol.name]) {
            positions.insert((name, Some(symbol.file)), position);
            // The linker moves hidden symbols out of their file's group, so any symbol may be the owner.
            let any = positions.entry((name, None)).or_insert(position);
            if symbol.is_global {
                *any = position;
            }
        }
    }
    let mut parts = vec![Vec::new(); symbols.len()];
    let mut cold = Vec::new();
    for (position, symbol) in symbols.iter().enumerate() {
        let owner = |name| positions.get(&(name, Some(symbol.file))).or_else(|| positions.get(&(name, None)));
        match symbol.name.strip_suffix(".cold").and_then(owner) {
            Some(owner) => cold.push((*owner, symbol.range.clone())),
            None => parts[position].push(symbol.range.clone()),
        }
    }
    for (owner, range) in cold {
        parts[owner].push(range);
    }
    symbols.iter().zip(parts).filter(|(_, parts)| !parts.is_empty()).collect()
}
