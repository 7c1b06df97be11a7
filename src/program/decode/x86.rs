//! x86-64 instructions in the neutral form.

use iced_x86::{
    Decoder, DecoderOptions, FlowControl, InstructionInfo, InstructionInfoFactory, Mnemonic, OpAccess, OpKind,
};

use super::x86_mnemonics::class_of;
use super::{
    Addition, Costly, FIRST_MASK, FIRST_VECTOR, FLAGS, FRAME_POINTER, Flow, Instruction, Memory, Operation, Register,
    Registers, STACK_POINTER, Sum,
};

type Raw = iced_x86::Instruction;

/// `rax`, `rcx`, `rdx`, `rsi`, `rdi`, `r8` to `r11`, and everything that is not a general register.
const CALL_CLOBBERS: Registers = Registers(0x0fc7 | ((1 << 49) - 1) << FIRST_VECTOR);
/// Stands for `fs` or `gs` as a base. x86-64 has no such register, so nothing writes it.
const THREAD_SEGMENT: Register = 16;

pub fn decode(bytes: &[u8], start: u64, has_tables: bool, code: &mut Vec<Instruction>) {
    let mut decoder = Decoder::with_ip(64, bytes, start, DecoderOptions::NONE);
    let (mut factory, mut raw, mut end) = (InstructionInfoFactory::new(), Raw::default(), u64::MAX);
    while decoder.can_decode() && decoder.ip() < end {
        decoder.decode_out(&mut raw);
        code.push(convert(&raw, factory.info(&raw)));
        if has_tables && raw.mnemonic() == Mnemonic::Lea && raw.is_ip_rel_memory_operand() {
            // A table's first entry leads back into the function.
            let offset = raw.ip_rel_memory_address().wrapping_sub(start);
            let entry =
                bytes.get(offset as usize..).and_then(|rest| rest.first_chunk()).map(|it| i32::from_le_bytes(*it));
            if entry.is_some_and(|entry| entry < 0 && u64::from(entry.unsigned_abs()) <= offset) {
                end = end.min(start + offset);
            }
        }
    }
}

fn convert(raw: &Raw, info: &InstructionInfo) -> Instruction {
    let class = class_of(raw.mnemonic());
    let mut out = Instruction {
        address: raw.ip(),
        length: raw.len() as u8,
        operation: class.operation,
        is_float: class.is_float,
        lane_bytes: class.lane_bytes,
        costly: class.costly.or_else(|| costly_by_operands(raw)),
        pushed_bytes: -raw.stack_pointer_increment() as i16,
        is_undecoded: raw.is_invalid(),
        ..Instruction::default()
    };
    if out.is_padding() || raw.mnemonic() == Mnemonic::Xchg && raw.op0_register() == raw.op1_register() {
        return Instruction { operation: Operation::Padding, ..out };
    }
    let operand = |position| (position < raw.op_count()).then(|| register(raw.op_register(position))).flatten();
    let memory_position = (0..raw.op_count()).find(|position| raw.op_kind(*position) == OpKind::Memory);
    if let Some(position) = memory_position.filter(|_| out.operation != Operation::Address) {
        let access = info.op_access(position);
        let addition = addition(raw, position);
        out.memory = Some(Memory { loads: is_read(access), stores: is_written(access), addition, ..memory(raw) });
    }
    add_registers(raw, info, &mut out);
    if class.keeps_other_bits {
        let kept = if raw.op_count() >= 3 && raw.encoding() != iced_x86::EncodingKind::Legacy { 1 } else { 0 };
        let source = operand(kept + 1);
        if let Some(kept) = operand(kept).filter(|kept| Some(*kept) != source) {
            out.reads.remove(kept);
        }
    }
    if out.operation == Operation::MultiplyAdd {
        out.accumulator = operand(class.accumulator);
    }
    out.divisor = operand(0).filter(|_| class.costly == Some(Costly::Division));
    let vector_bytes =
        (0..raw.op_count()).map(|position| raw.op_register(position)).filter(|it| it.is_vector_register());
    if !class.is_one_lane {
        out.packed_bits = vector_bytes.map(|register| register.size() as u16 * 8).max().unwrap_or(0);
    }
    out.is_narrow = raw.op0_register().is_gpr32() && is_written(info.op0_access());
    out.sum = sum(raw);
    if matches!(raw.mnemonic(), Mnemonic::Shr | Mnemonic::Sar) {
        out.right_shift = raw.try_immediate(1).unwrap_or(0) as u8;
    }

    let last = raw.op_count().saturating_sub(1);
    let has_same_sources = last > 0 && operand(last).is_some() && operand(last) == operand(last - 1);
    if has_same_sources && gives_constant(raw.mnemonic()) {
        (out.operation, out.reads, out.packed_bits) = (Operation::Move, Registers::default(), 0);
        out.sum = raw.op0_register().is_gpr().then(|| Sum::constant(0));
    } else if has_same_sources && raw.mnemonic() == Mnemonic::Sbb {
        out.reads = Registers(1 << FLAGS);
    } else if has_same_sources && raw.mnemonic() == Mnemonic::Test {
        out.operation = Operation::Compare;
    } else if raw.has_lock_prefix() || raw.mnemonic() == Mnemonic::Xchg && out.memory.is_some() {
        (out.operation, out.costly) = (Operation::Atomic, Some(Costly::Atomic));
    } else if raw.is_string_instruction() {
        (out.operation, out.is_float) = (Operation::Other, false);
    }
    add_flow(raw, &mut out);
    out
}

