//! Every function that the records name, and where it is defined: the caller-location map.

use std::ops::Range;
use std::sync::OnceLock;

use anyhow::Result;
use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::Index;
use crate::model::{FileId, FunctionId, Location, Text, Texts};
use crate::support::cache::Cache;
use crate::support::symbols::{self, Name};

/// On average.
const NAMES_PER_RUN: u64 = 256;

/// A symbol with the file that defines it, so that two static functions of one name stay apart.
pub struct Function {
    /// In its canonical spelling.
    pub symbol: Text,
    /// Another symbol that calls know it by.
    pub alias: Option<Text>,
    pub definition: Location,
    is_placed_by_code: bool,
    name: OnceLock<Name>,
}

impl Function {
    /// Links and listings go by this, so that they are the same with machine code and without.
    pub fn recorded_definition(&self) -> Location {
        if self.is_placed_by_code { Location::NONE } else { self.definition }
    }
}

pub struct Functions {
    /// By symbol, then file. A symbol that has not exactly one definition starts with an entry that has none.
    all: Vec<Function>,
    by_symbol: Vec<Range<u32>>,
    /// The functions that have a definition, in its order.
    by_definition: Vec<FunctionId>,
    /// Their definitions, side by side for searching.
    definitions: Vec<Location>,
}

impl Functions {
    /// `bodies` has each symbol whose body a compiler saw, with its definition wherever that is known. `named` has
    /// those that args name.
    pub(super) fn new(bodies: &[(Text, Location)], named: &[Text], has_fortran: bool, texts: &mut Texts) -> Self {
        let plain_length = |number: u32| symbols::canonical_symbol(&texts[Text::numbered(number)]).len();
        let plain_lengths: Vec<usize> = (0..texts.count() as u32).into_par_iter().map(plain_length).collect();
        let mut spellings: HashMap<Text, Text> = HashMap::default();
        let mut definitions: HashMap<Text, Vec<Location>> = HashMap::default();
        let mut is_named = vec![false; texts.count()];
        let named = named.iter().filter(|symbol| !std::mem::replace(&mut is_named[symbol.index()], true));
        for (spelling, definition) in bodies.iter().copied().chain(named.map(|&symbol| (symbol, Location::NONE))) {
            let symbol = *spellings.entry(spelling).or_insert_with(|| {
                if plain_lengths[spelling.index()] == texts[spelling].len() {
                    return spelling;
                }
                texts.intern(&String::from(symbols::canonical_symbol(&texts[spelling])))
            });
            definitions.entry(symbol).or_default().extend(Some(definition).filter(|location| location.has_line()));
        }
        let aliases = aliases(bodies.iter().map(|body| spellings[&body.0]).collect(), &definitions, has_fortran, texts);
        let mut alias_of: HashMap<Text, Text> = HashMap::default();
        for (&alias, &symbol) in &aliases {
            alias_of
                .entry(symbol)
                .and_modify(|known| *known = std::cmp::min_by_key(*known, alias, |&text| &texts[text]))
                .or_insert(alias);
        }
        spellings.values_mut().for_each(|symbol| *symbol = aliases.get(symbol).copied().unwrap_or(*symbol));
        let mut definitions: Vec<(Text, Vec<Location>)> =
            definitions.into_iter().filter(|(symbol, _)| !aliases.contains_key(symbol)).collect();
        definitions.par_sort_unstable_by(|a, b| texts[a.0].cmp(&texts[b.0]));

        let (mut all, mut by_symbol) = (Vec::new(), vec![0..0; texts.count()]);
        for (symbol, mut locations) in definitions {
            locations.sort_unstable();
            locations.dedup_by_key(|location| location.file);
            let start = all.len() as u32;
            let undefined = (locations.len() != 1).then_some(Location::NONE);
            let function = |at: Location| Function {
                symbol,
                alias: alias_of.get(&symbol).copied(),
                definition: at.whole_line(),
                is_placed_by_code: false,
                name: OnceLock::new(),
            };
            all.extend(undefined.into_iter().chain(locations).map(function));
            by_symbol[symbol.index()] = start..all.len() as u32;
        }
        for (spelling, symbol) in spellings {
            by_symbol[spelling.index()] = by_symbol[symbol.index()].clone();
        }
        let mut functions = Self { all, by_symbol, by_definition: Vec::new(), definitions: Vec::new() };
        functions.sort_by_definition();
        functions
    }

    /// Adds functions that no record names, and gives places to those that the records name once and never place.
    pub(super) fn add(&mut self, new: impl Iterator<Item = (Text, Location)>, places: &[(FunctionId, Location)]) {
        for &(id, definition) in places {
            let function = &mut self.all[id.index()];
            if !function.definition.has_line() && self.by_symbol[function.symbol.index()].len() == 1 {
                (function.definition, function.is_placed_by_code) = (definition.whole_line(), true);
            }
        }
        for (symbol, definition) in new {
            let name = OnceLock::new();
            self.all.push(Function { symbol, alias: None, definition, is_placed_by_code: false, name });
        }
        self.sort_by_definition();
    }

