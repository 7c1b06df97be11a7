//! Everything that is printed: text for people, and JSON Lines, CSV and YAML for programs.

pub mod asm;
pub mod changes;
pub mod doubts;
pub mod explain;
pub mod failures;
pub mod findings;
pub mod hot;
pub mod inline;
pub mod measured;
pub mod raw_diff;
pub mod remarks;
pub mod stats;
mod table;
pub mod trials;
mod yaml;

use std::io::{self, Write};

use rayon::prelude::*;
use serde::Serialize;

use crate::index::Index;
use crate::model::Location;
use crate::support::wording::one_line;

/// The three fields that give a location in JSON.
#[derive(Default, Serialize)]
pub struct LocationJson<'a> {
    file: Option<&'a str>,
    line: Option<u32>,
    column: Option<u32>,
}

impl<'a> LocationJson<'a> {
    pub fn of(index: &'a Index, location: Location) -> Self {
        let file = index.file_name(location);
        Self { file, line: file.map(|_| location.line), column: file.map(|_| location.column) }
    }
}

/// `file:line:column`, as editors and terminals link it.
pub fn place_text(index: &Index, location: Location) -> String {
    if !location.has_file() {
        return "<no location>".to_owned();
    }
    one_line(&format!("{}:{}:{}", index[location.file].shown_name(), location.line, location.column)).into_owned()
}

pub fn json_line(out: &mut (impl Write + ?Sized), value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

/// Spells `items` on all threads and writes them in order, a window at a time.
fn in_parallel<T: Sync>(
    items: &[T],
    out: &mut dyn Write,
    spell: impl Fn(&T, &mut Vec<u8>) -> io::Result<()> + Sync,
) -> io::Result<()> {
    const ITEMS_PER_TASK: usize = 512;
    // Enough to keep every thread busy, while the text that waits to be written stays small.
    const TASKS_PER_THREAD: usize = 8;
    for window in items.chunks(ITEMS_PER_TASK * TASKS_PER_THREAD * rayon::current_num_threads()) {
        let spell_all = |items: &[T]| {
            let mut bytes = Vec::new();
            items.iter().try_for_each(|item| spell(item, &mut bytes)).map(|()| bytes)
        };
        let pieces: Vec<Vec<u8>> = window.par_chunks(ITEMS_PER_TASK).map(spell_all).collect::<io::Result<_>>()?;
        pieces.iter().try_for_each(|bytes| out.write_all(bytes))?;
    }
    Ok(())
}
