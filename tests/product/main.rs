//! Tests of the built program. Those in `toolchains` need compilers or a browser, and run with `--ignored`.

mod assembly;
mod cache;
mod cases;
mod check;
mod command_line;
mod diff;
mod faults;
mod findings;
mod formats;
mod hot;
mod inlining;
mod merging;
mod odd_files;
mod places;
mod privacy;
mod profile;
mod ranking;
mod refusals;
mod saved;
mod site;
mod support;
mod toolchains;
