//! One verdict for each call site, and a summary for each callee.

mod call_site;
mod in_code;
mod observation;
pub mod raw;
mod summary;

use foldhash::HashSet;
use rayon::prelude::*;

pub use call_site::{CallResult, CallSite};
pub use observation::{Decision, NOTHING_TO_DO, Observation};
pub use summary::{CalleeSummary, Extent};

use super::Evidence;
use super::sites::Fate;
use super::survival::Survival;
use super::written::Written;
use crate::index::Index;
use crate::model::{FileId, FunctionId, Lists, Location, Remark, RemarkId, Role, Stage};
use crate::support::sorted;

/// A call that went unjudged into this many functions is taken to live on in one of them.
const CARRY_SEARCH_LIMIT: usize = 256;
/// How many sites at one place are searched for a call without a body. A header's line can have one in every caller.
const MOST_SITES_AT_PLACE: usize = 8;

pub struct Inlining {
    pub survival: Survival,
    /// By location, caller and callee.
    sites: Vec<CallSite>,
    /// For each function, the numbers of its sites.
    by_callee: Lists<u32>,
    by_caller: Lists<u32>,
    /// By remark.
    superseded: Vec<bool>,
}

impl Inlining {
    pub fn of(evidence: &Evidence) -> Self {
        let Evidence { index, code, heat, .. } = evidence;
        let survival = Survival::of(index, code);
        let files: Vec<FileId> = index.file_ids().collect();
        let (sites, overruled): (Vec<_>, Vec<_>) =
            files.into_par_iter().map(|file| call_site::settle(index, heat, &survival, file)).unzip();
        let mut sites = sites.concat();
        carry_calls_into_callers(&mut sites, evidence, &survival);
        in_code::look_up(&mut sites, evidence, &survival);
        soften_obstacles_that_were_avoided(&mut sites, index);
        explain_by_attribute(&mut sites, evidence);
        let order_by = |function: fn(&CallSite) -> FunctionId| {
            Lists::positions_by_key(index.functions().all().len(), sites.iter().map(|site| function(site).index()))
        };
        let (by_callee, by_caller) = rayon::join(|| order_by(|site| site.callee), || order_by(|site| site.caller));
        let superseded = superseded_remarks(index, &sites, &survival, overruled.concat());
        Self { survival, sites, by_callee, by_caller, superseded }
    }

    pub fn sites(&self) -> &[CallSite] {
        &self.sites
    }

    /// The calls that `caller` holds at one place.
    pub fn at(&self, location: Location, caller: FunctionId) -> &[CallSite] {
        sites_at(&self.sites, location, caller)
    }

    /// A callee that is still called at this place.
    pub fn callee_at(&self, location: Location, caller: FunctionId) -> Option<FunctionId> {
        let is_refused = |site: &&CallSite| site.outcome != CallResult::Inlined;
        // A call without a body keeps the record of the function that it was inlined from.
        let anywhere = || {
            let rest = &self.sites[self.sites.partition_point(|site| site.location < location)..];
            rest.iter()
                .take(MOST_SITES_AT_PLACE)
                .filter(|site| site.location == location)
                .find(|site| site.observation == Observation::NoDefinition)
        };
        self.at(location, caller)
            .iter()
            .find(is_refused)
            .or_else(anywhere)
            .filter(|_| location.has_line())
            .map(|site| site.callee)
    }

    pub fn calls_to(&self, callee: FunctionId) -> impl Iterator<Item = &CallSite> {
        self.by_callee.get(callee.0).iter().map(|&number| &self.sites[number as usize])
    }

    pub fn calls_in(&self, caller: FunctionId) -> impl Iterator<Item = &CallSite> {
        self.by_caller.get(caller.0).iter().map(|&number| &self.sites[number as usize])
    }

    /// A call of `callee` that `caller` did not inline. The shorter of their two lists is searched.
    pub fn refusal_in(&self, caller: FunctionId, callee: FunctionId) -> Option<&CallSite> {
        let lists = [self.by_caller.get(caller.0), self.by_callee.get(callee.0)];
        let mut sites = lists.into_iter().min_by_key(|list| list.len())?.iter().map(|&it| &self.sites[it as usize]);
        sites.find(|site| (site.caller, site.callee) == (caller, callee) && site.outcome != CallResult::Inlined)
    }

    /// Whether a remark is out of date: a later record overruled it, or its code is not in the program.
    pub fn is_superseded(&self, id: RemarkId) -> bool {
        self.superseded[id.index()]
    }
}

