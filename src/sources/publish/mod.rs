//! Decides whose text a report may hold: no more than the project itself would publish. A record, a `#line` or a
//! checkout's settings can name any path.

mod checkout;
mod project;
mod public;
mod source_code;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Locator, SourceFile, shown_name};
pub use checkout::git_checkout_of;
use project::ProjectFolders;
use public::PublicCode;
pub use source_code::is_compiled_alone;
use source_code::looks_like_source;

/// Why a file's text is kept out of reports.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Privacy {
    NotSource,
    Ignored,
    Generated,
    Outside,
    /// With the reason why its version control gave no answer.
    Unchecked(String),
}

/// What the command line adds to the rule.
#[derive(Debug, Clone, Default)]
pub struct PublishOptions {
    /// More extensions that count as source code. An empty one stands for files without an extension.
    pub extensions: Vec<String>,
    /// Files and folders to publish even if they are not the project's.
    pub included: Vec<PathBuf>,
    /// Source directories that a settings file names outside its own folder, and so cannot vouch for.
    pub foreign_dirs: Vec<PathBuf>,
}

/// What is known of where a build writes. Paths are absolute.
#[derive(Debug, Default)]
pub struct BuildOutputs {
    /// For each unit, its object if `optlens build` saw that made, or else its records.
    pub files: Vec<PathBuf>,
    /// The folders that `optlens build` saw the build make.
    pub folders: Vec<PathBuf>,
}

impl PublishOptions {
    /// Sets each file's privacy and published name.
    pub fn apply(&self, files: &mut [SourceFile], locator: &Locator, outputs: &BuildOutputs) -> Result<()> {
        let resolve =
            |path: &PathBuf| dunce::canonicalize(path).with_context(|| format!("--include-source {}", path.display()));
        let included: Vec<PathBuf> = self.included.iter().map(resolve).collect::<Result<_>>()?;
        let public = PublicCode::around(locator.roots());
        let on_disk = files.iter().filter_map(|file| file.disk_path.as_deref());
        let in_question: Vec<&Path> = on_disk.filter(|path| !public.holds(path)).collect();
        let given: Vec<PathBuf> =
            locator.given_roots().iter().filter(|root| !self.foreign_dirs.contains(root)).cloned().collect();
        let project = ProjectFolders::find(given, locator.working_dir(), &in_question, outputs);

        for file in files.iter_mut() {
            let Some(path) = file.disk_path.as_deref() else { continue };
            file.path_in_checkout = project.path_in_checkout(path);
            file.privacy = if included.iter().any(|named| named == path) {
                None
            } else if !looks_like_source(path, &self.extensions) || !path.is_file() {
                Some(Privacy::NotSource)
            } else if public.holds(path) || included.iter().any(|folder| path.starts_with(folder)) {
                None
            } else {
                project.privacy(path)
            };
        }
        shown_name::hide_home_folders(files, &project.tops());
        Ok(())
    }
}

impl Privacy {
    /// The flag that publishes such a file all the same.
    pub fn remedy(&self) -> &'static str {
        if *self == Self::NotSource { "--source-extension" } else { "--include-source" }
    }
}

impl fmt::Display for Privacy {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::NotSource => "it does not look like source code",
            Self::Ignored => "version control ignores it",
            Self::Generated => "it lies in a folder that a build generates",
            Self::Outside => "it lies outside the project",
            Self::Unchecked(_) => "version control could not say whether it is ignored",
        })
    }
}
