//! Reads the sources for the analysis, and finds those that are not what was compiled.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use itertools::Itertools;
use rayon::prelude::*;

use super::load::Reading;
use crate::index::{Index, OpenIndex};
use crate::sources::{Locator, SourceFile, SourceText, read_private_source, short_path};
use crate::support::warnings::Warnings;

/// By file.
pub fn texts(index: &Index, is_wanted: impl Fn(&SourceFile) -> bool + Sync) -> Vec<Option<SourceText>> {
    index.files().par_iter().map(|file| is_wanted(file).then(|| read_private_source(file).ok())?).collect()
}

/// For a saved baseline.
pub fn digests(index: &Index) -> BTreeMap<String, Option<u64>> {
    let own = index.files().par_iter().filter(|it| !it.is_external() && it.privacy.is_none() && it.disk_path.is_some());
    own.map(|file| (file.name.clone(), read_private_source(file).ok().map(|text| text.digest()))).collect()
}

/// The workspace, a saved baseline and the `checksums` in the line tables each know what was compiled.
pub fn mark_edited(
    index: &mut OpenIndex,
    reading: &mut Reading,
    checksums: &BTreeSet<(String, [u8; 16])>,
    locator: &Locator,
) {
    let Reading { contents, saved, knows_sources, .. } = reading;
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
    *knows_sources = is_known || !checksums.is_empty() || !digests.is_empty();

    let edited: BTreeSet<PathBuf> = contents.edited.iter().flat_map(dunce::canonicalize).collect();
    index.mark_edited(|file| {
        let differs = |digest: &Option<u64>| read_private_source(file).is_ok_and(|text| Some(text.digest()) != *digest);
        file.disk_path.as_ref().is_some_and(|path| edited.contains(path))
            || digests.iter().filter_map(|digests| digests.get(&file.name)).any(differs)
    });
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
