//! All that is known about one scalar loop, from its remarks and from its machine code.

use itertools::Itertools;

use super::reloads::Reloads;
use crate::analysis::code::Body;
use crate::analysis::code::loops::SourceLoop;
use crate::analysis::compilers::Toolchain;
use crate::analysis::facts::Facts;
use crate::analysis::inlining::Outcome;
use crate::analysis::library::{CheckKind, Known};
use crate::analysis::sites::{LoopNote, SiteCopy, Trace, is_driven_by_rust_library};
use crate::model::{Detail, FunctionId, Location, Role};
use crate::program::{LoopFacts, MachineLoop};
use crate::sources::{Language, SourceText};

#[derive(Clone, Copy)]
pub struct LoopCode<'a> {
    pub body: Body<'a>,
    pub found: &'a SourceLoop,
    pub main: &'a MachineLoop,
}

pub struct LoopCall {
    pub callee: Option<FunctionId>,
    pub is_indirect: bool,
    pub trace: Trace,
}

pub struct Clues<'a, 'b> {
    pub facts: Facts<'a>,
    reloads: &'b Reloads,
    trace: Trace,
    /// Where its remarks stand.
    start: Location,
    pub function: FunctionId,
    pub code: Option<LoopCode<'a>>,
    pub toolchain: Toolchain,
    /// What the vectorizer said, each with its remark.
    details: Vec<(Detail, &'b LoopNote)>,
    pub was_vectorized: bool,
    pub calls: Vec<LoopCall>,
}

impl<'a, 'b> Clues<'a, 'b> {
    pub fn of(facts: Facts<'a>, reloads: &'b Reloads, copy: &'b SiteCopy) -> Self {
        let (index, function) = (facts.index, copy.host);
        let code = copy.seen.loop_number().map(|number| {
            let found = &facts.loops.all()[number as usize];
            let body = facts.code.body(found.body);
            LoopCode { body, found, main: found.main(body) }
        });
        let mut details = Vec::new();
        for note in &copy.remarks {
            let stated = index.args(&index[note.id]).filter_map(|arg| Detail::of_clue(&index[arg.key]));
            let stated = stated.filter(|_| index.role(note.id).is_vectorizer_verdict());
            details.extend(stated.chain([index.type_of(note.id).detail]).map(|detail| (detail, note)));
        }
        details.retain(|(detail, _)| !matches!(detail, Detail::None | Detail::VectorizationRequested));
        let trace = copy.trace.as_deref().cloned().unwrap_or_else(|| Trace::new(index, Default::default()));
        let toolchain = facts.compilers.toolchain(index, facts.code, function, trace.place());
        let has = |role: Role| copy.remarks.iter().any(|note| index.role(note.id) == role);
        let was_vectorized = has(Role::LoopVectorized) && !has(Role::LoopNotVectorized);
        let (start, calls) = (copy.remarks.first().map_or(Location::NONE, |note| note.start), Vec::new());
        let mut clues =
            Self { facts, reloads, trace, start, function, code, toolchain, details, was_vectorized, calls };
        clues.calls = code.map_or_else(|| clues.recorded_calls(), |code| clues.calls_in_code(code));
        clues
    }

    fn calls_in_code(&self, code: LoopCode<'_>) -> Vec<LoopCall> {
        let calls = code
            .body
            .calls()
            .filter(|(call, _)| code.body.machine.loop_at(call.address) == Some(code.found.parts[0].machine_loop));
        let trace = |address: u64| Trace::new(self.facts.index, code.body.stack_at(address));
        calls
            .map(|(call, callee)| LoopCall { callee, is_indirect: callee.is_none(), trace: trace(call.address) })
            .collect()
    }

    fn recorded_calls(&self) -> Vec<LoopCall> {
        let call = |&(_, note): &(Detail, &LoopNote)| {
            let callee = self.facts.inlining.callee_at(self.facts.index[note.id].location, self.function);
            LoopCall { callee, is_indirect: false, trace: note.trace.as_ref().unwrap_or(&self.trace).clone() }
        };
        self.details.iter().filter(|(detail, _)| *detail == Detail::Call).map(call).collect()
    }

    pub fn has(&self, wanted: Detail) -> bool {
        self.details.iter().any(|(detail, _)| *detail == wanted)
    }

    pub fn has_reasons(&self) -> bool {
        !self.details.is_empty()
    }

    /// The project's line for a reason of this kind; nowhere, if the reason is about the whole loop.
    pub fn place_of(&self, wanted: Detail) -> Option<Location> {
        let &(_, note) = self.details.iter().find(|(detail, _)| *detail == wanted)?;
        let is_own_place = |trace: &&Trace| self.facts.index[note.id].location != self.start && trace.is_line_known;
        Some(note.trace.as_ref().filter(is_own_place).map_or(Location::NONE, Trace::place))
    }

    pub fn place_at(&self, address: u64) -> Location {
        self.code.map_or(Location::NONE, |code| Trace::new(self.facts.index, code.body.stack_at(address)).place())
    }

