//! The changes that are worth building, those most likely to help first.

use itertools::Itertools;

use super::project::{CompilerFamily, Project};
use super::training::Training;
use crate::analysis::View;
use crate::analysis::code::Body;
use crate::analysis::hot::{HotRow, Spender};
use crate::analysis::measured::{Likeness, Measured, Scope};
use crate::analysis::reasons::caution_for;
use crate::analysis::samples::Area;
use crate::analysis::trials::TrialResult;
use crate::driver::cargo::RustcArgs;
use crate::driver::trial::{Tried, has_lto};
use crate::session::commands::settings_of;
use crate::sources::CompileCommand;

const PGO_CAVEAT: &str = "The code is tuned to this workload, so other inputs may gain less.";
const MATH_FLAGS: [&str; 6] = [
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fassociative-math -fno-signed-zeros -fno-trapping-math",
    "-freciprocal-math",
    "-ffinite-math-only",
    "-ffast-math",
];
const GENERAL_KINDS: [&str; 9] =
    ["-march", "-mcpu", "-Ctarget-cpu", "-O3", "-Copt-level", "-flto", "-Clto", "-fprofile-use", "-Cprofile-use"];
/// Below this share of the run, floating-point arithmetic or loops leave a flag nothing to gain.
const SMALLEST_PERCENT: f64 = 3.0;

/// The general settings, then the fixes in `tried`, then the special settings. A setting is left out if one of the
/// project's compilers does not take its flags.
pub fn all(project: &Project, view: &View<'_>, tried: &Tried<'_>) -> Vec<Measured> {
    let (index, bodies) = (&view.index, view.code.bodies().filter(Body::has_project_code));
    let toolchain = |body: Body<'_>| {
        let toolchain = view.compilers.toolchain(index, &view.code, body.function, index[body.function].definition);
        (toolchain.compiler, toolchain.settings.platform)
    };
    let toolchains = bodies.map(toolchain).unique().collect_vec();
    let is_taken = |flag: &String| toolchains.iter().all(|(compiler, platform)| platform.takes(*compiler, flag));
    let is_accepted = |change: &Measured| change.flags.iter().all(is_taken);

    let mut changes = general_settings(project).into_iter().filter(is_accepted).collect_vec();
    let position_of_fixes = changes.len();
    changes.extend(special_settings(project, view).into_iter().filter(is_accepted));
    add_fixes(&mut changes, position_of_fixes, view, tried);
    changes
}

/// The settings that need no profile to be worth a try.
fn general_settings(project: &Project) -> Vec<Measured> {
    let is_rust = project.family == CompilerFamily::Rustc;
    let all = |holds: &dyn Fn(&CompileCommand) -> bool| project.commands().all(holds);
    let codegen = |command: &CompileCommand, name: &str| Some(RustcArgs::of(command)?.codegen(name)?.to_owned());
    let has_any = |part: &str| project.commands().any(|command| command.words.iter().any(|word| word.contains(part)));
    let mut changes = Vec::new();

    let is_at_level_3 = |command: &CompileCommand| settings_of(command, &[]).level == Some('3');
    for level in processor_levels().into_iter().filter(|level| !has_any("=native") && !has_any(level)) {
        let flag = match level {
            _ if is_rust => format!("-Ctarget-cpu={level}"),
            "native" => "-mcpu=native".to_owned(),
            _ => format!("-march={level}"),
        };
        changes.push(setting(&flag));
    }
    if !all(&is_at_level_3) {
        changes.push(setting(if is_rust { "-Copt-level=3" } else { "-O3" }));
    }
    if is_rust {
        let has_one_unit = all(&|command| codegen(command, "codegen-units").is_some_and(|count| count == "1"));
        let is_fat =
            |command: &CompileCommand| command.has("-Clto") || codegen(command, "lto").is_some_and(|it| it == "fat");
        if !has_one_unit || !project.commands().any(is_fat) {
            changes.push(setting("-Clto=fat -Ccodegen-units=1"));
        }
        changes.extend((!has_one_unit).then(|| setting("-Ccodegen-units=1")));
    } else if !all(&has_lto) {
        changes.push(setting(if project.family == CompilerFamily::Gcc { "-flto=auto" } else { "-flto" }));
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
        changes.push(setting("-Cpanic=abort"));
    }
    changes
}

