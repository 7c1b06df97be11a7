//! Best-effort demangling: what cannot be decoded is kept as written.

use std::borrow::Cow;
use std::fmt::{self, Write};

use super::cpp20;
use super::traits::{gfortran_module_and_name, is_main_program};
use crate::support::limits;

/// Deep enough for test frameworks' templates, and shallow enough for a worker's stack.
const RECURSION_LIMIT: u32 = 256;

/// Suffixes that tell copies of a function apart.
const CLONE_WORDS: &[&str] =
    &["cold", "specialized", "resume", "destroy", "cleanup", "constprop", "isra", "part", "lto_priv"];
/// Suffixes that only make a symbol unique, and say nothing to a reader.
const UNIQUE_WORDS: &[&str] = &["llvm", "__uniq"];

/// Each place in a symbol costs a copy of it to try, so longer ones are left alone.
const LONGEST_ALIAS: usize = 4096;
/// A legacy Rust symbol ends in `17h`, 16 hexadecimal digits and `E`.
const LEGACY_HASH_BYTES: usize = 20;

pub fn looks_mangled(text: &str) -> bool {
    matches!(text.as_bytes(), [b'_', b'Z' | b'R' | b'Q', _, ..] | [b'?', _, _, ..]) && !text.contains(' ')
}

/// clang 22 moves an OpenCL kernel's body to a function of this name, and inlines it back.
pub const KERNEL_BODY_PREFIX: &str = "__clang_ocl_kern_imp_";

/// One spelling for one function: without the `.llvm.N` of a local function that ThinLTO exports, and
/// the kernel's name for a kernel's body.
pub fn canonical_symbol(symbol: &str) -> &str {
    let symbol = symbol.strip_prefix(KERNEL_BODY_PREFIX).unwrap_or(symbol);
    let rest = symbol.trim_end_matches(|c: char| c.is_ascii_digit());
    rest.strip_suffix(".llvm.").filter(|_| rest.len() < symbol.len()).unwrap_or(symbol)
}

/// Calls name the complete-object form of a C++ constructor or destructor (`C1`, `CI1`, `D1`). That is usually an alias of
/// the base-object form (`C2`, `CI2`, `D2`), which has the body. Returns what `find` gives for that form's symbol.
pub fn find_base_object_form<T>(symbol: &str, find: impl Fn(&str) -> Option<T>) -> Option<T> {
    let ones = symbol.match_indices('1').take_while(|_| symbol.starts_with("_Z") && symbol.len() <= LONGEST_ALIAS);
    ones.filter(|(at, _)| ["C", "CI", "D"].iter().any(|mark| symbol[..*at].ends_with(mark))).find_map(|(at, _)| {
        let form = [&symbol[..at], "2", &symbol[at + 1..]].concat();
        // `C1` may also be part of an ordinary name.
        find(&form).filter(|_| demangle(&form) == demangle(symbol))
    })
}

pub fn demangle(symbol: &str) -> String {
    // Swift's own passes give names that are demangled already, in quotes.
    if let Some(name) = symbol.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        return name.to_owned();
    }
    let (base, clone_suffix) = split_suffixes(symbol);
    match decode(base) {
        Some(name) if clone_suffix.is_empty() => name,
        Some(name) => format!("{name} ({clone_suffix})"),
        None => format!("{base}{clone_suffix}"),
    }
}

/// The symbol of the function that a clone or a split-off part was made from.
pub fn base_symbol(symbol: &str) -> &str {
    split_suffixes(symbol).0
}

/// The symbol without compiler-made suffixes, and for Rust without its hashes.
pub fn stable_symbol(symbol: &str) -> Cow<'_, str> {
    let base = base_symbol(symbol);
    let has_legacy_hash = base
        .len()
        .checked_sub(LEGACY_HASH_BYTES)
        .and_then(|at| base.get(at..))
        .is_some_and(|end| end.starts_with("17h"));
    let is_rust = base.starts_with("_R") || has_legacy_hash;
    is_rust.then(|| rust(base)).flatten().map_or(Cow::Borrowed(base), Cow::Owned)
}

