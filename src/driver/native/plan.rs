//! Asks make or Ninja what a build is made of. The tool runs in the sandbox, and builds nothing.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use foldhash::HashSet;
use serde::Deserialize;

use crate::driver::{program_name, sandbox};
use crate::sources::{
    CompileCommand, CompileCommands, ListedUnit, is_build_folder, is_compiled_alone, real_path, split_command,
};

/// A dry run of make may still run scripts, which could hang.
const TIME_LIMIT: Duration = Duration::from_secs(120);

/// Paths are absolute. A recipe can run any script, so a build may have more than its plan tells.
#[derive(Default)]
pub struct BuildToolPlan {
    pub targets: HashSet<PathBuf>,
    pub commands: CompileCommands,
    /// Makefiles and the like.
    pub files: Vec<PathBuf>,
    /// Whether make gave up on some target, as when a step on the way to it must write.
    pub is_partial: bool,
}

/// A build tool with the user's arguments, to which ours are added.
struct BuildTool<'a> {
    program: &'a OsStr,
    args: Vec<OsString>,
}

impl BuildToolPlan {
    /// `folder` is the one that the command names, or the working directory.
    pub fn ask(&mut self, program: &OsStr, args: &[OsString], folder: &Path) {
        let mut tool =
            BuildTool { program, args: args.iter().filter(|arg| *arg != "--clean-first").cloned().collect() };
        match program_name(program).as_str() {
            "make" | "gmake" => self.ask_make(&tool, folder),
            "ninja" | "ninja-build" => drop(self.ask_ninja(&tool)),
            "cmake" if args.first().is_some_and(|first| first == "--build") => {
                tool.args.extend((!args.contains(&"--".into())).then(|| "--".into()));
                self.ask_ninja(&tool).unwrap_or_else(|| self.ask_make(&tool, folder));
            }
            _ => {}
        }
    }

    /// For a folder in which some script has run Ninja.
    pub fn ask_in(&mut self, folder: &Path) {
        if folder.join("build.ninja").is_file() {
            self.ask_ninja(&BuildTool { program: "ninja".as_ref(), args: vec!["-C".into(), folder.into()] });
        }
    }

    fn ask_ninja(&mut self, ninja: &BuildTool<'_>) -> Option<()> {
        #[derive(Deserialize)]
        struct Edge {
            directory: PathBuf,
            command: String,
            output: PathBuf,
        }
        let (ninja, targets) = ninja.without_targets();
        let answer = |tool: &str, words: &[&str]| ninja.answer(&[&["-n", "-t", tool], words].concat()).0;
        let (wanted, rules) = (answer("commands", &targets), answer("rules", &[]));
        let wanted: HashSet<&str> = wanted.lines().collect();
        // CMake puts its targets last, where `compdb` takes them for the only rules to list.
        let edges: Vec<Edge> = serde_json::from_str(&answer("compdb", &Vec::from_iter(rules.lines()))).ok()?;
        for edge in edges.iter().filter(|edge| !edge.command.is_empty() && wanted.contains(&*edge.command)) {
            self.targets.insert(real_path(&edge.directory.join(&edge.output)));
            self.add_commands(&edge.command, &edge.directory);
        }
        // The files that `build.ninja` is generated from stand indented above the line `outputs:`.
        let (folder, origin) = (&edges.first()?.directory, answer("query", &["build.ninja"]));
        let inputs = origin.lines().take_while(|line| *line != "  outputs:").filter_map(|it| it.strip_prefix("    "));
        let names = inputs.map(|line| line.trim_start_matches(['|', ' '])).chain(["build.ninja"]);
        self.files.extend(names.map(|name| real_path(&folder.join(name))));
        Some(())
    }

    fn ask_make(&mut self, make: &BuildTool<'_>, top: &Path) {
        let (answer, has_passed) =
            make.answer(&["-nBkw", "-j1", "--debug=v", "MAKE=env MAKE_RESTARTS=1 $(MAKE_COMMAND)"]);
        let mut folders = Vec::new();
        self.is_partial = !has_passed;
        for line in answer.replace("\\\n", " ").lines() {
            let folder = folders.last().map_or(top, PathBuf::as_path).to_owned();
            let named_after = |words: &str| {
                let (_, rest) = line.split_once(words)?;
                Some(real_path(&folder.join(rest.trim_start_matches("file ").get(1..)?.rsplit_once('\'')?.0)))
            };
            if let Some(entered) = named_after(": Entering directory ") {
                self.add_files_of_cmake(&entered);
                folders.push(entered);
            } else if line.contains(": Leaving directory ") {
                folders.pop();
            } else if let Some(target) = named_after("Considering target ") {
                // libtool makes up to two objects for each of these.
                if target.extension().is_some_and(|end| end == "lo") {
                    let object = target.with_extension("o");
                    self.targets.insert(target.with_file_name(".libs").join(object.file_name().unwrap_or_default()));
                    self.targets.insert(object);
                }
                self.targets.insert(target);
            } else if let Some(file) = named_after("Reading makefile ") {
                self.files.push(file);
            } else {
                self.add_commands(line, &folder);
            }
        }
    }

