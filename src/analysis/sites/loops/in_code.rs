//! The loops of a function that has machine code: those that the code has, and what it has in the place of the others.

use std::cell::LazyCell;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::recorded::LoopRemark;
use super::remains::{DecodedBodies, Instructions, Remains, unrolled_main_loop};
use super::{LIKELY_BODY_LINES, is_within, note, said};
use crate::analysis::code::loops::{SourceLoop, names_keyword};
use crate::analysis::facts::Facts;
use crate::analysis::sites::verdict::{Surroundings, seen_without_loop};
use crate::analysis::sites::{Fate, LoopNote, Seen, SiteCopy, Tracer};
use crate::model::{Detail, FunctionId, Location, Role};
use crate::program::MachineLoop;
use crate::support::sorted;

#[derive(Default)]
pub struct FunctionLoops {
    pub copies: Vec<SiteCopy>,
    /// Each loop that was removed in another function, and whose remains came here with that function.
    pub inlined_from: Vec<(FunctionId, Location)>,
}

struct FunctionWithCode<'a> {
    facts: Facts<'a>,
    function: FunctionId,
    tracer: Tracer<'a>,
    decoded: DecodedBodies,
    loops: Vec<(u32, &'a SourceLoop)>,
}

/// `remarks` are those of `function` and of its clones, in order of start. `said` has each function's copies as the
/// records alone tell them.
pub fn copies(
    facts: Facts<'_>,
    function: FunctionId,
    remarks: &[LoopRemark],
    said: &HashMap<FunctionId, Vec<SiteCopy>>,
) -> FunctionLoops {
    let (index, code) = (facts.index, facts.code);
    let loops: Vec<_> = code.bodies_of(function).flat_map(|body| facts.loops.in_body(body.id)).collect();
    let host = FunctionWithCode {
        facts,
        function,
        tracer: Tracer::new(facts, function),
        decoded: DecodedBodies::default(),
        loops,
    };
    let starts = host.loops.iter().filter_map(|(_, found)| found.recorded_start).counts();
    let of_machine_loop = |&(number, found): &(u32, &SourceLoop)| {
        let recorded = found.recorded_start.map_or(&[][..], |start| sorted::with_key(remarks, start, |it| it.start));
        host.copy_of(number, found, recorded, found.recorded_start.is_some_and(|start| starts[&start] > 1))
    };
    let mut found =
        FunctionLoops { copies: host.loops.iter().map(of_machine_loop).collect(), inlined_from: Vec::new() };

    let places: HashSet<Location> = found.copies.iter().map(SiteCopy::place).collect();
    let lines: HashSet<Location> = places.iter().map(|place| place.whole_line()).collect();
    let inlined = code.bodies_of(function).flat_map(|body| body.inlined_copies().map(|copy| copy.callee).collect_vec());
    // LLVM removes a loop before it inlines the function around it. GCC tells of each copy by itself.
    let is_removed_early = |copy: &&SiteCopy| {
        matches!(copy.said, Fate::Unrolled | Fate::Replaced) && !index.type_of(copy.remarks[0].id).states_stack
    };
    let earlier = inlined.unique().filter(|callee| *callee != function).filter_map(|callee| said.get(&callee));
    let (own, earlier) = (&said[&function], earlier.flatten().filter(is_removed_early).collect_vec());
    let all_places = places.iter().copied().chain(own.iter().chain(earlier.iter().copied()).map(SiteCopy::place));
    let instructions = LazyCell::new(|| Instructions::of(facts, function, &host.decoded, all_places.collect()));

    let mut told: HashSet<(Location, u32, Option<u32>)> = HashSet::default();
    for copy in own {
        let (start, is_removed) =
            (copy.remarks[0].start, matches!(copy.said, Fate::Unrolled | Fate::Replaced | Fate::Gone));
        let is_line_known = copy.trace.as_ref().is_some_and(|trace| trace.is_line_known);
        // Only clang gives a loop the very place that its machine loop gets.
        let names_keyword = names_keyword(index, copy.remarks[0].id, start);
        let has_machine_loop = if names_keyword && start == copy.place() {
            // An interpreter's dispatch has no keyword, so it is told at one of its handlers.
            places.contains(&start) || !is_removed && host.loops_at(start).any(|it| !it.dispatches.is_empty())
        } else {
            lines.contains(&copy.place().whole_line())
                || !is_removed && !names_keyword && host.loops_at(start).next().is_some()
        };
        // GCC unrolls the first rounds of a vector loop as if they were a loop of their own.
        let is_peeled = copy.remarks.iter().all(|note| index.type_of(note.id).detail == Detail::UnrolledLate)
            && host.loops_at(start).any(|it| it.vector_bits.is_some());
        if has_machine_loop
            || is_peeled
            || !is_removed && (starts.contains_key(&start) || !is_line_known && !host.loops.is_empty())
        {
            continue;
        }
        if code.was_merged(copy.host) {
            found.copies.push(host.copy_of_twin(copy, own));
            continue;
        }
        let mut remains = instructions.remains_of(copy);
        if remains.is_empty() && (is_line_known || host.loops.is_empty()) {
            found.copies.push(host.without_loop(copy, None));
        }
        remains.retain(|it| told.insert((it.trace.place(), it.body, it.scope)));
        found.copies.extend(remains.into_iter().map(|remains| host.without_loop(copy, Some(remains))));
    }
    for copy in earlier.iter().filter(|copy| !lines.contains(&copy.place().whole_line())) {
        for remains in instructions.remains_of(copy) {
            found.inlined_from.push((code.original(copy.host), copy.place()));
            if told.insert((remains.trace.place(), remains.body, remains.scope)) {
                found.copies.push(host.without_loop(copy, Some(remains)));
            }
        }
    }
    found
}

