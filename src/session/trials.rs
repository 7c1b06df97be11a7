//! The results of `optlens try`, kept in `.optlens`. It is a cache: one that cannot be read counts as none.

use std::fs;
use std::path::PathBuf;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Snapshot;
use crate::analysis::measured::Measurements;
use crate::analysis::trials::{Trial, TrialKey};
use crate::sources::real_path;
use crate::support::digest;
use crate::workspace::{Stamp, Workspace};

pub const FILE_NAME: &str = "trials.json";
pub const MEASUREMENTS_FILE: &str = "measured.json";

#[derive(Serialize, Deserialize)]
pub struct StoredMeasurements {
    /// The measurements lapse when this is no longer the build's digest.
    pub build: u64,
    pub measurements: Measurements,
}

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
    /// The workspace that knows the build, or else the working directory.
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
        let measurements = self.measurements().filter(|all| all.edited.iter().all(|file| published.contains(file)));
        self.analysis.add_trials(&by_key, measurements);
    }

    /// The results of `try --run`, if this is the whole of the build that it measured, and nothing has changed since.
    fn measurements(&self) -> Option<Measurements> {
        let (workspace, contents) = (self.workspace(), &self.reading.contents);
        let path = Some(workspace.path(MEASUREMENTS_FILE)).filter(|path| path.is_file())?;
        let stored: StoredMeasurements = serde_json::from_slice(&fs::read(path).ok()?).ok()?;
        (contents.edited.is_empty() && stored.build == self.build_digest()).then_some(stored.measurements)
    }

    /// The same for as long as the build's units are made of the same and have the same code.
    pub fn build_digest(&self) -> u64 {
        let contents = &self.reading.contents;
        let units = (0..contents.files.len()).filter_map(|file| contents.unit(file));
        let stamps = units.flat_map(|unit| unit.object.iter().chain(&unit.inputs));
        digest::of(stamps.map(|stamp| stamp.digest).sorted().collect_vec()) as u64
    }

    pub fn published_files(&self) -> HashSet<PathBuf> {
        let files = self.analysis.index.files().iter().filter(|file| file.privacy.is_none());
        files.filter_map(|file| file.disk_path.clone()).collect()
    }
}
