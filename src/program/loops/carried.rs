//! What a loop hands from one round to the next, in registers and in memory.

use foldhash::HashMap;

use super::describe::Round;
use super::linear::Linear;
use super::shapes::Step;
use super::values::{PLACE_COUNT, ValueSource};
use super::{Carried, CarriedKind};
use crate::program::decode::{FLAGS, Flow, Instruction, Operation, STACK_POINTER};

/// So many addresses that a loop both loads and stores are followed. Each takes a pass over its values.
const MOST_IN_MEMORY: usize = 32;

/// The values on the way from what a round is handed to what it hands on.
struct Chain<'r, 'a> {
    round: &'r Round<'a>,
    start: usize,
    end: usize,
    contains: Vec<bool>,
    /// The values of the chain that compute something, each with its instruction.
    links: Vec<(usize, &'a Instruction)>,
    /// The instructions outside the chain that use its running value.
    users: Vec<&'a Instruction>,
    /// A store of the running value to a fixed address.
    store: Option<u64>,
}

pub fn of(round: &Round<'_>) -> Vec<Carried> {
    let Round { values, shapes, linears } = round;
    let read = values.all.iter().skip(PLACE_COUNT).fold(0, |places, value| places | value.carried.0);
    let mut all = Vec::new();
    for place in (0..PLACE_COUNT).filter(|place| ![FLAGS, STACK_POINTER].contains(&(*place as u8))) {
        match shapes.all[place].step {
            Step::By(0) => {}
            Step::Irregular => {
                let is_read = read >> place & 1 == 1;
                all.extend(is_read.then(|| Chain::of(round, place, values.next[place]).carried()).flatten());
            }
            _ => {
                let (is_float, is_packed, takes_data, store) = Default::default();
                all.push(Carried { address: None, kind: CarriedKind::Counter, is_float, is_packed, takes_data, store });
            }
        }
    }
    let (mut loads, mut followed): (HashMap<Linear, usize>, usize) = Default::default();
    for (id, value) in values.all.iter().enumerate() {
        let Some(access) = value.access.filter(|it| shapes.is_stored(id) && shapes.address(it).is_fixed()) else {
            continue;
        };
        if access.memory.loads && values.instruction(id).is_some_and(|it| it.operation != Operation::Atomic) {
            loads.entry(linears.address(&access)).or_insert(id);
        }
        if access.memory.stores
            && followed < MOST_IN_MEMORY
            && let Some(load) = loads.remove(&linears.address(&access))
        {
            followed += 1;
            let chain = Chain { store: values.instruction(id).map(|it| it.address), ..Chain::of(round, load, id) };
            all.extend(chain.carried().filter(|_| chain.contains[load]));
        }
    }
    all
}

impl<'r, 'a> Chain<'r, 'a> {
    fn of(round: &'r Round<'a>, start: usize, end: usize) -> Self {
        let Round { values, shapes, .. } = round;
        let mut is_derived = vec![false; values.all.len()];
        for (id, value) in values.all.iter().enumerate().skip(start) {
            is_derived[id] = id == start || value.all_inputs().any(|input| is_derived[input]);
        }
        let contains = vec![false; values.all.len()];
        let mut chain = Self { round, start, end, contains, links: Vec::new(), users: Vec::new(), store: None };
        chain.contains[end] = is_derived[end];
        for (id, value) in values.all.iter().enumerate().rev().filter(|(id, _)| is_derived[*id]) {
            let is_plain_load = id == start && values.instruction(id).is_some_and(|it| it.operation == Operation::Move);
            let instruction = values.instruction(id).filter(|_| !values.is_copy(id) && !is_plain_load);
            if chain.contains[id] {
                value.all_inputs().for_each(|input| chain.contains[input] |= is_derived[input]);
                chain.links.extend(instruction.map(|instruction| (id, instruction)));
            } else if let Some(instruction) = instruction {
                let is_kept = value.access.is_some_and(|it| it.memory.stores && shapes.address(&it).is_fixed());
                match instruction.operation {
                    Operation::Move if is_kept => chain.store = Some(instruction.address),
                    Operation::Move if value.access.is_none() => {}
                    _ => chain.users.push(instruction),
                }
            }
        }
        chain.links.reverse();
        chain
    }

    fn carried(&self) -> Option<Carried> {
        let first = self.links.iter().map(|(_, link)| *link).find(|link| !is_selection(link));
        let (kind, shown_by) = if let Some(load) = self.chased_load() {
            (CarriedKind::Link, Some(load))
        } else if let Some(comparison) = self.extreme() {
            (CarriedKind::Extreme, Some(comparison))
        } else if let Some(first) = first {
            let kind = match self.operation() {
                Some(Operation::Add) if self.grows_evenly() => CarriedKind::Counter,
                Some(Operation::Bitwise) if self.users.is_empty() => CarriedKind::Bits,
                Some(_) if self.users.is_empty() => CarriedKind::Sum,
                _ => CarriedKind::Recurrence,
            };
            (kind, Some(first))
        } else if let Some(user) = self.users.last() {
            (if self.contains[self.start] { CarriedKind::State } else { CarriedKind::Previous }, Some(*user))
        } else if self.is_chosen() {
            (CarriedKind::Chosen, None)
        } else {
            return None;
        };
        Some(Carried {
            address: shown_by.map(|it| it.address),
            kind,
            is_float: shown_by.is_some_and(|it| it.is_float),
            is_packed: self.links.iter().any(|(_, link)| link.packed_bits > 0 && !is_selection(link)),
            takes_data: self.round.shapes.all[self.end].is_loaded,
            store: self.store,
        })
    }

