//! What `optlens try` found out about a finding by compiling its unit again with a change.

use std::ops::Range;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Analysis;
use super::code::extract::Extract;
use super::findings::Finding;
use super::measured::{Measured, Measurements};
use super::rank::Ranking;
use crate::sources::short_path;
use crate::support::wording::{grouped, shell_word};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TrialResult {
    Mends,
    NoEffect,
    Fails,
}

/// One change, tried on one finding. In its texts, backticks mark code.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Trial {
    pub change: String,
    /// The names of the fixes that the change is made of.
    #[serde(default)]
    pub fixes: Vec<String>,
    pub flags: Vec<String>,
    pub patch: Option<Patch>,
    pub outcome: TrialResult,
    /// What the new code shows, such as "this loop is vector code, 128 bits", or why there is none.
    pub effect: String,
    pub form: Option<String>,
    pub vector_bits: Option<u16>,
    /// The unit's other findings, as `file:line: cause`.
    pub improved: Vec<String>,
    pub regressed: Vec<String>,
    /// The size of the whole unit's code.
    pub code_bytes_before: u64,
    pub code_bytes_after: Option<u64>,
    pub caveat: Option<String>,
    /// How the trial differs from the real build.
    pub note: Option<String>,
    /// The finding's instructions before and after a change that mends it.
    pub code: [Extract; 2],
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Patch {
    /// A source that is not UTF-8 has its own bytes only in `file`.
    pub text: String,
    /// The patch's name in the folder of patches.
    pub file: String,
    /// The folder that the path in the patch starts from.
    pub folder: PathBuf,
    /// The file that the patch quotes.
    pub source: PathBuf,
    /// The bytes of `source` that give way, and what takes their place. A stored patch has none.
    #[serde(skip)]
    pub replacement: (Range<usize>, Vec<u8>),
}

/// The trials of each finding, by its number. Those that mend it come first, the narrowest change leading.
#[derive(Default)]
pub struct Trials {
    compiled: HashMap<u32, Vec<Trial>>,
    /// The changes that were also built and run, best first.
    run: HashMap<u32, Vec<Measured>>,
    /// All of the last `try --run`.
    pub measurements: Option<Measurements>,
}

impl Patch {
    /// The command that applies it, from the working directory. `patches` is the folder that holds it.
    pub fn apply_command(&self, patches: &Path) -> String {
        let file = patches.join(&self.file);
        match short_path(&self.folder) {
            here if here.as_os_str().is_empty() => format!("git apply {}", shell_word(short_path(&file))),
            folder => format!("git -C {} apply {}", shell_word(folder), shell_word(&file)),
        }
    }
}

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
        self.compiled.get(&finding.number).map_or(&[], Vec::as_slice)
    }

    /// The narrowest change that mends the finding.
    pub fn mending(&self, finding: &Finding) -> Option<&Trial> {
        self.of(finding).first().filter(|trial| trial.outcome == TrialResult::Mends)
    }

    pub fn without_effect(&self, finding: &Finding) -> impl Iterator<Item = &Trial> {
        self.of(finding).iter().filter(|trial| trial.outcome == TrialResult::NoEffect)
    }

    pub fn runs_of(&self, finding: &Finding) -> &[Measured] {
        self.run.get(&finding.number).map_or(&[], Vec::as_slice)
    }

    pub fn gain(&self, finding: &Finding) -> Option<&Measured> {
        self.runs_of(finding).first().filter(|best| best.helps())
    }

    /// Whether the finding's advice was followed and measured, and was of no use.
    pub fn is_refuted(&self, finding: &Finding) -> bool {
        let mut runs = self.runs_of(finding).iter().filter(|run| !run.has_failed).peekable();
        runs.peek().is_some() && runs.all(Measured::is_useless)
    }

    /// Whether the changes that were tried were of no use. One that did not compile says nothing either way.
    pub fn did_nothing(&self, finding: &Finding) -> bool {
        let has_no_effect = self.of(finding).first().is_some_and(|best| best.outcome == TrialResult::NoEffect);
        self.is_refuted(finding) || has_no_effect && self.gain(finding).is_none()
    }

    /// What follows "Tested:" in the finding's advice.
    pub fn summary(&self, finding: &Finding) -> Option<String> {
        if let Some(gain) = self.gain(finding) {
            return Some(format!("with {} the run is {}.", gain.change, gain.result()));
        }
        if self.is_refuted(finding) {
            let runs = self.runs_of(finding).iter().map(|run| format!("{}: {}", run.change, run.result()));
            return Some(format!("{}.", runs.collect::<Vec<_>>().join("; ")));
        }
        let best = self.of(finding).first()?;
        match best.outcome {
            TrialResult::Mends if best.patch.is_some() => Some(format!("with {}, {}.", best.change, best.effect)),
            TrialResult::Mends => Some(format!("with {} {}.", best.change, best.effect)),
            TrialResult::NoEffect => {
                let changes: Vec<&str> = self.without_effect(finding).map(|trial| trial.change.as_str()).collect();
                Some(format!("no effect from {}.", changes.join("; ")))
            }
            TrialResult::Fails => None,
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
    pub fn add_trials(&mut self, by_key: &HashMap<TrialKey, Vec<Trial>>, measurements: Option<Measurements>) {
        if by_key.is_empty() && measurements.is_none() {
            return;
        }
        // Earlier results are dropped first, since they would change what `advised_flags` returns.
        self.trials = Trials::default();
        let mut trials = Trials::default();
        for finding in self.findings.all().iter().filter(|finding| !finding.lead().is_done) {
            let key = self.trial_key(finding);
            let is_weighty = measurements.is_some() && !self.heat.is_slight(finding.hotness);
            let advised = if is_weighty { self.advised_flags(finding, finding.lead()) } else { Vec::new() };
            let is_for_it = |run: &&Measured| run.findings.contains(&key) || run.sets(&advised);
            let mut runs: Vec<Measured> =
                measurements.iter().flat_map(|all| &all.changes).filter(is_for_it).cloned().collect();
            runs.sort_by(Measured::best_first);
            trials.compiled.extend(by_key.get(&key).map(|compiled| (finding.number, compiled.clone())));
            trials.run.extend((!runs.is_empty()).then_some((finding.number, runs)));
        }
        self.trials = Trials { measurements, ..trials };
        self.ranking = Ranking::of(self);
    }
}
