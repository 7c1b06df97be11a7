//! Fills in what is known about each loop.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::shapes::Shapes;
use super::values::{PLACE_COUNT, Values};
use super::{Context, Entrance, Exit, MachineLoop, carried, width};
use crate::program::decode::{Flow, Operation};
use crate::program::flow::ControlFlow;

/// How many edges the search for a loop's later siblings follows. A remainder loop is only a few blocks away.
const MOST_SIBLING_STEPS: usize = 512;
/// The helpers that AArch64 code calls in place of atomic instructions.
const ATOMIC_HELPERS: [&str; 6] =
    ["__aarch64_cas", "__aarch64_swp", "__aarch64_ldadd", "__aarch64_ldclr", "__aarch64_ldeor", "__aarch64_ldset"];

pub fn all(context: &Context<'_>) -> Vec<MachineLoop> {
    let (nest, flow) = (context.nest, context.flow);
    // For each loop, the blocks that leave it, and whether they leave only to fail.
    let mut exits = vec![Vec::new(); nest.loops.len()];
    for (number, block) in flow.graph.blocks.iter().enumerate() {
        let is_tail_call = flow.last_of(number).flow == Flow::Branch && flow.callees.contains_key(&block.last());
        for current in nest.around(number) {
            let mut outside =
                block.successors.iter().filter(|next| nest.around(**next).all(|it| it != current)).peekable();
            if is_tail_call {
                exits[current].push((number, flow.dead_ends.contains(&block.last())));
            } else if outside.peek().is_some() {
                exits[current].push((number, outside.all(|next| context.fails[*next])));
            }
        }
    }
    exits.iter().enumerate().map(|(current, exits)| describe(context, current, exits)).collect()
}

fn describe(context: &Context<'_>, current: usize, exits: &[(usize, bool)]) -> MachineLoop {
    let (nest, flow) = (context.nest, context.flow);
    let found = &nest.loops[current];
    let mut blocks: Vec<usize> = found.nodes.iter().copied().filter(|it| nest.loop_of[*it] == Some(current)).collect();
    blocks.sort_unstable();
    let values = Values::of(context, current);
    let shapes = Shapes::of(&values, &flow.constant_loads);
    let positions = blocks.iter().flat_map(|block| flow.graph.blocks[*block].code.clone());
    let own: Vec<(usize, usize)> = positions.filter_map(|it| Some((it, *values.of_position.get(&it)?))).collect();

    let exit = |&(block, leads_to_failure): &(usize, bool)| {
        let last = flow.last_of(block);
        let test = values.of_position.get(&flow.graph.blocks[block].last()).map(|id| shapes.all[*id]);
        let test = test.filter(|test| test.is_induction() && last.flow == Flow::Branch);
        Exit {
            address: last.address,
            is_counted: test.is_some_and(|test| !test.is_reloaded),
            leads_to_failure,
            tests_reloaded_bound: test.is_some_and(|test| test.is_reloaded),
        }
    };
    let mut out = MachineLoop {
        parent: found.parent.map(|parent| parent as u32),
        ranges: flow.ranges(&blocks),
        latches: found.latches.iter().map(|latch| flow.last_of(*latch).address).collect(),
        head: counted_in(flow, found.header),
        entrances: entrances(context, current).unwrap_or_default(),
        exits: exits.iter().map(exit).collect(),
        instruction_count: own.len() as u32,
        vector_bits: width::vector_bits(context, &values, &shapes, &own),
        operations: own.iter().fold(0, |bits, (position, _)| bits | width::operation_bit(&flow.code[*position])),
        stride_bytes: width::stride_bytes(&values, &shapes),
        reaches: later_siblings(context, current, exits),
        ..MachineLoop::default()
    };
    out.dispatches = dispatches(flow, found.header);
    let is_outside = |block: usize| found.parent.is_some_and(|parent| nest.around(block).all(|it| it != parent));
    out.is_tangled = blocks.iter().any(|&it| it != found.header && flow.graph.predecessors(it).any(is_outside));
    out.facts.has_induction = shapes.all[..PLACE_COUNT].iter().any(|shape| shape.is_induction());
    for &(position, id) in &own {
        add_instruction(context, &values, &shapes, position, id, &mut out);
    }
    for &block in &blocks {
        add_block(context, current, block, &mut out);
    }
    for (block, is_skipped) in in_order(context, current) {
        for instruction in &flow.code[flow.graph.blocks[block].code.clone()] {
            use Operation::*;
            let is_arithmetic = matches!(instruction.operation, Add | Multiply | MultiplyAdd | Divide | SquareRoot);
            note(
                &mut out.facts.float_under_branch,
                is_skipped && is_arithmetic && instruction.is_float,
                instruction.address,
            );
            out.calls_in_each_round
                .extend((!is_skipped && instruction.flow == Flow::Call).then_some(instruction.address));
        }
    }
    carried::add_facts(&values, &shapes, &mut out.facts);
    out
}

/// An instruction whose count is its block's. Callgrind adds the instructions of a call's stub to the call.
fn counted_in(flow: &ControlFlow<'_>, block: usize) -> u64 {
    let mut code = flow.code[flow.graph.blocks[block].code.clone()].iter();
    code.rfind(|instruction| instruction.flow != Flow::Call).unwrap_or(flow.last_of(block)).address
}

