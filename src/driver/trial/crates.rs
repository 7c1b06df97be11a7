//! A generic or `#[inline]` function becomes code in the crate that calls it. To try an edit to one, its own crate
//! is compiled first, and then each crate on the way to the caller's.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use pathfinding::prelude::topological_sort;

use super::units::TrialUnit;
use crate::sources::CompileCommand;

/// The crates that `unit` needs and that an edit to `file` changes, each after those that it needs.
pub fn changed_below<'a>(unit: &'a TrialUnit, file: &Path, all: &'a [TrialUnit]) -> Vec<&'a TrialUnit> {
    let by_library: HashMap<&str, usize> =
        all.iter().zip(0..).filter_map(|(it, at)| Some((library_name(&it.object)?, at))).collect();
    let needs = |unit: &TrialUnit| -> Vec<usize> {
        let named = unit.command.words.windows(2).filter(|pair| pair[0] == "--extern");
        named.filter_map(|pair| by_library.get(library_name(Path::new(pair[1].split_once('=')?.1))?)).copied().collect()
    };
    let mut changed = Vec::new();
    for at in topological_sort(&needs(unit), |&at| needs(&all[at])).unwrap_or_default().into_iter().rev() {
        if all[at].paths_to(file).next().is_some() || needs(&all[at]).iter().any(|below| changed.contains(below)) {
            changed.push(at);
        }
    }
    changed.into_iter().map(|at| &all[at]).collect()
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
