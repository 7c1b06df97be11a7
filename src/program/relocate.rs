//! A small link in memory, after which an object file reads like a program.

use object::{
    BinaryFormat, Object, ObjectKind, ObjectSection, ObjectSymbol, Relocation, RelocationFlags, RelocationKind,
    RelocationTarget, SectionFlags, SectionIndex, SectionKind, SymbolIndex, elf, macho,
};

use super::Unusable;
use super::input::{Input, ObjectFile};

/// Where an ELF object's first section goes: far enough from 0 that small numbers are not addresses.
const FIRST_ADDRESS: u64 = 0x10_0000;
/// No section may end beyond this, so that sums of addresses and sizes cannot overflow.
const ADDRESS_LIMIT: u64 = 1 << 48;
/// Enough for the widest vector constant.
const SECTION_ALIGNMENT: u64 = 64;
/// Each symbol has a slot in a made-up GOT, and after it the address that stands for the symbol if it is undefined.
const BYTES_PER_SYMBOL: u64 = 16;

pub type Section<'a, 'b> = object::Section<'a, 'b, &'a Input>;

#[derive(Default)]
pub struct Layout {
    pub is_relocatable: bool,
    /// What to add to the file's own addresses, by section index.
    shifts: Vec<u64>,
    first_slot: u64,
}

/// The bits of an AArch64 instruction that a relocation fills.
enum Field {
    Branch { bits: u32, position: u32 },
    Page,
    PageOffset,
}

impl Layout {
    pub fn of(object: &ObjectFile<'_>) -> Result<Self, Unusable> {
        if object.kind() != ObjectKind::Relocatable {
            return Ok(Self::default());
        }
        let too_large = || Unusable::Damaged("a section is too large".to_owned());
        let after = |start: u64, size: u64| {
            start
                .checked_add(size)
                .filter(|end| *end < ADDRESS_LIMIT)
                .map(|end| end.next_multiple_of(SECTION_ALIGNMENT))
                .ok_or_else(too_large)
        };
        let mut shifts = vec![0; object.sections().count() + 1];
        let mut end = FIRST_ADDRESS;
        // Zero-filled sections can be huge, so they go last and leave the rest within a branch's reach.
        let (zeroed, filled): (Vec<_>, Vec<_>) = object.sections().partition(|section| section.kind().is_bss());
        let mut place = |section: &Section<'_, '_>, end: u64| match shifts.get_mut(section.index().0) {
            _ if object.format() == BinaryFormat::MachO => Ok(after(section.address(), section.size())?.max(end)),
            Some(shift) if is_allocated(section) => {
                *shift = end;
                after(end + 1, section.size())
            }
            _ => Ok(end),
        };
        for section in &filled {
            end = place(section, end)?;
        }
        let first_slot = end;
        let symbol_count = object.symbols().last().map_or(0, |symbol| symbol.index().0 as u64 + 1);
        end = after(end, symbol_count * BYTES_PER_SYMBOL)?;
        for section in &zeroed {
            end = place(section, end)?;
        }
        Ok(Self { is_relocatable: true, shifts, first_slot })
    }

    pub fn shift(&self, section: SectionIndex) -> u64 {
        self.shifts.get(section.0).copied().unwrap_or(0)
    }

    pub fn slot(&self, symbol: SymbolIndex) -> u64 {
        self.first_slot + symbol.0 as u64 * BYTES_PER_SYMBOL
    }

    pub fn symbol_address<'a>(&self, symbol: &impl ObjectSymbol<'a>) -> u64 {
        match symbol.section_index() {
            Some(section) => symbol.address().wrapping_add(self.shift(section)),
            None => self.slot(symbol.index()) + 8,
        }
    }

    /// Applies a section's relocations to its bytes. Skips any that say nothing about control flow or DWARF.
    pub fn relocate<'a>(&self, object: &ObjectFile<'a>, section: &Section<'a, '_>, bytes: &mut [u8]) {
        let start = section.address().wrapping_add(self.shift(section.index()));
        for (offset, relocation) in section.relocations() {
            if let Some(bytes) = usize::try_from(offset).ok().and_then(|offset| bytes.get_mut(offset..)) {
                self.apply(object, &relocation, start.wrapping_add(offset), bytes);
            }
        }
    }

    fn apply(&self, object: &ObjectFile<'_>, relocation: &Relocation, place: u64, bytes: &mut [u8]) -> Option<()> {
        // Mach-O's relocations against sections hold their values already, as its sections do not move.
        let RelocationTarget::Symbol(index) = relocation.target() else { return None };
        let address_of = |index| Some(self.symbol_address(&object.symbol_by_index(index).ok()?));
        let symbol = address_of(index)?;
        if object.architecture() == object::Architecture::Aarch64
            && let Some((field, through_slot)) = arm_field(relocation.flags())
        {
            let word = bytes.first_chunk_mut()?;
            let target = if through_slot { self.slot(index) } else { symbol };
            let target = target.wrapping_add_signed(relocation.addend());
            *word = fill(u32::from_le_bytes(*word), field, target, place).to_le_bytes();
            return Some(());
        }

        let (mut kind, mut addend) = (relocation.kind(), relocation.addend());
        match relocation.flags() {
            RelocationFlags::Elf { r_type: elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX }
                if object.architecture() == object::Architecture::X86_64 =>
            {
                kind = RelocationKind::GotRelative;
            }
            // The bytes of the immediate that follows are in the implicit addend.
            RelocationFlags::MachO {
                r_type: macho::X86_64_RELOC_SIGNED_1 | macho::X86_64_RELOC_SIGNED_2 | macho::X86_64_RELOC_SIGNED_4,
                ..
            } if object.architecture() == object::Architecture::X86_64 => {
                (kind, addend) = (RelocationKind::Relative, -4)
            }
            _ => {}
        }
        let mut value = match kind {
            RelocationKind::Absolute => symbol,
            RelocationKind::Relative | RelocationKind::PltRelative => symbol.wrapping_sub(place),
            RelocationKind::GotRelative => self.slot(index).wrapping_sub(place),
            _ => return None,
        };
        if let Some(subtractor) = relocation.subtractor() {
            value = value.wrapping_sub(address_of(subtractor)?);
        }
        let size = match relocation.size() {
            0 | 32 => 4,
            64 => 8,
            _ => return None,
        };
        let bytes = bytes.get_mut(..size)?;
        if !object.is_little_endian() {
            bytes.reverse();
        }
        if relocation.has_implicit_addend() {
            value = value.wrapping_add(little_endian(bytes));
        }
        bytes.copy_from_slice(&value.wrapping_add_signed(addend).to_le_bytes()[..size]);
        if !object.is_little_endian() {
            bytes.reverse();
        }
        Some(())
    }
}

pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, byte| value << 8 | u64::from(*byte))
}

pub fn is_allocated(section: &Section<'_, '_>) -> bool {
    match section.flags() {
        SectionFlags::Elf { sh_flags, .. } => sh_flags.contains(elf::SHF_ALLOC),
        _ => !matches!(section.kind(), SectionKind::Debug | SectionKind::DebugString | SectionKind::Other),
    }
}

/// The field, and whether it refers to the symbol's slot in the GOT.
fn arm_field(flags: RelocationFlags) -> Option<(Field, bool)> {
    let long_branch = Field::Branch { bits: 26, position: 0 };
    Some(match flags {
        RelocationFlags::Elf { r_type } => match r_type {
            elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26 => (long_branch, false),
            elf::R_AARCH64_CONDBR19 | elf::R_AARCH64_LD_PREL_LO19 => (Field::Branch { bits: 19, position: 5 }, false),
            elf::R_AARCH64_TSTBR14 => (Field::Branch { bits: 14, position: 5 }, false),
            elf::R_AARCH64_ADR_PREL_PG_HI21 => (Field::Page, false),
            elf::R_AARCH64_ADR_GOT_PAGE | elf::R_AARCH64_TLSDESC_ADR_PAGE21 => (Field::Page, true),
            elf::R_AARCH64_LD64_GOT_LO12_NC | elf::R_AARCH64_TLSDESC_LD64_LO12 | elf::R_AARCH64_TLSDESC_ADD_LO12 => {
                (Field::PageOffset, true)
            }
            elf::R_AARCH64_ADD_ABS_LO12_NC
            | elf::R_AARCH64_LDST8_ABS_LO12_NC
            | elf::R_AARCH64_LDST16_ABS_LO12_NC
            | elf::R_AARCH64_LDST32_ABS_LO12_NC
            | elf::R_AARCH64_LDST64_ABS_LO12_NC
            | elf::R_AARCH64_LDST128_ABS_LO12_NC => (Field::PageOffset, false),
            _ => return None,
        },
        RelocationFlags::MachO { r_type, .. } => match r_type {
            macho::ARM64_RELOC_BRANCH26 => (long_branch, false),
            macho::ARM64_RELOC_PAGE21 => (Field::Page, false),
            macho::ARM64_RELOC_PAGEOFF12 => (Field::PageOffset, false),
            macho::ARM64_RELOC_GOT_LOAD_PAGE21 => (Field::Page, true),
            macho::ARM64_RELOC_GOT_LOAD_PAGEOFF12 => (Field::PageOffset, true),
            _ => return None,
        },
        _ => return None,
    })
}

fn fill(word: u32, field: Field, target: u64, place: u64) -> u32 {
    let insert = |word: u32, value: u64, bits: u32, position: u32| {
        let mask = ((1 << bits) - 1) << position;
        word & !mask | (value as u32) << position & mask
    };
    match field {
        Field::Branch { bits, position } => insert(word, target.wrapping_sub(place) >> 2, bits, position),
        Field::Page => {
            let pages = (target >> 12).wrapping_sub(place >> 12);
            insert(insert(word, pages, 2, 29), pages >> 2, 19, 5)
        }
        Field::PageOffset => {
            // Loads and stores count their offset in units of what they move.
            let is_access = word & 0x3b00_0000 == 0x3900_0000;
            let is_whole_vector = word & 0x0480_0000 == 0x0480_0000;
            let scale = match (is_access, is_whole_vector) {
                (false, _) => 0,
                (true, true) => 4,
                (true, false) => word >> 30,
            };
            insert(word, (target & 0xfff) >> scale, 12, 10)
        }
    }
}
