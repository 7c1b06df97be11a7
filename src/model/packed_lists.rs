//! Lists of numbers in as few bytes as each number needs: one below 128, two below 16,384, and so on.

use rayon::prelude::*;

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
        let block = |first: usize| {
            let (mut bytes, mut bounds) = (Vec::new(), [0; LISTS_PER_BLOCK + 1]);
            for (number, end) in (first..count).zip(&mut bounds[1..]) {
                for item in list(number) {
                    bytes = postcard::to_extend(&item, bytes).expect("a vector takes any number");
                }
                *end = bytes.len() as u32;
            }
            Block { bytes: bytes.as_slice().into(), bounds }
        };
        Self((0..count).into_par_iter().step_by(LISTS_PER_BLOCK).map(block).collect())
    }

    #[inline]
    pub fn get(&self, number: u32) -> impl Iterator<Item = u32> + Clone + use<'_> {
        let (block, position) = (&self.0[number as usize / LISTS_PER_BLOCK], number as usize % LISTS_PER_BLOCK);
        let mut rest = &block.bytes[block.bounds[position] as usize..block.bounds[position + 1] as usize];
        std::iter::from_fn(move || {
            let item;
            (item, rest) = postcard::take_from_bytes(rest).ok()?;
            Some(item)
        })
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
