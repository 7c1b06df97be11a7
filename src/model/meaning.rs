//! The one table that says what each remark means. No other code looks at a remark's name.

use super::{Kind, named_enum};

named_enum! {
    /// What a remark or finding is about.
    Topic { Inline = "inline", Loop = "loop", Memory = "memory", Registers = "registers", Other = "other", Checks = "checks" }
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
    /// The vectorizer passed a loop over, because it is switched off there or has done its work already.
    LoopSkipped,
    LoopRemovedByUnrolling,
    /// The loop had no effect left, or its result could be worked out.
    LoopDeleted,
    /// Work of a loop became a call of `memset` or the like. LLVM's remark stands at the store.
    LoopBecameCall,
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

/// What a remark says within its role.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    None,

    // Calls.
    Forced,
    TooCostly,
    /// Refused outright; the remark's `Reason` says why.
    Never,
    NoDefinition,
    Deferred,
    NotWorthwhile,

    // The vectorizer's verdicts and reasons.
    Disabled,
    /// The optimization level, or a flag, leaves the vectorizer to loops with a pragma.
    OnlyOnRequest,
    NotBeneficial,
    OptimizedForSize,
    FewIterations,
    NoInduction,
    ControlFlow,
    Switch,
    Call,
    FloatOrder,
    Uncountable,
    EarlyExit,
    SeveralExits,
    /// A search that might read past the end of its data. LLVM gives no verdict after this reason.
    UnsafeSearch,
    Dependence,
    /// Two accesses to one array, of which the vectorizer cannot tell whether they ever meet.
    UnknownDistance,
    /// The same, where an index comes from memory.
    IndirectDependence,
    UnknownBounds,
    TooManyOverlapTests,
    InvariantStore,
    /// A value is carried from one iteration to the next, and is no sum or the like.
    CarriedValue,
    Atomic,
    NotInnermost,
    /// Follows from another reason more often than not.
    Symptom,
    /// Branches that stay in the loop.
    Branches,
    /// GCC's cheapest cost model allows no remainder loop and no test for overlap.
    CheapCostModel,
    /// An address comes from a loaded index.
    IndirectAccess,
    /// A store whose address does not advance by a fixed step.
    ScatteredStore,
    /// GCC could not show two accesses to be independent, and does not say why.
    UnprovenIndependence,
    NeedsOverlapTest,
    /// The processor has no vector instruction for some of the work.
    NoInstruction,
    NoConversion,
    /// GCC cannot group the loop's accesses into vectors.
    AccessPattern,
    InlineAsm,
    /// The loop has `floor` or the like, which GCC can write out without a call.
    Rounding,

    /// GCC unrolled the loop after its vectorizer ran, so it may be only the first or last rounds of a vector loop.
    UnrolledLate,

    // Loads that stay in a loop.
    Invalidated,
    Conditional,

    /// A pragma asked for vectorization.
    VectorizationRequested,
    /// Only a GPU's kernel gets the remark.
    GpuKernel,
}

/// GCC's verdicts have no names to tell their cause, so its reader adds an arg with one of these keys and no value.
const CLUES: &[(&str, Detail)] = &[
    ("InOrderSum", Detail::FloatOrder),
    ("Dependence", Detail::Dependence),
    ("IndirectAccess", Detail::IndirectAccess),
    ("ScatteredStore", Detail::ScatteredStore),
    ("MayOverlap", Detail::UnknownBounds),
    ("TooManyOverlapTests", Detail::TooManyOverlapTests),
    ("CheapCostModel", Detail::CheapCostModel),
    ("NotProfitable", Detail::NotBeneficial),
    ("FewIterations", Detail::FewIterations),
    ("Uncountable", Detail::Uncountable),
    ("SeveralExits", Detail::SeveralExits),
    ("ControlFlow", Detail::Branches),
    ("SecondExit", Detail::ControlFlow),
    ("NestedLoops", Detail::NotInnermost),
    ("CarriedValue", Detail::CarriedValue),
    ("Volatile", Detail::Atomic),
    ("UnprovenIndependence", Detail::UnprovenIndependence),
    ("NeedsOverlapTest", Detail::NeedsOverlapTest),
    ("NoInstruction", Detail::NoInstruction),
    ("NoConversion", Detail::NoConversion),
    ("AccessPattern", Detail::AccessPattern),
    ("InlineAsm", Detail::InlineAsm),
    ("Rounding", Detail::Rounding),
];

