//! What one trial changes: flags for the unit, an edit to one file, or both.

use itertools::Itertools;

use super::edit::SourceEdit;
use crate::analysis::Analysis;
use crate::analysis::findings::{Finding, Instance};
use crate::analysis::reasons::{Fix, caution_for};
use crate::session::commands::settings_of;
use crate::sources::CompileCommand;

#[derive(Clone, Default)]
pub struct TrialChange {
    pub flags: Vec<String>,
    pub edit: Option<SourceEdit>,
    pub fixes: Vec<&'static Fix>,
}

impl TrialChange {
    pub fn of_flags(flags: &[String]) -> Self {
        Self { flags: flags.to_vec(), ..Self::default() }
    }

    /// This change with each fix that fits the finding added to it, narrowest first.
    pub fn extended(&self, analysis: &Analysis, finding: &Finding, instance: &Instance) -> Vec<Self> {
        let fixes = analysis.fixes(finding, instance);
        fixes.into_iter().filter_map(|fix| self.with(fix, analysis, finding)).collect()
    }

    fn with(&self, fix: &'static Fix, analysis: &Analysis, finding: &Finding) -> Option<Self> {
        let mut change = self.clone();
        if let Some(edit) = &fix.edit {
            if self.edit.is_some() {
                return None;
            }
            change.edit = Some(SourceEdit::of(edit, analysis, finding)?);
        } else if fix.flags.iter().all(|flag| self.flags.contains(flag)) {
            return None;
        }
        // `-mllvm` belongs to the word after it.
        change.flags.extend(fix.flags.iter().filter(|flag| *flag == "-mllvm" || !self.flags.contains(flag)).cloned());
        change.fixes.push(fix);
        Some(change)
    }

    /// Whether the unit is compiled this way already, or at a higher level.
    pub fn is_part_of(&self, command: &CompileCommand) -> bool {
        let settings = settings_of(command, &[]);
        let is_given = |flag: &String| match flag.as_str() {
            "-O2" => settings.is_at_level_2_or_more(),
            "-O3" => settings.level == Some('3'),
            // Another flag may undo an earlier `-f` flag, so those are tried all the same.
            _ => !flag.starts_with("-f") && command.has(flag),
        };
        self.edit.is_none() && self.flags.iter().all(is_given)
    }

    /// Whether one compile serves both.
    pub fn compiles_like(&self, other: &Self) -> bool {
        self.flags == other.flags && self.edit == other.edit
    }

    /// Backticks mark code.
    pub fn description(&self) -> String {
        let flags = (!self.flags.is_empty()).then(|| format!("`{}`", self.flags.join(" ")));
        self.edit.iter().map(|edit| edit.description.clone()).chain(flags).join(" and ")
    }

    pub fn caveat(&self) -> Option<String> {
        caution_for(self.fixes.iter().filter_map(|fix| fix.caveat.as_deref()), &self.flags)
    }
}
