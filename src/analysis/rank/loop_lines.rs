//! Which lines are in loops, and which of them keep a loop that is worth mending from being vectorized.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::analysis::Analysis;
use crate::analysis::code::loops::SourceLoop;
use crate::analysis::findings::{Finding, Fixability};
use crate::analysis::reasons::Reason;
use crate::analysis::sites::{LIKELY_BODY_LINES, Trace};
use crate::model::{Location, Role, Topic};

pub struct LoopLines<'a> {
    in_loops: HashSet<Location>,
    /// The loops that are worth mending, by the place of each one's culprit and by each line of its body.
    blocked: HashMap<Location, &'a Finding>,
    /// The loops whose vector code is idle, by the line of each and of the loop around it.
    idle: HashMap<Location, &'a Finding>,
}

impl<'a> LoopLines<'a> {
    pub fn of(analysis: &'a Analysis) -> Self {
        let index = &analysis.index;
        let in_code: Vec<Vec<Location>> =
            analysis.loops.all().par_iter().map(|found| lines_of(analysis, found)).collect();
        let is_about_loop_body = |role: Role| matches!(role, Role::LoopObstacle | Role::LoadNotHoisted);
        let recorded = index.remarks().iter().filter(|remark| is_about_loop_body(index[remark.ty].role));
        let in_loops =
            recorded.map(|remark| remark.location.whole_line()).chain(in_code.iter().flatten().copied()).collect();

        let mut blocked = HashMap::default();
        let is_worth_mending = |finding: &&Finding| {
            finding.topic == Topic::Loop && finding.fixability == Fixability::Normal && !finding.is_echo
        };
        for finding in analysis.findings.all().iter().filter(is_worth_mending) {
            let (start, Some(culprit)) = (finding.location.whole_line(), finding.culprit()) else { continue };
            blocked.insert(culprit, finding);
            if let Some(position) = finding.lead().seen.loop_number() {
                blocked.extend(in_code[position as usize].iter().map(|&line| (line, finding)));
            } else if culprit.file == start.file && culprit.line.wrapping_sub(start.line) <= LIKELY_BODY_LINES {
                blocked.extend((start.line..=culprit.line).map(|line| (Location { line, ..start }, finding)));
            }
        }
        let mut idle = HashMap::default();
        let is_idle = |finding: &&Finding| analysis.reason(finding.lead()) == Some(Reason::VectorCodeIdle);
        for finding in analysis.findings.all().iter().filter(is_worth_mending).filter(is_idle) {
            idle.insert(finding.location.whole_line(), finding);
            idle.extend(line_of_outer_loop(analysis, finding).map(|line| (line, finding)));
        }
        Self { in_loops, blocked, idle }
    }

    pub fn idle_loop_within(&self, outer: Location) -> Option<&'a Finding> {
        self.idle.get(&outer.whole_line()).copied()
    }

    pub fn is_in_loop(&self, location: Location) -> bool {
        self.in_loops.contains(&location.whole_line())
    }

    /// `place` is that of a culprit, or a whole line.
    pub fn loop_blocked_at(&self, place: Location) -> Option<&'a Finding> {
        self.blocked.get(&place).copied()
    }
}

fn line_of_outer_loop(analysis: &Analysis, finding: &Finding) -> Option<Location> {
    let position = finding.lead().seen.loop_number()?;
    let mut siblings = analysis.loops.in_body(analysis.loops.all()[position as usize].body);
    let (_, outer) = siblings.find(|(_, outer)| outer.nested.contains(&position))?;
    Some(outer.place(&analysis.index).whole_line())
}

/// The project's lines that have code in the loop's main part.
fn lines_of(analysis: &Analysis, found: &SourceLoop) -> Vec<Location> {
    let body = analysis.code.body(found.body);
    if !body.has_project_code() {
        return Vec::new();
    }
    let line = |address: u64| Trace::new(&analysis.index, body.stack_at(address)).place().whole_line();
    let mut lines: Vec<Location> =
        body.row_starts(&found.parts[0].ranges).map(line).filter(|line| line.has_line()).collect();
    lines.sort_unstable();
    lines.dedup();
    lines
}
