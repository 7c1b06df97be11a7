//! What made each function: which compiler with which settings, and whether a program wrote its source.

use std::sync::OnceLock;

use super::Evidence;
use super::code::Code;
use super::generated::is_generated;
use super::reasons::Compiler;
use crate::index::Index;
use crate::model::{Detail, FunctionId, Location, NOTE_PREFIX, Stage};
use crate::program::{Architecture, SourceLanguage};
use crate::sources::Language;

const GPU_EXTENSIONS: [&str; 6] = [".cl", ".clcpp", ".cu", ".cuh", ".hip", ".metal"];

pub struct Compilers {
    /// By function.
    recorded: Vec<Recorded>,
    /// By function, read when first asked for.
    producers: Vec<OnceLock<Producer>>,
    /// By file.
    pub is_generated: Vec<bool>,
}

/// What a function's remarks give away.
#[derive(Clone, Copy, Default)]
struct Recorded {
    is_from_gcc: bool,
    is_from_linker: bool,
    is_kernel: bool,
}

/// What the compiler wrote about itself in the debug info. GCC adds its flags, and clang does on request.
#[derive(Clone, Copy)]
struct Producer {
    is_gcc: bool,
    level: Option<char>,
    is_vectorizer_off: bool,
    has_lto: bool,
}

/// What advice has to fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Toolchain {
    pub compiler: Compiler,
    pub language: Language,
    /// As in `-O2`, where the compiler wrote its flags down.
    pub level: Option<char>,
    pub is_vectorizer_off: bool,
    pub has_lto: bool,
    pub is_for_gpu: bool,
    /// Known only from machine code.
    pub architecture: Option<Architecture>,
}

impl Producer {
    fn parse(text: &str) -> Self {
        let flags = || text.split(' ').rev();
        let level = flags().find_map(|flag| flag.strip_prefix("-O")).map(|level| match level {
            "fast" => '3',
            _ => level.chars().next().unwrap_or('1'),
        });
        let switch =
            flags().find(|flag| flag.starts_with("-f") && flag.ends_with("-vectorize") && !flag.contains("slp"));
        Self {
            is_gcc: text.starts_with("GNU "),
            level,
            is_vectorizer_off: switch.is_some_and(|flag| flag.starts_with("-fno-")),
            has_lto: text.starts_with("GNU GIMPLE")
                || flags().any(|flag| flag == "-flto" || flag.starts_with("-flto=")),
        }
    }
}

impl Compilers {
    pub fn of(Evidence { index, sources, .. }: &Evidence) -> Self {
        let is_gcc: Vec<bool> =
            index.types().iter().map(|ty| ty.states_stack || ty.name.starts_with(NOTE_PREFIX)).collect();
        let of_gcc = index.remarks().iter().filter(|remark| is_gcc[remark.ty.index()]);
        let gcc_units: foldhash::HashSet<_> = of_gcc.map(|remark| remark.units).collect();
        let mut recorded = vec![Recorded::default(); index.functions().all().len()];
        for remark in index.remarks() {
            let function = &mut recorded[remark.function.index()];
            function.is_from_gcc |= gcc_units.contains(&remark.units);
            function.is_from_linker |= remark.provenance.stage == Stage::Link;
            function.is_kernel |= index.types()[remark.ty.index()].detail == Detail::GpuKernel;
        }
        Self {
            producers: recorded.iter().map(|_| OnceLock::new()).collect(),
            is_generated: index.files().iter().zip(sources).map(|(file, text)| is_generated(file, text)).collect(),
            recorded,
        }
    }

    /// `location` is a place in the function's code.
    pub fn toolchain(&self, index: &Index, code: &Code, function: FunctionId, location: Location) -> Toolchain {
        let (body, recorded) = (code.bodies_of(function).next(), self.recorded[function.index()]);
        let producer =
            self.producers[function.index()].get_or_init(|| Producer::parse(body.map_or("", |body| body.producer())));
        let home = &index[index[function].definition.file];
        let is_mangled = || index.symbol(function).starts_with("_Z") || index.symbol(function).contains('(');
        let language = match (index[location.file].language, body.and_then(|body| body.language())) {
            // A header serves both languages.
            (Language::C, Some(SourceLanguage::Cpp)) => Language::Cpp,
            (Language::C, None) if is_mangled() => Language::Cpp,
            (Language::Other, _) => home.language,
            (language, _) => language,
        };
        let compiler = match language {
            _ if producer.is_gcc || recorded.is_from_gcc => Compiler::Gcc,
            Language::Rust => Compiler::Rustc,
            Language::C | Language::Cpp => Compiler::Clang,
            _ => Compiler::Other,
        };
        // A CUDA or HIP file also holds the host's code, and only that can be read as machine code.
        let is_in_gpu_file = || {
            let names = [&home.name, &index[location.file].name];
            body.is_none() && names.iter().any(|name| GPU_EXTENSIONS.iter().any(|end| name.ends_with(end)))
        };
        Toolchain {
            compiler,
            language,
            level: producer.level,
            is_vectorizer_off: producer.is_vectorizer_off,
            has_lto: producer.has_lto || recorded.is_from_linker,
            is_for_gpu: recorded.is_kernel || is_in_gpu_file(),
            architecture: body.and_then(|body| body.architecture()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_flag_counts() {
        let producer = Producer::parse("GNU C17 12.2.0 -O2 -Ofast -fno-tree-vectorize -ftree-vectorize -flto=auto");
        assert_eq!((producer.level, producer.is_vectorizer_off, producer.has_lto), (Some('3'), false, true));
        assert_eq!(Producer::parse("Debian clang version 22").level, None);
    }
}
