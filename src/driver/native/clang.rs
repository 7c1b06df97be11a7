//! clang's driver edits its own command line as `CCC_OVERRIDE_OPTIONS` says, and writes each command to a folder.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context, Result};
use foldhash::HashMap;
use itertools::Itertools;

use super::devices::Devices;
use super::{Compile, RECORD_FLAG};
use crate::sources::{CompileCommand, DatabaseEntry, ListedUnit, real_path};
use crate::support::file_state::modified;
use crate::workspace::entries;

const COMMANDS_FLAG: &str = "-gen-cdb-fragment-path";
const DWARF_4: &str = "-fdebug-default-version=4";
/// Line tables, which flang does not write for its records as clang does.
pub const FLANG_FLAGS: &[&str] = &[RECORD_FLAG, "-g1"];
/// A word that means nothing, to Microsoft's compiler too, once it has a number.
const CLANG_CL_MARK: &str = "-UOPTLENS_MARK_";
/// These keep a link or an assembly step from warning of an unused flag between them.
pub const NO_UNUSED_FLAGS: [&str; 2] = ["--start-no-unused-arguments", "--end-no-unused-arguments"];
/// The variables that add folders of headers, and the flags that the driver turns them into.
const PATH_VARIABLES: [(&str, &str); 3] =
    [("CPATH", "-I"), ("C_INCLUDE_PATH", "-c-isystem"), ("CPLUS_INCLUDE_PATH", "-cxx-isystem")];

pub struct Hook {
    commands: PathBuf,
    /// The driver's log of the jobs that it runs.
    jobs: PathBuf,
    devices: Devices,
}

pub struct HookOptions {
    /// No `--` is needed, and one would turn the words that we append into inputs.
    pub drops_dashes: bool,
    pub wants_dwarf_4: bool,
    pub may_be_old: bool,
}

impl Hook {
    pub fn install(command: &mut Command, scratch: &Path, needs: &HookOptions) -> Result<Self> {
        let (commands, jobs) = (scratch.join("clang"), scratch.join("clang-jobs"));
        let context = || format!("cannot write to {}", scratch.display());
        let devices = Devices::prepare(scratch).with_context(context)?;
        let mut flags = vec![RECORD_FLAG.to_owned()];
        flags.extend(needs.wants_dwarf_4.then(|| DWARF_4.to_owned()));
        let mut for_clang_cl = vec![format!("/clang:{RECORD_FLAG}")];
        // Without the commands, the units are still found by their records.
        let is_one_word = scratch.to_str().is_some_and(|folder| !folder.contains(' '));
        for word in [COMMANDS_FLAG, &commands.to_string_lossy()].into_iter().filter(|_| is_one_word) {
            flags.push(word.to_owned());
            for_clang_cl.push(format!("/clang:{word}"));
        }
        if !needs.may_be_old {
            [flags, for_clang_cl] = [flags, for_clang_cl].map(between_no_unused_flags);
        } else if is_one_word {
            // No flag of a configuration file counts as unused either. But before clang 16 it ousts the user's own.
            let file = scratch.join("clang.cfg");
            fs::write(&file, flags.join("\n").replace('\\', r"\\")).with_context(context)?;
            flags = vec!["--config".to_owned(), file.display().to_string()];
        }
        let mut edits = devices.edits();
        edits.extend(needs.drops_dashes.then(|| "x--".to_owned()));
        edits.extend(add_flags(command, &flags, &for_clang_cl));
        command.env("CC_PRINT_OPTIONS", "1").env("CC_PRINT_OPTIONS_FILE", &jobs);
        for (variable, edits) in [
            ("CCC_OVERRIDE_OPTIONS", edits),
            (
                "FCC_OVERRIDE_OPTIONS",
                [devices.edits(), FLANG_FLAGS.iter().map(|it| format!("^{it}")).collect()].concat(),
            ),
        ] {
            // `#` keeps the driver quiet.
            let inherited = env::var(variable).unwrap_or_else(|_| "#".to_owned());
            command.env(variable, format!("{inherited} {}", edits.join(" ")));
        }
        Ok(Self { commands, jobs, devices })
    }

    /// The build's compiles, in the order in which they ran.
    pub fn compiles(&self) -> Vec<Compile> {
        let files = entries(&self.commands).into_iter().filter_map(|file| Some((modified(&file)?, file))).sorted();
        let texts = files.filter_map(|(started, file)| Some((started, fs::read_to_string(file).ok()?)));
        let of_text =
            |(started, text): (_, String)| text.lines().filter_map(|it| self.parse(it, started)).collect_vec();
        let (mut compiles, variables) = (texts.flat_map(of_text).collect_vec(), self.variables_by_source());
        for Compile { command, .. } in &mut compiles {
            command.environment = variables.get(&command.source).cloned().unwrap_or_default();
        }
        compiles
    }

