//! Plain counts of the inliner's records, as a script that reads the YAML would make them.

use std::collections::BTreeMap;

use crate::analysis::View;
use crate::model::{Detail, FunctionId, Location, RemarkId, Role, Text};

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
pub fn count_records<'a>(view: &'a View<'_>) -> BTreeMap<&'a str, RawCount> {
    let index = &view.index;
    let mut counts: BTreeMap<&str, RawCount> = BTreeMap::new();
    for id in view.shown_remarks() {
        let (remark, ty) = (&index[id], index.type_of(id));
        let is_counted = ty.pass == "inline" && ty.detail != Detail::NoDefinition;
        let Some(callee) = is_counted.then(|| index.arg(remark, Text::CALLEE)).flatten() else { continue };
        let count = counts.entry(&index[callee.value]).or_default();
        match (ty.role, ty.detail) {
            (Role::CallInlined, _) => count.inlined += u64::from(remark.count),
            (_, Detail::TooCostly | Detail::Never) => count.refused += u64::from(remark.count),
            _ => {}
        }
        count.callee = count.callee.or(index.function_in(remark, callee));
        count.remarks.push((id, index[remark.function].definition));
    }
    counts
}
