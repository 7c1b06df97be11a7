//! How a loop goes through memory, and how much of that its vectors take at once.

use itertools::Itertools;

use super::super::clues::{LoopClues, LoopCode, is_fixed_store};
use super::super::state::Distance;
use super::{Kind, Obstacle};
use crate::model::{Detail, Location};
use crate::program::{Access, CarriedKind, MachineLoop, Stride};

const CACHE_LINE_BYTES: u64 = 64;
/// No scalar is larger.
const LARGEST_ELEMENT_BYTES: u16 = 8;
/// Lanes of 64 bits are a waste for elements of at most this size. Bytes into 32 bits are usual.
const LARGEST_NARROW_ELEMENT_BYTES: u64 = 2;
/// Vector code that has so many single accesses for each instruction that computes spends its time on them.
const SINGLE_ACCESSES_FOR_EACH_OPERATION: usize = 2;
/// A loop that hardly computes is judged as if it had this many operations, so that a few single accesses do not count.
const FEWEST_OPERATIONS_COUNTED: u32 = 2;
/// A long step is far only if the loop touches at most a quarter of it. Otherwise it works on one large element.
const FAR_STEP_PER_TOUCHED_BYTE: u64 = 4;
/// A step leaves gaps if the loop touches at most half of it.
const GAPPED_STEP_PER_TOUCHED_BYTE: u64 = 2;

/// How one access moves in each of the source's iterations.
#[derive(Clone, Copy, PartialEq)]
enum Spacing {
    /// The access stays in place or leaves no gaps, or its stride is not known.
    Close,
    Gaps(u64),
    Far(Distance),
}

pub(super) fn find(clues: &LoopClues<'_>) -> Vec<Obstacle> {
    let Some(code) = clues.code else { return Vec::new() };
    // GCC says the same of a store to one address.
    let has_fixed_store = clues.place_of_access(&is_fixed_store).is_some();
    let is_ungrouped = clues.has(Detail::AccessPattern) && !has_fixed_store;
    let mut all = Vec::from_iter(is_ungrouped.then(|| Obstacle::of(Kind::AccessPattern)));
    for (part, machine) in code.found.parts.iter().zip(code.found.machine_loops(code.body)) {
        let found = in_part(clues, code, machine, part.elements.unwrap_or(1).into());
        if part.vector_bits == code.main.vector_bits {
            all.extend(found);
        } else if !code.main.facts.accesses.iter().any(|access| access.stride == Stride::Variable) {
            // Compilers test whether a stride is 1, and leave any other to the scalar loop.
            let variable = found.into_iter().filter(|it| it.distance == Some(Distance::Variable));
            all.extend(variable.map(|it| Obstacle { distance: Some(Distance::VariableUnlessOne), ..it }));
        }
    }
    all
}

fn in_part(clues: &LoopClues<'_>, code: LoopCode<'_>, machine: &MachineLoop, elements: u64) -> Vec<Obstacle> {
    let accesses = &machine.facts.accesses;
    let (mut far, mut near, mut gaps) = (Vec::new(), Vec::new(), None);
    for (access, spacing) in accesses.iter().zip(spacings(accesses, elements)) {
        match spacing {
            Spacing::Far(distance) => far.push((access, distance)),
            Spacing::Gaps(bytes) => gaps = gaps.or(Some((access, Distance::Bytes(bytes)))),
            Spacing::Close => near.push(access),
        }
    }
    let about = |kind: Kind, (access, distance): (&Access, Distance)| Obstacle {
        distance: Some(distance),
        ..Obstacle::at(kind, clues.place_at(access.address))
    };
    let mut all = Vec::new();
    for (level, outer) in loops_around(clues, code, machine) {
        let Some(&first) = far.iter().find(|(access, _)| is_in_order_under(access, level)) else { continue };
        let gained = far.iter().filter(|(access, _)| is_close_under(access, level)).count();
        let lost = near.iter().filter(|access| is_far_under(access, level)).count();
        all.push(Obstacle {
            outer,
            ..about(if lost < gained { Kind::ColumnWalk } else { Kind::Transposition }, first)
        });
    }
    // A loaded address with no loop to swap with is a look-up.
    let strided = far.iter().find(|(access, distance)| *distance != Distance::Row && !access.is_conditional);
    all.extend(strided.map(|&first| about(Kind::FarStride, first)));
    let are_gaps_in_the_way = clues.is_too_slow() || clues.was_vectorized || clues.has(Detail::AccessPattern);
    all.extend(gaps.filter(|_| are_gaps_in_the_way).map(|first| about(Kind::Gaps, first)));
    all
}

