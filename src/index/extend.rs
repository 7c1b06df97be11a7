//! The last steps of linking: the files and functions that only the machine code names, and what may be published.

use anyhow::Result;

use super::Index;
use crate::model::{FileId, FunctionId, Location};
use crate::sources::{BuildOutputs, Locator, PublishOptions, SourceFile, short_names};

impl Index {
    /// The id that the first added file, and the first added function, will get.
    pub fn next_ids(&self) -> (FileId, FunctionId) {
        (FileId(self.files.len() as u32), FunctionId(self.functions.all().len() as u32))
    }

    /// They go after those of the records, whose ids stay as they are. A function is a symbol and a definition.
    pub fn extended(mut self, files: Vec<SourceFile>, functions: Vec<(String, Location)>) -> Self {
        self.files.extend(files);
        self.short_file_names = short_names(&self.files);
        for (symbol, definition) in functions {
            self.functions.push(self.texts.intern(&symbol), definition);
        }
        self
    }

    /// Settles which files a report may show, and under what names.
    pub fn with_privacy(mut self, options: &PublishOptions, locator: &Locator, outputs: &BuildOutputs) -> Result<Self> {
        options.apply(&mut self.files, locator, outputs)?;
        self.short_file_names = short_names(&self.files);
        Ok(self)
    }

    /// GCC's records do not say where a function is defined unless it makes or takes part in an inlinable call.
    pub fn with_definitions(mut self, definitions: Vec<(FunctionId, Location)>) -> Self {
        for (function, definition) in definitions {
            self.functions.define(function, definition.whole_line());
        }
        self
    }
}
