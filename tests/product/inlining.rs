//! One verdict for each call site.

use serde_json::json;

use crate::support::records::{call, emitted, hot};
use crate::support::{Project, assert_has, find, site};

const MAIN: &str = "main@a.c:20";
const MID: &str = "mid@a.c:10";
const LEAF: &str = "leaf@a.c:1";

fn project(files: &[(&str, &[String])]) -> Project {
    let project = Project::new();
    for (name, records) in files {
        project.write(name, records.concat());
    }
    project
}

#[test]
fn an_early_refusal_and_one_in_a_dropped_caller_do_not_count() {
    let records = [
        call("TooCostly", "a.c:11:3", MID, LEAF),
        call("Inlined", "a.c:21:3", MAIN, MID),
        call("TooCostly", "a.c:11:3", MAIN, LEAF),
        call("Inlined", "a.c:11:3", MAIN, LEAF),
        emitted(MAIN, 9),
    ];
    let project = project(&[("a.opt.yaml", &records)]);
    find(
        &project.rows("inline ."),
        json!({"callee": "leaf", "inlined": 1, "not_inlined": 0, "fully_inlined": true, "emitted": false}),
    );
    assert_eq!(project.ok("optlens inline --raw ."), "leaf  33.3% 1/3\nmid  100.0% 1/1\n");
    assert_has(&project.ok("optlens inline --raw -v --callee leaf ."), "\n  mid TooCostly a.c 10\n");
    project.ok("optlens .");
    assert_eq!(site::checked(&project.path("html"))["a.c.html"].text.matches("superseded").count(), 1);
}

#[test]
fn a_later_refusal_outranks_an_earlier_success() {
    let project = project(&[(
        "a.opt.yaml",
        &[call("Inlined", "a.c:21:3", MAIN, LEAF), hot(7, call("TooCostly", "a.c:21:3", MAIN, LEAF))],
    )]);
    let rows = project.rows("inline .");
    let site = json!({"caller": "main", "line": 21, "decision": "failure", "target": "call site", "impact": "performance", "cost": 700, "hotness": 7});
    find(find(&rows, json!({"not_inlined": 1, "emitted": null}))["sites"].as_array().unwrap(), site);
    assert_has(&project.ok("optlens inline -v ."), "too large for this call (cost ≥ 700, threshold 225)");
    project.edit("a.opt.yaml", "'225'", "'45'");
    assert_has(&project.ok("optlens inline -v ."), "the call looks cold");
}

#[test]
fn in_a_dsym_bundle_whose_order_is_lost_a_success_wins() {
    let records = [call("Inlined", "a.c:21:3", MAIN, LEAF), call("TooCostly", "a.c:21:3", MAIN, LEAF)];
    assert_eq!(
        project(&[("a.dSYM/Contents/Resources/Remarks/a", &records)]).ok("optlens inline ."),
        "leaf  100.0% 1/1\n"
    );
}

#[test]
fn link_time_records_win_and_only_in_the_module_that_emitted_the_caller() {
    let (imported, far) = ("main.llvm.7@a.c:20", "far@b.c:1");
    let project = project(&[
        (
            "z.opt.yaml",
            &[hot(50, call("NoDefinition", "a.c:21:3", MAIN, "far")), call("NoDefinition", "a.c:22:3", MAIN, "far")],
        ),
        (
            "app-opt.ld.yaml.thin.1.yaml",
            &[call("TooCostly", "a.c:21:3", MAIN, far), call("Inlined", "a.c:22:3", MAIN, far), emitted(MAIN, 9)],
        ),
        (
            "app-opt.ld.yaml.thin.2.yaml",
            &[
                call("Inlined", "a.c:21:3", imported, far),
                call("TooCostly", "a.c:22:3", imported, far),
                emitted(far, 9),
            ],
        ),
    ]);
    project.write("saved/all.jsonl", project.ok("optlens list --format jsonl ."));
    for input in [".", "saved"] {
        let rows = project.rows(&format!("inline {input}"));
        let sites = find(&rows, json!({"inlined": 1, "not_inlined": 1}))["sites"].as_array().unwrap();
        find(sites, json!({"line": 21, "reason": "too-costly", "hotness": 50}));
        find(sites, json!({"line": 22, "decision": "success"}));
    }
}

#[test]
fn a_build_with_lto_is_not_told_to_use_it() {
    let records = [call("NoDefinition", "a.c:21:3", MAIN, "far"), emitted(MAIN, 9), emitted("far@b.c:1", 300)];
    assert_has(
        &project(&[("app.opt.ld.yaml.thin.1.yaml", &records)]).ok("optlens list --findings ."),
        "did not import it",
    );
}

#[test]
fn a_call_without_a_body_lives_on_in_the_function_that_its_caller_went_into() {
    let records =
        [call("NoDefinition", "a.c:11:3", MID, "far"), call("Inlined", "a.c:21:3", MAIN, MID), emitted(MAIN, 9)];
    let project = project(&[("a.opt.yaml", &records), ("b.opt.yaml", &[emitted("far@b.c:1", 3)])]);
    find(&project.rows("inline ."), json!({"callee": "far", "not_inlined": 1}));
}

