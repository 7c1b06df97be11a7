//! What a unit's flags allow the compiler. Of two flags that undo each other, the last counts.

use std::path::PathBuf;

use super::reasons::Platform;
use crate::sources::{SourceFile, last_part};

/// x86 processors without AVX2, as `-march` and `target-cpu` name them.
const OLD_PROCESSORS: &str = "x86-64 x86-64-v2 generic i386 i486 i586 i686 pentium4 prescott nocona core2 penryn nehalem \
    corei7 corei7-avx core-avx-i westmere sandybridge ivybridge atom bonnell slm silvermont goldmont goldmont-plus \
    tremont k8 k8-sse3 opteron athlon64 amdfam10 barcelona btver1 btver2 bdver1 bdver2 bdver3";
/// The compiler is a command's first word, or its second after a launcher such as `ccache`.
const PROGRAM_WORDS: usize = 2;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Settings {
    /// Whether any flags were seen. Without that, the other fields say nothing.
    pub are_known: bool,
    pub platform: Platform,
    /// As in `-O2`.
    pub level: Option<char>,
    pub is_vectorizer_off: bool,
    /// GCC's flags ask for more than its cheapest cost model.
    pub has_cost_model: bool,
    pub has_lto: bool,
    pub has_avx2: bool,
    pub may_reorder_floats: bool,
    pub ignores_nan: bool,
    pub ignores_signed_zeros: bool,
    pub ignores_traps: bool,
    pub forbids_unsafe: bool,
}

/// What the commands of a build tell.
#[derive(Default)]
pub struct Commands {
    /// By unit.
    pub settings: Vec<Settings>,
    /// The folder of each crate's root, and whether the crate forbids `unsafe` code.
    pub crates: Vec<(PathBuf, bool)>,
}

impl Commands {
    /// A library and a program can share a folder, so all that may hold the file must allow it.
    pub fn allow_unsafe_in(&self, file: &SourceFile) -> bool {
        let holds_file = |folder: &PathBuf| file.disk_path.as_ref().is_some_and(|path| path.starts_with(folder));
        let mut holders = self.crates.iter().filter(|(folder, _)| holds_file(folder)).peekable();
        holders.peek().is_some() && holders.all(|(_, forbids)| !forbids)
    }
}

impl Settings {
    /// `words` are a command's, or those that a compiler wrote about itself.
    pub fn of<'a>(words: impl IntoIterator<Item = &'a str>) -> Self {
        let words: Vec<&str> = words.into_iter().collect();
        let program = words.iter().take(PROGRAM_WORDS).map(|word| last_part(word)).find_map(triple_of_program);
        let mut settings = Self { platform: program.map(Platform::of_triple).unwrap_or_default(), ..Self::default() };
        let is_rustc = words.iter().any(|word| word.ends_with(".rs"));
        let last_level = words.iter().rfind(|word| word.starts_with("-O"));
        for (before, &word) in [&""].into_iter().chain(&words).zip(&words) {
            // A later level also takes back the fast math of `-Ofast`.
            if word == "-Ofast" && last_level != Some(&word) {
                continue;
            }
            settings.are_known |= word.starts_with('-');
            let bare_level = if is_rustc { "-O3" } else { "-O1" };
            settings.add(if word == "-O" { bare_level } else { word }, before);
        }
        // A named feature outranks the processor in any order, and GCC writes its default `-march` last.
        for word in words {
            match word.split_once('=').unwrap_or((word, "")) {
                ("-mno-avx2", _) => settings.has_avx2 = false,
                ("-mavx2" | "-mavx512f", _) => settings.has_avx2 = true,
                ("-Ctarget-feature" | "target-feature", features) => settings.has_avx2 |= features.contains("+avx2"),
                _ => {}
            }
        }
        settings
    }

    /// From what a compiler wrote about itself in the debug info. GCC adds its flags, and clang does on request.
    pub fn of_producer(text: &str) -> Self {
        let mut settings = Self::of(text.split(' '));
        settings.has_lto |= text.starts_with("GNU GIMPLE");
        // `GNU C17 12.2.0 -O2` or `Debian clang version 19.1.7`. rustc calls itself clang, with its own version.
        let numbered = text.split(' ').find(|word| word.starts_with(|first: char| first.is_ascii_digit()));
        let is_own_count = text.starts_with("Apple ") || text.contains("rustc");
        settings.platform.version =
            numbered.filter(|_| !is_own_count).and_then(|it| it.split('.').next()?.parse().ok());
        settings
    }

    pub fn is_at_level_2_or_more(self) -> bool {
        matches!(self.level, Some('2'..='9'))
    }

    fn add(&mut self, word: &str, before: &str) {
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        let is_on = !name.starts_with("-fno-");
        match name.replacen("-fno-", "-f", 1).as_str() {
            "-Ofast" => {
                self.level = Some('3');
                self.add("-ffast-math", "");
            }
            "-Copt-level" | "opt-level" => self.level = value.chars().next(),
            level if level.starts_with("-O") => self.level = level.chars().nth(2),
            "-fvectorize" | "-ftree-vectorize" | "-ftree-loop-vectorize" => {
                (self.is_vectorizer_off, self.has_cost_model) = (!is_on, is_on);
            }
            "-fvect-cost-model" => self.has_cost_model = value != "very-cheap",
            "-flto" => self.has_lto = is_on,
            "-Clinker-plugin-lto" => self.has_lto = value != "no",
            "--target" if !value.is_empty() => self.platform = Platform::of_triple(value),
            _ if before == "--target" || before == "-target" => self.platform = Platform::of_triple(word),
            "-march" | "-Ctarget-cpu" | "target-cpu" => {
                self.has_avx2 = !OLD_PROCESSORS.split(' ').any(|old| old == value);
            }
            "-ffast-math" => {
                self.ignores_nan = is_on;
                (self.may_reorder_floats, self.ignores_signed_zeros, self.ignores_traps) = (is_on, is_on, is_on);
            }
            "-funsafe-math-optimizations" => {
                (self.may_reorder_floats, self.ignores_signed_zeros, self.ignores_traps) = (is_on, is_on, is_on);
            }
            "-ffp-model" if matches!(value, "fast" | "aggressive") => self.add("-funsafe-math-optimizations", ""),
            "-fassociative-math" => self.may_reorder_floats = is_on,
            "-ffinite-math-only" => self.ignores_nan = is_on,
            "-fsigned-zeros" => self.ignores_signed_zeros = !is_on,
            "-ftrapping-math" => self.ignores_traps = !is_on,
            _ if word.replace('-', "_").ends_with("unsafe_code") => {
                let is_strict = |it: &str| ["-F", "-D", "--forbid", "--deny"].iter().any(|flag| it.starts_with(flag));
                self.forbids_unsafe = is_strict(word) || !word.starts_with('-') && is_strict(before);
            }
            _ => {}
        }
    }
}

