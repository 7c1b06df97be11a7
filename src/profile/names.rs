//! Matches the files and symbols of debug information to those of the records.

use std::path::Path;

use foldhash::HashMap;

use crate::index::Index;
use crate::model::{FileId, FunctionId};
use crate::sources::{last_part, normalize, portable_name};
use crate::symbols::{canonical_symbol, find_base_object_form};

pub struct Names<'a> {
    pub index: &'a Index,
    by_disk_path: HashMap<&'a Path, FileId>,
    by_last_part: HashMap<&'a str, Vec<(String, FileId)>>,
}

impl<'a> Names<'a> {
    pub fn of(index: &'a Index) -> Self {
        let (mut by_disk_path, mut by_last_part) = (HashMap::default(), HashMap::<_, Vec<_>>::default());
        for (id, file) in index.file_ids().zip(index.files()).skip(1) {
            by_disk_path.extend(file.disk_path.as_deref().map(|path| (path, id)));
            by_last_part.entry(last_part(&file.name)).or_default().push((portable_name(&file.name), id));
        }
        Self { index, by_disk_path, by_last_part }
    }

    /// The same file on disk; or, for a program built elsewhere, the one file whose name ends the same way.
    pub fn file(&self, path: &str) -> Option<FileId> {
        let on_disk = dunce::canonicalize(path).ok();
        if let Some(&id) = on_disk.as_deref().and_then(|path| self.by_disk_path.get(path)) {
            return Some(id);
        }
        let name = portable_name(&normalize(path));
        let name = name.trim_start_matches("../");
        let ends_with = |long: &str, short: &str| {
            long.strip_suffix(short).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        let candidates = self.by_last_part.get(last_part(name))?;
        // A dependency's `src/lib.rs` is not the project's.
        let is_dependency = name.starts_with('[');
        let tails =
            candidates.iter().filter(|(known, _)| if is_dependency { known == name } else { ends_with(name, known) });
        tails.max_by_key(|(known, _)| known.len()).map(|(_, id)| *id).or_else(|| {
            let mut longer = candidates.iter().filter(|(known, _)| ends_with(known, name));
            longer.next().filter(|_| longer.next().is_none()).map(|(_, id)| *id)
        })
    }

    pub fn function(&self, symbol: &str, file: FileId) -> Option<FunctionId> {
        let symbol = canonical_symbol(symbol);
        let find = |symbol: &str| self.index.function_called(symbol, file);
        // A symbol table may give a constructor's address either of its names.
        let aliased = || find_base_object_form(symbol, find);
        // A part that was split off, such as `f.cold`, belongs to `f`.
        find(symbol).or_else(aliased).or_else(|| find(symbol.split_once('.')?.0))
    }
}
