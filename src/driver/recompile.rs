//! Compiles a unit again into a folder of ours, with records and line tables. Nothing of the user's is written to.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::contain::Containment;
use super::mirror::Mirror;
use super::program_name;
use crate::records::{has_record_name, is_object};
use crate::sources::{CompileCommand, Language, MIRROR_PREFIX};
use crate::workspace::entries;

/// Flags that say what to write, or where, and take the next word. Leaving the usual ones out spares a second compile
/// in a mirror; safety does not rest on these lists.
const OUTPUT_FLAGS_WITH_VALUE: &[&str] = &[
    "-o",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-dumpdir",
    "-dumpbase",
    "-dumpbase-ext",
    "--serialize-diagnostics",
    "-serialize-diagnostics",
    "-gen-cdb-fragment-path",
    "-aux-info",
    "-index-store-path",
];
const OUTPUT_FLAGS: &[&str] = &["-c", "-S", "-MD", "-MMD", "-MP", "-MG", "--"];
const OUTPUT_PREFIXES: &[&str] = &[
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-Wp,-MD,",
    "-Wp,-MMD,",
    "-save-temps",
    "--save-temps",
    "-fdeps-",
    "-fmodule-output",
    "-ftime-trace",
    "-foptimization-record-file=",
    "-fsave-optimization-record",
    "-fno-save-optimization-record",
];
/// The flags lack their `/` or `-`. clang-cl's `-MD` and `-MT` choose the C library, and stay.
const CLANG_CL_OUTPUT_PREFIXES: &[&str] =
    &["Fo", "Fd", "Fa", "FA", "Fe", "Yc", "showIncludes", "clang:-M", "clang:-foptimization-record-file="];
pub const LAUNCHERS: &[&str] = &["ccache", "sccache", "buildcache", "distcc", "icecc"];
const RUSTC_OUTPUT_FLAGS: &[&str] = &["-o", "--out-dir", "--emit", "--error-format", "--json"];

pub struct Recompile<'a> {
    pub command: &'a CompileCommand,
    /// These flags follow the command's own.
    pub extra_flags: &'a [&'a str],
    /// The absolute path of the object to write, in a folder that is empty. The records go beside it.
    /// For a name that ends in `.bc`, rustc stops before it makes machine code.
    pub object: &'a Path,
}

