//! What lies where in a build folder: objects, the build system's probes, and optlens's own files.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::sources::unit_of;

/// Where `optlens build` keeps what it makes.
pub const WORK_FOLDER: &str = ".optlens";
/// The endings of the names of a twin's records and of its object. A twin is a second compile of a crate.
pub const TWIN_RECORDS: &str = ".optlens-twin.opt.yaml";
pub const TWIN_OBJECT: &str = ".small-functions.o";

/// Whether the folder holds what `optlens build` keeps for itself, such as the records of other builds.
pub fn is_private(path: &Path) -> bool {
    let is_named = |name: &&str| path.ends_with(name);
    path.parent().is_some_and(|folder| folder.ends_with(WORK_FOLDER))
        && ["target", "shelf", "previous", "cache", "trials"].iter().any(is_named)
}

pub fn is_object(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "o" || extension == "obj")
}

/// Whether CMake or Meson made the file to learn about the compiler.
pub fn is_probe(path: &Path) -> bool {
    const MARKS: &[&str] = &["CompilerId", "CMakeScratch", "CMakeTmp", "CMakeDetermineCompilerABI", "meson-private"];
    path.iter().any(|part| MARKS.iter().any(|mark| part.as_encoded_bytes().starts_with(mark.as_bytes())))
}

/// `x.o` for `x.opt.yaml`. GCC adds the source's extension, so also for `x.c.opt-record.json.gz`.
pub fn object_beside(record: &Path) -> Option<PathBuf> {
    let name = record.file_name()?.to_str()?;
    let stem = match (name.rsplit_once(".opt-record."), name.rsplit_once(".opt.")) {
        (Some((source, _)), _) => {
            source.rsplit_once('.').filter(|_| unit_of(Path::new(source)) != Path::new(source))?.0
        }
        (None, Some((stem, rest))) if !rest.starts_with("ld.") => stem,
        _ => return None,
    };
    ["o", "obj"].iter().map(|end| record.with_file_name(format!("{stem}.{end}"))).find(|object| object.is_file())
}

/// `app` for `app-opt.ld.yaml`, `app.opt.ld.yaml.thin.1.yaml` or `app.ltrans0.ltrans.opt-record.json.gz`.
pub fn linked_program_name(record: &Path) -> Option<&str> {
    let name = record.file_name()?.to_str()?;
    ["-opt.ld.", ".opt.ld.", ".ltrans"].iter().find_map(|mark| Some(name.split_once(mark)?.0))
}

/// The files under `folders`, without probes and without hidden folders other than libtool's.
pub fn files_of_build(folders: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name();
        let is_hidden = name.as_encoded_bytes().starts_with(b".") && name != ".libs";
        entry.depth() == 0 || !(is_hidden || is_probe(Path::new(name)))
    };
    let entries =
        folders.iter().flat_map(move |folder| WalkDir::new(folder).into_iter().filter_entry(is_wanted).flatten());
    entries.filter(|entry| entry.file_type().is_file()).map(DirEntry::into_path)
}
