//! Instructions that are slow, or that vector code lacks.

use super::super::clues::LoopClues;
use super::{Kind, Obstacle};
use crate::analysis::library::Known;
use crate::analysis::reasons::{Compiler, Processor};
use crate::model::Detail;
use crate::program::Costly;

pub(super) fn find(clues: &LoopClues<'_>) -> Vec<Obstacle> {
    let toolchain = clues.toolchain;
    let is_old_x86 = toolchain.is_x86_without_avx2();
    let lacks_instruction = is_old_x86 && (clues.is_too_slow() || clues.has(Detail::CheapCostModel));
    let saturates = toolchain.compiler == Compiler::Rustc && clues.inlined(Known::UncheckedCast).is_none();
    let rules = [
        (Costly::DivisionByFixed, Kind::FixedDivision, true),
        (Costly::Division, Kind::Division, true),
        (Costly::Atomic, Kind::Atomic, true),
        (Costly::FloatToInteger, Kind::SaturatingCast, saturates),
        (Costly::Rounding, Kind::FloatTrap, clues.heeds_traps() && clues.has_reasons()),
        (Costly::Shift, Kind::MissingInstruction, lacks_instruction),
        (Costly::WideProduct, Kind::MissingInstruction, lacks_instruction),
    ];
    let mut all = Vec::new();
    for (costly, kind, _) in rules.into_iter().filter(|(.., applies)| *applies) {
        all.extend(clues.costly(costly).next().map(|address| Obstacle::at(kind, clues.place_at(address))));
    }
    all.extend(clues.place_of(Detail::Atomic).map(|at| Obstacle::at(Kind::Atomic, at)));
    all.extend((is_old_x86 && clues.has(Detail::Rounding)).then(|| Obstacle::of(Kind::Rounding)));
    all.extend(clues.has(Detail::NoConversion).then(|| Obstacle::of(Kind::MissingConversion)));
    // No processor has a vector instruction for a division.
    let divides = [Costly::Division, Costly::DivisionByFixed].into_iter().any(|it| clues.costly(it).next().is_some());
    let may_gain_it = is_old_x86 || toolchain.settings.platform.processor == Some(Processor::Aarch64);
    let is_missing = may_gain_it && clues.code.is_some() && !divides && clues.has(Detail::NoInstruction);
    all.extend(is_missing.then(|| Obstacle::of(Kind::MissingInstruction)));
    all
}
