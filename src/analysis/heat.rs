//! How hot each remark is, on one scale.

use foldhash::HashMap;

use super::code::Code;
use super::code::loops::Loops;
use crate::index::Index;
use crate::model::{FunctionId, Location, Remark, RemarkId, Stage};

pub struct Heat {
    /// Absent in a build without a profile.
    pub hottest: Option<u64>,
    /// The number of all samples, where a profile was read.
    pub whole_run: Option<u64>,
    /// Whether hotness is a number of samples, and not the compiler's count.
    pub is_sampled: bool,
    /// By remark, where a profile takes the place of the records' own hotness.
    from_profile: Option<Vec<Option<u64>>>,
    /// For a linker's remarks without hotness: that of a compile-time remark on the same line.
    borrowed: HashMap<RemarkId, u64>,
}

impl Heat {
    pub fn from_profile(hotness: Vec<Option<u64>>, samples: u64) -> Self {
        let hottest = hotness.iter().copied().max().flatten();
        Self {
            hottest,
            whole_run: Some(samples),
            is_sampled: true,
            from_profile: Some(hotness),
            borrowed: HashMap::default(),
        }
    }

    /// Gives the remarks about whole loops the samples of those loops' machine code.
    pub fn with_loops(mut self, index: &Index, code: &Code, loops: &Loops) -> Self {
        let hottest_loop = loops.all().iter().filter_map(|found| found.samples).max();
        self.hottest = self.hottest.max(hottest_loop);
        let Some(hotness) = &mut self.from_profile else { return self };
        let mut samples: HashMap<(FunctionId, Location), u64> = HashMap::default();
        for (found, start) in loops.all().iter().filter_map(|found| Some((found, found.recorded_start?))) {
            if let Some(count) = found.samples {
                *samples.entry((code.original(found.function), start)).or_default() += count;
            }
        }
        for id in index.remark_ids().filter(|&id| index.role(id).is_at_loop_start()) {
            if let Some(&count) = samples.get(&(code.original(index[id].function), index[id].location)) {
                hotness[id.index()] = Some(count);
            }
        }
        self.hottest = hotness.iter().copied().max().flatten().max(hottest_loop);
        self
    }

    /// Linkers write no hotness unless asked, so their records borrow it from compile-time ones at the same
    /// place: in the same function if there is one, else in any, else anywhere on the line.
    ///
    /// `whole_run` is the number of samples of the profile that the records were saved with.
    pub fn from_records(index: &Index, whole_run: Option<u64>) -> Self {
        let hottest = index.remarks().iter().filter_map(|remark| remark.hotness.get()).max();
        let lacks_hotness = |remark: &Remark| remark.hotness.get().is_none() && remark.provenance.stage == Stage::Link;
        let mut borrowed = HashMap::default();
        let mut first = 0;
        let same_line = |a: &Remark, b: &Remark| a.location.whole_line() == b.location.whole_line();
        for line in index.remarks().chunk_by(same_line).take_while(|_| hottest.is_some()) {
            if line[0].location.has_line() && line.iter().any(lacks_hotness) {
                let mut hottest_by_key: HashMap<(Option<Location>, Option<FunctionId>), u64> = HashMap::default();
                let keys = |remark: &Remark| {
                    let (place, function) = (Some(remark.location), Some(remark.function));
                    [(place, function), (place, None), (None, function), (None, None)]
                };
                for (remark, hotness) in line.iter().filter_map(|remark| Some((remark, remark.hotness.get()?))) {
                    for key in keys(remark) {
                        hottest_by_key.entry(key).and_modify(|known| *known = hotness.max(*known)).or_insert(hotness);
                    }
                }
                for (id, remark) in (first..).zip(line).filter(|(_, remark)| lacks_hotness(remark)) {
                    borrowed
                        .extend(keys(remark).iter().find_map(|key| Some((RemarkId(id), *hottest_by_key.get(key)?))));
                }
            }
            first += line.len() as u32;
        }
        Self { hottest, whole_run, is_sampled: index.hotness_sources().samples, from_profile: None, borrowed }
    }

    /// A remark's hotness, unless it is borrowed from another remark.
    #[inline]
    pub fn own(&self, index: &Index, id: RemarkId) -> Option<u64> {
        self.from_profile.as_ref().map_or(index[id].hotness.get(), |hotness| hotness[id.index()])
    }

    #[inline]
    pub fn of_remark(&self, index: &Index, id: RemarkId) -> Option<u64> {
        self.own(index, id).or_else(|| if self.borrowed.is_empty() { None } else { self.borrowed.get(&id).copied() })
    }

    /// Of the whole run where a profile was read, and otherwise of the hottest remark.
    pub fn percent(&self, hotness: u64) -> f64 {
        100.0 * hotness as f64 / self.whole_run.or(self.hottest).unwrap_or(0).max(1) as f64
    }

    pub fn percent_of_hottest(&self, hotness: u64) -> f64 {
        100.0 * hotness as f64 / self.hottest.unwrap_or(0).max(1) as f64
    }

    /// Whether so little of a profiled run is at stake that no change could be measured.
    pub fn is_slight(&self, hotness: Option<u64>) -> bool {
        const SMALLEST_PERCENT: f64 = 1.0;
        self.whole_run.is_some() && self.percent(hotness.unwrap_or(0)) < SMALLEST_PERCENT
    }

    /// Empty where hotness is unknown.
    pub fn label(&self, hotness: Option<u64>) -> String {
        hotness.map(|hotness| crate::support::wording::percent(self.percent(hotness))).unwrap_or_default()
    }
}
