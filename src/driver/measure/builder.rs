//! Runs the user's own build command in a copy of the project, in the sandbox, with a recipe's flags and edits.
//!
//! Cargo takes the flags as settings. For any other build, a script stands in for each compiler and adds them.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;

use super::cargo_settings::{self, CargoSettings};
use super::project::{BuildSystem, CompilerFamily, Project};
use super::recipe::{self, Recipe};
use super::stage::{ProjectCopies, Tree};
use crate::driver::recompile::{LAUNCHERS, without_compiler_caches};
use crate::driver::{code, program_name, sandbox};
use crate::workspace::{Invocation, entries, replace_file};

/// A stand-in makes this file when it runs.
const MARK: &str = "was-used";

pub struct Builder<'a> {
    pub project: &'a Project,
    pub stage: ProjectCopies,
    words: Vec<String>,
    variables: Vec<(String, String)>,
    /// By name, the compilers on `PATH`.
    on_path: BTreeMap<OsString, PathBuf>,
    /// Whether make runs several jobs at once, which not every Makefile can bear.
    pub is_parallel: Cell<bool>,
}

/// A copy of the project that has been built.
pub struct Variant {
    pub recipe: Recipe,
    pub tree: Tree,
    /// By the path that each has in the user's tree: the programs and shared libraries that the build made.
    pub programs: Vec<PathBuf>,
}

impl<'a> Builder<'a> {
    pub fn new(project: &'a Project) -> Result<Self> {
        let (mut stage, invocation) = (ProjectCopies::new(project)?, &project.build.invocation);
        let mut moved = |text: &String| {
            let text = stage.with_stand_ins(project, text.as_bytes());
            stage.relocation.moved_text(&String::from_utf8_lossy(&text))
        };
        let mut words = invocation.words.iter().map(&mut moved).collect_vec();
        let mut variables = invocation.variables.iter().map(|(name, value)| (name.clone(), moved(value))).collect_vec();
        if let BuildSystem::Cargo(target) = &project.system {
            words = [vec![words[0].clone()], cargo_settings::without_running(&words[1..])].concat();
            let target = stage.path_of(target).to_string_lossy().into_owned();
            let ours = [("CARGO_TARGET_DIR", &*target), ("CARGO_BUILD_BUILD_DIR", &target)];
            let manners = [("CARGO_NET_OFFLINE", "true"), ("CARGO_TERM_QUIET", "true")];
            variables.extend(ours.iter().chain(&manners).map(|(name, value)| (name.to_string(), value.to_string())));
            // rustup may have chosen the toolchain by the project's folder.
            variables.extend(project.sample.environment.iter().find(|(name, _)| name == "RUSTUP_TOOLCHAIN").cloned());
        }
        let mut on_path = BTreeMap::new();
        for file in env::split_paths(&env::var_os("PATH").unwrap_or_default()).flat_map(|folder| entries(&folder)) {
            let name = program_name(file.as_os_str());
            if (project.is_compiler(&name) || LAUNCHERS.contains(&&*name)) && file.is_file() {
                on_path.entry(name.into()).or_insert(std::path::absolute(file)?);
            }
        }
        Ok(Self { project, stage, words, variables, on_path, is_parallel: Cell::new(true) })
    }

    /// `tree` is a fresh copy, or one that was built with the same flags.
    pub fn build(&self, tree: Tree, recipe: &Recipe, limit: Duration) -> Result<Variant> {
        let (stage, entered) = (&self.stage, self.stage.enter(&tree)?);
        for (source, text) in recipe.texts()? {
            entered.write(&source, &text)?;
            // A Makefile need not know which headers a unit reads.
            let reads_it = |input: &crate::workspace::Stamp| crate::sources::real_path(&input.path) == source;
            let units = self.project.units.iter().filter(|unit| unit.inputs.iter().any(reads_it));
            let objects =
                units.filter_map(|unit| unit.object.as_ref()).filter(|_| self.project.family != CompilerFamily::Rustc);
            objects.for_each(|object| drop(fs::remove_file(stage.path_of(&object.path))));
        }
        self.write_stand_ins(&recipe.flags).context("cannot write the stand-ins for the compilers")?;

        let scratch = tempfile::tempdir_in(stage.root())?;
        let mut command = self.command(&self.words[0], recipe, true);
        command.args(&self.words[1..]).current_dir(stage.path_of(&self.project.build.invocation.folder));
        command.env("TMPDIR", scratch.path()).env("XDG_CACHE_HOME", scratch.path()).env("LANGUAGE", "C");
        command
            .env("MAKEFLAGS", format!("-j{}", if self.is_parallel.get() { rayon::current_num_threads() } else { 1 }));
        without_compiler_caches(&mut command);
        // For the build alone: with an empty wrapper, each `cargo run` would spend time on asking rustc about itself.
        command.env("RUSTC_WRAPPER", "");
        let output = sandbox::output_within(command, &[stage.root()], limit, scratch.path())?;
        if !output.status.success() {
            let said = [output.stderr, output.stdout].concat();
            bail!("{}", stage.relocation.restored(complaint(&String::from_utf8_lossy(&said))));
        }
        let files = entered.files();
        if let BuildSystem::Cargo(_) = self.project.system {
            cargo_settings::forget_warnings(files.keys());
        } else {
            ensure!(
                stage.stand_ins().join(MARK).exists(),
                "it ran no compiler that optlens can add flags to; that takes one on PATH, or one whose absolute path \
                 stands in the build's command or files"
            );
        }
        let is_new = |path: &&PathBuf| files[*path] >= stage.made_at && code::is_linked(path);
        let programs = files.keys().filter(is_new).map(|path| stage.original_of(path)).collect();
        drop((scratch, entered));
        Ok(Variant { recipe: recipe.clone(), tree, programs })
    }

