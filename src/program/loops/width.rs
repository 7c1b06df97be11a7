//! Whether a loop works on vectors, and how far it gets in one iteration.

use super::Context;
use super::shapes::{Shapes, Step};
use super::values::Values;
use crate::program::MachineFunction;
use crate::program::decode::{FIRST_MASK, FIRST_VECTOR, FRAME_POINTER, Flow, Instruction, Operation, STACK_POINTER};
use crate::support::sorted;

/// The width that is assumed for a call of a vector function, where nothing else tells.
const NARROWEST_VECTOR_BITS: u16 = 128;
/// How many instructions before a call are searched for its argument.
const ARGUMENT_REACH: usize = 64;

/// The width of the vector function that the call at `position` goes to, or 0 for any other callee.
fn call_bits(code: &[Instruction], position: usize, callee: &str) -> u16 {
    if !["_ZGV", "__svml_", "Sleef_", "armpl_v", "_simd_"].iter().any(|start| callee.starts_with(start)) {
        return 0;
    }
    let argument = || {
        let mut before = code[..position].iter().rev().take(ARGUMENT_REACH);
        before.find(|it| it.packed_bits > 0 && it.writes.contains(FIRST_VECTOR))
    };
    // The vector ABI's names tell AVX2 and AVX-512. A `declare simd` function may take no vector first.
    match callee.get(..5) {
        Some("_ZGVd") => 256,
        Some("_ZGVe") => 512,
        _ => argument().map_or(NARROWEST_VECTOR_BITS, |it| it.packed_bits),
    }
}

#[derive(Default)]
struct PackedCounts {
    packed: usize,
    scalar: usize,
    bits: u16,
}

impl PackedCounts {
    fn add(&mut self, bits: u16) {
        *(if bits > 0 { &mut self.packed } else { &mut self.scalar }) += 1;
        self.bits = self.bits.max(bits);
    }
}

/// `own` has the position and the value of each of the loop's instructions.
pub fn vector_bits(context: &Context<'_>, values: &Values<'_>, shapes: &Shapes, own: &[(usize, usize)]) -> Option<u16> {
    let code = values.code;
    let moves_data = |&(position, id): &(usize, usize)| {
        values.all[id].access.is_some_and(|it| !shapes.address(&it).is_fixed()) && code[position].packed_bits > 0
    };
    let widest_move = own.iter().filter(|it| moves_data(it)).map(|(position, _)| code[*position].packed_bits).max();
    let is_scalar_float = |it: &Instruction| it.is_float && it.packed_bits == 0 && is_arithmetic(it);
    let masks_are_work = widest_move.is_some() && !own.iter().any(|(position, _)| is_scalar_float(&code[*position]));

    let (mut work, mut stores) = (PackedCounts::default(), PackedCounts::default());
    for &(position, id) in own {
        let (instruction, shape) = (&code[position], shapes.all[id]);
        let store = values.all[id].access.filter(|access| access.memory.stores);
        if let Some(store) = store {
            // A lane that is extracted to memory is less than its register.
            stores.add(instruction.packed_bits.min(store.memory.bytes.saturating_mul(8)));
        }
        if instruction.flow == Flow::Call {
            let bits = call_bits(code, position, context.callee_name(position).unwrap_or_default());
            work.add(if bits > 0 { widest_move.unwrap_or(bits) } else { 0 });
        } else if instruction.packed_bits == 0 && store.is_some_and(|store| shapes.address(&store).is_loaded) {
            // A scatter that is done lane by lane may still compute its addresses in vectors.
            work.add(0);
        } else if !is_arithmetic(instruction) {
        } else if instruction.packed_bits > 0 {
            let is_mask = matches!(instruction.operation, Operation::Bitwise | Operation::Select);
            if !is_mask || masks_are_work {
                work.add(instruction.packed_bits);
            }
        } else if instruction.is_float || shape.step == Step::Irregular && !is_mask_work(instruction) {
            work.add(0);
        }
    }
    let tally = if work.packed + work.scalar > 0 { work } else { stores };
    (tally.packed > tally.scalar).then_some(tally.bits)
}

