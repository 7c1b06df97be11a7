//! What a remark is made of. Nothing here knows a file format, I/O or HTML.

mod definitions;
mod hotness;
mod interner;
mod lists;
mod lookup;
mod meaning;
mod named_enum;
mod packed_lists;
mod remark;
mod remark_set;
mod stack;
mod text;
mod unit_set;

pub use definitions::Definitions;
pub use hotness::Hotness;
pub use interner::{Interner, ListInterner};
pub use lists::Lists;
pub use lookup::Lookup;
pub use meaning::{Detail, Meaning, NOTE_PREFIX, Role, Topic, canonical_pass, is_gcc_loop_pass};
pub(crate) use named_enum::named_enum;
pub use packed_lists::PackedLists;
pub use remark::{Arg, Basis, HotnessSources, Kind, Location, Provenance, Remark, RemarkType, Stage, Standing};
pub use remark_set::RemarkSet;
pub use stack::{Frame, InlineStack};
pub use text::{Text, TextList, Texts};
pub use unit_set::{UnitSet, UnitSets};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A source file. In a frozen index, the records' files are in the order of their names.
    FileId,
    /// A function. Those that records name are in the order of their symbols.
    FunctionId,
    /// A remark. Ids are in the order of file, line and column.
    RemarkId,
    /// A kind, pass and name.
    TypeId,
    /// A record file. Ids are in the order of the files' paths.
    UnitId,
}

/// A list of args. Its value depends on thread timing, so it has no order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct ArgsId(pub u32);

impl FileId {
    /// The file of remarks that have no location.
    pub const NONE: FileId = FileId(0);
}
