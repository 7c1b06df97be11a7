//! The commands. Each returns its exit status.

pub mod asm;
pub mod build;
pub mod gate;
mod gate_output;
mod history;
pub mod manual;
#[cfg(target_os = "linux")]
mod measure;
mod misses;
pub mod print;
pub mod report;
pub mod save;
pub mod trial;
