//! Which flags a compiler takes, by its version and its target. No advice, trial or measurement names any other.

use super::{Circumstance, Compiler};

/// What is not known rules nothing out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Platform {
    /// The compiler's major version. Apple's clang counts in its own way, and has none.
    pub version: Option<u32>,
    pub processor: Option<Processor>,
    pub system: Option<System>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Processor {
    X86,
    Aarch64,
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum System {
    /// With glibc.
    Linux,
    Apple,
    Other,
}

/// flang has only a part of clang's `-f` flags. Each is a flag's start, with the first version that was seen to take it.
const FLANG_FLAGS: &[(&str, u32)] = &[
    ("-flto", 0),
    ("-fuse-ld", 0),
    ("-ffp-contract", 0),
    ("-ffast-math", 0),
    ("-fassociative-math", 0),
    ("-freciprocal-math", 0),
    ("-fno-signed-zeros", 0),
    ("-fno-honor-nans", 0),
    ("-fveclib=libmvec", 22),
    ("-fprofile-", 22),
];

impl Platform {
    /// From a name such as `aarch64-linux-gnu` or `arm64-apple-macos14`.
    pub fn of_triple(triple: &str) -> Self {
        let processor = match triple.split('-').next().unwrap_or_default() {
            "x86_64" | "x86_64h" | "amd64" | "i386" | "i486" | "i586" | "i686" => Processor::X86,
            "aarch64" | "arm64" | "arm64e" => Processor::Aarch64,
            _ => Processor::Other,
        };
        let system = match triple {
            _ if triple.contains("-apple") => System::Apple,
            _ if triple.contains("-linux") && !triple.contains("-musl") && !triple.contains("-android") => {
                System::Linux
            }
            _ => System::Other,
        };
        Self { version: None, processor: Some(processor), system: Some(system) }
    }

    /// Fills in what is not known from `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            version: self.version.or(other.version),
            processor: self.processor.or(other.processor),
            system: self.system.or(other.system),
        }
    }

    pub fn may_be_x86(self) -> bool {
        self.processor.is_none_or(|it| it == Processor::X86)
    }

    pub fn is_before(self, version: u32) -> bool {
        self.version.is_some_and(|own| own < version)
    }

    /// False for any circumstance that is not about the platform.
    pub fn has(self, circumstance: Circumstance) -> bool {
        match circumstance {
            Circumstance::X86 => self.may_be_x86(),
            Circumstance::Glibc => self.may_have_glibc() && self.processor != Some(Processor::Other),
            _ => false,
        }
    }

    fn may_have_glibc(self) -> bool {
        self.system.is_none_or(|it| it == System::Linux)
    }

    /// Whether the flag is accepted, and gives code that can be linked.
    pub fn takes(self, compiler: Compiler, flag: &str) -> bool {
        let is_listed = |(start, since): &(&str, u32)| flag.starts_with(start) && !self.is_before(*since);
        if compiler == Compiler::Flang && flag.starts_with("-f") && !FLANG_FLAGS.iter().any(is_listed) {
            return false;
        }
        let is_x86 = self.may_be_x86();
        match flag {
            "-fveclib=libmvec" => {
                // Before 21, LLVM calls x86's symbols on AArch64 too.
                let has_symbols = is_x86 || self.processor == Some(Processor::Aarch64) && self.version >= Some(21);
                has_symbols && self.may_have_glibc()
            }
            "-fveclib=Darwin_libsystem_m" => self.system == Some(System::Apple),
            "-fcx-limited-range" if compiler == Compiler::Clang => {
                !self.is_before(18) && (self.version.is_some() || self.system != Some(System::Apple))
            }
            _ if flag.contains("=x86-64-v") && compiler == Compiler::Gcc => is_x86 && !self.is_before(11),
            _ if flag.contains("=x86-64-v") => is_x86 && !self.is_before(12),
            _ if flag.starts_with("-Ctarget-feature=+sse") => is_x86,
            _ => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flag_needs_its_version_its_processor_and_its_system() {
        let takes = |compiler, version, triple: &str, flag: &str| {
            Platform { version: Some(version), ..Platform::of_triple(triple) }.takes(compiler, flag)
        };
        let libmvec = |(version, triple)| takes(Compiler::Clang, version, triple, "-fveclib=libmvec");
        assert_eq!([(13, "x86_64-pc-linux-gnu"), (22, "aarch64-linux-gnu")].map(libmvec), [true; 2]);
        assert_eq!(
            [(19, "aarch64-linux-gnu"), (22, "arm64-apple-macos"), (22, "x86_64-linux-musl")].map(libmvec),
            [false; 3]
        );
        assert!(!takes(Compiler::Gcc, 15, "riscv64-linux-gnu", "-march=x86-64-v3"));
        assert!(!takes(Compiler::Clang, 16, "x86_64-linux-gnu", "-fcx-limited-range"));
        assert!(!takes(Compiler::Flang, 22, "x86_64-linux-gnu", "-fno-math-errno"));
    }
}
