//! Without machine code, tells when a loop's bound is loaded again in each iteration, which the vectorizer itself does not say.

use foldhash::HashSet;

use crate::analysis::facts::Facts;
use crate::analysis::findings::memory::culprit_of;
use crate::analysis::sites::LIKELY_BODY_LINES;
use crate::index::Index;
use crate::model::{Detail, FunctionId, Location, RemarkId, Role};
use crate::support::sorted;

/// A load's function, the place that it is looked up by, and its remark.
type PlacedLoad = (FunctionId, Location, RemarkId);

/// Loads of a fixed address that stay in a loop because something there may change the value.
pub struct RecordedReloads {
    by_load: Vec<PlacedLoad>,
    /// The loads whose remarks blame a store, by the place of that store.
    by_store: Vec<PlacedLoad>,
}

impl RecordedReloads {
    pub fn of(facts: Facts<'_>) -> Self {
        let index = facts.index;
        let with_role = |role: Role| {
            index.remark_ids().filter(move |&id| index.role(id) == role && !facts.code.has(index[id].function))
        };
        let is_invalidated = |&id: &RemarkId| index.type_of(id).detail == Detail::Invalidated;
        let mut by_load: Vec<_> = with_role(Role::LoadNotHoisted)
            .filter(is_invalidated)
            .map(|id| (index[id].function, index[id].location, id))
            .collect();
        let loads: HashSet<(FunctionId, Location)> = by_load.iter().map(|load| (load.0, load.1)).collect();
        let by_store = |id: RemarkId| {
            let (store, _) = culprit_of(index, id).filter(|(_, is_call)| !is_call)?;
            loads.contains(&(index[id].function, index[id].location)).then_some((index[id].function, store, id))
        };
        let mut by_store: Vec<_> = with_role(Role::LoadClobbered).filter_map(by_store).collect();
        by_load.sort_unstable();
        by_store.sort_unstable();
        Self { by_load, by_store }
    }

    /// Whether such a load is likely to be in the loop's body.
    pub fn has_load_near(&self, start: Location, function: FunctionId) -> bool {
        !near(&self.by_load, function, start, LIKELY_BODY_LINES).is_empty()
    }

    /// Where a load looks like the loop's bound: the store that may change it, or nowhere.
    ///
    /// The load is on the loop's own line, or in something like `size()` that was inlined from elsewhere.
    pub fn bound_of(&self, index: &Index, start: Location, function: FunctionId) -> Option<Location> {
        let is_outside_body = |at: Location| at.file != start.file || at.line <= start.line;
        let stores = near(&self.by_store, function, start, LIKELY_BODY_LINES);
        if let Some(&(_, store, _)) = stores.iter().find(|(.., load)| is_outside_body(index[*load].location)) {
            return Some(store);
        }
        near(&self.by_load, function, start, 0).first().map(|_| Location::NONE)
    }
}

/// The loads of `function` that are listed on the line of `start`, or at most `lines` below it.
fn near(loads: &[PlacedLoad], function: FunctionId, start: Location, lines: u32) -> &[PlacedLoad] {
    let first = start.whole_line();
    let last = Location { line: first.line.saturating_add(lines), ..first };
    sorted::between(loads, (function, first), (function, last), |load| (load.0, load.1.whole_line()))
}
