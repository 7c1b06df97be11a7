//! What pages are written to. It passes over the files that an earlier run made from the same input, and gives the
//! data a stamp that changes with any of it. Scripts ask for each shard by that stamp, so a browser never mixes new
//! shards with those that it has kept.

use std::hash::Hash;

use anyhow::Result;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::folder::data_file;
use super::{Folder, Sink};
use crate::support::cache::Cache;
use crate::support::digest;

pub struct Output<'a> {
    sink: &'a dyn Sink,
    /// Where files can be kept: the folder behind `sink`, and the cache that knows what its files were made from.
    earlier: Option<(&'a Folder, &'a Cache)>,
    made: Mutex<Made>,
}

#[derive(Default)]
struct Made {
    files: Vec<String>,
    /// The sum of the shards' digests, which is the same in any order.
    stamp: u64,
}

/// What one input gave.
#[derive(Serialize, Deserialize)]
struct Kept {
    /// Each with the digest of its content.
    files: Vec<(String, u64)>,
    stamp: u64,
}

impl<'a> Output<'a> {
    pub fn new(sink: &'a dyn Sink) -> Self {
        Self { sink, earlier: None, made: Mutex::default() }
    }

    pub fn keeping(folder: &'a Folder, cache: &'a Cache) -> Self {
        Self { earlier: cache.is_on().then_some((folder, cache)), ..Self::new(folder) }
    }

    pub fn page(&self, name: &str, html: &str) -> Result<()> {
        self.made.lock().files.push(name.to_owned());
        self.sink.page(name, html)
    }

    pub fn data(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let stamp = digest::of((name, bytes)) as u64;
        // Packing the bytes takes longer than to find that they are the same.
        let write = |stamp, output: &Output<'_>| {
            output.add(vec![data_file(name)], stamp);
            output.sink.data(name, bytes)
        };
        self.unless_unchanged(stamp, write).map(drop)
    }

    /// Runs `make`, unless the folder still has what that wrote for the same `input`. The names and the content of
    /// its files must follow from `input` alone. Returns how many there are.
    pub fn unless_unchanged<Input: Hash>(
        &self,
        input: Input,
        make: impl FnOnce(Input, &Output<'_>) -> Result<()>,
    ) -> Result<usize> {
        let key = self.earlier.map(|(folder, _)| (folder.is_packed, digest::of_pieces(&input)));
        let Made { files, stamp } = match self.kept(key) {
            Some(made) => made,
            None => {
                let output = Output::new(self.sink);
                make(input, &output)?;
                let made = output.made.into_inner();
                self.remember(key, &made);
                made
            }
        };
        let count = files.len();
        self.add(files, stamp);
        Ok(count)
    }

    fn kept(&self, key: Option<(bool, u64)>) -> Option<Made> {
        let (folder, cache) = self.earlier?;
        let Kept { files, stamp } = cache.get(key)?;
        folder.keep(&files).then(|| Made { files: files.into_iter().map(|(name, _)| name).collect(), stamp })
    }

    fn remember(&self, key: Option<(bool, u64)>, made: &Made) {
        let Some((folder, cache)) = self.earlier else { return };
        let files = made.files.iter().map(|name| Some((name.clone(), folder.digest_of(name)?)));
        if let Some(files) = files.collect() {
            cache.put(key, &Kept { files, stamp: made.stamp });
        }
    }

    fn add(&self, files: Vec<String>, stamp: u64) {
        let mut made = self.made.lock();
        made.files.extend(files);
        made.stamp = made.stamp.wrapping_add(stamp);
    }

    /// Writes the shard that scripts load first, and always anew.
    pub fn finish(self, mut meta: serde_json::Value) -> Result<()> {
        meta["stamp"] = format!("{:016x}", self.made.into_inner().stamp).into();
        self.sink.data("meta", &serde_json::to_vec(&meta)?)
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn files_are_made_only_for_new_input_or_when_the_folder_lacks_them() {
        let scratch = tempfile::tempdir().unwrap();
        let (site, cache) = (scratch.path().join("site"), Cache::open(&scratch.path().join("cache")).unwrap());
        let is_made = |text: &str| {
            let (folder, mut is_made) = (Folder::open(&site, false).unwrap(), false);
            folder.begin().unwrap();
            let make = |text: &str, output: &Output<'_>| {
                is_made = true;
                output.page("a.html", text).and(output.data("b", text.as_bytes()))
            };
            assert_eq!(Output::keeping(&folder, &cache).unless_unchanged(text, make).unwrap(), 2);
            folder.finish("index").unwrap();
            assert_eq!(fs::read_to_string(site.join("a.html")).unwrap(), text);
            assert!(site.join("data-b.js").exists());
            is_made
        };
        assert_eq!(["one", "one", "two", "one", "one"].map(is_made), [true, false, true, true, false]);
        fs::write(site.join("a.html"), "owe").unwrap();
        assert!(is_made("one"));
        fs::remove_file(site.join("data-b.js")).unwrap();
        assert!(is_made("one"));
    }
}
