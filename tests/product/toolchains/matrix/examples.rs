//! The examples that `explain` shows are proven: each has its reason, and loses it in the code once it is mended.
//!
//! A compiler may not have the example's problem at all. Then it must have vector code, or no such call.

use itertools::Itertools;
use serde_json::Value;

use super::super::reasons::{findings, list};
use super::{Cell, Fault, assert_no_new_faults, judge};
use crate::support::{Project, files_in, repository, text};

/// These need a profile, ThinLTO, a large crate or nothing at all, so one compile cannot show them.
const NOT_FROM_ONE_COMPILE: [&str; 5] = ["vector-code-idle", "short-loop", "not-imported", "codegen-units", "unknown"];
/// A mended example may keep the reason beside its vector loop, around it, in a part that was split off or in the
/// last few values.
const ONLY_SPLIT: [&str; 4] = ["outer-loop", "indirect-store", "float-order", "float-nan"];

struct Case<'a> {
    word: &'a str,
    guide: &'a Value,
    example: &'a Value,
    /// Among the reason's examples, from 1.
    number: usize,
}

struct Built {
    project: Project,
    rows: Vec<Value>,
    has_vectors: bool,
}

impl Cell {
    fn is_audience_of(self, item: &Value) -> bool {
        let family = match (self.extension(), self.is_gcc()) {
            ("f90", true) => "gfortran",
            ("f90", false) => "flang",
            (_, true) => "gcc",
            _ => "clang",
        };
        match (text(&item["for"]), self.extension()) {
            ("gnu", _) => self.is_gcc(),
            ("c-or-fortran", end) => end == "c" || end == "f90",
            (audience, "rs") => audience == "rust",
            (audience, "cc") => audience == "c++",
            (audience, "c") => audience == "c" || audience == family,
            (audience, _) => audience == "fortran" || audience == family,
        }
    }

    fn build(self, code: &str, flags: &str, other_unit: Option<&str>) -> Built {
        let (project, other) = (Project::new(), format!("other.{}", self.extension()));
        let other = other_unit.map_or("", |code| {
            project.write(&other, code);
            &other
        });
        let records = self.compiler.build(&project, code, &format!("{flags} {other}"));
        // rustc leaves a library's small functions to its users, so only optlens's second compile has their code.
        let mut objects =
            files_in(&project.path("")).into_keys().filter(|it| it.ends_with(".o") || it.ends_with(".rlib"));
        let has_vectors = objects.any(|object| !judge::with_vector_loops(&project, &object).is_empty());
        Built { rows: findings(&project, records), project, has_vectors }
    }
}

fn guides() -> Vec<(String, Value)> {
    let sources = files_in(&repository("src/analysis/reasons/entries")).into_values();
    sources.flat_map(|bytes| toml::from_slice::<serde_json::Map<String, Value>>(&bytes).unwrap()).collect()
}

fn with_edit(code: &str, edit: &Value, finding: &Value) -> String {
    let mut lines: Vec<String> = code.lines().map(str::to_owned).collect();
    let at = finding["line"].as_u64().unwrap() as usize - 1;
    if let Some(pragma) = edit["above-loop"].as_str().or(edit["above-sum"].as_str()) {
        lines.insert(at, pragma.to_owned());
    } else if let Some(attribute) = edit["on-callee"].as_str() {
        let name = text(&finding["callee_name"]).rsplit("::").next().unwrap();
        let definition = lines.iter().position(|line| line.contains(&format!(" {name}("))).unwrap();
        lines.insert(definition, attribute.to_owned());
        lines.retain(|line| line != "#[inline(never)]");
    } else if let Some(keyword) = edit["on-pointers"].as_str() {
        let head = lines.iter().position(|line| line.starts_with("void ")).unwrap();
        lines[head] = lines[head].replace('*', &format!("*{keyword} "));
    } else if let Some(cut) = edit["cut-slices"].as_str() {
        lines.insert(lines.iter().position(|line| line.contains("for ")).unwrap(), cut.to_owned());
    } else if let Some(from) = edit["replace"]["from"].as_str() {
        lines[at] = lines[at].replace(from, text(&edit["replace"]["to"]));
    }
    lines.join("\n")
}

