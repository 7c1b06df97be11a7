//! Copies of the user's project. Each is built and run at one and the same path, the stage, so that they differ in
//! nothing but their change. A copy gets there by a rename.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use regex::Regex;
use tempfile::TempDir;
use walkdir::WalkDir;

use super::project::{BuildSystem, Project};
use super::relocation::{Relocation, with_stand_ins};
use super::training;
use crate::driver::mirror::Mirror;
use crate::driver::native::scratch_folder;
use crate::records::{WORK_FOLDER, has_record_name};
use crate::report::site::holds_site;
use crate::sources::Language;

/// A larger project is refused, since each variant is a copy of it.
const MOST_FILES: usize = 300_000;
const MOST_BYTES: u64 = 8 << 30;
/// Copies share the project's files from this size on.
const SHARED_BYTES: u64 = 1 << 20;
/// The folder of the stage that holds the stand-ins for compilers.
const STAND_INS: &str = ".optlens-compilers";
const CHECKOUT_FOLDERS: [&str; 4] = [".git", ".hg", ".svn", ".jj"];

/// Files that a build or a workload may take commands and paths from.
static RULES: LazyLock<Regex> = LazyLock::new(|| {
    let names = r"(GNUm|m|M)akefile[^/]*|CMakeCache\.txt|CMakeFiles/.*|libtool|config\.status|Cargo\.toml|config\.toml";
    Regex::new(&format!(r"/({names})$|\.(mk|make|ninja|cmake|rsp|d|Po|Plo|la|sh|bash|py)$")).expect("a valid pattern")
});

pub struct ProjectCopies {
    /// The mirror whose root is the stage.
    mirror: Mirror,
    pub scratch: TempDir,
    pub relocation: Relocation,
    /// The project without what its build makes.
    pub pristine: Tree,
    /// The compilers that the build's files name by an absolute path.
    pub compilers: BTreeSet<PathBuf>,
    folders: Vec<PathBuf>,
    /// A file that is newer was written by a build or a run.
    pub made_at: SystemTime,
}

/// One copy, while it is off the stage. Its files go when it is dropped.
pub struct Tree(TempDir);

/// Takes the copy off the stage when it is dropped.
pub struct StagedTree<'a> {
    stage: &'a ProjectCopies,
    tree: &'a Tree,
}

impl ProjectCopies {
    pub fn new(project: &Project) -> Result<Self> {
        let scratch = scratch_folder().context("cannot make a temporary folder")?;
        let mirror = Mirror::within(scratch.path())?;
        let relocation = Relocation::new([&project.folders[..], &project.aliases].concat(), mirror.root())?;
        let pristine = Tree(tempfile::tempdir_in(scratch.path())?);
        let (folders, made_at) = (project.folders.clone(), SystemTime::now());
        let mut stage = Self { mirror, scratch, relocation, pristine, compilers: BTreeSet::new(), folders, made_at };

        let entries = stage.entries_to_copy(project)?;
        for folder in &project.folders {
            let copy = stage.path_of(folder);
            folder.parent().map(|parent| stage.mirror.detach(parent)).transpose()?;
            copy.is_symlink().then(|| fs::remove_file(&copy)).transpose()?;
            fs::create_dir_all(&copy)?;
        }
        for path in entries {
            stage.copy_in(project, &path).with_context(|| format!("cannot copy {}", path.display()))?;
        }
        if let BuildSystem::Cargo(target) = &project.system {
            symlink(stage.path_of(target), stage.path_of(&project.workspace.path("target")))?;
        }
        fs::rename(stage.root(), stage.pristine.root())?;
        Ok(stage)
    }

    /// The project's files and folders, without what the build makes anew and what is optlens's own.
    fn entries_to_copy(&self, project: &Project) -> Result<Vec<PathBuf>> {
        let objects = project.units.iter().filter_map(|unit| unit.object.as_ref());
        let mut left_out: BTreeSet<&Path> = objects.chain(&project.build.programs).map(|it| &*it.path).collect();
        left_out.insert(self.scratch.path());
        if let BuildSystem::Cargo(target) = &project.system {
            left_out.insert(target);
        }
        let is_wanted = |path: &Path| {
            let is_precompiled = path.extension().is_some_and(|end| end == "gch" || end == "pch");
            // The build may use the profile of an earlier plan.
            let is_ours =
                path.parent().is_some_and(|it| it.ends_with(WORK_FOLDER)) && !path.ends_with(training::FOLDER);
            !(left_out.contains(path) || is_ours || has_record_name(path) || is_precompiled)
        };
        let (mut paths, mut bytes) = (Vec::new(), 0);
        for folder in project.folders.iter().filter(|folder| folder.is_dir() && is_wanted(folder)) {
            let mut entries = WalkDir::new(folder).min_depth(1).into_iter().filter_entry(|it| is_wanted(it.path()));
            while let Some(entry) = entries.next() {
                // What cannot be read is no part of the build.
                let Ok(entry) = entry else { continue };
                if entry.file_type().is_dir() && is_linked_to(entry.path()) {
                    entries.skip_current_dir();
                }
                bytes += entry.metadata().map_or(0, |metadata| metadata.len());
                paths.push(entry.into_path());
                ensure!(
                    paths.len() <= MOST_FILES && bytes <= MOST_BYTES,
                    "{} holds more than {MOST_FILES} files or {} GB, which is too much to copy; move what the build \
                     does not write elsewhere, and leave a link to it",
                    folder.display(),
                    MOST_BYTES >> 30
                );
            }
        }
        Ok(paths)
    }

