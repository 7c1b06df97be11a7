//! The files that records point at: where they are, whose they are, and what may be shown of them.

mod build_folder;
mod cargo;
mod compile_commands;
mod disk_path;
pub mod highlight;
mod language;
mod locate;
mod owner;
mod path;
mod publish;
mod shown_name;
mod system;
mod text;

use std::path::PathBuf;

pub use build_folder::{BUILD_FILES, is_build_folder, output_folder};
pub use cargo::{Package, locked_packages};
pub use compile_commands::{CompileCommand, CompileCommands, Entry as DatabaseEntry, ListedUnit, split_command};
pub use disk_path::{MIRROR_PREFIX, outside_mirror, real_path, short_path};
pub use language::Language;
pub use locate::{Locator, PathMap, SearchFolders};
pub use owner::Owner;
pub use path::{is_absolute, last_part, name_within, normalize, portable_name, strip_folder, unit_of};
pub use publish::{BuildOutputs, Privacy, PublishOptions, git_checkout_of, is_compiled_alone};
pub use shown_name::short_names;
pub use system::SystemCode;
pub use text::{SourceText, Withheld, decode_text, read_private_source, read_source, with_plain_line_ends};

/// A file that some record names.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct SourceFile {
    /// With `/` separators, and relative to the source directory when the file lies inside it.
    pub name: String,
    /// Where the file is on this machine, with links resolved.
    pub disk_path: Option<PathBuf>,
    /// Whether `disk_path` is inside a source directory.
    pub in_source_dir: bool,
    /// Why no report may hold its text. A file that was found is private until [`PublishOptions::apply`] says more.
    pub privacy: Option<Privacy>,
    /// Whether the file is known to differ from the text that was compiled.
    pub is_edited: bool,
    /// The name from the top of the project's checkout, once [`PublishOptions::apply`] has found that.
    pub path_in_checkout: Option<String>,
    /// What reports call the file, where its name tells of a home folder.
    name_without_home: Option<String>,
    pub language: Language,
    pub owner: Owner,
}

impl SourceFile {
    /// Whether the name is that of a C or C++ file that is compiled by itself, and not of a header.
    pub fn is_unit(&self) -> bool {
        self.name.rsplit_once('.').is_some_and(|(_, end)| ["c", "cc", "cpp", "cxx", "c++", "C"].contains(&end))
    }

    pub fn is_external(&self) -> bool {
        self.owner != Owner::Project
    }
}
