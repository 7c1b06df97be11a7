//! `build` and `try` change nothing of the user's that the plain build would not.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{Duration, SystemTime};

use serde_json::json;

use super::build_loop::SCALE;
use crate::support::{Project, assert_has, files_in, find};

const SUM: &str = "float total(const float *v, int n) {
  float sum = 0;
  for (int i = 0; i < n; i++)
    sum += v[i];
  return sum;
}
";
const MODULE: &str = "module;
#include <assert.h>
export module m;
export inline void halve(int *v, int n) {
  for (int i = 0; i < n; i++) {
    assert(v[i] >= 0);
    v[i] >>= 1;
  }
}
export void all(int *v, int n) { halve(v, n); }
";
const IMPORTER: &str = "import m;\nint main(int n, char **) { int v[2] = {-n, n}; halve(v, n); }\n";
const FORTRAN: &str = "module sums
contains
  real function total(v, n)
    real v(n)
    total = 0
    do i = 1, n
      total = total + v(i)
    end do
  end function
end module
";

/// The content and the time of each file that is not optlens's own.
fn users_tree(project: &Project) -> BTreeMap<String, (Vec<u8>, SystemTime)> {
    let is_own = |name: &str| {
        name.starts_with(".optlens/")
            || name.starts_with("html/")
            || name.ends_with(".opt.yaml")
            || name.ends_with(".opt-record.json.gz")
    };
    let time = |name: &str| project.path(name).metadata().unwrap().modified().unwrap();
    let files = files_in(&project.path("")).into_iter().filter(|(name, _)| !is_own(name));
    files.map(|(name, bytes)| (name.clone(), (bytes, time(&name)))).collect()
}

/// The files that a command adds, changes or removes, and all that it prints.
fn changed_by(project: &Project, line: &str) -> (BTreeSet<String>, String) {
    let before = users_tree(project);
    let run = project.exits(0, line);
    let after = users_tree(project);
    let names = before.keys().chain(after.keys()).filter(|name| before.get(*name) != after.get(*name));
    (names.cloned().collect(), run.stdout + &run.stderr)
}

/// Builds with and without optlens, catches up and tries. No compile of optlens's may be refused.
fn assert_untouched(project: &Project, build: &str, sources: &[&str], flag: &str, side_outputs: &[&str]) {
    let edit = || {
        // File times come from a coarse clock, and make must see that the edit came later.
        std::thread::sleep(Duration::from_millis(50));
        sources.iter().for_each(|name| _ = project.write(name, project.read(name) + "\n"));
    };
    let recorded = format!("optlens build -- {build}");
    project.ok(build);
    edit();
    let (plain, _) = changed_by(project, build);
    for name in side_outputs {
        assert!(plain.iter().any(|changed| changed.contains(name)), "the build does not write {name}: {plain:?}");
    }
    edit();
    let (changed, _) = changed_by(project, &recorded);
    assert!(changed.is_subset(&plain), "{changed:?} beside {plain:?}");

    edit();
    project.ok(build);
    let (idle, _) = changed_by(project, build);
    let (changed, said) = changed_by(project, &recorded);
    assert!(changed.is_subset(&idle), "{changed:?} beside {idle:?}");
    assert!(!said.contains("only a rebuild"), "{said}");

    for trial in ["optlens try --all".to_owned(), format!("optlens try -- {flag}")] {
        let (changed, said) = changed_by(project, &trial);
        assert_eq!(changed, BTreeSet::new(), "{trial}");
        assert!(said.contains("mends") || said.contains("the code of"), "{said}");
        assert!(!["stopped from", "left out", "nothing was tried"].iter().any(|word| said.contains(word)), "{said}");
    }
}