fn entrances(context: &Context<'_>, current: usize) -> Option<Vec<Entrance>> {
    let (nest, flow) = (context.nest, context.flow);
    let mut entrances = Vec::new();
    for &node in &nest.loops[current].nodes {
        let start = flow.code[flow.graph.blocks[node].code.start].address;
        for before in flow.graph.predecessors(node).filter(|&before| nest.around(before).all(|it| it != current)) {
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

fn note(fact: &mut Option<u64>, holds: bool, address: u64) {
    if holds {
        fact.get_or_insert(address);
    }
}

fn add_instruction(
    context: &Context<'_>,
    values: &Values<'_>,
    shapes: &Shapes,
    position: usize,
    id: usize,
    out: &mut MachineLoop,
) {
    let (instruction, access) = (&values.code[position], values.all[id].access);
    let (address, operation, facts) = (instruction.address, instruction.operation, &mut out.facts);
    let access = access.filter(|_| operation != Operation::Control || instruction.flow != Flow::Next);
    let computes = width::is_arithmetic(instruction) || operation == Operation::Address;
    if computes || access.is_some() || instruction.flow != Flow::Next {
        out.work.push(address);
    }
    if instruction.memory.is_some_and(|memory| context.is_stack_slot(&memory)) {
        out.stack_accesses.push(address);
    }
    let calls_atomic = instruction.flow == Flow::Call
        && context.callee_name(position).is_some_and(|name| ATOMIC_HELPERS.iter().any(|it| name.starts_with(it)));
    note(&mut facts.square_root, operation == Operation::SquareRoot, address);
    note(&mut facts.integer_division, operation == Operation::Divide && !instruction.is_float, address);
    note(&mut facts.atomic, operation == Operation::Atomic || calls_atomic, address);

    let Some(access) = access else { return };
    let shape = shapes.address(&access);
    let is_constant = context.flow.constant_loads.contains(&position);
    let is_jump_table = is_constant
        && context.flow.code[position..].iter().take(4).any(|it| it.flow == Flow::Jump && it.target.is_none());
    note(&mut facts.indirect_store, access.memory.stores && shape.is_loaded, address);
    note(&mut facts.indirect_load, access.memory.loads && shape.is_loaded && !is_jump_table, address);
    note(&mut facts.narrow_index, shape.is_narrow && shape.is_induction(), address);
    if access.memory.stores {
        facts.stores.push(address);
    } else if shape.is_fixed() && !shape.is_reloaded && !is_constant && !shapes.is_stored(values, &access) {
        out.invariant_loads.push(address);
    }
}

fn add_block(context: &Context<'_>, current: usize, number: usize, out: &mut MachineLoop) {
    let (nest, flow) = (context.nest, context.flow);
    let (found, block, last) = (&nest.loops[current], &flow.graph.blocks[number], flow.last_of(number));
    let stays = |next: &usize| *next != found.header && nest.around(*next).any(|it| it == current);
    let is_fork = block.successors.len() > 1;
    note(
        &mut out.facts.inner_branch,
        is_fork && last.flow == Flow::Branch && block.successors.iter().all(stays),
        last.address,
    );
    out.forks.extend((is_fork || last.flow == Flow::Jump && last.target.is_none()).then_some(last.address));
    note(&mut out.facts.switch, is_fork && last.flow == Flow::Jump, last.address);
}

/// The loop's own blocks, each with whether some way round the loop passes it by.
fn in_order(context: &Context<'_>, current: usize) -> Vec<(usize, bool)> {
    let (nest, graph) = (context.nest, &context.flow.graph);
    let found = &nest.loops[current];
    let ranks: HashMap<usize, usize> = found.nodes.iter().copied().zip(0..).collect();
    let rank_of = |block: usize| ranks.get(&nest.node_in(Some(current), block)?).copied();
    // The nodes are in the order of the ways through the loop, so an edge passes by all that lie between its ends.
    let mut earliest = found.latches.iter().filter_map(|&latch| rank_of(latch)).min().unwrap_or(0);
    let mut blocks = Vec::new();
    for (rank, &node) in found.nodes.iter().enumerate().rev() {
        blocks.extend((nest.loop_of[node] == Some(current)).then_some((node, earliest < rank)));
        earliest = graph.predecessors(node).filter_map(rank_of).fold(earliest, usize::min);
    }
    blocks.reverse();
    blocks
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

/// GCC merges the ends of handlers, so the header can be a shared end that runs on into the jump.
fn dispatches(flow: &ControlFlow<'_>, header: usize) -> Vec<u64> {
    const MOST_SHARED_BLOCKS: usize = 4;
    let graph = &flow.graph;
    let is_table_jump =
        |block: &usize| flow.last_of(*block).flow == Flow::Jump && flow.last_of(*block).target.is_none();
    let only_successor = |block: &usize| graph.blocks[*block].successors.iter().copied().exactly_one().ok();
    let first = std::iter::successors(Some(header), only_successor).take(MOST_SHARED_BLOCKS).find(is_table_jump);
    let Some(first) = first.filter(|&first| graph.predecessors(first).any(|it| is_table_jump(&it))) else {
        return Vec::new();
    };
    let entries = graph.predecessors(header).filter(|&before| first != header && !graph.is_below(before, header));
    let blocks = graph.predecessors(first).chain([first]).filter(is_table_jump).chain(entries);
    blocks.map(|block| flow.last_of(block).address).sorted().collect()
}
