//! A report and a gate are of this build: not of its neighbours, and not of an earlier one.

use serde_json::json;

use super::build_loop::{BROKEN, SCALE};
use crate::support::{OPTLENS, Project, assert_has, find};

const CHECK: &str = "optlens check --must-vectorize ^scale$";
const MAIN: &str = "void scale(int *, const int *, int); int a[4001], b[4001];\n\
    int main(int n, char **v) { for (int i = 0; i < 300; i++) scale(a, b, 3999 + n); }\n";
const SUM: &str = "float sum(const float *v, int n) {\n  float s = 0;\n  for (int i = 0; i < n; i++)\n    s += v[i];\n  return s;\n}\n";

fn program(compiler: &str) -> Project {
    let project = Project::new();
    project.write("fast.c", SCALE).write("slow.c", BROKEN).write("main.c", MAIN);
    project
        .write("Makefile", format!("CC = {compiler}\nCFLAGS = -O3\napp: fast.o main.o\n\t$(CC) $(CFLAGS) $^ -o $@\n"));
    project
}

#[test]
#[ignore = "needs make, clang 22 and GCC"]
fn a_unit_that_the_makefile_drops_leaves_and_comes_back() {
    for (compiler, build) in [("clang-22", "make"), ("gcc", "sh -c make"), ("clang-22 -flto -fuse-ld=lld", "make")] {
        let (project, build) = (program(compiler), format!("optlens build -- {build}"));
        project.ok(&build);
        project.edit("Makefile", "fast.o", "slow.o");
        assert_has(&project.exits(0, &build).stderr, "no longer has: fast.c");
        for path in ["", "."] {
            assert!(!project.ok(&format!("optlens list --strict {path}")).contains("fast.c"), "{compiler}");
        }
        if !compiler.contains("lto") {
            project.exits(1, CHECK);
            project.ok("rm app");
            project.edit("Makefile", "slow.o", "fast.o");
            project.ok(&build);
            // A script does not tell its commands, and the one that was noted may be another build's.
            project.exits(if build.contains("sh -c") { 2 } else { 0 }, CHECK);
        }
    }
}

#[test]
#[ignore = "needs make and clang 22"]
fn a_dropped_unit_leaves_though_make_does_not_link_again() {
    let project = program("clang-22");
    project.write("sum.c", SUM).edit("Makefile", "main.o", "main.o sum.o");
    project.ok("optlens build -- make");
    project.edit("Makefile", " sum.o", "");
    for _ in 0..2 {
        project.ok("optlens build -- make");
        assert!(!project.ok("optlens list --findings").contains("sum.c"));
    }
}

#[test]
#[ignore = "needs make and clang 22"]
fn a_failed_build_is_refused_until_one_passes() {
    let project = program("clang-22");
    project.ok("optlens build -- make");
    project.exits(2, "optlens build -- make -B CFLAGS=-fnone");
    assert_has(&project.exits(2, CHECK).stderr, "the last build failed");
    assert_has(&project.ok("optlens list"), "fast.c");
    project.ok("optlens build -- make");
    project.ok(CHECK);
}

#[test]
#[ignore = "needs make and GCC"]
fn a_source_that_is_saved_while_it_compiles_counts_as_edited() {
    let project = program("gcc");
    project
        .write("Makefile", "fast.o: fast.c\n\tgcc -O3 -c fast.c\n\tsleep 0.1; cp slow.c fast.c\n")
        .ok("optlens build -- make");
    assert_has(&project.exits(2, CHECK).stderr, "fast.c: this file was edited");
}

#[test]
#[ignore = "needs make, CMake, Ninja and clang 22"]
fn sibling_builds_and_other_targets_stay_apart() {
    let project = program("clang-22");
    let cmake = "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_executable(one main.c fast.c)\nadd_executable(two main.c slow.c)\n";
    project.write("CMakeLists.txt", cmake);
    for generator in ["Ninja", "'Unix Makefiles'"] {
        let folder = &generator.trim_matches('\'')[..4];
        project.ok(&format!("cmake -G {generator} -B {folder} -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER=clang-22"));
        for (target, status) in [("one", 0), ("two", 1), ("one", 0)] {
            project.ok(&format!("optlens build -- cmake --build {folder} --target {target}"));
            project.exits(status, CHECK);
        }
        if generator == "Ninja" {
            project.ok("optlens build -- ninja two -C Ninj -j 2");
            project.exits(1, CHECK);
            project.ok("optlens build -- ninja -C Ninj one");
            project.ok(CHECK);
        }
        project.write("CMakeLists.txt", format!("{cmake}\n"));
        assert_has(&project.exits(2, CHECK).stderr, "CMakeLists.txt: this file was edited");
        project.write("CMakeLists.txt", cmake);
    }
}

