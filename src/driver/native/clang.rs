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
use super::{Compile, FLAG};
use crate::sources::{CompileCommand, DatabaseEntry, ListedUnit, real_path};
use crate::support::file_state::modified;
use crate::workspace::entries;

const COMMANDS_FLAG: &str = "-gen-cdb-fragment-path";
/// clang-cl skips the word after this one. To clang it is a flag without effect.
const HIDE_FROM_CLANG_CL: &str = "-AI";
/// The reverse.
const HIDE_FROM_CLANG: &str = "--param";
/// A word that means nothing, to Microsoft's compiler too, once it has a number.
const CLANG_CL_MARK: &str = "/UOPTLENS_MARK_";
/// These keep a link or an assembly step from warning of an unused flag between them.
const BRACKETS: [&str; 2] = ["--start-no-unused-arguments", "--end-no-unused-arguments"];
/// The variables that add folders of headers, and the flags that the driver turns them into.
const PATH_VARIABLES: [(&str, &str); 3] =
    [("CPATH", "-I"), ("C_INCLUDE_PATH", "-c-isystem"), ("CPLUS_INCLUDE_PATH", "-cxx-isystem")];

pub struct Hook {
    commands: PathBuf,
    /// The driver's log of the jobs that it runs.
    jobs: PathBuf,
    devices: Devices,
}

impl Hook {
    /// `drops_dashes`: no `--` is needed, and one would turn the words that we append into inputs.
    pub fn install(command: &mut Command, scratch: &Path, drops_dashes: bool, wants_dwarf_4: bool) -> Result<Self> {
        let (commands, jobs) = (scratch.join("clang"), scratch.join("clang-jobs"));
        let devices = Devices::prepare(scratch).with_context(|| format!("cannot write to {}", scratch.display()))?;
        // Without the commands, the units are still found by their records.
        let folder = commands.to_str().filter(|folder| !folder.contains(' '));
        let notes = folder.into_iter().flat_map(|folder| [COMMANDS_FLAG, folder]).collect_vec();
        let mut first = vec![BRACKETS[0].to_owned(), HIDE_FROM_CLANG_CL.to_owned(), FLAG.to_owned()];
        if wants_dwarf_4 {
            first.extend([HIDE_FROM_CLANG_CL, "-fdebug-default-version=4"].map(str::to_owned));
        }
        for flag in [FLAG].iter().chain(&notes) {
            first.extend([HIDE_FROM_CLANG_CL.to_owned(), HIDE_FROM_CLANG.to_owned(), format!("/clang:{flag}")]);
        }
        first.push(BRACKETS[1].to_owned());
        // `^` puts a word first, `+` puts it last, `x` removes one, and `X` removes one with the word after it.
        let mut edits = devices.edits();
        edits.extend(first.iter().rev().map(|word| format!("^{word}")).chain(drops_dashes.then(|| "x--".to_owned())));
        // clang-cl would take the folder for an input. It alone ends its command line with `_CL_`, and each mark
        // there takes one of the last words away.
        let last = [&BRACKETS[..1], &notes, &BRACKETS[1..]].concat();
        let marks = (0..last.len()).map(|number| format!("{CLANG_CL_MARK}{number}")).collect_vec();
        edits.extend(last.iter().map(|word| format!("+{word}")).chain(marks.iter().rev().map(|it| format!("X{it}"))));
        command.env("_CL_", format!("{} {}", env::var("_CL_").unwrap_or_default(), marks.join(" ")));
        command.env("CC_PRINT_OPTIONS", "1").env("CC_PRINT_OPTIONS_FILE", &jobs);
        for (variable, edits) in [
            ("CCC_OVERRIDE_OPTIONS", edits),
            ("FCC_OVERRIDE_OPTIONS", [devices.edits(), vec![format!("^{FLAG}")]].concat()),
        ] {
            // `#` keeps the driver quiet.
            let inherited = env::var(variable).unwrap_or_else(|_| "#".to_owned());
            command.env(variable, format!("{inherited} {}", edits.join(" ")));
        }
        Ok(Self { commands, jobs, devices })
    }

    /// In the order in which they ran.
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

    /// A Makefile may export these, and only a job's own flags show them.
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
        // It looks like JSON, but has YAML's escapes.
        let entry: DatabaseEntry = serde_yaml::from_str(line.trim_end().trim_end_matches(',')).ok()?;
        let ListedUnit { mut command, object, .. } = entry.into_unit(Path::new(""));
        let is_no_unit = |word: &String| {
            ["-E", "-M", "-MM", "-fsyntax-only", "--precompile"].contains(&word.as_str())
                || word.starts_with("-x") && word.ends_with("-header")
        };
        if command.words.iter().any(is_no_unit) {
            return None;
        }
        command.words = without_ours(&command.words, &self.commands);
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

fn without_ours(words: &[String], folder: &Path) -> Vec<String> {
    let last_of_ours = format!("/clang:{}", folder.display());
    let first = words.iter().position(|word| word == HIDE_FROM_CLANG_CL);
    let words = match (first, words.iter().position(|word| *word == last_of_ours)) {
        (Some(first), Some(last)) if first < last => [&words[..first], &words[last + 1..]].concat(),
        _ => words.to_vec(),
    };
    words.into_iter().filter(|word| !BRACKETS.contains(&word.as_str())).collect()
}
