//! Demangling by a program of the user's choice, which reads and writes one name a line.

use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use crate::support::limits;

/// How long the program may stay silent.
const LONGEST_SILENCE: Duration = Duration::from_secs(10);
/// Bounds the memory that a program which writes without end can take.
const MOST_WAITING_LINES: usize = 1024;

/// One name for each of `symbols`, none of which may hold a line break.
///
/// `command` is split at white space, as opt-viewer.py does; no shell sees it.
pub fn demangle_with(command: &str, symbols: &[&str]) -> Result<Vec<String>> {
    let mut words = command.split_whitespace();
    let mut child = Command::new(words.next().context("the command is empty")?)
        .args(words)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .context("it could not be started")?;
    let names = exchange_lines(&mut child, symbols);
    // The program may have ended already.
    let _ = child.kill();
    let _ = child.wait();
    names
}

/// The pipes get threads that nobody joins, since a hung program's children can keep them open.
fn exchange_lines(child: &mut Child, symbols: &[&str]) -> Result<Vec<String>> {
    let mut input = BufWriter::new(child.stdin.take().context("it has no input")?);
    let mut output = BufReader::new(child.stdout.take().context("it has no output")?);
    let questions: String = symbols.iter().flat_map(|symbol| [symbol, "\n"]).collect();
    thread::spawn(move || input.write_all(questions.as_bytes()).and_then(|()| input.flush()));

    let (sender, answers) = mpsc::sync_channel(MOST_WAITING_LINES);
    thread::spawn(move || {
        loop {
            let mut line = Vec::new();
            let read = (&mut output).take(limits::SYMBOL_BYTES as u64).read_until(b'\n', &mut line);
            if !matches!(read, Ok(1..)) || sender.send(line).is_err() {
                break;
            }
        }
    });

    let mut names = Vec::with_capacity(symbols.len());
    while names.len() < symbols.len() {
        match answers.recv_timeout(LONGEST_SILENCE) {
            Ok(line) if line.len() == limits::SYMBOL_BYTES => bail!("it wrote a name over {} KiB", line.len() >> 10),
            Ok(line) => names.push(String::from_utf8_lossy(&line).trim_end().to_owned()),
            Err(RecvTimeoutError::Timeout) => bail!("it gave no answer for {} seconds", LONGEST_SILENCE.as_secs()),
            Err(RecvTimeoutError::Disconnected) => bail!("it ended after {} of {} names", names.len(), symbols.len()),
        }
    }
    Ok(names)
}
