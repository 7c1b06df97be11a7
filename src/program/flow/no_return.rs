//! Which callees never return. Without this, a failure's block would seem to run on into the next one.

use std::cell::LazyCell;
use std::ops::Range;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::constants::{plain_target, through_stub};
use super::is_outside;
use crate::program::decode::{self, Flow, Instruction, Operation};
use crate::program::image::Image;

const C_NAMES: &str = "abort exit _exit _Exit quick_exit thrd_exit pthread_exit longjmp _longjmp siglongjmp \
    __longjmp_chk err errx verr verrx __assert __assert_fail __assert_perror_fail __assert_rtn __assert_func \
    __stack_chk_fail __stack_chk_fail_local __chk_fail __fortify_fail __cxa_throw __cxa_rethrow __cxa_bad_cast \
    __cxa_bad_typeid __cxa_call_unexpected __cxa_call_terminate __cxa_pure_virtual __cxa_throw_bad_array_new_length \
    __clang_call_terminate _Unwind_Resume _ZSt9terminatev _ZSt21__glibcxx_assert_failPKciS0_S0_ \
    _ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE _ZNSt3__122__libcpp_verbose_abortEPKcz \
    __ubsan_handle_builtin_unreachable __ubsan_handle_missing_return _gfortran_runtime_error \
    _gfortran_runtime_error_at _gfortran_os_error_at _gfortran_stop_string rust_begin_unwind rust_panic";

const RUST_PANICS: &str = "core::panicking::";
const RUST_NAMES: &str = "core::option::unwrap_failed core::option::expect_failed core::result::unwrap_failed \
    core::slice::index::slice_index_fail core::slice::index::slice_start_index_len_fail \
    core::slice::index::slice_end_index_len_fail core::slice::index::slice_index_order_fail \
    core::slice::index::slice_start_index_overflow_fail core::slice::index::slice_end_index_overflow_fail \
    core::slice::copy_from_slice_impl::len_mismatch_fail core::str::slice_error_fail \
    core::cell::panic_already_borrowed core::cell::panic_already_mutably_borrowed \
    core::slice::sort::shared::smallsort::panic_on_ord_violation alloc::alloc::handle_alloc_error \
    alloc::raw_vec::handle_error alloc::raw_vec::capacity_overflow std::process::abort std::process::exit \
    std::panicking::begin_panic std::panic::resume_unwind std::thread::local::panic_access_error";

/// How long a chain of tail calls is followed.
const MOST_ROUNDS: usize = 4;
/// Landing pads and cases can follow a call that does not return, so a few such calls prove nothing.
const MOST_CONTINUED_PER_LAST: usize = 3;

pub struct NoReturn {
    /// By their names, or by their own code.
    known: HashSet<u64>,
    /// By what follows their calls.
    guessed: HashSet<u64>,
}

/// What comes after the calls of one callee.
#[derive(Default)]
struct Sites {
    last: usize,
    continued: usize,
    surely_continued: bool,
}

#[derive(Default)]
struct Summary {
    /// Whether it has a return or an indirect jump.
    may_return: bool,
    tail_callees: Vec<u64>,
    sites: HashMap<u64, Sites>,
}

impl NoReturn {
    /// For the calls in the functions that start at `entries`. `parts_at` gives the code of any function by its entry.
    pub fn find<'a>(
        image: &Image,
        mut entries: Vec<u64>,
        parts_at: &(dyn Fn(u64) -> Option<&'a [Range<u64>]> + Sync),
    ) -> Self {
        let mut local: HashMap<u64, Summary> = HashMap::default();
        let mut sites: HashMap<u64, Sites> = HashMap::default();
        // First those functions, then their callees, then wherever the callees' tail calls lead.
        for round in 0..=MOST_ROUNDS {
            let summarize = |&entry: &u64| Some((entry, summarize(image, parts_at(entry)?)));
            let summaries: Vec<(u64, Summary)> = entries.par_iter().filter_map(summarize).collect();
            entries.clear();
            for (entry, summary) in summaries {
                entries.extend(&summary.tail_callees);
                for (&callee, more) in summary.sites.iter().filter(|_| round == 0) {
                    entries.push(callee);
                    let sites = sites.entry(callee).or_default();
                    sites.last += more.last;
                    sites.continued += more.continued;
                    sites.surely_continued |= more.surely_continued;
                }
                local.insert(entry, summary);
            }
            entries.sort_unstable();
            entries.dedup();
            entries.retain(|entry| !local.contains_key(entry));
        }
        let own =
            sites.keys().chain(local.keys()).filter_map(|&callee| Some((callee, &*image.symbol_at(callee)?.name)));
        let named = image.imports().chain(own).filter(|(_, name)| is_well_known(name));
        let mut known: HashSet<u64> = named.map(|(callee, _)| callee).collect();
        // A call of any function can be followed by `__builtin_unreachable`, so the other calls have a say.
        let looks_final = |(callee, sites): &(&u64, &Sites)| {
            let is_outvoted = sites.continued > sites.last * MOST_CONTINUED_PER_LAST
                || sites.continued > 0 && local.get(callee).is_some_and(|summary| summary.may_return);
            sites.last > 0 && !sites.surely_continued && !is_outvoted
        };
        let guessed: HashSet<u64> = sites.iter().filter(looks_final).map(|(callee, _)| *callee).collect();
        for _ in 0..MOST_ROUNDS {
            let has_no_way_out = |summary: &Summary| {
                !summary.may_return && summary.tail_callees.iter().all(|callee| known.contains(callee))
            };
            let more: Vec<u64> =
                local.iter().filter(|(_, summary)| has_no_way_out(summary)).map(|(at, _)| *at).collect();
            known.extend(more);
        }
        Self { known, guessed }
    }

