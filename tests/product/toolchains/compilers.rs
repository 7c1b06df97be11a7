//! Known remarks on known lines, from each compiler and format.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::CLANGS;
use crate::support::{Project, assert_has, find, site};

const RECORD: &str = "-O2 -fsave-optimization-record";

fn programs() -> Project {
    Project::copy_of(&["tests/fixtures/programs"])
}

#[track_caller]
fn assert_shapes(project: &Project, path: &str) {
    let findings = project.rows(&format!("list --findings --strict {path}"));
    find(&findings, json!({"file": "shapes.c", "line": 9, "verdict": "done", "callee": "twice"}));
    find(&findings, json!({"file": "shapes.c", "line": 8, "verdict": "done", "topic": "loop"}));
    find(&findings, json!({"file": "shapes.c", "line": 16, "verdict": "missed", "callee": "kept"}));
}

#[test]
#[ignore = "needs clang 14, 19 and 22"]
fn clang_for_linux_apple_and_windows() {
    for version in CLANGS {
        for target in ["x86_64-linux-gnu", "x86_64-pc-windows-msvc", "arm64-apple-macos"] {
            let project = programs();
            let compile = format!("clang-{version} --target={target} -c shapes.c {RECORD}");
            project.ok(&compile);
            assert_shapes(&project, ".");
            if target.contains("apple") || version == 22 {
                project.ok(&format!("{compile}=bitstream"));
                assert_eq!(project.rows("list --strict shapes.opt.bitstream"), project.rows("list shapes.opt.yaml"));
            }
            if target.contains("apple") && version < 22 {
                project.ok(&format!("{compile}=yaml-strtab"));
                assert_has(&project.run("optlens list shapes.opt.yaml-strtab").stderr, "rebuild with");
            }
        }
    }
}

#[test]
#[ignore = "needs clang and lld 14, 19 and 22"]
fn link_time_optimization_inlines_across_units() {
    for (version, format) in CLANGS.map(|version| (version, "yaml")).into_iter().chain([(22, "bitstream")]) {
        for mode in ["full", "thin"] {
            let project = programs();
            let clang = format!("clang-{version} -flto={mode} {RECORD}={format}");
            project.ok(&format!("{clang} -c shapes.c outside.c"));
            project.ok(&format!("{clang} -fuse-ld=lld shapes.o outside.o -o app"));
            let callees = project.rows("inline --strict .");
            find(&callees, json!({"callee": "outside", "fully_inlined": true, "inlined": 2}));
            let code = project.ok("objdump -d app");
            let calls = code.lines().filter(|line| line.contains("call") && line.ends_with("<kept>")).count();
            find(&callees, json!({"callee": "kept", "not_inlined": calls}));
        }
    }
}

#[test]
#[ignore = "needs clang, lld and dsymutil 19 and 22"]
fn a_dsym_bundle_has_remarks_and_dwarf() {
    for version in [19, 22] {
        let project = programs();
        project
            .ok(&format!("clang-{version} --target=arm64-apple-macos11 -g -c shapes.c outside.c {RECORD}=bitstream"));
        project.ok(&format!("ld64.lld-{version} -arch arm64 -platform_version macos 11 11 -undefined dynamic_lookup shapes.o outside.o -o app"));
        project.ok(&format!("dsymutil-{version} app"));
        assert_shapes(&project, "app.dSYM");
        for binary in ["app", "app.dSYM"] {
            find(&project.rows(&format!("inline app.dSYM --binary {binary}")), json!({"callee": "twice", "copies": 1}));
        }
    }
}