/// The size of the narrowest elements that the loop's vectors hold, where its instructions tell.
pub fn lane_bytes(code: &[Instruction], own: &[(usize, usize)]) -> Option<u8> {
    let packed = own.iter().map(|(position, _)| &code[*position]).filter(|it| it.packed_bits > 0);
    packed.map(|it| it.lane_bytes).filter(|bytes| *bytes > 0).min()
}

/// AVX-512 combines and tests its masks in registers of their own.
fn is_mask_work(instruction: &Instruction) -> bool {
    instruction.reads.0 != 0 && instruction.reads.iter().all(|it| it >= FIRST_MASK)
}

pub fn is_arithmetic(instruction: &Instruction) -> bool {
    use Operation::*;
    instruction.flow == Flow::Next
        && !matches!(instruction.operation, Padding | Control | Move | ZeroExtend | SignExtend | Shuffle | Address)
}

/// The instruction's bit in a loop's `operations`. 0 for what every loop does to count, and for what differs between
/// vector and scalar code.
pub fn operation_bit(instruction: &Instruction) -> u32 {
    let kind = match instruction.operation {
        Operation::Add if instruction.is_float => 0,
        Operation::Multiply | Operation::MultiplyAdd => 1,
        Operation::Divide => 2,
        Operation::SquareRoot => 3,
        Operation::MinMax if instruction.is_float => 4,
        _ if instruction.flow == Flow::Call => 5,
        _ => return 0,
    };
    1 << (2 * kind + u32::from(instruction.is_float))
}

/// An instruction that computes, calls or stores.
#[derive(Clone, Copy)]
pub struct Work {
    pub address: u64,
    /// Equal for instructions that do the same.
    pub kind: u8,
    pub is_store: bool,
    pub is_float: bool,
    /// Whether the instruction is a call or floating-point arithmetic, which never just works out an address.
    pub is_on_data: bool,
    /// The width of the instruction's vectors, or 0.
    pub packed_bits: u16,
}

pub fn work_in(code: &[Instruction], function: &MachineFunction) -> Vec<Work> {
    let work = |(position, it): (usize, &Instruction)| {
        // A tail call is a jump.
        let call = sorted::with_key(&function.calls, it.address, |call| call.address).first();
        let is_spill = |base| matches!(base, Some(STACK_POINTER | FRAME_POINTER));
        let store = it.memory.filter(|memory| memory.stores && !is_arithmetic(it));
        // Scalar code also masks and blends whole registers.
        let is_mask = it.is_float && matches!(it.operation, Operation::Bitwise | Operation::Select);
        let counts = match store {
            Some(store) => !is_spill(store.base) || store.index.is_some() || it.packed_bits > 0,
            None => call.is_some() || is_arithmetic(it) && !is_mask,
        };
        let packed_bits = store.map_or(it.packed_bits, |store| it.packed_bits.min(store.bytes.saturating_mul(8)));
        counts.then(|| Work {
            address: it.address,
            kind: it.operation as u8,
            is_store: store.is_some(),
            is_float: it.is_float && store.is_none(),
            is_on_data: call.is_some() || it.is_float && store.is_none(),
            packed_bits: call
                .map_or(packed_bits, |call| call_bits(code, position, call.callee.as_deref().unwrap_or_default())),
        })
    };
    code.iter().enumerate().filter_map(work).collect()
}

/// The largest constant step of an address, unless another address moves by an amount that is not known.
pub fn stride_bytes(values: &Values<'_>, shapes: &Shapes) -> Option<u64> {
    let mut largest = None;
    for access in values.all.iter().filter_map(|value| value.access) {
        match shapes.address(&access).step {
            Step::By(0) | Step::Irregular => {}
            Step::By(bytes) => largest = largest.max(Some(bytes.unsigned_abs())),
            Step::Steady => return None,
        }
    }
    largest
}
