//! Reads a source file into lines, and turns the bytes of any text file into text.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use super::{Privacy, SourceFile};
use crate::support::limits;

/// A binary file has a NUL byte in its header, so the rest need not be searched.
const BYTES_SEARCHED_FOR_NUL: usize = 1024;

/// Why a file's text is not shown.
#[derive(Debug)]
pub enum Withheld {
    Missing,
    Private(Privacy),
    /// The file's lines are no longer those that were compiled.
    Edited,
    TooLarge,
    Unreadable(io::Error),
}

/// A source file, split into lines as compilers count them.
#[derive(Hash)]
pub struct SourceText {
    text: String,
    /// The start of each line, and the end of the last. No file within `limits::SOURCE_BYTES` needs more bits.
    bounds: Box<[u32]>,
    /// Whether each character was one byte in the file, which is what columns count.
    was_single_byte: bool,
}

pub fn read_source(file: &SourceFile) -> Result<SourceText, Withheld> {
    match &file.privacy {
        Some(privacy) => Err(Withheld::Private(privacy.clone())),
        None => read_private_source(file),
    }
}

/// Reads a file even if it is private, so the text must stay out of all output.
pub fn read_private_source(file: &SourceFile) -> Result<SourceText, Withheld> {
    let path = file.disk_path.as_deref().ok_or(Withheld::Missing)?;
    if file.is_edited {
        return Err(Withheld::Edited);
    }
    // Opening a pipe would block, so look first.
    let metadata = path.metadata().map_err(Withheld::Unreadable)?;
    if !metadata.is_file() {
        return Err(Withheld::Private(Privacy::NotSource));
    }
    if metadata.len() > limits::SOURCE_BYTES {
        return Err(Withheld::TooLarge);
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    let read = File::open(path).and_then(|file| file.take(limits::SOURCE_BYTES).read_to_end(&mut bytes));
    read.map_err(Withheld::Unreadable)?;
    let source = SourceText::decode(bytes);
    if source.text.as_bytes().iter().take(BYTES_SEARCHED_FOR_NUL).any(|&byte| byte == 0) {
        Err(Withheld::Private(Privacy::NotSource))
    } else {
        Ok(source)
    }
}

/// Reads UTF-8, UTF-16 with a byte order mark, and anything else as Windows-1252.
pub fn decode_text(bytes: &[u8]) -> Cow<'_, str> {
    decode_with_encoding(bytes).0
}

fn decode_with_encoding(bytes: &[u8]) -> (Cow<'_, str>, &'static Encoding) {
    let unless_marked = if str::from_utf8(bytes).is_ok() { UTF_8 } else { WINDOWS_1252 };
    let (text, encoding, _) = unless_marked.decode(bytes);
    (text, encoding)
}

/// Line ends as any system writes them become `\n`.
pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

impl SourceText {
    pub fn decode(bytes: Vec<u8>) -> Self {
        let (text, encoding) = decode_with_encoding(&bytes);
        let (text, was_single_byte) = (text.into_owned(), encoding.is_single_byte());
        let bytes = text.as_bytes();
        let ends_line = |&position: &usize| bytes[position] == b'\n' || bytes.get(position + 1) != Some(&b'\n');
        let mut bounds = vec![0];
        bounds.extend(memchr::memchr2_iter(b'\n', b'\r', bytes).filter(ends_line).map(|position| position + 1));
        if bounds.last() != Some(&text.len()) {
            bounds.push(text.len());
        }
        let bounds = bounds.iter().map(|&bound| bound as u32).collect();
        Self { text, bounds, was_single_byte }
    }

    pub fn line_count(&self) -> u32 {
        (self.bounds.len() - 1) as u32
    }

    /// Line `number`, counted from 1, without its line break.
    pub fn line(&self, number: u32) -> Option<&str> {
        let start = *self.bounds.get((number as usize).checked_sub(1)?)? as usize;
        let end = *self.bounds.get(number as usize)? as usize;
        let breaks = self.text.as_bytes()[start..end].iter().rev().take_while(|byte| matches!(byte, b'\n' | b'\r'));
        Some(&self.text[start..end - breaks.count()])
    }

    /// A hash of the lines, whatever their encoding and line ends. Saved baselines hold it, so it must not change.
    pub fn digest(&self) -> u64 {
        let lines: Vec<&str> = (1..=self.line_count()).filter_map(|number| self.line(number)).collect();
        xxhash_rust::xxh3::xxh3_64(lines.join("\n").as_bytes())
    }

    /// The bytes that `count` lines take from line `first` on, as far as there are any.
    pub fn length_of_lines(&self, first: u32, count: u32) -> usize {
        let start = |number: usize| self.bounds[number.clamp(1, self.bounds.len()) - 1] as usize;
        start(first as usize + count as usize) - start(first as usize)
    }

    /// The offset in `line` of a compiler's column.
    pub fn offset_of_column(&self, line: &str, column: u32) -> Option<usize> {
        let position = (column as usize).checked_sub(1)?;
        if self.was_single_byte {
            return line.char_indices().nth(position).map(|(offset, _)| offset);
        }
        (position < line.len()).then(|| line.floor_char_boundary(position))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lines(bytes: &[u8]) -> Vec<String> {
        let source = SourceText::decode(bytes.to_vec());
        (1..=source.line_count()).map(|number| source.line(number).unwrap().to_owned()).collect()
    }

    #[test]
    fn every_encoding_and_line_ending_gives_the_same_lines() {
        let utf16: Vec<u8> = "\u{feff}é\r\n\r\nb".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in ["é\n\nb\n".as_bytes(), "\u{feff}é\r\rb".as_bytes(), b"\xe9\r\n\r\nb", &utf16] {
            assert_eq!(lines(bytes), ["é", "", "b"]);
        }
        assert_eq!(lines(b"a\x0cb"), ["a\x0cb"]);
        assert!(lines(b"").is_empty());
    }

    #[test]
    fn columns_count_the_bytes_of_the_file() {
        for (bytes, column) in [("é x".as_bytes(), 4), (b"\xe9 x", 3)] {
            let source = SourceText::decode(bytes.to_vec());
            assert_eq!(source.offset_of_column("é x", column), Some(3));
        }
    }
}