fn costly_by_operands(raw: &Raw) -> Option<Costly> {
    use Mnemonic::*;
    match raw.mnemonic() {
        Shl | Shr | Sar if raw.op1_kind() == OpKind::Register => Some(Costly::Shift),
        Imul | Mul if raw.op0_register().is_gpr64() => Some(Costly::WideProduct),
        Stosb | Stosw | Stosd | Stosq if raw.has_rep_prefix() => Some(Costly::Fill),
        Mfence => Some(Costly::Atomic),
        _ => None,
    }
}

/// `position` is that of the operand in memory.
fn addition(raw: &Raw, position: u32) -> Option<Addition> {
    let (sign, amount) = match raw.mnemonic() {
        Mnemonic::Add => (1, raw.try_immediate(1).unwrap_or(0) as i32),
        Mnemonic::Sub => (-1, raw.try_immediate(1).unwrap_or(0) as i32),
        Mnemonic::Inc => (1, 1),
        Mnemonic::Dec => (-1, 1),
        _ => return None,
    };
    let (memory_factor, register_factor) = if position == 0 { (1, sign) } else { (sign, 1) };
    Some(Addition { memory_factor, register_factor, constant: amount.wrapping_mul(sign.into()) })
}

fn gives_constant(mnemonic: Mnemonic) -> bool {
    use Mnemonic::*;
    matches!(mnemonic, Xor | Sub | Xorps | Xorpd | Pxor | Vxorps | Vxorpd | Vpxor | Vpxord | Vpxorq)
        || matches!(mnemonic, Pcmpeqb | Pcmpeqd | Vpcmpeqb | Vpcmpeqd | Kxnorw | Kxnorb)
}

fn add_registers(raw: &Raw, info: &InstructionInfo, out: &mut Instruction) {
    for used in info.used_registers() {
        let Some(number) = register(used.register()) else { continue };
        let is_only_address = out.memory.is_some_and(|memory| [memory.base, memory.index].contains(&Some(number)))
            && !(0..raw.op_count()).any(|position| {
                register(raw.op_register(position)) == Some(number) && is_read(info.op_access(position))
            });
        if (is_read(used.access()) || used.access() == OpAccess::CondWrite) && !is_only_address {
            out.reads.insert(number);
        }
        if is_written(used.access()) {
            out.writes.insert(number);
        }
    }
    if raw.rflags_read() != 0 {
        out.reads.insert(FLAGS);
    }
    if raw.rflags_modified() != 0 {
        out.writes.insert(FLAGS);
    }
}

