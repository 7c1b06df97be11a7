//! What `optlens build` saw, and whether that is still so. Every path in it is absolute.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foldhash::HashSet;
use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Invocation, Stamp, Workspace, entries, replace_file};
use crate::records::is_object;
use crate::sources::{CompileCommand, is_compiled_alone};
use crate::support::digest;

pub const FILE_NAME: &str = "manifest.json";
/// Raise this when a field changes, here or in a `Recording`. A manifest of another version counts as none.
const VERSION: u32 = 5;
/// Older builds are forgotten, so that the manifest does not grow with each new command line.
const MOST_BUILDS: usize = 32;

#[derive(Default, Serialize, Deserialize)]
pub struct Manifest {
    version: u32,
    pub root: PathBuf,
    /// The units of all builds. A unit with neither records nor a fault is assembly, or no build has it any more.
    pub units: Vec<BuiltUnit>,
    /// The newest comes last.
    pub builds: Vec<Build>,
    /// The folders that had no files until a build wrote there.
    pub made_folders: Vec<PathBuf>,
    #[serde(skip)]
    pub was_moved: bool,
}

/// One source file or crate, or one link with LTO.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct BuiltUnit {
    /// An object, an rlib or a program. Builds know their units by it.
    pub output: PathBuf,
    /// The output when the records were right, unless the build threw it away.
    pub object: Option<Stamp>,
    pub records: Vec<Stamp>,
    pub command: Option<CompileCommand>,
    /// The files that the compiler read, as it spelled them, without the system's headers and Cargo's dependencies.
    pub inputs: Vec<Stamp>,
    /// A digest of the command that make or Ninja had for the unit.
    pub recipe: Option<u64>,
    /// Why the build could not give the unit current records.
    pub fault: Option<String>,
}

/// The last run of one command.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Build {
    /// A digest of the words that bear on what the build makes.
    pub command: u64,
    pub invocation: Invocation,
    /// The same for builds that are worth comparing, such as `make` and `make all` in one folder.
    pub series: u64,
    /// Also set while the build runs, so that it stays if optlens is killed.
    pub has_failed: bool,
    pub outputs: BTreeSet<PathBuf>,
    /// The `outputs` that neither the build tool nor a linked program told of.
    pub unaccounted: BTreeSet<PathBuf>,
    pub programs: Vec<Stamp>,
    /// Makefiles and the like.
    pub files: Vec<Stamp>,
    /// The sources and objects beside the build's own. A new one may be a new unit.
    pub neighbours: BTreeSet<PathBuf>,
    /// Where the build's compilers look for headers by themselves.
    pub system_headers: BTreeSet<PathBuf>,
    pub source_dir: Option<PathBuf>,
    /// Digests of what the build made and of what its series had before, which name their saved baselines.
    pub content: u64,
    pub previous: Option<u64>,
    /// Whether the build made the same as the one before it.
    pub is_repeat: bool,
    /// The last profile of the build's series.
    pub profile: Option<KeptProfile>,
}

/// What `optlens build --run` left.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct KeptProfile {
    /// The `content` of the build that was profiled.
    pub content: u64,
    pub profiler: String,
    /// The recording, unless it was of no use.
    pub file: Option<Stamp>,
    /// The programs of the build that ran, each with the position of its object in the recording.
    pub programs: Vec<(usize, Stamp)>,
    /// What was wrong with the run.
    pub faults: Vec<String>,
    #[serde(skip)]
    pub is_current: bool,
}

/// How a unit's object and records compare with those that the build left.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum UnitState {
    Same,
    /// The object is the same or gone, and some record is gone or has changed.
    RecordsLost,
    Rebuilt,
}

impl Manifest {
    pub fn new(workspace: &Workspace) -> Self {
        Self { version: VERSION, root: workspace.root.clone(), ..Self::default() }
    }

