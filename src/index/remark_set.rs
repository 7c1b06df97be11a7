//! Remarks in which copies merge.

use std::hash::Hash;

use crate::model::{Lookup, Remark};

/// What is prefetched for so many stays in the cache until it is used.
const PREFETCHED: usize = 1024;

#[derive(Default)]
pub struct RemarkSet {
    remarks: Vec<Remark>,
    lookup: Lookup,
}

fn identity(remark: &Remark) -> impl Hash + Eq + use<> {
    (remark.location, remark.ty, remark.symbol, remark.function, remark.args, remark.added)
}

impl RemarkSet {
    /// Adds the remark of each item, and tells `placed` its position, new or merged.
    pub fn add_all<T>(&mut self, items: &[T], remark_of: impl Fn(&T) -> &Remark, mut placed: impl FnMut(&T, usize)) {
        for items in items.chunks(PREFETCHED) {
            let identities = items.iter().map(|item| identity(remark_of(item)));
            self.lookup.prefetch(identities, |position| self.remarks[position as usize]);
            items.iter().for_each(|item| placed(item, self.add(remark_of(item))));
        }
    }

    #[inline]
    fn add(&mut self, remark: &Remark) -> usize {
        let key = identity(remark);
        let (position, is_new) = self.lookup.number(&key, |position| identity(&self.remarks[position as usize]) == key);
        if is_new {
            self.remarks.push(*remark);
        } else {
            self.remarks[position as usize].absorb(remark);
        }
        position as usize
    }

    pub fn into_remarks(self) -> Vec<Remark> {
        self.remarks
    }
}
