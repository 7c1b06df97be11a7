//! What makes one variant differ from the user's build.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::analysis::measured::{Measured, PLAN_PATCH};
use crate::analysis::trials::Patch;
use crate::driver::trial::edit::patch;

#[derive(Clone, Default)]
pub struct Recipe {
    /// These follow the build's own flags in each compile and link.
    pub flags: Vec<String>,
    pub edits: Vec<Patch>,
}

impl PartialEq for Recipe {
    fn eq(&self, other: &Self) -> bool {
        let edits = |recipe: &Self| recipe.edits.iter().map(|edit| edit.file.clone()).sorted().collect_vec();
        self.flags == other.flags && edits(self) == edits(other)
    }
}

impl Recipe {
    pub fn of<'a>(changes: impl IntoIterator<Item = &'a Measured> + Clone) -> Self {
        let flags = changes.clone().into_iter().flat_map(|change| options(&change.flags)).unique().flatten();
        Self {
            flags: flags.cloned().collect(),
            edits: changes.into_iter().filter_map(|change| change.patch.clone()).collect(),
        }
    }

    /// Whether the recipe has two values for one flag, or two edits at one place.
    pub fn is_at_odds(&self) -> bool {
        let with_value = self.flags.iter().filter_map(|flag| flag.split_once('='));
        let are_apart = |[one, other]: [&Patch; 2]| {
            let (first, second) = (&one.replacement.0, &other.replacement.0);
            one.source != other.source || first.end < second.start || second.end < first.start
        };
        !with_value.map(|(name, _)| name).filter(|name| *name != "-Cllvm-args").all_unique()
            || !self.edits.iter().array_combinations().all(are_apart)
    }

    /// The new text of each source that the recipe edits.
    pub fn texts(&self) -> Result<BTreeMap<PathBuf, Vec<u8>>> {
        let mut texts = BTreeMap::new();
        for (source, edits) in self.edits.iter().into_group_map_by(|edit| &edit.source) {
            let mut text = fs::read(source).with_context(|| format!("cannot read {}", source.display()))?;
            for (range, with) in edits.iter().map(|edit| &edit.replacement).sorted_by_key(|it| it.0.start).rev() {
                ensure!(range.end <= text.len(), "{} has changed meanwhile", source.display());
                text.splice(range.clone(), with.iter().copied());
            }
            texts.insert(source.clone(), text);
        }
        Ok(texts)
    }

    /// All the edits as one patch, with the bytes of its file.
    pub fn patch(&self) -> Result<Option<(Patch, Vec<u8>)>> {
        let Some(first) = self.edits.first() else { return Ok(None) };
        let holds_all = |folder: &&Path| self.edits.iter().all(|edit| edit.source.starts_with(folder));
        let folder = first.folder.ancestors().find(holds_all).unwrap_or(&first.folder).to_owned();
        let mut bytes = Vec::new();
        for (source, text) in self.texts()? {
            bytes.extend(patch::unified(&source.strip_prefix(&folder)?.to_string_lossy(), &fs::read(&source)?, &text));
        }
        let text = String::from_utf8_lossy(&bytes).into_owned();
        Ok(Some((Patch { text, file: PLAN_PATCH.to_owned(), folder, ..first.clone() }, bytes)))
    }
}

/// Each flag, with the word that belongs to it.
pub fn options(flags: &[String]) -> impl Iterator<Item = &[String]> {
    const WITH_VALUE: [&str; 8] = ["-mllvm", "-Xclang", "-Xlinker", "--param", "-include", "-C", "-D", "--cfg"];
    flags.chunk_by(|flag, _| WITH_VALUE.contains(&flag.as_str()))
}

/// The `flags` that are not for the linker alone.
pub fn for_compiles(flags: &[String]) -> Vec<String> {
    let is_for_links = |flag: &str| ["-fuse-ld", "-Wl,", "-Xlinker", "-l", "-L"].iter().any(|it| flag.starts_with(it));
    options(flags).filter(|option| !is_for_links(&option[0])).flatten().cloned().collect()
}

/// The `flags` that clang does not call unused in a link.
pub fn for_links(flags: &[String]) -> Vec<String> {
    options(flags).filter(|option| option[0] != "-mllvm").flatten().cloned().collect()
}
