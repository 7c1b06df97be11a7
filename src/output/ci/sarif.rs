//! SARIF 2.1.0.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::{Annotation, Level};
use crate::output::json_line;
use crate::wording::url_path;

/// GitHub's code scanning keeps no more of one run.
const MOST_RESULTS: usize = 5000;

pub fn write_sarif(annotations: &[Annotation], out: &mut dyn Write) -> io::Result<()> {
    let (kept, left_out) = annotations.split_at(annotations.len().min(MOST_RESULTS));
    let rules: BTreeSet<&str> = kept.iter().map(|annotation| annotation.rule.as_str()).collect();
    let rules: Vec<Value> = rules
        .into_iter()
        .map(|id| json!({ "id": id, "shortDescription": { "text": format!("optlens: {id}") } }))
        .collect();
    let notice = format!("{} of {} results left out; the limit is {MOST_RESULTS}", left_out.len(), annotations.len());
    let notices: Vec<Value> =
        left_out.iter().take(1).map(|_| json!({ "level": "warning", "message": { "text": notice } })).collect();
    let log = json!({
        "$schema": "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": "optlens", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": notices }],
            "results": kept.iter().map(result).collect::<Vec<Value>>(),
        }],
    });
    json_line(out, &log)
}

fn result(annotation: &Annotation) -> Value {
    let level = match annotation.level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Note => "note",
    };
    // GitHub refuses a result without a location, so what has none stands at the project's root.
    let (file, line, column) = annotation.place.clone().unwrap_or_else(|| (".".to_owned(), 1, 1));
    let uri = match file.split_once(":/") {
        Some((drive, rest)) if drive.len() == 1 => format!("file:///{drive}:/{}", url_path(rest)),
        _ if file.starts_with('/') => format!("file://{}", url_path(&file)),
        _ => url_path(&file),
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
        "partialFingerprints": { "optlens/v1": annotation.fingerprint },
    })
}
