//! Holds the inlining verdicts against the calls that are really left.

use std::collections::HashSet;

use super::CLANGS;
use crate::support::{Project, text};

/// The functions that a call or a tail call in `program` goes to.
fn called_in(project: &Project, program: &str) -> HashSet<String> {
    let listing = project.ok(&format!("llvm-objdump-22 -d --no-show-raw-insn {program}"));
    let line =
        regex::Regex::new(r"(?m)^[0-9a-f]+ <(?<start>.+)>:$|\t(?<how>call|j)\w*\t0x[0-9a-f]+ <(?<target>[^+>]+)>")
            .unwrap();
    let (mut called, mut current) = (HashSet::new(), "");
    for found in line.captures_iter(&listing) {
        match found.name("target").map(|target| target.as_str()) {
            None => current = found.name("start").unwrap().as_str(),
            // A jump to a function's own start is a loop.
            Some(target) if target == current && &found["how"] == "j" => {}
            Some(target) => drop(called.insert(target.split(".llvm.").next().unwrap().to_owned())),
        }
    }
    called
}

#[test]
#[ignore = "needs clang and lld 14, 19 and 22, and llvm-objdump"]
fn fully_inlined_means_no_call_in_the_disassembly() {
    for version in CLANGS {
        for (source, lto) in [("calls.c", ""), ("calls.cc", ""), ("calls.c", "-flto=thin"), ("calls.cc", "-flto=thin")]
        {
            let project = Project::copy_of(&["tests/fixtures/programs"]);
            let flags = format!("-O2 {lto} -fsave-optimization-record");
            project.ok(&format!("clang-{version} {flags} -c {source} outside.c"));
            project.ok(&format!("clang++-{version} {flags} -fuse-ld=lld calls.o outside.o -o app"));
            let (called, callees) = (called_in(&project, "app"), project.rows("inline --all ."));
            let wrong: Vec<_> = callees
                .iter()
                .filter(|row| (row["fully_inlined"] == true) == called.contains(text(&row["callee"])))
                .collect();
            assert!(wrong.is_empty(), "clang {version} {source} {lto}: {wrong:#?}");
            assert!([true, false].iter().all(|fate| callees.iter().any(|row| row["fully_inlined"] == *fate)));
        }
    }
}
