//! The move from a batch's numbers to those of its unit.

use super::Builder;
use super::sequence::{NamedFunctions, Sequence};
use crate::model::{Arg, ArgsId, Detail, FileId, Lists, Location, Meaning, Remark, Role, Text, TypeId};
use crate::records::{Batch, RawArg, RawLocation, Record};
use crate::support::symbols::looks_mangled;

pub(super) fn add_batch(unit: &mut Builder, sequence: &mut Sequence, batch_position: u32, mut batch: Batch) {
    unit.warnings.absorb(std::mem::take(&mut batch.warnings));
    let count = batch.texts.count();
    let mut import = Import { unit, batch: &batch, files: vec![None; count], texts: vec![None; count] };
    for &(readable, symbol) in &batch.aliases {
        import.alias(readable, symbol);
    }
    let lists = import.arg_lists();
    let remarks: Vec<Remark> =
        (0..).zip(batch.records()).map(|(number, (record, _))| import.remark(record, ArgsId(number))).collect();
    let positions = import.unit.remarks.add_all(&remarks, &lists);

    for ((remark, position), (record, _)) in remarks.iter().zip(positions).zip(batch.records()) {
        let meaning = import.unit.meanings[remark.ty.index()];
        let named = import.named_functions(remark, meaning, lists.get(remark.args.0));
        if let Some(listing_facts) = &record.listing_facts {
            for &place in &listing_facts.loops {
                let start = import.location(Some(place));
                import.unit.loops.push((position, start));
            }
        } else {
            sequence.observe(remark, meaning, named, (batch_position, remark.args.0), position);
        }
    }
}

struct Import<'a> {
    unit: &'a mut Builder,
    batch: &'a Batch,
    /// The unit's numbers for each of the batch's texts, as a path and as a text.
    files: Vec<Option<FileId>>,
    texts: Vec<Option<Text>>,
}

impl Import<'_> {
    fn remark(&mut self, record: &Record, args: ArgsId) -> Remark {
        let symbol = self.text(record.function);
        let mut remark = Remark::new(self.remark_type(record), self.location(record.place), symbol, args);
        remark.added = record.added;
        remark.hotness = record.hotness.into();
        if record.listing_facts.as_ref().is_some_and(|listing_facts| listing_facts.is_sampled) {
            self.unit.hotness_sources.samples = true;
        } else {
            self.unit.hotness_sources.compiler |= record.hotness.is_some();
        }
        if let Some(listing_facts) = &record.listing_facts {
            let definition = self.location(listing_facts.definition);
            self.unit.is_listing = true;
            remark.function = self.unit.functions.add(symbol, definition);
            (remark.count, remark.provenance) = (listing_facts.count, listing_facts.provenance);
        }
        remark
    }

    fn remark_type(&mut self, record: &Record) -> TypeId {
        let (pass, name) = (self.text(record.pass), self.text(record.name));
        let unit = &mut *self.unit;
        let number = unit.types.intern((record.kind, pass, name));
        if number as usize == unit.meanings.len() {
            unit.meanings.push(Meaning::of(record.kind, &unit.texts[pass], &unit.texts[name]));
        }
        TypeId(number)
    }

    /// Each record's args, by the unit's numbers.
    fn arg_lists(&mut self) -> Lists<u32> {
        let batch = self.batch;
        let args: Vec<Arg> = batch.args().iter().map(|arg| self.arg(arg)).collect();
        let numbers = self.unit.args.intern_all(&args);
        let mut lists = Lists::with_capacity(batch.record_count(), batch.records().map(|(_, args)| args.len()).sum());
        for (_, list) in batch.records() {
            lists.push(list.iter().map(|&number| numbers[number as usize]));
        }
        lists
    }

    /// The functions that a record names. Also adds the definitions that it gives to the unit.
    fn named_functions(&mut self, remark: &Remark, meaning: Meaning, list: &[u32]) -> NamedFunctions {
        let mut named = NamedFunctions { callee: Text::EMPTY, definition: None };
        if meaning.role.is_call() {
            let args = list.iter().map(|&number| self.unit.args.values()[number as usize]);
            let [callee, caller] = [Text::CALLEE, Text::CALLER].map(|key| args.clone().find(|arg| arg.key == key));
            named.callee = callee.map_or(Text::EMPTY, |arg| arg.value);
            named.definition = caller.map(|arg| arg.location);
            // The place of a callee whose body was not seen is a declaration, or even a call.
            let saw_body = meaning.role != Role::CallCandidate && meaning.detail != Detail::NoDefinition;
            for arg in callee.filter(|_| saw_body).into_iter().chain(caller).filter(|arg| arg.location.has_line()) {
                self.unit.functions.add(arg.value, arg.location);
            }
        } else if meaning.role.locates_function() {
            named.definition = Some(remark.location);
        }
        NamedFunctions { definition: named.definition.filter(|location| location.has_line()), ..named }
    }

    /// Constructors have several symbols for one readable name; the first in order stands for all.
    fn alias(&mut self, readable: Text, symbol: Text) {
        let (readable, symbol) = (self.text(readable), self.text(symbol));
        let known = self.unit.aliases.entry(readable).or_insert(symbol);
        if self.unit.texts[symbol] < self.unit.texts[*known] {
            *known = symbol;
        }
    }

    #[inline]
    fn text(&mut self, text: Text) -> Text {
        *self.texts[text.index()].get_or_insert_with(|| self.unit.texts.intern(&self.batch.texts[text]))
    }

    #[inline]
    fn location(&mut self, place: Option<RawLocation>) -> Location {
        let Some(RawLocation { path, line, column }) = place else { return Location::NONE };
        let file = self.files[path.index()].unwrap_or_else(|| {
            // flang places a declaration in the module file that it generated, which is no one's source.
            let path = if self.batch.texts[path].ends_with(".mod") { Text::EMPTY } else { self.text(path) };
            FileId(self.unit.paths.intern(path))
        });
        self.files[path.index()] = Some(file);
        if file == FileId::NONE { Location::NONE } else { Location { file, line, column } }
    }

    #[inline]
    fn arg(&mut self, &RawArg { key, value, place }: &RawArg) -> Arg {
        // The frames of an inlining chain are plain strings, so they are known only by their look.
        let names_function = key.is_symbol_key() || (key == Text::STRING && looks_mangled(&self.batch.texts[value]));
        Arg { key: self.text(key), value: self.text(value), location: self.location(place), names_function }
    }
}
