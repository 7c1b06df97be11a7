//! Keeps a build, so that the next one can tell what changed. Only this file knows in what form: a listing of its
//! remarks, and copies of the code that its findings rest on.

use std::fs;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::analysis::Filter;
use crate::driver::digest;
use crate::driver::work_folder::{WorkFolder, entries};
use crate::report::text::remarks;
use crate::session::manifest::LastBuild;
use crate::session::{InputOptions, Snapshot};
use crate::support::progress::Progress;

const LISTING: &str = "remarks.jsonl.zst";

#[derive(PartialEq)]
pub struct PreviousBuild {
    folder: PathBuf,
    source_dirs: Vec<PathBuf>,
}

impl PreviousBuild {
    /// The one that `build` follows, or will be for the next.
    pub fn of(work: &WorkFolder, build: &LastBuild, options: &InputOptions) -> Result<Self> {
        let given = Some(options.source_dirs.clone()).filter(|folders| !folders.is_empty());
        let source_dirs = given.unwrap_or_else(|| build.source_dir.iter().cloned().collect());
        // Under other source folders, files have other names.
        let name = digest((&build.series, &source_dirs));
        work.folder("previous")?;
        Ok(Self { folder: work.folder(&format!("previous/{name}"))?, source_dirs })
    }

    /// It is a cache, so one that is absent or damaged counts as none.
    pub fn load(&self, options: InputOptions) -> Option<Snapshot> {
        let mut binaries = entries(&self.folder);
        binaries.retain(|path| !path.ends_with(LISTING) && !options.no_code);
        let options = InputOptions { binaries, source_dirs: self.source_dirs.clone(), ..options };
        let old = Snapshot::load(&[self.folder.join(LISTING)], &options, &Progress::new(false)).ok()?;
        (!old.warnings.has_serious()).then_some(old)
    }

    pub fn store(&self, snapshot: &Snapshot) -> Result<()> {
        // The listing goes first and comes last, so that it never lies beside another build's code.
        let store = || -> Result<()> {
            let _ = fs::remove_file(self.folder.join(LISTING));
            self.copy_code(&snapshot.analysis.code.paths())?;
            self.write_listing(snapshot)
        };
        store().with_context(|| format!("cannot write to {}", self.folder.display()))
    }

    /// A copy is named after its content, so only what changed is copied.
    fn copy_code(&self, files: &[&Path]) -> Result<()> {
        let mut copies = Vec::new();
        for file in files {
            let name = file.file_name().unwrap_or_default().display();
            let copy = self.folder.join(format!("{:016x}-{name}", crate::support::digest::of_file(file)?));
            if copy.symlink_metadata().is_err() {
                fs::copy(file, &copy)?;
            }
            copies.push(copy);
        }
        Ok(entries(&self.folder).into_iter().filter(|path| !copies.contains(path)).try_for_each(fs::remove_file)?)
    }

    fn write_listing(&self, snapshot: &Snapshot) -> Result<()> {
        let encoder = zstd::Encoder::new(tempfile::NamedTempFile::new_in(&self.folder)?, 1)?;
        let mut out = BufWriter::with_capacity(1 << 16, encoder);
        remarks::jsonl(&snapshot.view(&Filter::default()).remarks, &mut out)?;
        out.flush()?;
        out.into_parts().0.finish()?.persist(self.folder.join(LISTING))?;
        Ok(())
    }
}
