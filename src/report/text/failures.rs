//! `optlens check`.

use std::io::{self, Write};

use foldhash::HashMap;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::{LocationJson, json_line, place_text};
use crate::analysis::View;
use crate::analysis::check::Failure;
use crate::analysis::sites::stable_number;
use crate::model::Location;
use crate::report::ci::{Annotation, Level, Repository};
use crate::support::wording::one_line;

/// Public: fields may be added, never changed.
#[derive(Serialize)]
struct FailureJson<'a> {
    rule: &'static str,
    subject: &'a str,
    #[serde(flatten)]
    place: LocationJson<'a>,
    function: Option<&'a str>,
    function_name: Option<&'a str>,
    cause: &'a str,
    advice: &'a str,
    finding: Option<String>,
}

pub fn jsonl(view: &View<'_>, failures: &[Failure<'_>], out: &mut dyn Write) -> io::Result<()> {
    let index = &view.index;
    failures.iter().try_for_each(|failure| {
        let line = FailureJson {
            rule: failure.rule,
            subject: &failure.subject,
            place: LocationJson::of(index, failure.location),
            function: failure.function.map(|function| index.symbol(function)),
            function_name: failure.function.map(|function| index.name(function).full()),
            cause: &failure.cause,
            advice: &failure.advice,
            finding: failure.finding.map(|finding| view.findings.id(finding)),
        };
        json_line(out, &line)
    })
}

pub fn text(view: &View<'_>, failures: &[Failure<'_>], summary: &str, out: &mut dyn Write) -> io::Result<()> {
    for failure in failures {
        let place =
            if failure.location.has_file() { place_text(&view.index, failure.location) + ": " } else { String::new() };
        writeln!(out, "{place}failed: {}\n    try: {}", one_line(&message(view, failure)), failure.advice)?;
    }
    writeln!(out, "{summary}")
}

fn message(view: &View<'_>, failure: &Failure<'_>) -> String {
    let context = failure
        .function
        .filter(|_| failure.finding.is_some())
        .map(|function| format!(", in {}", view.index.name(function).short()));
    format!("{} '{}': {}{}", failure.rule, failure.subject, failure.cause, context.unwrap_or_default())
}

pub fn annotations(
    view: &View<'_>,
    failures: &[Failure<'_>],
    repository: &Repository,
    url_of: &dyn Fn(Location) -> Option<String>,
) -> Vec<Annotation> {
    let mut seen: HashMap<u64, usize> = HashMap::default();
    let annotation = |failure: &Failure<'_>| {
        let (at, file) = (failure.location, view.index.file_name(failure.location));
        let finding = failure.finding.map(|finding| view.findings.id(finding));
        let function = failure.function.map(|function| stable_number(&view.index, function));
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
            place: file.map(|_| repository.place(&view.index[at.file], at.line, at.column)),
            message: message(view, failure),
            advice: Some(failure.advice.clone()),
            fingerprint: format!("{hash:016x}-{ordinal}"),
            url: file.and_then(|_| url_of(at)),
        }
    };
    failures.iter().map(annotation).collect()
}
