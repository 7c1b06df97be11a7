//! A view of the file system in which some files are copies, so that a compiler can read other text or write there.
//!
//! The folders on the way to those files are real, and all else in them is a link to the original. So relative
//! includes and modules are found as in the real build.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::sources::MIRROR_PREFIX;
use crate::workspace::entries;

pub struct Mirror {
    /// The folder that stands for `/`. It lies outside `.optlens`, where a tool that follows links could meet it.
    root: tempfile::TempDir,
}

impl Mirror {
    pub fn new() -> io::Result<Self> {
        Self::within(&std::env::temp_dir())
    }

    pub fn within(folder: &Path) -> io::Result<Self> {
        let root = tempfile::Builder::new().prefix(MIRROR_PREFIX).tempdir_in(dunce::canonicalize(folder)?)?;
        link_entries(Path::new("/"), root.path())?;
        Ok(Self { root })
    }

    pub fn root(&self) -> &Path {
        self.root.path()
    }

    /// Where an absolute path is in the mirror, if it does not lie there already. No `..` leads out of the mirror.
    pub fn path_of(&self, path: &Path) -> PathBuf {
        let mut inside = PathBuf::new();
        for part in path.strip_prefix(self.root()).unwrap_or(path).components() {
            match part {
                Component::Normal(name) => inside.push(name),
                Component::ParentDir => drop(inside.pop()),
                _ => {}
            }
        }
        self.root().join(inside)
    }

    /// Replaces each link on the way to `path` with a folder of links, and a file there with a copy. Returns whether
    /// that changed anything.
    pub fn detach(&self, path: &Path) -> io::Result<bool> {
        let path = self.path_of(path);
        let steps: Vec<&Path> = path.ancestors().take_while(|step| *step != self.root()).collect();
        let mut has_changed = false;
        for step in steps.into_iter().rev() {
            let original = Path::new("/").join(step.strip_prefix(self.root()).unwrap_or(step));
            // A step has no link if its folder can be passed but not listed, as `/home` often is.
            if step.is_symlink() {
                fs::remove_file(step).or_else(|_| fs::remove_dir(step))?;
            } else if step.exists() || !original.exists() {
                continue;
            }
            if original.is_dir() {
                fs::create_dir(step)?;
                link_entries(&original, step)?;
            } else if original.is_file() {
                // The original may be read-only, and `fs::copy` would pass that on.
                io::copy(&mut fs::File::open(&original)?, &mut fs::File::create_new(step)?)?;
            }
            has_changed = true;
        }
        Ok(has_changed)
    }

    /// Makes `path` a link to `file`, which is in the mirror.
    pub fn link_to(&self, path: &Path, file: &Path) -> io::Result<()> {
        let path = self.path_of(path);
        if path == file {
            return Ok(());
        }
        self.detach(&path)?;
        fs::remove_file(&path).and_then(|()| link(file, &path))
    }
}

fn link_entries(original: &Path, folder: &Path) -> io::Result<()> {
    entries(original).iter().try_for_each(|entry| link(entry, &folder.join(entry.file_name().unwrap_or_default())))
}

#[cfg(unix)]
fn link(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

#[cfg(windows)]
fn link(original: &Path, link: &Path) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if original.is_dir() { symlink_dir(original, link) } else { symlink_file(original, link) }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_write_to_a_detached_file_leaves_the_original() {
        let (folder, mirror) = (tempfile::tempdir().unwrap(), Mirror::new().unwrap());
        let path = |name: &str| folder.path().join(name);
        fs::create_dir(path("real")).unwrap();
        link(&path("real"), &path("linked")).unwrap();
        ["real/out", "real/in"].iter().for_each(|name| fs::write(path(name), "old").unwrap());

        assert!(mirror.detach(&path("real/../linked/out")).unwrap());
        assert!(!mirror.detach(&path("linked/out")).unwrap());
        fs::write(mirror.path_of(&path("linked/out")), "new").unwrap();
        assert_eq!(fs::read(path("real/out")).unwrap(), b"old");
        assert_eq!(fs::read(mirror.path_of(&path("linked/in"))).unwrap(), b"old");
        assert_eq!(mirror.path_of(Path::new("/a/../../../b")), mirror.root().join("b"));
    }
}
