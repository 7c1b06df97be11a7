//! The control-flow graph of one function.

mod constants;
mod graph;
mod no_return;
pub mod stack;
mod tables;

use std::ops::Range;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

pub use constants::through_stub;
pub use graph::{Block, Graph};
pub use no_return::NoReturn;

use super::decode::{Flow, Instruction};
use super::image::Image;
use constants::Resolved;
use tables::Cases;

/// How often the graph is built anew. A jump table can be found only once the jumps that lead to it are known.
const MOST_ROUNDS: usize = 6;
/// How the names of functions start that stand in for a jump through a register.
const JUMP_THUNKS: [&str; 3] = ["__x86_indirect_thunk", "__llvm_retpoline", "__llvm_external_retpoline"];

/// Why a function may have loops or calls beside those that were found.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unread {
    /// Some bytes are data, or instructions that the decoder does not know. Nothing in the function can be trusted.
    Bytes,
    /// A jump has targets that are not known.
    Jump,
    /// A callee only seems never to return.
    Return,
    /// The loops nest too deeply.
    Depth,
}

impl Unread {
    /// Whether whole loops may have been missed.
    pub fn hides_loops(self) -> bool {
        self != Self::Return
    }
}

/// A function's instructions and where each leads. Instructions are named by their position in `code`.
pub struct ControlFlow<'a> {
    pub code: &'a [Instruction],
    pub graph: Graph,
    /// Calls and tail calls, with the callee's address where it is known.
    pub callees: HashMap<usize, Option<u64>>,
    /// The calls that do not return.
    pub dead_ends: HashSet<usize>,
    /// The instructions that read a constant pool or the GOT.
    pub constant_loads: HashSet<usize>,
    /// The addresses that instructions spell out, in order.
    pub addresses: Vec<(usize, u64)>,
    pub unread: Option<Unread>,
}

impl<'a> ControlFlow<'a> {
    pub fn of(code: &'a [Instruction], entry: u64, image: &Image, no_return: &NoReturn) -> Self {
        let entry = position_of(code, entry).unwrap_or(0);
        let (mut cases, mut resolved) = (Cases::default(), Resolved::default());
        let mut callees = find_callees(code, image, &resolved, &cases);
        let mut dead_ends = no_return.dead_ends(code, &callees, &cases.targets);
        let mut graph = Graph::new(code, entry, &cases.targets, &dead_ends);
        for _ in 0..MOST_ROUNDS {
            resolved = constants::propagate(code, &graph, image);
            let known = (cases.targets.len(), dead_ends.len());
            tables::read(code, image, &resolved.tables, &mut cases);
            callees = find_callees(code, image, &resolved, &cases);
            dead_ends.extend(no_return.dead_ends(code, &callees, &cases.targets));
            if known == (cases.targets.len(), dead_ends.len()) {
                break;
            }
            graph = Graph::new(code, entry, &cases.targets, &dead_ends);
        }
        let Resolved { constant_loads, addresses, .. } = resolved;
        let mut flow = Self { code, graph, callees, dead_ends, constant_loads, addresses, unread: None };
        flow.unread = flow.find_unread(no_return);
        if flow.unread == Some(Unread::Jump) {
            flow.guess_cases(&mut cases.targets);
            flow.graph = Graph::new(code, entry, &cases.targets, &flow.dead_ends);
        }
        flow
    }

    /// The first instructions of the blocks that nothing is known to lead to: landing pads, and cases.
    fn orphans(&self) -> impl Iterator<Item = usize> {
        let is_orphan = |&(number, block): &(usize, &Block)| {
            block.predecessors.is_empty() && number != self.graph.entry && !self.code[block.code.start].is_padding()
        };
        self.graph.blocks.iter().enumerate().filter(is_orphan).map(|(_, block)| block.code.start)
    }

    fn find_unread(&self, no_return: &NoReturn) -> Option<Unread> {
        let code = self.code;
        let is_within_instruction = |target: u64| {
            let before = code[..code.partition_point(|instruction| instruction.address < target)].last();
            before.is_some_and(|before| target < before.end())
        };
        // A thunk that was written in place calls into its own function, and leaves by a return.
        let entry = self.graph.blocks[self.graph.entry].code.start;
        let leads_anywhere = |(&position, callee): (&usize, &Option<u64>)| match callee {
            Some(callee) => position_of(code, *callee).is_some_and(|target| target != entry),
            None => code[position].flow == Flow::Jump && !self.leaves_frame(position),
        };
        let is_guess = |position: &usize| {
            !no_return::is_last_call(code, *position) && self.callees[position].is_some_and(|it| no_return.is_guess(it))
        };
        if code.iter().any(|it| it.is_undecoded || it.target.is_some_and(is_within_instruction)) {
            Some(Unread::Bytes)
        } else if self.callees.iter().any(leads_anywhere) && self.orphans().next().is_some() {
            Some(Unread::Jump)
        } else {
            self.dead_ends.iter().filter(|it| self.callees.contains_key(it)).any(is_guess).then_some(Unread::Return)
        }
    }

