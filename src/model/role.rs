//! The one table that says what each pass's remarks are for.

use super::{Kind, named_enum};

named_enum! {
    /// What a remark or finding is about.
    Topic { Inline = "inline", Loop = "loop", Memory = "memory", Registers = "registers", Other = "other" }
}

/// The part that a remark plays. All before `Informative` are evidence for findings.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    CallInlined,
    CallRefused,
    CallCandidate,
    LoopVectorized,
    LoopNotVectorized,
    /// Why a loop was not vectorized. It may point at any line of the loop.
    LoopObstacle,
    LoopRemovedByUnrolling,
    /// Interleaved, peeled or partly unrolled: changed, but still a scalar loop.
    LoopReshaped,
    LoadClobbered,
    LoadNotHoisted,
    LoopSpills,
    PragmaIgnored,
    /// Worth reading, though no finding rests on it. Every unknown remark is one.
    Informative,
    InstructionCount,
    StackSize,
    InstructionMix,
    Bookkeeping,
}

/// Starts the name of each of GCC's notes, scopes and nested records.
pub const NOTE_PREFIX: &str = "note.";

/// Pass, name (`*` for any), role and topic. The first row that fits wins.
const ROLES: &[(&str, &str, Role, Topic)] = {
    use {Role::*, Topic::*};
    &[
        ("inline", "Inlined", CallInlined, Inline),
        ("inline", "AlwaysInline", CallInlined, Inline),
        ("inline", "TooCostly", CallRefused, Inline),
        ("inline", "NeverInline", CallRefused, Inline),
        ("inline", "NoDefinition", CallRefused, Inline),
        ("inline", "NotInlined", CallRefused, Inline),
        ("inline", "IncreaseCostInOtherContexts", CallRefused, Inline),
        ("inline", "NotInline", CallRefused, Inline),
        ("inline", "InlineAttempt", CallCandidate, Inline),
        ("inline", "NotEarlyInlined", CallCandidate, Inline),
        ("inline", "*", Informative, Inline),
        ("inline-cost", "*", Bookkeeping, Inline),
        ("inline-ml", "*", Informative, Inline),
        ("partial-inlining", "*", Informative, Inline),
        ("pgo-icall-prom", "*", Informative, Inline),
        ("sil-inliner", "sil.Inlined", CallInlined, Inline),
        ("sil-inliner", "sil.NoInlinedCost", CallRefused, Inline),
        ("sil-inliner", "*", Informative, Inline),
        ("loop-vectorize", "Vectorized", LoopVectorized, Loop),
        ("loop-vectorize", "MissedDetails", LoopNotVectorized, Loop),
        ("loop-vectorize", "MissedExplicitlyDisabled", LoopNotVectorized, Loop),
        ("loop-vectorize", "MissedForceOnly", LoopNotVectorized, Loop),
        ("loop-vectorize", "MissedTransformsDisabled", LoopNotVectorized, Loop),
        ("loop-vectorize", "VectorizationNotBeneficial", LoopNotVectorized, Loop),
        ("loop-vectorize", "Interleaved", LoopReshaped, Loop),
        ("loop-vectorize", "InterleavingNotBeneficial", Bookkeeping, Loop),
        ("loop-vectorize", "InterleavingNotBeneficialAndDisabled", Bookkeeping, Loop),
        ("loop-vectorize", "InterleavingBeneficialButDisabled", Informative, Loop),
        ("loop-vectorize", "InterleavingAvoided", Bookkeeping, Loop),
        ("loop-vectorize", "AllDisabled", Informative, Loop),
        ("loop-vectorize", "VectorMixedPrecision", Informative, Loop),
        ("loop-vectorize", "VectorizationCodeSize", Informative, Loop),
        ("loop-vectorize", "ScalableVectorizationDisabled", Bookkeeping, Loop),
        ("loop-vectorize", "ScalableVFUnfeasible", Bookkeeping, Loop),
        ("loop-vectorize", "*", LoopObstacle, Loop),
        ("loop-unroll", "FullyUnrolled", LoopRemovedByUnrolling, Loop),
        ("loop-unroll", "PartialUnrolled", LoopReshaped, Loop),
        ("loop-unroll", "Peeled", LoopReshaped, Loop),
        ("transform-warning", "*", PragmaIgnored, Loop),
        ("TTI", "DontUnroll", Bookkeeping, Loop),
        ("gvn", "LoadClobbered", LoadClobbered, Memory),
        ("gvn", "*", Informative, Memory),
        ("licm", "LoadWithLoopInvariantAddressInvalidated", LoadNotHoisted, Memory),
        ("licm", "LoadWithLoopInvariantAddressCondExecuted", LoadNotHoisted, Memory),
        ("licm", "*", Informative, Memory),
        ("regalloc", "LoopSpillReloadCopies", LoopSpills, Registers),
        ("regalloc", "LoopSpillReload", LoopSpills, Registers),
        ("regalloc", "*", Bookkeeping, Registers),
        ("slp-vectorizer", "NotPossible", Bookkeeping, Other),
        ("slp-vectorizer", "NotBeneficial", Bookkeeping, Other),
        ("slp-vectorizer", "UnsupportedType", Bookkeeping, Other),
        ("slp-vectorizer", "SmallVF", Bookkeeping, Other),
        ("asm-printer", "InstructionCount", InstructionCount, Other),
        ("asm-printer", "InstructionMix", InstructionMix, Other),
        ("prologepilog", "StackSize", StackSize, Other),
        ("tailcallelim", "tailcall-readnone", Bookkeeping, Other),
        ("size-info", "*", Bookkeeping, Other),
        ("stack-frame-layout", "*", Bookkeeping, Other),
        ("annotation-remarks", "*", Bookkeeping, Other),
        ("pgo-instrumentation", "*", Bookkeeping, Other),
        ("sample-profile", "*", Bookkeeping, Other),
        ("sdagisel", "*", Bookkeeping, Other),
        // GCC's passes. Its reader names the outcomes.
        ("vect", "Vectorized", LoopVectorized, Loop),
        ("vect", "NotVectorized", LoopNotVectorized, Loop),
        ("vect", "*", LoopObstacle, Loop),
        ("cunroll", "FullyUnrolled", LoopRemovedByUnrolling, Loop),
        ("cunroll", "*", Informative, Loop),
        ("sil-generic-specializer", "sil.Specialized", Bookkeeping, Other),
    ]
};

