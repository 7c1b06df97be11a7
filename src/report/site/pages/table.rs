//! The rows of a table that `static/js/table.js` can search and sort, whichever of its pages the reader is on.

use std::hash::Hash;

use anyhow::Result;
use askama::Template;
use rayon::prelude::*;
use serde::Serialize;

use super::listing::Html;
use crate::report::site::sink::Output;

const ROWS_PER_SHARD: usize = 2048;

/// What a column sorts by.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Key {
    Name(String),
    Figure(u64),
}

pub trait TableRow: Template + Hash {
    /// What a search looks at.
    fn words(&self) -> String;
    /// One for each heading that has `data-sort`, in their order.
    fn keys(&self) -> Vec<Key>;
}

/// Writes the `row` of each item as data, and returns the number of shards.
pub fn write<'a, Item: Sync, Row: TableRow>(
    series: &str,
    items: &'a [Item],
    row: impl Fn(&'a Item) -> Row + Sync,
    output: &Output<'_>,
) -> Result<usize> {
    items.par_chunks(ROWS_PER_SHARD).enumerate().with_max_len(1).try_for_each(|(number, items)| {
        let input = (format!("{series}-{number}"), items.iter().map(&row).collect::<Vec<Row>>());
        let write = |(name, rows): (String, Vec<Row>), output: &Output<'_>| {
            let shard = rows.iter().map(|row| Ok((Html::of(row)?, row.words(), row.keys())));
            output.data(&name, &serde_json::to_vec(&shard.collect::<Result<Vec<_>>>()?)?)
        };
        output.unless_unchanged(input, write).map(drop)
    })?;
    Ok(items.len().div_ceil(ROWS_PER_SHARD))
}
