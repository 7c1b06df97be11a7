//! Reads what `list --format jsonl` wrote. Users store these files, so every version must keep loading.

use std::borrow::Cow;

use serde::Deserialize;

use super::chunks::Chunk;
use super::{Batch, ListingFacts, MOST_CAUSE_CHARACTERS, RawLocation, Record};
use crate::model::{Kind, Provenance, Stage, Standing};
use crate::support::wording::clipped;

/// The `format_version` that this release writes.
pub const FORMAT_VERSION: u32 = 1;
/// The `hotness_source` of a count of samples.
pub const SAMPLES: &str = "samples";

/// Fields that are worked out from these, such as `message`, are not read.
#[derive(Deserialize)]
struct Line<'a> {
    format_version: Option<u32>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    pass: Cow<'a, str>,
    #[serde(borrow)]
    name: Cow<'a, str>,
    #[serde(borrow)]
    function: Cow<'a, str>,
    file: Option<String>,
    line: Option<u32>,
    column: Option<u32>,
    hotness: Option<u64>,
    hotness_source: Option<String>,
    count: Option<u32>,
    added: Option<bool>,
    #[serde(borrow, default)]
    args: Vec<Arg<'a>>,
    function_file: Option<String>,
    function_line: Option<u32>,
    stage: Option<String>,
    standing: Option<String>,
    loops: Option<Vec<Loop>>,
}

#[derive(Deserialize)]
struct Arg<'a> {
    #[serde(borrow)]
    key: Cow<'a, str>,
    #[serde(borrow)]
    value: Cow<'a, str>,
    file: Option<String>,
    line: Option<u32>,
    column: Option<u32>,
}

#[derive(Deserialize)]
struct Loop {
    file: Option<String>,
    line: Option<u32>,
    column: Option<u32>,
}

pub fn parse(chunk: &Chunk, file: &str) -> Batch {
    let mut batch = Batch::default();
    for (number, line) in (chunk.first_line..).zip(chunk.bytes.split(|&byte| byte == b'\n')) {
        // Line by line, since joined files have a byte order mark at the start of each.
        let text = crate::sources::decode_text(line);
        let text = text.trim();
        if text.is_empty() {
            continue;
        }
        match serde_json::from_str::<Line<'_>>(text) {
            Ok(line) if line.format_version > Some(FORMAT_VERSION) => {
                batch.warnings.add(
                    "skipped a record that a newer optlens wrote",
                    file,
                    Some(number),
                    "upgrade optlens",
                );
            }
            Ok(line) => push(line, &mut batch),
            Err(_) if text.contains("\"verdict\"") => {
                let remedy = "save it with `list --format jsonl`, without --findings";
                batch.warnings.add("skipped a line that is a finding, not a remark", file, Some(number), remedy);
            }
            Err(error) => {
                let cause = error.to_string().replace(" at line 1 column", " at column");
                batch.warnings.add(
                    "skipped a damaged record",
                    file,
                    Some(number),
                    clipped(&cause, MOST_CAUSE_CHARACTERS),
                );
            }
        }
    }
    batch
}

fn push(line: Line<'_>, batch: &mut Batch) {
    for arg in line.args {
        let place = place(batch, arg.file, arg.line, arg.column);
        batch.push_text_arg(&arg.key, &arg.value, place);
    }
    let provenance = Provenance {
        stage: line.stage.as_deref().and_then(Stage::parse).unwrap_or(Stage::Compile),
        standing: line.standing.as_deref().and_then(Standing::parse).unwrap_or(Standing::Open),
    };
    let loops = line.loops.into_iter().flatten().filter_map(|at| place(batch, at.file, at.line, at.column)).collect();
    let definition = place(batch, line.function_file, line.function_line, None);
    let is_sampled = line.hotness_source.as_deref() == Some(SAMPLES);
    let listing_facts = Some(Box::new(ListingFacts {
        count: line.count.unwrap_or(1).max(1),
        is_sampled,
        provenance,
        definition,
        loops,
    }));
    let place = place(batch, line.file, line.line, line.column);
    let [pass, name, function] = [line.pass, line.name, line.function].map(|text| batch.texts.intern(&text));
    let record = Record::new(Kind::parse(&line.kind).unwrap_or(Kind::Unknown), pass, name, function);
    batch.push(Record { place, hotness: line.hotness, added: line.added, listing_facts, ..record });
}

fn place(batch: &mut Batch, file: Option<String>, line: Option<u32>, column: Option<u32>) -> Option<RawLocation> {
    Some(batch.place(&file?, line.unwrap_or(0), column.unwrap_or(0)))
}
