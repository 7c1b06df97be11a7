//! A browser, and the tools that read what optlens writes or what its docs show.

use std::fs;

use crate::support::{Project, assert_has, repository};

/// The first block of `language` in a page of the docs.
fn code_block(page: &str, language: &str) -> String {
    let text = fs::read_to_string(repository(page)).unwrap();
    text.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0.to_owned()
}

#[test]
#[ignore = "needs Node.js, `npm ci` in tests/browser, Chromium, Firefox, clang 22 and GCC"]
fn the_site_works_in_chromium_and_firefox() {
    let project = Project::new();
    let status = project.command("npm test").current_dir(repository("tests/browser")).status().unwrap();
    assert!(status.success());
}

#[test]
#[ignore = "needs Node.js and `npm ci` in tests/browser"]
fn sarif_is_valid_against_its_schema() {
    let project = Project::copy_of(&["examples/signal"]);
    project.write("diff.sarif", project.ok("optlens diff --format sarif remarks/main.opt.yaml remarks/mix.opt.yaml"));
    project.write(
        "check.sarif",
        project.exits(1, "optlens check --format sarif --must-inline soften --must-drop typo .").stdout,
    );
    project.write("broken.sarif", project.read("check.sarif").replace("\"error\"", "\"fatal\""));
    let validate = format!("node '{}'", repository("tests/browser/validate-sarif.js").display());
    project.ok(&format!("{validate} diff.sarif check.sarif"));
    project.exits(1, &format!("{validate} broken.sarif"));
}

#[test]
#[ignore = "needs DuckDB"]
fn the_docs_query_runs_in_duckdb() {
    let project = Project::copy_of(&["examples/signal"]);
    project.write(
        "shard-1.jsonl.zst",
        zstd::encode_all(project.ok("optlens list --format jsonl remarks").as_bytes(), 3).unwrap(),
    );
    project.write("query.sql", code_block("docs/formats.md", "sql"));
    assert_has(&project.ok("duckdb -csv -f query.sql"), "\"saturate(float*, int)\",inline,NoDefinition");
}

#[test]
#[ignore = "needs actionlint"]
fn the_docs_workflow_passes_actionlint() {
    assert_eq!(
        Project::new().write("workflow.yml", code_block("docs/ci.md", "yaml")).ok("actionlint workflow.yml"),
        ""
    );
}