    fn copy_in(&mut self, project: &Project, path: &Path) -> io::Result<()> {
        let (copy, metadata) = (self.path_of(path), path.symlink_metadata()?);
        if metadata.is_symlink() {
            let target = self.relocation.moved(fs::read_link(path)?.as_os_str().as_bytes());
            return symlink(std::ffi::OsStr::from_bytes(&target), copy);
        } else if metadata.is_dir() && !is_linked_to(path) {
            return fs::create_dir(copy);
        } else if !metadata.is_file() || File::open(path).is_err() {
            return symlink(path, copy);
        }
        fs::copy(path, &copy)?;
        fs::set_permissions(&copy, fs::Permissions::from_mode(metadata.permissions().mode() | 0o600))?;
        let is_script = metadata.permissions().mode() & 0o111 != 0 && metadata.len() < SHARED_BYTES;
        let has_rules = is_script
            || RULES.is_match(&path.to_string_lossy())
            || project.build.files.iter().any(|file| file.path == path);
        if has_rules || Language::of(&path.to_string_lossy()) != Language::Other {
            let text = fs::read(path)?;
            if !text.contains(&0) {
                let text = if has_rules { self.with_stand_ins(project, &text) } else { text };
                fs::write(&copy, self.relocation.moved(&text))?;
            }
        }
        File::open(copy)?.set_modified(metadata.modified()?)
    }

    pub fn with_stand_ins(&mut self, project: &Project, text: &[u8]) -> Vec<u8> {
        with_stand_ins(text, &self.stand_ins(), |name| project.is_compiler(name), &mut self.compilers)
    }

    pub fn root(&self) -> &Path {
        self.mirror.root()
    }

    pub fn stand_ins(&self) -> PathBuf {
        self.root().join(STAND_INS)
    }

    /// Where one of the user's absolute paths is on the stage.
    pub fn path_of(&self, path: &Path) -> PathBuf {
        self.mirror.path_of(path)
    }

    /// The user's path for a path on the stage.
    pub fn original_of(&self, path: &Path) -> PathBuf {
        Path::new("/").join(path.strip_prefix(self.root()).unwrap_or(path))
    }

    /// `shares`: large files of the project's own may be hard links. A run must not write to those.
    pub fn duplicate(&self, tree: &Tree, shares: bool) -> Result<Tree> {
        let new = Tree(tempfile::tempdir_in(self.scratch.path())?);
        for entry in WalkDir::new(tree.root()) {
            let entry = entry?;
            let (from, to) = (entry.path(), new.root().join(entry.path().strip_prefix(tree.root())?));
            let metadata = entry.metadata()?;
            let is_input = metadata.modified()? < self.made_at && from.extension().is_none_or(|end| end != "a");
            let copied = if metadata.is_dir() {
                fs::create_dir_all(&to)
            } else if metadata.is_symlink() {
                symlink(fs::read_link(from)?, &to)
            } else if shares && is_input && metadata.len() >= SHARED_BYTES || !metadata.is_file() {
                fs::hard_link(from, &to)
            } else {
                copy_with_time(from, &to)
            };
            copied.with_context(|| format!("cannot copy the project into {}", self.scratch.path().display()))?;
        }
        Ok(new)
    }

    pub fn enter<'a>(&'a self, tree: &'a Tree) -> Result<StagedTree<'a>> {
        fs::rename(tree.root(), self.root()).context("cannot move a copy of the project into place")?;
        Ok(StagedTree { stage: self, tree })
    }
}

impl Tree {
    fn root(&self) -> PathBuf {
        self.0.path().join("root")
    }

    /// Where one of the user's absolute paths is in this copy.
    pub fn path_of(&self, path: &Path) -> PathBuf {
        self.root().join(path.strip_prefix("/").unwrap_or(path))
    }
}

impl StagedTree<'_> {
    /// Gives one of the user's files another text in this copy alone.
    pub fn write(&self, original: &Path, text: &[u8]) -> Result<()> {
        self.stage.mirror.detach(original)?;
        crate::workspace::replace_file(&self.stage.path_of(original), &self.stage.relocation.moved(text))
    }

    /// The files in the project's folders, each with when it was written.
    pub fn files(&self) -> BTreeMap<PathBuf, SystemTime> {
        let entries = self.stage.folders.iter().flat_map(|folder| WalkDir::new(self.stage.path_of(folder))).flatten();
        let with_time =
            |entry: walkdir::DirEntry| Some((entry.path().to_owned(), entry.metadata().ok()?.modified().ok()?));
        entries.filter(|entry| entry.file_type().is_file()).filter_map(with_time).collect()
    }
}

impl Drop for StagedTree<'_> {
    fn drop(&mut self) {
        // If this fails, so does the next `enter`, which tells of it.
        let _ = fs::rename(self.stage.root(), self.tree.root());
    }
}

pub fn copy_with_time(from: &Path, to: &Path) -> io::Result<()> {
    fs::copy(from, to)?;
    File::open(to)?.set_modified(from.metadata()?.modified()?)
}

/// Folders that a build at most reads, and that can be large.
fn is_linked_to(folder: &Path) -> bool {
    CHECKOUT_FOLDERS.iter().any(|name| folder.ends_with(name)) || holds_site(folder)
}
