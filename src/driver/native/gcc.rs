//! GCC's driver looks for its compilers in `COMPILER_PATH` first, so this program stands in for them.
//!
//! A GCC that was moved to another prefix, as conda's is, finds its own compilers ahead of that. It still runs our
//! assembler, which notes its command, so that optlens can compile the unit again.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{Compile, Compiler, RECORD_FLAG};
use crate::driver::recompile::asks_for_debug_info;
use crate::driver::{flag_value, process, program_name};
use crate::sources::{CompileCommand, real_path};
use crate::support::file_state::modified;
use crate::workspace::entries;

/// The programs that GCC's driver runs to compile.
const COMPILERS: &[&str] = &["cc1", "cc1plus", "cc1obj", "f951", "lto1"];
const ASSEMBLER: &str = "as";
/// The variables that a build may set for the compiler. The rest of its environment may hold secrets.
const VARIABLES: &[&str] = &[
    "PATH",
    "LD_LIBRARY_PATH",
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "OBJC_INCLUDE_PATH",
    "SOURCE_DATE_EPOCH",
];
/// Set while our stand-ins lead `COMPILER_PATH`; it holds their folder.
const STAND_INS_VARIABLE: &str = "OPTLENS_GCC_STAND_INS";
/// After these comes the name of a file that is not the source.
const FLAGS_WITH_FILE: &[&str] = &[
    "-MD",
    "-MMD",
    "-MF",
    "-MT",
    "-MQ",
    "-include",
    "-imacros",
    "-dumpbase",
    "-auxbase",
    "-auxbase-strip",
    "-o",
    "-D",
    "-U",
];

pub struct Hook {
    /// Holds the stand-ins, and their notes.
    folder: PathBuf,
}

impl Hook {
    /// `is_driver`: the command is GCC itself, so it can be told outright.
    pub fn install(command: &mut Command, scratch: &Path, is_driver: bool) -> Result<Self> {
        let folder = scratch.join("gcc");
        fs::create_dir(&folder).with_context(|| format!("cannot write to {}", scratch.display()))?;
        #[cfg(unix)]
        for name in COMPILERS.iter().chain((cfg!(target_os = "linux") && !is_driver).then_some(&ASSEMBLER)) {
            std::os::unix::fs::symlink(env::current_exe()?, folder.join(name))?;
        }
        let inherited = env::var_os("COMPILER_PATH");
        let path = env::join_paths([folder.clone()].into_iter().chain(inherited.iter().flat_map(env::split_paths)))?;
        command.env("COMPILER_PATH", path).env(STAND_INS_VARIABLE, &folder);
        command.args(is_driver.then(|| crate::driver::recompile::joined("-B", &folder)));
        Ok(Self { folder })
    }

    /// The build's compiles, in the order in which they ended.
    pub fn compiles(&self) -> Vec<Compile> {
        let mut notes = entries(&self.folder);
        notes.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        notes.sort_by_cached_key(|path| modified(path));
        let notes = notes.iter().filter_map(|path| serde_json::from_slice::<Compile>(&fs::read(path).ok()?).ok());
        let (mut of_assembler, compiles): (Vec<_>, Vec<_>) = notes.partition(|compile| compile.records.is_empty());
        let sources: foldhash::HashSet<PathBuf> = compiles.iter().map(|it| it.command.source_path()).collect();
        of_assembler.retain(|compile| !sources.contains(&compile.command.source_path()));
        of_assembler.into_iter().chain(compiles).collect()
    }
}

/// `None` unless GCC's driver runs us as one of its compilers.
pub fn wrap_gcc(own_name: &str, args: &[OsString]) -> Option<Result<u8>> {
    let stand_ins = PathBuf::from(env::var_os(STAND_INS_VARIABLE)?);
    match own_name {
        ASSEMBLER => Some(assemble(args, &stand_ins)),
        _ => COMPILERS.contains(&own_name).then(|| stand_in(own_name, args, &stand_ins)),
    }
}

/// Runs the real assembler, and notes the command of the GCC that called it. clang may be the caller too.
fn assemble(args: &[OsString], folder: &Path) -> Result<u8> {
    #[cfg(unix)]
    let parent = PathBuf::from(format!("/proc/{}", std::os::unix::process::parent_id()));
    #[cfg(not(unix))]
    let parent = PathBuf::new();
    let line = fs::read_to_string(parent.join("cmdline")).unwrap_or_default();
    let words = line.split_terminator('\0').map(str::to_owned).collect_vec();
    let driver = env::var("COLLECT_GCC").ok();
    let is_clang = || words.first().is_some_and(|it| Compiler::named(&program_name(it.as_ref())).is_some());
    let asked = if driver.is_none() && is_clang() { &words[..] } else { &[driver.clone().unwrap_or("gcc".to_owned())] };
    let status = process::run(Command::new(real_program(ASSEMBLER, asked, folder)?).args(args))?;
    // A folder in `/proc` is dated when it is first looked at, so a source that was saved before that goes unnoticed.
    let (here, started) = (dunce::canonicalize(".")?, modified(&parent).unwrap_or_else(SystemTime::now));
    for unit in super::plan::compiles_in(&words, &here).into_iter().filter(|_| status == 0 && driver.is_some()) {
        let command = CompileCommand { environment: variables(), ..unit.command };
        let _ = leave_note(&Compile { output: output_of(&command), command, records: Vec::new(), started }, folder);
    }
    Ok(status)
}

