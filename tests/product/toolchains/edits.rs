//! Harmless edits and real regressions, compiled.

use serde_json::{Value, json};

use crate::support::{Project, find};

const SCALE: &str = "void scale(int *a, int n) {\n  for (int i = 0; i < n; i++)\n    a[i] = step(a[i]);\n}\n";
const WALK: &str = "int walk(Node *node) {\n  int sum = 0;\n  auto add = [&](int x) { sum += step(x); };\n  for (; node; node = node->next) add(log_it(node->value));\n  return sum;\n}\n";
const HEAD: &str =
    "struct Node { Node *next; int value; };\nint log_it(int);\nstatic int step(int x) { return x * 3; }\n";
const RUST: &str = "fn step(x: u32) -> u32 {\n    let mut y = x;\n    for _ in 0..3 {\n        y = y.wrapping_mul(y) ^ 5;\n    }\n    y\n}\n#[inline(never)]\npub fn scale(a: &mut [u32]) {\n    for x in a {\n        *x = step(*x);\n    }\n}\n";

/// Each side is compiled in a checkout of its own.
fn changes(name: &str, compile: &str, old: &str, new: &str, new_flags: &str) -> Vec<Value> {
    let project = Project::new();
    for (folder, code, flags) in [("old", old, ""), ("new", new, new_flags)] {
        project
            .write(&format!("{folder}/{name}"), code)
            .ok(&format!("sh -c 'cd {folder} && {compile} {flags} {name}'"));
    }
    project.rows("diff old new")
}

#[test]
#[ignore = "needs clang 22"]
fn edits_of_cpp() {
    let old = format!("{HEAD}{SCALE}{WALK}");
    let diff = |new: &str, flags| changes("a.cc", "clang++-22 -O2 -c -fsave-optimization-record", &old, new, flags);
    for (new, flags) in [
        (format!("\n\n{}", old.replace("{\n", "{\n  // moved\n")), ""),
        (old.replace("\n  ", "\n\t\t  "), ""),
        (format!("{HEAD}{WALK}{SCALE}"), ""),
        (old.clone(), "-funique-internal-linkage-names -mllvm -inline-threshold=400"),
    ] {
        assert_eq!(diff(&new, flags), [] as [Value; 0], "{new} {flags}");
    }
    let worse = diff(&old.replace("static int step", "\n__attribute__((noinline)) static int step"), "");
    find(&worse, json!({"change": "regressed", "topic": "loop", "line": 6, "callee_name": "step(int)"}));
    find(&worse, json!({"change": "regressed", "topic": "inline", "line": 7}));
}

#[test]
#[ignore = "runs rustc with unstable flags"]
fn edits_of_rust() {
    // What rustc inlines before LLVM sees it leaves no record, so `step` is kept from that.
    let rustc = "RUSTC_BOOTSTRAP=1 rustc -O -Zinline-mir-threshold=0 -Zcross-crate-inline-threshold=never --crate-type=lib -Ccodegen-units=1 -Cdebuginfo=1 -Cremark=all -Zremark-dir=remarks";
    let diff = |new: &str, flags| changes("lib.rs", rustc, RUST, new, flags);
    assert_eq!(diff(&format!("// moved\n{}", RUST.replace("    ", "  ")), "-Cmetadata=other"), [] as [Value; 0]);
    let worse = diff(&format!("#[inline(never)]\n{RUST}"), "");
    find(&worse, json!({"change": "regressed", "topic": "inline", "callee_name": "lib::step", "line": 12}));
    find(&worse, json!({"change": "regressed", "topic": "loop", "file": "new/lib.rs"}));
}