#[test]
#[ignore = "needs make, GCC and gfortran"]
fn gcc_under_make_with_modules_a_precompiled_header_and_side_outputs() {
    let project = Project::new();
    let makefile = "all: m.o main.o k.o sums.o\nmain.o: m.o\nk.o: pch.h.gch\n\
        pch.h.gch: pch.h\n\tgcc -O3 -g -x c-header $< -o $@\n\
        k.o: k.c\n\tgcc -O3 -g -include pch.h -Wa,-a,-ad,'-alms=$(CURDIR)/logs/k.lst' -fopt-info-vec-all=vec.txt @more.rsp -c $<\n\
        %.o: %.cc\n\tg++ -std=c++20 -fmodules-ts -O3 -c $<\n\
        %.o: %.f90\n\tgfortran -O3 '-J$(CURDIR)/logs' -c $<\n";
    project.write("Makefile", makefile).write("pch.h", "#include <math.h>\n").write("logs/kept", "");
    project
        .write("more.rsp", "-fstack-usage\r\n-save-temps\r\n@most.rsp\r\n")
        .write("most.rsp", "-fdump-tree-optimized=logs/tree");
    project.write("k.c", SUM).write("m.cc", MODULE).write("main.cc", IMPORTER).write("sums.f90", FORTRAN);
    let side_outputs = ["gcm.cache/m.gcm", "logs/k.lst", "vec.txt", "logs/tree", "k.su", "k.i"];
    assert_untouched(&project, "make", &["k.c", "m.cc", "sums.f90"], "-DNDEBUG", &side_outputs);
    // A unit that was compiled in a mirror still names the user's files.
    let findings = project.rows("list --findings --topic loop");
    find(&findings, json!({"file": "m.cc", "evidence": "code"}));
    assert!(!project.ok("optlens list --format jsonl").contains("optlens-mirror"));
}

#[test]
#[ignore = "needs CMake, Ninja, clang 22 and GCC"]
fn cmake_with_modules_a_precompiled_header_and_side_outputs() {
    for (compiler, module_flags, side_flags, side_outputs) in [
        (
            "clang++-22",
            "-xc++-module;-fmodule-output=${CMAKE_BINARY_DIR}/m.pcm",
            "-fprebuilt-module-path=. -fproc-stat-report=${CMAKE_BINARY_DIR}/stat.csv -ftime-trace \
             \"SHELL:-Xclang -stats-file=stats.json\" \"SHELL:-Xclang -header-include-file -Xclang headers.txt\"",
            ["m.pcm", "stat.csv", "stats.json"],
        ),
        (
            "g++",
            "",
            "-fmodules-ts -fopt-info-all=${CMAKE_BINARY_DIR}/all.txt -Wa,-al=k.lst",
            ["m.gcm", "all.txt", "k.lst"],
        ),
    ] {
        let project = Project::new();
        let cmake = format!(
            "cmake_minimum_required(VERSION 3.16)\nproject(p CXX)\nset(CMAKE_CXX_STANDARD 20)\n\
             add_library(k OBJECT k.cc)\ntarget_precompile_headers(k PRIVATE <cmath>)\ntarget_compile_options(k PRIVATE -g)\n\
             add_library(m OBJECT m.cc)\ntarget_compile_options(m PRIVATE {side_flags} {module_flags})\n\
             add_executable(p main.cc)\ntarget_compile_options(p PRIVATE {side_flags})\ntarget_link_libraries(p k m)\n\
             add_dependencies(p m)\nset_source_files_properties(main.cc PROPERTIES OBJECT_DEPENDS \
             ${{CMAKE_BINARY_DIR}}/CMakeFiles/m.dir/m.cc.o)\n"
        );
        project.write("CMakeLists.txt", cmake).write("k.cc", SUM).write("m.cc", MODULE).write("main.cc", IMPORTER);
        project.ok(&format!("cmake -B out -DCMAKE_CXX_FLAGS=-O3 -DCMAKE_CXX_COMPILER={compiler} -G 'Unix Makefiles'"));
        assert_untouched(&project, "cmake --build out", &["k.cc", "m.cc"], "-DNDEBUG", &side_outputs);
    }
}