fn faults(cell: Cell, &Case { word, guide, example, number }: &Case<'_>) -> Vec<Fault> {
    let (code, flags, other) = (text(&example["before"]), text(&example["flags"]), example["other_unit"].as_str());
    let fault = |what: &str, rows: &[Value]| {
        let causes = rows.iter().map(|row| text(&row["cause"])).take(4).collect_vec();
        Fault { case: format!("{word} {number} {what}"), detail: format!("{causes:?}") }
    };
    let before = cell.build(code, flags, other);
    let with_reason = before.rows.iter().filter(|row| row["reason"] == word);
    let Some(finding) = with_reason.max_by_key(|row| row["topic"] == "loop") else {
        let is_done = |row: &Value| row["verdict"] == "done" && (row["form"] != "vector" || before.has_vectors);
        let has_no_problem = !before.rows.is_empty() && before.rows.iter().all(is_done);
        return Vec::from_iter((!has_no_problem).then(|| fault("before", &before.rows)));
    };

    let (mut changes, mut faults) = (Vec::new(), Vec::new());
    changes.extend(example["after"].as_str().map(|after| ("after", after.to_owned(), flags.to_owned())));
    let fixes = list(&guide["fix"]).iter().filter(|fix| list(&example["fixes"]).contains(&fix["name"]));
    let fixes = fixes.filter(|fix| cell.is_audience_of(fix)).collect_vec();
    // Flags depend on the version and the target, so only those count that optlens offers here.
    let trials = if fixes.iter().any(|fix| fix["edit"].is_null()) { offered(&before.project) } else { Vec::new() };
    faults.extend(trials.iter().filter(|it| it["outcome"] == "fails").map(|it| Fault {
        case: format!("{word} {number} try"),
        detail: format!("{}: {}", it["change"], it["effect"]),
    }));
    for fix in fixes {
        if !fix["edit"].is_null() || trials.iter().any(|trial| trial["flags"] == fix["flags"]) {
            let flags = format!("{flags} {}", list(&fix["flags"]).iter().map(text).join(" "));
            changes.push((text(&fix["name"]), with_edit(code, &fix["edit"], finding), flags));
        }
    }
    if changes.is_empty() {
        faults.push(fault("has no fix", std::slice::from_ref(finding)));
    }
    for (name, code, flags) in changes {
        let Built { rows, has_vectors, .. } = cell.build(&code, &flags, other);
        let is_same =
            |row: &Value| row["reason"] == word && row["topic"] == finding["topic"] && row["in_loop"] != false;
        let remains = !(name == "after" && ONLY_SPLIT.contains(&word)) && rows.iter().any(is_same);
        // A vector math function has its packed work in the library.
        let is_vector = (has_vectors || word == "math-library")
            && rows.iter().any(|row| row["form"] == "vector" && row["evidence"] == "code");
        if remains || finding["form"] == "scalar" && !is_vector {
            faults.push(fault(name, &rows));
        }
    }
    faults
}

fn offered(project: &Project) -> Vec<Value> {
    let run = project.run("optlens try --all --format jsonl");
    run.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
#[ignore = "needs the toolchains of tests/matrix"]
fn examples_are_mended_by_their_advice() {
    let (guides, mut jobs) = (guides(), Vec::new());
    for (word, guide) in guides.iter().filter(|(word, _)| !NOT_FROM_ONE_COMPILE.contains(&word.as_str())) {
        assert!(!list(&guide["example"]).is_empty(), "{word} has no example");
        for (example, number) in list(&guide["example"]).iter().zip(1..) {
            // An example about x86's processors, or for another system, shows nothing with a cross compiler.
            let has_own_target = word == "target-feature"
                || ["x86-64", "--target"].iter().any(|part| text(&example["flags"]).contains(part));
            let fits = |cell: &Cell| cell.is_audience_of(example) && !(has_own_target && cell.is_for_arm());
            jobs.extend(Cell::chosen().into_iter().filter(fits).map(|it| (it, Case { word, guide, example, number })));
        }
    }
    assert_no_new_faults("examples", &jobs, faults);
}

#[test]
fn an_example_proves_each_fix() {
    for (word, guide) in guides() {
        for name in list(&guide["fix"]).iter().map(|fix| &fix["name"]) {
            assert!(list(&guide["example"]).iter().any(|it| list(&it["fixes"]).contains(name)), "{word}: {name}");
        }
    }
}
