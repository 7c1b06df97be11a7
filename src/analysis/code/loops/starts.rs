//! Where the records say that each function's loops start.

use crate::analysis::code::Code;
use crate::index::Index;
use crate::model::{FunctionId, Location, RemarkId, Role};
use crate::sources::Language;
use crate::support::sorted;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct RecordedStart {
    function: FunctionId,
    pub location: Location,
    /// See [`names_keyword`].
    pub is_exact: bool,
    /// The vectorizer judges innermost loops only; other remarks also name outer loops.
    pub is_only_mentioned: bool,
    /// What the vectorizer said here. With versions of one loop, it can be both.
    pub was_vectorized: bool,
    pub was_refused: bool,
    /// The lines of the calls that brought the loop into the function, where the compiler states them.
    pub calls: Option<Vec<Location>>,
}

/// clang names the loop's keyword. GCC, rustc and flang name one of its tests, which may be in its body.
pub fn names_keyword(index: &Index, remark: RemarkId, start: Location) -> bool {
    !index.type_of(remark).states_stack && !matches!(index[start.file].language, Language::Rust | Language::Fortran)
}

pub struct RecordedStarts(Vec<RecordedStart>);

impl RecordedStarts {
    pub fn of(index: &Index, code: &Code) -> Self {
        let mut starts = Vec::new();
        for id in index.remark_ids().filter(|&id| code.has(index[id].function)) {
            let (remark, ty) = (&index[id], index.type_of(id));
            let start = |location: Location| RecordedStart {
                function: code.original(remark.function),
                location,
                is_exact: names_keyword(index, id, location),
                is_only_mentioned: matches!(ty.role, Role::LoopReshaped | Role::LoopSpills),
                was_vectorized: ty.role == Role::LoopVectorized,
                was_refused: ty.role == Role::LoopNotVectorized,
                calls: index.tree().stated_stack(index, id).map(|stack| {
                    stack.frames().iter().rev().skip(1).rev().map(|frame| frame.location.whole_line()).collect()
                }),
            };
            match ty.role {
                Role::LoopVectorized
                | Role::LoopNotVectorized
                | Role::LoopSkipped
                | Role::LoopReshaped
                | Role::LoopSpills => starts.push(start(remark.location)),
                Role::LoopObstacle if !ty.states_stack => starts.extend(index.loops_of(id).map(start)),
                _ => {}
            }
        }
        starts.retain(|start| start.location.has_line());
        starts.sort_unstable();
        starts.dedup_by(|later, kept| {
            let is_same = (later.function, later.location, &later.calls) == (kept.function, kept.location, &kept.calls);
            kept.was_vectorized |= is_same && later.was_vectorized;
            kept.was_refused |= is_same && later.was_refused;
            is_same
        });
        Self(starts)
    }

    /// In order of place.
    pub fn in_function(&self, function: FunctionId) -> &[RecordedStart] {
        sorted::with_key(&self.0, function, |start| start.function)
    }
}
