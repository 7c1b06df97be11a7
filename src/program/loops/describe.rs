//! Fills in what is known about each loop.

use std::collections::VecDeque;

use foldhash::HashSet;
use itertools::Itertools;

use super::linear::Linears;
use super::shapes::{Shape, Shapes, Step};
use super::values::{ValueSource, Values};
use super::ways::Ways;
use super::{Branch, Context, Entrance, Exit, MachineLoop, Test, accesses, carried, width};
use crate::program::decode::{Costly, FIRST_VECTOR, Flow, Operation};
use crate::program::flow::ControlFlow;

/// How many edges the search for a loop's later siblings follows. A remainder loop is only a few blocks away.
const MOST_SIBLING_STEPS: usize = 512;
/// How many blocks from a loop's header on are searched for an interpreter's jump. A shared end is short.
const MOST_SHARED_BLOCKS: usize = 4;
/// How many general registers, and how many vector registers, a call may overwrite on x86-64. AArch64 has more.
const OVERWRITTEN_BY_CALL: [usize; 2] = [9, 16];

/// One round of a loop, as values.
pub struct Round<'a> {
    pub values: Values<'a>,
    pub linears: Linears,
    pub shapes: Shapes,
}

pub fn all(context: &Context<'_>) -> Vec<MachineLoop> {
    let (nest, flow) = (context.nest, context.flow);
    // For each loop, the blocks that leave it, and whether they leave only to fail.
    let mut exits = vec![Vec::new(); nest.loops.len()];
    for (number, block) in flow.graph.blocks.iter().enumerate() {
        let is_tail_call = flow.last_of(number).flow == Flow::Branch && flow.callees.contains_key(&block.last());
        for current in nest.around(number) {
            let mut outside = block.successors.iter().filter(|next| !nest.contains(current, **next)).peekable();
            if is_tail_call {
                exits[current].push((number, flow.dead_ends.contains(&block.last())));
            } else if outside.peek().is_some() {
                exits[current].push((number, outside.all(|next| context.fails[*next])));
            }
        }
    }
    let round = |current: usize| {
        let values = Values::of(context, current, &exits);
        let linears = Linears::of(&values);
        Round { shapes: Shapes::of(&values, &linears, &flow.constant_loads), values, linears }
    };
    let rounds: Vec<Round<'_>> = (0..nest.loops.len()).map(round).collect();
    exits.iter().enumerate().map(|(current, exits)| describe(context, &rounds, current, exits)).collect()
}

fn describe(context: &Context<'_>, rounds: &[Round<'_>], current: usize, exits: &[(usize, bool)]) -> MachineLoop {
    let (nest, flow) = (context.nest, context.flow);
    let found = &nest.loops[current];
    let mut blocks: Vec<usize> = found.nodes.iter().copied().filter(|it| nest.loop_of[*it] == Some(current)).collect();
    blocks.sort_unstable();
    let round @ Round { values, shapes, .. } = &rounds[current];
    let positions = blocks.iter().flat_map(|block| flow.graph.blocks[*block].code.clone());
    let own: Vec<(usize, usize)> = positions.filter_map(|it| Some((it, *values.of_position.get(&it)?))).collect();

    let exit = |&(block, leads_to_failure): &(usize, bool)| Exit {
        address: flow.last_of(block).address,
        test: test_of(round, flow, block),
        leads_to_failure,
    };
    let mut out = MachineLoop {
        parent: found.parent.map(|parent| parent as u32),
        ranges: flow.ranges(&blocks),
        latches: found.latches.iter().map(|latch| flow.last_of(*latch).address).collect(),
        head: counted_in(flow, found.header),
        entrances: entrances(context, current).unwrap_or_default(),
        exits: exits.iter().map(exit).collect(),
        instruction_count: own.len() as u32,
        vector_bits: width::vector_bits(context, values, shapes, &own),
        lane_bytes: width::lane_bytes(flow.code, &own),
        operations: own.iter().fold(0, |bits, (position, _)| bits | width::operation_bit(&flow.code[*position])),
        stride_bytes: width::stride_bytes(values, shapes),
        reaches: later_siblings(context, current, exits),
        dispatches: dispatches(flow, found.header),
        ..MachineLoop::default()
    };
    let is_outside = |block: usize| found.parent.is_some_and(|parent| !nest.contains(parent, block));
    out.is_tangled = blocks.iter().any(|&it| it != found.header && flow.graph.predecessors(it).any(is_outside));
    for &(position, id) in &own {
        add_instruction(context, round, position, id, &mut out);
    }
    for &block in &blocks {
        add_fork(context, round, current, block, &mut out);
    }
    let ways = Ways::of(context, current);
    for &(block, is_skipped) in &ways.own_blocks {
        for instruction in flow.code_of(block) {
            use Operation::*;
            let is_arithmetic = matches!(instruction.operation, Add | Multiply | MultiplyAdd | Divide | SquareRoot);
            if is_skipped && is_arithmetic && instruction.is_float {
                out.facts.float_under_branch.get_or_insert(instruction.address);
            }
            out.calls_in_each_round
                .extend((!is_skipped && instruction.flow == Flow::Call).then_some(instruction.address));
        }
    }
    out.calls_in_each_round.sort_unstable();
    out.facts.accesses = accesses::of(context, rounds, current, &ways);
    out.facts.carried = carried::of(round);
    out.facts.would_fit_without_calls = would_fit_without_calls(context, &own);
    out
}

