//! The changes that are worth building, best prospects first.

use itertools::Itertools;

use super::project::{Family, Project};
use super::training::Training;
use crate::analysis::View;
use crate::analysis::code::Body;
use crate::analysis::hot::{HotRow, Spender};
use crate::analysis::measured::{Likeness, Measured, Scope};
use crate::analysis::samples::Area;
use crate::analysis::trials::Outcome;
use crate::driver::cargo::RustcArgs;
use crate::driver::trial::{Tried, has_lto};
use crate::sources::CompileCommand;

const PGO_CAVEAT: &str = "The code is tuned to this workload, so other inputs may gain less.";
const ABORT_CAVEAT: &str = "A panic ends the process at once: no destructor runs, and `catch_unwind` catches nothing.";
const FUSING_CAVEAT: &str = "It also fuses multiplications and additions, which changes their rounding.";
/// Each with how it changes what a program computes.
const MATH_FLAGS: [(&str, &str); 6] = [
    ("-fno-math-errno", "Math functions no longer set `errno`. With GCC, code may also miss the `errno` of `malloc`."),
    ("-fno-trapping-math", "Floating-point exceptions can no longer be trapped or tested for."),
    (
        "-fassociative-math -fno-signed-zeros -fno-trapping-math",
        "Sums and products are reordered, which changes their rounding, and a zero may lose its sign.",
    ),
    ("-freciprocal-math", "A division may become a product with the reciprocal, which is rounded differently."),
    ("-ffinite-math-only", "You must know that no value is ever NaN or infinite. Tests for those are removed."),
    (
        "-ffast-math",
        "Arithmetic is reordered and assumed free of NaN and infinity, the smallest numbers become zero, and `errno` is not set.",
    ),
];
const GENERAL_KINDS: [&str; 9] =
    ["-march", "-mcpu", "-Ctarget-cpu", "-O3", "-Copt-level", "-flto", "-Clto", "-fprofile-use", "-Cprofile-use"];
/// Below this share of the run, floating-point arithmetic or loops leave a flag nothing to gain.
const SMALLEST_PERCENT: f64 = 3.0;

/// The settings that need no profile to be worth a try.
pub fn settings(project: &Project) -> Vec<Measured> {
    let is_rust = project.family == Family::Rustc;
    let all = |holds: &dyn Fn(&CompileCommand) -> bool| project.commands().all(holds);
    let codegen = |command: &CompileCommand, name: &str| Some(RustcArgs::of(command)?.codegen(name)?.to_owned());
    let has_any = |part: &str| project.commands().any(|command| command.words.iter().any(|word| word.contains(part)));
    let mut changes = Vec::new();

    let is_at_level_3 = |command: &CompileCommand| match is_rust {
        true => codegen(command, "opt-level").map_or(command.has("-O"), |level| level == "3"),
        false => {
            command.words.iter().rfind(|word| word.starts_with("-O")).is_some_and(|it| it == "-O3" || it == "-Ofast")
        }
    };
    for (level, needs) in processor_levels().into_iter().filter(|(level, _)| !has_any("=native") && !has_any(level)) {
        let flag = match level {
            _ if is_rust => format!("-Ctarget-cpu={level}"),
            "native" => "-mcpu=native".to_owned(),
            _ => format!("-march={level}"),
        };
        let fuses = !is_rust && ["x86-64-v3", "x86-64-v4"].contains(&level);
        let caveat = format!("The program then needs {needs}. {}", if fuses { FUSING_CAVEAT } else { "" });
        changes.push(setting(&flag, Some(caveat.trim_end())));
    }
    if !all(&is_at_level_3) {
        changes.push(if is_rust { advised("-Copt-level=3", "opt-level = 3") } else { setting("-O3", None) });
    }
    if is_rust {
        let has_one_unit = all(&|command| codegen(command, "codegen-units").is_some_and(|count| count == "1"));
        let is_fat =
            |command: &CompileCommand| command.has("-Clto") || codegen(command, "lto").is_some_and(|it| it == "fat");
        if !has_one_unit || !project.commands().any(is_fat) {
            changes.push(advised("-Clto=fat -Ccodegen-units=1", "lto = true"));
        }
        changes.extend((!has_one_unit).then(|| advised("-Ccodegen-units=1", "Set `codegen-units = 1`")));
    } else if !all(&has_lto) {
        changes.push(advised(if project.family == Family::Gcc { "-flto=auto" } else { "-flto" }, "`-flto`"));
    }
    if !has_any("profile-use") && !has_any("profile-instr-use") {
        let (training, change) = (Training(project), "profile-guided optimization (PGO)".to_owned());
        let detail = training.merger().err().map(|error| error.to_string());
        changes.push(Measured {
            change,
            flags: training.flags(),
            detail,
            caveat: Some(PGO_CAVEAT.into()),
            ..Measured::default()
        });
    }
    // Cargo builds tests and benches to unwind, whatever the profile says.
    if is_rust && !has_any("panic=abort") && !project.commands().any(|command| command.has("--test")) {
        changes.push(setting("-Cpanic=abort", Some(ABORT_CAVEAT)));
    }
    changes
}

