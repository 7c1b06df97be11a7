//! How each unit is compiled, and `compile_commands.json`, which tells it. Records know neither command nor folder.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::{decode_text, is_build_folder, normalize, real_path, unit_of, with_plain_line_ends};
use crate::support::warnings::Warnings;

/// One run of a compiler on one source.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CompileCommand {
    pub folder: PathBuf,
    /// The source's path, as the command spells it.
    pub source: String,
    /// The program, then its arguments. The source is among them.
    pub words: Vec<String>,
    /// The variables that the build set, as far as they bear on the compile.
    pub environment: Vec<(String, String)>,
}

/// A command with the absolute paths of what it writes.
#[derive(Debug, Clone)]
pub struct ListedUnit {
    pub command: CompileCommand,
    pub object: PathBuf,
    /// A path with the same [`unit_of`] as its record's.
    pub record: PathBuf,
}

#[derive(Default)]
pub struct CompileCommands {
    units: Vec<ListedUnit>,
    by_object: HashMap<PathBuf, usize>,
    /// By the object file's path without its extension, which the record file's path shares.
    by_name: HashMap<PathBuf, usize>,
    /// The folders of the databases that CMake or Meson wrote, which list all of a build.
    complete_folders: Vec<PathBuf>,
}

/// One entry of `compile_commands.json`.
#[derive(Deserialize)]
pub struct Entry {
    directory: PathBuf,
    file: String,
    output: Option<PathBuf>,
    command: Option<String>,
    arguments: Option<Vec<String>>,
}

/// The words of a command that runs in `folder`. On Windows, a backslash escapes only a quote.
pub fn split_command(command: &str, folder: &Path) -> Option<Vec<String>> {
    if is_of_windows(folder) { Some(winsplit::split(command)) } else { shlex::split(command) }
}

/// Whether a path starts with a drive or a server.
fn is_of_windows(path: &Path) -> bool {
    matches!(path.as_os_str().as_encoded_bytes(), [_, b':', b'/' | b'\\', ..] | [b'\\', b'\\', ..])
}

impl CompileCommand {
    pub fn source_path(&self) -> PathBuf {
        real_path(&self.folder.join(&self.source))
    }

    /// The command with the words of each `@file` in its place. rustc's files were read when its command was noted.
    pub fn with_response_files_read(&self) -> Self {
        // A response file may name another, or itself.
        const DEEPEST_NESTING: usize = 4;
        let spelled_out = |word: String| {
            let path = word.strip_prefix('@').map(|name| self.folder.join(name));
            let path = path.filter(|path| path.is_file() && !self.is_rustc());
            let text = path.and_then(|path| Some(with_plain_line_ends(&decode_text(&fs::read(path).ok()?))));
            text.and_then(|text| split_command(&text, &self.folder)).unwrap_or_else(|| vec![word])
        };
        let mut command = self.clone();
        for _ in 0..DEEPEST_NESTING {
            command.words = command.words.into_iter().flat_map(spelled_out).collect();
        }
        command
    }

    pub fn has(&self, flag: &str) -> bool {
        self.words.iter().any(|word| word == flag)
    }

    /// Whether the compiler takes the flags of Microsoft's compiler.
    pub fn is_clang_cl(&self) -> bool {
        // A launcher such as ccache may stand before the compiler.
        const PROGRAM_WORDS: usize = 2;
        let is_named = |word: &String| super::last_part(&normalize(word)).starts_with("clang-cl");
        self.has("--driver-mode=cl") || self.words.iter().take(PROGRAM_WORDS).any(is_named)
    }

    pub fn is_rustc(&self) -> bool {
        self.source.ends_with(".rs")
    }

    pub fn is_assembly(&self) -> bool {
        let extension = Path::new(&self.source).extension().unwrap_or_default();
        ["s", "sx", "asm", "rc"].iter().any(|known| extension.eq_ignore_ascii_case(known))
    }

    /// What follows the last `-o`, or clang-cl's `/Fo`.
    pub fn output(&self) -> Option<&str> {
        let is_clang_cl = self.is_clang_cl();
        self.words.iter().enumerate().rev().find_map(|(position, word)| match word.as_str() {
            "-o" => self.words.get(position + 1).map(String::as_str),
            _ if is_clang_cl => word.strip_prefix("/Fo").or_else(|| word.strip_prefix("-Fo")),
            _ => None,
        })
    }
}

impl Entry {
    /// `base` is the folder of the database.
    pub fn into_unit(self, base: &Path) -> ListedUnit {
        let folder = if is_of_windows(&self.directory) { self.directory } else { base.join(&self.directory) };
        let words = self.arguments.or_else(|| split_command(self.command.as_ref()?, &folder)).unwrap_or_default();
        let folder = dunce::canonicalize(&folder).unwrap_or(folder);
        ListedUnit::new(CompileCommand { folder, source: self.file, words, environment: Vec::new() }, self.output)
    }
}

