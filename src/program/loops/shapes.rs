//! How each value changes from one iteration to the next.

use foldhash::HashSet;

use super::linear::{Linear, Linears};
use super::values::{MemoryOperand, PLACE_COUNT, SlotKey, ValueSource, Values};
use crate::program::decode::{FLAGS, Flow, Instruction, Operation};

#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub enum Step {
    /// The value grows by this much. With 0, it is invariant.
    By(i64),
    /// The value grows by an invariant amount.
    Steady,
    #[default]
    Irregular,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Shape {
    pub step: Step,
    /// The step holds only if what is loaded again from an invariant address stays the same.
    pub is_reloaded: bool,
    /// The value depends on something that this iteration loaded from a varying address.
    pub is_loaded: bool,
    /// The value was stepped in 32 bits and then widened without a sign.
    pub is_narrow: bool,
    /// The value follows from counters and invariants alone.
    pub is_foreseeable: bool,
}

impl Shape {
    pub const INVARIANT: Shape =
        Shape { step: Step::By(0), is_reloaded: false, is_loaded: false, is_narrow: false, is_foreseeable: true };

    pub fn is_fixed(self) -> bool {
        self.step == Step::By(0)
    }

    /// Whether the value is loaded again in each iteration, and is fixed as long as that memory stays the same.
    pub fn is_reload(self) -> bool {
        self.is_fixed() && self.is_reloaded
    }

    pub fn is_induction(self) -> bool {
        !self.is_fixed() && self.step != Step::Irregular
    }

    fn plus(self, other: Shape, factor: i64) -> Shape {
        Shape {
            step: match (self.step, other.step) {
                (Step::Irregular, _) | (_, Step::Irregular) => Step::Irregular,
                (Step::By(first), Step::By(second)) => Step::By(first.wrapping_add(second.wrapping_mul(factor))),
                _ => Step::Steady,
            },
            is_reloaded: self.is_reloaded || other.is_reloaded,
            is_loaded: self.is_loaded || other.is_loaded,
            is_narrow: self.is_narrow || other.is_narrow,
            is_foreseeable: self.is_foreseeable && other.is_foreseeable,
        }
    }
}

pub struct Shapes {
    pub all: Vec<Shape>,
    /// The values that load from a fixed address to which the loop also stores.
    stored: HashSet<usize>,
    /// Whether values that move alike count as one where ways join, though they may lie apart.
    joins_loosely: bool,
}

impl Shapes {
    pub fn of(values: &Values<'_>, linears: &Linears, constant_loads: &HashSet<usize>) -> Self {
        let accesses = || values.all.iter().enumerate().filter_map(|(id, value)| Some((id, value.access?)));
        let targets: HashSet<Linear> =
            accesses().filter(|(_, it)| it.memory.stores).map(|(_, it)| linears.address(&it)).collect();
        let stored = accesses().filter(|(_, it)| targets.contains(&linears.address(it))).map(|(id, _)| id).collect();
        let mut shapes = Self { all: vec![Shape::default(); values.all.len()], stored, joins_loosely: false };
        let derive = |shapes: &mut Self| shapes.derive(values, constant_loads, &|_| Shape::INVARIANT);
        for place in (0..PLACE_COUNT).filter(|place| linears.are_equal(values.next[*place], *place)) {
            shapes.all[place] = Shape::INVARIANT;
        }
        derive(&mut shapes);

        // A register can be loaded again at the end of each round, or only after a call, for the next one.
        for place in 0..PLACE_COUNT {
            let next = values.original(values.next[place]);
            let ways =
                if values.all[next].source == ValueSource::Join { &values.all[next].inputs[..] } else { &[next] };
            let is_reload = |&way: &usize| shapes.all[way].is_reload();
            if ways.iter().any(is_reload) && ways.iter().all(|way| is_reload(way) || linears.are_equal(*way, place)) {
                shapes.all[place] = Shape { is_reloaded: true, ..Shape::INVARIANT };
            }
        }
        derive(&mut shapes);

        let offsets = shapes.offsets(values);
        for place in 0..PLACE_COUNT {
            if let Some((_, step)) = offsets[values.next[place]].filter(|(from, _)| *from == place) {
                let is_narrow = values.instruction(values.next[place]).is_some_and(|it| it.is_narrow);
                shapes.all[place] = Shape { step, is_narrow: is_narrow && step != Step::By(0), ..Shape::INVARIANT };
            }
        }
        derive(&mut shapes);

        // A register can also hold an induction's value from the iteration before.
        for place in 0..PLACE_COUNT {
            if shapes.all[place].step == Step::Irregular && shapes.all[values.next[place]].is_induction() {
                shapes.all[place] = shapes.all[values.next[place]];
            }
        }
        derive(&mut shapes);
        shapes
    }

