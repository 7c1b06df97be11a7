//! Which folders hold the project, and which of the files in them are its own.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::checkout::{TrackingStatus, TrackingStatuses, checkout_above, is_checkout, statuses_of};
use super::source_code::is_compiled_alone;
use super::{BuildOutputs, Privacy};
use crate::sources::build_folder::{declared_sources, has_build_file, is_marked_as_output, output_folder};
use crate::sources::{name_within, unit_of};

pub struct ProjectFolders {
    folders: Vec<SourceFolder>,
    /// The build's own folders that no tool has marked, as with `make O=out`.
    output_folders: HashSet<PathBuf>,
    statuses: TrackingStatuses,
}

struct SourceFolder {
    path: PathBuf,
    /// The top of the checkout or the unpacked archive that the folder is a part of.
    top: PathBuf,
    /// Whether the checkout around the folder ignores it, and so does not decide which of its files are private.
    stands_alone: bool,
}

impl ProjectFolders {
    /// `given` are the source directories, and `files` those that the build names.
    pub fn find(given: Vec<PathBuf>, here: &Path, files: &[&Path], built: &BuildOutputs) -> Self {
        let sources: Vec<&Path> = files.iter().copied().filter(|file| is_compiled_alone(file)).sorted().collect();
        let outputs = &built.files;
        let is_given = !given.is_empty();
        let mut paths = if is_given { given } else { vec![here.to_owned()] };
        paths.retain(|path| path.parent().is_some());
        let mut output_folders = output_folders(&paths, &sources, outputs);
        // A folder with a build file is one that the build has unpacked.
        output_folders.extend(built.folders.iter().filter(|folder| !has_build_file(folder)).cloned());
        let mut project = Self { folders: Vec::new(), output_folders, statuses: TrackingStatuses::default() };

        // The working directory may be a home folder full of other things, and either kind may be a build folder.
        let holds_sources = |folder: &PathBuf| {
            let is_written_there = |source: &&Path| source.starts_with(folder) && !project.is_generated(source, folder);
            sources.iter().any(is_written_there) && (is_given || !holds_home(folder) || has_build_file(folder))
        };
        let holds_outputs = |folder: &PathBuf| outputs.iter().any(|output| output.starts_with(folder));
        if !paths.iter().any(holds_sources) && (!is_given || paths.iter().all(holds_outputs)) {
            let found = source_folder_of_build(paths.first().map_or(here, PathBuf::as_path), &sources, outputs);
            paths = found.map_or(paths, |folder| vec![folder]);
        }

        project.statuses = ask_version_control(&paths, files);
        let has_status = |path: &Path, status: TrackingStatus| project.statuses.get(path) == Some(&status);
        let describe = |path: &PathBuf| {
            let top = top_of(path).to_owned();
            // An ignored folder in which the checkout's own files are compiled is a build folder, and no archive.
            let is_of_checkout =
                |file: &&Path| checkout_above(file) == Some(&top) && has_status(file, TrackingStatus::Tracked);
            let builds_checkout = paths.len() == 1 && holds_outputs(path) && files.iter().any(is_of_checkout);
            let stands_alone = !is_checkout(path) && has_status(path, TrackingStatus::Ignored) && !builds_checkout;
            SourceFolder { path: path.clone(), top, stands_alone }
        };
        project.folders = paths.iter().map(describe).collect();
        project
    }

    pub fn tops(&self) -> Vec<&Path> {
        self.folders.iter().map(|folder| folder.top.as_path()).collect()
    }

    /// The file's name from the top of its checkout. A source folder that the checkout ignores is no part of it.
    pub fn path_in_checkout(&self, file: &Path) -> Option<String> {
        let holds = |folder: &&SourceFolder| file.starts_with(&folder.top);
        let folder = self.folders.iter().filter(holds).min_by_key(|folder| !file.starts_with(&folder.path))?;
        name_within(&folder.top, file).filter(|_| is_checkout(&folder.top) && !folder.stands_alone)
    }

    /// Why `file` is private, if it is. It must be one of the files that `find` was given.
    pub fn privacy(&self, file: &Path) -> Option<Privacy> {
        let mut privacy = Privacy::Outside;
        for folder in &self.folders {
            match self.privacy_in(folder, file)? {
                Privacy::Outside => {}
                other => privacy = other,
            }
        }
        Some(privacy)
    }

    fn privacy_in(&self, folder: &SourceFolder, file: &Path) -> Option<Privacy> {
        let stands_alone = folder.stands_alone && file.starts_with(&folder.path);
        let top = if stands_alone { &folder.path } else { &folder.top };
        if !file.starts_with(top) {
            return Some(Privacy::Outside);
        }
        let counts = |step: &&Path| !stands_alone || checkout_above(step).is_some_and(|above| above.starts_with(top));
        let statuses = steps_to(file, top).filter(counts).filter_map(|step| self.statuses.get(step)).collect_vec();
        let is_tracked = !statuses.is_empty() && statuses.iter().all(|status| **status == TrackingStatus::Tracked);
        if !is_tracked && self.is_generated(file, top) {
            return Some(Privacy::Generated);
        }
        statuses.into_iter().find_map(|status| match status {
            TrackingStatus::Tracked | TrackingStatus::New => None,
            TrackingStatus::Ignored => Some(Privacy::Ignored),
            TrackingStatus::Unknown(cause) => Some(Privacy::Unchecked(cause.clone())),
        })
    }

