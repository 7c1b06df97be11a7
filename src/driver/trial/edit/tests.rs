use super::*;
use crate::analysis::reasons::Compiler;
use crate::model::FileId;

fn edited(source: &str, edit: impl Fn(&SourceText<'_>) -> Option<Splice>) -> Option<String> {
    edit(&SourceText::new(source.as_bytes()))
        .map(|splice| String::from_utf8(splice.applied_to(source.as_bytes())).unwrap())
}

fn at(line: u32, column: u32) -> Location {
    Location { file: FileId(1), line, column }
}

#[test]
fn a_pragma_gets_a_line_of_its_own_above_its_loop() {
    for (source, place, wanted) in [
        ("{\r\n  for (;;) x();\r\n", at(2, 3), Some("{\r\n#P\r\n  for (;;) x();\r\n")),
        ("for (;;) for (;i<n;) x();", at(1, 17), Some("for (;;)\n#P\n  for (;i<n;) x();")),
        ("\u{feff}do {", at(1, 1), Some("\u{feff}#P\ndo {")),
        ("  } while (x);", at(1, 5), None),
        ("#define EACH \\\n  for (;;)", at(2, 3), None),
        ("  EACH(x) // for (each)", at(1, 3), None),
        ("x", at(9, 1), None),
    ] {
        assert_eq!(edited(source, |text| loops::put_above(text, place, "#P")).as_deref(), wanted, "{source}");
    }
}

#[test]
fn no_pragma_is_parted_from_its_loop() {
    for (above, new, is_put) in [
        ("#pragma omp parallel for\n", "#pragma GCC ivdep", false),
        ("#pragma omp parallel for \\\n  schedule(static)\n// Rows.\n\n", "#pragma GCC ivdep", false),
        ("#ifdef _OPENMP\n#pragma omp for\n#endif\n", "#pragma GCC ivdep", false),
        ("#pragma omp for collapse(2)\nfor (;;) {\n", "#pragma GCC ivdep", false),
        ("PARALLEL_FOR\n", "#pragma GCC ivdep", false),
        ("#pragma GCC unroll 4\n", "#pragma omp simd", false),
        ("#pragma GCC unroll 4\n", "#pragma GCC ivdep", true),
        ("#pragma omp parallel for\nfor (;;) {\n", "#pragma GCC ivdep", true),
        ("#pragma omp parallel for\nfor (;;) x();\n", "#pragma GCC ivdep", true),
        ("if (n > 1)\n", "#pragma GCC ivdep", true),
    ] {
        let (source, line) = (format!("{{\n{above}for (;;) y();\n"), above.lines().count() as u32 + 2);
        assert_eq!(edited(&source, |text| loops::put_above(text, at(line, 1), new)).is_some(), is_put, "{above}");
    }
}

#[test]
fn only_what_is_merely_added_to_counts_as_a_sum() {
    for (source, wanted) in [
        ("for (i = 0; i < n; i += 2)\n  t += v[i];\nu += 1;", Some("t")),
        ("for (;;) { a = a + v[k]; k += 2; /* b */ if (x) b -= 1; }", Some("a,b")),
        ("for (;;) { t += v[i]; out[i] = t; }", None),
        ("for (;;) { float t = 0; t += 1; s->t += 1; }", None),
        ("while (n--) t += 1;", None),
        ("for (;;) { t += 1;", None),
    ] {
        let splice = loops::put_above_sum(&SourceText::new(source.as_bytes()), at(1, 1), "r(+:sum)");
        assert_eq!(splice.map(|it| it.shown), wanted.map(|names| format!("r(+:{names})")), "{source}");
    }
}

#[test]
fn a_replacement_is_looked_for_along_a_chain_of_calls() {
    let replaced = |source: &str, line: u32| edited(source, |text| loops::replace(text, line, ".a(", ".b("));
    assert_eq!(replaced("v.a(1)\n  .map(f)\n  .sum()", 3).unwrap(), "v.b(1)\n  .map(f)\n  .sum()");
    assert_eq!(replaced("v\n  .a(1)", 1).unwrap(), "v\n  .b(1)");
    assert_eq!(replaced("v.a(1);\nw.sum() // .a(", 2), None);
}

#[test]
fn an_inclusive_range_keeps_its_values() {
    for (source, wanted) in [
        ("for i in 1..=n {", Some("for i in 1..n + 1 {")),
        ("(0..=f(a, b) >> 1).sum()", Some("(0..(f(a, b) >> 1) + 1).sum()")),
        ("for byte in 0..=255u8 {", None),
        ("for i in 0..=u32::MAX {", None),
    ] {
        assert_eq!(edited(source, |text| loops::replace(text, 1, "..=", "")).as_deref(), wanted);
    }
}

#[test]
fn an_attribute_goes_where_c_and_cpp_allow_it() {
    use {Compiler::*, Language::*};
    for (source, compiler, language, wanted) in [
        ("}\nstatic char *\nf(int x) {", Gcc, C, "}\nA((a)) inline static char *\nf(int x) {"),
        ("// f\nstatic inline int f(int x) {", Gcc, C, "// f\nA((a)) static inline int f(int x) {"),
        ("__attribute__((noinline)) static int f() {", Clang, C, "A((a)) inline static int f() {"),
        ("static int f(int x,\n  int y)\n{", Clang, C, "A((a)) inline static int f(int x,\n  int y)\n{"),
        ("API int f(int x) {", Clang, C, "A((a)) API int f(int x) {"),
        ("int S::f(int x) {", Gcc, Cpp, "A((a, used)) inline int S::f(int x) {"),
        ("struct S { static int f() {", Gcc, Cpp, "struct S { A((a)) inline static int f() {"),
        (
            "template <class T = V<int>>\n[[nodiscard]] static T f(T x) {",
            Gcc,
            Cpp,
            "template <class T = V<int>>\n[[nodiscard]] A((a)) inline static T f(T x) {",
        ),
    ] {
        let callee = Callee { name: "f", line: source.lines().count() as u32, is_weak: false, language, compiler };
        assert_eq!(edited(source, |text| callee::mark_c(text, &callee, "A((a)) inline")).unwrap(), wanted);
    }
    let made_by_macro = Callee { name: "f", line: 1, is_weak: false, language: C, compiler: Gcc };
    assert_eq!(edited("DEFINE(f, int)", |text| callee::mark_c(text, &made_by_macro, "A")), None);
}

#[test]
fn a_rust_function_ends_up_with_one_inline_attribute() {
    for (source, wanted) in [
        ("  pub(crate) unsafe fn f<T>() {", Some("  #[inline(always)]\n  pub(crate) unsafe fn f<T>() {")),
        (" #[inline(never)]\n /// Doc.\n fn f() {", Some(" #[inline(always)]\n /// Doc.\n fn f() {")),
        ("#[inline(always)]\nfn f() {", None),
        ("let f = |x| {", None),
    ] {
        let line = source.lines().count() as u32;
        assert_eq!(edited(source, |text| callee::mark_rust(text, line, "f", "#[inline(always)]")).as_deref(), wanted);
    }
}

#[test]
fn a_patch_has_three_lines_of_context_and_tells_of_a_missing_line_end() {
    let patch = patch::unified("a b.c", b"1\n2\n3\n4\n5\n6", b"1\n2\n3\n4\nnew\n5\n6");
    assert_eq!(
        String::from_utf8(patch).unwrap(),
        "--- a/a b.c\t\n+++ b/a b.c\t\n@@ -2,5 +2,6 @@\n 2\n 3\n 4\n+new\n 5\n 6\n\\ No newline at end of file\n"
    );
}

#[test]
fn each_pointer_parameter_is_marked_once() {
    for (language, source, wanted) in [
        (
            Language::C,
            "void f(int *a, int n,\n  const char **b) {",
            Some("void f(int *R a, int n,\n  const char **R b) {"),
        ),
        (Language::C, "void f(double a[N][M], int (*b)[4]) {", Some("void f(double a[R N][M], int (*R b)[4]) {")),
        (
            Language::Cpp,
            "void f(map<A, B *> &m, T &&t, int a[4]) {",
            Some("void f(map<A, B *> &R m, T &&t, int a[4]) {"),
        ),
        (Language::C, "void f(int *restrict a, void (*g)(int *x), int n) {", None),
        (Language::C, "#define F void f(int *a) {", None),
    ] {
        let function = Callee { name: "f", line: 1, is_weak: false, language, compiler: Compiler::Gcc };
        assert_eq!(edited(source, |text| parameters::mark(text, &function, "R")).as_deref(), wanted, "{source}");
    }
}

#[test]
fn a_slice_is_cut_only_where_nothing_else_sees_its_length() {
    for (head, body, rest, wanted) in [
        ("0..n", "a[i] += b[i] + b[i];", "", Some("let a = &mut a[..n]; let b = &b[..n];")),
        ("1..a.len()", "if a[i] == b[i] { c[i].x = 1 }", "", Some("let b = &b[..a.len()]; let c = &mut c[..a.len()];")),
        ("0..n", "t += a[i] * a[i + 1] + self.v[i];", "", Some("assert!(a.len() >= n); assert!(self.v.len() >= n);")),
        ("0..n", "t += a[i];", "println!(\"{a:?}\");", Some("assert!(a.len() >= n);")),
        ("0..a.len() - 1", "t += a[i];", "", Some("assert!(a.len() >= a.len() - 1);")),
        ("0..next()", "t += a[i];", "", None),
        ("0..=n", "t += a[i];", "", None),
        ("0..n", "t += a[j] + row(j)[i];", "", None),
    ] {
        let source = format!("fn f() {{\n  for i in {head} {{\n    {body}\n  }}\n  {rest}\n}}\n");
        assert_eq!(
            slices::cut(&SourceText::new(source.as_bytes()), 3).map(|it| it.shown).as_deref(),
            wanted,
            "{source}"
        );
    }
}
