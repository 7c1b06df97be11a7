//! How hot each remark is, on one scale.

use foldhash::HashMap;

use crate::index::Index;
use crate::model::{FunctionId, Location, Remark, RemarkId, Stage};

pub struct Heat {
    /// Absent in a build without a profile.
    pub hottest: Option<u64>,
    borrowed: HashMap<RemarkId, u64>,
}

impl Heat {
    /// Linkers write no hotness unless asked, so their records borrow it from compile-time ones at the same
    /// place: in the same function if there is one, else in any, else anywhere on the line.
    pub fn of(index: &Index) -> Self {
        let hottest = index.remarks().iter().filter_map(Remark::hotness).max();
        let lacks_hotness = |remark: &Remark| remark.hotness().is_none() && remark.provenance.stage == Stage::Link;
        let mut borrowed = HashMap::default();
        let mut first = 0;
        let same_line = |a: &Remark, b: &Remark| a.location.whole_line() == b.location.whole_line();
        for line in index.remarks().chunk_by(same_line).take_while(|_| hottest.is_some()) {
            if line[0].location.has_line() && line.iter().any(lacks_hotness) {
                let mut twins: HashMap<(Option<Location>, Option<FunctionId>), u64> = HashMap::default();
                let keys = |remark: &Remark| {
                    let (place, function) = (Some(remark.location), Some(remark.function));
                    [(place, function), (place, None), (None, function), (None, None)]
                };
                for (remark, hotness) in line.iter().filter_map(|remark| Some((remark, remark.hotness()?))) {
                    for key in keys(remark) {
                        twins.entry(key).and_modify(|known| *known = hotness.max(*known)).or_insert(hotness);
                    }
                }
                for (id, remark) in (first..).zip(line).filter(|(_, remark)| lacks_hotness(remark)) {
                    borrowed.extend(keys(remark).iter().find_map(|key| Some((RemarkId(id), *twins.get(key)?))));
                }
            }
            first += line.len() as u32;
        }
        Self { hottest, borrowed }
    }

    #[inline]
    pub fn of_remark(&self, index: &Index, id: RemarkId) -> Option<u64> {
        index[id].hotness().or_else(|| if self.borrowed.is_empty() { None } else { self.borrowed.get(&id).copied() })
    }

    /// Of the hottest remark.
    pub fn percent(&self, hotness: u64) -> f64 {
        100.0 * hotness as f64 / self.hottest.unwrap_or(0).max(1) as f64
    }

    /// Empty where hotness is unknown.
    pub fn label(&self, hotness: Option<u64>) -> String {
        hotness.map(|hotness| crate::wording::percent(self.percent(hotness))).unwrap_or_default()
    }
}
