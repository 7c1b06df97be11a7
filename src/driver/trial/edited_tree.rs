//! A mirror in which one file has other text. GCC and rustc have no flag for that.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use anyhow::{Context, Result};
use regex::bytes::{Captures, Regex};

use crate::driver::mirror::Mirror;
use crate::sources::CompileCommand;

/// Flags whose value, joined or the next word, is a folder of headers or a header.
const INCLUDE_FLAGS: [&str; 6] = ["-I", "-iquote", "-isystem", "-idirafter", "-include", "-imacros"];
static ABSOLUTE_INCLUDE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(?m)^(\s*#\s*include\s*")/"#).expect("a valid pattern"));

pub struct EditedTree {
    pub mirror: Mirror,
    pub original: PathBuf,
    pub copy: PathBuf,
    /// The paths by which the compiler reaches the original, some maybe through links.
    paths_to_original: Vec<PathBuf>,
}

impl EditedTree {
    pub fn new(
        command: &CompileCommand,
        original: &Path,
        paths_to_original: Vec<PathBuf>,
        text: &[u8],
    ) -> Result<Self> {
        let make = || -> io::Result<Self> {
            let (mirror, source) = (Mirror::new()?, command.source_path());
            for path in [original, &command.folder].into_iter().chain(source.parent()) {
                mirror.detach(path)?;
            }
            let copy = mirror.path_of(original);
            fs::write(&copy, text)?;
            paths_to_original.iter().try_for_each(|path_to_original| mirror.link_to(path_to_original, &copy))?;
            // The source of a unity build includes the others by their absolute paths.
            let (old, root) = (fs::read(mirror.path_of(&source))?, mirror.root().as_os_str().as_encoded_bytes());
            let new = ABSOLUTE_INCLUDE.replace_all(&old, |found: &Captures<'_>| [&found[1], root, b"/"].concat());
            if *new != old {
                mirror.detach(&source)?;
                fs::write(mirror.path_of(&source), new)?;
            }
            Ok(Self { mirror, original: original.to_owned(), copy, paths_to_original })
        };
        make().context("cannot make an edited copy of the source")
    }

    /// The command as it runs in the mirror. Relative paths lead there by themselves.
    pub fn command(&self, command: &CompileCommand) -> CompileCommand {
        let moved = |path: &str, is_source: bool| {
            let real = dunce::canonicalize(path).ok().filter(|real| is_source || self.original.starts_with(real));
            let through_link = self
                .paths_to_original
                .iter()
                .any(|path_to_original| path_to_original.starts_with(path))
                .then(|| PathBuf::from(path));
            let leads_to_copy = real.or(through_link).filter(|_| Path::new(path).is_absolute());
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
        let mut environment = command.environment.clone();
        for (_, folders) in environment.iter_mut().filter(|(name, _)| name == "CPATH" || name.ends_with("INCLUDE_PATH"))
        {
            *folders = folders.split(':').map(|folder| moved(folder, false)).collect::<Vec<_>>().join(":");
        }
        CompileCommand { folder: self.mirror.path_of(&command.folder), words, environment, ..command.clone() }
    }

    /// Whether the copy is among the files in a compiler's make rules. `folder` is where the compiler ran.
    pub fn was_read(&self, rules: &str, folder: &Path) -> bool {
        let is_copy = |path: &PathBuf| dunce::canonicalize(path).is_ok_and(|real| real == self.copy);
        crate::driver::inputs::in_rules(rules, folder).iter().any(is_copy)
    }
}
