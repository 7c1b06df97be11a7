//! Waits for a source to be saved.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use foldhash::{HashMap, HashSet};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};
use walkdir::WalkDir;

use super::process;
use crate::records::is_probe;
use crate::sources::{BUILD_FILES, Language, declared_sources};

/// An editor saves in several steps, and a checkout changes many files.
const QUIET_TIME: Duration = Duration::from_millis(100);
/// A file that changes during so many builds in a row is one that the build writes.
const BUILDS_OF_A_GENERATED_FILE: u32 = 3;

#[derive(Default)]
pub struct DuringBuild {
    /// A source that the build may have read before it changed.
    pub saved: Option<PathBuf>,
    /// From now on these start no build when they change during one.
    pub taken_for_generated: Vec<PathBuf>,
}

pub struct Watch {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    /// Each is watched on its own, so that hidden folders and Cargo's output cost nothing.
    folders: HashSet<PathBuf>,
    /// Of the files that have changed once. Writing the same text again is no change.
    digests: HashMap<PathBuf, Option<u64>>,
    changes_during_builds: HashMap<PathBuf, u32>,
}

impl Watch {
    pub fn new() -> Result<Self> {
        let (sender, events) = mpsc::channel();
        let watcher = notify::recommended_watcher(sender).context("cannot watch files")?;
        let (folders, digests, changes_during_builds) = Default::default();
        Ok(Self { watcher, events, folders, digests, changes_during_builds })
    }

    /// Watches `root` and the folders under it. Returns the sources in those that are new.
    pub fn add(&mut self, root: &Path) -> Result<Vec<PathBuf>> {
        let mut sources = Vec::new();
        let Some(root) = dunce::canonicalize(root).ok().filter(|root| !self.folders.contains(root)) else {
            return Ok(sources);
        };
        let walk =
            WalkDir::new(root).into_iter().filter_entry(|entry| entry.depth() == 0 || !is_passed_over(entry.path()));
        for entry in walk.flatten() {
            if entry.file_type().is_dir() {
                match self.watcher.watch(entry.path(), RecursiveMode::NonRecursive) {
                    Ok(()) => self.folders.extend([entry.into_path()]),
                    Err(_) if std::fs::read_dir(entry.path()).is_err() => {}
                    Err(error) => {
                        return Err(error).with_context(|| format!("cannot watch {}", entry.path().display()));
                    }
                }
            } else if is_source(entry.path()) {
                sources.push(entry.into_path());
            }
        }
        Ok(sources)
    }

    /// Call it after each build.
    pub fn changes_during_build(&mut self) -> Result<DuringBuild> {
        let changed = self.changes()?;
        let counts = &mut self.changes_during_builds;
        counts.retain(|path, builds| changed.contains(path) || *builds >= BUILDS_OF_A_GENERATED_FILE);
        let mut during = DuringBuild::default();
        for path in changed {
            let builds = counts.entry(path.clone()).or_default();
            *builds += 1;
            match (*builds).cmp(&BUILDS_OF_A_GENERATED_FILE) {
                Ordering::Less => during.saved = Some(path),
                Ordering::Equal => during.taken_for_generated.push(path),
                Ordering::Greater => {}
            }
        }
        Ok(during)
    }

    /// Waits until a source changes, and names it. A signal ends the wait with none.
    pub fn next_change(&mut self) -> Result<Option<PathBuf>> {
        while process::stopped().is_none() {
            let mut changed = self.changes()?;
            // It changed with no build running, so a person writes it.
            self.changes_during_builds.retain(|path, _| !changed.contains(path));
            if !changed.is_empty() {
                return Ok(changed.pop_first());
            }
        }
        Ok(None)
    }

    /// The sources that changed, up to the next quiet moment.
    fn changes(&mut self) -> Result<BTreeSet<PathBuf>> {
        let mut touched = BTreeSet::new();
        let mut deadline = Instant::now() + QUIET_TIME;
        while let Ok(event) = self.events.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            let event = event.context("cannot watch files")?;
            if matches!(event.kind, EventKind::Access(_)) {
                continue;
            }
            for path in event.paths.into_iter().filter(|path| !is_passed_over(path)) {
                if path.is_dir() {
                    touched.extend(self.add(&path)?);
                } else if self.folders.remove(&path) {
                    self.folders.retain(|folder| !folder.starts_with(&path));
                } else if is_source(&path) {
                    // A file that came and went, as a probe's does, is no change.
                    if matches!(event.kind, EventKind::Create(_)) {
                        self.digests.entry(path.clone()).or_insert(None);
                    }
                    deadline = Instant::now() + QUIET_TIME;
                    touched.insert(path);
                }
            }
        }
        touched.retain(|path| {
            let digest = crate::support::digest::of_file(path).ok();
            self.digests.insert(path.clone(), digest) != Some(digest)
        });
        Ok(touched)
    }
}

/// The source folder of the CMake or Meson build that `command` runs in or names.
pub fn configured_sources(command: &[OsString]) -> Vec<PathBuf> {
    command.iter().map(Path::new).chain([Path::new(".")]).filter_map(declared_sources).collect()
}

fn is_passed_over(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    let is_output = || ["CACHEDIR.TAG", "optlens-files.txt"].iter().any(|mark| path.join(mark).exists());
    name.as_encoded_bytes().starts_with(b".")
        || name == "CMakeFiles"
        || name == "node_modules"
        || is_probe(Path::new(name))
        || is_output()
}

fn is_source(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    BUILD_FILES.contains(&&*name) || name.contains('.') && Language::of(&name) != Language::Other
}
