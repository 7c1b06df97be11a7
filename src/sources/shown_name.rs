//! Files' names as people read them.

use std::path::Path;

use foldhash::HashSet;

use super::SourceFile;
use super::path::{in_cargo_cache, in_rust_library, name_within};
use crate::support::redact::below_home;

/// Names that every Rust package or module has, and so say nothing alone.
const COMMON_NAMES: &[&str] = &["mod.rs", "macros.rs"];

impl SourceFile {
    /// The name without the folder of Cargo's cache or of a Rust toolchain.
    pub fn shown_name(&self) -> &str {
        let name = &self.name;
        if self.is_external() { in_cargo_cache(name).or_else(|| in_rust_library(name)).unwrap_or(name) } else { name }
    }

    /// For the site and CI services. A terminal gets the shown name, which an editor can open.
    pub fn published_name(&self) -> &str {
        self.name_without_home.as_deref().unwrap_or_else(|| self.shown_name())
    }
}

/// Names each file under a home folder from the top of its project, or else by its last parts, as `…/acme.h`.
pub(super) fn hide_home_folders(files: &mut [SourceFile], project_tops: &[&Path]) {
    let names: Vec<&str> = files.iter().map(SourceFile::shown_name).collect();
    let ends = shortest_ends(&names.iter().map(|name| below_home(name).unwrap_or(name)).collect::<Vec<_>>());
    let mut taken: HashSet<String> = names.into_iter().map(str::to_owned).collect();
    for (file, end) in files.iter_mut().zip(ends).filter(|(file, _)| below_home(file.shown_name()).is_some()) {
        let in_project = project_tops.iter().find_map(|top| name_within(top, Path::new(&file.name)));
        file.name_without_home =
            in_project.filter(|name| taken.insert(name.clone())).or_else(|| Some(format!("…/{end}")));
    }
}

/// For each file, the shortest end of its name that tells it from the others.
pub fn short_names(files: &[SourceFile]) -> Vec<String> {
    shortest_ends(&files.iter().map(SourceFile::published_name).collect::<Vec<_>>())
}

fn shortest_ends(names: &[&str]) -> Vec<String> {
    let parts = |number: usize| names[number].rsplit('/');
    let mut order: Vec<usize> = (0..names.len()).collect();
    order.sort_by(|&a, &b| parts(a).cmp(parts(b)));
    let mut lengths = vec![1; names.len()];
    for pair in order.windows(2) {
        let shared = parts(pair[0]).zip(parts(pair[1])).take_while(|(a, b)| a == b).count();
        for &number in pair {
            lengths[number] = lengths[number].max(shared + 1);
        }
    }
    let short_name = |(number, length): (usize, usize)| {
        let is_common = parts(number).next().is_some_and(|last| COMMON_NAMES.contains(&last));
        let mut kept: Vec<&str> = parts(number).take(length.max(1 + usize::from(is_common))).collect();
        kept.reverse();
        kept.join("/")
    };
    lengths.into_iter().enumerate().map(short_name).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sources::Owner;

    #[test]
    fn namesakes_keep_the_folders_that_tell_them_apart() {
        let cached = "/h/.cargo/registry/src/index-1/fast-0.4.1/src/lib.rs";
        let names = ["library/alloc/src/vec/mod.rs", "src/a.rs", "src/lib.rs", cached];
        let file =
            |name: &str| SourceFile { name: name.to_owned(), owner: Owner::of(name, false), ..SourceFile::default() };
        assert_eq!(short_names(&names.map(file)), ["vec/mod.rs", "a.rs", "src/lib.rs", "fast-0.4.1/src/lib.rs"]);
    }
}
