//! Finds record files under every name that compilers and linkers give them.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::{DirEntry, WalkDir};

use super::{Format, Stream};
use crate::model::Stage;
use crate::warnings::Warnings;

#[derive(Debug, Clone)]
pub struct RecordFile {
    pub path: PathBuf,
    pub size: u64,
}

#[derive(Debug, Default)]
pub struct Discovery {
    pub files: Vec<RecordFile>,
    /// Listings that lie among a build's own records, and would count those twice or add stale ones.
    pub passed_over: Vec<RecordFile>,
}

#[derive(PartialEq)]
enum Origin {
    Compiler,
    Listing,
}

impl RecordFile {
    pub fn name(&self) -> String {
        self.path.strip_prefix(".").unwrap_or(&self.path).display().to_string()
    }

    /// dsymutil sorts the records that it gathers.
    pub fn keeps_order(&self) -> bool {
        !is_in_dsym(&self.path)
    }

    pub fn stage(&self) -> Stage {
        const LINK_MARKS: &[&str] = &["opt.ld.", ".thin.", ".lto.opt.", "thin-lto", ".ltrans"];
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        if LINK_MARKS.iter().any(|mark| name.contains(mark)) { Stage::Link } else { Stage::Compile }
    }
}

/// Files named outright are read whatever their name. A file reached in two ways is read once.
pub fn discover(paths: &[PathBuf], warnings: &mut Warnings) -> Result<Discovery> {
    let mut by_identity: BTreeMap<PathBuf, RecordFile> = BTreeMap::new();
    let mut passed_over = Vec::new();
    let mut paths = paths.to_vec();
    paths.sort();
    for path in paths {
        let metadata = path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        let files = if metadata.is_dir() {
            let (records, listings) = walk(&path, warnings);
            if records.is_empty() {
                listings
            } else {
                passed_over.extend(listings);
                records
            }
        } else {
            vec![RecordFile { path, size: metadata.len() }]
        };
        for file in files {
            by_identity.entry(identity(&file)).or_insert(file);
        }
    }
    passed_over.retain(|file| !by_identity.contains_key(&identity(file)));
    Ok(Discovery { files: by_identity.into_values().collect(), passed_over })
}

fn identity(file: &RecordFile) -> PathBuf {
    dunce::canonicalize(&file.path).unwrap_or_else(|_| file.path.clone())
}

/// The compilers' records under `folder`, and the saved listings.
fn walk(folder: &Path, warnings: &mut Warnings) -> (Vec<RecordFile>, Vec<RecordFile>) {
    let (mut records, mut listings) = (Vec::new(), Vec::new());
    let is_wanted = |entry: &DirEntry| entry.file_name() != ".git";
    for entry in WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => {
                let Some(origin) = origin_of(entry.path()) else { continue };
                let size = entry.metadata().map_or(0, |metadata| metadata.len());
                let files = if origin == Origin::Compiler { &mut records } else { &mut listings };
                files.push(RecordFile { path: entry.into_path(), size });
            }
            Ok(_) => {}
            Err(error) => {
                let path = error.path().unwrap_or(folder);
                // A link back up leads to nothing new, and a broken link matters only if it is named like records.
                let is_harmless = path.is_symlink() && !has_record_name(path);
                if let Some(cause) = error.io_error().filter(|_| !is_harmless) {
                    warnings.add("cannot look for records here", path.display(), None, cause);
                }
            }
        }
    }
    (records, listings)
}

fn is_in_dsym(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with("Contents/Resources/Remarks"))
}

pub fn has_record_name(path: &Path) -> bool {
    const MARKS: &[&str] = &[".opt.yaml", ".opt.bitstream", ".opt.ld.", "-opt.ld.", ".opt-record.json"];
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_backup = name.ends_with('~') || [".swp", ".bak", ".orig"].iter().any(|end| name.ends_with(end));
    !is_backup && !name.starts_with("._") && (is_in_dsym(path) || MARKS.iter().any(|mark| name.contains(mark)))
}

/// `-foptimization-record-file` allows any name, so likely ones are decided by content.
fn origin_of(path: &Path) -> Option<Origin> {
    if has_record_name(path) {
        return Some(Origin::Compiler);
    }
    const LIKELY: &[&str] = &[".yaml", ".yml", ".bitstream", ".remarks", ".opt", ".jsonl", ".ndjson"];
    let name = path.file_name()?.to_string_lossy();
    let name = name.trim_end_matches(".gz").trim_end_matches(".zst");
    if !LIKELY.iter().any(|end| name.ends_with(end)) && !name.contains(".thin.") {
        return None;
    }
    let stream = Stream::open(File::open(path).ok()?, 0).ok()?;
    let has_all = |words: [&str; 3]| words.iter().all(|word| stream.opening.contains(word));
    match stream.format {
        Format::Bitstream => Some(Origin::Compiler),
        Format::Yaml if has_all(["--- !", "\nPass:", "\nName:"]) => Some(Origin::Compiler),
        Format::JsonLines if has_all(["\"kind\"", "\"pass\"", "\"name\""]) => Some(Origin::Listing),
        Format::Empty if name.ends_with(".jsonl") => Some(Origin::Listing),
        _ => None,
    }
}