impl Detail {
    pub fn of_clue(key: &str) -> Option<Self> {
        CLUES.iter().find(|clue| clue.0 == key).map(|clue| clue.1)
    }

    /// LLVM has one remark for every dependence, whose message tells the kind. Up to 14 it does not, and then a store
    /// to one address, where the code has one, is the dependence.
    pub fn of_dependence(message: &str, has_fixed_store: bool) -> Self {
        match () {
            () if message.contains("Unknown data dependence") => Self::UnknownDistance,
            () if message.contains("Unsafe indirect dependence") => Self::IndirectDependence,
            () if message.contains("on loop-invariant address") => Self::InvariantStore,
            () if has_fixed_store && !message.contains("data dependence") => Self::InvariantStore,
            () => Self::Dependence,
        }
    }

    /// Whether a reason of this kind tells little by itself.
    pub fn is_vague(self) -> bool {
        matches!(self, Self::None | Self::Symptom | Self::CarriedValue | Self::Branches)
    }

    pub fn clue_key(self) -> Option<&'static str> {
        CLUES.iter().find(|clue| clue.1 == self).map(|clue| clue.0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Meaning {
    pub role: Role,
    pub topic: Topic,
    pub detail: Detail,
}

/// Starts the name of each of GCC's notes, scopes and nested records.
pub const NOTE_PREFIX: &str = "note.";

struct MeaningRow {
    pass: &'static str,
    /// Separated by spaces; `*` is any name.
    names: &'static str,
    meaning: Meaning,
}

macro_rules! rows {
    ($($pass:literal, $topic:ident { $($names:literal => $role:ident $(($detail:ident))?,)* })*) => {
        &[$($(MeaningRow {
            pass: $pass,
            names: $names,
            meaning: Meaning { role: Role::$role, topic: Topic::$topic, detail: [$(Detail::$detail,)? Detail::None][0] },
        },)*)*]
    };
}

/// The first row that fits wins.
const MEANINGS: &[MeaningRow] = rows! {
    "inline", Inline {
        "Inlined" => CallInlined,
        "AlwaysInline" => CallInlined(Forced),
        "TooCostly" => CallRefused(TooCostly),
        "NeverInline" => CallRefused(Never),
        "NoDefinition" => CallRefused(NoDefinition),
        "NotInlined" => CallRefused,
        "IncreaseCostInOtherContexts" => CallRefused(Deferred),
        "NotInline" => CallRefused(NotWorthwhile),
        "InlineAttempt NotEarlyInlined" => CallCandidate,
        "*" => Informative,
    }
    "inline-cost", Inline { "*" => Bookkeeping, }
    "inline-ml", Inline { "*" => Informative, }
    "partial-inlining", Inline { "*" => Informative, }
    "pgo-icall-prom", Inline { "*" => Informative, }
    "sil-inliner", Inline {
        "sil.Inlined" => CallInlined,
        "sil.NoInlinedCost" => CallRefused(TooCostly),
        "*" => Informative,
    }
    "loop-vectorize", Loop {
        "Vectorized" => LoopVectorized,
        "MissedDetails" => LoopNotVectorized,
        "MissedExplicitlyDisabled MissedTransformsDisabled" => LoopNotVectorized(Disabled),
        "MissedForceOnly" => LoopNotVectorized(OnlyOnRequest),
        "VectorizationNotBeneficial" => LoopNotVectorized(NotBeneficial),
        "AllDisabled" => LoopSkipped(Disabled),
        "Interleaved" => LoopReshaped,
        "InterleavingNotBeneficial InterleavingNotBeneficialAndDisabled InterleavingAvoided" => Bookkeeping,
        "ScalableVectorizationDisabled ScalableVFUnfeasible" => Bookkeeping,
        "InterleavingBeneficialButDisabled VectorMixedPrecision VectorizationCodeSize" => Informative,
        "NoInductionVariable NoIntegerInductionVariable" => LoopObstacle(NoInduction),
        "CFGNotUnderstood LoopContainsUnsupportedTerminator" => LoopObstacle(ControlFlow),
        "LoopContainsSwitch LoopContainsUnsupportedSwitch" => LoopObstacle(Switch),
        "CantVectorizeLibcall CantVectorizeCall" => LoopObstacle(Call),
        "CantReorderFPOps UnsafeFP" => LoopObstacle(FloatOrder),
        "CantComputeNumberOfIterations UnsupportedUncountableLoop UnknownLoopCountComplexCFG" => LoopObstacle(Uncountable),
        "TooManyUncountableEarlyExits EarlyExitTooManySuccessors" => LoopObstacle(SeveralExits),
        "LoopInvariantStoresInEELoop" => LoopObstacle(EarlyExit),
        "PotentiallyFaultingLoadsNotSupported UncountableEarlyExitLoopsDisabled" => LoopObstacle(UnsafeSearch),
        "UnsafeDep UnsafeMemDep" => LoopObstacle(Dependence),
        "CantIdentifyArrayBounds CantCheckMemDepsAtRunTime" => LoopObstacle(UnknownBounds),
        "CantReorderMemOps TooManyMemoryRuntimeChecks" => LoopObstacle(TooManyOverlapTests),
        "CantVectorizeStoreToLoopInvariantAddress" => LoopObstacle(InvariantStore),
        "NonReductionValueUsedOutsideLoop ValueUsedOutsideLoop" => LoopObstacle(CarriedValue),
        "NonSimpleLoad NonSimpleStore" => LoopObstacle(Atomic),
        "NotInnerMostLoop UnsupportedOuterLoop" => LoopObstacle(NotInnermost),
        "CantVersionLoopWithOptForSize NoTailLoopWithOptForSize" => LoopObstacle(OptimizedForSize),
        "LowTripCount SingleIterationLoop VectorizationDead" => LoopObstacle(FewIterations),
        "NoCFGForSelect ConditionalStore" => LoopObstacle(Branches),
        "CantVectorizeInstruction" => LoopObstacle(Symptom),
        "*" => LoopObstacle,
    }
    "loop-unroll", Loop {
        "FullyUnrolled" => LoopRemovedByUnrolling,
        "PartialUnrolled Peeled" => LoopReshaped,
    }
    "loop-delete", Loop { "Invariant" => LoopDeleted, }
    "loop-idiom", Loop { "ProcessLoopStridedStore ProcessLoopStoreOfLoopLoad recognizeAndInsertStrLen" => LoopBecameCall, }
    "transform-warning", Loop {
        "FailedRequestedVectorization" => PragmaIgnored(VectorizationRequested),
        "*" => PragmaIgnored,
    }
    "TTI", Loop { "DontUnroll" => Bookkeeping, }
    "gvn", Memory {
        "LoadClobbered" => LoadClobbered,
        "*" => Informative,
    }
    "licm", Memory {
        "LoadWithLoopInvariantAddressInvalidated" => LoadNotHoisted(Invalidated),
        "LoadWithLoopInvariantAddressCondExecuted" => LoadNotHoisted(Conditional),
        "*" => Informative,
    }
    "regalloc", Registers {
        "LoopSpillReloadCopies LoopSpillReload" => LoopSpills,
        "*" => Bookkeeping,
    }
    "slp-vectorizer", Other { "NotPossible NotBeneficial UnsupportedType SmallVF" => Bookkeeping, }
    "asm-printer", Other {
        "InstructionCount" => InstructionCount,
        "InstructionMix" => InstructionMix,
    }
    "prologepilog", Other { "StackSize" => StackSize, }
    "kernel-resource-usage", Other { "*" => Informative(GpuKernel), }
    "tailcallelim", Other { "tailcall-readnone" => Bookkeeping, }
    "size-info", Other { "*" => Bookkeeping, }
    "stack-frame-layout", Other { "*" => Bookkeeping, }
    "annotation-remarks", Other { "*" => Bookkeeping, }
    "pgo-instrumentation", Other { "*" => Bookkeeping, }
    "sample-profile", Other { "*" => Bookkeeping, }
    "sdagisel", Other { "*" => Bookkeeping, }
    "sil-generic-specializer", Other { "sil.Specialized" => Bookkeeping, }

    // GCC's passes. Its reader names the outcomes; any other name is that of the function of GCC that spoke.
    "vect", Loop {
        "Vectorized" => LoopVectorized,
        "NotVectorized" => LoopNotVectorized,
        "CantVectorizeLibcall" => LoopObstacle(Call),
        "*" => LoopObstacle,
    }
    "ldist", Loop { "ReplacedByCall" => LoopBecameCall, }
    "cunroll", Loop {
        "FullyUnrolled" => LoopRemovedByUnrolling(UnrolledLate),
        "*" => Informative,
    }
    "cunrolli", Loop {
        "FullyUnrolled" => LoopRemovedByUnrolling,
        "*" => Informative,
    }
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

/// Whether a pass is one of GCC's loop passes, whose records name every function that the loop was inlined through.
pub fn is_gcc_loop_pass(pass: &str) -> bool {
    matches!(canonical_pass(pass), "vect" | "cunroll" | "ldist")
}

impl Meaning {
    pub fn of(kind: Kind, pass: &str, name: &str) -> Self {
        let pass = match pass {
            // The vectorizer leaves its pass name out when a pragma asked for vectorization.
            "" if kind.broad() == Kind::Analysis && kind != Kind::Unknown => "loop-vectorize",
            "cunrolli" => pass,
            _ => canonical_pass(pass),
        };
        let fits =
            |row: &&MeaningRow| row.pass == pass && row.names.split(' ').any(|known| known == name || known == "*");
        let listed = MEANINGS.iter().find(fits).map(|row| row.meaning);
        let plain = |role: Role, topic: Topic| Self { role, topic, detail: Detail::None };
        if name.starts_with(NOTE_PREFIX) {
            return plain(Role::Bookkeeping, listed.map_or(Topic::Other, |meaning| meaning.topic));
        }
        let Some(meaning) = listed else {
            return plain(Role::Informative, if pass.starts_with("loop-") { Topic::Loop } else { Topic::Other });
        };
        let is_obstacle = meaning.role == Role::LoopObstacle;
        if kind == Kind::Unknown || (is_obstacle && kind == Kind::Passed) {
            return plain(Role::Informative, meaning.topic);
        }
        // Each release of LLVM adds reasons of this family.
        if is_obstacle && meaning.detail == Detail::None && name.contains("EarlyExit") {
            return Self { detail: Detail::EarlyExit, ..meaning };
        }
        meaning
    }
}

impl Role {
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
        matches!(self, Role::Bookkeeping | Role::InstructionCount | Role::StackSize | Role::InstructionMix)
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
        let role = |kind, pass, name| Meaning::of(kind, pass, name).role;
        assert_eq!(role(Kind::Analysis, "prolog-epilog", "StackSize"), Role::StackSize);
        assert_eq!(role(Kind::Passed, "postlink-cgscc-inline", "Inlined"), Role::CallInlined);
        assert_eq!(role(Kind::Missed, "partial-inlining", "TooCostly"), Role::Informative);
        assert_eq!(role(Kind::Missed, "new-pass", "New"), Role::Informative);
        assert_eq!(Meaning::of(Kind::Analysis, "", "CantVectorizeLibcall").detail, Detail::Call);
        assert_eq!(Meaning::of(Kind::Analysis, "loop-vectorize", "NewEarlyExitReason").detail, Detail::EarlyExit);
    }
}