    /// How the values of the loop's first round change with a loop around it, given how its places and slots do.
    /// A loop starts from another index after a vector loop than without one, which does not change its stride.
    pub fn of_first_round(
        &self,
        values: &Values<'_>,
        constant_loads: &HashSet<usize>,
        of_place: impl Fn(usize) -> Shape,
        of_slot: &dyn Fn(SlotKey) -> Shape,
    ) -> Self {
        let mut all: Vec<Shape> = (0..PLACE_COUNT).map(of_place).collect();
        all.resize(values.all.len(), Shape::default());
        let mut shapes = Self { all, stored: self.stored.clone(), joins_loosely: true };
        shapes.derive(values, constant_loads, of_slot);
        shapes
    }

    pub fn address(&self, access: &MemoryOperand) -> Shape {
        let shape = |value: Option<usize>| value.map_or(Shape::INVARIANT, |value| self.all[value]);
        let mut index = shape(access.index);
        index.is_narrow = index.is_induction()
            && (access.memory.has_narrow_index || index.is_narrow && !access.memory.has_signed_index);
        shape(access.base).plus(index, access.memory.scale.into())
    }

    /// Whether the loop itself stores to the address of this value's access.
    pub fn is_stored(&self, id: usize) -> bool {
        self.stored.contains(&id)
    }

    fn derive(&mut self, values: &Values<'_>, constant_loads: &HashSet<usize>, of_slot: &dyn Fn(SlotKey) -> Shape) {
        for (id, value) in values.all.iter().enumerate().skip(PLACE_COUNT) {
            if let ValueSource::Slot(key) = value.source {
                self.all[id] = of_slot(key);
                continue;
            }
            let mut shape = value.inputs.iter().fold(Shape::INVARIANT, |sum, input| sum.plus(self.all[*input], 1));
            let moving = || value.inputs.iter().map(|input| self.all[*input].step).filter(|step| *step != Step::By(0));
            let instruction = values.instruction(id);
            shape.step = match (&value.terms, instruction) {
                _ if value.source == ValueSource::Unknown => Step::Irregular,
                _ if value.source == ValueSource::Join => {
                    let first = value.inputs[0];
                    let moves_alike = |other: usize| self.joins_loosely && self.all[other].step == self.all[first].step;
                    let is_same = |other: &usize| moves_alike(*other) || is_same_sum(values, first, *other);
                    let is_reload = |&way: &usize| self.all[way].is_reload();
                    let was_loaded_before = values.original(first) < PLACE_COUNT && value.inputs.iter().all(is_reload);
                    if was_loaded_before || value.inputs.iter().all(is_same) {
                        self.all[first].step
                    } else {
                        Step::Irregular
                    }
                }
                (Some((terms, _)), _) => {
                    terms.iter().fold(Shape::INVARIANT, |sum, (it, by)| sum.plus(self.all[*it], *by)).step
                }
                (None, Some(it)) if is_opaque(it) => Step::Irregular,
                _ if moving().next().is_none() => Step::By(0),
                _ if moving().any(|step| step == Step::Irregular) => Step::Irregular,
                (None, Some(it)) if !it.is_float => match it.operation {
                    _ if value.inputs.len() == 1
                        && (values.is_copy(id) || it.flow == Flow::Branch && it.operation == Operation::Control) =>
                    {
                        shape.step
                    }
                    Operation::Compare | Operation::Control => Step::Steady,
                    // The other operand is in memory.
                    Operation::Add if !it.reads.contains(FLAGS) && it.loads() => shape.step,
                    Operation::Add if !it.reads.contains(FLAGS) => Step::Steady,
                    Operation::Multiply | Operation::MultiplyAdd if moving().count() == 1 => {
                        let only_adds = value.accumulator.is_some_and(|added| !self.all[added].is_fixed());
                        match () {
                            () if only_adds => shape.step,
                            () if value.inputs.len() > 1 || it.loads() => Step::Steady,
                            () => Step::Irregular,
                        }
                    }
                    _ => Step::Irregular,
                },
                _ => Step::Irregular,
            };
            let is_chosen = value.source == ValueSource::Join && shape.step == Step::Irregular;
            shape.is_foreseeable &=
                value.source != ValueSource::Unknown && !is_chosen && !instruction.is_some_and(is_opaque);
            if let (Some(access), ValueSource::Instruction(position)) =
                (value.access.filter(|it| it.memory.loads), value.source)
            {
                let address = self.address(&access);
                if !address.is_fixed() {
                    (shape.step, shape.is_loaded, shape.is_foreseeable) = (Step::Irregular, true, false);
                } else if self.is_stored(id) {
                    (shape.step, shape.is_foreseeable) = (Step::Irregular, false);
                } else {
                    shape.is_reloaded |= !constant_loads.contains(&position);
                }
            }
            let extends_sign = instruction.is_some_and(|it| it.operation == Operation::SignExtend || it.extends_sign);
            shape.is_narrow = shape.is_induction()
                && !extends_sign
                && (shape.is_narrow || instruction.is_some_and(|it| it.is_narrow));
            self.all[id] = shape;
        }
    }

