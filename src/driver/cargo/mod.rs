//! Rust builds. optlens stands in as `RUSTC_WRAPPER`, so the user's flags and settings pass through untouched.

mod crate_folders;
mod links;
pub mod messages;
mod no_code;
mod rustc_args;
mod twin;
mod wrapper;

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::{BuildCommand, BuildResult, digest, flag_value, process};
use crate::workspace::manifest::{Build, Manifest};
use crate::workspace::{Stamp, Workspace, empty, entries, move_folder, replace_file};
use crate_folders::{Crate, CrateFolders};
use links::Links;
pub use rustc_args::RustcArgs;
pub use wrapper::wrap_rustc;

const BUILD_FILES: [&str; 5] = ["Cargo.toml", "Cargo.lock", "build.rs", ".cargo/config.toml", "rust-toolchain.toml"];

pub fn build(mut cargo: Command, args: &[OsString], work: &Workspace, manifest: &mut Manifest) -> Result<BuildResult> {
    let (target, stamp_file) = (work.path("target"), work.path("stamp"));
    let with_messages = messages::asking_for_them(args);
    // Where Cargo does not say which crates are part of the build, other settings start afresh.
    let is_unlike_last =
        with_messages.is_none() && fs::read_to_string(&stamp_file).ok() != Some(settings(&work.root, args));
    if is_unlike_last || !CrateFolders::is_whole(work, manifest) {
        empty(&target)?;
    }
    let crate_folders = CrateFolders::open(work)?;
    crate_folders.remove_outdated_code();

    set_variables(&mut cargo, work)?;
    let (status, artifacts) = match with_messages {
        Some(args) => messages::run(cargo.args(args)).map(|(status, artifacts)| (status, Some(artifacts)))?,
        None => (process::run(cargo.args(args))?, None),
    };
    replace_file(&stamp_file, settings(&work.root, args).as_bytes())?;
    if status != 0 {
        return Ok(BuildResult::Failed(status));
    }
    let crates = crate_folders.select(artifacts.as_deref())?;
    let folders = crates.iter().flat_map(|krate| &krate.unit.inputs).flat_map(|source| source.path.ancestors());
    let folders = folders.filter(|folder| folder.join("Cargo.toml").is_file()).chain([&*work.root]).unique();
    let files = folders.cartesian_product(BUILD_FILES).filter_map(|(folder, name)| Stamp::of(&folder.join(name)));
    let build = Build { files: files.collect(), source_dir: Some(work.root.clone()), ..Build::default() };
    finish(manifest, build, &crate_folders.records, &crates)
        .context("the build made no records, because it compiled nothing with optimization; add --release")
}

fn set_variables(process: &mut Command, work: &Workspace) -> Result<()> {
    process.env("RUSTC_WRAPPER", env::current_exe()?).env(wrapper::RECORDS_VARIABLE, work.path("shelf"));
    process.env("CARGO_TARGET_DIR", work.path("target")).env("CARGO_BUILD_BUILD_DIR", work.path("target"));
    Ok(())
}

/// Makes a workload reach the programs of `build`, through Cargo or by their usual paths, until the links are dropped.
pub fn lead_to_build(
    workload: &mut Command,
    command: &BuildCommand<'_>,
    work: &Workspace,
    build: &Build,
) -> Result<Links> {
    set_variables(workload, work)?;
    let (users, ours) = (target_folder(command.program, work)?, work.path("target"));

    // A folder of the user's may itself be a link to ours, and then needs none.
    let real_folder = |file: &Path| dunce::canonicalize(file.parent()?).ok();
    let mut links = Links::default();
    let folders = folders_of(build).into_iter().flat_map(|folder| [folder.join("examples"), folder]);
    for file in folders.flat_map(|folder| entries(&folder)).filter(|file| super::code::is_linked(file)) {
        if let Ok(name) = file.strip_prefix(&ours)
            && real_folder(&users.join(name)) != real_folder(&file)
            && Stamp::of(&file).is_some_and(|it| build.programs.iter().any(|program| program.digest == it.digest))
        {
            links.add(&users.join(name), &file)?;
        }
    }
    Ok(links)
}

