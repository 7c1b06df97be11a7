//! Joins the lines and function names that Valgrind looked up itself to those of the records.

use std::cell::OnceCell;

use foldhash::HashMap;
use rayon::prelude::*;

use super::attribute::Tally;
use crate::index::Names;
use crate::model::{FileId, FunctionId, Location};
use crate::program::recording::{ProfiledObject, Recording, SourcePlace};
use crate::support::symbols::{bare_name, base_symbol, demangle};

/// The tally uses the first function of a name, and asks only whether there is another.
const MOST_NAMESAKES: usize = 2;

pub struct Lines<'a> {
    recording: &'a Recording,
    names: &'a Names<'a>,
    files: HashMap<usize, Option<FileId>>,
    /// By name and file. Instances of a Rust generic have the same name, so there may be several.
    functions: HashMap<(usize, usize), Vec<FunctionId>>,
    /// By whole name, and by bare name for where Valgrind's demangler and ours spell a type differently.
    by_name: OnceCell<[HashMap<String, Vec<FunctionId>>; 2]>,
}

impl<'a> Lines<'a> {
    pub fn new(recording: &'a Recording, names: &'a Names<'a>) -> Self {
        Self { recording, names, files: HashMap::default(), functions: HashMap::default(), by_name: OnceCell::new() }
    }

    /// Whether the object's lines are known, and none is in a file that has records.
    pub fn are_all_foreign(&mut self, object: &ProfiledObject) -> bool {
        object.lines.keys().any(|place| place.line > 0) && !self.has_recorded_file(object)
    }

    /// Returns whether any of the object's lines is in a file that has records. Otherwise it adds nothing.
    pub fn tally(&mut self, object: &ProfiledObject, tally: &mut Tally) -> bool {
        if !self.has_recorded_file(object) {
            return false;
        }
        let index = self.names.index;
        for (place, hits) in &object.lines {
            let location = self.file(place.file).map(|file| Location { file, line: place.line, column: 0 });
            tally.add_line_in(location, self.functions(place), *hits, index);
        }
        true
    }

    fn has_recorded_file(&mut self, object: &ProfiledObject) -> bool {
        object.lines.keys().any(|place| self.file(place.file).is_some())
    }

    fn file(&mut self, name: usize) -> Option<FileId> {
        *self.files.entry(name).or_insert_with(|| self.names.file(&self.recording.names[name]))
    }

    fn functions(&mut self, place: &SourcePlace) -> &[FunctionId] {
        let key = (place.function, place.function_file);
        if !self.functions.contains_key(&key) {
            let file = self.file(place.function_file).unwrap_or(FileId::NONE);
            let name = self.recording.names[place.function].as_str();
            // Callgrind adds `'2` for a recursive call, and `'caller` with `--separate-callers`.
            let plain = name.split('\'').next().unwrap_or(name);
            let found = self.functions_named(name, file).or_else(|| self.functions_named(plain, file));
            self.functions.insert(key, found.unwrap_or_default());
        }
        &self.functions[&key]
    }

    fn functions_named(&self, name: &str, file: FileId) -> Option<Vec<FunctionId>> {
        let index = self.names.index;
        let is_symbol = !name.contains([' ', ':', '(']);
        if let Some(function) = self.names.function(name, file).filter(|_| is_symbol) {
            return Some(vec![function]);
        }
        let by_name = self.by_name.get_or_init(|| {
            let keys: Vec<_> =
                index.functions().par_ids().map(|id| keys_of(&demangle(base_symbol(index.symbol(id))))).collect();
            let mut maps: [HashMap<String, Vec<FunctionId>>; 2] = Default::default();
            for (id, keys) in index.functions().ids().zip(keys) {
                maps.iter_mut().zip(keys).for_each(|(map, key)| map.entry(key).or_default().push(id));
            }
            maps
        });
        let [whole, bare] = keys_of(name.split(" [clone ").next().unwrap_or(name));
        let is_here = |id: &FunctionId| index[*id].definition.file == file;
        if let Some(namesakes) = by_name[0].get(&whole) {
            let here: Vec<FunctionId> = namesakes.iter().copied().filter(is_here).take(MOST_NAMESAKES).collect();
            return Some(if here.is_empty() { namesakes.iter().copied().take(MOST_NAMESAKES).collect() } else { here });
        }
        // Another overload or instance may have the same bare name, so only a sole one will do.
        by_name[1].get(&bare).filter(|namesakes| namesakes.len() == 1 && is_here(&namesakes[0])).cloned()
    }
}

fn keys_of(name: &str) -> [String; 2] {
    [name.replace(' ', ""), bare_name(name).replace(' ', "")]
}