impl Recompile<'_> {
    /// Returns the record files. An error holds the compiler's own first complaint.
    pub fn run(&self) -> Result<Vec<PathBuf>> {
        self.run_in(None, Duration::MAX)
    }

    /// `mirror` is the one that the command's paths lead into.
    pub fn run_in(&self, mirror: Option<&Mirror>, time_limit: Duration) -> Result<Vec<PathBuf>> {
        let containment = Containment { folder: self.folder(), mirror, time_limit };
        containment.run(self.command, |command| Recompile { command, ..*self }.to_process())?;
        Ok(entries(self.folder()).into_iter().filter(|path| has_record_name(path)).collect())
    }

    fn to_process(&self) -> Result<Command> {
        let (program, args) = without_launchers(&self.command.words).split_first().context("its command is empty")?;
        // Ninja also lists generators that write objects, and some commands are lines for a shell.
        let needs_shell = ["&&", "||", ";", "|", ">"].iter().any(|word| self.command.has(word));
        let only_compiles = ["-c", "/c", "-S"].iter().any(|flag| self.command.has(flag));
        // In a command that also links, newer clangs name a temporary object, and the program in `-dumpdir`.
        let links = self.command.has("-dumpdir") || !is_object(Path::new(self.command.output().unwrap_or("a.out")));
        let is_compile = self.command.is_rustc() || only_compiles || links;
        ensure!(is_compile && !needs_shell, "its command is not a plain run of a compiler");
        let mut process = process_for(self.command, program);
        if self.command.is_rustc() {
            self.add_rustc_args(args, &mut process);
        } else if self.command.is_clang_cl() {
            self.add_clang_cl_args(args, &mut process);
        } else {
            self.add_gnu_args(args, &mut process);
        }
        Ok(process)
    }

    fn folder(&self) -> &Path {
        self.object.parent().unwrap_or(self.object)
    }

    /// For clang and GCC alike, since `cc` may be either.
    fn add_gnu_args(&self, args: &[String], process: &mut Command) {
        let is_output = |arg: &str| {
            let is_joined_name = arg.starts_with("-o") && !arg.starts_with("-obj") && !arg.starts_with("-op");
            is_joined_name
                || OUTPUT_FLAGS.contains(&arg)
                || OUTPUT_PREFIXES.iter().any(|prefix| arg.starts_with(prefix))
        };
        let args = without(args, OUTPUT_FLAGS_WITH_VALUE, is_output);
        // `-w`, because flags for the linker are unused here, which `-Werror` would not let pass.
        process.args(&args).args(self.extra_flags).args(["-w", "-fsave-optimization-record"]);
        // In a mirror, `__FILE__` must still be what the build has.
        let is_mirror = |folder: &&Path| program_name(folder.as_os_str()).starts_with(MIRROR_PREFIX);
        let mirror = self
            .command
            .folder
            .ancestors()
            .find(is_mirror)
            .filter(|_| Language::of(&self.command.source) != Language::Fortran);
        process.args(mirror.map(|root| format!("-fmacro-prefix-map={}/=/", root.display())));
        let is_clang = program_name(process.get_program()).contains("clang");
        process.args((!is_clang && !asks_for_debug_info(&args)).then_some("-g1")).args(["-c", "-o"]).arg(self.object);
    }

    fn add_clang_cl_args(&self, args: &[String], process: &mut Command) {
        let source = self.command.source_path();
        let is_output = |arg: &str| {
            let name = arg.strip_prefix(['/', '-']).unwrap_or_default();
            let is_source = crate::sources::real_path(&self.command.folder.join(arg)) == source;
            is_source || arg == "--" || CLANG_CL_OUTPUT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        };
        process.args(without(args, &["-o"], is_output)).args(self.extra_flags).args(["/w", "/c"]);
        process.arg(joined("/clang:-foptimization-record-file=", &self.object.with_extension("opt.yaml")));
        process.arg(joined("/Fo", self.object)).args(["--", &self.command.source]);
    }

    /// The object holds machine code even where the build leaves that to the linker. With one codegen unit and no
    /// thin LTO, rustc records all that it does.
    fn add_rustc_args(&self, args: &[String], process: &mut Command) {
        let is_output = |arg: &str| {
            let flag = arg.split_once('=').map_or(arg, |(flag, _)| flag);
            RUSTC_OUTPUT_FLAGS.contains(&flag)
                || ["-Clinker-plugin-lto", "-Cincremental"].contains(&flag)
                || arg == "-Clto=thin"
        };
        process.args(without(args, RUSTC_OUTPUT_FLAGS, is_output)).args(self.extra_flags);
        let caps_lints = args.iter().any(|arg| arg.starts_with("--cap-lints"));
        process.args((!caps_lints).then_some("--cap-lints=allow")).args(["-Ccodegen-units=1", "--emit=dep-info"]);
        let emit =
            if self.object.extension().is_some_and(|end| end == "bc") { "--emit=llvm-bc=" } else { "--emit=obj=" };
        process.arg("--out-dir").arg(self.folder()).arg(joined(emit, self.object));
        ask_rustc_for_records(process, self.folder());
    }
}

/// `program` in the command's folder and environment, without arguments.
pub fn process_for(command: &CompileCommand, program: &str) -> Command {
    // A path is relative to the unit's folder, and a bare name is looked up.
    let has_folder = Path::new(program).components().count() > 1;
    let mut process = Command::new(if has_folder { command.folder.join(program) } else { program.into() });
    process.current_dir(&command.folder).envs(command.environment.iter().cloned());
    without_compiler_caches(&mut process);
    process
}

/// The flag for record files is unstable; the variable allows it on a stable toolchain.
pub fn ask_rustc_for_records(rustc: &mut Command, folder: &Path) {
    rustc.env("RUSTC_BOOTSTRAP", "1").arg("-Cremark=all").arg(joined("-Zremark-dir=", folder));
}

