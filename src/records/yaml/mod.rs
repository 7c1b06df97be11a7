//! LLVM's YAML. The scanner takes each document that is in LLVM's own layout; serde_yaml takes the rest.

mod general;
mod place;
mod scalar;
mod scanner;
#[cfg(test)]
mod tests;

use super::chunks::{Chunk, count_line_breaks};
use super::{Batch, REBUILD};
use scanner::Scanner;

pub const DOCUMENT_START: &[u8] = b"\n---";
const DOCUMENT_END: &[u8] = b"\n...";
const PADDED_KEY: &[u8] = b"\nPass:            ";
/// Less than the average record of any build, so that room reserved by it is enough.
const SMALL_RECORD_BYTES: usize = 400;

pub fn parse(chunk: &Chunk, file: &str) -> Batch {
    let bytes = chunk.bytes.as_slice();
    let mut batch = Batch::with_room_for(bytes.len() / SMALL_RECORD_BYTES);
    let mut scanner = Scanner::new(bytes);
    let mut lines = LineCounter { bytes, offset: 0, line: chunk.first_line };
    let mut position = 0;
    let mut documents_are_closed = false;
    while position < bytes.len() {
        if let Some(end) = scanner.document(position, &mut batch) {
            (position, documents_are_closed) = (end, true);
            continue;
        }
        batch.abandon_record();
        let (document, length, is_closed) = split_document(&bytes[position..]);
        // LLVM closes each document, and other writers none. Where there is only one, padding shows it to be LLVM's.
        let is_lone_and_llvms = length == bytes.len() && memchr::memmem::find(document, PADDED_KEY).is_some();
        let is_cut = !is_closed && (documents_are_closed || is_lone_and_llvms);
        if !is_blank(document) || document.trim_ascii_end() == b"---" && !document.ends_with(b"\n") {
            let outcome = match document.last() {
                Some(last) if *last != b'\n' && (is_cut || is_blank(document)) => Err("it is cut short".to_owned()),
                _ => general::parse(document, &mut batch),
            };
            match outcome {
                Err(cause) => batch.warnings.add("skipped a damaged record", file, Some(lines.at(position)), cause),
                Ok(()) if is_cut => batch.warnings.add(
                    "a record has no closing `...`, and may be cut short",
                    file,
                    Some(lines.at(position)),
                    "",
                ),
                Ok(()) => {}
            }
        }
        position += length;
    }
    if is_string_table_form(&batch) { refuse_string_table_form(file, chunk.first_line) } else { batch }
}

/// The first document of `bytes`, the length that it takes up, and whether a `...` line closes it.
fn split_document(bytes: &[u8]) -> (&[u8], usize, bool) {
    let mut start = 0;
    while start < bytes.len() {
        let end = memchr::memchr(b'\n', &bytes[start..]).map_or(bytes.len(), |found| start + found + 1);
        let line = &bytes[start..end];
        if start > 0 && line.starts_with(&DOCUMENT_START[1..]) {
            return (&bytes[..start], start, false);
        } else if line.trim_ascii_end() == &DOCUMENT_END[1..] {
            return (&bytes[..start], end, true);
        }
        start = end;
    }
    (bytes, bytes.len(), false)
}

fn is_blank(document: &[u8]) -> bool {
    let says_nothing = |line: &[u8]| matches!(line.trim_ascii(), [] | [b'#' | b'%', ..] | b"---");
    document.split(|&byte| byte == b'\n').all(says_nothing)
}

/// In `yaml-strtab` every string is an index into a table that only the object file has.
fn is_string_table_form(batch: &Batch) -> bool {
    let is_index = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let has_indexes =
        |record: &super::Record| is_index(&batch.texts[record.pass]) && is_index(&batch.texts[record.name]);
    batch.record_count() > 0 && batch.records().all(|(record, _)| has_indexes(record))
}

fn refuse_string_table_form(file: &str, line: u64) -> Batch {
    let mut batch = Batch::default();
    batch.warnings.add("skipped yaml-strtab records, whose string table is not in the file", file, Some(line), REBUILD);
    batch
}

/// Counts lines only when a warning needs one, and never twice.
struct LineCounter<'a> {
    bytes: &'a [u8],
    offset: usize,
    line: u64,
}

impl LineCounter<'_> {
    fn at(&mut self, offset: usize) -> u64 {
        self.line += count_line_breaks(&self.bytes[self.offset..offset]);
        self.offset = offset;
        self.line
    }
}

/// The first document as the scanner reads it and as serde_yaml does, where both accept it.
#[cfg(any(test, fuzzing))]
pub fn read_both_ways(bytes: &[u8]) -> (Option<Vec<String>>, Option<Vec<String>>) {
    let (mut scanned, mut parsed) = (Batch::default(), Batch::default());
    let is_scanned = Scanner::new(bytes).document(0, &mut scanned).is_some();
    let is_parsed = general::parse(split_document(bytes).0, &mut parsed).is_ok();
    (is_scanned.then(|| scanned.spelled()), is_parsed.then(|| parsed.spelled()))
}

/// Whether `bytes` has one of the two things that LLVM writes and YAML reads differently: a comma in an
/// unquoted path, or a block whose first line is indented further than the rest.
#[cfg(any(test, fuzzing))]
pub fn departs_from_yaml(bytes: &[u8]) -> bool {
    static DEPARTURES: std::sync::LazyLock<regex::bytes::Regex> = std::sync::LazyLock::new(|| {
        regex::bytes::Regex::new(r#"(?-u)File: [^'"][^\n]*,[^\n]*,\s+Line: |\|\n( {6}\n|\n)* {7}"#)
            .expect("a valid pattern")
    });
    DEPARTURES.is_match(bytes)
}
