//! The `optlens` command.

fn main() -> std::process::ExitCode {
    optlens::__run_command_line()
}
