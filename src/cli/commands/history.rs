//! Keeps each build as a saved baseline in `.optlens/previous`, so that the next one can tell what changed.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use itertools::Itertools;

use crate::analysis::Filter;
use crate::cli::run::Run;
use crate::records::saved::EXTENSION;
use crate::session::Snapshot;
use crate::support::named_file;
use crate::support::progress::Progress;
use crate::support::warnings::Warnings;
use crate::workspace::manifest::{Build, Manifest};
use crate::workspace::{Workspace, entries};

const FOLDER: &str = "previous";

/// A build that `--watch` holds on to, so that its next turn need not read the saved copy.
pub struct LoadedBuild {
    content: u64,
    snapshot: Snapshot,
}

impl LoadedBuild {
    pub fn of(build: &Build, snapshot: Snapshot) -> Option<Self> {
        Some(Self { content: build.content, snapshot: snapshot.into_baseline()? })
    }

    /// Files that have moved to another folder are renamed while a build is loaded, so those need the saved copy.
    pub fn into_previous_of(self, build: &Build, new: &Snapshot) -> Option<Snapshot> {
        let has_moved = || self.snapshot.analysis.index.folder_swap_to(&new.analysis.index).is_some();
        (build.previous == Some(self.content) && !has_moved()).then_some(self.snapshot)
    }
}

fn path_of(workspace: &Workspace, content: u64) -> PathBuf {
    workspace.path(FOLDER).join(format!("{content:016x}{EXTENSION}"))
}

/// The build that came before `new` in its series. The error completes "Since the last build: ".
pub fn load_previous(run: &Run, new: &Snapshot) -> Result<Snapshot, &'static str> {
    let previous = run.options.workspace.as_ref().zip(run.last_build.as_ref().and_then(|build| build.previous));
    let (workspace, content) = previous.ok_or("nothing to compare, since this is the first of its kind here")?;
    let path = path_of(workspace, content);
    let old = Snapshot::load_baseline(&[path], &run.baseline_options(), new, &Progress::new(false)).ok();
    let is_whole = |old: &Snapshot| matches!(&old.reading.saved[..], [(_, saved)] if saved.header.incomplete.len() == old.reading.damage.count());
    old.filter(is_whole).ok_or("nothing to compare, since its copy in .optlens is missing or damaged")
}

/// Only the last two of each series stay.
pub fn store(workspace: &Workspace, build: &Build, snapshot: &Snapshot) -> Result<()> {
    let (folder, path) = (workspace.folder(FOLDER)?, path_of(workspace, build.content));
    if !(build.is_repeat && path.exists()) {
        let (saved, view) = (snapshot.to_saved(&mut Warnings::default())?, snapshot.view(&Filter::default()));
        named_file::replace(&path, |file| super::save::write(&saved, &view, file))?;
    }
    let builds = Manifest::read(workspace)?.builds.into_iter().rev().filter(|build| !build.has_failed);
    let used = builds.unique_by(|build| build.series).flat_map(|build| [Some(build.content), build.previous]);
    let used = used.flatten().map(|content| path_of(workspace, content)).collect_vec();
    // A copy that stays behind does no harm.
    let unused = entries(&folder).into_iter().filter(|path| !used.contains(path));
    unused.for_each(|path| drop(fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path))));
    Ok(())
}
