//! Reads the sources for the analysis, and finds those that are not what was compiled.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use rayon::prelude::*;

use super::load::Reading;
use crate::index::{Index, OpenIndex};
use crate::model::{FileId, Location};
use crate::sources::{Language, Locator, SourceFile, SourceText, read_private_source, short_path};
use crate::support::file_state::modified;
use crate::support::warnings::Warnings;

/// A checkout writes sources and committed records moments apart, in any order.
const SAME_MOMENT: Duration = Duration::from_secs(1);
const NEWER: &str = "a source file is newer than the records, so lines may have moved";

/// By file.
pub fn texts(index: &Index, is_wanted: impl Fn(&SourceFile) -> bool + Sync) -> Vec<Option<SourceText>> {
    index.files().par_iter().map(|file| is_wanted(file).then(|| read_private_source(file).ok())?).collect()
}

/// For a saved baseline.
pub fn digests(index: &Index) -> BTreeMap<String, Option<u64>> {
    let own = index.files().par_iter().filter(|it| !it.is_external() && it.privacy.is_none() && it.disk_path.is_some());
    own.map(|file| (file.name.clone(), read_private_source(file).ok().map(|text| text.digest()))).collect()
}

/// The workspace, a saved baseline and the `checksums` in the line tables each know what was compiled. Without
/// any of them, the files that were saved after the records are held against those.
pub fn mark_edited(
    index: &mut OpenIndex,
    reading: &mut Reading,
    checksums: &BTreeSet<(String, [u8; 16])>,
    locator: &Locator,
) {
    let Reading { contents, saved, newer, .. } = reading;
    let is_known = (0..contents.files.len())
        .all(|file| contents.unit(file).is_some_and(|it| it.command.is_some() || !it.inputs.is_empty()));
    if !is_known && saved.is_empty() {
        let differs = |(path, checksum): &(String, [u8; 16])| {
            let file = Some(locator.locate_compiled(path)).filter(|file| !file.is_external())?;
            read_private_source(&file).ok()?;
            file.disk_path.filter(|path| fs::read(path).is_ok_and(|bytes| md5::compute(bytes).0 != *checksum))
        };
        contents.edited.extend(checksums.par_iter().filter_map(differs).collect::<Vec<_>>());
    }
    let digests = saved.iter().map(|(_, saved)| &saved.header.sources).filter(|it| !it.is_empty()).collect_vec();
    if !is_known && checksums.is_empty() && digests.is_empty() {
        let recorded = contents.files.iter().filter_map(|file| modified(&file.path)).max();
        let is_newer = |path: &PathBuf| recorded.is_some_and(|recorded| modified(path) > Some(recorded + SAME_MOMENT));
        for id in index.file_ids().filter(|&id| !index[id].is_external()) {
            match index[id].disk_path.clone().filter(is_newer) {
                Some(path) if has_moved(index, id) => _ = contents.edited.insert(path),
                Some(_) => newer.add(NEWER, &index[id].name, None, ""),
                None => {}
            }
        }
    }

    let edited: BTreeSet<PathBuf> = contents.edited.iter().flat_map(dunce::canonicalize).collect();
    index.mark_edited(|file| {
        let differs = |digest: &Option<u64>| read_private_source(file).is_ok_and(|text| Some(text.digest()) != *digest);
        file.disk_path.as_ref().is_some_and(|path| edited.contains(path))
            || digests.iter().filter_map(|digests| digests.get(&file.name)).any(differs)
    });
}

/// Whether a remark points where the file now has no token. In C and C++, only column 1 can do so by itself.
fn has_moved(index: &Index, file: FileId) -> bool {
    let Ok(text) = read_private_source(&index[file]) else { return false };
    let letter =
        |at: Location| text.line(at.line).and_then(|it| it[text.offset_of_column(it, at.column)?..].chars().next());
    let mut places = index.in_file(file).map(|id| index[id].location).filter(|at| at.has_line() && at.column > 1);
    matches!(index[file].language, Language::C | Language::Cpp)
        && places.any(|at| letter(at).is_none_or(char::is_whitespace))
}

impl Reading {
    pub fn edits(&self) -> Warnings {
        let mut warnings = Warnings::default();
        for path in &self.contents.edited {
            let what = if path.exists() { "was edited or added" } else { "was removed" };
            warnings.add(&format!("this file {what} after the build"), short_path(path).display(), None, "");
        }
        warnings
    }
}
