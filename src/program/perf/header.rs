//! The header of `perf.data`, as `tools/perf/Documentation/perf.data-file-format.txt` in Linux describes it.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use anyhow::{Context, Result, anyhow, ensure};

pub const MAGIC: &[u8; 8] = b"PERFILE2";
const PIPE_HEADER_BYTES: u64 = 16;
const ATTRIBUTE_RECORD: u32 = 64;
const END_OF_ROUND_RECORD: u32 = 68;
const DAMAGED: &str = "it is cut short or damaged";

/// Holds the sizes in the header against the file's, because `linux_perf_data` reserves memory by them.
/// Returns whether the file is the stream that `perf record -o -` writes.
pub fn check(file: &mut File) -> Result<bool> {
    let length = file.metadata()?.len();
    if words(file, 8, 1)? == [PIPE_HEADER_BYTES] {
        return Ok(true);
    }
    let header = words(file, 24, 10)?;
    let (sections, features) = header.split_at(6);
    ensure!(sections[3] > 0, "it holds no samples; was `perf record` stopped before it finished?");
    let feature_count: u32 = features.iter().map(|word| word.count_ones()).sum();
    let table = words(file, sections[2].saturating_add(sections[3]), feature_count as usize * 2)?;
    let fits = |section: &[u64]| section[0].saturating_add(section[1]) <= length;
    ensure!(sections.chunks(2).chain(table.chunks(2)).all(fits), DAMAGED);
    Ok(false)
}

/// The file's events as `perf record -o -` would announce them. `linux_perf_data` reads bare records after this.
pub fn as_pipe_opening(file: &mut File) -> Result<Vec<u8>> {
    let header = words(file, 16, 3)?;
    let (entry_bytes, first_entry, all_bytes) = (header[0], header[1], header[2]);
    // Each entry is an event's attributes, then the offset and size of its ids.
    let attribute_bytes = entry_bytes.checked_sub(16).context(DAMAGED)?;
    let mut opening = [*MAGIC, PIPE_HEADER_BYTES.to_le_bytes()].concat();
    for entry in (0..all_bytes / entry_bytes).map(|number| first_entry + number * entry_bytes) {
        let ids = words(file, entry + attribute_bytes, 2)?;
        let size = u16::try_from(ids[1].saturating_add(attribute_bytes + 8)).ok().context(DAMAGED)?;
        opening.extend(record_header(ATTRIBUTE_RECORD, size));
        opening.extend(bytes(file, entry, attribute_bytes as usize)?);
        opening.extend(bytes(file, ids[0], ids[1] as usize)?);
    }
    // `linux_perf_data` does not unpack the first record after the events, so that must not be a compressed one.
    opening.extend(record_header(END_OF_ROUND_RECORD, 8));
    Ok(opening)
}

fn record_header(kind: u32, size: u16) -> Vec<u8> {
    [&kind.to_le_bytes()[..], &[0, 0], &size.to_le_bytes()].concat()
}

fn words(file: &mut File, offset: u64, count: usize) -> Result<Vec<u64>> {
    Ok(bytes(file, offset, count * 8)?.as_chunks::<8>().0.iter().map(|word| u64::from_le_bytes(*word)).collect())
}

fn bytes(file: &mut File, offset: u64, count: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; count];
    let read = file.seek(SeekFrom::Start(offset)).and_then(|_| file.read_exact(&mut bytes));
    read.map_err(|_| anyhow!("it is cut short; was `perf record` stopped before it finished?"))?;
    Ok(bytes)
}
