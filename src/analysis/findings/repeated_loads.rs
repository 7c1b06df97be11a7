//! Tells the loads that really read one address again from those that LLVM only failed to prove anything about.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::memory::culprit_of;
use crate::analysis::facts::Facts;
use crate::model::{Location, RemarkId, Role, Text};
use crate::program::Stride;
use crate::sources::Language;

/// The number of instructions, from a load on, among which the load's line is looked for.
const LOAD_AND_ITS_USER: usize = 2;

/// What is known of the loads of one function.
pub(super) struct RepeatedLoads {
    /// The loads whose address is the same in every iteration of their loop.
    invariant: HashSet<Location>,
    /// The lines that the machine code calls something on, and whether a call there returns. Absent without code.
    call_lines: Option<HashMap<Location, bool>>,
    /// The lines that load in a loop, and whether some load there is from an address that the loop has had before.
    loop_lines: HashMap<Location, bool>,
}

impl RepeatedLoads {
    /// `loads` are all of one function.
    pub fn of(facts: Facts<'_>, loads: impl Iterator<Item = RemarkId> + Clone) -> Self {
        let index = facts.index;
        let not_hoisted = loads.clone().filter(|&id| index.role(id) == Role::LoadNotHoisted);
        let mut invariant: HashSet<Location> = not_hoisted.map(|id| index[id].location).collect();
        // `count++` loads and stores at one place, and the loop itself changes that value.
        for id in loads.clone().filter(|&id| culprit_of(index, id) == Some((index[id].location, false))) {
            invariant.remove(&index[id].location);
        }
        let Some(function) = loads.map(|id| index[id].function).next().filter(|&function| facts.code.has(function))
        else {
            return Self { invariant, call_lines: None, loop_lines: HashMap::default() };
        };
        let (mut load_lines, mut call_lines) = (HashSet::default(), HashMap::<Location, bool>::default());
        let (mut has_load_without_line, mut loop_lines) = (false, HashMap::<Location, bool>::default());
        for body in facts.code.bodies_of(function) {
            for found in &body.machine.loops {
                let counts = found.facts.accesses.iter().filter(|it| it.loads).counts_by(|it| (it.array, it.offset));
                let mut touched = HashSet::default();
                for access in &found.facts.accesses {
                    let key = (access.array, access.offset);
                    let is_first = touched.insert(key);
                    if access.loads {
                        // Only an even stride proves that the address is new.
                        let is_new = matches!(access.stride, Stride::Bytes(_) | Stride::Variable) && is_first;
                        *loop_lines.entry(body.location_at(access.address).whole_line()).or_default() |=
                            !is_new || counts[&key] > 1;
                    }
                }
                for &load in &found.invariant_loads {
                    // A load that the register allocator split off its user has no line of its own.
                    has_load_without_line |= !body.location_at(load).has_line();
                    let onward = &found.work[found.work.partition_point(|&address| address < load)..];
                    let mut places = onward.iter().take(LOAD_AND_ITS_USER).map(|&address| body.location_at(address));
                    load_lines.extend(places.find(|place| place.has_line()).map(|place| place.whole_line()));
                }
            }
            for call in &body.machine.calls {
                *call_lines.entry(body.location_at(call.address).whole_line()).or_default() |= call.returns;
            }
        }
        // The user of a load in a library's accessor is on another line, so there a load without a line may be any.
        invariant.retain(|load| {
            load_lines.contains(&load.whole_line()) || (has_load_without_line && index[load.file].is_external())
        });
        Self { invariant, call_lines: Some(call_lines), loop_lines }
    }

    pub fn is_in_every_iteration(&self, load: Location) -> bool {
        self.invariant.contains(&load)
    }

    pub fn is_real(&self, facts: Facts<'_>, id: RemarkId) -> bool {
        let (index, remark) = (facts.index, &facts.index[id]);
        // LLVM names the earlier access where it would have reused one.
        let has_earlier_access = index.arg(remark, Text::OTHER_ACCESS).is_some();
        if !has_earlier_access && !self.invariant.contains(&remark.location) {
            return false;
        }
        if self.loop_lines.get(&remark.location.whole_line()) == Some(&false)
            && !self.invariant.contains(&remark.location)
        {
            return false;
        }
        // The "call" may be a marker such as `llvm.lifetime.end`, which is no code.
        let Some((culprit, true)) = culprit_of(index, id) else { return true };
        let is_named = || facts.inlining.callee_at(culprit, remark.function).is_some();
        match &self.call_lines {
            Some(lines) => lines.get(&culprit.whole_line()).copied().unwrap_or_else(is_named),
            None => index[culprit.file].language != Language::Rust || is_named(),
        }
    }
}
