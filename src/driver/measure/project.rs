//! The user's build, as far as running it again needs: its command, its folders, its compiler and its build system.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::driver::native::{self, Compiler};
use crate::driver::recompile::without_launchers;
use crate::driver::{cargo, flag_value, program_name};
use crate::sources::{CompileCommand, real_path};
use crate::workspace::Workspace;
use crate::workspace::manifest::{Build, BuiltUnit, Manifest};

const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

pub struct Project {
    pub workspace: Workspace,
    pub build: Build,
    pub units: Vec<BuiltUnit>,
    pub family: CompilerFamily,
    /// The command of a unit that `family` compiles.
    pub sample: CompileCommand,
    pub system: BuildSystem,
    /// The folders that the build writes to or takes its rules from. None is inside another.
    pub folders: Vec<PathBuf>,
    /// Other paths to `folders`, through links, that the build's files may use.
    pub aliases: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum CompilerFamily {
    Clang,
    Gcc,
    Rustc,
}

pub enum BuildSystem {
    /// With the Makefiles of the folders in which it compiles.
    Make(Vec<PathBuf>),
    /// With the top `CMakeLists.txt`.
    CMake(PathBuf),
    /// With the top `meson.build`.
    Meson(PathBuf),
    /// With the user's target folder.
    Cargo(PathBuf),
    /// A compiler by itself, or a script.
    Other,
}

impl Project {
    pub fn of(workspace: &Workspace) -> Result<Self> {
        let manifest = Manifest::read(workspace)?;
        let build = manifest.builds.last().filter(|build| !build.has_failed).context("the last build failed")?.clone();
        let units = manifest.units_of(&build).cloned().collect_vec();
        let invocation = &build.invocation;
        let (program, args) = invocation.words.split_first().context("the build's command is not known")?;
        let commands = units.iter().filter_map(|unit| unit.command.as_ref()).filter(|it| !it.is_assembly());
        let by_family = commands.clone().into_group_map_by(|command| CompilerFamily::of(command));
        let most_used = by_family.into_iter().max_by_key(|(family, own)| (own.len(), *family as u8));
        let (family, own) = most_used.context("no compile command of the build is known")?;
        let sample = own[0].clone();

        let (mut folders, mut aliases) = (vec![workspace.root.clone(), invocation.folder.clone()], Vec::new());
        let system = if program_name(program.as_ref()) == "cargo" {
            let target = real_path(&cargo::target_folder(program.as_ref(), workspace)?);
            folders.push(target.clone());
            BuildSystem::Cargo(target)
        } else {
            let outputs = units.iter().filter_map(|unit| unit.object.as_ref()).chain(&build.programs);
            folders.extend(outputs.filter_map(|output| output.path.parent()).map(Path::to_owned));
            let working = commands.map(|command| command.folder.as_path()).unique().collect_vec();
            let generated = working.iter().flat_map(|folder| folder.ancestors()).find_map(generated_system);
            folders.extend(working.iter().map(|folder| folder.to_path_buf()));
            match generated {
                Some((system, spelled)) => {
                    folders.extend(spelled.iter().flat_map(dunce::canonicalize));
                    aliases.extend(spelled);
                    system
                }
                None if ["make", "gmake"].contains(&&*program_name(program.as_ref())) => {
                    BuildSystem::Make(makefiles(&invocation.folder, args, &working))
                }
                None => BuildSystem::Other,
            }
        };
        folders.sort();
        folders.dedup_by(|inner, outer| inner.starts_with(outer));
        ensure!(folders[0].parent().is_some(), "the build writes to the root folder, which cannot be copied");
        aliases.extend(std::env::var_os("PWD").map(PathBuf::from));
        aliases.retain(|alias| !folders.iter().any(|folder| alias.starts_with(folder)));
        Ok(Self { workspace: workspace.clone(), build, units, family, sample, system, folders, aliases })
    }

    /// The compile commands of the project's own code. Cargo's dependencies take what the workspace sets.
    pub fn commands(&self) -> impl Iterator<Item = &CompileCommand> {
        let own = self.units.iter().filter(|unit| self.family != CompilerFamily::Rustc || !unit.inputs.is_empty());
        own.filter_map(|unit| unit.command.as_ref()).filter(|command| !command.is_assembly())
    }

    pub fn is_compiler(&self, name: &str) -> bool {
        match (self.family, &self.system) {
            (_, BuildSystem::Cargo(_)) => false,
            (CompilerFamily::Rustc, _) => name == "rustc",
            _ => native::Compiler::named(name).is_some_and(|compiler| compiler != Compiler::Swift),
        }
    }
}

impl CompilerFamily {
    /// A command has the name of the real program, or for GCC that by which it was called.
    fn of(command: &CompileCommand) -> Self {
        let is_clang = |word: &String| program_name(real_path(word.as_ref()).as_os_str()).contains("lang");
        if command.is_rustc() {
            Self::Rustc
        } else if without_launchers(&command.words).first().is_some_and(is_clang) {
            Self::Clang
        } else {
            Self::Gcc
        }
    }
}

/// If CMake or Meson generated `folder`: which, and its source folder and build folder as it spells them.
fn generated_system(folder: &Path) -> Option<(BuildSystem, [PathBuf; 2])> {
    if let Ok(cache) = fs::read(folder.join("CMakeCache.txt")) {
        let cache = String::from_utf8_lossy(&cache);
        let value = |key: &str| cache.lines().find_map(|line| line.strip_prefix(key)).map(PathBuf::from);
        let (source, build) = (value("CMAKE_HOME_DIRECTORY:INTERNAL=")?, value("CMAKE_CACHEFILE_DIR:INTERNAL=")?);
        return Some((BuildSystem::CMake(real_path(&source.join("CMakeLists.txt"))), [source, build]));
    }
    let info = fs::read(folder.join("meson-info/meson-info.json")).ok()?;
    let info: serde_json::Value = serde_json::from_slice(&info).ok()?;
    let [source, build] = ["source", "build"].map(|key| info["directories"][key].as_str().map(PathBuf::from));
    Some((BuildSystem::Meson(real_path(&source.as_ref()?.join("meson.build"))), [source?, build?]))
}

fn makefiles(start: &Path, args: &[String], working: &[&Path]) -> Vec<PathBuf> {
    let args = args.iter().map(OsString::from).collect_vec();
    let value = |flags: [&str; 2]| flags.into_iter().find_map(|flag| flag_value(&args, flag)).map(Path::new);
    let top = real_path(&start.join(value(["-C", "--directory"]).unwrap_or(Path::new(""))));
    let named = value(["-f", "--file"]).map(|name| real_path(&top.join(name)));
    let usual = |folder: &Path| MAKEFILES.iter().map(|name| folder.join(name)).find(|path| path.is_file());
    working.iter().filter_map(|folder| named.clone().filter(|_| *folder == top).or_else(|| usual(folder))).collect()
}
