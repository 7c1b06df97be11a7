//! The catalogue's entries for the remarks that this report has.

use anyhow::Result;
use askama::Template;

use super::{Frame, put};
use crate::catalog::{self, Entry};
use crate::site::Site;
use crate::site::page_names::EXPLAIN;
use crate::site::parts::prose;
use crate::site::sink::Sink;

#[derive(Template)]
#[template(path = "explain.html")]
struct ExplainPage<'a> {
    frame: Frame<'a>,
    entries: Vec<&'static Entry>,
}

pub fn write(site: &Site<'_>, sink: &dyn Sink) -> Result<()> {
    let is_used = |entry: &&Entry| site.explanations.contains(&Some(entry.anchor()));
    let entries = catalog::entries().iter().filter(is_used).collect();
    put(sink, EXPLAIN, &ExplainPage { frame: site.frame(EXPLAIN, "What the remarks mean"), entries })
}
