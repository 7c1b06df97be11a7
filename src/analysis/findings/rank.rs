//! Puts findings in order of value, and gathers the repeats of one cause. `docs/findings.md` states the rules.

use std::cmp::Reverse;
use std::collections::hash_map;
use std::mem::{Discriminant, discriminant};

use foldhash::{HashMap, HashSet};

use super::loops::LIKELY_BODY_LINES;
use super::{Cause, Facts, Finding, Findings, Prospect, Verdict};
use crate::analysis::inlining::{Observation, Site};
use crate::model::{Location, Role, Topic};

/// One line of the ranked list.
pub struct Entry<'a> {
    pub finding: &'a Finding,
    /// Other places with the same cause, in rank order.
    pub repeats: Vec<&'a Finding>,
    pub estimate: u32,
}

/// Findings with equal roots are one entry.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Root {
    /// A callee's definition, and why it is refused.
    Callee(Location, Observation),
    /// A kind of cause in one function as it is written.
    Function(Location, Discriminant<Cause>),
    /// A loop's own finding, which the call or store that blocks it joins.
    Loop(u32),
    Alone(u32),
}

pub(super) struct Ranking {
    /// The numbers of the listed findings, best first.
    order: Vec<u32>,
    estimates: Vec<u32>,
    roots: Vec<Root>,
}

impl Ranking {
    pub fn of(findings: &[Finding], facts: Facts<'_>) -> Self {
        let index = facts.index;
        let is_about_loop_body = |role: Role| matches!(role, Role::LoopObstacle | Role::LoadNotHoisted);
        let in_loops = index.remarks().iter().filter(|remark| is_about_loop_body(index[remark.ty].role));
        let loop_lines: HashSet<Location> = in_loops.map(|remark| remark.location.whole_line()).collect();
        let estimates: Vec<u32> = findings.iter().map(|finding| estimate(finding, facts, &loop_lines)).collect();

        let blockers = blocked_loops(findings);
        let roots = findings.iter().map(|finding| root(finding, facts, &blockers)).collect();

        let mut order: Vec<u32> =
            findings.iter().filter(|finding| finding.is_listed()).map(|finding| finding.number).collect();
        order.sort_by_cached_key(|&number| {
            let finding = &findings[number as usize];
            let never_ran = finding.hotness == Some(0);
            let worth = Reverse((finding.hotness, estimates[number as usize]));
            // Without hotness, the estimate has weighed the prospect already.
            let prospect = if facts.heat.hottest.is_some() { finding.prospect } else { Prospect::Normal };
            (finding.verdict == Verdict::Done, never_ran, prospect, worth)
        });
        Self { order, estimates, roots }
    }
}

impl Findings {
    pub(in crate::analysis) fn entries(&self, is_shown: impl Fn(&Finding) -> bool) -> Vec<Entry<'_>> {
        let mut entries: Vec<Entry<'_>> = Vec::new();
        let mut positions: HashMap<Root, usize> = HashMap::default();
        for finding in
            self.ranking.order.iter().map(|&number| &self.all[number as usize]).filter(|finding| is_shown(finding))
        {
            let (root, estimate) = (self.ranking.roots[finding.number as usize], self.estimate(finding));
            match positions.entry(root) {
                hash_map::Entry::Vacant(position) => {
                    position.insert(entries.len());
                    entries.push(Entry { finding, repeats: Vec::new(), estimate });
                }
                hash_map::Entry::Occupied(position) => {
                    let entry = &mut entries[*position.get()];
                    // A blocked loop tells the story better than the reload or call that blocks it.
                    if root == Root::Loop(finding.number) {
                        entry.repeats.insert(0, std::mem::replace(&mut entry.finding, finding));
                        entry.estimate = estimate;
                    } else {
                        entry.repeats.push(finding);
                    }
                }
            }
        }
        entries
    }

    /// A guess at a finding's worth, for builds without hotness. Only its order means anything.
    pub fn estimate(&self, finding: &Finding) -> u32 {
        self.ranking.estimates[finding.number as usize]
    }
}

fn site_of<'a>(finding: &Finding, facts: Facts<'a>) -> Option<&'a Site> {
    if let Cause::Call(site) = finding.lead().cause { facts.inlining.sites().get(site as usize) } else { None }
}

