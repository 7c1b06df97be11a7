//! From GCC's records to the model's.

use foldhash::{HashMap, HashSet};

use super::clues::Clues;
use super::decision::Decision;
use super::wire::{self, Item};
use crate::model::{Detail, Kind, NOTE_PREFIX, Text};
use crate::records::{Batch, MOST_CAUSE_CHARACTERS, RawLocation, Record, Sink};
use crate::support::redact::without_strings;
use crate::support::wording::clipped;

const RECORDS_PER_BATCH: usize = 16_384;

pub struct Translator<'a> {
    file: &'a str,
    sink: Sink<'a>,
    batch: Batch,
    batches_sent: u32,
    records_seen: u64,
    has_profile: bool,
    pass_names: HashMap<String, String>,
    /// Calls that a success has been read for, by callee and place.
    inlined: HashSet<(String, Option<wire::Location>)>,
    clues: Clues,
}

impl<'a> Translator<'a> {
    pub fn new(file: &'a str, sink: Sink<'a>) -> Self {
        let (pass_names, inlined, clues) = Default::default();
        Self {
            file,
            sink,
            batch: Batch::default(),
            batches_sent: 0,
            records_seen: 0,
            has_profile: false,
            pass_names,
            inlined,
            clues,
        }
    }

    /// Each unit of a joined file has its own ids for passes.
    pub fn for_next_unit(self) -> Self {
        Self { batches_sent: self.batches_sent, records_seen: self.records_seen, ..Self::new(self.file, self.sink) }
    }

    pub fn learn_passes(&mut self, passes: Vec<wire::Pass>) {
        for pass in passes {
            self.pass_names.insert(pass.id, pass.name);
            self.learn_passes(pass.children);
        }
    }

    pub fn record(&mut self, record: serde_json::Result<wire::Record>) {
        self.records_seen += 1;
        match record {
            Ok(record) => self.push(&record, None),
            Err(error) => {
                let detail = format!("record {}: {error}", self.records_seen);
                self.batch.warnings.add(
                    "skipped a damaged record",
                    self.file,
                    None,
                    clipped(&detail, MOST_CAUSE_CHARACTERS),
                );
            }
        }
        if self.batch.record_count() >= RECORDS_PER_BATCH {
            self.send_batch();
        }
    }

    /// Sends what has been read so far.
    pub fn send_batch(&mut self) {
        (self.sink)(self.batches_sent, std::mem::take(&mut self.batch));
        self.batches_sent += 1;
    }

    /// A nested record takes the place of its outermost `scope`, so that it folds under that loop.
    fn push(&mut self, record: &wire::Record, scope: Option<&wire::Record>) {
        let pass = record.pass.as_ref().and_then(|id| self.pass_names.get(id)).cloned().unwrap_or_default();
        let text = record.text();
        let decision = self.decision(record, &pass, text.trim_start()).filter(|_| scope.is_none());
        let origin = record.impl_location.as_ref().and_then(|origin| origin.function.as_deref()).unwrap_or("unknown");
        let is_note = scope.is_some() || text.trim().is_empty() || matches!(record.kind.as_str(), "note" | "scope");
        let name = match decision {
            Some(decision) => decision.name().to_owned(),
            None if is_note => format!("{NOTE_PREFIX}{origin}"),
            None => origin.to_owned(),
        };
        let kind = match record.kind.as_str() {
            "success" => Kind::Passed,
            "failure" => Kind::Missed,
            "note" | "scope" => Kind::Analysis,
            _ => Kind::Unknown,
        };

        let caller = self.push_message(record, decision);
        if matches!(decision, Some(Decision::Vectorized | Decision::NotVectorized)) {
            for key in self.clues.take().into_iter().filter_map(Detail::clue_key) {
                self.batch.push_text_arg(key, "", None);
            }
        } else if scope.is_none() && pass == "vect" {
            self.clues.note(record);
        }
        let anchor = scope.filter(|scope| scope.location.is_some()).unwrap_or(record);
        if let Some(own) = self.place(record.location.as_ref()).filter(|_| anchor.location != record.location) {
            self.batch.push_text_arg("String", " ", None);
            self.batch.push_text_arg("At", &format!("(line {})", own.line), Some(own));
        }
        if !is_note || decision.is_some() {
            self.push_chain(record);
        }

        let [pass, name] = [&pass, &name].map(|text| self.batch.texts.intern(text));
        let function = self.function(record, caller);
        let place = self.place(anchor.location.as_ref());
        // Without any profile, GCC still calls the count of a path that cannot run a precise 0.
        let hotness =
            record.count.as_ref().and_then(wire::Count::measured).filter(|count| self.has_profile || *count > 0);
        self.has_profile |= hotness.is_some();
        self.batch.push(Record { place, hotness, ..Record::new(kind, pass, name, function) });
        for child in &record.children {
            self.push(child, Some(scope.unwrap_or(record)));
        }
    }

