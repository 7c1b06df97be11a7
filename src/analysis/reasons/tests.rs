//! The rules that all advice obeys, in every situation.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Circumstance::{self, *};
use super::cautions::has_caution;
use super::{Compiler, ObstacleKind, Platform, Reader, Reason, Situation, caution_for};
use crate::sources::Language;

const CIRCUMSTANCES: [Circumstance; 22] = [
    VectorizerUnasked,
    Level3,
    Lto,
    VectorizerOff,
    Gpu,
    OthersCode,
    OthersCallee,
    InLibrary,
    Loop,
    Requested,
    Level2,
    Avx2,
    LargeCallee,
    UnsafeAllowed,
    CalleeElsewhere,
    UnfitForOpenmp,
    SeldomRun,
    Conditional,
    CallFree,
    Inlined,
    IrregularIndex,
    InChunks,
];

fn situation<Holds: Fn(Circumstance) -> bool>(
    compiler: Compiler,
    language: Language,
    holds: Holds,
) -> Situation<Holds> {
    Situation { compiler, language, platform: Platform::default(), holds }
}

/// The advice and the fixes as one text, for each reason and obstacle under `given` and each pair of circumstances.
fn all_said(reader: Reader, given: Option<Circumstance>) -> BTreeSet<String> {
    let of_obstacles = ObstacleKind::all().map(|kind| (kind.reason(), Some(Obstacle(kind))));
    let mut all = BTreeSet::new();
    for (reason, obstacle) in Reason::ALL.iter().map(|reason| (*reason, None)).chain(of_obstacles) {
        for pair in CIRCUMSTANCES.iter().array_combinations::<2>().chain(CIRCUMSTANCES.iter().map(|it| [it, it])) {
            let holds = |it: Circumstance| {
                reader.platform.has(it) || pair.contains(&&it) || [given, obstacle].contains(&Some(it))
            };
            let Reader { compiler, language, platform, .. } = reader;
            let (situation, guide) = (Situation { compiler, language, platform, holds }, reason.guide());
            let fixes: String = guide.fixes_for(&situation).map(|fix| fix.description()).collect();
            all.insert(format!("{}: {} {fixes}", guide.word, guide.advice_for(&situation).text));
        }
    }
    all
}

#[track_caller]
fn assert_never_said(reader: Reader, given: Option<Circumstance>, words: &[&str]) {
    for said in all_said(reader, given) {
        assert!(!words.iter().any(|word| said.contains(word)), "{reader:?}, {given:?}: {said}");
    }
}

#[test]
fn no_one_is_told_of_another_toolchains_switches() {
    let [clang_c, gcc_c, clang_cpp, gcc_cpp, rust, gfortran, flang] = Reader::ALL;
    for reader in [clang_c, gcc_c, clang_cpp, gcc_cpp] {
        assert_never_said(reader, None, &["Cargo", "`-C", "#[", "`-import-instr-limit"]);
    }
    for reader in [gcc_c, gcc_cpp] {
        assert_never_said(reader, None, &["-flto=thin", "-fveclib", "pragma clang", "-mllvm"]);
    }
    for reader in [clang_c, clang_cpp] {
        assert_never_said(reader, None, &["pragma GCC", "--param", "-ftree-"]);
    }
    for reader in [clang_c, gcc_c] {
        assert_never_said(reader, None, &["std::", "template"]);
    }
    assert_never_said(rust, None, &["`-f", "`-O", "`-m", "`-Z", "#pragma", "restrict", "header"]);
    assert_never_said(gfortran, None, &["`#", "Cargo", "std::", "restrict", "-fveclib", "-mllvm"]);
    assert_never_said(flang, None, &["`#", "Cargo", "std::", "restrict", "-ftree-", "-fno-trapping-math", "errno`"]);
}

#[test]
fn no_one_is_asked_for_what_is_already_so() {
    for reader in Reader::ALL {
        assert_never_said(reader, Some(Level3), &["-O3", "-O2"]);
        assert_never_said(reader, Some(Lto), &["with `-flto`", "`lto = true`"]);
        let on_arm = Reader { platform: Platform::of_triple("aarch64-linux-gnu"), ..reader };
        assert_never_said(on_arm, None, &["x86-64", "sse4", "=libmvec"]);
        assert_never_said(reader, Some(Avx2), &["x86-64-v3"]);
    }
}

#[test]
fn no_one_is_told_what_cannot_be_followed() {
    for reader in Reader::ALL {
        assert_never_said(reader, Some(LargeCallee), &["always_inline", "inline(always)"]);
        let Reader { compiler, language, .. } = reader;
        let said = |reason: Reason, given: &[Circumstance]| {
            reason.guide().advice_for(&situation(compiler, language, |it| given.contains(&it))).text.as_str()
        };
        for kind in ObstacleKind::all() {
            assert!(!said(kind.reason(), &[Obstacle(kind), IrregularIndex]).contains("unchecked"), "{kind:?}");
        }
        for kind in [ObstacleKind::LibraryCall, ObstacleKind::Characters, ObstacleKind::Rounding] {
            assert!(!said(kind.reason(), &[Obstacle(kind), CalleeElsewhere]).contains("inline"), "{kind:?}");
        }
    }
    for reader in &Reader::ALL[..4] {
        assert_never_said(*reader, Some(CalleeElsewhere), &["always_inline"]);
    }
}

#[test]
fn each_flag_that_advice_names_brings_its_caution() {
    for advice in Reason::ALL.iter().flat_map(|reason| &reason.guide().advice) {
        let named = advice.text.split('`').skip(1).step_by(2).flat_map(|code| code.split(' '));
        for flag in named.filter(|word| has_caution(word)) {
            assert!(advice.flags.iter().any(|it| it == flag), "{flag} in {}", advice.text);
        }
    }
    let fuses = |flags: &[&str]| caution_for(None, flags).unwrap().contains("fuses");
    assert!(fuses(&["-march=x86-64-v3"]) && !fuses(&["-march=x86-64-v3", "-ffp-contract=off"]));
}

#[test]
fn only_the_build_can_mend_other_peoples_code() {
    for Reader { compiler, language, .. } in Reader::ALL {
        let situation = situation(compiler, language, |it| matches!(it, OthersCode | OthersCallee));
        let can_be_followed = |reason: Reason| reason.guide().advice_for(&situation).can_be_followed();
        let by_edit = [Reason::TooLarge, Reason::RegisterPressure, Reason::NoInline, Reason::Reload, Reason::Call];
        assert_eq!(by_edit.map(can_be_followed), [false; 5]);
        assert!(can_be_followed(Reason::Level));
        assert!(Reason::ALL.iter().flat_map(|reason| reason.guide().fixes_for(&situation)).all(|it| it.edit.is_none()));
    }
}

#[test]
fn there_is_advice_on_all_of_ones_own_code() {
    for language in [Language::C, Language::Cpp, Language::Rust, Language::Swift] {
        let situation = situation(Compiler::Other, language, |_| false);
        for reason in Reason::ALL {
            assert!(reason.guide().advice_for(&situation).can_be_followed(), "{reason:?} in {language:?}");
        }
    }
}

#[test]
fn a_gpus_spills_name_the_work_group_size() {
    let situation = situation(Compiler::Clang, Language::C, |it| it == Gpu);
    assert!(Reason::RegisterPressure.guide().advice_for(&situation).text.contains("work-group size"));
}
