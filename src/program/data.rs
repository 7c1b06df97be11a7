//! What an instruction means by an address that it spells out: a symbol, or the number that is stored there.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;
use object::{
    BinaryFormat, Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget, SectionKind, SymbolIndex,
    SymbolKind,
};
use serde::{Deserialize, Serialize};

use super::decode::{FIRST_VECTOR, FLAGS, Instruction, Operation};
use super::image::Image;
use super::input::ObjectFile;
use super::relocate::{Layout, is_allocated, little_endian};
use super::symbols;
use crate::support::sorted::last_up_to;
use crate::support::symbols::{Name, demangle};

/// How the names start that compilers and assemblers make up.
const MADE_UP_NAMES: [&str; 3] = [".L", "$", "anon."];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Datum {
    /// A symbol or a section, and the distance from its start.
    Named(Arc<str>, i64),
    /// The slot that holds a symbol's address.
    Slot(Arc<str>),
    Number(Number),
}

/// A constant, or a vector that has one constant in every lane. Anything longer may be a private string or key.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Number {
    bits: u64,
    bytes: u8,
    lanes: u8,
    is_float: bool,
}

type NamedRange = (Range<u64>, Arc<str>);

/// Each list is in the order of its addresses.
#[derive(Default, Serialize, Deserialize)]
pub struct DataNames {
    symbols: Vec<NamedRange>,
    sections: Vec<NamedRange>,
    /// An object's uses of what only the linker can place, by the place of their relocation.
    imports: Vec<(u64, Import)>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Import {
    name: Arc<str>,
    /// Made up. A thread's variable has none, and is always reached through its slot.
    address: Option<u64>,
    slot: u64,
}

impl DataNames {
    /// The names of symbols take no more than `most_bytes`.
    pub fn of(object: &ObjectFile<'_>, debug_object: &ObjectFile<'_>, layout: &Layout, mut most_bytes: u64) -> Self {
        let mut names = Self::default();
        for symbol in debug_object.symbols().filter(|it| it.kind() == SymbolKind::Data && it.section_index().is_some())
        {
            let is_label = object.format() == BinaryFormat::MachO && symbol.name().is_ok_and(|it| !it.starts_with('_'));
            let Some(name) = symbols::name_of(debug_object, &symbol) else { continue };
            let Some(left) = most_bytes.checked_sub(name.len() as u64) else { break };
            most_bytes = left;
            if !is_label && !MADE_UP_NAMES.iter().any(|start| name.starts_with(start)) {
                let start = layout.symbol_address(&symbol);
                names.symbols.push((start..start.saturating_add(symbol.size().max(1)), name));
            }
        }
        let mut imports = HashMap::default();
        for section in object.sections().filter(|it| is_allocated(it) && it.kind() != SectionKind::UninitializedTls) {
            let start = section.address().wrapping_add(layout.shift(section.index()));
            if section.kind() != SectionKind::Text {
                // rustc gives each constant a section, named after its label.
                let name = section.name().unwrap_or_default().split("..L").next().unwrap_or_default();
                let name = &name[..name.floor_char_boundary(usize::from(u8::MAX))];
                names
                    .sections
                    .extend((section.size() > 0).then(|| (start..start.saturating_add(section.size()), name.into())));
                continue;
            }
            for (offset, relocation) in section.relocations().filter(|it| it.1.kind() != RelocationKind::PltRelative) {
                let RelocationTarget::Symbol(index) = relocation.target() else { continue };
                let import = imports.entry(index).or_insert_with(|| Import::of(object, layout, index));
                names.imports.extend(import.clone().map(|import| (start.wrapping_add(offset), import)));
            }
        }
        names.symbols.sort_by_key(|(range, _)| range.start);
        names.sections.sort_by_key(|(range, _)| range.start);
        names.imports.sort_by_key(|(place, _)| *place);
        names
    }

