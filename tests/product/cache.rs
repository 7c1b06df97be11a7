//! A cache saves time, and changes nothing else.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::time::SystemTime;

use proptest::prelude::*;
use serde_json::json;

use crate::support::records::{call, emitted, note, vectorizer};
use crate::support::{Project, assert_has, files_in, find, repository};

const OBJECTS: [&str; 3] = ["clang-x86.o", "gcc-x86.o", "clang-arm.o"];

#[derive(Debug, Clone)]
enum Edit {
    /// Adds or replaces a unit, whose records and source follow from the seed.
    Unit {
        number: u8,
        seed: u8,
    },
    RemoveUnit {
        number: u8,
    },
    Source {
        number: u8,
        text: &'static str,
    },
    Object {
        name: &'static str,
    },
    DamageCache {
        nth: usize,
    },
    /// Changes a page or a shard, and leaves its length as it is.
    DamageReport {
        nth: usize,
    },
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let texts = &["/* a */ int b;\n", "int a; /* b */\n", ""];
    let edit = prop_oneof![
        3 => (0..3u8, 0..4u8).prop_map(|(number, seed)| Edit::Unit { number, seed }),
        1 => (0..3u8).prop_map(|number| Edit::RemoveUnit { number }),
        1 => (0..3u8, prop::sample::select(texts)).prop_map(|(number, text)| Edit::Source { number, text }),
        1 => prop::sample::select(&OBJECTS).prop_map(|name| Edit::Object { name }),
        1 => any::<usize>().prop_map(|nth| Edit::DamageCache { nth }),
        1 => any::<usize>().prop_map(|nth| Edit::DamageReport { nth }),
    ];
    prop::collection::vec(edit, 3..7)
}

/// Seeds give files of one size, and each write leaves the same time.
fn write_unit(project: &Project, number: u8, seed: u8) {
    let (caller, line) = (format!("_Z2f{seed}v@u{number}.cc:1"), seed + 2);
    let records = [
        call("TooCostly", &format!("u{number}.cc:{line}:3"), &caller, "_Z6sharedv@shared.h:1"),
        note("shared.h:2:1", &caller, &format!("seed {seed}")),
        vectorizer(false, &format!("u{number}.cc:{line}:1"), &caller),
        emitted(&caller, 10 + u32::from(seed)),
    ];
    let name = format!("u{number}.opt.yaml");
    project.write(&name, records.concat()).write(&format!("u{number}.cc"), "for (;;) shared();\n".repeat(9));
    forget_time(project, &name);
}

fn forget_time(project: &Project, name: &str) {
    File::options().write(true).open(project.path(name)).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
}

fn write_object(project: &Project, name: &str) {
    project.write("loops.o", fs::read(repository(&format!("tests/fixtures/code/{name}"))).unwrap());
    project.write("loops.opt.yaml", note("loops.c:14:5", "scale", "note"));
}

fn apply(project: &Project, edit: &Edit) {
    match *edit {
        Edit::Unit { number, seed } => write_unit(project, number, seed),
        Edit::RemoveUnit { number } => drop(fs::remove_file(project.path(&format!("u{number}.opt.yaml")))),
        Edit::Source { number, text } => drop(project.write(&format!("u{number}.cc"), text.repeat(9))),
        Edit::Object { name } => write_object(project, name),
        Edit::DamageCache { nth } => {
            let files = files_in(&project.path("cache"));
            let (name, bytes) = files.iter().nth(nth % files.len()).unwrap();
            project.write(&format!("cache/{name}"), &bytes[1..]);
        }
        Edit::DamageReport { nth } => {
            let mut files = files_in(&project.path("warm"));
            files.remove("optlens-files.txt");
            let (name, bytes) = files.iter().nth(nth % files.len()).unwrap();
            project.write(&format!("warm/{name}"), bytes.to_ascii_uppercase());
        }
    }
}

