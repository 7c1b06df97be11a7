//! Paths as text. Records may come from another system, so these rules are the same on all.

use std::path::{Path, PathBuf};

pub const SOURCE_EXTENSIONS: &[&str] = &[
    "c", "h", "cc", "cp", "cpp", "cxx", "c++", "cppm", "ixx", "hh", "hpp", "hxx", "h++", "tcc", "tpp", "ipp", "inl",
    "inc", "def", "m", "mm", "cl", "clcpp", "cu", "cuh", "hip", "rs", "swift", "f", "for", "f77", "f90", "f95", "f03",
    "f08", "s", "ll", "d", "zig", "go", "jl", "ispc", "metal", "hlsl", "y", "l",
];

/// Folders that hold other people's code inside a project.
const VENDORED: &[&str] = &["vendor", "third_party", "third-party", "thirdparty", "_deps", "vcpkg_installed"];
/// Folders that hold toolchains and package managers' downloads, anywhere.
const INSTALLED: &[&str] = &[".cargo", ".rustup", ".conan", ".conan2", "Program Files", "Program Files (x86)", "SDKs"];
const SYSTEM_ROOTS: &[&str] =
    &["/usr/include/", "/usr/lib", "/usr/local/", "/opt/", "/nix/", "/rustc/", "/Applications/"];

/// `/` separators, an upper-case drive letter, no `.` parts, and `..` only at the start of a relative path.
pub fn normalize(path: &str) -> String {
    let path = path.replace('\\', "/");
    let path = path.strip_prefix("//?/").unwrap_or(&path);
    let (root, rest) = path.split_at(root_length(path));
    let mut parts: Vec<&str> = Vec::new();
    for part in rest.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            ".." if !root.is_empty() => {}
            _ => parts.push(part),
        }
    }
    root.to_ascii_uppercase() + &parts.join("/")
}

fn root_length(path: &str) -> usize {
    match path.as_bytes() {
        [b'/' | b'\\', ..] => 1,
        [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic() => 3,
        _ => 0,
    }
}

/// The file's own name in a normalized path.
pub fn last_part(name: &str) -> &str {
    name.rsplit('/').next().unwrap_or(name)
}

pub fn is_absolute(path: &str) -> bool {
    root_length(path) > 0
}

/// What follows the folder `prefix` in `path`. Both are normalized; Windows paths ignore letter case.
pub fn strip_folder<'a>(path: &'a str, prefix: &str) -> Option<&'a str> {
    if prefix.is_empty() {
        return Some(path).filter(|path| !is_absolute(path));
    }
    let (head, rest) = path.split_at_checked(prefix.len())?;
    let is_same = head == prefix || (root_length(prefix) == 3 && head.eq_ignore_ascii_case(prefix));
    if !is_same {
        None
    } else if rest.is_empty() || prefix.ends_with('/') {
        Some(rest)
    } else {
        rest.strip_prefix('/')
    }
}

fn is_rust_library(name: &str) -> bool {
    name.starts_with("library/") && name.ends_with(".rs")
}

/// Whether `path` is one that rustc gives relative to a package, without saying which.
pub fn is_package_relative(path: &str) -> bool {
    path.ends_with(".rs") && !is_absolute(path) && !is_rust_library(path)
}

/// Whether the name alone shows that a file is the system's or a dependency's.
pub fn looks_external(name: &str) -> bool {
    // A dependency whose source is missing is named `[crate]/path`.
    is_rust_library(name)
        || name.starts_with('[')
        || SYSTEM_ROOTS.iter().any(|root| name.starts_with(root))
        || name.split('/').any(|part| VENDORED.contains(&part) || INSTALLED.contains(&part))
}

/// A dependency's or the standard library's file, without what differs between machines and releases.
pub fn portable_name(name: &str) -> String {
    const REGISTRY: &str = "/registry/src/";
    if (name.contains("/rustlib/") || name.starts_with("/rustc/"))
        && let Some(position) = name.find("/library/")
    {
        return name[position + 1..].to_owned();
    }
    let in_registry = || {
        let (_index, rest) = name.split_once(REGISTRY)?.1.split_once('/')?;
        let (package, path) = rest.split_once('/')?;
        let version =
            package.match_indices('-').find(|(at, _)| package[at + 1..].starts_with(|c: char| c.is_ascii_digit()));
        Some(format!("[{}]/{path}", package[..version?.0].replace('-', "_")))
    };
    name.contains(REGISTRY).then(in_registry).flatten().unwrap_or_else(|| name.to_owned())
}

/// What a unit's source, object and records share: `d/x.c`, `d/x.c.o` and `d/x.c.opt.yaml` all give `d/x`.
pub fn unit_of(path: &Path) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut stem =
        [".opt.", ".opt-record."].iter().find_map(|mark| name.split_once(mark)).map_or(&*name, |parts| parts.0);
    let is_known = |extension: &str| {
        ["o", "obj"].iter().chain(SOURCE_EXTENSIONS).any(|known| extension.eq_ignore_ascii_case(known))
    };
    while let Some((rest, _)) = stem.rsplit_once('.').filter(|(_, extension)| is_known(extension)) {
        stem = rest;
    }
    path.with_file_name(stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_a_path_agree() {
        for (path, normal) in [
            ("./sub/../a.c", "a.c"),
            ("../../x//a.c", "../../x/a.c"),
            ("/../a/./b", "/a/b"),
            ("c:\\proj\\..\\a.c", "C:/a.c"),
            ("\\\\?\\C:\\a.c", "C:/a.c"),
        ] {
            assert_eq!(normalize(path), normal);
        }
    }

    #[test]
    fn dependencies_have_one_name_on_every_machine() {
        assert_eq!(portable_name("/h/.cargo/registry/src/x-1/my-lib-0.8.5/src/lib.rs"), "[my_lib]/src/lib.rs");
        assert_eq!(portable_name("/s/lib/rustlib/src/rust/library/core/src/a.rs"), "library/core/src/a.rs");
        assert_eq!(portable_name("src/library/a.rs"), "src/library/a.rs");
    }

    #[test]
    fn a_unit_keeps_the_dots_of_its_own_name() {
        for name in ["d/app.main.c", "d/app.main.c.o", "d/app.main.opt.yaml", "d/app.main.c.c.opt-record.json.gz"] {
            assert_eq!(unit_of(Path::new(name)), Path::new("d/app.main"));
        }
    }

    #[test]
    fn only_whole_folders_are_stripped() {
        assert_eq!(strip_folder("/w/p/a.c", "/w/p"), Some("a.c"));
        assert_eq!(strip_folder("/w/proj/a.c", "/w/p"), None);
        assert_eq!(strip_folder("/a.c", "/"), Some("a.c"));
        assert_eq!(strip_folder("C:/PROJ/a.c", "C:/proj"), Some("a.c"));
    }
}
