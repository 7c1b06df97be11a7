//! Rust builds. optlens stands in as `RUSTC_WRAPPER`, so the user's flags and settings pass through untouched.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::hash::Hash;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use xxhash_rust::xxh3::Xxh3Default;

use super::{Built, flag_value, program_name, run};

/// In the workspace's root. It holds a target folder of its own and the records.
const WORK_FOLDER: &str = ".optlens";
/// Tells the wrapper where records go.
const RECORDS_VARIABLE: &str = "OPTLENS_RUSTC_RECORDS";
/// In each crate's folder of records: the path of its root file.
const ROOT_NOTE: &str = "crate-root.txt";

pub fn build(cargo: &OsStr, args: &[OsString]) -> Result<Result<Built, u8>> {
    ensure!(
        flag_value(args, "--target-dir").is_none(),
        "leave out --target-dir; optlens builds in {WORK_FOLDER}/target, so that yours stays as it is"
    );
    let root = workspace_root(cargo, args)?;
    let work = work_folder(&root)?;
    let (target, records, stamp_file) = (work.join("target"), work.join("records"), work.join("stamp"));
    // Cargo does not say which fresh crates are still part of the build, so other settings start afresh.
    let settings = || stamp(&root, args);
    if fs::read_to_string(&stamp_file).ok() != Some(settings()) || !records.is_dir() {
        [&target, &records].into_iter().try_for_each(|folder| empty(folder))?;
    }
    let mut command = Command::new(cargo);
    command.args(args).env("RUSTC_WRAPPER", env::current_exe()?).env(RECORDS_VARIABLE, &records);
    let status = run(command.env("CARGO_TARGET_DIR", &target).env("CARGO_BUILD_BUILD_DIR", &target))?;
    replace_file(&stamp_file, &settings()).with_context(|| format!("cannot write {}", stamp_file.display()))?;
    if status != 0 {
        return Ok(Err(status));
    }
    let is_current =
        |folder: &PathBuf| fs::read_to_string(folder.join(ROOT_NOTE)).is_ok_and(|root| Path::new(&root).exists());
    let crates: Vec<PathBuf> = fs::read_dir(&records)?.flatten().map(|entry| entry.path()).filter(is_current).collect();
    ensure!(
        !crates.is_empty(),
        "the build made no records, because it compiled nothing with optimization; add --release"
    );
    Ok(Ok(Built { records: crates, source_dir: Some(root), notes: Vec::new() }))
}

pub fn build_with_rustc(rustc: &OsStr, args: &[OsString]) -> Result<Result<Built, u8>> {
    let records = work_folder(&env::current_dir()?)?.join("rustc");
    Ok(match run_rustc(rustc, args, &records)? {
        0 => Ok(Built { records: vec![records], source_dir: None, notes: Vec::new() }),
        status => Err(status),
    })
}

/// `None` unless Cargo runs us as its wrapper, with rustc as the first argument.
pub fn wrap_rustc(args: &[OsString]) -> Option<Result<u8>> {
    let records = PathBuf::from(env::var_os(RECORDS_VARIABLE)?);
    let (rustc, args) = args
        .split_first()
        .filter(|(first, _)| ["rustc", "clippy-driver"].iter().any(|name| program_name(first).contains(name)))?;
    let has = |text: &str| mentions(args, text);
    let name = flag_value(args, "--crate-name").unwrap_or_default().to_string_lossy();
    // Probes, build scripts and macros are not part of the program.
    let is_part =
        has("--emit=dep-info") && has("opt-level=") && !has("opt-level=0") && !name.starts_with("build_script_");
    let source = args.iter().find(|arg| Path::new(arg).extension().is_some_and(|extension| extension == "rs"));
    let Some(source) = source.filter(|_| is_part && flag_value(args, "--crate-type") != Some(OsStr::new("proc-macro")))
    else {
        return Some(run(Command::new(rustc).args(args)));
    };
    Some((|| {
        let source = std::path::absolute(source)?;
        let folder = records.join(format!("{name}-{}", digest((&source, has("--test"), flag_value(args, "--target")))));
        let status = run_rustc(rustc, args, &folder)?;
        fs::write(folder.join(ROOT_NOTE), source.as_os_str().as_encoded_bytes())?;
        Ok(status)
    })())
}