fn add_flow(raw: &Raw, out: &mut Instruction) {
    out.flow = match raw.flow_control() {
        FlowControl::UnconditionalBranch | FlowControl::IndirectBranch => Flow::Jump,
        FlowControl::ConditionalBranch => Flow::Branch,
        FlowControl::Call | FlowControl::IndirectCall if raw.mnemonic() == Mnemonic::Call => Flow::Call,
        FlowControl::Return => Flow::Return,
        FlowControl::Exception if !raw.is_invalid() => Flow::Trap,
        _ => return,
    };
    out.operation = Operation::Control;
    out.target = (raw.op0_kind() == OpKind::NearBranch64).then(|| raw.near_branch_target());
    out.branches_if_above = raw.mnemonic() == Mnemonic::Ja;
    out.branches_if_unequal = raw.mnemonic() == Mnemonic::Jne;
    if out.flow == Flow::Call {
        out.reads.remove(STACK_POINTER);
        out.writes = CALL_CLOBBERS;
    }
}

fn memory(raw: &Raw) -> Memory {
    let is_thread_local = matches!(raw.segment_prefix(), iced_x86::Register::FS | iced_x86::Register::GS);
    let base = register(raw.memory_base());
    Memory {
        base: if is_thread_local { base.or(Some(THREAD_SEGMENT)) } else { base },
        index: register(raw.memory_index()),
        scale: raw.memory_index_scale() as u8,
        offset: raw.memory_displacement64() as i64,
        bytes: raw.memory_size().size() as u16,
        ..Memory::default()
    }
}

fn sum(raw: &Raw) -> Option<Sum> {
    let general =
        |position| Some(raw.op_register(position)).filter(|it| it.is_gpr32() || it.is_gpr64()).and_then(register);
    let immediate = |position| raw.try_immediate(position).ok().map(|value| value as i64);
    let first = if raw.mnemonic() == Mnemonic::Cmp { register(raw.op0_register())? } else { general(0)? };
    let combined = |sign: i64| match immediate(1) {
        Some(value) => Some(Sum::of(first, 1, value.wrapping_mul(sign))),
        None => Some(Sum { terms: [Some((first, 1)), Some((general(1)?, sign))], constant: 0 }),
    };
    match raw.mnemonic() {
        Mnemonic::Mov => immediate(1).map(Sum::constant).or_else(|| Some(Sum::of(general(1)?, 1, 0))),
        Mnemonic::Add => combined(1),
        Mnemonic::Sub | Mnemonic::Cmp => combined(-1),
        Mnemonic::Inc => Some(Sum::of(first, 1, 1)),
        Mnemonic::Dec => Some(Sum::of(first, 1, -1)),
        Mnemonic::Neg => Some(Sum::of(first, -1, 0)),
        Mnemonic::Shl => Some(Sum::of(first, 1 << (immediate(1)? & 63), 0)),
        Mnemonic::Imul if raw.op_count() == 3 => Some(Sum::of(general(1)?, immediate(2)?, 0)),
        Mnemonic::Lea => {
            let Memory { base, index, scale, offset, .. } = memory(raw);
            Some(Sum {
                terms: [base.map(|base| (base, 1)), index.map(|index| (index, scale.into()))],
                constant: offset,
            })
        }
        _ => None,
    }
}

fn register(register: iced_x86::Register) -> Option<Register> {
    let full = register.full_register();
    match full {
        iced_x86::Register::RSP => Some(STACK_POINTER),
        iced_x86::Register::RBP => Some(FRAME_POINTER),
        _ if full.is_gpr64() => Some(full.number() as Register),
        _ if full.is_vector_register() => Some(FIRST_VECTOR + full.number() as Register),
        _ if full.is_k() => Some(FIRST_MASK + full.number() as Register),
        _ => None,
    }
}

fn is_read(access: OpAccess) -> bool {
    matches!(access, OpAccess::Read | OpAccess::CondRead | OpAccess::ReadWrite | OpAccess::ReadCondWrite)
}

fn is_written(access: OpAccess) -> bool {
    matches!(access, OpAccess::Write | OpAccess::CondWrite | OpAccess::ReadWrite | OpAccess::ReadCondWrite)
}