#[test]
#[ignore = "needs gcc"]
fn gcc_with_its_chain_and_real_counts() {
    let project = programs();
    project.ok("gcc -O3 -c shapes.c -fsave-optimization-record");
    assert_shapes(&project, ".");
    project.ok("g++ -O3 -c calls.cc outside.c -fsave-optimization-record");
    assert!(project.rows("list .").iter().all(|row| row["hotness"].is_null()));
    let units = Project::copy_of(&["examples/signal"]);
    units.ok("optlens build -- g++ -O3 main.cc mix.cc curve.cc");
    find(&units.rows("list --findings --filter inline --function saturate a-mix.cc.opt-record.json.gz a-curve.cc.opt-record.json.gz"), json!({"callee": "_Z6softenf"}));
    project.ok("gcc -O2 -fprofile-generate hot.c -o hot");
    project.ok("./hot");
    project.ok(&format!("gcc {RECORD} -fprofile-use hot.c -o hot"));
    let remarks = project.rows("list --file hot.c --function often .");
    assert!(remarks.iter().any(|row| row["hotness"].as_u64() > Some(50_000)));
    assert!(remarks.iter().any(|row| row["message"].as_str().unwrap().ends_with("(in weigh, inlined into often)")));
}

#[test]
#[ignore = "needs clang 22 and flang 22"]
fn fortran_opencl_cuda_hip_objective_c_and_clang_cl() {
    let project = Project::copy_of(&["tests/fixtures/programs", "examples/opencl"]);
    let kernel = "__attribute__((device)) static int twice(int x) { return x + x; }\n__attribute__((global)) void run(int *p) { *p = twice(*p); }\n";
    project.write("k.cu", kernel).write("k.hip", kernel).write("out/.keep", "");
    project.write("m.m", "static int twice(int x) { return x + x; }\n@interface Pane\n@end\n@implementation Pane\n- (int)size:(int)x { return twice(x); }\n@end\n");
    project.write(
        "sub/w.cc",
        "namespace ns { static int twice(int x) { return x + x; }\nint run(int x) { return twice(x); } }\n",
    );
    for (compile, file, line, function) in [
        ("flang-22 shapes.f90", "shapes.f90", 12, "shapes::double_all"),
        (
            "clang-22 -x cl -cl-std=CL2.0 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib blur.cl",
            "blur.cl",
            10,
            "blur",
        ),
        ("clang-22 --cuda-device-only -nocudainc -nocudalib -S k.cu", "k.cu", 2, "run(int*)"),
        ("clang-22 --cuda-device-only --offload-arch=gfx90a -nogpuinc -nogpulib -S k.hip", "k.hip", 2, "run(int*)"),
        ("clang-22 --target=arm64-apple-macos m.m", "m.m", 5, "-[Pane size:]"),
        ("clang-22 --target=x86_64-pc-windows-msvc sub/w.cc", "sub/w.cc", 2, "ns::run(int)"),
    ] {
        project.ok(&format!("{compile} -c {RECORD} -foptimization-record-file=out/a.opt.yaml"));
        find(
            &project.rows("list out"),
            json!({"name": "Inlined", "file": file, "line": line, "function_name": function}),
        );
        project.ok("optlens --strict out");
        site::checked(&project.path("html"));
        assert_has(&project.read(&format!("html/{}.html", file.replace('/', "_"))), "class=k>");
    }
    project.ok("optlens build -- clang-cl-22 /O2 /c sub/w.cc");
    assert_has(&project.read("html/sub_w.cc.html"), "ns::run(int)");
}

#[test]
#[ignore = "runs rustc with unstable flags"]
fn a_rust_loop_stands_in_its_own_function_and_names_its_bounds_check() {
    let project = Project::new();
    let gather = "#[inline(never)]\npub fn gather(o: &mut [u32], a: &[u32], n: usize) {\n    for i in 0..n {\n        o[i] = a[i / 2];\n    }\n}\n";
    let triple = "#[inline(never)]\npub fn triple(a: &mut [u32]) {\n    // optlens: vectorized\n    for x in a {\n        *x *= 3;\n    }\n}\n";
    project.write("lib.rs", [gather, triple].concat());
    assert_has(
        &project.ok("optlens build -- rustc -O --crate-type=lib lib.rs"),
        "a bounds check at lib.rs:4 may end it early",
    );
    assert_eq!(project.ok("optlens check .optlens"), "1 of 1 expectations hold\n");
}

