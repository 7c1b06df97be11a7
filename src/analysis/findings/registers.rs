//! Loops that need more registers than there are.

use super::{Cause, Facts, Finding, Prospect};
use crate::index::Index;
use crate::model::{RemarkId, Role, Topic};

/// Fewer spills and reloads than this are the usual price of a call in a loop.
const FEW: u64 = 8;

/// The spills and reloads that a remark counts. Mere copies between registers are no finding.
pub(super) fn spills_and_reloads(index: &Index, id: RemarkId) -> (u64, u64) {
    let sum = |keys: [&str; 2]| keys.iter().filter_map(|key| index.number::<u32>(&index[id], key)).map(u64::from).sum();
    (sum(["NumSpills", "NumFoldedSpills"]), sum(["NumReloads", "NumFoldedReloads"]))
}

pub(super) fn find(facts: Facts<'_>) -> Vec<Finding> {
    let index = facts.index;
    let spills = |&id: &RemarkId| index.role(id) == Role::LoopSpills && spills_and_reloads(index, id) != (0, 0);
    let place = |id: RemarkId| index.home_of_loop(index[id].location, index[id].function).unwrap_or(index[id].location);
    let mut ids: Vec<RemarkId> =
        index.remark_ids().filter(spills).filter(|&id| index[id].location.has_line()).collect();
    ids.sort_by_key(|&id| place(id));
    let finding = |ids: &[RemarkId]| {
        let instances = ids.iter().map(|&id| facts.instance(id, false, Cause::Spills)).collect();
        let finding = Finding::new(Topic::Registers, place(ids[0]), instances, ids.to_vec())?;
        let (spills, reloads) = spills_and_reloads(index, finding.lead().remark);
        Some(Finding { prospect: if spills + reloads < FEW { Prospect::Remote } else { Prospect::Normal }, ..finding })
    };
    ids.chunk_by(|&a, &b| place(a) == place(b)).filter_map(finding).collect()
}
