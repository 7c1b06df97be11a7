//! What scripts load on demand: remarks, findings, functions and machine code. `static/js/data.js` loads it.
//!
//! Rows are flat arrays of numbers that point into shared tables, cut into shards so that a page loads only
//! what it needs.

mod code;
mod functions;
mod rows;

use std::ops::Range;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

pub use code::write_lines;

use super::Site;
use super::rows::CODE_PASS;
use super::sink::Output;
use crate::analysis::findings::Finding;
use crate::analysis::inlining::Observation;
use crate::model::{FunctionId, Kind, Location, RemarkId, RemarkType};

const ROWS_PER_SHARD: usize = 16_384;

/// Returns the `meta` shard, which must be written last.
pub(super) fn write(site: &Site<'_>, output: &Output<'_>) -> Result<serde_json::Value> {
    let remarks = first_and_last_of_shards(site.view.shown_remarks());
    let findings: Vec<&Finding> = site.view.findings.all().iter().filter(|it| site.list_positions.has(it)).collect();
    let function_ranges = site.function_keys.shards();
    let machine_calls = functions::calls_without_sites(site);

    let remark_shards = remarks.par_iter().enumerate().map(|(number, (first, last))| {
        let ids = (first.0..=last.0).map(RemarkId).filter(|&id| site.view.shows(id));
        output.data(&format!("remarks-{number}"), &rows::remarks(site, ids)?)
    });
    let finding_shards = findings
        .par_chunks(ROWS_PER_SHARD)
        .enumerate()
        .map(|(number, findings)| output.data(&format!("findings-{number}"), &rows::findings(site, findings)?));
    let function_shards = function_ranges.par_iter().enumerate().map(|(number, range)| {
        let ids: Vec<FunctionId> = range.clone().map(FunctionId).collect();
        put(output, "functions", number, &functions::briefs(site, &ids))?;
        put(output, "variants", number, &&site.variants[range.start as usize..range.end as usize])?;
        put(output, "calls", number, &functions::calls(site, &ids, &machine_calls))?;
        // The long names are most of the data.
        let names = (format!("names-{number}"), functions::names(site, &ids));
        output
            .unless_unchanged(names, |(name, names), output| output.data(&name, &serde_json::to_vec(&names)?))
            .map(drop)
    });
    let shards = function_shards.chain(finding_shards).chain(remark_shards).with_max_len(1);
    let keys = || site.function_keys.write(function_ranges.len(), output);
    let ((keys, code), rest) =
        rayon::join(|| rayon::join(keys, || code::write(site, output)), || shards.collect::<Result<()>>());
    keys.and(code).and(rest)?;
    Ok(meta(site, &remarks, &findings, &function_ranges))
}

fn first_and_last_of_shards(mut ids: impl Iterator<Item = RemarkId>) -> Vec<(RemarkId, RemarkId)> {
    let mut shards = Vec::new();
    while let Some(first) = ids.next() {
        shards.push((first, ids.by_ref().take(ROWS_PER_SHARD - 1).last().unwrap_or(first)));
    }
    shards
}

fn put(output: &Output<'_>, series: &str, number: usize, shard: &impl Serialize) -> Result<()> {
    output.data(&format!("{series}-{number}"), &serde_json::to_vec(shard)?)
}

fn meta(
    site: &Site<'_>,
    remarks: &[(RemarkId, RemarkId)],
    findings: &[&Finding],
    function_ranges: &[Range<u32>],
) -> serde_json::Value {
    let index = site.index;
    let file = |id| {
        let layout = site.layout.file(id);
        let (stem, lines_per_part) = (layout.map(|layout| &layout.stem), layout.map(|layout| layout.lines_per_part));
        json!({ "name": index[id].published_name(), "external": index[id].is_external(), "stem": stem, "linesPerPart": lines_per_part })
    };
    let ty = |(ty, explanation): (&RemarkType, &Option<String>)| {
        let (kind, topic, bookkeeping) = (ty.kind.broad().as_str(), ty.topic.as_str(), ty.role.is_bookkeeping());
        json!({ "kind": kind, "pass": ty.pass, "name": ty.name, "topic": topic, "bookkeeping": bookkeeping, "explanation": explanation })
    };
    // What only the machine code shows has no remark to take a type from.
    let in_code = |kind: Kind| json!({ "kind": kind.as_str(), "pass": CODE_PASS, "name": "", "topic": "", "bookkeeping": false, "explanation": null });
    let span = |first: Location, last: Location| json!({ "first": [first.file.0, first.line], "last": [last.file.0, last.line] });
    let remark_span = |&(first, last): &(RemarkId, RemarkId)| span(index[first].location, index[last].location);
    let finding_span = |shard: &[&Finding]| span(shard[0].location, shard[shard.len() - 1].location);
    json!({
        "files": index.file_ids().map(file).collect::<Vec<_>>(),
        "types": index.types().iter().zip(&site.explanations).map(ty).chain([Kind::Missed, Kind::Passed].map(in_code)).collect::<Vec<_>>(),
        "shards": {
            "remarks": remarks.iter().map(remark_span).collect::<Vec<_>>(),
            "findings": findings.chunks(ROWS_PER_SHARD).map(finding_span).collect::<Vec<_>>(),
        },
        "placeCount": findings.len(),
        "codeShards": code::shares(site).iter().map(|ids| ids[0]).collect::<Vec<_>>(),
        "wholeRun": site.view.heat.whole_run,
        "functionCount": index.functions().all().len(),
        "functionShards": function_ranges.iter().map(|range| range.start).collect::<Vec<_>>(),
        "observations": Observation::all().map(|observation| [observation.facts().description, observation.facts().advice]).collect::<Vec<_>>(),
    })
}

/// Thousandths of a percent, or -1 where unknown. Rounding down keeps scripts' labels the same as the pages', and only
/// what never ran is 0.
fn heat(site: &Site<'_>, hotness: Option<u64>) -> i32 {
    hotness.map_or(-1, |hotness| {
        ((site.view.heat.percent(hotness) * 1000.0) as i32).clamp(i32::from(hotness > 0), 100_000)
    })
}
