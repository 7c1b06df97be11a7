//! The one table of what can make a loop slow or keep it scalar, in the order in which a user should hear of it.

use serde::Deserialize;

use super::Reason;
use crate::analysis::library::CheckKind;

/// What removing an obstacle takes, and what it gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outlook {
    /// The obstacle lies in the nature of the work.
    Hard,
    /// A flag or a small edit removes the obstacle, which gains nothing while another obstacle stays.
    Blocking,
    /// The obstacle takes time by itself, so removing it gains even if the loop stays scalar.
    Costly,
    /// Like `Costly`, but the remedy makes a different loop, which may have other obstacles.
    Reshaping,
}

impl Outlook {
    pub fn gains_by_itself(self) -> bool {
        matches!(self, Self::Costly | Self::Reshaping)
    }
}

macro_rules! obstacles {
    ($($kind:ident: $reason:ident, $outlook:ident, $words:literal;)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
        #[serde(rename_all = "kebab-case")]
        pub enum ObstacleKind { $($kind),* }

        const TABLE: &[(ObstacleKind, Reason, Outlook, &str)] =
            &[$((ObstacleKind::$kind, Reason::$reason, Outlook::$outlook, $words)),*];
    };
}

// What is lost whatever else is mended comes first, then what is hardest to remove.
//
// In the words, `{at}` is the place of the evidence, unless that is the loop's own line, and `{place}` is that place
// even then. `{callee}`, `{in}`, `{number}` and `{outer}` are the obstacle's other fields.
obstacles! {
    Sanitizer: Sanitizer, Hard, "a sanitizer checks each iteration{at}";
    IdleVectors: VectorCodeIdle, Reshaping, "most of its time goes to scalar code beside that";
    CodegenUnits: CodegenUnits, Reshaping,
        "rustc vectorizes it with codegen-units = 1, but not with this build's settings";
    Allocation: Allocation, Reshaping, "it allocates memory{at}{in}";
    Temporary: Allocation, Reshaping, "the compiler allocates memory for an array or an expression{at}";
    ScratchArray: Call, Reshaping, "it clears the same array in each iteration{at}";
    BusyOuterLoop: OuterLoop, Hard, "it holds other loops, but spends more time in its own body than in them";
    OuterLoop: OuterLoop, Hard, "it holds other loops, and compilers vectorize the innermost";

    FeatureOfCallee: TargetFeature, Costly,
        "it calls {callee}{at}, which is an instruction only with a processor feature that this function lacks";
    RepeatedLength: Call, Costly, "it measures the same string in each iteration, with {callee}{at}";
    Effect: Call, Hard, "it calls {callee}{at}, which has effects";
    Call: Call, Hard, "it calls {callee}{at}, which was not inlined";
    LibraryCall: Call, Hard, "it calls {callee}{at}, whose code is in a library";
    IndirectCall: IndirectCall, Hard, "it calls a function through a pointer{at}";
    Characters: Call, Costly, "it asks the C library about a character{at}, with {callee}";
    SmallCall: Call, Costly, "it calls {callee}{at}, which was not inlined";
    Growth: Allocation, Costly, "it may allocate{at}{in}";
    RareAllocation: Allocation, Hard, "it may allocate or free memory{at}{in}";
    BlockCopy: Call, Hard, "it copies or fills a block of memory{at}, which is a call of {callee}";
    SoftFloat: Call, Hard, "its 128-bit floating-point arithmetic{at} is done in software, by {callee}";
    BuiltIn: Call, Hard, "it uses an intrinsic or a built-in function{at}, which the compiler cannot widen";
    InlineAsm: InlineAsm, Hard, "it holds inline assembly{at}{in}";
    Atomic: Atomic, Hard, "it has an atomic or volatile access{at}";
    ThreadLocal: ThreadLocal, Costly, "each use of a thread-local variable{at} calls the runtime";

    ColumnWalk: StridedAccess, Reshaping,
        "the access{place} moves {number} for each step, while the loop{outer} would take it through memory in order";
    FixedDivision: Division, Costly, "it divides integers{at} by a variable that does not change in the loop";
    PackedBits: PackedBits, Reshaping, "it reads or writes single bits{at}, each with a shift and a mask";

    PointerChase: PointerChase, Hard, "it follows links{at}, so each address waits for the one before";
    PositionOfExtreme: Dependence, Reshaping, "it keeps the position of a minimum or maximum{at}";
    Recurrence: Dependence, Hard, "an iteration needs what an earlier one made{at}";
    EarlyExit: EarlyExit, Hard, "it can leave early{at}, depending on its data";
    IndirectStore: IndirectStore, Hard, "it stores through an index that it loaded{at}, so iterations may collide";
    StatedDependence: Dependence, Hard, "an iteration reads what an earlier one stored{at}";
    UnevenStep: Dependence, Hard, "each step of the loop{at} is worked out from the one before";
    State: Dependence, Hard, "it uses a value{at} that an earlier iteration may have replaced";
    Switch: Branches, Hard, "it has a switch{at}, whose cases vector code cannot all take";
    RareCall: Call, Hard, "in some iterations it calls {callee}{at}";
    ShortLoop: ShortLoop, Reshaping, "it runs only a few iterations each time that it is entered";
    Division: Division, Hard, "it divides integers by a variable{at}, which no vector instruction does";
    DivisionCheck: Division, Hard, "a test for division by zero{place} may end it early";
    MathLibrary: MathLibrary, Blocking, "it calls {callee}{at}, which has no vector version at hand";
    IntegerPower: MathLibrary, Costly, "a power with a variable whole exponent{at} is a call of {callee}";
    RoundingToInteger: MathLibrary, Costly, "it calls {callee}{at}, which no instruction does";

    JoinedIterator: JoinedIterator, Reshaping,
        "its iterator joins several sequences, and asks at each step which is next";
    InclusiveRange: InclusiveRange, Blocking,
        "an inclusive range (..=) tests twice in each iteration, which hides their number";
    UnevenChunks: UnevenChunks, Reshaping, "the last of its chunks may be shorter, so each chunk's length is tested";
    Transposition: StridedAccess, Reshaping,
        "the access{place} moves {number} for each step, and a swap with the loop{outer} would make another access do so";
    FarStride: StridedAccess, Hard, "the access{place} moves {number} for each step";
    Assertion: Assertion, Blocking, "an assertion{place} may end it early";
    Trap: Assertion, Blocking, "a test that traps{place} may end it early";
    OverflowCheck: OverflowCheck, Blocking, "an overflow check{place} may end it early";
    BoundsCheck: BoundsCheck, Blocking, "a bounds check{place} may end it early";
    UncountedExit: EarlyExit, Blocking, "the compiler cannot count its iterations, because of the test{place}";
    AliasedBound: AliasedBound, Blocking,
        "its bound is reloaded in every iteration, because a store{place} may alias it";
    AliasedPointer: AliasedBound, Blocking,
        "a pointer that it indexes is reloaded in every iteration, because a store{place} may alias it";
    StoredSum: StoredSum, Costly, "it keeps a running value in memory{at}, which its other accesses may overlap";
    UnknownDistance: Overlap, Blocking, "the compiler cannot tell whether two of its accesses{at} ever meet";
    Overlap: Overlap, Blocking, "its arrays may overlap{at}, and that cannot be tested before the loop";

    ComplexMath: ComplexMath, Costly,
        "a complex product or quotient{at} must honour infinities, for which it calls {callee}";
    Rounding: TargetFeature, Costly, "it rounds{at}{in}, which is one instruction only on newer processors";
    BitCount: TargetFeature, Costly,
        "counting bits{at} is a call of {callee}, and an instruction only on newer processors";
    HalfFloat: TargetFeature, Costly,
        "converting 16-bit floats{at} is a call of {callee}, and an instruction only on newer processors";
    ConditionalStore: Branches, Hard, "it stores only under a condition{at}";
    ShortCircuit: ShortCircuit, Blocking, "&& or ||{at} skips its right side in some iterations";
    ConditionalLoad: Branches, Blocking, "it loads only under a condition{at}";
    MathErrno: MathErrno, Blocking, "it calls {callee}{at}, which may set errno";
    FloatExtreme: FloatNan, Blocking, "a floating-point minimum or maximum{at} must honour NaN and signed zeros";
    FloatCounter: FloatOrder, Blocking,
        "a floating-point value grows by steps{at}, and vector code would round it otherwise";
    FloatSum: FloatOrder, Blocking, "vector code would reorder floating-point arithmetic{at}, which changes rounding";
    FloatTrap: FloatTrap, Blocking,
        "floating-point arithmetic under a condition{at} may trap, so the branch around it stays";
    SaturatingCast: SaturatingCast, Costly,
        "a cast from a float{at} must saturate, which is done one element at a time";
    IndexWrap: IndexWrap, Blocking,
        "an unsigned 32-bit index{at} may wrap, so its accesses are not known to be consecutive";
    UnchangingTest: Branches, Blocking, "it tests something that does not change{at}";
    EarlierValue: Dependence, Blocking, "it keeps a value from an earlier iteration{at}";
    Disabled: Disabled, Blocking, "a flag or a pragma switches vectorization off";
    Level: Level, Blocking, "the compiler does not vectorize such a loop at this optimization level";

    NarrowLoads: WastedLanes, Reshaping, "each load{at} fills only {number} of a vector, since its sum has wider lanes";
    LaneByLane: WastedLanes, Hard, "it loads or stores its elements one by one{at}";
    IndirectLoad: IndirectLoad, Hard,
        "it loads through an index that it loaded{at}, which is done one element at a time";
    Gaps: StridedAccess, Hard, "the access{place} moves {number} for each step, and leaves gaps";
    MissingInstruction: TargetFeature, Blocking,
        "the processor that it is built for has no vector instruction for its work{at}";
    MissingConversion: TargetFeature, Blocking,
        "the processor that it is built for has no vector instruction for a conversion between its types";
    AccessPattern: StridedAccess, Hard, "the compiler cannot group its accesses into vectors";
    Branches: Branches, Hard, "it has branches that vector code cannot take both sides of{at}";
    Cost: Cost, Hard, "the compiler estimated that vector code would be no faster";
    Scalarized: Cost, Hard, "the processor does its work one element at a time";
    UnrolledScalar: UnrolledScalar, Hard, "the code that is left is scalar";
    Unknown: Unknown, Hard, "the cause is not known";
}

impl ObstacleKind {
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|row| row.0)
    }

    pub fn reason(self) -> Reason {
        TABLE[self as usize].1
    }

    pub fn outlook(self) -> Outlook {
        TABLE[self as usize].2
    }

    pub fn words(self) -> &'static str {
        TABLE[self as usize].3
    }

    /// The obstacle's words where there is no loop to point at.
    pub fn general_words(self) -> String {
        let word = |(position, part): (usize, &'static str)| match part {
            _ if position % 2 == 0 => part,
            "callee" => "a function",
            "number" if self.reason() == Reason::StridedAccess => "far",
            "number" => "a small part",
            "outer" => " around it",
            _ => "",
        };
        self.words().split(['{', '}']).enumerate().map(word).collect()
    }

    pub fn of_check(kind: CheckKind) -> Self {
        match kind {
            CheckKind::Bounds | CheckKind::SliceRange | CheckKind::Assertion => Self::BoundsCheck,
            CheckKind::Overflow => Self::OverflowCheck,
            CheckKind::Division => Self::DivisionCheck,
            CheckKind::Assert => Self::Assertion,
            CheckKind::Trap => Self::Trap,
            CheckKind::Sanitizer => Self::Sanitizer,
        }
    }
}
