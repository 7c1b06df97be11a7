//! Follows a miss into another compile of its unit, and reads from the machine code whether it is mended.

use super::edit::SourceEdit;
use crate::analysis::Analysis;
use crate::analysis::code::Body;
use crate::analysis::code::extract::CodeOfSite;
use crate::analysis::findings::{Finding, Form, Instance};
use crate::analysis::matching::Matching;
use crate::analysis::reasons::Reason;
use crate::analysis::sites::{CheckPosition, Fate, Seen, Subject};
use crate::model::{Basis, FunctionId, Location};
use crate::support::symbols::stable_symbol;

/// What one compile has of a miss.
pub struct TrackedMiss<'a> {
    analysis: &'a Analysis,
    /// Absent where this compile has no such site.
    pub finding: Option<&'a Finding>,
    /// The function whose code had the miss, by a name that holds from one compile to the next.
    function: String,
}

pub struct TrialVerdict {
    pub is_mended: bool,
    pub effect: String,
    pub form: Option<Form>,
    pub vector_bits: Option<u16>,
}

fn name_of(analysis: &Analysis, function: FunctionId) -> String {
    stable_symbol(analysis.index.symbol(analysis.code.original(function))).into_owned()
}

impl<'a> TrackedMiss<'a> {
    /// Only the machine code can prove a change, and it tells nothing of reloads, spills or ignored pragmas.
    pub fn can_be(finding: &Finding) -> bool {
        !finding.lead().is_in_code()
            && finding.location.has_line()
            && matches!(finding.subject, Subject::Loop | Subject::Call(_) | Subject::Check(_))
    }

    pub fn of(analysis: &'a Analysis, finding: &'a Finding) -> Self {
        Self { analysis, finding: Some(finding), function: name_of(analysis, finding.lead().function) }
    }

