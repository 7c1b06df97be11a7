//! One record file, read. A unit numbers its texts, paths, args and functions by itself, so reading needs no shared
//! state. Its paths are as the file spells them.

mod import;
mod sequence;

use std::io;

use foldhash::HashMap;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Batch, RecordFile, Stream};
use crate::model::{
    Arg, Definitions, HotnessSources, Interner, Kind, Lists, Location, Meaning, Remark, RemarkSet, Text, TextList,
    Texts,
};
use crate::support::warnings::Warnings;
use sequence::Sequence;

#[derive(Serialize, Deserialize)]
pub struct Unit {
    pub texts: TextList,
    /// By the number of a `FileId`. The first is empty.
    pub paths: Vec<Text>,
    /// Some may belong to no remark, where a record was damaged.
    pub args: Vec<Arg>,
    /// Kind, pass and name.
    pub types: Vec<(Kind, Text, Text)>,
    /// Symbol and definition.
    pub functions: Vec<(Text, Location)>,
    pub remarks: Vec<Remark>,
    pub arg_lists: Lists<u32>,
    /// The position of each of the vectorizer's reasons, with a loop that it was given for. In order.
    pub loops: Vec<(u32, Location)>,
    /// A readable name and its symbol.
    pub aliases: Vec<(Text, Text)>,
    pub hotness_sources: HotnessSources,
    /// Whether the file is a saved listing, which states what a compiler's file only implies by its order.
    pub is_listing: bool,
    /// A unit that has warnings is never cached.
    #[serde(skip)]
    pub warnings: Warnings,
}

/// A unit while it is read, with the tables that find each value's number.
#[derive(Default)]
struct Builder {
    texts: Texts,
    paths: Interner<Text>,
    args: Interner<Arg>,
    types: Interner<(Kind, Text, Text)>,
    /// By type.
    meanings: Vec<Meaning>,
    functions: Definitions,
    remarks: RemarkSet,
    loops: Vec<(u32, Location)>,
    aliases: HashMap<Text, Text>,
    hotness_sources: HotnessSources,
    is_listing: bool,
    warnings: Warnings,
}

impl Unit {
    /// Reads all that can be read of `file`. The threads that share a large file take turns to add their batches.
    pub fn read(file: &RecordFile, stream: io::Result<Stream<'_>>) -> Self {
        let mut builder = Builder::default();
        builder.paths.intern(Text::EMPTY);
        let state = Mutex::new((builder, Sequence::new(file.keeps_order())));
        let add = |position: u32, batch: Batch| {
            let (builder, sequence) = &mut *state.lock();
            import::add_batch(builder, sequence, position, batch);
        };
        let outcome = stream.and_then(|stream| super::read(file, stream, &add));
        let (mut builder, sequence) = state.into_inner();
        if let Err(error) = outcome {
            builder.warnings.add("cannot read the whole file", file.name(), None, error);
        }
        if !builder.is_listing {
            sequence.settle(&mut builder, file.stage());
        }
        builder.finish()
    }
}

impl Builder {
    fn finish(mut self) -> Unit {
        self.loops.sort_unstable();
        self.loops.dedup();
        Unit {
            texts: self.texts.into_list(),
            paths: self.paths.into_values(),
            args: self.args.into_values(),
            types: self.types.into_values(),
            functions: self.functions.iter().collect(),
            remarks: self.remarks.remarks,
            arg_lists: self.remarks.arg_lists,
            loops: self.loops,
            aliases: self.aliases.into_iter().collect(),
            hotness_sources: self.hotness_sources,
            is_listing: self.is_listing,
            warnings: self.warnings,
        }
    }
}
