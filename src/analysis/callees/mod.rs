//! Each inlined or called function, with the records' verdicts and the binary's bytes side by side.

mod query;

use rayon::prelude::*;

pub use query::{Order, Query};

use crate::analysis::View;
use crate::analysis::inlining::{CallResult, CalleeSummary};
use crate::model::{FunctionId, Location};

/// The callees whose definition is wanted and that have a shown call or an inlined copy.
pub fn callees<'a>(
    view: &'a View<'a>,
    is_wanted: impl Fn(Location) -> bool + Send + Sync,
) -> impl ParallelIterator<Item = CalleeSummary<'a>> {
    let is_shown =
        |summary: &CalleeSummary<'_>| !summary.sites.is_empty() || !view.is_filtered() && summary.has_copies();
    let functions =
        view.index.functions().par_ids().filter(move |&function| is_wanted(likely_definition(view, function)));
    functions.map(|function| CalleeSummary::of(view, function)).filter(is_shown)
}

/// Before clang 22, a function that is deleted once its only call is inlined has no definition on record.
/// The file of that call stands in, unless the name is one that the standard library owns.
fn likely_definition(view: &View<'_>, function: FunctionId) -> Location {
    let (index, definition) = (&view.index, view.index[function].definition);
    let is_reserved =
        || ["__", "_ZSt", "_ZNS", "_ZNKS", "_ZN9__gnu"].iter().any(|start| index.symbol(function).starts_with(start));
    if definition.has_file() || is_reserved() {
        return definition;
    }
    view.inlining
        .calls_to(function)
        .find(|site| site.outcome == CallResult::Inlined)
        .map_or(definition, |site| site.location)
}
