//! The linked units, before files and functions are settled and everything is put in order.

use foldhash::HashMap;

use crate::model::{Arg, ArgsId, HotnessSources, Interner, Kind, Lists, Location, Remark, Text, Texts, UnitSets};
use crate::sources::{SearchFolders, SourceFile};

/// Remarks are linked in this many parts, each with a lock of its own. A part holds up to 2^32 / `PARTS` of them.
pub const PARTS: usize = 64;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum FileRef {
    Located(SourceFile),
    /// A path such as `src/lib.rs`, which rustc gives relative to whichever package holds it.
    InSomeCrate {
        path: String,
        search: SearchFolders,
    },
}

/// A copy of one of the vectorizer's reasons, with the loops that it was given for.
pub struct VectorizerReason {
    pub remark: Remark,
    pub loops: Vec<Location>,
}

/// The lists of args as the linker's parts hold them, which spares a copy of them all.
#[derive(Default)]
pub struct PartedLists(pub Vec<Lists<u32>>);

impl PartedLists {
    pub fn id(part: usize, position: ArgsId) -> ArgsId {
        ArgsId(position.0 * PARTS as u32 + part as u32)
    }

    #[inline]
    pub fn get(&self, id: ArgsId) -> &[u32] {
        self.0[id.0 as usize % PARTS].get(id.0 / PARTS as u32)
    }

    pub fn get_mut(&mut self, id: ArgsId) -> &mut [u32] {
        self.0[id.0 as usize % PARTS].get_mut(id.0 / PARTS as u32)
    }
}

#[derive(Default)]
pub struct Draft {
    pub texts: Texts,
    pub files: Interner<FileRef>,
    pub args: Vec<Arg>,
    /// Kind, pass and name.
    pub types: Vec<(Kind, Text, Text)>,
    /// Each symbol with a definition, or with none. Remarks point here.
    pub functions: Vec<(Text, Location)>,
    pub remarks: Vec<Remark>,
    /// One for each remark.
    pub arg_lists: PartedLists,
    pub unit_sets: UnitSets,
    pub reasons: Vec<VectorizerReason>,
    /// From a readable name to its symbol.
    pub aliases: HashMap<Text, Text>,
    pub hotness_sources: HotnessSources,
}
