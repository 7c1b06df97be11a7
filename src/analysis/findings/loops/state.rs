//! What became of one copy of a loop.

use crate::analysis::reasons::{ObstacleKind, Reason};
use crate::model::{FunctionId, Location, named_enum};

named_enum! {
    Form {
        Scalar = "scalar",
        Vector = "vector",
        /// The loop became `memset` or the like.
        Call = "call",
        /// No loop is left.
        Gone = "gone",
    }
}

/// One thing that makes a loop slow, with its evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Obstacle {
    pub kind: ObstacleKind,
    /// The call, access or check to blame, or nowhere.
    pub culprit: Location,
    pub callee: Option<FunctionId>,
    pub distance: Option<Distance>,
    /// The enclosing loop that the obstacle is about, or nowhere.
    pub outer: Location,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Distance {
    Bytes(u64),
    Variable,
    /// A variable stride, beside vector code for a stride of one element.
    VariableUnlessOne,
    /// To wherever the next pointer of an array leads.
    Row,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LoopState {
    pub form: Form,
    pub vector_bits: Option<u16>,
    /// Whether the compiler's verdict was the opposite.
    pub is_contradicted: bool,
    /// Whether a pragma asked for vector code.
    pub was_requested: bool,
    /// Whether the loop is written as OpenMP wants a loop, and has no pragma of OpenMP's yet.
    pub fits_openmp: bool,
}

impl Obstacle {
    pub fn of(kind: ObstacleKind) -> Self {
        Self::at(kind, Location::NONE)
    }

    pub fn at(kind: ObstacleKind, culprit: Location) -> Self {
        Self { kind, culprit, callee: None, distance: None, outer: Location::NONE }
    }

    pub fn reason(&self) -> Reason {
        self.kind.reason()
    }
}