/// The crate in whose source a Rust symbol's function is written, where the symbol tells.
pub fn defining_crate(symbol: &str) -> Option<&str> {
    let identifier = |text: &str| {
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        Some((digits, text[..digits].parse::<usize>().ok()?))
    };
    let mut rest = symbol.strip_prefix("_ZN").unwrap_or_default();
    if let Some(path) = symbol.strip_prefix("_R") {
        // In v0 the first crate is that of the item or its `impl` block. `Y` is a trait's default method.
        rest = path;
        loop {
            let tag = *rest.as_bytes().first()?;
            rest = rest.get(if tag == b'N' { 2 } else { 1 }..)?;
            if matches!(tag, b'C' | b'M' | b'X') && rest.starts_with('s') {
                rest = rest.split_once('_')?.1;
            }
            match tag {
                b'C' => break,
                b'N' | b'I' | b'M' | b'X' => {}
                _ => return None,
            }
        }
    }
    let (digits, length) = identifier(rest)?;
    // Legacy `_$LT$Type$u20$as$u20$Trait$GT$` does not say whose `impl` it is.
    rest[digits..].get(..length).filter(|name| !name.contains('$'))
}

/// Peels known suffixes off the end, since Rust's legacy names have dots of their own.
fn split_suffixes(symbol: &str) -> (&str, String) {
    let is_number = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
    let mut base = symbol;
    let mut kept: Vec<&str> = Vec::new();
    while let Some((rest, word)) = base.rsplit_once('.').filter(|(rest, _)| !rest.is_empty()) {
        if UNIQUE_WORDS.contains(&word) && kept.last().is_some_and(|last| is_number(last)) {
            kept.pop();
        } else if is_number(word) || CLONE_WORDS.contains(&word) {
            kept.push(word);
        } else {
            break;
        }
        base = rest;
    }
    (base, kept.iter().rev().flat_map(|word| [".", word]).collect())
}

fn decode(symbol: &str) -> Option<String> {
    if is_main_program(symbol) {
        return Some("main program".to_owned());
    }
    if symbol.len() > limits::SYMBOL_BYTES {
        return None;
    }
    if !looks_mangled(symbol) {
        return gfortran(symbol);
    }
    // Rust's legacy mangling is valid C++ mangling too, so Rust goes first.
    rust(symbol).or_else(|| itanium(symbol)).or_else(|| microsoft(symbol)).or_else(|| flang(symbol))
}

fn rust(symbol: &str) -> Option<String> {
    // A legacy symbol has a hash, which starts like this. The test spares C++ symbols a second parse.
    if !symbol.starts_with("_R") && !symbol.contains("17h") {
        return None;
    }
    let name = rustc_demangle::try_demangle(symbol).ok()?;
    let mut out = BoundedText::default();
    write!(out, "{name:#}").ok()?;
    Some(out.0)
}

fn itanium(symbol: &str) -> Option<String> {
    if !symbol.starts_with("_Z") {
        return None;
    }
    if let Some(module) = symbol.strip_prefix("_ZGI") {
        return Some(format!("initializer for module {}", cpp20::module_name(module)?));
    }
    with_cpp_demangle(symbol).or_else(|| with_cpp_demangle(&cpp20::respell(symbol)?))
}

fn with_cpp_demangle(symbol: &str) -> Option<String> {
    let parsing = cpp_demangle::ParseOptions::default().recursion_limit(RECURSION_LIMIT);
    let printing = cpp_demangle::DemangleOptions::new().recursion_limit(RECURSION_LIMIT);
    let parsed = cpp_demangle::Symbol::new_with_options(symbol, &parsing).ok()?;
    let mut out = BoundedText(String::with_capacity(symbol.len() * 3));
    parsed.structured_demangle(&mut out, &printing).ok()?;
    Some(out.0)
}

fn microsoft(symbol: &str) -> Option<String> {
    use msvc_demangler::DemangleFlags;
    // The crate recurses without a limit of its own; MSVC replaces longer symbols by a hash.
    const LONGEST_SYMBOL: usize = 4096;
    if !symbol.starts_with('?') || symbol.len() > LONGEST_SYMBOL {
        return None;
    }
    let flags = DemangleFlags::llvm()
        | DemangleFlags::NO_ACCESS_SPECIFIERS
        | DemangleFlags::NO_FUNCTION_RETURNS
        | DemangleFlags::NO_MS_KEYWORDS
        | DemangleFlags::NO_MEMBER_TYPE
        | DemangleFlags::NO_CLASS_TYPE;
    msvc_demangler::demangle(symbol, flags).ok().filter(|name| name.len() <= limits::SYMBOL_BYTES)
}

