//! The index while it can still change: the records are linked, and the machine code and the files' names are not.

use std::ops::Deref;

use anyhow::Result;
use rayon::prelude::*;

use super::Index;
use crate::model::{Frame, FunctionId, Location};
use crate::sources::{BuildOutputs, Locator, Owner, PublishOptions, SourceFile, short_names};

pub struct OpenIndex(pub(super) Index);

/// What only the machine code names. Its files and functions get the next free ids, in order.
#[derive(Default)]
pub struct Additions {
    pub files: Vec<SourceFile>,
    /// Each symbol with its definition.
    pub functions: Vec<(String, Location)>,
    /// GCC's records do not say where a function is defined, unless it takes part in a call that could be inlined.
    pub definitions: Vec<(FunctionId, Location)>,
    /// Places that are known to be in the text of their function.
    pub places: Vec<Frame>,
}

impl Deref for OpenIndex {
    type Target = Index;

    fn deref(&self) -> &Index {
        &self.0
    }
}

impl OpenIndex {
    pub fn add(&mut self, Additions { files, functions, definitions, places }: Additions) {
        let index = &mut self.0;
        index.files.extend(files);
        let functions = functions.into_iter().map(|(symbol, definition)| (index.texts.intern(&symbol), definition));
        index.functions.add(functions, &definitions);
        index.tree.bodies = index.tree.bodies.with_more(index, places);
    }

    /// Settles which files a report may show, and under what names.
    pub fn settle_privacy(
        &mut self,
        options: &PublishOptions,
        locator: &Locator,
        outputs: &BuildOutputs,
    ) -> Result<()> {
        options.apply(&mut self.0.files, locator, outputs)
    }

    /// For the files that were located before the locator knew the toolchain's.
    pub fn mark_system_files(&mut self, locator: &Locator) {
        let files = self.0.files.par_iter_mut().filter(|file| locator.system.holds(file, locator.roots()));
        files.for_each(|file| file.owner = Owner::System);
    }

    pub fn mark_edited(&mut self, is_edited: impl Fn(&SourceFile) -> bool + Sync) {
        self.0.files.par_iter_mut().for_each(|file| file.is_edited = is_edited(file));
    }

    pub fn freeze(self) -> Index {
        Index { short_file_names: short_names(&self.0.files), ..self.0 }
    }
}
