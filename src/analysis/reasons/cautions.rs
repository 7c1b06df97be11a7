//! All that a flag changes besides speed. Advice, trials and measurements take their cautions from here.

use itertools::Itertools;

const FAST_MATH: &str = "Arithmetic is reordered and assumed free of NaN and infinity, a zero may lose its sign, and \
    `errno` is not set. Linking with `-ffast-math` also turns the smallest numbers into zero in the whole program.";
const NEEDS_AVX2: &str = "The program then needs a processor with AVX2, from about 2015 on.";
const NEEDS_AVX512: &str = "The program then needs a processor with AVX-512.";
const NEEDS_SSE4: &str = "The program then needs a processor with SSE4.2.";
const NEEDS_THIS_ONE: &str = "The program then needs a processor like this machine's.";
const FUSES: &str = "The flag also fuses multiplications and additions, which changes their rounding.";
const NO_FUSING: &str = "-ffp-contract=off";

/// A flag can have several rows.
const CAUTIONS: &[(&str, &str)] = &[
    ("-march=x86-64-v2", NEEDS_SSE4),
    ("-march=x86-64-v3", NEEDS_AVX2),
    ("-march=x86-64-v3", FUSES),
    ("-march=x86-64-v4", NEEDS_AVX512),
    ("-march=x86-64-v4", FUSES),
    ("-mcpu=native", NEEDS_THIS_ONE),
    ("-Ctarget-cpu=x86-64-v2", NEEDS_SSE4),
    ("-Ctarget-cpu=x86-64-v3", NEEDS_AVX2),
    ("-Ctarget-cpu=x86-64-v4", NEEDS_AVX512),
    ("-Ctarget-cpu=native", NEEDS_THIS_ONE),
    ("-Ctarget-feature=+sse4.1", "The program then needs a processor with SSE4.1."),
    ("-ffast-math", FAST_MATH),
    (
        "-fassociative-math",
        "Sums and products are reordered, which changes their rounding and breaks compensated sums.",
    ),
    ("-freciprocal-math", "A division may become a product with the reciprocal, which is rounded differently."),
    ("-ffinite-math-only", "You must know that no value is ever NaN or infinite. Tests such as `isnan` are removed."),
    ("-fno-honor-nans", "You must know that no value is ever NaN. Tests for one are removed."),
    ("-fveclib=Darwin_libsystem_m", "The vector functions may round differently in the last digits."),
    ("-fno-signed-zeros", "A zero may get the other sign."),
    ("-fno-trapping-math", "Floating-point exceptions can no longer be trapped or tested for."),
    ("-fno-math-errno", "Math functions no longer set `errno`. With GCC, code may also miss the `errno` of `malloc`."),
    ("-fveclib=libmvec", "It needs glibc's libmvec, whose results are off by up to 4 units in the last place."),
    (
        "-fcx-limited-range",
        "A complex product with an infinite part may be NaN, and a quotient of extreme numbers may overflow.",
    ),
    ("-ftls-model=initial-exec", "A library that is built so may fail to load with `dlopen`."),
    ("-fopenmp-simd", "Any other `omp simd` pragma in the file takes effect too."),
    ("-fwrapv", "Signed overflow anywhere in the file wraps round without a trap."),
    ("-DNDEBUG", "No assertion in the file is tested, and their side effects go too."),
    ("-fno-sanitize=all", "The faults that the sanitizer catches go unnoticed."),
    (
        "-fno-semantic-interposition",
        "Another definition, such as one in `LD_PRELOAD`, no longer replaces a function for calls within the file.",
    ),
    ("-Coverflow-checks=off", "Overflow anywhere in the crate wraps round without a panic."),
    ("-Cpanic=abort", "A panic ends the process at once: no destructor runs, and `catch_unwind` catches nothing."),
];

/// The cautions of some edits, and then those of the flags that go with them, each once.
pub fn caution_for<'a>(of_edits: impl IntoIterator<Item = &'a str>, flags: &[impl AsRef<str>]) -> Option<String> {
    let has = |wanted: &str| flags.iter().any(|flag| flag.as_ref() == wanted);
    let rows = CAUTIONS.iter().filter(|(flag, caution)| has(flag) && !(*caution == FUSES && has(NO_FUSING)));
    let text = of_edits.into_iter().chain(rows.map(|(_, caution)| *caution)).unique().join(" ");
    (!text.is_empty()).then_some(text)
}

#[cfg(test)]
pub fn has_caution(flag: &str) -> bool {
    CAUTIONS.iter().any(|(known, _)| *known == flag)
}
