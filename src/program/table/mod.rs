//! A table of `file:line` and count, as a script, a spreadsheet or `perf report` saves it.
//!
//! Warnings can end up in a published report, so they never quote a whole row.

mod cells;
mod perf_report;
mod row;
#[cfg(test)]
mod tests;

use anyhow::{Result, bail};

use crate::support::warnings::Warnings;
use cells::Separator;
use row::{Headings, RowReading};

const SKIPPED: &str = "skipped a row of the profile";
const NO_PLACE: &str = "it has no `file:line`";

#[derive(Debug, PartialEq, Eq)]
pub struct ProfileRow {
    /// Absent for samples that perf could give no line.
    pub place: Option<SourceLine>,
    pub count: u64,
}

#[derive(Debug, PartialEq, Eq)]
pub struct SourceLine {
    pub file: String,
    pub line: u32,
}

#[derive(Default)]
struct Attempt {
    rows: Vec<ProfileRow>,
    has_headings: bool,
    faults: Vec<Fault>,
    /// The last title that has a number, as its line and how many cells it has.
    numbered_title: Option<(u64, usize)>,
}

struct Fault {
    line: u64,
    cause: &'static str,
    detail: String,
}

/// `text` has `\n` line ends. The separator is the one that makes sense of the most rows.
pub fn parse(text: &str, name: &str, warnings: &mut Warnings) -> Result<Vec<ProfileRow>> {
    if let Some(rows) = perf_report::parse(text, name, warnings)? {
        return Ok(rows);
    }
    let mut best = Attempt::default();
    let merit = |attempt: &Attempt| (attempt.rows.len(), attempt.has_headings, attempt.faults.len());
    for separator in Separator::ALL {
        let attempt = Attempt::with(text, separator);
        if merit(&attempt) > merit(&best) {
            best = attempt;
        }
    }
    if best.rows.is_empty() {
        match best.faults.first() {
            Some(fault) => bail!("line {}: {}", fault.line, fault.detail),
            None => bail!("it is not perf.data, Callgrind's output, or a table with rows such as `src/a.c:42,1500`"),
        }
    }
    for fault in best.faults {
        warnings.add(fault.cause, name, Some(fault.line), fault.detail);
    }
    Ok(best.rows)
}

impl Attempt {
    fn with(text: &str, separator: Separator) -> Self {
        let mut attempt = Self::default();
        let mut headings = None;
        separator.for_each_line(text, |line, cells| match cells {
            Some(cells) => attempt.take(line, cells, separator, &mut headings),
            None => attempt.fault(line, SKIPPED, "it opens a quotation mark that it does not close".to_owned()),
        });
        // Without headings, nothing tells two columns that are one space apart from a number such as `1 500`.
        if separator == Separator::Gap && !attempt.has_headings { Self::default() } else { attempt }
    }

    fn take(&mut self, line: u64, cells: &[&str], separator: Separator, headings: &mut Option<Headings>) {
        let is_blank_or_rule = !cells.iter().any(|cell| cell.contains(char::is_alphanumeric));
        if is_blank_or_rule {
            return;
        }
        if let Some(found) = Headings::of(cells, separator) {
            *headings = Some(found);
            self.has_headings = true;
            return;
        }
        if cells[0].starts_with('#') {
            return;
        }
        let may_be_title = self.rows.is_empty() && self.faults.is_empty();
        match row::read(cells, separator, headings.as_ref()) {
            RowReading::ProfileRow(row) => {
                // A title that is shaped like the row below it is more likely a damaged row.
                if self.numbered_title == Some((line - 1, cells.len())) {
                    self.fault(line - 1, SKIPPED, NO_PLACE.to_owned());
                }
                self.rows.push(row);
            }
            RowReading::ShortRow(row, detail) => {
                self.rows.push(row);
                self.fault(line, "a row of the profile may be misread", detail);
            }
            RowReading::Fault(detail) => self.fault(line, SKIPPED, detail),
            RowReading::NoPlace if may_be_title => {
                self.numbered_title = cells.iter().any(|cell| row::is_number(cell)).then_some((line, cells.len()));
            }
            RowReading::NoPlace => self.fault(line, SKIPPED, NO_PLACE.to_owned()),
        }
    }

    fn fault(&mut self, line: u64, cause: &'static str, detail: String) {
        self.faults.push(Fault { line, cause, detail });
    }
}