    pub fn is_known(&self, callee: u64) -> bool {
        self.known.contains(&callee)
    }

    pub fn is_guess(&self, callee: u64) -> bool {
        self.guessed.contains(&callee) && !self.known.contains(&callee)
    }

    /// The positions of the calls that do not return. A guess never cuts off code that has no other way in.
    pub fn dead_ends(
        &self,
        code: &[Instruction],
        callees: &HashMap<usize, Option<u64>>,
        cases: &HashMap<usize, Vec<usize>>,
    ) -> HashSet<usize> {
        let targets = LazyCell::new(|| {
            let cases = cases.values().flatten().map(|&position| code[position].address);
            code.iter().filter_map(|instruction| instruction.target).chain(cases).collect::<HashSet<u64>>()
        });
        let is_dead_end = |&(&position, callee): &(&usize, &Option<u64>)| {
            let next = || code[position + 1..].iter().find(|next| !next.is_padding());
            let has_other_way = || next().is_some_and(|next| targets.contains(&next.address));
            is_last_call(code, position)
                || callee.is_some_and(|it| self.known.contains(&it) || self.guessed.contains(&it) && has_other_way())
        };
        callees.iter().filter(is_dead_end).map(|(position, _)| *position).collect()
    }
}

/// Whether this is a call after which there is no more code, or only a trap.
pub fn is_last_call(code: &[Instruction], position: usize) -> bool {
    if code[position].flow != Flow::Call {
        return false;
    }
    let mut end = code[position].end();
    for next in &code[position + 1..] {
        if next.address != end || !next.is_padding() {
            return next.address != end || next.flow == Flow::Trap;
        }
        end = next.end();
    }
    true
}

fn summarize(image: &Image, parts: &[Range<u64>]) -> Summary {
    let code = decode::decode(image, parts);
    let targets: HashSet<u64> = code.iter().filter(|it| it.flow != Flow::Call).filter_map(|it| it.target).collect();
    // Hand-written code can run on into the next symbol.
    let runs_on =
        code.iter().rfind(|it| !it.is_padding()).is_none_or(|last| matches!(last.flow, Flow::Next | Flow::Branch));
    let mut summary = Summary { may_return: runs_on, ..Summary::default() };
    for (position, instruction) in code.iter().enumerate().filter(|(_, it)| it.flow != Flow::Next) {
        match (instruction.flow, plain_target(instruction, image)) {
            (Flow::Return, _) | (Flow::Jump, None) => summary.may_return = true,
            (Flow::Jump | Flow::Branch, Some(target)) if is_outside(&code, image, target) => {
                summary.tail_callees.push(through_stub(image, target));
            }
            (Flow::Call, Some(target)) => {
                let sites = summary.sites.entry(through_stub(image, target)).or_default();
                let mut after = code[position + 1..].iter().take_while(|it| !targets.contains(&it.address)).peekable();
                if is_last_call(&code, position) {
                    // The trap may be the source's own, after a call that returns.
                    sites.last += usize::from(after.peek().is_none_or(|next| next.flow != Flow::Trap));
                } else if let Some(next) = after.peek().filter(|next| !next.is_padding()) {
                    sites.continued += 1;
                    let tests_result = next.operation == Operation::Compare && next.reads.contains(0);
                    let next_flow = after.map(|it| it.flow).find(|flow| *flow != Flow::Next);
                    sites.surely_continued |= tests_result || next_flow == Some(Flow::Return);
                }
            }
            _ => {}
        }
    }
    summary
}

fn is_well_known(symbol: &str) -> bool {
    if let Ok(demangled) = rustc_demangle::try_demangle(symbol) {
        let name = format!("{demangled:#}");
        let name = name.split("::<").next().unwrap_or_default();
        return name.starts_with(RUST_PANICS) || RUST_NAMES.split(' ').any(|it| it == name);
    }
    // libstdc++'s `std::__throw_length_error` and its kin.
    let in_std = symbol.strip_prefix("_ZSt").map(|rest| rest.trim_start_matches(|first: char| first.is_ascii_digit()));
    in_std.is_some_and(|name| name.starts_with("__throw_"))
        || symbol.starts_with("__ubsan_handle_") && symbol.ends_with("_abort")
        || symbol.starts_with("__asan_report_") && !symbol.ends_with("_noabort")
        || C_NAMES.split(' ').any(|name| name == symbol)
}
