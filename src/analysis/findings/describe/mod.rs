//! A finding's cause, in plain words.

mod loops;

use super::registers::spills_and_reloads;
use super::{Cause, Finding, Instance, Verdict};
use crate::analysis::Analysis;
use crate::analysis::inlining::{CallSite, Observation};
use crate::analysis::library::CheckKind;
use crate::analysis::sites::{CheckPosition, Seen, Trace};
use crate::index::{Index, Phrase, Piece};
use crate::model::{Detail, Location, RemarkId, Text, Topic};
use crate::support::wording::counted;

impl Analysis {
    pub fn cause(&self, finding: &Finding) -> Phrase<'_> {
        let phrase = self.cause_of(finding, finding.lead());
        if finding.verdict != Verdict::Partial {
            return phrase;
        }
        let done = || finding.instances.iter().filter(|instance| instance.is_done);
        let is_vector = |instance: &Instance| instance.fate().is_vector();
        let achievement = match (finding.topic, done().any(is_vector), done().all(is_vector)) {
            (Topic::Inline, ..) => "inlined",
            (_, _, true) => "vectorized",
            (_, true, _) => "vectorized or removed",
            _ => "removed",
        };
        phrase.text(format!("; {achievement} in {} of {} instances", done().count(), finding.instances.len()))
    }

    pub fn cause_of(&self, finding: &Finding, instance: &Instance) -> Phrase<'_> {
        let (index, start) = (&self.index, Phrase::default());
        let phrase = match (instance.cause, instance.remark) {
            (Cause::Call(site), _) => self.call(&self.inlining.sites()[site as usize], instance.is_done),
            (Cause::Loop(state), _) => loops::describe(self, finding, instance, state),
            (Cause::Check { kind, position }, _) => {
                let check = match kind {
                    CheckKind::Bounds => "A bounds check",
                    CheckKind::SliceRange => "A check of a slice's range",
                    CheckKind::Overflow => "An overflow check",
                    CheckKind::Division => "A check for division by zero",
                    CheckKind::Sanitizer => "A sanitizer check",
                    CheckKind::Assertion => "A library assertion",
                    CheckKind::Assert => "An assertion",
                    CheckKind::Trap => "A check that traps",
                };
                start.text(check).text(" remains").text(match position {
                    CheckPosition::InLoop => " in a loop",
                    CheckPosition::InRemainder => " in the scalar remainder of a vector loop",
                    CheckPosition::OutsideLoops => ", outside any loop",
                })
            }
            (Cause::Clobbered { is_call }, _) => {
                let loads = load_count(index, finding);
                let start = start.text(counted(loads, "value") + " reloaded from memory, because ");
                let phrase = match instance.blamed_callee() {
                    Some(callee) => start.text("the call to ").function(index, callee),
                    None => start.text(if is_call { "the call" } else { "the store" }),
                };
                let ending = if loads == 1 { " may change it" } else { " may change them" };
                at_place(phrase, index, instance.culprit()).text(ending)
            }
            (Cause::PragmaIgnored, Some(id)) => {
                in_compilers_words(start.text("A pragma was not honoured: "), index, id)
            }
            (Cause::NotHoisted, Some(id)) => start.text(match index.type_of(id).detail {
                Detail::Conditional => "A load stays in its loop, because it does not happen in every iteration",
                Detail::None => "A value is reloaded from memory, because a store or call may change it",
                _ => "A value is reloaded in every iteration, because a store or call in the loop may change it",
            }),
            (Cause::Spills, Some(id)) => {
                let (spills, reloads) = spills_and_reloads(index, id);
                let counts = [(spills, "spill"), (reloads, "reload")].into_iter().filter(|(count, _)| *count > 0);
                let counts: Vec<String> = counts.map(|(count, noun)| counted(count as usize, noun)).collect();
                let phrase = match instance.obstacles().first() {
                    Some(call) => {
                        let phrase = start.text("The call ");
                        let phrase = match call.callee {
                            Some(callee) => phrase.text("to ").function(index, callee),
                            None => phrase.text("through a pointer"),
                        };
                        at_place(phrase, index, call.culprit)
                            .text(" overwrites registers, so values are saved around it: ")
                    }
                    None => start.text("Too few registers for this loop, so values live on the stack: "),
                };
                phrase.text(counts.join(" and "))
            }
            (_, None) => start,
        };
        let phrase = match instance.seen {
            Seen::Unmatched(why) => phrase.text("; so the records say, and the machine code ").text(why.in_words()),
            _ => phrase,
        };
        match &instance.trace {
            Some(trace) => with_trace(phrase, index, trace),
            None => phrase,
        }
    }

    fn call(&self, site: &CallSite, is_inlined: bool) -> Phrase<'_> {
        let index = &self.index;
        let start = Phrase::default().function(index, site.callee);
        let definition = index[site.callee].definition;
        if site.observation == Observation::NoDefinition && definition.has_line() {
            let phrase = start.text(" not inlined: its body is in another unit, at ").place(index, definition);
            return if site.was_not_imported(index) { phrase.text(", and ThinLTO did not import it") } else { phrase };
        }
        start.text(if is_inlined { " inlined: " } else { " not inlined: " }).text(site.explanation(index))
    }
}

/// Adds the way to the remark, as in "in std::accumulate, from stl_numeric.h:140", and what is in doubt about it.
fn with_trace<'a>(mut phrase: Phrase<'a>, index: &Index, trace: &Trace) -> Phrase<'a> {
    if let (Some(first), Some(last)) = (trace.via().first(), trace.via().last()) {
        phrase = phrase.text(" (");
        if let Some(function) = first.function {
            phrase = phrase.text("in ").bare_function(index, function).text(", ");
        }
        phrase = phrase.text("from ").place(index, last.location).text(")");
    }
    if !trace.is_line_known {
        return phrase.text("; the records name the function but not the line");
    }
    let Some(&other) = trace.other_calls.first() else { return phrase };
    let phrase = phrase.text("; the records cannot tell this call from the one at ").place(index, other);
    if trace.other_calls.len() > 1 { phrase.text(" and others") } else { phrase }
}

fn at_place<'a>(phrase: Phrase<'a>, index: &Index, at: Location) -> Phrase<'a> {
    if at.has_line() { phrase.text(" at ").place(index, at) } else { phrase }
}

fn in_compilers_words<'a>(mut phrase: Phrase<'a>, index: &'a Index, id: RemarkId) -> Phrase<'a> {
    // GCC's chain of inlined functions says again what the context says.
    let before_chain = index.args(&index[id]).take_while(|arg| arg.value != Text::CHAIN_START).count();
    let mut pieces: Vec<Piece<'a>> = index.leading_pieces(&index[id]).take(before_chain).collect();
    if let Some(Piece::Text(first)) = pieces.first_mut() {
        let rest = first
            .trim_start_matches("loop ")
            .strip_prefix("not vectorized")
            .map(|rest| rest.trim_start_matches([':', ',', ' ']));
        *first = rest.unwrap_or(first).to_owned().into();
    }
    phrase.0.extend(pieces);
    phrase
}

fn load_count(index: &Index, finding: &Finding) -> usize {
    let loads = finding.evidence.iter().filter(|&&id| index[id].function == finding.lead().function);
    // Evidence is in order of place.
    let mut last = None;
    loads.filter(|&&id| last.replace(index[id].location) != Some(index[id].location)).count()
}