    /// The place of the instruction that shows a fact. Unrolling can hide from the main loop what its remainder shows.
    pub fn fact(&self, fact: fn(&LoopFacts) -> Option<u64>) -> Option<Location> {
        let code = self.code?;
        code.found
            .machine_loops(code.body)
            .find_map(|machine| fact(&machine.facts))
            .map(|address| self.place_at(address))
    }

    /// The functions that the loop's branches, or without code its own remarks, were inlined from.
    pub fn inlined_functions(&self) -> Vec<FunctionId> {
        let Some(code) = self.code else {
            return self.trace.via().iter().filter_map(|frame| frame.function).collect();
        };
        let depth = code.found.stack.frames().len() - 1;
        let spots =
            code.main.work.iter().take(400).flat_map(|&address| code.body.spots_at(address).into_iter().skip(depth));
        spots.filter_map(|spot| spot.frame.function).unique().collect()
    }

    /// Whether the loop reads its bound, or the pointer that it indexes, again because its stores may change that.
    pub fn is_bound_reloaded(&self) -> bool {
        let Some(LoopCode { main, .. }) = self.code else { return self.recorded_bound().is_some() };
        let is_base_reloaded =
            !main.invariant_loads.is_empty() && self.has_unknown_addresses() && main.facts.indirect_load.is_none();
        !main.facts.stores.is_empty() && (main.exits.iter().any(|exit| exit.tests_reloaded_bound) || is_base_reloaded)
    }

    pub fn has_unknown_addresses(&self) -> bool {
        self.has(Detail::UnknownBounds) || self.has(Detail::UnprovenIndependence)
    }

    /// Without code, a pointer that is loaded again cannot be told from any other value that is.
    pub fn may_reload_pointer(&self) -> bool {
        self.code.is_none() && self.reloads.has_load_near(self.start, self.function)
    }

    /// A recurrence in the loop's body, as opposed to the state of the library's iterator that drives it.
    pub fn recurrence_in_body(&self) -> Option<Location> {
        let LoopCode { body, main, found } = self.code?;
        let (header, index) = (self.trace.place().whole_line(), self.facts.index);
        let is_in_body = |at: &Location| at.has_line() && index.is_in_project(*at) && at.whole_line() != header;
        let has_line = |address: &&u64| body.location_at(**address).has_line() && found.nested.is_empty();
        main.facts.recurrences.iter().filter(has_line).map(|&address| self.place_at(address)).find(is_in_body)
    }

    /// What a Rust `for` loop runs over, as it is written. Bare line tables do not name the iterator's type.
    pub fn written_iterator(&self) -> Option<&str> {
        let place = self.trace.place();
        let is_rust = self.toolchain.language == Language::Rust && self.trace.is_line_known;
        let line = self.source_of(place).filter(|_| is_rust)?.line(place.line)?;
        let (_, rest) = line.trim_start().strip_prefix("for ")?.split_once(" in ")?;
        rest.split('{').next()
    }

    fn source_of(&self, place: Location) -> Option<&SourceText> {
        self.facts.sources[place.file.index()].as_ref().filter(|_| self.facts.index.is_in_project(place))
    }

    fn recorded_bound(&self) -> Option<Location> {
        let is_uncountable = self.has(Detail::Uncountable) || self.has(Detail::EarlyExit);
        self.reloads.bound_of(self.facts.index, self.start, self.function).filter(|_| is_uncountable)
    }

    pub fn aliasing_store(&self) -> Location {
        match self.code {
            Some(code) => code.main.facts.stores.first().map_or(Location::NONE, |&store| self.place_at(store)),
            None => self.recorded_bound().unwrap_or(Location::NONE),
        }
    }

    /// Without code: a bounds check where a Rust loop is said to start, or anywhere in the function of one that its
    /// library drives.
    pub fn recorded_bounds_check(&self) -> Option<Location> {
        let (index, start) = (self.facts.index, self.start);
        let has_second_exit =
            [Detail::Uncountable, Detail::EarlyExit, Detail::SeveralExits].iter().any(|&detail| self.has(detail));
        if index[start.file].language != Language::Rust || !has_second_exit {
            return None;
        }
        let is_driven = is_driven_by_rust_library(index, start, self.function);
        let is_in_loop = |at: Location| at == start || (is_driven && at.file == index[self.function].definition.file);
        let mut calls =
            self.facts.inlining.calls_in(self.function).take(1000).filter(|site| site.outcome == Outcome::Remains);
        let is_check = |callee: FunctionId| self.facts.library.known(callee) == Some(Known::Check(CheckKind::Bounds));
        calls.find(|site| is_in_loop(site.location) && is_check(site.callee)).map(|site| site.location)
    }

    /// clang reports a loop whose pragma switches vectorization off as one that is not worth it.
    pub fn has_disabling_pragma(&self) -> bool {
        const WORDS: [&str; 3] = ["vectorize(disable)", "vectorize_width(1)", "GCC novector"];
        let start = self.trace.stack.innermost();
        if !self.has(Detail::NotBeneficial) && self.has_reasons() {
            return false;
        }
        let Some(source) = self.source_of(start) else { return false };
        let above =
            (1..start.line).rev().map_while(|line| source.line(line).filter(|text| text.trim_start().starts_with('#')));
        above.chain(source.line(start.line)).any(|text| WORDS.iter().any(|word| text.contains(word)))
    }
}
