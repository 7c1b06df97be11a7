//! What became of each copy of a loop, and what makes it slow.

mod clues;
mod helpers;
mod obstacles;
mod reloads;
mod state;

use foldhash::HashSet;
use itertools::Itertools;

pub use helpers::findings_at_callers;
pub use obstacles::calls::kind_of_callee;
pub use reloads::RecordedReloads;
pub use state::{Distance, Form, LoopState, Obstacle};

use super::{Cause, Finding, Hindrance, Instance};
use crate::analysis::facts::Facts;
use crate::analysis::reasons::{ObstacleKind, Reason};
use crate::analysis::sites::{Fate, SiteCopy, Subject, verdict};
use crate::model::{RemarkId, Role};
use clues::LoopClues;

/// With fewer samples than this, where a loop spends its time is chance.
const FEWEST_SAMPLES_TO_TELL: u64 = 12;

pub(super) fn instance(facts: Facts<'_>, reloads: &RecordedReloads, copy: SiteCopy) -> Instance {
    let (index, fate) = (facts.index, verdict(copy.said, copy.seen).fate);
    let with_role = |role: Role| copy.remarks.iter().map(|note| note.id).filter(move |&id| index.role(id) == role);
    let hottest = |roles: &[Role]| {
        roles.iter().find_map(|&role| with_role(role).max_by_key(|&id| facts.heat.of_remark(index, id)))
    };
    let told = hottest(match fate {
        Fate::Scalar => &[Role::LoopNotVectorized, Role::LoopSkipped, Role::LoopVectorized, Role::LoopObstacle],
        Fate::Vector(_) => &[Role::LoopVectorized, Role::LoopNotVectorized],
        Fate::Replaced => &[Role::LoopBecameCall],
        _ => &[Role::LoopRemovedByUnrolling, Role::LoopDeleted, Role::LoopVectorized, Role::LoopNotVectorized],
    });
    let is_idle = facts.loops.of_seen(copy.seen).is_some_and(|found| {
        found.samples.is_some_and(|all| all >= FEWEST_SAMPLES_TO_TELL && found.vector_samples() * 2 < all)
    });
    let is_vectorized_in_twin = copy.said.is_vector() && with_role(Role::LoopVectorized).any(|id| index.is_of_twin(id));
    let clues = || LoopClues::of(facts, reloads, &copy);
    let obstacles = match fate {
        Fate::Scalar => obstacles::of_scalar_loop(&clues(), is_vectorized_in_twin),
        Fate::UnrolledScalar => vec![Obstacle::of(ObstacleKind::UnrolledScalar)],
        Fate::Vector(_) if copy.seen.loop_number().is_some() => obstacles::of_vector_loop(&clues(), is_idle),
        _ => Vec::new(),
    };
    let is_beside_point = |it: &Obstacle| matches!(it.reason(), Reason::OuterLoop | Reason::CodegenUnits);
    let (form, opposite) = match fate {
        // GCC's place for a vector loop can be on a branch of the loop around it.
        Fate::Scalar if obstacles.iter().any(is_beside_point) => (Form::Scalar, None),
        Fate::Scalar => (Form::Scalar, Some(Role::LoopVectorized)),
        Fate::Vector(_) => (Form::Vector, Some(Role::LoopNotVectorized)),
        Fate::Replaced => (Form::Call, None),
        _ => (Form::Gone, None),
    };
    let state = LoopState {
        form,
        vector_bits: fate.vector_bits(),
        is_contradicted: told.is_some_and(|id| Some(index.role(id)) == opposite),
        fits_openmp: fate == Fate::Scalar && facts.written().fits_openmp(copy.place()),
        was_requested: !obstacles.is_empty() && with_role(Role::PragmaIgnored).next().is_some(),
    };
    let reason = with_role(Role::LoopObstacle).min_by_key(|&id| index.type_of(id).detail.is_vague());
    // In code that was profiled, a loop that has no instructions of its own has no samples.
    let is_sampled = facts.code.bodies_of(copy.host).any(|body| body.is_sampled() && body.machine.unread.is_none());
    let by_remark = if is_sampled { Some(0) } else { told.and_then(|id| facts.heat.of_remark(index, id)) };
    Instance {
        is_done: obstacles.is_empty(),
        remark: reason.filter(|_| fate == Fate::Scalar).or(told),
        hotness: copy.samples.or(by_remark).into(),
        fixability: obstacles::fixability(&obstacles),
        hindrance: Hindrance::of_obstacles(obstacles),
        ..Instance::of(copy, Cause::Loop(state))
    }
}

/// A finding for each ignored pragma that is not part of its loop's finding.
pub(super) fn ignored_pragmas(facts: Facts<'_>, findings: &[Finding]) -> Vec<Finding> {
    let index = facts.index;
    let is_pragma = |id: &RemarkId| index.role(*id) == Role::PragmaIgnored;
    let loops = findings.iter().filter(|finding| finding.subject == Subject::Loop);
    let merged: HashSet<RemarkId> =
        loops.flat_map(|finding| finding.evidence.iter().copied()).filter(is_pragma).collect();
    let pragmas = index.remark_ids().filter(is_pragma).filter(|id| !merged.contains(id));
    let mut ignored = Vec::new();
    for (place, ids) in &pragmas.chunk_by(|&id| index[id].location) {
        let instances = ids.map(|id| Instance::of_remark(facts, id, Cause::PragmaIgnored)).collect();
        ignored.push(Finding::new(Subject::Pragma, place, instances, Vec::new()));
    }
    ignored
}
