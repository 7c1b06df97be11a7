//! Rust builds. optlens stands in as `RUSTC_WRAPPER`, so the user's flags and settings pass through untouched.

mod messages;
mod no_code;
mod rustc_args;
mod shelf;
mod small_functions;
mod wrapper;

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use super::work_folder::{empty, move_folder, replace_file};
use super::{Built, Outcome, WorkFolder, digest, flag_value, process};
use crate::session::manifest::{BuiltUnit, LastBuild, Manifest, PlainBuild, Program};
pub use rustc_args::RustcArgs;
use shelf::{Crate, Shelf};
pub use wrapper::wrap_rustc;

pub fn build(cargo: &OsStr, args: &[OsString]) -> Result<Outcome> {
    let own_args = &args[..args.iter().position(|arg| arg == "--").unwrap_or(args.len())];
    ensure!(
        flag_value(own_args, "--target-dir").is_none(),
        "leave out --target-dir; optlens builds in .optlens/target, so that yours stays as it is"
    );
    let work = WorkFolder::create(&workspace_root(cargo, own_args)?)?;
    let manifest = Manifest::open(&work.root);
    let (target, stamp_file) = (work.path("target"), work.path("stamp"));
    let with_messages = messages::asking_for_them(args);
    // Where Cargo does not say which crates are part of the build, other settings start afresh.
    let is_unlike_last =
        with_messages.is_none() && fs::read_to_string(&stamp_file).ok() != Some(settings(&work.root, args));
    if is_unlike_last || !Shelf::is_whole(&work, &manifest) {
        empty(&target)?;
    }
    let shelf = Shelf::open(&work)?;

    let mut command = Command::new(cargo);
    command.env("RUSTC_WRAPPER", env::current_exe()?).env(wrapper::SHELF_VARIABLE, &shelf.folder);
    command.env("CARGO_TARGET_DIR", &target).env("CARGO_BUILD_BUILD_DIR", &target);
    let (status, artifacts) = match with_messages {
        Some(args) => messages::run(command.args(args)).map(|(status, artifacts)| (status, Some(artifacts)))?,
        None => (process::run(command.args(args))?, None),
    };
    replace_file(&stamp_file, settings(&work.root, args).as_bytes())?;
    if status != 0 {
        return Ok(Outcome::Failed(status));
    }
    let crates = shelf.take_out(artifacts.as_deref())?;
    ensure!(
        !crates.is_empty(),
        "the build made no records, because it compiled nothing with optimization; add --release"
    );

    let plain_target = plain_target_folder(cargo, own_args).unwrap_or_else(|| work.root.join("target"));
    let unit = |krate: &Crate| {
        let object = krate.outputs.first().and_then(|output| output.path.strip_prefix(&target).ok());
        let plain_build = object
            .filter(|_| !krate.sources.is_empty())
            .map(|object| PlainBuild { object: plain_target.join(object), sources: krate.sources.clone() });
        BuiltUnit { plain_build, ..krate.to_unit(&manifest) }
    };
    let units = crates.iter().map(unit).collect();
    let source_dir = Some(work.root.clone());
    Ok(finish(work, manifest, &shelf.records, &crates, units, source_dir))
}

pub fn build_with_rustc(rustc: &OsStr, args: &[OsString]) -> Result<Outcome> {
    let work = WorkFolder::create(Path::new("."))?;
    let (next, records) = (work.folder("shelf")?.join("rustc"), work.path("rustc"));
    let status = wrapper::compile(rustc, &RustcArgs::new(args), &next)?;
    if status != 0 {
        return Ok(Outcome::Failed(status));
    }
    move_folder(&next, &records)?;
    let krate = Crate::read(&records).with_context(|| format!("cannot read {}", records.display()))?;
    let manifest = Manifest::open(&work.root);
    let unit = krate.to_unit(&manifest);
    ensure!(!unit.records.is_empty(), "rustc made no records, because it generated no code");
    Ok(finish(work, manifest, &records, &[krate], vec![unit], None))
}

/// Puts `units` in the place of those that `folder` held before.
fn finish(
    work: WorkFolder,
    mut manifest: Manifest,
    folder: &Path,
    crates: &[Crate],
    units: Vec<BuiltUnit>,
    source_dir: Option<PathBuf>,
) -> Outcome {
    let made_from = vec![folder.to_owned()];
    manifest.units.retain(|unit| !unit.lies_in(&made_from));
    manifest.programs.retain(|program| program.made_from != made_from);
    let outputs = crates.iter().flat_map(|krate| &krate.outputs);
    manifest.programs.extend(outputs.map(|file| Program { file: file.clone(), made_from: made_from.clone() }));
    let records = units.iter().flat_map(BuiltUnit::record_paths).map(Path::to_owned).collect();
    manifest.units.extend(units);

    // A profile and a target have a folder of their own, and tests are other programs.
    let mut kinds: Vec<_> = crates.iter().filter(|krate| !krate.sources.is_empty()).map(Crate::kind).collect();
    kinds.sort();
    kinds.dedup();
    manifest.last_build = Some(LastBuild { records, source_dir, series: digest(kinds), ..LastBuild::default() });
    let notes = no_code::notes(crates);
    Outcome::Built(Box::new(Built { manifest, work, notes }))
}

/// Cargo with the toolchain and the project that `args` name.
fn ask(cargo: &OsStr, args: &[OsString], question: &[&str]) -> Command {
    let mut command = Command::new(cargo);
    command.args(args.first().filter(|first| first.to_string_lossy().starts_with('+'))).args(question);
    if let Some(manifest) = flag_value(args, "--manifest-path") {
        command.arg("--manifest-path").arg(manifest);
    }
    command
}

fn workspace_root(cargo: &OsStr, args: &[OsString]) -> Result<PathBuf> {
    let mut locate = ask(cargo, args, &["locate-project", "--workspace", "--message-format", "plain"]);
    let output = locate.stderr(Stdio::inherit()).output().with_context(|| format!("cannot run {}", cargo.display()))?;
    match Path::new(String::from_utf8_lossy(&output.stdout).trim_end()).parent() {
        Some(root) if output.status.success() => Ok(root.to_owned()),
        _ => bail!("Cargo finds no project here"),
    }
}

/// Where a build without optlens puts its crates.
fn plain_target_folder(cargo: &OsStr, args: &[OsString]) -> Option<PathBuf> {
    let output =
        process::output(&mut ask(cargo, args, &["metadata", "--no-deps", "--offline", "--format-version=1"])).ok()?;
    let metadata: serde_json::Value = serde_json::from_slice(&output.stdout).ok()?;
    ["build_directory", "target_directory"].iter().find_map(|key| metadata[key].as_str()).map(PathBuf::from)
}

fn settings(root: &Path, args: &[OsString]) -> String {
    let files = ["Cargo.toml", "Cargo.lock", ".cargo/config.toml"].map(|name| fs::read(root.join(name)).ok());
    let mut variables: Vec<_> = env::vars_os()
        .filter(|(name, _)| ["RUSTFLAGS", "CARGO_PROFILE"].iter().any(|part| name.to_string_lossy().contains(part)))
        .collect();
    variables.sort();
    digest((files, variables, args, env::current_dir().ok()))
}
