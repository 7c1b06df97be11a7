//! Why a finding stands behind others that have less at stake. Every list shows it.

use crate::analysis::Analysis;
use crate::analysis::findings::{Cause, Finding, Fixability, Verdict};
use crate::analysis::reasons::Reason;
use crate::model::named_enum;

named_enum! {
    /// In the order of the list. Scripts read these words.
    Setback {
        Unlikely = "unlikely",
        TriedInVain = "tried",
        SameFlag = "same-flag",
        Slight = "slight",
        Echo = "echo",
        Foreign = "foreign",
        NeverRan = "never-ran",
        Done = "done",
    }
}

impl Setback {
    /// Leaves out what depends on the share, which belongs to a whole entry.
    pub(super) fn of(analysis: &Analysis, finding: &Finding) -> Option<Self> {
        Some(if finding.verdict == Verdict::Done {
            Self::Done
        } else if finding.is_echo {
            Self::Echo
        } else if analysis.index[finding.location.file].is_external()
            || !analysis.can_be_changed(finding, finding.lead())
        {
            Self::Foreign
        } else if analysis.trials.did_nothing(finding) {
            Self::TriedInVain
        } else if analysis.trials.gain(finding).is_none()
            && (finding.fixability != Fixability::Normal || seldom_pays(analysis, finding))
        {
            Self::Unlikely
        } else {
            return None;
        })
    }

    pub fn in_words(self) -> Option<&'static str> {
        Some(match self {
            Self::Unlikely => "no small change is likely to help",
            Self::TriedInVain => "its fixes were tried and did nothing",
            Self::SameFlag => "the flag of an entry above covers it",
            Self::Slight => "too little of the run to measure a gain",
            Self::Echo => "also listed at another line",
            Self::Foreign => "not the project's to change",
            Self::NeverRan => "not seen to run",
            Self::Done => return None,
        })
    }
}

/// On real programs, mending spills, reloads and calls of large functions gained nothing that could be measured, or lost time.
fn seldom_pays(analysis: &Analysis, finding: &Finding) -> bool {
    match finding.lead().cause {
        // No record tells which value is reloaded.
        Cause::Spills | Cause::Clobbered { .. } | Cause::NotHoisted => true,
        Cause::Call(site) => {
            let site = &analysis.inlining.sites()[site as usize];
            analysis.reason_of_call(site) == Reason::TooLarge || analysis.is_large(site.callee)
        }
        Cause::Loop(_) | Cause::PragmaIgnored | Cause::Check { .. } => false,
    }
}
