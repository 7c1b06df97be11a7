//! Reads the exact layout that LLVM writes, borrowing from the input. At anything else it gives up.
//!
//! Most lines of a record file have been seen before, so each distinct one is decoded once and then
//! found again by its raw bytes: first by guessing that a document repeats the last of its kind, then by hash.

use std::collections::hash_map::Entry;
use std::str::from_utf8;

use foldhash::{HashMap, HashMapExt};

use super::{SMALL_RECORD_BYTES, place, scalar};
use crate::model::{Kind, Text};
use crate::records::{Batch, RawArg, RawLocation, Record};

const ARG_START: &[u8] = b"  - ";
const ARG_LOCATION: &[u8] = b"    DebugLoc: ";
const BLOCK_INDENT: &[u8] = b"      ";

pub struct Scanner<'a> {
    bytes: &'a [u8],
    position: usize,
    scalars: HashMap<&'a [u8], Text>,
    paths: HashMap<&'a [u8], Text>,
    args: HashMap<&'a [u8], u32>,
    /// The last document's pass and name, and its function, as whole lines.
    last_title: Option<(&'a [u8], (Text, Text))>,
    last_function: Option<(&'a [u8], Text)>,
    last_path: Option<(&'a [u8], Text)>,
    /// For each remark name, the args that its last document had.
    last_args: HashMap<Text, Vec<ReadArg>>,
}

#[derive(Clone, Copy)]
struct ReadArg {
    /// Where the arg's lines stand in the input.
    start: usize,
    end: usize,
    number: u32,
}

impl<'a> Scanner<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let records = bytes.len() / SMALL_RECORD_BYTES;
        let (scalars, args) = (HashMap::with_capacity(records / 4), HashMap::with_capacity(records / 2));
        let (paths, last_title, last_function, last_path, last_args) = Default::default();
        Self { bytes, position: 0, scalars, paths, args, last_title, last_function, last_path, last_args }
    }

    /// Adds the document at `start` to `batch` and returns its end. After `None`, the record must be abandoned.
    pub fn document(&mut self, start: usize, batch: &mut Batch) -> Option<usize> {
        self.position = start;
        let tag =
            self.line_after(b"--- !").filter(|tag| !tag.is_empty() && tag.iter().all(u8::is_ascii_alphanumeric))?;
        let title = self.guess_or_read(self.last_title, |this| {
            Some((this.scalar_after(b"Pass: ", batch)?, this.scalar_after(b"Name: ", batch)?))
        })?;
        let (_, (pass, name)) = *self.last_title.insert(title);
        let place = match self.skip(b"DebugLoc: ") {
            true => Some(self.entry().and_then(|raw| self.place(raw, batch))?),
            false => None,
        };
        let function = self.guess_or_read(self.last_function, |this| this.scalar_after(b"Function: ", batch))?;
        let (_, function) = *self.last_function.insert(function);
        let hotness = match self.line_after(b"Hotness: ") {
            Some(raw) => Some(scalar::number(raw.trim_ascii_start())?),
            None => None,
        };
        if self.skip(b"Args:\n") {
            let mut guesses = std::mem::take(self.last_args.entry(name).or_default());
            self.arg_list(&mut guesses, batch)?;
            self.last_args.insert(name, guesses);
        }
        if !self.skip(b"...") || !(self.skip(b"\n") || self.position == self.bytes.len()) {
            return None;
        }
        batch.push(Record { place, hotness, ..Record::new(Kind::from_tag(tag), pass, name, function) });
        Some(self.position)
    }

    /// Leaves this document's args in `guesses`.
    fn arg_list(&mut self, guesses: &mut Vec<ReadArg>, batch: &mut Batch) -> Option<()> {
        let mut count = 0;
        loop {
            count += self.repeated_args(&mut guesses[count..], batch);
            let start = self.position;
            if !self.skip(ARG_START) {
                guesses.truncate(count);
                return Some(());
            }
            let number = self.arg(batch)?;
            batch.push_arg(number);
            let arg = ReadArg { start, end: self.position, number };
            match guesses.get_mut(count) {
                Some(guess) => *guess = arg,
                None => guesses.push(arg),
            }
            count += 1;
        }
    }

    /// Takes as many of the consecutive `guesses` as stand here once more, by one comparison, and counts them.
    #[inline]
    fn repeated_args(&mut self, guesses: &mut [ReadArg], batch: &mut Batch) -> usize {
        let (Some(first), Some(last)) = (guesses.first(), guesses.last()) else { return 0 };
        // So many bytes after an arg tell that it has no further line.
        const SEQUEL: usize = 4;
        let earlier = &self.bytes[first.start..(last.end + SEQUEL).min(self.bytes.len())];
        let same_until = first.start + shared_length(earlier, &self.bytes[self.position..]);
        let distance = self.position - first.start;
        let mut count = 0;
        for guess in guesses.iter_mut().take_while(|guess| guess.end + SEQUEL <= same_until) {
            batch.push_arg(guess.number);
            (guess.start, guess.end) = (guess.start + distance, guess.end + distance);
            self.position = guess.end;
            count += 1;
        }
        count
    }

    /// The `guess`, if its lines stand here once more; else what `read` finds, with the lines that it took.
    #[inline]
    fn guess_or_read<T>(
        &mut self,
        guess: Option<(&'a [u8], T)>,
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<(&'a [u8], T)> {
        let start = self.position;
        let rest = &self.bytes[start..];
        // Testing where the last line ends is far cheaper than comparing the lines, so that comes first.
        let fits = |lines: &[u8]| {
            rest.get(lines.len() - 1) == Some(&b'\n') && rest.starts_with(lines) && !continues(&rest[lines.len()..])
        };
        if let Some(guess) = guess.filter(|guess| fits(guess.0)) {
            self.position += guess.0.len();
            return Some(guess);
        }
        let value = read(self)?;
        Some((&self.bytes[start..self.position], value))
    }

    #[inline]
    fn skip(&mut self, prefix: &[u8]) -> bool {
        let is_there = self.bytes[self.position..].starts_with(prefix);
        if is_there {
            self.position += prefix.len();
        }
        is_there
    }

    #[inline]
    fn line_after(&mut self, prefix: &[u8]) -> Option<&'a [u8]> {
        let rest = self.bytes[self.position..].strip_prefix(prefix)?;
        let length = memchr::memchr(b'\n', rest)?;
        self.position += prefix.len() + length + 1;
        Some(&rest[..length])
    }

    /// The rest of this line, and the following lines that are indented by four or more.
    #[inline]
    fn entry(&mut self) -> Option<&'a [u8]> {
        let start = self.position;
        loop {
            self.position += memchr::memchr(b'\n', &self.bytes[self.position..])? + 1;
            if !continues(&self.bytes[self.position..]) {
                return Some(&self.bytes[start..self.position - 1]);
            }
        }
    }

    #[inline]
    fn scalar_after(&mut self, key: &[u8], batch: &mut Batch) -> Option<Text> {
        let raw = self.line_after(key)?;
        self.scalar(after_spaces(raw), batch)
    }

    #[inline]
    fn scalar(&mut self, raw: &'a [u8], batch: &mut Batch) -> Option<Text> {
        match self.scalars.entry(raw) {
            Entry::Occupied(known) => Some(*known.get()),
            Entry::Vacant(new) => Some(*new.insert(batch.texts.intern(&scalar::whole(from_utf8(raw).ok()?)?))),
        }
    }

    fn place(&mut self, raw: &'a [u8], batch: &mut Batch) -> Option<RawLocation> {
        let (file, line, column) = place::split(after_spaces(raw))?;
        let path = match self.last_path {
            Some((last, path)) if last == file => path,
            _ => match self.paths.entry(file) {
                Entry::Occupied(known) => *known.get(),
                Entry::Vacant(new) => *new.insert(batch.texts.intern(&place::path(file)?)),
            },
        };
        self.last_path = Some((file, path));
        Some(RawLocation { path, line, column })
    }

    #[inline]
    fn arg(&mut self, batch: &mut Batch) -> Option<u32> {
        let raw = self.entry()?;
        if let Some(&number) = self.args.get(raw) {
            return Some(number);
        }
        let number = self.new_arg(raw, batch)?;
        self.args.insert(raw, number);
        Some(number)
    }

    fn new_arg(&mut self, raw: &'a [u8], batch: &mut Batch) -> Option<u32> {
        let (line, mut rest) = split_line(raw);
        let (key, after_key) = line.split_at(key_length(line)?);
        let key = self.scalar(key, batch).filter(|&key| &batch.texts[key] != "DebugLoc")?;
        let value = match after_spaces(after_key.strip_prefix(b": ")?) {
            b"|" => batch.texts.intern(&block(&mut rest)?),
            value => self.scalar(value, batch)?,
        };
        let place = match rest {
            Some(rest) => Some(self.place(rest.strip_prefix(ARG_LOCATION)?, batch)?),
            None => None,
        };
        Some(batch.new_arg(RawArg { key, value, place }))
    }
}

