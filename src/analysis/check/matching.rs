//! Finds what each rule is about, in one pass over the build for all rules.

use anyhow::{Context, Result};
use rayon::prelude::*;
use regex::{RegexSet, RegexSetBuilder};

use super::{Expectation, Occurrence, Rule};
use crate::analysis::View;
use crate::analysis::filter::holders;
use crate::analysis::findings::Cause;
use crate::index::Index;
use crate::model::{FunctionId, Topic};
use crate::support::symbols::bare_name;

/// The limits for all patterns together. Each pattern has passed the default limit by itself already.
const MOST_PATTERN_BYTES: usize = 1 << 30;
const MOST_CACHE_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct RuleMatches<'a> {
    pub functions: Vec<FunctionId>,
    /// The calls to those functions, or the loops or checks in them.
    pub occurrences: Vec<Occurrence<'a>>,
}

/// One for each rule.
pub fn match_rules<'a>(view: &'a View<'a>, rules: &[Rule]) -> Result<Vec<RuleMatches<'a>>> {
    let index = &view.index;
    let patterns = RegexSetBuilder::new(rules.iter().map(|rule| rule.function.as_str()))
        .size_limit(MOST_PATTERN_BYTES)
        .dfa_size_limit(MOST_CACHE_BYTES)
        .build()
        .context("the rules' patterns are too large to be used together")?;
    let rules_of: Vec<Vec<usize>> =
        index.functions().par_ids().map(|function| matching(index, function, &patterns)).collect();

    let mut matched: Vec<RuleMatches<'a>> = rules.iter().map(|_| RuleMatches::default()).collect();
    for (function, numbers) in index.functions().ids().zip(&rules_of) {
        numbers.iter().for_each(|&number| matched[number].functions.push(function));
    }
    let topics: Vec<Option<Topic>> = rules.iter().map(|rule| topic_of(rule.expectation)).collect();
    let findings = view.findings.all().iter().filter(|finding| !finding.is_echo && view.shows_finding(finding));
    for occurrence in findings.filter(|finding| topics.contains(&Some(finding.topic))).flat_map(Occurrence::all_of) {
        let Occurrence { finding, instance } = occurrence;
        let mut numbers: Vec<usize> = match instance.cause {
            Cause::Call(site) => rules_of[view.inlining.sites()[site as usize].callee.index()].clone(),
            _ => holders(index, &view.code, finding.location, instance)
                .flat_map(|function| &rules_of[function.index()])
                .copied()
                .collect(),
        };
        numbers.retain(|&number| topics[number] == Some(finding.topic));
        numbers.sort_unstable();
        numbers.dedup();
        numbers.into_iter().for_each(|number| matched[number].occurrences.push(occurrence));
    }
    Ok(matched)
}

fn topic_of(expectation: Expectation) -> Option<Topic> {
    match expectation {
        Expectation::Inlined | Expectation::Dropped => Some(Topic::Inline),
        Expectation::Vectorized | Expectation::MinVectorBits(_) => Some(Topic::Loop),
        Expectation::NoChecks => Some(Topic::Checks),
        Expectation::MaxStackBytes(_) | Expectation::MaxInstructions(_) => None,
    }
}

/// The patterns that match any of the names that `--function` would try.
fn matching(index: &Index, function: FunctionId, patterns: &RegexSet) -> Vec<usize> {
    let full = index.name(function).full();
    let bare = bare_name(full);
    let names = [index.symbol(function), full, &bare].into_iter().chain(index[function].alias.map(|it| &index[it]));
    let mut numbers: Vec<usize> =
        names.filter(|name| patterns.is_match(name)).flat_map(|name| patterns.matches(name)).collect();
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}
