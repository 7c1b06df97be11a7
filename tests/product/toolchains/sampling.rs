//! Fresh recordings and binaries.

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
        assert_has(&project.exits(2, "optlens inline . --binary app").stderr, "app: it has no DWARF");
    }
}
