//! Editing, building with and without optlens, and looking again.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, SystemTime};

use crate::support::{Project, assert_has};

pub const SCALE: &str =
    "void scale(int *restrict a, const int *b, int n) { for (int i = 0; i < n; i++) a[i] = b[i] * 3; }\n";
pub const BROKEN: &str =
    "void scale(int *restrict a, const int *b, int n) { for (int i = 0; i < n; i++) a[i + 1] = a[i] * b[i]; }\n";
const OTHER: &str = "void other(int *a, int n) { for (int i = 0; i < n; i++) a[i] += 7; }\n";
const CHECK: &str = "optlens check --must-vectorize ^scale$";

fn with_makefile(compiler: &str) -> Project {
    let project = Project::new();
    project.write("a.c", SCALE).write("other.c", OTHER);
    project.write("Makefile", format!("CC = {compiler}\nCFLAGS = -O3 -MD\nall: $(patsubst %.c,%.o,$(wildcard *.c))\n"));
    project
}

fn age(project: &Project, names: &[&str]) {
    for name in names {
        File::open(project.path(name)).unwrap().set_modified(SystemTime::now() - Duration::from_secs(60)).unwrap();
    }
}

#[test]
#[ignore = "needs make, ccache, clang and gcc"]
fn a_plain_rebuild_is_noticed_and_made_up_for() {
    for compiler in ["clang-14", "clang-22", "gcc", "CCACHE_DIR=.cache ccache gcc"] {
        let project = with_makefile(compiler);
        project.ok("optlens build -- make");
        project.write("a.c", BROKEN).ok("make");
        for path in ["", "."] {
            let run = project.exits(1, &format!("optlens list --strict {path}"));
            assert_has(&run.stderr, "left out a stale record: a.o was rebuilt");
            assert!(run.stdout.contains("other.c") && !run.stdout.contains("a.c:"), "{}", run.stdout);
        }
        let before = [project.bytes("a.o"), project.bytes("a.d")];
        let run = project.exits(0, "optlens build --strict -- make");
        assert_has(&run.stderr, "compiled 1 unit that had no current records");
        assert_has(&run.stdout, "Since the last build: 1 regressed: a.c:1: Loop not vectorized");
        assert_has(&project.read("html/index.html"), "1 regressed");
        assert_eq!(before, [project.bytes("a.o"), project.bytes("a.d")]);
        for path in ["", "."] {
            assert_eq!(project.exits(1, &format!("{CHECK} {path}")).stderr, "");
        }
        assert_has(
            &project.write("a.c", SCALE).ok("optlens build -- make"),
            "Since the last build: 1 improved: a.c:1: Loop is vector code, 128 bits",
        );
        project.ok(&format!("{CHECK} --strict ."));
        assert_has(&project.ok("optlens build -- make -j2"), "Since the last build: no changes.");
    }
}

#[test]
#[ignore = "needs make and clang 22"]
fn a_command_that_gives_other_code_is_not_believed() {
    let project = with_makefile("clang-22");
    project.ok("optlens build -- make");
    project.ok("make -B a.o CFLAGS=-O1");
    assert_has(
        &project.exits(0, "optlens build -- make").stderr,
        "a.o (its sources and flags now give other code than it has)",
    );
    assert!(!project.ok("optlens list .").contains("a.c:"));

    // Neither of these changes an instruction.
    let source = "void F(void); const int k[] = {K}; void scale(int n) { while (n--) F(); }\n";
    for other in ["-DF=slow -DK=1", "-DF=fast -DK=2"] {
        let build = "optlens build -- make 'CFLAGS=-O2 -DF=fast -DK=1'";
        project.write("a.c", source).ok(&format!("{build} -B"));
        project.ok(&format!("make -B a.o 'CFLAGS=-O2 {other}'"));
        assert_has(&project.exits(0, build).stderr, "now give other code");
        project.exits(2, CHECK);
    }
}