    /// Each source's `PATH_VARIABLES`. A Makefile may export them, and only a job's own flags show that.
    fn variables_by_source(&self) -> HashMap<String, Vec<(String, String)>> {
        let of_job = |line: &str| {
            let words = shlex::split(line).filter(|words| words.iter().any(|word| word == "-cc1"))?;
            let variable = |(name, flag): (&str, &str)| {
                let folders = words.windows(2).filter_map(|pair| match flag {
                    "-I" => pair[1].strip_prefix(flag).filter(|folder| !folder.is_empty()),
                    _ => (pair[0] == flag).then_some(&*pair[1]),
                });
                let value = env::join_paths(folders).ok()?.into_string().ok()?;
                (!value.is_empty()).then(|| (name.to_owned(), value))
            };
            Some((words.last()?.clone(), PATH_VARIABLES.into_iter().filter_map(variable).collect()))
        };
        fs::read_to_string(&self.jobs).unwrap_or_default().lines().filter_map(of_job).collect()
    }

    fn parse(&self, line: &str, started: SystemTime) -> Option<Compile> {
        // The line looks like JSON, but has YAML's escapes.
        let entry: DatabaseEntry = serde_yaml::from_str(line.trim_end().trim_end_matches(',')).ok()?;
        self.compile_of(entry.into_unit(Path::new("")), started)
    }

    /// The compile that a command stands for. flang writes no commands, so the build's own command also comes here.
    pub fn compile_of(
        &self,
        ListedUnit { mut command, object, .. }: ListedUnit,
        started: SystemTime,
    ) -> Option<Compile> {
        let is_no_unit = |word: &String| {
            ["-E", "-M", "-MM", "-fsyntax-only", "--precompile"].contains(&word.as_str())
                || word.starts_with("-x") && word.ends_with("-header")
        };
        if command.words.iter().any(is_no_unit) {
            return None;
        }
        command
            .words
            .retain(|word| ![RECORD_FLAG, DWARF_4, NO_UNUSED_FLAGS[0], NO_UNUSED_FLAGS[1]].contains(&word.as_str()));
        let by_source = command.folder.join(Path::new(&command.source).file_name()?);
        let only_compiles = command.has("-c") || command.has("-S");
        let named = command.words.iter().rev().find_map(|word| word.strip_prefix("-foptimization-record-file="));
        let base = if only_compiles && !command.is_clang_cl() { &object } else { &by_source };
        let mut records = match named {
            Some(path) => vec![real_path(&command.folder.join(path))],
            None => ["opt.yaml", "opt.bitstream"].map(|end| real_path(&base.with_extension(end))).to_vec(),
        };
        let output = if only_compiles { object } else { program_of(&command) };
        // A command that also links names its records after the source, wherever its output goes.
        records.retain(|record| !self.devices.holds(record));
        Some(Compile { command, output, records, started })
    }
}

/// Newer drivers give the temporary object as the output, and tell of the program only in `-dumpdir`.
fn program_of(command: &CompileCommand) -> PathBuf {
    let prefix = command.words.iter().skip_while(|word| *word != "-dumpdir").nth(1);
    let name = match prefix.and_then(|prefix| prefix.strip_suffix('-')) {
        Some("a") if !command.folder.join("a").exists() => "a.out",
        Some(name) => name,
        None => command.output().unwrap_or("a.out"),
    };
    real_path(&command.folder.join(name))
}

fn between_no_unused_flags(flags: Vec<String>) -> Vec<String> {
    [vec![NO_UNUSED_FLAGS[0].to_owned()], flags, vec![NO_UNUSED_FLAGS[1].to_owned()]].concat()
}

/// Returns the edits that give each driver its own words. Only clang-cl puts `CL` before its command line and `_CL_`
/// after it, so marks there can turn into its flags, and can take clang's away.
fn add_flags(command: &mut Command, for_clang: &[String], for_clang_cl: &[String]) -> Vec<String> {
    let mut marks = (0..).map(|number| format!("{CLANG_CL_MARK}{number}"));
    let [first, last] = [for_clang_cl, for_clang].map(|words| marks.by_ref().take(words.len()).collect_vec());
    for (variable, marks) in [("CL", &first), ("_CL_", &last)] {
        command.env(variable, format!("{} {}", env::var(variable).unwrap_or_default(), marks.join(" ")));
    }
    // `s` replaces a word, `+` puts one last, and `X` removes one with the word after it.
    let replaced =
        first.iter().zip(for_clang_cl).map(|(mark, word)| format!("s/^{mark}$/{}/", word.replace('\\', r"\\")));
    let added = for_clang.iter().map(|word| format!("+{word}"));
    replaced.chain(added).chain(last.iter().rev().map(|mark| format!("X{mark}"))).collect()
}