/// The settings that help only certain code. Where the profile shows none of it, they are passed over.
pub fn special_settings(project: &Project, view: &View<'_>) -> Vec<Measured> {
    let is_lacking = |samples: u64| view.heat.whole_run.is_some() && view.heat.percent(samples) < SMALLEST_PERCENT;
    let unless = |is_useless: bool, why: &str, change: Measured| Measured {
        detail: is_useless.then(|| why.to_owned()),
        ..change
    };
    let is_new = |flags: &str| !project.commands().all(|command| flags.split(' ').all(|flag| command.has(flag)));
    let mut changes = Vec::new();

    let is_fast = project.commands().all(|command| command.has("-ffast-math") || command.has("-Ofast"));
    if project.family != Family::Rustc && !is_fast {
        let has_floats = |body: &Body<'_>| body.work().iter().any(|work| work.is_float);
        let sampled = view.code.bodies().filter(|body| body.samples().next().is_some());
        let own: u64 = sampled.filter(has_floats).map(|body| body.sample_count(&body.machine.parts)).sum();
        let is_math = |row: &&HotRow| matches!(&row.spender, Spender::Outside(Area::Library(file), _) if file.starts_with("libm"));
        let is_useless = is_lacking(own + view.hot.iter().filter(is_math).map(|row| row.samples).sum::<u64>());
        for (flags, caveat) in MATH_FLAGS.into_iter().filter(|(flags, _)| is_new(flags)) {
            changes.push(unless(
                is_useless,
                "the run spends hardly any time on floating-point arithmetic",
                setting(flags, Some(caveat)),
            ));
        }
    }
    let in_loops = view.hot.iter().filter(|row| row.spender == Spender::Loop).map(|row| row.samples).sum();
    let for_nests: &[&str] = match project.family {
        Family::Clang => &["-mllvm -enable-loopinterchange", "-mllvm -polly"],
        Family::Gcc => &["-floop-interchange", "-floop-nest-optimize"],
        Family::Rustc => &["-Cllvm-args=-enable-loopinterchange"],
    };
    for flags in for_nests.iter().filter(|flags| is_new(flags)) {
        changes.push(unless(is_lacking(in_loops), "the run spends hardly any time in loops", setting(flags, None)));
    }
    changes
}

/// Adds each change that mends a finding in a trial compile. One that is among `changes` already only gains the finding.
pub fn add_fixes(changes: &mut Vec<Measured>, mut position: usize, view: &View<'_>, tried: &Tried<'_>) {
    for (finding, trials) in &tried.findings {
        let place = format!("{}:{}", view.index[finding.location.file].shown_name(), finding.location.line);
        for trial in trials.iter().filter(|trial| trial.outcome == Outcome::Mends) {
            let known = changes.iter().position(|change| change.is_of(trial)).unwrap_or_else(|| {
                let (change, flags, patch) = (trial.change.clone(), trial.flags.clone(), trial.patch.clone());
                let (scope, caveat, place) = (Scope::Place, trial.caveat.clone(), Some(place.clone()));
                changes
                    .insert(position, Measured { scope, change, flags, patch, caveat, place, ..Measured::default() });
                position += 1;
                position - 1
            });
            changes[known].findings.push(view.trial_key(finding));
        }
    }
}

/// The kind of a setting that suits any program and keeps its meaning.
pub fn general_kind(change: &Measured) -> Option<&'static str> {
    let flag = change.flags.first().filter(|_| change.scope == Scope::Build)?;
    GENERAL_KINDS.into_iter().find(|kind| flag.starts_with(kind))
}

/// What to try next, after a setting has failed to build or has changed the output.
pub fn second_attempt(project: &Project, change: &Measured) -> Option<Measured> {
    let is_of_level = change.flags.len() == 1 && change.flags[0].starts_with("-march=") && change.patch.is_none();
    let added = match change.output {
        // The system's linker may lack LLVM's plugin.
        _ if change.has_failed && project.family == Family::Clang && change.flags == ["-flto"] => "-fuse-ld=lld",
        Some(output) if is_of_level && output > Likeness::Same => "-ffp-contract=off",
        _ => return None,
    };
    let caveat = change.caveat.as_ref().map(|caveat| caveat.replace(FUSING_CAVEAT, ""));
    let second = setting(&format!("{} {added}", change.flags[0]), caveat.as_deref().map(str::trim_end));
    Some(Measured { advised_as: change.advised_as.clone(), findings: change.findings.clone(), ..second })
}

pub fn of_flags(flags: &[String]) -> Measured {
    Measured { change: format!("`{}`", flags.join(" ")), flags: flags.to_vec(), ..Measured::default() }
}

fn setting(flags: &str, caveat: Option<&str>) -> Measured {
    let change = of_flags(&flags.split(' ').map(str::to_owned).collect_vec());
    Measured { caveat: caveat.map(str::to_owned), advised_as: Some(change.change.clone()), ..change }
}

fn advised(flags: &str, as_in_advice: &str) -> Measured {
    Measured { advised_as: Some(as_in_advice.to_owned()), ..setting(flags, None) }
}

/// Those that this machine can run, each with what it needs. The widest vectors can be slower, so both are tried.
fn processor_levels() -> Vec<(&'static str, &'static str)> {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        let has_2 = has!("sse4.2") && has!("popcnt");
        let has_3 = has!("avx2") && has!("fma") && has!("bmi2") && has!("lzcnt") && has!("movbe");
        let has_4 = has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
        let levels = [
            (has_2 && !has_3, "x86-64-v2", "a processor with SSE4.2"),
            (has_3, "x86-64-v3", "a processor with AVX2"),
            (has_4, "x86-64-v4", "a processor with AVX-512"),
        ];
        levels.into_iter().filter(|(can_run, ..)| *can_run).map(|(_, level, needs)| (level, needs)).collect()
    }
    #[cfg(not(target_arch = "x86_64"))]
    Vec::from_iter(cfg!(target_arch = "aarch64").then_some(("native", "a processor like this machine's")))
}
