//! The functions of C's, C++'s and Rust's libraries that findings depend on, by their exact names.

use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;

use crate::index::Index;
use crate::model::{FunctionId, named_enum};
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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Known {
    /// What a failed check calls.
    Check(CheckKind),
    /// One instruction, but for `errno`.
    SetsErrno,
    /// Needs a vector math library.
    Math,
    /// One instruction on processors newer than the baseline.
    Rounding,
    MinMax,
    Allocation,
    /// Adds to a container, which may have to grow.
    Growth,
    /// `memset` and the like.
    Memory,
    /// Prints, locks or the like, so that no loop around it is meant to be vectorized.
    Effect,
    InclusiveRange,
    UnevenChunks,
    /// Needs a feature of the processor.
    Intrinsic,
}

/// Each also with `f` and `l` after it.
const MATH: &[(Known, &str)] = &[
    (Known::SetsErrno, "sqrt"),
    (
        Known::Math,
        "exp exp2 exp10 expm1 log log2 log10 log1p pow cbrt hypot sin cos tan sincos asin acos atan atan2 sinh cosh \
         tanh asinh acosh atanh erf erfc tgamma lgamma fmod remainder",
    ),
    (Known::Rounding, "floor ceil trunc rint nearbyint roundeven fma"),
    (Known::MinMax, "fmin fmax"),
];

