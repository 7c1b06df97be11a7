//! What the machine code shows of each call of the records, and the calls that only it has.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::{CallResult, CallSite, Observation};
use crate::analysis::Evidence;
use crate::analysis::code::{Body, Code};
use crate::analysis::sites::{Fate, Obscured, Seen};
use crate::analysis::survival::Survival;
use crate::index::Index;
use crate::model::{FunctionId, Location};
use crate::program::Unread;
use crate::support::sorted;
use crate::support::symbols::base_symbol;

/// A direct call in the machine code.
struct MachineCall<'a> {
    body: Body<'a>,
    address: u64,
    location: Location,
    /// The function that the callee is, or is a clone of.
    callee: FunctionId,
    is_clone: bool,
    is_claimed: bool,
}

/// `sites` are in order of place, and stay so.
pub fn look_up(sites: &mut Vec<CallSite>, evidence: &Evidence, survival: &Survival) {
    let (index, code) = (&evidence.index, &evidence.code);
    if code.is_empty() {
        return;
    }
    let mut by_caller: HashMap<FunctionId, Vec<usize>> =
        code.bodies().map(|body| (code.original(body.function), Vec::new())).collect();
    for (number, site) in sites.iter().enumerate() {
        if let Some(numbers) = by_caller.get_mut(&code.original(site.caller)) {
            numbers.push(number);
        }
    }
    let judge = |(&caller, numbers): (&FunctionId, &Vec<usize>)| {
        let mut own: Vec<CallSite> = numbers.iter().map(|&number| sites[number].clone()).collect();
        let mut calls = machine_calls(code, caller);
        let inlined: HashSet<(Location, FunctionId)> = code
            .bodies_of(caller)
            .flat_map(|body| body.inlined_copies())
            .map(|copy| (copy.call, code.original(copy.callee)))
            .collect();
        let is_unread = code.has_undecoded_bytes(caller);
        for site in &mut own {
            let seen = look_up_site(index, code, site, &mut calls, &inlined);
            site.see(if is_unread && seen == Seen::Absent {
                Seen::Unmatched(Obscured::Unread(Unread::Bytes))
            } else {
                seen
            });
        }
        let added = UnrecordedCallFinder { index, code, survival, all_sites: sites, own: &own }.sites(caller, &calls);
        own.extend(added);
        own
    };
    let judged: Vec<CallSite> = by_caller.par_iter().flat_map_iter(judge).collect();
    sites.retain(|site| !code.has(site.caller));
    sites.iter_mut().filter(|site| code.lacks(site.caller)).for_each(|site| site.see(Seen::Absent));
    sites.extend(judged);
    sites.par_sort_by_key(|site| (site.location, site.caller, site.callee));
}

/// In order of callee, then place.
fn machine_calls(code: &Code, caller: FunctionId) -> Vec<MachineCall<'_>> {
    let mut calls = Vec::new();
    for body in code.bodies_of(caller) {
        for (call, callee) in body.calls() {
            let (Some(symbol), Some(callee)) = (&call.callee, callee) else { continue };
            let (address, is_clone) = (call.address, symbol.contains(".part.") || symbol.contains(".cold."));
            let (location, callee) = (body.location_at(address), code.original(callee));
            calls.push(MachineCall { body, address, location, callee, is_clone, is_claimed: false });
        }
    }
    calls.sort_by_key(|call| (call.callee, call.location));
    calls
}