/// ThinLTO does not import a function that is marked `noinline`, and then says only that it has no body. GCC's linker
/// says nothing.
fn explain_by_attribute(sites: &mut [CallSite], Evidence { index, sources, .. }: &Evidence) {
    let is_vague = |site: &CallSite| site.was_not_imported(index) || site.observation == Observation::RemainsUnrecorded;
    for site in sites.iter_mut().filter(|site| is_vague(site)) {
        if (Written { index, sources }).is_marked_noinline(index[site.callee].definition) {
            site.explain_by(Observation::NoInline);
        }
    }
}

fn sites_at(sites: &[CallSite], location: Location, caller: FunctionId) -> &[CallSite] {
    sorted::with_key(sites, (location, caller), |site| (site.location, site.caller))
}

/// When a function is inlined, LLVM judges its calls again in the new caller, except those that have no body in the
/// unit. Such a call stays in the program though its only record is in a dropped function.
fn carry_calls_into_callers(sites: &mut [CallSite], evidence: &Evidence, survival: &Survival) {
    let is_carried = |site: &CallSite| {
        site.outcome == CallResult::Vanished
            && site.observation == Observation::NoDefinition
            && !evidence.code.lacks(site.caller)
            && remains_in_some_host(site, sites, &evidence.index, survival)
    };
    let carried: Vec<bool> = sites.par_iter().map(is_carried).collect();
    for (site, _) in sites.iter_mut().zip(carried).filter(|(_, is_carried)| *is_carried) {
        (site.said, site.outcome) = (Fate::Remains, CallResult::Remains);
    }
}

fn remains_in_some_host(site: &CallSite, sites: &[CallSite], index: &Index, survival: &Survival) -> bool {
    let stage = site.remark.map_or(Stage::Compile, |remark| index[remark].provenance.stage);
    let (mut pending, mut seen, mut unjudged) = (vec![site.caller], HashSet::default(), 0);
    while let Some(function) = pending.pop() {
        for &host in index.tree().hosts_of(function) {
            let was_judged_again =
                || sites_at(sites, site.location, host).iter().any(|other| other.callee == site.callee);
            if !seen.insert(host) || was_judged_again() {
                continue;
            }
            if survival.is_final(host, stage) || unjudged >= CARRY_SEARCH_LIMIT {
                return true;
            }
            pending.push(host);
            unjudged += 1;
        }
    }
    false
}

/// Constant arguments can steer around `setjmp` or recursion, so a callee that was inlined once is not "never".
fn soften_obstacles_that_were_avoided(sites: &mut [CallSite], index: &Index) {
    let mut was_inlined = vec![false; index.functions().all().len()];
    sites.iter().for_each(|site| was_inlined[site.callee.index()] |= site.outcome == CallResult::Inlined);
    for site in sites {
        let is_avoidable = site.observation.facts().impact == observation::Impact::Limitation;
        if site.decision == Decision::Never && is_avoidable && was_inlined[site.callee.index()] {
            site.decision = Decision::Failure;
        }
    }
}

fn superseded_remarks(index: &Index, sites: &[CallSite], survival: &Survival, overruled: Vec<RemarkId>) -> Vec<bool> {
    let is_stale_miss = |remark: &Remark| {
        use Role::{LoadClobbered, LoadNotHoisted, LoopNotVectorized, LoopObstacle};
        matches!(index[remark.ty].role, LoadClobbered | LoadNotHoisted | LoopNotVectorized | LoopObstacle)
            && !survival.survives(remark)
    };
    let mut superseded: Vec<bool> = index.remarks().par_iter().map(is_stale_miss).collect();
    let with_remark = || sites.iter().filter_map(|site| Some((site, site.remark?)));
    let is_upheld = |(site, remark): &(&CallSite, RemarkId)| match site.outcome {
        CallResult::Inlined => index.role(*remark) == Role::CallInlined,
        CallResult::Remains => index.role(*remark) == Role::CallRefused,
        CallResult::Vanished => false,
    };
    for id in overruled.into_iter().chain(with_remark().filter(|it| !is_upheld(it)).map(|(_, remark)| remark)) {
        superseded[id.index()] = true;
    }
    // A refusal that was carried into other functions still holds there.
    for (_, remark) in with_remark().filter(is_upheld) {
        superseded[remark.index()] = false;
    }
    superseded
}
