//! The files that records point at: where they are, whose they are, and what may be shown of them.

mod cargo;
mod compile_commands;
mod locate;
mod path;
mod text;

use std::path::PathBuf;

pub use cargo::CargoProject;
pub use compile_commands::CompileCommands;
pub use locate::{Locator, PathMap, Search};
pub use path::{is_package_relative, last_part, normalize, portable_name, unit_of};
pub use text::{SourceText, Withheld, decode_text, read_source, with_plain_line_ends};

/// A file that some record names.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct SourceFile {
    /// With `/` separators, and relative to the source directory when the file lies inside it.
    pub name: String,
    /// Where it is on this machine, with links resolved.
    pub disk_path: Option<PathBuf>,
    /// Whether `disk_path` is inside a source directory.
    pub in_source_dir: bool,
    /// Whether it belongs to the system or to a dependency, and not to the project.
    pub external: bool,
}
