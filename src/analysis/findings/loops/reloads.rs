//! Without machine code, tells when a loop's bound is loaded again in each iteration, which the vectorizer itself does not say.

use foldhash::HashSet;

use crate::analysis::facts::Facts;
use crate::analysis::findings::memory::culprit_of;
use crate::analysis::sites::LIKELY_BODY_LINES;
use crate::index::Index;
use crate::model::{Detail, FunctionId, Location, RemarkId, Role};

/// Loads of a fixed address that stay in a loop because something there may change the value.
pub struct Reloads {
    by_load: Vec<(FunctionId, Location, RemarkId)>,
    /// The same loads where a store is named, by that store.
    by_store: Vec<(FunctionId, Location, RemarkId)>,
}

impl Reloads {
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
        let first = self.by_load.partition_point(|load| (load.0, load.1) < (function, start.whole_line()));
        self.by_load.get(first).is_some_and(|&(holder, at, _)| {
            holder == function && at.file == start.file && at.line.saturating_sub(start.line) <= LIKELY_BODY_LINES
        })
    }

    /// Where a load looks like the loop's bound: the store that may change it, or nowhere.
    ///
    /// The load is on the loop's own line, or in something like `size()` that was inlined from elsewhere.
    pub fn bound_of(&self, index: &Index, start: Location, function: FunctionId) -> Option<Location> {
        let near = |list: &'_ [(FunctionId, Location, RemarkId)], lines: u32| {
            let first = list.partition_point(|item| (item.0, item.1) < (function, start.whole_line()));
            let is_near = |item: &&(FunctionId, Location, RemarkId)| {
                item.0 == function && item.1.file == start.file && item.1.line - start.line <= lines
            };
            list[first..].iter().take_while(is_near).map(|item| (item.2, item.1)).collect::<Vec<_>>()
        };
        let is_outside_body = |at: Location| at.file != start.file || at.line <= start.line;
        let by_store = near(&self.by_store, LIKELY_BODY_LINES)
            .into_iter()
            .find(|(load, _)| is_outside_body(index[*load].location));
        by_store.map(|(_, store)| store).or_else(|| near(&self.by_load, 0).first().map(|_| Location::NONE))
    }
}
