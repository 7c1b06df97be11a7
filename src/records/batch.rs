//! What every reader makes: some records of one file, with their own small string table.

use foldhash::HashMap;

use crate::model::{Kind, Provenance, Text, Texts};
use crate::support::warnings::Warnings;

/// Only for reserving room. A record may have any number.
const EXPECTED_ARGS_PER_RECORD: usize = 12;

/// A location whose path is still as the record spells it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct RawLocation {
    pub path: Text,
    pub line: u32,
    pub column: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct RawArg {
    pub key: Text,
    pub value: Text,
    pub place: Option<RawLocation>,
}

#[derive(Debug, Clone)]
pub struct Record {
    pub kind: Kind,
    pub pass: Text,
    pub name: Text,
    pub function: Text,
    pub place: Option<RawLocation>,
    pub hotness: Option<u64>,
    pub added: Option<bool>,
    pub listing_facts: Option<Box<ListingFacts>>,
}

/// What a saved listing states outright, because the record file that implied it is gone.
#[derive(Debug, Clone)]
pub struct ListingFacts {
    pub count: u32,
    /// Whether the hotness is a number of samples, not the compiler's count.
    pub is_sampled: bool,
    pub provenance: Provenance,
    pub definition: Option<RawLocation>,
    pub loops: Vec<RawLocation>,
}

#[derive(Default)]
pub struct Batch {
    pub texts: Texts,
    pub warnings: Warnings,
    /// Pairs of a function's readable name and its symbol, where a format uses both.
    pub aliases: Vec<(Text, Text)>,
    args: Vec<RawArg>,
    /// For the readers that cannot tell by themselves which args they have met.
    known_args: HashMap<RawArg, u32>,
    /// The args of all records, end to end, then those of the record being read.
    arg_numbers: Vec<u32>,
    /// Each record, and where its args end.
    records: Vec<(Record, usize)>,
}

impl Record {
    pub fn new(kind: Kind, pass: Text, name: Text, function: Text) -> Self {
        Self { kind, pass, name, function, place: None, hotness: None, added: None, listing_facts: None }
    }
}

impl Batch {
    pub fn with_room_for(records: usize) -> Self {
        let (args, arg_numbers) = (Vec::with_capacity(records), Vec::with_capacity(records * EXPECTED_ARGS_PER_RECORD));
        Self { args, arg_numbers, records: Vec::with_capacity(records), ..Self::default() }
    }

    pub fn place(&mut self, path: &str, line: u32, column: u32) -> RawLocation {
        RawLocation { path: self.texts.intern(path), line, column }
    }

    /// The number of an arg, for [`Batch::push_arg`].
    pub fn intern_arg(&mut self, key: Text, value: Text, place: Option<RawLocation>) -> u32 {
        let arg = RawArg { key, value, place };
        if let Some(&number) = self.known_args.get(&arg) {
            return number;
        }
        let number = self.new_arg(arg);
        self.known_args.insert(arg, number);
        number
    }

    /// Numbers an arg without looking for an equal one. For a reader that keeps track of the args it has met.
    pub fn new_arg(&mut self, arg: RawArg) -> u32 {
        let value = if arg.key.is_symbol_key() { self.plain_symbol(arg.value) } else { arg.value };
        self.args.push(RawArg { value, ..arg });
        self.args.len() as u32 - 1
    }

    /// Adds an arg to the record being read.
    #[inline]
    pub fn push_arg(&mut self, number: u32) {
        self.arg_numbers.push(number);
    }

    pub fn push_text_arg(&mut self, key: &str, value: &str, place: Option<RawLocation>) {
        let (key, value) = (self.texts.intern(key), self.texts.intern(value));
        let number = self.intern_arg(key, value, place);
        self.push_arg(number);
    }

    /// Ends the record being read.
    pub fn push(&mut self, mut record: Record) {
        record.function = self.plain_symbol(record.function);
        self.records.push((record, self.arg_numbers.len()));
    }

    /// Forgets the args of the record being read.
    pub fn abandon_record(&mut self) {
        self.arg_numbers.truncate(self.records.last().map_or(0, |(_, end)| *end));
    }

    /// LLVM marks a symbol that takes no platform prefix with a leading `\x01`, in some places only.
    fn plain_symbol(&mut self, symbol: Text) -> Text {
        if !self.texts[symbol].starts_with('\x01') {
            return symbol;
        }
        let plain = self.texts[symbol].trim_start_matches('\x01').to_owned();
        self.texts.intern(&plain)
    }

    pub fn args(&self) -> &[RawArg] {
        &self.args
    }

    pub fn record_count(&self) -> usize {
        self.records.len()
    }

    /// Each record with the numbers of its args.
    pub fn records(&self) -> impl Iterator<Item = (&Record, &[u32])> + Clone {
        let mut start = 0;
        self.records
            .iter()
            .map(move |(record, end)| (record, &self.arg_numbers[std::mem::replace(&mut start, *end)..*end]))
    }

    /// Every record spelled out, so that two batches can be compared.
    #[cfg(any(test, fuzzing))]
    pub fn spelled(&self) -> Vec<String> {
        let text = |text: Text| &self.texts[text];
        let place = |place: Option<RawLocation>| place.map(|place| (text(place.path), place.line, place.column));
        let spell = |(record, args): (&Record, &[u32])| {
            let args = args.iter().map(|&number| self.args()[number as usize]);
            let args: Vec<_> = args.map(|arg| (text(arg.key), text(arg.value), place(arg.place))).collect();
            let names = [record.pass, record.name, record.function].map(text);
            format!("{:?}", (record.kind, names, place(record.place), record.hotness, record.added, args))
        };
        self.records().map(spell).collect()
    }
}
