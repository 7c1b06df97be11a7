//! How much stack a function uses.

use super::ControlFlow;
use crate::program::decode::{FRAME_POINTER, Flow, Instruction, STACK_POINTER};

/// The deepest stack, without the return address. `None` where there is no bound, as with `alloca`.
pub fn most_bytes(flow: &ControlFlow<'_>) -> Option<u64> {
    let graph = &flow.graph;
    let mut depths: Vec<Option<i64>> = vec![None; graph.blocks.len()];
    let mut deepest = 0;
    for &block in graph.order.iter().take_while(|block| graph.roots[**block] == graph.entry) {
        let mut depth = depths[block].unwrap_or(0);
        for instruction in flow.code_of(block) {
            depth = depth.saturating_sub(step(instruction)?);
            // A function that calls no other may use the bytes below the stack pointer.
            let access = instruction.memory.filter(|it| it.base == Some(STACK_POINTER) && it.write_back.is_none());
            deepest = deepest.max(depth.saturating_sub(access.map_or(0, |memory| memory.offset.min(0))));
        }
        for &next in &graph.blocks[block].successors {
            if depth > *depths[next].get_or_insert(depth) && graph.is_below(block, next) {
                return None;
            }
        }
    }
    u64::try_from(deepest).ok()
}

/// What the instruction adds to the stack pointer. `None` for an amount that is in a register.
fn step(instruction: &Instruction) -> Option<i64> {
    let sum = match instruction.memory.filter(|memory| memory.base == Some(STACK_POINTER)) {
        Some(memory) if memory.write_back.is_some() => memory.write_back,
        _ => instruction.sum.filter(|_| instruction.writes.contains(STACK_POINTER)),
    };
    match sum.map(|sum| (sum.terms, sum.constant)) {
        Some(([Some((STACK_POINTER, 1)), None], constant)) => Some(constant),
        Some(([Some((STACK_POINTER, 1)), Some(_)], _)) => None,
        _ if instruction.flow == Flow::Next => Some((-instruction.pushed_bytes).into()),
        _ => Some(0),
    }
}

/// Whether the instruction gives stack back, or takes the stack pointer from the frame pointer.
pub fn gives_back(instruction: &Instruction) -> bool {
    let restores = instruction.writes.contains(STACK_POINTER) && instruction.reads.contains(FRAME_POINTER);
    step(instruction).is_some_and(|bytes| bytes > 0 || bytes == 0 && restores)
}
