//! What stands under a source line: a few rows in view, more in a fold, and the rest on demand.

use askama::Template;

use super::agenda::{Agenda, Allowance, Subject};
use super::parts::Linker;
use super::rows::Row;

#[derive(Template)]
#[template(path = "parts/notes.html", whitespace = "suppress")]
pub struct Notes<'a> {
    rows: Vec<Row<'a>>,
    count_in_view: usize,
    remark_count: usize,
    /// Remarks that are in no row of this page.
    left_out: usize,
}

impl askama::filters::HtmlSafe for Notes<'_> {}

impl<'a> Notes<'a> {
    pub fn of(agenda: &Agenda<'_>, allowance: Allowance, linker: Linker<'a>) -> Self {
        let mut left_out = agenda.remark_count;
        let row = |subject: &Subject<'_>| match subject {
            Subject::Finding(finding) => linker.finding_row(finding, allowance.contexts),
            Subject::Remarks(group) => {
                left_out -= group.len();
                linker.remark_row(agenda.remarks(group), allowance.contexts)
            }
        };
        let rows = agenda.subjects(allowance).map(row).collect();
        Self { rows, count_in_view: agenda.count_in_view(allowance), remark_count: agenda.remark_count, left_out }
    }

    pub fn in_view(&self) -> &[Row<'a>] {
        &self.rows[..self.count_in_view]
    }

    fn folded(&self) -> &[Row<'a>] {
        &self.rows[self.count_in_view..]
    }

    fn has_fold(&self) -> bool {
        !self.folded().is_empty() || self.left_out > 0
    }
}
