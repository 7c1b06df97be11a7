//! Progress bars, and the time that each stage takes.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use parking_lot::Mutex;

pub struct Progress {
    is_shown: bool,
    /// The end of the last stage, and all stages so far.
    stages: Mutex<(Instant, Vec<(&'static str, Duration)>)>,
}

impl Progress {
    /// Bars are drawn only when `is_shown` and standard error is a terminal.
    pub fn new(is_shown: bool) -> Self {
        Self { is_shown, stages: Mutex::new((Instant::now(), Vec::new())) }
    }

    pub fn bar(&self, task: &'static str, length: u64) -> ProgressBar {
        let bar = if self.is_shown { ProgressBar::new(length) } else { ProgressBar::hidden() };
        let style = ProgressStyle::with_template("{prefix:>16} {wide_bar} {percent:>3}%")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        bar.with_style(style).with_prefix(task).with_finish(indicatif::ProgressFinish::AndClear)
    }

    /// Marks the end of a stage.
    pub fn stage(&self, name: &'static str) {
        let (last, stages) = &mut *self.stages.lock();
        let elapsed = std::mem::replace(last, Instant::now()).elapsed();
        match stages.iter_mut().find(|stage| stage.0 == name) {
            Some(stage) => stage.1 += elapsed,
            None => stages.push((name, elapsed)),
        }
    }

    pub fn stages(&self) -> Vec<(&'static str, Duration)> {
        self.stages.lock().1.clone()
    }
}
