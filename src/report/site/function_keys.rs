//! What pages call a function. Unlike its id, a key stays the same when other functions come and go, so a page
//! changes only when what it shows does. `static/js/data.js` turns a key back into an id.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::ops::Range;

use anyhow::Result;
use foldhash::HashSet;
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::sink::Output;
use crate::analysis::sites::stable_number;
use crate::index::Index;
use crate::model::FunctionId;

const LETTERS: &[u8; 52] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const BASE: u32 = LETTERS.len() as u32;
const FOUR_LETTERS: u32 = BASE.pow(4);
/// In functions.
const USUAL_SHARD_LENGTH: u32 = 2039;
const LONGEST_SHARD: u32 = 8192;

/// Written in letters, so that it cannot be taken for an id.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FunctionKey(u32);

pub struct FunctionKeys {
    keys: Vec<FunctionKey>,
    /// Each function's `stable_number`.
    numbers: Vec<u64>,
}

impl FunctionKeys {
    pub fn of(index: &Index) -> Self {
        let wanted = |id: FunctionId| {
            let (symbol, file) = (index.symbol(id), index[id].definition.file);
            xxh3_64_with_seed(symbol.as_bytes(), xxh3_64(index[file].name.as_bytes()))
        };
        let hashes: Vec<u64> = index.functions().par_ids().map(wanted).collect();
        let mut taken = HashSet::default();
        taken.reserve(hashes.len());
        let key = |hash: u64| {
            let mut key = FunctionKey((hash % u64::from(FOUR_LETTERS)) as u32);
            // A function whose key is taken gets a longer one.
            let mut next = (hash >> 32) as u32;
            while !taken.insert(key) {
                (key, next) = (FunctionKey(next), next.wrapping_add(1));
            }
            key
        };
        let numbers = index.functions().par_ids().map(|id| stable_number(index, id)).collect();
        Self { keys: hashes.into_iter().map(key).collect(), numbers }
    }

    pub fn get(&self, function: FunctionId) -> FunctionKey {
        self.keys[function.index()]
    }

    /// What links call a function. Unlike its key, that lasts from build to build.
    pub fn hash(&self, function: FunctionId) -> String {
        format!("{:010x}", self.numbers[function.index()] >> 24)
    }

    /// Shards end where their functions' keys say, so a new function changes one shard and not all that follow.
    pub fn shards(&self) -> Vec<Range<u32>> {
        let (mut shards, mut start) = (Vec::new(), 0);
        for (key, end) in self.keys.iter().zip(1..) {
            let is_last = end as usize == self.keys.len();
            if key.0.is_multiple_of(USUAL_SHARD_LENGTH) || end - start == LONGEST_SHARD || is_last {
                shards.push(std::mem::replace(&mut start, end)..end);
            }
        }
        shards
    }

    /// Each key stands in the shard that its first two letters give.
    pub fn write(&self, shard_count: usize, output: &Output<'_>) -> Result<()> {
        let mut shards = vec![Vec::new(); shard_count];
        for (id, key) in (0u32..).zip(&self.keys) {
            let [first, second] = [key.0, key.0 / BASE].map(|digit| usize::from(LETTERS[(digit % BASE) as usize]));
            shards[(first * 128 + second) % shard_count].push((key, id));
        }
        shards.into_par_iter().enumerate().try_for_each(|(number, shard)| {
            let ids: BTreeMap<String, u32> = shard.into_iter().map(|(key, id)| (key.to_string(), id)).collect();
            output.data(&format!("keys-{number}"), &serde_json::to_vec(&ids)?)
        })
    }
}

impl fmt::Display for FunctionKey {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut rest, mut length) = (self.0, 0);
        while rest > 0 || length < 4 {
            out.write_char(LETTERS[(rest % BASE) as usize].into())?;
            (rest, length) = (rest / BASE, length + 1);
        }
        Ok(())
    }
}

impl askama::filters::HtmlSafe for FunctionKey {}
