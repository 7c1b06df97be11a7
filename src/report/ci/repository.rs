//! CI services look an annotation's file up from the top of the repository, whatever the source directory is.

use std::path::{Path, PathBuf};

use crate::sources::{SourceFile, git_checkout_of, name_within};
use crate::support::redact::below_home;

/// Where the services check out, for a checkout that was unpacked from an archive.
const WORKSPACE_VARIABLES: [&str; 2] = ["GITHUB_WORKSPACE", "CI_PROJECT_DIR"];

#[derive(Clone)]
pub struct AnnotationPlace {
    /// From the top of the repository, if it lies there.
    pub path: String,
    /// The line and the column are 0 where they are not known.
    pub line: u32,
    pub column: u32,
    pub file: SourceFile,
}

pub struct Repository {
    /// The tops of checkouts. The working directory's comes first, since it may have the sources' own as a submodule.
    tops: Vec<PathBuf>,
    source_dir: Option<PathBuf>,
}

impl Repository {
    pub fn around(source_dirs: &[PathBuf]) -> Self {
        let top_of = |folder: &PathBuf| git_checkout_of(folder).map(Path::to_owned);
        let here = dunce::canonicalize(".").ok();
        let workspaces = WORKSPACE_VARIABLES.iter().filter_map(std::env::var_os).flat_map(dunce::canonicalize);
        let tops = here.iter().chain(source_dirs).filter_map(top_of).chain(workspaces).collect();
        Self { tops, source_dir: source_dirs.first().cloned() }
    }

    pub fn place(&self, file: &SourceFile, line: u32, column: u32) -> AnnotationPlace {
        // A file that was deleted has only its name.
        let on_disk = file.disk_path.clone().or_else(|| Some(self.source_dir.as_ref()?.join(&file.name)));
        let within = on_disk.as_ref().and_then(|path| self.tops.iter().find_map(|top| name_within(top, path)));
        let path = within.unwrap_or_else(|| outside_name(file).to_owned());
        AnnotationPlace { path, line, column, file: file.clone() }
    }
}

fn outside_name(file: &SourceFile) -> &str {
    if below_home(&file.name).is_some() { file.published_name() } else { &file.name }
}
