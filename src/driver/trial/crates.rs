//! A generic or `#[inline]` function becomes code in the crate that calls it. To try an edit to one, its own crate
//! is compiled first, and then each crate on the way to the caller's.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::units::Unit;
use crate::sources::CompileCommand;

/// The crates that `unit` needs and that an edit to `file` changes, each after those that it needs.
pub fn changed_below<'a>(unit: &Unit, file: &Path, all: &'a [Unit]) -> Vec<&'a Unit> {
    let by_library = all.iter().filter_map(|unit| Some((library_name(&unit.object)?, unit))).collect();
    let mut search = Search { file, by_library, known: HashMap::default(), changed: Vec::new() };
    search.visit_dependencies(unit);
    search.changed
}

struct Search<'a, 'b> {
    file: &'b Path,
    by_library: HashMap<&'a str, &'a Unit>,
    /// Whether each library that was visited is changed.
    known: HashMap<&'a str, bool>,
    changed: Vec<&'a Unit>,
}

impl Search<'_, '_> {
    /// Returns whether any is changed.
    fn visit_dependencies(&mut self, unit: &Unit) -> bool {
        let mut is_any_changed = false;
        for pair in unit.command.words.windows(2).filter(|pair| pair[0] == "--extern") {
            let name = pair[1].split_once('=').and_then(|(_, path)| library_name(Path::new(path)));
            let Some((&name, &library)) = name.and_then(|name| self.by_library.get_key_value(name)) else { continue };
            if !self.known.contains_key(name) {
                self.known.insert(name, false);
                if self.visit_dependencies(library) || library.ways_to(self.file).next().is_some() {
                    self.known.insert(name, true);
                    self.changed.push(library);
                }
            }
            is_any_changed |= self.known[name];
        }
        is_any_changed
    }
}

/// `libname-hash`, which the `.rlib` and the `.rmeta` share.
fn library_name(path: &Path) -> Option<&str> {
    path.file_stem()?.to_str()
}

/// Makes `command` use the libraries that were compiled again, in place of the build's own.
pub fn use_libraries(command: &mut CompileCommand, libraries: &[PathBuf]) {
    for library in libraries {
        for word in &mut command.words {
            if let Some((name, path)) = word.split_once('=')
                && library_name(Path::new(path)) == library_name(library)
            {
                *word = format!("{name}={}", library.display());
            }
        }
        // rustc finds what a dependency needs by its hash, in any of these folders.
        command.words.extend(library.parent().map(|folder| format!("-Ldependency={}", folder.display())));
    }
}