fn estimate(finding: &Finding, facts: Facts<'_>, loop_lines: &HashSet<Location>) -> u32 {
    let index = facts.index;
    let in_loop = if loop_lines.contains(&finding.location.whole_line()) { 4.0 } else { 1.0 };
    let base = match finding.lead().cause {
        Cause::PragmaIgnored => 100.0,
        Cause::AliasedBound { .. } | Cause::BoundsCheck { .. } => 80.0,
        Cause::OpaqueCall { .. } | Cause::LoopObstacle => 60.0,
        Cause::Spills => 10.0,
        Cause::Call(_) => in_loop * site_of(finding, facts).map_or(0.0, |site| call_weight(site, facts)),
        Cause::Clobbered { .. } | Cause::NotHoisted => in_loop,
        Cause::Vectorized | Cause::Unrolled => 10.0,
    };
    let missed = finding.instances.iter().filter(|instance| !instance.is_done).count().max(1);
    let contexts = 1.0 + (missed as f64).log2().min(4.0) / 4.0;
    let own = if finding.location.has_file() && !index[finding.location.file].external { 20.0 } else { 1.0 };
    let prospect = if finding.prospect == Prospect::Normal { 1.0 } else { 0.02 };
    (100.0 * base * contexts * own * prospect) as u32
}

fn call_weight(site: &Site, facts: Facts<'_>) -> f64 {
    let index = facts.index;
    // The advice is to change the callee, which a library's users cannot.
    let reach = if index[index[site.callee].definition.file].external { 0.2 } else { 1.0 };
    let weight = match (site.observation, site.cost(index), site.threshold(index)) {
        (Observation::TooCostly, Some(cost), Some(threshold)) if cost as f64 <= threshold as f64 * 1.25 => 8.0,
        (
            Observation::TooCostly | Observation::NotWorthwhile | Observation::Mismatch | Observation::Interposable,
            ..,
        ) => 4.0,
        // The size of the callee's own copy tells whether LTO would inline it.
        (Observation::NoDefinition, ..) => match facts.inlining.survival.size(site.callee).instructions {
            Some(..=40) => 6.0,
            _ => 1.0,
        },
        _ => 0.5,
    };
    reach * weight
}

/// The loops that are worth mending, by each line from their start to what blocks them.
fn blocked_loops(findings: &[Finding]) -> HashMap<Location, &Finding> {
    let mut loops = HashMap::default();
    for finding in
        findings.iter().filter(|finding| finding.topic == Topic::Loop && finding.prospect == Prospect::Normal)
    {
        let (start, Some(culprit)) = (finding.location.whole_line(), finding.culprit()) else { continue };
        let is_near = culprit.file == start.file && culprit.line.wrapping_sub(start.line) <= LIKELY_BODY_LINES;
        let body = (start.line..=culprit.line).take_while(|_| is_near).map(|line| Location { line, ..start });
        loops.extend(body.chain([culprit]).map(|place| (place, finding)));
    }
    loops
}

fn root(finding: &Finding, facts: Facts<'_>, blockers: &HashMap<Location, &Finding>) -> Root {
    let index = facts.index;
    let site = site_of(finding, facts);
    let blamed = if site.is_some() { Some(finding.location) } else { finding.culprit() };
    if finding.verdict == Verdict::Done {
        return Root::Alone(finding.number);
    }
    let in_body = || blockers.get(&finding.location.whole_line()).filter(|_| finding.topic == Topic::Memory);
    // A cold loop must not take the place of a hot call or load that it happens to share.
    let is_as_hot = |blocked: &&&Finding| blocked.hotness >= finding.hotness.map(|hotness| hotness / 2);
    if let Some(blocked) = blamed.and_then(|blamed| blockers.get(&blamed)).or_else(in_body).filter(is_as_hot) {
        return Root::Loop(blocked.number);
    }
    let function = match finding.topic {
        Topic::Registers => Some(finding.lead().function),
        _ => index.functions().enclosing(finding.location).or(Some(finding.lead().function)),
    };
    let function = function.map(|function| index[function].definition).filter(|definition| definition.has_line());
    match (site, function) {
        (Some(site), _)
            if site.observation != Observation::NoDefinition && index[site.callee].definition.has_line() =>
        {
            Root::Callee(index[site.callee].definition, site.observation)
        }
        (_, Some(function)) if finding.topic == Topic::Memory => {
            Root::Function(function, discriminant(&Cause::NotHoisted))
        }
        (_, Some(function)) if finding.topic != Topic::Loop => {
            Root::Function(function, discriminant(&finding.lead().cause))
        }
        _ => Root::Alone(finding.number),
    }
}
