//! What stands under a source line: a few rows in view, more in a fold, and the rest on demand.

use askama::Template;

use super::line_rows::{LineRows, RowContent, RowLimits};
use super::page_names::Href;
use super::parts::Linker;
use super::rows::Row;

#[derive(Template, Hash)]
#[template(path = "parts/notes.html", whitespace = "suppress")]
pub struct Notes<'a> {
    rows: Vec<Row<'a>>,
    count_in_view: usize,
    /// How many rows the fold has once scripts have filled it.
    fold_size: usize,
    /// Findings and remarks that are in no row of this page.
    left_out: usize,
    /// The page that has the misses among those.
    overflow: Option<Href<'a>>,
}

impl askama::filters::HtmlSafe for Notes<'_> {}

impl<'a> Notes<'a> {
    pub fn of(line_rows: &LineRows<'_>, limits: RowLimits, overflow: Option<Href<'a>>, linker: Linker<'a>) -> Self {
        let (mut rows, mut left_out) = (Vec::new(), line_rows.size);
        for content in line_rows.contents(limits) {
            left_out -= if let RowContent::Remarks(group) = content { group.len() } else { 1 };
            rows.push(linker.row_of(line_rows, content, limits.contexts));
        }
        let count_in_view = line_rows.count_in_view(limits);
        Self { rows, count_in_view, fold_size: line_rows.size - count_in_view, left_out, overflow }
    }

    pub fn in_view(&self) -> &[Row<'a>] {
        &self.rows[..self.count_in_view]
    }

    fn folded(&self) -> &[Row<'a>] {
        &self.rows[self.count_in_view..]
    }
}

impl<'a> Linker<'a> {
    pub fn row_of(&self, line_rows: &LineRows<'_>, content: &RowContent<'_>, most_contexts: usize) -> Row<'a> {
        match content {
            RowContent::Finding(finding) => self.finding_row(finding, most_contexts),
            RowContent::Traced(findings) => self.traced_row(findings),
            RowContent::Remarks(group) => self.remark_row(line_rows.remarks(group), most_contexts),
        }
    }
}
