//! What `optlens try` found out about a finding by compiling its unit again with a change.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Analysis;
use super::findings::Finding;
use super::rank::Ranking;
use crate::support::wording::grouped;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Mends,
    NoEffect,
    Fails,
}

/// One change, tried on one finding. In its texts, backticks mark code.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trial {
    pub change: String,
    pub flags: Vec<String>,
    pub patch: Option<Patch>,
    pub outcome: Outcome,
    /// What the new code shows, such as "this loop is vector code, 128 bits", or why there is none.
    pub effect: String,
    pub form: Option<String>,
    pub vector_bits: Option<u16>,
    /// The unit's other findings, as `file:line: cause`.
    pub improved: Vec<String>,
    pub regressed: Vec<String>,
    /// Of the whole unit.
    pub code_bytes_before: u64,
    pub code_bytes_after: Option<u64>,
    pub caveat: Option<String>,
    /// How the trial differs from the real build.
    pub note: Option<String>,
    /// The finding's instructions, for a change that mends it.
    pub code_before: Vec<String>,
    pub code_after: Vec<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Patch {
    /// A source that is not UTF-8 has its own bytes only in `file`.
    pub text: String,
    /// Its name in the folder of patches.
    pub file: String,
    /// The folder that its path starts from.
    pub folder: std::path::PathBuf,
    /// The file that it quotes.
    pub source: std::path::PathBuf,
}

/// By the number of the finding. What mends comes first, and among that the narrowest change.
#[derive(Default)]
pub struct Trials(HashMap<u32, Vec<Trial>>);

impl Trial {
    /// `the unit's code grows by 96 bytes, to 1,200`.
    pub fn size_text(&self) -> Option<String> {
        Some(size_text("the unit's code", self.code_bytes_before, self.code_bytes_after?))
    }
}

pub fn size_text(subject: &str, before: u64, after: u64) -> String {
    let verb = match after.cmp(&before) {
        std::cmp::Ordering::Equal => return format!("{subject} stays at {} bytes", grouped(before)),
        std::cmp::Ordering::Greater => "grows",
        std::cmp::Ordering::Less => "shrinks",
    };
    format!("{subject} {verb} from {} to {} bytes", grouped(before), grouped(after))
}

impl Trials {
    pub fn of(&self, finding: &Finding) -> &[Trial] {
        self.0.get(&finding.number).map_or(&[], Vec::as_slice)
    }

    /// A change that did not compile says nothing either way.
    pub fn did_nothing(&self, finding: &Finding) -> bool {
        self.of(finding).first().is_some_and(|best| best.outcome == Outcome::NoEffect)
    }

    /// What follows "Tested:" in the finding's advice.
    pub fn summary(&self, finding: &Finding) -> Option<String> {
        let trials = self.of(finding);
        let best = trials.first()?;
        match best.outcome {
            Outcome::Mends if best.patch.is_some() => Some(format!("with {}, {}.", best.change, best.effect)),
            Outcome::Mends => Some(format!("with {} {}.", best.change, best.effect)),
            Outcome::NoEffect => {
                let idle = trials.iter().filter(|trial| trial.outcome == Outcome::NoEffect);
                let changes: Vec<&str> = idle.map(|trial| trial.change.as_str()).collect();
                Some(format!("no effect from {}.", changes.join("; ")))
            }
            Outcome::Fails => None,
        }
    }
}

/// A finding's id and line. Part of a build may count its ids otherwise, and the line guards against that.
pub type TrialKey = (u64, u32);

impl Analysis {
    pub fn trial_key(&self, finding: &Finding) -> TrialKey {
        (self.findings.key(finding).id, finding.location.line)
    }

    /// Adds the results for the misses among `by_key`, and ranks the findings again.
    pub fn add_trials(&mut self, by_key: &HashMap<TrialKey, Vec<Trial>>) {
        if by_key.is_empty() {
            return;
        }
        let misses = self.findings.all().iter().filter(|finding| !finding.lead().is_done);
        let tried = misses.filter_map(|finding| Some((finding.number, by_key.get(&self.trial_key(finding))?.clone())));
        self.trials = Trials(tried.collect());
        self.ranking = Ranking::of(self);
    }
}
