//! All that is known about one loop: its remarks, the facts of its machine code, and the flags of its unit.

use itertools::Itertools;

use super::FEWEST_SAMPLES_TO_TELL;
use super::reloads::RecordedReloads;
use crate::analysis::code::Body;
use crate::analysis::code::loops::SourceLoop;
use crate::analysis::compilers::Toolchain;
use crate::analysis::facts::Facts;
use crate::analysis::inlining::{CallResult, Observation};
use crate::analysis::library::{CheckKind, Known};
use crate::analysis::reasons::Compiler;
use crate::analysis::sites::{LoopNote, SiteCopy, Trace, failures, is_driven_by_rust_library, trace_of_check};
use crate::analysis::written::Written;
use crate::model::{Detail, Frame, FunctionId, Location, Role};
use crate::program::{Access, Costly, LoopFacts, MachineLoop, Stride, Test};

/// The functions that were inlined into a loop are looked for among so many of its instructions.
const MOST_INSTRUCTIONS_SEARCHED: usize = 400;
/// From this version on, `-O2` vectorizes with the cost model `very-cheap`.
const FIRST_GCC_WITH_CHEAPEST_MODEL: u32 = 12;
/// From this version on, that model allows a scalar remainder.
const FIRST_GCC_WITH_CHEAP_REMAINDER: u32 = 15;

#[derive(Clone, Copy)]
pub struct LoopCode<'a> {
    pub body: Body<'a>,
    pub found: &'a SourceLoop,
    pub main: &'a MachineLoop,
}

pub struct LoopCall {
    pub address: Option<u64>,
    pub callee: Option<FunctionId>,
    pub known: Option<Known>,
    /// The function, such as `push_back`, on whose way to more room the call is.
    pub growth: Option<FunctionId>,
    pub is_indirect: bool,
    pub is_in_each_round: bool,
    pub trace: Trace,
}

pub struct LoopCheck {
    pub kind: CheckKind,
    pub place: Location,
}

pub struct LoopClues<'a> {
    pub facts: Facts<'a>,
    pub written: Written<'a>,
    reloads: &'a RecordedReloads,
    trace: Trace,
    /// Where the loop's remarks stand.
    start: Location,
    pub function: FunctionId,
    pub code: Option<LoopCode<'a>>,
    pub toolchain: Toolchain,
    /// What the vectorizer said, each with its remark.
    details: Vec<(Detail, &'a LoopNote)>,
    pub was_vectorized: bool,
    pub calls: Vec<LoopCall>,
    pub checks: Vec<LoopCheck>,
    /// The branches that only lead to a check's failure, or to the rare call of a math function.
    guards: Vec<u64>,
    /// The library's functions that were inlined into the loop, each with the project's line that brought it.
    inlined: Vec<(Known, Frame)>,
    /// A Rust iterator that hides the number of iterations.
    pub iterator: Option<Known>,
}

/// LLVM speaks of inline assembly as a call, so only the place of its remark tells the two apart.
fn is_asm(facts: Facts<'_>, written: Written<'_>, location: Location) -> bool {
    facts.library.of_frame(Frame { function: None, location }) == Some(Known::InlineAsm) || written.has_asm(location)
}

fn is_fallback(callee: Option<Known>) -> bool {
    matches!(callee, Some(Known::SetsErrno | Known::Complex))
}

pub fn is_fixed_store(access: &Access) -> bool {
    access.stores && access.stride == Stride::Fixed
}

impl<'a> LoopClues<'a> {
    pub fn of(facts: Facts<'a>, reloads: &'a RecordedReloads, copy: &'a SiteCopy) -> Self {
        let (index, function) = (facts.index, copy.host);
        let code = facts.loops.of_seen(copy.seen).map(|found| {
            let body = facts.code.body(found.body);
            LoopCode { body, found, main: found.main(body) }
        });
        let (written, mut details) = (facts.written(), Vec::new());
        let has_fixed_store = code.is_some_and(|code| code.main.facts.accesses.iter().any(is_fixed_store));
        for note in &copy.remarks {
            let (remark, detail) = (&index[note.id], index.type_of(note.id).detail);
            let stated = index.args(remark).filter_map(|arg| Detail::of_clue(&index[arg.key]));
            let stated = stated.filter(|_| index.role(note.id).is_vectorizer_verdict());
            let own = match detail {
                Detail::Dependence => Detail::of_dependence(&index.message(remark), has_fixed_store),
                Detail::Call if is_asm(facts, written, remark.location) => Detail::InlineAsm,
                _ => detail,
            };
            details.extend(stated.chain([own]).map(|detail| (detail, note)));
        }
        details.retain(|(detail, _)| !matches!(detail, Detail::None | Detail::VectorizationRequested));
        let trace = copy.trace.as_deref().cloned().unwrap_or_else(|| Trace::new(index, Default::default()));
        let has = |role: Role| copy.remarks.iter().any(|note| index.role(note.id) == role);
        let mut clues = Self {
            facts,
            written,
            reloads,
            start: copy.remarks.first().map_or(Location::NONE, |note| note.start),
            function,
            code,
            toolchain: facts.compilers.toolchain(index, facts.code, function, trace.place()),
            trace,
            details,
            was_vectorized: has(Role::LoopVectorized) && !has(Role::LoopNotVectorized),
            calls: Vec::new(),
            checks: Vec::new(),
            guards: Vec::new(),
            inlined: Vec::new(),
            iterator: None,
        };
        match code {
            Some(code) => clues.read_code(code),
            None => clues.read_records(),
        }
        clues.iterator = clues.find_iterator();
        clues
    }