fn variables() -> Vec<(String, String)> {
    VARIABLES.iter().filter_map(|name| Some((name.to_string(), env::var(name).ok()?))).collect()
}

fn stand_in(name: &str, args: &[OsString], folder: &Path) -> Result<u8> {
    let (driver, started) = (env::var("COLLECT_GCC").unwrap_or_else(|_| "gcc".into()), SystemTime::now());
    let mut compiler = Command::new(real_program(name, std::slice::from_ref(&driver), folder)?);
    compiler.args(args);
    let words: Vec<String> = args.iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
    let is_header = words.iter().any(|word| word.starts_with("--output-pch"));
    let makes_no_code = words.iter().any(|word| ["-E", "-fsyntax-only"].contains(&word.as_str()));
    let source = source_among(&words);
    // A probe compiles `/dev/null` or its standard input, maybe in a folder where no record can be written.
    let is_probe = name != "lto1"
        && source.is_none()
        && driver_options().is_some_and(|options| options.iter().any(|word| word == "/dev/null"));
    if !makes_no_code && !is_probe {
        compiler.args((!is_header).then_some(RECORD_FLAG));
        // A header that was precompiled without optlens does not serve a unit with line tables, which then reads it anew.
        let lines =
            ["-g1"].into_iter().chain(words.iter().any(|it| it == "-Winvalid-pch").then_some("-Wno-invalid-pch"));
        compiler.args(lines.filter(|_| !asks_for_debug_info(&words)));
    }
    let status = process::run(&mut compiler)?;
    if let Some(source) = source.filter(|_| status == 0 && name != "lto1" && !is_header)
        && let Some(compile) = describe(name, &driver, source, args, started)
        && (!makes_no_code || compile.command.is_assembly())
    {
        // The compile has succeeded, and its unit is still found by its record if this fails.
        let _ = leave_note(&compile, folder);
    }
    Ok(status)
}

/// Asks the driver where the program `name` is. `driver` is the driver's command, or only its name.
fn real_program(name: &str, driver: &[String], stand_ins: &Path) -> Result<String> {
    let inherited = env::var_os("COMPILER_PATH").unwrap_or_default();
    let path = env::join_paths(env::split_paths(&inherited).filter(|folder| folder != stand_ins))?;
    let mut question = Command::new(&driver[0]);
    question.env("COMPILER_PATH", path).arg(format!("-print-prog-name={name}")).args(&driver[1..]);
    let answer = process::output(&mut question)?;
    Ok(String::from_utf8_lossy(&answer.stdout).trim_end().to_owned())
}

fn source_among(words: &[String]) -> Option<&str> {
    let previous = [""].into_iter().chain(words.iter().map(String::as_str));
    let mut pairs = previous.zip(words);
    let found = pairs.find(|(previous, word)| {
        !word.starts_with('-') && !FLAGS_WITH_FILE.contains(previous) && Path::new(word).is_file()
    });
    found.map(|(_, word)| word.as_str())
}

fn driver_options() -> Option<Vec<String>> {
    shlex::split(&env::var("COLLECT_GCC_OPTIONS").ok()?)
}

fn describe(name: &str, driver: &str, source: &str, args: &[OsString], started: SystemTime) -> Option<Compile> {
    let mut words = [vec![driver.to_owned()], driver_options()?].concat();
    let stand_ins = env::var(STAND_INS_VARIABLE).ok()?;
    if let Some(position) = words.windows(2).position(|pair| pair[0] == "-B" && pair[1] == stand_ins) {
        words.drain(position..position + 2);
    }
    // The driver tells neither `-Wp,-DX` nor `-x`, but the compiler's own arguments show them.
    let is_joined_macro = |arg: &&str| arg.len() > 2 && (arg.starts_with("-D") || arg.starts_with("-U"));
    words.extend(args.iter().filter_map(|arg| arg.to_str()).filter(is_joined_macro).map(|arg| format!("-Wp,{arg}")));
    if name == "cc1plus" && !source.ends_with(".ii") {
        words.push("-xc++".to_owned());
    }
    words.push(source.to_owned());
    let command = CompileCommand {
        folder: dunce::canonicalize(".").ok()?,
        source: source.to_owned(),
        words,
        environment: variables(),
    };
    let [folder, base] = ["-dumpdir", "-dumpbase"].map(|flag| flag_value(args, flag).unwrap_or_default());
    let record = PathBuf::from(OsString::from_iter([folder, base, ".opt-record.json.gz".as_ref()]));
    Some(Compile { output: output_of(&command), command, records: vec![real_path(&record)], started })
}

fn output_of(command: &CompileCommand) -> PathBuf {
    let by_source = Path::new(Path::new(&command.source).file_name().unwrap_or_default());
    real_path(&match command.output() {
        Some(output) => PathBuf::from(output),
        None if command.has("-c") => by_source.with_extension("o"),
        None if command.has("-S") => by_source.with_extension("s"),
        None => PathBuf::from("a.out"),
    })
}

fn leave_note(compile: &Compile, folder: &Path) -> Result<()> {
    let (file, _) = tempfile::Builder::new().suffix(".json").tempfile_in(folder)?.keep()?;
    Ok(serde_json::to_writer(std::io::BufWriter::new(file), compile)?)
}
