//! From the many records about a call to the one verdict on it.

use super::{Decision, Observation};
use crate::analysis::Heat;
use crate::analysis::sites::{Fate, Seen, verdict};
use crate::analysis::survival::Survival;
use crate::index::Index;
use crate::model::{Detail, FileId, FunctionId, Hotness, Location, RemarkId, Role, Stage, Text};
use crate::support::symbols::KERNEL_BODY_PREFIX;

/// LLVM's threshold for a call that it takes to be cold.
const COLD_THRESHOLD: i64 = 45;
/// A name that more functions share is not searched for the emitted one, since every call of it would repeat that.
const MOST_NAMESAKES: usize = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CallResult {
    Inlined,
    /// The call is in the program.
    Remains,
    /// Not inlined here, but this caller is not in the program, or no verdict was given.
    Vanished,
}

/// A call: a caller, a callee and the place where it is written.
#[derive(Debug, Clone)]
pub struct CallSite {
    pub location: Location,
    pub caller: FunctionId,
    pub callee: FunctionId,
    pub said: Fate,
    pub seen: Seen,
    /// The verdict that follows from `said` and `seen`.
    pub outcome: CallResult,
    pub decision: Decision,
    pub observation: Observation,
    /// The remark that settled the verdict. A call that only the machine code shows has none.
    pub remark: Option<RemarkId>,
    pub hotness: Hotness,
    /// The values of the remark's args of these names, or empty.
    reason: Text,
    cost: Text,
    threshold: Text,
}

impl CallSite {
    /// A call that the machine code shows and no remark tells of.
    pub(super) fn in_code(
        location: Location,
        caller: FunctionId,
        callee: FunctionId,
        observation: Observation,
    ) -> Self {
        let (decision, outcome, [reason, cost, threshold]) =
            (observation.facts().decision, CallResult::Vanished, [Text::EMPTY; 3]);
        let (said, seen, remark, hotness) = (Fate::Unknown, Seen::NoCode, None, Hotness::default());
        let mut site = Self {
            location,
            caller,
            callee,
            said,
            seen,
            outcome,
            decision,
            observation,
            remark,
            hotness,
            reason,
            cost,
            threshold,
        };
        site.see(if decision == Decision::Success { Seen::InlinedBody } else { Seen::Call });
        site
    }

    /// Notes what the code shows, and takes the verdict that follows.
    pub(super) fn see(&mut self, seen: Seen) {
        self.seen = seen;
        self.outcome = match verdict(self.said, seen).fate {
            Fate::Inlined => CallResult::Inlined,
            Fate::Remains => CallResult::Remains,
            _ => CallResult::Vanished,
        };
    }

    /// Where the code contradicts the remark, the remark's reason no longer holds.
    pub(super) fn explain_by(&mut self, observation: Observation) {
        (self.observation, self.decision) = (observation, observation.facts().decision);
        [self.reason, self.cost, self.threshold] = [Text::EMPTY; 3];
    }

    /// The same refusal, in a function that its caller was inlined into.
    pub(super) fn carried_to(&self, caller: FunctionId) -> Self {
        Self { caller, said: Fate::Remains, seen: Seen::Call, outcome: CallResult::Remains, ..self.clone() }
    }

    /// The compiler's own words where it gave a reason, else the observation's id.
    pub fn reason<'a>(&self, index: &'a Index) -> &'a str {
        if self.reason == Text::EMPTY { self.observation.facts().id } else { &index[self.reason] }
    }

    /// For a refusal this is a lower bound, because LLVM stops counting once the threshold is passed.
    pub fn cost(&self, index: &Index) -> Option<i64> {
        index[self.cost].parse().ok()
    }

    pub fn threshold(&self, index: &Index) -> Option<i64> {
        index[self.threshold].parse().ok()
    }

    /// Whether the linker saw the call and still had no body for it, so that "use LTO" is no advice.
    pub fn was_not_imported(&self, index: &Index) -> bool {
        self.observation == Observation::NoDefinition
            && self.remark.is_some_and(|remark| index[remark].provenance.stage == Stage::Link)
    }

    pub fn advice(&self, index: &Index) -> &'static str {
        let not_imported =
            "ThinLTO did not import it, likely for its size. Raise `-import-instr-limit`, or use full LTO.";
        if self.was_not_imported(index) { not_imported } else { self.observation.facts().advice }
    }

    /// Why the call was or was not inlined, in plain words.
    pub fn explanation(&self, index: &Index) -> String {
        let description = self.observation.facts().description;
        let is_vague =
            matches!(self.observation, Observation::Unknown | Observation::Unsupported | Observation::TooCostly);
        let relation = if self.decision == Decision::Success { "" } else { "≥ " };
        let (cost, threshold) = (&index[self.cost], &index[self.threshold]);
        match (self.cost(index), self.threshold(index)) {
            (Some(_), Some(_)) => [description, " (cost ", relation, cost, ", threshold ", threshold, ")"].concat(),
            (Some(_), None) => [description, " (cost ", relation, cost, ")"].concat(),
            _ if is_vague && self.reason != Text::EMPTY => [description, " (", &index[self.reason], ")"].concat(),
            _ => description.to_owned(),
        }
    }
}