#[test]
#[ignore = "needs make, clang 22 and gcc"]
fn a_renamed_unit_is_left_out_and_a_lost_record_is_named() {
    for (compiler, record) in [("clang-22", "other.opt.yaml"), ("gcc", "other.c.opt-record.json.gz")] {
        let project = with_makefile(compiler);
        project.ok("optlens build -- make");
        project.ok("mv a.c b.c");
        project.ok("make");
        assert_has(&project.exits(2, CHECK).stderr, "a.c: this file was removed after the build");
        project.ok("rm b.o");
        assert_has(&project.exits(0, "optlens build -- make").stderr, "no longer has: a.c");
        assert!(!project.ok("optlens list --strict .").contains("a.c:"));

        fs::remove_file(project.path(record)).unwrap();
        assert_has(
            &project.exits(1, "optlens list --strict").stderr,
            "other.o: the records of a unit are missing or damaged",
        );
        project.ok("optlens build --strict -- make");
        project.ok("optlens check --strict --must-vectorize ^other$");
    }
}

#[test]
#[ignore = "needs clang 22 and gcc"]
fn records_of_ones_own_flags_are_judged_by_content() {
    for (compiler, record) in [
        ("clang-22", "a.opt.yaml"),
        ("clang-22 -g", "a.opt.yaml"),
        ("gcc", "a.c.opt-record.json.gz"),
        ("gcc -g", "a.c.opt-record.json.gz"),
    ] {
        let (project, gate) = (with_makefile(&format!("{compiler} -fsave-optimization-record")), format!("{CHECK} ."));
        project.ok("make");
        age(&project, &[record]);
        project.ok(&gate);
        project.ok(&format!("{compiler} -O1 -c a.c"));
        age(&project, &["a.o"]);
        assert_has(&project.exits(2, &gate).stderr, "a.o");

        project.ok("make -B");
        project.ok("optlens save -o base.optlens .");
        project.ok("mv a.c b.c");
        project.write("b.c", BROKEN).ok("make");
        assert_has(
            &project.exits(2, "optlens diff --fail-on-regression base.optlens .").stderr,
            "a.c: this unit's source is gone",
        );
    }
}

#[test]
#[ignore = "needs make, clang 22 and gcc"]
fn no_listing_quotes_a_line_that_was_edited_since() {
    for (build, path) in [
        ("optlens build -- make", ""),
        ("optlens build -- make", "base.optlens"),
        ("clang-22 -O3 -g -fsave-optimization-record -c a.c", "."),
        ("clang-22 -O3 -fsave-optimization-record -c a.c", "."),
        ("gcc -O3 -g -fsave-optimization-record -c a.c", "."),
    ] {
        let project = with_makefile("gcc");
        project.ok(build);
        project.ok("optlens save -o base.optlens .");
        assert_has(&project.ok(&format!("optlens asm --at a.c:1 {path}")), "b[i] * 3");
        project.write("a.c", format!("\n{BROKEN}")).ok("touch -d +5sec a.c");
        assert!(!project.ok(&format!("optlens asm --at a.c:1 {path}")).contains("a[i + 1]"), "{build}");
        project.ok(&format!("optlens {path} --no-highlight"));
        let page = project.read("html/a.c.html");
        assert!(page.contains("edited after the build") && !page.contains("a[i + 1]"));
        project.exits(if path == "base.optlens" { 0 } else { 2 }, &format!("{CHECK} {path}"));
    }
}