    /// Whether a folder from `top` down to `file` is a build's own.
    fn is_generated(&self, file: &Path, top: &Path) -> bool {
        let mut folders = file.ancestors().skip(1).take_while(|folder| folder.starts_with(top));
        folders.any(|folder| self.output_folders.contains(folder) || is_marked_as_output(folder))
    }
}

/// The statuses of the source folders, and of the way to each file that may be the project's. No other checkout
/// is asked.
fn ask_version_control(folders: &[PathBuf], files: &[&Path]) -> TrackingStatuses {
    let mut paths = BTreeSet::new();
    for folder in folders {
        let top = top_of(folder);
        paths.extend((!is_checkout(folder)).then_some(folder.as_path()));
        paths.extend(files.iter().filter(|file| file.starts_with(top)).flat_map(|file| steps_to(file, top)));
    }
    statuses_of(paths)
}

/// The file, and each checkout between it and `top`. A clone in an ignored folder is ignored with all that it tracks.
fn steps_to<'a>(file: &'a Path, top: &'a Path) -> impl Iterator<Item = &'a Path> {
    file.ancestors().take_while(move |step| *step != top).filter(move |step| *step == file || is_checkout(step))
}

/// The folders inside the project that hold objects of sources from elsewhere, and no more sources of their own.
/// `sources` are sorted.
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
        let from_here = sources[sources.partition_point(|source| source < folder)..].iter();
        from_elsewhere > 0
            && from_elsewhere >= from_here.take_while(|source| source.starts_with(folder)).count()
            && !has_build_file(folder)
            && (source_dirs.iter().any(|dir| lies_in(dir)) || built.iter().any(|source| lies_in(project_of(source))))
    };
    built_into.into_iter().filter(is_own).map(|(folder, _)| folder.to_owned()).collect()
}

/// The source folder of a build that is read from outside its sources. None where it could be one of several.
fn source_folder_of_build(here: &Path, sources: &[&Path], outputs: &[PathBuf]) -> Option<PathBuf> {
    let written = sources.iter().filter(|source| !source.parent().is_some_and(is_marked_as_output)).collect_vec();
    let holds_sources = |folder: &&Path| written.iter().any(|source| source.starts_with(folder));
    if let Some(checkout) = own_checkout(here).filter(holds_sources) {
        return Some(checkout.to_owned());
    }
    let around: BTreeSet<&Path> = outputs.iter().flat_map(|output| output.ancestors()).collect();
    let mut builds = around.iter().filter_map(|folder| Some((*folder, declared_sources(folder)?))).collect_vec();
    // A build may hold the build of a dependency.
    builds.dedup_by(|(inner, _), (outer, _)| inner.starts_with(outer));
    if let [(_, declared)] = &builds[..] {
        // Some projects keep their `CMakeLists.txt` in `cmake` or `build/cmake`.
        const LEVELS_BELOW_TOP: usize = 2;
        let top =
            declared.ancestors().take(1 + LEVELS_BELOW_TOP).filter(|folder| !holds_home(folder)).find(holds_sources);
        return Some(top.unwrap_or(declared).to_owned());
    }
    let projects: BTreeSet<&Path> = written.iter().map(|source| project_of(source)).collect();
    let holding_here = projects.iter().find(|project| here.starts_with(project));
    let holding_outputs = || projects.iter().filter(|project| around.contains(*project)).exactly_one().ok();
    let only = || projects.iter().exactly_one().ok().filter(|_| own_checkout(here).is_none());
    holding_here.or_else(holding_outputs).or_else(only).map(|project| project.to_path_buf())
}

/// The checkout of a source folder. Without one, the top of the recursive build that it is a part of.
fn top_of(folder: &Path) -> &Path {
    let of_build = || folder.ancestors().take_while(|above| !holds_home(above) && has_build_file(above)).last();
    own_checkout(folder).or_else(of_build).unwrap_or(folder)
}

/// The checkout of a source; without one, the outermost folder above it with a build file, or its own folder.
fn project_of(source: &Path) -> &Path {
    let folder = source.parent().unwrap_or(source);
    let with_build_file = || folder.ancestors().filter(|above| !holds_home(above) && has_build_file(above)).last();
    own_checkout(folder).or_else(with_build_file).unwrap_or(folder)
}

/// The checkout that `folder` lies in, unless that holds the home folder, which people keep in git for its settings.
fn own_checkout(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|above| is_checkout(above)).filter(|top| !holds_home(top))
}

fn holds_home(folder: &Path) -> bool {
    std::env::home_dir().and_then(|home| dunce::canonicalize(home).ok()).is_some_and(|home| home.starts_with(folder))
}