#[test]
#[ignore = "needs Cargo"]
fn cargo_with_side_outputs_and_a_macro_that_writes() {
    let project = Project::new();
    let package = |name: &str| format!("[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\n");
    project.write("Cargo.toml", package("pairs") + "[dependencies]\nlogged.path = \"logged\"\n");
    project.write("logged/Cargo.toml", package("logged") + "[lib]\nproc-macro = true\n");
    let logger = "#[proc_macro]\npub fn log(_: proc_macro::TokenStream) -> proc_macro::TokenStream {\n    \
                  if let Err(error) = std::fs::write(\"macro.log\", \"\") { panic!(\"cannot write macro.log: {error}\") }\n    \
                  Default::default()\n}\n";
    let library = "logged::log!();\n#[inline(never)]\npub fn mix(pairs: &[u32]) -> u32 {\n    let mut sum = 0;\n    \
                   for pair in pairs.chunks(2) {\n        sum += pair[0] ^ pair[1];\n    }\n    sum\n}\n";
    project.write("logged/src/lib.rs", logger).write("src/lib.rs", library);
    project.write(".cargo/config.toml", "build.rustflags = [\"--emit=asm=listing.s\", \"-Csave-temps\"]\n");
    // Cargo's own builds lie apart, so each of optlens's builds compiles what was edited.
    let build = "cargo build --release --offline";
    project.ok(build);
    project.write("src/lib.rs", format!("{library}\n"));
    let (plain, _) = changed_by(&project, build);
    assert!(plain.contains("macro.log") && plain.contains("listing.s"), "{plain:?}");
    let (changed, said) = changed_by(&project, &format!("optlens build -- {build}"));
    assert!(changed.is_subset(&plain) && !changed.iter().any(|name| name.starts_with("target")), "{changed:?}");
    assert!(!said.contains("have no records"), "{said}");
    for (trial, result) in [("--all", "mends"), ("-- -Ctarget-cpu=x86-64-v3", "the code of 1 unit")] {
        let (changed, said) = changed_by(&project, &format!("optlens try {trial}"));
        assert_eq!(changed, BTreeSet::new());
        assert_has(&said, result);
    }
}

/// A unit whose compiler is a script that first runs `line`.
fn with_script(line: &str) -> Project {
    let project = Project::new();
    project.write("a.c", SUM).write("kept.txt", "mine").ok("gcc -O3 -g1 -fsave-optimization-record -c a.c");
    let line = line.replace("KEPT", &format!("'{}'", project.path("kept.txt").display()));
    let entry = json!({"directory": project.path(""), "file": "a.c", "command": "sh cc.sh -O3 -c a.c"});
    project.write("cc.sh", format!("set -e\n{line}\nexec gcc \"$@\"\n"));
    project.write("compile_commands.json", json!([entry]).to_string());
    project
}

#[test]
#[ignore = "needs GCC"]
fn a_write_that_cannot_be_redirected_is_refused() {
    for line in ["echo lost >KEPT", "rm KEPT", "mv KEPT KEPT.old"] {
        let project = with_script(line);
        let before = users_tree(&project);
        let run = project.exits(2, "optlens try .");
        assert_has(&run.stderr, "it was stopped from writing outside optlens's own folder");
        assert_has(&run.stderr, "kept.txt");
        assert_eq!(users_tree(&project), before);
    }
    let project = with_script("echo more >>kept.txt");
    assert_has(&project.ok("optlens try ."), "mends");
    assert_eq!(project.read("kept.txt"), "mine");
}

#[test]
#[ignore = "needs GCC and strace"]
fn without_a_sandbox_nothing_is_compiled_unless_the_user_says_so() {
    let project = with_script("echo lost >KEPT");
    let old_kernel = "strace -f -qq -o /dev/null -e inject=landlock_create_ruleset:error=ENOSYS";
    let trial = format!("{old_kernel} '{}' try .", crate::support::OPTLENS);
    assert_has(&project.exits(2, &trial).stderr, "cannot keep a compiler from writing over your files");
    assert_eq!(project.read("kept.txt"), "mine");
    assert_has(&project.ok(&format!("env OPTLENS_NO_SANDBOX=1 {trial}")), "mends");
}

