//! The folders that builds write to, and what those tell of their sources.

use std::fs;
use std::path::{Path, PathBuf};

pub const BUILD_FILES: &[&str] =
    &["Makefile", "makefile", "GNUmakefile", "Makefile.in", "CMakeLists.txt", "meson.build", "Cargo.toml"];

/// Whether CMake or Meson has configured a build in `folder`.
pub fn is_build_folder(folder: &Path) -> bool {
    ["CMakeCache.txt", "meson-info"].iter().any(|name| folder.join(name).exists())
}

/// Whether a build tool has left its mark on `folder`, and that is not also the top of the sources.
pub fn is_marked_as_output(folder: &Path) -> bool {
    // Cargo leaves out its tag if the folder was there before, but each profile's folder has fingerprints.
    const MARKS: &[&str] = &["CACHEDIR.TAG", ".fingerprint", "config.status", "args.gn"];
    const OF_SOURCES: &[&str] = &["CMakeLists.txt", "configure", "Cargo.toml"];
    let has_any = |names: &[&str]| names.iter().any(|name| folder.join(name).exists());
    folder.ends_with(".optlens") || (is_build_folder(folder) || has_any(MARKS)) && !has_any(OF_SOURCES)
}

/// Whether `folder` has a build file that no tool generated.
pub fn has_build_file(folder: &Path) -> bool {
    BUILD_FILES.iter().any(|name| folder.join(name).exists()) && !is_marked_as_output(folder)
}

/// The source folder that CMake or Meson noted in a build folder.
pub fn declared_sources(folder: &Path) -> Option<PathBuf> {
    let of_cmake = || {
        let cache = fs::read(folder.join("CMakeCache.txt")).ok()?;
        let cache = String::from_utf8_lossy(&cache);
        cache.lines().find_map(|line| line.strip_prefix("CMAKE_HOME_DIRECTORY:INTERNAL=")).map(PathBuf::from)
    };
    let of_meson = || {
        let info = fs::read(folder.join("meson-info/meson-info.json")).ok()?;
        serde_json::from_slice::<serde_json::Value>(&info).ok()?["directories"]["source"].as_str().map(PathBuf::from)
    };
    dunce::canonicalize(of_cmake().or_else(of_meson)?).ok()
}

/// The top of the tree that a unit's object or record was written to: `obj` for `obj/net/a.o` from `src/net/a.c`.
/// All units that are built beside their sources have the same one, the root of the file system.
pub fn output_folder<'a>(output: &'a Path, source: &Path) -> &'a Path {
    let folders = || output.ancestors().skip(1);
    let parting = || {
        let mut pairs = folders().zip(source.ancestors().skip(1));
        pairs.find(|(ours, theirs)| ours.file_name() != theirs.file_name()).map(|(ours, _)| ours)
    };
    folders().find(|folder| is_build_folder(folder)).or_else(parting).or(folders().last()).unwrap_or(output)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tree_of_objects_has_one_top() {
        for (object, source, top) in [
            ("/p/old/b.o", "/p/b.c", "/p/old"),
            ("/p/old/src/net/b.o", "/p/src/net/b.c", "/p/old"),
            ("/p/obj/net/a.o", "/p/src/net/a.c", "/p/obj"),
            ("/p/net/a.o", "/p/net/a.c", "/"),
        ] {
            assert_eq!(output_folder(Path::new(object), Path::new(source)), Path::new(top));
        }
    }
}
