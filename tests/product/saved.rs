//! Baselines from `optlens save`, and the rules that need the machine code in them.

use serde_json::json;

use crate::support::{Project, assert_has, find};

/// `sums.c` and `sums.rs`, each with its baseline as the first version of the format has it.
fn stored() -> Project {
    Project::copy_of(&["tests/fixtures/stored/baseline-1"])
}

#[test]
fn every_command_reads_a_stored_baseline_with_its_code() {
    let project = stored();
    let findings = project.rows("list --findings c.optlens");
    find(&findings, json!({"file": "sums.c", "line": 7, "form": "scalar", "evidence": "code"}));
    assert_has(&project.ok("optlens asm --function '^triple$' c.optlens"), "ymm");
    assert_has(&project.ok("optlens stats c.optlens"), "by pass");
    project.ok("optlens inline c.optlens");
    project.ok("optlens c.optlens --baseline c.optlens");

    project.ok("optlens save -o shards/both.optlens c.optlens rust.optlens");
    assert_eq!(project.rows("list --findings --file sums.c shards"), findings);
    assert_eq!(project.ok("optlens diff --fail-on-regression --file sums.c c.optlens shards"), "no changes\n");

    let unpacked = zstd::decode_all(&project.bytes("c.optlens")[..]).unwrap();
    let header: serde_json::Value =
        serde_json::from_slice(unpacked.split(|byte| *byte == b'\n').next().unwrap()).unwrap();
    assert_eq!(header["targets"], json!(["x86-64"]));
    assert_has(header["compilers"][0].as_str().unwrap(), "GNU C17 12");
    let newer = [br#"{"optlens_baseline":2"#, &unpacked[21..]].concat();
    project.write("newer.optlens", zstd::encode_all(&newer[..], 1).unwrap());
    assert_has(&project.exits(2, "optlens list newer.optlens").stderr, "a newer optlens saved it");
}

#[test]
fn a_listing_is_compared_with_the_records_alone() {
    let project = stored();
    for saved in ["c.optlens", "rust.optlens"] {
        project.write("listing.jsonl", project.ok(&format!("optlens list --format jsonl {saved}")));
        for sides in [format!("listing.jsonl {saved}"), format!("{saved} listing.jsonl")] {
            let run = project.exits(0, &format!("optlens diff --fail-on-regression {sides}"));
            assert_eq!(run.stdout, "no changes\n");
            assert_has(&run.stderr, "judged by their records alone");
        }
        assert_has(&project.ok(&format!("optlens {saved} --baseline listing.jsonl")), "Since the baseline: no changes");
    }
}

#[test]
fn widths_and_checks_are_held_to_the_code() {
    let project = stored();
    project.ok("optlens check --min-vector-bits '^triple$=256' c.optlens");
    let narrow = project.exits(1, "optlens check --min-vector-bits '^triple$=512' c.optlens").stdout;
    assert_has(&narrow, "have 256 bits, fewer than 512");
    project.exits(1, "optlens check --min-vector-bits '^total$=64' c.optlens");
    project.write("optlens.toml", "[check]\nno-checks = '^sums::both$'\nmin-vector-bits = []\n");
    assert_eq!(project.ok("optlens check rust.optlens"), "1 of 1 expectations hold\n");
    assert_has(&project.exits(1, "optlens check --no-checks gather rust.optlens").stdout, "sums.rs:17:");
}

#[test]
fn a_comment_guards_its_own_loop_or_statement() {
    for (code, word, status) in [
        ("let sum = a", "vectorized", 0),
        ("for x in a {", "vectorized", 1),
        ("pub fn both(a: &[u32]) -> (u32, u32) {", "vectorized", 1),
        ("pub fn both(a: &[u32]) -> (u32, u32) {", "no-checks", 0),
        ("pub fn gather(table: &[u32], a: &[u8]) -> u32 {", "no-checks", 1),
        ("for &index in a {", "no-checks", 1),
        ("hash = hash.rotate_left(3);", "no-checks", 0),
    ] {
        let project = stored();
        project.edit("sums.rs", code, &format!("{code} // optlens: {word}"));
        project.exits(status, "optlens check rust.optlens");
    }
}

#[test]
fn saving_replaces_only_a_baseline() {
    let project = Project::copy_of(&["examples/signal"]);
    project.write("listing.jsonl", project.ok("optlens list --format jsonl remarks")).write("empty", "");
    project.write("listing.optlens", zstd::encode_all(&project.bytes("listing.jsonl")[..], 1).unwrap());
    project.ok("optlens remarks --single-file -o report.html");
    for name in ["mix.cc", "remarks/mix.opt.yaml", "listing.jsonl", "listing.optlens", "report.html"] {
        let before = project.bytes(name);
        let run = project.exits(2, &format!("optlens save -o {name} remarks"));
        assert_has(&run.stderr, &format!("{name} exists, and optlens did not write it as a baseline"));
        assert_eq!(project.bytes(name), before);
    }
    for name in ["base.html", "base.html", "empty"] {
        project.ok(&format!("optlens save -o {name} remarks"));
        project.ok(&format!("optlens diff --fail-on-regression {name} remarks"));
    }
    project.exits(2, "optlens remarks --single-file -o base.html");
}
