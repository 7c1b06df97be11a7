//! Finds the file that a record's path means. Records never say where the compiler ran.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use dashmap::DashMap;
use foldhash::HashSet;

use super::cargo::in_rust_sysroot;
use super::owner::is_named_like_rust_library;
use super::path::{is_absolute, normalize, normalize_path, strip_folder};
use super::system::lies_among_standard_headers;
use super::{Language, Owner, Privacy, SourceFile, SystemCode, outside_mirror, real_path};

/// `FROM=TO`: a folder as the records spell it, and where it is on this machine.
#[derive(Debug, Clone)]
pub struct PathMap {
    from: String,
    to: PathBuf,
}

impl PathMap {
    pub fn new(from: &str, to: impl Into<PathBuf>) -> Self {
        Self { from: normalize(from), to: to.into() }
    }

    /// The same map, with a relative target taken from `folder`.
    pub fn based_at(self, folder: &Path) -> Self {
        Self { to: folder.join(self.to), ..self }
    }
}

impl FromStr for PathMap {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (from, to) = text.split_once('=').ok_or("expected FROM=TO, such as /build/src=.")?;
        Ok(Self::new(from, to))
    }
}

/// The folders to try for the relative paths of one record file, best first.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SearchFolders(Arc<[PathBuf]>);

impl SearchFolders {
    pub fn folders(&self) -> &[PathBuf] {
        &self.0
    }

    /// flang's records name a file without its folder, so the folders of the unit's Fortran `sources` go first.
    pub fn with_folders_of(&self, sources: impl IntoIterator<Item = PathBuf>) -> Self {
        let fortran = sources.into_iter().filter(|path| Language::of(&path.to_string_lossy()) == Language::Fortran);
        let folders = fortran.filter_map(|path| Some(path.parent()?.to_owned()));
        Self(folders.chain(self.0.iter().cloned()).collect())
    }
}

pub struct Locator {
    /// The source directories, or the working directory where none is given.
    roots: Vec<PathBuf>,
    roots_are_given: bool,
    maps: Vec<PathMap>,
    working_dir: PathBuf,
    known: DashMap<(SearchFolders, String), SourceFile>,
    /// A file, and the copy of it that a trial compiled in its place.
    pub edited_copy: Option<(PathBuf, PathBuf)>,
    /// For a trial: the files whose text the report of the whole build may hold.
    pub published: HashSet<PathBuf>,
    /// The system's files as the manifest and the baselines list them. Empty until those have been read.
    pub system: SystemCode,
}

impl Locator {
    /// `build_dir` is the folder that the build ran in, which takes the place of the working directory.
    pub fn new(source_dirs: &[PathBuf], maps: &[PathMap], build_dir: Option<&Path>) -> Result<Self> {
        let here = dunce::canonicalize(".").context("cannot read the working directory")?;
        let working_dir = build_dir.unwrap_or(&here).to_owned();
        let mut roots = Vec::new();
        for dir in source_dirs {
            let root = dunce::canonicalize(dir).with_context(|| format!("source directory {}", dir.display()))?;
            ensure!(root.is_dir(), "source directory {}: it is not a folder", dir.display());
            roots.push(root);
        }
        let roots_are_given = !roots.is_empty();
        if !roots_are_given {
            roots.push(working_dir.clone());
        }
        let mut maps: Vec<PathMap> = maps.iter().map(|map| map.clone().based_at(&here)).collect();
        maps.sort_by_key(|map| std::cmp::Reverse(map.from.len()));
        Ok(Self {
            roots,
            roots_are_given,
            maps,
            working_dir,
            known: DashMap::new(),
            edited_copy: None,
            published: HashSet::default(),
            system: SystemCode::default(),
        })
    }

    /// The folders that files' names start from.
    pub fn roots(&self) -> &[PathBuf] {
        &self.roots
    }

    /// The source directories. There are none where the working directory stands in for them.
    pub fn given_roots(&self) -> &[PathBuf] {
        if self.roots_are_given { &self.roots } else { &[] }
    }

    pub fn working_dir(&self) -> &Path {
        &self.working_dir
    }

    /// For a compiler's record file: where the compiler ran, if that is known; the source directories; the
    /// file's folder and those above it; the working directory.
    pub fn search_from(&self, record_file: &Path, compiler_dir: Option<&Path>) -> SearchFolders {
        let given = self.given_roots().iter().cloned();
        // clang drops what an absolute path has in common with its working directory.
        let known = compiler_dir.into_iter().flat_map(Path::ancestors).map(Path::to_owned);
        let folders = known.chain(given).chain(folders_above(record_file));
        SearchFolders(folders.chain([self.working_dir.clone()]).collect())
    }

    /// For a saved listing, whose names are relative to the source directory already.
    pub fn search_from_listing(&self, listing: &Path) -> SearchFolders {
        SearchFolders(self.roots.iter().cloned().chain(folders_above(listing)).collect())
    }

    /// Whether `path` is one that rustc gives relative to a package, without saying which.
    pub fn is_package_relative(&self, search: &SearchFolders, path: &str) -> bool {
        if Language::of(path) != Language::Rust || is_absolute(path) {
            return false;
        }
        let normal = normalize(path);
        let is_mapped = self.maps.iter().any(|map| strip_folder(&normal, &map.from).is_some());
        !(is_mapped || is_named_like_rust_library(&normal) && self.locate(search, path).owner == Owner::System)
    }

