//! Which folders hold the project, and which of the files in them are its own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::Privacy;
use super::checkout::{Status, Statuses, checkout_above, is_checkout, statuses_of};
use crate::sources::build_folder::{declared_sources, has_build_file, is_marked_as_output, output_folder};
use crate::sources::unit_of;

pub struct Project {
    folders: Vec<SourceFolder>,
    /// Folders that only the build's objects show to be its own, as with `make O=out`.
    output_folders: HashSet<PathBuf>,
}

struct SourceFolder {
    path: PathBuf,
    /// The checkout that it is a part of, or else the folder again.
    top: PathBuf,
}

impl Project {
    /// `given` are the source directories, and `sources` the files that units were compiled from.
    pub fn find(given: Vec<PathBuf>, here: &Path, sources: &[&Path], outputs: &[PathBuf]) -> Self {
        let is_given = !given.is_empty();
        let mut paths = if is_given { given } else { vec![here.to_owned()] };
        paths.retain(|path| path.parent().is_some());
        let mut project = Self { folders: Vec::new(), output_folders: output_folders(&paths, sources, outputs) };

        // The working directory is only a default. It may be a build folder, or a home folder full of other things.
        let holds_sources = |folder: &PathBuf| {
            let is_written_there = |source: &&Path| source.starts_with(folder) && !project.is_generated(source, folder);
            sources.iter().any(is_written_there) && (is_given || !holds_home(folder) || has_build_file(folder))
        };
        if !paths.iter().any(holds_sources) {
            if is_given {
                paths.extend(paths.iter().filter_map(|folder| declared_sources(folder)).collect_vec());
            } else if let Some(folder) = source_folder_of_build(here, sources, outputs) {
                paths = vec![folder];
            }
        }
        let with_top = |path: PathBuf| SourceFolder { top: own_checkout(&path).unwrap_or(&path).to_owned(), path };
        project.folders = paths.into_iter().map(with_top).collect();
        project
    }

    pub fn tops(&self) -> Vec<&Path> {
        self.folders.iter().map(|folder| folder.top.as_path()).collect()
    }

    /// All that [`Self::privacy`] needs to know about `files`.
    pub fn ask_version_control(&self, files: &[&Path]) -> Statuses {
        let mut paths = BTreeSet::new();
        for SourceFolder { path, top } in &self.folders {
            paths.extend((!is_checkout(path)).then_some(path.as_path()));
            paths.extend(files.iter().filter(|file| file.starts_with(top)).flat_map(|file| steps_to(file, top)));
        }
        statuses_of(paths)
    }

    pub fn privacy(&self, file: &Path, statuses: &Statuses) -> Option<Privacy> {
        let mut privacy = Privacy::Outside;
        for folder in &self.folders {
            match self.privacy_in(folder, file, statuses)? {
                Privacy::Outside => {}
                other => privacy = other,
            }
        }
        Some(privacy)
    }

    fn privacy_in(&self, folder: &SourceFolder, file: &Path, statuses: &Statuses) -> Option<Privacy> {
        // A folder that is itself ignored, such as an unpacked archive, is no part of the checkout around it.
        let is_ignored = !is_checkout(&folder.path) && statuses.get(&folder.path) == Some(&Status::Ignored);
        let stands_alone = is_ignored && file.starts_with(&folder.path);
        let top = if stands_alone { &folder.path } else { &folder.top };
        if !file.starts_with(top) {
            return Some(Privacy::Outside);
        }
        let counts = |step: &&Path| !stands_alone || checkout_above(step).is_some_and(|above| above.starts_with(top));
        let statuses: Vec<&Status> = steps_to(file, top).filter(counts).filter_map(|step| statuses.get(step)).collect();
        let is_tracked = !statuses.is_empty() && statuses.iter().all(|status| **status == Status::Tracked);
        if !is_tracked && self.is_generated(file, top) {
            return Some(Privacy::Generated);
        }
        statuses.into_iter().find_map(|status| match status {
            Status::Tracked | Status::New => None,
            Status::Ignored => Some(Privacy::Ignored),
            Status::Unknown(cause) => Some(Privacy::Unchecked(cause.clone())),
        })
    }