/// What the branch that ends a block depends on.
fn test_of(Round { values, shapes, .. }: &Round<'_>, flow: &ControlFlow<'_>, block: usize) -> Test {
    let branch = values.of_position.get(&flow.graph.blocks[block].last());
    let Some(&branch) = branch.filter(|_| flow.last_of(block).flow == Flow::Branch) else { return Test::Other };
    let is_against_constant = |&input: &usize| {
        let is_comparison = values.instruction(input).is_some_and(|it| it.operation == Operation::Compare);
        is_comparison && values.all[input].terms.as_ref().is_some_and(|(terms, bound)| terms.len() == 1 && *bound != 0)
    };
    // libc++'s string has its size in one of two places, and picks anew after each store.
    let is_either_bound = |&input: &usize| {
        let is_reload = |&way: &usize| shapes.all[way].is_reload();
        values.all[input].source == ValueSource::Join && values.all[input].inputs.iter().all(is_reload)
    };
    let counts_to_either = |&test: &usize| {
        let operands = &values.all[test].inputs;
        operands.iter().any(is_either_bound) && operands.iter().any(|&it| shapes.all[it].is_induction())
    };
    match shapes.all[branch] {
        _ if values.all[branch].inputs.iter().any(counts_to_either) => Test::CountToReloaded,
        shape if shape.is_fixed() && !shape.is_reloaded => Test::Unchanging,
        shape if shape.is_induction() && shape.is_reloaded => Test::CountToReloaded,
        shape if shape.is_induction() && values.all[branch].inputs.iter().any(is_against_constant) => {
            Test::CountToConstant
        }
        shape if shape.is_induction() => Test::Count,
        Shape { is_loaded: true, .. } => Test::Loaded,
        Shape { is_foreseeable: true, .. } => Test::Computed,
        _ => Test::Other,
    }
}

fn would_fit_without_calls(context: &Context<'_>, own: &[(usize, usize)]) -> bool {
    let code = own.iter().map(|(position, _)| &context.flow.code[*position]);
    let slots = code.filter_map(|it| {
        let slot = it.memory.filter(|memory| context.is_stack_slot(memory))?;
        let is_vector =
            it.reads.iter().chain(it.writes.iter()).any(|it| (FIRST_VECTOR..2 * FIRST_VECTOR).contains(&it));
        Some((slot.offset, usize::from(is_vector && it.flow != Flow::Call)))
    });
    let counts = slots.unique_by(|(offset, _)| *offset).counts_by(|(_, class)| class);
    counts.into_iter().all(|(class, count)| count <= OVERWRITTEN_BY_CALL[class])
}

/// An instruction whose count is its block's. Callgrind adds the instructions of a call's stub to the call.
fn counted_in(flow: &ControlFlow<'_>, block: usize) -> u64 {
    let mut code = flow.code_of(block).iter();
    code.rfind(|instruction| instruction.flow != Flow::Call).unwrap_or(flow.last_of(block)).address
}

fn entrances(context: &Context<'_>, current: usize) -> Option<Vec<Entrance>> {
    let (nest, flow) = (context.nest, context.flow);
    let mut entrances = Vec::new();
    for &node in &nest.loops[current].nodes {
        let start = flow.code_of(node)[0].address;
        for before in flow.graph.predecessors(node).filter(|&before| !nest.contains(current, before)) {
            let last = flow.last_of(before);
            entrances.push(match last.flow {
                Flow::Branch if last.target == Some(start) => Entrance::WhenTaken(last.address),
                Flow::Branch => Entrance::WhenNotTaken(last.address),
                _ if flow.graph.blocks[before].successors.len() == 1 => Entrance::Always(counted_in(flow, before)),
                _ => return None,
            });
        }
    }
    Some(entrances)
}