    /// The same miss in the new build of `matching`, whose old build must be this one's.
    pub fn followed<'b>(&self, matching: &Matching<'b>) -> TrackedMiss<'b> {
        let finding = self.finding.and_then(|finding| matching.successor(finding));
        TrackedMiss { analysis: matching.new.analysis, finding, function: self.function.clone() }
    }

    /// Drops the finding unless it is on the line of `earlier`. In the same source, a site elsewhere is another.
    pub fn on_line_of(self, earlier: &TrackedMiss<'_>) -> Self {
        let line = earlier.finding.map(|finding| finding.location.line);
        Self { finding: self.finding.filter(|finding| Some(finding.location.line) == line), ..self }
    }

    /// Where the target's line is in another compile.
    pub fn line_in(&self, other: &Analysis, edit: Option<&SourceEdit>) -> Option<Location> {
        let (at, index) = (self.finding?.location, &other.index);
        let file = index.file_ids().find(|&file| index[file].name == self.analysis.index[at.file].name)?;
        let line = edit.filter(|edit| edit.is_in(&index[file])).map_or(at.line, |edit| edit.line_after(at.line));
        Some(Location { file, line, column: 0 })
    }

    fn own_bodies(&self) -> impl Iterator<Item = Body<'a>> {
        self.analysis.code.bodies().filter(|body| name_of(self.analysis, body.function) == self.function)
    }

    /// The copies in the target's function, or all if that has none: it may have been inlined.
    fn instances(&self) -> Vec<&'a Instance> {
        let Some(finding) = self.finding else { return Vec::new() };
        let own: Vec<_> =
            finding.instances.iter().filter(|it| name_of(self.analysis, it.function) == self.function).collect();
        let is_elsewhere = own.is_empty() && (finding.subject == Subject::Loop || self.own_bodies().next().is_none());
        if is_elsewhere { finding.instances.iter().collect() } else { own }
    }

    pub fn miss(&self) -> Option<(&'a Finding, &'a Instance)> {
        self.finding.zip(self.instances().into_iter().find(|instance| !instance.is_in_code()))
    }

    /// The calls of the function called `callee`, in the target's function or, if that was inlined, in all.
    fn count_calls(&self, callee: &str) -> usize {
        let mut bodies: Vec<Body<'_>> = self.own_bodies().collect();
        if bodies.is_empty() {
            bodies.extend(self.analysis.code.bodies());
        }
        let callees = bodies.into_iter().flat_map(|body| body.calls()).filter_map(|(_, callee)| callee);
        callees.filter(|&function| name_of(self.analysis, function) == callee).count()
    }

    /// `None` if the new code does not show what became of the miss.
    pub fn verdict(&self, before: &TrackedMiss<'_>) -> Option<TrialVerdict> {
        let plain = |is_mended: bool, effect: &str| {
            Some(TrialVerdict { is_mended, effect: effect.to_owned(), form: None, vector_bits: None })
        };
        let is_in_loop = |target: &TrackedMiss<'_>| {
            target.instances().iter().any(|it| matches!(it.seen, Seen::Check { position: CheckPosition::InLoop, .. }))
        };
        match before.finding?.subject {
            Subject::Loop => self.verdict_on_loop(before),
            Subject::Call(_) => {
                // Compilers merge like calls, and the merged one has no line or another's.
                let callee = name_of(before.analysis, before.finding?.callee(&before.analysis.inlining)?);
                let is_inlined =
                    !self.instances().is_empty() || self.count_calls(&callee) < before.count_calls(&callee);
                let is_gone = self.miss().is_none() && is_inlined;
                plain(is_gone, if is_gone { "this call is inlined" } else { "the call remains" })
            }
            _ if self.miss().is_none() => plain(true, "this check is gone"),
            _ if is_in_loop(before) && !is_in_loop(self) => plain(true, "this check leaves the loop"),
            _ => plain(false, "the check remains"),
        }
    }

    fn verdict_on_loop(&self, before: &TrackedMiss<'_>) -> Option<TrialVerdict> {
        let reason = |target: &TrackedMiss<'_>| target.analysis.reason(target.miss()?.1);
        let in_code = self.instances().into_iter().filter(|instance| instance.basis() == Basis::Code);
        let best = in_code.max_by_key(|instance| (instance.fate().vector_bits(), instance.fate() == Fate::Replaced));
        let vector_bits = best.and_then(|instance| instance.fate().vector_bits());
        if let Some((_, miss)) = self.miss() {
            let effect = match reason(self).filter(|new| Some(*new) != reason(before)) {
                _ if vector_bits.is_some() => "a copy of the loop stays scalar".to_owned(),
                Some(new) if new != Reason::Unknown => {
                    format!("the loop stays scalar, now for the reason `{}`", new.as_str())
                }
                _ => "the loop stays scalar".to_owned(),
            };
            return Some(TrialVerdict {
                is_mended: false,
                effect,
                form: Some(miss.loop_state()?.form),
                vector_bits: None,
            });
        }
        let effect = match best?.fate() {
            Fate::Vector(Some(bits)) => format!("this loop is vector code, {bits} bits"),
            Fate::UnrolledVector(bits) => format!("this loop is unrolled into vector code, {bits} bits"),
            Fate::Replaced => "this loop is a call of `memset` or the like".to_owned(),
            _ => "this loop is removed".to_owned(),
        };
        Some(TrialVerdict { is_mended: true, effect, form: Some(best?.loop_state()?.form), vector_bits })
    }

    /// The machine code of the site. `line` stands in where this compile has no such site.
    pub fn code(&self, line: Option<Location>) -> CodeOfSite<'a> {
        let loops = self.instances().into_iter().filter_map(|instance| self.analysis.loops.of_seen(instance.seen));
        CodeOfSite {
            analysis: self.analysis,
            source_loop: loops.max_by_key(|found| found.vector_bits()),
            bodies: self.own_bodies().chain(self.analysis.code.bodies()).collect(),
            line: self.finding.map(|finding| finding.location).or(line),
        }
    }
}