    pub fn read(workspace: &Workspace) -> Result<Self> {
        #[derive(Deserialize)]
        struct Opening {
            version: u32,
            root: PathBuf,
        }
        let read = || -> Result<Self> {
            let mut text = fs::read_to_string(workspace.path(FILE_NAME))?;
            let Opening { version, root } = serde_json::from_str(&text)?;
            if version != VERSION {
                return Ok(Self::new(workspace));
            }
            let was_moved = root != workspace.root;
            if was_moved {
                let (old, new) = (serde_json::to_string(&root)?, serde_json::to_string(&workspace.root)?);
                let as_folder = |quoted: &str| format!("{}/", quoted.trim_matches('"'));
                let start = regex::Regex::new(&format!(r#"("(?:-\w+)?){}"#, regex::escape(&as_folder(&old))))?;
                let moved = |found: &regex::Captures<'_>| format!("{}{}", &found[1], as_folder(&new));
                text = start.replace_all(&text, moved).replace(&old, &new);
            }
            Ok(Self { was_moved, ..serde_json::from_str(&text)? })
        };
        read().with_context(|| format!("cannot read {}; run `optlens build`", workspace.path(FILE_NAME).display()))
    }

    pub fn save(&self, workspace: &Workspace) -> Result<()> {
        replace_file(&workspace.path(FILE_NAME), &serde_json::to_vec(self)?)
    }

    /// Adds a build that counts as failed until it is finished. The entry starts as a copy of the command's last run.
    pub fn begin(&mut self, command: u64) {
        let earlier = self.builds.iter().rfind(|build| build.command == command).cloned().unwrap_or_default();
        self.builds.retain(|build| !(build.command == command && build.has_failed));
        self.builds.push(Build { command, has_failed: true, ..earlier });
    }

    /// Puts `build` in the place of the one that was begun. A build without units leaves no trace.
    pub fn finish(&mut self, mut build: Build) {
        build.command = self.builds.pop().unwrap_or_default().command;
        let stamps = self.units_of(&build).flat_map(|unit| unit.records.iter().chain(&unit.object));
        let digests = stamps.chain(&build.programs).map(|stamp| stamp.digest).sorted().collect_vec();
        build.content = digest::of((build.series, digests)) as u64;
        if let Some(last) = self.builds.iter().rfind(|last| last.series == build.series && !last.has_failed) {
            build.is_repeat = last.content == build.content;
            build.previous = if build.is_repeat { last.previous } else { Some(last.content) };
            build.profile.clone_from(&last.profile);
        }
        self.builds.retain(|other| build.has_failed || (other.command, other.series) != (build.command, build.series));
        self.builds.extend((!build.outputs.is_empty()).then_some(build));
        self.builds.drain(..self.builds.len().saturating_sub(MOST_BUILDS));
    }

    pub fn units_of<'a>(&'a self, build: &'a Build) -> impl Iterator<Item = &'a BuiltUnit> {
        self.units.iter().filter(|unit| build.outputs.contains(&unit.output))
    }

    /// The newest build that has units. Any later build failed before it compiled any.
    pub fn last_build(&self) -> Option<&Build> {
        self.builds.iter().rfind(|build| !build.outputs.is_empty())
    }
}

impl Build {
    /// The profile, with whether its programs and this build are still what ran.
    pub fn checked_profile(&self) -> Option<KeptProfile> {
        let kept = self.profile.clone()?;
        let mut files = kept.programs.iter().map(|(_, program)| program).chain(&kept.file);
        Some(KeptProfile { is_current: kept.content == self.content && files.all(Stamp::is_same), ..kept })
    }

    pub fn new_neighbours(&self) -> Vec<PathBuf> {
        let now = neighbours_of(self.neighbours.iter().map(PathBuf::as_path));
        now.difference(&self.neighbours).cloned().collect()
    }
}

/// The sources and objects in the folders of `files`.
pub fn neighbours_of<'a>(files: impl Iterator<Item = &'a Path>) -> BTreeSet<PathBuf> {
    // Editors keep hidden files beside the one that is open, and `.d` is also the ending of make's rules.
    let is_unit = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        (is_object(path) || is_compiled_alone(path)) && !name.starts_with('.') && !name.ends_with(".d")
    };
    files.filter_map(Path::parent).unique().flat_map(entries).filter(is_unit).collect()
}

/// The files that are no longer as their stamps say.
pub fn changed<'a>(stamps: impl Iterator<Item = &'a Stamp>) -> BTreeSet<PathBuf> {
    let distinct: HashSet<&Stamp> = stamps.collect();
    Vec::from_iter(distinct).into_par_iter().filter(|it| !it.is_same()).map(|it| it.path.clone()).collect()
}

impl BuiltUnit {
    pub fn source(&self) -> Option<PathBuf> {
        self.command.as_ref().map(CompileCommand::source_path)
    }

    pub fn record_paths(&self) -> impl Iterator<Item = &Path> {
        self.records.iter().map(|record| record.path.as_path())
    }

    /// Whether the unit's output or any of its records lies at or under one of `places`.
    pub fn lies_in(&self, places: &[PathBuf]) -> bool {
        self.record_paths().chain([&*self.output]).any(|path| places.iter().any(|place| path.starts_with(place)))
    }

    pub fn state(&self) -> UnitState {
        if self.object.as_ref().is_some_and(Stamp::has_changed) {
            UnitState::Rebuilt
        } else if self.records.iter().all(Stamp::is_same) {
            UnitState::Same
        } else {
            UnitState::RecordsLost
        }
    }
}
