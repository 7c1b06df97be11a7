//! The values of one iteration of a loop, each with those that it is made from.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::Context;
use crate::program::Architecture;
use crate::program::decode::{Costly, Flow, Instruction, Memory, Operation, REGISTER_COUNT, Register, Registers, Sum};

/// The number of places. A place is a register, or a stack slot that is followed like one.
pub const PLACE_COUNT: usize = 128;
/// The value that stands for anything that is not followed. Lower numbers are what each place holds at the header.
pub const UNKNOWN: usize = PLACE_COUNT;
/// How many copies in a row are followed back to a value. Compiled code has far fewer.
const MOST_COPIES: usize = 8;
/// The widest vector. A wider access to the stack, such as `fxsave`, holds no value of the loop.
const MOST_SLOT_BYTES: u16 = 64;
/// The register of a call's first argument, on AArch64 and on x86-64.
const X0: Register = 0;
const RDI: Register = 7;

/// The value that each place holds.
pub type State = [u32; PLACE_COUNT];
/// A slot of the stack, by its base and offset.
pub type SlotKey = (Option<Register>, i64);

#[derive(Clone, Copy, PartialEq, Default)]
pub enum ValueSource {
    Header,
    #[default]
    Unknown,
    /// What a slot holds that the loop does not write.
    Slot(SlotKey),
    /// One of the value's inputs, according to the way taken.
    Join,
    /// The result of the instruction at this position.
    Instruction(usize),
    /// The base register after an access that steps it.
    WriteBack,
}

#[derive(Default)]
pub struct Value {
    pub source: ValueSource,
    /// Values always come after their inputs.
    pub inputs: Vec<usize>,
    /// The inputs with their factors, where the value is just their sum and a constant.
    pub terms: Option<(Vec<(usize, i64)>, i64)>,
    pub accumulator: Option<usize>,
    pub divisor: Option<usize>,
    /// What a call, or an instruction that fills memory, is given first.
    pub argument: Option<usize>,
    /// An access that is not to a slot of the stack.
    pub access: Option<MemoryOperand>,
    /// The places whose values at the header this value depends on.
    pub carried: Registers,
}

#[derive(Clone, Copy)]
pub struct MemoryOperand {
    pub base: Option<usize>,
    pub index: Option<usize>,
    pub memory: Memory,
}

impl Value {
    pub fn address_inputs(&self) -> impl Iterator<Item = usize> {
        self.access.iter().flat_map(|access| [access.base, access.index]).flatten()
    }

    pub fn all_inputs(&self) -> impl Iterator<Item = usize> {
        self.inputs.iter().copied().chain(self.address_inputs())
    }
}

pub struct Values<'a> {
    pub code: &'a [Instruction],
    pub all: Vec<Value>,
    /// What each place holds when the next iteration starts.
    pub next: [usize; PLACE_COUNT],
    /// The value of each of the loop's own instructions, by its position.
    pub of_position: HashMap<usize, usize>,
    /// What each place holds when a child is entered, by the child's number.
    pub before_child: HashMap<usize, State>,
    /// The slots that are places, in the order of their places.
    pub followed_slots: Vec<Memory>,
    unchanged_slots: HashMap<SlotKey, usize>,
}

/// What a loop changes, with its children.
#[derive(Default, Clone)]
pub struct Effects {
    pub registers: Registers,
    /// The words of the stack that are written, each of 4 bytes.
    pub stack: HashSet<SlotKey>,
    pub has_call: bool,
}

pub fn stack_words(memory: &Memory) -> impl Iterator<Item = SlotKey> + use<> {
    let (base, first) = (memory.base, memory.offset >> 2);
    (first..=memory.offset.saturating_add(i64::from(memory.bytes.clamp(1, MOST_SLOT_BYTES)) - 1) >> 2)
        .map(move |word| (base, word))
}

impl<'a> Values<'a> {
    /// `exits` has the blocks that leave each loop.
    pub fn of(context: &Context<'a>, current: usize, exits: &[Vec<(usize, bool)>]) -> Self {
        let (nest, graph) = (context.nest, &context.flow.graph);
        let header =
            |place: usize| Value { source: ValueSource::Header, carried: Registers(1 << place), ..Value::default() };
        let all = (0..PLACE_COUNT).map(header).chain([Value::default()]).collect();
        let (code, next) = (context.flow.code, [UNKNOWN; PLACE_COUNT]);
        let (of_position, before_child, followed_slots, unchanged_slots) = Default::default();
        let mut values = Self { code, all, next, of_position, before_child, followed_slots, unchanged_slots };
        let slots = Slots::of(context, current);
        let mut after: HashMap<usize, State> = HashMap::default();
        let found = &nest.loops[current];
        for &node in &found.nodes {
            let mut state = if node == found.header {
                std::array::from_fn(|place| place as u32)
            } else {
                let before = graph.predecessors(node).filter_map(|before| nest.node_in(Some(current), before));
                let is_child = nest.loop_of[node] != Some(current);
                values.join(before.filter(|before| !is_child || *before != node), &after, &context.effects[current])
            };
            match nest.loop_of[node].filter(|inner| *inner != current) {
                Some(child) => {
                    let effects = &context.effects[child];
                    values.before_child.insert(child, state);
                    let written = slots.places_where(|slot| stack_words(slot).any(|it| effects.stack.contains(&it)));
                    effects
                        .registers
                        .iter()
                        .chain(written)
                        .for_each(|place| state[usize::from(place)] = UNKNOWN as u32);
                    if let Some((counter, bound)) = final_equality(context, child, &exits[child]) {
                        state[usize::from(counter)] = state[usize::from(bound)];
                    }
                }
                None => graph.blocks[node].code.clone().for_each(|position| values.run(position, &mut state, &slots)),
            }
            after.insert(node, state);
        }
        let latches = found.latches.iter().filter_map(|latch| nest.node_in(Some(current), *latch));
        values.next = values.join(latches, &after, &context.effects[current]).map(|value| value as usize);
        Self { followed_slots: slots.places, ..values }
    }

