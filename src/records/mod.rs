//! Finds record files and reads each into a `Unit`, with one reader for each format. Readers know no HTML and no index.

mod batch;
pub mod bitstream;
mod chunks;
mod discover;
pub mod gcc;
pub mod jsonl;
mod layout;
pub mod saved;
mod stream;
mod unit;
pub mod yaml;

use std::io::{self, Read};

use rayon::prelude::*;

pub use batch::{Batch, ListingFacts, RawArg, RawLocation, Record};
use chunks::{Chunk, Chunks};
pub use discover::{Discovery, RecordFile, discover, has_listing_name, has_record_name};
pub use layout::{
    TWIN_OBJECT, TWIN_RECORDS, WORK_FOLDER, files_of_build, is_object, is_probe, linked_program_name, object_beside,
};
pub use stream::{Format, Stream, read_text};
pub use unit::Unit;

/// How much of a parser's error a warning quotes. The error can repeat a value of any length.
const MOST_CAUSE_CHARACTERS: usize = 200;
const REBUILD: &str = "rebuild with -fsave-optimization-record=yaml";

/// Takes the batches of one file, each with its position in the file, from any thread and in any order.
pub type Sink<'a> = &'a (dyn Fn(u32, Batch) + Sync);

/// Reads all that can be read of `file`. A damaged record is a warning on its batch; an error ends the file.
pub fn read(file: &RecordFile, stream: Stream<'_>, sink: Sink<'_>) -> io::Result<()> {
    let name = file.name();
    match stream.format {
        Format::Empty => Ok(()),
        Format::Yaml => read_chunks(Chunks::new(stream.into_text()?, yaml::DOCUMENT_START), &name, yaml::parse, sink),
        Format::JsonLines => read_chunks(Chunks::new(stream.into_text()?, b"\n"), &name, jsonl::parse, sink),
        Format::Gcc => gcc::read(stream.into_text()?, &name, sink),
        Format::Saved => read(file, saved::Saved::read(stream)?.1, sink),
        Format::Bitstream => bitstream::read(&stream.read_whole()?, &file.path, sink),
        Format::MachO => bitstream::read_object(&stream.read_whole()?, &file.path, sink),
        Format::Unknown => Err(io::Error::other("it is not LLVM YAML or bitstream, GCC JSON, or optlens JSON Lines")),
    }
}

fn read_chunks<R: Read + Send>(
    mut chunks: Chunks<R>,
    name: &str,
    parse: fn(&Chunk, &str) -> Batch,
    sink: Sink<'_>,
) -> io::Result<()> {
    (&mut chunks).par_bridge().for_each(|chunk| {
        let mut batch = parse(&chunk, name);
        for &line in &chunk.oversized_lines {
            let limit = format!("the limit is {} MiB", crate::support::limits::RECORD_BYTES >> 20);
            batch.warnings.add("skipped a record that is too large", name, Some(line), limit);
        }
        let position = chunk.position;
        drop(chunk);
        sink(position, batch);
    });
    chunks.finish()
}
