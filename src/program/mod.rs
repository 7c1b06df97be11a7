//! What a build made and how it ran: programs, their debug information, and samples. It knows no remarks.

pub mod binary;
pub mod callgrind;
mod data;
mod decode;
mod dwarf;
mod flow;
mod function;
mod image;
mod input;
mod listing;
mod loops;
mod module;
pub mod perf;
pub mod recording;
mod relocate;
mod symbols;
pub mod table;
#[cfg(test)]
mod tests;
mod unusable;

pub use decode::{Costly, name_fits};
pub use dwarf::{DebugInfo, Origin, SourceLanguage};
pub use flow::Unread;
pub use function::{Call, MachineFunction};
pub use image::Architecture;
pub use listing::{ListedInstruction, Syntax};
pub use loops::{Access, Carried, CarriedKind, Entrance, Exit, LoopFacts, MachineLoop, Stride, Test, Work};
pub use module::Module;
pub use symbols::without_version;
pub use unusable::Unusable;
