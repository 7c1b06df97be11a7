//! The text of `perf report -n --stdio --sort srcline`, with or without call graphs.

use anyhow::{Context, Result};

use super::cells::GAP;
use super::{ProfileRow, SKIPPED, SourceLine, row};
use crate::support::warnings::Warnings;

/// Where a row's share of the samples and of the events differ by more than this, the samples mislead.
const MOST_DIFFERENCE: f64 = 0.05;

struct Columns {
    place: usize,
    share: usize,
    count: Option<usize>,
}

impl Columns {
    fn of(line: &str) -> Option<Self> {
        let headings: Vec<&str> = GAP.split(line.strip_prefix('#')?.trim()).collect();
        let find = |wanted: &str| headings.iter().position(|heading| *heading == wanted);
        Some(Self {
            place: find("Source:Line")?,
            share: find("Self").or(find("Overhead"))?,
            count: find("Period").or(find("Samples")),
        })
    }
}

/// `None` if the text is no such report.
pub fn parse(text: &str, name: &str, warnings: &mut Warnings) -> Result<Option<Vec<ProfileRow>>> {
    let mut lines = (1..).zip(text.lines());
    let Some(columns) = lines.find_map(|(_, line)| Columns::of(line)) else { return Ok(None) };
    let count_column = columns.count.context("it has shares but no counts; run `perf report` with -n")?;
    let (mut rows, mut shares) = (Vec::new(), Vec::new());
    for (number, line) in lines {
        if Columns::of(line).is_some() {
            warnings.add("only the profile's first event is used", name, Some(number), "the rest is left out");
            break;
        }
        let cells: Vec<&str> = GAP.split(line.trim()).collect();
        let cell = |at: usize| cells.get(at).copied().unwrap_or_default();
        // The other lines are comments and call graphs.
        if percentage(cell(0)).is_none() {
            continue;
        }
        let (Ok(count), Some(share)) = (cell(count_column).parse(), percentage(cell(columns.share))) else {
            warnings.add(SKIPPED, name, Some(number), "it has other cells than the headings name");
            continue;
        };
        let place = row::place(cell(columns.place)).map(|(file, line)| SourceLine { file: file.to_owned(), line });
        rows.push(ProfileRow { place, count });
        shares.push(share);
    }
    if is_uneven(&rows, &shares) {
        let detail = "add --show-total-period to `perf report`, or give --profile the perf.data itself";
        warnings.add("the profile's samples stand for unequal numbers of events", name, None, detail);
    }
    Ok(Some(rows))
}

fn percentage(cell: &str) -> Option<f64> {
    cell.strip_suffix('%')?.replace(',', ".").parse().ok()
}

fn is_uneven(rows: &[ProfileRow], shares: &[f64]) -> bool {
    let (all_counts, all_shares) = (rows.iter().map(|row| row.count as f64).sum::<f64>(), shares.iter().sum::<f64>());
    rows.iter()
        .zip(shares)
        .any(|(row, share)| (row.count as f64 / all_counts - share / all_shares).abs() > MOST_DIFFERENCE)
}
