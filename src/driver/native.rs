//! C, C++ and Fortran builds. A compiler gets the flag outright. Under make, Ninja or CMake the flag reaches
//! each compiler through the environment, wherever it is installed and whatever flags the build sets.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};

use super::current::Snapshot;
use super::{Built, flag_value, program_name, run};
use crate::build::InputOptions;
use crate::wording::counted;

const FLAG: &str = "-fsave-optimization-record";
/// The programs that GCC's driver runs to compile.
const GCC_COMPILERS: &[&str] = &["cc1", "cc1plus", "cc1obj", "f951", "lto1"];
/// Set while our stand-ins lead `COMPILER_PATH`; it holds their folder.
const STAND_INS_VARIABLE: &str = "OPTLENS_GCC_STAND_INS";

const HOW_TO_ADD: &str = "\
If it was up to date, rebuild all of it: `make -B`, `ninja -t clean` or `cmake --build DIR --clean-first`.
If it is not optimized, add -O2 or -DCMAKE_BUILD_TYPE=Release.
If it writes its objects elsewhere or clears the environment, add the flag yourself and run `optlens BUILD_DIR`:
  make CFLAGS='-O2 -fsave-optimization-record' CXXFLAGS='-O2 -fsave-optimization-record'
  cmake -DCMAKE_C_FLAGS=-fsave-optimization-record -DCMAKE_CXX_FLAGS=-fsave-optimization-record";

pub fn build(program: &OsStr, args: &[OsString], options: &InputOptions) -> Result<Result<Built, u8>> {
    let mut command = Command::new(program);
    let flag = flag_for(&program_name(program));
    // A cached object comes without its records.
    command.args(args).args(flag).env("CCACHE_DISABLE", "1").env("SCCACHE_RECACHE", "1");
    let _stand_ins = flag.is_none().then(|| inject_through_environment(&mut command)).transpose()?;

    let before = Snapshot::take(&output_folders(args));
    let status = run(&mut command)?;
    if status != 0 {
        return Ok(Err(status));
    }
    let current = before.current_records(&output_folders(args), flag.is_none(), options)?;
    if current.fresh.is_empty() && current.earlier.is_empty() {
        bail!("the build made no optimization records.\n{HOW_TO_ADD}");
    }
    let mut notes = Vec::new();
    if current.fresh.is_empty() {
        notes.push("the build was up to date, so the report is of the records that it made earlier".to_owned());
    }
    if current.objects_without_records > 0 {
        let objects = counted(current.objects_without_records, "object file");
        notes
            .push(format!("the report leaves out {objects} built without records; rebuild everything for a whole one"));
    }
    Ok(Ok(Built { records: [current.fresh, current.earlier].concat(), source_dir: None, notes }))
}

/// The flag, if `name` is a compiler such as `clang++-22` or `aarch64-linux-gnu-gcc`.
fn flag_for(name: &str) -> Option<&'static str> {
    const COMPILERS: &[&str] = &["clang", "clang++", "gcc", "g++", "cc", "c++", "flang", "gfortran", "hipcc"];
    if name.starts_with("clang-cl") {
        Some("/clang:-fsave-optimization-record")
    } else if name == "swiftc" {
        Some("-save-optimization-record")
    } else {
        name.split('-').any(|part| COMPILERS.contains(&part)).then_some(FLAG)
    }
}

/// Returns the folder of GCC's stand-ins, which must outlive the build.
fn inject_through_environment(command: &mut Command) -> Result<tempfile::TempDir> {
    // `#` keeps the driver quiet, and the brackets keep a link or an assembly step from warning of an unused flag.
    let edits = [
        ("CCC_OVERRIDE_OPTIONS", format!("+--start-no-unused-arguments +{FLAG} +--end-no-unused-arguments")),
        ("FCC_OVERRIDE_OPTIONS", format!("+{FLAG}")),
    ];
    for (variable, edit) in edits {
        command.env(variable, format!("{} {edit}", env::var(variable).unwrap_or_else(|_| "#".to_owned())));
    }
    // GCC has no such variable, but looks for its compilers in `COMPILER_PATH` first.
    let folder = tempfile::Builder::new().prefix("optlens-").tempdir()?;
    #[cfg(unix)]
    for name in GCC_COMPILERS {
        std::os::unix::fs::symlink(env::current_exe()?, folder.path().join(name))?;
    }
    let inherited = env::var_os("COMPILER_PATH");
    let path =
        env::join_paths([folder.path().to_owned()].into_iter().chain(inherited.iter().flat_map(env::split_paths)))?;
    command.env("COMPILER_PATH", path).env(STAND_INS_VARIABLE, folder.path());
    Ok(folder)
}

/// `None` unless GCC's driver runs us as one of its compilers.
pub fn wrap_gcc(own_name: &str, args: &[OsString]) -> Option<Result<u8>> {
    let stand_ins = PathBuf::from(env::var_os(STAND_INS_VARIABLE).filter(|_| GCC_COMPILERS.contains(&own_name))?);
    Some((|| {
        let inherited = env::var_os("COMPILER_PATH").unwrap_or_default();
        let path = env::join_paths(env::split_paths(&inherited).filter(|folder| *folder != stand_ins))?;
        let mut ask = Command::new(env::var_os("COLLECT_GCC").unwrap_or_else(|| "gcc".into()));
        let answer = ask.env("COMPILER_PATH", path).arg(format!("-print-prog-name={own_name}")).output()?;
        let only_preprocesses = args.iter().any(|arg| arg == "-E");
        run(Command::new(String::from_utf8_lossy(&answer.stdout).trim_end())
            .args(args)
            .args((!only_preprocesses).then_some(FLAG)))
    })())
}

/// Records are written beside the objects: under the working directory, or a folder that the command names.
fn output_folders(args: &[OsString]) -> Vec<PathBuf> {
    let named = ["-C", "--directory", "--build"]
        .into_iter()
        .filter_map(|flag| flag_value(args, flag))
        .map(Path::new)
        .find(|path| path.is_dir());
    let beside_output =
        flag_value(args, "-o").and_then(|output| Path::new(output).parent()).filter(|folder| folder.is_dir());
    [named.unwrap_or(Path::new("."))].into_iter().chain(beside_output).map(Path::to_owned).collect()
}
