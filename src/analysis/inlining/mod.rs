//! One verdict for each call site, and a summary for each callee.

mod chain;
mod observation;
pub mod raw;
mod site;
mod summary;

use foldhash::HashSet;
use rayon::prelude::*;

pub use chain::steps_to;
pub use observation::{Decision, NOTHING_TO_DO, Observation};
pub use site::{Outcome, Site};
pub use summary::CalleeSummary;

use super::Heat;
use super::survival::Survival;
use crate::index::Index;
use crate::model::{FileId, FunctionId, Lists, Location, Remark, RemarkId, Role};

/// A call that went unjudged into this many functions is taken to live on in one of them.
const CARRY_SEARCH_LIMIT: usize = 256;

pub struct Inlining {
    pub survival: Survival,
    /// By location, caller and callee.
    sites: Vec<Site>,
    /// For each function, the numbers of its sites.
    by_callee: Lists<u32>,
    by_caller: Lists<u32>,
    /// By remark.
    superseded: Vec<bool>,
}

impl Inlining {
    pub fn of(index: &Index, heat: &Heat) -> Self {
        let survival = Survival::of(index);
        let files: Vec<FileId> = index.file_ids().collect();
        let (sites, superseded): (Vec<_>, Vec<_>) =
            files.into_par_iter().map(|file| site::settle(index, heat, &survival, file)).unzip();
        let (sites, superseded) = (sites.concat(), superseded.concat());
        let order_by = |function: fn(&Site) -> FunctionId| {
            Lists::positions_by_key(index.functions().all().len(), sites.iter().map(|site| function(site).index()))
        };
        let (by_callee, by_caller) = rayon::join(|| order_by(|site| site.callee), || order_by(|site| site.caller));
        let mut inlining = Self { survival, sites, by_callee, by_caller, superseded: Vec::new() };
        inlining.carry_calls_into_callers(index);
        inlining.soften_obstacles_that_were_avoided(index);
        inlining.mark_superseded(index, superseded);
        inlining
    }

    /// When a function is inlined, LLVM judges its calls again in the new caller, except those that have no
    /// body in the unit. Such a call stays in the program though its only record is in a dropped function.
    fn carry_calls_into_callers(&mut self, index: &Index) {
        let is_carried = |site: &Site| {
            site.outcome == Outcome::Vanished
                && site.observation == Observation::NoDefinition
                && self.lives_on(site, index)
        };
        let carried: Vec<bool> = self.sites.par_iter().map(is_carried).collect();
        for (site, _) in self.sites.iter_mut().zip(carried).filter(|(_, is_carried)| *is_carried) {
            site.outcome = Outcome::Remains;
        }
    }

    fn lives_on(&self, site: &Site, index: &Index) -> bool {
        let stage = index[site.remark].provenance.stage;
        let (mut pending, mut seen, mut unjudged) = (vec![site.caller], HashSet::default(), 0);
        while let Some(function) = pending.pop() {
            for host in self.calls_to(function).filter(|call| call.outcome == Outcome::Inlined).map(|call| call.caller)
            {
                let was_judged_again = || self.at(site.location, host).iter().any(|other| other.callee == site.callee);
                if !seen.insert(host) || was_judged_again() {
                    continue;
                }
                if self.survival.is_final(host, stage) || unjudged >= CARRY_SEARCH_LIMIT {
                    return true;
                }
                pending.push(host);
                unjudged += 1;
            }
        }
        false
    }

    /// Constant arguments can steer around `setjmp` or recursion, so a callee that was inlined once is not "never".
    fn soften_obstacles_that_were_avoided(&mut self, index: &Index) {
        let mut was_inlined = vec![false; index.functions().all().len()];
        self.sites.iter().for_each(|site| was_inlined[site.callee.index()] |= site.outcome == Outcome::Inlined);
        for site in &mut self.sites {
            let is_avoidable = site.observation.facts().impact == observation::Impact::Limitation;
            if site.decision == Decision::Never && is_avoidable && was_inlined[site.callee.index()] {
                site.decision = Decision::Failure;
            }
        }
    }

    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// The calls that `caller` holds at one place.
    pub fn at(&self, location: Location, caller: FunctionId) -> &[Site] {
        let rest = &self.sites[self.sites.partition_point(|site| (site.location, site.caller) < (location, caller))..];
        &rest[..rest.partition_point(|site| (site.location, site.caller) == (location, caller))]
    }

    /// A callee that is still called at this place.
    pub fn callee_at(&self, location: Location, caller: FunctionId) -> Option<FunctionId> {
        let is_refused = |site: &&Site| site.outcome != Outcome::Inlined;
        // A call without a body keeps the record of the function that it was inlined from.
        let anywhere = || {
            let rest = &self.sites[self.sites.partition_point(|site| site.location < location)..];
            rest.iter()
                .take(8)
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

    pub fn calls_to(&self, callee: FunctionId) -> impl Iterator<Item = &Site> {
        self.by_callee.get(callee.0).iter().map(|&number| &self.sites[number as usize])
    }

    pub fn calls_in(&self, caller: FunctionId) -> impl Iterator<Item = &Site> {
        self.by_caller.get(caller.0).iter().map(|&number| &self.sites[number as usize])
    }

    /// Whether a remark is out of date: a later record overruled it, or its code is not in the program.
    pub fn is_superseded(&self, id: RemarkId) -> bool {
        self.superseded[id.index()]
    }

    fn mark_superseded(&mut self, index: &Index, overruled: Vec<RemarkId>) {
        let is_stale_miss = |remark: &Remark| {
            use Role::{LoadClobbered, LoadNotHoisted, LoopNotVectorized, LoopObstacle};
            matches!(index[remark.ty].role, LoadClobbered | LoadNotHoisted | LoopNotVectorized | LoopObstacle)
                && !self.survival.survives(remark)
        };
        self.superseded = index.remarks().iter().map(is_stale_miss).collect();
        let vanished = self.sites.iter().filter(|site| site.outcome == Outcome::Vanished).map(|site| site.remark);
        overruled.into_iter().chain(vanished).for_each(|id| self.superseded[id.index()] = true);
    }
}
