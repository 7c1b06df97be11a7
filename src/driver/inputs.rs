//! The files that a unit is compiled from.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use itertools::Itertools;

use super::recompile::Recompile;
use crate::sources::{CompileCommand, Language, outside_mirror};
use crate::support::file_state::modified;
use crate::workspace::Stamp;

/// The files that `command` reads, as the preprocessor lists them. Without its answer, only those that `command` names.
pub fn of(command: &CompileCommand) -> Vec<PathBuf> {
    let headers = || {
        let scratch = tempfile::tempdir().ok()?;
        let folder = dunce::canonicalize(scratch.path()).ok()?;
        let rules = folder.join("unit.d");
        Recompile { command, extra_flags: &["-M", "-MF", rules.to_str()?], object: &folder.join("unit.o") }
            .run()
            .ok()?;
        Some(in_rules(&outside_mirror(&fs::read_to_string(rules).ok()?), &command.folder))
    };
    let is_c = matches!(Language::of(&command.source), Language::C | Language::Cpp) && !command.is_clang_cl();
    let named = command.words.iter().filter_map(|word| word.strip_prefix('@')).chain([&*command.source]);
    let files = named.map(|name| command.folder.join(name)).chain(is_c.then(headers).flatten().into_iter().flatten());
    files.filter(|path| !path.starts_with("/usr/include") && !path.starts_with("/usr/lib")).unique().collect()
}

/// What the first of a compiler's make rules depends on. `folder` is where it ran.
pub fn in_rules(rules: &str, folder: &Path) -> Vec<PathBuf> {
    let rules = rules.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    let (_, files) = rules.lines().next().and_then(|rule| rule.split_once(": ")).unwrap_or_default();
    files.split_whitespace().map(|word| folder.join(word.replace('\0', " "))).collect()
}

/// A file that was saved after the compiler `started` gets an unknown stamp, since either text may have been read.
pub fn stamps(files: &[PathBuf], started: SystemTime) -> Vec<Stamp> {
    let stamp = |path: &PathBuf| {
        let stamp = Stamp::of(path)?;
        let was_saved = modified(path).is_some_and(|saved| started < saved && saved <= SystemTime::now());
        Some(if was_saved { Stamp::unknown(path) } else { stamp })
    };
    files.iter().filter_map(stamp).collect()
}
