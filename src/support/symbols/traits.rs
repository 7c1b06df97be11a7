//! What a symbol or a name tells about its function, without demangling.

/// Whether the function is a lambda, a closure, or a method of a class inside another function.
pub fn is_local_function(symbol: &str) -> bool {
    let is_rust_closure = ["_RNC", "_RINC"].iter().any(|start| symbol.starts_with(start))
        || symbol.contains("$u7b$$u7b$closure$u7d$$u7d$17h");
    // GCC's readable names end their scopes so.
    let is_gcc_lambda = symbol.split(" [with ").next().is_some_and(|name| name.contains("::<lambda("));
    symbol.starts_with("_ZZ") || is_rust_closure || is_gcc_lambda
}

/// Whether `name`, which is a symbol or a short name such as `sort<int *>` or `~vector`, may be that of `symbol`.
pub fn could_be_named(symbol: &str, name: &str) -> bool {
    if let Some(own) = name_in_fortran(symbol).filter(|_| !symbol.starts_with(name)) {
        return own == name;
    }
    if !symbol.starts_with("_Z") || name.starts_with("_Z") {
        return symbol.starts_with(name) || symbol.starts_with('?');
    }
    let is_destructor = ["D0Ev", "D1Ev", "D2Ev"].iter().any(|end| symbol.contains(end));
    let word = name.split('<').next().unwrap_or(name);
    // Operators have codes of their own, and so have the standard library's commonest classes.
    let has_code = word.starts_with("operator") || word.starts_with("basic_") || word == "allocator";
    if name.starts_with('~') { is_destructor } else { !is_destructor && (has_code || symbol.contains(word)) }
}

/// Whether this is flang's or gfortran's symbol of a Fortran main program.
pub fn is_main_program(symbol: &str) -> bool {
    matches!(symbol, "_QQmain" | "MAIN__")
}

/// What the source calls a procedure, if this is gfortran's or flang's symbol of one.
pub fn name_in_fortran(symbol: &str) -> Option<&str> {
    let of_flang = || Some(symbol.strip_prefix("_Q")?.rsplit_once('P')?.1);
    let of_module = || Some(gfortran_module_and_name(symbol)?.1);
    let is_name = |name: &&str| name.starts_with(|first: char| first.is_ascii_lowercase());
    of_flang().or_else(of_module).or_else(|| symbol.strip_suffix('_')).filter(is_name)
}

/// `shapes` and `grow` of gfortran's `__shapes_MOD_grow`.
pub fn gfortran_module_and_name(symbol: &str) -> Option<(&str, &str)> {
    symbol.strip_prefix("__")?.split_once("_MOD_")
}

/// Whether a demangled or short name is that of an instance of a template or generic function.
pub fn is_generic(name: &str) -> bool {
    // Rust brackets the type of any method.
    let name = name.strip_prefix('<').unwrap_or(name);
    name.contains(" [with ")
        || (name.split('(').next().is_some_and(|path| path.contains('<')) && !name.contains("operator<"))
}

/// Whether the template arguments in a demangled or short name include a lambda or closure.
pub fn takes_callable(name: &str) -> bool {
    let Some(arguments) = name.find(" [with ").or_else(|| name.find('<')).map(|start| &name[start..]) else {
        return false;
    };
    ["lambda", "{closure", "$_"].iter().any(|mark| arguments.contains(mark)) && !name.ends_with("{closure#0}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_names_fit_their_symbols_only() {
        assert!(could_be_named("_ZSt10accumulateIPffET0_T_S2_S1_", "accumulate<float *, float>"));
        assert!(could_be_named("_ZN3BufD2Ev", "~Buf") && !could_be_named("_ZN3BufD2Ev", "Buf"));
        assert!(could_be_named("helper", "helper") && !could_be_named("helper", "other"));
        assert!(["_QFouterPgrow", "__shapes_MOD_grow", "grow_"].iter().all(|symbol| could_be_named(symbol, "grow")));
    }

    #[test]
    fn helpers_are_known_by_their_arguments() {
        assert!(is_generic("void shift<int>(Signal<int>&, int)") && !is_generic("dot(std::vector<float> const&)"));
        assert!(is_generic("<app::Grid<u8>>::fill") && !is_generic("<app::Grid>::fill"));
        assert!(takes_callable("void for_n<axpy(float*)::$_0>(int, axpy(float*)::$_0)"));
        assert!(takes_callable("app::for_n::<app::axpy::{closure#0}>") && !takes_callable("void shift<int>(int)"));
    }
}
