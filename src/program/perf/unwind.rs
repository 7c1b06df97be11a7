//! Finds a sample's callers in the copy of its stack that `--call-graph dwarf` takes. It needs no frame pointers.

use foldhash::HashMap;
use framehop::{ExplicitModuleSectionInfo, FrameAddress, Unwinder as _};
use linux_perf_data::linux_perf_event_reader::{SampleRecord, constants};
use object::{Object, ObjectSection};

use crate::program::binary::build_id_of;
use crate::program::input::Input;
use crate::program::module::Segments;
use crate::program::recording::{MOST_CALLERS, ProfiledObject};

#[cfg(target_arch = "aarch64")]
mod native {
    use super::constants::{PERF_REG_ARM64_LR, PERF_REG_ARM64_SP, PERF_REG_ARM64_X29};
    pub use framehop::aarch64::{CacheAarch64 as Cache, UnwindRegsAarch64 as Registers, UnwinderAarch64 as Tables};
    pub const ARCHITECTURE: object::Architecture = object::Architecture::Aarch64;
    pub const REGISTERS: [u64; 3] = [PERF_REG_ARM64_LR, PERF_REG_ARM64_SP, PERF_REG_ARM64_X29];
}

#[cfg(not(target_arch = "aarch64"))]
mod native {
    use super::constants::{PERF_REG_X86_BP, PERF_REG_X86_IP, PERF_REG_X86_SP};
    pub use framehop::x86_64::{CacheX86_64 as Cache, UnwindRegsX86_64 as Registers, UnwinderX86_64 as Tables};
    pub const ARCHITECTURE: object::Architecture = object::Architecture::X86_64;
    pub const REGISTERS: [u64; 3] = [PERF_REG_X86_IP, PERF_REG_X86_SP, PERF_REG_X86_BP];
}

/// Each object gets a range of so many made-up addresses, so that one set of tables serves all processes.
const OBJECT_SPAN: u64 = 1 << 32;

/// An object's position in the recording, and an offset in its file.
pub type ObjectOffset = (usize, u64);

pub struct UserStack {
    /// The stack pointer is the second.
    registers: [u64; 3],
    bytes: Vec<u8>,
}

impl UserStack {
    pub fn of(sample: &SampleRecord<'_>) -> Option<Self> {
        let (registers, (bytes, used)) = (sample.user_regs.as_ref()?, sample.user_stack?);
        let [first, stack, frame] = native::REGISTERS.map(|register| registers.get(register));
        Some(Self { registers: [first?, stack?, frame?], bytes: bytes.get(0..used as usize)?.as_slice().into_owned() })
    }

    fn read(&self, address: u64) -> Option<u64> {
        let offset = usize::try_from(address.checked_sub(self.registers[1])?).ok()?;
        Some(u64::from_le_bytes(*self.bytes.get(offset..)?.first_chunk()?))
    }
}

#[derive(Default)]
pub struct Unwinder {
    tables: native::Tables<Vec<u8>>,
    cache: native::Cache,
    /// By object. `None` where its file is gone or is another build.
    segments: HashMap<usize, Option<Segments>>,
}

impl Unwinder {
    /// The calls that led to `sampled`, innermost first. `locate` finds an address of the process.
    pub fn callers(
        &mut self,
        sampled: ObjectOffset,
        stack: &UserStack,
        objects: &[ProfiledObject],
        locate: impl Fn(u64) -> Option<ObjectOffset>,
    ) -> Vec<ObjectOffset> {
        let [first, stack_pointer, frame_pointer] = stack.registers;
        let mut registers = native::Registers::new(first, stack_pointer, frame_pointer);
        let mut callers = Vec::new();
        let mut frame = self.address_of(sampled, objects).map(FrameAddress::from_instruction_pointer);
        while let Some(current) = frame.filter(|_| callers.len() < MOST_CALLERS) {
            let mut read = |address| stack.read(address).ok_or(());
            let returns_to = self.tables.unwind_frame(current, &mut registers, &mut self.cache, &mut read);
            // One byte before a return address is inside the call.
            let Some(call) = returns_to.ok().flatten().and_then(|address| locate(address.wrapping_sub(1))) else {
                break;
            };
            callers.push(call);
            frame = self.address_of(call, objects).and_then(|address| FrameAddress::from_return_address(address + 1));
        }
        callers
    }

    fn address_of(&mut self, (object, offset): ObjectOffset, objects: &[ProfiledObject]) -> Option<u64> {
        let base = (object as u64 + 1) * OBJECT_SPAN;
        // The kernel's own library has no file, but has frame pointers, which serve where there are no tables.
        if objects[object].path.as_os_str() == "[vdso]" {
            return Some(base);
        }
        let load = || add_tables(&mut self.tables, &objects[object], base);
        let address = self.segments.entry(object).or_insert_with(load).as_ref()?.address_of_offset(offset)?;
        (address < OBJECT_SPAN).then(|| base + address)
    }
}

fn add_tables(tables: &mut native::Tables<Vec<u8>>, profiled: &ProfiledObject, base: u64) -> Option<Segments> {
    let input = Input::open(&profiled.path).ok()?;
    let object = input.parse().ok().filter(|object| object.architecture() == native::ARCHITECTURE)?;
    if profiled.other_build_id(build_id_of(&object).as_deref()).is_some() {
        return None;
    }
    let range = |name| object.section_by_name(name).map(|it| it.address()..it.address().saturating_add(it.size()));
    let bytes = |name| Some(object.section_by_name(name)?.uncompressed_data().ok()?.into_owned());
    let sections = ExplicitModuleSectionInfo {
        text_svma: range(".text"),
        got_svma: range(".got"),
        eh_frame_svma: range(".eh_frame"),
        eh_frame: bytes(".eh_frame"),
        eh_frame_hdr_svma: range(".eh_frame_hdr"),
        eh_frame_hdr: bytes(".eh_frame_hdr"),
        ..ExplicitModuleSectionInfo::default()
    };
    tables.add_module(framehop::Module::new(String::new(), base..base + OBJECT_SPAN, base, sections));
    Some(Segments::of(&object))
}
