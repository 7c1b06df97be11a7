//! Verdicts that only the machine code can give, and code that must not be trusted.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::support::{Project, assert_has, find, fits, text};

const COMPILERS: [&str; 2] = ["clang-22 -O2 -gline-tables-only", "gcc -O3 -g1"];

fn built(compiler: &str) -> Project {
    let project = Project::copy_of(&["tests/fixtures/verdicts"]);
    project.ok(&format!("{compiler} -fsave-optimization-record -c forms.c leaf.c table.c"));
    project
}

fn line_of(project: &Project, file: &str, name: &str) -> usize {
    project.read(file).lines().position(|line| line.ends_with(&format!("// {name}"))).unwrap() + 1
}

fn findings(project: &Project, flags: &str) -> Vec<Value> {
    let entries = project.rows(&format!("list --findings {flags}"));
    let repeats = entries.iter().flat_map(|entry| entry["repeats"].as_array().unwrap());
    entries.iter().chain(repeats).cloned().collect()
}

#[test]
#[ignore = "needs clang 22 and GCC"]
fn each_loop_has_the_form_of_its_code_on_its_first_line() {
    for compiler in COMPILERS {
        let project = built(compiler);
        let rows = findings(&project, "--strict .");
        for (name, form, verdict) in [
            ("first", "vector", "done"),
            ("second", "scalar", "missed"),
            ("memset", "call", "done"),
            ("unrolled", "gone", "missed"),
            ("ordered", "scalar", "missed"),
            ("lanes", "vector", "done"),
            ("search", "scalar", "missed"),
        ] {
            let row = find(&rows, json!({"topic": "loop", "line": line_of(&project, "forms.c", name)}));
            let bits = (form == "vector").then_some(128);
            let wanted = json!({"form": form, "verdict": verdict, "evidence": "code", "vector_bits": bits});
            assert!(fits(row, &wanted), "{compiler}: {name}: {row:#}");
        }
    }
}

#[test]
#[ignore = "needs clang 22"]
fn a_loop_that_shares_its_first_block_with_the_loop_around_it_is_not_gone() {
    let project = built(COMPILERS[0]);
    let line = line_of(&project, "forms.c", "inner");
    find(&findings(&project, "."), json!({"topic": "loop", "line": line, "form": "scalar"}));
}

#[test]
#[ignore = "needs clang 22"]
fn a_do_loop_that_the_register_allocator_names_by_its_first_test_is_one_finding_on_its_keyword() {
    let project = built(COMPILERS[0]);
    let (keyword, test) = (line_of(&project, "forms.c", "links"), line_of(&project, "forms.c", "test"));
    // clang writes this where the block before the loop has no line.
    let remark = format!(
        "--- !Missed\nPass: regalloc\nName: LoopSpillReloadCopies\n\
         DebugLoc: {{ File: forms.c, Line: {test}, Column: 22 }}\nFunction: drop\n...\n"
    );
    project.write("forms.opt.yaml", project.read("forms.opt.yaml") + &remark);
    let loops = findings(&project, "--topic loop --function ^drop$ .");
    assert_eq!(loops.len(), 1, "{loops:#?}");
    find(&loops, json!({"line": keyword, "form": "scalar", "evidence": "code"}));
}

#[test]
#[ignore = "needs GCC"]
fn the_code_tells_where_a_function_is_that_the_records_only_name() {
    let callees = built(COMPILERS[1]).rows("inline .");
    find(&callees, json!({"callee": "leaf", "file": "leaf.c", "line": 1, "not_inlined": 1}));
}

#[test]
#[ignore = "needs GCC"]
fn a_loop_without_a_record_has_a_finding_and_remarks_are_counted_as_before() {
    let project = built("gcc -Os -g1");
    let line = line_of(&project, "forms.c", "first");
    find(&findings(&project, "."), json!({"topic": "loop", "line": line, "form": "scalar", "evidence": "code"}));
    assert_eq!(project.rows("list ."), project.rows("list --no-code ."));
    assert_eq!(project.rows("stats ."), project.rows("stats --no-code ."));
}

#[test]
#[ignore = "needs clang 22 and GCC"]
fn a_call_that_link_time_optimization_removed_does_not_remain() {
    for (compiler, linker) in COMPILERS.into_iter().zip(["-fuse-ld=lld", ""]) {
        let project = built(&format!("{compiler} -fPIC -fno-semantic-interposition -flto"));
        project.ok(&format!("{compiler} -flto {linker} -shared -Wl,-Bsymbolic forms.o leaf.o -o forms.so"));
        let call = |verdict: &str| json!({"topic": "inline", "callee": "leaf", "verdict": verdict});
        assert!(!findings(&project, "--no-code .").iter().any(|row| fits(row, &call("done"))), "{compiler}");
        find(&findings(&project, "--binary forms.so ."), call("done"));
    }
}

