//! Cuts a stream of text into pieces that end between records, so that threads can share one file.
//!
//! The file is read, never mapped: one that is rewritten meanwhile gives damaged records, not a crash.

use std::io::{self, Read};

use memchr::memmem;

use crate::support::limits;

const CHUNK_BYTES: usize = 2 << 20;
/// Lines are counted after each read of this size, while its bytes are still in the nearest cache.
const READ_BYTES: usize = 256 << 10;
/// How much of a chunk is searched for a carriage return. A file that has them has one on each line.
const LINE_END_SAMPLE_BYTES: usize = 4096;

/// Whole records, with `\n` line ends.
pub struct Chunk {
    pub bytes: Vec<u8>,
    pub position: u32,
    pub first_line: u64,
    /// The first lines of the oversized records that were left out just before this chunk.
    pub oversized_lines: Vec<u64>,
}

impl Chunk {
    #[cfg(test)]
    pub fn whole(bytes: &[u8]) -> Self {
        Self { bytes: bytes.to_vec(), position: 0, first_line: 1, oversized_lines: Vec::new() }
    }
}

pub struct Chunks<R> {
    reader: R,
    /// A line break and what starts a record after it.
    separator: &'static [u8],
    pending: Vec<u8>,
    position: u32,
    /// The lines that `pending` starts and ends on.
    line: u64,
    last_line: u64,
    ending: Option<io::Result<()>>,
}

impl<R: Read> Chunks<R> {
    pub fn new(reader: R, separator: &'static [u8]) -> Self {
        Self { reader, separator, pending: Vec::new(), position: 0, line: 1, last_line: 1, ending: None }
    }

    /// The error that ended the stream early, if any.
    pub fn finish(self) -> io::Result<()> {
        self.ending.unwrap_or(Ok(()))
    }

    fn fill(&mut self) {
        self.pending.reserve(CHUNK_BYTES);
        let full = self.pending.len() + CHUNK_BYTES;
        while self.ending.is_none() && self.pending.len() < full {
            let start = self.pending.len();
            match (&mut self.reader).take(READ_BYTES as u64).read_to_end(&mut self.pending) {
                Ok(READ_BYTES) => {}
                Ok(_) => self.ending = Some(Ok(())),
                Err(error) => self.ending = Some(Err(error)),
            }
            self.last_line += count_line_breaks(&self.pending[start..]);
        }
    }

    fn take_front(&mut self, length: usize) -> Vec<u8> {
        let rest = self.pending[length..].to_vec();
        let mut front = std::mem::replace(&mut self.pending, rest);
        front.truncate(length);
        self.line = self.last_line - count_line_breaks(&self.pending);
        front
    }

    fn skip_record(&mut self) {
        while self.ending.is_none() {
            self.take_front(self.pending.len().saturating_sub(self.separator.len()));
            self.fill();
            if let Some(found) = memmem::find(&self.pending, self.separator) {
                self.take_front(found + 1);
                return;
            }
        }
        self.pending.clear();
    }
}

impl<R: Read> Iterator for Chunks<R> {
    type Item = Chunk;

    fn next(&mut self) -> Option<Chunk> {
        let mut oversized_lines = Vec::new();
        let length = loop {
            if self.ending.is_none() {
                self.fill();
            }
            if self.ending.is_some() {
                break self.pending.len();
            } else if let Some(found) = memmem::rfind(&self.pending, self.separator) {
                break found + 1;
            } else if self.pending.len() > limits::RECORD_BYTES {
                oversized_lines.push(self.line);
                self.skip_record();
            }
        };
        if length == 0 && oversized_lines.is_empty() {
            return None;
        }
        let (first_line, position) = (self.line, self.position);
        self.position += 1;
        Some(Chunk { bytes: with_plain_line_ends(self.take_front(length)), position, first_line, oversized_lines })
    }
}

pub fn count_line_breaks(bytes: &[u8]) -> u64 {
    memchr::memchr_iter(b'\n', bytes).count() as u64
}

/// Compilers escape a carriage return in a value, so a raw one is always part of a line end.
fn with_plain_line_ends(bytes: Vec<u8>) -> Vec<u8> {
    // A document with a stray carriage return further on goes to serde_yaml, which takes it as a line end too.
    if memchr::memchr(b'\r', &bytes[..bytes.len().min(LINE_END_SAMPLE_BYTES)]).is_none() {
        return bytes;
    }
    let mut plain = Vec::with_capacity(bytes.len());
    let mut start = 0;
    for found in memchr::memchr_iter(b'\r', &bytes) {
        plain.extend_from_slice(&bytes[start..found]);
        start = found + 1;
        if !matches!(bytes.get(start), Some(b'\n' | b'\r')) {
            plain.push(b'\n');
        }
    }
    plain.extend_from_slice(&bytes[start..]);
    plain
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chunks_end_between_records_and_know_their_lines() {
        let text = "--- a\r\nb\r\n".repeat(500_000);
        let chunks: Vec<Chunk> = Chunks::new(text.as_bytes(), b"\n---").collect();
        assert_eq!(chunks.len(), 3);
        assert!(chunks.iter().all(|chunk| chunk.bytes.starts_with(b"--- a\nb\n") && chunk.bytes.ends_with(b"b\n")));
        assert_eq!(chunks[1].first_line, 1 + chunks[0].bytes.len() as u64 / 4);
        assert_eq!(chunks.iter().map(|chunk| chunk.bytes.len()).sum::<usize>(), 500_000 * 8);
    }

    #[test]
    fn an_oversized_record_costs_only_itself() {
        let text = format!("first\n{}\nlast\n", "x".repeat(limits::RECORD_BYTES + 2 * CHUNK_BYTES));
        let chunks: Vec<Chunk> = Chunks::new(text.as_bytes(), b"\n").collect();
        assert_eq!(chunks.iter().map(|chunk| &chunk.bytes[..]).collect::<Vec<_>>(), [&b"first\n"[..], b"last\n"]);
        assert_eq!((&chunks[1].oversized_lines, chunks[1].first_line), (&vec![2], 3));
    }
}
