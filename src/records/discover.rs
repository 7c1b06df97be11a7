//! Finds record files under every name that compilers and linkers give them.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use walkdir::{DirEntry, WalkDir};

use super::layout::{TWIN_RECORDS, is_object, is_private, is_probe};
use super::{Format, Stream, saved};
use crate::model::Stage;
use crate::support::warnings::Warnings;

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
    /// The object files in the folders that hold records.
    pub objects: Vec<PathBuf>,
}

#[derive(PartialEq)]
enum RecordWriter {
    Compiler,
    /// The file is a listing or a saved baseline.
    Optlens,
}

impl RecordFile {
    pub fn name(&self) -> String {
        self.path.strip_prefix(".").unwrap_or(&self.path).display().to_string()
    }

    /// Whether the records stand as the compiler wrote them. dsymutil sorts those that it gathers.
    pub fn keeps_order(&self) -> bool {
        !is_in_dsym(&self.path)
    }

    pub fn stage(&self) -> Stage {
        const LINK_MARKS: &[&str] = &["opt.ld.", ".thin.", ".lto.opt.", "thin-lto", ".ltrans"];
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        if name.ends_with(TWIN_RECORDS) {
            return Stage::Twin;
        }
        if LINK_MARKS.iter().any(|mark| name.contains(mark)) { Stage::Link } else { Stage::Compile }
    }
}

/// Files named outright are read whatever their name. A file reached in two ways is read once.
pub fn discover(paths: &[PathBuf], warnings: &mut Warnings) -> Result<Discovery> {
    let mut by_identity: BTreeMap<PathBuf, RecordFile> = BTreeMap::new();
    let (mut passed_over, mut objects) = (Vec::new(), Vec::new());
    let mut paths = paths.to_vec();
    paths.sort();
    for path in paths {
        let metadata = path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        let files = if metadata.is_dir() {
            let found = walk(&path, warnings);
            if found.records.is_empty() {
                found.listings
            } else {
                passed_over.extend(found.listings);
                objects.extend(found.objects);
                found.records
            }
        } else {
            vec![RecordFile { path, size: metadata.len() }]
        };
        for file in files {
            by_identity.entry(identity(&file)).or_insert(file);
        }
    }
    passed_over.retain(|file| !by_identity.contains_key(&identity(file)));
    Ok(Discovery { files: by_identity.into_values().collect(), passed_over, objects })
}

fn identity(file: &RecordFile) -> PathBuf {
    dunce::canonicalize(&file.path).unwrap_or_else(|_| file.path.clone())
}

#[derive(Default)]
struct FolderContents {
    records: Vec<RecordFile>,
    listings: Vec<RecordFile>,
    objects: Vec<PathBuf>,
}

impl FolderContents {
    fn add(&mut self, path: PathBuf) {
        if is_object(&path) {
            self.objects.extend((!is_probe(&path)).then_some(path));
        } else if let Some(writer) = writer_of(&path) {
            let size = path.metadata().map_or(0, |metadata| metadata.len());
            let files = if writer == RecordWriter::Compiler { &mut self.records } else { &mut self.listings };
            files.push(RecordFile { path, size });
        }
    }
}

/// Enters each folder once, however many links lead to it. Linked folders wait, so files keep their shortest names.
fn walk(folder: &Path, warnings: &mut Warnings) -> FolderContents {
    let mut found = FolderContents::default();
    let mut entered = BTreeSet::new();
    let mut waiting = VecDeque::from([folder.to_owned()]);
    let mut warn = |path: &Path, cause: &std::io::Error| {
        warnings.add("cannot look for records here", path.display(), None, cause);
    };
    while let Some(root) = waiting.pop_front() {
        let real_root = dunce::canonicalize(&root).unwrap_or_else(|_| root.clone());
        if !entered.insert(real_root.clone()) {
            continue;
        }
        let is_wanted = |entry: &DirEntry| {
            let path = entry.path();
            if entry.file_name() == ".git" || is_private(path) {
                return false;
            }
            !entry.file_type().is_dir() || entered.insert(real_root.join(path.strip_prefix(&root).unwrap_or(path)))
        };
        for entry in WalkDir::new(&root).min_depth(1).sort_by_file_name().into_iter().filter_entry(is_wanted) {
            match entry {
                Ok(entry) if entry.file_type().is_file() => found.add(entry.into_path()),
                Ok(entry) if entry.file_type().is_symlink() => match entry.path().metadata() {
                    Ok(target) if target.is_dir() => waiting.push_back(entry.into_path()),
                    Ok(target) if target.is_file() => found.add(entry.into_path()),
                    // A broken link matters only if it is named like records.
                    Err(cause) if has_record_name(entry.path()) => warn(entry.path(), &cause),
                    _ => {}
                },
                Ok(_) => {}
                Err(error) => {
                    if let Some(cause) = error.io_error() {
                        warn(error.path().unwrap_or(&root), cause);
                    }
                }
            }
        }
    }
    found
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
fn writer_of(path: &Path) -> Option<RecordWriter> {
    if has_record_name(path) {
        return Some(RecordWriter::Compiler);
    }
    const LIKELY: &[&str] = &[".yaml", ".yml", ".bitstream", ".remarks", ".opt"];
    let name = path.file_name()?.to_string_lossy();
    let name = name_when_unpacked(&name);
    let has_listing_name = has_listing_name(path);
    if !has_listing_name && !LIKELY.iter().any(|end| name.ends_with(end)) && !name.contains(".thin.") {
        return None;
    }
    // A shard that is damaged is read all the same, so that the reader reports it.
    let Ok(stream) = File::open(path).and_then(|file| Stream::open(file, 0)) else {
        return has_listing_name.then_some(RecordWriter::Optlens);
    };
    let has_all = |words: [&str; 3]| words.iter().all(|word| stream.opening.contains(word));
    match stream.format {
        Format::Bitstream => Some(RecordWriter::Compiler),
        Format::Yaml if has_all(["--- !", "\nPass:", "\nName:"]) => Some(RecordWriter::Compiler),
        Format::JsonLines if has_all(["\"kind\"", "\"pass\"", "\"name\""]) => Some(RecordWriter::Optlens),
        Format::JsonLines if is_other_json(&stream.opening) => None,
        _ => has_listing_name.then_some(RecordWriter::Optlens),
    }
}

pub fn has_listing_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name_when_unpacked(&name);
    !name.starts_with("._") && [".jsonl", ".ndjson", saved::EXTENSION].iter().any(|end| name.ends_with(end))
}

fn name_when_unpacked(name: &str) -> &str {
    name.trim_end_matches(".gz").trim_end_matches(".zst")
}

/// Whether `opening` starts some other program's JSON Lines, and not a listing that ends within its first line.
fn is_other_json(opening: &str) -> bool {
    const START: &str = "{\"kind\":";
    let opening = opening.trim();
    opening.contains('\n') || !(opening.starts_with(START) || START.starts_with(opening))
}