    fn read_code(&mut self, LoopCode { body, found, main }: LoopCode<'_>) {
        let facts = self.facts;
        // A scalar loop can be several machine loops, each with some of its calls. Beside vector code, those hardly run.
        let parts = &found.parts[..if main.vector_bits.is_some() { 1 } else { found.parts.len() }];
        let is_own = |address: u64| parts.iter().any(|part| body.machine.loop_at(address) == Some(part.machine_loop));
        let is_in_main = |address: u64| body.machine.loop_at(address) == Some(parts[0].machine_loop);
        for (call, callee) in body.calls() {
            // GCC can leave the loop for the rare call of `sqrt`, and go on in a copy that has a stack frame.
            let known = || callee.and_then(|callee| facts.library.known(callee));
            let is_led_to = call.guards.iter().any(|&guard| is_own(guard)) && is_fallback(known());
            if !is_own(call.address) && !is_led_to {
                continue;
            }
            let is_in_each_round = main.calls_in_each_round.binary_search(&call.address).is_ok();
            let called = self.call(callee, Trace::new(facts.index, body.stack_at(call.address)));
            if is_fallback(called.known) || called.growth.is_some() {
                self.guards.extend(&call.guards);
            }
            self.calls.push(LoopCall {
                address: Some(call.address),
                is_indirect: callee.is_none(),
                is_in_each_round,
                ..called
            });
        }
        for (kind, failure, guards) in failures(facts, body) {
            if let Some(guard) = guards.iter().copied().chain([failure]).find(|&it| is_in_main(it)) {
                self.guards.extend(guards);
                let place = trace_of_check(facts, body, failure, guard, guards.len() > 1).place();
                self.checks.push(LoopCheck { kind, place });
            }
        }
        self.guards.sort_unstable();
        let stacks = main.work.iter().take(MOST_INSTRUCTIONS_SEARCHED).map(|&address| body.stack_at(address));
        for trace in stacks.dedup().map(|stack| Trace::new(facts.index, stack)).collect_vec() {
            self.add_inlined(&trace);
        }
    }

    fn read_records(&mut self) {
        let index = self.facts.index;
        for &(_, note) in self.details.iter().filter(|(detail, _)| *detail == Detail::Call) {
            let (callee, trace) =
                (self.facts.inlining.callee_at(index[note.id].location, self.function), note.trace.as_ref());
            self.calls.push(self.call(callee, trace.unwrap_or(&self.trace).clone()));
        }
        self.checks.extend(self.recorded_bounds_check().map(|place| LoopCheck { kind: CheckKind::Bounds, place }));
        self.add_inlined(&self.trace.clone());
    }

    fn call(&self, callee: Option<FunctionId>, trace: Trace) -> LoopCall {
        let known = |function: FunctionId| self.facts.library.known(function);
        let inlined = trace.stack.frames().iter().filter_map(|frame| frame.function);
        let growth = inlined.chain(callee).find(|&function| known(function) == Some(Known::Growth));
        let (address, is_indirect, is_in_each_round) = Default::default();
        LoopCall { address, callee, known: callee.and_then(known), growth, is_indirect, is_in_each_round, trace }
    }

    fn add_inlined(&mut self, trace: &Trace) {
        for &frame in trace.via() {
            let known = self.facts.library.of_frame(frame).filter(|&known| self.inlined(known).is_none());
            self.inlined.extend(known.map(|known| (known, Frame { location: trace.place(), ..frame })));
        }
    }

