//! Finds the records' functions that a body's inlined copies and calls stand for.

use crate::analysis::code::StoredBody;
use crate::index::Names;
use crate::model::{FileId, FunctionId, Location};
use crate::program::{Module, Origin};
use crate::support::symbols::name_in_fortran;

/// The records' functions that a body names. Each is absent where the records have no such function.
pub struct RecordedFunctions {
    /// One for each of the body's `inlined_scopes`.
    pub copies: Vec<Option<FunctionId>>,
    /// One for each of the body's calls.
    pub callees: Vec<Option<FunctionId>>,
}

/// `files` has the id of each of the module's files.
pub fn in_records(body: &StoredBody, module: &Module, files: &[FileId], names: &Names<'_>) -> RecordedFunctions {
    let (debug, index) = (&module.debug, names.index);
    let mut copies: Vec<Option<FunctionId>> = Vec::with_capacity(body.inlined_scopes.len());
    for &number in &body.inlined_scopes {
        let scope = &debug.scopes[number as usize];
        let Origin { name, linkage_name, declared } = &debug.origins[scope.origin.index()];
        let (call, declared) = (linked(scope.call, files), linked(*declared, files));
        let function_of = |parent: u32| match body.inlined_scopes.binary_search(&parent) {
            Ok(position) => copies[position],
            Err(_) => Some(body.function),
        };
        let parents = std::iter::successors(scope.parent, |&parent| debug.scopes[parent as usize].parent);
        let hosts = parents.filter_map(function_of);
        // GCC's records have no symbol for a C++ function that it never compiled by itself, and another one for a
        // constructor. Its DWARF gives a lambda no line.
        let by_definition = || {
            let mut callees = hosts.clone().flat_map(|host| index.tree().calls_at(host, call)).map(|it| it.callee);
            callees.find(|&id| match declared.has_line() {
                true => index[id].definition == declared.whole_line(),
                false => !index.has_linker_symbol(id),
            })
        };
        let file = if declared.has_file() { declared.file } else { call.file };
        let by_name = match linkage_name {
            Some(symbol) => names.exact_function(symbol, file),
            None => {
                index.tree().callee_at(index, call, hosts.clone(), name).or_else(|| names.exact_function(name, file))
            }
        };
        copies.push(by_name.or_else(by_definition));
    }
    let file = index.functions().all().get(body.function.index()).map_or(FileId::NONE, |it| it.definition.file);
    let is_from_gfortran = debug.producer_at(module.functions[body.position].parts[0].start).starts_with("GNU Fortran");
    let calls = module.functions[body.position].calls.iter();
    let callee = |symbol: &str| {
        let by_symbol = names.function(symbol, file);
        // gfortran's records have no symbol for a procedure of another file.
        let is_elsewhere = || by_symbol.is_none_or(|id| index[id].definition.file != file);
        let bare_name = name_in_fortran(symbol).filter(|_| is_from_gfortran && is_elsewhere());
        bare_name.and_then(|name| names.exact_function(name, file)).or(by_symbol)
    };
    RecordedFunctions { copies, callees: calls.map(|call| callee(call.callee.as_deref()?)).collect() }
}

pub fn linked(local: Location, files: &[FileId]) -> Location {
    let file = files[local.file.index()];
    if file == FileId::NONE { Location::NONE } else { Location { file, ..local } }
}