#[test]
#[ignore = "needs CMake, Ninja, git, clang 22 and gcc"]
fn a_tree_built_without_optlens_needs_no_clean_build() {
    for (compiler, flags) in [("clang-22", "-G Ninja"), ("gcc", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")] {
        let project = Project::new();
        project
            .write("src/a.c", SCALE)
            .write("src/other.c", OTHER)
            .write("src/start.S", "")
            .write(".gitignore", "/out\n");
        let cmake = "cmake_minimum_required(VERSION 3.16)\nproject(p C ASM)\nadd_library(p SHARED src/a.c src/other.c src/start.S)\n";
        project.write("CMakeLists.txt", cmake).ok("sh -c 'git init -q && git add .'");
        let status = project.ok("git status --short");
        project.ok(&format!("cmake -B out -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER={compiler} {flags}"));
        project.ok("cmake --build out");
        let run = project.exits(0, "optlens build --strict -- cmake --build out");
        assert!(run.stderr.contains("compiled 2 units") && !run.stderr.contains("leaves out"), "{}", run.stderr);
        for path in ["", "out", "."] {
            assert_has(&project.ok(&format!("optlens report --strict {path}")), " in 2 files ");
        }
        assert_has(&project.ok("sh -c 'cd src && \"$OPTLENS\" list --strict'"), "src/a.c:1");

        project.edit("CMakeLists.txt", " src/other.c", "");
        assert_has(&project.exits(0, "optlens build -- cmake --build out").stderr, "no longer has: src/other.c");
        project.write("CMakeLists.txt", cmake).ok(&format!("optlens build -- {compiler} -O2 -c src/a.c"));
        project.ok("rm a.o");
        assert_eq!(project.ok("git status --short"), status);
    }
}

#[test]
#[ignore = "needs make and clang 22"]
fn a_copied_tree_and_a_damaged_cache_do_no_harm() {
    let project = with_makefile("clang-22");
    assert_has(&project.exits(2, "optlens list").stderr, "no `optlens build` has run here");
    project.ok("optlens build -- make");
    let copy = Project::new();
    copy.ok(&format!("cp -r '{}' .", project.path(".").display()));
    age(&copy, &["a.opt.yaml"]);
    project.write("a.c", BROKEN).ok("make");
    copy.ok(&format!("{CHECK} --strict"));

    project.ok("sh -c 'truncate -s 40 .optlens/manifest.json .optlens/previous/*'");
    for path in ["", "."] {
        assert_has(&project.exits(2, &format!("{CHECK} {path}")).stderr, "manifest.json");
    }
    assert_has(&project.ok("optlens build --strict -- make -B"), "Since the last build: nothing to compare");
    project.exits(1, CHECK);
    project.write("a.c", SCALE).ok("sh -c 'truncate -s -9 .optlens/previous/*'");
    assert_has(&project.ok("optlens build --strict -- make"), "its copy in .optlens is missing or damaged");
}

#[test]
#[ignore = "needs clang 22"]
fn a_profile_that_does_not_fit_is_a_warning() {
    let project = with_makefile("clang-22");
    project.write("perf.data", "PERFILE2 of another day");
    let run = project.exits(0, "optlens build --profile perf.data --min-hotness 1 -- clang-22 -O2 -c a.c");
    assert_has(&run.stderr, "perf.data: the report has no hotness");
    assert!(project.path("html/a.c.html").exists());
    assert_has(&project.exits(2, "optlens build --profile absent -- clang-22 -O2 -c a.c").stderr, "profile absent");
}

/// A run of optlens whose output is read as it comes.
pub struct Running {
    child: Child,
    lines: Lines<BufReader<ChildStdout>>,
}

impl Running {
    pub fn start(project: &Project, args: &str) -> Self {
        // `timeout` turns a hang into a failure, and passes signals on to optlens alone.
        let line = format!("timeout --foreground -s KILL 120 sh -c 'exec \"$OPTLENS\" {args} 2>&1'");
        fs::create_dir_all(project.path(".tmp")).unwrap();
        let mut child =
            project.command(&line).env("TMPDIR", project.path(".tmp")).stdout(Stdio::piped()).spawn().unwrap();
        Self { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child }
    }

    pub fn read_until(&mut self, part: &str) -> String {
        let mut text = String::new();
        while !text.contains(part) {
            text += &self.lines.next().unwrap_or_else(|| panic!("`{part}` is not in:\n{text}")).unwrap();
        }
        text
    }

    /// The output ends only when every process that shares it has.
    pub fn stop(mut self, project: &Project, signal: &str) -> Option<i32> {
        project.ok(&format!("sh -c 'kill -{signal} {}'", self.child.id()));
        let rest: String = self.lines.map(Result::unwrap).collect();
        assert!(!rest.contains("survived"), "{rest}");
        self.child.wait().unwrap().code()
    }
}

#[test]
#[ignore = "needs a Unix shell"]
fn a_signal_stops_the_whole_build_and_leaves_no_temporary_folder() {
    for (signal, status) in [("TERM", 143), ("INT", 130)] {
        let project = Project::new();
        project
            .write("run.sh", "sh -c 'echo started in $OPTLENS_GCC_STAND_INS; sleep 60; echo survived'; echo survived");
        let mut running = Running::start(&project, "build -- sh run.sh");
        let line = running.read_until("started in ");
        let folder = std::path::Path::new(line.trim_start_matches("started in ")).parent().unwrap();
        assert!(folder.is_dir());
        assert_eq!(running.stop(&project, signal), Some(status));
        assert!(!folder.exists());
    }
}

#[test]
#[ignore = "needs make and clang 22"]
fn watching_builds_on_each_save_and_keeps_the_report_of_a_failed_one() {
    let project = with_makefile("clang-22");
    let mut running = Running::start(&project, "build --watch -- make");
    running.read_until("waiting for a source");
    project.write("a.c", BROKEN);
    assert_has(&running.read_until("waiting for a source"), "1 regressed: a.c:1");
    let report = project.read("html/index.html");
    project.write("a.c", "not C");
    assert_has(&running.read_until("waiting for a source"), "the build failed");
    assert_eq!(project.read("html/index.html"), report);
    // As an editor saves.
    project.write("a.c.new", SCALE).ok("mv a.c.new a.c");
    assert_has(&running.read_until("waiting for a source"), "1 improved: a.c:1");
    project.write("new.c", OTHER.replace("other", "new"));
    assert_has(&running.read_until("waiting for a source"), "new.c changed");
    assert_eq!(running.stop(&project, "INT"), Some(130));
}

#[test]
#[ignore = "needs make and clang 22"]
fn watching_compares_with_the_build_that_it_holds_as_a_report_does_with_the_saved_one() {
    let project = with_makefile("clang-22");
    let mut running = Running::start(&project, "build --watch -- make");
    running.read_until("waiting for a source");
    project.ok("mv .optlens/previous saved");
    project.write("a.c", BROKEN);
    assert_has(&running.read_until("waiting for a source"), "1 regressed: a.c:1");
    assert_eq!(running.stop(&project, "INT"), Some(130));
    project.ok("cp -r saved/. .optlens/previous");
    project.ok("optlens report -o later");
    assert_eq!(project.read("later/changes.html"), project.read("html/changes.html"));
}

#[test]
#[ignore = "needs make and clang 22"]
fn watching_follows_what_is_read_and_tells_each_note_once() {
    let (project, outside) = (with_makefile("clang-22"), Project::new());
    outside.write("factor.h", "#define FACTOR 3\n");
    let include = format!("#include \"{}\"\n", outside.path("factor.h").display());
    project.write("a.c", include + "int more(int x) { return x * FACTOR; }\nfloat sum(float *v, int n) { float s = 0; while (n--) s += v[n]; return s; }\nvoid g(void); void calls(int n) { while (n--) g(); }\n");
    project.write("Makefile", project.read("Makefile") + "-include a.d\ninclude more.mk\n").write("more.mk", "");
    let mut running = Running::start(&project, "build --watch -- make");
    assert_has(&running.read_until("waiting for a source"), "Without a profile");
    for (folder, name) in [(&outside, "factor.h"), (&project, "more.mk")] {
        folder.write(name, folder.read(name) + "\n");
        let turn = running.read_until("waiting for a source");
        assert!(turn.contains(&format!("{name} changed")) && !turn.contains("Without a profile"), "{turn}");
    }
    assert_eq!(running.stop(&project, "INT"), Some(130));
}
