//! How the user ran a build, so that `optlens try --run` can run it again in a copy.

use std::env;
use std::ffi::OsStr;
use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// The variables that choose compilers and flags. The rest of the environment may hold secrets.
static BUILD_VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
    let native = "CC|CXX|FC|AR|LD|LDLIBS|(C|CXX|CPP|F|LD)FLAGS";
    let rust = r"\w*RUSTFLAGS|CARGO_PROFILE_\w+|CARGO_BUILD_TARGET|RUSTUP_TOOLCHAIN";
    Regex::new(&format!("^({native}|{rust})$")).expect("a valid pattern")
});
/// `API_TOKEN=...`, `--password ...`, or an address with a password.
static SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(token|secret|passw(or)?d|credentials?|auth|[_-]key)";
    Regex::new(&format!(r"(?i)^[\w.-]*{name}([_-][\w-]*)?=|^--[\w-]*{name}$|://[^/]*@")).expect("a valid pattern")
});

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Invocation {
    pub folder: PathBuf,
    /// The program, then its arguments, but for those that look like secrets.
    pub words: Vec<String>,
    pub variables: Vec<(String, String)>,
}

impl Invocation {
    /// The command `words`, in this process's folder and environment.
    pub fn here<'a>(words: impl Iterator<Item = &'a OsStr>) -> Self {
        let as_text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        };
        Self {
            folder: dunce::canonicalize(".").unwrap_or_default(),
            words: without_secrets(words.map(|word| word.to_string_lossy().into_owned())),
            variables: env::vars_os().filter_map(as_text).filter(|(name, _)| Self::keeps(name)).collect(),
        }
    }

    pub fn keeps(variable: &str) -> bool {
        BUILD_VARIABLE.is_match(variable)
    }

    pub fn variable(&self, name: &str) -> Option<&str> {
        self.variables.iter().find(|(own, _)| own == name).map(|(_, value)| value.as_str())
    }
}

fn without_secrets(mut words: impl Iterator<Item = String>) -> Vec<String> {
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        if !SECRET.is_match(&word) {
            kept.push(word);
        } else if word.starts_with("--") && !word.contains('=') {
            words.next();
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_looks_like_a_secret_is_not_kept() {
        let line =
            "make API_TOKEN=t --password p CC=cc -DSIGN_KEY=k URL=https://me:p@host/x AUTHOR=me tokenizer.c token";
        let kept = without_secrets(line.split(' ').map(str::to_owned));
        assert_eq!(kept.join(" "), "make CC=cc AUTHOR=me tokenizer.c token");
    }
}
