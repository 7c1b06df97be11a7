//! Machine code in a terminal, and on the pages that need no scripts.

use crate::support::records::note;
use crate::support::{Project, assert_has, files_in, site};

const PROFILED: &str = "hot.opt.yaml --profile hot.perf.data --binary hot";

fn profiled() -> Project {
    Project::copy_of(&["tests/fixtures/programs", "tests/fixtures/profile"])
}

/// `loops.c`, with `object` beside its record as `a.o`.
fn loops(object: &str) -> Project {
    let project = Project::copy_of(&["tests/fixtures/code"]);
    project.write("build/a.o", project.bytes(object));
    project.write("build/a.opt.yaml", note("loops.c:14:3", "scale", "note"));
    project
}

#[test]
fn asm_prints_a_function_between_its_lines_with_loops_named() {
    let project = loops("clang-x86.o");
    let text = project.ok("optlens asm build --function ^scale$");
    assert!(text.starts_with("scale: ") && !text.contains("\nfill: "), "{text}");
    assert_has(&text, "┌ Main loop of loops.c:14 · vector, 256 bits");
    assert_has(&text, "┌ Remainder of loops.c:14 · scalar");
    assert_has(&text, "│ loops.c:12  static inline float twice(float x)");
    assert_has(&text, "» vaddps ymm");
    assert_has(&text, "; add, 8 floats at once");
    assert_has(&text, "jne ↑ ");
    assert_has(&project.ok("optlens asm build --function ^scale$ --syntax att"), "» vaddps %ymm");

    let inlined = project.ok("optlens asm build --function ^twice$");
    assert!(inlined.starts_with("scale: ") && inlined.contains("loops.c:12") && !inlined.contains("jne"), "{inlined}");
    assert_has(&project.ok("optlens asm build --function ^nested$"), "│ ┌ Loop of loops.c:");
    assert_has(&loops("clang-arm.o").ok("optlens asm build --at loops.c:14 --syntax att"), "add, 4 floats at once");
}

#[test]
fn asm_at_a_line_prints_its_whole_loop_with_the_hottest_copy_first() {
    let text = profiled().ok(&format!("optlens asm {PROFILED} --at ./hot.c:4:3"));
    assert!(text.starts_with("often: "), "{text}");
    assert_has(&text, "\nseldom: ");
    assert_has(&text, "hot.c:5  total += values[i] * values[i];");
    assert!(text.lines().any(|line| line.contains("% │") && line.contains("addss")), "{text}");
    assert!(!text.contains("; return"), "{text}");
}

#[test]
fn asm_tells_why_it_prints_nothing() {
    let project = loops("clang-x86.o");
    let refusals = [
        ("", "--function RE or --at FILE:LINE"),
        ("--at loops.c", "expected a file and a line"),
        ("--at oops.c:14", "no source file called oops.c"),
        ("--at loops.c:1", "no instruction comes from loops.c:1"),
        ("--function nowhere", "no instruction comes from a function that matches"),
        ("--function scale --no-code", "cannot work with --no-code"),
    ];
    for (flags, message) in refusals {
        assert_has(&project.exits(2, &format!("optlens asm build {flags}")).stderr, message);
    }
    assert_has(&profiled().exits(2, "optlens asm hot.opt.yaml --at hot.c:4").stderr, "--binary");
}

#[test]
fn a_symbol_cannot_drive_the_terminal_or_the_page() {
    let project = loops("clang-x86.o");
    let mut object = project.bytes("build/a.o");
    let symbol = object.windows(5).position(|bytes| bytes == b"work\0").unwrap();
    object[symbol..symbol + 4].copy_from_slice(b"<q>\x1b");
    project.write("build/a.o", object);
    let text = project.ok("optlens asm build --function ^nested$");
    assert!(text.contains("call <q>\u{fffd}") && !text.contains('\x1b'), "{text}");
    project.ok("optlens build/a.opt.yaml");
    assert_has(&site::checked(&project.path("html"))["index.html"].text, "call <q>");
    assert!(!project.read("html/index.html").contains("<q>"));
}

