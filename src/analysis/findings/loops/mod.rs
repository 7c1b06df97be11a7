//! A finding for each loop: whether it was vectorized in each context, and the likely root cause if not.

mod diagnosis;
mod reloads;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::{Cause, Facts, Finding, Prospect};
use crate::index::Index;
use crate::model::{FunctionId, Location, RemarkId, Role, Topic};
use diagnosis::diagnose;
use reloads::Reloads;

/// Records do not say where a loop ends. A store this near its first line is taken to be in its body.
pub(super) const LIKELY_BODY_LINES: u32 = 8;

/// A remark about the loop at `.0`, in the function `.1`.
type LoopRemark = (Location, FunctionId, RemarkId);

pub(super) fn find(facts: Facts<'_>) -> Vec<Finding> {
    let index = facts.index;
    let (mut remarks, mut strays, mut pragmas): (Vec<LoopRemark>, Vec<RemarkId>, Vec<RemarkId>) = Default::default();
    for id in index.remark_ids() {
        let (remark, role) = (&index[id], index.role(id));
        let about = |location: Location| (location, remark.function, id);
        match role {
            Role::LoopVectorized | Role::LoopRemovedByUnrolling | Role::LoopReshaped => {
                remarks.push(about(remark.location))
            }
            Role::LoopNotVectorized if facts.survives(id) => remarks.push(about(remark.location)),
            Role::LoopObstacle if facts.survives(id) => match index.loops_of(id).next() {
                Some(_) => remarks.extend(index.loops_of(id).map(about)),
                None => strays.push(id),
            },
            Role::PragmaIgnored => pragmas.push(id),
            _ => {}
        }
    }
    adopt_strays(index, &strays, &mut remarks);
    remarks.retain(|remark| remark.0.has_line());
    let written_loop = |remark: &LoopRemark| (index.home_of_loop(remark.0, remark.1), remark.0);
    remarks.sort_unstable_by_key(|remark| (written_loop(remark), remark.1, remark.2));

    let reloads = Reloads::of(facts, &remarks);
    let mut findings: Vec<Finding> = remarks
        .chunk_by(|a, b| written_loop(a) == written_loop(b))
        .filter_map(|remarks| finding(facts, remarks, &reloads))
        .collect();
    findings.extend(pragmas.chunk_by(|&a, &b| index[a].location == index[b].location).filter_map(|ids| {
        let instances = ids.iter().map(|&id| facts.instance(id, false, Cause::PragmaIgnored)).collect();
        Finding::new(Topic::Loop, index[ids[0]].location, instances, ids.to_vec())
    }));
    findings
}

/// Where the records' order is lost, a reason goes to the nearest refused loop above it in its function.
fn adopt_strays(index: &Index, strays: &[RemarkId], remarks: &mut Vec<LoopRemark>) {
    let refused = remarks.iter().filter(|remark| index.role(remark.2) == Role::LoopNotVectorized);
    let loops: BTreeSet<(FunctionId, Location)> = refused.map(|remark| (remark.1, remark.0)).collect();
    for &id in strays {
        let (function, at) = (index[id].function, index[id].location);
        let above = loops.range((function, Location { line: 0, column: 0, ..at })..=(function, at)).next_back();
        remarks.extend(above.map(|&(_, start)| (start, function, id)));
    }
}

fn finding(facts: Facts<'_>, remarks: &[LoopRemark], reloads: &Reloads) -> Option<Finding> {
    let index = facts.index;
    let mut evidence: Vec<RemarkId> = remarks.iter().map(|remark| remark.2).collect();
    let (mut instances, mut misses) = (Vec::new(), Vec::new());
    for context in remarks.chunk_by(|a, b| a.1 == b.1) {
        let with_role = |role: Role| context.iter().map(|remark| remark.2).filter(move |&id| index.role(id) == role);
        let hottest = |role: Role| with_role(role).max_by_key(|&id| facts.heat.of_remark(index, id));
        let (vectorized, missed) = (hottest(Role::LoopVectorized), hottest(Role::LoopNotVectorized));
        // One function can hold two copies of a loop, with different fates.
        instances.extend(vectorized.map(|id| facts.instance(id, true, Cause::Vectorized)));
        if let Some(verdict) = missed {
            misses.push(diagnose(facts, verdict, with_role(Role::LoopObstacle).collect(), reloads, &mut evidence));
        } else if vectorized.is_none() {
            instances.extend(hottest(Role::LoopRemovedByUnrolling).map(|id| facts.instance(id, true, Cause::Unrolled)));
        }
    }
    // The first miss leads the finding: the hottest, and among equals one that can be mended.
    misses.sort_by_key(|(instance, prospect)| (Reverse(instance.hotness), *prospect));
    let prospect = misses.first().map_or(Prospect::Normal, |miss| miss.1);
    instances.extend(misses.into_iter().map(|miss| miss.0));
    // A reason in the function's own text is nearer to the loop than the function's first line.
    let location = index.home_of_loop(remarks[0].0, remarks[0].1).map_or(remarks[0].0, |home| {
        let is_inside =
            |at: &Location| index.functions().enclosing(*at).is_some_and(|owner| index[owner].definition == home);
        remarks.iter().map(|remark| index[remark.2].location).filter(is_inside).min().unwrap_or(home)
    });
    Some(Finding { prospect, ..Finding::new(Topic::Loop, location, instances, evidence)? })
}