    pub fn place_of_slot(&self, key: SlotKey) -> Option<usize> {
        let position = self.followed_slots.iter().position(|slot| (slot.base, slot.offset) == key)?;
        Some(usize::from(REGISTER_COUNT) + position)
    }

    fn unchanged_slot(&mut self, memory: &Memory) -> usize {
        let key = (memory.base, memory.offset);
        *self.unchanged_slots.entry(key).or_insert_with(|| {
            self.all.push(Value { source: ValueSource::Slot(key), ..Value::default() });
            self.all.len() - 1
        })
    }

    pub fn instruction(&self, value: usize) -> Option<&'a Instruction> {
        match self.all[value].source {
            ValueSource::Instruction(position) => Some(&self.code[position]),
            _ => None,
        }
    }

    /// Whether the value is its one input again.
    pub fn is_copy(&self, value: usize) -> bool {
        let Value { inputs, access, terms, .. } = &self.all[value];
        let is_move = |it: &Instruction| it.operation.is_copy();
        let is_scaled = terms.as_ref().is_some_and(|(terms, _)| terms.iter().any(|(_, factor)| *factor != 1));
        inputs.len() == 1 && access.is_none() && !is_scaled && self.instruction(value).is_some_and(is_move)
    }

    /// The value that this one is a copy of.
    pub fn original(&self, mut value: usize) -> usize {
        for _ in 0..MOST_COPIES {
            if self.is_copy(value) {
                value = self.all[value].inputs[0];
            }
        }
        value
    }

    fn add(&mut self, mut value: Value) -> u32 {
        value.carried.0 = value.all_inputs().fold(0, |carried, input| carried | self.all[input].carried.0);
        self.all.push(value);
        self.all.len() as u32 - 1
    }

    fn join(&mut self, nodes: impl Iterator<Item = usize>, after: &HashMap<usize, State>, effects: &Effects) -> State {
        // A node that has not run yet is on a cycle with another way in.
        let states: Vec<Option<&State>> = nodes.map(|node| after.get(&node)).collect();
        if let [Some(only)] = states[..] {
            return *only;
        }
        std::array::from_fn(|place| {
            if place < usize::from(REGISTER_COUNT) && !effects.registers.contains(place as Register) {
                return place as u32;
            }
            let held = |state: &Option<&State>| state.map_or(UNKNOWN, |state| state[place] as usize);
            let first = states.first().map_or(UNKNOWN, held);
            if states.iter().all(|state| held(state) == first) {
                return first as u32;
            }
            let mut inputs: Vec<usize> = states.iter().map(held).collect();
            inputs.sort_unstable();
            inputs.dedup();
            self.add(Value { source: ValueSource::Join, inputs, ..Value::default() })
        })
    }

    fn run(&mut self, position: usize, state: &mut State, slots: &Slots<'_, '_>) {
        let instruction = &self.code[position];
        if instruction.is_padding() {
            return;
        }
        let held = |register: Register| state[usize::from(register)] as usize;
        let terms = |sum: Sum| (sum.terms().map(|(it, factor)| (held(it), factor)).collect::<Vec<_>>(), sum.constant);
        let mut value = Value {
            source: ValueSource::Instruction(position),
            inputs: instruction.reads.iter().map(held).collect(),
            terms: instruction.sum.map(terms),
            accumulator: instruction.accumulator.map(held),
            divisor: instruction.divisor.map(held),
            ..Value::default()
        };
        if instruction.flow == Flow::Call || instruction.costly == Some(Costly::Fill) {
            let is_arm = slots.context.image.architecture == Some(Architecture::Aarch64);
            value.argument = Some(held(if is_arm { X0 } else { RDI }));
        }
        let (mut writes, mut lost) = (instruction.writes, Vec::new());
        match instruction.memory {
            Some(memory) if slots.context.is_stack_slot(&memory) => {
                let is_pair = instruction.operation == Operation::Move && instruction.reads.iter().count() > 1
                    || instruction.operation != Operation::Add
                        && instruction.writes.iter().count() > 1
                        && memory.bytes > 8;
                let content = match slots.find(&memory, is_pair) {
                    Slot::Unchanged if is_pair => None,
                    Slot::Unchanged => Some(self.unchanged_slot(&memory)),
                    Slot::Followed(place) => {
                        writes.0 |= u128::from(memory.stores) << place;
                        memory.loads.then(|| held(place))
                    }
                    Slot::Unknown => Some(UNKNOWN),
                };
                if let (Some(content), Some(addition)) = (content, memory.addition) {
                    let registers = value.inputs.iter().map(|&input| (input, addition.register_factor.into()));
                    let terms = registers.chain([(content, addition.memory_factor.into())]).collect();
                    value.terms = Some((terms, addition.constant.into()));
                }
                value.inputs.extend(content);
                value.divisor = value.divisor.or(content);
                if memory.stores {
                    lost.extend(slots.places_where(|slot| overlap(slot, &memory)));
                }
            }
            Some(memory) => {
                value.access =
                    Some(MemoryOperand { base: memory.base.map(held), index: memory.index.map(held), memory })
            }
            None => {}
        }
        let stepped = instruction.memory.and_then(|memory| memory.base.zip(memory.write_back)).map(|(base, sum)| {
            let inputs = sum.terms().map(|(register, _)| held(register)).collect();
            (base, Value { source: ValueSource::WriteBack, inputs, terms: Some(terms(sum)), ..Value::default() })
        });
        let id = self.add(value);
        self.of_position.insert(position, id as usize);
        let result = if instruction.flow == Flow::Call { UNKNOWN as u32 } else { id };
        lost.into_iter().for_each(|place| state[usize::from(place)] = UNKNOWN as u32);
        writes.iter().for_each(|place| state[usize::from(place)] = result);
        if let Some((base, value)) = stepped {
            state[usize::from(base)] = self.add(value);
        }
    }
}

