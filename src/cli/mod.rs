//! The command line: parses flags and settings, runs one command, and turns the outcome into an exit status.

mod args;
mod commands;
mod config;
mod finding_args;
mod input_args;
mod run;
mod source_line;
mod values;

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use args::{Cli, Command};

/// A gate failed: `check`, `diff --fail-on-regression`, or a warning under `--strict`.
const GATE_FAILED: u8 = 1;
const COULD_NOT: u8 = 2;

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    let outcome = crate::driver::run_as_wrapper().unwrap_or_else(|| dispatch(Cli::parse_from(arguments())));
    ExitCode::from(outcome.unwrap_or_else(|error| {
        tell_error(&error);
        COULD_NOT
    }))
}

/// Records often lie in a folder called `build`. Without a `--`, that word is the folder and not the command.
fn arguments() -> Vec<OsString> {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let means_command = arguments.iter().any(|argument| ["--", "--help", "-h"].iter().any(|word| argument == word));
    if arguments.get(1).is_some_and(|first| first == "build" && Path::new(first).exists()) && !means_command {
        arguments.insert(1, "report".into());
    }
    arguments
}

fn dispatch(cli: Cli) -> Result<u8> {
    match cli.command.unwrap_or(Command::Report(cli.report)) {
        Command::Report(args) => commands::report::run(args),
        Command::Hot(args) => commands::print::hot(args),
        Command::List(args) => commands::print::list(args),
        Command::Stats(args) => commands::print::stats(args),
        Command::Inline(args) => commands::print::inline(args),
        Command::Asm(args) => commands::asm::run(args),
        Command::Explain { remark } => commands::manual::explain(remark.as_deref()),
        Command::Diff(args) => commands::gate::diff(args),
        Command::Check(args) => commands::gate::check(args),
        Command::Save(args) => commands::save::run(args),
        Command::Build(args) => commands::build::run(args),
        Command::Try(args) => commands::trial::run(args),
        Command::Completions { shell } => commands::manual::completions(shell),
        Command::Man => commands::manual::man(),
    }
}

/// A line on standard error. Unlike `eprintln!`, it does not panic when that is closed.
fn tell(line: &str) {
    let _ = writeln!(io::stderr(), "optlens: {line}");
}

fn tell_error(error: &anyhow::Error) {
    let message = format!("{error:#}");
    let lines: Vec<_> = message.lines().map(crate::support::wording::one_line).collect();
    tell(&format!("error: {}", lines.join("\n")));
}

/// Writes to standard output. A reader that has gone away, such as `head`, is no error.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(anyhow::Error::new(error).context("cannot write to standard output"))
        }
        _ => Ok(()),
    }
}