/// A cached object comes without its records, and one that optlens had compiled must not reach a plain build.
pub fn without_compiler_caches(command: &mut Command) {
    command.env("CCACHE_DISABLE", "1").env("BUILDCACHE_DISABLE", "1").env("SCCACHE_NO_CACHE", "1");
    // An older sccache stores every object. These give ours keys of their own, and have it compile them anew.
    command.env("SCCACHE_C_CUSTOM_CACHE_BUSTER", "optlens").env("SCCACHE_RECACHE", "1");
}

/// A launcher may hand the compile to a server, which the sandbox does not hold.
pub fn without_launchers(words: &[String]) -> &[String] {
    let is_launched =
        |pair: &&[String]| LAUNCHERS.contains(&&*program_name(pair[0].as_ref())) && !pair[1].starts_with('-');
    &words[words.windows(2).take_while(is_launched).count()..]
}

/// Whether the last flag that sets a level of debug information asks for any.
pub fn asks_for_debug_info(args: &[impl AsRef<str>]) -> bool {
    let mut kinds = args.iter().rev().filter_map(|arg| arg.as_ref().strip_prefix("-g"));
    let sets_level = |kind: &&str| {
        let format = kind.trim_end_matches(|c: char| c.is_ascii_digit());
        ["", "gdb", "dwarf-", "line-tables-only"].contains(&format) || *kind == "dwarf"
    };
    kinds.find(sets_level).is_some_and(|kind| !kind.ends_with('0'))
}

fn without<'a>(args: &'a [String], flags_with_value: &[&str], is_unwanted: impl Fn(&str) -> bool) -> Vec<&'a str> {
    let (mut kept, mut args) = (Vec::new(), args.iter().map(String::as_str));
    while let Some(arg) = args.next() {
        if flags_with_value.contains(&arg) {
            args.next();
        } else if ["-Xclang", "-mllvm", "-Xlinker", "-Xassembler"].contains(&arg) {
            kept.extend([arg].into_iter().chain(args.next()));
        } else if !is_unwanted(arg) {
            kept.push(arg);
        }
    }
    kept
}

pub fn joined(flag: &str, path: &Path) -> OsString {
    OsString::from_iter([flag.as_ref(), path.as_os_str()])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn again(line: &str, source: &str) -> String {
        let words = shlex::split(line).unwrap();
        let command = CompileCommand { folder: "/b".into(), source: source.into(), words, environment: Vec::new() };
        let process =
            Recompile { command: &command, extra_flags: &["-X"], object: Path::new("/s/a.o") }.to_process().unwrap();
        process.get_args().map(|arg| arg.to_str().unwrap()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn nothing_is_written_where_the_build_writes() {
        assert_eq!(
            again("gcc -O2 -MD -MT a.o -MFa.d -Wp,-MMD,x.d -save-temps=obj -o a.o -c a.c", "a.c"),
            "-O2 a.c -X -w -fsave-optimization-record -g1 -c -o /s/a.o"
        );
        assert_eq!(
            again("ccache clang -g -mllvm -only-this -oa.o -c a.c", "a.c"),
            "-g -mllvm -only-this a.c -X -w -fsave-optimization-record -c -o /s/a.o"
        );
        assert_eq!(
            again("clang-cl /O2 -MD /showIncludes -clang:-MFa.d /Foa.obj /Fdx.pdb -c -- /b/a.c", "/b/a.c"),
            "/O2 -MD -c -X /w /c /clang:-foptimization-record-file=/s/a.opt.yaml /Fo/s/a.o -- /b/a.c"
        );
        assert_eq!(
            again("rustc a.rs --emit=link --out-dir t -Clinker-plugin-lto --cap-lints warn", "a.rs"),
            "a.rs --cap-lints warn -X -Ccodegen-units=1 --emit=dep-info --out-dir /s --emit=obj=/s/a.o -Cremark=all -Zremark-dir=/s"
        );
    }

    #[test]
    fn only_a_level_counts_as_debug_information() {
        for (flags, asks) in
            [("-g", true), ("-ggdb3", true), ("-gdwarf-4 -gz", true), ("-g -g0", false), ("-gz -gdwarf64", false)]
        {
            assert_eq!(asks_for_debug_info(&shlex::split(flags).unwrap()), asks, "{flags}");
        }
    }
}
