//! From the many records about a call to the one verdict on it.

use super::{Decision, Observation};
use crate::analysis::Heat;
use crate::analysis::survival::Survival;
use crate::index::Index;
use crate::model::{FileId, FunctionId, Location, RemarkId, Role, Stage, Text};
use crate::symbols::KERNEL_BODY_PREFIX;

/// LLVM's threshold for a call that it takes to be cold.
const COLD_THRESHOLD: i64 = 45;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Inlined,
    /// The call is in the program.
    Remains,
    /// Not inlined here, but this caller is not in the program, or no verdict was given.
    Vanished,
}

/// A call: a caller, a callee and the place where it is written.
#[derive(Debug, Clone)]
pub struct Site {
    pub location: Location,
    pub caller: FunctionId,
    pub callee: FunctionId,
    pub outcome: Outcome,
    pub decision: Decision,
    pub observation: Observation,
    /// The remark that settled it.
    pub remark: RemarkId,
    pub hotness: Option<u64>,
}

impl Site {
    /// The compiler's own words where it gave a reason, else the observation's id.
    pub fn reason<'a>(&self, index: &'a Index) -> &'a str {
        index.arg(&index[self.remark], Text::REASON).map_or(self.observation.facts().id, |arg| &index[arg.value])
    }

    /// For a refusal this is a lower bound, because LLVM stops counting once the threshold is passed.
    pub fn cost(&self, index: &Index) -> Option<i64> {
        index[index.arg(&index[self.remark], Text::COST)?.value].parse().ok()
    }

    pub fn threshold(&self, index: &Index) -> Option<i64> {
        index[index.arg(&index[self.remark], Text::THRESHOLD)?.value].parse().ok()
    }

    /// `cost ≥ 700, threshold 337`, where the record has numbers.
    pub fn cost_text(&self, index: &Index) -> Option<String> {
        let relation = if self.decision == Decision::Success { "" } else { "≥ " };
        let threshold = self.threshold(index).map(|threshold| format!(", threshold {threshold}")).unwrap_or_default();
        Some(format!("cost {relation}{}{threshold}", self.cost(index)?))
    }

    /// Whether the linker saw the call and still had no body for it, so that "use LTO" is no advice.
    pub fn was_not_imported(&self, index: &Index) -> bool {
        self.observation == Observation::NoDefinition && index[self.remark].provenance.stage == Stage::Link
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
        let reason =
            index.arg(&index[self.remark], Text::REASON).filter(|_| is_vague).map(|arg| index[arg.value].to_owned());
        self.cost_text(index)
            .or(reason)
            .map_or_else(|| description.to_owned(), |detail| format!("{description} ({detail})"))
    }
}

/// The sites in one file, and the remarks that lost to another.
pub(super) fn settle(index: &Index, heat: &Heat, survival: &Survival, file: FileId) -> (Vec<Site>, Vec<RemarkId>) {
    let with_callee =
        |id: RemarkId| Some(((index[id].location, index[id].function, callee_of(index, survival, id)?), id));
    let mut records: Vec<_> =
        index.in_file(file).filter(|&id| index.role(id).is_call()).filter_map(with_callee).collect();
    records.sort_unstable();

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

        let reason = index.arg(&index[remark], Text::REASON).map(|arg| &index[arg.value]);
        let observation = match role {
            Role::CallCandidate => Observation::Considered,
            _ => Observation::of(role == Role::CallInlined, &index.type_of(remark).name, reason),
        };
        let is_cold = || index.number(&index[remark], "Threshold") == Some(COLD_THRESHOLD);
        let observation =
            if observation == Observation::TooCostly && is_cold() { Observation::ColdCall } else { observation };
        let outcome = match role {
            Role::CallInlined => Outcome::Inlined,
            Role::CallRefused if survival.survives(&index[remark]) => Outcome::Remains,
            _ => Outcome::Vanished,
        };
        let (location, caller, callee) = records[0].0;
        let hotness = ids().filter_map(|id| index[id].hotness()).max().or_else(|| heat.of_remark(index, remark));
        sites.push(Site {
            location,
            caller,
            callee,
            outcome,
            decision: observation.facts().decision,
            observation,
            remark,
            hotness,
        });
    }
    (sites, superseded)
}

fn callee_of(index: &Index, survival: &Survival, id: RemarkId) -> Option<FunctionId> {
    let arg = index.arg(&index[id], Text::CALLEE).filter(|arg| !index[arg.value].starts_with(KERNEL_BODY_PREFIX))?;
    let namesakes = index.functions().named(arg.value);
    // Of several functions with this name, a call from another unit can only reach one that was emitted.
    if (2..=16).contains(&namesakes.len()) && index.type_of(id).name == "NoDefinition" {
        let mut emitted = namesakes.filter(|&function| survival.is_emitted(function) == Some(true));
        return match (emitted.next(), emitted.next()) {
            (Some(only), None) => Some(only),
            _ => index.functions().resolve(arg.value, &[]),
        };
    }
    index.function_in(&index[id], arg)
}
