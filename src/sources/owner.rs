//! Whose code a file holds.

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub enum Owner {
    #[default]
    Project,
    Dependency,
    /// A toolchain's or the system's library.
    System,
}

/// Folders that hold other people's code: inside a project, or wherever a package manager puts it.
const DEPENDENCY_FOLDERS: &[&str] =
    &["vendor", "third_party", "third-party", "thirdparty", "_deps", "vcpkg_installed", ".cargo", ".conan", ".conan2"];
/// Records from another machine leave only a file's name to go by. `SystemCode` knows the toolchains that are at hand.
const TOOLCHAIN_FOLDERS: &[&str] = &[".rustup", "rustlib", "Program Files", "Program Files (x86)", "SDKs"];
const SYSTEM_ROOTS: &[&str] =
    &["/usr/include/", "/usr/lib", "/usr/local/", "/opt/", "/nix/", "/rustc/", "/rust/deps/", "/Applications/"];
/// The folders under `library/` in Rust's own repository that programs take code from.
const RUST_LIBRARY_FOLDERS: &[&str] = &[
    "alloc",
    "backtrace",
    "compiler-builtins",
    "core",
    "panic_abort",
    "panic_unwind",
    "portable-simd",
    "proc_macro",
    "std",
    "std_detect",
    "stdarch",
    "test",
    "unwind",
];

/// Whether `name` is spelled as rustc spells a file of its own library.
pub fn is_named_like_rust_library(name: &str) -> bool {
    let folder = name.strip_prefix("library/").and_then(|rest| rest.split_once('/'));
    name.ends_with(".rs") && folder.is_some_and(|(folder, _)| RUST_LIBRARY_FOLDERS.contains(&folder))
}

impl Owner {
    pub fn of(name: &str, in_source_dir: bool) -> Self {
        let is_under = |folders: &[&str]| name.split('/').any(|part| folders.contains(&part));
        // A dependency whose source is missing is named `[crate]/path`.
        if name.starts_with('[') || is_under(DEPENDENCY_FOLDERS) {
            Self::Dependency
        } else if (is_named_like_rust_library(name) && !in_source_dir)
            || is_under(TOOLCHAIN_FOLDERS)
            || name.contains("/include/c++/") && !in_source_dir
            || SYSTEM_ROOTS.iter().any(|root| name.starts_with(root))
        {
            Self::System
        } else {
            Self::Project
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_called_library_is_the_projects_unless_it_is_rusts() {
        assert_eq!(Owner::of("library/src/lib.rs", false), Owner::Project);
        assert_eq!(Owner::of("library/core/src/lib.rs", true), Owner::Project);
        assert_eq!(Owner::of("library/core/src/lib.rs", false), Owner::System);
        assert_eq!(Owner::of("/h/.cargo/registry/src/x/a-1.0.0/src/lib.rs", false), Owner::Dependency);
    }
}
