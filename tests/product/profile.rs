//! Heat from samples, and bytes from DWARF, on a committed recording of `hot.c`.

use serde_json::{Value, json};

use crate::support::{Project, assert_has, find, site, utf16};

fn recorded() -> Project {
    Project::copy_of(&["tests/fixtures/programs", "tests/fixtures/profile"])
}

/// `args` name the records of `hot.c` and its profile.
pub fn assert_hot_loop_leads(project: &Project, args: &str) {
    find(&project.rows(&format!("list --findings {args}"))[..1], json!({"topic": "loop", "file": "hot.c", "line": 4}));
    let remarks = project.rows(&format!("list {args}"));
    let heat = |wanted: Value| find(&remarks, wanted)["hotness"].as_u64().unwrap();
    let [often, seldom] =
        ["often", "seldom"].map(|function| heat(json!({"name": "MissedDetails", "line": 4, "function": function})));
    assert!(seldom > 0 && (4..30).contains(&(often / seldom)), "{often} and {seldom}");
    let call = heat(json!({"name": "NeverInline", "line": 19}));
    assert!(call.abs_diff(often) * 10 < often, "the call has {call} of its callee's {often}");
}

#[test]
fn samples_go_to_a_line_in_its_inline_context() {
    let project = recorded();
    let args = "hot.opt.yaml --profile hot.perf.data --binary hot --strict";
    assert_hot_loop_leads(&project, args);
    project.ok(&format!("optlens {args}"));
    let pages = site::checked(&project.path("html"));
    assert_has(&pages["index.html"].text, "Hotness comes from the samples in hot.perf.data: 100% of");
    assert_has(&pages["hot.c.html"].text, "% of samples");
    assert_has(&pages["inlining.html"].text, "What inlining costs in bytes");
}

#[test]
fn a_binary_that_is_missing_rebuilt_or_foreign_is_explained() {
    let project = recorded();
    assert_has(&project.exits(0, "optlens list hot.opt.yaml --profile hot.perf.data").stderr, "name it with --binary");
    let mut rebuilt = project.bytes("hot");
    let note = rebuilt.windows(4).position(|window| window == b"GNU\0").unwrap();
    rebuilt[note + 4] ^= 1;
    project.write("hot", rebuilt).write("cut.data", &project.bytes("hot.perf.data")[..3000]);
    assert_has(
        &project.exits(2, "optlens list hot.opt.yaml --profile hot.perf.data --binary hot").stderr,
        "but the profile was recorded with",
    );
    assert_has(
        &project.exits(2, "optlens inline hot.opt.yaml --binary hot.c").stderr,
        "hot.c: it is not an ELF or Mach-O program",
    );
    assert_has(&project.exits(2, "optlens list hot.opt.yaml --profile cut.data").stderr, "cut.data: it is cut short");
}

#[test]
fn a_binary_tells_copies_and_bytes() {
    let rows = recorded().rows("inline hot.opt.yaml --binary hot");
    let weigh = find(&rows, json!({"callee": "weigh", "copies": 2}));
    assert!(weigh["inlined_bytes"].as_u64() > Some(40) && weigh["inlined_bytes"] == weigh["own_inlined_bytes"]);
    find(&rows, json!({"callee": "often", "copies": 0}));
}

#[test]
fn a_table_replaces_the_compilers_counts_and_the_two_never_mix() {
    let project = Project::copy_of(&["examples/signal"]);
    project.write("heat.csv", utf16("Line;Samples\r\n/elsewhere/mix.cc:22;1.200\r\nmix.cc:21;30\r\nother.c:1;5\r\n"));
    let findings = project.rows("list --findings remarks --profile heat.csv --strict");
    find(&findings[..1], json!({"topic": "loop", "line": 21, "hotness": 1230}));
    find(&findings, json!({"topic": "loop", "line": 15, "hotness": 0}));
    project.write("sampled", project.ok("optlens list --format jsonl remarks --profile heat.csv"));
    assert_has(&project.exits(2, "optlens list sampled remarks").stderr, "cannot share a scale");
    project.write("heat.csv", "other.c:1,5\n");
    assert_has(&project.exits(0, "optlens stats remarks --profile heat.csv").stderr, "almost no samples");
}