#[test]
#[ignore = "needs make and clang 22"]
fn builds_take_turns_and_one_inside_another_is_refused() {
    let project = program("clang-22");
    let script = "for name in fast slow; do \"$OPTLENS\" build -o $name -- sh -c \"sleep 0.3; clang-22 -O3 -c $name.c\" & done; wait";
    assert_has(&project.write("both.sh", script).exits(0, "sh both.sh").stderr, "waiting for another build");
    let inner = format!("optlens build -- '{OPTLENS}' build -- make");
    assert_has(&project.exits(2, &inner).stderr, "inside another `optlens build`");
}

#[test]
#[ignore = "needs make and clang 22"]
fn the_changes_page_outlasts_a_report_and_an_idle_build_in_any_folder() {
    let project = program("clang-22");
    project.write("optlens.toml", "[check]\nmust-vectorize = ['^scale$']\n").write("sub/empty", "");
    assert_has(&project.ok("optlens build -- make"), "Since the last build: nothing to compare");
    let listing = project.ok("optlens list --findings");
    assert_eq!(project.ok(&format!("env -C sub '{OPTLENS}' list --findings")), listing);
    project.ok(&format!("env -C sub '{OPTLENS}' check"));
    project.write("fast.c", BROKEN).ok("optlens build -- make");
    let page = project.read("html/changes.html");
    assert_has(&page, "regressed");
    for command in ["optlens report", "optlens build -- make", "optlens build -- make app", "optlens report"] {
        assert_has(&project.ok(command), "Since the last build");
        assert_eq!(project.read("html/changes.html"), page, "{command}");
    }
}

#[test]
#[ignore = "needs make, clang 22, GCC and Valgrind"]
fn samples_reach_a_unit_that_was_built_without_optlens() {
    for compiler in ["clang-22 -fdebug-default-version=4", "gcc"] {
        let project = program(compiler);
        project.ok("make");
        for is_whole_program_plain in [true, false] {
            project.ok("optlens build -- make");
            project.ok("valgrind -q --tool=callgrind --dump-instr=yes --callgrind-out-file=counts ./app");
            let findings = project.rows("list --findings --topic loop --profile counts");
            let hot = find(&findings, json!({"file": "fast.c", "evidence": "code"}));
            assert!(hot["hotness"].as_u64() > Some(300 * 1000), "{compiler} {is_whole_program_plain}: {hot}");
            project.ok("optlens build -- make -B");
            project.write("fast.c", BROKEN).ok("make");
        }
    }
}

#[test]
#[ignore = "needs clang 22 and Valgrind"]
fn an_old_program_neither_overrules_its_objects_nor_loses_its_other_samples() {
    let project = program("clang-22 -gdwarf-4 -fsave-optimization-record");
    project.ok("make");
    project.ok("valgrind -q --tool=callgrind --dump-instr=yes --callgrind-out-file=counts ./app");
    project.write("fast.c", BROKEN).ok("make fast.o");
    let run = project.exits(0, "optlens list --findings --topic loop --profile counts .");
    assert_has(&run.stderr, "left out the samples of functions that have changed");
    assert!(run.stdout.contains("fast.c:1:52: missed") && !run.stdout.contains("vector code, 128"), "{}", run.stdout);
    project.exits(2, &format!("{CHECK} --binary app ."));
}

#[test]
#[ignore = "needs make, CMake and GCC"]
fn gcc_has_records_from_another_prefix_and_with_a_precompiled_header() {
    let project = program("./prefix/bin/gcc");
    project.ok("sh -c 'mkdir -p prefix/bin; cp $(readlink -f $(which gcc)) prefix/bin/gcc; ln -s /usr/lib /usr/libexec /usr/include prefix'");
    project.write("run.sh", "prefix/bin/gcc -O3 fast.c main.c -o app");
    for build in ["make", "sh run.sh", "prefix/bin/gcc -O3 -flto -shared -fPIC fast.c"] {
        project.ok(&format!("optlens build -- {build}"));
        project.ok(CHECK);
    }

    let cmake = "cmake_minimum_required(VERSION 3.16)\nproject(p C)\nadd_compile_options(-O3 -Werror)\nadd_library(p fast.c)\n\
        target_precompile_headers(p PRIVATE <stdio.h>)\n";
    project.write("CMakeLists.txt", cmake).ok("cmake -B out -DCMAKE_C_COMPILER=gcc");
    for first in ["cmake --build out", "cmake --build out --target clean"] {
        project.ok(first);
        project.write("fast.c", project.read("fast.c") + "\n").ok("optlens build --strict -- cmake --build out");
        project.ok(CHECK);
    }
}

