//! What counts as a change. `toolchains::edits` does the same with real compilers.

use serde_json::{Value, json};

use crate::support::records::{call, emitted, hot, vectorizer};
use crate::support::{Project, assert_has, find, site};

fn builds(old: &[String], new: &[String]) -> Project {
    let project = Project::new();
    project.write("old/a.opt.yaml", old.concat()).write("new/a.opt.yaml", new.concat());
    project
}

fn changes(old: &[String], new: &[String]) -> Vec<Value> {
    builds(old, new).rows("diff old new")
}

fn lost_inline() -> Project {
    let old = [hot(9, call("Inlined", "a.c:5:3", "f@a.c:4", "g@a.c:1")), emitted("f@a.c:4", 20)];
    let load = crate::support::records::record(
        "Missed gvn LoadClobbered",
        "a.c:9:1",
        "f",
        &[("OtherAccess", "load"), ("ClobberedBy", "call@a.c:8:3")],
    );
    let new = [
        hot(9, call("noinline function attribute", "a.c:8:3", "f@a.c:7", "g@a.c:2")),
        load,
        emitted("f@a.c:7", 12),
        emitted("g@a.c:2", 9),
    ];
    builds(&old, &new)
}

#[test]
fn lines_costs_heat_words_suffixes_hashes_and_folders_are_no_change() {
    let build = |folder: &str, shift: u32, suffix: &str, hash: &str| {
        let (rust, callee) =
            (format!("_ZN1m1r17h{hash}E@{folder}/r.rs:{shift}"), format!("g{suffix}@{folder}/a.c:{}", 90 - shift));
        let refusal = call(
            "TooCostly",
            &format!("{folder}/a.c:{}:{shift}", 10 + shift),
            &format!("f{suffix}@{folder}/a.c:{shift}"),
            &callee,
        );
        let inlined = call(
            "Inlined",
            &format!("{folder}/r.rs:{}:1", 2 * shift),
            &rust,
            &format!("_ZN1m1s17h{hash}E@{folder}/r.rs:70"),
        );
        [hot(shift.into(), refusal.replace("700", &format!("7{shift}")).replace(" into ", suffix)), inlined]
    };
    assert_eq!(
        changes(
            &build("/w/one", 2, ".llvm.1", "0123456789abcdef"),
            &build("/x/y/two", 7, ".__uniq.22", "fedcba9876543210")
        ),
        [] as [Value; 0]
    );
}

#[test]
fn a_regression_leads_with_its_knock_on_changes_and_sizes_beneath() {
    let project = lost_inline();
    let rows = project.rows("diff old new");
    find(&rows[..1], json!({"change": "regressed", "topic": "inline", "line": 8, "callee": "g"}));
    find(&rows[1..], json!({"change": "added", "topic": "memory", "follows": rows[0]["id"]}));
    assert_has(&project.exits(1, "optlens diff --fail-on-regression old new").stdout, "f: instructions 20 → 12 (-8)");
    project.ok("optlens diff --fail-on-regression --name LoadClobbered old new");
    find(&project.rows("diff new old"), json!({"change": "improved"}));
}

#[test]
fn among_several_loops_the_one_that_changed_is_named() {
    let loops = |outcomes: &[(bool, u32)]| {
        let loops = outcomes.iter().map(|(is_done, line)| vectorizer(*is_done, &format!("a.c:{line}:1"), "f"));
        loops.chain([emitted("f@a.c:1", 9)]).collect::<Vec<_>>()
    };
    let outcome = |old: &[(bool, u32)], new: &[(bool, u32)]| {
        json!(
            changes(&loops(old), &loops(new)).iter().map(|row| json!([row["change"], row["line"]])).collect::<Vec<_>>()
        )
    };
    assert_eq!(outcome(&[(true, 2), (true, 4)], &[(true, 12), (false, 15)]), json!([["regressed", 15]]));
    assert_eq!(
        outcome(&[(true, 2), (true, 4)], &[(false, 2), (true, 4), (true, 6)]),
        json!([["regressed", 2], ["added", 6]])
    );
    assert_eq!(outcome(&[(true, 2), (true, 4)], &[(false, 2), (true, 5), (true, 7)]), json!([["added", 2]]));
    assert_eq!(outcome(&[(true, 2), (false, 4)], &[(false, 2), (true, 4)]), json!([["regressed", 2], ["improved", 4]]));
    assert_eq!(outcome(&[(true, 2), (false, 4)], &[(false, 2), (true, 7)]), json!([]));
}

