//! One module for each kind of page. Each works out finished fields, and leaves only loops to its template.

mod changes;
mod excerpt;
mod explain;
mod files;
mod gains;
mod hot;
mod hottest;
mod index;
mod inlining;
mod listing;
mod loops;
pub mod source;
mod table;
mod treemap;

use anyhow::Result;
use askama::Template;
use rayon::prelude::*;

pub(super) use changes::label as change_label;

use super::Site;
use super::assets::{ASSETS, Assets};
use super::page_names::{self, Href};
use super::parts::Linker;
use super::sink::Output;
use crate::support::wording::clipped;

/// What `base.html` needs.
#[derive(Hash)]
pub struct Frame<'a> {
    report: std::borrow::Cow<'a, str>,
    heading: String,
    /// The stem of the page's entry in the navigation, or `source`.
    section: &'static str,
    navigation: Vec<(&'static str, &'static str)>,
    has_hotness: bool,
}

impl Frame<'_> {
    fn assets(&self) -> &'static Assets {
        &ASSETS
    }
}

#[derive(Template)]
#[template(path = "explore.html")]
struct ExplorePage<'a> {
    frame: Frame<'a>,
}

#[derive(Template)]
#[template(path = "function.html")]
struct FunctionPage<'a> {
    frame: Frame<'a>,
}

impl<'a> Site<'a> {
    fn frame(&self, section: &'static str, heading: &str) -> Frame<'_> {
        use page_names::{CHANGES, EXPLAIN, EXPLORE, FILES, HOT, HOTTEST, INDEX, INLINING, LOOPS};
        let mut navigation = vec![(INDEX, "Overview")];
        navigation.extend((!self.view.hot_rows().is_empty()).then_some((HOT, "Time")));
        navigation.extend(self.baseline.map(|_| (CHANGES, "Changes")));
        navigation.extend([
            (EXPLORE, "Explore"),
            (HOTTEST, "Remarks"),
            (LOOPS, "Loops"),
            (INLINING, "Inlining"),
            (FILES, "Files"),
            (EXPLAIN, "Explanations"),
        ]);
        Frame {
            report: clipped(&self.options.title, 200),
            heading: heading.to_owned(),
            section,
            navigation,
            has_hotness: self.has_hotness(),
        }
    }

    /// For pages that hold no source lines.
    fn linker(&'a self) -> Linker<'a> {
        Linker { site: self, here: None }
    }
}

fn put(output: &Output<'_>, stem: &str, page: &impl Template) -> Result<()> {
    output.page(&Href::page(stem, 0).to_string(), &page.render()?)
}

/// Writes every page that is not a source page, and returns the index.
pub(super) fn write_overviews(site: &Site<'_>, output: &Output<'_>) -> Result<String> {
    put(output, page_names::EXPLORE, &ExplorePage { frame: site.frame(page_names::EXPLORE, "Explore") })?;
    put(output, page_names::FUNCTION, &FunctionPage { frame: site.frame(page_names::FUNCTION, "Function") })?;
    let others = [hot::write, inlining::write, loops::write, changes::write, explain::write];
    let index = || {
        let (files, hottest) = rayon::join(|| files::rows(site), || hottest::rows(site));
        files::write(site, &files, output)?;
        hottest::write(site, &hottest, output)?;
        index::render(site, &files, &hottest)
    };
    let (others, index) = rayon::join(|| others.par_iter().try_for_each(|write| write(site, output)), index);
    others.and(index)
}
