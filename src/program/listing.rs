//! A function's instructions as text.

use std::ops::Range;

use super::data::Datum;
use super::decode::{self, Flow, Operation, arm, x86_text};
use super::{Architecture, MachineFunction, Module};

/// AArch64 has only one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Intel,
    Att,
}

#[derive(Debug, Clone)]
pub struct ListedInstruction<'a> {
    pub address: u64,
    /// In Intel syntax. With a callee, it leaves the target out.
    pub text: String,
    /// The width of the vectors that it computes with, loads or stores, or 0.
    pub packed_bits: u16,
    pub is_padding: bool,
    /// A target within the function.
    pub jump: Option<u64>,
    pub callee: Option<&'a str>,
}

impl Module {
    pub fn listing<'a>(&self, function: &'a MachineFunction) -> Vec<ListedInstruction<'a>> {
        self.listing_in(function, &function.parts)
    }

    /// `ranges` lie within the function.
    pub fn listing_in<'a>(&self, function: &'a MachineFunction, ranges: &[Range<u64>]) -> Vec<ListedInstruction<'a>> {
        let code = ranges.iter().flat_map(|part| decode::decode(&self.image, std::slice::from_ref(part)));
        code.map(|instruction| {
            let address = instruction.address;
            let callee = callee_at(function, address);
            let bytes = self.image.bytes_in(&(address..instruction.end()));
            let text = match (self.architecture, datum_at(function, address)) {
                (Some(Architecture::Aarch64), Some(datum)) => {
                    format!("{} // {datum}", arm::text(bytes, &instruction, false))
                }
                (Some(Architecture::Aarch64), None) => arm::text(bytes, &instruction, callee.is_some()),
                (_, datum) => x86_text::of(Syntax::Intel, bytes, address, callee.is_some(), datum),
            };
            // Scalar code also copies, masks and blends whole registers.
            let may_be_scalar = matches!(instruction.operation, Operation::Bitwise | Operation::Select)
                || instruction.operation == Operation::Move && instruction.memory.is_none();
            let in_vector_loop =
                function.loop_at(address).is_some_and(|it| function.loops[it as usize].vector_bits.is_some());
            let is_local = |target: &u64| function.parts.iter().any(|part| part.contains(target));
            ListedInstruction {
                address,
                text,
                packed_bits: if may_be_scalar && !in_vector_loop { 0 } else { instruction.packed_bits },
                is_padding: instruction.is_padding(),
                jump: instruction.target.filter(is_local).filter(|_| instruction.flow != Flow::Call),
                callee,
            }
        })
        .collect()
    }

    /// The `text` and `callee` of a listed instruction in AT&T syntax, which only x86 has.
    pub fn att_text<'a>(&self, function: &'a MachineFunction, address: u64) -> Option<(String, Option<&'a str>)> {
        let bytes = self.image.bytes_from(address).filter(|_| self.architecture == Some(Architecture::X86_64))?;
        let callee = callee_at(function, address);
        Some((x86_text::of(Syntax::Att, bytes, address, callee.is_some(), datum_at(function, address)), callee))
    }
}

fn datum_at(function: &MachineFunction, address: u64) -> Option<&Datum> {
    let position = function.data.binary_search_by_key(&address, |(user, _)| *user).ok()?;
    Some(&function.data[position].1)
}

fn callee_at(function: &MachineFunction, address: u64) -> Option<&str> {
    let position = function.calls.binary_search_by_key(&address, |call| call.address).ok()?;
    function.calls[position].callee.as_deref()
}
