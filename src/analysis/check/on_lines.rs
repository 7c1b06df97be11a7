//! The expectations that comments state about lines.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{CheckResult, Comment, Occurrence};
use crate::analysis::View;
use crate::analysis::findings::Finding;
use crate::model::{Location, Topic};

const MOVE_THE_COMMENT: &str = "Put the comment on the line where the call or loop starts, or just above it.";

/// The lines that have machine code, and the checks that come from each.
struct CodeLines<'a> {
    lines: BTreeSet<Location>,
    /// A check in a helper is also on the line of each call that brought it.
    checks: BTreeMap<Location, Vec<Occurrence<'a>>>,
}

/// One result for each comment.
pub fn check_comments<'a>(view: &'a View<'a>, comments: &[Comment]) -> Vec<CheckResult<'a>> {
    let code_lines = LazyCell::new(|| CodeLines::of(view));
    let check = |comment: &Comment| {
        let mut result = CheckResult::new(view, "comment", &comment.word);
        match comment.word.as_str() {
            "inlined" => result.expect_inlined(comment),
            "vectorized" => result.expect_vectorized(comment),
            "no-checks" => result.expect_no_checks(comment, &code_lines),
            word => {
                let advice = "Write `optlens: inlined`, `optlens: vectorized` or `optlens: no-checks`.";
                result.fail(comment.location, None, format!("`{word}` is not an expectation"), advice);
            }
        }
        result
    };
    comments.iter().map(check).collect()
}

impl<'a> CodeLines<'a> {
    fn of(view: &'a View<'a>) -> Self {
        let mut lines = BTreeSet::new();
        for body in view.code.bodies().filter(|body| body.has_project_code()) {
            let rows = body.row_starts(&body.machine.parts).map(|address| body.location_at(address));
            let places = rows.chain(body.inlined_copies().map(|copy| copy.call));
            lines.extend(places.filter(|place| view.index.is_in_project(*place)).map(|place| place.whole_line()));
        }
        let mut checks: BTreeMap<Location, Vec<Occurrence<'a>>> = BTreeMap::new();
        for check in occurrences(view.findings.all(), Topic::Checks) {
            for frame in check.instance.trace.iter().flat_map(|trace| trace.stack.frames()) {
                checks.entry(frame.location.whole_line()).or_default().push(check);
            }
        }
        Self { lines, checks }
    }
}

fn occurrences(findings: &[Finding], topic: Topic) -> Vec<Occurrence<'_>> {
    findings.iter().filter(|finding| finding.topic == topic).flat_map(Occurrence::all_of).collect()
}

fn is_placed(occurrence: &Occurrence<'_>) -> bool {
    occurrence.instance.trace.as_ref().is_none_or(|trace| trace.is_line_known)
}

impl<'a> CheckResult<'a> {
    fn expect_inlined(&mut self, comment: &Comment) {
        let calls = occurrences(self.view.findings.between(comment.location, comment.location), Topic::Inline);
        if calls.is_empty() {
            self.fail(comment.location, None, "no call is recorded on this line".to_owned(), MOVE_THE_COMMENT);
        }
        calls.into_iter().for_each(|call| self.expect(call));
    }

    /// A chain of iterators has its loop on the line of its last call, so the whole statement is searched.
    fn expect_vectorized(&mut self, comment: &Comment) {
        let loops_to = |last: Location| {
            let mut loops = occurrences(self.view.findings.between(comment.location, last), Topic::Loop);
            loops.retain(is_placed);
            loops
        };
        let on_line = loops_to(comment.location);
        let loops = if on_line.is_empty() { loops_to(comment.end) } else { on_line };
        match loops.iter().map(|found| found.finding.location.line).dedup().count() {
            0 => self.expect_unplaced_loops(comment.location),
            1 => loops.into_iter().for_each(|found| self.expect(found)),
            count => {
                let cause = format!("{count} loops lie below this line, and a comment guards one");
                self.fail(comment.location, None, cause, "Give each innermost loop a comment of its own.");
            }
        }
    }

    /// rustc's records often give loops no line. They tell about one loop only if all of its function's fared alike.
    fn expect_unplaced_loops(&mut self, line: Location) {
        let index = &self.view.index;
        let owner = index.tree().owner_of(line).map(|owner| index[owner].definition);
        let mut loops = occurrences(self.view.findings.in_file(line.file), Topic::Loop);
        loops.retain(|found| !is_placed(found) && Some(index[found.instance.function].definition) == owner);
        if loops.is_empty() {
            self.fail(line, None, "no loop is recorded on this line".to_owned(), MOVE_THE_COMMENT);
        } else if loops.iter().map(|found| found.instance.is_in_code()).all_equal() {
            loops.into_iter().for_each(|found| self.expect(found));
        } else {
            self.cannot_tell(line, "some loops of this function are vectorized, and the records do not say which");
        }
    }

    fn expect_no_checks(&mut self, comment: &Comment, code: &CodeLines<'a>) {
        let (view, lines) = (self.view, comment.location..=comment.end);
        let checks = code.checks.range(lines.clone()).flat_map(|(_, checks)| checks);
        checks.unique_by(|check| std::ptr::from_ref(check.instance)).for_each(|&check| self.expect(check));
        if code.lines.range(lines).next().is_some() {
            return;
        }
        let owner = view.index.tree().owner_of(comment.location);
        if owner.is_some_and(|owner| view.code.has(owner) || view.code.lacks(owner)) {
            let advice = "Put the comment above the function, loop or statement that it is about.";
            self.fail(comment.location, None, "no machine code comes from this line".to_owned(), advice);
        } else {
            self.cannot_tell(comment.location, "the machine code of this line is not at hand");
        }
    }
}
