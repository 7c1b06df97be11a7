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
    /// Whether the build or a baseline lists the file as the system's. `roots` are the source directories.
    pub fn holds(&self, file: &SourceFile, roots: &[PathBuf]) -> bool {
        self.names.contains(&file.name) || folders_beside_project(file, roots).any(|it| self.folders.contains(it))
    }
}

/// Whether a folder above the file is laid out as a standard library's. The project may itself be a C library, so its
/// own files never count.
pub fn lies_among_standard_headers(file: &SourceFile, roots: &[PathBuf]) -> bool {
    let has_pair = |folder: &Path| STANDARD_HEADERS.iter().any(|pair| pair.iter().all(|it| folder.join(it).is_file()));
    !file.in_source_dir && folders_beside_project(file, roots).any(has_pair)
}

/// The folders above the file that hold no source directory, since a project may lie among the system's headers.
fn folders_beside_project<'a>(file: &'a SourceFile, roots: &[PathBuf]) -> impl Iterator<Item = &'a Path> {
    let folders = file.disk_path.iter().flat_map(|path| path.ancestors().skip(1));
    folders.take_while(move |folder| !roots.iter().any(|root| root.starts_with(folder)))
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
