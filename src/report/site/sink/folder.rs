//! Writes a site into a folder that may hold other things.
//!
//! A manifest names every file of ours, and gets each name before the file is made. So nothing of the user's is
//! ever replaced or removed, and whatever a killed run left behind is cleaned up by the next. The index is a
//! notice until the very end, so a half-written report never looks complete.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, Result, bail, ensure};
use askama::Template;
use flate2::Compression;
use parking_lot::Mutex;

use super::{Sink, pack};
use crate::report::site::assets::{ASSETS, Assets};
use crate::report::site::page_names::is_safe_name;
use crate::support::digest;

const MANIFEST: &str = "optlens-files.txt";
const MANIFEST_HEADING: &str = "# Files that optlens wrote. It replaces and removes only these.\n";
const INDEX: &str = "index.html";
const NEXT_INDEX: &str = "optlens-index.tmp";

#[derive(Template)]
#[template(path = "unfinished.html")]
struct Unfinished;

#[derive(Template)]
#[template(path = "packed.html")]
struct PackedPage {
    assets: &'static Assets,
    page: String,
}

pub struct Folder {
    path: PathBuf,
    /// Whether size counts for more than time, and than readers without scripts.
    pub(super) is_packed: bool,
    bytes: AtomicU64,
    earlier: BTreeSet<String>,
    /// The locked manifest, and the names of this run.
    written: Mutex<(File, BTreeSet<String>)>,
}

impl Folder {
    pub fn open(path: &Path, is_packed: bool) -> Result<Self> {
        let context = || format!("cannot write to {}", path.display());
        fs::create_dir_all(path).with_context(context)?;
        let (manifest, earlier) = open_manifest(&path.join(MANIFEST)).with_context(context)?;
        let folder = Self {
            path: path.to_owned(),
            is_packed,
            bytes: AtomicU64::new(0),
            earlier,
            written: Mutex::new((manifest, BTreeSet::new())),
        };
        let assets = ASSETS.all().map(|asset| asset.name.as_str());
        [INDEX, NEXT_INDEX].into_iter().chain(assets).try_for_each(|name| folder.ensure_free(name))?;
        Ok(folder)
    }

