//! Holds a build to expectations. One that matches nothing fails, so that a typo cannot pass.

mod comments;
mod matching;
mod on_lines;
mod rules;

use regex::Regex;

pub use comments::{Comment, comments_in};
pub use on_lines::check_comments;
pub use rules::check_rules;

use super::View;
use super::findings::{Finding, Instance};
use super::reasons::Reason;
use super::sites::{Fate, Subject};
use crate::model::{FunctionId, Location};
use crate::support::doubt::Doubt;

const NEEDS_CODE: &str =
    "Build with `optlens build`, keep the objects beside the records, or name the program with --binary.";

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
    MinVectorBits(u64),
    NoChecks,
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
            Self::MinVectorBits(_) => "min-vector-bits",
            Self::NoChecks => "no-checks",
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
    pub advice: String,
}

/// How one rule or comment fared.
pub struct CheckResult<'a> {
    view: &'a View<'a>,
    rule: &'static str,
    subject: String,
    pub failures: Vec<Failure<'a>>,
    /// Why the rule or comment could not be judged.
    pub doubt: Option<Doubt>,
}

/// A finding in one of its contexts.
#[derive(Clone, Copy)]
struct Occurrence<'a> {
    finding: &'a Finding,
    instance: &'a Instance,
}

impl<'a> Occurrence<'a> {
    /// The finding's copies that an expectation can be about: not a loop around others, nor a pragma.
    fn all_of(finding: &'a Finding) -> impl Iterator<Item = Self> {
        let is_judged =
            move |instance: &&Instance| finding.subject != Subject::Pragma && !instance.has(Reason::OuterLoop);
        finding.instances.iter().filter(is_judged).map(move |instance| Self { finding, instance })
    }
}

impl<'a> CheckResult<'a> {
    fn new(view: &'a View<'a>, rule: &'static str, subject: &str) -> Self {
        Self { view, rule, subject: subject.to_owned(), failures: Vec::new(), doubt: None }
    }

    pub fn holds(&self) -> bool {
        self.failures.is_empty() && self.doubt.is_none()
    }

    fn failure(&self, location: Location, function: Option<FunctionId>, cause: String, advice: &str) -> Failure<'a> {
        let (rule, subject, advice) = (self.rule, self.subject.clone(), advice.to_owned());
        Failure { rule, subject, location, function, finding: None, cause, advice }
    }

    fn fail(&mut self, location: Location, function: Option<FunctionId>, cause: String, advice: &str) {
        self.failures.push(self.failure(location, function, cause, advice));
    }

    fn fail_at(&mut self, Occurrence { finding, instance }: Occurrence<'a>, cause: String, advice: &str) {
        let failure = self.failure(finding.location, Some(instance.function), cause, advice);
        self.failures.push(Failure { finding: Some(finding), ..failure });
    }

    /// Fails unless the compiler did it. A loop that became a call, or left nothing, is no scalar loop, so it passes.
    fn expect(&mut self, occurrence: Occurrence<'a>) {
        let Occurrence { finding, instance } = occurrence;
        if !instance.is_in_code() {
            let cause = self.view.cause_of(finding, instance).to_text(&self.view.index);
            self.fail_at(occurrence, cause, &self.view.advice(finding, instance));
        } else if instance.fate() == Fate::Unrolled {
            self.cannot_tell(finding.location, "only machine code shows what this loop was unrolled into");
        }
    }

    fn cannot_tell(&mut self, location: Location, why: &str) {
        let name = self.view.index[location.file].shown_name();
        let place = if location.has_line() { format!("{name}:{}", location.line) } else { name.to_owned() };
        self.doubt
            .get_or_insert_with(|| Doubt::new(place, format!("{} '{}': {why}", self.rule, self.subject), NEEDS_CODE));
    }
}
