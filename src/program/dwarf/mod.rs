//! Lines and inlining by address. Ids of files and functions are local to one [`DebugInfo`].

mod merge;
mod sections;
mod unit;

use std::collections::BTreeSet;
use std::ops::Range;

pub use sections::read;

use serde::{Deserialize, Serialize};

use crate::model::{Frame, FunctionId, InlineStack, Location};
use crate::support::sorted::last_up_to;

#[derive(Default, Serialize, Deserialize)]
pub struct DebugInfo {
    /// Full paths, by `FileId`. The first is empty.
    pub files: Vec<String>,
    /// By `FunctionId`.
    pub origins: Vec<Origin>,
    /// Parents come before their children.
    pub scopes: Vec<Scope>,
    /// Whether some of it belongs in `.dwo` files.
    pub is_split: bool,
    /// The `.dwo` files that were not found. Their code has lines, but no inlining.
    pub missing_split_files: Vec<String>,
    /// The MD5 of sources, by their full paths. clang writes them, from DWARF 5 on.
    pub checksums: BTreeSet<(String, [u8; 16])>,
    /// Each holds until the next.
    rows: Vec<(u64, Location)>,
    innermost: Vec<(u64, Option<u32>)>,
    /// The code of each line sequence, with the position of its unit.
    sequences: Vec<(Range<u64>, usize)>,
    compilers: Vec<Compiler>,
}

/// A function as it was written. With clang's line tables, there is only a short name.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Origin {
    pub name: String,
    pub linkage_name: Option<String>,
    pub declared: Location,
}

/// A function's own code or, with a parent, one inlined copy of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    pub parent: Option<u32>,
    pub origin: FunctionId,
    /// The call in the parent that this copy replaced.
    pub call: Location,
    /// With those of its children.
    pub bytes: u64,
    pub start: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum SourceLanguage {
    C,
    Cpp,
    Rust,
    Fortran,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Compiler {
    producer: String,
    language: Option<SourceLanguage>,
}

impl DebugInfo {
    pub fn has_lines(&self) -> bool {
        !self.rows.is_empty()
    }

    pub fn location_at(&self, address: u64) -> Location {
        last_up_to(&self.rows, address, |(start, _)| *start).map_or(Location::NONE, |(_, location)| *location)
    }

    /// Where the row that gives `address` its place starts.
    pub fn row_start_of(&self, address: u64) -> Option<u64> {
        last_up_to(&self.rows, address, |(start, _)| *start).map(|(start, _)| *start)
    }

    /// Each address in `range` at which a row of the line table starts, and the range's own start.
    pub fn row_starts(&self, range: &Range<u64>) -> impl Iterator<Item = u64> + use<'_> {
        let (rest, end) = (&self.rows[self.rows.partition_point(|(start, _)| *start <= range.start)..], range.end);
        std::iter::once(range.start).chain(rest.iter().map(|(start, _)| *start).take_while(move |start| *start < end))
    }

    /// The innermost scope.
    pub fn scope_at(&self, address: u64) -> Option<u32> {
        last_up_to(&self.innermost, address, |(start, _)| *start).and_then(|(_, scope)| *scope)
    }

    /// Has at least one frame, even where nothing is known.
    pub fn stack_at(&self, address: u64) -> InlineStack {
        let (mut frames, mut location, mut next) = (Vec::new(), self.location_at(address), self.scope_at(address));
        while let Some(position) = next {
            let scope = &self.scopes[position as usize];
            frames.push(Frame { function: Some(scope.origin), location });
            (location, next) = (scope.call, scope.parent);
        }
        if frames.is_empty() {
            frames.push(Frame { function: None, location });
        }
        frames.reverse();
        InlineStack(frames)
    }

    pub fn producer_at(&self, address: u64) -> &str {
        self.compiler_at(address).map_or("", |compiler| &compiler.producer)
    }

    pub fn language_at(&self, address: u64) -> Option<SourceLanguage> {
        self.compiler_at(address)?.language
    }

    fn compiler_at(&self, address: u64) -> Option<&Compiler> {
        let (range, unit) = last_up_to(&self.sequences, address, |(range, _)| range.start)?;
        range.contains(&address).then(|| &self.compilers[*unit])
    }
}
