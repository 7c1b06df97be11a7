//! The sites of loops: every loop that the code has, and every one that the records tell of.

mod in_code;
mod recorded;
mod remains;
mod said;

use foldhash::HashMap;
use rayon::prelude::*;

use super::{LoopNote, Seen, Site, SiteCopy, Subject, Trace, Tracer, gather};
use crate::analysis::facts::Facts;
use crate::model::{FunctionId, InlineStack, Location, Role};
use crate::sources::Language;
use recorded::LoopRemark;

/// Records do not say where a loop ends. What is this near its first line is taken to be in its body.
pub const LIKELY_BODY_LINES: u32 = 8;

pub(super) fn find(facts: Facts<'_>) -> Vec<Site> {
    let code = facts.code;
    let mut by_function: HashMap<FunctionId, Vec<LoopRemark>> =
        code.bodies().map(|body| (code.original(body.function), Vec::new())).collect();
    for remark in recorded::loop_remarks(facts) {
        by_function.entry(code.original(remark.function)).or_default().push(remark);
    }
    let mut functions: Vec<(FunctionId, Vec<LoopRemark>)> = by_function.into_iter().collect();
    functions.par_sort_unstable();
    functions.par_iter_mut().for_each(|(_, remarks)| remarks.sort_by_key(|remark| remark.start));

    let by_records = |(function, remarks): &(FunctionId, Vec<LoopRemark>)| {
        let tracer = Tracer::new(facts, *function);
        let loops = remarks.chunk_by(|a, b| a.start == b.start);
        (*function, loops.flat_map(|one| said::copies(facts, &tracer, one)).collect())
    };
    let mut said: HashMap<FunctionId, Vec<SiteCopy>> =
        functions.par_iter().map(by_records).collect::<Vec<_>>().into_iter().collect();
    let in_code =
        |(function, remarks): &(FunctionId, Vec<LoopRemark>)| in_code::copies(facts, *function, remarks, &said);
    let with_code: Vec<_> = functions.par_iter().filter(|(function, _)| code.has(*function)).map(in_code).collect();

    let (mut copies, mut inlined_elsewhere) = (Vec::new(), foldhash::HashSet::default());
    for in_code::FunctionLoops { copies: own, inlined_from } in with_code {
        copies.extend(own);
        inlined_elsewhere.extend(inlined_from);
    }
    for (function, _) in functions.iter().filter(|(function, _)| !code.has(*function)) {
        let own = said.remove(function).unwrap_or_default().into_iter();
        // A loop of a function that has no code lives on in the functions that it was inlined into, or nowhere.
        let left = own.filter(|copy| !inlined_elsewhere.contains(&(*function, copy.place())));
        let seen = if code.lacks(*function) { Seen::Absent } else { Seen::NoCode };
        copies.extend(left.map(|copy| SiteCopy { seen, ..copy }));
    }
    // A twin inlines in its own way, so its loop may be one that the function which ships never had.
    copies.retain(|copy| {
        let is_of_twin = copy.remarks.iter().any(|note| facts.index.is_of_twin(note.id));
        let is_unseen = matches!(copy.seen, Seen::Absent | Seen::Unmatched(_));
        !(is_of_twin && is_unseen && (copy.said.is_vector() || copy.seen != Seen::Absent && copy.said.is_good()))
    });
    // For `omp simd`, GCC makes loops of its own that set up the lanes and add them together.
    let is_over_lanes = |copy: &SiteCopy| {
        matches!(copy.seen, Seen::Unrolled { .. } | Seen::Absent) && facts.written().is_openmp_pragma(copy.place())
    };
    copies.retain(|copy| !is_over_lanes(copy));
    let keyed = copies.into_iter().map(|copy| (copy.place(), which_loop(facts, &copy), copy));
    gather(keyed.collect(), |_| Subject::Loop).collect()
}

/// Tells apart the loops that stand at one place: those of a macro, and those of a library's function.
fn which_loop(facts: Facts<'_>, copy: &SiteCopy) -> (Location, bool, u32) {
    let Some(trace) = &copy.trace else { return (Location::NONE, false, 0) };
    let (start, in_code) = (trace.stack.innermost(), facts.loops.of_seen(copy.seen));
    // Which line of Rust's iterators a loop ends up on differs from one copy to the next.
    if facts.index[start.file].language == Language::Rust && trace.is_line_known {
        let is_librarys_outer_loop = !trace.via().is_empty() && in_code.is_some_and(|found| !found.nested.is_empty());
        return (Location::NONE, is_librarys_outer_loop, in_code.map_or(0, |found| found.nth_in_macro));
    }
    (start.whole_line(), false, in_code.map_or(0, |found| found.nth_in_macro))
}

/// Where a reason has several traces, the note takes the one that goes through the loop's copy at `way`.
fn note(facts: Facts<'_>, tracer: &Tracer<'_>, remark: LoopRemark, way: &Trace) -> LoopNote {
    let is_reason = matches!(facts.index.role(remark.id), Role::LoopObstacle | Role::LoopNotVectorized);
    let trace = is_reason.then(|| {
        let mut traces = tracer.of_remark(remark.id);
        let own = traces.iter().position(|trace| is_within(&trace.stack, &way.stack));
        traces.swap_remove(own.unwrap_or(0))
    });
    LoopNote { id: remark.id, start: remark.start, trace }
}

/// Whether the code at `inner` came by the same calls as the loop at `outer`.
fn is_within(inner: &InlineStack, outer: &InlineStack) -> bool {
    let calls = &outer.frames()[..outer.frames().len().saturating_sub(1)];
    inner.frames().len() > calls.len() && calls.iter().zip(inner.frames()).all(|(a, b)| a.location == b.location)
}