#[test]
fn it_does_so_through_any_number_of_callers() {
    let mut records = vec![call("NoDefinition", "a.c:11:3", MID, "far"), emitted(MAIN, 9)];
    for host in (0..300).map(|number| format!("host{number}@a.c:30")) {
        records.extend([call("Inlined", "a.c:31:3", &host, MID), call("Inlined", "a.c:21:3", MAIN, &host)]);
    }
    find(&project(&[("a.opt.yaml", &records)]).rows("inline --callee far ."), json!({"not_inlined": 1}));
}

#[test]
fn lasting_obstacles_are_never_and_unknown_reasons_stay_as_written() {
    let records = [
        call("varargs", "a.c:21:3", MAIN, LEAF),
        call("a new reason", "a.c:22:3", MAIN, MID),
        call("IncreaseCost", "a.c:23:3", MAIN, "x@/usr/include/x.h:1"),
    ];
    let project = project(&[("a.opt.yaml", &records)]);
    let sites: Vec<_> = project.rows("inline .").iter().map(|row| row["sites"][0].clone()).collect();
    assert_eq!(sites.len(), 2);
    find(&sites, json!({"decision": "never", "target": "callee", "reason": "varargs"}));
    find(&sites, json!({"decision": "failure", "reason": "a new reason"}));
    assert_eq!(project.rows("inline -n .").len(), 3);
    assert_eq!(project.ok(r"optlens inline --defined-in 'x\.h$' -l 0 ."), "x  0.0% 0/1\n");
}

#[test]
fn a_raw_callee_with_nothing_to_count_does_not_divide_by_zero() {
    let record = call("TooCostly", "a.c:21:3", MAIN, LEAF).replace("TooCostly", "NotInlined");
    assert_eq!(project(&[("a.opt.yaml", &[record])]).ok("optlens inline --raw ."), "leaf  0.0% 0/0\n");
}

#[test]
fn a_call_to_a_constructors_alias_reaches_its_definition_in_another_unit() {
    let calls = ["_ZN1WC1Ei", "_ZN1WD1Ev", "_Z6loadC1v"].map(|callee| call("NoDefinition", "a.c:21:3", MAIN, callee));
    let bodies = ["_ZN1WC2Ei@w.cc:3", "_ZN1WD2Ev@w.cc:4", "_Z6loadC2v@w.cc:5"].map(|function| emitted(function, 2));
    let project = project(&[("a.opt.yaml", &calls), ("w.opt.yaml", &bodies)]);
    assert_eq!(project.ok("optlens inline ."), "W::W(int)  0.0% 0/1\nW::~W()  0.0% 0/1\n");
    assert_has(
        &project.ok("optlens list --findings ."),
        "W::W(int) not inlined: its body is in another unit, at w.cc:3",
    );
    assert_eq!(project.ok("optlens inline --callee _ZN1WC1Ei ."), "W::W(int)  0.0% 0/1\n");
    // With virtual bases, each form has a body of its own.
    project.write("v.opt.yaml", crate::support::records::note("w.cc:3:1", "_ZN1WC1Ei", "own body"));
    assert_has(&project.ok("optlens list --function C1 ."), "own body");
    assert_eq!(project.ok("optlens inline ."), "W::~W()  0.0% 0/1\n");
}

#[test]
fn a_call_that_clang_adds_for_unwinding_is_no_finding() {
    let calls =
        ["__clang_call_terminate", "mine"].map(|callee| call("noinline function attribute", "a.c:21:3", MAIN, callee));
    let findings = project(&[("a.opt.yaml", &calls)]).rows("list --findings .");
    assert_eq!(findings.iter().map(|finding| &finding["callee"]).collect::<Vec<_>>(), ["mine"]);
    assert_eq!(findings[0]["repeats"], json!([]));
}

#[test]
fn only_fortran_calls_a_procedure_without_its_underscore() {
    for (extension, is_same_function) in [("c", false), ("f90", true)] {
        let [caller, body] = [format!("main@a.{extension}:1"), format!("grow_@b.{extension}:1")];
        let bare_call = call("NoDefinition", &format!("a.{extension}:2:3"), &caller, "grow");
        let records = [bare_call, emitted(&caller, 9), emitted(&body, 9)];
        let text = project(&[("a.opt.yaml", &records)]).ok("optlens list --findings .");
        assert_eq!(text.contains("grow_ not inlined"), is_same_function, "{text}");
    }
}

#[test]
fn the_call_of_fortrans_main_program_is_no_finding() {
    let calls =
        ["_QQmain@a.f90:1", "_QPwork@a.f90:9"].map(|callee| call("TooCostly", "a.f90:5:1", "main@a.f90:5", callee));
    let text = project(&[("a.opt.yaml", &calls)]).ok("optlens list --findings .");
    assert!(text.contains("work not inlined") && !text.contains("main program"), "{text}");
}
