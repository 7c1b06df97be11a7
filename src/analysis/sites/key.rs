//! What makes a site the same one in another build: never its line, cost, hotness or wording.

use std::sync::OnceLock;

use foldhash::HashMap;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::Subject;
use crate::index::Index;
use crate::model::{FileId, FunctionId, Location};
use crate::sources::{last_part, portable_name};
use crate::support::symbols::{bare_name, is_local_function, stable_symbol};

/// A function as it is written. Overloads, clones and the instances of a template share one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct WrittenFunctionKey {
    pub file: u64,
    pub name: u64,
}

#[derive(Debug, Clone, Copy)]
pub struct SiteKey {
    /// The function that the site is written in.
    pub function: WrittenFunctionKey,
    /// Made of the last part of the file's name, the function's name, the subject, and how many like sites stand above
    /// it there. It is the same in any checkout, and under any `--source-dir`. Users store it.
    pub id: u64,
}

impl SiteKey {
    /// The id as users see it: its upper 48 bits.
    pub fn id_text(&self) -> String {
        format!("{:012x}", self.id >> 16)
    }
}

/// The hashes that keys are made of.
pub struct NameHashes {
    files: Vec<u64>,
    functions: Vec<OnceLock<u64>>,
}

impl NameHashes {
    pub fn of(index: &Index) -> Self {
        Self {
            files: index.files().iter().map(|file| xxh3_64(portable_name(&file.name).as_bytes())).collect(),
            functions: index.functions().ids().map(|_| OnceLock::new()).collect(),
        }
    }

    /// The key of `function` for what is written in `file`.
    pub fn key(&self, index: &Index, file: FileId, function: Option<FunctionId>) -> WrittenFunctionKey {
        let name = |function: FunctionId| {
            *self.functions[function.index()].get_or_init(|| {
                // A lambda's name has the types of its surroundings, so its first instance stands for all.
                let first = index.functions().defined_at(index[function].definition).first().copied();
                written_name(index, first.filter(|_| is_local_function(index.symbol(function))).unwrap_or(function))
            })
        };
        WrittenFunctionKey { file: self.files[file.index()], name: function.map_or(0, name) }
    }
}

/// What a site's key is made from.
pub struct KeyParts {
    pub subject: Subject,
    pub place: Location,
    pub written_in: Option<FunctionId>,
    /// The function that is called at `place`, where the site is in that one's code.
    pub brought_by: Option<FunctionId>,
    pub is_echo: bool,
}

pub fn keys(index: &Index, names: &NameHashes, sites: &[KeyParts]) -> Vec<SiteKey> {
    let name = |function: FunctionId| names.key(index, FileId::NONE, Some(function)).name;
    // Rust's `for` is the user's own loop, though it calls `next`.
    let is_called = |function: &FunctionId| !bare_name(index.name(*function).full()).ends_with("::next");
    let series = |&KeyParts { subject, place, written_in, brought_by, is_echo }: &KeyParts| {
        let (function, file) = (names.key(index, place.file, written_in), last_part(&index[place.file].name));
        let subject = match subject {
            Subject::Call(callee) => name(callee),
            // A callee's loops come and go with inlining, which must not renumber the function's own.
            Subject::Loop => xxh3_64(b"loop") ^ brought_by.filter(is_called).map_or(0, name),
            Subject::Check(kind) => xxh3_64(kind.as_str().as_bytes()),
            Subject::Pragma => xxh3_64(b"pragma"),
            other => xxh3_64(other.topic().as_str().as_bytes()),
        };
        SiteKey { function, id: hash([xxh3_64(file.as_bytes()), function.name, subject, is_echo.into()]) }
    };
    let mut keys: Vec<SiteKey> = sites.par_iter().map(series).collect();
    let mut in_order: Vec<usize> = (0..sites.len()).collect();
    in_order.par_sort_by_key(|&number| sites[number].place);
    let mut counts: HashMap<u64, u64> = HashMap::default();
    for number in in_order {
        let count = counts.entry(keys[number].id).or_default();
        keys[number].id = hash([keys[number].id, *count]);
        *count += 1;
    }
    keys
}

/// A number for one instance of a function that lasts from build to build, whatever suffix or hash its symbol gets.
/// Links have it, so this recipe must not change.
pub fn stable_number(index: &Index, function: FunctionId) -> u64 {
    let file = portable_name(&index[index[function].recorded_definition().file].name);
    hash([xxh3_64(stable_symbol(index.symbol(function)).as_bytes()), xxh3_64(file.as_bytes())])
}

fn hash<const N: usize>(numbers: [u64; N]) -> u64 {
    xxh3_64(numbers.map(u64::to_le_bytes).as_flattened())
}

/// The name without template arguments, and without the numbers that compilers give closures.
fn written_name(index: &Index, function: FunctionId) -> u64 {
    let name = bare_name(index.name(function).full());
    let mut is_serial = false;
    let mut previous = ' ';
    let keeps = |c: &char| {
        is_serial = c.is_ascii_digit() && (is_serial || previous == '#' || previous == '$');
        if *c != '_' {
            previous = *c;
        }
        !is_serial
    };
    xxh3_64(stable_symbol(&name).chars().filter(keeps).collect::<String>().as_bytes())
}
