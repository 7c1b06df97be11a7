//! The loops of a function, and what each does.

mod accesses;
mod carried;
mod describe;
mod facts;
mod linear;
mod nest;
mod shapes;
mod values;
mod ways;
mod width;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::decode::{FRAME_POINTER, Flow, Instruction, Memory, Operation, Register, STACK_POINTER};
use super::flow::ControlFlow;
use super::image::Image;
pub use facts::{Access, Branch, Carried, CarriedKind, Exit, LoopFacts, Stride, Test};
use nest::Nest;
use values::Effects;
pub use width::{Work, work_in};

/// All lists of addresses are in order, and leave out nested loops unless they say otherwise.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct MachineLoop {
    pub parent: Option<u32>,
    pub ranges: Vec<Range<u64>>,
    /// The last instruction of each block with a back edge, which can be in a nested loop.
    pub latches: Vec<u64>,
    /// An instruction that runs once in each round.
    pub head: u64,
    /// The ways in. Empty where they cannot all be counted.
    pub entrances: Vec<Entrance>,
    /// The ways out, with those by which a nested loop leaves this one too.
    pub exits: Vec<Exit>,
    /// Arithmetic, calls, branches, and accesses that are not to the stack. Moves often have stale lines.
    pub work: Vec<u64>,
    pub instruction_count: u32,
    /// The width of the vectors, if most of the loop's arithmetic is packed. Without arithmetic, its stores decide.
    pub vector_bits: Option<u16>,
    pub lane_bytes: Option<u8>,
    /// A bit for each kind of arithmetic. Vector code has those of the scalar code that it was made from.
    pub operations: u32,
    /// How far the loop's fastest access advances in one iteration.
    pub stride_bytes: Option<u64>,
    /// The siblings that can run after the loop within one iteration of the parent.
    pub reaches: Vec<u32>,
    /// The loop's own conditional branches and indirect jumps.
    pub forks: Vec<u64>,
    /// For an interpreter whose handlers each jump through the same table: those jumps, and the one that starts it.
    pub dispatches: Vec<u64>,
    /// Whether code outside the loop's parent leads into the loop's middle. The two are then one loop with two ways in.
    pub is_tangled: bool,
    pub calls_in_each_round: Vec<u64>,
    pub stack_accesses: Vec<u64>,
    /// Loads from the same address in every iteration: not of constants, nor of what the loop itself stores there.
    pub invariant_loads: Vec<u64>,
    pub facts: LoopFacts,
}

/// A way into a loop, with the address of an instruction before the loop.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub enum Entrance {
    Always(u64),
    WhenTaken(u64),
    WhenNotTaken(u64),
}

/// What the loops of one function share.
struct Context<'a> {
    flow: &'a ControlFlow<'a>,
    image: &'a Image,
    nest: &'a Nest,
    has_frame_pointer: bool,
    /// The lowest offset from the stack pointer, and from the frame pointer, whose address is taken.
    lowest_escaped: [i64; 2],
    /// By loop.
    effects: Vec<Effects>,
    /// By block, whether every way on ends in a trap or a call that does not return.
    fails: Vec<bool>,
}

/// A function's loops, or `None` where they nest too deeply.
pub fn find(flow: &ControlFlow<'_>, image: &Image) -> Option<Vec<MachineLoop>> {
    let nest = Nest::of(&flow.graph)?;
    Some(if nest.loops.is_empty() { Vec::new() } else { describe::all(&Context::new(flow, image, &nest)) })
}

impl<'a> Context<'a> {
    fn new(flow: &'a ControlFlow<'a>, image: &'a Image, nest: &'a Nest) -> Self {
        // Without a frame pointer, its register may still be given some address in the frame, but not only that.
        let mut setters =
            flow.code.iter().filter(|it| it.writes.contains(FRAME_POINTER) && it.reads.only() != Some(FRAME_POINTER));
        let is_frame_setup = |it: &Instruction| it.reads.only() == Some(STACK_POINTER) && it.sum.is_some();
        let is_restore = |it: &Instruction| it.operation == Operation::Control || it.writes.contains(FRAME_POINTER + 1);
        let has_frame_pointer =
            setters.clone().any(is_frame_setup) && setters.all(|it| is_frame_setup(it) || is_restore(it));
        let lowest_escaped = [STACK_POINTER, FRAME_POINTER].map(|base| {
            let copies = flow.code.iter().filter(|it| {
                it.reads.contains(base)
                    && !it.writes.contains(STACK_POINTER)
                    && !(has_frame_pointer && it.writes.contains(FRAME_POINTER))
            });
            copies.filter_map(|it| it.sum).map(|sum| sum.constant).min().unwrap_or(i64::MAX)
        });
        let fails = flow.failing_blocks();
        let mut context = Self { flow, image, nest, has_frame_pointer, lowest_escaped, effects: Vec::new(), fails };
        context.effects = context.effects();
        context
    }

    fn effects(&self) -> Vec<Effects> {
        let mut all = vec![Effects::default(); self.nest.loops.len()];
        for (block, current) in self.flow.graph.blocks.iter().zip(&self.nest.loop_of) {
            let Some(effects) = current.map(|current| &mut all[current]) else { continue };
            for instruction in &self.flow.code[block.code.clone()] {
                effects.registers.0 |= instruction.writes.0;
                effects.has_call |= instruction.flow == Flow::Call;
                let Some(memory) = instruction.memory else { continue };
                if let Some(base) = memory.base.filter(|_| memory.write_back.is_some()) {
                    effects.registers.insert(base);
                }
                if memory.stores && self.is_stack_slot(&memory) {
                    effects.stack.extend(values::stack_words(&memory));
                }
            }
        }
        for (child, found) in self.nest.loops.iter().enumerate().rev() {
            let Some(parent) = found.parent else { continue };
            let (earlier, later) = all.split_at_mut(child);
            earlier[parent].registers.0 |= later[0].registers.0;
            earlier[parent].stack.extend(&later[0].stack);
            earlier[parent].has_call |= later[0].has_call;
        }
        all
    }

    /// With an index, an access to the frame is to a local array, and counts like any other.
    fn is_stack_slot(&self, memory: &Memory) -> bool {
        let is_frame = |base: Register| base == STACK_POINTER || base == FRAME_POINTER && self.has_frame_pointer;
        memory.base.is_some_and(is_frame) && memory.index.is_none()
    }

    /// Whether a callee may have been given the address of this slot.
    fn may_have_escaped(&self, slot: &Memory) -> bool {
        slot.offset >= self.lowest_escaped[usize::from(slot.base == Some(FRAME_POINTER))]
    }

    fn callee_name(&self, position: usize) -> Option<&str> {
        self.image.name_at((*self.flow.callees.get(&position)?)?).map(|name| &**name)
    }
}