#[test]
#[ignore = "runs rustc with unstable flags"]
fn rustc_with_both_manglings() {
    for mangling in ["legacy", "v0"] {
        let project = programs();
        project.ok(&format!("optlens build -- rustc -O --crate-type=lib -Zunstable-options -Csymbol-mangling-version={mangling} shapes.rs"));
        find(
            &project.rows("list --findings .optlens"),
            json!({"file": "shapes.rs", "line": 7, "callee_name": "shapes::kept"}),
        );
    }
}

#[test]
#[ignore = "needs lld and dsymutil 22"]
fn cargo_leaves_a_dsym_for_macos() {
    // Rust's library for macOS is not at hand, so the crate does without.
    let code = "#![feature(no_core, lang_items)]\n#![no_core]\n\
        #[lang = \"pointee_sized\"] trait PointeeSized {}\n#[lang = \"meta_sized\"] trait MetaSized: PointeeSized {}\n\
        #[lang = \"sized\"] trait Sized: MetaSized {}\n#[lang = \"copy\"] trait Copy {}\n\
        extern \"C\" { fn more() -> bool; }\n#[no_mangle]\npub unsafe extern \"C\" fn drain() { while more() {} }\n";
    let manifest = "[package]\nname = \"k\"\nedition = \"2021\"\n[lib]\ncrate-type = [\"cdylib\"]\n\
        [profile.release]\ndebug = true\npanic = \"abort\"\n";
    let flags = "-Clinker=ld64.lld-22 -Clinker-flavor=ld64.lld -Clink-arg=-undefined -Clink-arg=dynamic_lookup";
    let project = Project::new();
    project.write("Cargo.toml", manifest).write("src/lib.rs", code);
    project.ok(&format!(
        "sh -c 'PATH=/usr/lib/llvm-22/bin:$PATH RUSTC_BOOTSTRAP=1 RUSTFLAGS=\"{flags}\" \
         \"$OPTLENS\" build -- cargo build --release --target aarch64-apple-darwin'"
    ));
    find(&project.rows("list --findings"), json!({"topic": "loop", "line": 9, "evidence": "code"}));
}

#[test]
#[ignore = "needs clang 22"]
fn the_compiler_tells_which_headers_are_the_systems() {
    let project = Project::new();
    let header = "static inline void twice(int *v, int n) {\n  for (int i = 0; i < n; i++) v[i] *= 2;\n}\n";
    project.write("kit/usr/include/kit.h", header).write("own/own.h", header.replace("twice", "again"));
    let uses = "#include <kit.h>\n#include <own.h>\nvoid f(int *v, int n) { twice(v, n); }\nvoid g(int *v, int n) { again(v, n); }";
    project.write("a.c", uses).ok("optlens build -- clang-22 -O2 --sysroot=kit -isystem own -c a.c");
    project.ok("optlens save -o saved.optlens");
    std::fs::remove_dir_all(project.path("kit")).unwrap();
    let saved = project.rows("list --findings --topic loop saved.optlens");
    find(&saved, json!({"file": "a.c", "line": 3}));
    find(&saved, json!({"file": "own/own.h", "line": 2}));
}

#[test]
#[ignore = "needs GCC"]
fn a_standard_library_in_any_folder_is_known_by_its_headers() {
    let project = Project::new();
    let code =
        "#include <vector>\nvoid f(std::vector<int> &v, int n) {\n  for (int i = 0; i < n; i++) v.push_back(i);\n}\n";
    project.write("app/a.cc", code).ok("cp -r /usr/include/c++/12 elsewhere");
    project.ok("env -C app g++-12 -isystem ../elsewhere -O3 -g1 -fsave-optimization-record -c a.cc");
    let rows = project.ok("sh -c 'cd app && \"$OPTLENS\" list --no-external --format jsonl .'");
    let files: BTreeSet<String> = rows
        .lines()
        .filter_map(|row| Some(serde_json::from_str::<Value>(row).ok()?["file"].as_str()?.to_owned()))
        .collect();
    assert_eq!(files, ["a.cc".to_owned()].into());
}

