//! Tests that run real compilers, perf, a browser or other tools. `.ci/run` installs them.

mod advice;
mod build_cargo;
mod build_command;
mod build_loop;
mod build_same_program;
mod build_workspace;
mod compilers;
mod edits;
mod guide;
mod installation;
mod machine_code;
mod matrix;
#[cfg(target_os = "linux")]
mod measuring;
mod obstacles;
mod outside_tools;
#[cfg(target_os = "linux")]
mod plans;
#[cfg(unix)]
mod privacy;
mod reasons;
#[cfg(unix)]
mod recipes;
mod sampling;
mod seeded_builds;
mod seeded_edits;
mod sites;
mod stakes;
mod trials;
#[cfg(unix)]
mod untouched;
mod verdicts;
#[cfg(unix)]
mod workloads;

const CLANGS: [u32; 3] = [14, 19, 22];
