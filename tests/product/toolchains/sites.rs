//! Every loop is one site with one verdict and one share, and the gates pass nothing that they did not see.

use serde_json::{Value, json};

use super::reasons::findings;
use crate::support::{Project, assert_has, find, text};

const COMPILERS: [&str; 2] = ["clang-22 -O2", "gcc -O3"];

fn build(project: &Project, compiler: &str, code: &str) {
    project.write("a.c", code).ok(&format!("optlens build -- {compiler} -c a.c"));
}

fn built(compiler: &str, code: &str) -> Project {
    let project = Project::new();
    build(&project, compiler, code);
    project
}

/// The line and form of each loop.
fn loops(project: &Project, flags: &str) -> Value {
    let rows = findings(project, &format!("--topic loop {flags}"));
    let counted = rows.iter().filter(|row| row["echo"] == false);
    let mut loops: Vec<_> = counted.map(|row| (row["line"].as_u64(), text(&row["form"]).to_owned())).collect();
    loops.sort();
    json!(loops)
}

fn gate(compiler: &str, before: &str, after: &str) -> Project {
    let project = built(compiler, before);
    project.ok("optlens save -o base.optlens");
    build(&project, compiler, after);
    project
}

#[test]
#[ignore = "needs clang 22 and GCC"]
fn outer_loops_and_the_loops_of_one_line_or_macro_are_sites() {
    let code = "#define BOTH(a, n) for (int i = 0; i < n; i++) a[i] += 3; for (int i = 1; i < n; i++) a[i] *= a[i - 1];
        void in_macro(int *a, int n) { BOTH(a, n) }
        void on_line(int *a, int n) { for (int i = 0; i < n; i++) a[i] += 5; for (int i = 1; i < n; i++) a[i] /= a[i - 1]; }
        void note(int);
        void nested(int *a, int n) {
          for (int y = 0; y < n; y++) {
            note(y);
            for (int x = 0; x < n; x++) a[x] ^= y;
          }
        }";
    for compiler in COMPILERS {
        let wanted = json!([[2, "scalar"], [2, "vector"], [3, "scalar"], [3, "vector"], [6, "scalar"], [8, "vector"]]);
        assert_eq!(loops(&built(compiler, code), ""), wanted, "{compiler}");
    }
}

#[test]
#[ignore = "needs clang 22 and GCC"]
fn a_threaded_interpreter_is_one_loop_and_its_handlers_are_none() {
    let code = "void show(long);
        long run(const unsigned char *pc, long top) {
          static void *const table[] = {&&add, &&halve, &&print, &&branch, &&stop};
          goto *table[*pc++];
        add: top += *pc++; goto *table[*pc++];
        halve: top /= 2; goto *table[*pc++];
        print: show(top); goto *table[*pc++];
        branch: if (top) pc -= *pc; goto *table[*pc++];
        stop: return top;
        }";
    for compiler in COMPILERS {
        let loops = loops(&built(compiler, code), "");
        assert_eq!((loops.as_array().unwrap().len(), &loops[0][1]), (1, &json!("scalar")), "{compiler}: {loops}");
    }
}

#[test]
#[ignore = "needs GCC"]
fn an_outer_loop_that_was_threaded_around_a_vector_loop_is_no_scalar_inner_loop() {
    let code = "void add(int *restrict out, const int *in, int planes, int rows, int columns) {
          for (int plane = 0; plane < planes; plane++)
            for (int row = 0; row < rows; row++)
              for (int column = 0; column < columns; column++)
                out[column] = (out[column] >> 1) + in[(plane * rows + row) * columns + column];
        }";
    built("gcc -O3", code).ok("optlens check --must-vectorize ^add$");
}

