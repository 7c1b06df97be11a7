//! What is left in the code of a loop that was unrolled or replaced.
//!
//! Neither the records nor the code say where a loop ends. But each round left the same instructions, so its lines are
//! those from its first on whose instructions repeat or are packed.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::LIKELY_BODY_LINES;
use crate::analysis::code::loops::SourceLoop;
use crate::analysis::code::{Body, ScopedFrame};
use crate::analysis::facts::Facts;
use crate::analysis::library::Known;
use crate::analysis::sites::{Fate, SiteCopy, Trace};
use crate::model::{Frame, FunctionId, InlineStack, Location, Role};
use crate::program::Work;
use crate::sources::Language;

/// A packed instruction does the work of at least so many scalar ones for each 128 bits.
const LANES_PER_128_BITS: usize = 4;
/// An operation that is never packed, and is done this often, is done for each round by itself.
const FEWEST_SCALAR_ROUNDS: usize = 3;
/// An operation that stands in the code only once shows no unrolling.
const FEWEST_REPEATS: usize = 2;

/// What is left of one copy of the loop.
pub struct Remains {
    pub body: u32,
    pub scope: Option<u32>,
    pub trace: Trace,
    pub is_library_call: bool,
    pub vector_bits: Option<u16>,
    /// The samples on its lines that lie outside every machine loop.
    pub samples: Option<u64>,
}

/// An instruction, on one of the project's lines in its stack.
struct WorkOnLine {
    body: u32,
    spot: ScopedFrame,
    work: Work,
    /// In the innermost frame.
    location: Location,
}

/// Keeps each body's `work`, so that a function with many loops is decoded only once.
#[derive(Default)]
pub struct DecodedBodies(RefCell<HashMap<u32, Rc<[Work]>>>);

impl DecodedBodies {
    fn work(&self, body: Body<'_>) -> Rc<[Work]> {
        Rc::clone(self.0.borrow_mut().entry(body.id).or_insert_with(|| body.work().into()))
    }
}

/// The instructions of one function that do some work.
pub struct Instructions<'a> {
    facts: Facts<'a>,
    by_line: BTreeMap<Location, Vec<WorkOnLine>>,
    /// The lines on which its loops stand.
    loop_lines: BTreeSet<Location>,
}

impl<'a> Instructions<'a> {
    pub fn of(facts: Facts<'a>, function: FunctionId, decoded: &DecodedBodies, places_of_loops: Vec<Location>) -> Self {
        let mut by_line: BTreeMap<Location, Vec<WorkOnLine>> = BTreeMap::new();
        for body in facts.code.bodies_of(function) {
            for &work in decoded.work(body).iter() {
                let (spots, location) = (body.scoped_frames_at(work.address), body.location_at(work.address));
                let is_listed = |spot: &&ScopedFrame| {
                    facts.index.is_in_project(spot.frame.location) || spot.frame.location == location
                };
                for &spot in spots.iter().filter(is_listed) {
                    let entry = WorkOnLine { body: body.id, spot, work, location };
                    by_line.entry(spot.frame.location.whole_line()).or_default().push(entry);
                }
            }
        }
        Self { facts, by_line, loop_lines: places_of_loops.iter().map(|place| place.whole_line()).collect() }
    }

    /// One for each inlined copy of the loop that has left something.
    pub fn remains_of(&self, copy: &SiteCopy) -> Vec<Remains> {
        let Some(trace) = &copy.trace else { return Vec::new() };
        let index = self.facts.index;
        let replacement = copy.remarks.iter().find(|note| index.role(note.id) == Role::LoopBecameCall);
        let calls = replacement.map(|note| self.library_calls(index[note.id].location, note.start, trace));
        match calls.filter(|calls| !calls.is_empty()) {
            Some(calls) => calls,
            None if matches!(copy.said, Fate::Replaced | Fate::Gone) || !index.is_in_project(trace.place()) => {
                Vec::new()
            }
            None => {
                let rounds = copy.remarks.iter().find_map(|note| index.number::<usize>(&index[note.id], "UnrollCount"));
                self.unrolled(trace, rounds)
            }
        }
    }

