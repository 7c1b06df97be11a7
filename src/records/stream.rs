//! Opens a file, unpacks it if it is compressed, and tells its format by its first bytes.

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

use super::{bitstream, saved};
use crate::sources::decode_text;
use crate::support::limits;

/// How much of a file's start tells its format.
const SNIFFED_BYTES: u64 = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Empty,
    Yaml,
    Bitstream,
    MachO,
    Gcc,
    JsonLines,
    /// What `optlens save` writes.
    Saved,
    Unknown,
}

type Reader<'a> = Box<dyn Read + Send + 'a>;

pub struct Stream<'a> {
    pub format: Format,
    /// The first bytes, as text.
    pub opening: String,
    pub is_packed: bool,
    has_byte_order_mark: bool,
    reader: Reader<'a>,
}

impl<'a> Stream<'a> {
    /// `size` is that of the file behind `reader`, or 0 for a pipe.
    pub fn open(reader: impl Read + Send + 'a, size: u64) -> io::Result<Self> {
        let (mut head, mut reader) = peek(Box::new(reader))?;
        let left = limits::most_unpacked_bytes(size);
        let is_gzip = head.starts_with(b"\x1f\x8b");
        // pzstd starts with a frame that is to be skipped.
        let is_zstd = matches!(head[..], [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..]);
        if is_gzip {
            (head, reader) = peek(Box::new(Capped { reader: flate2::read::MultiGzDecoder::new(reader), left }))?;
        } else if is_zstd {
            (head, reader) = peek(Box::new(Capped { reader: zstd::Decoder::new(reader)?, left }))?;
        }
        let opening = decode_text(&head).into_owned();
        let has_byte_order_mark = encoding_rs::Encoding::for_bom(&head).is_some();
        Ok(Self {
            format: Format::of(&head, &opening),
            opening,
            is_packed: is_gzip || is_zstd,
            has_byte_order_mark,
            reader,
        })
    }

    pub(super) fn of_listing(reader: impl Read + Send + 'a) -> Self {
        let (format, opening, reader) = (Format::JsonLines, String::new(), Box::new(reader));
        Self { format, opening, is_packed: false, has_byte_order_mark: false, reader }
    }

    pub fn into_bytes(self) -> Reader<'a> {
        self.reader
    }

    pub fn read_whole(mut self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.reader.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Without a byte order mark, and never UTF-16. No compiler writes either, so such a file is read whole.
    pub fn into_text(self) -> io::Result<Reader<'a>> {
        if !self.has_byte_order_mark {
            return Ok(self.reader);
        }
        Ok(Box::new(Cursor::new(decode_text(&self.read_whole()?).into_owned())))
    }
}

/// A small text file of the user's, such as settings or a table, however it was saved.
pub fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limits::SOURCE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limits::SOURCE_BYTES {
        return Err(io::Error::other(format!("it is larger than {} MiB", limits::SOURCE_BYTES >> 20)));
    }
    Ok(decode_text(&bytes).into_owned())
}

fn peek(mut reader: Reader<'_>) -> io::Result<(Vec<u8>, Reader<'_>)> {
    let mut head = Vec::new();
    (&mut reader).take(SNIFFED_BYTES).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(reader))))
}

impl Format {
    /// Whether a unit follows from the file alone. A bitstream can take its strings from the object beside it.
    pub fn is_self_contained(self) -> bool {
        matches!(self, Format::Yaml | Format::Gcc | Format::JsonLines)
    }

    fn of(head: &[u8], opening: &str) -> Format {
        let text = opening.trim_start();
        if head.starts_with(bitstream::MAGIC) {
            Format::Bitstream
        } else if head.starts_with(saved::MAGIC.as_bytes()) {
            Format::Saved
        } else if matches!(head, [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..]) {
            Format::MachO
        } else if text.is_empty() && (head.len() as u64) < SNIFFED_BYTES {
            Format::Empty
        } else if text.starts_with('{') {
            Format::JsonLines
        } else if text.starts_with('[') {
            Format::Gcc
        } else if text.starts_with(['-', '!', '#', '%']) || text.contains("\n--- !") || text.is_empty() {
            Format::Yaml
        } else if text.contains("\n{\"") {
            Format::JsonLines
        } else {
            Format::Unknown
        }
    }
}

/// Refuses to unpack more than `left` bytes.
struct Capped<R> {
    reader: R,
    left: u64,
}

impl<R: Read> Read for Capped<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.left = self.left.checked_sub(count as u64).ok_or_else(|| {
            let ratio = limits::EXPANSION_RATIO;
            io::Error::other(format!("it unpacks to over {ratio} times its size; unpack it yourself if that is right"))
        })?;
        Ok(count)
    }
}
