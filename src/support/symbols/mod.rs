//! From a linker's symbol to a name that people can read.

mod cpp20;
mod demangle;
mod external;
mod shorten;
mod traits;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::redact::without_home;

pub use demangle::{
    KERNEL_BODY_PREFIX, base_symbol, canonical_symbol, defining_crate, demangle, find_base_object_form, looks_mangled,
    stable_symbol,
};
pub use external::demangle_with;
pub use shorten::{bare_name, shorten};
pub use traits::{could_be_named, is_generic, is_local_function, is_main_program, name_in_fortran, takes_callable};

/// Whether `pattern` matches a symbol, its full name, or that name without parameters and template arguments.
pub fn matches<'a>(pattern: &regex::Regex, symbol: &str, name: impl Fn() -> &'a str) -> bool {
    pattern.is_match(symbol) || pattern.is_match(name()) || pattern.is_match(&bare_name(name()))
}

/// The readable forms of one symbol.
#[derive(Debug, Serialize, Deserialize)]
pub struct Name {
    full: Box<str>,
    /// Absent when the full name is short enough.
    short: Option<Box<str>>,
}

impl Name {
    pub fn new(full: String) -> Self {
        // clang names a lambda after the path of its file.
        let full = if let Cow::Owned(redacted) = without_home(&full) { redacted } else { full };
        // Copies, since the allocator keeps up to half of a string that is shrunk in place.
        Self { full: full.as_str().into(), short: shorten(&full).as_deref().map(Box::from) }
    }

    pub fn full(&self) -> &str {
        &self.full
    }

    pub fn short(&self) -> &str {
        self.short.as_deref().unwrap_or(&self.full)
    }
}
