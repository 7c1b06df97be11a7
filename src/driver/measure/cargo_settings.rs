//! rustc's flags as Cargo takes them: some are keys of a profile, and the rest are `rustflags`.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::project::Project;
use crate::analysis::measured::Step;
use crate::driver::cargo::messages::position_of_command;
use crate::driver::flag_value;
use crate::sources::short_path;

const PROFILE_KEYS: [&str; 5] = ["lto", "codegen-units", "panic", "opt-level", "overflow-checks"];

pub struct CargoSettings<'a> {
    project: &'a Project,
    profile: String,
    keys: Vec<(&'a str, &'a str)>,
    rustflags: Vec<&'a str>,
}

/// Cargo takes `rustflags` from the first of these that has any, so ours must go to that one.
enum RustflagsSource {
    /// With the separator of its flags.
    Variable(&'static str, &'static str),
    /// With the target's name.
    Target(String),
    Build,
}

impl<'a> CargoSettings<'a> {
    pub fn of(project: &'a Project, flags: &'a [String]) -> Self {
        let (mut keys, mut rustflags) = (Vec::new(), Vec::new());
        for flag in flags {
            match flag.strip_prefix("-C").and_then(|flag| flag.split_once('=')) {
                Some((key, "off" | "no")) if key == "overflow-checks" => keys.push((key, "false")),
                Some((key, value)) if PROFILE_KEYS.contains(&key) => keys.push((key, value)),
                _ => rustflags.push(flag.as_str()),
            }
        }
        Self { project, profile: profile_of(&project.build.invocation.words[1..]), keys, rustflags }
    }

    /// The environment variables that have the same effect as `steps`.
    pub fn variables(&self) -> Vec<(String, String)> {
        let name = |words: String| words.to_uppercase().replace('-', "_");
        let of_key =
            |(key, value): &(&str, &str)| (name(format!("CARGO_PROFILE_{}_{key}", self.profile)), value.to_string());
        let mut variables = self.keys.iter().map(of_key).collect_vec();
        if !self.rustflags.is_empty() {
            let (variable, separator) = match self.rustflags_source() {
                RustflagsSource::Variable(variable, separator) => (variable.to_owned(), separator),
                RustflagsSource::Target(target) => (name(format!("CARGO_TARGET_{target}_RUSTFLAGS")), " "),
                RustflagsSource::Build => ("CARGO_BUILD_RUSTFLAGS".to_owned(), " "),
            };
            let own = self.project.build.invocation.variable(&variable).filter(|own| !own.is_empty());
            variables.push((variable, own.iter().chain(&self.rustflags).join(separator)));
        }
        variables
    }

    pub fn steps(&self) -> Vec<Step> {
        let in_file = |name: &str, table: String, lines: Vec<String>| {
            let file = self.project.workspace.root.join(name);
            Step { text: format!("Add to `{}`", short_path(&file).display()), lines: [vec![table], lines].concat() }
        };
        let line = |(key, value): &(&str, &str)| match value.parse::<u32>().is_ok() || value.parse::<bool>().is_ok() {
            true => format!("{key} = {value}"),
            false => format!("{key} = \"{value}\""),
        };
        let mut steps = Vec::new();
        if !self.keys.is_empty() {
            steps.push(in_file(
                "Cargo.toml",
                format!("[profile.{}]", self.profile),
                self.keys.iter().map(line).collect(),
            ));
        }
        if !self.rustflags.is_empty() {
            let list = vec![format!("rustflags = {}", toml::Value::from(self.rustflags.clone()))];
            steps.push(match self.rustflags_source() {
                RustflagsSource::Variable(name, _) => {
                    Step { text: format!("Add to `{name}`"), lines: vec![self.rustflags.join(" ")] }
                }
                RustflagsSource::Target(target) => in_file(".cargo/config.toml", format!("[target.{target}]"), list),
                RustflagsSource::Build => in_file(".cargo/config.toml", "[build]".to_owned(), list),
            });
        }
        steps
    }

    fn rustflags_source(&self) -> RustflagsSource {
        let invocation = &self.project.build.invocation;
        for (name, separator) in [("CARGO_ENCODED_RUSTFLAGS", "\x1f"), ("RUSTFLAGS", " ")] {
            if invocation.variable(name).is_some() {
                return RustflagsSource::Variable(name, separator);
            }
        }
        // A table counts if the build's own commands have its flags.
        let is_used = |table: &toml::Value| {
            let last = match table.get("rustflags") {
                Some(toml::Value::Array(flags)) => flags.last().and_then(toml::Value::as_str),
                flags => flags.and_then(toml::Value::as_str),
            };
            let last = last.and_then(|flags| flags.split_whitespace().next_back());
            last.is_some_and(|last| self.project.sample.words.iter().any(|word| word.ends_with(last)))
        };
        let has_target_flags = |file: PathBuf| {
            let config: toml::Table = toml::from_slice(&fs::read(file).ok()?).ok()?;
            config.get("target")?.as_table()?.values().any(is_used).then_some(())
        };
        let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cargo")));
        let folders = invocation.folder.ancestors().map(|folder| folder.join(".cargo")).chain(cargo_home);
        let mut files = folders.cartesian_product(["config.toml", "config"]).map(|(folder, name)| folder.join(name));
        let is_in_variable = invocation.variables.iter().any(|(name, _)| name.starts_with("CARGO_TARGET_"));
        if is_in_variable || files.find_map(has_target_flags).is_some() {
            RustflagsSource::Target(self.target())
        } else {
            RustflagsSource::Build
        }
    }

    fn target(&self) -> String {
        let sample = &self.project.sample;
        let named = sample.words.iter().skip_while(|word| *word != "--target").nth(1).cloned();
        named.or_else(|| super::ask(sample, &["--print=host-tuple"])).unwrap_or_default()
    }
}

fn profile_of(args: &[String]) -> String {
    let own = args.iter().take_while(|arg| *arg != "--").map(OsString::from).collect_vec();
    let usual = match position_of_command(args).map(|position| args[position].as_str()) {
        _ if own.iter().any(|arg| arg == "--release" || arg == "-r") => "release",
        Some("bench") => "bench",
        Some("test" | "t") => "test",
        _ => "dev",
    };
    flag_value(&own, "--profile").map_or(usual.to_owned(), |name| name.to_string_lossy().into_owned())
}

/// Cargo's arguments, changed so that it builds the same and runs nothing.
pub fn without_running(args: &[String]) -> Vec<String> {
    let Some(position) = position_of_command(args) else { return args.to_vec() };
    let mut own = args.iter().take_while(|arg| *arg != "--").cloned().collect_vec();
    match args[position].as_str() {
        "run" | "r" => own[position] = "build".to_owned(),
        "test" | "t" | "bench" if !own.iter().any(|arg| arg == "--no-run") => own.push("--no-run".to_owned()),
        _ => return args.to_vec(),
    }
    own
}

/// Removes Cargo's saved warnings. `cargo run` would print them again, and an edit moves their lines.
pub fn forget_warnings<'a>(files: impl Iterator<Item = &'a PathBuf>) {
    let is_log = |path: &&PathBuf| {
        let is_in_fingerprint = path.parent().and_then(Path::parent).is_some_and(|it| it.ends_with(".fingerprint"));
        is_in_fingerprint && path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"output-"))
    };
    files.filter(is_log).for_each(|log| drop(fs::remove_file(log)));
}
