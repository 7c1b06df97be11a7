//! Tells source code from keys, settings and other files by its name.

use std::ffi::OsStr;
use std::path::Path;

use crate::sources::path::SOURCE_EXTENSIONS;

/// Rarer spellings, and the inputs of generators that leave `#line` directives in their output.
const MORE_EXTENSIONS: &[&str] = &[
    "i", "ii", "hp", "txx", "icc", "ccm", "cxxm", "c++m", "mpp", "cuf", "sycl", "glsl", "asm", "f18", "f23", "fpp",
    "ftn", "adb", "ads", "nim", "odin", "c3", "vala", "yy", "ypp", "yxx", "lpp", "lxx", "lex", "re", "rl", "gperf",
    "td", "pyx", "pxd", "pxi",
];

/// Where headers without an extension live. A project's own copy of Eigen has no `include` folder.
const HEADER_FOLDERS: &[&str] = &["include", "eigen"];

/// `path` has its links resolved. `added` are the extensions that the command line allows; an empty one
/// stands for files without an extension.
pub fn looks_like_source(path: &Path, added: &[String]) -> bool {
    let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
    if path.file_name().is_none_or(is_hidden) || path.iter().any(|part| part.eq_ignore_ascii_case(".git")) {
        return false;
    }
    let extension = path.extension().unwrap_or_default();
    let built_in = SOURCE_EXTENSIONS.iter().chain(MORE_EXTENSIONS).copied();
    let mut allowed = built_in.chain(added.iter().map(|extension| extension.trim_start_matches('.')));
    if allowed.any(|known| extension.eq_ignore_ascii_case(known)) {
        return true;
    }
    let mut folders = path.iter().rev().skip(1).take_while(|folder| !is_hidden(folder));
    extension.is_empty() && folders.any(|folder| HEADER_FOLDERS.iter().any(|known| folder.eq_ignore_ascii_case(known)))
}

/// Whether `path` is a source that a compiler is run on, and no header.
pub fn is_compiled_alone(path: &Path) -> bool {
    const INCLUDED: &[&str] = &["h", "hh", "hpp", "hxx", "h++", "tcc", "tpp", "ipp", "inl", "inc", "def", "cuh"];
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    SOURCE_EXTENSIONS.contains(&&*extension) && !INCLUDED.contains(&&*extension)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sources_are_told_from_all_else() {
        for path in [
            "/p/ops.inc",
            "/p/ops.def",
            "/p/parse.y",
            "/p/a.ipp",
            "/p/a.cu",
            "/p/A.F90",
            "/usr/include/c++/12/vector",
            "/p/third_party/unsupported/Eigen/FFT",
            "/h/.cargo/registry/src/x/a-1.0.0/src/lib.rs",
            "/h/.conan2/p/include/header",
        ] {
            assert!(looks_like_source(Path::new(path), &[]), "{path}");
        }
        for path in [
            "/p/config/prod.env",
            "/p/keys/id_rsa",
            "/p/include/key.pem",
            "/p/include/.env",
            "/p/include",
            "/home/include/.ssh/id_rsa",
            "/p/.hidden.c",
            "/p/.git/a.c",
        ] {
            assert!(!looks_like_source(Path::new(path), &[]), "{path}");
        }
    }
}
