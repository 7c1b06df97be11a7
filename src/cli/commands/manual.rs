//! `explain`, `completions` and `man`: the commands that read no records.

use anyhow::{Result, bail};
use clap::CommandFactory;

use crate::catalog::{self, Entry};
use crate::cli::args::Cli;
use crate::cli::print;
use crate::output::explain;

pub fn explain(wanted: Option<&str>) -> Result<u8> {
    let exact = wanted.and_then(|wanted| wanted.split_once('/')).and_then(|(pass, name)| catalog::lookup(pass, name));
    let is_part = |id: &str| wanted.is_none_or(|wanted| id.split('/').any(|part| part.eq_ignore_ascii_case(wanted)));
    let entries: Vec<&Entry> = match exact {
        Some(entry) => vec![entry],
        None => catalog::entries().iter().filter(|entry| entry.ids().any(is_part)).collect(),
    };
    match entries[..] {
        [] => bail!(
            "there is no explanation of `{}`; `optlens explain` lists those there are",
            wanted.unwrap_or_default()
        ),
        [entry] => print(|out| explain::entry(entry, out))?,
        _ => print(|out| explain::list(&entries, out))?,
    }
    Ok(0)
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
