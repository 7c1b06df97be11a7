//! The functions that the machine code shows to be gone.

use foldhash::{HashMap, HashSet};

use crate::analysis::code::Code;
use crate::index::Index;
use crate::model::{FunctionId, Role, UnitId};
use crate::sources::Owner;

/// By function of the records: whether the code of all its units is at hand, and has no copy of it.
pub fn functions(index: &Index, code: &Code, mut covered: HashSet<UnitId>) -> Vec<bool> {
    let mut sets = HashMap::default();
    let mut is_emitted = vec![false; index.functions().all().len()];
    for id in index.remark_ids() {
        sets.entry((index[id].function, index[id].units)).or_insert(id);
        is_emitted[index[id].function.index()] |= index.role(id) == Role::InstructionCount;
    }
    // A program or archive covers a unit if it has code of a function that only this unit compiled.
    let inlined = code.bodies().flat_map(|body| body.inlined_copies()).map(|copy| copy.callee);
    let in_code: HashSet<FunctionId> = inlined.chain(code.bodies().map(|body| code.original(body.function))).collect();
    let mut units: HashMap<FunctionId, Vec<UnitId>> = HashMap::default();
    for (&(function, _), &id) in &sets {
        units.entry(function).or_default().extend(index.units_of(id));
    }
    let has_program = code.bodies().any(|body| body.linked.module.is_linked);
    for (function, units) in &mut units {
        units.sort_unstable();
        units.dedup();
        let is_own = index[index[*function].definition.file].owner != Owner::System;
        if is_own && in_code.contains(function) && (units.len() == 1 || has_program) {
            covered.extend(units.iter().copied());
        }
    }
    let is_absent = |function: FunctionId| {
        let has_symbol = index.has_linker_symbol(function);
        let is_covered = units.get(&function).is_some_and(|units| units.iter().all(|unit| covered.contains(unit)));
        has_symbol && is_covered && !is_emitted[function.index()] && !code.has(function)
    };
    index.functions().ids().map(is_absent).collect()
}