/// The sites in one file, and the remarks that lost to another.
pub(super) fn settle(index: &Index, heat: &Heat, survival: &Survival, file: FileId) -> (Vec<CallSite>, Vec<RemarkId>) {
    let with_callee =
        |id: RemarkId| Some(((index[id].location, index[id].function, callee_of(index, survival, id)?), id));
    let mut records: Vec<_> =
        index.in_file(file).filter(|&id| index.role(id).is_call()).filter_map(with_callee).collect();
    // The remarks are in order of place already.
    records
        .chunk_by_mut(|a, b| a.0.0 == b.0.0)
        .for_each(|here| here.sort_unstable_by_key(|((_, caller, callee), id)| (*caller, *callee, *id)));

    let (mut sites, mut superseded) = (Vec::new(), Vec::new());
    for records in records.chunk_by(|a, b| a.0 == b.0) {
        let ids = || records.iter().map(|record| record.1);
        // Between equals a refusal wins: each unit emitted its own copy, and one of them holds the call.
        let weight = |id: RemarkId| {
            let role = index.role(id);
            (role != Role::CallCandidate, index[id].provenance.authority(), role == Role::CallRefused)
        };
        let Some(remark) = ids().max_by_key(|&id| weight(id)) else { continue };
        let role = index.role(remark);
        // Several copies of one call may each have been inlined; those successes all stand.
        superseded.extend(
            ids().filter(|&id| weight(id) != weight(remark) && !(index.role(id) == role && role == Role::CallInlined)),
        );

        let [reason, cost, threshold] = index.values_of(&index[remark], [Text::REASON, Text::COST, Text::THRESHOLD]);
        let words = (reason != Text::EMPTY).then(|| &index[reason]);
        let observation = match role {
            Role::CallCandidate => Observation::Considered,
            _ => Observation::of(role == Role::CallInlined, index.type_of(remark).detail, words),
        };
        let is_cold = || index[threshold].parse() == Ok(COLD_THRESHOLD);
        let observation =
            if observation == Observation::TooCostly && is_cold() { Observation::ColdCall } else { observation };
        let (said, outcome) = match role {
            Role::CallInlined => (Fate::Inlined, CallResult::Inlined),
            Role::CallRefused if survival.survives(&index[remark]) => (Fate::Remains, CallResult::Remains),
            _ => (Fate::Vanished, CallResult::Vanished),
        };
        let (location, caller, callee) = records[0].0;
        let hotness = ids().filter_map(|id| heat.own(index, id)).max().or_else(|| heat.of_remark(index, remark));
        sites.push(CallSite {
            location,
            caller,
            callee,
            said,
            seen: Seen::NoCode,
            outcome,
            decision: observation.facts().decision,
            observation,
            remark: Some(remark),
            hotness: hotness.into(),
            reason,
            cost,
            threshold,
        });
    }
    (sites, superseded)
}

fn callee_of(index: &Index, survival: &Survival, id: RemarkId) -> Option<FunctionId> {
    let arg = index.arg(&index[id], Text::CALLEE).filter(|arg| !index[arg.value].starts_with(KERNEL_BODY_PREFIX))?;
    let namesakes = index.functions().named(arg.value);
    // Of several functions with this name, a call from another unit can only reach one that was emitted.
    if (2..=MOST_NAMESAKES).contains(&namesakes.len()) && index.type_of(id).detail == Detail::NoDefinition {
        let mut emitted = namesakes.filter(|&function| survival.is_emitted(function) == Some(true));
        return match (emitted.next(), emitted.next()) {
            (Some(only), None) => Some(only),
            _ => index.functions().resolve(arg.value, &[]),
        };
    }
    index.function_in(&index[id], arg)
}
