//! Holds a build to expectations. One that matches nothing fails, so that a typo cannot pass.

mod comments;

use foldhash::HashSet;
use regex::Regex;

pub use comments::{Comment, comments_in};

use super::Analysis;
use super::findings::{Cause, Finding, Instance};
use super::inlining::Outcome;
use crate::model::{FunctionId, Location, RemarkId, Topic};

#[derive(Debug, Clone)]
pub struct Rule {
    pub function: Regex,
    pub expectation: Expectation,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expectation {
    Inlined,
    /// Inlined, and no copy emitted.
    Dropped,
    Vectorized,
    MaxStackBytes(u64),
    MaxInstructions(u64),
}

impl Expectation {
    /// The flag's name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Inlined => "must-inline",
            Self::Dropped => "must-drop",
            Self::Vectorized => "must-vectorize",
            Self::MaxStackBytes(_) => "max-stack",
            Self::MaxInstructions(_) => "max-instructions",
        }
    }
}

pub struct Failure<'a> {
    pub rule: &'static str,
    /// The rule's pattern, or the comment's word.
    pub subject: String,
    pub location: Location,
    pub function: Option<FunctionId>,
    pub finding: Option<&'a Finding>,
    pub cause: String,
    pub advice: &'static str,
}

const CHECK_THE_PATTERN: &str =
    "Names are qualified, as in `app::dot`; check the pattern against `optlens list`, and that the build is optimized.";
const NEEDS_BACK_END: &str = "Records of the back end are needed; GCC and builds that stop at bitcode have none.";

struct Checker<'a, 'b> {
    analysis: &'a Analysis,
    rule: &'static str,
    subject: &'b str,
    failures: Vec<Failure<'a>>,
}

pub fn check_rule<'a>(analysis: &'a Analysis, rule: &Rule) -> Vec<Failure<'a>> {
    let index = &analysis.index;
    let mut checker =
        Checker { analysis, rule: rule.expectation.name(), subject: rule.function.as_str(), failures: Vec::new() };
    let matches: Vec<bool> =
        index.functions().ids().map(|function| index.function_matches(function, &rule.function)).collect();
    let functions = || index.functions().ids().filter(|function| matches[function.index()]);
    let checked = match rule.expectation {
        Expectation::Inlined => checker.calls(&matches),
        Expectation::Dropped => {
            checker.calls(&matches) + functions().filter(|&function| checker.copy(function)).count()
        }
        Expectation::Vectorized => checker.loops(&matches),
        Expectation::MaxStackBytes(_) | Expectation::MaxInstructions(_) => {
            functions().filter(|&function| checker.size(function, rule.expectation)).count()
        }
    };
    if checked == 0 {
        let (cause, advice) = match rule.expectation {
            _ if functions().next().is_none() => ("no function matches", CHECK_THE_PATTERN),
            Expectation::Inlined | Expectation::Dropped => {
                ("no call to a matching function is recorded", CHECK_THE_PATTERN)
            }
            Expectation::Vectorized => ("no loop is recorded in a matching function", CHECK_THE_PATTERN),
            _ => ("no matching function has a recorded size; it may have been inlined everywhere", NEEDS_BACK_END),
        };
        checker.fail(Location::NONE, None, cause.to_owned(), advice);
    }
    checker.failures
}

pub fn check_comment<'a>(analysis: &'a Analysis, comment: &Comment) -> Vec<Failure<'a>> {
    let mut checker = Checker { analysis, rule: "comment", subject: &comment.word, failures: Vec::new() };
    let topic = match comment.word.as_str() {
        "inlined" => Topic::Inline,
        "vectorized" => Topic::Loop,
        word => {
            checker.fail(
                comment.location,
                None,
                format!("`{word}` is not an expectation"),
                "Write `optlens: inlined` or `optlens: vectorized`.",
            );
            return checker.failures;
        }
    };
    let on_line = analysis.findings().between(comment.location, comment.location);
    let mut findings: Vec<&Finding> = on_line.iter().filter(|finding| finding.topic == topic).collect();
    if findings.is_empty() && topic == Topic::Loop {
        findings = iterator_loops_around(analysis, comment.location);
    }
    let instances = findings.into_iter().flat_map(|finding| finding.instances.iter().map(move |i| (finding, i)));
    if instances.filter(|(finding, instance)| checker.expect(finding, instance)).count() == 0 {
        let cause = format!("no {} is recorded on this line", if topic == Topic::Loop { "loop" } else { "call" });
        checker.fail(
            comment.location,
            None,
            cause,
            "Put the comment on the line where the call or loop starts, or just above it.",
        );
    }
    checker.failures
}