impl FunctionWithCode<'_> {
    /// `recorded` are the remarks at the loop's start. `is_shared`: other copies have the same start.
    fn copy_of(&self, number: u32, found: &SourceLoop, recorded: &[LoopRemark], is_shared: bool) -> SiteCopy {
        let (index, vector_bits) = (self.facts.index, found.vector_bits());
        let trace = found.trace(index);
        let own = if is_shared { self.own_remarks(found, recorded) } else { recorded.to_vec() };
        let remarks: Vec<LoopNote> = own.iter().map(|&remark| note(self.facts, &self.tracer, remark, &trace)).collect();
        let fates = said::fates(index, &own, false);
        let agreeing = fates.iter().find(|fate| fate.is_vector() == vector_bits.is_some());
        let said = agreeing.or(fates.first()).copied().unwrap_or(Fate::Unknown);
        let is_gccs_vector =
            said.is_vector() && vector_bits.is_none() && self.facts.code.body(found.body).is_from_gcc();
        let seen = match is_gccs_vector.then(|| unrolled_main_loop(self.facts, &self.decoded, found)).flatten() {
            Some(bits) => Seen::Unrolled { vector_bits: Some(bits) },
            None => Seen::Loop { number, vector_bits },
        };
        let copy = SiteCopy::new(found.function, Some(trace), said, seen);
        SiteCopy { samples: found.samples, remarks, ..copy }
    }

    /// The remarks in `recorded` that are about this copy.
    fn own_remarks(&self, found: &SourceLoop, recorded: &[LoopRemark]) -> Vec<LoopRemark> {
        let (index, is_vector) = (self.facts.index, found.vector_bits().is_some());
        let verdict = if is_vector { Role::LoopVectorized } else { Role::LoopNotVectorized };
        let has_agreeing_verdict = recorded.iter().any(|remark| index.role(remark.id) == verdict);
        let is_in_loop = |&(body, address): &(u32, u64)| {
            body == found.body && found.parts.iter().flat_map(|part| &part.ranges).any(|range| range.contains(&address))
        };
        let is_own =
            |&LoopRemark { id, start, .. }: &LoopRemark| match (index.role(id), index.tree().stated_stack(index, id)) {
                (Role::LoopObstacle, _) if is_vector => false,
                (Role::LoopObstacle, _) => {
                    let rows = self.tracer.rows_on_line(index[id].location);
                    index[id].location == start || rows.is_empty() || rows.iter().any(is_in_loop)
                }
                (_, Some(stack)) => is_within(&stack, &found.stack),
                (role @ (Role::LoopVectorized | Role::LoopNotVectorized), _) => {
                    role == verdict || !has_agreeing_verdict
                }
                _ => true,
            };
        recorded.iter().copied().filter(is_own).collect()
    }

    /// A merged function has the lines of the one that was kept, so its loops are that one's, in the same order.
    fn copy_of_twin(&self, copy: &SiteCopy, all: &[SiteCopy]) -> SiteCopy {
        let starts_in =
            |host: FunctionId| all.iter().filter(move |it| it.host == host).map(|it| it.remarks[0].start).dedup();
        let position = starts_in(copy.host).position(|start| start == copy.remarks[0].start);
        let start = position.and_then(|position| starts_in(self.function).nth(position));
        match self.loops.iter().find(|(_, found)| start.is_some() && found.recorded_start == start) {
            Some(&(number, found)) => {
                SiteCopy { seen: Seen::Loop { number, vector_bits: found.vector_bits() }, ..copy.clone() }
            }
            None => copy.clone(),
        }
    }

    /// The innermost machine loop of each piece of the line's code.
    fn loops_at(&self, line: Location) -> impl Iterator<Item = &MachineLoop> {
        self.tracer.rows_on_line(line).iter().filter_map(|&(body, address)| {
            let machine = self.facts.code.body(body).machine;
            Some(&machine.loops[machine.loop_at(address)? as usize])
        })
    }

    fn without_loop(&self, copy: &SiteCopy, remains: Option<Remains>) -> SiteCopy {
        let (index, start) = (self.facts.index, copy.remarks[0].start);
        // `do` and `for (;;)` have no code of their own.
        let mut lines =
            (start.line..start.line.saturating_add(LIKELY_BODY_LINES)).map(|line| Location { line, ..start });
        let may_be_in_loop = match lines.find(|line| !self.tracer.rows_on_line(*line).is_empty()) {
            Some(line) => self.loops_at(line).next().is_some(),
            None => self.loops.iter().any(|(_, found)| found.recorded_start.is_none() && found.nested.is_empty()),
        };
        let removals = [Role::LoopRemovedByUnrolling, Role::LoopBecameCall, Role::LoopDeleted];
        let around = Surroundings {
            unread: self.facts.code.bodies_of(self.function).find_map(|body| body.machine.unread),
            was_removed: copy.remarks.iter().any(|note| removals.contains(&index.role(note.id))),
            may_be_in_loop,
            has_library_call: remains.as_ref().is_some_and(|remains| remains.is_library_call),
            remains: remains.as_ref().map(|remains| remains.vector_bits),
        };
        let copy = SiteCopy { seen: seen_without_loop(copy.said, around), ..copy.clone() };
        match remains.filter(|_| !matches!(copy.seen, Seen::Unmatched(_))) {
            Some(Remains { body, trace, samples, .. }) => {
                SiteCopy { host: self.facts.code.body(body).function, trace: Some(Box::new(trace)), samples, ..copy }
            }
            None => copy,
        }
    }
}
