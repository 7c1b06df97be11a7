//! A user who follows the plan of `optlens try --run` gets the code that was measured.
//!
//! The programs wait unless a setting is on, so the verdicts do not depend on the machine's speed.

use serde_json::{Value, json};

use crate::support::{Project, assert_has, files_in, find, site, text};

const MAIN: &str = r#"#include <stdio.h>
#include <unistd.h>
int twice(int);
static int __attribute__((noinline)) pick(int n) { return n % 7 ? twice(n) : puts(__FILE__); }
int main(int count, char **words) {
  int total = 0;
  for (int i = 1; i < 9 * count; i++) total += pick(i);
#ifndef __SSE4_2__
  usleep(60000);
#endif
#if defined __clang__ && !defined __LLVM_INSTR_PROFILE_USE
  usleep(30000);
#endif
  usleep(15000);
  printf("%d\n", total);
}
"#;
const TWICE: &str = "int twice(int n) { return 2 * n; }\n";

fn native() -> Project {
    let project = Project::new();
    project.write("main.c", MAIN).write("lib/twice.c", TWICE);
    project
}

/// Builds, searches, and checks that the search wrote nothing of the user's.
fn search(project: &Project, build: &str, workload: &str) -> Value {
    project.ok(&format!("optlens build -- {build}"));
    let own = || {
        let mut files = files_in(&project.path(""));
        files.retain(|name, _| !name.starts_with(".optlens/"));
        files
    };
    let before = own();
    let rows = project.rows(&format!("try --run '{workload}'"));
    assert!(own() == before, "the search wrote to the project");
    find(&rows, json!({"scope": "plan", "measured": "faster", "output": "same"})).clone()
}

/// Does what the words of each step say.
fn follow(project: &Project, plan: &Value) {
    for step in plan["steps"].as_array().unwrap() {
        let lines: String = step["lines"].as_array().unwrap().iter().map(|line| format!("{}\n", text(line))).collect();
        let words = text(&step["text"]);
        if words == "Run" {
            assert!(project.command("sh -c").arg(&lines).status().unwrap().success(), "{lines}");
        } else if !words.starts_with("The profile is in") {
            let file = words.split('`').nth(1).unwrap_or_else(|| panic!("no file is named in: {words}"));
            let old = std::fs::read_to_string(project.path(file)).unwrap_or_default();
            let position = match words.contains("after `project(...)`") {
                true => old.find("project(").and_then(|start| Some(start + old[start..].find('\n')? + 1)).unwrap(),
                false => old.len(),
            };
            project.write(file, [&old[..position], &lines, &old[position..]].concat());
        }
    }
}

fn assert_plan_gives_measured_code(project: &Project, plan: &Value, build: &str, program: &str) {
    let code = |program: &str| {
        project.ok(&format!("objcopy -O binary --only-section=.text {program} .optlens/code"));
        project.bytes(".optlens/code")
    };
    let measured = code(&format!(".optlens/plan/{}", program.rsplit('/').next().unwrap()));
    project.ok(build);
    assert!(code(program) != measured, "the plan changes no code");
    follow(project, plan);
    project.ok(build);
    assert!(code(program) == measured, "this plan gives other code than was measured: {plan:#}");
}

#[test]
#[ignore = "needs make, gcc and git, on x86-64"]
fn make() {
    let project = native();
    let rules = "CFLAGS = -O3\napp: main.o lib/twice.o\n\t$(CC) $(LDFLAGS) $^ -o $@\n";
    let plan = search(project.write("Makefile", rules), "make", "./app");
    assert_has(text(&plan["change"]), "-march=x86-64-v");
    project.ok("optlens report");
    assert_has(&project.read("html/index.html"), "<b>Caution</b> for <code>-march=x86-64-v");
    assert_plan_gives_measured_code(&project, &plan, "make -B", "app");
}

#[test]
#[ignore = "needs CMake, Ninja, clang 22 and LLVM 22, on x86-64"]
fn cmake_with_a_profile() {
    let project = native();
    let targets =
        "add_library(twice STATIC lib/twice.c)\nadd_executable(app main.c)\ntarget_link_libraries(app twice)\n";
    project.write("CMakeLists.txt", format!("cmake_minimum_required(VERSION 3.20)\nproject(p C)\n{targets}"));
    project.ok("cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_COMPILER=clang-22");
    let plan = search(&project, "cmake --build build", &format!("\"{}\"", project.path("build/app").display()));
    assert_has(text(&plan["change"]), "-march=x86-64-v");
    assert_has(text(&plan["change"]), "PGO");
    assert_plan_gives_measured_code(&project, &plan, "cmake --build build", "build/app");
}