/// flang's `_QMshapesFouterPinner`: a capital letter starts each part, and identifiers are lower case.
fn flang(symbol: &str) -> Option<String> {
    let parts = symbol.strip_prefix("_Q")?;
    let is_scope = |c: char| matches!(c, 'M' | 'S' | 'F' | 'P');
    let is_known = |c: char| is_scope(c) || c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    let names: Vec<&str> = parts.split(is_scope).filter(|name| !name.is_empty()).collect();
    let is_procedure = parts.starts_with(is_scope) && parts.contains('P') && parts.chars().all(is_known);
    (is_procedure && !names.is_empty()).then(|| names.join("::"))
}

/// gfortran's `__shapes_MOD_grow`, and `__shapes.round_MOD_grow` in a submodule. Identifiers are lower case.
fn gfortran(symbol: &str) -> Option<String> {
    let (module, name) = gfortran_module_and_name(symbol)?;
    let is_name = |text: &str| !text.is_empty() && !text.contains(|c: char| c.is_ascii_uppercase());
    // What the compiler makes for a type, such as `__final_shapes_Circle`, has the type's name with a capital.
    (is_name(module) && (is_name(name) || name.starts_with("__")))
        .then(|| format!("{}::{name}", module.replace('.', "::")))
}

/// Back-references let a short symbol spell a huge name; this stops the printing early.
#[derive(Default)]
struct BoundedText(String);

impl Write for BoundedText {
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > limits::SYMBOL_BYTES {
            return Err(fmt::Error);
        }
        self.0.push_str(text);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn symbols_become_names() {
        for (symbol, name) in [
            ("_ZN2ns4stepEid", "ns::step(int, double)"),
            ("_ZL6helperi.llvm.4411", "helper(int)"),
            ("_ZL6helperi.__uniq.1234.cold.1", "helper(int) (.cold.1)"),
            ("plain.llvm.7", "plain"),
            ("ap.specialized.1", "ap.specialized.1"),
            ("llvm.memset.p0.i64", "llvm.memset.p0.i64"),
            ("_ZN4demo4spin17h0123456789abcdefE.llvm.9", "demo::spin"),
            ("_RNvCs1234_4demo5churn", "demo::churn"),
            ("?step@ns@@YAHHN@Z", "ns::step(int, double)"),
            ("_QMmymodFouterPinner", "mymod::outer::inner"),
            ("__shapes_MOD_grow", "shapes::grow"),
            ("__shapes.round_MOD_grow.constprop.0", "shapes::round::grow (.constprop.0)"),
            ("__USE_MOD_TABLE", "__USE_MOD_TABLE"),
            ("_QQclX68", "_QQclX68"),
            ("_Zebra", "_Zebra"),
            ("", ""),
        ] {
            assert_eq!(demangle(symbol), name);
        }
    }

    #[test]
    fn rust_symbols_name_their_crate() {
        assert_eq!(defining_crate("_RNvCs1234_4demo5churn"), Some("demo"));
        assert_eq!(defining_crate("_RINvXs0_NtCs9_3lib3fmtNtCs7_4core1TNtB5_1D3fmtEB5_"), Some("lib"));
        assert_eq!(defining_crate("_ZN4demo4spin17h0123456789abcdefE"), Some("demo"));
        assert_eq!(defining_crate("_ZN10_$LT$a$GT$1fE"), None);
        assert_eq!(defining_crate("main"), None);
    }

    #[test]
    fn a_name_that_doubles_with_each_back_reference_stays_mangled() {
        let digits = "0123456789ABCDEFGHIJKLMNOPQRSTUV";
        let doublings: String = digits.chars().map(|digit| format!("S_IS{digit}_S{digit}_E")).collect();
        let symbol = format!("_Z1f1PIiiE{doublings}");
        assert!(demangle(&symbol[..40]).starts_with("f(P<int, int>, P<P<int, int>"));
        assert_eq!(demangle(&symbol), symbol);
    }
}
