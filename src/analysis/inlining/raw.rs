//! Plain counts of the inliner's records, as the scripts that people use today make them.

use std::collections::BTreeMap;

use crate::analysis::Analysis;
use crate::model::{FunctionId, Location, RemarkId, Text};

#[derive(Default)]
pub struct RawCount {
    pub inlined: u64,
    pub refused: u64,
    pub callee: Option<FunctionId>,
    /// Every remark about the callee, counted or not, with its caller's definition.
    pub remarks: Vec<(RemarkId, Location)>,
}

impl RawCount {
    pub fn percent(&self) -> f64 {
        100.0 * self.inlined as f64 / (self.inlined + self.refused).max(1) as f64
    }
}

/// By the callee's symbol as written, in byte order.
pub fn count_records(analysis: &Analysis) -> BTreeMap<&str, RawCount> {
    let index = &analysis.index;
    let mut counts: BTreeMap<&str, RawCount> = BTreeMap::new();
    for id in analysis.shown_remarks() {
        let (remark, ty) = (&index[id], index.type_of(id));
        let is_counted = ty.pass == "inline" && ty.name != "NoDefinition";
        let Some(callee) = is_counted.then(|| index.arg(remark, Text::CALLEE)).flatten() else { continue };
        let count = counts.entry(&index[callee.value]).or_default();
        match ty.name.as_str() {
            "Inlined" | "AlwaysInline" => count.inlined += u64::from(remark.count),
            "TooCostly" | "NeverInline" => count.refused += u64::from(remark.count),
            _ => {}
        }
        count.callee = count.callee.or(index.function_in(remark, callee));
        count.remarks.push((id, index[remark.function].definition));
    }
    counts
}
