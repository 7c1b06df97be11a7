//! Any YAML, one document at a time. This is the only module that names serde_yaml.

use std::cell::Cell;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, Error, MapAccess, Visitor};

use crate::model::Kind;
use crate::records::{Batch, MOST_CAUSE_CHARACTERS, Record};
use crate::support::limits;

/// Strings make serde_yaml hand over a scalar as written, so `007` and `on` stay what they are.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Document {
    pass: String,
    name: String,
    function: String,
    debug_loc: Option<DebugLoc>,
    hotness: Option<u64>,
    added: Option<bool>,
    args: Option<Vec<Arg>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct DebugLoc {
    file: String,
    line: u32,
    #[serde(default)]
    column: u32,
}

struct Arg {
    key: String,
    value: String,
    location: Option<DebugLoc>,
}

thread_local! {
    /// What the args of the current document may still expand to. Derived code has no way to pass it down.
    static BYTES_LEFT: Cell<usize> = const { Cell::new(0) };
}

pub fn parse(bytes: &[u8], batch: &mut Batch) -> Result<(), String> {
    if bytes.iter().filter(|byte| matches!(byte, b'[' | b'{')).count() > limits::YAML_BRACKETS {
        return Err(format!("it has more than {} opening brackets", limits::YAML_BRACKETS));
    }
    let text = crate::sources::decode_text(bytes);
    let (tag, body) = split_tag(&text).ok_or("it does not start with a tag such as `--- !Missed`")?;
    BYTES_LEFT.set(limits::RECORD_BYTES);
    let document: Document = serde_yaml::from_str(body).map_err(|error| without_position(&error))?;

    for arg in document.args.unwrap_or_default() {
        let place = arg.location.map(|at| batch.place(&at.file, at.line, at.column));
        batch.push_text_arg(&arg.key, &arg.value, place);
    }
    let [pass, name, function] =
        [document.pass, document.name, document.function].map(|text| batch.texts.intern(&text));
    let place = document.debug_loc.map(|at| batch.place(&at.file, at.line, at.column));
    let record = Record::new(Kind::from_tag(tag.as_bytes()), pass, name, function);
    batch.push(Record { place, hotness: document.hotness, added: document.added, ..record });
    Ok(())
}

/// The tag, with or without `---` before it, and the text after it.
fn split_tag(mut text: &str) -> Option<(&str, &str)> {
    loop {
        text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        match text.strip_prefix("---") {
            Some(rest) => text = rest,
            None if text.starts_with(['#', '%']) => text = text.split_once('\n')?.1,
            None => break,
        }
    }
    let text = text.strip_prefix('!')?;
    Some(text.split_at(text.find(char::is_whitespace)?))
}

/// serde_yaml counts lines from the start of the document, which would mislead beside the file's line.
fn without_position(error: &serde_yaml::Error) -> String {
    let message = error.to_string();
    crate::support::wording::clipped(message.split(" at line ").next().unwrap_or_default(), MOST_CAUSE_CHARACTERS)
        .into_owned()
}

impl<'de> Deserialize<'de> for Arg {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ArgVisitor)
    }
}

struct ArgVisitor;

impl<'de> Visitor<'de> for ArgVisitor {
    type Value = Arg;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("one key with its value, and perhaps a DebugLoc")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Arg, A::Error> {
        let (mut entry, mut location) = (None::<(String, String)>, None::<DebugLoc>);
        while let Some(key) = map.next_key::<String>()? {
            if key == "DebugLoc" && location.is_none() {
                location = Some(map.next_value()?);
            } else if entry.replace((key, map.next_value()?)).is_some() {
                return Err(Error::custom("an arg has two keys"));
            }
        }
        let (key, value) = entry.ok_or_else(|| Error::custom("an arg has no key"))?;
        let size =
            size_of::<Arg>() + key.len() + value.len() + location.as_ref().map_or(0, |location| location.file.len());
        let too_large = || Error::custom(format!("its args expand to over {} MiB", limits::RECORD_BYTES >> 20));
        BYTES_LEFT.set(BYTES_LEFT.get().checked_sub(size).ok_or_else(too_large)?);
        Ok(Arg { key, value, location })
    }
}
