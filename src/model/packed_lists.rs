//! Lists of numbers in as few bytes as each number needs: one below 128, two below 16,384, and so on.

use rayon::prelude::*;

use crate::support::varint;

/// Few enough that a block's bytes can be counted in a `u32`, even for records of the largest size.
const LISTS_PER_BLOCK: usize = 128;

#[derive(Default)]
pub struct PackedLists(Vec<Block>);

struct Block {
    bytes: Box<[u8]>,
    /// The start of each list, and the end of the last.
    bounds: [u32; LISTS_PER_BLOCK + 1],
}

impl PackedLists {
    /// Packs `count` lists, on all threads.
    pub fn new<List: Iterator<Item = u32>>(count: usize, list: impl Fn(usize) -> List + Sync) -> Self {
        let block = |bytes: &mut Vec<u8>, first: usize| {
            let mut bounds = [0; LISTS_PER_BLOCK + 1];
            bytes.clear();
            for (number, end) in (first..count).zip(&mut bounds[1..]) {
                list(number).for_each(|item| varint::push(bytes, item));
                *end = bytes.len() as u32;
            }
            Block { bytes: bytes.as_slice().into(), bounds }
        };
        Self((0..count).into_par_iter().step_by(LISTS_PER_BLOCK).map_init(Vec::new, block).collect())
    }

    #[inline]
    pub fn get(&self, number: u32) -> impl Iterator<Item = u32> + Clone + use<'_> {
        let (block, position) = (&self.0[number as usize / LISTS_PER_BLOCK], number as usize % LISTS_PER_BLOCK);
        varint::numbers(&block.bytes[block.bounds[position] as usize..block.bounds[position + 1] as usize])
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn lists_come_back_as_they_were(lists in vec(vec(prop_oneof![0..300u32, any::<u32>()], 0..4), 0..300)) {
            let packed = PackedLists::new(lists.len(), |number| lists[number].iter().copied());
            for (number, list) in (0..).zip(&lists) {
                prop_assert_eq!(&packed.get(number).collect::<Vec<_>>(), list);
            }
        }
    }
}
