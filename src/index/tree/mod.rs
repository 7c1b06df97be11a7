//! The inline tree: what was inlined into each function, and through which calls.
//!
//! LLVM inlines from the leaves up, so a function's tree is its own inlined calls with each callee's tree below.
//! [`Expansion`] spells that out for one function.

mod bodies;
mod chain;
mod expansion;

use rayon::prelude::*;

pub use expansion::{Expansion, Way};

use super::Index;
use crate::model::{Frame, FunctionId, InlineStack, Lists, Location, RemarkId, Role, Text};
use crate::support::sorted;
use crate::support::symbols::could_be_named;
use bodies::Bodies;
use chain::Chain;

/// A call that was inlined into some function.
#[derive(Debug, Clone, Copy)]
pub struct InlinedCall {
    /// Where it is written, which may be in another function that was inlined before.
    pub location: Location,
    pub callee: FunctionId,
    pub remark: RemarkId,
    /// The call's list in `ways`.
    way: u32,
}

#[derive(Default)]
pub struct InlineTree {
    /// By the function that holds them, then by place.
    calls: Lists<InlinedCall>,
    /// The frames from that function down to a call. The first list is empty, and serves the calls in its own text.
    ways: Lists<Frame>,
    /// For each function, those that it was inlined into.
    hosts: Lists<FunctionId>,
    pub(super) bodies: Bodies,
}

impl InlineTree {
    pub(super) fn of(index: &Index) -> Self {
        let call = |number: u32| {
            let (id, remark) = (RemarkId(number), &index[RemarkId(number)]);
            let callee = (index.role(id) == Role::CallInlined).then(|| index.arg(remark, Text::CALLEE))??;
            let callee = index.function_in(remark, callee)?;
            Some((remark.function, InlinedCall { location: remark.location, callee, remark: id, way: 0 }))
        };
        // Remarks are in order of place, and grouping keeps that order.
        let calls: Vec<_> = (0..index.remarks().len() as u32).into_par_iter().filter_map(call).collect();
        let count = index.functions().all().len();
        let (hosts, by_host) = rayon::join(
            || Lists::grouped(count, &calls, |(host, call)| (call.callee.index(), *host)),
            || Lists::grouped(count, &calls, |(host, call)| (host.index(), *call)),
        );
        drop(calls);
        let mut tree = Self { calls: by_host, hosts, ..Self::default() };
        tree.follow_chains(index);
        tree
    }

    fn follow_chains(&mut self, index: &Index) {
        let follow = |(position, call): (usize, &InlinedCall)| {
            let chain = Chain::of(index, call.remark);
            chain.is_nested().then(|| (position, chain.resolve(index, self), chain.start_of_innermost(call.location)))
        };
        let nested: Vec<_> = self.calls.items().par_iter().enumerate().filter_map(follow).collect();
        let mut starts: Vec<Location> = index.functions().all().iter().map(|function| function.definition).collect();
        self.ways.push([]);
        for (position, stack, start) in nested {
            // A function that the front end inlined, or that was deleted early, has no definition on record.
            let innermost = stack.frames().last().and_then(|frame| frame.function);
            if let Some(function) = innermost.filter(|function| !starts[function.index()].has_line()) {
                starts[function.index()] = start;
            }
            self.calls.items_mut()[position].way = self.ways.push(stack.0);
        }
        let own_calls = index.functions().ids().flat_map(|function| {
            let calls = self.calls_in(function).iter().filter(|call| call.way == 0);
            calls.map(move |call| Frame { function: Some(function), location: call.location })
        });
        let known_places = own_calls.chain(self.ways.items().iter().copied());
        self.bodies = Bodies::new(index, starts, known_places);
    }

    /// In order of place. Functions that only the machine code names have none.
    pub fn calls_in(&self, host: FunctionId) -> &[InlinedCall] {
        self.calls.get_or_empty(host.0)
    }

    pub fn calls_at(&self, host: FunctionId, location: Location) -> &[InlinedCall] {
        sorted::with_key(self.calls_in(host), location, |call| call.location)
    }

    /// The functions that `callee` was inlined straight into, once for each call.
    pub fn hosts_of(&self, callee: FunctionId) -> &[FunctionId] {
        self.hosts.get_or_empty(callee.0)
    }

    /// The frames from `host` down to one of its calls.
    pub fn way_to(&self, host: FunctionId, call: &InlinedCall) -> InlineStack {
        match self.ways.get(call.way) {
            [] => InlineStack(vec![Frame { function: Some(host), location: call.location }]),
            frames => InlineStack(frames.to_vec()),
        }
    }

    /// The function that was inlined at `location` into one of `hosts`. With line tables alone, clang's chains and
    /// its DWARF give only a short `name`, such as `accumulate<float *, float>`.
    pub fn callee_at(
        &self,
        index: &Index,
        location: Location,
        hosts: impl Iterator<Item = FunctionId>,
        name: &str,
    ) -> Option<FunctionId> {
        let mut callees = hosts.flat_map(|host| self.calls_at(host, location)).map(|call| call.callee);
        callees.find(|&callee| could_be_named(index.symbol(callee), name))
    }

    /// The stack of a remark that states its own, as GCC's do.
    pub fn stated_stack(&self, index: &Index, id: RemarkId) -> Option<InlineStack> {
        let chain = Chain::of(index, id);
        (chain.is_nested() || index.type_of(id).states_stack).then(|| chain.resolve(index, self))
    }

    /// The last function that starts at or above `location`, though it be a lambda.
    pub fn innermost_around(&self, location: Location) -> Option<FunctionId> {
        let (mut nested, outer) = self.bodies.above(location);
        nested.next().or(outer).map(|body| body.function)
    }

    /// The function whose text holds `location`. For a place in a lambda or closure, it is the function around that.
    pub fn owner_of(&self, location: Location) -> Option<FunctionId> {
        let (mut nested, outer) = self.bodies.above(location);
        outer.or_else(|| nested.next()).map(|body| body.function)
    }
}
