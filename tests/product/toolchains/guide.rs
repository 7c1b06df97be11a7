//! Runs each command of the guide, and holds its output against what the guide shows.

use std::fs;
use std::path::Path;

use crate::support::{Project, files_in, repository};

struct Step {
    command: String,
    shown: Vec<String>,
}

fn steps(guide: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for block in guide.split("```console\n").skip(1) {
        for line in block.lines().take_while(|line| *line != "```") {
            match line.strip_prefix("$ ") {
                Some(command) => steps.push(Step { command: command.to_owned(), shown: Vec::new() }),
                None => steps.last_mut().unwrap().shown.push(line.to_owned()),
            }
        }
    }
    steps
}

/// Without the shares, the number of samples, the gains and the parts of a plan, which differ from run to run.
fn steady(line: &str) -> String {
    let sampled = regex::Regex::new(r"<?[\d.]+%|[\d,]+ samples|[\d.]+×|\([\d.]+ to [\d.]+\)").unwrap();
    let line = line.split('`').next().filter(|start| start.starts_with("Together")).unwrap_or(line);
    sampled.replace_all(line, "").split_whitespace().collect::<Vec<_>>().join(" ")
}

/// `...` stands for any number of lines.
fn matches(shown: &[String], output: &[&str]) -> bool {
    match shown.split_first() {
        None => output.is_empty(),
        Some((first, rest)) if first == "..." => (0..=output.len()).any(|skipped| matches(rest, &output[skipped..])),
        Some((first, rest)) => {
            output.first().is_some_and(|line| steady(line) == steady(first)) && matches(rest, &output[1..])
        }
    }
}

#[test]
#[ignore = "needs make, GCC 12, Rust 1.95, git and perf, on x86-64"]
fn the_guide_works_word_for_word() {
    let project = Project::new();
    for (name, bytes) in files_in(&repository("examples/guide")) {
        project.write(&format!("examples/guide/{name}"), bytes);
    }
    let programs = Path::new(env!("CARGO_BIN_EXE_optlens")).parent().unwrap();
    let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
    let steps = steps(&fs::read_to_string(repository("docs/guide.md")).unwrap());
    assert!(steps.len() > 20);

    let (mut folder, mut wrong) = (project.path(""), Vec::new());
    for Step { command, shown } in steps {
        if let Some(next) = command.strip_prefix("cd ") {
            folder.push(next);
            continue;
        }
        let mut shell = project.command("sh -c");
        shell.arg(format!("exec 2>&1; {command}")).current_dir(&folder).env("PATH", &path);
        let run = shell.output().unwrap();
        let output = String::from_utf8(run.stdout).unwrap();
        assert!(run.status.success(), "$ {command}\n{output}");
        if !matches(&shown, &output.lines().collect::<Vec<_>>()) {
            wrong.push(format!("$ {command}\n{output}"));
        }
    }
    assert!(wrong.is_empty(), "the guide shows other output than this:\n{}", wrong.join("\n"));
}
