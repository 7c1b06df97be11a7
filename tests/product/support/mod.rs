//! A scratch project to run the program in, and records to put there.

pub mod records;
pub mod site;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub const OPTLENS: &str = env!("CARGO_BIN_EXE_optlens");

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Project(tempfile::TempDir);

#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// Its path has a space, as users' paths do.
    pub fn new() -> Self {
        Self(tempfile::Builder::new().prefix("optlens test ").tempdir().unwrap())
    }

    pub fn copy_of(folders: &[&str]) -> Self {
        let project = Self::new();
        for folder in folders {
            for (name, bytes) in files_in(&repository(folder)) {
                project.write(&name, bytes);
            }
        }
        project
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        assert!(self.read(name).contains(from), "{name} has no {from}");
        self.write(name, self.read(name).replace(from, to));
    }

    /// `line` is split into words as a shell would; `optlens` is the program under test.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command = Command::new(if words[0] == "optlens" { OPTLENS } else { &words[0] });
        command.args(&words[1..]).current_dir(self.0.path()).env("OPTLENS", OPTLENS);
        command
    }

    pub fn run(&self, line: &str) -> Run {
        let output = self.command(line).output().unwrap_or_else(|error| panic!("cannot run `{line}`: {error}"));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Run { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(&self, status: i32, line: &str) -> Run {
        let run = self.run(line);
        assert_eq!(run.status, Some(status), "{line}\n{}{}", run.stdout, run.stderr);
        run
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.exits(0, line).stdout
    }

    /// The rows of `optlens ARGS --format jsonl`.
    #[track_caller]
    pub fn rows(&self, args: &str) -> Vec<Value> {
        self.ok(&format!("optlens {args} --format jsonl"))
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

/// Every file under `folder`, by its relative name.
pub fn files_in(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries =
        walkdir::WalkDir::new(folder).into_iter().map(Result::unwrap).filter(|entry| entry.file_type().is_file());
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/");
    entries.map(|entry| (name(entry.path()), fs::read(entry.path()).unwrap())).collect()
}

/// Whether `row` has every field of `wanted`.
pub fn fits(row: &Value, wanted: &Value) -> bool {
    wanted.as_object().unwrap().iter().all(|(key, value)| row[key] == *value)
}

/// The first row that has every field of `wanted`.
#[track_caller]
pub fn find(rows: &[Value], wanted: Value) -> &Value {
    rows.iter().find(|row| fits(row, &wanted)).unwrap_or_else(|| panic!("no row has {wanted} among {rows:#?}"))
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

pub fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}