#[test]
#[ignore = "needs clang 22 and GCC"]
fn code_that_cannot_be_decoded_leaves_the_records_verdict_and_a_gate_without_one_refuses() {
    let code = r#"int hash(const int *a, int n) {
          int h = 1;
          __asm__ volatile("jmp 1f; .byte 0x06, 0xe8; 1:");
          for (int i = 0; i < n; i++) h = h / 3 + a[i];
          return h;
        }"#;
    for compiler in COMPILERS {
        let project = built(compiler, code);
        let rows = findings(&project, "");
        let row = find(&rows, json!({"topic": "loop", "line": 4, "verdict": "missed", "evidence": "records"}));
        assert_has(text(&row["cause"]), "cannot decode");
        project.exits(1, "optlens check --must-vectorize ^hash$");
        project.exits(2, "optlens check --no-checks ^hash$");
    }
    built("gcc -O1", code).exits(2, "optlens check --must-vectorize ^hash$");
}

#[test]
#[ignore = "needs clang 22, lld and GCC"]
fn a_function_that_was_merged_has_its_twins_code() {
    let function = |name: &str| {
        format!(
            "int {name}(int *a, int n) {{\n  int h = 1;\n  for (int i = 0; i < n; i++) h = h / 3 + a[i];\n  return h;\n}}\n"
        )
    };
    let code = function("first") + &function("second");
    let by_linker = "clang-22 -O2 -ffunction-sections -fPIC -fvisibility=protected -fuse-ld=lld -Wl,--icf=all";
    for compiler in [by_linker, "gcc -Os"] {
        let project = Project::new();
        project.write("a.c", &code).ok(&format!("optlens build -- {compiler} -shared a.c -o a.so"));
        for name in ["first", "second"] {
            let failure = project.exits(1, &format!("optlens check --must-vectorize ^{name}$")).stdout;
            assert_has(&failure, "Loop not vectorized");
        }
    }
}

#[test]
#[ignore = "needs clang 22 and GCC"]
fn an_unrolled_loop_is_judged_by_the_instructions_that_remain() {
    let add = |element: &str| {
        format!(
            "void add({element} *restrict a, const float *b) {{\n  for (int i = 0; i < 16; i++)\n    a[i] += b[i];\n}}"
        )
    };
    for compiler in COMPILERS {
        built(compiler, &add("float")).ok("optlens check --min-vector-bits ^add$=128");
        let project = gate(compiler, &add("float"), &add("volatile float"));
        find(&findings(&project, ""), json!({"form": "gone", "verdict": "missed", "reason": "unrolled-scalar"}));
        project.exits(1, "optlens check --must-vectorize ^add$");
        project.exits(1, "optlens diff --fail-on-regression base.optlens");
    }
}

#[test]
#[ignore = "needs clang 22 and GCC"]
fn a_filter_on_a_function_shows_that_functions_copies() {
    let code = "static inline __attribute__((always_inline)) void add(int *to, const int *from, int n) {
          for (int i = 0; i < n; i++) to[i] *= from[i];
        }
        void apart(int *restrict a, const int *b, int n) { add(a, b, n); }
        void chained(int *a, int n) { add(a + 1, a, n); }";
    for compiler in COMPILERS {
        let project = built(compiler, code);
        assert_eq!(loops(&project, "--function ^apart$"), json!([[2, "vector"]]), "{compiler}");
        assert_eq!(loops(&project, "--function ^chained$"), json!([[2, "scalar"]]), "{compiler}");
    }
}

#[test]
#[ignore = "needs clang 22"]
fn one_cause_counts_once_and_can_be_accepted() {
    let code = |attribute: &str| {
        format!(
            "static {attribute} int twice(int x) {{ return 2 * x + 1; }}
            void all(int *a, int n) {{ for (int i = 0; i < n; i++) a[i] = twice(a[i]); }}
            int one(int x) {{ return twice(x) - 3; }}"
        )
    };
    let project = gate(COMPILERS[0], &code(""), &code("__attribute__((noinline))"));
    let told = project.exits(1, "optlens diff --fail-on-regression base.optlens").stdout;
    assert_has(&told, "1 regressed");
    let id = &told.split_once("--accept ").unwrap().1[..12];
    assert_has(&project.ok(&format!("optlens diff --fail-on-regression base.optlens --accept {id}")), "(1 accepted)");
    project.exits(1, "optlens diff --fail-on-regression base.optlens --accept 000000000000");
    project.write("optlens.toml", format!("[diff]\naccept = ['{id}']\n"));
    project.ok("optlens diff --fail-on-regression base.optlens");
}