/// rustc gives a loop no line in the function that it is written in, so a comment stands for all of them there.
fn iterator_loops_around(analysis: &Analysis, line: Location) -> Vec<&Finding> {
    let index = &analysis.index;
    let Some(home) = index.functions().enclosing(line).map(|function| index[function].definition) else {
        return Vec::new();
    };
    let is_at_home = |&id: &RemarkId| index.home_of_loop(index[id].location, index[id].function) == Some(home);
    let below = analysis.findings().between(home, Location { line: u32::MAX, ..home }).iter();
    below.filter(|finding| finding.topic == Topic::Loop && finding.evidence.iter().any(is_at_home)).collect()
}

impl<'a> Checker<'a, '_> {
    fn fail(&mut self, location: Location, function: Option<FunctionId>, cause: String, advice: &'static str) {
        let subject = self.subject.to_owned();
        self.failures.push(Failure { rule: self.rule, subject, location, function, finding: None, cause, advice });
    }

    /// Fails unless the instance was done. Returns whether there was anything to judge.
    ///
    /// A loop that was unrolled away is no longer a scalar loop, so it passes.
    fn expect(&mut self, finding: &'a Finding, instance: &'a Instance) -> bool {
        if instance.cause == Cause::PragmaIgnored {
            return false;
        }
        if !instance.is_done {
            let cause = self.analysis.cause_of(finding, instance).to_text(&self.analysis.index);
            self.fail(finding.location, Some(instance.function), cause, self.analysis.advice(instance));
            self.failures.last_mut().into_iter().for_each(|failure| failure.finding = Some(finding));
        }
        true
    }

    fn each_instance(&mut self, topic: Topic, is_meant: impl Fn(&Finding, &Instance) -> bool) -> usize {
        let analysis = self.analysis;
        let findings = analysis
            .findings()
            .all()
            .iter()
            .filter(|finding| finding.topic == topic && analysis.shows_finding(finding));
        let instances = findings.flat_map(|finding| finding.instances.iter().map(move |instance| (finding, instance)));
        instances.filter(|(finding, instance)| is_meant(finding, instance) && self.expect(finding, instance)).count()
    }

    fn calls(&mut self, matches: &[bool]) -> usize {
        let sites = self.analysis.inlining().sites();
        self.each_instance(
            Topic::Inline,
            |_, instance| matches!(instance.cause, Cause::Call(site) if matches[sites[site as usize].callee.index()]),
        )
    }

    /// A loop counts for the function that it is written in, and for the one that it ended up in.
    fn loops(&mut self, matches: &[bool]) -> usize {
        let index = &self.analysis.index;
        let matching = index.functions().ids().filter(|function| matches[function.index()]);
        let definitions: HashSet<Location> = matching.map(|function| index[function].definition).collect();
        self.each_instance(Topic::Loop, |finding, instance| {
            let written_in = index.functions().enclosing(finding.location).map(|owner| index[owner].definition);
            // Where the context is itself an instance of the template, its own name decides.
            let inlined_from = written_in.filter(|definition| *definition != index[instance.function].definition);
            matches[instance.function.index()]
                || inlined_from.is_some_and(|definition| definitions.contains(&definition))
        })
    }

    /// Fails if a copy is emitted though no call remains. Returns whether it failed.
    fn copy(&mut self, function: FunctionId) -> bool {
        let (index, inlining) = (&self.analysis.index, self.analysis.inlining());
        let name = index.name(function).short();
        let (cause, advice) = match inlining.survival.is_emitted(function) {
            _ if inlining.calls_to(function).any(|site| site.outcome == Outcome::Remains) => return false,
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
    fn size(&mut self, function: FunctionId, expectation: Expectation) -> bool {
        let index = &self.analysis.index;
        let size = self.analysis.inlining().survival.size(function);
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