#[test]
#[ignore = "needs Meson, Ninja and gcc, on x86-64"]
fn meson_with_a_shared_library() {
    let project = native();
    let targets = "executable('app', 'main.c', link_with: shared_library('twice', 'lib/twice.c'))\n";
    project.write("meson.build", format!("project('p', 'c')\n{targets}")).write("run.sh", "cd build && ./app\n");
    project.ok("meson setup build --buildtype=release");
    let plan = search(&project, "meson compile -C build", "sh run.sh");
    assert_plan_gives_measured_code(&project, &plan, "meson compile -C build", "build/app");
}

#[test]
#[ignore = "needs Cargo and strace, on x86-64"]
fn cargo() {
    let main = r#"fn main() {
    let wait = |is_on: bool, millis: u64| if is_on { 0 } else { millis };
    let millis = 15 + wait(cfg!(target_feature = "sse4.2"), 120) + wait(cfg!(panic = "abort"), 80);
    std::thread::sleep(std::time::Duration::from_millis(millis));
    println!("{}", std::env::args().count());
}
"#;
    let project = Project::new();
    project.write("Cargo.toml", "[package]\nname = \"app\"\nedition = \"2021\"\n").write("src/main.rs", main);
    let plan = search(&project, "cargo build --release", "cargo run -q --release");
    assert_has(text(&plan["change"]), "-Ctarget-cpu=x86-64-v");
    assert_has(text(&plan["change"]), "-Cpanic=abort");
    assert_plan_gives_measured_code(&project, &plan, "cargo build --release", "target/release/app");

    // Cargo must find its notes on rustc in the copy too, or each run takes longer than the user's.
    let log = Project::new();
    let workload = format!("strace -f -e execve -o \"{}\" cargo run -q --release", log.path("trace").display());
    project.ok("optlens build -- cargo build --release");
    project.ok(&format!("optlens try --run '{workload}' -- -Copt-level=3"));
    assert!(log.read("trace").contains("release/app") && !log.read("trace").contains("bin/rustc"));
}

#[test]
#[ignore = "needs gcc, on x86-64"]
fn a_setting_that_helps_only_with_another_is_found() {
    let (project, build) = (native(), "gcc -Os main.c lib/twice.c -o app");
    project.edit("main.c", "#ifndef __SSE4_2__", "#if !defined __SSE4_2__ || defined __OPTIMIZE_SIZE__");
    let plan = search(&project, build, "./app");
    assert_has(text(&plan["change"]), "-march=x86-64-v");
    assert_has(text(&plan["change"]), "-O3");
}

/// Here the gain is real: 16 bytes at a time in place of one.
#[test]
#[ignore = "needs clang 22, git, and perf or Valgrind, on x86-64"]
fn an_edit_with_its_caution_and_its_place_on_the_site() {
    let source = r#"#include <stdio.h>
unsigned char bytes[4096], *volatile image = bytes;
__attribute__((noinline)) void brighten(unsigned char *pixels, const int *count) {
  for (int i = 0; i < *count; i++)
    pixels[i] += 3;
}
int main(int count, char **words) {
  const int *volatile size = &count;
  count += 4000;
  for (int round = 0; round < 40001; round++) brighten(image, size);
  printf("%d\n", bytes[7]);
}
"#;
    let (project, build) = (Project::new(), "clang-22 -O3 -march=native a.c -o app");
    let plan = search(project.write("a.c", source), build, "./app");
    assert_has(text(&plan["patch"]), "restrict");
    assert_has(text(&plan["caveat"]), "You must know");

    let findings = project.rows("list --findings");
    let tested = find(&findings, json!({"line": 4, "topic": "loop"}))["tested"].as_array().unwrap();
    assert!(find(tested, json!({"measured": "faster", "output": "same"}))["speedup"].is_number());
    project.ok("optlens report");
    site::checked(&project.path("html"));
    assert_has(&project.read("html/index.html"), "gain-chart");
    assert_eq!(project.read("html/index.html").matches("You must know").count(), 1);
    assert_has(&project.read("html/a.c.html"), "× faster");

    assert_plan_gives_measured_code(&project, &plan, build, "app");
    project.ok(&format!("optlens build -- {build}"));
    assert!(!project.read("html/index.html").contains("gain-chart"), "the results outlive their build");
}
