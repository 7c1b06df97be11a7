//! A hash table of numbers, whose values are stored elsewhere.
//!
//! A large build's tables are far larger than the processor's caches, so a search costs what it waits for memory.
//! This table touches one cache line where hashbrown's touches two, grows in one sequential pass, and lets a batch
//! of searches wait at the same time.

use std::hash::{BuildHasher, Hash};
use std::hint::black_box;

use foldhash::fast::RandomState;

const FEWEST_SLOTS: usize = 64;

#[derive(Clone, Copy, Default)]
struct Slot {
    /// Never 0, which marks a free slot.
    hash: u32,
    number: u32,
}

#[derive(Default)]
pub struct Lookup {
    /// Roughly in order of hash. Their count is a power of two.
    slots: Vec<Slot>,
    count: usize,
    hasher: RandomState,
}

impl Lookup {
    /// The number of `value`, and whether it is new. New values are numbered in sequence.
    #[inline]
    pub fn number<T: Hash + ?Sized>(&mut self, value: &T, is_stored_at: impl Fn(u32) -> bool) -> (u32, bool) {
        if self.count * 4 >= self.slots.len() * 3 {
            self.grow();
        }
        let hash = self.hash(value);
        let position = self.search(hash, is_stored_at);
        let is_new = self.slots[position].hash == 0;
        if is_new {
            self.slots[position] = Slot { hash, number: self.count as u32 };
            self.count += 1;
        }
        (self.slots[position].number, is_new)
    }

    pub fn find<T: Hash + ?Sized>(&self, value: &T, is_stored_at: impl Fn(u32) -> bool) -> Option<u32> {
        let slot = (self.count > 0).then(|| self.slots[self.search(self.hash(value), is_stored_at)])?;
        (slot.hash != 0).then_some(slot.number)
    }

    /// Brings what the searches for `values` will read into the cache. `touch` reads some of a stored value.
    pub fn prefetch<T: Hash, Part>(&self, values: impl Iterator<Item = T>, touch: impl Fn(u32) -> Part) {
        if self.count == 0 {
            return;
        }
        // No step of these loops depends on the one before, so the processor runs many at once.
        let hashes: Vec<u32> = values.map(|value| self.hash(&value)).collect();
        for &hash in &hashes {
            black_box(self.slots[self.home(hash)].hash);
        }
        // A free slot's number is 0, which is stored.
        let numbers: Vec<u32> = hashes.iter().map(|&hash| self.slots[self.search(hash, |_| true)].number).collect();
        for number in numbers {
            black_box(touch(number));
        }
    }

    /// The multiplication spreads the values of consecutive numbers, which the fast hasher leaves in runs.
    #[inline]
    fn hash<T: Hash + ?Sized>(&self, value: &T) -> u32 {
        let hash = self.hasher.hash_one(value);
        ((hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32).max(1) as u32
    }

    #[inline]
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    /// The position of the matching slot, or of the free one where it would be.
    #[inline]
    fn search(&self, hash: u32, is_stored_at: impl Fn(u32) -> bool) -> usize {
        let mut position = self.home(hash);
        loop {
            let slot = self.slots[position];
            if slot.hash == 0 || (slot.hash == hash && is_stored_at(slot.number)) {
                return position;
            }
            position = (position + 1) & (self.slots.len() - 1);
        }
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![Slot::default(); (self.slots.len() * 2).max(FEWEST_SLOTS)];
        for slot in std::mem::replace(&mut self.slots, larger).into_iter().filter(|slot| slot.hash != 0) {
            let position = self.search(slot.hash, |_| false);
            self.slots[position] = slot;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_their_numbers_as_the_table_grows_though_hashes_collide() {
        let mut lookup = Lookup::default();
        for is_first_round in [true, false] {
            for value in 0..50_000u32 {
                assert_eq!(lookup.number(&(value / 3), |number| number == value), (value, is_first_round));
            }
            lookup.prefetch(0..100_000u32, |number| assert!(number < 50_000));
        }
    }
}