#[test]
#[ignore = "needs clang 22"]
fn what_initializes_a_global_is_no_regression() {
    let code = |attribute: &str| {
        format!("int seed();\n{attribute} inline int next() {{ return seed() + 1; }}\nint global = next();")
    };
    let project = gate("clang-22 -O2 -x c++", &code(""), &code("__attribute__((noinline))"));
    project.ok("optlens diff --fail-on-regression base.optlens");
}

/// `hot` takes nearly all of the run, in two copies. `cold` runs once.
fn program(hot: &str, cold: &str) -> String {
    format!(
        "static inline __attribute__((always_inline)) void hot(int *a, int n) {{
          for (int i = 1; i < n; i++) a[i] = {hot};
        }}
        __attribute__((noinline)) void left(int *a, int n) {{ hot(a, n); }}
        __attribute__((noinline)) void right(int *a, int n) {{ hot(a + 4, n - 4); }}
        __attribute__((noinline)) void cold(int *a, int n) {{ for (int i = 1; i < n; i++) a[i] = {cold}; }}
        int data[4096];
        int main(int count, char **words) {{
          cold(data, 4000 + count);
          for (int round = 0; round < 200000; round++) left(data, 4000 + count), right(data, 4000 + count);
          return 0;
        }}"
    )
}

const PARALLEL: &str = "a[i] * 3u + 1";
const SERIAL: &str = "a[i] * a[i - 1] + 1u";

fn profiled() -> Project {
    let project = Project::new();
    project.write("a.c", program(PARALLEL, PARALLEL)).ok("optlens build -- clang-22 -O2 a.c -o app");
    project.ok("perf record -q -e cpu-clock -o perf.data ./app");
    project
}

#[test]
#[ignore = "needs clang 22 and perf"]
fn a_loop_has_one_share_which_is_that_of_all_its_copies() {
    let project = profiled();
    let samples = |flags: &str| {
        let rows = findings(&project, &format!("--profile perf.data {flags}"));
        find(&rows, json!({"topic": "loop", "line": 2}))["hotness"].as_u64().unwrap()
    };
    let (left, right) = (samples("--function ^left$"), samples("--function ^right$"));
    assert!(left > 0 && right > 0);
    assert_eq!(samples(""), left + right);

    let listed = project.ok("optlens list --findings --at a.c:2 --profile perf.data");
    let share = regex::Regex::new(r"([\d.]+%) of the run").unwrap().captures(&listed).unwrap()[1].to_owned();
    assert_has(&project.ok("optlens asm --at a.c:2 --profile perf.data"), &format!("· {share} of the run"));
    project.ok("optlens --profile perf.data");
    assert_has(&project.read("html/loops.part1.html"), &format!(">{share}<"));
}

#[test]
#[ignore = "needs clang 22 and perf"]
fn a_baseline_with_a_profile_lets_the_gate_judge_hot_code_alone() {
    let project = profiled();
    project.ok("optlens save -o base.optlens --profile perf.data");
    for (hot, cold, status) in [(PARALLEL, SERIAL, 0), (SERIAL, PARALLEL, 1)] {
        project.write("a.c", program(hot, cold)).ok("optlens build -- clang-22 -O2 a.c -o app");
        project.exits(1, "optlens diff --fail-on-regression base.optlens");
        project.exits(status, "optlens diff --fail-on-regression base.optlens --min-hotness 5%");
    }
}

