//! Paths of this machine, in the one form that can be compared and in the one that is shown.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

/// How the name of a temporary folder starts that stands for `/` in a compile of ours.
pub const MIRROR_PREFIX: &str = "optlens-mirror-";

/// `text` with each path in a mirror turned back into the user's own.
pub fn outside_mirror(text: &str) -> Cow<'_, str> {
    static ROOT: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let start = dunce::canonicalize(std::env::temp_dir()).ok()?.join(MIRROR_PREFIX);
        Regex::new(&format!(r"{}\w+", regex::escape(start.to_str()?))).ok()
    });
    match text.contains(MIRROR_PREFIX).then(|| ROOT.as_ref()).flatten() {
        Some(root) => root.replace_all(text, ""),
        None => text.into(),
    }
}

/// Absolute, with the links in its folder resolved. The file itself need not exist.
pub fn real_path(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let resolved = || Some(dunce::canonicalize(path.parent()?).ok()?.join(path.file_name()?));
    resolved().or_else(|| dunce::canonicalize(&path).ok()).unwrap_or(path)
}

/// Relative to the working directory, if it lies there.
pub fn short_path(path: &Path) -> &Path {
    dunce::canonicalize(".").ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path)
}
