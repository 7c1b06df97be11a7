//! Runs rustc on one crate, and leaves its records and a note of what it made in a folder.

use std::env;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::Result;

use super::crate_folders::Crate;
use super::rustc_args::RustcArgs;
use super::twin;
use crate::driver::code::{self, CommandStart};
use crate::driver::recompile::ask_rustc_for_records;
use crate::driver::{digest, inputs, process, program_name};
use crate::records::has_record_name;
use crate::sources::{CompileCommand, real_path};
use crate::support::file_state;
use crate::workspace::manifest::BuiltUnit;
use crate::workspace::{Stamp, empty, entries, remove_folder, replace_file};

/// Tells the wrapper where records go.
pub const RECORDS_VARIABLE: &str = "OPTLENS_RUSTC_RECORDS";
/// Linux passes no longer word, and Windows no longer command.
const LONGEST_COMMAND: usize = 30_000;

/// `None` unless Cargo runs us as its wrapper. The first argument is then rustc, or a workspace's wrapper of any name.
pub fn wrap_rustc(args: &[OsString]) -> Option<Result<u8>> {
    let records = PathBuf::from(env::var_os(RECORDS_VARIABLE)?);
    let (program, rest) = args.split_first()?;
    // A test or a build script may run optlens itself, with the variable still set.
    let is_rustc =
        |word: &OsString| program_name(word).starts_with("rustc") || env::var_os("RUSTC").as_ref() == Some(word);
    let own_args = || rest.iter().take_while(|arg| *arg != "--");
    let has_rustc_flag = own_args().any(|arg| arg == "--crate-name" || arg == "-vV");
    if !(is_rustc(program) || has_rustc_flag || rest.first().is_some_and(is_rustc) && Path::new(program).is_file()) {
        return None;
    }
    let args = RustcArgs::new(rest);
    let name = args.value("--crate-name").unwrap_or_default();
    // Probes, build scripts and macros are not part of the program.
    let is_part = args.is_optimized()
        && args.codegen("metadata").is_some()
        && args.list("--emit").any(|kind| kind == "link")
        && !name.starts_with("build_script_")
        && !args.list("--crate-type").any(|kind| kind == "proc-macro");
    if !is_part {
        return Some(process::run(Command::new(program).args(rest)));
    }
    let id = digest((args.value("--out-dir"), args.codegen("metadata"), args.codegen("extra-filename")));
    Some(compile(program, &args, &records.join(format!("{name}-{id}"))))
}

pub fn compile(rustc: &OsStr, args: &RustcArgs, folder: &Path) -> Result<u8> {
    empty(folder)?;
    let incremental = folder.join("incremental");
    let words = [args.for_records(&incremental), own_mangling(rustc, args, folder)].concat();
    let mut process = Command::new(rustc);
    pass_args(&mut process, &words, folder)?;
    ask_rustc_for_records(&mut process, folder);
    let mut command = describe(rustc, &words, args);
    let is_own = args.is_optimized() && !args.is_dependency();
    let has_twin = is_own && (args.is_library() || !args.records_all());

    let (start, started) = (CommandStart::now(), SystemTime::now());
    let (status, twin) = std::thread::scope(|scope| {
        let command = command.as_ref().filter(|_| has_twin);
        let twin = command.map(|command| scope.spawn(|| twin::compile(command, args.is_library(), folder)));
        (process::run(&mut process), twin.and_then(|thread| thread.join().ok()))
    });
    if !matches!(status, Ok(0)) {
        return remove_folder(folder).and(status);
    }
    let written = written_files(args, start);
    let mut dep_info = written.iter().cloned().chain(entries(&twin::scratch_in(folder)));
    let dep_info = dep_info.find(|path| path.extension().is_some_and(|end| end == "d"));
    let dep_info = dep_info.and_then(|path| fs::read_to_string(path).ok()).unwrap_or_default();
    let failure = twin.and_then(|records| records.and_then(|records| twin::keep(records, args, folder)).err());
    [twin::scratch_in(folder), incremental].iter().try_for_each(|folder| remove_folder(folder))?;

    let mut sources = Vec::new();
    if let Some(command) = &mut command {
        command.environment = environment(&dep_info);
        sources = inputs::in_rules(&dep_info, &command.folder);
        sources.extend(sources.is_empty().then(|| command.source_path()));
    }
    let outputs: Vec<Stamp> = written.iter().filter(|path| holds_code(path)).filter_map(|it| Stamp::of(it)).collect();
    let unit = BuiltUnit {
        output: outputs
            .first()
            .map_or_else(|| real_path(Path::new(args.source().unwrap_or(&OsString::new()))), |it| it.path.clone()),
        object: outputs.first().cloned(),
        records: entries(folder).iter().filter(|path| has_record_name(path)).filter_map(|it| Stamp::of(it)).collect(),
        command,
        inputs: if args.is_dependency() { Vec::new() } else { inputs::stamps(&sources, started) },
        ..BuiltUnit::default()
    };
    let (is_test, is_library) = (args.has("--test"), is_own && args.is_library());
    let twin_error = failure.map(|error| format!("{error:#}"));
    Crate { folder: folder.to_owned(), unit, is_test, is_library, outputs, twin_error }.write().map(|()| 0)
}