#[test]
#[ignore = "needs make, clang 22 and GCC"]
fn a_build_deletes_no_record_of_another_build_folder() {
    for (compiler, record) in [("clang-22", "b.opt.yaml"), ("gcc", "b.c.opt-record.json.gz")] {
        let project = Project::new();
        let rule = format!("$(B)/%.o: src/%.c\n\tmkdir -p $(@D); {compiler} -O3 -c $< -o $@\n");
        project.write("Makefile", format!("all: $(patsubst src/%.c,$(B)/%.o,$(wildcard src/*.c src/*/*.c))\n{rule}"));
        project.write("src/a.c", SUM).write("src/sub/b.c", SCALE);
        // The command is the same, so only what it writes tells the builds apart.
        let build = |folder: &str| project.ok(&format!("env B={folder} '{}' build -- make", crate::support::OPTLENS));
        build("old");
        project.ok("mv src/sub/b.c b.c");
        project.ok("optlens build -- true");
        project.ok("mv b.c src/sub/b.c");
        build("new");
        project.ok("rm src/sub/b.c");
        build("new");
        project.write("src/c.c", SCALE.replace("a[i] = b[i] * 3", "a[i + 1] = a[i] * b[i]"));
        build("new");
        build("new");
        assert!(project.path(&format!("old/sub/{record}")).exists());
        assert!(!project.path(&format!("new/sub/{record}")).exists());
        project.exits(1, "optlens diff --fail-on-regression old new");
    }
}

#[test]
#[ignore = "needs make and GCC"]
fn a_build_that_compiles_nothing_still_removes_its_own_deleted_unit() {
    let project = Project::new();
    project.write("Makefile", "CFLAGS = -O3\nall: $(patsubst %.c,%.o,$(wildcard *.c))\n");
    project.write("a.c", SUM).write("b.c", SCALE).ok("optlens build -- make CC=gcc");
    project.ok("rm b.c");
    assert_has(&project.exits(0, "optlens build -- make CC=gcc").stderr, "no longer has: b.c");
    assert!(!project.ok("optlens list --strict .").contains("b.c:"));
}

#[test]
#[ignore = "needs clang 22 and GCC"]
fn a_write_is_redirected_though_the_compiler_does_not_call_it_denied() {
    let project = Project::new();
    project.write("a.c", SUM).write("notes/kept", "");
    let cache = project.path("cache").display().to_string();
    for compiler in [
        format!("clang-22 -fmodules '-fmodules-cache-path={cache}' -include stddef.h"),
        "gcc --coverage -fprofile-note=notes/a.gcno".to_owned(),
    ] {
        project.ok(&format!("optlens build -- {compiler} -O3 -c a.c"));
        let (changed, said) = changed_by(&project, "optlens try -- -ffast-math");
        assert_eq!(changed, BTreeSet::new());
        assert_has(&said, "the code of 1 unit");
    }
}

#[test]
#[ignore = "needs make, sccache and GCC"]
fn sccache_serves_a_plain_build_no_object_of_ours() {
    let project = Project::new();
    project.write("a.c", SUM).write("Makefile", "a.o: a.c\n\tsccache gcc -O3 -fopt-info-all=all.txt -c a.c -o a.o\n");
    project.write("b.c", SUM).write("b.mk", "b.o: b.c\n\tsccache gcc -O3 -c b.c -o b.o\n");
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let script = "trap 'sccache --stop-server' EXIT
        \"$OPTLENS\" build -- make -f b.mk; mv b.o ours.o
        make -f b.mk; mv b.o plain.o
        \"$OPTLENS\" build -- make -f b.mk; mv b.o ours-again.o
        make; cp all.txt before.txt
        echo \"[{\\\"directory\\\": \\\"$PWD\\\", \\\"file\\\": \\\"a.c\\\", \\\"command\\\": \\\"$(make -nB)\\\"}]\" >compile_commands.json
        \"$OPTLENS\" build --try -- make";
    project.write("run.sh", script);
    let cache = project.path(".cache");
    let said = project.ok(&format!("env SCCACHE_SERVER_PORT={port} 'SCCACHE_DIR={}' sh -e run.sh", cache.display()));
    let has_lines = |object: &str| project.ok(&format!("readelf -S {object}")).contains(".debug_line");
    assert_eq!(["ours.o", "plain.o", "ours-again.o"].map(has_lines), [true, false, true]);
    // Its server would write for a trial, from outside the sandbox.
    assert_has(&said, "Tested: with");
    assert_eq!(project.bytes("all.txt"), project.bytes("before.txt"));
}
