//! What became of one copy of a loop.

use crate::analysis::reasons::Reason;
use crate::model::{FunctionId, Location, named_enum};

named_enum! {
    Form {
        Scalar = "scalar",
        Vector = "vector",
        /// It became `memset` or the like.
        Call = "call",
        /// No loop is left.
        Gone = "gone",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Obstacle {
    pub reason: Reason,
    /// The call, store or check to blame, or nowhere.
    pub culprit: Location,
    pub callee: Option<FunctionId>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LoopState {
    pub form: Form,
    pub vector_bits: Option<u16>,
    /// Present for a miss.
    pub obstacle: Option<Obstacle>,
    /// Whether the compiler's verdict was the opposite.
    pub is_contradicted: bool,
    /// Whether a pragma asked for vector code.
    pub was_requested: bool,
}

impl Obstacle {
    pub(super) fn of(reason: Reason) -> Self {
        Self { reason, culprit: Location::NONE, callee: None }
    }

    pub(super) fn at(reason: Reason, culprit: Location) -> Self {
        Self { reason, culprit, callee: None }
    }
}
