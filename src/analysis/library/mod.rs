//! The functions of libraries and runtimes that findings depend on. Their names are data, in `known.toml`.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;
use serde::Deserialize;

use crate::index::Index;
use crate::model::{Frame, FunctionId, named_enum};
use crate::support::symbols::{bare_name, base_symbol};

named_enum! {
    CheckKind {
        Bounds = "bounds",
        SliceRange = "slice-range",
        Overflow = "overflow",
        Division = "division",
        Sanitizer = "sanitizer",
        Assertion = "library-assertion",
        Assert = "assertion",
        Trap = "trap",
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Known {
    /// What a failed check calls.
    Check(CheckKind),
    /// One instruction, but for `errno`.
    SetsErrno,
    /// Needs a vector math library.
    Math,
    /// A function of such a library.
    VectorMath,
    /// One instruction on processors newer than the baseline, as are the next two.
    Rounding,
    BitCount,
    HalfFloat,
    /// No instruction rounds halves away from zero.
    RoundingToInteger,
    MinMax,
    Allocation,
    Release,
    /// Adds to a container, which may have to grow.
    Growth,
    Fill,
    Copy,
    Length,
    /// Prints, locks or the like, so that no loop around it is meant to be vectorized.
    Effect,
    /// Asks the locale about a character.
    Characters,
    /// Any other function of the C library.
    Library,
    /// The compiler calls these six for an operator or a variable.
    Complex,
    WideDivision,
    SoftFloat,
    Power,
    ThreadLocal,
    Atomic,
    InclusiveRange,
    UnevenChunks,
    /// The `next` of an iterator over several sequences.
    JoinedIterator,
    PackedBits,
    /// A call that the vectorizer sees in this file is assembly.
    InlineAsm,
    UncheckedCast,
    /// Needs a feature of the processor.
    Intrinsic,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KnownNames {
    checks: BTreeMap<String, Vec<String>>,
    math: BTreeMap<Known, Vec<String>>,
    functions: BTreeMap<Known, Vec<String>>,
    inlined: BTreeMap<Known, Vec<String>>,
}

static KNOWN_NAMES: LazyLock<KnownNames> =
    LazyLock::new(|| toml::from_str(include_str!("known.toml")).expect("the built-in names are valid"));

static BY_NAME: LazyLock<HashMap<String, Known>> = LazyLock::new(|| {
    let mut by_name = HashMap::default();
    for (kind, names) in &KNOWN_NAMES.checks {
        let known = Known::Check(CheckKind::parse(kind).expect("the built-in checks are valid"));
        by_name.extend(names.iter().map(|name| (name.clone(), known)));
    }
    for (&known, names) in &KNOWN_NAMES.math {
        let spellings = itertools::iproduct!(["", "__"], names, ["", "f", "l", "f32", "f64", "f32x", "f64x"]);
        by_name.extend(spellings.map(|(start, name, end)| (format!("{start}{name}{end}"), known)));
    }
    for (&known, names) in &KNOWN_NAMES.functions {
        by_name.extend(names.iter().map(|name| (name.clone(), known)));
    }
    by_name
});

static FAMILIES: LazyLock<Vec<(&str, Known)>> =
    LazyLock::new(|| BY_NAME.iter().filter_map(|(name, known)| Some((name.strip_suffix('*')?, *known))).collect());

impl Known {
    /// Whether compilers put it in the place of a whole loop.
    pub fn can_replace_loop(self) -> bool {
        matches!(self, Self::Fill | Self::Copy | Self::Length)
    }
}

fn look_up(name: &str) -> Option<Known> {
    let in_family = || FAMILIES.iter().find(|(start, _)| name.starts_with(start)).map(|(_, known)| *known);
    // Rust's newer mangling names a slice's method after the type, as in `[u8]::split_at`.
    let of_slice = || BY_NAME.get(&format!("core::slice::{}", name.strip_prefix('[')?.rsplit_once("]::")?.1));
    BY_NAME.get(name).or_else(of_slice).copied().or_else(in_family)
}

/// Whether a function that has no known source belongs to a language's own library or to the compiler's runtime.
pub fn is_from_runtime(index: &Index, function: FunctionId) -> bool {
    const STARTS: [&str; 6] = ["std::", "core::", "alloc::", "__", "llvm.", "_Unwind_"];
    let name = bare_name(index.name(function).full());
    STARTS.iter().any(|start| name.starts_with(start)) || look_up(base_symbol(&name)).is_some()
}

/// Remembers the answer for each function, since few are ever asked about.
pub struct Library<'a> {
    index: &'a Index,
    answers: Vec<OnceLock<Option<Known>>>,
}

impl<'a> Library<'a> {
    pub fn new(index: &'a Index) -> Self {
        Self { index, answers: index.functions().ids().map(|_| OnceLock::new()).collect() }
    }

    pub fn known(&self, function: FunctionId) -> Option<Known> {
        *self.answers[function.index()].get_or_init(|| Self::look_up(self.index, function))
    }

    /// What the function of an inlined frame is, by its name or else by its file.
    pub fn of_frame(&self, frame: Frame) -> Option<Known> {
        let index = self.index;
        let file = Some(&index[frame.location.file]).filter(|file| file.is_external())?;
        let fits = |entry: &String| {
            let (end, name) = entry.split_once(':').map_or((&**entry, None), |(end, name)| (end, Some(name)));
            let has_name = |name| {
                frame.function.is_some_and(|it| bare_name(index.name(it).full()).rsplit("::").next() == Some(name))
            };
            file.name.ends_with(end) && name.is_none_or(has_name)
        };
        let by_file =
            || KNOWN_NAMES.inlined.iter().find(|(_, entries)| entries.iter().any(fits)).map(|(known, _)| *known);
        frame.function.and_then(|function| self.known(function)).or_else(by_file)
    }

    /// The project's own functions are never known, whatever they are called.
    pub fn look_up(index: &Index, function: FunctionId) -> Option<Known> {
        if index.is_in_project(index[function].definition) {
            return None;
        }
        look_up(base_symbol(&bare_name(index.name(function).full()))).or_else(|| look_up(index.symbol(function)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fragment_of_a_name_means_nothing() {
        assert_eq!(["spread", "stride", "block", "sqrt2", "expand"].map(look_up), [None; 5]);
        assert_eq!(["sqrtf", "read", "expl"].map(look_up), [Known::SetsErrno, Known::Effect, Known::Math].map(Some));
        assert_eq!(look_up("__ubsan_handle_add_overflow"), Some(Known::Check(CheckKind::Sanitizer)));
    }
}
