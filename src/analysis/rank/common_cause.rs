//! What findings have in common when one change would mend them all.

use super::loop_lines::LoopLines;
use crate::analysis::Analysis;
use crate::analysis::findings::{Finding, Fixability};
use crate::analysis::reasons::Reason;
use crate::model::{Location, Topic};

/// Findings with the same common cause are one entry.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CommonCause {
    /// One setting of the build, such as link-time optimization.
    Setting(Reason),
    /// The advice that names one flag for the build.
    Flag(&'static str),
    /// A callee's definition, and why it is refused.
    Callee(Location, Reason),
    /// A reason in one function as it is written.
    Function(Location, Reason),
    /// A loop's own finding, which the call or store that blocks it joins.
    Loop(u32),
    Alone(u32),
}

impl CommonCause {
    pub fn of(analysis: &Analysis, finding: &Finding, lines: &LoopLines<'_>) -> Self {
        let (index, alone) = (&analysis.index, Self::Alone(finding.number));
        let Some(reason) = analysis.reason(finding.lead()) else { return alone };
        if reason == Reason::Assertion && !finding.is_echo {
            return Self::Setting(reason);
        }
        let blocked = match finding.topic {
            Topic::Loop => return Self::of_loop(analysis, finding),
            Topic::Inline => lines.loop_blocked_at(finding.location),
            Topic::Memory => {
                let by_culprit = finding.culprit().and_then(|culprit| lines.loop_blocked_at(culprit));
                by_culprit.or_else(|| lines.loop_blocked_at(finding.location.whole_line()))
            }
            // The tests before the vector code take the registers of the loop around it.
            Topic::Registers => {
                lines.idle_loop_within(finding.location).or_else(|| lines.loop_blocked_at(finding.culprit()?))
            }
            _ => None,
        };
        // A cold loop must not take the place of a hot call or load that it happens to share.
        if let Some(blocked) = blocked.filter(|blocked| blocked.hotness >= finding.hotness.map(|hotness| hotness / 2)) {
            return Self::of_loop(analysis, blocked);
        }
        if let Some(flag) = Self::of_flag(analysis, finding) {
            return flag;
        }
        let callee =
            finding.callee(&analysis.inlining).map(|callee| index[callee].definition).filter(|at| at.has_line());
        let function = finding.written_in(index).unwrap_or(finding.lead().function);
        match (finding.topic, reason, callee) {
            (_, Reason::OtherUnit | Reason::NotImported | Reason::Sanitizer, _) => Self::Setting(reason),
            (Topic::Inline, _, Some(callee)) => Self::Callee(callee, reason),
            // Each check in a loop is worth a look of its own.
            (Topic::Checks, ..) if finding.fixability == Fixability::Normal => alone,
            _ if index[function].definition.has_line() => Self::Function(index[function].definition, reason),
            _ => alone,
        }
    }

    fn of_loop(analysis: &Analysis, finding: &Finding) -> Self {
        Self::of_flag(analysis, finding).unwrap_or(Self::Loop(finding.number))
    }

    /// Only shares of a run add up. An echo has the samples of another finding, which would count twice.
    fn of_flag(analysis: &Analysis, finding: &Finding) -> Option<Self> {
        if analysis.heat.whole_run.is_none() || finding.is_echo {
            return None;
        }
        analysis.advice_for_build(finding).map(Self::Flag)
    }
}
