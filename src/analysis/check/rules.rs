//! The expectations that name functions: those of flags and of `optlens.toml`.

use std::cell::LazyCell;

use anyhow::Result;
use foldhash::HashSet;

use super::matching::{RuleMatches, match_rules};
use super::{CheckResult, Expectation, Occurrence, Rule};
use crate::analysis::View;
use crate::analysis::inlining;
use crate::analysis::sites::{Fate, Obscured};
use crate::model::{FunctionId, Location};

const CHECK_THE_PATTERN: &str =
    "Names are qualified, as in `app::dot`; check the pattern against `optlens list`, and that the build is optimized.";
const NEEDS_BACK_END: &str =
    "Machine code, or records of the back end, are needed. Keep the objects beside the records.";
const WIDEN: &str =
    "Build for a processor with wider vectors, with `-march` or `target-cpu`, and look for a pragma that sets a width.";

/// One result for each rule.
pub fn check_rules<'a>(view: &'a View<'a>, rules: &[Rule]) -> Result<Vec<CheckResult<'a>>> {
    if rules.is_empty() {
        return Ok(Vec::new());
    }
    let searched = LazyCell::new(|| searched_for_checks(view));
    let mut results = Vec::new();
    for (rule, RuleMatches { functions, occurrences }) in rules.iter().zip(match_rules(view, rules)?) {
        let mut result = CheckResult::new(view, rule.expectation.name(), rule.function.as_str());
        occurrences.iter().for_each(|&occurrence| result.expect(occurrence));
        let mut judged = occurrences.len();
        match rule.expectation {
            Expectation::Inlined => {}
            Expectation::Vectorized => result.expect_loops_shown(&functions, &occurrences),
            Expectation::Dropped => judged += functions.iter().filter(|&&it| result.fail_if_emitted(it)).count(),
            Expectation::MinVectorBits(least) => {
                occurrences.iter().for_each(|&occurrence| result.expect_width(occurrence, least));
                result.expect_loops_shown(&functions, &occurrences);
            }
            Expectation::NoChecks => {
                functions.iter().for_each(|&function| result.expect_code(function));
                judged += functions.iter().filter(|function| searched.contains(function)).count();
            }
            limit => judged += functions.iter().filter(|&&function| result.expect_size(function, limit)).count(),
        }
        if judged == 0 && (functions.is_empty() || result.doubt.is_none()) {
            let (cause, advice) = nothing_to_judge(rule.expectation, !functions.is_empty());
            result.fail(Location::NONE, None, cause.to_owned(), advice);
        }
        results.push(result);
    }
    Ok(results)
}

fn nothing_to_judge(expectation: Expectation, has_functions: bool) -> (&'static str, &'static str) {
    match expectation {
        _ if !has_functions => ("no function matches", CHECK_THE_PATTERN),
        Expectation::Inlined | Expectation::Dropped => {
            ("no call to a matching function is recorded", CHECK_THE_PATTERN)
        }
        Expectation::Vectorized | Expectation::MinVectorBits(_) => {
            ("no loop is recorded in a matching function", CHECK_THE_PATTERN)
        }
        Expectation::NoChecks => ("no matching function is in the project's machine code", CHECK_THE_PATTERN),
        _ => ("no matching function has a known size; it may have been inlined everywhere", NEEDS_BACK_END),
    }
}

/// The functions whose checks would be findings: the project's own, and what is inlined at its lines.
fn searched_for_checks(view: &View<'_>) -> HashSet<FunctionId> {
    let index = &view.index;
    let mut functions = HashSet::default();
    for body in view.code.bodies().filter(|body| body.has_project_code()) {
        let is_own = !index[index[body.function].definition.file].is_external();
        functions.extend([body.function, view.code.original(body.function)].into_iter().filter(|_| is_own));
        let copies = body.inlined_copies().filter(|copy| is_own || index.is_in_project(index[copy.callee].definition));
        functions.extend(copies.map(|copy| copy.callee));
    }
    functions
}

