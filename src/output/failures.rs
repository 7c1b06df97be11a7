//! `optlens check`.

use std::io::{self, Write};

use foldhash::HashMap;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::ci::{Annotation, Level};
use super::{Place, json_line, place_text};
use crate::analysis::Analysis;
use crate::analysis::check::Failure;
use crate::model::Location;
use crate::wording::one_line;

/// Public: fields may be added, never changed.
#[derive(Serialize)]
struct FailureJson<'a> {
    rule: &'static str,
    subject: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
    function: Option<&'a str>,
    function_name: Option<&'a str>,
    cause: &'a str,
    advice: &'static str,
    finding: Option<String>,
}

pub fn jsonl(analysis: &Analysis, failures: &[Failure<'_>], out: &mut dyn Write) -> io::Result<()> {
    let index = &analysis.index;
    failures.iter().try_for_each(|failure| {
        let line = FailureJson {
            rule: failure.rule,
            subject: &failure.subject,
            place: Place::of(index, failure.location),
            function: failure.function.map(|function| index.symbol(function)),
            function_name: failure.function.map(|function| index.name(function).full()),
            cause: &failure.cause,
            advice: failure.advice,
            finding: failure.finding.map(|finding| analysis.finding_id(finding)),
        };
        json_line(out, &line)
    })
}

pub fn text(analysis: &Analysis, failures: &[Failure<'_>], summary: &str, out: &mut dyn Write) -> io::Result<()> {
    for failure in failures {
        let place = if failure.location.has_file() {
            place_text(&analysis.index, failure.location) + ": "
        } else {
            String::new()
        };
        writeln!(out, "{place}failed: {}\n    try: {}", one_line(&message(analysis, failure)), failure.advice)?;
    }
    writeln!(out, "{summary}")
}

fn message(analysis: &Analysis, failure: &Failure<'_>) -> String {
    let context = failure
        .function
        .filter(|_| failure.finding.is_some())
        .map(|function| format!(", in {}", analysis.index.name(function).short()));
    format!("{} '{}': {}{}", failure.rule, failure.subject, failure.cause, context.unwrap_or_default())
}

pub fn annotations(
    analysis: &Analysis,
    failures: &[Failure<'_>],
    url_of: &dyn Fn(Location) -> Option<String>,
) -> Vec<Annotation> {
    let mut seen: HashMap<u64, usize> = HashMap::default();
    let annotation = |failure: &Failure<'_>| {
        let (at, file) = (failure.location, analysis.index.file_name(failure.location));
        let finding = failure.finding.map(|finding| analysis.finding_id(finding));
        let function = failure.function.map(|function| analysis.index.stable_number(function));
        let parts = [
            failure.rule,
            &failure.subject,
            file.unwrap_or_default(),
            &finding.unwrap_or_default(),
            &function.unwrap_or(0).to_string(),
        ];
        let hash = xxh3_64(parts.join("\n").as_bytes());
        let ordinal = seen.entry(hash).and_modify(|count| *count += 1).or_default();
        Annotation {
            rule: failure.rule.to_owned(),
            level: Level::Error,
            place: file.map(|file| (file.to_owned(), at.line, at.column)),
            message: message(analysis, failure),
            advice: Some(failure.advice),
            fingerprint: format!("{hash:016x}-{ordinal}"),
            url: file.and_then(|_| url_of(at)),
        }
    };
    failures.iter().map(annotation).collect()
}