fn add_instruction(context: &Context<'_>, round: &Round<'_>, position: usize, id: usize, out: &mut MachineLoop) {
    let Round { values, shapes, .. } = round;
    let (instruction, value) = (&values.code[position], &values.all[id]);
    let (address, operation) = (instruction.address, instruction.operation);
    let access = value.access.filter(|_| operation != Operation::Control || instruction.flow != Flow::Next);
    let computes = width::is_arithmetic(instruction) || operation == Operation::Address;
    if computes || access.is_some() || instruction.flow != Flow::Next {
        out.work.push(address);
    }
    if instruction.memory.is_some_and(|memory| context.is_stack_slot(&memory)) {
        out.stack_accesses.push(address);
    }
    out.facts.packed_work += u32::from(instruction.packed_bits > 0 && width::is_arithmetic(instruction));
    if value.argument.is_some_and(|argument| shapes.all[argument].is_fixed()) {
        out.facts.with_fixed_argument.push(address);
    }
    let costly = match instruction.costly {
        Some(Costly::Division) if has_fixed_divisor(round, id) => Some(Costly::DivisionByFixed),
        // Work on counters alone makes addresses, which vector code does not need for each lane.
        Some(Costly::Shift | Costly::WideProduct) if shapes.all[id].step != Step::Irregular => None,
        Some(Costly::Division) if shapes.all[id].is_fixed() => None,
        other => other,
    };
    out.facts.costly.extend(costly.map(|costly| (costly, address)));
    let is_invariant_load = access.is_some_and(|access| {
        let shape = shapes.address(&access);
        !access.memory.stores && shape.is_fixed() && !shape.is_reloaded
    });
    if is_invariant_load && !context.flow.constant_loads.contains(&position) && !shapes.is_stored(id) {
        out.invariant_loads.push(address);
    }
}

fn has_fixed_divisor(Round { values, shapes, .. }: &Round<'_>, id: usize) -> bool {
    let value = &values.all[id];
    let divisor = match value.access {
        Some(access) => shapes.address(&access).is_fixed() && !shapes.is_stored(id),
        None => value.divisor.is_some_and(|divisor| shapes.all[divisor].is_fixed()),
    };
    divisor && !shapes.all[id].is_fixed()
}

fn add_fork(context: &Context<'_>, round: &Round<'_>, current: usize, number: usize, out: &mut MachineLoop) {
    let (nest, flow) = (context.nest, context.flow);
    let (block, last) = (&flow.graph.blocks[number], flow.last_of(number));
    let stays = |next: &usize| nest.contains(current, *next);
    let is_fork = block.successors.len() > 1;
    out.forks.extend((is_fork || last.is_indirect_jump()).then_some(last.address));
    if is_fork && last.flow == Flow::Jump {
        out.facts.switch.get_or_insert(last.address);
    } else if is_fork && block.successors.iter().all(stays) {
        out.facts.branches.push(Branch { address: last.address, test: test_of(round, flow, number) });
    }
}

fn later_siblings(context: &Context<'_>, current: usize, exits: &[(usize, bool)]) -> Vec<u32> {
    let (nest, blocks) = (context.nest, &context.flow.graph.blocks);
    let parent = nest.loops[current].parent;
    let mut work: VecDeque<usize> = exits.iter().map(|(block, _)| *block).collect();
    let (mut seen, mut siblings, mut steps_left) = (HashSet::default(), Vec::new(), MOST_SIBLING_STEPS);
    while let Some(block) = work.pop_front() {
        for &next in blocks[block].successors.iter().take(steps_left) {
            steps_left -= 1;
            let Some(node) = nest.node_in(parent, next) else { continue };
            let restarts = node == nest.loops[current].header || parent.is_some_and(|it| nest.loops[it].header == next);
            if !restarts && seen.insert(next) {
                work.push_back(next);
                siblings
                    .extend(nest.loop_of[next].filter(|it| next == node && Some(*it) != parent).map(|it| it as u32));
            }
        }
    }
    siblings.sort_unstable();
    siblings
}

/// See [`MachineLoop::dispatches`]. GCC merges the ends of handlers, so the header can be a shared end that runs on
/// into the jump.
fn dispatches(flow: &ControlFlow<'_>, header: usize) -> Vec<u64> {
    let graph = &flow.graph;
    let is_table_jump = |block: &usize| flow.last_of(*block).is_indirect_jump();
    let only_successor = |block: &usize| graph.blocks[*block].successors.iter().copied().exactly_one().ok();
    let first = std::iter::successors(Some(header), only_successor).take(MOST_SHARED_BLOCKS).find(is_table_jump);
    let Some(first) = first.filter(|&first| graph.predecessors(first).any(|it| is_table_jump(&it))) else {
        return Vec::new();
    };
    let entries = graph.predecessors(header).filter(|&before| first != header && !graph.is_below(before, header));
    let blocks = graph.predecessors(first).chain([first]).filter(is_table_jump).chain(entries);
    blocks.map(|block| flow.last_of(block).address).sorted().collect()
}
