//! `optlens diff`.

use std::io::{self, Write};

use serde::Serialize;

use super::findings::{FindingJson, heat_text};
use super::{json_line, place_text};
use crate::analysis::diff::{Change, ChangeKind, Comparison, Difference};
use crate::model::Location;
use crate::report::ci::{Annotation, Level, MarkdownTable, Repository};
use crate::support::wording::{counted, one_line};

const MOST_KNOCK_ONS: usize = 5;
const MOST_SIZES: usize = 5;

/// Public: fields may be added, never changed.
#[derive(Serialize)]
struct ChangeJson<'a> {
    change: &'static str,
    #[serde(flatten)]
    finding: FindingJson<'a>,
    follows: Option<String>,
    difference: Option<String>,
    accepted: bool,
}

pub fn jsonl(comparison: &Comparison<'_>, out: &mut dyn Write) -> io::Result<()> {
    let id = |change: &Change<'_>| change.view.findings.id(change.finding);
    comparison.changes.iter().try_for_each(|change| {
        let finding = FindingJson::of_instance(change.view, change.finding, change.instance);
        let follows = change.follows.map(|position| id(&comparison.changes[position]));
        let difference = change.difference.map(Difference::text);
        json_line(
            out,
            &ChangeJson { change: change.kind.as_str(), finding, follows, difference, accepted: change.is_accepted },
        )
    })
}

pub fn text(comparison: &Comparison<'_>, out: &mut dyn Write) -> io::Result<()> {
    let line = |change: &Change<'_>| {
        let (view, old) = (change.view, comparison.old);
        let now = change.finding.hotness.map(|hotness| format!(" [{}]", heat_text(view, hotness)));
        let before = || change.before?.hotness.map(|hotness| format!(" [{} in the baseline]", heat_text(old, hotness)));
        let (place, heat) = (place_text(&view.index, change.finding.location), now.or_else(before).unwrap_or_default());
        format!("{place}: {}: {}{heat}", change.label(), one_line(&message(change)))
    };
    for (change, mut knock_ons) in comparison.grouped().into_iter().filter(|(change, _)| !change.is_churn()) {
        writeln!(out, "{}", line(change))?;
        if change.fails_gate() {
            writeln!(out, "    try: {}", change.advice())?;
            writeln!(out, "    to let it pass: --accept {}", change.view.findings.id(change.finding))?;
        }
        knock_ons.retain(|change| !change.is_churn());
        knock_ons.iter().take(MOST_KNOCK_ONS).try_for_each(|change| writeln!(out, "    {}", line(change)))?;
        if knock_ons.len() > MOST_KNOCK_ONS {
            writeln!(out, "    and {} more", knock_ons.len() - MOST_KNOCK_ONS)?;
        }
    }
    let sizes = size_table(comparison);
    if !sizes.rows.is_empty() {
        writeln!(out, "\n{}:", sizes.heading)?;
    }
    for row in sizes.rows.iter().take(MOST_SIZES) {
        writeln!(out, "  {}: instructions {}, stack bytes {}", one_line(&row[0]), row[1], row[2])?;
    }
    if sizes.rows.len() > MOST_SIZES {
        writeln!(out, "  and {} more, which --format markdown lists", sizes.rows.len() - MOST_SIZES)?;
    }
    let churn = comparison.changes.iter().filter(|change| change.is_churn()).count();
    if churn > 0 {
        let findings = counted(churn, "finding");
        writeln!(out, "{findings} added or removed as successes or in library code; --format jsonl lists them")?;
    }
    writeln!(out, "{}", comparison.summary())
}

fn message(change: &Change<'_>) -> String {
    let index = &change.view.index;
    format!("{}, in {}", change.cause(), index.name(change.instance.function).short())
}

pub fn size_table(comparison: &Comparison<'_>) -> MarkdownTable {
    let rows = comparison.sizes.iter().filter(|change| !change.is_in_library()).map(|change| change.cells().to_vec());
    MarkdownTable {
        heading: "Function sizes",
        columns: &["Function", "Instructions", "Stack bytes"],
        rows: rows.collect(),
    }
}

/// `url_of` links a place of the new build into the published site.
pub fn annotations(
    comparison: &Comparison<'_>,
    repository: &Repository,
    url_of: &dyn Fn(Location) -> Option<String>,
) -> Vec<Annotation> {
    let annotation = |change: &Change<'_>| {
        let (at, is_regression) = (change.finding.location, change.fails_gate());
        let is_new_miss = change.kind == ChangeKind::Added && !change.instance.is_done && change.follows.is_none();
        // The old build's line numbers would mark the wrong lines of the new source.
        let place = comparison.place_in_new(change);
        let note = match change.kind {
            ChangeKind::Removed => format!(" (was at line {})", at.line),
            _ if change.is_accepted => " (accepted)".to_owned(),
            _ if is_regression => format!(" (id {})", change.view.findings.id(change.finding)),
            _ => String::new(),
        };
        Annotation {
            rule: format!("{}/{}", change.finding.topic.as_str(), change.kind.as_str()),
            level: if is_regression {
                Level::Error
            } else if is_new_miss {
                Level::Warning
            } else {
                Level::Note
            },
            place: match place.filter(|place| place.has_file()) {
                Some(place) => Some(repository.place(&comparison.new.index[place.file], place.line, place.column)),
                None => at.has_file().then(|| repository.place(&change.view.index[at.file], 0, 0)),
            },
            message: message(change) + &note,
            advice: (is_regression || is_new_miss).then(|| change.advice().into_owned()),
            fingerprint: format!("{}-{}", change.view.findings.id(change.finding), change.kind.as_str()),
            url: place.and_then(url_of),
        }
    };
    comparison.changes.iter().filter(|change| !change.is_churn()).map(annotation).collect()
}
