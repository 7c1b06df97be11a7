//! Reads a source file for display. A report gets published, and a record can name any path.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::SourceFile;
use super::path::SOURCE_EXTENSIONS;
use crate::limits;

/// Why a file's text is not shown.
#[derive(Debug)]
pub enum Withheld {
    Missing,
    NotSource,
    TooLarge,
    Unreadable(io::Error),
}

/// A source file, split into lines as compilers count them.
pub struct SourceText {
    text: String,
    /// The start of each line, and the end of the last.
    bounds: Vec<usize>,
    /// Whether each character was one byte in the file, which is what columns count.
    was_single_byte: bool,
}

pub fn read_source(file: &SourceFile) -> Result<SourceText, Withheld> {
    let path = file.disk_path.as_deref().ok_or(Withheld::Missing)?;
    // Opening a pipe would block, so look first.
    let metadata = path.metadata().map_err(Withheld::Unreadable)?;
    if !metadata.is_file() || !may_publish(file, path) {
        return Err(Withheld::NotSource);
    }
    if metadata.len() > limits::SOURCE_BYTES {
        return Err(Withheld::TooLarge);
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize);
    let read = File::open(path).and_then(|file| file.take(limits::SOURCE_BYTES).read_to_end(&mut bytes));
    read.map_err(Withheld::Unreadable)?;
    let source = SourceText::decode(bytes);
    if source.text.as_bytes().iter().take(1024).any(|&byte| byte == 0) { Err(Withheld::NotSource) } else { Ok(source) }
}

fn may_publish(file: &SourceFile, path: &Path) -> bool {
    let has_part = |wanted: &str| path.components().any(|part| part.as_os_str().eq_ignore_ascii_case(wanted));
    let is_dot_file = path.file_name().is_none_or(|name| name.as_encoded_bytes().starts_with(b"."));
    let has_source_extension = path
        .extension()
        .is_some_and(|extension| SOURCE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)));
    // A home folder as the working directory must not expose `.ssh/id_rsa`.
    let in_dot_folder = file.name.split('/').any(|part| part.starts_with('.'));
    let is_source = has_source_extension || has_part("include") || (file.in_source_dir && !in_dot_folder);
    is_source && !is_dot_file && !has_part(".git")
}

/// Reads UTF-8, UTF-16 with a byte order mark, and anything else as Windows-1252, which the flag tells.
pub fn decode_text(bytes: Vec<u8>) -> (String, bool) {
    if let Some((encoding, _)) = encoding_rs::Encoding::for_bom(&bytes) {
        return (encoding.decode(&bytes).0.into_owned(), false);
    }
    match String::from_utf8(bytes) {
        Ok(text) => (text, false),
        Err(error) => (encoding_rs::WINDOWS_1252.decode(error.as_bytes()).0.into_owned(), true),
    }
}

/// Line ends as any system writes them become `\n`.
pub fn with_plain_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

impl SourceText {
    pub fn decode(bytes: Vec<u8>) -> Self {
        let (text, was_single_byte) = decode_text(bytes);
        let bytes = text.as_bytes();
        let ends_line = |&position: &usize| bytes[position] == b'\n' || bytes.get(position + 1) != Some(&b'\n');
        let mut bounds = vec![0];
        bounds.extend(memchr::memchr2_iter(b'\n', b'\r', bytes).filter(ends_line).map(|position| position + 1));
        if bounds.last() != Some(&text.len()) {
            bounds.push(text.len());
        }
        Self { text, bounds, was_single_byte }
    }

    pub fn line_count(&self) -> u32 {
        (self.bounds.len() - 1) as u32
    }

    /// Line `number`, counted from 1, without its line break.
    pub fn line(&self, number: u32) -> Option<&str> {
        let start = *self.bounds.get((number as usize).checked_sub(1)?)?;
        let end = *self.bounds.get(number as usize)?;
        let breaks = self.text.as_bytes()[start..end].iter().rev().take_while(|byte| matches!(byte, b'\n' | b'\r'));
        Some(&self.text[start..end - breaks.count()])
    }

    /// The bytes that `count` lines take from line `first` on, as far as there are any.
    pub fn length_of_lines(&self, first: u32, count: u32) -> usize {
        let start = |number: usize| self.bounds[number.clamp(1, self.bounds.len()) - 1];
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
