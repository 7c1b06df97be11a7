//! Basic blocks and the edges between them.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::position_of;
use crate::program::decode::{Flow, Instruction};

pub struct Block {
    /// Positions of instructions. A call that returns does not end a block.
    pub code: Range<usize>,
    pub successors: Vec<usize>,
    pub predecessors: Vec<usize>,
}

impl Block {
    pub fn last(&self) -> usize {
        self.code.end - 1
    }
}

pub struct Graph {
    /// In the order of their addresses.
    pub blocks: Vec<Block>,
    pub entry: usize,
    /// In reverse postorder: first the blocks that the entry reaches, then each landing pad with those that it adds.
    pub order: Vec<usize>,
    /// For each block, the entry or landing pad from which it was reached.
    pub roots: Vec<usize>,
    /// For each block, when the search came to it and when it left it.
    visits: Vec<Range<usize>>,
}

impl Graph {
    /// `code` is not empty.
    pub fn new(
        code: &[Instruction],
        entry: usize,
        cases: &HashMap<usize, Vec<usize>>,
        dead_ends: &HashSet<usize>,
    ) -> Self {
        let direct_target = |position: usize| {
            let instruction = &code[position];
            position_of(code, instruction.target.filter(|_| instruction.flow != Flow::Call)?)
        };
        let falls_through = |position: usize| {
            let goes_on = match code[position].flow {
                Flow::Next | Flow::Branch => true,
                Flow::Call => !dead_ends.contains(&position),
                Flow::Jump | Flow::Return | Flow::Trap => false,
            };
            goes_on && code.get(position + 1).is_some_and(|next| next.address == code[position].end())
        };
        let mut is_target = vec![false; code.len()];
        for target in (0..code.len()).filter_map(direct_target).chain(cases.values().flatten().copied()).chain([entry])
        {
            is_target[target] = true;
        }

        let (mut blocks, mut block_of) = (Vec::<Block>::new(), Vec::with_capacity(code.len()));
        // Padding that nothing runs must not count as a way into the block after it.
        let mut is_filler = vec![false; code.len()];
        for position in 0..code.len() {
            let is_entered = position > 0 && falls_through(position - 1) && !is_filler[position - 1];
            is_filler[position] = code[position].is_padding() && !is_entered && !is_target[position];
            let continues = is_entered && !is_target[position] && code[position - 1].flow != Flow::Branch;
            match blocks.last_mut() {
                Some(block) if continues => block.code.end += 1,
                _ => blocks.push(Block {
                    code: position..position + 1,
                    successors: Vec::new(),
                    predecessors: Vec::new(),
                }),
            }
            block_of.push(blocks.len() - 1);
        }
        for block in 0..blocks.len() {
            let last = blocks[block].last();
            let next = (falls_through(last) && !is_filler[last]).then_some(last + 1);
            let targets =
                next.into_iter().chain(direct_target(last)).chain(cases.get(&last).into_iter().flatten().copied());
            let mut successors: Vec<usize> = targets.map(|position| block_of[position]).collect();
            successors.sort_unstable();
            successors.dedup();
            for &successor in &successors {
                blocks[successor].predecessors.push(block);
            }
            blocks[block].successors = successors;
        }
        let (order, roots, visits) = search(&blocks, block_of[entry]);
        Self { blocks, entry: block_of[entry], order, roots, visits }
    }

    /// Whether the search came to `block` by way of `above`, or the two are one.
    pub fn is_below(&self, block: usize, above: usize) -> bool {
        self.visits[above].contains(&self.visits[block].start)
    }

    /// A block's predecessors, without the edges by which a landing pad rejoins other code. Such an edge would look
    /// like a second way into a loop.
    pub fn predecessors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.blocks[block].predecessors.iter().copied().filter(move |before| self.roots[*before] == self.roots[block])
    }
}

fn search(blocks: &[Block], entry: usize) -> (Vec<usize>, Vec<usize>, Vec<Range<usize>>) {
    const UNSEEN: usize = usize::MAX;
    let (mut order, mut roots, mut path) = (Vec::new(), vec![UNSEEN; blocks.len()], Vec::new());
    let (mut visits, mut clock) = (vec![0..0; blocks.len()], 0);
    let orphans = (0..blocks.len()).filter(|block| blocks[*block].predecessors.is_empty());
    for root in [entry].into_iter().chain(orphans).chain(0..blocks.len()) {
        if roots[root] != UNSEEN {
            continue;
        }
        let first = order.len();
        (roots[root], visits[root].start) = (root, clock);
        path.push((root, blocks[root].successors.iter()));
        while let Some((block, successors)) = path.last_mut() {
            clock += 1;
            if let Some(&next) = successors.find(|next| roots[**next] == UNSEEN) {
                (roots[next], visits[next].start) = (root, clock);
                path.push((next, blocks[next].successors.iter()));
            } else {
                visits[*block].end = clock;
                order.push(*block);
                path.pop();
            }
        }
        order[first..].reverse();
    }
    (order, roots, visits)
}
