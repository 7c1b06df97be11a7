//! How many inlined copies of each function the code holds, and their bytes.

use foldhash::HashMap;

use super::{LinkedModule, StoredBody};
use crate::model::FunctionId;

#[derive(Debug, Default, Clone, Copy, Hash)]
pub struct Copies {
    pub count: u64,
    /// The copies' bytes, with what was inlined into the copies in turn.
    pub bytes: u64,
    pub own_bytes: u64,
}

pub(super) fn count(modules: &[LinkedModule], bodies: &[StoredBody]) -> HashMap<FunctionId, Copies> {
    let mut all: HashMap<FunctionId, Copies> = HashMap::default();
    for body in bodies.iter().filter(|body| body.is_first) {
        let linked = &modules[body.module];
        let scopes = &linked.module.debug.scopes;
        let mut bytes_of_children: HashMap<u32, u64> = HashMap::default();
        // A parent comes before its children.
        for &number in body.inlined_scopes.iter().rev() {
            let scope = &scopes[number as usize];
            let (Some(function), Some(parent)) = (linked.scope_functions[number as usize], scope.parent) else {
                continue;
            };
            let inside = bytes_of_children.entry(parent).or_default();
            *inside = inside.saturating_add(scope.bytes);
            // A function that is inlined into itself has these bytes counted already.
            let mut around = std::iter::successors(Some(parent), |&above| scopes[above as usize].parent);
            let is_recursive = around.any(|above| linked.scope_functions[above as usize] == Some(function));
            let own_bytes = scope.bytes.saturating_sub(bytes_of_children.remove(&number).unwrap_or(0));
            let copies = all.entry(function).or_default();
            copies.count += 1;
            copies.bytes = copies.bytes.saturating_add(if is_recursive { 0 } else { scope.bytes });
            copies.own_bytes = copies.own_bytes.saturating_add(own_bytes);
        }
    }
    all
}
