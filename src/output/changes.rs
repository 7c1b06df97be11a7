//! `optlens diff`.

use std::io::{self, Write};

use serde::Serialize;

use super::ci::{Annotation, Level, MarkdownTable};
use super::findings::FindingJson;
use super::{json_line, place_text};
use crate::analysis::diff::{Change, ChangeKind, Comparison};
use crate::model::Location;
use crate::wording::one_line;

/// Public: fields may be added, never changed.
#[derive(Serialize)]
struct ChangeJson<'a> {
    change: &'static str,
    #[serde(flatten)]
    finding: FindingJson<'a>,
    follows: Option<String>,
}

pub fn jsonl(comparison: &Comparison<'_>, out: &mut dyn Write) -> io::Result<()> {
    let id = |change: &Change<'_>| change.build.finding_id(change.finding);
    comparison.changes.iter().try_for_each(|change| {
        let finding = FindingJson::told_from(change.build, change.finding, change.instance);
        let follows = change.follows.map(|position| id(&comparison.changes[position]));
        json_line(out, &ChangeJson { change: change.kind.as_str(), finding, follows })
    })
}

pub fn text(comparison: &Comparison<'_>, out: &mut dyn Write) -> io::Result<()> {
    let line = |change: &Change<'_>| {
        let hotness = change.instance.hotness.map(|hotness| format!(" [hotness {hotness}]")).unwrap_or_default();
        let place = place_text(&change.build.index, change.finding.location);
        format!("{place}: {}: {}{hotness}", change.kind.as_str(), one_line(&message(change)))
    };
    for (change, knock_ons) in comparison.grouped() {
        writeln!(out, "{}", line(change))?;
        if change.kind == ChangeKind::Regressed {
            writeln!(out, "    try: {}", change.build.advice(change.instance))?;
        }
        knock_ons.iter().try_for_each(|change| writeln!(out, "    {}", line(change)))?;
    }
    let sizes = size_table(comparison);
    if !sizes.rows.is_empty() {
        writeln!(out, "\n{}:", sizes.heading)?;
        sizes.rows.iter().try_for_each(|row| {
            writeln!(out, "  {}: instructions {}, stack bytes {}", one_line(&row[0]), row[1], row[2])
        })?;
    }
    writeln!(out, "{}", comparison.summary())
}

fn message(change: &Change<'_>) -> String {
    let index = &change.build.index;
    format!(
        "{}, in {}",
        change.build.cause_of(change.finding, change.instance).to_text(index),
        index.name(change.instance.function).short()
    )
}

pub fn size_table(comparison: &Comparison<'_>) -> MarkdownTable {
    let rows = comparison.sizes.iter().map(|change| change.cells().to_vec());
    MarkdownTable {
        heading: "Function sizes",
        columns: &["Function", "Instructions", "Stack bytes"],
        rows: rows.collect(),
    }
}

/// `url_of` links a place of the new build into the published site.
pub fn annotations(comparison: &Comparison<'_>, url_of: &dyn Fn(Location) -> Option<String>) -> Vec<Annotation> {
    let annotation = |change: &Change<'_>| {
        let (at, is_regression) = (change.finding.location, change.kind == ChangeKind::Regressed);
        let is_new_miss = change.kind == ChangeKind::Added && !change.instance.is_done && change.follows.is_none();
        // The old build's line numbers would mark the wrong lines of the new source.
        let place = comparison.place_in_new(change);
        let was =
            if change.kind == ChangeKind::Removed { format!(" (was at line {})", at.line) } else { String::new() };
        Annotation {
            rule: format!("{}/{}", change.finding.topic.as_str(), change.kind.as_str()),
            level: if is_regression {
                Level::Error
            } else if is_new_miss {
                Level::Warning
            } else {
                Level::Note
            },
            place: change
                .build
                .index
                .file_name(at)
                .map(|file| (file.to_owned(), place.map_or(0, |at| at.line), place.map_or(0, |at| at.column))),
            message: message(change) + &was,
            advice: (is_regression || is_new_miss).then(|| change.build.advice(change.instance)),
            fingerprint: format!("{}-{}", change.build.finding_id(change.finding), change.kind.as_str()),
            url: place.and_then(url_of),
        }
    };
    comparison.changes.iter().map(annotation).collect()
}
