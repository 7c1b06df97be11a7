//! A long list, split over as many pages as its size needs.

use anyhow::Result;
use askama::Template;
use itertools::Itertools;
use rayon::prelude::*;

use crate::report::site::page_names::Href;
use crate::report::site::sink::Output;

const BYTES_PER_PAGE: usize = 900_000;

/// Rendered by a template, and so safe to insert as it is.
#[derive(serde::Serialize, Hash)]
pub struct Html(String);

impl Html {
    pub fn of(item: &impl Template) -> Result<Self> {
        Ok(Self(item.render()?))
    }

    pub fn of_each(items: &[impl Template + Sync]) -> Result<Vec<Self>> {
        items.par_iter().map(Self::of).collect()
    }
}

impl std::fmt::Display for Html {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.0)
    }
}

impl askama::filters::HtmlSafe for Html {}

/// Links to the parts of a list or of a long file.
#[derive(Template, Hash)]
#[template(path = "parts/pager.html")]
pub struct Pager<'a> {
    /// Each part's label, and its link unless it is this one or stands for a gap.
    parts: Vec<(String, Option<Href<'a>>)>,
    previous: Option<Href<'a>>,
    next: Option<Href<'a>>,
    current: String,
}

impl askama::filters::HtmlSafe for Pager<'_> {}

impl<'a> Pager<'a> {
    /// `parts` are part numbers in order, and `position` that of this page among them.
    pub fn new(stem: &'a str, parts: &[u32], position: usize, label: impl Fn(u32) -> String) -> Self {
        // Each page links to a bounded number of others, or a file ten times as long would cost a hundredfold.
        let stride = parts.len().div_ceil(24).max(1);
        let near = position.saturating_sub(stride.min(12))..(position + stride.min(12) + 1).min(parts.len());
        let linked = (0..parts.len()).step_by(stride).chain(near).chain(parts.len().checked_sub(1)).sorted().dedup();
        let href = |position: usize| Some(Href::page(stem, *parts.get(position)?));
        Self {
            parts: linked.map(|other| (label(parts[other]), href(other).filter(|_| other != position))).collect(),
            previous: position.checked_sub(1).and_then(href),
            next: href(position + 1),
            current: label(parts[position]),
        }
    }
}

/// The items that fit in `bytes`, and at least one.
pub fn first_within(items: &[Html], bytes: usize) -> &[Html] {
    let mut total = 0;
    let fits = |item: &&Html| {
        total += item.0.len();
        total - item.0.len() < bytes
    };
    &items[..items.iter().take_while(fits).count()]
}

/// Each page's share. An empty list has one page.
pub fn split(mut items: &[Html]) -> Vec<&[Html]> {
    let mut shares = Vec::new();
    while shares.is_empty() || !items.is_empty() {
        let share = first_within(items, BYTES_PER_PAGE);
        items = &items[share.len()..];
        shares.push(share);
    }
    shares
}

/// `render` makes one page from its share of the items.
pub fn write(
    stem: &str,
    items: &[Html],
    output: &Output<'_>,
    render: impl Fn(&[Html], Pager<'_>) -> askama::Result<String> + Sync,
) -> Result<()> {
    let shares = split(items);
    let parts: Vec<u32> = (0..shares.len() as u32).collect();
    shares.into_par_iter().enumerate().try_for_each(|(position, items)| {
        let pager = Pager::new(stem, &parts, position, |part| format!("Page {}", part + 1));
        output.page(&Href::page(stem, position as u32).to_string(), &render(items, pager)?)
    })
}
