//! What `optlens try --run` found by building each change and running it. In its texts, backticks mark code.

use std::cmp::Ordering;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::trials::{Patch, Trial, TrialKey};

pub const PLAN_PATCH: &str = "plan.patch";
/// A change is called useless only if its interval rules out a larger speedup than this.
const SMALL_GAIN: f64 = 1.05;

/// Old time over new time, with its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Speedup {
    pub ratio: f64,
    pub low: f64,
    pub high: f64,
    pub rounds: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pace {
    Faster,
    Same,
    Slower,
}

/// How a run's output compares with that of the unchanged program. The best comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Likeness {
    Same,
    /// Numbers differ in their last digits.
    Close,
    Differs,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scope {
    Place,
    #[default]
    Build,
    Plan,
}

/// One thing that the user does to make a change.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Step {
    pub text: String,
    /// To paste into a file, or to run.
    pub lines: Vec<String>,
}

/// One change, or several together.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Measured {
    pub scope: Scope,
    pub change: String,
    pub flags: Vec<String>,
    pub patch: Option<Patch>,
    pub caveat: Option<String>,
    /// The findings that a trial compile says the change mends. `place` is the `file:line` of the first.
    pub findings: Vec<TrialKey>,
    pub place: Option<String>,
    pub speedup: Option<Speedup>,
    /// Absent if the change was not run. A change that leaves the code as it is needs no run to be `Same`.
    pub pace: Option<Pace>,
    /// Absent if nothing was verified.
    pub output: Option<Likeness>,
    /// The largest relative difference between two numbers of an output that is close.
    pub difference: Option<f64>,
    /// Whether the change did not build, or its run crashed or hung.
    pub has_failed: bool,
    /// Why the change was not run, or where its output differs. No report shows this, as it can quote the workload.
    pub detail: Option<String>,
    pub is_in_plan: bool,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Measurements {
    /// Best first.
    pub changes: Vec<Measured>,
    pub plan: Measured,
    /// How the runs were timed, and how steady that was.
    pub method: String,
    /// The sources that the changes quote.
    pub edited: Vec<PathBuf>,
}

impl Speedup {
    /// `1.31× faster (1.27 to 1.35)`. A slower run is told by new time over old.
    pub fn text(self, pace: Pace) -> String {
        let Self { ratio, low, high, .. } = self;
        match pace {
            Pace::Faster => format!("{ratio:.2}× faster ({low:.2} to {high:.2})"),
            Pace::Same => format!("no change ({low:.2} to {high:.2})"),
            Pace::Slower => format!("{:.2}× slower ({:.2} to {:.2})", 1.0 / ratio, 1.0 / high, 1.0 / low),
        }
    }
}

impl Measurements {
    pub fn why_no_plan(&self) -> &'static str {
        match self.changes.iter().any(|change| change.speedup.is_some() || change.pace.is_some()) {
            true => "No change was measured to be faster with the same output.",
            false => "No change could be measured.",
        }
    }
}

impl Measured {
    /// The change, with its place if it has one.
    pub fn title(&self) -> String {
        self.place.as_ref().map_or_else(|| self.change.clone(), |place| format!("{} at {place}", self.change))
    }

    pub fn helps(&self) -> bool {
        self.pace == Some(Pace::Faster) && self.output != Some(Likeness::Differs)
    }

    /// Whether the change was measured and gains nothing. A wide interval does not show that.
    pub fn is_useless(&self) -> bool {
        let may_gain = self.output != Some(Likeness::Differs) && self.speedup.is_some_and(|it| it.high > SMALL_GAIN);
        self.pace.is_some() && !self.helps() && !may_gain
    }

    pub fn best_first(&self, other: &Self) -> Ordering {
        let key = |it: &Self| (it.helps(), it.speedup.map_or(0.0, |speedup| speedup.ratio));
        key(other).partial_cmp(&key(self)).unwrap_or(Ordering::Equal)
    }

    /// Whether the change is a setting of the build with all of these flags. GCC's `-flto` is given a value.
    pub fn sets(&self, flags: &[&String]) -> bool {
        let has = |flag: &&String| self.flags.iter().any(|own| own.strip_suffix("=auto").unwrap_or(own) == *flag);
        self.scope == Scope::Build && !flags.is_empty() && flags.iter().all(has)
    }

    pub fn is_of(&self, trial: &Trial) -> bool {
        let file = |patch: &Option<Patch>| patch.as_ref().map(|patch| patch.file.clone());
        self.flags == trial.flags && file(&self.patch) == file(&trial.patch)
    }

    /// `1.31× faster (1.27 to 1.35), same output`.
    pub fn result(&self) -> String {
        let (speedup, pace) = match (self.speedup, self.pace) {
            (Some(speedup), Some(pace)) => (speedup, pace),
            (None, Some(_)) => return "the same code".to_owned(),
            _ if self.has_failed => return "fails".to_owned(),
            _ => return "not run".to_owned(),
        };
        let output = match self.output {
            Some(Likeness::Same) => "same output".to_owned(),
            Some(Likeness::Close) => {
                format!("numbers differ by up to {:.1e} of their value", self.difference.unwrap_or(0.0))
            }
            Some(Likeness::Differs) => "other output".to_owned(),
            None => "nothing verified".to_owned(),
        };
        format!("{}, {output}", speedup.text(pace))
    }
}
