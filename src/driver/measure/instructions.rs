//! Tells flags as the lines to add to this user's build files.

use std::path::PathBuf;
use std::sync::LazyLock;

use itertools::Itertools;
use regex::bytes::Regex;

use super::cargo_settings::CargoSettings;
use super::project::{BuildSystem, CompilerFamily, Project};
use super::recipe::{self, options};
use crate::analysis::measured::Step;
use crate::driver::program_name;
use crate::driver::trial::has_lto;
use crate::sources::{Language, short_path};

/// The flags that a link must have too.
const LINK_PREFIXES: [&str; 6] = ["-flto", "-fprofile", "-ffast-math", "-fuse-ld", "-fno-sanitize", "-fveclib"];

/// Of the calls inside `project(...)`. A pattern cannot count parentheses, so it spells out each level.
const DEEPEST_NESTING: usize = 3;
/// The whole call of `project`, whose arguments may hold strings, comments and other calls.
static PROJECT_CALL: LazyLock<Regex> = LazyLock::new(|| {
    let plain = r#"[^()'"\#]|'[^']*'|"[^"]*"|\#[^\n]*"#;
    let nested = (0..DEEPEST_NESTING).fold(plain.to_owned(), |inner, _| format!(r"{plain}|\((?:{inner})*\)"));
    Regex::new(&format!(r"(?im-u)^[ \t]*project\s*\((?:{nested})*\)[^\n]*\n?")).expect("a valid pattern")
});

/// Lines for build files, which optlens can also add in a copy.
pub struct BuildFileAddition {
    pub files: Vec<PathBuf>,
    pub lines: Vec<String>,
    follows_project: bool,
}

impl BuildFileAddition {
    pub fn of(project: &Project, flags: &[String]) -> Option<Self> {
        let (to_compile, mut to_link) = (recipe::for_compiles(flags), recipe::for_links(flags));
        let is_for_link = |flag: &String| LINK_PREFIXES.iter().any(|prefix| flag.starts_with(prefix));
        if !flags.iter().any(is_for_link) && to_compile == flags && !project.commands().any(has_lto) {
            to_link.clear();
        }
        let languages = project.commands().map(|command| Language::of(&command.source)).collect_vec();
        let names = |names: [&'static str; 3]| {
            let all = [Language::C, Language::Cpp, Language::Fortran].into_iter().zip(names);
            all.filter(|(language, _)| languages.contains(language)).map(|(_, name)| name).collect_vec()
        };
        let calls = |names: [&str; 2], arguments: &dyn Fn(&[String]) -> String| {
            let pairs = names.into_iter().zip([&to_compile, &to_link]).filter(|(_, flags)| !flags.is_empty());
            pairs.map(|(name, flags)| format!("{name}({})", arguments(flags))).collect_vec()
        };
        let (files, lines) = match &project.system {
            BuildSystem::Make(files) if !files.is_empty() => {
                let variables = names(["CFLAGS", "CXXFLAGS", "FFLAGS"]).into_iter().map(|name| (name, &to_compile));
                let variables = variables.chain([("LDFLAGS", &to_link)]).filter(|(_, flags)| !flags.is_empty());
                (files.clone(), variables.map(|(name, flags)| make_line(project, name, flags)).collect())
            }
            BuildSystem::CMake(file) => {
                let arguments = |flags: &[String]| options(flags).map(cmake_argument).join(" ");
                (vec![file.clone()], calls(["add_compile_options", "add_link_options"], &arguments))
            }
            BuildSystem::Meson(file) => {
                let quoted = |word: &str| format!("'{}'", word.replace('\\', r"\\").replace('\'', r"\'"));
                let languages = names(["c", "cpp", "fortran"]).into_iter().map(quoted).join(", ");
                let arguments = |flags: &[String]| {
                    format!("{}, language: [{languages}]", flags.iter().map(|it| quoted(it)).join(", "))
                };
                (vec![file.clone()], calls(["add_project_arguments", "add_project_link_arguments"], &arguments))
            }
            _ => return None,
        };
        Some(Self { files, lines, follows_project: !matches!(project.system, BuildSystem::Make(_)) })
    }

    /// The text of one of its files, with the lines.
    pub fn added_to(&self, text: &[u8]) -> Vec<u8> {
        let position = PROJECT_CALL.find(text).filter(|_| self.follows_project).map_or(text.len(), |call| call.end());
        [&text[..position], format!("\n{}\n", self.lines.join("\n")).as_bytes(), &text[position..]].concat()
    }

    fn step(self) -> Step {
        let name = |file: &PathBuf| format!("`{}`", short_path(file).display());
        let files = self.files.iter().map(name).join(" and ");
        let text = match self.follows_project {
            true => format!("Add to {files}, after `project(...)`"),
            false => format!("Add to the end of {files}, and build all again with `make -B`"),
        };
        Step { text, lines: self.lines }
    }
}

pub fn steps(project: &Project, flags: &[String]) -> Vec<Step> {
    match BuildFileAddition::of(project, flags) {
        _ if flags.is_empty() => Vec::new(),
        Some(addition) => vec![addition.step()],
        None if matches!(project.system, BuildSystem::Cargo(_)) => CargoSettings::of(project, flags).steps(),
        None => vec![for_each_command(project, flags)],
    }
}

/// The step for a build whose files have no one place for flags.
pub fn for_each_command(project: &Project, flags: &[String]) -> Step {
    let is_alone = project.is_compiler(&program_name(project.build.invocation.words[0].as_ref()));
    let text = match project.family {
        _ if is_alone => "Add to the end of the compiler's command",
        CompilerFamily::Rustc => "Add to the end of each command of rustc",
        _ => "Add to the end of each of the build's compile and link commands, and build all again",
    };
    Step { text: text.to_owned(), lines: vec![for_shell(flags)] }
}

/// The flags, quoted only where a shell needs it.
fn for_shell(flags: &[String]) -> String {
    let is_plain = |flag: &str| flag.chars().all(|c| c.is_alphanumeric() || "-_=./,+:@".contains(c));
    flags
        .iter()
        .map(|flag| if is_plain(flag) { flag.clone() } else { format!("'{}'", flag.replace('\'', r"'\''")) })
        .join(" ")
}

fn make_line(project: &Project, variable: &str, flags: &[String]) -> String {
    // A variable on make's command line overrules the Makefile.
    let is_given =
        project.build.invocation.words.iter().any(|word| word.split(['=', '+', ':']).next() == Some(variable));
    let flags = for_shell(flags).replace('$', "$$").replace('#', r"\#");
    format!("{}{variable} += {flags}", if is_given { "override " } else { "" })
}

fn cmake_argument(option: &[String]) -> String {
    // CMake would drop the second `-mllvm` as a repeat.
    let text = if option.len() > 1 { format!("SHELL:{}", option.join(" ")) } else { option.concat() };
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "-_=./,+:".contains(c));
    if is_plain { text } else { format!("[[{text}]]") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_follow_the_whole_call_of_project() {
        let addition = BuildFileAddition { files: Vec::new(), lines: vec!["L".to_owned()], follows_project: true };
        for (before, after) in [
            ("# project(x)\nPROJECT (p # it's (\n  DESCRIPTION \"a)\") # c\n", "add_library(a)\n"),
            ("project('p', 'c',\n  version: run_command('v)').stdout())\n", "executable('a')"),
        ] {
            let text = addition.added_to(format!("{before}{after}").as_bytes());
            assert_eq!(String::from_utf8(text).unwrap(), format!("{before}\nL\n{after}"));
        }
    }
}
