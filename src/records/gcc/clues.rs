//! Why GCC's vectorizer refused a loop. GCC tries ever smaller vectors and reports only its last failure, such as
//! "no vectype for stmt". The real obstacle is in the nested records of its first try.

use super::wire::Record;
use crate::model::Detail;

/// Parts of the messages in GCC's `tree-vect-loop.cc` and `tree-vect-data-refs.cc`.
const WORDINGS: &[(&str, Detail)] = &[
    ("in-order (fold-left) reduction", Detail::FloatOrder),
    ("unsafe fp math", Detail::FloatOrder),
    ("involving gather/scatter", Detail::IndirectAccess),
    ("emulated scatter", Detail::ScatteredStore),
    ("not suitable for scatter store", Detail::ScatteredStore),
    ("possible dependence between", Detail::Dependence),
    ("bad data dependence", Detail::UnprovenIndependence),
    ("versioning for alias required", Detail::NeedsOverlapTest),
    ("op not supported by target", Detail::NoInstruction),
    ("__atomic_", Detail::Atomic),
    ("versioning not supported", Detail::UnknownBounds),
    ("versioning for alias not supported", Detail::UnknownBounds),
    ("number of versioning for alias run-time tests exceeds", Detail::TooManyOverlapTests),
    ("would need a runtime alias check", Detail::CheapCostModel),
    ("some scalar iterations would need to be peeled", Detail::CheapCostModel),
    ("one iteration of the vector loop would be more expensive", Detail::CheapCostModel),
    ("not profitable", Detail::NotBeneficial),
    ("never be profitable", Detail::NotBeneficial),
    ("iteration count smaller than", Detail::FewIterations),
    ("number of iterations cannot be computed", Detail::Uncountable),
    ("analyzed as uncounted", Detail::Uncountable),
    ("vectorized: multiple exits", Detail::SeveralExits),
    ("can't vectorize early exit", Detail::SeveralExits),
    // From GCC 14 on, a second exit need not be in the way.
    ("Analyzing exit 1", Detail::ControlFlow),
    ("control flow in loop", Detail::Branches),
    ("multiple nested loops", Detail::NotInnermost),
    ("Unknown def-use cycle pattern", Detail::CarriedValue),
    ("volatile type", Detail::Atomic),
    ("complicated access pattern", Detail::AccessPattern),
    ("not falling back to elementwise accesses", Detail::AccessPattern),
    ("not suitable for gather load", Detail::IndirectAccess),
    ("conversion not supported by target", Detail::NoConversion),
    ("for emulated gather", Detail::IndirectAccess),
    ("negative step and reversing not supported", Detail::NoInstruction),
    ("= __builtin_bswap32", Detail::NoInstruction),
    ("= __builtin_bswap64", Detail::NoInstruction),
    ("= __builtin_floor", Detail::Rounding),
    ("= __builtin_ceil", Detail::Rounding),
    ("= __builtin_trunc", Detail::Rounding),
    ("= __builtin_rint", Detail::Rounding),
    ("__asm__", Detail::InlineAsm),
];

/// GCC 12 loses the text of many failures. This note, before "bad data dependence", is what tells a true dependence
/// from accesses that it could not analyse. Any longer distance only limits the width.
const NEXT_ITERATION: &str = "dependence distance  = 1.";

/// This message is no obstacle: GCC then combines the lanes with shifts.
const SLOWER_REDUCTION: &str = "reduc op not supported by target";

/// Gathers what the top-level records of one loop say, up to its verdict.
#[derive(Default)]
pub struct Clues {
    details: Vec<Detail>,
    has_next_iteration_conflict: bool,
}

impl Clues {
    pub fn note(&mut self, record: &Record) {
        let text = record.text();
        if text.contains("analyze_loop_nest") {
            *self = Self::default();
            let first_try = record.children.iter().take_while(|child| !child.text().contains("Re-trying"));
            first_try.for_each(|child| self.note_all(child));
        } else if record.kind == "failure" {
            self.note_text(&text);
        }
    }

    fn note_all(&mut self, record: &Record) {
        self.note_text(&record.text());
        record.children.iter().for_each(|child| self.note_all(child));
    }

    fn note_text(&mut self, text: &str) {
        if text.contains(SLOWER_REDUCTION) {
            return;
        }
        self.has_next_iteration_conflict |= text.contains(NEXT_ITERATION);
        for &(_, detail) in WORDINGS.iter().filter(|(wording, _)| text.contains(wording)) {
            let is_proven = detail == Detail::UnprovenIndependence && self.has_next_iteration_conflict;
            let detail = if is_proven { Detail::Dependence } else { detail };
            if !self.details.contains(&detail) {
                self.details.push(detail);
            }
        }
    }

    pub fn take(&mut self) -> Vec<Detail> {
        std::mem::take(self).details
    }
}
