//! How many iterations a loop does each time that it is entered, from a profile that counts every instruction.

use foldhash::HashMap;

use super::{PartKind, SourceLoop};
use crate::analysis::code::Body;
use crate::program::Entrance;

/// The counts of all a loop's parts. A round of vector or unrolled code counts for each of its elements, if known.
#[derive(Clone, Copy)]
pub struct Rounds {
    rounds: u64,
    entries: u64,
}

impl Rounds {
    /// `jumps` has how often each branch was taken, by body and address, if the profile tells.
    pub(super) fn of(found: &SourceLoop, body: Body<'_>, jumps: Option<&HashMap<(u32, u64), u64>>) -> Option<Self> {
        let taken = |branch: u64| match body.samples_at(branch) {
            0 => Some(0),
            _ => Some(jumps?.get(&(body.id, branch)).copied().unwrap_or(0)),
        };
        let count = |entrance: &Entrance| match *entrance {
            Entrance::Always(address) => Some(body.samples_at(address)),
            Entrance::WhenTaken(branch) => taken(branch),
            Entrance::WhenNotTaken(branch) => body.samples_at(branch).checked_sub(taken(branch)?),
        };
        let (mut rounds, mut in_a_row, mut beside) = (0u64, 0, 0u64);
        for (part, machine) in found.parts.iter().zip(found.machine_loops(body)).filter(|(part, _)| part.samples > 0) {
            let entries = machine.entrances.iter().map(count).try_fold(0u64, |sum, count| sum.checked_add(count?));
            let entries = entries.filter(|entries| *entries > 0)?;
            rounds =
                rounds.saturating_add(body.samples_at(machine.head).saturating_mul(part.elements.unwrap_or(1).into()));
            match part.kind {
                // One entry can pass through all three.
                PartKind::Main | PartKind::Epilogue | PartKind::Remainder => in_a_row = entries.max(in_a_row),
                PartKind::Fallback | PartKind::Version => beside = beside.saturating_add(entries),
            }
        }
        (rounds > 0).then(|| Self { rounds, entries: beside.saturating_add(in_a_row) })
    }

    /// The iterations for each entry, over several copies of one loop.
    pub fn mean<'a>(copies: impl Iterator<Item = &'a SourceLoop>) -> Option<f64> {
        let counts = copies.filter_map(|found| found.rounds).map(|it| (it.rounds as f64, it.entries as f64));
        counts.reduce(|sum, more| (sum.0 + more.0, sum.1 + more.1)).map(|(rounds, entries)| rounds / entries)
    }
}
