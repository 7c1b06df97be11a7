//! rustc's command line.

use std::ffi::OsString;
use std::fs;
use std::path::Path;

use crate::driver::flag_value;
use crate::driver::recompile::joined;
use crate::sources::CompileCommand;

/// With `@file` expanded, and each codegen option as one word: `-Cname=value`.
pub struct RustcArgs(pub Vec<OsString>);

impl RustcArgs {
    pub fn new(args: &[OsString]) -> Self {
        let expanded = |arg: &OsString| {
            let text = arg.to_str().and_then(|arg| fs::read_to_string(arg.strip_prefix('@')?).ok());
            text.map_or_else(|| vec![arg.clone()], |text| text.lines().map(OsString::from).collect())
        };
        let (mut words, mut args) = (Vec::new(), args.iter().flat_map(expanded));
        while let Some(arg) = args.next() {
            words.push(match arg.to_str() {
                Some("-C" | "--codegen") => {
                    OsString::from_iter([OsString::from("-C"), args.next().unwrap_or_default()])
                }
                Some(text) if text.starts_with("--codegen=") => text.replacen("--codegen=", "-C", 1).into(),
                _ => arg,
            });
        }
        Self(words)
    }

    /// `None` for another compiler's command.
    pub fn of(command: &CompileCommand) -> Option<Self> {
        command.is_rustc().then(|| Self(command.words.iter().map(Into::into).collect()))
    }

    pub fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|arg| arg == flag)
    }

    pub fn value(&self, flag: &str) -> Option<&str> {
        flag_value(&self.0, flag)?.to_str()
    }

    /// All that a flag such as `--emit` or `--crate-type` lists, however often it is given.
    pub fn list(&self, flag: &str) -> impl Iterator<Item = &str> {
        let at = move |position: usize| match self.0[position].to_str()?.strip_prefix(flag)? {
            "" => self.0.get(position + 1)?.to_str(),
            rest => rest.strip_prefix('='),
        };
        (0..self.0.len()).filter_map(at).flat_map(|values| values.split(','))
    }

    /// The last value of `-C name=`.
    pub fn codegen(&self, name: &str) -> Option<&str> {
        self.0.iter().rev().find_map(|arg| {
            let (key, value) = arg.to_str()?.strip_prefix("-C")?.split_once('=')?;
            (key.replace('_', "-") == name).then_some(value)
        })
    }

    pub fn source(&self) -> Option<&OsString> {
        let is_source = |arg: &&OsString| {
            Path::new(arg).extension().is_some_and(|extension| extension == "rs") && Path::new(arg).is_file()
        };
        self.0.iter().find(is_source)
    }

    pub fn is_optimized(&self) -> bool {
        self.codegen("opt-level").map_or(self.has("-O"), |level| level != "0")
    }

    /// Cargo gives `--cap-lints` to packages from a registry or from git.
    pub fn is_dependency(&self) -> bool {
        self.value("--cap-lints").is_some()
    }

    pub fn is_library(&self) -> bool {
        !self.has("--test") && self.list("--crate-type").any(|kind| ["lib", "rlib", "dylib"].contains(&kind))
    }

    /// Whether rustc records all that it does. With thin LTO, which also joins several codegen units of one crate,
    /// it records neither the inlining between the parts nor any vectorization.
    pub fn records_all(&self) -> bool {
        match self.codegen("lto").or(self.has("-Clto").then_some("fat")) {
            Some(kind) => kind != "thin",
            None => self.codegen("codegen-units") == Some("1"),
        }
    }

    /// The same with line tables and symbols, which leave the code as it is. `scratch` is an empty folder.
    pub fn for_records(&self, scratch: &Path) -> Vec<OsString> {
        // The code that an incremental build reuses gets no records.
        let afresh = |arg: &OsString| match arg.to_string_lossy().starts_with("-Cincremental=") {
            true => joined("-Cincremental=", scratch),
            false => arg.clone(),
        };
        let mut args: Vec<OsString> = self.0.iter().map(afresh).collect();
        if !self.has("-g") && matches!(self.codegen("debuginfo"), None | Some("0" | "none")) {
            args.push("-Cdebuginfo=1".into());
        }
        // Only Cargo gives `metadata`, and its program lies in our own folder.
        if self.codegen("metadata").is_some() {
            args.extend(self.codegen("strip").map(|_| "-Cstrip=none".into()));
            // Cargo's default for Apple's systems leaves the line tables in the objects, and makes no dSYM.
            let is_for_apple = self.value("--target").map_or(cfg!(target_os = "macos"), |it| it.contains("-apple-"));
            args.extend(is_for_apple.then(|| "-Csplit-debuginfo=packed".into()));
        }
        args
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn for_records(line: &str) -> String {
        let args: Vec<OsString> = line.split(' ').map(OsString::from).collect();
        RustcArgs::new(&args).for_records(Path::new("new")).join(" ".as_ref()).into_string().unwrap()
    }

    #[test]
    fn options_are_matched_by_their_whole_name() {
        assert_eq!(
            for_records(
                "--target=x86_64-unknown-linux-gnu -Csplit-debuginfo=off -C incremental=x -C strip=symbols -Cmetadata=1"
            ),
            "--target=x86_64-unknown-linux-gnu -Csplit-debuginfo=off -Cincremental=new -Cstrip=symbols -Cmetadata=1 -Cdebuginfo=1 -Cstrip=none"
        );
        assert_eq!(
            for_records("-Cdebuginfo=0 --codegen debuginfo=2 -Ccodegen_units=4"),
            "-Cdebuginfo=0 -Cdebuginfo=2 -Ccodegen_units=4"
        );
    }
}
