//! What a row of the run is, and the state of its code, in a few words.

use super::{HotRow, Spender};
use crate::analysis::Analysis;
use crate::analysis::findings::{Cause, Finding, Form, Verdict};
use crate::analysis::samples::Area;
use crate::index::Phrase;
use crate::model::named_enum;

named_enum! {
    State {
        /// A miss that a small change is likely to mend.
        Promising = "promising",
        Stuck = "stuck",
        Vector = "vector",
        /// No miss is known in the row's code.
        Plain = "plain",
        Library = "library",
        Other = "other",
    }
}

impl Analysis {
    pub fn finding_of(&self, row: &HotRow) -> Option<&Finding> {
        row.finding.map(|number| &self.findings.all()[number as usize])
    }

    /// The vector width of a loop's hottest copy.
    pub fn vector_bits_of(&self, row: &HotRow) -> Option<u16> {
        self.loops.all()[row.hottest_copy? as usize].vector_bits()
    }

    /// `loop in weigh, inlined into main`, or `pow, called by main`.
    pub fn title_of(&self, row: &HotRow) -> Phrase<'_> {
        let (index, start) = (&self.index, Phrase::default());
        let phrase = match (&row.spender, row.function) {
            (Spender::Loop, Some(function)) => start.text("loop in ").function(index, function),
            (Spender::Loop, None) => start.text("loop"),
            (Spender::Function, Some(function)) => start.function(index, function),
            (Spender::Function, None) => start.text("code outside any known function"),
            (Spender::Outside(_, name), Some(caller)) => {
                start.text(format!("{name}, called by ")).function(index, caller)
            }
            (Spender::Outside(_, name), None) => start.text(name.clone()),
        };
        // Instances of one template share a definition.
        let is_own = |host| {
            let (host, own) = (self.code.original(host), row.function.unwrap_or(host));
            host == own || index[own].definition.has_line() && index[own].definition == index[host].definition
        };
        match row.hosts.first().filter(|(host, _)| !is_own(*host)) {
            Some(&(host, _)) if row.hosts.len() == 1 => phrase.text(", inlined into ").function(index, host),
            Some(&(host, _)) => phrase.text(", inlined into ").function(index, host).text(" and others"),
            None => phrase,
        }
    }

    pub fn state_of(&self, row: &HotRow) -> (State, String) {
        let (state, words) = match (&row.spender, self.finding_of(row), self.vector_bits_of(row)) {
            (Spender::Outside(Area::Library(file), _), ..) => {
                let caller = if row.place.has_line() { "" } else { "; the profile does not tell its caller" };
                return (State::Library, format!("library code in {file}{caller}"));
            }
            (Spender::Outside(Area::Kernel, _), ..) => (State::Other, "system calls and page faults"),
            (Spender::Outside(Area::OtherProcess, _), ..) => (State::Other, "another program"),
            (Spender::Outside(Area::Uncalled, _), ..) => (State::Other, "no caller was found in the build's code"),
            (Spender::Outside(Area::Unknown, _), ..) => (State::Other, "it has no place in the build's code"),
            (Spender::Outside(Area::Hidden, _), ..) => (State::Other, "left out by the filters"),
            (_, Some(finding), _) => return self.state_of_hottest_copy(finding),
            (Spender::Loop, None, Some(bits)) => return (State::Vector, format!("vector, {bits} bits")),
            (Spender::Loop, None, None) => (State::Plain, "scalar"),
            (Spender::Function, None, _) => (State::Plain, "outside loops; nothing known against it"),
        };
        (state, words.to_owned())
    }

    fn state_of_hottest_copy(&self, finding: &Finding) -> (State, String) {
        let hottest =
            finding.instances.iter().rev().max_by_key(|instance| instance.hotness.get()).unwrap_or(finding.lead());
        let vector = hottest.fate().vector_bits().map_or("vector".to_owned(), |bits| format!("vector, {bits} bits"));
        let title = self.reason(hottest).map(|reason| reason.guide().title.split_at(1));
        let reason = title.map(|(first, rest)| first.to_lowercase() + rest);
        let missed = if self.ranking.is_promising(finding) { State::Promising } else { State::Stuck };
        let (state, words) = match (hottest.cause, reason) {
            (_, None) if hottest.fate().is_vector() => (State::Vector, vector),
            (_, None) => (State::Plain, "no loop is left; nothing known against it".to_owned()),
            (Cause::Loop(it), Some(reason)) if it.form == Form::Vector => (missed, format!("{vector}, but {reason}")),
            (Cause::Loop(it), Some(reason)) if it.form == Form::Scalar => (missed, format!("scalar: {reason}")),
            (Cause::Call(_), Some(reason)) => (missed, format!("outside loops; a call remains: {reason}")),
            (Cause::Loop(_), Some(_)) => (missed, "a loop here was unrolled into scalar code".to_owned()),
            (_, Some(reason)) => (missed, format!("outside loops; {reason}")),
        };
        let is_mixed = finding.verdict == Verdict::Partial && hottest.loop_state().is_some();
        (state, if is_mixed { words + ", in its hottest copy" } else { words })
    }
}
