//! Prints a build's five most valuable findings with the library.
//!
//! Run it as `cargo run --example top_findings -- examples/signal`.

use optlens::{Build, Error, LoadOptions};

fn main() -> Result<(), Error> {
    let build = Build::load(std::env::args_os().skip(1), &LoadOptions::default())?;
    for finding in build.findings().filter(|finding| finding.verdict() != "done").take(5) {
        if let Some(place) = finding.location() {
            print!("{}:{}: ", place.file, place.line);
        }
        println!("{}\n    {}", finding.cause(), finding.advice());
    }
    Ok(())
}
