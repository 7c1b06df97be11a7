//! `tests/fixtures/code` has one C file, built by several compilers for several targets.

use std::fs;
use std::path::{Path, PathBuf};

use super::*;

const BUILDS: [&str; 10] = [
    "clang-x86.o",
    "clang-arm.o",
    "mach-x86.o",
    "mach-arm.o",
    "gcc-x86.o",
    "gcc-arm.o",
    "linked-x86.so",
    "linked-arm.so",
    "split.o",
    "packaged.o",
];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/code").join(name)
}

fn open(name: &str) -> Module {
    Module::open(&fixture(name)).unwrap().remove(0)
}

fn function<'a>(module: &'a Module, symbol: &str) -> &'a MachineFunction {
    module.functions.iter().find(|function| function.symbol == symbol).unwrap()
}

fn line_of(text: &str) -> u32 {
    fs::read_to_string(fixture("loops.c")).unwrap().lines().position(|line| line.contains(text)).unwrap() as u32 + 1
}

fn claims(found: &MachineLoop) -> String {
    let facts = &found.facts;
    let carries = |kind: CarriedKind| facts.carried.iter().any(|it| it.kind == kind && !it.is_packed);
    let accesses = |fits: fn(&Access) -> bool| facts.accesses.iter().any(fits);
    let has = |wanted: Costly| facts.costly.iter().any(|(costly, _)| *costly == wanted);
    let named = [
        ("sum", facts.carried.iter().any(|it| it.kind == CarriedKind::Sum && it.is_float)),
        ("min-max", carries(CarriedKind::Extreme)),
        ("recurrence", carries(CarriedKind::Recurrence)),
        ("chase", carries(CarriedKind::Link)),
        ("indirect-store", accesses(|it| it.stores && it.stride == Stride::Loaded)),
        ("indirect-load", accesses(|it| it.loads && it.stride == Stride::Loaded)),
        ("division", has(Costly::Division) || has(Costly::DivisionByFixed)),
        ("atomic", has(Costly::Atomic)),
        ("under-branch", facts.float_under_branch.is_some()),
        ("switch", facts.switch.is_some()),
        ("narrow", accesses(|it| it.has_narrow_index)),
    ];
    named.iter().filter(|(_, holds)| *holds).map(|(name, _)| *name).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_programs_code_without_line_tables_is_decoded_only_where_it_is_asked_for() {
    let mut module = open("mixed.so");
    let decoded = |module: &Module| -> Vec<String> {
        module.functions.iter().filter(|it| it.instruction_count > 0).map(|it| it.symbol.clone()).collect()
    };
    assert_eq!(decoded(&module), ["checked"]);
    assert!(!function(&module, "checked").calls[0].returns, "only the code of `fail` shows that it never returns");

    module.decode_at([function(&module, "total").parts[0].start + 1].into_iter());
    assert_eq!(decoded(&module), ["checked", "total"]);
    assert_eq!(function(&module, "total").loops.len(), 1);
}

#[test]
fn only_packed_loops_are_vector() {
    for build in BUILDS {
        let module = open(build);
        let bits = if build == "clang-x86.o" { 256 } else { 128 };
        for function in &module.functions {
            let widest = function.loops.iter().filter_map(|found| found.vector_bits).max();
            let expected = ["scale", "fill"].contains(&function.symbol.as_str()).then_some(bits);
            assert_eq!(widest, expected, "{build} {}", function.symbol);
        }
        assert_eq!(function(&module, "scale").loops[0].stride_bytes, Some(u64::from(bits) / 8), "{build}");
    }
}

#[test]
fn loops_have_their_facts_and_no_others() {
    let expected = [
        ("scale", ""),
        ("sum", "sum"),
        ("largest", "min-max"),
        ("prefix", "recurrence"),
        ("horner", "recurrence"),
        ("hash", "recurrence"),
        ("total", "chase"),
        ("histogram", "indirect-store indirect-load"),
        ("scatter", "indirect-store"),
        ("roots", "under-branch"),
        ("divide", "division"),
        ("sines", ""),
        ("wrapping", "narrow"),
        ("dispatch", "recurrence switch"),
    ];
    for build in BUILDS {
        let module = open(build);
        for (symbol, expected) in expected {
            assert_eq!(claims(&function(&module, symbol).loops[0]), expected, "{build} {symbol}");
        }
        // AArch64 code may call a helper in place of the instruction.
        let count = function(&module, "count");
        assert_eq!(claims(&count.loops[0]), if count.calls.is_empty() { "atomic" } else { "" }, "{build}");
    }
}

#[test]
fn exits_tell_counts_from_failures_and_reloaded_bounds() {
    for build in BUILDS {
        let module = open(build);
        let exits = |symbol| {
            let exits = function(&module, symbol).loops[0].exits.iter();
            let mut kinds: Vec<_> =
                exits.map(|it| [it.test.is_count(), it.leads_to_failure, it.test == Test::CountToReloaded]).collect();
            kinds.sort_unstable();
            kinds
        };
        assert_eq!(exits("checked"), [[false, true, false], [true, false, false]], "{build}");
        assert_eq!(exits("bump"), [[false, false, true]], "{build}");
        assert_eq!(exits("hash"), [[false; 3]], "{build}");
        assert_eq!(function(&module, "bump").loops[0].invariant_loads.len(), 1, "{build}");
    }
}

#[test]
fn loops_nest_follow_each_other_and_hold_their_cases() {
    for build in BUILDS {
        let module = open(build);
        let nested = function(&module, "nested");
        assert_eq!(nested.loops.iter().map(|found| found.parent).collect::<Vec<_>>(), [None, Some(0)], "{build}");
        assert_eq!(nested.loop_at(nested.calls[0].address), Some(1), "{build}");
        let dispatch = function(&module, "dispatch");
        assert_eq!(dispatch.calls.len(), 12, "{build}");
        assert!(dispatch.calls.iter().all(|call| dispatch.loop_at(call.address) == Some(0)), "{build}");
        let tangled = function(&module, "tangled");
        assert!(!tangled.loops.is_empty() && tangled.unread.is_none(), "{build}");
    }
    let module = open("clang-x86.o");
    let [main, remainder] = &function(&module, "scale").loops[..] else { panic!() };
    assert_eq!((&main.reaches[..], &remainder.reaches[..]), (&[1][..], &[][..]));
}

#[test]
fn calls_have_names_and_guards() {
    for build in BUILDS {
        let module = open(build);
        let mut calls: Vec<_> = function(&module, "refuse").calls.iter().collect();
        calls.sort_by_key(|call| call.callee.clone());
        let calls: Vec<_> = calls.iter().map(|it| (it.callee.as_deref(), it.returns, it.guards.len())).collect();
        assert_eq!(calls, [(Some("give_up"), false, 1), (Some("work"), true, 1)], "{build}");
        let [call] = &function(&module, "through").calls[..] else { panic!("{build}") };
        assert!(call.callee.is_none(), "{build}");
        assert_eq!(function(&module, "trapping").traps.len(), 1, "{build}");
    }
}

#[test]
fn a_cold_part_belongs_to_its_function() {
    for build in ["gcc-x86.o", "linked-x86.so"] {
        let module = open(build);
        let checked = function(&module, "checked");
        assert_eq!(module.function_at(checked.parts[1].start), module.function_at(checked.parts[0].start));
        assert_eq!(module.debug.location_at(checked.parts[1].start).line, line_of("report(i)"));
    }
}

#[test]
fn rust_bounds_checks_are_calls_with_a_guard_in_the_loop() {
    let module = open("checks.o");
    let gather = function(&module, "gather");
    assert_eq!(gather.calls.len(), 2);
    for call in &gather.calls {
        assert!(call.callee.as_deref().unwrap().contains("panic_bounds_check"));
        assert_eq!(module.debug.stack_at(call.guards[0]).frames()[0].location.line, 6);
        assert_eq!(gather.loop_at(call.guards[0]), Some(0));
    }
    assert_eq!(module.debug.language_at(gather.parts[0].start), Some(SourceLanguage::Rust));
}

#[test]
fn stacks_lead_through_inlined_functions() {
    // GCC for AArch64 fuses the inlined multiplication into its caller's addition.
    for build in BUILDS.into_iter().filter(|build| !["gcc-arm.o", "linked-arm.so"].contains(build)) {
        let module = open(build);
        let (debug, main) = (&module.debug, &function(&module, "scale").loops[0]);
        let stack = main.work.iter().map(|address| debug.stack_at(*address)).find(|stack| stack.frames().len() == 2);
        let stack = stack.unwrap_or_else(|| panic!("{build}"));
        let named =
            |frame: &crate::model::Frame| (&*debug.origins[frame.function.unwrap().index()].name, frame.location.line);
        let frames: Vec<_> = stack.frames().iter().map(named).collect();
        assert_eq!(frames, [("scale", line_of("twice(in[i])")), ("twice", line_of("float twice"))], "{build}");
        assert_eq!(debug.files[stack.innermost().file.index()], "./loops.c", "{build}");
        assert!(
            ["clang", "GNU C"].iter().any(|name| debug.producer_at(main.ranges[0].start).contains(name)),
            "{build}"
        );
        assert!(debug.missing_split_files.is_empty(), "{build}");
    }
}

#[test]
fn a_missing_split_file_is_named() {
    let modules = Module::from_bytes(&fs::read(fixture("split.o")).unwrap()).unwrap();
    assert_eq!(modules[0].debug.missing_split_files, ["split.dwo"]);
}

#[test]
fn listings_leave_callees_to_the_caller() {
    let text = |build| {
        let module = open(build);
        let listing = module.listing(function(&module, "sines"));
        assert!(listing.iter().any(|instruction| instruction.jump.is_some()));
        listing.iter().find(|instruction| instruction.callee == Some("sinf")).unwrap().text.clone()
    };
    assert_eq!(["gcc-x86.o", "gcc-arm.o"].map(text), ["call", "bl"]);
}

#[test]
fn an_archive_gives_its_objects() {
    let mut archive = b"!<arch>\n".to_vec();
    for (name, file) in [("lib.rmeta/", "checks.o"), ("a.o/", "gcc-x86.o"), ("notes/", "loops.c"), ("b.o/", "checks.o")]
    {
        let bytes = fs::read(fixture(file)).unwrap();
        archive.extend(format!("{name:<16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n", 0, 0, 0, 644, bytes.len()).bytes());
        archive.extend(bytes);
        archive.resize(archive.len().next_multiple_of(2), b'\n');
    }
    assert_eq!(Module::from_bytes(&archive).unwrap().len(), 2);
}

#[test]
fn unusable_files_say_why() {
    assert_eq!(Module::from_bytes(b"BC\xc0\xde\x35\x14").err(), Some(Unusable::Bitcode));
    assert_eq!(Module::open(&fixture("loops.c")).err(), Some(Unusable::NotCode));
    assert_eq!(Module::open(&fixture("split.dwo")).err(), Some(Unusable::NoFunctions));
    let mixed = Module::open_with_debug_file(&fixture("linked-x86.so"), &fixture("linked-arm.so"));
    assert_eq!(mixed.err(), Some(Unusable::OtherBuild));
}

#[test]
fn damaged_files_never_panic() {
    let mut state = 0x9e37_79b9_7f4a_7c15_u64;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % below
    };
    for build in BUILDS {
        let whole = fs::read(fixture(build)).unwrap();
        for round in 0..40 {
            let mut bytes = whole.clone();
            for _ in 0..=random(8) {
                let start = random(bytes.len() - 8);
                bytes[start..start + 1 + random(8)].fill([0, 0xff, random(256) as u8][round % 3]);
            }
            if round % 10 == 0 {
                bytes.truncate(random(whole.len()));
            }
            for module in Module::from_bytes(&bytes).into_iter().flatten() {
                for instruction in module.functions.iter().flat_map(|it| module.listing(it)) {
                    module.debug.stack_at(instruction.address);
                }
            }
        }
    }
}
