//! Loops in many shapes stand on their line, have the form of their code, and get their true reason or `unknown`.
//!
//! In the fixtures, `is: A|B` gives the reasons that are true of the loop on its line. Any compiler may instead
//! make vector code of it. With the machine code, the reason must be one of them, where `?` allows `unknown`.
//! From the records alone, `unknown` is always allowed, and so is a true but lesser obstacle after `; records: `.

use itertools::Itertools;
use serde_json::Value;

use super::super::reasons::{findings, list};
use super::{Cell, Fault, assert_no_new_faults, judge};
use crate::support::{Project, repository, text};

/// Its loops have no obstacle, so the form of each is beyond doubt.
const SIMPLE: &str = "simple.c";

fn faults(cell: Cell, (fixture, flags): &(String, String)) -> Vec<Fault> {
    let code = std::fs::read_to_string(repository(&format!("tests/fixtures/causes/{fixture}"))).unwrap();
    let (project, mut faults) = (Project::new(), Vec::new());
    let records = cell.compiler.build(&project, &code, flags);
    let labels = code.lines().zip(1..).filter_map(|(line, number)| Some((number, line.split_once(" is: ")?.1)));
    let labels = labels.collect_vec();
    assert!(!labels.is_empty(), "{fixture}");
    for mode in ["", "--no-code"] {
        let rows = findings(&project, &format!("--topic loop {mode} {records}"));
        let mut complain = |line: &dyn std::fmt::Display, detail: String| {
            faults.push(Fault { case: format!("{fixture}:{line}"), detail: format!("{flags} {mode}: {detail}") });
        };
        for &(number, label) in &labels {
            let here = rows.iter().filter(|row| row["line"] == number).collect_vec();
            if here.is_empty() && mode.is_empty() {
                complain(&number, "no loop stands here".to_owned());
            }
            for row in here.iter().filter(|row| row["form"] == "scalar" && !is_true(row, label, mode.is_empty())) {
                complain(&number, format!("{} is not {label}", row["reason"]));
            }
        }
        if mode.is_empty() && cell.extension() != "rs" {
            let vectors = judge::with_vector_loops(&project, "code.o");
            for row in rows.iter().filter(|row| row["reason"] != "outer-loop") {
                let has_vectors = list(&row["functions"]).iter().any(|symbol| vectors.contains(text(symbol)));
                let is_labelled = labels.iter().any(|(number, _)| row["line"] == *number);
                let is_wrong = match text(&row["form"]) {
                    _ if fixture == SIMPLE && !is_labelled => true,
                    "vector" => !has_vectors,
                    _ => fixture == SIMPLE && has_vectors,
                };
                if is_wrong {
                    complain(&row["line"], format!("the disassembly has no such {} loop", row["form"]));
                }
            }
        }
    }
    faults
}

fn is_true(row: &Value, label: &str, has_code: bool) -> bool {
    let (truths, lesser) = label.split_once("; records: ").unwrap_or((label, ""));
    match text(&row["reason"]) {
        "unknown" => !has_code || truths.contains('?'),
        reason => truths.split('|').contains(&reason) || !has_code && lesser.split('|').contains(&reason),
    }
}

#[test]
#[ignore = "needs the toolchains of tests/matrix"]
fn loops_have_their_line_their_form_and_their_true_cause() {
    let mut jobs = Vec::new();
    for cell in Cell::chosen() {
        let (end, level) = (cell.extension(), cell.level());
        let mut add = |name: &str, flags: &str| jobs.push((cell, (format!("{name}.{end}"), flags.to_owned())));
        let flags = if end == "cc" { format!("{level} -fPIC") } else { level.to_owned() };
        add("loops", &flags);
        add("slow", &flags);
        match end {
            "c" => ["-O2", "-O3"].iter().for_each(|level| add("simple", level)),
            "rs" => add("loops", "-Copt-level=3 -Ctarget-cpu=x86-64-v3"),
            _ => {}
        }
        if end == "c" && !cell.is_for_arm() {
            add("loops", "-O3 -march=x86-64-v3");
        }
    }
    assert_no_new_faults("kernels", &jobs, faults);
}
