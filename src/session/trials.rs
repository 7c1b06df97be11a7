//! The results of `optlens try`, kept in `.optlens`. It is a cache: one that cannot be read counts as none.

use std::fs;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::Snapshot;
use crate::analysis::trials::{Trial, TrialKey};
use crate::sources::real_path;
use crate::workspace::{Stamp, Workspace};

pub const FILE_NAME: &str = "trials.json";

#[derive(Default, Serialize, Deserialize)]
pub struct StoredTrials {
    pub units: Vec<TriedUnit>,
}

/// What one run found in one unit. It lapses when any of its files changes.
#[derive(Serialize, Deserialize)]
pub struct TriedUnit {
    pub records: Vec<Stamp>,
    /// The unit's source and object, and the files that hold its findings and edits.
    pub inputs: Vec<Stamp>,
    pub findings: Vec<(TrialKey, Vec<Trial>)>,
}

impl StoredTrials {
    /// The results that have not lapsed.
    pub fn current(workspace: &Workspace) -> Self {
        let path = Some(workspace.path(FILE_NAME)).filter(|path| path.is_file());
        let mut stored: Self =
            path.and_then(|path| serde_json::from_slice(&fs::read(path).ok()?).ok()).unwrap_or_default();
        stored.units.retain(|unit| unit.records.iter().chain(&unit.inputs).all(Stamp::is_same));
        stored
    }
}

impl Snapshot {
    /// The one that knows the build, or else the working directory.
    pub fn workspace(&self) -> Workspace {
        let here = || Workspace { root: self.locator.working_dir().to_owned() };
        self.reading.contents.workspaces.first().cloned().unwrap_or_else(here)
    }

    pub fn add_trials(&mut self) {
        let records: HashSet<PathBuf> = self.reading.contents.files.iter().map(|file| real_path(&file.path)).collect();
        let mut by_key: HashMap<TrialKey, Vec<Trial>> = HashMap::default();
        for unit in StoredTrials::current(&self.workspace()).units {
            if unit.records.iter().any(|record| records.contains(&record.path)) {
                by_key.extend(unit.findings);
            }
        }
        // `try --include-source` may have quoted a file that this report withholds.
        let published = self.published_files();
        let may_be_shown = |trial: &Trial| trial.patch.as_ref().is_none_or(|patch| published.contains(&patch.source));
        by_key.values_mut().for_each(|trials| trials.retain(may_be_shown));
        self.analysis.add_trials(&by_key);
    }

    pub fn published_files(&self) -> HashSet<PathBuf> {
        let files = self.analysis.index.files().iter().filter(|file| file.privacy.is_none());
        files.filter_map(|file| file.disk_path.clone()).collect()
    }
}