    pub fn locate(&self, search: &SearchFolders, path: &str) -> SourceFile {
        let key = (search.clone(), path.to_owned());
        let known = self.known.get(&key).map(|file| file.clone());
        known.unwrap_or_else(|| {
            let file = self.look_on_disk(search, path);
            self.known.insert(key, file.clone());
            file
        })
    }

    /// For a path in debug information, which is whole unless the build mapped its folder away.
    pub fn locate_compiled(&self, path: &str) -> SourceFile {
        self.look_on_disk(&SearchFolders(self.roots.iter().cloned().collect()), path)
    }

    fn look_on_disk(&self, search: &SearchFolders, path: &str) -> SourceFile {
        let path = &*outside_mirror(path);
        let normal = normalize(path);
        let mapped = self.maps.iter().find_map(|map| Some(map.to.join(strip_folder(&normal, &map.from)?)));
        let mut candidates: Vec<PathBuf> = mapped.iter().cloned().collect();
        // The spelling as written goes first, since `link/..` is not the folder that holds the link.
        let spellings = [path.replace('\\', "/"), normal.clone()];
        let climbed = normal.trim_start_matches("../");
        if is_absolute(&normal) {
            candidates.extend(spellings.iter().map(PathBuf::from).filter(|path| path.is_absolute()));
        } else {
            candidates.extend(search.0.iter().flat_map(|folder| spellings.iter().map(|path| folder.join(path))));
            // The records may have been moved out of the build folder that `..` climbs from.
            candidates.extend(self.roots.iter().map(|root| root.join(climbed)));
        }
        candidates.extend(in_rust_sysroot(&normal));
        let on_disk = |candidate: &Path| candidate.metadata().is_ok_and(|metadata| !metadata.is_dir());
        let found = candidates.iter().filter(|candidate| on_disk(candidate)).find_map(|path| self.describe_found(path));
        found.unwrap_or_else(|| {
            let name = mapped.map_or_else(|| climbed.to_owned(), |path| normalize_path(&path));
            self.describe(self.relative_name(&name).unwrap_or(name), None)
        })
    }

    pub fn describe_found(&self, path: &Path) -> Option<SourceFile> {
        let real = dunce::canonicalize(path).ok()?;
        let real_name = normalize_path(&real);
        // A link inside the project, as in a Bazel tree, keeps the name that the project knows it by.
        let through_link = || {
            let name = normalize_path(path);
            self.relative_name(&name).filter(|_| dunce::canonicalize(&name).is_ok_and(|target| target == real))
        };
        let name = self.relative_name(&real_name).or_else(through_link).unwrap_or(real_name);
        Some(self.describe(name, Some(real)))
    }

    pub fn describe(&self, name: String, disk_path: Option<PathBuf>) -> SourceFile {
        // A working directory of `/` makes nothing the project's own.
        let holds = |root: &PathBuf, path: &Path| path.starts_with(root) && root.parent().is_some();
        let in_source_dir = disk_path.as_ref().is_some_and(|path| self.roots.iter().any(|root| holds(root, path)));
        let privacy = disk_path.as_ref().filter(|path| !self.published.contains(*path)).map(|_| Privacy::Outside);
        let edited = self.edited_copy.as_ref().filter(|(original, _)| disk_path.as_ref() == Some(original));
        let copy = edited.map(|(_, copy)| copy.clone());
        let file = SourceFile {
            language: Language::of(&name),
            name,
            disk_path,
            in_source_dir,
            privacy,
            ..SourceFile::default()
        };
        SourceFile { owner: self.owner_of(&file), disk_path: copy.or(file.disk_path), ..file }
    }

    fn owner_of(&self, file: &SourceFile) -> Owner {
        if self.system.holds(file, &self.roots) || lies_among_standard_headers(file, &self.roots) {
            return Owner::System;
        }
        match Owner::of(&file.name, file.in_source_dir) {
            Owner::Project if self.roots_are_given && is_absolute(&file.name) && !file.in_source_dir => {
                Owner::Dependency
            }
            owner => owner,
        }
    }

    /// The name inside the first source directory that holds it, unless an earlier one has a file of that name.
    fn relative_name(&self, absolute: &str) -> Option<String> {
        let mut roots = self.roots.iter().enumerate().filter(|(_, root)| root.parent().is_some());
        roots.find_map(|(position, root)| {
            let name = strip_folder(absolute, &normalize_path(root)).filter(|name| !name.is_empty())?;
            let is_taken = self.roots[..position].iter().any(|earlier| earlier.join(name).exists());
            (!is_taken).then(|| name.to_owned())
        })
    }

    /// A `--path-map` value that would find the missing file `name`, if its tail exists in a source directory.
    pub fn suggest_map(&self, name: &str) -> Option<String> {
        name.match_indices('/').filter(|(position, _)| *position > 0).find_map(|(position, _)| {
            let root = self.roots.iter().find(|root| root.join(&name[position + 1..]).is_file())?;
            let shown = if *root == self.working_dir { Path::new(".") } else { root };
            Some(format!("{}={}", &name[..position], shown.display()))
        })
    }
}

fn folders_above(file: &Path) -> Vec<PathBuf> {
    real_path(file).ancestors().skip(1).map(Path::to_owned).collect()
}