/// The settings that help only certain code. Where the profile shows none of it, they are passed over.
fn special_settings(project: &Project, view: &View<'_>) -> Vec<Measured> {
    let is_lacking = |samples: u64| view.heat.whole_run.is_some() && view.heat.percent(samples) < SMALLEST_PERCENT;
    let unless = |is_useless: bool, why: &str, change: Measured| Measured {
        detail: is_useless.then(|| why.to_owned()),
        ..change
    };
    let is_new = |flags: &str| !project.commands().all(|command| flags.split(' ').all(|flag| command.has(flag)));
    let mut changes = Vec::new();

    let is_fast = project.commands().all(|command| command.has("-ffast-math") || command.has("-Ofast"));
    if project.family != CompilerFamily::Rustc && !is_fast {
        let has_floats = |body: &Body<'_>| body.work().iter().any(|work| work.is_float);
        let sampled = view.code.bodies().filter(|body| body.samples().next().is_some());
        let own: u64 = sampled.filter(has_floats).map(|body| body.sample_count(&body.machine.parts)).sum();
        let is_math = |row: &&HotRow| matches!(&row.spender, Spender::Outside(Area::Library(file), _) if file.starts_with("libm"));
        let is_useless = is_lacking(own + view.hot.iter().filter(is_math).map(|row| row.samples).sum::<u64>());
        for flags in MATH_FLAGS.into_iter().filter(|flags| is_new(flags)) {
            changes.push(unless(
                is_useless,
                "the run spends hardly any time on floating-point arithmetic",
                setting(flags),
            ));
        }
    }
    let in_loops = view.hot.iter().filter(|row| row.spender == Spender::Loop).map(|row| row.samples).sum();
    let for_nests: &[&str] = match project.family {
        CompilerFamily::Clang => &["-mllvm -enable-loopinterchange", "-mllvm -polly"],
        CompilerFamily::Gcc => &["-floop-interchange", "-floop-nest-optimize"],
        CompilerFamily::Rustc => &["-Cllvm-args=-enable-loopinterchange"],
    };
    for flags in for_nests.iter().filter(|flags| is_new(flags)) {
        changes.push(unless(is_lacking(in_loops), "the run spends hardly any time in loops", setting(flags)));
    }
    changes
}

/// Inserts at `position` each change that mends a finding in a trial compile. A change that is among `changes` already
/// only gains the finding.
fn add_fixes(changes: &mut Vec<Measured>, mut position: usize, view: &View<'_>, tried: &Tried<'_>) {
    for (finding, trials) in &tried.findings {
        let place = format!("{}:{}", view.index[finding.location.file].shown_name(), finding.location.line);
        for trial in trials.iter().filter(|trial| trial.outcome == TrialResult::Mends) {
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
        _ if change.has_failed && project.family == CompilerFamily::Clang && change.flags == ["-flto"] => {
            "-fuse-ld=lld"
        }
        Some(output) if is_of_level && output > Likeness::Same => "-ffp-contract=off",
        _ => return None,
    };
    Some(Measured { findings: change.findings.clone(), ..setting(&format!("{} {added}", change.flags[0])) })
}

pub fn of_flags(flags: &[String]) -> Measured {
    let (change, caveat) = (format!("`{}`", flags.join(" ")), caution_for(None, flags));
    Measured { change, flags: flags.to_vec(), caveat, ..Measured::default() }
}

fn setting(flags: &str) -> Measured {
    of_flags(&flags.split(' ').map(str::to_owned).collect_vec())
}

/// The processor levels that this machine can run. The widest vectors can be slower, so both are tried.
fn processor_levels() -> Vec<&'static str> {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        let has_2 = has!("sse4.2") && has!("popcnt");
        let has_3 = has!("avx2") && has!("fma") && has!("bmi2") && has!("lzcnt") && has!("movbe");
        let has_4 = has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl");
        let levels = [(has_2 && !has_3, "x86-64-v2"), (has_3, "x86-64-v3"), (has_4, "x86-64-v4")];
        levels.into_iter().filter(|(can_run, _)| *can_run).map(|(_, level)| level).collect()
    }
    #[cfg(not(target_arch = "x86_64"))]
    Vec::from_iter(cfg!(target_arch = "aarch64").then_some("native"))
}
