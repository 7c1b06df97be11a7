//! GCC's `*.opt-record.json.gz`: one JSON array of metadata, passes and records, read a record at a time.

mod clues;
mod decision;
mod fortran;
mod translate;
mod wire;

use std::fmt;
use std::io::{self, BufReader, Read};

use serde::de::{DeserializeSeed, Deserializer, Error, SeqAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Sink;
use fortran::Procedures;
use translate::Translator;

const BUFFER_BYTES: usize = 1 << 16;

/// Reads to the end of the file, where gzip has its checksum and where another file may have been joined on.
pub fn read(reader: impl Read, file: &str, sink: Sink<'_>) -> io::Result<()> {
    let mut translator = Translator::new(file, sink);
    // serde_json reads byte by byte, which is only fast from a `BufReader` that it owns.
    let mut deserializer = serde_json::Deserializer::from_reader(BufReader::with_capacity(BUFFER_BYTES, reader));
    loop {
        let result = deserializer.deserialize_seq(UnitVisitor(&mut translator));
        translator.send_batch();
        result.map_err(io::Error::other)?;
        match deserializer.end() {
            Ok(()) => return Ok(()),
            Err(error) if error.is_io() => return Err(error.into()),
            Err(_) => translator = translator.for_next_unit(),
        }
    }
}

struct UnitVisitor<'a, 'b>(&'a mut Translator<'b>);

impl<'de> Visitor<'de> for UnitVisitor<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("GCC's array of metadata, passes and records")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<(), A::Error> {
        let missing = || Error::custom("it is not GCC's array of metadata, passes and records");
        let metadata: Value = parts.next_element()?.ok_or_else(missing)?;
        let is_fortran = metadata["generator"]["name"].as_str().is_some_and(|name| name.contains("Fortran"));
        self.0.learn_passes(parts.next_element()?.ok_or_else(missing)?);
        parts.next_element_seed(RecordsVisitor { translator: self.0, is_fortran })?.ok_or_else(missing)
    }
}

struct RecordsVisitor<'a, 'b> {
    translator: &'a mut Translator<'b>,
    is_fortran: bool,
}

impl<'de> DeserializeSeed<'de> for RecordsVisitor<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for RecordsVisitor<'_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an array of records")
    }

    /// Each record is taken as raw text first, so that one of the wrong shape costs only itself.
    fn visit_seq<A: SeqAccess<'de>>(self, mut records: A) -> Result<(), A::Error> {
        let (mut procedures, mut held) = (Procedures::default(), Vec::new());
        let end = loop {
            match records.next_element::<Box<RawValue>>() {
                // A procedure's symbol can come after the first call of it.
                Ok(Some(raw)) if self.is_fortran => {
                    serde_json::from_str(raw.get()).iter().for_each(|record| procedures.learn(record));
                    held.push(raw);
                }
                Ok(Some(raw)) => self.translator.record(serde_json::from_str(raw.get())),
                end => break end,
            }
        };
        for raw in held {
            let mut record = serde_json::from_str(raw.get());
            record.iter_mut().for_each(|record| procedures.spell_out(record));
            self.translator.record(record);
        }
        end.map(drop)
    }
}
