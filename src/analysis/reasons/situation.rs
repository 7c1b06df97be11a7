//! What advice is chosen by, besides its reason.

use serde::Deserialize;

use super::{Compiler, ObstacleKind, Platform};
use crate::sources::Language;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Circumstance {
    /// The build is known to use `-O3`.
    Level3,
    Level2,
    /// GCC before 12 vectorizes nothing below level 3, unless a flag asks.
    VectorizerUnasked,
    Lto,
    /// A flag of the unit switches the vectorizer off.
    VectorizerOff,
    Gpu,
    /// The code is not known to be for another processor.
    X86,
    /// The code is not known to be for a system or processor that lacks glibc's vector functions.
    Glibc,
    /// The finding stands in a library or in generated code.
    OthersCode,
    /// The callee stands in a library or in generated code, or is the runtime's.
    OthersCallee,
    /// The finding came to its line from a function that was inlined there, such as `std::accumulate`.
    InLibrary,
    /// The finding is about a loop, and not about one call or check.
    Loop,
    /// A pragma asks for vector code.
    Requested,
    /// The loop is no plain `for`, or has a pragma of OpenMP's already.
    UnfitForOpenmp,
    /// The build is known to be for a processor with AVX2.
    Avx2,
    /// The callee's body is not in the caller's unit.
    CalleeElsewhere,
    LargeCallee,
    /// The crate is known not to forbid `unsafe` code.
    UnsafeAllowed,
    /// The check is outside any loop, or only in a remainder.
    SeldomRun,
    /// The load does not happen in every iteration.
    Conditional,
    /// The loop that spills makes no call that returns.
    CallFree,
    /// The project's function that the finding is written in was inlined into another.
    Inlined,
    /// The checked index, or the length, is loaded in each iteration, so no test before the loop can cover it.
    IrregularIndex,
    /// The check is in a loop over Rust's `chunks`.
    InChunks,
    /// The advice is for this kind of obstacle, among those of its reason.
    #[serde(untagged)]
    Obstacle(ObstacleKind),
}

pub struct Situation<Holds: Fn(Circumstance) -> bool> {
    pub compiler: Compiler,
    pub language: Language,
    pub platform: Platform,
    /// Asked only about what a condition names, since some answers take a search.
    pub holds: Holds,
}

/// A language with the compiler for it. Under `Any`, advice may name no flag and no syntax.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Audience {
    #[default]
    Any,
    /// C or C++, with either compiler.
    C,
    #[serde(rename = "c++")]
    Cpp,
    /// C or C++.
    Clang,
    /// C or C++.
    Gcc,
    Rust,
    Fortran,
    Gfortran,
    Flang,
    /// GCC in any language.
    Gnu,
    /// C, C++ or Fortran.
    #[serde(rename = "c-or-fortran")]
    COrFortran,
}

impl Audience {
    pub fn includes(self, compiler: Compiler, language: Language) -> bool {
        let is_c_family = matches!(language, Language::C | Language::Cpp);
        match self {
            Self::Any => true,
            Self::C => is_c_family,
            Self::Cpp => language == Language::Cpp,
            Self::Clang => is_c_family && compiler == Compiler::Clang,
            Self::Gcc => is_c_family && compiler == Compiler::Gcc,
            Self::Rust => language == Language::Rust,
            Self::Fortran => language == Language::Fortran,
            Self::Gfortran => language == Language::Fortran && compiler == Compiler::Gcc,
            Self::Flang => compiler == Compiler::Flang,
            Self::Gnu => compiler == Compiler::Gcc,
            Self::COrFortran => is_c_family || matches!(compiler, Compiler::Gcc | Compiler::Flang),
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Any => "Any language",
            Self::C => "C and C++",
            Self::Cpp => "C++",
            Self::Clang => "clang",
            Self::Gcc | Self::Gnu => "GCC",
            Self::Rust => "Rust",
            Self::Fortran => "Fortran",
            Self::Gfortran => "gfortran",
            Self::Flang => "flang",
            Self::COrFortran => "C, C++ and Fortran",
        }
    }
}

impl<Holds: Fn(Circumstance) -> bool> Situation<Holds> {
    pub(super) fn fits(&self, audience: Audience, when: &[Circumstance], unless: &[Circumstance]) -> bool {
        audience.includes(self.compiler, self.language)
            && when.iter().all(|&circumstance| (self.holds)(circumstance))
            && !unless.iter().any(|&circumstance| (self.holds)(circumstance))
    }

    pub(super) fn takes(&self, flags: &[String]) -> bool {
        flags.iter().all(|flag| self.platform.takes(self.compiler, flag))
    }
}
