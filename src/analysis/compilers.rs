//! What made each function: which compiler with which settings, and whether a program wrote its source.

use std::sync::OnceLock;

use itertools::Itertools;

use super::Evidence;
use super::code::Code;
use super::generated::is_generated;
use super::reasons::{Compiler, Platform, Processor, System};
use super::settings::Settings;
use crate::index::Index;
use crate::model::{Detail, FunctionId, Location, NOTE_PREFIX, RemarkId, Stage};
use crate::program::{Architecture, SourceLanguage};
use crate::sources::Language;

const GPU_EXTENSIONS: [&str; 6] = [".cl", ".clcpp", ".cu", ".cuh", ".hip", ".metal"];

pub struct Compilers {
    /// By function.
    recorded: Vec<FactsFromRemarks>,
    /// By body: the settings that its debug info states, read when first asked for.
    producers: Vec<OnceLock<Settings>>,
    /// By file.
    pub is_generated: Vec<bool>,
    /// By file: whether it is part of a crate that is known not to forbid `unsafe` code.
    pub allows_unsafe: Vec<bool>,
    /// By unit.
    settings: Vec<Settings>,
}

/// What a function's remarks give away.
#[derive(Clone, Copy, Default)]
struct FactsFromRemarks {
    is_from_gcc: bool,
    is_from_linker: bool,
    is_kernel: bool,
    /// One of its compile-time remarks, which tells its units.
    remark: Option<RemarkId>,
}

/// What advice has to fit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Toolchain {
    pub compiler: Compiler,
    pub language: Language,
    pub settings: Settings,
    pub is_for_gpu: bool,
}

impl Toolchain {
    pub fn is_rust(self) -> bool {
        self.compiler == Compiler::Rustc
    }

    pub fn is_x86_without_avx2(self) -> bool {
        self.settings.platform.processor == Some(Processor::X86) && !self.settings.has_avx2
    }

    /// Whether it is a GCC that vectorizes only from level 3 on, at a level below that.
    pub fn leaves_vectorizer_out(self) -> bool {
        let Settings { level, platform, has_cost_model, .. } = self.settings;
        self.compiler == Compiler::Gcc && platform.is_before(12) && level == Some('2') && !has_cost_model
    }
}

impl Compilers {
    pub fn of(Evidence { index, code, sources, commands, .. }: &Evidence) -> Self {
        let is_gcc: Vec<bool> =
            index.types().iter().map(|ty| ty.states_stack || ty.name.starts_with(NOTE_PREFIX)).collect();
        let of_gcc = index.remarks().iter().filter(|remark| is_gcc[remark.ty.index()]);
        let gcc_units: foldhash::HashSet<_> = of_gcc.map(|remark| remark.units).collect();
        let mut recorded = vec![FactsFromRemarks::default(); index.functions().all().len()];
        for (remark, id) in index.remarks().iter().zip(index.remark_ids()) {
            let function = &mut recorded[remark.function.index()];
            function.remark = function.remark.or((remark.provenance.stage != Stage::Link).then_some(id));
            function.is_from_gcc |= gcc_units.contains(&remark.units);
            function.is_from_linker |= remark.provenance.stage == Stage::Link;
            function.is_kernel |= index.types()[remark.ty.index()].detail == Detail::GpuKernel;
        }
        Self {
            producers: code.bodies().map(|_| OnceLock::new()).collect(),
            is_generated: index.files().iter().zip(sources).map(|(file, text)| is_generated(file, text)).collect(),
            allows_unsafe: index.files().iter().map(|file| commands.allow_unsafe_in(file)).collect(),
            settings: commands.settings.clone(),
            recorded,
        }
    }

    /// `location` is a place in the function's code.
    pub fn toolchain(&self, index: &Index, code: &Code, function: FunctionId, location: Location) -> Toolchain {
        let (body, recorded) = (code.bodies_of(function).next(), self.recorded[function.index()]);
        let producer = body
            .map(|body| *self.producers[body.id as usize].get_or_init(|| Settings::of_producer(body.producer())))
            .unwrap_or_default();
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
            _ if recorded.is_from_gcc || body.is_some_and(|body| body.is_from_gcc()) => Compiler::Gcc,
            Language::Rust => Compiler::Rustc,
            Language::C | Language::Cpp => Compiler::Clang,
            Language::Fortran => Compiler::Flang,
            _ => Compiler::Other,
        };
        // A CUDA or HIP file also holds the host's code, and only that can be read as machine code.
        let is_in_gpu_file = || {
            let names = [&home.name, &index[location.file].name];
            body.is_none() && names.iter().any(|name| GPU_EXTENSIONS.iter().any(|end| name.ends_with(end)))
        };
        // A function of a header can be in units with different flags, and then none of them says what it has.
        let of_units = recorded.remark.and_then(|remark| {
            let units = index.units_of(remark).into_iter();
            units.filter_map(|unit| self.settings.get(unit.index()).filter(|it| it.are_known)).all_equal_value().ok()
        });
        let mut settings = Some(&producer).filter(|it| it.are_known).or(of_units).copied().unwrap_or_default();
        settings.has_lto |= producer.has_lto || recorded.is_from_linker;
        let is_for_gpu = recorded.is_kernel || is_in_gpu_file();
        let processor = match body.and_then(|body| body.architecture()) {
            _ if is_for_gpu => Some(Processor::Other),
            Some(Architecture::X86_64) => Some(Processor::X86),
            Some(Architecture::Aarch64) => Some(Processor::Aarch64),
            None => None,
        };
        let system = body.filter(|body| body.is_for_apple()).map(|_| System::Apple);
        let of_command = of_units.map(|settings| settings.platform).unwrap_or_default();
        settings.platform = Platform { version: producer.platform.version, processor, system }.or(of_command);
        // Other processors have `-march` too.
        settings.has_avx2 &= settings.platform.may_be_x86();
        Toolchain { compiler, language, settings, is_for_gpu }
    }
}
