//! Where Rust's standard library and a Cargo project's dependencies keep their sources.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use itertools::Itertools;
use serde::Deserialize;

/// A package of a `Cargo.lock`.
#[derive(Debug)]
pub struct Package {
    /// As symbols spell it, with `_` for `-`.
    pub crate_name: String,
    pub is_dependency: bool,
    /// Whether the package comes from the public registry, and not from git or a private one.
    pub is_public: bool,
    /// A dependency's unpacked sources.
    pub folder: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Lockfile {
    package: Vec<LockedPackage>,
}

#[derive(Deserialize)]
struct LockedPackage {
    name: String,
    version: String,
    source: Option<String>,
}

/// The packages of the first of `folders` that has a `Cargo.lock`.
pub fn locked_packages(folders: &[PathBuf]) -> Vec<Package> {
    folders.iter().find_map(|folder| read_lockfile(folder)).unwrap_or_default()
}

fn read_lockfile(root: &Path) -> Option<Vec<Package>> {
    let lockfile: Lockfile = toml::from_str(&fs::read_to_string(root.join("Cargo.lock")).ok()?).ok()?;
    let mut stores = vec![root.join("vendor")];
    stores.extend(registries());
    let package = |locked: LockedPackage| {
        let versioned = format!("{}-{}", locked.name, locked.version);
        let mut folders = stores.iter().map(|store| store.join(&versioned)).chain([stores[0].join(&locked.name)]);
        let is_dependency = locked.source.is_some();
        let is_public = locked.source.is_some_and(|source| source.ends_with("/rust-lang/crates.io-index"));
        let folder = folders.find(|folder| is_dependency && folder.is_dir());
        Package { crate_name: locked.name.replace('-', "_"), is_dependency, is_public, folder }
    };
    Some(lockfile.package.into_iter().map(package).collect())
}

fn registries() -> Vec<PathBuf> {
    let home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
    let entries = home.and_then(|home| fs::read_dir(home.join("registry/src")).ok());
    entries.into_iter().flatten().flatten().map(|entry| entry.path()).sorted().collect()
}

/// Where the `rust-src` component would keep `library/core/src/...` or `/rustc/HASH/library/core/src/...`.
pub fn in_rust_sysroot(path: &str) -> Option<PathBuf> {
    static SYSROOT: OnceLock<Option<PathBuf>> = OnceLock::new();
    let path = path.strip_prefix("/rustc/").and_then(|rest| rest.split_once('/')).map_or(path, |(_hash, rest)| rest);
    if !path.starts_with("library/") || !path.ends_with(".rs") {
        return None;
    }
    let ask_rustc = || {
        let mut rustc = Command::new(env::var_os("RUSTC").unwrap_or_else(|| "rustc".into()));
        let output = rustc.args(["--print", "sysroot"]).stderr(Stdio::null()).output().ok()?;
        output.status.success().then(|| PathBuf::from(String::from_utf8_lossy(&output.stdout).trim_end()))
    };
    Some(SYSROOT.get_or_init(ask_rustc).as_ref()?.join("lib/rustlib/src/rust").join(path))
}
