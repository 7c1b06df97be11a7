//! Packs a whole site into one HTML file.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use anyhow::{Result, ensure};
use askama::Template;
use flate2::Compression;
use parking_lot::Mutex;

use super::{Sink, pack};
use crate::report::site::assets::{ASSETS, Assets};
use crate::support::named_file::FileKind;

/// A browser parses all of it on every step from page to page.
const MOST_BYTES: usize = 50_000_000;

/// How `single-file.html` starts, and what it has further on. Other pages may have either by chance, but not both.
const OPENING: &[u8] = b"<!DOCTYPE html>\n<html lang=\"en\" data-bundle=\"\">";
const PACKED_FILE: &[u8] = b"<script type=\"text/plain\" id=\"packed-";

#[derive(Default)]
pub struct SingleFile {
    /// The packed files by name, and their total size.
    packed: Mutex<(BTreeMap<String, String>, usize)>,
}

#[derive(Template)]
#[template(path = "single-file.html")]
struct Shell<'a> {
    title: &'a str,
    assets: &'a Assets,
    files: BTreeMap<String, String>,
}

impl SingleFile {
    pub fn render(self, title: &str, index: &str) -> Result<String> {
        self.page("index.html", index)?;
        let files = self.packed.into_inner().0;
        Ok(Shell { title, assets: &ASSETS, files }.render()?)
    }

    pub fn save(html: &str, path: &Path) -> Result<()> {
        FileKind { name: "a one-file report", matches: is_report }
            .write(path, |mut file| file.write_all(html.as_bytes()))
    }
}

fn is_report(file: File) -> bool {
    let mut text = Vec::new();
    let is_read = file.take(2 * MOST_BYTES as u64).read_to_end(&mut text).is_ok();
    // A checkout on Windows may have changed a stored report's line ends.
    let opening = text.iter().filter(|&&byte| byte != b'\r').take(OPENING.len());
    is_read && opening.eq(OPENING) && memchr::memmem::find(&text, PACKED_FILE).is_some()
}

impl Sink for SingleFile {
    fn page(&self, name: &str, html: &str) -> Result<()> {
        self.data(name, html.as_bytes())
    }

    fn data(&self, name: &str, bytes: &[u8]) -> Result<()> {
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
}