fn with_code() -> Project {
    let project = Project::new();
    project.write("loops.c", fs::read(repository("tests/fixtures/code/loops.c")).unwrap());
    project.write("shared.h", "void shared() {\n}\n");
    write_object(&project, OBJECTS[0]);
    project
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 8, failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn after_any_edits_a_report_has_the_bytes_of_a_cold_one(edits in edits()) {
        let project = with_code();
        write_unit(&project, 0, 0);
        project.ok("optlens . --cache cache -o warm");
        for edit in &edits {
            apply(&project, edit);
            let warm = project.exits(0, "optlens . --cache cache -o warm");
            let _ = fs::remove_dir_all(project.path("cold"));
            let cold = project.exits(0, "optlens . -o cold");
            prop_assert_eq!((warm.stdout.replace("warm", "cold"), warm.stderr), (cold.stdout, cold.stderr));
            prop_assert!(files_in(&project.path("warm")) == files_in(&project.path("cold")), "after {edit:?}");
        }
    }
}

#[test]
fn a_second_run_adds_no_result_to_the_cache() {
    let project = with_code();
    let results = || {
        project.ok("optlens . --cache cache");
        // The smallest files only tell an input's digest by its times.
        let files = files_in(&project.path("cache")).into_iter().filter(|(_, bytes)| bytes.len() > 20);
        files.map(|(name, _)| name).collect::<BTreeSet<String>>()
    };
    let first = results();
    assert!(first.len() > 4, "a unit, an object, the names, a source and what each page was made from");
    assert_eq!(results(), first);
}

#[test]
fn runs_at_once_share_a_cache() {
    let project = Project::copy_of(&["examples/signal"]);
    project.ok("optlens remarks -o cold");
    std::thread::scope(|scope| {
        for run in 0..4 {
            let project = &project;
            scope.spawn(move || {
                project.ok(&format!("optlens remarks --cache cache -o site{run}"));
                assert!(files_in(&project.path(&format!("site{run}"))) == files_in(&project.path("cold")));
            });
        }
    });
}

#[test]
fn a_damaged_unit_warns_again_and_a_cache_that_cannot_be_made_costs_nothing_else() {
    let project = Project::new();
    project.write("a.opt.yaml", note("a.c:1:1", "f", "whole") + "--- !Missed\nPass: [cut").write("file", "");
    for _ in 0..2 {
        assert_has(&project.exits(1, "optlens list --strict --cache cache .").stderr, "a.opt.yaml");
    }
    let run = project.exits(0, "optlens list --cache file .");
    assert_has(&run.stdout, "whole");
    assert_has(&run.stderr, "cannot use the cache");
}

#[test]
fn code_with_split_debug_information_is_read_anew() {
    let project = Project::copy_of(&["tests/fixtures/code"]);
    project.write("split.opt.yaml", note("loops.c:14:5", "scale", "note"));
    let list = "list --findings --cache cache split.opt.yaml";
    find(&project.rows(list), json!({"evidence": "code"}));
    fs::remove_file(project.path("split.dwo")).unwrap();
    assert_has(&project.exits(0, &format!("optlens {list}")).stderr, "split.dwo, is missing");
}

#[test]
fn a_new_unit_leaves_the_pages_of_other_files_as_they_are() {
    let project = Project::copy_of(&["examples/signal"]);
    project.write("a.c", "int a;\n").write("remarks/a.opt.yaml", note("a.c:1:1", "A", "first"));
    project.ok("optlens remarks");
    for page in ["html/mix.cc.html", "html/a.c.html"] {
        forget_time(&project, page);
    }
    project.write("remarks/a2.opt.yaml", note("a.c:1:2", "AA", "second"));
    // Its file sorts before the others, and so moves their ids.
    project.write("0.c", "int z;\n").write("remarks/0.opt.yaml", note("0.c:1:1", "Z", "third"));
    project.ok("optlens remarks");
    let was_written = |page: &str| project.path(page).metadata().unwrap().modified().unwrap() > SystemTime::UNIX_EPOCH;
    assert_eq!(["html/mix.cc.html", "html/a.c.html"].map(was_written), [false, true]);
}

#[test]
fn kept_pages_follow_every_flag_that_changes_them() {
    let project = Project::copy_of(&["examples/signal"]);
    let flags =
        ["", "--packed", "--no-highlight", "--title Other", "--kind missed", "--source-url x:{path}:{line}", ""];
    for flag in flags {
        project.ok(&format!("optlens remarks {flag} --cache cache -o warm"));
        project.ok(&format!("optlens remarks {flag} -o cold"));
        assert!(files_in(&project.path("warm")) == files_in(&project.path("cold")), "with `{flag}`");
    }
}
