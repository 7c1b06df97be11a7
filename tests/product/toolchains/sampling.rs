//! Fresh recordings and binaries.

use std::collections::BTreeMap;

use serde_json::json;

use crate::profile::assert_hot_loop_leads;
use crate::support::{Project, assert_has, find};

const FRAMES: &str = "-O2 -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer -fsave-optimization-record";

#[test]
#[ignore = "needs clang 22 and perf"]
fn perf_on_a_program_a_shared_library_and_a_separate_debug_file() {
    for steps in [
        "clang-22 $F -gdwarf-4 -no-pie hot.c -o hot",
        "clang-22 $F -gline-tables-only -shared -fPIC -fno-semantic-interposition hot.c -o libhot.so && clang-22 ./libhot.so -o hot",
        "clang-22 $F -gdwarf-5 -gz hot.c -o hot && objcopy --only-keep-debug hot hot.dbg && objcopy -S --add-gnu-debuglink=hot.dbg hot",
    ] {
        let project = Project::copy_of(&["tests/fixtures/programs"]);
        project.ok(&format!("env F='{FRAMES}' sh -c '{steps}'"));
        project.ok("perf record -q -e cpu-clock -F 2000 -g --no-buildid-cache -o perf.data ./hot");
        assert_hot_loop_leads(&project, "hot.opt.yaml --profile perf.data");
    }
}

#[test]
#[ignore = "needs clang 22, perf and the C library's debug file, which comes with Valgrind"]
fn a_function_named_like_one_of_the_c_library_does_not_make_that_library_the_projects() {
    let project = Project::copy_of(&["tests/fixtures/programs"]);
    // The clock gives each half the same time, since the speed of `memset` differs much between processors.
    project.write(
        "fill.c",
        "#include <string.h>\n\
         #include <time.h>\n\
         char bytes[1 << 20]; volatile int length = sizeof bytes, sum;\n\
         __attribute__((noinline)) static void error(int n) { for (int i = 0; i < n; i++) sum += bytes[i]; }\n\
         int main(void) {\n\
           while (clock() < CLOCKS_PER_SEC / 5) memset(bytes, sum, length);\n\
           while (clock() < CLOCKS_PER_SEC / 5 * 2) error(length);\n\
         }\n",
    );
    project.ok(&format!("clang-22 {FRAMES} -fno-unroll-loops -gline-tables-only fill.c -o fill"));
    project.ok("perf record -q -e cpu-clock -F 2000 --no-buildid-cache -o perf.data ./fill");
    let rows = project.rows("list --findings --strict --topic loop --profile perf.data .");
    let row = find(&rows, json!({"functions": ["error"], "line": 4, "evidence": "code"}));
    assert!(row["hotness"].as_u64() > Some(0), "{row:#}");
    assert!(rows.iter().all(|row| row["file"] == "fill.c"), "{rows:#?}");
}

#[test]
#[ignore = "needs clang 22 and llvm-dwarfdump"]
fn copies_add_up_to_what_dwarfdump_counts() {
    for flags in ["-g", "-gline-tables-only", "-g -flto -fuse-ld=lld"] {
        let project = Project::copy_of(&["tests/fixtures/programs"]);
        project.ok(&format!("clang++-22 {FRAMES} {flags} calls.cc -x c outside.c -o app"));
        let statistics: serde_json::Value =
            serde_json::from_str(&project.ok("llvm-dwarfdump-22 --statistics app")).unwrap();
        let callees = project.rows("inline --all . --binary app");
        assert_eq!(
            json!(callees.iter().map(|row| row["copies"].as_u64().unwrap()).sum::<u64>()),
            statistics["#inlined functions"],
            "{flags}"
        );
        let push = find(&callees, json!({"callee_name": "Stack<int>::push(int)"}));
        assert!(push["inlined_bytes"].as_u64() > push["own_inlined_bytes"].as_u64(), "{push}");
        project.ok("strip app");
        assert_has(&project.exits(2, "optlens inline . --binary app").stderr, "app: it has no line tables");
    }
}

/// Each function's share in percent, from lines that have a percentage and end in its name.
fn shares(report: &str) -> BTreeMap<String, f64> {
    let row = regex::Regex::new(r"(?m)([\d.]+)%.*[ :](\w+)( \[.*\])?\s*$").unwrap();
    row.captures_iter(report).map(|found| (found[2].to_owned(), found[1].parse().unwrap())).collect()
}

#[track_caller]
fn assert_same_shares(project: &Project, profile: &str, report: &str, functions: [&str; 2]) {
    let ours = shares(&project.ok(&format!("optlens stats --strict --profile {profile} .")));
    let theirs = shares(&project.ok(report));
    for function in functions {
        assert!((ours[function] - theirs[function]).abs() < 0.06, "{function}: {ours:?} and {theirs:?}");
    }
}

#[test]
#[ignore = "needs clang 22 and perf"]
fn shares_are_those_of_perf_report() {
    let project = Project::copy_of(&["tests/fixtures/programs"]);
    project.ok(&format!("clang-22 {FRAMES} -g faults.c -o faults"));
    for options in ["-e cpu-clock", "-e page-faults -F 4000", "-e cpu-clock --threads", "-e cpu-clock --threads -z"] {
        project.ok("rm -rf perf.data");
        project.ok(&format!("perf record -q --no-buildid-cache {options} -o perf.data ./faults"));
        assert_same_shares(&project, "perf.data", "perf report -q --stdio --sort sym", ["burst", "trickle"]);
    }
}

#[test]
#[ignore = "needs gcc and valgrind"]
fn shares_are_those_of_callgrind_annotate() {
    let project = Project::copy_of(&["tests/fixtures/programs"]);
    project.edit("hot.c", "60000", "600");
    project.ok(&format!("gcc {FRAMES} -g hot.c -o hot"));
    for options in ["", "--dump-instr=yes --collect-jumps=yes", "--cache-sim=yes --compress-strings=no"] {
        project.ok(&format!("valgrind -q --tool=callgrind {options} --callgrind-out-file=counts ./hot"));
        assert_same_shares(&project, "counts", "callgrind_annotate --auto=no --show=Ir counts", ["often", "seldom"]);
    }
}

#[test]
#[ignore = "needs clang 22 and perf"]
fn split_dwarf_keeps_its_heat_and_a_rebuild_without_a_build_id_is_refused() {
    let project = Project::copy_of(&["tests/fixtures/programs"]);
    let build = || {
        project.ok(&format!("clang-22 {FRAMES} -g -gsplit-dwarf -c hot.c"));
        project.ok("clang-22 -Wl,--build-id=none hot.o -o hot");
    };
    build();
    project.ok("perf record -q -e cpu-clock --no-buildid-cache -o perf.data ./hot");
    let remarks = project.rows("list --strict --profile perf.data .");
    assert!(find(&remarks, json!({"name": "Inlined", "function": "often"}))["hotness"].as_u64() > Some(100));

    project.edit("hot.c", "float values[", "int idle(int a, int b) { return a / b + b % a; }\nfloat values[");
    build();
    assert_has(&project.exits(2, "optlens stats --profile perf.data .").stderr, "it is newer than the profile");
    project.ok("touch perf.data");
    assert_has(&project.exits(2, "optlens stats --profile perf.data .").stderr, "do not fit its instructions");
}