    /// Whether a folder from `top` down to `file` is a build's own.
    fn is_generated(&self, file: &Path, top: &Path) -> bool {
        let mut folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
        folders.any(|folder| self.output_folders.contains(folder) || is_marked_as_output(folder))
    }
}

/// The file, and each checkout between it and `top`. A clone in an ignored folder is ignored with all that it tracks.
fn steps_to<'a>(file: &'a Path, top: &'a Path) -> impl Iterator<Item = &'a Path> {
    file.ancestors().take_while(move |step| *step != top).filter(move |step| *step == file || is_checkout(step))
}

/// The folders inside the project that hold objects of sources from elsewhere, and no more sources of their own.
fn output_folders(source_dirs: &[PathBuf], sources: &[&Path], outputs: &[PathBuf]) -> HashSet<PathBuf> {
    let units: HashSet<PathBuf> = sources.iter().map(|source| unit_of(source)).collect();
    let name = |path: &Path| unit_of(path).file_name().unwrap_or_default().to_owned();
    let by_name: HashMap<_, &Path> = sources.iter().map(|source| (name(source), *source)).collect();
    let mut built_into: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
    for output in outputs.iter().filter(|output| !units.contains(&unit_of(output))) {
        if let Some(source) = by_name.get(&name(output)) {
            built_into.entry(output_folder(output, source)).or_default().push(source);
        }
    }
    let is_own = |(folder, built): &(&Path, Vec<&Path>)| {
        let lies_in = |project: &Path| folder.starts_with(project) && *folder != project;
        let from_elsewhere = built.iter().filter(|source| !source.starts_with(folder)).count();
        from_elsewhere > 0
            && from_elsewhere >= sources.iter().filter(|source| source.starts_with(folder)).count()
            && !has_build_file(folder)
            && (source_dirs.iter().any(|dir| lies_in(dir)) || built.iter().any(|source| lies_in(project_of(source))))
    };
    built_into.into_iter().filter(is_own).map(|(folder, _)| folder.to_owned()).collect()
}

/// For a build that is read from outside its sources. None where it could be one of several.
fn source_folder_of_build(here: &Path, sources: &[&Path], outputs: &[PathBuf]) -> Option<PathBuf> {
    let around: BTreeSet<&Path> =
        outputs.iter().flat_map(|output| output.ancestors()).chain(here.ancestors()).collect();
    // The outermost build comes first, since it may hold the build of a dependency.
    if let Some(declared) = around.iter().find_map(|folder| declared_sources(folder)) {
        return Some(declared);
    }
    let written = sources.iter().filter(|source| !source.ancestors().nth(1).is_some_and(is_marked_as_output));
    let projects: BTreeSet<&Path> = written.map(|source| project_of(source)).collect();
    let only = || projects.iter().exactly_one().ok().filter(|_| own_checkout(here).is_none());
    projects.iter().find(|project| around.contains(*project)).or_else(only).map(|project| project.to_path_buf())
}

/// The checkout of a source; without one, the outermost folder above it with a build file, or its own folder.
fn project_of(source: &Path) -> &Path {
    let folder = source.parent().unwrap_or(source);
    let with_build_file = || folder.ancestors().filter(|above| !holds_home(above) && has_build_file(above)).last();
    own_checkout(folder).or_else(with_build_file).unwrap_or(folder)
}

/// People keep their home folder in git for its settings, which makes nothing in it part of a project.
fn own_checkout(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| is_checkout(above)).filter(|top| !holds_home(top))
}

fn holds_home(folder: &Path) -> bool {
    std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok()).is_some_and(|home| home.starts_with(folder))
}