/// The user's own.
pub fn target_folder(cargo: &OsStr, work: &Workspace) -> Result<PathBuf> {
    #[derive(serde::Deserialize)]
    struct Metadata {
        target_directory: PathBuf,
    }
    let mut ask = Command::new(cargo);
    ask.args(["metadata", "--no-deps", "--format-version=1", "--manifest-path"]).arg(work.root.join("Cargo.toml"));
    let answer = serde_json::from_slice::<Metadata>(&process::output(&mut ask)?.stdout);
    Ok(answer.context("Cargo does not tell its target folder")?.target_directory)
}

/// The folders of the build's profiles, such as `.optlens/target/release`.
pub fn folders_of(build: &Build) -> Vec<PathBuf> {
    build.outputs.iter().filter_map(|output| output.ancestors().nth(2)).unique().map(Path::to_owned).collect()
}

pub fn build_with_rustc(
    rustc: &OsStr,
    args: &[OsString],
    work: &Workspace,
    manifest: &mut Manifest,
) -> Result<BuildResult> {
    let (next, records) = (work.folder("shelf")?.join("rustc"), work.path("rustc"));
    let status = wrapper::compile(rustc, &RustcArgs::new(args), &next)?;
    if status != 0 {
        return Ok(BuildResult::Failed(status));
    }
    move_folder(&next, &records)?;
    let krate = Crate::read(&records).with_context(|| format!("cannot read {}", records.display()))?;
    let crates = Vec::from_iter(Some(krate).filter(|krate| !krate.unit.records.is_empty()));
    finish(manifest, Build::default(), &records, &crates).context("rustc made no records, because it generated no code")
}

/// Puts `crates` in the place of those that `folder` held before, if there are any.
fn finish(manifest: &mut Manifest, mut build: Build, folder: &Path, crates: &[Crate]) -> Option<BuildResult> {
    build.outputs = crates.iter().map(|krate| krate.unit.output.clone()).collect();
    build.programs = crates.iter().flat_map(|krate| krate.outputs.clone()).collect();
    // A profile and a target have a folder of their own, and tests are other programs.
    let own = crates.iter().filter(|krate| !krate.unit.inputs.is_empty());
    let kinds = own.map(|krate| (krate.unit.output.parent(), krate.is_test)).sorted().dedup().collect_vec();
    build.series = crate::support::digest::of(kinds) as u64;
    if !crates.is_empty() {
        manifest.units.retain(|unit| !unit.lies_in(&[folder.to_owned()]) && !build.outputs.contains(&unit.output));
        manifest.units.extend(crates.iter().map(|krate| krate.unit.clone()));
    }
    manifest.finish(build);
    (!crates.is_empty()).then(|| BuildResult::Built(no_code::notes(crates)))
}

pub fn workspace_root(cargo: &OsStr, args: &[OsString]) -> Result<PathBuf> {
    let args = &args[..args.iter().position(|arg| arg == "--").unwrap_or(args.len())];
    ensure!(
        flag_value(args, "--target-dir").is_none(),
        "leave out --target-dir; optlens builds in .optlens/target, so that yours stays as it is"
    );
    let mut locate = Command::new(cargo);
    locate.args(args.first().filter(|first| first.to_string_lossy().starts_with('+')));
    locate.args(["locate-project", "--workspace", "--message-format", "plain"]).stderr(Stdio::inherit());
    locate.args(flag_value(args, "--manifest-path").into_iter().flat_map(|path| ["--manifest-path".as_ref(), path]));
    let output = locate.output().with_context(|| format!("cannot run {}", cargo.display()))?;
    match Path::new(String::from_utf8_lossy(&output.stdout).trim_end()).parent() {
        Some(root) if output.status.success() => Ok(root.to_owned()),
        _ => bail!("Cargo finds no project here"),
    }
}

fn settings(root: &Path, args: &[OsString]) -> String {
    let files = BUILD_FILES.map(|name| fs::read(root.join(name)).ok());
    let mut variables: Vec<_> = env::vars_os()
        .filter(|(name, _)| ["RUSTFLAGS", "CARGO_PROFILE"].iter().any(|part| name.to_string_lossy().contains(part)))
        .collect();
    variables.sort();
    digest((files, variables, args, env::current_dir().ok()))
}
