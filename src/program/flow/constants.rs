//! Follows addresses through the general registers, to the calls, jumps and loads that use them.

use foldhash::{HashMap, HashSet};

use super::Graph;
use super::tables::Table;
use crate::program::Architecture;
use crate::program::decode::{self, Flow, GENERAL_COUNT, Instruction, Memory, Operation, Register, Sum};
use crate::program::image::Image;

/// How many passes over a function the values get to settle. Compiled code needs three or four.
const MOST_PASSES: usize = 32;
/// The longest PLT entry: six instructions of AArch64.
const STUB_BYTES: u64 = 24;

#[derive(Clone, Copy, PartialEq)]
enum Value {
    /// No known way leads here yet.
    Unreached,
    Known(u64),
    /// Some entry of this table.
    TableEntry(Table),
    Unknown,
}

type State = [Value; GENERAL_COUNT];

/// By the position of an instruction.
#[derive(Default)]
pub struct Resolved {
    pub targets: HashMap<usize, u64>,
    pub tables: Vec<(usize, Table)>,
    pub constant_loads: HashSet<usize>,
    /// The addresses that instructions spell out, in order.
    pub addresses: Vec<(usize, u64)>,
}

pub fn propagate(code: &[Instruction], graph: &Graph, image: &Image) -> Resolved {
    let mut states = vec![[Value::Unreached; GENERAL_COUNT]; graph.blocks.len()];
    states[graph.entry] = [Value::Unknown; GENERAL_COUNT];
    let (mut is_stale, mut passes) = (vec![true; graph.blocks.len()], 0);
    while is_stale.contains(&true) {
        passes += 1;
        if passes > MOST_PASSES {
            return Resolved::default();
        }
        for &block in &graph.order {
            if !std::mem::take(&mut is_stale[block]) {
                continue;
            }
            let mut state = states[block];
            for instruction in &code[graph.blocks[block].code.clone()] {
                step(&mut state, instruction, image);
            }
            // What comes from a landing pad or an undiscovered case may be wrong about the rest.
            for &next in graph.blocks[block].successors.iter().filter(|next| graph.roots[**next] == graph.roots[block])
            {
                is_stale[next] |= join(&mut states[next], &state);
            }
        }
    }

    let mut resolved = Resolved::default();
    for (block, mut state) in graph.blocks.iter().zip(states) {
        for position in block.code.clone() {
            let instruction = &code[position];
            if matches!(instruction.flow, Flow::Call | Flow::Jump) && instruction.target.is_none() {
                match indirect_target(&state, instruction, image) {
                    Value::Known(target) => drop(resolved.targets.insert(position, target)),
                    Value::TableEntry(table) if instruction.flow == Flow::Jump => {
                        resolved.tables.push((position, table))
                    }
                    _ => {}
                }
            }
            let start = instruction.memory.and_then(|memory| start_of(&state, &memory));
            if start.is_some_and(|address| image.is_constant(address)) {
                resolved.constant_loads.insert(position);
            }
            resolved.addresses.extend(spelled_address(&state, instruction, image).map(|address| (position, address)));
            step(&mut state, instruction, image);
        }
    }
    resolved
}

/// x86 has an address in one operand. AArch64 loads its page first, and adds the rest in a later instruction.
fn spelled_address(state: &State, instruction: &Instruction, image: &Image) -> Option<u64> {
    const PAGE_BYTES: u64 = 4096;
    let is_arm = image.architecture == Some(Architecture::Aarch64);
    match (instruction.memory, instruction.sum) {
        (Some(memory), _) if memory.base.is_none() || is_arm && memory.index.is_none() => start_of(state, &memory),
        (None, Some(Sum { terms: [None, None], constant }))
            if instruction.operation == Operation::Address && !is_arm =>
        {
            Some(constant as u64)
        }
        (None, Some(Sum { terms: [Some((base, 1)), None], constant }))
            if instruction.operation == Operation::Add && is_arm =>
        {
            let Value::Known(page) = get(state, base) else { return None };
            (page > 0 && page.is_multiple_of(PAGE_BYTES) && !instruction.is_narrow)
                .then(|| page.wrapping_add_signed(constant))
        }
        _ => None,
    }
}

