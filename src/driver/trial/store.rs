//! Writes the results of trials, and their patches, to `.optlens`.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use foldhash::HashSet;

use super::units::TrialUnit;
use crate::analysis::Analysis;
use crate::analysis::findings::Finding;
use crate::analysis::measured::PLAN_PATCH;
use crate::analysis::trials::{Trial, TrialKey};
use crate::session::trials::{FILE_NAME, StoredTrials, TriedUnit};
use crate::workspace::{PATCHES_FOLDER, Stamp, Workspace, entries, replace_file};

pub struct PatchFile {
    pub name: String,
    pub bytes: Vec<u8>,
    /// The file that the patch edits.
    pub source: PathBuf,
}

/// One unit's new results, with the files that they rest on.
pub struct UnitToStore {
    records: BTreeSet<PathBuf>,
    inputs: BTreeSet<PathBuf>,
    findings: Vec<(TrialKey, Vec<Trial>)>,
    patches: Vec<PatchFile>,
}

impl UnitToStore {
    pub fn new(unit: &TrialUnit, patches: Vec<PatchFile>) -> Self {
        let edited = patches.iter().map(|patch| &patch.source);
        let inputs = edited.chain([&unit.source, &unit.object]).chain(&unit.inputs).cloned().collect();
        Self { records: BTreeSet::new(), inputs, findings: Vec::new(), patches }
    }

    pub fn add<'a>(
        &mut self,
        analysis: &Analysis,
        finding: &Finding,
        records: impl Iterator<Item = &'a PathBuf>,
        trials: &[Trial],
    ) {
        self.records.extend(records.cloned());
        self.inputs.extend(analysis.index[finding.location.file].disk_path.clone());
        self.findings.push((analysis.trial_key(finding), trials.to_vec()));
    }
}

/// The new results take the place of earlier ones for the same findings of the same records. Returns the folder of
/// the patches.
pub fn save(workspace: &Workspace, new: Vec<UnitToStore>) -> Result<PathBuf> {
    let (mut stored, folder) = (StoredTrials::current(workspace), workspace.folder(PATCHES_FOLDER)?);
    for UnitToStore { records, inputs, findings, patches } in new {
        let keys: HashSet<TrialKey> = findings.iter().map(|(key, _)| *key).collect();
        let is_same_unit = |unit: &&mut TriedUnit| unit.records.iter().any(|record| records.contains(&record.path));
        for earlier in stored.units.iter_mut().filter(is_same_unit) {
            earlier.findings.retain(|(key, _)| !keys.contains(key));
        }
        let stamps = |paths: &BTreeSet<PathBuf>| paths.iter().filter_map(|path| Stamp::of(path)).collect();
        stored.units.push(TriedUnit { records: stamps(&records), inputs: stamps(&inputs), findings });
        patches.iter().try_for_each(|patch| replace_file(&folder.join(&patch.name), &patch.bytes))?;
    }
    stored.units.retain(|unit| !unit.findings.is_empty());
    let trials = stored.units.iter().flat_map(|unit| &unit.findings).flat_map(|(_, trials)| trials);
    let names = trials.filter_map(|trial| Some(trial.patch.as_ref()?.file.as_str())).chain([PLAN_PATCH]);
    let used: HashSet<PathBuf> = names.map(|name| folder.join(name)).collect();
    for lapsed in entries(&folder).into_iter().filter(|path| !used.contains(path)) {
        // A patch that stays behind does no harm.
        let _ = fs::remove_file(lapsed);
    }
    replace_file(&workspace.path(FILE_NAME), &serde_json::to_vec(&stored)?)?;
    Ok(folder)
}