/// Without template arguments or parameters. A name that ends in `*` stands for a family that a runtime owns.
const NAMES: &[(Known, &str)] = &[
    (
        Known::Check(CheckKind::Bounds),
        "core::panicking::panic_bounds_check std::__throw_out_of_range_fmt \
         alloc::collections::vec_deque::VecDeque::index alloc::collections::vec_deque::VecDeque::index_mut \
         alloc::vec::Vec::swap_remove::assert_failed alloc::vec::Vec::remove::assert_failed \
         alloc::vec::Vec::insert::assert_failed alloc::vec::Vec::insert_mut::assert_failed",
    ),
    (
        Known::Check(CheckKind::SliceRange),
        "core::slice::index::slice_index_fail core::slice::index::slice_start_index_len_fail \
         core::slice::index::slice_end_index_len_fail core::slice::index::slice_index_order_fail \
         core::slice::index::slice_start_index_overflow_fail core::slice::index::slice_end_index_overflow_fail \
         core::slice::copy_from_slice_impl::len_mismatch_fail core::slice::copy_from_slice::len_mismatch_fail \
         core::str::slice_error_fail core::slice::split_at core::slice::split_at_mut",
    ),
    (
        Known::Check(CheckKind::Division),
        "core::panicking::panic_const::panic_const_div_by_zero core::panicking::panic_const::panic_const_rem_by_zero",
    ),
    (
        Known::Check(CheckKind::Overflow),
        "core::panicking::panic_const::panic_const_add_overflow core::panicking::panic_const::panic_const_sub_overflow \
         core::panicking::panic_const::panic_const_mul_overflow core::panicking::panic_const::panic_const_neg_overflow \
         core::panicking::panic_const::panic_const_shl_overflow core::panicking::panic_const::panic_const_shr_overflow \
         core::panicking::panic_const::panic_const_div_overflow core::panicking::panic_const::panic_const_rem_overflow \
         __addvsi3 __addvdi3 __subvsi3 __subvdi3 __mulvsi3 __mulvdi3 __negvsi2 __negvdi2",
    ),
    (
        Known::Check(CheckKind::Sanitizer),
        "__asan_report_* __asan_load* __asan_store* __hwasan_check_* __ubsan_handle_* __msan_warning* __tsan_read* \
         __tsan_write* __tsan_unaligned_*",
    ),
    (
        Known::Check(CheckKind::Assertion),
        "std::__glibcxx_assert_fail std::__replacement_assert std::__libcpp_verbose_abort",
    ),
    (Known::Check(CheckKind::Assert), "__assert_fail __assert_rtn __assert_func __assert2 __assert _wassert"),
    (
        Known::Allocation,
        "malloc calloc realloc free aligned_alloc posix_memalign strdup __rustc::__rust_alloc __rustc::__rust_realloc \
         __rustc::__rust_dealloc __rustc::__rust_alloc_zeroed __rust_alloc __rust_realloc __rust_dealloc",
    ),
    (
        Known::Growth,
        "std::vector::push_back std::vector::emplace_back std::vector::insert std::vector::_M_realloc_insert \
         std::vector::_M_realloc_append std::vector::__push_back_slow_path std::vector::__emplace_back_slow_path \
         std::basic_string::push_back std::basic_string::operator+= std::basic_string::_M_mutate \
         std::deque::push_back std::deque::emplace_back std::deque::_M_push_back_aux \
         alloc::vec::Vec::push alloc::vec::Vec::push_mut alloc::vec::Vec::reserve alloc::vec::Vec::extend_from_slice \
         alloc::string::String::push alloc::string::String::push_str alloc::raw_vec::RawVec::grow_one \
         alloc::raw_vec::RawVecInner::reserve::do_reserve_and_handle alloc::collections::vec_deque::VecDeque::grow",
    ),
    (Known::Memory, "memset memcpy memmove bzero memset_pattern16 strlen"),
    (
        Known::Effect,
        "printf fprintf sprintf snprintf vfprintf vsnprintf __printf_chk __fprintf_chk __snprintf_chk puts fputs putc \
         fputc putchar getc fgetc getchar fgets fread fwrite fflush read write scanf sscanf fscanf rand random \
         pthread_mutex_lock pthread_mutex_unlock strcmp strncmp strchr strrchr strstr strcpy strncpy strtol strtod \
         memcmp bcmp memchr std::io::stdio::_print std::io::stdio::_eprint core::fmt::write std::ostream::* \
         std::__ostream_insert __cxa_* _Fortran*",
    ),
    (
        Known::InclusiveRange,
        "core::ops::range::RangeInclusive::next core::ops::range::RangeInclusive::spec_next \
         core::ops::range::RangeInclusive::next_back core::ops::range::RangeInclusive::spec_next_back",
    ),
    (
        Known::UnevenChunks,
        "core::slice::iter::Chunks::next core::slice::iter::Chunks::__iterator_get_unchecked \
         core::slice::iter::ChunksMut::next core::slice::iter::ChunksMut::__iterator_get_unchecked",
    ),
    (Known::Intrinsic, "core::core_arch::*"),
];

static BY_NAME: LazyLock<HashMap<String, Known>> = LazyLock::new(|| {
    let mut by_name = HashMap::default();
    for &(known, names) in MATH {
        let spellings =
            names.split_whitespace().flat_map(|name| ["", "f", "l"].map(|suffix| format!("{name}{suffix}")));
        by_name.extend(spellings.map(|name| (name, known)));
    }
    for &(known, names) in NAMES {
        by_name.extend(names.split_whitespace().map(|name| (name.to_owned(), known)));
    }
    let operators = ["operator new", "operator new[]", "operator delete", "operator delete[]"];
    by_name.extend(operators.map(|name| (name.to_owned(), Known::Allocation)));
    by_name
});

static FAMILIES: LazyLock<Vec<(&str, Known)>> = LazyLock::new(|| {
    let families = |&(known, names): &(Known, &'static str)| {
        names.split_whitespace().filter_map(move |name| Some((name.strip_suffix('*')?, known)))
    };
    NAMES.iter().flat_map(families).collect()
});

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

    /// The project's own functions are never known, whatever they are called.
    pub fn look_up(index: &Index, function: FunctionId) -> Option<Known> {
        if index.is_in_project(index[function].definition) {
            return None;
        }
        look_up(base_symbol(&bare_name(index.name(function).full())))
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
