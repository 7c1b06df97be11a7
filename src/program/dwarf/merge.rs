//! Joins the units into tables that can be searched by address.

use std::collections::BinaryHeap;
use std::ops::Range;

use foldhash::HashSet;
use itertools::Itertools;

use super::unit::UnitInfo;
use super::{DebugInfo, Origin, Scope};
use crate::model::{FileId, FunctionId, Interner, Location};

pub fn merge(units: Vec<UnitInfo>) -> DebugInfo {
    let mut debug = DebugInfo::default();
    let (mut file_ids, mut origin_ids) = (Interner::default(), Interner::default());
    file_ids.intern(String::new());
    let (mut sequences, mut ranges, mut starts) = (Vec::new(), Vec::new(), HashSet::default());
    for unit in units {
        let files = unit.files.into_iter().map(|path| FileId(file_ids.intern(path)));
        let files: Vec<FileId> = [FileId::NONE].into_iter().chain(files).collect();
        let place = |location: Location| Location { file: files[location.file.index()], ..location };
        let origins = unit.origins.into_iter().map(|origin| Origin { declared: place(origin.declared), ..origin });
        let origins: Vec<FunctionId> = origins.map(|origin| FunctionId(origin_ids.intern(origin))).collect();

        // Where the linker kept one copy of a function, the entries of all copies can point at it.
        let mut positions: Vec<Option<u32>> = Vec::with_capacity(unit.scopes.len());
        for scope in unit.scopes {
            let parent = scope.parent.and_then(|parent| positions[parent as usize]);
            let is_kept = if scope.parent.is_some() { parent.is_some() } else { starts.insert(scope.start) };
            positions.push(is_kept.then_some(debug.scopes.len() as u32));
            if is_kept {
                debug.scopes.push(Scope {
                    parent,
                    origin: origins[scope.origin.index()],
                    call: place(scope.call),
                    ..scope
                });
            }
        }
        ranges.extend(
            unit.scope_ranges.into_iter().filter_map(|(range, scope)| Some((range, positions[scope as usize]?))),
        );
        for mut sequence in unit.sequences {
            for (_, location) in &mut sequence.rows {
                *location = place(*location);
            }
            sequences.push((sequence, debug.compilers.len()));
        }
        debug.checksums.extend(unit.checksums);
        debug.compilers.push(unit.compiler);
        debug.missing_split_files.extend(unit.missing_split_file);
    }

    sequences.sort_by_key(|(sequence, _)| sequence.range.start);
    debug.rows.reserve_exact(sequences.iter().map(|(sequence, _)| sequence.rows.len() + 1).sum());
    for (sequence, unit) in sequences {
        let covered = debug.sequences.last().map_or(0, |(range, _)| range.end);
        if sequence.range.end > covered {
            let first = sequence.rows.partition_point(|(address, _)| *address <= covered).saturating_sub(1);
            debug
                .rows
                .extend(sequence.rows[first..].iter().map(|(address, location)| (covered.max(*address), *location)));
            debug.rows.push((sequence.range.end, Location::NONE));
            debug.sequences.push((sequence.range.start.max(covered)..sequence.range.end, unit));
        }
    }
    debug.innermost = innermost(ranges);
    (debug.files, debug.origins) = (file_ids.into_values(), origin_ids.into_values());
    debug
}

/// The addresses where the innermost scope changes. Children come after their parents, so it is the latest one open.
fn innermost(mut ranges: Vec<(Range<u64>, u32)>) -> Vec<(u64, Option<u32>)> {
    ranges.sort_unstable_by_key(|(range, _)| range.start);
    let bounds = ranges.iter().flat_map(|(range, _)| [range.start, range.end]).sorted_unstable().dedup();
    let (mut changes, mut open, mut waiting) = (Vec::new(), BinaryHeap::new(), ranges.into_iter().peekable());
    for bound in bounds {
        while let Some((range, scope)) = waiting.next_if(|(range, _)| range.start <= bound) {
            open.push((scope, range.end));
        }
        while open.peek().is_some_and(|(_, end)| *end <= bound) {
            open.pop();
        }
        let scope = open.peek().map(|(scope, _)| *scope);
        if changes.last().is_none_or(|(_, last)| *last != scope) {
            changes.push((bound, scope));
        }
    }
    changes
}
