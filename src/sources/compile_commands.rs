//! The one thing that `compile_commands.json` knows and records do not: where each compiler ran.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::HashMap;
use serde::Deserialize;

use super::{decode_text, unit_of};

#[derive(Default)]
pub struct CompileCommands {
    /// By the object file's path without its extension, which the record file's path shares.
    directories: HashMap<PathBuf, PathBuf>,
}

#[derive(Deserialize)]
struct Entry {
    directory: PathBuf,
    file: PathBuf,
    output: Option<PathBuf>,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

impl CompileCommands {
    pub const FILE_NAME: &str = "compile_commands.json";

    pub fn add(&mut self, path: &Path) -> Result<()> {
        let entries: Vec<Entry> = serde_json::from_str(&decode_text(fs::read(path)?).0)?;
        for entry in entries {
            let directory = path.parent().unwrap_or(path).join(&entry.directory);
            for output in entry.outputs() {
                if let Some(key) = unit_key(&directory.join(output)) {
                    self.directories.insert(key, directory.clone());
                }
            }
        }
        Ok(())
    }

    pub fn directory_of(&self, record_file: &Path) -> Option<&Path> {
        if self.directories.is_empty() {
            return None;
        }
        self.directories.get(&unit_key(record_file)?).map(PathBuf::as_path)
    }
}

impl Entry {
    /// Files that the command may have named its records after.
    fn outputs(&self) -> Vec<PathBuf> {
        let words = self.arguments.clone().or_else(|| shlex::split(self.command.as_ref()?)).unwrap_or_default();
        let after_flag =
            words.iter().zip(words.iter().skip(1)).filter(|(flag, _)| *flag == "-o").map(|(_, word)| &**word);
        let named = words.iter().filter_map(|word| word.strip_prefix("-foptimization-record-file="));
        let mut outputs: Vec<PathBuf> = after_flag.chain(named).map(PathBuf::from).collect();
        if outputs.is_empty() {
            outputs.extend(self.output.clone().or_else(|| self.file.file_name().map(PathBuf::from)));
        }
        outputs
    }
}

fn unit_key(path: &Path) -> Option<PathBuf> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    Some(dunce::canonicalize(folder).ok()?.join(unit_of(path).file_name()?))
}
