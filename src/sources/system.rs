//! Which files are a toolchain's or the system's, wherever it is installed.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::SourceFile;

/// A folder that has both headers of a pair is the top of libstdc++, of libc++, of a C library or of a compiler's own.
const STANDARD_HEADERS: [[&str; 2]; 4] =
    [["vector", "bits/stl_vector.h"], ["vector", "__config"], ["stdio.h", "stdlib.h"], ["stddef.h", "stdarg.h"]];

#[derive(Debug, Clone, Default)]
pub struct SystemCode {
    /// Where the build's compilers said that they look for headers by themselves.
    pub folders: BTreeSet<PathBuf>,
    /// The files that a baseline was saved with as such. Its toolchain may be gone by now.
    pub names: BTreeSet<String>,
}

impl SystemCode {
    /// `roots` are the source directories. A project may lie among the system's headers, and may itself be a C library.
    pub fn holds(&self, file: &SourceFile, roots: &[PathBuf]) -> bool {
        let is_top = |folder: &Path| {
            let has_pair = |pair: &[&str; 2]| pair.iter().all(|name| folder.join(name).is_file());
            self.folders.contains(folder) || !file.in_source_dir && STANDARD_HEADERS.iter().any(has_pair)
        };
        let folders = file.disk_path.iter().flat_map(|path| path.ancestors().skip(1));
        let mut beside_project = folders.take_while(|folder| !roots.iter().any(|root| root.starts_with(folder)));
        self.names.contains(&file.name) || beside_project.any(is_top)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compilers_folder_counts_even_inside_the_project_unless_the_project_is_inside_it() {
        let system = SystemCode { folders: ["/p/env/include".into()].into(), ..SystemCode::default() };
        let holds = |path: &str, root: &str| {
            system.holds(&SourceFile { disk_path: Some(path.into()), ..SourceFile::default() }, &[root.into()])
        };
        assert!(holds("/p/env/include/c++/vector", "/p"));
        assert!(!holds("/p/src/a.h", "/p") && !holds("/p/env/include/mine/a.h", "/p/env/include/mine"));
    }
}
