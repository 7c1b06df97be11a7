//! The `optlens` command.

/// Demangling and rendering make many small allocations on every thread.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    optlens::__run_command_line()
}
