//! What every command that reads records does before and after its own work.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::config::Config;
use super::input_args::InputArgs;
use super::{GATE_FAILED, tell};
use crate::analysis::Filter;
use crate::driver::WorkFolder;
use crate::session::manifest::Manifest;
use crate::session::{InputOptions, Remarks, Snapshot};
use crate::sources::short_path;
use crate::support::cache::Cache;
use crate::support::progress::Progress;
use crate::support::warnings::Warnings;
use crate::support::wording::one_line;

const WARNINGS_PER_CAUSE: usize = 5;

pub struct Run {
    pub options: InputOptions,
    pub config: Config,
    pub progress: Progress,
    /// Told when the command ends.
    pub warnings: Warnings,
    has_warned: bool,
}

impl Run {
    /// Runs `command` on the threads that were asked for. It returns an exit status.
    pub fn start(args: InputArgs, command: impl FnOnce(&mut Run) -> Result<u8> + Send) -> Result<u8> {
        let mut config = Config::read(args.config.as_deref())?;
        let args = args.or(std::mem::take(&mut config.input));
        let (is_strict, wants_timings) = (args.strict, args.timings);
        let threads = crate::thread_pool(args.jobs.unwrap_or(0).into())?;
        let progress = Progress::new(!args.no_progress_indicator);
        let cache_folder = args.cache.clone();
        let mut run =
            Run { options: args.into_options(), config, progress, warnings: Warnings::default(), has_warned: false };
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

    /// Unless another was named.
    pub fn use_cache_of(&mut self, work: &WorkFolder) {
        // A checkout that cannot be written to is still worth reading.
        if !self.options.cache.is_on()
            && let Ok(folder) = work.folder("cache")
        {
            self.options.cache = Cache::open(&folder).unwrap_or_default();
        }
    }

    pub fn load(&mut self, paths: &[PathBuf]) -> Result<Snapshot> {
        let mut snapshot = self.load_untried(paths)?;
        snapshot.add_trials();
        Ok(snapshot)
    }

    /// Without the stored results of `optlens try`.
    pub fn load_untried(&mut self, paths: &[PathBuf]) -> Result<Snapshot> {
        let paths = self.or_last_build(paths)?;
        let snapshot = Snapshot::load(&paths, &self.options, &self.progress)?;
        self.warnings.absorb(snapshot.warnings.clone());
        Ok(snapshot)
    }

    pub fn load_remarks(&mut self, paths: &[PathBuf]) -> Result<Remarks> {
        let paths = self.or_last_build(paths)?;
        let remarks = Remarks::load(&paths, &self.options, &self.progress)?;
        self.warnings.absorb(remarks.warnings.clone());
        Ok(remarks)
    }

    /// No path means the last `optlens build` in or above the working directory.
    fn or_last_build(&mut self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        if !paths.is_empty() {
            return Ok(paths.to_vec());
        }
        let (root, build) = Manifest::last_build_here()
            .context("no PATH was given, and no `optlens build` has run here; name a folder of records, such as `.`")?;
        self.use_cache_of(&WorkFolder { root: root.clone() });
        if self.options.source_dirs.is_empty() {
            let is_above = !short_path(&root).as_os_str().is_empty();
            self.options.source_dirs.extend(build.source_dir.or_else(|| is_above.then(|| root.clone())));
        }
        Ok(vec![short_path(&Manifest::path_in(&root)).to_owned()])
    }

    /// An earlier build, with its files named as in `new`, which was loaded from `new_paths`.
    pub fn load_baseline(&mut self, path: &Path, new: &Snapshot, new_paths: &[PathBuf]) -> Result<Snapshot> {
        let options = InputOptions { other_builds: self.or_last_build(new_paths)?, ..self.baseline_options() };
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
            tell(&format!("warning: {}", one_line(&line)));
        }
    }
}
