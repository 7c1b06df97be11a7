//! The plain list of the hottest remarks.

use std::cmp::Reverse;

use anyhow::Result;
use askama::Template;

use super::Frame;
use super::listing::{self, Html, Pager};
use crate::model::{Kind, RemarkId};
use crate::site::Site;
use crate::site::page_names::HOTTEST;
use crate::site::rows::Row;
use crate::site::sink::Sink;

#[derive(Template)]
#[template(path = "hottest.html")]
struct HottestPage<'a> {
    frame: &'a Frame<'a>,
    rows: &'a [Html],
    pager: Pager<'a>,
    has_hotness: bool,
    count: usize,
}

/// Bookkeeping comes last. Without hotness, the project's own missed optimizations come first.
pub fn rows<'a>(site: &'a Site<'a>) -> Vec<Row<'a>> {
    let (analysis, index) = (site.analysis, site.index);
    let rank = |id: RemarkId| {
        let (ty, at) = (index.type_of(id), index[id].location);
        let is_foreign = !at.has_line() || index[at.file].external;
        (ty.role.is_bookkeeping(), Reverse(analysis.hotness(id)), is_foreign, ty.kind.broad() != Kind::Missed, id)
    };
    let mut best = std::collections::BinaryHeap::new();
    for key in analysis.shown_remarks().map(rank) {
        if best.len() < site.options.hottest_remarks {
            best.push(key);
        } else if let Some(mut worst) = best.peek_mut().filter(|worst| key < **worst) {
            *worst = key;
        }
    }
    let linker = site.linker();
    let row = |id: RemarkId| {
        let mut row = linker.remark_row(&[id], 1);
        row.place = Some(linker.place(index[id].location));
        row
    };
    best.into_sorted_vec().into_iter().map(|key| row(key.4)).collect()
}

pub fn write(site: &Site<'_>, rows: &[Row<'_>], sink: &dyn Sink) -> Result<()> {
    let has_hotness = site.analysis.heat.hottest.is_some();
    let frame = site.frame(HOTTEST, if has_hotness { "Hottest remarks" } else { "Remarks" });
    let (count, rows) = (rows.len(), rows.iter().map(Html::of).collect::<Result<Vec<_>>>()?);
    listing::write(&frame, &rows, sink, |sheet| {
        HottestPage { frame: sheet.frame, rows: sheet.items, pager: sheet.pager, has_hotness, count }.render()
    })
}
