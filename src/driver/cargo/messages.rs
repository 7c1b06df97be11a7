//! Cargo's JSON messages name every crate of a build, also those that were up to date.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::Result;
use serde::Deserialize;

use crate::driver::process;

const COMMANDS: &[&str] = &["build", "b", "test", "t", "bench", "run", "r", "rustc"];
const FLAGS_WITH_VALUE: &[&str] = &["--config", "--color", "-Z", "-C"];

#[derive(Deserialize)]
struct Message {
    reason: String,
    #[serde(default)]
    filenames: Vec<PathBuf>,
}

/// Where `build`, `test` or the like stands among Cargo's arguments.
pub fn position_of_command(args: &[impl AsRef<str>]) -> Option<usize> {
    let is_value = |position: usize| position > 0 && FLAGS_WITH_VALUE.contains(&args[position - 1].as_ref());
    (0..args.len()).find(|&position| !args[position].as_ref().starts_with(['+', '-']) && !is_value(position))
}

/// `args` with the flag for messages, if their command takes it and they do not set it themselves.
pub fn asking_for_them(args: &[OsString]) -> Option<Vec<OsString>> {
    let words: Vec<_> = args.iter().take_while(|arg| *arg != "--").map(|arg| arg.to_string_lossy()).collect();
    let command = position_of_command(&words)?;
    if !COMMANDS.contains(&&*words[command]) || words.iter().any(|word| word.starts_with("--message-format")) {
        return None;
    }
    let mut args = args.to_vec();
    args.insert(command + 1, "--message-format=json-render-diagnostics".into());
    Some(args)
}

/// Returns the exit status and the files of the crates. All other output passes through.
pub fn run(cargo: &mut Command) -> Result<(u8, Vec<PathBuf>)> {
    process::supervise(cargo.stdout(Stdio::piped()), |mut child| {
        let artifacts = child.stdout.take().map_or(Ok(Vec::new()), |output| read(BufReader::new(output)));
        Ok((process::exit_status(child.wait()?), artifacts?))
    })
}

fn read(mut output: impl BufRead) -> io::Result<Vec<PathBuf>> {
    // A reader of ours that has gone away must not fail the build.
    let pass_on = |bytes: &[u8]| drop(io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()));
    let (mut artifacts, mut line) = (Vec::new(), Vec::new());
    while output.read_until(b'\n', &mut line)? > 0 {
        match serde_json::from_slice::<Message>(&line) {
            Ok(message) if message.reason == "build-finished" => break,
            Ok(message) => artifacts.extend(message.filenames),
            Err(_) => pass_on(&line),
        }
        line.clear();
    }
    // What follows is the output of the tests or the program.
    while let bytes @ [_, ..] = output.fill_buf()? {
        pass_on(bytes);
        let length = bytes.len();
        output.consume(length);
    }
    Ok(artifacts)
}
