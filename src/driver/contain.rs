//! Runs a compiler so that it writes only into folders of ours, whatever its flags say.
//!
//! The sandbox stops every other write. A compiler that fails for it names the file, such as a listing, a dump or a
//! module. It then runs again in a mirror that has a copy of that file.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use regex::Regex;

use super::mirror::Mirror;
use super::sandbox::{self, DENIAL};
use crate::sources::{CompileCommand, outside_mirror};

pub struct Containment<'a> {
    /// The compile's own folder.
    pub folder: &'a Path,
    /// The mirror that the command already runs in, if any.
    pub mirror: Option<&'a Mirror>,
    pub time_limit: Duration,
}

impl Containment<'_> {
    /// An error holds the compiler's own first complaint.
    pub fn run(&self, command: &CompileCommand, to_process: impl Fn(&CompileCommand) -> Result<Command>) -> Result<()> {
        let (mut command, mut own_mirror) = (command.clone(), None);
        loop {
            let mirror = self.mirror.or(own_mirror.as_ref());
            let Some(complaints) = self.attempt(to_process(&command)?, mirror)? else { return Ok(()) };
            // Not every tool says that a write was denied, so any failure is tried in the mirror.
            let mirror = match self.mirror.or(own_mirror.as_ref()) {
                Some(mirror) => mirror,
                None => own_mirror.insert(Mirror::new().context("cannot make a temporary folder")?),
            };
            if redirect(&mut command, mirror, &complaints).context("cannot copy the files that it writes")? {
                continue;
            }
            let complaints = outside_mirror(&complaints);
            if let Some(denial) = complaints.lines().find(|line| line.contains(DENIAL)) {
                bail!("it was stopped from writing outside optlens's own folder: {denial}");
            }
            let complaint = complaints.lines().find(|line| line.contains("error")).or(complaints.lines().next());
            bail!("{}", complaint.unwrap_or("the compiler failed without a word"));
        }
    }

    /// Returns the complaints of a compile that failed.
    fn attempt(&self, mut compiler: Command, mirror: Option<&Mirror>) -> Result<Option<String>> {
        let context = || format!("cannot write to {}", self.folder.display());
        let scratch = tempfile::tempdir_in(self.folder).with_context(context)?;
        // clang keeps its implicit modules in the user's cache. gettext's `LANGUAGE` keeps complaints in English.
        compiler.env("TMPDIR", scratch.path()).env("XDG_CACHE_HOME", scratch.path()).env("LANGUAGE", "C");
        let writable: Vec<&Path> = [self.folder].into_iter().chain(mirror.map(Mirror::root)).collect();
        let output = sandbox::output_within(compiler, &writable, self.time_limit, scratch.path())?;
        Ok((!output.status.success()).then(|| String::from_utf8_lossy(&output.stderr).into_owned()))
    }
}

/// Moves the command, and the files that its complaints name, into the mirror. Returns whether anything moved.
fn redirect(command: &mut CompileCommand, mirror: &Mirror, complaints: &str) -> std::io::Result<bool> {
    let before = command.with_response_files_read();
    command.clone_from(&before);
    command.folder = mirror.path_of(&command.folder);
    let mut has_detached = mirror.detach(&command.folder)?;
    for file in named_files(complaints) {
        has_detached |= mirror.detach(&command.folder.join(&file))?;
        if file.is_absolute() && !file.starts_with(mirror.root()) {
            redirect_words(&mut command.words, mirror, &file);
        }
    }
    Ok(has_detached || *command != before)
}

/// A flag names the file itself, or a folder above it. Only the nearest is moved, so that others stay as they are.
fn redirect_words(words: &mut [String], mirror: &Mirror, file: &Path) {
    for named in file.ancestors().filter(|path| path.parent().is_some()) {
        let flag_and_path = format!(r"^(|-\w+|.*[=,:]){}(/?|/?,.*)$", regex::escape(&named.to_string_lossy()));
        let Ok(pattern) = Regex::new(&flag_and_path) else { continue };
        let mut is_named = false;
        for word in words.iter_mut() {
            if let Some(parts) = pattern.captures(word) {
                *word = format!("{}{}{}", &parts[1], mirror.path_of(named).display(), &parts[2]);
                is_named = true;
            }
        }
        if is_named {
            return;
        }
    }
}

/// What may be a file's name: all that is quoted, and the last words of each clause. A wrong guess costs nothing,
/// since the mirror holds the same as the original.
fn named_files(complaints: &str) -> BTreeSet<PathBuf> {
    // Beyond these, a compiler is listing the errors in a source.
    const MOST_LINES: usize = 100;
    const MOST_WORDS: usize = 16;
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\B['"`‘]([^'"`’]+)['"`’]"#).expect("a valid pattern"));
    let mut names = Vec::new();
    for line in complaints.lines().take(MOST_LINES) {
        names.extend(QUOTED.captures_iter(line).map(|found| found.extract::<1>().1[0]));
        for clause in line.split(": ") {
            names.push(clause);
            names.extend(clause.rmatch_indices(' ').take(MOST_WORDS).map(|(position, _)| &clause[position + 1..]));
        }
    }
    names.into_iter().map(PathBuf::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_denied_file_is_found_however_the_tool_words_it() {
        for (complaints, file) in [
            (format!("Fatal error: can't open /my files/k.lst: {DENIAL}"), "/my files/k.lst"),
            ("error: cannot open d/x.gcno".to_owned(), "d/x.gcno"),
            (format!("error: could not open dump file ‘tree.txt’: {DENIAL}"), "tree.txt"),
            (format!("m: error: can't write: {DENIAL}\nm: note: its file is 'gcm.cache/m.gcm'"), "gcm.cache/m.gcm"),
        ] {
            assert!(named_files(&complaints).contains(Path::new(file)), "{complaints}");
        }
    }

    #[test]
    fn only_the_nearest_path_of_a_command_is_redirected() {
        let mirror = Mirror::new().unwrap();
        let mut words = ["-I/p", "-J/p/mod", "-Wa,-a=/p/mod/,-n", "/other/p/mod", "/p/mode"].map(str::to_owned);
        redirect_words(&mut words, &mirror, Path::new("/p/mod/m.mod"));
        let words = words.map(|word| word.replace(&*mirror.root().to_string_lossy(), "MIRROR"));
        assert_eq!(words, ["-I/p", "-JMIRROR/p/mod", "-Wa,-a=MIRROR/p/mod/,-n", "/other/p/mod", "/p/mode"]);
    }
}