    pub fn datum_at(&self, address: u64, instruction: &Instruction, image: &Image) -> Option<Datum> {
        let import = last_up_to(&self.imports, instruction.end() - 1, |(place, _)| *place);
        if let Some((_, import)) = import.filter(|(place, _)| *place >= instruction.address) {
            let name = Arc::clone(&import.name);
            return Some(match import.address.filter(|_| address != import.slot) {
                Some(start) => Datum::Named(name, address.wrapping_sub(start) as i64),
                None => Datum::Slot(name),
            });
        }
        let named = |(range, name): &NamedRange| Datum::Named(Arc::clone(name), (address - range.start) as i64);
        if let Some(symbol) = holder(&self.symbols, address) {
            return Some(named(symbol));
        }
        let section = holder(&self.sections, address);
        if instruction.memory.is_none() {
            let function = image.symbol_at(address).filter(|symbol| symbol.range.start == address);
            return function.map(|it| Datum::Named(Arc::clone(&it.name), 0)).or_else(|| section.map(named));
        }
        // An object's table of addresses is made up, and lies in no section.
        let slot = || {
            let target =
                image.pointer_in_slot(address).filter(|_| section.is_none_or(|(_, name)| name.contains("got")))?;
            let name = holder(&self.symbols, target).map(|(_, name)| name).or_else(|| image.name_at(target));
            Some(Datum::Slot(Arc::clone(name?)))
        };
        slot().or_else(|| {
            section.map(|section| Number::at(address, instruction, image).map_or_else(|| named(section), Datum::Number))
        })
    }
}

impl Import {
    fn of(object: &ObjectFile<'_>, layout: &Layout, index: SymbolIndex) -> Option<Self> {
        let symbol = object.symbol_by_index(index).ok()?;
        let address = (symbol.kind() != SymbolKind::Tls).then(|| layout.symbol_address(&symbol));
        let is_import = symbol.section_index().is_none() || address.is_none();
        Some(Self { name: is_import.then(|| symbols::name_of(object, &symbol))??, address, slot: layout.slot(index) })
    }
}

fn holder(ranges: &[NamedRange], address: u64) -> Option<&NamedRange> {
    last_up_to(ranges, address, |(range, _)| range.start).filter(|(range, _)| range.contains(&address))
}

impl Number {
    fn at(address: u64, instruction: &Instruction, image: &Image) -> Option<Self> {
        // An integer for a general register would be an immediate, so that is a piece of a string or a table.
        let uses_vectors =
            instruction.writes.iter().chain(instruction.reads.iter()).any(|it| (FIRST_VECTOR..FLAGS).contains(&it));
        let memory = instruction
            .memory
            .filter(|_| uses_vectors)
            .filter(|it| it.index.is_none() && !image.is_filled_by_loader(address))?;
        let all = image.bytes_from(address)?.get(..usize::from(memory.bytes))?;
        let is_scalar_float = instruction.is_float && instruction.packed_bits == 0;
        let least = if is_scalar_float { all.len() } else { usize::from(instruction.lane_bytes).max(all.len().min(4)) };
        let repeats =
            |&size: &usize| size >= least && size <= all.len() && all.chunks(size).all(|it| it == &all[..size]);
        let size = [1, 2, 4, 8].into_iter().find(repeats)?;
        let integer = Self {
            bits: little_endian(&all[..size]),
            bytes: size as u8,
            lanes: (all.len() / size) as u8,
            is_float: false,
        };
        let float = Self { is_float: true, ..integer };

        let is_float = match instruction.operation {
            _ if size < 4 => false,
            Operation::Bitwise => false,
            Operation::Move if is_scalar_float => float.is_plain_float(),
            // Other loads serve data of any type. Both readings are true, and a person wrote the shorter one.
            Operation::Move | Operation::Shuffle => {
                float.is_plain_float() && float.to_string().len() <= integer.to_string().len()
            }
            _ => instruction.is_float,
        };
        // Text is read through vector registers too, and may be private.
        let is_text = size >= 4 && all[..size].iter().all(|byte| byte.is_ascii_graphic() || *byte == b' ');
        if is_float { Some(float) } else { Some(integer).filter(|_| !is_text) }
    }

    /// Small integers read as subnormal numbers, and masks as NaN.
    fn is_plain_float(self) -> bool {
        use std::num::FpCategory::{Nan, Subnormal};
        let category = if self.bytes == 4 {
            f32::from_bits(self.bits as u32).classify()
        } else {
            f64::from_bits(self.bits).classify()
        };
        !matches!(category, Nan | Subnormal)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.lanes > 1 {
            write!(out, "{} × ", self.lanes)?;
        }
        match (self.is_float, self.bytes) {
            (true, 4) => write!(out, "{:?}", f32::from_bits(self.bits as u32)),
            (true, _) => write!(out, "{:?}", f64::from_bits(self.bits)),
            (false, _) if self.bits < 10 => write!(out, "{}", self.bits),
            (false, _) => write!(out, "{:#x}", self.bits),
        }
    }
}

impl fmt::Display for Datum {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let readable = |symbol: &str| Name::new(demangle(symbols::without_version(symbol)));
        match self {
            Self::Named(symbol, 0) => out.write_str(readable(symbol).short()),
            Self::Named(symbol, offset) => {
                write!(
                    out,
                    "{}{}{:#x}",
                    readable(symbol).short(),
                    if *offset < 0 { '-' } else { '+' },
                    offset.unsigned_abs()
                )
            }
            Self::Slot(symbol) => write!(out, "{}@GOT", readable(symbol).short()),
            Self::Number(number) => write!(out, "={number}"),
        }
    }
}