/// Once unstable flags are allowed, a stable rustc names symbols as a nightly does. The user's profile has the others.
fn own_mangling(rustc: &OsStr, args: &RustcArgs, folder: &Path) -> Vec<OsString> {
    let is_toolchain = |word: &&OsString| word.as_encoded_bytes().starts_with(b"+") || program_name(word) == "rustc";
    let probe = || {
        let mut source = tempfile::NamedTempFile::new().ok()?;
        std::io::Write::write_all(&mut source, b"#![no_std] pub static PROBE: u8 = 0;").ok()?;
        let mut probe = Command::new(rustc);
        probe.args(args.0.first().filter(is_toolchain)).arg(source.path());
        probe
            .args(["--crate-name=probe", "--crate-type=lib", "--emit=llvm-ir=-"])
            .arg("--out-dir")
            .arg(env::temp_dir());
        let output = process::output(&mut probe).ok().filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).contains("@_ZN"))
    };
    // Cargo names the toolchain's own rustc by its path, as the program or as the first word for a workspace's wrapper.
    let compiler = Path::new(args.0.first().filter(is_toolchain).map_or(rustc, |word| word));
    let is_in_toolchain = compiler.is_absolute() && compiler.with_file_name("../lib/rustlib").is_dir();
    // The probe takes as long as a small crate, so its answer is kept beside the crates' folders.
    let marks = file_state::marks(compiler).filter(|_| is_in_toolchain);
    let key = marks.map(|marks| digest((marks, env::var_os("RUSTC_BOOTSTRAP"))));
    let answer = key.map(|key| folder.with_file_name(format!("legacy-mangling-{key}.txt")));
    let is_legacy = || {
        let Some(answer) = &answer else { return probe() };
        let kept = fs::read_to_string(answer).ok().and_then(|text| text.parse().ok());
        kept.or_else(|| probe().inspect(|is_legacy| drop(replace_file(answer, is_legacy.to_string().as_bytes()))))
    };
    let is_needed = args.codegen("symbol-mangling-version").is_none() && is_legacy() == Some(true);
    ["-Zunstable-options", "-Csymbol-mangling-version=legacy"].iter().filter(|_| is_needed).map(Into::into).collect()
}

/// Cargo passes a command that is too long in a file, and so must we.
fn pass_args(process: &mut Command, words: &[OsString], folder: &Path) -> Result<()> {
    if words.iter().map(|word| word.len() + 1).sum::<usize>() < LONGEST_COMMAND {
        process.args(words);
        return Ok(());
    }
    // Under a workspace's wrapper, the first word is rustc.
    let (first, rest) = words.split_at(1);
    let file = folder.join("arguments.txt");
    fs::write(&file, rest.join(OsStr::new("\n")).as_encoded_bytes())?;
    process.args(first).arg(OsString::from_iter([OsStr::new("@"), file.as_os_str()]));
    Ok(())
}

fn describe(rustc: &OsStr, words: &[OsString], args: &RustcArgs) -> Option<CompileCommand> {
    let words = [rustc].into_iter().chain(words.iter().map(OsString::as_os_str));
    Some(CompileCommand {
        folder: dunce::canonicalize(".").ok()?,
        source: args.source()?.to_str()?.to_owned(),
        words: words.map(|word| word.to_str().map(str::to_owned)).collect::<Option<_>>()?,
        environment: Vec::new(),
    })
}

/// Other crates are compiled into the same folder meanwhile, so the name must fit too.
fn written_files(args: &RustcArgs, start: CommandStart) -> Vec<PathBuf> {
    let named = args.value("-o").map(|path| real_path(Path::new(path)));
    let folder = named.as_deref().and_then(Path::parent).map(Path::to_owned);
    let folder =
        folder.or_else(|| dunce::canonicalize(args.value("--out-dir").unwrap_or(".")).ok()).unwrap_or_default();
    let own = args
        .codegen("metadata")
        .and(args.value("--crate-name"))
        .map(|name| [name, args.codegen("extra-filename").unwrap_or_default()].concat());
    let is_own = |path: &PathBuf| {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        own.as_ref().is_none_or(|own| stem == *own || stem.strip_prefix("lib") == Some(own))
    };
    entries(&folder).into_iter().filter(|path| is_own(path) && start.precedes(path)).collect()
}

fn holds_code(path: &Path) -> bool {
    const EXTENSIONS: &[&str] = &["rlib", "a", "o", "lib", "exe", "dll", "wasm"];
    path.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension == *known))
        || code::is_linked(path)
}

/// What Cargo tells a crate about itself, and what the crate read with `env!`. The rest may hold secrets.
fn environment(dep_info: &str) -> Vec<(String, String)> {
    const PREFIXES: &[&str] =
        &["CARGO_PKG_", "CARGO_MANIFEST_", "CARGO_CRATE_", "CARGO_BIN_", "OUT_DIR", "RUSTUP_TOOLCHAIN"];
    let read: Vec<&str> =
        dep_info.lines().filter_map(|line| line.strip_prefix("# env-dep:")?.split('=').next()).collect();
    let variables =
        env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    variables
        .filter(|(name, _)| read.contains(&name.as_str()) || PREFIXES.iter().any(|prefix| name.starts_with(prefix)))
        .collect()
}