    /// The calls of `memset` and the like that stand where the loop's `store` stood.
    fn library_calls(&self, store: Location, start: Location, trace: &Trace) -> Vec<Remains> {
        let is_library_call = |entry: &&WorkOnLine| {
            let callee = self.facts.code.body(entry.body).callee_at(entry.work.address);
            callee.is_some_and(|callee| self.facts.library.known(callee).is_some_and(Known::can_replace_loop))
        };
        // GCC tells of the call at the loop's start.
        let last = if store == start { likely_end_of_body(store) } else { store };
        let near = self.by_line.range(store.whole_line()..=last.whole_line());
        let calls =
            near.map(|(_, entries)| entries.iter().filter(is_library_call).collect_vec()).find(|it| !it.is_empty());
        let remains = |entry: &WorkOnLine| {
            let start = if start.file == store.file { start } else { entry.spot.frame.location };
            Remains { is_library_call: true, ..self.remains(&[entry], self.trace_to(entry, start, &[])) }
        };
        let mut all = calls.into_iter().flatten().map(remains).collect_vec();
        // Where a library's loop has several copies, the records tell which one this is.
        if trace.is_line_known && self.facts.index.is_in_project(trace.place()) && !trace.via().is_empty() {
            all.retain(|remains| remains.trace.place().whole_line() == trace.place().whole_line());
        }
        all
    }

    fn unrolled(&self, trace: &Trace, rounds: Option<usize>) -> Vec<Remains> {
        let (index, place) = (self.facts.index, trace.place());
        let after = (Bound::Excluded(place.whole_line()), Bound::Unbounded);
        let next_loop =
            self.loop_lines.range(after).next().filter(|next| next.file == place.file && trace.is_line_known);
        // A call that brings a loop along has all of it, but the body of Rust's `for` comes after the call of `next`.
        let end = if trace.via().is_empty() || index[place.file].language == Language::Rust {
            next_loop.map_or(u32::MAX, |next| next.line)
        } else {
            place.line.saturating_add(1)
        };
        let definition = |entry: &WorkOnLine| entry.spot.frame.function.map(|function| index[function].definition);
        // A function that starts further down is another one, or a lambda in the loop's body.
        let is_own = |entry: &&WorkOnLine| definition(entry).is_none_or(|at| at.file != place.file || at <= place);
        let is_before = |entry: &&WorkOnLine| trace.via().is_empty() && entry.spot.frame.location < place;
        let near =
            Location { line: if trace.is_line_known { end.min(likely_end_of_body(place).line) } else { end }, ..place };
        let lines_before = |end: Location| self.by_line.range(place.whole_line()..end.whole_line());
        let entries = lines_before(near).flat_map(|(_, entries)| entries).filter(is_own).filter(|it| !is_before(it));
        let first_function = entries.clone().next().map(definition);
        let copies = entries.filter(|entry| Some(definition(entry)) == first_function);

        let remains = |(body, scope): (u32, Option<u32>)| {
            let is_in_copy = |entry: &&WorkOnLine| (entry.body, entry.spot.scope) == (body, scope);
            let lines = lines_before(Location { line: end, ..place });
            let lines = lines.map(|(_, entries)| entries.iter().filter(is_in_copy).collect_vec());
            // Where the loop's line is not known, it is the first that repeats as often as the loop did.
            let fewest =
                if trace.is_line_known { FEWEST_REPEATS } else { rounds?.saturating_sub(1).max(FEWEST_REPEATS) };
            let is_skipped = |line: &Vec<&WorkOnLine>| {
                let at = line[0].spot.frame.location.whole_line();
                let is_in_other_loop = at.line != place.line && self.loop_lines.contains(&at)
                    || line.iter().any(|entry| self.is_in_vector_loop(entry));
                match trace.is_line_known {
                    true => at.line == place.line && !repeats(line, fewest),
                    false => is_in_other_loop || !repeats(line, fewest),
                }
            };
            let lines = lines.filter(|line| !line.is_empty()).skip_while(is_skipped);
            let entries = lines.take_while(|line| repeats(line, fewest)).concat();
            let first = *entries.first()?;
            let (start, via) =
                if trace.is_line_known { (place, trace.via()) } else { (first.spot.frame.location, &[][..]) };
            Some(self.remains(&entries, self.trace_to(first, start, via)))
        };
        copies.map(|entry| (entry.body, entry.spot.scope)).unique().filter_map(remains).collect()
    }

    fn is_in_vector_loop(&self, entry: &WorkOnLine) -> bool {
        let machine = self.facts.code.body(entry.body).machine;
        machine.loop_at(entry.work.address).is_some_and(|number| machine.loops[number as usize].vector_bits.is_some())
    }