    /// Whether some way replaces the value with a counter's. A register that is merely dead on some way fails this.
    fn is_chosen(&self) -> bool {
        let Round { values, shapes, .. } = self.round;
        let members = values.all.iter().enumerate().filter(|(id, _)| self.contains[*id]);
        members.flat_map(|(_, value)| &value.inputs).any(|&it| !self.contains[it] && shapes.all[it].is_induction())
    }

    /// Whether each round adds something that does not change.
    fn grows_evenly(&self) -> bool {
        let Round { values, shapes, .. } = self.round;
        let mut members = values.all.iter().enumerate().filter(|(id, _)| self.contains[*id]);
        members.all(|(id, value)| {
            let has_fixed_operand = value.access.is_none_or(|it| shapes.address(&it).is_fixed());
            let is_fixed = |&input: &usize| self.contains[input] || shapes.all[input].is_fixed();
            id == self.start && id < PLACE_COUNT
                || value.source != ValueSource::Join && has_fixed_operand && value.inputs.iter().all(is_fixed)
        })
    }

    /// A load of a whole pointer, from an address that is such a pointer plus an offset.
    fn chased_load(&self) -> Option<&'a Instruction> {
        let values = &self.round.values;
        let keeps_pointer = |it: &Instruction| {
            matches!(it.operation, Operation::Move | Operation::Select | Operation::Add | Operation::Address)
                && !it.is_narrow
        };
        self.links.iter().find_map(|&(id, link)| {
            let access = values.all[id].access.filter(|access| access.memory.loads)?;
            let base = values.original(access.base.filter(|base| self.contains[*base])?);
            let is_pointer = link.operation == Operation::Move && access.memory.bytes == 8 && !link.is_float;
            (is_pointer && values.instruction(base).is_none_or(keeps_pointer)).then_some(link)
        })
    }

    /// The comparison of a value that is only ever replaced by one that it was compared with.
    fn extreme(&self) -> Option<&'a Instruction> {
        let decides = |it: &Instruction| matches!(it.operation, Operation::MinMax | Operation::Compare);
        // The same comparison may also choose a position.
        let follows = |it: &Instruction| decides(it) || it.flow == Flow::Branch || it.operation == Operation::Select;
        let links = || self.links.iter().map(|(_, link)| *link);
        let is_plain = links().all(|link| decides(link) || is_selection(link)) && self.contains[self.start];
        // With a branch, the comparison is not an input of the value that it chooses.
        let comparison = links().chain(self.users.iter().copied()).find(|it| decides(it));
        let takes_loaded_values = self.round.shapes.all[self.end].is_loaded;
        comparison.filter(|_| is_plain && takes_loaded_values && self.users.iter().all(|user| follows(user)))
    }

    /// The one associative operation that all the links are, if they are.
    fn operation(&self) -> Option<Operation> {
        let mut kinds =
            self.links.iter().filter(|(_, link)| !is_selection(link)).map(|&(id, link)| self.fold(id, link));
        let first = kinds.next()??;
        kinds.all(|kind| kind == Some(first)).then_some(first)
    }

    fn fold(&self, id: usize, link: &Instruction) -> Option<Operation> {
        let value = &self.round.values.all[id];
        // The instruction that starts a chain in memory has the running value as its operand there.
        let in_memory = (id == self.start).then_some(id);
        let mut running = value.inputs.iter().copied().filter(|input| self.contains[*input]).chain(in_memory);
        let only = running.next().filter(|_| running.next().is_none())?;
        if value.address_inputs().any(|input| self.contains[input]) {
            return None;
        }
        let factors = value.terms.iter().flat_map(|(terms, _)| terms).filter(|(input, _)| *input == only);
        let is_scaled = value.terms.is_some() && !factors.map(|(_, factor)| *factor).eq([1]);
        let is_squared = link.is_float && value.inputs.len() == 1 && link.memory.is_none();
        match link.operation {
            Operation::Compare | Operation::MinMax if !link.is_float => Some(Operation::MinMax),
            _ if is_scaled || is_squared => None,
            Operation::Add | Operation::Address => Some(Operation::Add),
            Operation::MultiplyAdd => (value.accumulator.unwrap_or(id) == only).then_some(Operation::Add),
            Operation::Multiply | Operation::Bitwise => Some(link.operation),
            _ => None,
        }
    }
}

/// Without a blend instruction, floating-point code chooses with masks.
fn is_selection(instruction: &Instruction) -> bool {
    match instruction.operation {
        Operation::Select => true,
        Operation::Move => !instruction.loads(),
        Operation::Bitwise => instruction.packed_bits > 0,
        _ => false,
    }
}