    fn sort_by_definition(&mut self) {
        let definition = |id: &FunctionId| self.all[id.index()].definition;
        self.by_definition = self.ids().filter(|id| definition(id).has_line()).collect();
        self.by_definition.par_sort_unstable_by_key(|id| (definition(id), *id));
        self.definitions = self.by_definition.iter().map(definition).collect();
    }

    pub fn all(&self) -> &[Function] {
        &self.all
    }

    pub fn ids(&self) -> impl Iterator<Item = FunctionId> + use<> {
        (0..self.all.len() as u32).map(FunctionId)
    }

    pub fn par_ids(&self) -> impl IndexedParallelIterator<Item = FunctionId> + use<> {
        (0..self.all.len() as u32).into_par_iter().map(FunctionId)
    }

    /// Every function called `symbol`.
    pub fn named(&self, symbol: Text) -> impl ExactSizeIterator<Item = FunctionId> + use<> {
        self.by_symbol[symbol.index()].clone().map(FunctionId)
    }

    /// The function called `symbol`. Among several, the one defined in the first of `files` that has one.
    #[inline]
    pub fn resolve(&self, symbol: Text, files: &[FileId]) -> Option<FunctionId> {
        let range = self.by_symbol.get(symbol.index())?;
        let namesakes = &self.all[range.start as usize..range.end as usize];
        if namesakes.len() <= 1 {
            return (namesakes.len() == 1).then_some(FunctionId(range.start));
        }
        let defined_in = |file: &FileId| namesakes.binary_search_by_key(file, |function| function.definition.file).ok();
        let offset = files.iter().filter(|file| **file != FileId::NONE).find_map(defined_in);
        Some(FunctionId(range.start + offset.unwrap_or(0) as u32))
    }

    /// The functions defined on one line: several where a template has several instances.
    pub fn defined_at(&self, line: Location) -> &[FunctionId] {
        self.defined_between(line, line)
    }

    /// The functions defined from line `first` to line `last`, in that order.
    pub fn defined_between(&self, first: Location, last: Location) -> &[FunctionId] {
        let start = self.definitions.partition_point(|&definition| definition < first.whole_line());
        let count = self.definitions[start..].partition_point(|&definition| definition <= last.whole_line());
        &self.by_definition[start..start + count]
    }
}

/// From each name without a body to the one that it stands for: another form of a constructor or destructor, or the
/// one Fortran procedure of that name. gfortran's records call a procedure of another file by its bare name.
fn aliases(
    bodies: HashSet<Text>,
    all: &HashMap<Text, Vec<Location>>,
    has_fortran: bool,
    texts: &Texts,
) -> HashMap<Text, Text> {
    let procedures =
        bodies.iter().filter(|_| has_fortran).filter_map(|&body| Some((symbols::name_in_fortran(&texts[body])?, body)));
    let procedures = procedures.into_group_map();
    let find = |form: &str| texts.find(form).filter(|form| bodies.contains(form));
    let alias = |(&symbol, _): (&Text, _)| {
        let procedure = || procedures.get(&texts[symbol])?.iter().copied().exactly_one().ok();
        Some((symbol, symbols::find_base_object_form(&texts[symbol], find).or_else(procedure)?))
    };
    all.par_iter().filter(|(symbol, _)| !bodies.contains(symbol)).filter_map(alias).collect()
}

impl Index {
    /// Demangled on first use.
    pub fn name(&self, function: FunctionId) -> &Name {
        self[function].name.get_or_init(|| Name::new(symbols::demangle(self.symbol(function))))
    }

    /// Among namesakes, the one defined in `file`.
    pub fn function_called(&self, symbol: &str, file: FileId) -> Option<FunctionId> {
        self.functions.resolve(self.texts.find(symbol)?, &[file])
    }

    /// Demangles on all threads now, so that later no thread waits for a name that another is working out.
    pub fn demangle_all(&self, cache: &Cache) {
        // Runs end where their symbols say, so a new function changes one run and not all that follow.
        let goes_on =
            |last: &Function, _: &Function| !xxh3_64(self[last.symbol].as_bytes()).is_multiple_of(NAMES_PER_RUN);
        let runs: Vec<&[Function]> = self.functions.all.chunk_by(goes_on).collect();
        runs.into_par_iter().with_max_len(1).for_each(|run| {
            let symbols: Vec<&str> = run.iter().map(|function| &self[function.symbol]).collect();
            let demangle = || symbols.iter().map(|symbol| Name::new(symbols::demangle(symbol))).collect();
            let names: Vec<Name> = cache.value(&symbols, demangle);
            for (function, name) in run.iter().zip(names) {
                function.name.get_or_init(|| name);
            }
        });
    }

    /// Names every function by a program of the user's. After an error the built-in demangling stands.
    pub fn demangle_with(&self, command: &str) -> Result<()> {
        let is_one_line = |id: &FunctionId| !self.symbol(*id).is_empty() && !self.symbol(*id).contains(['\n', '\r']);
        let ids: Vec<FunctionId> = self.functions.ids().filter(is_one_line).collect();
        let names = symbols::demangle_with(command, &ids.iter().map(|&id| self.symbol(id)).collect::<Vec<_>>())?;
        for (id, name) in ids.into_iter().zip(names) {
            self[id].name.get_or_init(|| Name::new(name));
        }
        Ok(())
    }
}