#[test]
#[ignore = "needs clang 22 and GCC"]
fn an_inlined_function_is_one_function_and_its_loop_has_one_id_under_any_compiler() {
    let code = "void note(int);
        namespace {
        struct Sum {
          int value;
          Sum(int start) : value(start) { note(start); }
          void add(int n) { for (int i = 0; i < n; i++) note(value += i); }
        };
        }
        int main(int count, char **) {
          Sum sum(count);
          sum.add(count);
          auto twice = [](int x) { note(x * 2); };
          twice(sum.value);
        }";
    let ids = COMPILERS.map(|compiler| {
        let project = built(&format!("{compiler} -x c++"), code);
        let callees = project.rows("inline");
        let counts: Vec<_> = callees.iter().map(|row| json!([row["inlined"], row["copies"]])).collect();
        assert_eq!(counts, vec![json!([1, 1]); 3], "{compiler}: {callees:?}");
        find(&findings(&project, ""), json!({"topic": "loop", "line": 6, "functions": ["main"]}))["id"].clone()
    });
    assert_eq!(ids[0], ids[1]);
}

#[test]
#[ignore = "needs clang 22 and GCC"]
fn a_version_of_a_loop_that_stays_scalar_is_a_miss() {
    let code = |otherwise: &str| {
        format!(
            "float curve(float);
            void apply(float *restrict out, const float *in, int n, int mode) {{
              for (int i = 0; i < n; i++)
                if (mode) out[i] = in[i] * 2;
                else out[i] = {otherwise};
            }}"
        )
    };
    for compiler in ["clang-22 -O3", "gcc -O3"] {
        built(compiler, &code("in[i] + 3")).ok("optlens check --must-vectorize ^apply$");
        for otherwise in ["curve(in[i])", "out[i - 1] * in[i]"] {
            let project = gate(compiler, &code("in[i] + 3"), &code(otherwise));
            project.exits(1, "optlens check --must-vectorize ^apply$");
            project.exits(1, "optlens diff --fail-on-regression base.optlens");
        }
    }
}

#[test]
#[ignore = "needs clang 22 and GCC"]
fn a_few_packed_instructions_do_not_hide_a_call_or_a_sum_in_each_unrolled_round() {
    let code = "#include <math.h>
        void wave(float *restrict out, const float *in) {
          for (int i = 0; i < 8; i++) out[i] = sinf(in[i]) * 2;
        }
        float dot(const float *a, const float *b) {
          float sum = 0;
          for (int i = 0; i < 8; i++) sum += a[i] * b[i];
          return sum;
        }";
    for compiler in COMPILERS {
        let project = built(&format!("{compiler} -mavx2"), code);
        project.exits(1, "optlens check --must-vectorize ^wave$");
        project.exits(1, "optlens check --must-vectorize ^dot$");
    }
}

#[test]
#[ignore = "needs rustc"]
fn rusts_gates_see_a_check_that_ends_in_a_plain_panic_and_a_loop_on_its_functions_line() {
    let project = Project::new();
    project.write(
        "a.rs",
        "#[no_mangle] pub fn queue(a: &std::collections::VecDeque<u32>, i: usize) -> u32 { a[i] }
        #[no_mangle] pub fn tail(a: &[u8], i: usize) -> &[u8] { a.split_at(i).1 }
        #[no_mangle] pub fn take(a: &mut Vec<u32>, i: usize) -> u32 { a.swap_remove(i) }
        #[no_mangle] pub fn sum(a: &[f32; 16]) -> f32 { a.iter().sum() }",
    );
    project.ok("optlens build -- rustc -O --crate-type=lib --emit=obj a.rs");
    for name in ["queue", "tail", "take"] {
        assert_has(&project.exits(1, &format!("optlens check --no-checks ^{name}$")).stdout, "remains");
    }
    project.ok("optlens check --no-checks ^sum$");
    assert_has(&project.exits(1, "optlens check --must-vectorize ^sum$").stdout, "is scalar");
}

#[test]
#[ignore = "needs GCC"]
fn a_function_that_gains_a_call_has_one_row_of_sizes() {
    let code = |value: &str| format!("int next(int);\nint twice(int x) {{ return {value} * 2 + 1; }}");
    let told = gate("gcc -O3", &code("x"), &code("next(x)")).ok("optlens diff base.optlens");
    assert_eq!(told.matches("twice: instructions").count(), 1, "{told}");
}
