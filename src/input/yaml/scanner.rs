//! Reads the exact layout that LLVM writes, borrowing from the input. At anything else it gives up.
//!
//! Most lines of a record file have been seen before, so each distinct one is decoded once and then
//! found again by its raw bytes: first by guessing that a document repeats the last of its kind, then by hash.

use std::borrow::Cow;
use std::str::from_utf8;

use foldhash::HashMap;

use super::scalar;
use crate::input::{Batch, Place, Record};
use crate::model::{Kind, Text};

const ARG_START: &[u8] = b"  - ";
const ARG_LOCATION: &str = "    DebugLoc:";
const BLOCK_INDENT: &str = "      ";

pub struct Scanner<'a> {
    bytes: &'a [u8],
    position: usize,
    scalars: HashMap<&'a [u8], Text>,
    places: HashMap<&'a [u8], Place>,
    args: HashMap<&'a [u8], u32>,
    /// The last document's pass and name, and its function, as whole lines.
    last_title: Option<(&'a [u8], (Text, Text))>,
    last_function: Option<(&'a [u8], Text)>,
    /// For each remark name, the lines of the args that its last document had.
    last_args: HashMap<Text, Vec<(&'a [u8], u32)>>,
}

impl<'a> Scanner<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        let (scalars, places, args, last_args) = Default::default();
        Self { bytes, position: 0, scalars, places, args, last_title: None, last_function: None, last_args }
    }

    /// Adds the document at `start` to `batch` and returns its end. After `None`, the record must be abandoned.
    pub fn document(&mut self, start: usize, batch: &mut Batch) -> Option<usize> {
        self.position = start;
        let tag =
            self.line_after(b"--- !").filter(|tag| !tag.is_empty() && tag.iter().all(u8::is_ascii_alphanumeric))?;
        let title = self.again(self.last_title, |this| {
            Some((this.scalar_after(b"Pass: ", batch)?, this.scalar_after(b"Name: ", batch)?))
        })?;
        let (_, (pass, name)) = *self.last_title.insert(title);
        let place = if self.skip(b"DebugLoc: ") { Some(self.place(batch)?) } else { None };
        let function = self.again(self.last_function, |this| this.scalar_after(b"Function: ", batch))?;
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

    fn arg_list(&mut self, guesses: &mut Vec<(&'a [u8], u32)>, batch: &mut Batch) -> Option<()> {
        let mut count = 0;
        while self.skip(ARG_START) {
            let arg = self.again(guesses.get(count).copied(), |this| this.arg(batch))?;
            batch.push_arg(arg.1);
            match guesses.get_mut(count) {
                Some(guess) => *guess = arg,
                None => guesses.push(arg),
            }
            count += 1;
        }
        Some(())
    }

    /// The `guess`, if its lines stand here once more; else what `read` finds, with the lines that it took.
    #[inline]
    fn again<T>(
        &mut self,
        guess: Option<(&'a [u8], T)>,
        read: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<(&'a [u8], T)> {
        let start = self.position;
        let rest = &self.bytes[start..];
        // Where the line ends is a far cheaper test than all of it.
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
        if let Some(&text) = self.scalars.get(raw) {
            return Some(text);
        }
        let text = batch.texts.intern(&scalar::whole(from_utf8(raw).ok()?.trim_start_matches(' '))?);
        self.scalars.insert(raw, text);
        Some(text)
    }

    fn place(&mut self, batch: &mut Batch) -> Option<Place> {
        let raw = self.entry()?;
        if let Some(&place) = self.places.get(raw) {
            return Some(place);
        }
        let place = decode_place(from_utf8(raw).ok()?, batch)?;
        self.places.insert(raw, place);
        Some(place)
    }

    #[inline]
    fn arg(&mut self, batch: &mut Batch) -> Option<u32> {
        let raw = self.entry()?;
        if let Some(&number) = self.args.get(raw) {
            return Some(number);
        }
        let number = decode_arg(from_utf8(raw).ok()?, batch)?;
        self.args.insert(raw, number);
        Some(number)
    }
}

/// Whether the line that `rest` starts with belongs to the entry before it.
#[inline]
fn continues(rest: &[u8]) -> bool {
    matches!(rest, [b' ', b' ', b' ', b' ', ..] | [b'\n', ..])
}

fn decode_arg(raw: &str, batch: &mut Batch) -> Option<u32> {
    let (line, mut rest) = split_line(raw);
    let (key, value) = match scalar::quoted(line) {
        Some((key, after)) => (key, after.strip_prefix(": ")?),
        None => {
            let end = memchr::memchr_iter(b':', line.as_bytes()).find(|&at| line[at..].starts_with(": "))?;
            (Some(&line[..end]).filter(|key| scalar::is_plain(key))?.into(), &line[end + 2..])
        }
    };
    let value = match value.trim_start_matches(' ') {
        "|" => Cow::Owned(block(&mut rest)?),
        value => scalar::whole(value)?,
    };
    let place = match rest {
        None => None,
        Some(rest) => Some(decode_place(rest.strip_prefix(ARG_LOCATION)?.strip_prefix(' ')?, batch)?),
    };
    if key == "DebugLoc" {
        return None;
    }
    let (key, value) = (batch.texts.intern(&key), batch.texts.intern(&value));
    Some(batch.intern_arg(key, value, place))
}

fn split_line(text: &str) -> (&str, Option<&str>) {
    memchr::memchr(b'\n', text.as_bytes()).map_or((text, None), |end| (&text[..end], Some(&text[end + 1..])))
}

/// LLVM always indents a block by six, though a first line that starts with a space makes YAML think otherwise.
fn block(rest: &mut Option<&str>) -> Option<String> {
    let mut text = String::new();
    while let Some((line, after)) = rest.map(split_line) {
        let content = if line.is_empty() { Some("") } else { line.strip_prefix(BLOCK_INDENT) };
        let Some(content) = content else { break };
        if scalar::has_line_break(content) {
            return None;
        }
        text.extend([content, "\n"]);
        *rest = after;
    }
    text.truncate(text.trim_end_matches('\n').len());
    Some(if text.is_empty() { text } else { text + "\n" })
}

/// `{ File: F, Line: L, Column: C }`, read from the end because a comma in `F` is not quoted.
fn decode_place(raw: &str, batch: &mut Batch) -> Option<Place> {
    let inner = raw.trim_start_matches(' ').strip_prefix("{ File: ")?.strip_suffix(" }")?;
    let (inner, column) = strip_number(inner, "Column: ")?;
    let (file, line) = strip_number(inner, "Line: ")?;
    let is_flow_syntax = !file.starts_with(['\'', '"']) && file.contains(['{', '}', '[', ']', ':', '?']);
    let path = scalar::whole(file).filter(|_| !is_flow_syntax)?;
    Some(batch.place(&path, line, column))
}

/// Splits `, KEY NUMBER` off the end of `text`. The line may be wrapped after the comma.
fn strip_number<'a>(text: &'a str, key: &str) -> Option<(&'a str, u32)> {
    let digits = text.bytes().rev().take_while(u8::is_ascii_digit).count();
    let (text, number) = text.split_at(text.len() - digits);
    let text = text.strip_suffix(key)?.strip_suffix(' ')?;
    let gap = text.bytes().rev().take_while(|byte| matches!(byte, b' ' | b'\n')).count();
    Some((text[..text.len() - gap].strip_suffix(',')?, scalar::number(number.as_bytes())?.try_into().ok()?))
}