/// The name of a pass whose spelling depends on the release or on flags.
pub fn canonical_pass(pass: &str) -> &str {
    match pass {
        "prolog-epilog" => "prologepilog",
        "einline" => "inline",
        "cunrolli" => "cunroll",
        // `-annotate-inline-phase`, the module inliner and the sample-profile inliner.
        _ if pass.ends_with("-inline") => "inline",
        _ => pass,
    }
}

impl Role {
    pub fn of(kind: Kind, pass: &str, name: &str) -> (Role, Topic) {
        let pass = match (pass, name) {
            // The vectorizer leaves its pass name out when a pragma asked for vectorization.
            ("", _) if kind.broad() == Kind::Analysis && kind != Kind::Unknown => "loop-vectorize",
            _ => canonical_pass(pass),
        };
        let row = ROLES.iter().find(|row| row.0 == pass && (row.1 == name || row.1 == "*"));
        match row {
            _ if name.starts_with(NOTE_PREFIX) => (Role::Bookkeeping, row.map_or(Topic::Other, |row| row.3)),
            Some(&(.., role, topic)) if kind == Kind::Unknown || !role.fits(kind) => (Role::Informative, topic),
            Some(&(.., role, topic)) => (role, topic),
            None if pass.starts_with("loop-") => (Role::Informative, Topic::Loop),
            None => (Role::Informative, Topic::Other),
        }
    }

    fn fits(self, kind: Kind) -> bool {
        self != Role::LoopObstacle || kind != Kind::Passed
    }

    pub fn is_call(self) -> bool {
        matches!(self, Role::CallInlined | Role::CallRefused | Role::CallCandidate)
    }

    /// Whether the remark ends the vectorizer's work on one loop.
    pub fn is_vectorizer_verdict(self) -> bool {
        matches!(self, Role::LoopVectorized | Role::LoopNotVectorized)
    }

    /// Whether the remark is about a whole loop, and stands at its first line.
    pub fn is_at_loop_start(self) -> bool {
        self.is_vectorizer_verdict()
            || matches!(
                self,
                Role::LoopRemovedByUnrolling | Role::LoopReshaped | Role::LoopSpills | Role::PragmaIgnored
            )
    }

    pub fn is_bookkeeping(self) -> bool {
        self == Role::Bookkeeping || self.proves_emission()
    }

    /// Whether only a function that became machine code gets this remark.
    pub fn proves_emission(self) -> bool {
        matches!(self, Role::InstructionCount | Role::StackSize | Role::InstructionMix)
    }

    /// Whether the remark's location is its function's definition.
    pub fn locates_function(self) -> bool {
        matches!(self, Role::InstructionCount | Role::StackSize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renamed_passes_keep_their_role_and_unknown_ones_stay_visible() {
        assert_eq!(Role::of(Kind::Analysis, "prolog-epilog", "StackSize").0, Role::StackSize);
        assert_eq!(Role::of(Kind::Passed, "postlink-cgscc-inline", "Inlined").0, Role::CallInlined);
        assert_eq!(Role::of(Kind::Missed, "partial-inlining", "TooCostly").0, Role::Informative);
        assert_eq!(Role::of(Kind::Analysis, "", "CantVectorizeLibcall").0, Role::LoopObstacle);
        assert_eq!(Role::of(Kind::Missed, "new-pass", "New"), (Role::Informative, Topic::Other));
    }
}
