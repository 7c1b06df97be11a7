//! What a module has at each address: code, constants, and the pointers that the loader fills in.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use object::{
    BinaryFormat, Object, ObjectSection, ObjectSymbol, ObjectSymbolTable, RelocationTarget, SectionKind, SymbolKind,
};
use serde::{Deserialize, Serialize};

use super::Unusable;
use super::data::DataNames;
use super::input::ObjectFile;
use super::relocate::{Layout, Section, is_allocated, little_endian};
use super::symbols::{self, Symbol};
use crate::support::sorted::last_up_to;

/// The made-up addresses of a linked module's imports start here.
const FIRST_IMPORT: u64 = 0xfff0 << 48;
const TLS_RUNTIME: u64 = FIRST_IMPORT - 8;
/// Writable in the file, but constant once the loader is done.
const LOADER_SECTIONS: [&str; 6] = [".got", ".data.rel.ro", "__got", "__auth_got", "__la_symbol_ptr", "__const"];
/// A linker makes a few. Those of a damaged file could all cover the same table, and cost its length each.
const MOST_SLOT_SECTIONS: usize = 8;
/// Names can share their bytes in the file, but not by more than this.
pub const NAME_BYTES_PER_FILE_BYTE: u64 = 64;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Architecture {
    X86_64,
    Aarch64,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Image {
    pub architecture: Option<Architecture>,
    /// Mach-O keeps x86 jump tables at the end of their function.
    pub has_tables_in_code: bool,
    pub symbols: Vec<Symbol>,
    /// Code and constants, by address.
    regions: Vec<Region>,
    pointers: HashMap<u64, u64>,
    imports: HashMap<u64, Arc<str>>,
    pub data_names: DataNames,
}

#[derive(Serialize, Deserialize)]
struct Region {
    address: u64,
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    is_code: bool,
}

impl Image {
    pub fn load<'a>(
        object: &ObjectFile<'a>,
        debug_object: &ObjectFile<'a>,
        layout: &Layout,
        file_size: u64,
    ) -> Result<Self, Unusable> {
        let architecture = match (object.format(), object.architecture()) {
            (BinaryFormat::Elf | BinaryFormat::MachO, object::Architecture::X86_64) => Some(Architecture::X86_64),
            (BinaryFormat::Elf | BinaryFormat::MachO, object::Architecture::Aarch64) => Some(Architecture::Aarch64),
            _ => None,
        };
        let name_bytes = file_size.saturating_mul(NAME_BYTES_PER_FILE_BYTE);
        let mut symbols = symbols::functions(debug_object, layout, name_bytes);
        if symbols.is_empty() {
            symbols = symbols::functions(object, layout, name_bytes);
        }
        let has_tables_in_code = object.format() == BinaryFormat::MachO && architecture == Some(Architecture::X86_64);
        let mut image = Self { architecture, has_tables_in_code, symbols, ..Self::default() };
        if architecture.is_some() {
            image.load_regions(object, layout, file_size)?;
            image.data_names = DataNames::of(object, debug_object, layout, name_bytes);
            if layout.is_relocatable {
                image.load_object_slots(object, layout);
            } else {
                image.load_elf_slots(object);
                image.load_mach_slots(object);
            }
        }
        Ok(image)
    }

    fn load_regions(&mut self, object: &ObjectFile<'_>, layout: &Layout, mut bytes_left: u64) -> Result<(), Unusable> {
        for section in object.sections().filter(|section| is_allocated(section) && has_contents(object, section)) {
            let name = section.name().unwrap_or_default();
            let is_code = section.kind() == SectionKind::Text || matches!(name, "__stubs" | "__auth_stubs");
            let is_constant = name.starts_with(".rodata")
                || name.starts_with("__literal")
                || LOADER_SECTIONS.iter().any(|known| name.starts_with(known));
            if !is_code && !is_constant {
                continue;
            }
            let overlap = || Unusable::Damaged("its sections are larger than the file".to_owned());
            bytes_left = bytes_left.checked_sub(section.size()).ok_or_else(overlap)?;
            let mut bytes = section.data()?.to_vec();
            if layout.is_relocatable {
                layout.relocate(object, &section, &mut bytes);
            }
            let address = section.address().wrapping_add(layout.shift(section.index()));
            if !bytes.is_empty() && address.checked_add(bytes.len() as u64 + 16).is_some() {
                self.regions.push(Region { address, bytes, is_code });
            }
        }
        self.regions.sort_by_key(|region| region.address);
        Ok(())
    }

    fn load_object_slots(&mut self, object: &ObjectFile<'_>, layout: &Layout) {
        for symbol in object.symbols() {
            if symbol.kind() == SymbolKind::Tls {
                self.bind_to_tls_runtime(layout.slot(symbol.index()));
                continue;
            }
            let address = layout.symbol_address(&symbol);
            self.pointers.insert(layout.slot(symbol.index()), address);
            if symbol.is_undefined() {
                self.imports.extend(symbols::name_of(object, &symbol).map(|name| (address, name)));
            }
        }
    }

    fn load_elf_slots(&mut self, object: &ObjectFile<'_>) {
        let table = object.dynamic_symbol_table();
        for (slot, relocation) in object.dynamic_relocations().into_iter().flatten() {
            if !self.is_constant(slot) {
                continue;
            }
            if let RelocationTarget::Symbol(index) = relocation.target() {
                if let Some(symbol) = table.as_ref().and_then(|table| table.symbol_by_index(index).ok()) {
                    self.bind(object, slot, &symbol);
                }
            } else if !relocation.has_implicit_addend() {
                self.pointers.insert(slot, relocation.addend() as u64);
            }
        }
    }

    fn load_mach_slots(&mut self, object: &ObjectFile<'_>) -> Option<()> {
        let object::File::MachO64(file) = object else { return None };
        let (endian, mut commands) = (file.endian(), file.macho_load_commands().ok()?);
        let table = std::iter::from_fn(|| commands.next().ok()?).find_map(|command| command.dysymtab().ok()?)?;
        let indirect = table.indirect_symbols(endian, file.data()).ok()?;
        let is_slots = |name| matches!(name, "__got" | "__auth_got" | "__la_symbol_ptr");
        for section in file.sections().filter(|section| section.name().is_ok_and(is_slots)).take(MOST_SLOT_SECTIONS) {
            let first = section.macho_section().reserved1.get(endian) as usize;
            for (position, entry) in (0..section.size() / 8).zip(indirect.get(first..)?) {
                if let Ok(symbol) = object.symbol_by_index(object::SymbolIndex(entry.get(endian).0 as usize)) {
                    self.bind(object, section.address().wrapping_add(position * 8), &symbol);
                }
            }
        }
        Some(())
    }

    fn bind<'a>(&mut self, object: &ObjectFile<'a>, slot: u64, symbol: &impl ObjectSymbol<'a>) {
        if symbol.kind() == SymbolKind::Tls {
            return self.bind_to_tls_runtime(slot);
        }
        let address = if symbol.is_undefined() { FIRST_IMPORT + symbol.index().0 as u64 } else { symbol.address() };
        self.pointers.insert(slot, address);
        if symbol.is_undefined() && !self.imports.contains_key(&address) {
            self.imports.extend(symbols::name_of(object, symbol).map(|name| (address, name)));
        }
    }

    /// On AArch64, a thread-local variable's slot holds the function that finds it.
    fn bind_to_tls_runtime(&mut self, slot: u64) {
        self.pointers.insert(slot, TLS_RUNTIME);
        self.imports.entry(TLS_RUNTIME).or_insert_with(|| "__tls_get_addr".into());
    }

    /// Once every function is decoded, only listings are left to make, and they need nothing else.
    pub fn keep_only_code(&mut self) {
        self.regions.retain(|region| region.is_code);
        (self.pointers, self.imports, self.data_names) = Default::default();
    }

    /// From this address to the end of its section.
    pub fn bytes_from(&self, address: u64) -> Option<&[u8]> {
        let region = last_up_to(&self.regions, address, |region| region.address)?;
        region.bytes.get(usize::try_from(address - region.address).ok()?..).filter(|bytes| !bytes.is_empty())
    }

    pub fn bytes_in(&self, range: &Range<u64>) -> &[u8] {
        let bytes = self.bytes_from(range.start).unwrap_or_default();
        &bytes[..range.end.saturating_sub(range.start).min(bytes.len() as u64) as usize]
    }

    pub fn is_constant(&self, address: u64) -> bool {
        self.bytes_from(address).is_some() || self.pointers.contains_key(&address)
    }

    pub fn is_filled_by_loader(&self, address: u64) -> bool {
        self.pointers.contains_key(&address)
    }

    /// The slot of a thread's variable holds no address of it.
    pub fn pointer_in_slot(&self, address: u64) -> Option<u64> {
        self.constant(address, 8).filter(|target| *target != TLS_RUNTIME)
    }

    /// The constant of up to 8 bytes that the running program has here.
    pub fn constant(&self, address: u64, size: usize) -> Option<u64> {
        let pointer = self.pointers.get(&address).copied().filter(|_| size == 8);
        pointer.or_else(|| Some(little_endian(self.bytes_from(address)?.get(..size)?)))
    }

    pub fn symbol_at(&self, address: u64) -> Option<&Symbol> {
        symbols::at(&self.symbols, address)
    }

    pub fn imports(&self) -> impl Iterator<Item = (u64, &str)> {
        self.imports.iter().map(|(address, name)| (*address, &**name))
    }

    /// The name of the function or import that holds this address.
    pub fn name_at(&self, address: u64) -> Option<&Arc<str>> {
        self.imports.get(&address).or_else(|| Some(&self.symbol_at(address)?.name))
    }
}

/// Debug files keep the headers of sections whose bytes they leave out. A dSYM gives those the offset 0.
pub fn has_contents(object: &ObjectFile<'_>, section: &Section<'_, '_>) -> bool {
    section.file_range().is_some_and(|(offset, _)| offset != 0 || object.format() != BinaryFormat::MachO)
}