impl ListedUnit {
    /// `output` is the object, unless the command names one.
    pub fn new(command: CompileCommand, output: Option<PathBuf>) -> Self {
        let by_source = PathBuf::from(Path::new(&command.source).file_name().unwrap_or_default());
        let object = command.output().map(PathBuf::from).or(output).unwrap_or_else(|| by_source.with_extension("o"));
        let named = command.words.iter().rev().find_map(|word| word.split_once("-foptimization-record-file="));
        let record = match named {
            Some((_, path)) => PathBuf::from(path),
            None if command.is_clang_cl() => by_source,
            None => object.clone(),
        };
        let [object, record] = [object, record].map(|path| real_path(&command.folder.join(path)));
        ListedUnit { command, object, record }
    }
}

impl CompileCommands {
    pub const FILE_NAME: &str = "compile_commands.json";

    /// The database that the user named, by its file or its folder.
    pub fn named(path: &Path) -> Result<Self> {
        let path = if path.is_dir() { path.join(Self::FILE_NAME) } else { path.to_owned() };
        let mut commands = Self::default();
        commands.add_file(&path).with_context(|| format!("cannot read {}", path.display()))?;
        Ok(commands)
    }

    /// The named database, or any that lies in or above one of these absolute paths.
    pub fn find<'a>(
        named: Option<&Path>,
        paths: impl Iterator<Item = &'a PathBuf>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        if let Some(path) = named {
            return Self::named(path);
        }
        let mut commands = Self::default();
        let folders: BTreeSet<&Path> = paths.flat_map(|path| path.ancestors()).collect();
        for path in folders.iter().map(|folder| folder.join(Self::FILE_NAME)).filter(|path| path.is_file()) {
            if let Err(error) = commands.add_file(&path) {
                warnings.add("ignored a compilation database", path.display(), None, error);
            }
        }
        Ok(commands)
    }

    fn add_file(&mut self, path: &Path) -> Result<()> {
        for entry in serde_json::from_str::<Vec<Entry>>(&decode_text(&fs::read(path)?))? {
            self.add(entry.into_unit(path.parent().unwrap_or(path)));
        }
        // A link to the database often lies in the source folder, which may hold other builds.
        let real = dunce::canonicalize(path)?;
        self.complete_folders.extend(real.parent().filter(|folder| is_build_folder(folder)).map(Path::to_owned));
        Ok(())
    }

    pub fn add(&mut self, unit: ListedUnit) {
        self.by_object.insert(unit.object.clone(), self.units.len());
        self.by_name.extend([&unit.object, &unit.record].map(|path| (unit_of(path), self.units.len())));
        self.units.push(unit);
    }

    pub fn units(&self) -> &[ListedUnit] {
        &self.units
    }

    pub fn with_object(&self, object: &Path) -> Option<&ListedUnit> {
        self.units.get(*self.by_object.get(object)?)
    }

    pub fn with_record(&self, record_file: &Path) -> Option<&ListedUnit> {
        if self.units.is_empty() {
            return None;
        }
        self.units.get(*self.by_name.get(&unit_of(&real_path(record_file)))?)
    }

    /// Whether an object or a record lies in a CMake or Meson build whose list of units lacks it.
    pub fn has_dropped(&self, path: &Path) -> bool {
        // A build may hold another, such as an external project.
        let is_listed_build = || {
            path.ancestors()
                .find(|folder| is_build_folder(folder))
                .is_some_and(|build| self.complete_folders.iter().any(|folder| folder == build))
        };
        // The lists lack what custom commands compile, which lies outside the targets' own folders.
        let is_of_target =
            || path.iter().any(|part| [".dir", ".p"].iter().any(|end| part.to_string_lossy().ends_with(end)));
        !self.complete_folders.is_empty()
            && is_of_target()
            && !self.by_name.contains_key(&unit_of(path))
            && is_listed_build()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_database_from_windows_keeps_its_backslashes() {
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/windows");
        let commands = CompileCommands::named(&path).unwrap();
        let [cmake, meson] = commands.units() else { panic!("two units") };
        assert_eq!(
            cmake.command.words[..4],
            [r"C:\PROGRA~1\LLVM\bin\clang-cl.exe", "/nologo", r#"-DNAME="mix""#, r"-IC:\my code\include"]
        );
        assert_eq!(cmake.command.output(), Some(r"CMakeFiles\mix.dir\src\mix.c.obj"));
        assert_eq!(meson.command.words[..3], ["gcc", r"-I..\it's here", r"-I\\server\share\"]);
        assert_eq!(split_command(r"cc -Imy\ code", Path::new("/build")).unwrap(), ["cc", "-Imy code"]);
    }
}
