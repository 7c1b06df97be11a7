//! What `diff` and `check` could not judge.

use std::io::{self, Write};

use serde::Serialize;

use super::json_line;
use crate::support::doubt::Doubt;
use crate::support::wording::one_line;

const MOST_LINES: usize = 20;

/// Public: fields may be added, never changed.
#[derive(Serialize)]
struct DoubtJson<'a> {
    cannot_tell: &'a str,
    place: Option<&'a str>,
    advice: &'a str,
}

pub fn jsonl(doubts: &[Doubt], out: &mut dyn Write) -> io::Result<()> {
    doubts.iter().try_for_each(|doubt| {
        let place = Some(doubt.place.as_str()).filter(|place| !place.is_empty());
        json_line(out, &DoubtJson { cannot_tell: &doubt.problem, place, advice: &doubt.remedy })
    })
}

/// A line for each doubt, and one for the remedy that neighbouring doubts share.
pub fn lines(doubts: &[Doubt]) -> Vec<String> {
    let mut lines = Vec::new();
    for alike in doubts[..doubts.len().min(MOST_LINES)].chunk_by(|a, b| a.remedy == b.remedy) {
        lines.extend(alike.iter().map(|doubt| format!("cannot tell: {}", one_line(&doubt.to_string()))));
        lines.push(format!("    try: {}", one_line(&alike[0].remedy)));
    }
    if doubts.len() > MOST_LINES {
        lines.push(format!("cannot tell: {} more", doubts.len() - MOST_LINES));
    }
    lines
}
