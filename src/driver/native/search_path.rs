//! Asks each compiler of a build where it looks for headers by itself: the toolchain's and the system's folders.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use rayon::prelude::*;

use crate::driver::recompile::{process_for, without_launchers};
use crate::driver::sandbox;
use crate::sources::{CompileCommand, Language};

/// A compiler answers at once, unless it hangs.
const TIME_LIMIT: Duration = Duration::from_secs(30);
/// The starts of the flags that choose a toolchain's parts. `-isystem` is none: projects give it for their own headers.
const TOOLCHAIN_FLAGS: &[&str] = &[
    "--sysroot",
    "-isysroot",
    "--target=",
    "-target",
    "-stdlib",
    "--gcc-",
    "-resource-dir",
    "--config",
    "-specs=",
    "--specs=",
    "-nostdinc",
    "-m32",
];
/// The `TOOLCHAIN_FLAGS` whose value is the next word.
const TOOLCHAIN_FLAGS_WITH_VALUE: &[&str] =
    &["--sysroot", "-isysroot", "-target", "-stdlib++-isystem", "-resource-dir", "--config"];
/// These variables add the user's own folders.
const PATH_VARIABLES: [&str; 4] = ["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "OBJC_INCLUDE_PATH"];

/// The compilers' folders of headers, with their links resolved. A compiler that does not answer adds none.
pub fn of<'a>(commands: impl Iterator<Item = &'a CompileCommand>) -> BTreeSet<PathBuf> {
    let questions = commands.filter_map(question).unique_by(|question| question.words.clone()).collect_vec();
    questions.par_iter().filter_map(ask).flatten().collect()
}

fn question(command: &CompileCommand) -> Option<CompileCommand> {
    let language = match Language::of(&command.source) {
        Language::C if !command.has("-xc++") => "-xc",
        Language::C | Language::Cpp => "-xc++",
        _ => return None,
    };
    let command = command.with_response_files_read();
    let words = without_launchers(&command.words);
    let is_choice = |pair: &&[String]| {
        TOOLCHAIN_FLAGS.iter().any(|start| pair[1].starts_with(start))
            || TOOLCHAIN_FLAGS_WITH_VALUE.contains(&&*pair[0])
    };
    let choices = words.windows(2).filter(is_choice).map(|pair| &*pair[1]);
    let words = [&**words.first()?].into_iter().chain(choices).chain([language, "-E", "-v", "-"]);
    Some(CompileCommand { words: words.map(str::to_owned).collect(), ..command.clone() })
}

fn ask(question: &CompileCommand) -> Option<Vec<PathBuf>> {
    let scratch = tempfile::tempdir().ok()?;
    let mut compiler = process_for(question, &question.words[0]);
    compiler.args(&question.words[1..]).env("LANGUAGE", "C");
    for name in PATH_VARIABLES {
        compiler.env_remove(name);
    }
    let answer = sandbox::output_within(compiler, &[scratch.path()], TIME_LIMIT, scratch.path()).ok()?;
    let answer = String::from_utf8_lossy(&answer.stderr);
    Some(folders_in(&answer).flat_map(|folder| dunce::canonicalize(question.folder.join(folder))).collect())
}

fn folders_in(answer: &str) -> impl Iterator<Item = &str> {
    let list = answer.lines().skip_while(|line| !line.starts_with("#include <...>")).skip(1);
    list.map_while(|line| line.strip_prefix(' ')).map(|line| line.trim_end_matches(" (framework directory)"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_flags_that_choose_the_toolchain_are_asked_with() {
        let line = "ccache clang++ -Iown -isystem deps -isysroot /sdk -stdlib=libc++ -O2 -c a.cc";
        let words = shlex::split(line).unwrap();
        let command = CompileCommand { folder: "/b".into(), source: "a.cc".into(), words, environment: Vec::new() };
        assert_eq!(question(&command).unwrap().words.join(" "), "clang++ -isysroot /sdk -stdlib=libc++ -xc++ -E -v -");
        let answer = "#include \"...\" search starts here:\n#include <...> search starts here:\n /a b/v1\n \
                      /F (framework directory)\nEnd of search list.\n /no";
        assert_eq!(folders_in(answer).collect_vec(), ["/a b/v1", "/F"]);
    }
}
