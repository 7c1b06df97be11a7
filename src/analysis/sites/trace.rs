//! Follows a remark in a library's code back to the line of the project that brought it there.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use crate::analysis::code::Code;
use crate::analysis::facts::Facts;
use crate::index::{Expansion, Index, Way};
use crate::model::{Frame, FunctionId, InlineStack, Location, RemarkId};
use crate::sources::Language;

/// A library's line can reach one function by very many routes. Only the first so many become copies.
const MOST_ROUTES: usize = 64;
/// Bounds the size of a trace whose place fits many calls. A finding names only the first of them.
const MOST_OTHER_CALLS: usize = 4;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Trace {
    pub stack: InlineStack,
    /// The frame that the finding stands in.
    pub home: usize,
    /// The first few calls that it may belong to instead, where the records cannot tell.
    pub other_calls: Vec<Location>,
    /// Where no record tells of the inlining, only the function is known, and its first line stands in.
    pub is_line_known: bool,
}

impl Trace {
    /// The finding stands in the innermost frame that is the project's, or with none at the code itself.
    pub fn new(index: &Index, stack: InlineStack) -> Self {
        let own = stack.frames().iter().rposition(|frame| index.is_in_project(frame.location));
        let home = own.unwrap_or(stack.frames().len().saturating_sub(1));
        Self { stack, home, other_calls: Vec::new(), is_line_known: true }
    }

    pub fn place(&self) -> Location {
        self.stack.frames().get(self.home).map_or(Location::NONE, |frame| frame.location)
    }

    /// The function that the finding is written in, where the stack names it.
    pub fn home_function(&self) -> Option<FunctionId> {
        self.stack.frames().get(self.home)?.function
    }

    pub fn via(&self) -> &[Frame] {
        self.stack.frames().get(self.home + 1..).unwrap_or_default()
    }

    /// Notes that the records fit `places`, which are in order, as well.
    pub fn note_other_calls(&mut self, places: impl Iterator<Item = Location>) {
        let own = self.place();
        self.other_calls = places.filter(|place| *place != own).dedup().take(MOST_OTHER_CALLS).collect();
    }
}

/// One of the ways by which a place got into a function.
#[derive(Clone, Copy)]
pub struct Route {
    /// The innermost call on the way that the project's code makes, if any.
    pub project_call: Location,
    source: RouteSource,
}

#[derive(Clone, Copy)]
enum RouteSource {
    Records(Way),
    Code { body: u32, address: u64 },
}

/// Finds the traces of one function's remarks, and keeps what it has looked up.
pub struct Tracer<'a> {
    index: &'a Index,
    code: &'a Code,
    function: FunctionId,
    expansion: OnceCell<Expansion<'a>>,
    /// The body and address of each row of the function's line tables, by its line.
    rows: OnceCell<HashMap<Location, Vec<(u32, u64)>>>,
    routes: RefCell<HashMap<Location, Rc<[Route]>>>,
}

impl<'a> Tracer<'a> {
    pub fn new(facts: Facts<'a>, function: FunctionId) -> Self {
        let (expansion, rows, routes) = Default::default();
        Self { index: facts.index, code: facts.code, function, expansion, rows, routes }
    }

