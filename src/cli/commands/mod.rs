//! The commands. Each returns its exit status.

pub mod asm;
pub mod build;
pub mod gate;
mod gate_output;
mod history;
pub mod manual;
pub mod print;
pub mod report;
pub mod save;
pub mod trial;
