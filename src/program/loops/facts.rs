//! What one machine loop does, as plain data. Each fact has the address of an instruction that shows it.

use serde::{Deserialize, Serialize};

use crate::program::decode::Costly;

/// The facts of a loop's own instructions. The absence of a fact proves nothing.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct LoopFacts {
    /// The loads and stores, without those to slots of the stack and to constants.
    pub accesses: Vec<Access>,
    pub carried: Vec<Carried>,
    pub costly: Vec<(Costly, u64)>,
    /// The conditional branches of which both ways stay in the loop.
    pub branches: Vec<Branch>,
    /// A jump through a table.
    pub switch: Option<u64>,
    /// Floating-point arithmetic that runs only in some rounds.
    pub float_under_branch: Option<u64>,
    /// The calls and fills whose first argument is the same in each round.
    pub with_fixed_argument: Vec<u64>,
    /// How many instructions compute on whole vectors.
    pub packed_work: u32,
    /// Whether the registers that a call overwrites could hold all that the loop keeps on the stack.
    pub would_fit_without_calls: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Access {
    pub address: u64,
    pub bytes: u16,
    pub loads: bool,
    pub stores: bool,
    pub stride: Stride,
    /// The stride in each loop around this one, from the inside out. Empty unless the loop leaves gaps in memory.
    pub strides_around: Vec<Stride>,
    /// Accesses with the same number lie a known distance apart, which their offsets give.
    pub array: u32,
    pub offset: i64,
    /// Some rounds do not touch this address, or for a store, do not store there.
    pub is_conditional: bool,
    /// The pointer that the access indexes is itself loaded again in each round.
    pub has_reloaded_base: bool,
    /// The index is stepped in 32 bits and then widened without a sign.
    pub has_narrow_index: bool,
    /// The index is a counter divided by the number of bits that the access reads.
    pub is_to_packed_bits: bool,
}

/// How an address moves from one round to the next.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stride {
    Fixed,
    Bytes(i64),
    /// By the same amount each time, which is no constant of the code.
    Variable,
    /// The address is made from a value that the round loaded from a moving address.
    Loaded,
    /// The address is worked out from counters alone, but not evenly.
    Computed,
    /// The address is made from a carried value, or from what was not followed.
    #[default]
    Irregular,
}

/// A value that one round hands to the next.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Carried {
    /// Absent for a counter, and where no instruction works on the value.
    pub address: Option<u64>,
    pub kind: CarriedKind,
    pub is_float: bool,
    pub is_packed: bool,
    /// Values that the loop loads from moving addresses go into this one.
    pub takes_data: bool,
    /// The store that keeps the value in memory in each round.
    pub store: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum CarriedKind {
    /// The value grows by the same amount in each round.
    Counter,
    /// One associative operation folds new values in, and nothing else looks at the running value.
    Sum,
    /// Like a sum, with `and`, `or` or `xor`.
    Bits,
    /// A minimum or maximum.
    Extreme,
    /// Each round keeps the value or replaces it, and only the last one counts.
    Chosen,
    /// Each round uses the value, and keeps it or replaces it.
    State,
    /// Each round uses the value, and replaces it with something that is not made from it.
    Previous,
    /// A pointer that is loaded through the one before.
    Link,
    /// Any other value that is made from its own last value.
    Recurrence,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Branch {
    pub address: u64,
    pub test: Test,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exit {
    pub address: u64,
    pub test: Test,
    /// Every way on from the exit ends in a trap or a call that does not return.
    pub leads_to_failure: bool,
}

/// What a branch depends on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Test {
    Unchanging,
    /// A counter, against a constant other than zero.
    CountToConstant,
    /// A counter, against something that does not change.
    Count,
    /// A counter, against something that is loaded again in each round.
    CountToReloaded,
    /// Something that is worked out from counters alone.
    Computed,
    /// Something that the round loaded from a moving address.
    Loaded,
    /// A carried value, a call's result, or what was not followed.
    Other,
}

impl Test {
    pub fn is_count(self) -> bool {
        matches!(self, Self::Count | Self::CountToConstant)
    }

    pub fn depends_on_data(self) -> bool {
        matches!(self, Self::Loaded | Self::Other)
    }
}

impl LoopFacts {
    pub fn carries(&self, kind: CarriedKind) -> bool {
        self.carried.iter().any(|value| value.kind == kind)
    }
}