#[test]
#[ignore = "needs clang 13 and 14"]
fn an_old_clang_on_the_path_does_not_oust_a_newer_ones_configuration() {
    let project = programs();
    project.write("own.cfg", "-O2\n").write("Makefile", "all:\n\t$(CC) --config ./own.cfg -c shapes.c\n");
    project.ok("optlens build -- make CC=clang-14");
    assert_shapes(&project, ".");
}

#[test]
#[ignore = "needs gfortran"]
fn a_procedure_is_one_function_in_messages_in_code_and_from_other_files() {
    let module = |name: &str| {
        format!(
            "module {name}\ncontains\nsubroutine step(v)\ninteger :: v(900)\nv = v * 3\nend subroutine\n\
                 subroutine {name}_only(v)\ninteger :: v(900)\ncall outside(v)\nv = v + 1\nend subroutine\nend module\n"
        )
    };
    let project = Project::new();
    project.write("m.f90", module("left") + &module("right"));
    project.write(
        "use.f90",
        "subroutine run(v)\nuse left\ninteger :: v(900), i\ndo i = 1, 9\ncall left_only(v)\nend do\nend subroutine\n",
    );
    project.ok("optlens build -- gfortran -O3 -c m.f90 use.f90");
    let names = project.rows("list").into_iter().map(|row| row["function_name"].clone()).collect::<Vec<_>>();
    assert!(["left::step", "right::step"].iter().all(|name| names.contains(&json!(name))), "{names:?}");
    assert!(!names.contains(&json!("left_only")), "{names:?}");
    let calls = project.rows("list --findings --topic inline");
    find(
        &calls,
        json!({"file": "use.f90", "callee_name": "left::left_only", "reason": "other-unit", "evidence": "code"}),
    );
}

#[test]
#[ignore = "needs flang 22"]
fn flangs_sources_are_found_though_its_records_lack_their_folders() {
    let sum =
        "real function total(v, n)\nreal :: v(n)\ntotal = 0\ndo i = 1, n\ntotal = total + v(i)\nend do\nend function\n";
    let project = Project::new();
    project.write("lib/part.f90", format!("module sums\ncontains\n{sum}end module\n"));
    project.write("app/part.f90", "subroutine show(v)\nuse sums\nreal :: v(90)\nv(1) = total(v, 90)\nend subroutine\n");
    for name in ["lib", "app"] {
        project.ok(&format!("flang-22 -g1 {RECORD} -c {name}/part.f90 -o {name}.o"));
    }
    let rows = project.rows("list --findings .");
    find(&rows, json!({"file": "lib/part.f90", "line": 6, "reason": "float-order"}));
    find(&rows, json!({"file": "app/part.f90", "callee_name": "sums::total"}));
    assert_eq!(project.exits(0, "optlens .").stderr, "");

    project.ok("optlens build -- flang-22 -O2 -c lib/part.f90");
    find(&project.rows("try"), json!({"file": "lib/part.f90", "outcome": "mends"}));
}

#[test]
#[ignore = "runs Cargo"]
fn symbols_are_those_of_the_users_own_build_whatever_an_earlier_build_allowed() {
    let project = Project::new();
    project.write("Cargo.toml", "[package]\nname = \"k\"\nedition = \"2021\"\n");
    for (number, variable) in ["RUSTC_BOOTSTRAP=1", "", "RUSTC_BOOTSTRAP=1"].into_iter().enumerate() {
        project.write("src/main.rs", format!("fn main() {{ println!(\"{number}\"); }}\n"));
        project.ok(&format!("sh -c '{variable} cargo build --release --target-dir own'"));
        project.ok(&format!("sh -c '{variable} \"$OPTLENS\" build -- cargo build --release'"));
        let [own, ours] = ["own", ".optlens/target"].map(|folder| {
            let program = std::fs::read(project.path(&format!("{folder}/release/k"))).unwrap();
            memchr::memmem::find(&program, b"_ZN1k4main").is_some()
        });
        assert_eq!(ours, own, "with `{variable}`");
    }
}
