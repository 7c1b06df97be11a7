//! Each inlined or called function, with the records' verdicts and the binary's bytes side by side.

mod query;

use std::borrow::Cow;

use rayon::prelude::*;
use regex::Regex;

pub use query::{Order, Query};

use crate::analysis::View;
use crate::analysis::copies::{CodeSizes, Copies};
use crate::analysis::function_matches;
use crate::analysis::inlining::{CallSite, CalleeSummary, Outcome};
use crate::index::Index;
use crate::model::{FunctionId, Location};
use crate::support::redact::without_home;
use crate::support::symbols::demangle;

pub struct Callee<'a> {
    pub symbol: &'a str,
    pub name: Cow<'a, str>,
    pub definition: Location,
    /// Absent for a function that only the binary knows.
    pub summary: Option<CalleeSummary<'a>>,
    /// Present when a binary was read.
    pub copies: Option<Copies>,
}

/// The callees whose definition is wanted and that have a shown call or an inlined copy.
pub fn callees<'a>(
    view: &'a View<'a>,
    code_sizes: Option<&'a CodeSizes>,
    is_wanted: impl Fn(Location) -> bool + Sync,
) -> Vec<Callee<'a>> {
    let index = &view.index;
    let recorded = |function: FunctionId| {
        let summary = CalleeSummary::of(view, function);
        let copies = code_sizes.map(|sizes| sizes.by_function.get(&function).copied().unwrap_or_default());
        let has_copies = copies.is_some_and(|copies| copies.count > 0) && !view.is_filtered();
        (!summary.sites.is_empty() || has_copies).then(|| Callee {
            symbol: index.symbol(function),
            name: index.name(function).full().into(),
            definition: index[function].definition,
            summary: Some(summary),
            copies,
        })
    };
    let functions: Vec<FunctionId> =
        index.functions().ids().filter(|&function| is_wanted(likely_definition(view, function))).collect();
    let mut callees: Vec<Callee<'_>> = functions.into_par_iter().filter_map(recorded).collect();
    for ((symbol, definition), copies) in code_sizes.iter().flat_map(|sizes| &sizes.unrecorded) {
        if is_wanted(*definition) {
            callees.push(Callee {
                symbol,
                name: without_home(&demangle(symbol)).into_owned().into(),
                definition: *definition,
                summary: None,
                copies: Some(*copies),
            });
        }
    }
    callees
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
        .find(|site| site.outcome == Outcome::Inlined)
        .map_or(definition, |site| site.location)
}

impl<'a> Callee<'a> {
    pub fn sites(&self) -> &[&'a CallSite] {
        self.summary.as_ref().map_or(&[], |summary| &summary.sites)
    }

    pub fn inlined(&self) -> usize {
        self.summary.as_ref().map_or(0, |summary| summary.inlined)
    }

    pub fn not_inlined(&self) -> usize {
        self.summary.as_ref().map_or(0, |summary| summary.not_inlined)
    }

    pub fn percent(&self) -> f64 {
        self.summary.as_ref().map_or(0.0, CalleeSummary::percent)
    }

    pub fn remaining_hotness(&self) -> Option<u64> {
        self.summary.as_ref()?.remaining_hotness()
    }

    pub fn matches(&self, index: &Index, pattern: &Regex) -> bool {
        match &self.summary {
            Some(summary) => function_matches(index, summary.callee, pattern),
            None => crate::support::symbols::matches(pattern, self.symbol, || &self.name),
        }
    }
}
