//! Private files stay private, and files that are joined, linked, saved oddly or in the way are treated rightly.

use serde_json::json;

use crate::support::records::{call, note, record, vectorizer};
use crate::support::{Project, assert_has, files_in, find, text, utf16};

fn is_published(project: &Project, word: &str) -> bool {
    files_in(&project.path("html")).values().any(|bytes| String::from_utf8_lossy(bytes).contains(word))
}

#[test]
fn only_the_command_line_can_publish_a_file_that_is_no_source() {
    let project = Project::new();
    project.write("config/prod.env", "tangerine").write("keys/id_rsa", "plum").write("ops.def", "quince");
    let records = ["config/prod.env:1", "id_rsa:1", "ops.def:1"].map(|place| note(place, "f", "x"));
    project.write("a.opt.yaml", records.concat()).write("optlens.toml", "[input]\nsource-dir = ['.', 'keys']\n");
    assert_has(&project.exits(0, "optlens .").stderr, "config/prod.env: a page shows remarks without their source");
    assert_eq!(["tangerine", "plum", "quince"].map(|word| is_published(&project, word)), [false, false, true]);

    project.ok("optlens . --source-extension .env");
    assert_eq!(["tangerine", "plum"].map(|word| is_published(&project, word)), [true, false]);
    project.write("optlens.toml", "[input]\nsource-extension = ['env']\n");
    assert_has(&project.exits(2, "optlens .").stderr, "unknown field `source-extension`");
}

#[test]
fn an_expectation_is_checked_in_a_file_that_is_not_published() {
    let project = Project::new();
    project.write("kernel.tmpl", "for (;;) {} // optlens: vectorized\n");
    project.write("a.opt.yaml", vectorizer(false, "kernel.tmpl:1:1", "f"));
    assert_has(&project.exits(1, "optlens check .").stdout, "kernel.tmpl:1");
}

#[test]
fn records_and_listings_are_decoded_as_sources_are() {
    let project = Project::new();
    let listing = json!({"kind": "missed", "pass": "p", "name": "n", "function": "café"}).to_string();
    for saved in [note("a.c:1", "café", "x"), listing] {
        let windows_1252: Vec<u8> = saved.chars().map(|character| character as u8).collect();
        for bytes in [windows_1252, utf16(&saved), format!("\u{feff}{saved}").into_bytes()] {
            find(&project.write("saved", bytes).rows("list saved --strict"), json!({"function": "café"}));
        }
    }
}

#[test]
fn gccs_file_is_read_to_its_end() {
    let project = Project::new();
    let read = |folder: &str| std::fs::read(crate::support::repository(folder).join("gcc.opt-record.json.gz")).unwrap();
    let [first, second] = ["tests/fixtures/records", "tests/fixtures/places"].map(read);
    project.write("first", &first).write("second", &second).write("joined", [&first[..], &second].concat());
    let listing = |paths: &str| project.ok(&format!("optlens list --strict {paths}"));
    assert_eq!(listing("joined"), listing("first second"));

    let mut damaged = first.clone();
    damaged[first.len() - 8] ^= 1;
    let run = project.write("damaged", damaged).exits(0, "optlens list damaged");
    assert_has(&run.stderr, "checksum");
    assert_eq!(run.stdout, listing("first"));
}

#[cfg(unix)]
#[test]
fn folders_that_all_link_to_each_other_are_read_once() {
    let project = Project::new();
    for folder in 0..50 {
        project.write(&format!("d{folder}/a.opt.yaml"), note("a.c:1", "f", &format!("<{folder}>")));
        for other in 0..50 {
            std::os::unix::fs::symlink(format!("../d{other}"), project.path(&format!("d{folder}/to{other}"))).unwrap();
        }
    }
    let listing = project.ok(r#"sh -c 'ulimit -t 60; exec "$OPTLENS" stats --strict d0'"#);
    assert_has(&listing, "50 distinct remarks in 50 records");
}

#[test]
fn a_single_file_replaces_no_page_that_merely_starts_like_a_report() {
    let project = Project::copy_of(&["examples/signal"]);
    for mine in ["<div data-bundle=app>", "<!DOCTYPE html>\n<html lang=\"en\" data-bundle=\"\">\n<p>mine"] {
        let run = project.write("mine.html", mine).exits(2, "optlens remarks --single-file -o mine.html");
        assert_has(&run.stderr, "optlens did not write it");
        assert_eq!(project.read("mine.html"), mine);
    }
}

#[test]
fn a_single_file_that_was_cut_short_is_replaced() {
    let project = Project::copy_of(&["examples/signal"]);
    project.ok("optlens remarks --single-file -o report.html");
    let whole = project.read("report.html");
    project.write("report.html", &whole[..whole.find("<script type=\"text/plain\"").unwrap() + 100]);
    project.ok("optlens remarks --single-file -o report.html");
    assert!(project.read("report.html") == whole);
}

#[cfg(unix)]
#[test]
fn the_next_run_removes_what_a_killed_single_file_left() {
    let project = Project::copy_of(&["examples/signal"]);
    project.write("out/.optlens-notes.tmp", "mine");
    let killed = r#"sh -c 'ulimit -c 0; ulimit -f 20; exec "$OPTLENS" remarks --single-file -o out/report.html'"#;
    assert_eq!(project.run(killed).status, None);
    assert_eq!(files_in(&project.path("out")).len(), 2);
    project.ok("optlens remarks --single-file -o out/report.html");
    assert_eq!(files_in(&project.path("out")).into_keys().collect::<Vec<_>>(), [".optlens-notes.tmp", "report.html"]);
}

#[test]
fn a_kernel_has_its_own_stack_and_spills_and_not_its_twins() {
    let records = [("__clang_ocl_kern_imp_tile", "560", "21"), ("tile", "200", "19")].map(|(symbol, stack, spills)| {
        record("Analysis prologepilog StackSize", "a.cl:2", symbol, &[("NumStackBytes", stack)])
            + &record("Missed regalloc LoopSpillReloadCopies", "a.cl:5:3", symbol, &[("NumSpills", spills)])
    });
    let project = Project::new();
    project.write("a.cl", "\n".repeat(5));
    project.write("a.opt.yaml", records.concat()).ok("optlens check --max-stack '^tile$=200' .");
    project.exits(1, "optlens check --max-stack '^tile$=199' .");
    let findings = project.rows("list --findings .");
    assert_has(text(&find(&findings, json!({"topic": "registers"}))["cause"]), "19 spills");
}

#[test]
fn a_rule_can_name_a_constrained_template() {
    let project = Project::new();
    project.write("a.opt.yaml", call("TooCostly", "a.cc:3:23", "_Z1fi@a.cc:3", "_Z5twiceITk4WideiET_S0_@a.cc:2"));
    assert_has(&project.exits(1, "optlens check --must-inline '^twice$' .").stdout, "twice<int>");
}
