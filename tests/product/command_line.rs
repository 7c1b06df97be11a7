//! Flags, formats and exit statuses.

use std::io::Read;
use std::process::Stdio;

use crate::support::records::{hot, note, record};
use crate::support::{Project, assert_has, repository, text};

fn mixed() -> Project {
    let project = Project::new();
    let records = [
        hot(100, note("a.c:1:2", "_ZN2ns1fEv", "first")),
        hot(1, record("Passed licm Hoisted", "b.c:2:1", "g", &[("String", "=second")])),
        record("AnalysisAliasing other Odd", "/usr/include/c.h:3:1", "h", &[("String", "third")]),
    ];
    project.write("a.opt.yaml", records.concat());
    project
}

#[test]
fn each_filter_chooses_its_remarks() {
    let project = mixed();
    for (filter, functions) in [
        ("--filter ^li", "g"),
        ("--kind missed,analysis", "h ns::f()"),
        ("--name Odd", "h"),
        ("--function ^ns::f$", "ns::f()"),
        ("--function ^_ZN", "ns::f()"),
        ("--file ^b", "g"),
        ("--exclude-name Odd|Name", "g"),
        ("--exclude-text ir", "g"),
        ("--min-hotness 2", "ns::f()"),
        ("--min-hotness 1%", "ns::f() g"),
        ("--no-external", "ns::f() g"),
    ] {
        let rows = project.rows(&format!("list . {filter}"));
        assert_eq!(
            rows.iter().map(|row| text(&row["function_name"])).collect::<Vec<_>>().join(" "),
            functions,
            "{filter}"
        );
        project.ok(&format!("optlens . {filter}"));
        crate::support::site::checked(&project.path("html"));
    }
    project.write("optlens.toml", "[input]\nkind = \"passed\"\n");
    assert_eq!((project.rows("list .").len(), project.rows("list . --kind passed,missed").len()), (1, 2));
}

#[test]
fn text_reads_as_diagnostics_and_csv_holds_no_formula() {
    let project = mixed();
    assert_has(&project.ok("optlens list ."), "\na.c:1:2: missed: first [pass/Name] in ns::f() (hotness 100)\n");
    assert_has(&project.ok("optlens list --format csv ."), "\npassed,licm,Hoisted,b.c,2,1,g,g,1,1,,'=second\n");
    assert_has(&project.ok("optlens stats ."), "3 distinct remarks in 3 records");
}

#[test]
fn errors_exit_with_two_and_say_what_to_do() {
    let project = mixed();
    project
        .write("empty/readme", "")
        .write("damaged/a.opt.yaml", "--- !Missed\nPass: [\n...\n".repeat(9) + &note("a.c:1", "f", "x"));
    project.write("not-records", "hello");
    for (line, cause) in [
        ("empty", "-fsave-optimization-record"),
        ("not-records", "it is not LLVM YAML"),
        ("nowhere", "cannot read nowhere"),
        (". -o a.opt.yaml/html", "cannot write to a.opt.yaml/html"),
        (". -s nowhere", "source directory nowhere"),
        (". --filter (", "regex parse error"),
        (". --source-url ' Java\tScript:x'", "not a script"),
        ("-s . list .", "put it before any flag"),
    ] {
        assert_has(&project.exits(2, &format!("optlens {line}")).stderr, cause);
    }
    assert_has(
        &project.exits(1, "optlens list --strict damaged").stderr,
        "4 more times (9 in all): skipped a damaged record",
    );
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let project = Project::new();
    project.write("a.opt.yaml", (0..5000).map(|n| note("a.c:1", "f", &n.to_string())).collect::<String>());
    for format in ["text", "csv", "jsonl"] {
        let mut child = project
            .command(&format!("optlens list --format {format} ."))
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
    }
}

#[test]
fn help_completions_and_the_man_page_know_the_flags() {
    let project = Project::new();
    assert_has(&project.ok("optlens --help"), "Examples:");
    assert_has(&project.ok("optlens completions bash"), "--must-vectorize");
    assert_has(&project.ok("optlens man"), "must\\-vectorize");
}

#[test]
fn the_library_loads_walks_and_writes() {
    let folder = repository("examples/signal");
    let build =
        optlens::Build::load([folder.join("remarks")], &optlens::LoadOptions::default().source_dir(&folder)).unwrap();
    let top = build.findings().next().unwrap();
    assert_eq!((top.topic(), top.location().map(|place| (place.file, place.line))), ("loop", Some(("filters.h", 21))));
    assert!(
        build.remarks().any(|remark| remark.name() == "Vectorized" && remark.message().starts_with("vectorized loop"))
    );
    assert!(
        build.write_site(Project::new().path("site")).unwrap().ends_with("index.html") && build.warnings().is_empty()
    );
    assert_has(
        &optlens::Build::load(["nowhere"], &Default::default()).err().unwrap().to_string(),
        "cannot read nowhere",
    );
}
