//! Why an optimization was missed, in words that are the same under every compiler.

mod cautions;
mod guide;
mod obstacles;
mod platform;
mod situation;
#[cfg(test)]
mod tests;

pub use cautions::caution_for;
pub use guide::{Advice, Edit, Fix, Guide, Reader, Shown};
pub use obstacles::{ObstacleKind, Outlook};
pub use platform::{Platform, Processor, System};
pub use situation::{Circumstance, Situation};

use crate::model::named_enum;

named_enum! {
    /// Scripts read these words. Add to them, but never change one.
    Reason {
        FloatOrder = "float-order",
        FloatNan = "float-nan",
        FloatTrap = "float-trap",
        MathErrno = "math-errno",
        MathLibrary = "math-library",
        AliasedBound = "aliased-bound",
        Overlap = "overlap",
        Dependence = "dependence",
        IndirectStore = "indirect-store",
        PointerChase = "pointer-chase",
        EarlyExit = "early-exit",
        Call = "call",
        IndirectCall = "indirect-call",
        Allocation = "allocation",
        BoundsCheck = "bounds-check",
        OverflowCheck = "overflow-check",
        Sanitizer = "sanitizer",
        InclusiveRange = "inclusive-range",
        UnevenChunks = "uneven-chunks",
        IndexWrap = "index-wrap",
        TargetFeature = "target-feature",
        Level = "level",
        Disabled = "disabled",
        /// The optimization is done when the crate is compiled as one unit, and not in the program that ships.
        CodegenUnits = "codegen-units",
        Cost = "cost",
        VectorCodeIdle = "vector-code-idle",
        /// The loop has a `switch`, or branches that vector code cannot take both sides of.
        Branches = "branches",
        /// The loop has an atomic or volatile access.
        Atomic = "atomic",
        /// The loop holds other loops.
        OuterLoop = "outer-loop",
        /// The loop looks values up in a table.
        IndirectLoad = "indirect-load",
        /// The loop has an `assert` of C or C++, or a test that traps.
        Assertion = "assertion",
        /// The loop was unrolled away, and scalar code is left.
        UnrolledScalar = "unrolled-scalar",
        StridedAccess = "strided-access",
        StoredSum = "stored-sum",
        ShortCircuit = "short-circuit",
        Division = "division",
        PackedBits = "packed-bits",
        ComplexMath = "complex-math",
        ThreadLocal = "thread-local",
        JoinedIterator = "joined-iterator",
        SaturatingCast = "saturating-cast",
        InlineAsm = "inline-asm",
        ShortLoop = "short-loop",
        WastedLanes = "wasted-lanes",

        /// A call whose callee is too large.
        TooLarge = "too-large",
        ColdCall = "cold-call",
        /// The callee's body is in another unit or crate.
        OtherUnit = "other-unit",
        /// Link-time optimization was on, and did not bring the callee's body in.
        NotImported = "not-imported",
        NoInline = "noinline",
        Interposable = "interposable",
        Recursive = "recursive",
        /// The callee or the call is of a kind that cannot be inlined.
        Uninlinable = "uninlinable",
        /// Caller and callee were compiled with other settings.
        Mismatch = "mismatch",

        /// A value is loaded again, because a call or a store may change it.
        Reload = "reload",
        RegisterPressure = "register-pressure",
        PragmaIgnored = "pragma-ignored",
        Unknown = "unknown",
    }
}

named_enum! {
    Compiler { Clang = "clang", Gcc = "gcc", Rustc = "rustc", Flang = "flang", Other = "other" }
}