fn run_rustc(rustc: &OsStr, args: &[OsString], records: &Path) -> Result<u8> {
    empty(records)?;
    let has = |text: &str| mentions(args, text);
    let mut command = Command::new(rustc);
    // The flag for record files is unstable; this allows it on a stable toolchain.
    command.env("RUSTC_BOOTSTRAP", "1").args(args).arg("-Cremark=all");
    command.arg(OsString::from_iter([OsStr::new("-Zremark-dir="), records.as_os_str()]));
    if !args.iter().any(|arg| arg == "-g") && (!has("debuginfo=") || has("debuginfo=0")) {
        // Cargo strips debug information that it did not ask for, and a profile needs it.
        command.arg("-Cdebuginfo=line-tables-only").args(has("strip=debuginfo").then_some("-Cstrip=none"));
    }
    // With several codegen units, rustc records neither the inlining between them nor any vectorization.
    if !has("codegen-units=") {
        command.arg("-Ccodegen-units=1");
    }
    run(&mut command)
}

fn mentions(args: &[OsString], text: &str) -> bool {
    args.iter().any(|arg| arg.to_string_lossy().contains(text))
}

fn workspace_root(cargo: &OsStr, args: &[OsString]) -> Result<PathBuf> {
    let mut locate = Command::new(cargo);
    locate.args(args.first().filter(|first| first.to_string_lossy().starts_with('+')));
    locate.args(["locate-project", "--workspace", "--message-format", "plain"]).stderr(Stdio::inherit());
    if let Some(manifest) = flag_value(args, "--manifest-path") {
        locate.arg("--manifest-path").arg(manifest);
    }
    let output = locate.output().with_context(|| format!("cannot run {}", cargo.display()))?;
    match Path::new(String::from_utf8_lossy(&output.stdout).trim_end()).parent() {
        Some(root) if output.status.success() => Ok(root.to_owned()),
        _ => bail!("Cargo finds no project here"),
    }
}

fn work_folder(root: &Path) -> Result<PathBuf> {
    let folder = root.join(WORK_FOLDER);
    ensure!(
        !folder.is_symlink(),
        "{} is a link; optlens empties folders in it, so it must be a real one",
        folder.display()
    );
    let create = || fs::create_dir_all(&folder).and_then(|()| replace_file(&folder.join(".gitignore"), "*\n"));
    create().with_context(|| format!("cannot write to {}", folder.display()))?;
    Ok(folder)
}

/// Never writes through a link that came with the checkout.
fn replace_file(path: &Path, text: &str) -> io::Result<()> {
    unless_absent(fs::remove_file(path))?;
    fs::File::create_new(path)?.write_all(text.as_bytes())
}

fn unless_absent(removal: io::Result<()>) -> io::Result<()> {
    removal.or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

fn empty(folder: &Path) -> Result<()> {
    let removed = unless_absent(fs::remove_dir_all(folder));
    removed.and_then(|()| fs::create_dir_all(folder)).with_context(|| format!("cannot empty {}", folder.display()))
}

fn stamp(root: &Path, args: &[OsString]) -> String {
    let files = ["Cargo.toml", "Cargo.lock", ".cargo/config.toml"].map(|name| fs::read(root.join(name)).ok());
    let mut variables: Vec<_> = env::vars_os()
        .filter(|(name, _)| ["RUSTFLAGS", "CARGO_PROFILE"].iter().any(|part| name.to_string_lossy().contains(part)))
        .collect();
    variables.sort();
    digest((files, variables, args, env::current_dir().ok()))
}

fn digest(value: impl Hash) -> String {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    format!("{:016x}", hasher.digest())
}