#[test]
#[ignore = "needs clang 22"]
fn a_build_that_fails_runs_once_and_a_double_dash_does_no_harm() {
    let project = program("clang-22");
    project.write("inner.sh", "clang-22 --driver-mode=cl /O2 /WX -c -- fast.c\n");
    project.write("run.sh", "echo ran >>log; sh inner.sh && exit 3").exits(3, "optlens build -- sh run.sh");
    assert_eq!(project.read("log"), "ran\n");
    project.ok("optlens build -- clang-22 -O3 -Werror -c -- fast.c");
    project.ok(CHECK);
}

#[test]
#[ignore = "needs make, clang 22 and GCC"]
fn a_trial_finds_exported_folders_and_edits_through_links() {
    for compiler in ["clang-22", "gcc"] {
        for (settings, include) in [
            ("export CPATH = $(CURDIR)/größe", "sum.h"),
            ("export C_INCLUDE_PATH = other", "größe/sum.h"),
            ("", "linked/sum.h"),
            ("CPPFLAGS = '-I$(CURDIR)/other'", "inner/sum.h"),
        ] {
            let project = Project::new();
            project.write("größe/sum.h", SUM).write("other/empty.h", "");
            project.ok("sh -c 'ln -s größe linked; ln -s ../größe other/inner'");
            let needed = if settings.contains("C_INCLUDE") { "#include <empty.h>\n" } else { "" };
            project.write("a.c", format!("{needed}#include \"{}\"\n", include));
            project
                .write("Makefile", format!("CC = {compiler}\nCFLAGS = -O3\n{settings}\na.o:\n"))
                .ok("optlens build -- make");
            assert_has(&project.ok("optlens try --all"), "mends: `#pragma");
        }
    }
}

#[test]
#[ignore = "needs make and GCC"]
fn a_library_that_a_plain_build_linked_again_keeps_its_units() {
    let project = program("gcc");
    let library = "libfast.so: fast.o\n\t$(CC) -shared $^ -o $@\nlibsum.a: sum.o\n\tar rc $@ $^\n";
    // As automake's do, this Makefile has a rule for itself.
    let rules = format!("CFLAGS = -O3 -fPIC\n{library}Makefile: Makefile.in\n\tcp $< $@\n");
    project.write("lib/fast.c", SCALE).write("lib/sum.c", SUM);
    project.write("lib/Makefile.in", &rules).write("lib/Makefile", &rules);
    project.write(
        "Makefile",
        "app: main.o\n\t$(MAKE) -C lib libfast.so libsum.a\n\t$(CC) $< lib/libfast.so -o $@\n.PHONY: app\n",
    );
    // The last one cannot finish in the sandbox.
    project.write("partial.mk", "all: main.o\n\ttouch stamp && $(MAKE)\n");
    for build in ["make", "sh -c make", "make -f partial.mk"] {
        project.ok("rm -rf .optlens lib/fast.o lib/sum.o main.o");
        project.ok(&format!("optlens build -- {build}"));
        project.write("lib/fast.c", format!("\n{}", project.read("lib/fast.c"))).ok("make");
        assert!(!project.exits(0, &format!("optlens build -- {build}")).stderr.contains("no longer has"), "{build}");
        project.ok(CHECK);
        assert_has(&project.ok("optlens list"), "sum.c");
    }
}

#[test]
#[ignore = "needs clang 22 and GCC"]
fn a_touched_source_is_not_taken_for_edited() {
    let source = "void use(long *, int);\nstruct A { virtual ~A(); };\nstruct B : A {\n  ~B() override = default;\n};\n\
        A *make() { return new B; }\n  void f(long *a, int n) {\n  for (int i = 0; i < n; i++) use(a + i, n);\n}\n";
    for compiler in ["clang-22", "gcc -g1"] {
        let project = Project::new();
        project.write("a.cc", source).ok(&format!("{compiler} -O3 -fsave-optimization-record -c a.cc"));
        project.ok("optlens save -o base.optlens .");
        project.ok("touch -d +5sec a.cc");
        assert_has(&project.exits(0, "optlens diff --fail-on-regression base.optlens .").stderr, "newer than");
    }
}

#[test]
#[ignore = "needs make and clang 22"]
fn a_plain_build_is_caught_up_wherever_its_command_has_the_compile_flag() {
    let project = Project::new();
    project.write("fast.cpp", SCALE.replace("restrict", "__restrict"));
    project.write("Makefile", "fast.o: fast.cpp\n\tclang++-22 -O3 fast.cpp -o fast.o -c\n").ok("make");
    project.ok("optlens build -- make");
    project.ok("optlens check --must-vectorize scale");
}