    fn decision(&mut self, record: &wire::Record, pass: &str, text: &str) -> Option<Decision> {
        let decision = Decision::of(record, pass, text)?;
        if !decision.is_inlining() {
            return Some(decision);
        }
        let callee = record.message.iter().find(|item| matches!(item, Item::Node { .. }))?;
        let is_first = self.inlined.insert((callee.text().to_owned(), record.location.clone()));
        (is_first || decision != Decision::Expanded).then_some(decision)
    }

    /// Pushes the message's items as args, and returns the caller that it names.
    fn push_message<'r>(&mut self, record: &'r wire::Record, decision: Option<Decision>) -> Option<&'r str> {
        let mut node_keys = decision.map_or(&[][..], Decision::node_keys).iter();
        let mut caller = None;
        for (position, item) in record.message.iter().enumerate() {
            let mut text = if position == 0 { item.text().trim_start() } else { item.text() };
            // Statistics of the whole unit, or the next loop's heading, can be glued on to an outcome.
            let line_end = text.find('\n').filter(|_| decision.is_some());
            text = &text[..line_end.unwrap_or(text.len())];
            if position + 1 == record.message.len() {
                text = text.trim_end();
            }
            let key = match item {
                Item::Node { .. } => node_keys.next().copied().unwrap_or("Symbol"),
                Item::Code { .. } => "Code",
                Item::Text(_) => match text.strip_prefix(", ").filter(|_| decision.is_some_and(Decision::is_refusal)) {
                    Some(reason) => {
                        self.batch.push_text_arg("String", ", ", None);
                        text = reason;
                        "Reason"
                    }
                    None => "String",
                },
            };
            if let Some((before, bytes, after)) = vector_bytes(text).filter(|_| decision == Some(Decision::Vectorized))
            {
                self.batch.push_text_arg("String", before, None);
                self.batch.push_text_arg("VectorBytes", bytes, None);
                text = after;
            }
            if key == "Caller" {
                caller = Some(text);
            }
            let place = self.place(item.location());
            if !text.is_empty() {
                self.batch.push_text_arg(key, &if key == "Code" { without_strings(text) } else { text.into() }, place);
            }
            if line_end.is_some() {
                break;
            }
        }
        caller
    }

    /// Each frame is linked to the place in it that leads to the remark.
    fn push_chain(&mut self, record: &wire::Record) {
        if record.inlining_chain.len() < 2 {
            return;
        }
        for (depth, frame) in record.inlining_chain.iter().enumerate() {
            let joint = if depth == 0 { Text::CHAIN_START } else { self.batch.texts.intern(", inlined into ") };
            let joint = self.batch.intern_arg(Text::STRING, joint, None);
            self.batch.push_arg(joint);
            let place = self.place(if depth == 0 { record.location.as_ref() } else { frame.site.as_ref() });
            self.batch.push_text_arg("Frame", frame.fndecl.as_deref().unwrap_or("?"), place);
        }
        self.batch.push_text_arg("String", ")", None);
    }

    /// Messages name a C++ function with its parameters, and `function` by symbol; a record with both ties the two.
    fn function(&mut self, record: &wire::Record, caller: Option<&str>) -> Text {
        let outermost = record.inlining_chain.last().and_then(|frame| frame.fndecl.as_deref());
        let symbol = record.function.as_deref().map(|symbol| symbol.trim_start_matches('*'));
        let function = self.batch.texts.intern(caller.or(symbol).or(outermost).unwrap_or_default());
        // A clone's chain ends in the function that it was cloned from.
        if let (Some(readable), Some(symbol)) = (outermost, symbol.filter(|symbol| !symbol.contains('.'))) {
            let alias = (self.batch.texts.intern(readable), self.batch.texts.intern(symbol));
            if readable.contains('(') && self.batch.aliases.last() != Some(&alias) {
                self.batch.aliases.push(alias);
            }
        }
        function
    }

    fn place(&mut self, location: Option<&wire::Location>) -> Option<RawLocation> {
        let location = location?;
        let file = location.file.as_deref().filter(|file| *file != "<built-in>")?;
        Some(self.batch.place(file, location.line, location.column))
    }
}

/// Splits "loop vectorized using 16 byte vectors" around its number.
fn vector_bytes(text: &str) -> Option<(&str, &str, &str)> {
    let end = text.find(" byte vectors")?;
    let start = text[..end].trim_end_matches(|c: char| c.is_ascii_digit()).len();
    (start < end).then(|| (&text[..start], &text[start..end], &text[end..]))
}
