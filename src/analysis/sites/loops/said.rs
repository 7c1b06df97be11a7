//! One function can hold several copies of a loop, one for each call that brought it there. Records give the copies
//! one place, so this works out which verdict is whose.

use super::recorded::LoopRemark;
use super::{is_within, note};
use crate::analysis::facts::Facts;
use crate::analysis::sites::{Fate, Seen, SiteCopy, Trace, Tracer};
use crate::index::Index;
use crate::model::{Detail, InlineStack, Location, Role};

/// One copy, with the remarks that may be about it.
struct RecordedCopy {
    trace: Trace,
    remarks: Vec<LoopRemark>,
    /// Whether some reason is about this copy and not about all.
    has_own_reason: bool,
}

/// `remarks` are all those about one place in one function.
pub fn copies(facts: Facts<'_>, tracer: &Tracer<'_>, remarks: &[LoopRemark]) -> Vec<SiteCopy> {
    let index = facts.index;
    let (copies, is_stated) = copies_by_records(facts, tracer, remarks);
    let records_of = |roles: &[Role]| -> usize {
        remarks
            .iter()
            .filter(|remark| roles.contains(&index.role(remark.id)))
            .map(|remark| index[remark.id].count as usize)
            .sum()
    };
    let places: Vec<Location> = copies.iter().map(|copy| copy.trace.place()).collect();
    let is_shared = !is_stated && copies.len() > 1;
    let (mut refusals, mut successes) = (0, 0);
    if is_shared {
        refusals = records_of(&[Role::LoopNotVectorized, Role::LoopSkipped]);
        successes = records_of(&[Role::LoopVectorized, Role::LoopRemovedByUnrolling]);
    }
    // Reasons inside a lambda or the like can account for every refusal, and then the other copies succeeded.
    let are_refusals_placed = copies.iter().filter(|copy| copy.has_own_reason).count() >= refusals && refusals > 0;
    let is_mixed = refusals > 0 && successes > 0;

    let mut told: Vec<SiteCopy> = Vec::new();
    for mut copy in copies {
        let is_sure = !is_shared
            || copy.has_own_reason
            || (refusals + successes >= places.len() && (!is_mixed || are_refusals_placed));
        let mut fates = fates(index, &copy.remarks, is_shared);
        if is_mixed && is_sure {
            fates.retain(|fate| fate.is_good() != copy.has_own_reason);
        } else if !is_sure {
            copy.trace.note_other_calls(places.iter().copied());
        }
        fates.retain(|&fate| {
            is_sure || !told.iter().any(|other| (other.place(), other.said) == (copy.trace.place(), fate))
        });
        for said in fates {
            let remarks = copy.remarks.iter().map(|&remark| note(facts, tracer, remark, &copy.trace)).collect();
            let host = copy.remarks[0].function;
            told.push(SiteCopy { remarks, ..SiteCopy::new(host, Some(copy.trace.clone()), said, Seen::NoCode) });
        }
    }
    told
}

/// The copies, and whether the remarks state their own stacks.
fn copies_by_records(facts: Facts<'_>, tracer: &Tracer<'_>, remarks: &[LoopRemark]) -> (Vec<RecordedCopy>, bool) {
    let (index, start) = (facts.index, remarks[0].start);
    let (reasons, others): (Vec<LoopRemark>, Vec<LoopRemark>) =
        remarks.iter().partition(|remark| index.role(remark.id) == Role::LoopObstacle);
    let new_copy = |trace: Trace, remarks: Vec<LoopRemark>| RecordedCopy { trace, remarks, has_own_reason: false };
    let mut stated: Vec<(InlineStack, LoopRemark)> =
        others.iter().filter_map(|&remark| Some((index.tree().stated_stack(index, remark.id)?, remark))).collect();
    stated.sort_unstable();
    let is_stated =
        start.has_line() && !stated.is_empty() && stated.iter().all(|(stack, _)| stack.innermost() == start);
    let mut copies: Vec<RecordedCopy> = if is_stated {
        let copy = |same: &[(InlineStack, LoopRemark)]| {
            new_copy(Trace::new(index, same[0].0.clone()), same.iter().map(|(_, remark)| *remark).collect())
        };
        stated.chunk_by(|a, b| a.0 == b.0).map(copy).collect()
    } else {
        tracer.of_place(start).into_iter().map(|trace| new_copy(trace, others.clone())).collect()
    };

    if let [only] = &mut copies[..] {
        if !only.trace.is_line_known {
            move_to_line_of_reason(facts, tracer, &mut only.trace, &reasons);
        }
        only.remarks.extend(reasons);
        return (copies, is_stated);
    }
    for reason in reasons {
        let traces = tracer.of_remark(reason.id);
        let fits: Vec<bool> =
            copies.iter().map(|copy| traces.iter().any(|inner| is_within(&inner.stack, &copy.trace.stack))).collect();
        let fits_some = fits.contains(&true) && fits.contains(&false);
        for (copy, fits) in copies.iter_mut().zip(fits) {
            if fits || !fits_some {
                copy.remarks.push(reason);
                copy.has_own_reason |= fits_some;
            }
        }
    }
    (copies, is_stated)
}

/// A reason on a line of the function's own text is nearer to the loop than the function's first line.
fn move_to_line_of_reason(facts: Facts<'_>, tracer: &Tracer<'_>, trace: &mut Trace, reasons: &[LoopRemark]) {
    let first_line = trace.place();
    let line_of = |reason: &LoopRemark| match &tracer.of_remark(reason.id)[..] {
        [only] if only.is_line_known => only.stack.frames().iter().map(|frame| frame.location).find(|at| {
            let owner = facts.index.tree().owner_of(*at);
            *at >= first_line && owner.is_some_and(|owner| facts.index[owner].definition == first_line)
        }),
        _ => None,
    };
    if let Some(line) = reasons.iter().filter_map(line_of).min() {
        trace.stack.0[trace.home].location = line;
    }
}

/// What the remarks say became of a loop: more than one thing where they are about several copies.
pub fn fates(index: &Index, remarks: &[LoopRemark], is_shared: bool) -> Vec<Fate> {
    let with_role = |role: Role| remarks.iter().map(|remark| remark.id).filter(move |&id| index.role(id) == role);
    let has = |role: Role| with_role(role).next().is_some();
    let is_final = |id| !has(Role::LoopVectorized) || index.type_of(id).detail == Detail::UnsafeSearch;
    let is_refused =
        has(Role::LoopNotVectorized) || has(Role::LoopSkipped) || with_role(Role::LoopObstacle).any(is_final);
    // GCC calls a sum vectorized though it adds one element at a time.
    let is_in_order =
        |id| index.args(&index[id]).any(|arg| Detail::of_clue(&index[arg.key]) == Some(Detail::FloatOrder));
    let removals = [
        (Role::LoopBecameCall, Fate::Replaced),
        (Role::LoopRemovedByUnrolling, Fate::Unrolled),
        (Role::LoopDeleted, Fate::Gone),
    ];

    let success = if with_role(Role::LoopVectorized).any(is_in_order) {
        return vec![Fate::Scalar];
    } else if has(Role::LoopVectorized) {
        let bytes = remarks.iter().filter_map(|remark| index.number::<u16>(&index[remark.id], "VectorBytes")).max();
        Some(Fate::Vector(bytes.and_then(|bytes| bytes.checked_mul(8))))
    } else {
        removals.into_iter().find(|(role, _)| has(*role) && (!is_refused || is_shared)).map(|(_, fate)| fate)
    };
    success.into_iter().chain(is_refused.then_some(Fate::Scalar)).collect()
}
