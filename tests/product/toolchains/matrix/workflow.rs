//! A project under make: its build, its gates, a trial and a regression.

use itertools::Itertools;
use serde_json::json;

use super::super::reasons::{findings, list};
use super::{Cell, judge};
use crate::support::{Project, assert_has, find, text};

const C: &str = "static int twice(int x) { return x + x; }
void bump(int *v, int n) {
  for (int i = 0; i < n; i++)
    v[i] = twice(v[i]) + 3;
}
float total(const float *v, int n) {
  float sum = 0;
  for (int i = 0; i < n; i++)
    sum += v[i];
  return sum;
}
";
const CPP: &str = "#include <numeric>
#include <vector>
static int twice(int x) { return x + x; }
void bump(std::vector<int> &v) {
  for (int i = 0, n = v.size(); i < n; i++)
    v[i] = twice(v[i]) + 3;
}
float total(const std::vector<float> &v) { return std::accumulate(v.begin(), v.end(), 0.0f); }
int pick(const std::vector<int> &v, const std::vector<int> &at) {
  int sum = 0;
  for (int i : at) sum += v.at(i);
  return sum;
}
";
const FORTRAN: &str = "module shapes
contains
  subroutine bump(v, n)
    integer :: n, i, v(n)
    do i = 1, n
      v(i) = twice(v(i)) + 3
    end do
  contains
    integer function twice(x)
      integer :: x
      twice = x + x
    end function
  end subroutine
  real function total(v, n)
    integer :: n, i
    real :: v(n)
    total = 0
    do i = 1, n
      total = total + v(i)
    end do
  end function
end module
";

fn has_vector_loop(project: &Project, name: &str) -> bool {
    judge::with_vector_loops(project, "code.o").iter().any(|symbol| symbol.contains(name))
}

fn run_through(cell: Cell) {
    let (code, scope, worse) = match cell.extension() {
        "c" => (C, "", ["v[i] = twice", "v[v[i]] = twice"]),
        "cc" => (CPP, "", ["v[i] = twice", "v[v[i]] = twice"]),
        _ => (FORTRAN, "shapes::", ["v(i) = twice", "v(v(i)) = twice"]),
    };
    let (project, file, level) = (Project::new(), cell.compiler.file, cell.level());
    // An assembly step and a link have no use for the flags that optlens adds, and must not complain of them.
    let others = match cell.extension() {
        "c" => "\t$(TOOL) -Werror -c empty.s\n\t$(TOOL) -Werror -shared -nostdlib empty.o -o empty.so\n",
        _ => "",
    };
    let rule = format!("code.o: {file}\n\t$(TOOL) {level} $(MORE) -c {file} -o code.o\n{others}");
    project.write("Makefile", format!("TOOL = {}\n{rule}", cell.compiler.command));
    project.write(file, code).write("empty.s", "").ok("make");
    let disassembly = || project.ok("llvm-objdump-22 -d code.o");
    let plain = disassembly();
    assert!(has_vector_loop(&project, "bump"));

    let build = project.exits(0, "optlens build --no-highlight -- make -B");
    assert!(!build.stderr.contains("warning"), "{}", build.stderr);
    assert_eq!(disassembly(), plain);
    let rows = findings(&project, "--strict --topic loop");
    assert!(rows.iter().all(|row| row["file"] == file && row["evidence"] == "code"), "{rows:#?}");

    project.ok(&format!("optlens check --must-vectorize ^{scope}bump$ --no-checks ^{scope}bump$ --must-inline twice"));
    project.exits(1, &format!("optlens check --must-vectorize ^{scope}total$"));
    if cell.extension() == "cc" {
        assert_has(&project.exits(1, "optlens check --no-checks ^pick$").stdout, "bounds");
    }

    let sum = find(&rows, json!({"reason": "float-order"}));
    let trials = project.rows(&format!("try --at {file}:{}", sum["line"]));
    assert!(trials.iter().all(|trial| trial["outcome"] != "fails"), "{trials:#?}");
    let flags = list(&find(&trials, json!({"outcome": "mends", "patch": null}))["flags"]).iter().map(text).join(" ");
    project.ok("optlens save -o before.optlens");
    project.ok(&format!("optlens build --no-highlight -- make -B 'MORE={flags}'"));
    assert!(has_vector_loop(&project, "total"));
    project.ok(&format!("optlens check --must-vectorize ^{scope}total$"));
    project.ok("optlens diff --fail-on-regression before.optlens");

    project.edit(file, worse[0], worse[1]);
    project.ok("optlens build --no-highlight -- make -B");
    assert!(!has_vector_loop(&project, "bump"));
    assert_has(&project.exits(1, "optlens diff --fail-on-regression before.optlens").stdout, "bump");
}

#[test]
#[ignore = "needs the toolchains of tests/matrix"]
fn a_build_is_unchanged_and_its_gates_and_trials_agree_with_the_disassembly() {
    for cell in Cell::chosen().into_iter().filter(|cell| cell.extension() != "rs") {
        println!("{}", cell.compiler.command);
        run_through(cell);
    }
}

#[test]
#[ignore = "needs the toolchains of tests/matrix"]
fn a_vector_loop_that_is_unrolled_beside_its_remainder_is_no_miss() {
    let code =
        "int out[4];\nfloat in[4];\nvoid scale(int n) {\n  for (int i = 0; i < n; i++)\n    out[i] = in[i] * 3;\n}\n";
    let is_chosen = |cell: &Cell| cell.extension() == "c" && ["gcc-15", "gcc-16"].contains(&cell.toolchain);
    for cell in Cell::chosen().into_iter().filter(is_chosen) {
        let project = Project::new();
        cell.compiler.build(&project, code, "-O2");
        assert_has(&project.ok("llvm-objdump-22 -d code.o"), "mulps");
        project.ok("optlens check --must-vectorize ^scale$");
    }
}