/// The target in a cross compiler's name, such as `aarch64-linux-gnu-gcc-12`.
fn triple_of_program(name: &str) -> Option<&str> {
    let (triple, _) =
        ["-gcc", "-g++", "-gfortran", "-clang", "-cc", "-c++"].iter().find_map(|tool| name.rsplit_once(tool))?;
    triple.contains('-').then_some(triple).filter(|triple| !triple.starts_with('-'))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(text: &str) -> Settings {
        Settings::of(text.split(' '))
    }

    #[test]
    fn the_last_flag_counts() {
        let settings = of("GNU C17 12.2.0 -O2 -Ofast -fno-tree-vectorize -ftree-vectorize -flto=auto -fsigned-zeros");
        assert_eq!((settings.level, settings.is_vectorizer_off, settings.has_lto), (Some('3'), false, true));
        assert!(settings.may_reorder_floats && settings.ignores_traps && !settings.ignores_signed_zeros);
        assert!(!of("gcc -Ofast -O3").may_reorder_floats && of("gcc -ffast-math -Ofast -O3").may_reorder_floats);
        assert!(of("gcc -march=native").has_avx2 && !of("gcc -march=native -march=x86-64-v2").has_avx2);
        assert_eq!(of("Debian clang version 22"), Settings::default());
        assert_eq!(["gcc -O a.c", "rustc -O a.rs"].map(|line| of(line).level), [Some('1'), Some('3')]);
    }

    #[test]
    fn a_named_feature_outranks_the_processor() {
        assert!(of("GNU C17 12.2.0 -mavx2 -mtune=generic -march=x86-64 -g -O2").has_avx2);
        assert!(of("rustc -C target-feature=+avx2 -C target-cpu=x86-64 a.rs").has_avx2);
        assert!(!of("gcc -mno-avx2 -march=haswell").has_avx2);
    }

    #[test]
    fn a_target_is_named_by_a_flag_or_by_the_program() {
        let arm = Platform::of_triple("aarch64-linux-gnu");
        for line in
            ["/x/aarch64-linux-gnu-gcc-12 -c", "clang --target=aarch64-linux-gnu", "clang -target aarch64-linux-gnu"]
        {
            assert_eq!(of(line).platform, arm, "{line}");
        }
        assert_eq!(of("my-gcc -c").platform, Platform::default());
    }

    #[test]
    fn a_lint_forbids_unsafe_code_in_each_spelling() {
        let spellings =
            ["--forbid=unsafe_code", "-F unsafe-code", "-Dunsafe_code", "--warn=unsafe_code", "-A unsafe-code"];
        assert_eq!(spellings.map(|flags| of(flags).forbids_unsafe), [true, true, true, false, false]);
    }
}
