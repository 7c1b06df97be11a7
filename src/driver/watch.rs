//! Waits until a file changes that the build reads.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::process;
use crate::records::files_of_build;
use crate::sources::{BUILD_FILES, Language};
use crate::support::file_state::modified;
use crate::workspace::manifest::{Build, Manifest, changed};
use crate::workspace::{Stamp, Workspace};

/// A build starts once two looks show the same changes, since an editor saves in several steps and a checkout changes
/// many files. The pause between them grows with the time that a look takes, so that waiting costs little.
const SHORTEST_PAUSE: Duration = Duration::from_millis(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(150);
const PAUSE_PER_LOOK: u32 = 100;

/// The files as they were at one moment.
#[derive(Default)]
pub struct Watch {
    stamps: Vec<Stamp>,
    /// The files that the last build compiled as they are now.
    compiled: BTreeSet<PathBuf>,
    build: Build,
}

impl Watch {
    pub fn of(workspace: &Workspace) -> Self {
        let manifest = Manifest::read(workspace).unwrap_or_default();
        let mut build = manifest.builds.last().cloned().unwrap_or_default();
        let inputs = || manifest.units_of(&build).flat_map(|unit| &unit.inputs);
        let mut files: BTreeSet<PathBuf> = inputs().map(|stamp| stamp.path.clone()).collect();
        let compiled = &files - &changed(inputs());
        files.extend(build.files.iter().map(|stamp| stamp.path.clone()));
        // A compile that fails does not tell what it read.
        if build.has_failed || files.is_empty() {
            let is_source = |path: &PathBuf| {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                BUILD_FILES.contains(&&*name) || name.contains('.') && Language::of(&name) != Language::Other
            };
            let outside = files.iter().filter_map(|it| it.parent()).filter(|it| !it.starts_with(&workspace.root));
            let folders = outside.chain([&*workspace.root]).unique().map(Path::to_owned).collect_vec();
            files.extend(files_of_build(&folders).filter(is_source));
            build.neighbours.extend(files.iter().cloned());
        }
        build.neighbours.extend(build.new_neighbours());
        Self { stamps: files.iter().filter_map(|path| Stamp::of(path)).collect(), compiled, build }
    }

    /// A file that changed since `self` was taken, and that the build before `after` may have read in its old state.
    pub fn saved_during_build(&self, after: &Watch) -> Option<PathBuf> {
        (&changed(self.stamps.iter()) - &after.compiled).pop_first()
    }

    /// Waits until a file changes, and names it. A signal ends the wait with none.
    pub fn next_change(&self) -> Option<PathBuf> {
        let changes = || {
            let sources = self.build.new_neighbours().into_iter().filter(|path| !crate::records::is_object(path));
            changed(self.stamps.iter()).into_iter().chain(sources).map(|path| (modified(&path), path)).collect_vec()
        };
        let (mut last, mut pause) = (Vec::new(), SHORTEST_PAUSE);
        while process::stopped().is_none() {
            std::thread::sleep(pause);
            let start = Instant::now();
            let now = changes();
            pause = (start.elapsed() * PAUSE_PER_LOOK).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            if !now.is_empty() && now == last {
                return now.into_iter().next().map(|(_, path)| path);
            }
            last = now;
        }
        None
    }
}
