//! What a remark is made of. Nothing here knows serde, I/O or HTML.

mod interner;
mod lists;
mod lookup;
mod named_enum;
mod remark;
mod role;
mod text;

pub use interner::{Interner, ListInterner};
pub use lists::Lists;
pub use lookup::Lookup;
pub(crate) use named_enum::named_enum;
pub use remark::{Arg, Kind, Location, Provenance, Remark, RemarkType, Stage, Standing};
pub use role::{NOTE_PREFIX, Role, Topic, canonical_pass};
pub use text::{Text, Texts};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// A source file. In a frozen index, ids are in the order of the files' names.
    FileId,
    /// A function. Ids are in the order of the functions' symbols.
    FunctionId,
    /// A remark. Ids are in the order of file, line and column.
    RemarkId,
    /// A kind, pass and name.
    TypeId,
}

/// A list of args. Its value depends on thread timing, so it has no order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ArgsId(pub u32);

impl FileId {
    /// The file of remarks that have no location.
    pub const NONE: FileId = FileId(0);
}
