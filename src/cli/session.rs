//! What every command that reads records does before and after its own work.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::config::Config;
use super::input_args::InputArgs;
use super::{GATE_FAILED, tell};
use crate::build::{Build, InputOptions};
use crate::progress::Progress;
use crate::warnings::Warnings;
use crate::wording::one_line;

const WARNINGS_PER_CAUSE: usize = 5;

pub struct Session {
    pub options: InputOptions,
    pub config: Config,
    pub progress: Progress,
    /// Told when the command ends.
    pub warnings: Warnings,
    has_warned: bool,
}

impl Session {
    /// Runs `command` on the threads that were asked for. It returns an exit status.
    pub fn run(args: InputArgs, command: impl FnOnce(&mut Session) -> Result<u8> + Send) -> Result<u8> {
        let mut config = Config::read(args.config.as_deref())?;
        let args = args.or(std::mem::take(&mut config.input));
        let (is_strict, wants_timings) = (args.strict, args.timings);
        let threads = crate::thread_pool(args.jobs.unwrap_or(0).into())?;
        let progress = Progress::new(!args.no_progress_indicator);
        let mut session = Session {
            options: args.into_options(),
            config,
            progress,
            warnings: Warnings::default(),
            has_warned: false,
        };

        let outcome = threads.install(|| command(&mut session));
        session.tell_warnings();
        if wants_timings {
            session.progress.stage("finish");
            session
                .progress
                .stages()
                .iter()
                .for_each(|(stage, time)| tell(&format!("time: {stage}: {:.3} s", time.as_secs_f64())));
        }
        outcome.map(|status| if status == 0 && is_strict && session.has_warned { GATE_FAILED } else { status })
    }

    /// The build lives until the process ends, which frees it faster than dropping it would.
    pub fn read(&mut self, paths: &[PathBuf]) -> Result<&'static Build> {
        let build = Build::read(paths, &self.options, &self.progress)?;
        self.warnings.absorb(build.warnings.clone());
        Ok(Box::leak(Box::new(build)))
    }

    /// An earlier build, with its files named as in `new`.
    pub fn read_baseline(&mut self, path: &Path, new: &Build) -> Result<&'static Build> {
        let mut options =
            InputOptions { profile: None, binaries: Vec::new(), compile_commands: None, ..self.options.clone() };
        // Its hotness may be absent, or on another scale.
        options.filter.min_hotness = options.filter.min_hotness.filter(|_| self.options.profile.is_none());
        let mut old = Build::read(&[path.to_owned()], &options, &self.progress)?;
        old.analysis.index.move_to_checkout_of(&new.analysis.index);
        self.warnings.absorb(old.warnings.clone());
        Ok(Box::leak(Box::new(old)))
    }

    pub fn tell_warnings(&mut self) {
        self.has_warned |= self.warnings.count() > 0;
        std::mem::take(&mut self.warnings)
            .summary(WARNINGS_PER_CAUSE)
            .iter()
            .for_each(|line| tell(&format!("warning: {}", one_line(line))));
    }
}