    /// The calls that lead to the entry's frame, then `start` in that frame, then `via`.
    fn trace_to(&self, entry: &WorkOnLine, start: Location, via: &[Frame]) -> Trace {
        let spots = self.facts.code.body(entry.body).scoped_frames_at(entry.work.address);
        let calls = spots.iter().take_while(|spot| spot.scope != entry.spot.scope).map(|spot| spot.frame);
        let own = Frame { location: start, ..entry.spot.frame };
        Trace::new(self.facts.index, InlineStack(calls.chain([own]).chain(via.iter().copied()).collect()))
    }

    fn remains(&self, entries: &[&WorkOnLine], trace: Trace) -> Remains {
        let (body, scope): (Body<'_>, _) = (self.facts.code.body(entries[0].body), entries[0].spot.scope);
        let has_arithmetic = entries.iter().any(|entry| !entry.work.is_store);
        let work = entries.iter().filter(|entry| entry.work.is_store != has_arithmetic);
        let (packed, scalar): (Vec<u16>, Vec<u16>) =
            work.map(|entry| entry.work.packed_bits).partition(|bits| *bits > 0);
        let lanes: usize = packed.iter().map(|&bits| usize::from(bits) * LANES_PER_128_BITS / 128).sum();
        let by_kind = entries.iter().map(|entry| entry.work).filter(|it| it.is_on_data).into_group_map_by(|it| it.kind);
        let is_scalar =
            |same: &Vec<Work>| same.len() >= FEWEST_SCALAR_ROUNDS && same.iter().all(|it| it.packed_bits == 0);
        // The scalar copies beside a vector loop around it are that loop's remainder.
        let is_packed = lanes >= scalar.len() && !by_kind.values().any(is_scalar)
            || entries.iter().any(|entry| self.is_in_vector_loop(entry));
        let lines: Vec<Location> = entries.iter().map(|entry| entry.spot.frame.location.whole_line()).dedup().collect();
        let is_own = |&&(address, _): &&(u64, u64)| {
            let is_on_lines =
                |spot: &ScopedFrame| spot.scope == scope && lines.contains(&spot.frame.location.whole_line());
            body.machine.loop_at(address).is_none() && body.scoped_frames_at(address).iter().any(is_on_lines)
        };
        Remains {
            body: body.id,
            scope,
            trace,
            is_library_call: false,
            vector_bits: packed.into_iter().max().filter(|_| is_packed),
            samples: body.is_sampled().then(|| body.samples().filter(is_own).map(|(_, count)| count).sum()),
        }
    }
}

/// The width of the vector code that a scalar machine loop is only the remainder of. Where few rounds are possible, GCC
/// unrolls the vector loop, and its instructions stand beside the remainder on the same lines.
pub fn unrolled_main_loop(facts: Facts<'_>, decoded: &DecodedBodies, found: &SourceLoop) -> Option<u16> {
    let body = facts.code.body(found.body);
    let main = found.main(body);
    // A sum that keeps its order has packed work too, and is still scalar.
    let has_ordered_sum = main.facts.carried.iter().any(|value| value.is_float);
    if !found.nested.is_empty() || main.facts.packed_work > 0 || has_ordered_sum {
        return None;
    }
    let line_at = |address: u64| {
        let spot = *body.scoped_frames_at(address).get(found.stack.frames().len().checked_sub(1)?)?;
        Some((spot.scope, spot.frame.location.whole_line()))
    };
    let lines: HashSet<_> = main.work.iter().filter_map(|&address| line_at(address)).collect();
    let is_beside = |work: &&Work| {
        body.machine.loop_at(work.address) == main.parent && line_at(work.address).is_some_and(|it| lines.contains(&it))
    };
    decoded.work(body).iter().filter(|work| work.packed_bits > 0).filter(is_beside).map(|work| work.packed_bits).max()
}

fn likely_end_of_body(start: Location) -> Location {
    Location { line: start.line.saturating_add(LIKELY_BODY_LINES), ..start }
}

/// Whether one line has packed instructions, or some operation of the source at least `fewest` times.
fn repeats(line: &[&WorkOnLine], fewest: usize) -> bool {
    line.iter().any(|entry| entry.work.packed_bits > 0)
        || line.iter().counts_by(|entry| (entry.location, entry.work.kind)).into_values().any(|count| count >= fewest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_never_ends_above_its_start() {
        let start = Location { line: u32::MAX - 1, ..Location::NONE };
        assert_eq!(likely_end_of_body(start).line, u32::MAX);
    }
}