    fn add_files_of_cmake(&mut self, folder: &Path) {
        let Ok(text) = std::fs::read_to_string(folder.join("CMakeFiles/Makefile.cmake")) else { return };
        let list = text.lines().skip_while(|line| *line != "set(CMAKE_MAKEFILE_DEPENDS").skip(1);
        let names = list.map_while(|line| line.trim().strip_prefix('"')?.strip_suffix('"'));
        self.files.extend(names.map(|name| real_path(&folder.join(name))));
    }

    /// Adds the compiles among the commands on one line of a shell script.
    fn add_commands(&mut self, line: &str, folder: &Path) {
        if !line.contains("-c") && !line.contains("/c") {
            return;
        }
        let words = split_command(&line.replace("; ", " ; "), folder).unwrap_or_default();
        let mut folder = folder.to_owned();
        for words in words.split(|word| ["&&", "||", ";"].contains(&word.as_str())) {
            match words {
                [cd, next] if cd == "cd" => folder = real_path(&folder.join(next)),
                [program, ..] if program != "echo" && words.iter().any(|word| word == "-c" || word == "/c") => {
                    for unit in compiles_in(words, &folder).into_iter().filter(|unit| unit.object.exists()) {
                        self.targets.insert(unit.object.clone());
                        self.commands.add(unit);
                    }
                }
                _ => {}
            }
        }
    }

    /// The build files that people write, without what a compiler or CMake keeps up to date.
    pub fn written_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().filter(|file| {
            let is_rules = file.extension().is_some_and(|end| ["d", "Po", "Plo", "cmd"].iter().any(|it| end == *it));
            let is_generated = file.iter().any(|part| part == "CMakeFiles" || part == "meson-private")
                || file.ends_with("build.ninja") && file.parent().is_some_and(is_build_folder);
            !is_rules && !is_generated && !file.starts_with("/usr/share")
        })
    }
}

/// A unit for each source of a compiler's command line, which may start with variables.
pub fn compiles_in(words: &[String], folder: &Path) -> Vec<ListedUnit> {
    let variable = |word: &String| word.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
    let environment: Vec<(String, String)> = words.iter().map_while(variable).collect();
    let words = &words[environment.len()..];
    let is_source = |pair: &&[String]| {
        !["-include", "-MF", "-MT", "-MQ", "-o", "-Xclang"].contains(&pair[0].as_str())
            && is_compiled_alone(Path::new(&pair[1]))
            && folder.join(&pair[1]).is_file()
    };
    let sources: Vec<&String> = words.windows(2).filter(is_source).map(|pair| &pair[1]).collect();
    let unit = |source: &&String| {
        let words = words.iter().filter(|word| word == source || !sources.contains(word)).cloned().collect();
        let (folder, source, environment) = (folder.to_owned(), source.to_string(), environment.clone());
        ListedUnit::new(CompileCommand { folder, source, words, environment }, None)
    };
    sources.iter().map(unit).collect()
}

impl BuildTool<'_> {
    /// Ninja passes over the targets that stand before `-t`.
    fn without_targets(&self) -> (Self, Vec<&str>) {
        let (mut options, mut targets) = (Vec::<OsString>::new(), Vec::new());
        for (previous, word) in [&OsString::new()].into_iter().chain(&self.args).zip(&self.args) {
            let is_cmakes = self.args.contains(&"--".into()) && !options.contains(&"--".into());
            let takes_value = |last: &OsString| ["-C", "-f", "-j", "-k", "-l", "-d", "-w"].iter().any(|it| last == it);
            match word.to_str().filter(|word| !word.starts_with('-')) {
                Some(target) if !is_cmakes && !takes_value(previous) => targets.push(target),
                _ => options.push(word.clone()),
            }
        }
        (Self { program: self.program, args: options }, targets)
    }

    /// What the tool prints, and whether it passed.
    fn answer(&self, question: &[&str]) -> (String, bool) {
        let Ok(scratch) = tempfile::tempdir() else { return Default::default() };
        let mut command = Command::new(self.program);
        command.args(&self.args).args(question).env("LANGUAGE", "C").env("TMPDIR", scratch.path());
        // With `-B`, make would really remake its Makefiles, unless it thinks that it has done so once.
        command.env("MAKE_RESTARTS", "1");
        let output = sandbox::output_within(command, &[scratch.path()], TIME_LIMIT, scratch.path());
        output.map(|it| (String::from_utf8_lossy(&it.stdout).into_owned(), it.status.success())).unwrap_or_default()
    }
}
