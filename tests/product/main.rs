//! Tests of the built program. Those in `toolchains` need compilers or a browser, and run with `--ignored`.

mod cases;
mod check;
mod command_line;
mod diff;
mod faults;
mod findings;
mod formats;
mod inlining;
mod merging;
mod profile;
mod site;
mod support;
mod toolchains;
