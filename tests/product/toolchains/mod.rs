//! Tests that run real compilers, perf, a browser or other tools. `.ci/run` installs them.

mod advice;
mod build_command;
mod compilers;
mod edits;
mod installation;
mod machine_code;
mod outside_tools;
mod sampling;

const CLANGS: [u32; 3] = [14, 19, 22];
