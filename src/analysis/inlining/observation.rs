//! The one table of facts that settle whether a call is inlined. Its shape follows the .NET JIT's inliner.

use crate::model::{Detail, named_enum};

named_enum! {
    /// `Never` is a lasting obstacle in the callee; any other refusal is a `Failure`.
    Decision { Candidate = "candidate", Success = "success", Failure = "failure", Never = "never" }
}

named_enum! {
    /// What an observation is about.
    Target { Callee = "callee", Caller = "caller", CallSite = "call site" }
}

named_enum! {
    Impact {
        /// Impossible in principle, or forbidden by the program.
        Fundamental = "fundamental",
        /// Beyond this compiler, or this way of building.
        Limitation = "limitation",
        /// Possible, but judged unwise.
        Performance = "performance",
        Information = "information",
    }
}

#[derive(Debug)]
pub struct ObservationFacts {
    pub id: &'static str,
    pub decision: Decision,
    pub target: Target,
    pub impact: Impact,
    /// Plain text that completes "not inlined: ..." or "inlined: ...".
    pub description: &'static str,
    /// Advice is shown where neither the language nor the callee's owner is known, so it must fit them all.
    pub advice: &'static str,
    /// How compilers word the observation.
    reasons: &'static [&'static str],
}

macro_rules! observations {
    ($($name:ident = $id:literal, $decision:ident, $target:ident, $impact:ident, $reasons:expr, $description:literal, $advice:expr;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Observation { $($name),* }

        const TABLE: &[(Observation, ObservationFacts)] = &[$((Observation::$name, ObservationFacts {
            id: $id,
            decision: Decision::$decision,
            target: Target::$target,
            impact: Impact::$impact,
            description: $description,
            advice: $advice,
            reasons: &$reasons,
        })),*];
    };
}

pub const NOTHING_TO_DO: &str = "Nothing needs doing.";
const SPLIT: &str =
    "If the callee is yours, move its rarely used code into a function of its own, so that what remains is small.";
const ISOLATE: &str = "If the callee is yours, move the part that needs this into a function of its own, so that the rest can be inlined.";

observations! {
    Profitable = "profitable", Success, CallSite, Information, [],
        "its cost was below the threshold", NOTHING_TO_DO;
    Forced = "forced", Success, Callee, Information, ["always inline attribute", "flatten attribute"],
        "an attribute demands it", NOTHING_TO_DO;
    Worthwhile = "worthwhile", Success, CallSite, Information,
        ["benefit over cost", "preinliner", "previously inlined", "AlwaysInline Fallback", "empty function"],
        "it is hot in the profile or costs nothing", NOTHING_TO_DO;
    Considered = "considered", Candidate, CallSite, Information, [],
        "it was considered, and no verdict was recorded", NOTHING_TO_DO;
    TooCostly = "too-costly", Failure, CallSite, Performance,
        ["high cost", "Cost over threshold.", "Call site analysis is not favorable to inlining."],
        "it is too large for this call", SPLIT;
    ColdCall = "too-costly-when-cold", Failure, CallSite, Performance, [],
        "the call looks cold, so only a tiny function would be inlined",
        "If the call is in fact hot, train the profile on a run that reaches it, or remove the hint that marks it unlikely.";
    NotWorthwhile = "not-worthwhile", Failure, CallSite, Performance,
        ["cost over benefit", "cold callsite", "not previously inlined"],
        "by the profile, the gain does not pay for the code", SPLIT;
    Deferred = "deferred", Failure, CallSite, Performance, [],
        "that would make the caller too large to be inlined itself", "Check whether the caller was inlined; if so, the trade was made for you.";
    StackUse = "stack-use", Failure, CallSite, Performance, ["recursive and allocates too much stack space", "stacksize"],
        "its stack frame is too large for this caller", "If the callee is yours, move its large local buffers to the heap or into a function of their own.";
    NoDefinition = "no-definition", Failure, Callee, Limitation, [],
        "its body is not in this unit", "If the callee is yours, let the caller's unit see its body. `optlens explain other-unit` shows how.";
    NoInline = "noinline", Never, Callee, Fundamental, ["noinline function attribute"],
        "it is marked noinline, or was built without optimization", "If the callee is yours, remove the attribute once it is no longer needed.";
    Interposable = "interposable", Never, Callee, Fundamental,
        ["interposable", "loader replaceable function attribute", "function body can be overwritten at link time"],
        "another body may replace it at link or load time", "If the callee is yours, keep its symbol from being replaced. `optlens explain interposable` shows how.";
    Recursive = "recursive", Never, Callee, Limitation, ["recursive", "recursive call", "recursive inlining"],
        "it calls itself", "Handle the common case before the call, and call the recursive function only when needed.";
    Variadic = "variadic", Never, Callee, Limitation, ["varargs", "contains VarArgs initialized with va_start"],
        "it takes a variable number of arguments", "In the hot case, call a function with fixed parameters.";
    DynamicAlloca = "dynamic-alloca", Never, Callee, Limitation, ["dynamic alloca"],
        "it allocates a variable amount of stack", "If the callee is yours, give it a buffer of fixed size, or let the caller pass one.";
    ReturnsTwice = "returns-twice", Never, Callee, Limitation, ["exposes returns twice", "exposes returns-twice attribute"],
        "it calls setjmp or the like", ISOLATE;
    ComputedGoto = "computed-goto", Never, Callee, Limitation,
        ["indirect branch", "contains indirect branches", "blockaddress used outside of callbr"],
        "it uses computed goto", ISOLATE;
    Uninlinable = "uninlinable", Never, Callee, Limitation,
        ["uninlinable intrinsic", "function not inlinable", "disallowed inlining of @llvm.localescape", "disallowed inlining of @llvm.icall.branch.funnel"],
        "it is marked noinline, or uses something that cannot be copied, such as va_start or setjmp", ISOLATE;
    Coroutine = "coroutine", Failure, Callee, Limitation, ["unsplited coroutine call"],
        "it is a coroutine that has not been split yet", "Nothing can be done at this stage; look for a later verdict.";
    NoDuplicate = "no-duplicate", Failure, Callee, Limitation, ["noduplicate"],
        "it holds a call that must not be duplicated", ISOLATE;
    CallerNotOptimized = "caller-not-optimized", Failure, Caller, Fundamental, ["optnone attribute", "caller is not optimized"],
        "the caller is not optimized", "Remove the flag, attribute or pragma that keeps the caller from being optimized.";
    NoInlineCall = "noinline-call", Failure, CallSite, Fundamental, ["noinline call site attribute"],
        "this call is marked noinline", "Remove the mark if it is yours. Compilers also put it on calls that only run during unwinding.";
    Mismatch = "mismatch", Failure, CallSite, Fundamental, ["conflicting attributes", "conflicting target features", "nullptr definitions incompatible"],
        "caller and callee differ in target features, sanitizers or other settings", "Give the caller the processor features and settings that the callee has.";
    Unsupported = "unsupported", Failure, CallSite, Limitation,
        ["byval arguments without alloca address space", "incompatible GC", "incompatible personality", "catch in cleanup funclet",
         "SEH in cleanup funclet", "unsupported operand bundle", "We don't inline callbr yet.",
         "convergent call needs convergencectrl operand", "indirect call", "external or indirect"],
        "the compiler cannot inline this form of call", "Read the compiler's reason in the remark; it names the construct to avoid.";
    Unknown = "unknown", Failure, CallSite, Limitation, [],
        "the compiler refused", "Read the compiler's reason in the remark.";
    InlinedUnrecorded = "inlined-unrecorded", Success, CallSite, Information, [],
        "the machine code has its body here, though no record says so", NOTHING_TO_DO;
    RemainsUnrecorded = "remains-unrecorded", Failure, CallSite, Limitation, [],
        "the machine code still calls it, and no record says why", SPLIT;
    InlinedInTwin = "inlined-in-twin", Failure, CallSite, Performance, [],
        "rustc inlines it with codegen-units = 1, but not with this build's settings",
        "Have the caller and the callee compiled as one unit.";
    PartRemains = "part-remains", Failure, CallSite, Performance, [],
        "only its first tests were inlined, and the rest is called", SPLIT;
}

impl Observation {
    pub fn all() -> impl Iterator<Item = Observation> {
        TABLE.iter().map(|row| row.0)
    }

    pub fn facts(self) -> &'static ObservationFacts {
        &TABLE[self as usize].1
    }

    /// A name alone proves little: `AlwaysInline` and `NeverInline` also carry the profile's verdicts on cost.
    pub(super) fn of(is_success: bool, detail: Detail, reason: Option<&str>) -> Observation {
        let fits = |facts: &ObservationFacts| (facts.decision == Decision::Success) == is_success;
        let by_reason =
            reason.and_then(|reason| TABLE.iter().find(|(_, facts)| fits(facts) && facts.reasons.contains(&reason)));
        match (by_reason, detail) {
            (Some(row), _) => row.0,
            (None, Detail::Forced) if reason.is_none() => Observation::Forced,
            _ if is_success => Observation::Profitable,
            (None, Detail::TooCostly) => Observation::TooCostly,
            (None, Detail::NoDefinition) => Observation::NoDefinition,
            (None, Detail::Deferred) => Observation::Deferred,
            (None, Detail::NotWorthwhile) => Observation::NotWorthwhile,
            _ if reason.is_some_and(|reason| reason.ends_with(" mismatch")) => Observation::Mismatch,
            _ => Observation::Unknown,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reason_outranks_the_name() {
        assert_eq!(
            Observation::of(false, Detail::Never, Some("cost over benefit")).facts().decision,
            Decision::Failure
        );
        assert_eq!(Observation::of(false, Detail::Never, Some("varargs")).facts().decision, Decision::Never);
        assert_eq!(Observation::of(true, Detail::Forced, Some("benefit over cost")).facts().target, Target::CallSite);
        assert_eq!(Observation::of(true, Detail::Forced, None), Observation::Forced);
        assert_eq!(Observation::of(false, Detail::Never, Some("new reason")), Observation::Unknown);
    }

    #[test]
    fn advice_names_no_switch_of_one_toolchain() {
        for facts in Observation::all().map(Observation::facts) {
            assert!(["`-", "`#", "Cargo"].iter().all(|word| !facts.advice.contains(word)), "{}", facts.id);
        }
    }

    #[test]
    fn only_a_callee_is_never_inlined() {
        let never = Observation::all().map(Observation::facts).filter(|facts| facts.decision == Decision::Never);
        assert_eq!(never.map(|facts| facts.target).collect::<Vec<_>>(), [Target::Callee; 8]);
    }
}