#[test]
fn one_context_of_several_can_regress() {
    let build = |second| [vectorizer(true, "a.h:2:1", "f"), vectorizer(second, "a.h:2:1", "g")];
    find(&changes(&build(true), &build(false)), json!({"change": "regressed", "verdict": "partial"}));
}

#[test]
fn a_callee_that_left_the_build_is_a_regression() {
    let rows = changes(
        &[call("Inlined", "a.c:5:3", "f@a.c:4", "g@a.c:1")],
        &[call("NoDefinition", "a.c:5:3", "f@a.c:4", "g")],
    );
    find(&rows, json!({"change": "regressed", "callee": "g"}));
}

#[test]
fn the_gate_does_not_pass_on_nothing() {
    let project = builds(&[vectorizer(true, "a.c:2:1", "f")], &[]);
    assert_has(&project.exits(2, "optlens diff --fail-on-regression old new").stderr, "new has no remarks");
    project
        .write("saved/hyperopt.yaml", "rate: 1\n")
        .write("saved/base.jsonl", project.ok("optlens list --format jsonl old"));
    assert_eq!(project.ok("optlens diff --fail-on-regression saved old"), "no changes\n");
}

#[test]
fn ci_formats_link_into_the_report_with_fingerprints_that_outlive_moved_lines() {
    let project = lost_inline();
    let output = |format: &str| {
        project.ok(&format!("optlens diff old new --format {format} --report-url https://ci.example/r/"))
    };
    assert_has(&output("markdown"), "[a.c:8](<https://ci.example/r/a.c.html#L8>)");
    assert_has(&output("github"), "::error file=a.c,line=8,col=3,title=optlens inline/regressed::g not inlined");
    let issue = || serde_json::from_str::<Value>(&output("gitlab")).unwrap()[0].clone();
    let before = issue();
    project.edit("new/a.opt.yaml", "Line: 8,", "Line: 80,");
    assert_eq!((&issue()["fingerprint"], &issue()["location"]["lines"]["begin"]), (&before["fingerprint"], &json!(80)));
}

#[test]
fn the_raw_diff_is_exact_and_reads_back() {
    let project = lost_inline();
    project.write("raw", project.ok("optlens diff --raw old new"));
    let added: Vec<_> = project.rows("list raw").iter().map(|row| row["added"].as_bool().unwrap()).collect();
    assert_eq!((added.iter().filter(|added| **added).count(), added.len()), (4, 6));
}

#[test]
fn a_report_with_a_baseline_leads_with_the_changes_and_marks_the_new_line() {
    let project = lost_inline();
    project.write("a.c", (1..=9).map(|line| format!("line{line}\n")).collect::<String>());
    project.write("base", zstd::encode_all(project.ok("optlens list --format jsonl old").as_bytes(), 3).unwrap());
    project.ok("optlens new --baseline base");
    let pages = site::checked(&project.path("html"));
    let index = &pages["index.html"].text;
    assert!(index.find("Since the baseline: 1 regressed").unwrap() < index.find("What to try").unwrap());
    assert_has(pages["a.c.html"].text.split("line8").nth(1).unwrap().split("line9").next().unwrap(), "regressed");
}

