//! Reads the jump tables of `switch` and computed `goto`.

use foldhash::HashMap;

use super::position_of;
use crate::program::decode::{FLAGS, Flow, Instruction, Operation};
use crate::program::image::Image;

/// How far before the jump its range check is looked for.
const MOST_STEPS_BACK: usize = 16;
/// How many entries of a table are read: as many as an index of 16 bits can reach.
const MOST_ENTRIES: u64 = 1 << 16;

/// Where indirect jumps lead. All numbers are positions of instructions.
#[derive(Default)]
pub struct Cases {
    pub targets: HashMap<usize, Vec<usize>>,
    first_jumps: HashMap<Table, usize>,
}

/// A case is at `origin + entry * factor`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Table {
    pub address: u64,
    pub origin: u64,
    pub entry_bytes: u8,
    pub factor: u8,
    pub is_signed: bool,
}

/// Adds the cases of each jump whose table leads into the function.
///
/// An interpreter ends each case with a jump through one table. All but the first of those lead to the first, so that
/// they make one loop, and not one for each case.
pub fn read(code: &[Instruction], image: &Image, tables: &[(usize, Table)], cases: &mut Cases) {
    let mut starts: Vec<u64> = tables.iter().map(|(_, table)| table.address).collect();
    starts.sort_unstable();
    for &(jump, table) in tables {
        let size = u64::from(table.entry_bytes);
        let checked_count = checked_count(code, jump);
        // Almost any byte leads to some instruction, so a table of short entries does not show where it ends.
        if cases.targets.contains_key(&jump) || checked_count.is_none() && size < 4 {
            continue;
        }
        if let Some(&first) = cases.first_jumps.get(&table) {
            cases.targets.insert(jump, vec![first]);
            continue;
        }
        let next_table = starts.get(starts.partition_point(|start| *start <= table.address));
        let room = next_table.map_or(u64::MAX, |next| (next - table.address) / size);
        let mut targets = Vec::new();
        for index in 0..checked_count.unwrap_or(u64::MAX).min(room).min(MOST_ENTRIES) {
            let Some(mut entry) = image.constant(table.address.wrapping_add(index * size), size as usize) else {
                break;
            };
            if table.is_signed {
                let unused_bits = 64 - 8 * size;
                entry = ((entry << unused_bits) as i64 >> unused_bits) as u64;
            }
            let target = table.origin.wrapping_add(entry.wrapping_mul(table.factor.into()));
            match position_of(code, target) {
                Some(position) => targets.push(position),
                // Cases that cannot happen lead to the function's end.
                None if checked_count.is_some() || code.last().is_some_and(|last| last.end() == target) => {}
                None => break,
            }
        }
        if !targets.is_empty() {
            cases.targets.insert(jump, targets);
            cases.first_jumps.insert(table, jump);
        }
    }
}

/// The number of entries, where a comparison and a branch just before the jump limit the index.
fn checked_count(code: &[Instruction], jump: usize) -> Option<u64> {
    let mut earlier = code[..=jump].iter().rev().take(MOST_STEPS_BACK);
    let mut index = earlier.find_map(|instruction| instruction.memory?.index)?;
    let mut has_branched = false;
    for instruction in earlier {
        if instruction.branches_if_above && !has_branched {
            has_branched = true;
        } else if instruction.flow != Flow::Next {
            return None;
        } else if has_branched && instruction.writes.contains(FLAGS) {
            let is_check = instruction.operation == Operation::Compare && instruction.reads.only() == Some(index);
            return u64::try_from(instruction.sum.filter(|_| is_check)?.constant.checked_neg()?)
                .ok()
                .map(|last| last + 1);
        } else if instruction.writes.contains(index) {
            let is_mask = instruction.operation == Operation::Bitwise;
            index = instruction.reads.only().filter(|_| instruction.operation.is_copy() || is_mask)?;
        }
    }
    None
}