/// Claims the site's calls, and gives it a new explanation where they contradict its remark.
fn look_up_site(
    index: &Index,
    code: &Code,
    site: &mut CallSite,
    calls: &mut [MachineCall<'_>],
    inlined: &HashSet<(Location, FunctionId)>,
) -> Seen {
    let (callee, at) = (code.original(site.callee), site.location);
    // GCC's messages name a function that it has no body for only readably, so its calls are known by their line.
    if !index.has_linker_symbol(site.callee) {
        let here = calls.iter_mut().filter(|call| call.location.whole_line() == at.whole_line());
        here.for_each(|call| call.is_claimed |= site.outcome == CallResult::Remains);
        return Seen::NoCode;
    }
    let start = calls.partition_point(|call| call.callee < callee);
    let count = calls[start..].partition_point(|call| call.callee == callee);
    let calls = &mut calls[start..start + count];

    let is_exact = |call: &MachineCall<'_>| call.location == at && at.has_line() && !call.is_clone;
    let is_part_from_here = |call: &MachineCall<'_>| {
        call.is_clone
            && at.has_line()
            && call.body.scoped_frames_at(call.address).iter().any(|spot| spot.frame.location == at)
    };
    let was_refused = site.outcome != CallResult::Inlined;
    let is_on_line = |call: &MachineCall<'_>| was_refused && call.location.whole_line() == at.whole_line();
    let mut found = None;
    for call in calls.iter_mut().filter(|call| is_exact(call) || is_on_line(call) || is_part_from_here(call)) {
        call.is_claimed = true;
        found = found.max(Some(!call.is_clone));
    }
    // Compilers merge equal calls into one. LLVM gives that call no line, and GCC the line of one of them.
    let may_be_merged = |call: &MachineCall<'_>| {
        !call.location.has_line() || !at.has_line() || call.body.is_from_gcc() || code.was_merged(site.caller)
    };
    let (seen, explanation) = match (found, site.said) {
        (Some(false), Fate::Inlined) => (Seen::Call, Some(Observation::PartRemains)),
        (Some(true), Fate::Inlined) if site.remark.is_some_and(|id| index.is_of_twin(id)) => {
            (Seen::Call, Some(Observation::InlinedInTwin))
        }
        (Some(true), Fate::Inlined) => (Seen::Call, Some(Observation::RemainsUnrecorded)),
        (Some(_), _) if site.observation == Observation::Considered => {
            (Seen::Call, Some(Observation::RemainsUnrecorded))
        }
        (Some(_), _) => (Seen::Call, None),
        (None, _) if was_refused && inlined.contains(&(at, callee)) => {
            (Seen::InlinedBody, Some(Observation::InlinedUnrecorded))
        }
        (None, Fate::Remains) if calls.iter().any(may_be_merged) => (Seen::Call, None),
        (None, _) => (Seen::Absent, None),
    };
    if let Some(observation) = explanation {
        site.explain_by(observation);
    }
    seen
}

/// Finds the calls and inlined copies in one function's code that its own remarks do not tell of.
struct UnrecordedCallFinder<'a> {
    index: &'a Index,
    code: &'a Code,
    survival: &'a Survival,
    all_sites: &'a [CallSite],
    own: &'a [CallSite],
}

impl UnrecordedCallFinder<'_> {
    /// The sites of all callers at one place.
    fn sites_at(&self, location: Location) -> &[CallSite] {
        sorted::with_key(self.all_sites, location, |site| site.location)
    }

    fn sites(&self, caller: FunctionId, calls: &[MachineCall<'_>]) -> Vec<CallSite> {
        let (index, code) = (self.index, self.code);
        let remaining: HashSet<FunctionId> = self
            .own
            .iter()
            .filter(|site| site.outcome == CallResult::Remains)
            .map(|site| code.original(site.callee))
            .collect();
        let mut added = Vec::new();
        for call in calls.iter().filter(|call| !call.is_claimed) {
            let is_own_part = call.is_clone && call.callee == caller;
            if is_own_part || (!call.location.has_line() && remaining.contains(&call.callee)) {
                continue;
            }
            // LLVM does not judge a call without a body again when it inlines the function around it.
            let is_refusal = |site: &&CallSite| {
                code.original(site.callee) == call.callee
                    && site.outcome != CallResult::Inlined
                    && site.observation != Observation::Considered
            };
            if let Some(earlier) = self.sites_at(call.location).iter().find(is_refusal) {
                added.push(earlier.carried_to(call.body.function));
            } else if self.survival.was_compiled(call.callee) || code.has(call.callee) {
                let spots = call.body.scoped_frames_at(call.address);
                let location =
                    spots.iter().map(|spot| spot.frame.location).rfind(|at| at.has_line()).unwrap_or(call.location);
                let observation = if call.is_clone { Observation::PartRemains } else { Observation::RemainsUnrecorded };
                added.push(CallSite::in_code(location, call.body.function, call.callee, observation));
            }
        }
        for body in code.bodies_of(caller) {
            for copy in body.inlined_copies().filter(|copy| index.is_in_project(index[copy.callee].definition)) {
                let is_recorded = |site: &CallSite| {
                    index[site.callee].definition == index[copy.callee].definition
                        || base_symbol(index.symbol(site.callee)) == index.symbol(copy.callee)
                };
                let is_told =
                    |site: &&CallSite| site.outcome == CallResult::Inlined || code.original(site.caller) == caller;
                if index.is_in_project(copy.call) && !self.sites_at(copy.call).iter().filter(is_told).any(is_recorded) {
                    added.push(CallSite::in_code(
                        copy.call,
                        body.function,
                        copy.callee,
                        Observation::InlinedUnrecorded,
                    ));
                }
            }
        }
        added.sort_by_key(|site| (site.location, site.caller, site.callee, site.outcome == CallResult::Inlined));
        added.dedup_by_key(|site| (site.location, site.caller, site.callee));
        added
    }
}
