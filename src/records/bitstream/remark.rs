//! From one remark block to a record.

use std::borrow::Cow;

use foldhash::{HashMap, HashMapExt};

use super::bits::{Damage, Fields, RecordBits, Records};
use crate::model::{Kind, Text};
use crate::records::{Batch, RawLocation, Record};

const HEADER: u64 = 5;
const LOCATION: u64 = 6;
const HOTNESS: u64 = 7;
const ARG_WITH_LOCATION: u64 = 8;
const ARG: u64 = 9;

pub struct RemarkReader<'a> {
    strings: &'a [Cow<'a, str>],
    known: HashMap<u64, Text>,
    /// For each remark name, the args that its last remark had. Most of the next one's are the same.
    last_args: HashMap<Text, Vec<(RecordBits, u32)>>,
    pub batch: Batch,
}

impl<'a> RemarkReader<'a> {
    pub fn new(strings: &'a [Cow<'a, str>], remarks: usize) -> Self {
        let (known, batch) = (HashMap::with_capacity(remarks / 2), Batch::with_room_for(remarks));
        Self { strings, known, last_args: HashMap::new(), batch }
    }

    pub fn remark<'b>(&mut self, mut records: Records<'_, 'b>, fields: &mut Fields<'b>) -> Result<(), Damage> {
        let (mut header, mut place, mut hotness) = (None, None, None);
        let (mut guesses, mut count) = (Vec::<(RecordBits, u32)>::new(), 0);
        loop {
            while let Some(&(_, number)) = guesses.get(count).filter(|guess| records.skip_same(guess.0)) {
                self.batch.push_arg(number);
                count += 1;
            }
            let Some(bits) = records.read(fields)? else { break };
            let mut arg = None;
            match fields.numbers[..] {
                [HEADER, kind, name, pass, function] => {
                    let record = Record::new(kind_of(kind), self.text(pass)?, self.text(name)?, self.text(function)?);
                    guesses = std::mem::take(self.last_args.entry(record.name).or_default());
                    header = Some(record);
                }
                [LOCATION, file, line, column] => place = Some(self.place(file, line, column)?),
                [HOTNESS, count] => hotness = Some(count),
                [ARG, key, value] => arg = Some(self.arg(key, value, None)?),
                [ARG_WITH_LOCATION, key, value, file, line, column] => {
                    let place = self.place(file, line, column)?;
                    arg = Some(self.arg(key, value, Some(place))?);
                }
                _ => return Err("it has a field of an unknown form"),
            }
            if let Some(number) = arg {
                self.batch.push_arg(number);
                match guesses.get_mut(count) {
                    Some(guess) => *guess = (bits, number),
                    None => guesses.push((bits, number)),
                }
                count += 1;
            }
        }
        let header = header.ok_or("it has no header")?;
        self.last_args.insert(header.name, guesses);
        self.batch.push(Record { place, hotness, ..header });
        Ok(())
    }

    #[inline]
    fn text(&mut self, index: u64) -> Result<Text, Damage> {
        if let Some(&text) = self.known.get(&index) {
            return Ok(text);
        }
        let string = usize::try_from(index).ok().and_then(|index| self.strings.get(index));
        let text =
            self.batch.texts.intern(&as_yaml_keeps_it(string.ok_or("it names a string that is not in the table")?));
        self.known.insert(index, text);
        Ok(text)
    }

    fn place(&mut self, file: u64, line: u64, column: u64) -> Result<RawLocation, Damage> {
        let small = |number: u64| u32::try_from(number).map_err(|_| "a line or column is over 32 bits");
        Ok(RawLocation { path: self.text(file)?, line: small(line)?, column: small(column)? })
    }

    fn arg(&mut self, key: u64, value: u64, place: Option<RawLocation>) -> Result<u32, Damage> {
        let (key, value) = (self.text(key)?, self.text(value)?);
        Ok(self.batch.intern_arg(key, value, place))
    }
}

/// YAML ends a value of several lines with exactly one line break. The two formats must give equal remarks.
fn as_yaml_keeps_it(text: &str) -> Cow<'_, str> {
    if memchr::memchr_iter(b'\n', text.as_bytes()).nth(1).is_none() {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("{}\n", text.trim_end_matches('\n')))
}

fn kind_of(code: u64) -> Kind {
    match code {
        1 => Kind::Passed,
        2 => Kind::Missed,
        3 => Kind::Analysis,
        4 => Kind::AnalysisFpCommute,
        5 => Kind::AnalysisAliasing,
        6 => Kind::Failure,
        _ => Kind::Unknown,
    }
}