    /// Present where a file of the user's could turn out to be in the way, half through replacing an earlier report.
    pub fn rehearsal(&self) -> Option<Rehearsal<'_>> {
        let names = names_in(&self.path).filter_map(|name| name.into_string().ok());
        let mut others = names.filter(|name| !self.earlier.contains(name));
        (!self.earlier.is_empty() && others.any(|name| could_be_ours(&name.to_lowercase()))).then_some(Rehearsal(self))
    }

    /// From here on, an earlier report is gone.
    pub fn begin(&self) -> Result<()> {
        self.put(INDEX, Unfinished.render()?.as_bytes())
    }

    pub fn put_assets(&self) -> Result<()> {
        ASSETS.all().into_iter().try_for_each(|asset| self.put(&asset.name, asset.text.as_bytes()))
    }

    fn ensure_free(&self, name: &str) -> Result<()> {
        let path = self.path.join(name);
        // Names that differ only in letter case are one file on some systems.
        let is_ours = || {
            self.earlier.contains(name)
                || self.earlier.iter().any(|known| known.eq_ignore_ascii_case(name))
                    && !names_in(&self.path).any(|listed| listed == name)
        };
        ensure!(
            path.symlink_metadata().is_err() || is_ours(),
            "{} exists, and optlens did not write it; move it away, or choose another folder with -o",
            path.display()
        );
        Ok(())
    }

    /// A file that would stay the same keeps its time, so tools that upload a site can pass over it.
    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.path.join(name);
        let context = || format!("cannot write {}", path.display());
        self.bytes.fetch_add(bytes.len() as u64, Relaxed);
        let mut is_unchanged = false;
        if let Ok(metadata) = path.symlink_metadata() {
            self.ensure_free(name)?;
            is_unchanged = metadata.is_file()
                && metadata.len() == bytes.len() as u64
                && self.earlier.contains(name)
                && fs::read(&path).is_ok_and(|written| written == bytes);
            if !is_unchanged {
                // Removing first means that a link in its place is never written through.
                fs::remove_file(&path).with_context(context)?;
            }
        }
        {
            let (manifest, names) = &mut *self.written.lock();
            if names.insert(name.to_owned()) && !self.earlier.contains(name) {
                manifest.write_all(format!("{name}\n").as_bytes()).with_context(context)?;
            }
        }
        if is_unchanged {
            return Ok(());
        }
        File::create_new(&path).and_then(|mut file| file.write_all(bytes)).with_context(context)
    }

    /// Makes these files of an earlier report a part of this one, if each still has the content of its digest.
    pub(super) fn keep(&self, files: &[(String, u64)]) -> bool {
        let mut bytes = 0;
        for (name, digest) in files {
            let metadata = self.path.join(name).symlink_metadata().ok().filter(fs::Metadata::is_file);
            match metadata {
                Some(it) if self.earlier.contains(name) && self.digest_of(name) == Some(*digest) => bytes += it.len(),
                _ => return false,
            }
        }
        self.bytes.fetch_add(bytes, Relaxed);
        self.written.lock().1.extend(files.iter().map(|(name, _)| name.clone()));
        true
    }

    pub(super) fn digest_of(&self, name: &str) -> Option<u64> {
        digest::of_file(&self.path.join(name)).ok()
    }

    /// Of the files that this run has put there.
    pub fn bytes(&self) -> u64 {
        self.bytes.load(Relaxed)
    }

    /// Removes what earlier reports left, and puts the index in place.
    pub fn finish(self, index: &str) -> Result<PathBuf> {
        self.put(NEXT_INDEX, index.as_bytes())?;
        let (mut manifest, mut names) = self.written.into_inner();
        let folded: BTreeSet<String> = names.iter().map(|name| name.to_lowercase()).collect();
        let listed: BTreeSet<_> = names_in(&self.path).collect();
        for stale in self.earlier.difference(&names) {
            let is_same_file_as_new = folded.contains(&stale.to_lowercase()) && !listed.contains(OsStr::new(stale));
            if !is_same_file_as_new
                && let Err(error) = fs::remove_file(self.path.join(stale))
                && !matches!(error.kind(), ErrorKind::NotFound | ErrorKind::IsADirectory)
            {
                return Err(error).with_context(|| format!("cannot remove {}", self.path.join(stale).display()));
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

/// Whether optlens has written a site there.
pub fn holds_site(folder: &Path) -> bool {
    folder.join(MANIFEST).is_file()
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
    Ok((file, text.lines().filter(|name| could_be_ours(name)).map(str::to_owned).collect()))
}

fn names_in(folder: &Path) -> impl Iterator<Item = OsString> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name())
}

fn could_be_ours(name: &str) -> bool {
    is_safe_name(name) && [".html", ".js", ".css", ".svg", ".tmp"].iter().any(|end| name.ends_with(end))
}

pub(super) fn data_file(name: &str) -> String {
    format!("data-{name}.js")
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
        if !self.is_packed {
            return self.put(name, html.as_bytes());
        }
        let page = pack(html.as_bytes(), Compression::default())?;
        self.put(name, PackedPage { assets: &ASSETS, page }.render()?.as_bytes())
    }

    fn data(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let level = if self.is_packed { Compression::default() } else { Compression::fast() };
        let script = ["optlensData(\"", name, "\",\"", &pack(bytes, level)?, "\");\n"].concat();
        self.put(&data_file(name), script.as_bytes())
    }
}

/// Writes nothing, and refuses what the folder would refuse.
pub struct Rehearsal<'a>(&'a Folder);

impl Sink for Rehearsal<'_> {
    fn page(&self, name: &str, _: &str) -> Result<()> {
        self.0.ensure_free(name)
    }

    fn data(&self, name: &str, _: &[u8]) -> Result<()> {
        self.0.ensure_free(&data_file(name))
    }
}
