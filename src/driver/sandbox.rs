//! Has the system keep a program from writing outside some folders. No list of flags could promise that.

use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use anyhow::Result;

use super::process;

/// Set by a user who accepts that a compile may write over its side outputs.
const WAIVER_VARIABLE: &str = "OPTLENS_NO_SANDBOX";

/// How the system words a write that it stopped.
pub const DENIAL: &str = if cfg!(target_os = "macos") { "Operation not permitted" } else { "Permission denied" };

/// Runs `command` in the sandbox, as [`process::output_within`] does outside it.
pub fn output_within(command: Command, writable: &[&Path], limit: Duration, scratch: &Path) -> Result<Output> {
    confine(command, writable, |command| process::output_within(command, limit, scratch))
}

/// Calls `run` with a command that can write only under `writable`, whose links are resolved. The command cannot
/// reach a server either, which could write in its place.
fn confine<T: Send>(
    mut command: Command,
    writable: &[&Path],
    run: impl FnOnce(&mut Command) -> Result<T> + Send,
) -> Result<T> {
    if std::env::var_os(WAIVER_VARIABLE).is_some_and(|value| value == "1") {
        return run(&mut command);
    }
    if cfg!(target_os = "macos") {
        return run(&mut under_sandbox_exec(&command, writable));
    }
    // Landlock binds a thread for good, and the programs that it starts.
    let confined = || {
        anyhow::ensure!(
            restrict_thread(writable)?,
            "this system cannot keep a compiler from writing over your files, which takes macOS, or Linux 5.13 with \
             Landlock switched on; in a checkout that you can spare, set {WAIVER_VARIABLE}=1"
        );
        run(&mut command)
    };
    std::thread::scope(|scope| scope.spawn(confined).join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

pub fn ensure_available() -> Result<()> {
    confine(Command::new(""), &[], |_| Ok(()))
}

/// Returns whether the kernel enforces the restriction.
#[cfg(target_os = "linux")]
fn restrict_thread(writable: &[&Path]) -> Result<bool> {
    use landlock::{
        ABI, Access, AccessFs, AccessNet, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, Scope,
        path_beneath_rules,
    };
    // An older kernel enforces the part that it knows. Every version knows the writing of files.
    let (writes, connections) = (AccessFs::from_write(ABI::V9), AccessNet::from_all(ABI::V9));
    let rules =
        Ruleset::default().handle_access(writes)?.handle_access(connections)?.scope(Scope::AbstractUnixSocket)?;
    let allowed = path_beneath_rules(writable.iter().copied().chain([Path::new("/dev/null")]), writes);
    Ok(rules.create()?.add_rules(allowed)?.restrict_self()?.ruleset != RulesetStatus::NotEnforced)
}

#[cfg(not(target_os = "linux"))]
fn restrict_thread(_: &[&Path]) -> Result<bool> {
    Ok(false)
}

fn under_sandbox_exec(command: &Command, writable: &[&Path]) -> Command {
    let mut profile =
        r#"(version 1)(allow default)(deny network*)(deny file-write*)(allow file-write* (literal "/dev/null"))"#
            .to_owned();
    let mut wrapped = Command::new("/usr/bin/sandbox-exec");
    for (number, folder) in writable.iter().enumerate() {
        profile += &format!(r#"(allow file-write* (subpath (param "FOLDER{number}")))"#);
        wrapped.arg("-D").arg(super::recompile::joined(&format!("FOLDER{number}="), folder));
    }
    wrapped.args(["-p", &profile]).arg(command.get_program()).args(command.get_args());
    wrapped.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    wrapped.current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    wrapped
}
