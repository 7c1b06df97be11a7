//! The move from a batch's numbers to those of the shared tables.

use super::tables::{FileRef, Tables};
use super::unit::{Entry, Naming};
use crate::input::{Batch, Place, RawArg};
use crate::model::{Arg, ArgsId, FileId, Lists, Location, Remark, Role, Text};
use crate::symbols::looks_mangled;

/// `files` holds what each of the batch's paths means.
pub fn import(tables: &mut Tables, batch: &Batch, files: Vec<(Text, FileRef)>) -> Vec<Entry> {
    let mut file_ids = vec![FileId::NONE; batch.texts.count()];
    for (path, file) in files {
        file_ids[path.index()] = FileId(tables.files.intern(file));
    }
    tables.may_have_unused_args |= batch.has_abandoned_args;
    let mut import = Import { tables, batch, files: file_ids, texts: vec![None; batch.texts.count()] };
    for &(readable, symbol) in &batch.aliases {
        import.alias(readable, symbol);
    }
    import.entries()
}

struct Import<'a> {
    tables: &'a mut Tables,
    batch: &'a Batch,
    /// Both by the batch's texts.
    files: Vec<FileId>,
    texts: Vec<Option<Text>>,
}

impl Import<'_> {
    fn entries(&mut self) -> Vec<Entry> {
        let mut entries = Vec::with_capacity(self.batch.record_count());
        let lists = self.arg_lists();
        let list_numbers = self.tables.arg_lists.intern_all(&lists);
        for (((record, _), list), args) in self.batch.records().zip(lists.iter()).zip(list_numbers) {
            let (pass, name, symbol) = (self.text(record.pass), self.text(record.name), self.text(record.function));
            let (ty, role) = self.tables.remark_type(record.kind, pass, name);
            let mut remark = Remark::new(ty, self.location(record.place), symbol, ArgsId(args));
            remark.added = record.added;
            remark.set_hotness(record.hotness);
            match record.settled.as_ref().is_some_and(|settled| settled.is_sampled) {
                true => self.tables.hotness_sources.samples = true,
                false => self.tables.hotness_sources.compiler |= record.hotness.is_some(),
            }

            let mut entry = Entry { remark, role, naming: self.naming(&remark, role, name, list), settled_loops: None };
            if let Some(settled) = &record.settled {
                let definition = self.location(settled.definition);
                entry.remark.function = self.tables.function(symbol, definition);
                (entry.remark.count, entry.remark.provenance) = (settled.count, settled.provenance);
                entry.settled_loops = Some(settled.loops.iter().map(|&place| self.location(Some(place))).collect());
            }
            entries.push(entry);
        }
        entries
    }

    /// Each record's args, by their shared numbers.
    fn arg_lists(&mut self) -> Lists<u32> {
        let batch = self.batch;
        let args: Vec<Arg> = batch.args().iter().map(|arg| self.arg(arg)).collect();
        let numbers = self.tables.args.intern_all(&args);
        let mut lists = Lists::with_capacity(batch.record_count(), batch.records().map(|(_, args)| args.len()).sum());
        for (_, list) in batch.records() {
            lists.push(list.iter().map(|&number| numbers[number as usize]));
        }
        lists
    }

    /// Notes the definitions that a record gives.
    fn naming(&mut self, remark: &Remark, role: Role, name: Text, list: &[u32]) -> Naming {
        let mut naming = Naming { callee: Text::EMPTY, definition: None };
        if role.is_call() {
            let find = |key: Text| {
                list.iter().map(|&number| self.tables.args.values()[number as usize]).find(|arg| arg.key == key)
            };
            let (callee, caller) = (find(Text::CALLEE), find(Text::CALLER));
            naming.callee = callee.map_or(Text::EMPTY, |arg| arg.value);
            naming.definition = caller.map(|arg| arg.location);
            // The place of a callee whose body was not seen is a declaration, or even a call.
            let saw_body = role != Role::CallCandidate && &self.tables.texts[name] != "NoDefinition";
            for arg in callee.filter(|_| saw_body).into_iter().chain(caller).filter(|arg| arg.location.has_line()) {
                self.tables.function(arg.value, arg.location);
            }
        } else if role.locates_function() {
            naming.definition = Some(remark.location);
        }
        Naming { definition: naming.definition.filter(|location| location.has_line()), ..naming }
    }

    /// Constructors have several symbols for one readable name; the first in order stands for all.
    fn alias(&mut self, readable: Text, symbol: Text) {
        let (readable, symbol) = (self.text(readable), self.text(symbol));
        let known = self.tables.aliases.entry(readable).or_insert(symbol);
        if self.tables.texts[symbol] < self.tables.texts[*known] {
            *known = symbol;
        }
    }

    #[inline]
    fn text(&mut self, text: Text) -> Text {
        *self.texts[text.index()].get_or_insert_with(|| self.tables.texts.intern(&self.batch.texts[text]))
    }

    #[inline]
    fn location(&self, place: Option<Place>) -> Location {
        place.map_or(Location::NONE, |place| Location {
            file: self.files[place.path.index()],
            line: place.line,
            column: place.column,
        })
    }

    #[inline]
    fn arg(&mut self, &RawArg { key, value, place }: &RawArg) -> Arg {
        // The frames of an inlining chain are plain strings, so they are known only by their look.
        let names_function = key.is_symbol_key() || (key == Text::STRING && looks_mangled(&self.batch.texts[value]));
        Arg { key: self.text(key), value: self.text(value), location: self.location(place), names_function }
    }
}
