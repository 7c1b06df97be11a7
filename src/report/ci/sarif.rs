//! SARIF 2.1.0.

use std::collections::BTreeSet;
use std::io::{self, Write};

use foldhash::HashMap;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64;

use super::line_hash::line_hashes;
use super::{Annotation, Level};
use crate::report::text::json_line;
use crate::sources::read_source;
use crate::support::wording::url_path;

/// GitHub's code scanning keeps no more of one run.
const MOST_RESULTS: usize = 5000;

/// A run that was refused has not `succeeded`, so that its lack of results closes no alert.
pub fn write_sarif(annotations: &[Annotation], succeeded: bool, out: &mut dyn Write) -> io::Result<()> {
    let (kept, left_out) = annotations.split_at(annotations.len().min(MOST_RESULTS));
    let rules: BTreeSet<&str> = kept.iter().map(|annotation| annotation.rule.as_str()).collect();
    let rules: Vec<Value> = rules
        .into_iter()
        .map(|id| json!({ "id": id, "shortDescription": { "text": format!("optlens: {id}") } }))
        .collect();
    let notice = format!("{} of {} results left out; the limit is {MOST_RESULTS}", left_out.len(), annotations.len());
    let notices =
        if left_out.is_empty() { json!([]) } else { json!([{ "level": "warning", "message": { "text": notice } }]) };
    let mut hashes = HashMap::default();
    let results: Vec<Value> = kept.iter().map(|it| result(it, line_hash(it, &mut hashes))).collect();
    let log = json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "optlens", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "invocations": [{ "executionSuccessful": succeeded, "toolExecutionNotifications": notices }],
            "results": results,
        }],
    });
    json_line(out, &log)
}

/// `hashes` keeps the line hashes of the files that were read. Without a source, our own fingerprint stands in.
fn line_hash<'a>(annotation: &'a Annotation, hashes: &mut HashMap<&'a str, Vec<String>>) -> String {
    let of_line = annotation.place.as_ref().and_then(|place| {
        let read = || read_source(&place.file).map(|source| line_hashes(&source)).unwrap_or_default();
        hashes.entry(&place.path).or_insert_with(read).get(place.line.saturating_sub(1) as usize).cloned()
    });
    of_line.unwrap_or_else(|| format!("{:x}:1", xxh3_64(annotation.fingerprint.as_bytes())))
}

fn result(annotation: &Annotation, line_hash: String) -> Value {
    let level = match annotation.level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Note => "note",
    };
    // GitHub refuses a result without a location, so what has none stands at the project's root.
    let (file, line, column) =
        annotation.place.as_ref().map_or((".", 1, 1), |place| (&place.path, place.line, place.column));
    let uri = match file.split_once(":/") {
        Some((drive, rest)) if drive.len() == 1 => format!("file:///{drive}:/{}", url_path(rest)),
        _ if file.starts_with('/') => format!("file://{}", url_path(file)),
        _ => url_path(file),
    };
    // In a message, square brackets make a link and braces a placeholder.
    let text = annotation
        .full_text()
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}");
    json!({
        "ruleId": annotation.rule,
        "level": level,
        "message": { "text": text },
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": uri },
            "region": { "startLine": line.max(1), "startColumn": column.max(1) },
        } }],
        "partialFingerprints": { "optlens/v1": annotation.fingerprint, "primaryLocationLineHash": line_hash },
    })
}
