//! Loops that need more registers than there are.

use super::{Cause, Facts, Finding};
use crate::index::Index;
use crate::model::{RemarkId, Role, Topic};

/// The spills and reloads that a remark counts. Mere copies between registers are no finding.
pub(super) fn spills_and_reloads(index: &Index, id: RemarkId) -> (u64, u64) {
    let sum = |keys: [&str; 2]| keys.iter().filter_map(|key| index.number::<u32>(&index[id], key)).map(u64::from).sum();
    (sum(["NumSpills", "NumFoldedSpills"]), sum(["NumReloads", "NumFoldedReloads"]))
}

pub(super) fn find(facts: Facts<'_>) -> Vec<Finding> {
    let index = facts.index;
    let spills = |&id: &RemarkId| index.role(id) == Role::LoopSpills && spills_and_reloads(index, id) != (0, 0);
    let ids: Vec<RemarkId> = index.remark_ids().filter(spills).filter(|&id| index[id].location.has_line()).collect();
    let finding = |ids: &[RemarkId]| {
        let instances = ids.iter().map(|&id| facts.instance(id, false, Cause::Spills)).collect();
        Finding::new(Topic::Registers, index[ids[0]].location, instances, ids.to_vec())
    };
    ids.chunk_by(|&a, &b| index[a].location == index[b].location).filter_map(finding).collect()
}