    /// For each value that is a place's value at the header plus something invariant, the place and the amount.
    fn offsets(&self, values: &Values<'_>) -> Vec<Option<(usize, Step)>> {
        let mut offsets: Vec<Option<(usize, Step)>> =
            (0..PLACE_COUNT).map(|place| Some((place, Step::By(0)))).collect();
        for (id, value) in values.all.iter().enumerate().skip(PLACE_COUNT) {
            let mut moving = value.inputs.iter().copied().filter(|input| !self.all[*input].is_fixed());
            let only = moving.next().filter(|_| moving.next().is_none());
            let is_integer_add =
                values.instruction(id).is_some_and(|it| it.operation == Operation::Add && !it.is_float);
            let has_fixed_operand = value.access.is_none_or(|it| self.address(&it).is_fixed() && !self.is_stored(id));
            let offset = match (&value.terms, only) {
                _ if value.source == ValueSource::Join => {
                    let first = offsets[value.inputs[0]];
                    first.filter(|_| value.inputs.iter().all(|other| offsets[*other] == first))
                }
                (_, Some(only)) if values.is_copy(id) => offsets[only],
                (Some((terms, constant)), Some(only)) => {
                    let factor =
                        terms.iter().filter(|(it, _)| *it == only).fold(0i64, |sum, (_, by)| sum.wrapping_add(*by));
                    offsets[only].filter(|_| factor == 1).map(|(place, step)| match step {
                        Step::By(amount) if terms.len() == 1 => (place, Step::By(amount.wrapping_add(*constant))),
                        _ => (place, Step::Steady),
                    })
                }
                (None, Some(only)) if is_integer_add && has_fixed_operand => {
                    offsets[only].map(|(place, _)| (place, Step::Steady))
                }
                _ => None,
            };
            offsets.push(offset);
        }
        offsets
    }
}

/// Whether the result of an instruction does not follow from the registers that it reads.
fn is_opaque(instruction: &Instruction) -> bool {
    let has_no_input = instruction.reads.0 == 0 && instruction.memory.is_none();
    instruction.flow == Flow::Call
        || instruction.operation == Operation::Atomic
        || has_no_input && !matches!(instruction.operation, Operation::Move | Operation::Add)
}

/// Compilers copy an induction's step into each arm of a branch.
fn is_same_sum(values: &Values<'_>, first: usize, second: usize) -> bool {
    let [first, second] = [first, second].map(|value| values.original(value));
    first == second || values.all[first].terms.is_some() && values.all[first].terms == values.all[second].terms
}