#[test]
fn the_index_and_the_loops_page_show_the_code_without_scripts() {
    let project = profiled();
    project.ok(&format!("optlens {PROFILED} -j 1"));
    let pages = site::checked(&project.path("html"));
    let index = &pages["index.html"].text;
    assert_has(index, "Machine code comes from hot.");
    assert_has(index, "Machine code of the loop scalar");
    assert_has(index, "mulss xmm");
    assert!(!index.contains("There is no profile"));
    let loops = &pages["loops.part1.html"].text;
    assert!(loops.find("hot.c:4 in often").unwrap() < loops.find("hot.c:18 in ").unwrap(), "{loops}");
    assert_has(loops, "Share of run");
    assert_has(loops, "scalar float-order");
    assert_has(&pages["hot.c.html"].text, "4scalar for (int i");

    project.ok(&format!("optlens {PROFILED} -j 4 -o again"));
    assert!(files_in(&project.path("html")) == files_in(&project.path("again")));
}

#[test]
fn records_alone_give_a_loops_page_and_the_index_says_what_is_missing() {
    let project = profiled();
    project.ok("optlens hot.opt.yaml");
    let pages = site::checked(&project.path("html"));
    assert_has(&pages["index.html"].text, "rest on the compiler's records alone");
    assert_has(&pages["index.html"].text, "optlens build --run ./your-program");
    assert_has(&pages["loops.part1.html"].text, "scalar float-order");
    assert!(!pages["loops.part1.html"].text.contains("Share of run"));
    assert!(!files_in(&project.path("html")).keys().any(|name| name.starts_with("data-code")));
}

#[test]
fn filters_decide_which_functions_have_their_code_published() {
    let project = loops("clang-x86.o");
    let has_code = |line: u32| project.read("html/loops.c.html").contains(&format!("id=L{line} data-m"));
    project.ok("optlens build/a.opt.yaml");
    assert!(has_code(14) && has_code(17) && !has_code(1));
    assert_has(&site::checked(&project.path("html"))["loops.c.html"].text, "14vec 256");
    project.ok("optlens build/a.opt.yaml --function ^scale$");
    assert!(has_code(14) && !has_code(17));
    assert_has(&site::checked(&project.path("html"))["loops.part1.html"].text, "1 loop: 1 vector");
}

#[test]
#[ignore = "needs clang 22 and GCC"]
fn an_address_shows_as_its_symbol_or_number_and_a_string_stays_out() {
    let project = Project::new();
    project.write(
        "a.c",
        "extern struct { int a, b, c, d, e; } other;
         static const int table[] = {3, 1, 4, 1, 5, 9, 2, 6};
         double scale(double x) { return x * 3.14159; }
         int look(int i) { return table[i] + other.e; }
         void mask(long *p) { for (int i = 0; i < 64; i++) p[i] ^= 0x4241414141414141; }
         void fill(char *p) { __builtin_memcpy(p, \"AAAABBBBCCCCDDDDEEEEFFFFGGGGHHH\", 32); }",
    );
    let builds = [
        ("clang-22", ["[=3.14159]", "[rip+table]", "[rip+other@GOT]"]),
        ("gcc", ["[=3.14159]", "[rip+table]", "[rip+other+0x10]"]),
        ("gcc -fno-pic", ["[=3.14159]", "*4+table]", "[rip+other+0x10]"]),
        ("clang-22 --target=aarch64-linux-gnu", ["// =3.14159", "// table", "// other@GOT"]),
    ];
    for (compiler, operands) in builds {
        project.ok(&format!("optlens build -- {compiler} -O2 -c a.c"));
        let text = project.ok("optlens asm --function .");
        operands.iter().for_each(|operand| assert_has(&text, operand));
        let spells_text = |line: &str| line.contains('=') && line.contains("41414141") && !line.contains("a.c:");
        assert!(text.contains(".rodata") && !text.lines().any(spells_text), "{text}");
    }
}
