//! Paths as text. Records may come from another system, so these rules are the same on all.

use std::path::{Path, PathBuf};

pub const SOURCE_EXTENSIONS: &[&str] = &[
    "c", "h", "cc", "cp", "cpp", "cxx", "c++", "cppm", "ixx", "hh", "hpp", "hxx", "h++", "tcc", "tpp", "ipp", "inl",
    "inc", "def", "m", "mm", "cl", "clcpp", "cu", "cuh", "hip", "rs", "swift", "f", "for", "f77", "f90", "f95", "f03",
    "f08", "s", "ll", "d", "zig", "go", "jl", "ispc", "metal", "hlsl", "y", "l",
];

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

/// [`normalize`] for a path of this machine.
pub fn normalize_path(path: &Path) -> String {
    normalize(&path.to_string_lossy())
}

/// The normalized name of `path` from `folder`, if it lies there.
pub fn name_within(folder: &Path, path: &Path) -> Option<String> {
    path.strip_prefix(folder).ok().map(normalize_path)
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

/// `name-1.2.3/src/lib.rs` for a package that Cargo has downloaded, or `name-hash/commit/src/lib.rs` for one from git.
pub fn in_cargo_cache(name: &str) -> Option<&str> {
    let from_registry = || Some(name.split_once("/registry/src/")?.1.split_once('/')?.1);
    from_registry().or_else(|| Some(name.split_once("/.cargo/git/checkouts/")?.1))
}

/// `library/core/src/...` for a file of a Rust toolchain.
pub fn in_rust_library(name: &str) -> Option<&str> {
    let is_toolchain = name.contains("/rustlib/") || name.starts_with("/rustc/");
    name.find("/library/").filter(|_| is_toolchain).map(|position| &name[position + 1..])
}

/// A dependency's or the standard library's file, without what differs between machines and releases.
pub fn portable_name(name: &str) -> String {
    let in_registry = || {
        let (package, path) = in_cargo_cache(name).filter(|_| name.contains("/registry/src/"))?.split_once('/')?;
        let version =
            package.match_indices('-').find(|(at, _)| package[at + 1..].starts_with(|c: char| c.is_ascii_digit()));
        Some(format!("[{}]/{path}", package[..version?.0].replace('-', "_")))
    };
    in_rust_library(name).map(str::to_owned).or_else(in_registry).unwrap_or_else(|| name.to_owned())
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