#[test]
#[ignore = "needs clang 22"]
fn code_that_does_not_belong_to_the_records_is_named_and_not_used() {
    for (remake, cause) in [
        ("clang-22 -O0 -gline-tables-only -c forms.c -o other.o", "it was built again"),
        ("clang-22 -O2 -gline-tables-only --target=riscv64 -c forms.c -o other.o", "only x86-64 and AArch64"),
        ("clang-22 -O2 -flto -c forms.c -o other.o", "built for LTO"),
        ("clang-22 -O2 -c forms.c -o other.o", "no line tables"),
        ("dd if=forms.o of=other.o bs=300 count=1", "damaged"),
    ] {
        let project = built(COMPILERS[0]);
        project.ok(remake);
        project.write("records/forms.opt.yaml", project.bytes("forms.opt.yaml"));
        let later = SystemTime::now() + Duration::from_secs(60);
        File::options().write(true).open(project.path("other.o")).unwrap().set_modified(later).unwrap();

        let flags = "records -s . --binary other.o";
        let warning = project.exits(0, &format!("optlens list --findings {flags}")).stderr;
        assert_has(&warning, "other.o: ");
        assert_has(&warning, cause);
        assert!(findings(&project, flags).iter().all(|row| row["evidence"] == "records"), "{remake}");
    }
}

#[test]
#[ignore = "needs GCC"]
fn an_object_that_was_slow_to_assemble_under_optlens_build_is_used() {
    let project = Project::copy_of(&["tests/fixtures/verdicts"]);
    project.ok("optlens build -- sh -c 'gcc -O3 -c forms.c && touch -d \"1 minute\" forms.o'");
    let line = line_of(&project, "forms.c", "first");
    find(&findings(&project, ""), json!({"topic": "loop", "line": line, "evidence": "code"}));
}

#[test]
#[ignore = "needs rustc"]
fn rust_loops_and_checks_stand_on_their_own_lines() {
    let project = Project::copy_of(&["tests/fixtures/verdicts"]);
    project.write("Cargo.toml", "[package]\nname = 'checked'\nedition = '2024'\n[lib]\npath = 'checked.rs'\n");
    project.ok("optlens build -- cargo build -q --release");
    let rows = findings(&project, "");
    for (name, mut wanted) in [
        ("gather", json!({"topic": "loop", "form": "scalar", "reason": "bounds-check"})),
        ("double", json!({"topic": "loop", "form": "vector"})),
        ("skip", json!({"topic": "loop", "form": "scalar"})),
        ("report", json!({"topic": "loop", "form": "scalar"})),
        ("bounds", json!({"topic": "checks", "check": "bounds", "in_loop": true})),
        ("range", json!({"topic": "checks", "check": "slice-range", "in_loop": false})),
    ] {
        wanted["line"] = line_of(&project, "checked.rs", name).into();
        wanted["evidence"] = "code".into();
        find(&rows, wanted);
    }
    let in_chunks = find(&rows, json!({"topic": "checks", "line": line_of(&project, "checked.rs", "pair")}));
    assert_has(text(&in_chunks["advice"]), "chunks_exact");
    assert!(rows.iter().all(|row| !row["callee"].to_string().contains("__rust_no_alloc_shim")));
}

#[test]
#[ignore = "needs clang 22 and GCC"]
fn a_call_of_vector_math_is_as_wide_as_its_argument() {
    let source = "#include <math.h>
        void unrolled(double *restrict a, const double *restrict b) { for (int i = 0; i < 16; i++) a[i] = sin(b[i]); }
        void looped(double *restrict a, const double *restrict b, int n) { for (int i = 0; i < n; i++) a[i] = sin(b[i]); }";
    for compiler in ["clang-22 -fveclib=libmvec", "clang-22 -fveclib=SVML", "gcc"] {
        for (processor, bits) in [("x86-64", 128), ("x86-64-v3", 256)] {
            let project = Project::new();
            project.write("a.c", source);
            project.ok(&format!("optlens build -- {compiler} -O3 -ffast-math -march={processor} -c a.c"));
            let rows = findings(&project, "--topic loop");
            for line in [2, 3] {
                assert_eq!(
                    find(&rows, json!({"line": line}))["vector_bits"],
                    bits,
                    "{compiler}, {processor}, line {line}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs GCC"]
fn a_simd_function_has_its_width_though_its_first_argument_is_no_vector() {
    let source = "#pragma omp declare simd uniform(k) notinbranch
        __attribute__((const)) double f(double k, double x);
        void unrolled(double *restrict a, double k) { for (int i = 0; i < 16; i++) a[i] = f(k, a[i]); }
        void looped(double *restrict a, double k, int n) { for (int i = 0; i < n; i++) a[i] = f(k, a[i]); }";
    let processors = [
        ("x86-64-v3", 256, &[3, 4][..]),
        ("x86-64-v4 -mprefer-vector-width=512", 512, &[3, 4]),
        ("sandybridge", 256, &[4]),
    ];
    for (processor, bits, lines) in processors {
        let project = Project::new();
        project.write("a.c", source);
        project.ok(&format!("optlens build -- gcc -O3 -fopenmp-simd -march={processor} -c a.c"));
        let rows = findings(&project, "--topic loop");
        for line in lines {
            assert_eq!(find(&rows, json!({"line": line}))["vector_bits"], bits, "{processor}, line {line}");
        }
    }
}