    /// Whether the stack frame is given up just before this jump, as for a tail call.
    fn leaves_frame(&self, jump: usize) -> bool {
        let block = self.graph.blocks.partition_point(|block| block.code.end <= jump);
        let earlier = self.code[self.graph.blocks[block].code.start..jump].iter().rev();
        earlier.take_while(|it| it.flow != Flow::Call).any(stack::gives_back)
    }

    /// The indirect jumps whose tables were not found lead to the blocks after the first that nothing else leads to.
    fn guess_cases(&mut self, cases: &mut HashMap<usize, Vec<usize>>) {
        let is_open = |&jump: &usize| {
            self.code[jump].flow == Flow::Jump && self.callees.get(&jump) == Some(&None) && !self.leaves_frame(jump)
        };
        let jumps: Vec<usize> = self.graph.blocks.iter().map(Block::last).filter(is_open).collect();
        let Some(&first) = jumps.first() else { return };
        cases.extend(jumps.iter().map(|&jump| (jump, vec![first])));
        cases.insert(first, self.orphans().filter(|orphan| *orphan > first).collect());
        self.callees.retain(|position, _| !cases.contains_key(position));
    }

    pub fn code_of(&self, block: usize) -> &'a [Instruction] {
        &self.code[self.graph.blocks[block].code.clone()]
    }

    pub fn last_of(&self, block: usize) -> &Instruction {
        &self.code[self.graph.blocks[block].last()]
    }

    /// The addresses of these blocks, which are in order, joined where they touch.
    pub fn ranges(&self, blocks: &[usize]) -> Vec<Range<u64>> {
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for &block in blocks {
            let (start, end) = (self.code_of(block)[0].address, self.last_of(block).end());
            match ranges.last_mut() {
                Some(last) if last.end == start => last.end = end,
                _ => ranges.push(start..end),
            }
        }
        ranges
    }

    /// For each block, whether every way from it ends in a trap or a call that does not return.
    pub fn failing_blocks(&self) -> Vec<bool> {
        let blocks = &self.graph.blocks;
        let mut ways_left: Vec<usize> = blocks.iter().map(|block| block.successors.len()).collect();
        let ends_badly = |block: usize| {
            let last = blocks[block].last();
            self.code[last].flow == Flow::Trap || self.dead_ends.contains(&last)
        };
        let mut work: Vec<usize> =
            (0..blocks.len()).filter(|block| ways_left[*block] == 0 && ends_badly(*block)).collect();
        let mut fails = vec![false; blocks.len()];
        while let Some(block) = work.pop() {
            fails[block] = true;
            for &before in &blocks[block].predecessors {
                ways_left[before] -= 1;
                let may_leave = self.last_of(before).flow == Flow::Branch
                    && self.callees.contains_key(&blocks[before].last())
                    && !ends_badly(before);
                if ways_left[before] == 0 && !may_leave {
                    work.push(before);
                }
            }
        }
        fails
    }
}

pub fn position_of(code: &[Instruction], address: u64) -> Option<usize> {
    code.binary_search_by_key(&address, |instruction| instruction.address).ok()
}

/// Whether a jump to this address leaves the function. A jump to the end of a part is to a case that cannot happen.
fn is_outside(code: &[Instruction], image: &Image, address: u64) -> bool {
    let before = code[..code.partition_point(|instruction| instruction.address <= address)].last();
    let starts_function = || image.symbol_at(address).is_some_and(|symbol| symbol.range.start == address);
    before.is_none_or(|before| address > before.end() || address == before.end() && starts_function())
}

fn find_callees(
    code: &[Instruction],
    image: &Image,
    resolved: &Resolved,
    cases: &Cases,
) -> HashMap<usize, Option<u64>> {
    let mut callees = HashMap::default();
    for (position, instruction) in code.iter().enumerate() {
        if !matches!(instruction.flow, Flow::Call | Flow::Jump | Flow::Branch) || cases.targets.contains_key(&position)
        {
            continue;
        }
        let target = constants::plain_target(instruction, image).or_else(|| resolved.targets.get(&position).copied());
        if instruction.flow == Flow::Call || target.is_none_or(|target| is_outside(code, image, target)) {
            let is_thunk = |name: &str| JUMP_THUNKS.iter().any(|start| name.starts_with(start));
            let callee = target.map(|target| through_stub(image, target));
            callees.insert(position, callee.filter(|&callee| !image.name_at(callee).is_some_and(|it| is_thunk(it))));
        }
    }
    callees
}