/// Whether the line that `rest` starts with belongs to the entry before it.
#[inline]
fn continues(rest: &[u8]) -> bool {
    matches!(rest, [b' ', b' ', b' ', b' ', ..] | [b'\n', ..])
}

/// The number of bytes that `a` and `b` start with alike.
#[inline]
fn shared_length(a: &[u8], b: &[u8]) -> usize {
    let mut length = 0;
    for (a, b) in a.as_chunks::<16>().0.iter().zip(b.as_chunks::<16>().0) {
        if a != b {
            return length + (u128::from_le_bytes(*a) ^ u128::from_le_bytes(*b)).trailing_zeros() as usize / 8;
        }
        length += 16;
    }
    length + a[length..].iter().zip(&b[length..]).take_while(|(a, b)| a == b).count()
}

/// The length of the key that `line` starts with.
fn key_length(line: &[u8]) -> Option<usize> {
    match line.first()? {
        b'\'' | b'"' => Some(line.len() - scalar::quoted(from_utf8(line).ok()?)?.1.len()),
        _ => line.windows(2).position(|pair| pair == b": "),
    }
}

fn after_spaces(bytes: &[u8]) -> &[u8] {
    &bytes[bytes.iter().take_while(|byte| **byte == b' ').count()..]
}

fn split_line(text: &[u8]) -> (&[u8], Option<&[u8]>) {
    memchr::memchr(b'\n', text).map_or((text, None), |end| (&text[..end], Some(&text[end + 1..])))
}

/// LLVM always indents a block by six, though a first line that starts with a space makes YAML think otherwise.
fn block(rest: &mut Option<&[u8]>) -> Option<String> {
    let mut text = String::new();
    while let Some((line, after)) = rest.map(split_line) {
        let content = if line.is_empty() { Some(line) } else { line.strip_prefix(BLOCK_INDENT) };
        let Some(content) = content else { break };
        let content = from_utf8(content).ok()?;
        if scalar::has_line_break(content) {
            return None;
        }
        text.extend([content, "\n"]);
        *rest = after;
    }
    text.truncate(text.trim_end_matches('\n').len());
    Some(if text.is_empty() { text } else { text + "\n" })
}
