//! What a loop's stores may do to its loads.

use super::super::clues::LoopClues;
use super::strides::is_in_column;
use super::{Kind, Obstacle};
use crate::analysis::library::Known;
use crate::model::Detail;
use crate::program::{Access, MachineLoop, Stride, Test};
use crate::sources::Language;

pub(super) fn find(clues: &LoopClues<'_>) -> Vec<Obstacle> {
    let first = |kind: Kind, fits: &dyn Fn(&Access) -> bool| Some(Obstacle::at(kind, clues.place_of_access(fits)?));
    let stated = |kind: Kind, detail: Detail| Some(Obstacle::at(kind, clues.place_of(detail)?));
    let reloaded = match clues.code {
        Some(code) => reloaded(clues, code.main),
        None => clues
            .recorded_bound()
            .filter(|_| !clues.has_opaque_call())
            .map(|store| Obstacle::at(Kind::AliasedBound, store)),
    };
    let looks_up = |access: &Access| access.loads && access.stride == Stride::Loaded;
    let is_gather_refused = clues.has(Detail::IndirectAccess) && !clues.has(Detail::UnprovenIndependence);
    let mut all = vec![
        reloaded,
        first(Kind::IndirectStore, &|access| access.stores && access.stride == Stride::Loaded),
        first(Kind::IndirectLoad, &|access| looks_up(access) && !is_in_column(access))
            .filter(|_| clues.is_too_slow() || clues.was_vectorized || is_gather_refused),
        first(Kind::IndexWrap, &|access| access.has_narrow_index).filter(|_| clues.is_gcc() && !clues.is_analysed()),
    ];
    // What the vectorizer says of addresses follows from a pointer that it cannot know, where there is one.
    let has_unknown_pointer = reloaded.is_some() || clues.may_reload_pointer();
    let follows_carried_value = clues.place_of_access(&|access| access.stride == Stride::Irregular).is_some();
    if !has_unknown_pointer {
        all.push(stated(Kind::StatedDependence, Detail::Dependence));
        all.push(stated(Kind::UnknownDistance, Detail::UnknownDistance));
        all.push(stated(Kind::StoredSum, Detail::InvariantStore).filter(|_| !clues.has_opaque_call()));
        // LLVM calls any uneven index indirect. With code, a loaded one has shown itself above.
        // In Fortran, it says so of each array whose stride it cannot know.
        let may_be_loaded = clues.code.is_none() && clues.toolchain.language != Language::Fortran;
        let kind = if may_be_loaded { Kind::IndirectStore } else { Kind::UnknownDistance };
        all.push(stated(kind, Detail::IndirectDependence));
    }
    if !has_unknown_pointer && !follows_carried_value {
        all.push(stated(Kind::Overlap, Detail::UnknownBounds));
        all.push(stated(Kind::Overlap, Detail::TooManyOverlapTests));
        all.push(first(Kind::Overlap, &looks_up).filter(|_| clues.has(Detail::UnprovenIndependence)));
    }
    all.into_iter().flatten().chain(packed_bits(clues)).collect()
}

pub(super) fn packed_bits(clues: &LoopClues<'_>) -> Vec<Obstacle> {
    let by_library = clues.inlined(Known::PackedBits).map(|inlined| inlined.location);
    let place = by_library.or_else(|| clues.place_of_access(&|access| access.is_to_packed_bits));
    place.map(|at| Obstacle::at(Kind::PackedBits, at)).into_iter().collect()
}

/// The bound, or a pointer that the loop indexes, where the loop reads it again because its stores may change it.
fn reloaded(clues: &LoopClues<'_>, main: &MachineLoop) -> Option<Obstacle> {
    let accesses = &main.facts.accesses;
    let store = accesses.iter().filter(|access| access.stores).min_by_key(|access| access.stride == Stride::Fixed)?;
    let store = clues.place_at(store.address);
    let is_pointer_reloaded = !clues.is_analysed()
        && accesses.iter().any(|access| access.has_reloaded_base && matches!(access.stride, Stride::Bytes(_)))
        && accesses
            .iter()
            .any(|access| !access.is_conditional && main.invariant_loads.binary_search(&access.address).is_ok());
    let is_bound_reloaded = !clues.is_analysed() && main.exits.iter().any(|exit| exit.test == Test::CountToReloaded);
    let kind = if is_bound_reloaded { Kind::AliasedBound } else { Kind::AliasedPointer };
    ((is_bound_reloaded || is_pointer_reloaded) && !clues.has_opaque_call()).then(|| Obstacle::at(kind, store))
}
