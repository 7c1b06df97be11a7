//! What scripts load on demand: every remark and finding, and every function. `static/js/data.js` reads it.
//!
//! Rows are flat arrays of numbers that point into shared tables, cut into shards so that a page loads only
//! what it needs.

mod functions;
mod rows;

use std::hash::Hash;

use anyhow::Result;
use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

pub use functions::function_hash;

use super::Site;
use super::sink::Sink;
use crate::analysis::Analysis;
use crate::analysis::findings::Finding;
use crate::analysis::inlining::Observation;
use crate::model::{FunctionId, RemarkId, RemarkType};

const ROWS_PER_SHARD: usize = 16_384;
const FUNCTIONS_PER_SHARD: usize = 4096;

pub(super) fn write(site: &Site<'_>, sink: &dyn Sink) -> Result<()> {
    let remarks: Vec<RemarkId> = site.analysis.shown_remarks().collect();
    let repeats = site.entries.iter().flat_map(|entry| &entry.repeats);
    let findings: Vec<&Finding> = site.entries.iter().map(|entry| entry.finding).chain(repeats.copied()).collect();
    let functions: Vec<FunctionId> = site.index.functions().ids().collect();

    let remark_shards = remarks
        .par_chunks(ROWS_PER_SHARD)
        .enumerate()
        .map(|(number, ids)| sink.data(&format!("remarks-{number}"), &rows::remarks(site, ids)?));
    let finding_shards = findings
        .par_chunks(ROWS_PER_SHARD)
        .enumerate()
        .map(|(number, findings)| sink.data(&format!("findings-{number}"), &rows::findings(site, findings)?));
    let function_shards = functions.par_chunks(FUNCTIONS_PER_SHARD).enumerate().map(|(number, ids)| {
        put(sink, "functions", number, &functions::briefs(site, ids))?;
        put(sink, "names", number, &functions::names(site, ids))?;
        put(sink, "calls", number, &functions::calls(site, ids))
    });
    function_shards.chain(finding_shards).chain(remark_shards).with_max_len(1).collect::<Result<()>>()?;
    sink.data("meta", &serde_json::to_vec(&meta(site, &remarks, findings.len()))?)
}

fn put(sink: &dyn Sink, series: &str, number: usize, shard: &impl Serialize) -> Result<()> {
    sink.data(&format!("{series}-{number}"), &serde_json::to_vec(shard)?)
}

fn meta(site: &Site<'_>, remarks: &[RemarkId], finding_count: usize) -> serde_json::Value {
    let index = site.index;
    let file = |id| {
        let layout = site.layout.file(id);
        let (stem, lines_per_part) = (layout.map(|layout| &layout.stem), layout.map(|layout| layout.lines_per_part));
        json!({ "name": index[id].name, "external": index[id].external, "stem": stem, "linesPerPart": lines_per_part })
    };
    let ty = |(ty, explanation): (&RemarkType, &Option<String>)| {
        let (kind, topic, bookkeeping) = (ty.kind.broad().as_str(), ty.topic.as_str(), ty.role.is_bookkeeping());
        json!({ "kind": kind, "pass": ty.pass, "name": ty.name, "topic": topic, "bookkeeping": bookkeeping, "explanation": explanation })
    };
    let span = |ids: &[RemarkId]| {
        let [first, last] = [ids[0], ids[ids.len() - 1]].map(|id| [index[id].location.file.0, index[id].location.line]);
        json!({ "first": first, "last": last })
    };
    json!({
        "files": index.file_ids().map(file).collect::<Vec<_>>(),
        "types": index.types().iter().zip(&site.explanations).map(ty).collect::<Vec<_>>(),
        "remarkShards": remarks.chunks(ROWS_PER_SHARD).map(span).collect::<Vec<_>>(),
        "findingShards": finding_count.div_ceil(ROWS_PER_SHARD),
        "functionCount": index.functions().all().len(),
        "functionsPerShard": FUNCTIONS_PER_SHARD,
        "hasHotness": site.analysis.heat.hottest.is_some(),
        "observations": Observation::all().map(|observation| [observation.facts().description, observation.facts().advice]).collect::<Vec<_>>(),
    })
}

/// Thousandths of a percent of the hottest, rounded up so that only what never ran is 0; -1 where unknown.
fn heat(site: &Site<'_>, hotness: Option<u64>) -> i32 {
    hotness.map_or(-1, |hotness| (site.analysis.heat.percent(hotness) * 1000.0).ceil().min(100_000.0) as i32)
}

pub fn stamp(analysis: &Analysis) -> String {
    let mut hasher = xxhash_rust::xxh3::Xxh3Default::new();
    for id in analysis.shown_remarks() {
        let remark = &analysis.index[id];
        let (at, hotness) = (remark.location, remark.hotness().unwrap_or(0) as u32);
        [id.0, at.file.0, at.line, at.column, remark.ty.0, remark.function.0, hotness].hash(&mut hasher);
    }
    analysis.index.files().iter().for_each(|file| file.name.hash(&mut hasher));
    analysis.index.digest_of_args().hash(&mut hasher);
    format!("{:08x}", hasher.digest() >> 32)
}
