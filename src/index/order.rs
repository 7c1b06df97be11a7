//! Puts remarks in the one order that their content gives.

use std::cmp::Ordering;

use rayon::prelude::*;

use super::Index;
use super::draft::{PartedLists, VectorizerReason};
use crate::model::{ArgsId, PackedLists, Remark, RemarkId, Text};

/// What orders remarks without a look at their texts, as numbers that compare without branches.
#[inline]
fn coarse_key(Remark { location, ty, function, added, .. }: &Remark) -> (u128, u64) {
    let packed = [location.file.0, location.line, location.column, ty.0].map(u128::from);
    let added = added.map_or(0, |added| 1 + u64::from(added));
    (packed.iter().fold(0, |key, part| key << 32 | part), u64::from(function.0) << 2 | added)
}

impl Index {
    pub(super) fn take_in_order(
        &mut self,
        mut remarks: Vec<Remark>,
        mut reasons: Vec<VectorizerReason>,
        lists: PartedLists,
    ) {
        remarks.par_sort_unstable_by_key(coarse_key);
        let remark = |number: usize| remarks.get(number).unwrap_or_else(|| &reasons[number - remarks.len()].remark);
        let list = |number: usize| lists.get(remark(number).args).iter().copied();
        self.arg_lists = PackedLists::new(remarks.len() + reasons.len(), list);
        drop(lists);
        let all = remarks.par_iter_mut().chain(reasons.par_iter_mut().map(|reason| &mut reason.remark));
        all.enumerate().for_each(|(number, remark)| remark.args = ArgsId(number as u32));

        remarks.par_chunk_by_mut(|a, b| coarse_key(a) == coarse_key(b)).filter(|ties| ties.len() > 1).for_each(
            |ties| {
                ties.par_sort_unstable_by(|a, b| self.compare(a, b));
                self.merge_copies(ties);
            },
        );
        remarks.dedup_by(|copy, kept| {
            if copy.count == 0 {
                kept.units = self.unit_sets.union(kept.units, copy.units);
            }
            copy.count == 0
        });
        remarks.shrink_to_fit();

        let mut loops = Vec::new();
        for reason in reasons {
            if let Ok(position) = remarks.binary_search_by(|remark| self.compare(remark, &reason.remark)) {
                loops.extend(reason.loops.into_iter().map(|location| (RemarkId(position as u32), location)));
            }
        }
        loops.sort_unstable();
        loops.dedup();
        (self.remarks, self.loops) = (remarks, loops);
    }

    /// Records that differed only in how a path or function was spelled meet here. A copy is left with no count.
    fn merge_copies(&self, sorted: &mut [Remark]) {
        for same in sorted.chunk_by_mut(|a, b| self.compare(a, b).is_eq()) {
            let Some((kept, copies)) = same.split_first_mut() else { continue };
            for copy in copies {
                kept.absorb(copy);
                copy.count = 0;
            }
        }
    }

    fn compare(&self, a: &Remark, b: &Remark) -> Ordering {
        coarse_key(a)
            .cmp(&coarse_key(b))
            .then_with(|| self.compare_texts(a.symbol, b.symbol))
            .then_with(|| self.compare_args(a, b))
    }

    fn compare_texts(&self, a: Text, b: Text) -> Ordering {
        if a == b { Ordering::Equal } else { self[a].cmp(&self[b]) }
    }

    fn compare_args(&self, a: &Remark, b: &Remark) -> Ordering {
        match self.args(a).zip(self.args(b)).find(|(a, b)| !std::ptr::eq(*a, *b) && a != b) {
            Some((a, b)) => self
                .compare_texts(a.key, b.key)
                .then_with(|| self.compare_texts(a.value, b.value))
                .then(a.location.cmp(&b.location)),
            None => self.args(a).count().cmp(&self.args(b).count()),
        }
    }
}
