//! The commands. Each returns its exit status.

pub mod gate;
pub mod manual;
pub mod print;
pub mod report;
