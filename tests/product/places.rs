//! Findings stand on the lines that the user wrote, by the records alone.

use serde_json::{Value, json};

use crate::support::records::{call, record, vectorizer};
use crate::support::{Project, assert_has, find, site, text};

/// The library's headers are mapped away, so that the result is the same whichever are installed.
const NO_HEADERS: &str = "--path-map /usr=/usr/lib/absent";

fn places() -> Project {
    Project::copy_of(&["tests/fixtures/places"])
}

/// The open findings and the loops in the project's own files, a line each.
fn outline(records: &str) -> String {
    let rows = places().rows(&format!("list --findings --no-external {NO_HEADERS} {records}"));
    let mut all: Vec<&Value> =
        rows.iter().flat_map(|row| row["repeats"].as_array().unwrap().iter().chain([row])).collect();
    all.retain(|row| row["topic"] == "loop" || row["verdict"] != "done");
    all.sort_by_key(|row| (row["line"].as_u64(), text(&row["topic"]), text(&row["cause"])));
    all.iter()
        .map(|row| {
            format!("{} {} {}: {}\n", row["line"], text(&row["topic"]), text(&row["verdict"]), text(&row["cause"]))
        })
        .collect()
}

#[test]
fn clang_places() {
    insta::assert_snapshot!(outline("clang.opt.yaml.gz"));
}

#[test]
fn gcc_places() {
    insta::assert_snapshot!(outline("gcc.opt-record.json.gz"));
}

#[test]
fn rustc_places() {
    insta::assert_snapshot!(outline("rustc.opt.yaml.gz"));
}

#[test]
fn rules_comments_and_filters_go_by_where_a_finding_stands() {
    for records in ["clang.opt.yaml.gz", "gcc.opt-record.json.gz"] {
        let project = places();
        project.ok(&format!("optlens check --no-external --must-vectorize '^(count|offset)$' {records}"));
        project.exits(1, &format!("optlens check --no-external --must-vectorize '^prefix$' {records}"));
        let loops =
            project.rows(&format!("list --findings --file numeric.cc --function '^count$' --filter 'vect' {records}"));
        assert_eq!(
            loops.iter().map(|row| json!([row["line"], row["verdict"]])).collect::<Vec<_>>(),
            [json!([17, "done"])]
        );
        assert_has(text(&loops[0]["via"][0]["function_name"]), "std::accumulate");
        project.edit("numeric.cc", "x * 2; });", "x * 2; }); // optlens: vectorized");
        project.ok(&format!("optlens check {records}"));
        project.edit("numeric.cc", "std::sqrt(x); });", "std::sqrt(x); }); // optlens: vectorized");
        assert_has(&project.exits(1, &format!("optlens check {records}")).stdout, "numeric.cc:22:");
    }
}

#[test]
fn a_librarys_page_leads_back_and_a_partial_finding_marks_its_contexts() {
    let project = places();
    project.ok(&format!("optlens {NO_HEADERS} clang.opt.yaml.gz"));
    let pages = site::checked(&project.path("html"));
    let header = pages.iter().find(|(name, _)| name.starts_with("stl_numeric.h")).unwrap().1;
    assert!(
        header.has_link("numeric.cc:13", "numeric.cc.html#L13")
            && header.has_link("numeric.cc:17", "numeric.cc.html#L17")
    );
    assert_has(&pages["numeric.cc.html"].text, "(in std::accumulate, from stl_numeric.h:140)");
    assert_has(&pages["numeric.cc.html"].text, "✗ prefix(int*, int), ✓ offset(int*, int)");
}

#[test]
fn a_finding_keeps_its_id_when_others_move_in_beside_it() {
    let own =
        [call("Inlined", "a.c:2:3", "f@a.c:1", "g@/usr/include/g.h:1"), vectorizer(false, "a.c:5:3", "f")].concat();
    let id = |records: &str| {
        let rows = Project::new().write("a.opt.yaml", records).rows("list --findings .");
        (find(&rows, json!({"topic": "loop", "line": 5}))["id"].clone(), rows.len())
    };
    // Users store ids, in `accept` for one.
    assert_eq!(id(&own), (json!("3bb0d07a73d5"), 2));
    assert_eq!(id(&(own + &vectorizer(false, "/usr/include/g.h:2:3", "f"))), (json!("3bb0d07a73d5"), 3));
}

#[test]
fn no_loop_is_lost_for_want_of_a_verdict_or_a_line() {
    let reason =
        |name: &str, place: &str| record(&format!("Analysis loop-vectorize {name}"), place, "f", &[("String", "x")]);
    let unplaced = vectorizer(false, "a.c:0", "f");
    let lines = |records: &[String]| {
        let rows = Project::new().write("a.opt.yaml", records.concat()).rows("list --findings .");
        let mut lines: Vec<_> =
            rows.iter().map(|row| (row["line"].as_u64().unwrap(), text(&row["verdict"]).to_owned())).collect();
        lines.sort();
        json!(lines)
    };
    let search = reason("PotentiallyFaultingLoadsNotSupported", "a.c:4:3");
    assert_eq!(lines(&[search, vectorizer(true, "a.c:2:3", "f")]), json!([[2, "done"], [4, "missed"]]));
    assert_eq!(
        lines(&[vectorizer(false, "a.c:2:3", "f"), reason("NewReason", "a.c:6:3")]),
        json!([[2, "missed"], [6, "missed"]])
    );
    assert_eq!(lines(&[reason("CantReorderFPOps", "a.c:3:9"), unplaced.clone()]), json!([[3, "missed"]]));
    assert_eq!(lines(&[unplaced, crate::support::records::emitted("f@a.c:7", 9)]), json!([[7, "missed"]]));
}
