//! Code that anyone can download: a toolchain's or the system's headers, and packages from a public registry.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use foldhash::HashSet;
use regex::RegexSet;

use crate::sources::locked_packages;
use crate::sources::path::normalize_path;

/// Narrower than `Owner::System`, which also takes in `/opt` and any `SDKs`: vendors put private kits there.
const PUBLIC_FOLDER_PATTERNS: &[&str] = &[
    // The system's own, and a cross compiler's from its packages.
    r"^/usr/(local/)?include/",
    r"^/usr/(lib\w*/[^/]+|[^/]+-[^/]+-[^/]+)/(.+/)?include/",
    r"^/(opt/homebrew|usr/local|home/linuxbrew/\.linuxbrew)/Cellar/",
    r"^/(usr/local/cuda|opt/cuda|opt/rocm)[^/]*/",
    r"^/nix/store/\w+-glibc-[^/]+/include/",
    // A toolchain in a prefix of its own, known by its layout.
    r"/include/(.+/)?c\+\+/(v1|[\d.]+)/",
    r"/lib\w*/(gcc|gcc-cross)/[^/]+/[^/]+/include(-fixed)?/",
    r"/lib\w*/clang/[\d.]+/include/",
    r"/[^/]+-[^/]+-[^/]+/(sysroot|libc)/usr/include/",
    r"/SDKs/[^/]+\.sdk/(usr/include|System/Library/Frameworks)/",
    r"(?i)/(VC/Tools/MSVC/[^/]+|Windows Kits/[^/]+)/include/",
    r"/lib/rustlib/src/rust/library/",
    // Cargo names a registry's folder after its host. A private registry's has another name.
    r"/registry/src/(\w+\.crates\.io|github\.com-1ecc6299db9ec823)(-[0-9a-f]{16})?/",
];

pub struct PublicCode {
    /// The packages that `Cargo.lock` has from the public registry, also where they are vendored or mirrored.
    packages: HashSet<PathBuf>,
}

impl PublicCode {
    pub fn around(source_dirs: &[PathBuf]) -> Self {
        let public = locked_packages(source_dirs).into_iter().filter(|package| package.is_public);
        // `Cargo.lock` comes with a checkout, and must not make public what Cargo did not unpack.
        let is_unpacked =
            |folder: &PathBuf| [".cargo-ok", ".cargo-checksum.json"].iter().any(|mark| folder.join(mark).exists());
        let folders = public.filter_map(|package| dunce::canonicalize(package.folder?).ok());
        Self { packages: folders.filter(is_unpacked).collect() }
    }

    /// `path` has its links resolved.
    pub fn holds(&self, path: &Path) -> bool {
        static PATTERNS: LazyLock<RegexSet> =
            LazyLock::new(|| RegexSet::new(PUBLIC_FOLDER_PATTERNS).expect("valid patterns"));
        PATTERNS.is_match(&normalize_path(path)) || path.ancestors().any(|folder| self.packages.contains(folder))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn toolchains_are_public_and_vendors_kits_are_not() {
        let is_public = |path: &str| PublicCode::around(&[]).holds(Path::new(path));
        for path in [
            "/usr/include/c++/12/vector",
            "/usr/lib/gcc/x86_64-linux-gnu/12/include/immintrin.h",
            "/usr/lib/llvm-22/include/c++/v1/vector",
            "/usr/aarch64-linux-gnu/include/stdlib.h",
            "/opt/rh/gcc-toolset-14/root/usr/include/c++/14/vector",
            "/home/me/env/lib/gcc/x86_64-conda-linux-gnu/15.2.0/include/c++/vector",
            "/home/me/env/x86_64-conda-linux-gnu/sysroot/usr/include/stdlib.h",
            "/home/me/llvm/lib/clang/22/include/xmmintrin.h",
            "/Library/Developer/CommandLineTools/SDKs/MacOSX15.sdk/usr/include/math.h",
            "/home/me/.rustup/toolchains/stable/lib/rustlib/src/rust/library/core/src/lib.rs",
        ] {
            assert!(is_public(path), "{path}");
        }
        for path in [
            "/opt/acme/include/acme.h",
            "/usr/local/acme/include/acme.h",
            "/usr/local/src/app/secrets.h",
            "/usr/src/my-new-app/include/secrets.h",
            "/home/me/SDKs/acme/acme.h",
            "/home/me/acme/include/c++/acme.h",
            "/home/me/.conan2/p/acme/p/include/acme.h",
            "/home/me/.cargo/git/checkouts/acme-1f/2e/src/lib.rs",
            "/home/me/.cargo/registry/src/crates.acme.example-0123456789abcdef/acme-1.0.0/src/lib.rs",
        ] {
            assert!(!is_public(path), "{path}");
        }
    }
}
