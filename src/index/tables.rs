//! The tables that all units share while they are read, and the move from a batch's numbers to theirs.

use foldhash::HashMap;

use super::HotnessSources;
use super::unit::{Entry, Naming};
use crate::input::{Batch, Place};
use crate::model::{
    Arg, ArgsId, FileId, FunctionId, Interner, Kind, Location, Remark, Role, SliceInterner, Text, Texts, TypeId,
};
use crate::sources::{Search, SourceFile};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum FileRef {
    Located(SourceFile),
    /// A path such as `src/lib.rs`, which rustc gives relative to whichever package holds it.
    InSomeCrate {
        path: String,
        search: Search,
    },
}

pub struct Tables {
    pub texts: Texts,
    pub files: Interner<FileRef>,
    pub args: Interner<Arg>,
    pub arg_lists: SliceInterner,
    pub types: Interner<(Kind, Text, Text)>,
    roles: Vec<Role>,
    /// Each symbol with a file that defines it, or with no file. Remarks point here until the index is frozen.
    pub functions: Interner<(Text, FileId)>,
    pub definition_lines: Vec<u32>,
    /// From a readable name to its symbol.
    pub aliases: HashMap<Text, Text>,
    pub hotness_sources: HotnessSources,
}

impl Default for Tables {
    fn default() -> Self {
        let mut files = Interner::default();
        files.intern(FileRef::Located(SourceFile::default()));
        let (texts, args, arg_lists, types, roles, functions, definition_lines, aliases, hotness_sources) =
            Default::default();
        Self { texts, files, args, arg_lists, types, roles, functions, definition_lines, aliases, hotness_sources }
    }
}

impl Tables {
    pub fn function(&mut self, symbol: Text, definition: Location) -> FunctionId {
        let number = self.functions.intern((symbol, definition.file));
        match self.definition_lines.get_mut(number as usize) {
            Some(line) => *line = definition.line.min(*line),
            None => self.definition_lines.push(definition.line),
        }
        FunctionId(number)
    }

    pub fn role(&self, ty: TypeId) -> Role {
        self.roles[ty.index()]
    }

    fn remark_type(&mut self, kind: Kind, pass: Text, name: Text) -> (TypeId, Role) {
        let number = self.types.intern((kind, pass, name));
        if number as usize == self.roles.len() {
            self.roles.push(Role::of(kind, &self.texts[pass], &self.texts[name]).0);
        }
        (TypeId(number), self.roles[number as usize])
    }

    /// `files` holds what each of the batch's paths means.
    pub fn take_in(&mut self, batch: &Batch, files: HashMap<Text, FileRef>) -> Vec<Entry> {
        let files = files.into_iter().map(|(path, file)| (path, FileId(self.files.intern(file)))).collect();
        let (texts, args) = (vec![None; batch.texts.count()], vec![None; batch.args().len()]);
        let mut import = Import { tables: self, batch, files, texts, args };
        for &(readable, symbol) in &batch.aliases {
            import.alias(readable, symbol);
        }
        import.entries()
    }
}

struct Import<'a> {
    tables: &'a mut Tables,
    batch: &'a Batch,
    files: HashMap<Text, FileId>,
    texts: Vec<Option<Text>>,
    args: Vec<Option<u32>>,
}

impl Import<'_> {
    fn entries(&mut self) -> Vec<Entry> {
        let mut entries = Vec::with_capacity(self.batch.record_count());
        let mut list = Vec::new();
        for (record, numbers) in self.batch.records() {
            list.clear();
            list.extend(numbers.iter().map(|&number| self.arg(number)));
            let (pass, name, symbol) = (self.text(record.pass), self.text(record.name), self.text(record.function));
            let (ty, role) = self.tables.remark_type(record.kind, pass, name);
            let args = ArgsId(self.tables.arg_lists.intern(&list));
            let mut remark = Remark::new(ty, self.location(record.place), symbol, args);
            remark.added = record.added;
            remark.set_hotness(record.hotness);
            match record.settled.as_ref().is_some_and(|settled| settled.is_sampled) {
                true => self.tables.hotness_sources.samples = true,
                false => self.tables.hotness_sources.compiler |= record.hotness.is_some(),
            }

            let mut entry =
                Entry { remark, role, naming: self.naming(&remark, role, name, &list), settled_loops: None };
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
            file: self.files[&place.path],
            line: place.line,
            column: place.column,
        })
    }

    #[inline]
    fn arg(&mut self, number: u32) -> u32 {
        if let Some(known) = self.args[number as usize] {
            return known;
        }
        let raw = self.batch.args()[number as usize];
        let arg = Arg { key: self.text(raw.key), value: self.text(raw.value), location: self.location(raw.place) };
        *self.args[number as usize].insert(self.tables.args.intern(arg))
    }
}
