//! A finding's cause and next step, in plain words. In advice, backticks mark code.

use super::registers::spills_and_reloads;
use super::{Cause, Finding, Instance, Verdict};
use crate::analysis::Analysis;
use crate::analysis::inlining::{NOTHING_TO_DO, Observation, Site};
use crate::catalog;
use crate::index::{Index, Phrase, Piece};
use crate::model::{Location, RemarkId, Role, Text, Topic};
use crate::wording::counted;

impl Analysis {
    pub fn cause(&self, finding: &Finding) -> Phrase<'_> {
        let phrase = self.cause_of(finding, finding.lead());
        let (total, done) =
            (finding.instances.len(), finding.instances.iter().filter(|instance| instance.is_done).count());
        if finding.verdict != Verdict::Partial {
            return phrase;
        }
        let has = |cause: Cause| finding.instances.iter().any(|instance| instance.cause == cause);
        let achievement = match (finding.topic, has(Cause::Vectorized), has(Cause::Unrolled)) {
            (Topic::Inline, ..) => "inlined",
            (_, true, true) => "vectorized or unrolled",
            (_, false, _) => "unrolled",
            _ => "vectorized",
        };
        phrase.text(format!("; {achievement} in {done} of {total} instances"))
    }

    pub fn cause_of(&self, finding: &Finding, instance: &Instance) -> Phrase<'_> {
        let index = &self.index;
        let remark = &index[instance.remark];
        let start = Phrase::default();
        let not_vectorized = || Phrase::default().text("Loop not vectorized: ");
        let phrase = match instance.cause {
            Cause::Call(site) => self.call(&self.inlining().sites()[site as usize], instance.is_done),
            Cause::Vectorized => match (
                index.number::<u32>(remark, "VectorizationFactor"),
                index.number::<u32>(remark, "InterleaveCount"),
            ) {
                (Some(width), Some(interleave)) => {
                    start.text(format!("Loop vectorized: width {width}, interleave {interleave}"))
                }
                _ => Phrase(index.pieces(remark).collect()),
            },
            Cause::Unrolled => match index.number::<usize>(remark, "UnrollCount") {
                Some(count) => start.text(format!("Loop completely unrolled: {}", counted(count, "iteration"))),
                None => start.text("Loop completely unrolled"),
            },
            Cause::OpaqueCall { callee, at } => {
                let phrase = match callee {
                    Some(callee) => not_vectorized().text("it calls ").function(index, callee),
                    None => not_vectorized().text("it calls a function"),
                };
                at_place(phrase, index, at).text(", which was not inlined and has no vector version")
            }
            Cause::AliasedBound { store } => at_place(
                not_vectorized().text("its bound is reloaded in every iteration, because a store"),
                index,
                store,
            )
            .text(" may alias it"),
            Cause::BoundsCheck { at } => {
                at_place(not_vectorized().text("a bounds check"), index, at).text(" may end it early")
            }
            Cause::LoopObstacle => match self.explanation(instance).and_then(|entry| entry.cause.as_deref()) {
                Some(cause) => not_vectorized().text(cause),
                None => in_compilers_words(not_vectorized(), index, instance.remark),
            },
            Cause::PragmaIgnored => {
                in_compilers_words(start.text("A pragma was not honoured: "), index, instance.remark)
            }
            Cause::Clobbered { culprit, is_call, callee } => {
                let loads = load_count(index, finding);
                let start = start.text(counted(loads, "value") + " reloaded from memory, because ");
                let phrase = match callee {
                    Some(callee) => start.text("the call to ").function(index, callee),
                    None => start.text(if is_call { "the call" } else { "the store" }),
                };
                at_place(phrase, index, culprit).text(if loads == 1 { " may change it" } else { " may change them" })
            }
            Cause::NotHoisted => start.text(match index.type_of(instance.remark).name.as_str() {
                "LoadWithLoopInvariantAddressCondExecuted" => {
                    "A load stays in its loop, because it does not happen in every iteration"
                }
                "LoadClobbered" => "A value is reloaded from memory, because a store or call may change it",
                _ => "A value is reloaded in every iteration, because a store or call in the loop may change it",
            }),
            Cause::Spills => {
                let (spills, reloads) = spills_and_reloads(index, instance.remark);
                let counts = [(spills, "spill"), (reloads, "reload")].into_iter().filter(|(count, _)| *count > 0);
                let counts: Vec<String> = counts.map(|(count, noun)| counted(count as usize, noun)).collect();
                start.text(format!(
                    "Too few registers for this loop, so values live on the stack: {}",
                    counts.join(" and ")
                ))
            }
        };
        // Looking through the evidence for each of many instances would cost their square.
        if finding.topic == Topic::Loop && !instance.is_done && std::ptr::eq(instance, finding.lead()) {
            with_reshaping(phrase, index, finding, instance)
        } else {
            phrase
        }
    }

    fn call(&self, site: &Site, is_inlined: bool) -> Phrase<'_> {
        let index = &self.index;
        let start = Phrase::default().function(index, site.callee);
        let definition = index[site.callee].definition;
        if site.observation == Observation::NoDefinition && definition.has_line() {
            return start.text(" not inlined: its body is in another unit, at ").place(index, definition);
        }
        start.text(if is_inlined { " inlined: " } else { " not inlined: " }).text(site.explanation(index))
    }

    pub fn advice(&self, instance: &Instance) -> &'static str {
        match instance.cause {
            _ if instance.is_done => NOTHING_TO_DO,
            Cause::Call(site) => self.inlining().sites()[site as usize].advice(&self.index),
            Cause::AliasedBound { .. } => {
                "Read the bound, and any pointer that the loop indexes, into local variables before the loop. \
                 `restrict` also works, but only if the data really never overlaps."
            }
            Cause::BoundsCheck { .. } => {
                "Use iterators (`zip`, `chunks_exact`), or cut the slices to the loop's length before it."
            }
            _ => self.explanation(instance).map_or("Read the remarks at this place.", |entry| &entry.advice),
        }
    }

    /// Whether following the advice can change what the program computes.
    pub fn fix_changes_meaning(&self, instance: &Instance) -> bool {
        let is_about_order_or_overlap =
            ["CantReorderFPOps", "UnsafeFP", "UnsafeDep", "CantIdentifyArrayBounds", "CantReorderMemOps"];
        instance.cause == Cause::LoopObstacle
            && is_about_order_or_overlap.contains(&self.index.type_of(instance.remark).name.as_str())
    }

    pub fn explanation(&self, instance: &Instance) -> Option<&'static catalog::Entry> {
        let ty = self.index.type_of(instance.remark);
        catalog::lookup(&ty.pass, &ty.name)
    }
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

fn with_reshaping<'a>(phrase: Phrase<'a>, index: &Index, finding: &Finding, instance: &Instance) -> Phrase<'a> {
    let reshaped = finding
        .evidence
        .iter()
        .filter(|&&id| index.role(id) == Role::LoopReshaped && index[id].function == instance.function);
    let factor = |&id: &RemarkId| {
        let count = |key: &str| index.number::<u32>(&index[id], key);
        count("UnrollCount")
            .map(|n| format!(" (unrolled by {n} instead)"))
            .or_else(|| count("InterleaveCount").map(|n| format!(" (interleaved by {n} instead)")))
    };
    reshaped.filter_map(factor).take(1).fold(phrase, Phrase::text)
}