impl<'a> CheckResult<'a> {
    fn expect_width(&mut self, occurrence: Occurrence<'a>, least: u64) {
        let Some(fate) = Some(occurrence.instance.fate()).filter(|fate| fate.is_vector()) else { return };
        match fate.vector_bits() {
            Some(bits) if u64::from(bits) < least => {
                self.fail_at(occurrence, format!("the loop's vectors have {bits} bits, fewer than {least}"), WIDEN);
            }
            Some(_) => {}
            None => self.cannot_tell(occurrence.finding.location, "only machine code shows this loop's width"),
        }
    }

    /// Code that could not be followed may have any loop, unless the records tell of the function's loops.
    fn expect_loops_shown(&mut self, functions: &[FunctionId], loops: &[Occurrence<'a>]) {
        let (index, code) = (&self.view.index, &self.view.code);
        let recorded = loops.iter().filter(|found| found.instance.said != Fate::Unknown);
        let told: HashSet<FunctionId> = recorded.map(|found| code.original(found.instance.function)).collect();
        for &function in functions.iter().filter(|function| !told.contains(&code.original(**function))) {
            if let Some(unread) =
                code.bodies_of(function).find_map(|body| body.machine.unread.filter(|it| it.hides_loops()))
            {
                let (name, why) = (index.name(function).short(), Obscured::Unread(unread).in_words());
                self.cannot_tell(index[function].definition, &format!("the machine code of {name} {why}"));
            }
        }
    }

    /// Notes a doubt unless the function's machine code is at hand, since records say nothing of checks.
    fn expect_code(&mut self, function: FunctionId) {
        let (index, code, survival) = (&self.view.index, &self.view.code, &self.view.inlining.survival);
        let is_unseen = |function: FunctionId| {
            code.has_undecoded_bytes(function)
                || survival.was_compiled(function)
                    && survival.is_emitted(function) != Some(false)
                    && !code.has(function)
        };
        let has_symbol = index.has_linker_symbol(function);
        let is_own = !index[index[function].definition.file].is_external();
        let mut hosts = index.tree().hosts_of(function).iter().copied().chain([function]);
        if code.is_empty() || (is_own && has_symbol && hosts.any(is_unseen)) {
            let why =
                format!("the machine code of {} is not at hand, or cannot be decoded", index.name(function).short());
            self.cannot_tell(index[function].definition, &why);
        }
    }

    /// Fails if a copy is emitted though no call remains. Returns whether it failed.
    fn fail_if_emitted(&mut self, function: FunctionId) -> bool {
        let (index, inlining) = (&self.view.index, &self.view.inlining);
        let name = index.name(function).short();
        let (cause, advice) = match inlining.survival.is_emitted(function) {
            _ if inlining.calls_to(function).any(|site| site.outcome == inlining::CallResult::Remains) => return false,
            Some(false) => return false,
            Some(true) => {
                (format!("a copy of {name} is emitted"), "Make it `static` or `inline`, and do not take its address.")
            }
            None => (format!("the records do not say whether {name} is emitted"), NEEDS_BACK_END),
        };
        self.fail(index[function].definition, Some(function), cause, advice);
        true
    }

    /// Returns whether the function has a size.
    fn expect_size(&mut self, function: FunctionId, expectation: Expectation) -> bool {
        let index = &self.view.index;
        let size = self.view.size(function);
        let (actual, limit, unit, advice) = match expectation {
            Expectation::MaxStackBytes(limit) => (
                size.stack_bytes,
                limit,
                "bytes of stack",
                "Look for large local arrays, here and in what was inlined.",
            ),
            Expectation::MaxInstructions(limit) => {
                (size.instructions, limit, "instructions", "See the function's page for what was inlined into it.")
            }
            _ => return false,
        };
        if let Some(actual) = actual.filter(|actual| *actual > limit) {
            let cause = format!("{} has {actual} {unit}, over the limit of {limit}", index.name(function).short());
            self.fail(index[function].definition, Some(function), cause, advice);
        }
        actual.is_some()
    }
}