/// A register that a loop steps, and one that it leaves alone, if it ends only when the two are equal. GCC goes on from
/// the first in the loop around it.
fn final_equality(context: &Context<'_>, child: usize, exits: &[(usize, bool)]) -> Option<(Register, Register)> {
    let &[(block, _)] = exits else { return None };
    let [.., comparison, branch] = context.flow.code_of(block) else { return None };
    let start = context.flow.code_of(context.nest.loops[child].header)[0].address;
    let goes_round = branch.branches_if_unequal && branch.target == Some(start);
    let sum = comparison.sum.filter(|_| goes_round && comparison.operation == Operation::Compare)?;
    let [Some((first, 1)), Some((second, -1))] = sum.terms else { return None };
    match [first, second].map(|register| context.effects[child].registers.contains(register)) {
        [true, false] => Some((first, second)),
        [false, true] => Some((second, first)),
        _ => None,
    }
}

enum Slot {
    Unchanged,
    Followed(Register),
    Unknown,
}

/// Gives the stack slots that the loop writes a place each, so that a spilled value is still known.
struct Slots<'c, 'a> {
    context: &'c Context<'a>,
    effects: &'c Effects,
    places: Vec<Memory>,
}

impl<'c, 'a> Slots<'c, 'a> {
    fn of(context: &'c Context<'a>, current: usize) -> Self {
        let mut slots = Self { context, effects: &context.effects[current], places: Vec::new() };
        let own = context.nest.loops[current].nodes.iter().filter(|&&node| context.nest.loop_of[node] == Some(current));
        let code = own.flat_map(|&node| context.flow.code_of(node));
        let written = code.filter_map(|it| it.memory).filter(|it| context.is_stack_slot(it) && slots.is_written(it));
        let distinct = written.unique_by(|slot| (slot.base, slot.offset));
        slots.places = distinct.take(PLACE_COUNT - usize::from(REGISTER_COUNT)).collect();
        slots
    }

    fn is_written(&self, slot: &Memory) -> bool {
        stack_words(slot).any(|word| self.effects.stack.contains(&word))
    }

    fn find(&self, memory: &Memory, is_pair: bool) -> Slot {
        if self.effects.has_call && self.context.may_have_escaped(memory) {
            return Slot::Unknown;
        }
        if !self.is_written(memory) {
            return Slot::Unchanged;
        }
        let place = self.places_where(|slot| (slot.base, slot.offset) == (memory.base, memory.offset)).next();
        place.filter(|_| !is_pair).map_or(Slot::Unknown, Slot::Followed)
    }

    fn places_where(&self, fits: impl Fn(&Memory) -> bool) -> impl Iterator<Item = Register> {
        (REGISTER_COUNT..).zip(&self.places).filter(move |(_, slot)| fits(slot)).map(|(place, _)| place)
    }
}

fn overlap(first: &Memory, second: &Memory) -> bool {
    let end = |memory: &Memory| memory.offset.saturating_add(memory.bytes.into());
    first.base == second.base && first.offset < end(second) && second.offset < end(first)
}
