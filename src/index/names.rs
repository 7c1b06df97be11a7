//! Matches the files and symbols of debug information to those of the records.

use std::path::Path;

use foldhash::HashMap;
use itertools::Itertools;

use crate::index::Index;
use crate::model::{FileId, FunctionId};
use crate::sources::{Language, Owner, normalize, outside_mirror, portable_name};
use crate::support::symbols::{canonical_symbol, find_base_object_form, name_in_fortran};

pub struct Names<'a> {
    pub index: &'a Index,
    by_disk_path: HashMap<&'a Path, FileId>,
    /// Each file's portable name, spelled backwards. In this order, names that end alike lie together.
    backwards: Vec<(Vec<u8>, FileId)>,
}

/// Of a deeper path, only so many last parts are tried as a file's name.
const MOST_PARTS: usize = 64;

impl<'a> Names<'a> {
    pub fn of(index: &'a Index) -> Self {
        let (mut by_disk_path, mut backwards) = (HashMap::default(), Vec::new());
        for (id, file) in index.file_ids().zip(index.files()).skip(1) {
            by_disk_path.extend(file.disk_path.as_deref().map(|path| (path, id)));
            backwards.push((portable_name(&file.name).bytes().rev().collect(), id));
        }
        backwards.sort_unstable();
        Self { index, by_disk_path, backwards }
    }

    /// The same file on disk; or, for a program built elsewhere, the one file whose name ends the same way.
    pub fn file(&self, path: &str) -> Option<FileId> {
        let on_disk = dunce::canonicalize(path).or_else(|_| dunce::canonicalize(&*outside_mirror(path))).ok();
        if let Some(id) = on_disk.as_deref().and_then(|path| self.file_at(path)) {
            return Some(id);
        }
        let name = comparable_name(path);
        // A library's file that is at hand, or one of Rust's own, is not the project's, though it may be named alike.
        let is_library = Owner::of(path, false) != Owner::Project && (on_disk.is_some() || path.starts_with("/rust"));
        let may_be = |id: &FileId| !is_library || self.index[*id].is_external();
        // Nor is a dependency's `src/lib.rs`.
        let parts = if name.starts_with('[') { 0 } else { MOST_PARTS };
        let mut tails: Vec<&str> = name.rmatch_indices('/').take(parts).map(|(at, _)| &name[at + 1..]).collect();
        tails.push(&name);
        let with_name = |tail: &&str| {
            let same = self.ending_with(tail).take_while(|(known, _)| known.len() == tail.len());
            same.map(|(_, id)| *id).filter(may_be).last()
        };
        tails
            .iter()
            .rev()
            .find_map(with_name)
            .or_else(|| self.ending_with(&format!("/{name}")).map(|(_, id)| *id).filter(may_be).exactly_one().ok())
    }

    /// `path` has its links resolved.
    pub fn file_at(&self, path: &Path) -> Option<FileId> {
        self.by_disk_path.get(path).copied()
    }

    /// Whether `path` is the end of several files' names.
    pub fn is_ambiguous(&self, path: &str) -> bool {
        self.ending_with(&format!("/{}", comparable_name(path))).nth(1).is_some()
    }

    /// A name that equals `end` comes first.
    fn ending_with(&self, end: &str) -> impl Iterator<Item = &(Vec<u8>, FileId)> + use<'_> {
        let start: Vec<u8> = end.bytes().rev().collect();
        let first = self.backwards.partition_point(|(known, _)| *known < start);
        self.backwards[first..].iter().take_while(move |(known, _)| known.starts_with(&start))
    }

    /// A clone, or a part that was split off such as `f.cold`, is taken for `f` unless the records name it.
    pub fn function(&self, symbol: &str, file: FileId) -> Option<FunctionId> {
        self.exact_function(symbol, file).or_else(|| self.exact_function(symbol.split_once('.')?.0, file))
    }

    pub fn exact_function(&self, symbol: &str, file: FileId) -> Option<FunctionId> {
        let symbol = canonical_symbol(symbol);
        let find = |symbol: &str| self.index.function_called(symbol, file);
        // A symbol table may give a constructor's address either of its names.
        let by_form = || find_base_object_form(symbol, find);
        // gfortran's records have no symbol for a procedure that they name only in messages.
        let is_of_file = |id: &FunctionId| [file, FileId::NONE].contains(&self.index[*id].definition.file);
        let bare_name = name_in_fortran(symbol).filter(|_| self.index[file].language == Language::Fortran);
        find(symbol).or_else(by_form).or_else(|| find(bare_name?).filter(is_of_file))
    }
}

fn comparable_name(path: &str) -> String {
    portable_name(&normalize(path)).trim_start_matches("../").to_owned()
}
