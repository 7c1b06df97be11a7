//! A loop's loads and stores, each with its stride in this loop and in those around it.

use foldhash::HashMap;
use itertools::Itertools;

use super::describe::Round;
use super::shapes::{Shape, Shapes, Step};
use super::values::{MemoryOperand, SlotKey};
use super::ways::Ways;
use super::{Access, Context, Stride};
use crate::program::decode::{Operation, REGISTER_COUNT};

/// Strides are worked out for so many loops around a loop.
const MOST_LOOPS_AROUND: usize = 4;
/// An address that more blocks than this touch counts as touched in every round.
const MOST_BLOCKS_OF_ADDRESS: usize = 8;
/// How many instructions, from the load of a table's entry on, are searched for the jump that uses it.
const MOST_STEPS_TO_JUMP: usize = 4;
/// No vector is wider, so an access that moves further leaves gaps or was unrolled.
const WIDEST_VECTOR_BYTES: u64 = 64;

/// An access, with its block and its values.
struct AccessInBlock {
    access: Access,
    block: usize,
    operands: MemoryOperand,
}

pub fn of(context: &Context<'_>, rounds: &[Round<'_>], current: usize, ways: &Ways) -> Vec<Access> {
    let (flow, round) = (context.flow, &rounds[current]);
    let mut arrays: HashMap<Vec<(usize, i64)>, u32> = HashMap::default();
    let mut all = Vec::new();
    for &(block, is_skipped) in &ways.own_blocks {
        for position in flow.graph.blocks[block].code.clone() {
            let (instruction, id) = (&flow.code[position], round.values.of_position.get(&position));
            let Some(operands) = id.and_then(|&id| round.values.all[id].access) else { continue };
            let (shape, linear) = (round.shapes.address(&operands), round.linears.address(&operands));
            let is_table_jump =
                || flow.code[position..].iter().take(MOST_STEPS_TO_JUMP).any(|it| it.is_indirect_jump());
            let is_constant = flow.constant_loads.contains(&position) && (shape.is_fixed() || is_table_jump());
            if is_constant || instruction.operation == Operation::Control {
                continue;
            }
            let selects_word = |&(term, _): &(usize, i64)| {
                let shift = round.values.instruction(term).map_or(0, |it| it.right_shift);
                let counter = round.shapes.all[term];
                1u64.checked_shl(shift.into()) == Some(8 * u64::from(operands.memory.bytes))
                    && counter.is_foreseeable
                    && !counter.is_fixed()
            };
            let next_array = arrays.len() as u32;
            let access = Access {
                address: instruction.address,
                bytes: operands.memory.bytes,
                loads: operands.memory.loads,
                stores: operands.memory.stores,
                stride: stride(shape),
                strides_around: Vec::new(),
                offset: linear.constant,
                is_conditional: is_skipped,
                has_reloaded_base: shape.is_reloaded,
                has_narrow_index: shape.is_narrow && shape.is_induction(),
                is_to_packed_bits: linear.terms.iter().any(selects_word),
                array: *arrays.entry(linear.terms).or_insert(next_array),
            };
            all.push(AccessInBlock { access, block, operands });
        }
    }
    settle_conditions(&mut all, ways);
    if all.iter().any(|found| may_leave_gaps(found.access.stride)) {
        add_strides_around(context, rounds, current, &mut all);
    }
    all.into_iter().map(|found| found.access).sorted_by_key(|access| access.address).collect()
}

fn stride(address: Shape) -> Stride {
    match address.step {
        Step::By(0) => Stride::Fixed,
        Step::By(bytes) => Stride::Bytes(bytes),
        Step::Steady => Stride::Variable,
        Step::Irregular if address.is_loaded => Stride::Loaded,
        Step::Irregular if address.is_foreseeable => Stride::Computed,
        Step::Irregular => Stride::Irregular,
    }
}

fn may_leave_gaps(stride: Stride) -> bool {
    match stride {
        Stride::Bytes(bytes) => bytes.unsigned_abs() >= WIDEST_VECTOR_BYTES,
        Stride::Variable | Stride::Loaded => true,
        Stride::Fixed | Stride::Computed | Stride::Irregular => false,
    }
}

/// Compilers copy an access into each arm of a branch, and then every round has it.
fn settle_conditions(all: &mut [AccessInBlock], ways: &Ways) {
    let mut blocks: HashMap<(u32, i64, bool), Vec<usize>> = HashMap::default();
    for AccessInBlock { access, block, .. } in all.iter() {
        let kinds = [false].into_iter().chain(access.stores.then_some(true));
        kinds.for_each(|is_store| blocks.entry((access.array, access.offset, is_store)).or_default().push(*block));
    }
    for AccessInBlock { access, .. } in all.iter_mut().filter(|found| found.access.is_conditional) {
        let alike = &blocks[&(access.array, access.offset, access.stores)];
        access.is_conditional = alike.len() == 1 || alike.len() <= MOST_BLOCKS_OF_ADDRESS && ways.can_avoid(alike);
    }
}

fn add_strides_around(context: &Context<'_>, rounds: &[Round<'_>], current: usize, all: &mut [AccessInBlock]) {
    let outwards = std::iter::successors(Some(current), |&inner| context.nest.loops[inner].parent);
    let nest: Vec<usize> = outwards.take(1 + MOST_LOOPS_AROUND).collect();
    for depth in 2..=nest.len() {
        let chain: Vec<usize> = nest[..depth].iter().rev().copied().collect();
        let Some(shapes) = shapes_under(context, rounds, &chain) else { return };
        all.iter_mut().for_each(|found| found.access.strides_around.push(stride(shapes.address(&found.operands))));
    }
}

/// How the values of the last loop of `chain` change with the rounds of the first. Each loop is the next one's parent.
fn shapes_under(context: &Context<'_>, rounds: &[Round<'_>], chain: &[usize]) -> Option<Shapes> {
    let Round { values, shapes, .. } = &rounds[chain[0]];
    let outermost =
        shapes.of_first_round(values, &context.flow.constant_loads, |it| shapes.all[it], &|_| Shape::INVARIANT);
    let mut by_level = vec![outermost];
    for depth in 1..chain.len() {
        // What `place` holds as the loop at `level` enters its child.
        let on_entry = |level: usize, place: usize| {
            let state = rounds[chain[level]].values.before_child.get(&chain[level + 1]);
            state.map_or(Shape::default(), |state| by_level[level].all[state[place] as usize])
        };
        let of_slot = |key: SlotKey| {
            let mut levels = (0..depth).rev();
            let followed = levels.find_map(|level| Some((level, rounds[chain[level]].values.place_of_slot(key)?)));
            let is_written = context.effects[chain[0]].stack.contains(&(key.0, key.1 >> 2));
            let otherwise = if is_written { Shape::default() } else { Shape::INVARIANT };
            followed.map_or(otherwise, |(level, place)| on_entry(level, place))
        };
        let Round { values, shapes, .. } = &rounds[chain[depth]];
        let of_place = |place: usize| match place.checked_sub(REGISTER_COUNT.into()) {
            Some(slot) => values.followed_slots.get(slot).map_or(Shape::default(), |it| of_slot((it.base, it.offset))),
            None => on_entry(depth - 1, place),
        };
        let derived = shapes.of_first_round(values, &context.flow.constant_loads, of_place, &of_slot);
        by_level.push(derived);
    }
    by_level.pop()
}