/// The target of a direct call or jump, or of one through a slot of the GOT.
pub fn plain_target(instruction: &Instruction, image: &Image) -> Option<u64> {
    instruction.target.or_else(|| {
        let slot = instruction.memory.filter(|memory| memory.base.is_none() && memory.index.is_none())?;
        image.constant(slot.offset as u64, 8).filter(|target| *target != 0)
    })
}

/// Where a PLT entry or Mach-O stub leads. Any other address stays as it is.
pub fn through_stub(image: &Image, address: u64) -> u64 {
    if image.name_at(address).is_some() {
        return address;
    }
    let mut state = [Value::Unknown; GENERAL_COUNT];
    for instruction in decode::decode(image, std::slice::from_ref(&(address..address.saturating_add(STUB_BYTES)))) {
        match (instruction.flow, indirect_target(&state, &instruction, image)) {
            (Flow::Next, _) => step(&mut state, &instruction, image),
            (Flow::Jump, Value::Known(target)) => return target,
            _ => break,
        }
    }
    address
}

fn join(into: &mut State, from: &State) -> bool {
    let mut has_changed = false;
    for (old, new) in into.iter_mut().zip(from) {
        if *old != *new && *new != Value::Unreached && *old != Value::Unknown {
            *old = if *old == Value::Unreached { *new } else { Value::Unknown };
            has_changed = true;
        }
    }
    has_changed
}

fn get(state: &State, register: Register) -> Value {
    state.get(usize::from(register)).copied().unwrap_or(Value::Unknown)
}

fn step(state: &mut State, instruction: &Instruction, image: &Image) {
    let written = decode::Registers(instruction.writes.0 & u128::from(u32::MAX));
    let mut value = match (instruction.sum, instruction.memory) {
        _ if written.only().is_none() => Value::Unknown,
        (Some(sum), _) => add(state, sum, instruction.extends_sign),
        (None, Some(memory)) if instruction.operation.is_copy() && memory.loads => {
            load(state, instruction, &memory, image)
        }
        _ => Value::Unknown,
    };
    if let (Value::Known(number), true) = (&mut value, instruction.is_narrow) {
        *number &= u64::from(u32::MAX);
    }
    for register in written.iter() {
        state[usize::from(register)] = value;
    }
    if let Some(Memory { base: Some(base), write_back: Some(_), .. }) = instruction.memory {
        state[usize::from(base)] = Value::Unknown;
    }
}

fn add(state: &State, sum: Sum, extends_sign: bool) -> Value {
    let (mut total, mut entry) = (sum.constant as u64, None);
    for (register, factor) in sum.terms() {
        match get(state, register) {
            Value::Known(number) => total = total.wrapping_add(number.wrapping_mul(factor as u64)),
            Value::TableEntry(table) if entry.is_none() && table.origin == 0 && (1..=4).contains(&factor) => {
                entry = Some(Table { factor: factor as u8, is_signed: table.is_signed || extends_sign, ..table });
            }
            _ => return Value::Unknown,
        }
    }
    entry.map_or(Value::Known(total), |table| Value::TableEntry(Table { origin: total, ..table }))
}

/// The address without its index.
fn start_of(state: &State, memory: &Memory) -> Option<u64> {
    match memory.base.map_or(Value::Known(0), |base| get(state, base)) {
        Value::Known(base) => Some(base.wrapping_add_signed(memory.offset)),
        _ => None,
    }
}

fn load(state: &State, instruction: &Instruction, memory: &Memory, image: &Image) -> Value {
    let Some(address) = start_of(state, memory) else { return Value::Unknown };
    match (memory.index, memory.bytes) {
        (None, 8) => image.constant(address, 8).filter(|pointer| *pointer != 0).map_or(Value::Unknown, Value::Known),
        (Some(_), 1 | 2 | 4 | 8) if image.is_constant(address) => {
            let is_signed = instruction.operation == Operation::SignExtend;
            Value::TableEntry(Table { address, entry_bytes: memory.bytes as u8, is_signed, factor: 1, origin: 0 })
        }
        _ => Value::Unknown,
    }
}

fn indirect_target(state: &State, instruction: &Instruction, image: &Image) -> Value {
    match instruction.memory {
        Some(memory) => load(state, instruction, &memory, image),
        None => instruction.reads.only().map_or(Value::Unknown, |register| get(state, register)),
    }
}
