//! Instructions of both architectures in one form, with what control flow and dataflow need to know.

pub mod arm;
mod arm_opcodes;
mod sve;
pub mod x86;
mod x86_mnemonics;
pub mod x86_text;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::Architecture;
use super::image::Image;

/// 0 to 31 are the general registers, then come the vector registers, the flags and the masks.
pub type Register = u8;

pub const GENERAL_COUNT: usize = 32;
pub const STACK_POINTER: Register = 31;
pub const FRAME_POINTER: Register = 29;
pub const FIRST_VECTOR: Register = 32;
pub const FLAGS: Register = 64;
pub const FIRST_MASK: Register = 65;
/// Numbers from here to 127 are free for stack slots.
pub const REGISTER_COUNT: Register = 81;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Registers(pub u128);

impl Registers {
    pub fn insert(&mut self, register: Register) {
        self.0 |= 1 << register;
    }

    pub fn remove(&mut self, register: Register) {
        self.0 &= !(1 << register);
    }

    pub fn contains(self, register: Register) -> bool {
        self.0 >> register & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = Register> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let next = (rest != 0).then(|| rest.trailing_zeros() as Register);
            rest &= rest.wrapping_sub(1);
            next
        })
    }

    pub fn only(self) -> Option<Register> {
        self.0.is_power_of_two().then(|| self.0.trailing_zeros() as Register)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Next,
    Jump,
    Branch,
    Call,
    Return,
    Trap,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Operation {
    Padding,
    /// Control flow, prefetches and the like, which compute nothing.
    Control,
    /// A copy, load, store or constant.
    Move,
    ZeroExtend,
    SignExtend,
    Shuffle,
    /// x86's `lea`.
    Address,
    /// Also subtraction.
    Add,
    Multiply,
    MultiplyAdd,
    Divide,
    SquareRoot,
    MinMax,
    Bitwise,
    Compare,
    Select,
    Atomic,
    #[default]
    Other,
}

impl Operation {
    /// Whether the result is the operand again, perhaps widened.
    pub fn is_copy(self) -> bool {
        matches!(self, Self::Move | Self::ZeroExtend | Self::SignExtend)
    }
}

/// Work that is slow, or that vector code does badly.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Costly {
    /// An integer division by a value that is the same in each round.
    DivisionByFixed,
    Division,
    Atomic,
    FloatToInteger,
    Rounding,
    /// A shift by an amount that is not a constant.
    Shift,
    /// A product of 64-bit integers.
    WideProduct,
    /// x86's `rep stos`.
    Fill,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Memory {
    pub base: Option<Register>,
    pub index: Option<Register>,
    pub scale: u8,
    /// Without a base, an address.
    pub offset: i64,
    pub bytes: u16,
    pub loads: bool,
    pub stores: bool,
    /// The index is the low half of its register, without a sign.
    pub has_narrow_index: bool,
    pub has_signed_index: bool,
    /// The base register's new value, where the instruction steps it.
    pub write_back: Option<Sum>,
    pub addition: Option<Addition>,
}

/// The result of x86's `add` or `sub` with an operand in memory: each operand times its factor, plus a constant.
#[derive(Debug, Clone, Copy)]
pub struct Addition {
    pub memory_factor: i8,
    pub register_factor: i8,
    pub constant: i32,
}

/// A constant plus up to two registers, each times a factor.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sum {
    pub terms: [Option<(Register, i64)>; 2],
    pub constant: i64,
}

impl Sum {
    fn constant(constant: i64) -> Self {
        Self { terms: [None; 2], constant }
    }

    fn of(register: Register, factor: i64, constant: i64) -> Self {
        Self { terms: [Some((register, factor)), None], constant }
    }

    pub fn terms(self) -> impl Iterator<Item = (Register, i64)> {
        self.terms.into_iter().flatten()
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Instruction {
    pub address: u64,
    pub length: u8,
    pub flow: Flow,
    /// Where a direct jump, branch or call leads.
    pub target: Option<u64>,
    /// A branch that is taken on "unsigned greater", as before a jump table.
    pub branches_if_above: bool,
    pub branches_if_unequal: bool,
    pub operation: Operation,
    /// The registers that are read, without those that only form the address.
    pub reads: Registers,
    pub writes: Registers,
    pub memory: Option<Memory>,
    /// The result, where it is this plain. For a comparison, the difference.
    pub sum: Option<Sum>,
    /// What a multiply-add adds to.
    pub accumulator: Option<Register>,
    /// What an integer division divides by.
    pub divisor: Option<Register>,
    pub is_float: bool,
    /// The instruction writes the low half of a general register and clears the rest.
    pub is_narrow: bool,
    /// The instruction widens an operand with its sign, besides what else it does.
    pub extends_sign: bool,
    /// The width of the vectors that the instruction works on, or 0.
    pub packed_bits: u16,
    /// The size of the narrowest elements of those vectors, or 0 where the instruction does not tell.
    pub lane_bytes: u8,
    pub costly: Option<Costly>,
    /// The constant by which the instruction shifts to the right, or 0.
    pub right_shift: u8,
    /// What x86's `push` adds to the stack. Negative for `pop`.
    pub pushed_bytes: i16,
    /// The bytes are data, or an instruction that is newer than the decoder.
    pub is_undecoded: bool,
}

impl Instruction {
    pub fn end(&self) -> u64 {
        self.address + u64::from(self.length)
    }

    pub fn is_padding(&self) -> bool {
        self.operation == Operation::Padding
    }

    pub fn is_indirect_jump(&self) -> bool {
        self.flow == Flow::Jump && self.target.is_none()
    }

    pub fn loads(&self) -> bool {
        self.memory.is_some_and(|memory| memory.loads)
    }
}

/// `patterns` are separated by spaces. A pattern that ends in `*` fits any name that starts so.
pub fn name_fits(name: &str, patterns: &str) -> bool {
    patterns
        .split(' ')
        .any(|pattern| pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start)))
}

/// The instructions of a function's parts, in the order of their addresses.
pub fn decode(image: &Image, parts: &[Range<u64>]) -> Vec<Instruction> {
    let mut parts = parts.to_vec();
    parts.sort_by_key(|part| part.start);
    let mut code = Vec::new();
    for part in &parts {
        let bytes = image.bytes_in(part);
        match image.architecture {
            Some(Architecture::X86_64) => x86::decode(bytes, part.start, image.has_tables_in_code, &mut code),
            Some(Architecture::Aarch64) => arm::decode(bytes, part.start, &mut code),
            None => {}
        }
    }
    code
}