    /// `program` with the build's variables, and with every path in the environment moved to the stage. So a workload's
    /// `cargo run` finds the variant up to date.
    pub fn command(&self, program: &str, recipe: &Recipe, compiles: bool) -> Command {
        let (mut command, relocation) = (Command::new(program), &self.stage.relocation);
        for (name, value) in env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value))) {
            match value.to_str() {
                _ if Invocation::keeps(&name) => command.env_remove(name),
                Some(text) => command.env(name, relocation.moved_text(text)),
                None => continue,
            };
        }
        command
            .envs(self.variables.iter().cloned())
            .env(crate::driver::BUILDING_VARIABLE, &self.project.workspace.root);
        if let BuildSystem::Cargo(_) = self.project.system {
            let variables = CargoSettings::of(self.project, &recipe.flags).variables();
            command.envs(variables.into_iter().map(|(name, value)| (name, relocation.moved_text(&value))));
        } else if compiles {
            let path = relocation.moved_text(&env::var("PATH").unwrap_or_default());
            command.env("PATH", format!("{}:{path}", self.stage.stand_ins().display()));
        }
        command
    }

    fn write_stand_ins(&self, flags: &[String]) -> Result<()> {
        let (folder, relocation) = (self.stage.stand_ins(), &self.stage.relocation);
        let quoted = |words: &[String]| {
            shlex::try_join(
                words.iter().map(|word| relocation.moved_text(word)).collect_vec().iter().map(String::as_str),
            )
        };
        let quoted_path = |path: &Path| shlex::try_quote(&path.to_string_lossy()).map(|text| text.into_owned());
        // With our folder still on `PATH`, a ccache in the guise of the compiler would call the stand-in again.
        let (path, mark) = (quoted(&[env::var("PATH").unwrap_or_default()])?, quoted_path(&folder.join(MARK))?);
        let by_name = self.on_path.iter().map(|(name, real)| (folder.join(name), real));
        let by_path =
            self.stage.compilers.iter().map(|real| (folder.join(real.strip_prefix("/").unwrap_or(real)), real));
        for (stand_in, real) in by_name.chain(by_path) {
            let name = program_name(real.as_os_str());
            let mut own = Vec::new();
            if self.project.family != CompilerFamily::Rustc && !name.contains("fortran") && !name.contains("flang") {
                // `__FILE__` must be what the user's build has.
                own.push(format!("-fmacro-prefix-map={}/=/", self.stage.root().display()));
            }
            let is_clang = program_name(crate::sources::real_path(real).as_os_str()).starts_with("clang");
            own.extend(is_clang.then(|| "-Qunused-arguments".to_owned()));
            let own = shlex::try_join(own.iter().map(String::as_str))?;
            let call = format!(r#"exec {} {own} "$@""#, quoted_path(real)?);
            let (to_compile, to_link) = (quoted(&recipe::for_compiles(flags))?, quoted(flags)?);
            let script = match LAUNCHERS.contains(&&*name) {
                true => "#!/bin/sh\nexec \"$@\"\n".to_owned(),
                false => format!(
                    "#!/bin/sh\nPATH={path}\n: >{mark}\n\
                     case \" $* \" in *\" -c \"* | *\" -E \"* | *\" -S \"*) {call} {to_compile} ;; esac\n{call} {to_link}\n"
                ),
            };
            stand_in.parent().map(fs::create_dir_all).transpose()?;
            replace_file(&stand_in, script.as_bytes())?;
            fs::set_permissions(&stand_in, fs::Permissions::from_mode(0o755))?;
        }
        Ok(())
    }
}

/// The line that tells best why a build failed.
fn complaint(said: &str) -> &str {
    let with = |word: &str| said.lines().find(|line| line.contains(word));
    let line = ["error:", "error[", sandbox::DENIAL, "nknown", "undefined", "rror"].into_iter().find_map(with);
    line.or(said.lines().next()).unwrap_or("the build failed without a word").trim()
}