#[test]
fn a_function_is_followed_to_its_new_name_or_file() {
    let function = |name: &str, file: &str, is_vector: bool| {
        [vectorizer(is_vector, &format!("{file}:2:1"), name), emitted(&format!("{name}@{file}:1"), 9)]
    };
    for (name, file) in [("g", "a.c"), ("f", "b.c")] {
        assert_eq!(changes(&function("f", "a.c", true), &function(name, file, true)), [] as [Value; 0]);
        find(&changes(&function("f", "a.c", true), &function(name, file, false)), json!({"change": "regressed"}));
    }
}

#[test]
fn annotations_start_at_the_repository_and_link_into_one_file() {
    let project = lost_inline();
    project.write(".git/HEAD", "").write("src/a.c", "f();\n".repeat(9));
    let output = |flags: &str| project.ok(&format!("optlens diff -s src old new {flags}"));
    assert_has(&output("--format github"), "::error file=src/a.c,line=8,");
    let sarif: Value = serde_json::from_str(&output("--format sarif")).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "src/a.c");
    assert!(result["partialFingerprints"]["primaryLocationLineHash"].as_str().unwrap().ends_with(":1"));
    for (url, link) in [("r/all.html", "r/all.html#a.c.html%23L8"), ("r/index.html", "r/a.c.html#L8")] {
        assert_has(&output(&format!("--format markdown --report-url {url}")), &format!("(<{link}>)"));
    }
}

#[test]
fn no_output_lets_a_name_command_a_terminal_or_a_runner() {
    let (file, callee) = ("FILE.c", "CALLEE");
    let build = |name: &str| {
        let record = call(name, &format!("{file}:5:3"), &format!("{callee}2@{file}:4"), &format!("{callee}@{file}:1"));
        let record = record.replace("'FILE.c'", r#"" ::error::\e[2J\n::error::.c""#);
        [record
            .replace("'CALLEE", r#""::error::\e[2J\r::error::##[error]"#)
            .replace("]'", "]\"")
            .replace("]2'", "]2\"")]
    };
    let project = builds(&build("Inlined"), &build("TooCostly"));
    for command in [
        "diff old new",
        "check --must-inline . new",
        "list new",
        "list --format csv new",
        "list --findings new",
        "list --findings --format csv new",
        "inline -v new",
        "inline --raw -v new",
        "inline --format csv new",
        "new",
    ] {
        let run = project.run(&format!("optlens {command}"));
        assert_has(&run.stdout, "::error::");
        for line in format!("{}{}", run.stdout, run.stderr).split(['\n', '\r']) {
            assert!(
                !line.trim_start().starts_with("::") && !line.contains('\x1b') && !line.contains("##["),
                "{command}: {line}"
            );
        }
    }
}

#[test]
fn churn_inside_the_standard_library_neither_fails_nor_shows() {
    let header = "/usr/include/c++/12/algo.h";
    let build = |name: &str, callee: &str| [call(name, &format!("{header}:5:3"), &format!("sort@{header}:4"), callee)];
    let own = format!("sift@{header}:1");
    let text =
        builds(&build("Inlined", &own), &build("TooCostly", &own)).ok("optlens diff --fail-on-regression old new");
    assert!(
        text.starts_with("1 finding added or removed as successes or in library code") && !text.contains("sift"),
        "{text}"
    );
    let rows = changes(&build("Inlined", "is_less@a.c:1"), &build("TooCostly", "is_less@a.c:1"));
    find(&rows, json!({"change": "regressed", "callee": "is_less"}));
}

#[test]
fn a_gain_that_only_the_records_show_is_not_told_as_a_scalar_loop() {
    let project = Project::copy_of(&["tests/fixtures/code"]);
    let records =
        |is_done| vectorizer(is_done, "loops.c:19:51", "prefix@loops.c:19") + &emitted("prefix@loops.c:19", 9);
    project.write("old/a.opt.yaml", records(false)).write("new/a.opt.yaml", records(true));
    project.write("new/a.o", project.bytes("clang-x86.o"));
    assert_has(
        &project.ok("optlens diff old new"),
        "improved: The records have changed, but the new machine code does not bear them out. Loop not vectorized",
    );
}
