//! Keeps what a build leaves outside `.optlens` out of `git status`, without changing a tracked file.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use foldhash::HashSet;

use super::process;

const RECORD_PATTERNS: &[&str] = &["*.opt.*", "*-opt.ld.*", "*.opt-record.*"];

/// Adds those of `records` and `report` that git would list to the clone's own `info/exclude`. Paths are absolute.
/// Where there is no checkout, no git or no right to write, nothing is added.
pub fn exclude(root: &Path, records: &[PathBuf], report: Option<&Path>) -> Option<()> {
    let top = crate::sources::git_checkout_of(root)?;
    let git = |args: &[&str]| {
        let output = process::output(Command::new("git").arg("-C").arg(top).args(args)).ok()?;
        String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
    };
    let untracked =
        |patterns: &[&str]| git(&[&["ls-files", "-z", "--others", "--exclude-standard", "--"], patterns].concat());
    let ours: HashSet<&Path> = records.iter().filter_map(|path| path.strip_prefix(top).ok()).collect();
    let listed = untracked(RECORD_PATTERNS)?;
    let mut names: Vec<&str> = listed.split('\0').filter(|name| ours.contains(Path::new(name))).collect();
    // A folder that holds tracked files is the user's to publish.
    if let Some(report) = report.and_then(|path| path.strip_prefix(top).ok()?.to_str())
        && git(&["ls-files", "--", report])?.is_empty()
        && !untracked(&[report])?.is_empty()
    {
        names.push(report);
    }
    names.retain(|name| !name.contains('\n'));
    if names.is_empty() {
        return None;
    }
    let path = top.join(git(&["rev-parse", "--git-path", "info/exclude"])?.trim_end());
    fs::create_dir_all(path.parent()?).ok()?;
    let lines: String = names.into_iter().map(|name| format!("/{}\n", escaped(name))).collect();
    write!(OpenOptions::new().create(true).append(true).open(path).ok()?, "\n# Made by optlens build\n{lines}").ok()
}

fn escaped(name: &str) -> String {
    name.chars().flat_map(|c| "\\*?[ ".contains(c).then_some('\\').into_iter().chain([c])).collect()
}