    fn find_iterator(&self) -> Option<Known> {
        let is_counted = match self.code {
            Some(code) => code.main.exits.len() == 1 && code.main.exits[0].test.is_count() && self.is_analysed(),
            None => self.is_analysed(),
        };
        let iterators = [Known::JoinedIterator, Known::InclusiveRange, Known::UnevenChunks];
        let by_code = iterators.into_iter().find(|&known| self.inlined(known).is_some());
        let is_rust = self.toolchain.is_rust() && self.trace.is_line_known;
        by_code.or_else(|| self.written.iterator(self.place()).filter(|_| is_rust)).filter(|_| !is_counted)
    }

    /// The loop's own line in the project.
    pub fn place(&self) -> Location {
        self.trace.place()
    }

    pub fn place_at(&self, address: u64) -> Location {
        self.code.map_or(Location::NONE, |code| Trace::new(self.facts.index, code.body.stack_at(address)).place())
    }

    // What the compiler said.

    pub fn has(&self, wanted: Detail) -> bool {
        self.has_any(&[wanted])
    }

    pub fn has_any(&self, wanted: &[Detail]) -> bool {
        self.details.iter().any(|(detail, _)| wanted.contains(detail))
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

    /// Whether the vectorizer understood the loop's counter, exits and carried values. Each of these remarks comes only after that.
    pub fn is_analysed(&self) -> bool {
        self.was_vectorized || self.has_any(&[Detail::NotBeneficial, Detail::CheapCostModel, Detail::FloatOrder])
    }

    pub fn is_too_slow(&self) -> bool {
        self.has_any(&[Detail::NotBeneficial, Detail::NoInstruction])
    }

    pub fn has_unknown_addresses(&self) -> bool {
        self.has_any(&[Detail::UnknownBounds, Detail::UnprovenIndependence])
    }

    /// clang reports a loop whose pragma switches vectorization off as one that is not worth it.
    pub fn has_disabling_pragma(&self) -> bool {
        (self.has(Detail::NotBeneficial) || !self.has_reasons())
            && self.written.has_disabling_pragma(self.trace.stack.innermost())
    }

    /// Whether the crate as one unit has this call too. The twin's vector loop is then another loop.
    pub fn is_refused_in_twin(&self, callee: FunctionId) -> bool {
        let site = self.facts.inlining.refusal_in(self.function, callee);
        site.is_some_and(|site| site.remark.is_some() && site.observation != Observation::InlinedInTwin)
    }

    // What the flags allow.

    pub fn is_gcc(&self) -> bool {
        self.toolchain.compiler == Compiler::Gcc
    }

    /// LLVM assumes that floating-point arithmetic does not trap.
    pub fn heeds_traps(&self) -> bool {
        self.is_gcc() && !self.toolchain.settings.ignores_traps
    }

    pub fn has_cheapest_model(&self) -> bool {
        let settings = self.toolchain.settings;
        self.is_gcc()
            && settings.level == Some('2')
            && !settings.has_cost_model
            && !settings.platform.is_before(FIRST_GCC_WITH_CHEAPEST_MODEL)
    }

    /// Whether the cheapest cost model forbids the remainder that a loop of unknown length needs.
    pub fn exceeds_cheapest_model(&self) -> bool {
        let has_constant_length = |main: &MachineLoop| main.exits.iter().any(|it| it.test == Test::CountToConstant);
        self.has_cheapest_model()
            && self.toolchain.settings.platform.is_before(FIRST_GCC_WITH_CHEAP_REMAINDER)
            && self.code.is_some_and(|code| !has_constant_length(code.main))
    }

    // What the code shows.

    /// Whether loops are nested in this one. Those that a joining iterator makes on the loop's own line do not count.
    pub fn holds_loops(&self) -> bool {
        let Some(code) = self.code else { return self.has(Detail::NotInnermost) };
        let is_of_body = |&inner: &u32| {
            let place = self.facts.loops.all()[inner as usize].place(self.facts.index);
            self.iterator != Some(Known::JoinedIterator) || place.whole_line() != self.place().whole_line()
        };
        code.found.nested.iter().any(is_of_body)
    }

    /// Whether a profile shows more time in the loop's own body than in all the loops inside it.
    pub fn is_busier_than_nested(&self) -> bool {
        let Some(LoopCode { found, .. }) = self.code else { return false };
        let (all, mut pending, mut in_nested) = (self.facts.loops.all(), found.nested.clone(), 0);
        while let Some(inner) = pending.pop().map(|position| &all[position as usize]) {
            in_nested += inner.samples.unwrap_or(0);
            pending.extend(&inner.nested);
        }
        found.samples.is_some_and(|own| own >= FEWEST_SAMPLES_TO_TELL && own > in_nested)
    }

    /// The facts of the main loop, then of the other parts of its width. A remainder can show what unrolling hides in
    /// the main loop, but beside vector code it hardly runs.
    pub fn facts_of_parts(&self) -> impl Iterator<Item = &'a LoopFacts> {
        let alike = |code: LoopCode<'a>| {
            code.found.machine_loops(code.body).filter(move |part| part.vector_bits == code.main.vector_bits)
        };
        self.code.into_iter().flat_map(alike).map(|machine| &machine.facts)
    }

    pub fn place_of_access(&self, fits: &dyn Fn(&Access) -> bool) -> Option<Location> {
        let access = self.facts_of_parts().flat_map(|facts| &facts.accesses).find(|access| fits(access))?;
        Some(self.place_at(access.address))
    }

    pub fn costly(&self, wanted: Costly) -> impl Iterator<Item = u64> {
        let all = self.facts_of_parts().flat_map(|facts| &facts.costly);
        all.filter(move |(costly, _)| *costly == wanted).map(|(_, address)| *address)
    }

    pub fn has_fixed_argument(&self, address: u64) -> bool {
        self.facts_of_parts().any(|facts| facts.with_fixed_argument.binary_search(&address).is_ok())
    }

    pub fn is_guard(&self, branch: u64) -> bool {
        self.guards.binary_search(&branch).is_ok()
    }

    pub fn inlined(&self, wanted: Known) -> Option<Frame> {
        self.inlined.iter().find(|(known, _)| *known == wanted).map(|(_, frame)| *frame)
    }

    /// Whether an instruction does the work of an iterator or a row of bits, which is an obstacle by its own name.
    pub fn is_of_iterator(&self, address: u64) -> bool {
        let is_at_start = |at: Location| !at.has_line() || at.whole_line() == self.place().whole_line();
        (self.iterator.is_some() || self.inlined(Known::PackedBits).is_some()) && is_at_start(self.place_at(address))
    }

    /// Whether the loop calls something that may read or write any memory.
    pub fn has_opaque_call(&self) -> bool {
        use Known::*;
        let is_arithmetic = |known: Known| {
            matches!(
                known,
                SetsErrno
                    | Math
                    | VectorMath
                    | Rounding
                    | MinMax
                    | BitCount
                    | HalfFloat
                    | Complex
                    | WideDivision
                    | Check(_)
            )
        };
        self.calls.iter().any(|call| !call.known.is_some_and(is_arithmetic))
    }

    /// Whether all its calls are those that an instruction such as a square root falls back on.
    pub fn has_only_fallback_calls(&self) -> bool {
        self.calls.iter().all(|call| is_fallback(call.known))
    }

    /// Whether a call on this line stands for a loop of the source, other than this one.
    pub fn is_loop_at(&self, at: Location) -> bool {
        self.written.has_loop_keyword(at) && at.line.saturating_sub(1) > self.place().line
    }

    // What the records alone make likely.

    /// Without code, a pointer that is loaded again cannot be told from any other value that is.
    pub fn may_reload_pointer(&self) -> bool {
        self.code.is_none() && self.reloads.has_load_near(self.start, self.function)
    }

    /// If the records show that the bound is reloaded: the store that may change it, or nowhere.
    pub fn recorded_bound(&self) -> Option<Location> {
        let is_uncountable = self.has_any(&[Detail::Uncountable, Detail::EarlyExit]);
        self.reloads.bound_of(self.facts.index, self.start, self.function).filter(|_| is_uncountable)
    }

    /// A bounds check where a Rust loop is said to start, or anywhere in the function of one that its library drives.
    fn recorded_bounds_check(&self) -> Option<Location> {
        let (index, start) = (self.facts.index, self.start);
        if !self.toolchain.is_rust() || !self.has_any(&[Detail::Uncountable, Detail::EarlyExit, Detail::SeveralExits]) {
            return None;
        }
        let is_driven = is_driven_by_rust_library(index, start, self.function);
        let is_in_loop = |at: Location| at == start || (is_driven && at.file == index[self.function].definition.file);
        let mut calls = self.facts.inlining.calls_in(self.function).filter(|site| site.outcome == CallResult::Remains);
        let is_check = |callee: FunctionId| self.facts.library.known(callee) == Some(Known::Check(CheckKind::Bounds));
        calls.find(|site| is_in_loop(site.location) && is_check(site.callee)).map(|site| site.location)
    }
}
