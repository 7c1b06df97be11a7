//! Packs a whole site into one HTML file.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use askama::Template;
use flate2::Compression;

use super::{Sink, pack};
use crate::locked::Locked;
use crate::site::assets::{ASSETS, Assets};

/// A browser parses all of it on every step from page to page.
const MOST_BYTES: usize = 50_000_000;

/// In the first tag of `single-file.html`.
const MARKER: &str = "data-bundle";

#[derive(Default)]
pub struct SingleFile {
    /// The packed files by name, and their total size.
    packed: Locked<(BTreeMap<String, String>, usize)>,
}

#[derive(Template)]
#[template(path = "single-file.html")]
struct Shell<'a> {
    title: &'a str,
    assets: &'a Assets,
    files: BTreeMap<String, String>,
}

impl SingleFile {
    fn put(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let text = pack(bytes, Compression::default())?;
        let (files, total) = &mut *self.packed.lock();
        *total += text.len();
        ensure!(
            *total <= MOST_BYTES,
            "as one file this report would be over {} MB, too large for a browser to open; narrow it with \
             --no-external, --kind missed, --min-hotness or --file, or leave out --single-file",
            MOST_BYTES / 1_000_000
        );
        files.insert(name.to_owned(), text);
        Ok(())
    }

    pub fn render(self, title: &str, index: &str) -> Result<String> {
        self.page("index.html", index)?;
        let files = self.packed.into_inner().0;
        Ok(Shell { title, assets: &ASSETS, files }.render()?)
    }

    /// The file appears whole or not at all, and replaces only an earlier report.
    pub fn save(html: &str, path: &Path) -> Result<()> {
        let mut opening = Vec::new();
        if std::fs::File::open(path)
            .and_then(|file| file.take(100).read_to_end(&mut opening))
            .is_ok_and(|length| length > 0)
        {
            let is_ours = String::from_utf8_lossy(&opening).contains(MARKER);
            ensure!(
                is_ours,
                "{} exists, and optlens did not write it; move it away, or choose another name with -o",
                path.display()
            );
        }
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let save = || -> std::io::Result<()> {
            std::fs::create_dir_all(folder)?;
            // A plain new file, since a temporary one would be readable by its owner alone.
            let mut file =
                tempfile::Builder::new().prefix("optlens-").make_in(folder, |path| std::fs::File::create_new(path))?;
            file.write_all(html.as_bytes())?;
            file.persist(path).map(drop).map_err(|error| error.error)
        };
        save().with_context(|| format!("cannot write {}", path.display()))
    }
}

impl Sink for SingleFile {
    fn page(&self, name: &str, html: &str) -> Result<()> {
        self.put(name, html.as_bytes())
    }

    fn data(&self, name: &str, bytes: &[u8]) -> Result<()> {
        self.put(name, bytes)
    }
}
