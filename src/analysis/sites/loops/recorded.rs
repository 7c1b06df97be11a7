//! Gathers the remarks about each loop, in each function that holds it.

use std::collections::BTreeSet;

use foldhash::HashSet;

use crate::analysis::facts::Facts;
use crate::index::Index;
use crate::model::{Detail, FunctionId, Location, RemarkId, Role};
use crate::sources::Language;
use crate::support::sorted;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LoopRemark {
    pub function: FunctionId,
    /// Where the loop starts, or nowhere.
    pub start: Location,
    pub id: RemarkId,
}

/// In order.
pub fn loop_remarks(facts: Facts<'_>) -> Vec<LoopRemark> {
    let index = facts.index;
    let (mut remarks, mut unlinked_reasons, mut skipped, mut unplaced) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (mut deleted, mut replaced, mut requests) = (Vec::new(), Vec::new(), Vec::new());
    for id in index.remark_ids() {
        let (remark, ty) = (&index[id], index.type_of(id));
        let about = |start: Location| LoopRemark { function: remark.function, start, id };
        let own = about(remark.location);
        match ty.role {
            Role::LoopNotVectorized | Role::LoopObstacle | Role::LoopSkipped if !facts.survives(id) => {}
            Role::LoopVectorized if facts.code.lacks(remark.function) => {}
            Role::LoopVectorized | Role::LoopNotVectorized if !own.start.has_line() => unplaced.push(own),
            Role::LoopVectorized | Role::LoopNotVectorized | Role::LoopRemovedByUnrolling | Role::LoopReshaped => {
                remarks.push(own);
            }
            Role::LoopDeleted => deleted.push(own),
            Role::LoopBecameCall if ty.states_stack => remarks.push(own),
            Role::LoopBecameCall => replaced.push(own),
            Role::PragmaIgnored if ty.detail == Detail::VectorizationRequested => requests.push(own),
            Role::LoopSkipped => skipped.push(own),
            // A listing may tie this reason to the next loop's verdict.
            Role::LoopObstacle if ty.detail == Detail::UnsafeSearch => remarks.push(own),
            Role::LoopObstacle if index.loops_of(id).next().is_some() => remarks.extend(index.loops_of(id).map(about)),
            Role::LoopObstacle => unlinked_reasons.push(own),
            _ => {}
        }
    }
    remarks.retain(|remark| remark.start.has_line());
    link_reasons_to_loops(index, &unlinked_reasons, &mut remarks);
    // A loop that an earlier run of the vectorizer has vectorized is also said to be skipped.
    let judged: HashSet<Location> = remarks
        .iter()
        .filter(|remark| index.role(remark.id).is_vectorizer_verdict())
        .map(|remark| remark.start)
        .collect();
    remarks.extend(skipped.into_iter().filter(|remark| remark.start.has_line() && !judged.contains(&remark.start)));
    add_deleted_loops(index, deleted, &replaced, &mut remarks);
    remarks.sort_unstable();
    requests.retain(|request| {
        remarks.binary_search_by_key(&(request.function, request.start), |it| (it.function, it.start)).is_ok()
    });
    remarks.extend(requests);
    remarks.sort_unstable();
    place_verdicts(index, &unplaced, &mut remarks);
    remarks
}

/// LLVM tells of a `memset` at the store, and then deletes the loop above it. Libraries have many loops that are
/// deleted because they do nothing, and those are of no interest.
fn add_deleted_loops(
    index: &Index,
    mut deleted: Vec<LoopRemark>,
    replaced: &[LoopRemark],
    remarks: &mut Vec<LoopRemark>,
) {
    deleted.retain(|remark| remark.start.has_line());
    deleted.sort_unstable();
    for call in replaced {
        let own = sorted::with_key(&deleted, call.function, |it| it.function);
        let above = own.iter().rfind(|it| it.start.file == call.start.file && it.start.line <= call.start.line);
        let driven = || own.iter().find(|it| index[it.start.file].language == Language::Rust);
        remarks.extend(above.or_else(driven).map(|it| LoopRemark { start: it.start, ..*call }));
    }
    remarks.extend(deleted.into_iter().filter(|remark| index.is_in_project(remark.start)));
}

/// Where the records' order is lost, a reason goes to the nearest refused loop above it in its function.
fn link_reasons_to_loops(index: &Index, unlinked_reasons: &[LoopRemark], remarks: &mut Vec<LoopRemark>) {
    let refused = remarks.iter().filter(|remark| index.role(remark.id) == Role::LoopNotVectorized);
    let loops: BTreeSet<(FunctionId, Location)> = refused.map(|remark| (remark.function, remark.start)).collect();
    for reason in unlinked_reasons.iter().filter(|reason| reason.start.has_line()) {
        let top = Location { line: 0, column: 0, ..reason.start };
        let above = loops.range((reason.function, top)..=(reason.function, reason.start)).next_back();
        remarks.push(LoopRemark { start: above.map_or(reason.start, |(_, start)| *start), ..*reason });
    }
}

/// A refusal without a line belongs to the reasons in its function that lack a verdict. With none, it stands alone.
fn place_verdicts(index: &Index, unplaced: &[LoopRemark], remarks: &mut Vec<LoopRemark>) {
    let mut placed = Vec::new();
    for verdict in unplaced {
        let own = sorted::with_key(remarks, verdict.function, |remark| remark.function);
        let lacks_verdict = |one: &&[LoopRemark]| {
            index.role(verdict.id) == Role::LoopNotVectorized
                && one.iter().any(|remark| index.role(remark.id) == Role::LoopObstacle)
                && !one.iter().any(|remark| index.role(remark.id).is_vectorizer_verdict())
        };
        let count = placed.len();
        let loops = own.chunk_by(|a, b| a.start == b.start).filter(lacks_verdict);
        placed.extend(loops.map(|one| LoopRemark { start: one[0].start, ..*verdict }));
        if placed.len() == count {
            placed.push(*verdict);
        }
    }
    remarks.extend(placed);
    remarks.sort();
}
