//! Many short lists, stored end to end.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Lists<T> {
    items: Vec<T>,
    /// The start of each list, and the end of the last.
    bounds: Vec<usize>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self::with_capacity(0, 0)
    }
}

impl<T> Lists<T> {
    pub fn with_capacity(lists: usize, items: usize) -> Self {
        let mut bounds = Vec::with_capacity(lists + 1);
        bounds.push(0);
        Self { items: Vec::with_capacity(items), bounds }
    }

    /// Returns the list's number.
    #[inline]
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) -> u32 {
        self.items.extend(list);
        self.bounds.push(self.items.len());
        (self.bounds.len() - 2) as u32
    }

    #[inline]
    pub fn get(&self, number: u32) -> &[T] {
        &self.items[self.bounds[number as usize]..self.bounds[number as usize + 1]]
    }

    /// For a number past the last, the empty list.
    #[inline]
    pub fn get_or_empty(&self, number: u32) -> &[T] {
        if (number as usize) < self.bounds.len() - 1 { self.get(number) } else { &[] }
    }

    /// The items of all lists, end to end.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    pub fn get_mut(&mut self, number: u32) -> &mut [T] {
        &mut self.items[self.bounds[number as usize]..self.bounds[number as usize + 1]]
    }

    #[cfg(test)]
    pub fn iter(&self) -> impl Iterator<Item = &[T]> {
        self.bounds.windows(2).map(|bounds| &self.items[bounds[0]..bounds[1]])
    }
}

impl<T: Copy> Lists<T> {
    /// `split` gives each of `things` a key below `key_count`, and an item for that key's list. Order is kept.
    pub fn grouped<Thing>(key_count: usize, things: &[Thing], split: impl Fn(&Thing) -> (usize, T)) -> Self {
        let Lists { items, bounds } = Lists::positions_by_key(key_count, things.iter().map(|thing| split(thing).0));
        Self { items: items.into_iter().map(|position| split(&things[position as usize]).1).collect(), bounds }
    }
}

impl Lists<u32> {
    /// For each key below `key_count`, the positions at which it stands in `keys`, in order.
    pub fn positions_by_key(key_count: usize, keys: impl Iterator<Item = usize> + Clone) -> Self {
        // While it is filled, each list's end stands at its next free place.
        let mut bounds = vec![0; key_count + 1];
        keys.clone().for_each(|key| bounds[key + 1] += 1);
        let total = bounds.iter_mut().fold(0, |start, bound| start + std::mem::replace(bound, start));
        let mut items = vec![0; total];
        for (position, key) in (0..).zip(keys) {
            items[bounds[key + 1]] = position;
            bounds[key + 1] += 1;
        }
        Self { items, bounds }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_are_grouped_by_key() {
        let lists = Lists::positions_by_key(4, [2, 0, 2, 2].into_iter());
        assert_eq!(lists.iter().collect::<Vec<_>>(), [&[1][..], &[], &[0, 2, 3], &[]]);
    }
}
