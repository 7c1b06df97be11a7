//! Prints a build's five most valuable findings with the library.
//!
//! Run it as `cargo run --example top_findings -- examples/signal`.

use std::error::Error;
use std::io::{Write, stdout};

use optlens::{Build, LoadOptions};

fn main() -> Result<(), Box<dyn Error>> {
    let build = Build::load(std::env::args_os().skip(1), &LoadOptions::default())?;
    for finding in build.findings().filter(|finding| finding.verdict() != "done").take(5) {
        if let Some(place) = finding.location() {
            write!(stdout(), "{}:{}: ", place.file, place.line)?;
        }
        writeln!(stdout(), "{}\n    {}", finding.cause(), finding.advice())?;
    }
    Ok(())
}