/// For each access. `elements` is the number of iterations in a round.
fn spacings(accesses: &[Access], elements: u64) -> Vec<Spacing> {
    let step = |access: &Access| if let Stride::Bytes(bytes) = access.stride { bytes.unsigned_abs() } else { 0 };
    // The bytes of each step that the loop touches, by array.
    let touched = accesses.iter().filter(|it| step(it) > 0);
    let touched = touched.unique_by(|it| (it.array, i128::from(it.offset).rem_euclid(step(it).into())));
    let touched = touched.map(|it| (it.array, u64::from(it.bytes))).into_grouping_map().sum();
    let spacing = |access: &Access| match access.stride {
        _ if access.bytes > LARGEST_ELEMENT_BYTES => Spacing::Close,
        Stride::Variable => Spacing::Far(Distance::Variable),
        Stride::Loaded => Spacing::Far(Distance::Row),
        Stride::Bytes(_) => match (step(access) / elements, step(access) / touched[&access.array].max(1)) {
            (bytes @ CACHE_LINE_BYTES.., FAR_STEP_PER_TOUCHED_BYTE..) => Spacing::Far(Distance::Bytes(bytes)),
            // A compiler may load only the low part of an element.
            (2 | 4 | 8, _) if !access.stores => Spacing::Close,
            (bytes, GAPPED_STEP_PER_TOUCHED_BYTE..) if bytes > access.bytes.into() => Spacing::Gaps(bytes),
            _ => Spacing::Close,
        },
        Stride::Fixed | Stride::Computed | Stride::Irregular => Spacing::Close,
    };
    accesses.iter().map(spacing).collect()
}

/// Whether some loop around its own would take the access through memory in order.
pub(super) fn is_in_column(access: &Access) -> bool {
    (0..access.strides_around.len()).any(|level| is_in_order_under(access, level))
}

fn is_in_order_under(access: &Access, level: usize) -> bool {
    matches!(access.strides_around.get(level), Some(Stride::Bytes(bytes)) if bytes.unsigned_abs() < CACHE_LINE_BYTES)
}

fn is_close_under(access: &Access, level: usize) -> bool {
    is_in_order_under(access, level) || access.strides_around.get(level) == Some(&Stride::Fixed)
}

/// The pointers to rows are few beside the elements, and a fixed address is loaded once.
fn is_far_under(access: &Access, level: usize) -> bool {
    let is_far = matches!(access.strides_around.get(level), Some(Stride::Bytes(_) | Stride::Variable | Stride::Loaded));
    is_far && !is_close_under(access, level)
}

/// The loops around this one, from the inside out, each with its level among the machine loops.
fn loops_around(clues: &LoopClues<'_>, code: LoopCode<'_>, inner: &MachineLoop) -> Vec<(usize, Location)> {
    let machine = &code.body.machine.loops;
    let parents = std::iter::successors(inner.parent, |&outer| machine[outer as usize].parent);
    let levels = inner.facts.accesses.first().map_or(0, |access| access.strides_around.len());
    let place = |outer: u32| {
        let position = clues.facts.loops.around(code.body, machine[outer as usize].head)?;
        Some(clues.facts.loops.all()[position as usize].place(clues.facts.index)).filter(|at| *at != clues.place())
    };
    parents.take(levels).enumerate().filter_map(|(level, outer)| Some((level, place(outer)?))).collect()
}

/// For a loop that is vector code.
pub(super) fn wasted_lanes(clues: &LoopClues<'_>) -> Option<Obstacle> {
    let LoopCode { main, found, .. } = clues.code?;
    let elements = u64::from(found.parts[0].elements.unwrap_or(1));
    let (facts, vector_bytes) = (&main.facts, main.vector_bits? / 8);
    let moving = || facts.accesses.iter().filter(|access| access.stride != Stride::Fixed);
    let widest = moving().max_by_key(|access| access.bytes)?;
    let has_wide_sum = facts.carried.iter().any(|it| it.kind == CarriedKind::Sum && it.is_packed && !it.is_float);
    let is_narrow = |access: &Access| {
        let Stride::Bytes(step) = access.stride else { return false };
        let element_bytes = step.unsigned_abs() / elements;
        let has_wide_lanes = u64::from(access.bytes) * 8 <= u64::from(vector_bytes) * element_bytes;
        element_bytes <= LARGEST_NARROW_ELEMENT_BYTES && has_wide_lanes
    };
    if has_wide_sum && moving().all(is_narrow) {
        let distance = Some(Distance::Bytes(widest.bytes.into()));
        return Some(Obstacle { distance, ..Obstacle::at(Kind::NarrowLoads, clues.place_at(widest.address)) });
    }
    let is_single = |it: &&Access| it.bytes <= LARGEST_ELEMENT_BYTES && !matches!(it.stride, Stride::Bytes(_));
    let singles: Vec<&Access> = moving().filter(is_single).collect();
    let first = singles.first().filter(|_| {
        singles.len() >= SINGLE_ACCESSES_FOR_EACH_OPERATION * facts.packed_work.max(FEWEST_OPERATIONS_COUNTED) as usize
    })?;
    Some(Obstacle::at(Kind::LaneByLane, clues.place_at(first.address)))
}
