//! A mirror in which one file has other text. GCC and rustc have no flag for that.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};

use crate::driver::mirror::Mirror;
use crate::sources::CompileCommand;

/// Flags whose value, joined or the next word, is a folder of headers or a header.
const INCLUDE_FLAGS: [&str; 6] = ["-I", "-iquote", "-isystem", "-idirafter", "-include", "-imacros"];

pub struct EditedTree {
    pub mirror: Mirror,
    pub original: PathBuf,
    pub copy: PathBuf,
}

impl EditedTree {
    pub fn new(command: &CompileCommand, original: &Path, text: &[u8]) -> Result<Self> {
        let make = || -> io::Result<Self> {
            let (mirror, source) = (Mirror::new()?, command.source_path());
            for path in [original, &command.folder].into_iter().chain(source.parent()) {
                mirror.detach(path)?;
            }
            let copy = mirror.path_of(original);
            fs::write(&copy, text)?;
            Ok(Self { mirror, original: original.to_owned(), copy })
        };
        make().context("cannot make an edited copy of the source")
    }

    /// The command as it runs in the mirror. Relative paths lead there by themselves.
    pub fn command(&self, command: &CompileCommand) -> CompileCommand {
        let moved = |path: &str, is_source: bool| {
            let real = dunce::canonicalize(path).ok().filter(|_| Path::new(path).is_absolute());
            let leads_to_copy = real.filter(|real| is_source || self.original.starts_with(real));
            leads_to_copy
                .map_or_else(|| path.to_owned(), |real| self.mirror.path_of(&real).to_string_lossy().into_owned())
        };
        let (mut words, mut previous) = (Vec::new(), "");
        for word in &command.words {
            let joined = INCLUDE_FLAGS.iter().find_map(|flag| Some((flag, word.strip_prefix(flag)?)));
            words.push(match joined {
                _ if INCLUDE_FLAGS.contains(&previous) => moved(word, false),
                Some((flag, path)) => format!("{flag}{}", moved(path, false)),
                None if Path::new(word) == command.folder.join(&command.source) => moved(word, true),
                None => word.clone(),
            });
            previous = word;
        }
        CompileCommand { folder: self.mirror.path_of(&command.folder), words, ..command.clone() }
    }

    /// Whether the copy is among the files in a compiler's make rules. `folder` is where the compiler ran.
    pub fn was_read(&self, rules: &str, folder: &Path) -> bool {
        let rules = rules.replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
        let mut paths = rules.split_whitespace().map(|word| folder.join(word.replace('\0', " ")));
        paths.any(|path| {
            path.file_name() == self.copy.file_name() && dunce::canonicalize(path).is_ok_and(|real| real == self.copy)
        })
    }
}
