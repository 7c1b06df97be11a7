//! Expectations from flags, settings and comments.

use serde_json::{Value, json};

use crate::support::{Project, assert_has, find, utf16};

fn example() -> Project {
    Project::copy_of(&["examples/signal"])
}

#[test]
fn rules_that_hold_pass() {
    let rules = "--must-inline '^clamp$' --must-drop '^shift$' --must-vectorize '^limit$' --max-stack '^energy$=64' --max-instructions main=999";
    assert_eq!(example().ok(&format!("optlens check {rules} .")), "7 of 7 expectations hold\n");
    assert_eq!(Project::copy_of(&["examples/opencl"]).ok("optlens check ."), "2 of 2 expectations hold\n");
}

#[test]
fn a_failure_names_place_cause_and_advice() {
    let project = example();
    let text = project.exits(1, "optlens check --must-vectorize '^shift$' .").stdout;
    assert_has(&text, "filters.h:21:3: failed: must-vectorize '^shift$': Loop not vectorized: its bound is reloaded");
    assert_has(&text, "try: Read the bound");
    project.exits(1, "optlens check --kind passed --must-vectorize '^shift$' .");
    let run = project.exits(1, "optlens check --must-inline soften --max-instructions '^main$=3' --format jsonl .");
    let rows: Vec<Value> = run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    find(&rows, json!({"rule": "must-inline", "file": "mix.cc", "line": 22}));
    find(&rows, json!({"rule": "max-instructions", "function": "main"}));
}

#[test]
fn a_typo_never_passes() {
    let project = example();
    for rule in ["--must-inline clmap", "--must-vectorize '^soften$'", "--max-stack '^clamp$=9'", "--must-drop nothing"]
    {
        assert_has(&project.exits(1, &format!("optlens check {rule} .")).stdout, "failed: m");
    }
    project.edit("filters.h", "optlens: inlined", "optlens: inlnied");
    project.edit("filters.h", "  int length;", "  int length; // optlens: vectorized");
    project.edit("filters.h", "signal.length; i++)", "signal.length; i++) /* optlens: vectorized */");
    let text = project.exits(1, "optlens check .").stdout;
    for part in [
        "`inlnied` is not an expectation",
        "filters.h:7:0: failed: comment 'vectorized': no loop",
        "in level_counts",
        "1 of 4",
    ] {
        assert_has(&text, part);
    }
    assert_has(&Project::copy_of(&["tests/cases/every-tag"]).exits(2, "optlens check .").stderr, "nothing to check");
}

#[test]
fn settings_are_read_however_they_were_saved_and_faults_have_a_line() {
    let project = example();
    let settings = "[check]\n\nmust-inline = \"^clamp$\"\n";
    for bytes in [
        utf16(&settings.replace('\n', "\r\n")),
        format!("\u{feff}{settings}").into(),
        settings.replace('\n', "\r").into(),
    ] {
        assert_eq!(project.write("optlens.toml", bytes).ok("optlens check ."), "3 of 3 expectations hold\n");
    }
    for (line, cause) in
        [("must-inlin = []", "unknown field `must-inlin`"), ("must-inline = [\"(\"]", "regex parse error")]
    {
        project.write("optlens.toml", format!("[check]\n\n{line}\n"));
        assert_has(&project.exits(2, "optlens check .").stderr, &format!("optlens.toml:3: {cause}"));
    }
    project.write("optlens.toml", "[input]\ndemangler = \"touch ran\"\n");
    assert_has(&project.exits(2, "optlens list .").stderr, "unknown field `demangler`");
}
