//! Tables that give each distinct value one small number.

use std::hash::{BuildHasher, Hash};

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

/// Finds the number of a value that is stored elsewhere.
#[derive(Default)]
pub struct Lookup {
    /// Number and hash: with the hash at hand, growing never touches the values.
    table: HashTable<(u32, u32)>,
    hasher: RandomState,
}

impl Lookup {
    /// The number of `value`, and whether it is new. New values are numbered in sequence.
    #[inline]
    pub fn number<T: Hash + ?Sized>(&mut self, value: &T, is_stored_at: impl Fn(u32) -> bool) -> (u32, bool) {
        let spread = |hash: u32| u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let hash = self.hasher.hash_one(value) as u32;
        let next = self.table.len() as u32;
        let is_same = |&(number, other): &(u32, u32)| other == hash && is_stored_at(number);
        match self.table.entry(spread(hash), is_same, |&(_, hash)| spread(hash)) {
            Entry::Occupied(entry) => (entry.get().0, false),
            Entry::Vacant(entry) => {
                entry.insert((next, hash));
                (next, true)
            }
        }
    }
}

/// Distinct values, numbered in order of arrival.
pub struct Interner<T> {
    values: Vec<T>,
    lookup: Lookup,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { values: Vec::new(), lookup: Lookup::default() }
    }
}

impl<T: Hash + Eq> Interner<T> {
    #[inline]
    pub fn intern(&mut self, value: T) -> u32 {
        let (number, is_new) = self.lookup.number(&value, |number| self.values[number as usize] == value);
        if is_new {
            self.values.push(value);
        }
        number
    }

    pub fn values(&self) -> &[T] {
        &self.values
    }

    pub fn into_values(self) -> Vec<T> {
        self.values
    }
}

/// Distinct lists of numbers, stored end to end.
pub struct SliceInterner {
    items: Vec<u32>,
    bounds: Vec<usize>,
    lookup: Lookup,
}

impl Default for SliceInterner {
    fn default() -> Self {
        Self { items: Vec::new(), bounds: vec![0], lookup: Lookup::default() }
    }
}

impl SliceInterner {
    pub fn intern(&mut self, list: &[u32]) -> u32 {
        let stored = |number: u32| &self.items[self.bounds[number as usize]..self.bounds[number as usize + 1]];
        let (number, is_new) = self.lookup.number(list, |number| stored(number) == list);
        if is_new {
            self.items.extend_from_slice(list);
            self.bounds.push(self.items.len());
        }
        number
    }

    #[inline]
    pub fn get(&self, number: u32) -> &[u32] {
        &self.items[self.bounds[number as usize]..self.bounds[number as usize + 1]]
    }

    /// Frees the memory that only `intern` needs; it must not be called afterwards.
    pub fn freeze(&mut self) {
        self.lookup = Lookup::default();
    }
}
