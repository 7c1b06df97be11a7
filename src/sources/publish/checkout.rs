//! Asks a checkout's version control which files it tracks, and which it ignores.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use foldhash::{HashMap, HashSet};

use crate::sources::name_within;

#[derive(Debug, Clone, PartialEq)]
pub enum TrackingStatus {
    Tracked,
    New,
    Ignored,
    /// With the reason why there was no answer.
    Unknown(String),
}

pub type TrackingStatuses = HashMap<PathBuf, TrackingStatus>;

pub fn is_checkout(folder: &Path) -> bool {
    [".git", ".hg", ".svn"].iter().any(|name| folder.join(name).exists())
}

/// The nearest checkout that `path` lies in. For the top of a submodule, that is the one around it.
pub fn checkout_above(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).find(|folder| is_checkout(folder))
}

/// The top of the nearest git checkout that `folder` is, or lies in.
pub fn git_checkout_of(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|top| top.join(".git").exists())
}

/// Paths in no checkout get no status.
pub fn statuses_of(paths: BTreeSet<&Path>) -> TrackingStatuses {
    let mut by_checkout: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
    for path in paths {
        if let Some(top) = checkout_above(path) {
            by_checkout.entry(top).or_default().push(path);
        }
    }
    let mut all = TrackingStatuses::default();
    for (top, paths) in by_checkout {
        let name = |path: &&Path| name_within(top, path).unwrap_or_default();
        let statuses = ask(top, &paths.iter().map(name).collect::<Vec<_>>())
            .unwrap_or_else(|error| vec![TrackingStatus::Unknown(format!("{error:#}")); paths.len()]);
        all.extend(paths.into_iter().map(Path::to_owned).zip(statuses));
    }
    all
}

fn ask(top: &Path, names: &[String]) -> Result<Vec<TrackingStatus>> {
    if top.join(".git").exists() {
        return ask_git(top, names);
    }
    let listing = match top.join(".hg").exists() {
        true => {
            output_of(Command::new("hg").args(["status", "--unknown", "--ignored"]).env("HGPLAIN", "1"), top, &[0])?
        }
        false => output_of(Command::new("svn").args(["status", "--no-ignore"]), top, &[0])?,
    };
    // Both list what they do not track as `? name` or `I name`. Subversion does not look inside such a folder.
    let lines = listing.lines().filter_map(|line| line.split_once(' '));
    let marks: HashMap<PathBuf, &str> = lines.map(|(mark, name)| (name.trim_start().into(), mark)).collect();
    let status = |name: &String| match Path::new(name).ancestors().find_map(|path| marks.get_key_value(path)) {
        Some((_, &"I")) => TrackingStatus::Ignored,
        Some((path, &"?")) if path == Path::new(name) => TrackingStatus::New,
        Some((folder, &"?")) => TrackingStatus::Unknown(format!("its folder {} has not been added", folder.display())),
        _ => TrackingStatus::Tracked,
    };
    Ok(names.iter().map(status).collect())
}

fn ask_git(top: &Path, names: &[String]) -> Result<Vec<TrackingStatus>> {
    let listing = output_of(git().args(["ls-files", "-z"]), top, &[0])?;
    let mut tracked: HashSet<&Path> = HashSet::default();
    for file in listing.split_terminator('\0') {
        // A folder with a tracked file in it counts as tracked, whatever pattern its name fits.
        for path in Path::new(file).ancestors() {
            if !tracked.insert(path) {
                break;
            }
        }
    }
    // `./` keeps a name that starts with a colon from being taken for a pathspec's magic.
    let untracked = names.iter().filter(|name| !tracked.contains(Path::new(name)));
    let question: String = untracked.map(|name| format!("./{name}\0")).collect();
    let mut input = tempfile::tempfile().context("cannot make a temporary file")?;
    input.write_all(question.as_bytes())?;
    input.rewind()?;
    // `check-ignore` exits with 1 if no name is ignored.
    let listing = output_of(git().args(["check-ignore", "--no-index", "-z", "--stdin"]).stdin(input), top, &[0, 1])?;
    let ignored: HashSet<&str> = listing.split('\0').filter_map(|name| name.strip_prefix("./")).collect();
    let status = |name: &String| match () {
        _ if tracked.contains(Path::new(name)) => TrackingStatus::Tracked,
        _ if ignored.contains(name.as_str()) => TrackingStatus::Ignored,
        _ => TrackingStatus::New,
    };
    Ok(names.iter().map(status).collect())
}

/// A checkout in a container often belongs to another user, and git reads such a one only if it is named. Its
/// settings must then start no program, so the file monitor and all fetching are off.
fn git() -> Command {
    let mut git = Command::new("git");
    git.args(["--git-dir=.git", "--work-tree=.", "-c", "core.fsmonitor="]).env("GIT_ALLOW_PROTOCOL", "");
    // A hook that runs optlens passes on the files of its own repository.
    git.env_remove("GIT_INDEX_FILE").env_remove("GIT_COMMON_DIR").stdin(Stdio::null());
    git
}

fn output_of(command: &mut Command, top: &Path, good_statuses: &[i32]) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.current_dir(top).output().with_context(|| format!("cannot run {program}"))?;
    ensure!(
        output.status.code().is_some_and(|status| good_statuses.contains(&status)),
        "{program}: {}",
        String::from_utf8_lossy(&output.stderr).lines().next().unwrap_or("it failed without a word")
    );
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
