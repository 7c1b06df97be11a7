//! Remarks in which copies merge.

use crate::model::{Lookup, Remark};

#[derive(Default)]
pub struct RemarkSet {
    remarks: Vec<Remark>,
    lookup: Lookup,
}

impl RemarkSet {
    /// The position of the remark, new or merged.
    #[inline]
    pub fn add(&mut self, remark: Remark) -> usize {
        let identity =
            |remark: &Remark| (remark.location, remark.ty, remark.symbol, remark.function, remark.args, remark.added);
        let key = identity(&remark);
        let (position, is_new) = self.lookup.number(&key, |position| identity(&self.remarks[position as usize]) == key);
        if is_new {
            self.remarks.push(remark);
        } else {
            self.remarks[position as usize].absorb(&remark);
        }
        position as usize
    }

    pub fn into_remarks(self) -> Vec<Remark> {
        self.remarks
    }
}
