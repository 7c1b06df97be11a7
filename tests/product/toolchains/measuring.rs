//! How `optlens try --run` runs a variant, and judges what it did.
//!
//! The program waits where a real one would work, so the verdicts do not depend on the machine's speed.

use serde_json::{Value, json};

use crate::support::{Project, assert_has, files_in, find, fits, text};

const PROGRAM: &str = r#"#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
#ifndef WAIT
#define WAIT 60
#endif
#ifndef RESULT
#define RESULT 1.25
#endif
#ifndef STATUS
#define STATUS 0
#endif
int main(int count, char **words) {
  time_t start = time(0);
  usleep(WAIT * 1000);
#ifdef CRASH
  abort();
#endif
  FILE *out = count > 1 ? fopen(words[1], "a") : stdout;
  fprintf(out, "result %.7f\ntook %ld s\n", RESULT, (long)(time(0) - start));
  return STATUS;
}
"#;

fn built(source: &str) -> Project {
    let project = Project::new();
    project.write("a.c", source).ok("optlens build -- gcc -O2 a.c -o app");
    project
}

/// The row of the one change in `args`.
fn measure(project: &Project, args: &str) -> Value {
    let printed = project.ok(&format!("optlens try --format jsonl {args}"));
    let rows: Vec<Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    find(&rows, json!({"scope": "build"})).clone()
}

#[test]
#[ignore = "needs gcc"]
fn time_output_and_status_are_compared() {
    let project = built(PROGRAM);
    for (args, wanted) in [
        ("--run ./app -- -DWAIT=10", json!({"measured": "faster", "output": "same", "in_plan": true})),
        ("--run ./app -- -DWAIT=240", json!({"measured": "slower", "output": "same", "in_plan": false})),
        ("--run ./app -- -DUNUSED", json!({"measured": "same", "speedup": null})),
        ("--run ./app -- -DWAIT=10 -DRESULT=2.5", json!({"output": "differs", "in_plan": false})),
        ("--run ./app -- -DWAIT=10 -DSTATUS=3", json!({"output": "differs", "in_plan": false})),
        ("--run './app out.txt' -- -DWAIT=10", json!({"output": "same", "in_plan": true})),
        ("--run './app out.txt' -- -DWAIT=10 -DRESULT=2.5", json!({"output": "differs"})),
        ("--run ./app --verify 'grep -q result' -- -DWAIT=10 -DRESULT=2.5", json!({"output": "same"})),
        ("--run ./app --verify 'grep -q 1.25' -- -DWAIT=10 -DRESULT=2.5", json!({"output": "differs"})),
    ] {
        let row = measure(&project, args);
        assert!(fits(&row, &wanted), "{args}: {row:#}");
    }
    assert!(!project.path("out.txt").exists());

    let close = measure(&project, "--run ./app -- -DWAIT=10 -DRESULT=1.250025");
    assert!(fits(&close, &json!({"output": "close", "in_plan": false})), "{close:#}");
    assert!((close["difference"].as_f64().unwrap() - 2e-5).abs() < 1e-6);
}

#[test]
#[ignore = "needs gcc"]
fn what_was_not_compared_is_told() {
    let project = built(PROGRAM);
    let timed = project.exits(0, "optlens try --run ./app -- -DWAIT=10");
    assert_has(&timed.stderr, "was not compared");
    let silent = project.exits(0, "optlens try --run './app /dev/null' -- -DWAIT=10");
    assert_has(&silent.stdout, "nothing verified");
    assert_has(&silent.stderr, "Nothing was verified");
}

#[test]
#[ignore = "needs gcc, on x86-64"]
fn a_variant_that_crashes_or_hangs_is_reported_and_the_rest_go_on() {
    let traps = "#ifdef __SSE4_2__\n#define CRASH\n#endif\n#ifdef __FAST_MATH__\n#define WAIT 99000\n#endif\n";
    let project = built(&format!("{traps}{PROGRAM}"));
    let rows = project.rows("try --run ./app");
    let level = rows.iter().find(|row| text(&row["change"]).contains("-march")).unwrap();
    assert_has(text(&level["detail"]), "crashed with SIGABRT");
    assert!(rows.iter().any(|row| text(&row["change"]).contains("PGO") && row["measured"].is_string()), "{rows:#?}");
    assert_has(&project.read(".optlens/try.log"), "crashed with SIGABRT");

    assert_has(text(&measure(&project, "--run ./app -- -ffast-math")["detail"]), "was stopped after");
    assert_has(text(&measure(&project, "--run ./app -- -fno-such-flag")["detail"]), "does not build");
}

#[test]
#[ignore = "needs gcc"]
fn what_cannot_be_measured_is_an_error() {
    let (project, elsewhere) = (built(PROGRAM), Project::new());
    std::fs::copy(project.path("app"), elsewhere.path("app")).unwrap();
    std::os::unix::fs::symlink(project.path("app"), elsewhere.path("link")).unwrap();
    let outside = |name: &str| format!("--run '\"{}\"'", elsewhere.path(name).display());
    for (args, message) in [
        (outside("app"), "ran no program that the build makes"),
        (outside("link"), "runs your own"),
        ("--run ./missing".to_owned(), "not found"),
        ("--run ./app --verify false".to_owned(), "with the unchanged program, --verify exits with status 1"),
        ("--run './app; sleep 99' --budget 3".to_owned(), "give a larger --budget"),
    ] {
        assert_has(&project.exits(2, &format!("optlens try {args}")).stderr, message);
    }
    project.edit("a.c", "WAIT 60", "WAIT 600");
    assert_has(&project.exits(2, "optlens try --run ./app").stderr, "a.c has changed since the build");
}

#[test]
#[ignore = "needs gcc, and perf or Valgrind, on x86-64"]
fn advice_that_was_measured_to_be_slower_is_no_longer_given() {
    let source = r#"#include <math.h>
#include <stdio.h>
#include <unistd.h>
float values[4096];
__attribute__((noinline)) void roots(int count) {
  for (int i = 0; i < count; i++) values[i] = sqrtf(values[i] + 2);
}
int main(int count, char **words) {
  for (int round = 0; round < 8000; round++) roots(4095 + count);
#ifdef __NO_MATH_ERRNO__
  usleep(400000);
#endif
  printf("secret-%g\n", values[9]);
}
"#;
    let project = Project::new();
    project.write("a.c", source).ok("optlens build -- gcc -O3 -march=native a.c -o app -lm");
    assert_has(&project.ok("optlens list --findings"), "Build this file with `-fno-math-errno`");
    // Two programs at once make it a matter of wall time.
    project.ok("optlens try --run './app & ./app; wait'");
    let listed = project.ok("optlens list --findings");
    assert!(!listed.contains("Build this file with") && listed.contains("× slower"), "{listed}");

    project.ok("optlens report");
    let pages = files_in(&project.path("html"));
    assert!(pages.values().all(|page| !String::from_utf8_lossy(page).contains("secret-2")));
}
