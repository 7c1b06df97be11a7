//! A function's machine code: its loops, calls and traps.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::data::Datum;
use super::decode::{self, Flow};
use super::flow::{ControlFlow, NoReturn, Unread, stack};
use super::image::Image;
use super::loops::{self, MachineLoop};
use super::symbols;
use crate::support::sorted::last_up_to;

/// How many blocks and edges the search for one call's guards looks at.
const MOST_GUARD_STEPS: usize = 1024;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct MachineFunction {
    pub symbol: String,
    /// The other symbols at its address.
    pub aliases: Vec<String>,
    pub is_weak: bool,
    /// The entry's part comes first, then GCC's `.cold` part.
    pub parts: Vec<Range<u64>>,
    /// Whether the fields below were worked out. A program's prebuilt code has them only once it is asked for.
    pub(super) is_decoded: bool,
    /// Without padding.
    pub instruction_count: u32,
    /// Absent where it has no bound.
    pub stack_bytes: Option<u64>,
    /// Parents come before their children.
    pub loops: Vec<MachineLoop>,
    /// In the order of their addresses.
    pub calls: Vec<Call>,
    pub traps: Vec<Trap>,
    /// By the address of the instruction that uses it.
    pub(super) data: Vec<(u64, Datum)>,
    pub unread: Option<Unread>,
    pub never_returns: bool,
    /// The ranges of all loops, by address.
    loop_ranges: Vec<(Range<u64>, u32)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Call {
    pub address: u64,
    /// Absent for a call through a pointer. A callee that has no symbol is named by its address.
    pub callee: Option<Arc<str>>,
    pub returns: bool,
    /// Whether it is a jump, which leaves no frame of the caller's on the stack.
    pub is_tail: bool,
    /// The conditional branches that lead here with no other one, and no call, in between.
    pub guards: Vec<u64>,
}

/// A trap instruction that a conditional branch leads to.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trap {
    pub address: u64,
    pub guards: Vec<u64>,
}

impl MachineFunction {
    /// The innermost loop.
    pub fn loop_at(&self, address: u64) -> Option<u32> {
        let (range, position) = last_up_to(&self.loop_ranges, address, |(range, _)| range.start)?;
        range.contains(&address).then_some(*position)
    }
}

/// Every function of `image`, with no more than its symbol tells.
pub fn list(image: &Image) -> Vec<MachineFunction> {
    let mut functions = Vec::new();
    for (symbol, parts) in symbols::with_parts(&image.symbols) {
        let (symbol, aliases, is_weak) = (symbol.name.to_string(), symbol.aliases.clone(), symbol.is_weak);
        let unread = Some(Unread::Bytes);
        functions.push(MachineFunction { symbol, aliases, is_weak, parts, unread, ..MachineFunction::default() });
    }
    functions
}

/// Decodes the wanted ones of `functions`, which are in the order of their addresses.
pub fn decode_wanted(image: &Image, functions: &mut [MachineFunction], is_wanted: impl Fn(&MachineFunction) -> bool) {
    let is_due: Vec<bool> = functions.iter().map(|function| !function.is_decoded && is_wanted(function)).collect();
    let due = functions.iter().zip(&is_due).filter(|(_, is_due)| **is_due);
    let parts_at = |entry: u64| {
        let position = functions.binary_search_by_key(&entry, |function| function.parts[0].start).ok()?;
        Some(&functions[position].parts[..])
    };
    let no_return = NoReturn::find(image, due.map(|(function, _)| function.parts[0].start).collect(), &parts_at);
    let due = functions.par_iter_mut().zip(is_due).filter(|(_, is_due)| *is_due);
    due.for_each(|(function, _)| *function = analyse(image, &no_return, std::mem::take(function)));
}

fn analyse(image: &Image, no_return: &NoReturn, named: MachineFunction) -> MachineFunction {
    let code = decode::decode(image, &named.parts);
    let named = MachineFunction { is_decoded: true, ..named };
    // A debug file has symbols and no code.
    if code.is_empty() {
        return named;
    }
    let flow = ControlFlow::of(&code, named.parts[0].start, image, no_return);
    let (calls, traps) = calls_and_traps(&flow, image);
    let (loops, unread) = match flow.unread {
        Some(Unread::Bytes) => (Vec::new(), flow.unread),
        _ => loops::find(&flow, image).map_or((Vec::new(), Some(Unread::Depth)), |loops| (loops, flow.unread)),
    };
    let mut loop_ranges = Vec::new();
    for (position, found) in loops.iter().enumerate() {
        loop_ranges.extend(found.ranges.iter().map(|range| (range.clone(), position as u32)));
    }
    loop_ranges.sort_unstable_by_key(|(range, _)| range.start);
    let instruction_count = code.iter().filter(|instruction| !instruction.is_padding()).count() as u32;
    let stack_bytes = stack::most_bytes(&flow).filter(|_| unread != Some(Unread::Bytes));
    let never_returns = no_return.is_known(named.parts[0].start);
    let datum = |&(position, address): &(usize, u64)| {
        let instruction =
            Some(&code[position]).filter(|_| !flow.callees.get(&position).is_some_and(Option::is_some))?;
        Some((instruction.address, image.data_names.datum_at(address, instruction, image)?))
    };
    let data = flow.addresses.iter().filter_map(datum).collect();
    MachineFunction {
        instruction_count,
        stack_bytes,
        loops,
        calls,
        traps,
        data,
        unread,
        never_returns,
        loop_ranges,
        ..named
    }
}

fn calls_and_traps(flow: &ControlFlow<'_>, image: &Image) -> (Vec<Call>, Vec<Trap>) {
    let (mut calls, mut traps) = (Vec::new(), Vec::new());
    for (number, block) in flow.graph.blocks.iter().enumerate() {
        let mut follows_call = false;
        for position in block.code.clone().filter(|position| flow.code[*position].flow != Flow::Next) {
            let (address, kind) = (flow.code[position].address, flow.code[position].flow);
            let guards = || if follows_call { Vec::new() } else { guards(flow, number) };
            if let Some(callee) = flow.callees.get(&position) {
                let name = |callee| image.name_at(callee).cloned().unwrap_or_else(|| format!("{callee:#x}").into());
                calls.push(Call {
                    address,
                    callee: callee.map(name),
                    returns: !flow.dead_ends.contains(&position),
                    is_tail: kind != Flow::Call,
                    guards: if kind == Flow::Branch { vec![address] } else { guards() },
                });
                follows_call = true;
            } else if kind == Flow::Trap {
                traps.extend(Some(Trap { address, guards: guards() }).filter(|trap| !trap.guards.is_empty()));
            }
        }
    }
    (calls, traps)
}

fn guards(flow: &ControlFlow<'_>, start: usize) -> Vec<u64> {
    // A block that goes on has one successor, so none but `start` can be met twice.
    let (mut guards, mut work, mut steps_left) = (Vec::new(), vec![start], MOST_GUARD_STEPS);
    while let Some(block) = work.pop() {
        for &before in flow.graph.blocks[block].predecessors.iter().take(steps_left) {
            steps_left -= 1;
            let (earlier, last) = (&flow.graph.blocks[before], flow.last_of(before));
            if last.flow == Flow::Branch {
                guards.push(last.address);
            } else if before != start
                && earlier.successors.len() == 1
                && flow.code[earlier.code.clone()].iter().all(|instruction| instruction.flow != Flow::Call)
            {
                work.push(before);
            }
        }
    }
    guards.sort_unstable();
    guards.dedup();
    guards
}
