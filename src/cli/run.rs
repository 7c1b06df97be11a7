//! What every command that reads records does before and after its own work.

use std::path::{Path, PathBuf};

use anyhow::Result;
use foldhash::HashSet;

use super::config::Config;
use super::input_args::InputArgs;
use super::{GATE_FAILED, tell};
use crate::analysis::Filter;
use crate::session::{InputOptions, Remarks, Snapshot};
use crate::support::cache::Cache;
use crate::support::progress::Progress;
use crate::support::warnings::Warnings;
use crate::support::wording::one_line;
use crate::workspace::Workspace;
use crate::workspace::manifest::{Build, Manifest};

const WARNINGS_PER_CAUSE: usize = 5;

pub struct Run {
    pub options: InputOptions,
    pub config: Config,
    pub progress: Progress,
    /// Told when the command ends.
    pub warnings: Warnings,
    /// Where no path was given.
    pub last_build: Option<Build>,
    has_warned: bool,
    /// What the last turn of `--watch` and this one have told.
    told: [HashSet<String>; 2],
}

impl Run {
    /// For a command that reads `paths`. None means the last `optlens build` in or above the working directory.
    pub fn reading(
        paths: &[PathBuf],
        args: InputArgs,
        command: impl FnOnce(&mut Run) -> Result<u8> + Send,
    ) -> Result<u8> {
        let workspace = Workspace::here().filter(|_| paths.is_empty());
        Self::start(workspace.as_ref(), args, |run| {
            workspace.iter().try_for_each(|workspace| run.enter(workspace))?;
            command(run)
        })
    }

    /// Runs `command` on the threads that were asked for. It returns an exit status.
    pub fn start(
        workspace: Option<&Workspace>,
        args: InputArgs,
        command: impl FnOnce(&mut Run) -> Result<u8> + Send,
    ) -> Result<u8> {
        let mut config = Config::read(args.config.as_deref(), workspace)?;
        let args = args.or(std::mem::take(&mut config.input));
        let (is_strict, wants_timings) = (args.strict, args.timings);
        let threads = crate::thread_pool(args.jobs.unwrap_or(0).into())?;
        let progress = Progress::new(!args.no_progress_indicator);
        let cache_folder = args.cache.clone();
        let mut run = Run {
            options: args.into_options(),
            config,
            progress,
            warnings: Warnings::default(),
            last_build: None,
            has_warned: false,
            told: Default::default(),
        };
        if let Some(folder) = cache_folder {
            match Cache::open(&folder) {
                Ok(cache) => run.options.cache = cache,
                Err(error) => {
                    run.warnings.add_mild("cannot use the cache, so all is read anew", folder.display(), error)
                }
            }
        }

        let outcome = threads.install(|| command(&mut run));
        run.options.cache.trim();
        run.tell_warnings();
        if wants_timings {
            run.progress.stage("finish");
            for (stage, time) in run.progress.stages() {
                tell(&format!("time: {stage}: {:.3} s", time.as_secs_f64()));
            }
        }
        outcome.map(|status| if status == 0 && is_strict && run.has_warned { GATE_FAILED } else { status })
    }

    /// From now on, no path means the last build of this workspace.
    pub fn enter(&mut self, work: &Workspace) -> Result<()> {
        // A checkout that cannot be written to is still worth reading.
        if !self.options.cache.is_on()
            && let Ok(folder) = work.folder("cache")
        {
            self.options.cache = Cache::open(&folder).unwrap_or_default();
        }
        self.last_build = Manifest::read(work)?.last_build().cloned();
        if self.options.source_dirs.is_empty() {
            self.options.source_dirs.extend(self.last_build.as_ref().and_then(|build| build.source_dir.clone()));
        }
        self.options.workspace = Some(work.clone());
        Ok(())
    }

    pub fn load(&mut self, paths: &[PathBuf]) -> Result<Snapshot> {
        let mut snapshot = self.load_untried(paths)?;
        snapshot.add_trials();
        Ok(snapshot)
    }

    /// Without the stored results of `optlens try`.
    pub fn load_untried(&mut self, paths: &[PathBuf]) -> Result<Snapshot> {
        let snapshot = Snapshot::load(paths, &self.options, &self.progress)?;
        [&snapshot.warnings, &snapshot.reading.newer].into_iter().for_each(|it| self.warnings.absorb(it.clone()));
        Ok(snapshot)
    }

    pub fn load_remarks(&mut self, paths: &[PathBuf]) -> Result<Remarks> {
        let remarks = Remarks::load(paths, &self.options, &self.progress)?;
        self.warnings.absorb(remarks.warnings.clone());
        Ok(remarks)
    }

    /// An earlier build, with its files named as in `new`, which was loaded from `new_paths`.
    pub fn load_baseline(&mut self, path: &Path, new: &Snapshot, new_paths: &[PathBuf]) -> Result<Snapshot> {
        let options = InputOptions { other_builds: new_paths.to_vec(), ..self.baseline_options() };
        let old = Snapshot::load_baseline(&[path.to_owned()], &options, new, &self.progress)?;
        self.warnings.absorb(old.warnings.clone());
        new.notes_on_baseline(&old).iter().for_each(|note| tell(&format!("note: {}", one_line(note))));
        Ok(old)
    }

    /// A baseline need have no hotness, so that is filtered by the comparison.
    pub fn baseline_options(&self) -> InputOptions {
        let filter = Filter { min_hotness: None, ..self.options.filter.clone() };
        InputOptions { profile: None, binaries: Vec::new(), compile_commands: None, filter, ..self.options.clone() }
    }

    pub fn tell_warnings(&mut self) {
        self.has_warned |= self.warnings.has_serious();
        for line in std::mem::take(&mut self.warnings).summary(WARNINGS_PER_CAUSE) {
            self.tell_news(&format!("warning: {line}"));
        }
    }

    pub fn tell_news(&mut self, line: &str) {
        self.is_news(line).then(|| tell(&one_line(line)));
    }

    /// Whether the last turn of `--watch` did not tell it.
    pub fn is_news(&mut self, line: &str) -> bool {
        self.told[1].insert(line.to_owned());
        !self.told[0].contains(line)
    }

    pub fn start_turn(&mut self) {
        self.told[0] = std::mem::take(&mut self.told[1]);
    }
}