    fn expansion(&self) -> &Expansion<'a> {
        self.expansion.get_or_init(|| Expansion::of(self.index, self.function))
    }

    /// Where the function's machine code is on the line of `location`.
    pub fn rows_on_line(&self, location: Location) -> &[(u32, u64)] {
        let rows = self.rows.get_or_init(|| {
            let mut rows: HashMap<Location, Vec<(u32, u64)>> = HashMap::default();
            for body in self.code.bodies_of(self.function) {
                for address in body.row_starts(&body.machine.parts) {
                    rows.entry(body.location_at(address).whole_line()).or_default().push((body.id, address));
                }
            }
            rows
        });
        rows.get(&location.whole_line()).filter(|_| location.has_line()).map_or(&[], Vec::as_slice)
    }

    /// The routes to `location` that differ in the project's calls, in order of the innermost of those. They come
    /// from the machine code where that has the line.
    pub fn routes_to(&self, location: Location) -> Rc<[Route]> {
        let in_code = |&(body, address): &(u32, u64)| {
            let places = self
                .code
                .body(body)
                .scoped_frames_at(address)
                .into_iter()
                .rev()
                .skip(1)
                .map(|spot| spot.frame.location);
            let calls: Vec<Location> = places.filter(|call| self.index.is_in_project(*call)).collect();
            let route = Route {
                project_call: calls.first().copied().unwrap_or(Location::NONE),
                source: RouteSource::Code { body, address },
            };
            (calls, route)
        };
        let find = || {
            let mut routes: Vec<(Vec<Location>, Route)> = self.rows_on_line(location).iter().map(in_code).collect();
            routes.sort_by(|a, b| a.0.cmp(&b.0));
            routes.dedup_by(|a, b| a.0 == b.0);
            if routes.is_empty() && location.has_line() {
                let ways = self.expansion().ways_to(location).into_iter();
                return ways
                    .map(|way| Route { project_call: way.project_call, source: RouteSource::Records(way) })
                    .collect();
            }
            routes.into_iter().map(|(_, route)| route).collect()
        };
        Rc::clone(self.routes.borrow_mut().entry(location.whole_line()).or_insert_with(find))
    }

    pub fn along(&self, route: Route, location: Location) -> Trace {
        let mut stack = match route.source {
            RouteSource::Records(way) => self.expansion().stack(way, location),
            RouteSource::Code { body, address } => self.code.body(body).stack_at(address),
        };
        stack.0.last_mut().into_iter().for_each(|frame| frame.location = location);
        Trace::new(self.index, stack)
    }

    /// The one trace that a remark states, or else each that its place may have. Never empty.
    pub fn of_remark(&self, id: RemarkId) -> Vec<Trace> {
        match self.index.tree().stated_stack(self.index, id) {
            Some(stack) => vec![Trace::new(self.index, stack)],
            None => self.of_place(self.index[id].location),
        }
    }

    /// Never empty.
    pub fn of_place(&self, location: Location) -> Vec<Trace> {
        let routes = self.routes_to(location);
        if routes.is_empty() {
            return vec![self.without_route(location)];
        }
        routes.iter().take(MOST_ROUTES).map(|&route| self.along(route, location)).collect()
    }

    /// The trace of a place that no route leads to, as when rustc inlines before LLVM runs and leaves no record.
    pub fn without_route(&self, location: Location) -> Trace {
        let (index, own) = (self.index, Frame { function: None, location });
        let definition = index[self.function].definition;
        let is_only_clue = index.is_in_project(definition) || (definition.has_line() && !location.has_line());
        if index.is_in_project(location) || !is_only_clue {
            return Trace::new(index, InlineStack(vec![own]));
        }
        let frames = [Frame { function: Some(self.function), location: definition }, own];
        let stack = InlineStack(frames.into_iter().filter(|frame| frame.location.has_line()).collect());
        Trace { is_line_known: false, ..Trace::new(index, stack) }
    }
}

impl<'a> Facts<'a> {
    /// Whether a remark at `location` in `function` may belong on another line, in the project's code.
    pub fn may_move(&self, location: Location, function: FunctionId) -> bool {
        self.holds_project_code[function.index()] && self.index[location.file].is_external()
    }

    /// Runs `work` on the items of each function, on all threads. The results are in order of function.
    pub fn for_each_function<Item: Send + Sync, Result: Send>(
        &self,
        mut items: Vec<Item>,
        function_of: impl Fn(&Item) -> FunctionId + Sync,
        work: impl Fn(&Tracer<'a>, &[Item]) -> Vec<Result> + Sync,
    ) -> Vec<Result> {
        items.par_sort_by_key(&function_of);
        let work_on = |items: &[Item]| work(&Tracer::new(*self, function_of(&items[0])), items);
        items.par_chunk_by(|a, b| function_of(a) == function_of(b)).flat_map_iter(work_on).collect()
    }
}

pub fn functions_with_project_code(index: &Index) -> Vec<bool> {
    // GCC gives most functions no definition.
    let may_be_own = |function: FunctionId| !index[index[function].definition.file].is_external();
    let mut holds: Vec<bool> = index.functions().ids().map(may_be_own).collect();
    let mut pending: Vec<FunctionId> =
        index.functions().ids().filter(|&function| index.is_in_project(index[function].definition)).collect();
    while let Some(function) = pending.pop() {
        for &host in index.tree().hosts_of(function) {
            if !std::mem::replace(&mut holds[host.index()], true) {
                pending.push(host);
            }
        }
    }
    holds
}

/// rustc puts every loop in the iterator that drives it, so all of a program's loops share a few lines of its library.
pub fn is_driven_by_rust_library(index: &Index, start: Location, function: FunctionId) -> bool {
    let file = &index[start.file];
    file.is_external() && file.language == Language::Rust && index.is_in_project(index[function].definition)
}
