//! The plain list of the hottest remarks.

use std::cmp::Reverse;

use anyhow::Result;
use askama::Template;
use itertools::Itertools;

use super::Frame;
use super::listing::{self, Html, Pager};
use crate::model::{Kind, RemarkId};
use crate::report::site::Site;
use crate::report::site::page_names::HOTTEST;
use crate::report::site::rows::Row;
use crate::report::site::sink::Output;

#[derive(Template)]
#[template(path = "hottest.html")]
struct HottestPage<'a> {
    frame: &'a Frame<'a>,
    rows: &'a [Html],
    pager: Pager<'a>,
    count: usize,
}

/// What was superseded comes late, and bookkeeping last. Without hotness, the project's own missed optimizations come first.
pub fn rows<'a>(site: &'a Site<'a>) -> Vec<Row<'a>> {
    let (view, index) = (site.view, site.index);
    let rank = |id: RemarkId| {
        let (ty, at) = (index.type_of(id), index[id].location);
        let is_foreign = !at.has_line() || index[at.file].is_external();
        let section = (ty.role.is_bookkeeping(), view.inlining.is_superseded(id));
        (section, Reverse(view.hotness(id)), is_foreign, ty.kind.broad() != Kind::Missed, id)
    };
    let linker = site.linker();
    let row = |id: RemarkId| {
        let mut row = linker.remark_row(&[id], 1);
        row.place = Some(linker.place(index[id].location));
        row
    };
    view.shown_remarks().map(rank).k_smallest(site.options.hottest_remarks).map(|key| row(key.4)).collect()
}

pub fn write(site: &Site<'_>, rows: &[Row<'_>], output: &Output<'_>) -> Result<()> {
    let frame = &site.frame(HOTTEST, if site.has_hotness() { "Hottest remarks" } else { "Remarks" });
    let (count, rows) = (rows.len(), Html::of_each(rows)?);
    listing::write(HOTTEST, &rows, output, |rows, pager| HottestPage { frame, rows, pager, count }.render())
}
