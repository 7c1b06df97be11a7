//! Leads the absolute paths in build files and commands into the copy, and to its stand-ins for the compilers.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use itertools::Itertools;
use regex::bytes::{Captures, Regex};

use crate::sources::real_path;

/// What can stand ahead of an absolute path: a flag such as `-I`, or anything that is no part of a path.
const START: &str = r#"((?:^|[^\w./+@~\x80-\xff)}-])(?:-\w+|@)?)"#;
static PLAIN_PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r"(?-u){START}(/[\w./+-]+)")).expect("a valid pattern"));

pub struct Relocation {
    /// The pattern's groups are what stands ahead, and then each of `folders` as a build file may escape it.
    pattern: Regex,
    folders: Vec<PathBuf>,
    root: PathBuf,
}

impl Relocation {
    /// `root` stands for `/` in the copy, and needs no escapes.
    pub fn new(folders: Vec<PathBuf>, root: &Path) -> Result<Self> {
        let spelled = |byte: &u8| match byte {
            b'/' | b'.' | b'_' | b'-' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' | 0x80.. => format!(r"\x{byte:02x}"),
            _ => format!(r"[\\$]?\x{byte:02x}"),
        };
        let group = |folder: &PathBuf| format!("({})", folder.as_os_str().as_bytes().iter().map(spelled).join(""));
        let pattern = Regex::new(&format!("(?-u){START}(?:{})", folders.iter().map(group).join("|")))?;
        Ok(Self { pattern, folders, root: root.to_owned() })
    }

    pub fn moved(&self, text: &[u8]) -> Vec<u8> {
        let root = self.root.as_os_str().as_bytes();
        let replace = |found: &Captures<'_>| {
            let next = text.get(found.get_match().end());
            let goes_on = next.is_some_and(|byte| byte.is_ascii_alphanumeric() || b"_.+-".contains(byte));
            let named = self.folders.iter().zip(found.iter().skip(2)).find_map(|(folder, it)| Some((folder, it?)));
            match named.filter(|_| !goes_on).map(|(folder, spelled)| (folder, real_path(folder), spelled)) {
                Some((folder, real, spelled)) if real == *folder => [&found[1], root, spelled.as_bytes()].concat(),
                Some((_, real, _)) => [&found[1], root, real.as_os_str().as_bytes()].concat(),
                None => found[0].to_vec(),
            }
        };
        self.pattern.replace_all(text, replace).into_owned()
    }

    pub fn moved_text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.moved(text.as_bytes())).into_owned()
    }

    /// `text` with the user's paths in place of the copy's, for messages.
    pub fn restored(&self, text: &str) -> String {
        text.replace(&*self.root.to_string_lossy(), "")
    }
}

/// Puts `stand_ins` ahead of the absolute path of each compiler, and adds those paths to `found`.
pub fn with_stand_ins(
    text: &[u8],
    stand_ins: &Path,
    is_compiler: impl Fn(&str) -> bool,
    found: &mut BTreeSet<PathBuf>,
) -> Vec<u8> {
    let replace = |parts: &Captures<'_>| {
        let path = Path::new(std::ffi::OsStr::from_bytes(&parts[2]));
        let is_named = path.file_name().is_some_and(|name| is_compiler(&name.to_string_lossy()));
        if !is_named || !path.is_file() || path.iter().any(|part| part == "..") {
            return parts[0].to_vec();
        }
        found.insert(path.to_owned());
        [&parts[1], stand_ins.as_os_str().as_bytes(), &parts[2]].concat()
    };
    PLAIN_PATH.replace_all(text, replace).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_moved_however_it_is_escaped_and_only_as_a_whole() {
        let relocation = Relocation::new(vec!["/my p".into()], Path::new("/R")).unwrap();
        for (text, wanted) in [
            (r#"cd "/my p" && cc -I/my\ p/h /my$ p/a.c"#, r#"cd "/R/my p" && cc -I/R/my\ p/h /R/my$ p/a.c"#),
            ("/my p:/my p/lib -Wl,-rpath,/my p", "/R/my p:/R/my p/lib -Wl,-rpath,/R/my p"),
            ("/other/my p x.dir/my p /my p2 /my p.old $(D)/my p", "/other/my p x.dir/my p /my p2 /my p.old $(D)/my p"),
        ] {
            assert_eq!(relocation.moved_text(text), wanted);
        }
    }

    #[test]
    fn only_a_compiler_that_exists_gets_a_stand_in() {
        let mut found = BTreeSet::new();
        let text = with_stand_ins(b"CC=/bin/sh /bin/ls /none/sh", Path::new("/S"), |name| name == "sh", &mut found);
        assert_eq!((&text[..], Vec::from_iter(found)), (&b"CC=/S/bin/sh /bin/ls /none/sh"[..], vec!["/bin/sh".into()]));
    }
}
