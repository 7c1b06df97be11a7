//! Writes a site into a folder that may hold other things.
//!
//! A manifest names every file of ours, and gets each name before the file is made. So nothing of the user's is
//! ever replaced or removed, and whatever a killed run left behind is cleaned up by the next. The index is a
//! notice until the very end, so a half-written report never looks complete.

use std::collections::BTreeSet;
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use askama::Template;
use flate2::Compression;

use super::{Sink, pack};
use crate::locked::Locked;
use crate::site::assets::ASSETS;
use crate::site::page_names::is_safe_name;

const MANIFEST: &str = "optlens-files.txt";
const MANIFEST_HEADING: &str = "# Files that optlens wrote. It replaces and removes only these.\n";
const INDEX: &str = "index.html";
const NEXT_INDEX: &str = "optlens-index.tmp";

#[derive(Template)]
#[template(path = "unfinished.html")]
struct Unfinished;

pub struct Folder {
    path: PathBuf,
    earlier: BTreeSet<String>,
    /// The locked manifest, and the names of this run.
    written: Locked<(File, BTreeSet<String>)>,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        let context = || format!("cannot write to {}", path.display());
        fs::create_dir_all(path).with_context(context)?;
        let (manifest, earlier) = open_manifest(&path.join(MANIFEST)).with_context(context)?;
        let folder = Self { path: path.to_owned(), earlier, written: Locked::new((manifest, BTreeSet::new())) };
        folder.put(INDEX, Unfinished.render()?.as_bytes())?;
        Ok(folder)
    }

    pub fn put_assets(&self) -> Result<()> {
        [&ASSETS.style, &ASSETS.script, &ASSETS.icon]
            .iter()
            .try_for_each(|asset| self.put(&asset.name, asset.text.as_bytes()))
    }

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.path.join(name);
        let context = || format!("cannot write {}", path.display());
        // Names that differ only in letter case are one file on some systems.
        let is_ours = || {
            self.earlier.contains(name)
                || self.earlier.iter().any(|known| known.eq_ignore_ascii_case(name) && !self.holds_exactly(name))
        };
        if path.symlink_metadata().is_ok() {
            ensure!(
                is_ours(),
                "{} exists, and optlens did not write it; move it away, or choose another folder with -o",
                path.display()
            );
            // Removing first means that a link in its place is never written through.
            fs::remove_file(&path).with_context(context)?;
        }
        {
            let (manifest, names) = &mut *self.written.lock();
            if names.insert(name.to_owned()) && !self.earlier.contains(name) {
                manifest.write_all(format!("{name}\n").as_bytes()).with_context(context)?;
            }
        }
        File::create_new(&path).and_then(|mut file| file.write_all(bytes)).with_context(context)
    }

    fn holds_exactly(&self, name: &str) -> bool {
        fs::read_dir(&self.path).into_iter().flatten().flatten().any(|entry| entry.file_name() == name)
    }

    /// Removes what earlier reports left, and puts the index in place.
    pub fn finish(self, index: &str) -> Result<PathBuf> {
        self.put(NEXT_INDEX, index.as_bytes())?;
        let (mut manifest, mut names) = self.written.into_inner();
        let folded: BTreeSet<String> = names.iter().map(|name| name.to_lowercase()).collect();
        let listed: BTreeSet<_> =
            fs::read_dir(&self.path).into_iter().flatten().flatten().map(|entry| entry.file_name()).collect();
        for stale in self.earlier.difference(&names) {
            let is_same_file_as_new =
                folded.contains(&stale.to_lowercase()) && !listed.contains(std::ffi::OsStr::new(stale));
            match (!is_same_file_as_new).then(|| fs::remove_file(self.path.join(stale))) {
                Some(Err(error)) if !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::IsADirectory) => {
                    return Err(error).with_context(|| format!("cannot remove {}", self.path.join(stale).display()));
                }
                _ => {}
            }
        }
        let index = self.path.join(INDEX);
        fs::rename(self.path.join(NEXT_INDEX), &index).with_context(|| format!("cannot write {}", index.display()))?;
        names.remove(NEXT_INDEX);
        rewrite_manifest(&mut manifest, &names)
            .with_context(|| format!("cannot write {}", self.path.join(MANIFEST).display()))?;
        Ok(index)
    }
}

/// Waits for any other run on this folder, and returns the names that earlier runs wrote.
fn open_manifest(path: &Path) -> Result<(File, BTreeSet<String>)> {
    if path.symlink_metadata().is_ok_and(|metadata| !metadata.is_file()) {
        bail!("{MANIFEST} there is not a regular file");
    }
    let mut file = OpenOptions::new().read(true).write(true).create(true).truncate(false).open(path)?;
    // Some network file systems have no locks; a report there is still worth writing.
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        file.lock()?;
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let text = String::from_utf8_lossy(&bytes).replace('\r', "");
    if MANIFEST_HEADING.starts_with(&text) {
        rewrite_manifest(&mut file, &BTreeSet::new())?;
    } else if !text.starts_with(MANIFEST_HEADING) {
        bail!("{MANIFEST} there is not optlens's");
    } else if !text.ends_with('\n') {
        file.write_all(b"/\n")?; // A full disk cut the last name short; this makes it no name at all.
    }
    let is_generated = |name: &&str| {
        is_safe_name(name) && [".html", ".js", ".css", ".svg", ".tmp"].iter().any(|end| name.ends_with(end))
    };
    Ok((file, text.lines().filter(is_generated).map(str::to_owned).collect()))
}

/// Writes over the old text before cutting it off, so that no moment leaves the manifest empty.
fn rewrite_manifest(file: &mut File, names: &BTreeSet<String>) -> io::Result<()> {
    let text: String =
        [MANIFEST_HEADING].into_iter().chain(names.iter().flat_map(|name| [name.as_str(), "\n"])).collect();
    file.rewind()?;
    file.write_all(text.as_bytes())?;
    file.set_len(text.len() as u64)
}

impl Sink for Folder {
    fn page(&self, name: &str, html: &str) -> Result<()> {
        self.put(name, html.as_bytes())
    }

    fn data(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let script = ["optlensData(\"", name, "\",\"", &pack(bytes, Compression::fast())?, "\");\n"].concat();
        self.put(&format!("data-{name}.js"), script.as_bytes())
    }
}
