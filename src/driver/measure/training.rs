//! Profile-guided optimization: its flags, and the profile that lies between its two builds.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use walkdir::WalkDir;

use super::ask;
use super::project::{CompilerFamily, Project};
use super::stage::{ProjectCopies, Tree};
use crate::analysis::measured::Step;
use crate::driver::process;
use crate::support::wording::shell_word;
use crate::workspace::{empty, entries, remove_folder};

pub const FOLDER: &str = "pgo";
const MERGED: &str = "default.profdata";

pub struct Training<'a>(pub &'a Project);

impl Training<'_> {
    fn folder(&self) -> PathBuf {
        self.0.workspace.path(FOLDER)
    }

    fn flag_to_record(&self) -> String {
        format!(
            "-{}profile-generate={}",
            if self.0.family == CompilerFamily::Rustc { 'C' } else { 'f' },
            self.folder().display()
        )
    }

    /// The flags that use the profile. The first of them names it.
    pub fn flags(&self) -> Vec<String> {
        let folder = self.folder();
        match self.0.family {
            CompilerFamily::Rustc => vec![format!("-Cprofile-use={}", folder.join(MERGED).display())],
            CompilerFamily::Clang => vec![format!("-fprofile-use={}", folder.display())],
            // Threads lose counts, and a unit that never ran has none.
            CompilerFamily::Gcc => {
                vec![
                    format!("-fprofile-use={}", folder.display()),
                    "-fprofile-correction".into(),
                    "-Wno-missing-profile".into(),
                ]
            }
        }
    }

    /// The flags of the build that records the profile, if `flags` use one.
    pub fn flags_to_record(&self, flags: &[String]) -> Option<Vec<String>> {
        let own = self.flags();
        let others = flags.iter().filter(|flag| !own.contains(flag)).cloned();
        flags.contains(&own[0]).then(|| others.chain([self.flag_to_record()]).collect())
    }

    /// The tool that merges the records of LLVM's compilers. It must be of the same version.
    pub fn merger(&self) -> Result<Option<String>> {
        let sample = &self.0.sample;
        let names: Vec<String> = match self.0.family {
            CompilerFamily::Gcc => return Ok(None),
            CompilerFamily::Clang => {
                // flang lacks `-print-prog-name`, so the folder of the compiler is tried too.
                let about = ask(sample, &["--version"]).unwrap_or_default();
                let folder = about.lines().find_map(|line| line.strip_prefix("InstalledDir: "));
                let beside = folder.map(|folder| format!("{folder}/llvm-profdata"));
                ask(sample, &["-print-prog-name=llvm-profdata"]).into_iter().chain(beside).collect()
            }
            CompilerFamily::Rustc => {
                let bundled = ask(sample, &["--print=target-libdir"]);
                let bundled = bundled.map(|folder| Path::new(&folder).with_file_name("bin/llvm-profdata"));
                let about = ask(sample, &["-vV"]).unwrap_or_default();
                let major = about.split("LLVM version: ").nth(1).and_then(|version| version.split('.').next());
                let by_version = major.map(|major| format!("llvm-profdata-{major}"));
                bundled.map(|path| path.display().to_string()).into_iter().chain(by_version).collect()
            }
        };
        let is_there = |name: &String| process::output(Command::new(name).arg("--help")).is_ok();
        let hint = if self.0.family == CompilerFamily::Rustc { "; run `rustup component add llvm-tools`" } else { "" };
        names.into_iter().find(is_there).map(Some).with_context(|| format!("llvm-profdata is missing{hint}"))
    }

    /// Removes what the build's own tools recorded in `tree`, which is no part of the workload's profile.
    pub fn forget(&self, tree: &Tree) -> Result<()> {
        remove_folder(&tree.path_of(&self.folder()))
    }

    /// Turns what the workload recorded in `tree` into the profile.
    pub fn finish(&self, tree: &Tree) -> Result<()> {
        let folder = tree.path_of(&self.folder());
        let records = entries(&folder);
        ensure!(!records.is_empty(), "the workload recorded no profile; it may end without calling `exit`");
        self.merger()?.map_or(Ok(()), |merger| merge(&merger, &[], &records, &folder.join(MERGED)))
    }

    pub fn copy(&self, from: &Tree, to: &Tree) -> Result<()> {
        copy_files(&from.path_of(&self.folder()), &to.path_of(&self.folder()), |name| name.to_owned())
    }

    /// Keeps the profile for the user's own tree. Returns whether it fits there.
    pub fn keep(&self, stage: &ProjectCopies, tree: &Tree) -> Result<bool> {
        let (from, to) = (tree.path_of(&self.folder()), self.folder());
        self.0.workspace.folder(FOLDER).and_then(|folder| empty(&folder))?;
        let Some(merger) = self.merger()? else {
            // GCC knows a function by a checksum of its source's path, as the command spells it.
            let is_absolute = |word: &String| stage.relocation.moved_text(word) != *word && !word.starts_with("-D");
            if self.0.commands().any(|command| command.words.iter().any(is_absolute)) {
                return Ok(false);
            }
            // GCC names each record after its object, with `#` for `/`.
            let root = stage.root().to_string_lossy();
            let renamed =
                |name: &str| name.replace(&root.replace('/', "#"), "").replace(&format!("{}/", &root[1..]), "");
            return copy_files(&from, &to, renamed).map(|()| true);
        };
        // LLVM knows a static function by its source's path.
        let text = stage.scratch.path().join("profile.proftext");
        merge(&merger, &["--text"], &[from.join(MERGED)], &text)?;
        fs::write(&text, stage.relocation.restored(&String::from_utf8_lossy(&fs::read(&text)?)))?;
        merge(&merger, &[], &[text], &to.join(MERGED)).map(|()| true)
    }

    /// `is_kept`: there is a profile to start with.
    pub fn step(&self, is_kept: bool) -> Step {
        let (folder, merged) = (shell_word(&self.folder()), shell_word(&self.folder().join(MERGED)));
        let merge = self.merger().ok().flatten().map(|merger| format!("{merger} merge -o {merged} {folder}"));
        let start = match is_kept {
            true => {
                "The profile is in `.optlens/pgo`; move it where you can keep it. To record it anew, empty that folder,"
            }
            false => "That needs a profile. To record it,",
        };
        let [old, new] = [self.flags().remove(0), self.flag_to_record()].map(|flag| flag.split('=').take(1).join(""));
        let end = if merge.is_some() { "run the workload, and then this" } else { "and run the workload" };
        let text = format!("{start} build all with `{new}` in place of `{old}`, {end}");
        Step { text, lines: Vec::from_iter(merge) }
    }
}

fn merge(merger: &str, flags: &[&str], inputs: &[PathBuf], output: &Path) -> Result<()> {
    let ended = process::output(Command::new(merger).arg("merge").args(flags).arg("-o").arg(output).args(inputs))?;
    let said = String::from_utf8_lossy(&ended.stderr);
    ensure!(ended.status.success(), "{merger} failed: {}", said.lines().next().unwrap_or_default());
    Ok(())
}

fn copy_files(from: &Path, to: &Path, renamed: impl Fn(&str) -> String) -> Result<()> {
    for entry in WalkDir::new(from).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let copy = to.join(renamed(&entry.path().strip_prefix(from)?.to_string_lossy()));
        copy.parent().map(fs::create_dir_all).transpose()?;
        fs::copy(entry.path(), &copy).with_context(|| format!("cannot write {}", copy.display()))?;
    }
    Ok(())
}
