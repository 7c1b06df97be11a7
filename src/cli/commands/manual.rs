//! `explain`, `completions` and `man`: the commands that read no records.

use std::path::Path;

use anyhow::{Result, bail};
use clap::CommandFactory;

use crate::analysis::catalog::{self, RemarkExplanation};
use crate::analysis::reasons::{Reader, Reason};
use crate::cli::args::Cli;
use crate::cli::print;
use crate::report::text::explain;
use crate::sources::Language;

/// A folder with one of these holds C or C++.
const NATIVE_BUILD_FILES: [&str; 4] = ["CMakeLists.txt", "Makefile", "meson.build", "compile_commands.json"];

pub fn explain(wanted: Option<&str>) -> Result<u8> {
    let Some(wanted) = wanted else {
        let entries: Vec<&RemarkExplanation> = catalog::entries().iter().collect();
        print(|out| {
            explain::list_reasons(out)?;
            writeln!(out)?;
            explain::list(&entries, out)
        })?;
        return Ok(0);
    };
    let entries = entries_named(wanted);
    let (word, language) = wanted.split_once('/').map_or((wanted, None), |(word, language)| (word, Some(language)));
    match (Reason::parse(word), &entries[..]) {
        (Some(reason), _) => {
            let readers = readers_of(language)?;
            print(|out| {
                explain::reason(reason.guide(), &readers, out)?;
                entries.iter().try_for_each(|entry| writeln!(out).and_then(|()| explain::entry(entry, out)))
            })?
        }
        (None, []) => bail!("there is no explanation of `{wanted}`; `optlens explain` lists those there are"),
        (None, [entry]) => print(|out| explain::entry(entry, out))?,
        (None, _) => print(|out| explain::list(&entries, out))?,
    }
    Ok(0)
}

fn entries_named(wanted: &str) -> Vec<&'static RemarkExplanation> {
    let is_part = |id: &str| id.split('/').any(|part| part.eq_ignore_ascii_case(wanted));
    match wanted.split_once('/').and_then(|(pass, name)| catalog::lookup(pass, name)) {
        Some(entry) => vec![entry],
        None => catalog::entries().iter().filter(|entry| entry.ids().any(is_part)).collect(),
    }
}

/// Where no language is named, the build files in the current folder tell.
fn readers_of(language: Option<&str>) -> Result<Vec<Reader>> {
    let is_cargo = Path::new("Cargo.toml").exists();
    let is_native = NATIVE_BUILD_FILES.iter().any(|name| Path::new(name).exists());
    let languages: &[Language] = match language {
        Some("c") => &[Language::C],
        Some("c++" | "cpp") => &[Language::Cpp],
        Some("rust") => &[Language::Rust],
        Some("fortran") => &[Language::Fortran],
        Some(other) => bail!("there are no examples in `{other}`; the languages are c, c++, fortran and rust"),
        None if is_cargo && !is_native => &[Language::Rust],
        None if is_native && !is_cargo => &[Language::C, Language::Cpp],
        None => &[Language::C, Language::Cpp, Language::Rust],
    };
    Ok(Reader::ALL.into_iter().filter(|reader| languages.contains(&reader.language)).collect())
}

pub fn completions(shell: clap_complete::Shell) -> Result<u8> {
    // The generator panics when it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "optlens", &mut script);
    print(|out| out.write_all(&script)).map(|()| 0)
}

/// One page, with a section for each command's own flags.
pub fn man() -> Result<u8> {
    let command = Cli::command();
    let shared: Vec<clap::Id> =
        command.get_arguments().filter(|arg| !arg.is_positional()).map(|arg| arg.get_id().clone()).collect();
    print(|out| {
        clap_mangen::Man::new(command.clone()).render(out)?;
        for subcommand in command.get_subcommands() {
            let own = subcommand.clone().disable_help_flag(true).mut_args(|arg| {
                let is_shared = shared.contains(arg.get_id());
                arg.hide(is_shared)
            });
            let mut options = Vec::new();
            clap_mangen::Man::new(own).render_options_section(&mut options)?;
            let heading = format!(".SH \"OPTLENS {}\"", subcommand.get_name().to_uppercase());
            out.write_all(String::from_utf8_lossy(&options).replace(".SH OPTIONS", &heading).as_bytes())?;
        }
        Ok(())
    })?;
    Ok(0)
}
