//! How one function fared at all its call sites.

use std::cmp::Reverse;

use super::{CallResult, CallSite, Observation};
use crate::analysis::View;
use crate::analysis::code::Copies;
use crate::model::{FunctionId, named_enum};

named_enum! {
    /// How far a function was inlined.
    Extent {
        BodyDropped = "inlined everywhere, body dropped",
        CopyEmitted = "inlined everywhere, a copy is still emitted",
        Everywhere = "inlined everywhere",
        CallsRemain = "calls remain",
        NoCalls = "no call to it is recorded",
        Unrecorded = "inlined without a remark",
    }
}

pub struct CalleeSummary<'a> {
    pub callee: FunctionId,
    /// The shown sites: calls that remain first, hottest first.
    pub sites: Vec<&'a CallSite>,
    pub inlined: usize,
    pub not_inlined: usize,
    pub emitted: Option<bool>,
    /// Present where debug information was read.
    pub copies: Option<Copies>,
}

impl<'a> CalleeSummary<'a> {
    /// The counts are of all sites, whatever the filter shows.
    pub fn of(view: &'a View<'a>, callee: FunctionId) -> Self {
        let inlining = &view.inlining;
        let mut sites: Vec<&CallSite> =
            inlining.calls_to(callee).filter(|site| site.outcome != CallResult::Vanished).collect();
        let inlined = sites.iter().filter(|site| site.outcome == CallResult::Inlined).count();
        let not_inlined = sites.len() - inlined;
        sites.retain(|site| view.shows_site(site));
        sites.sort_by_key(|site| (site.outcome == CallResult::Inlined, Reverse(site.hotness.get())));
        Self {
            callee,
            sites,
            inlined,
            not_inlined,
            emitted: inlining.survival.is_emitted(callee),
            copies: view.code.copies_of(callee),
        }
    }

    pub fn total(&self) -> usize {
        self.inlined + self.not_inlined
    }

    pub fn percent(&self) -> f64 {
        100.0 * self.inlined as f64 / self.total().max(1) as f64
    }

    pub fn is_fully_inlined(&self) -> bool {
        (self.inlined > 0 || self.has_copies()) && self.not_inlined == 0
    }

    pub fn has_copies(&self) -> bool {
        self.copies.is_some_and(|copies| copies.count > 0)
    }

    pub fn extent(&self) -> Extent {
        match self.emitted {
            _ if self.total() == 0 && self.has_copies() => Extent::Unrecorded,
            _ if self.total() == 0 => Extent::NoCalls,
            _ if self.not_inlined > 0 => Extent::CallsRemain,
            Some(true) => Extent::CopyEmitted,
            Some(false) => Extent::BodyDropped,
            None => Extent::Everywhere,
        }
    }

    pub fn remaining(&self) -> impl Iterator<Item = &'a CallSite> {
        self.sites.iter().copied().take_while(|site| site.outcome == CallResult::Remains)
    }

    pub fn remaining_hotness(&self) -> Option<u64> {
        self.remaining().filter_map(|site| site.hotness.get()).reduce(u64::saturating_add)
    }

    /// The observation behind the most heat, or failing that the most calls.
    pub fn main_obstacle(&self) -> Option<Observation> {
        let mut weights: std::collections::BTreeMap<Observation, (u64, usize)> = Default::default();
        for site in self.remaining() {
            let (heat, count) = weights.entry(site.observation).or_default();
            (*heat, *count) = (heat.saturating_add(site.hotness.get().unwrap_or(0)), *count + 1);
        }
        weights.into_iter().max_by_key(|(_, weight)| *weight).map(|(observation, _)| observation)
    }
}
