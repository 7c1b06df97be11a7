//! The loops of a graph, and how they nest. By Havlak's method, a cycle with several ways in is a loop too.

use crate::program::flow::Graph;

/// Loops that nest more deeply than this are not told apart.
const MOST_DEPTH: usize = 64;

pub struct Loop {
    /// The block at which the search first entered the loop.
    pub header: usize,
    pub parent: Option<usize>,
    pub latches: Vec<usize>,
    /// The loop's own blocks and the headers of its children, in reverse postorder.
    pub nodes: Vec<usize>,
    /// The blocks outside the loop that lead into it.
    entries: Vec<usize>,
}

pub struct Nest {
    /// Parents come before their children.
    pub loops: Vec<Loop>,
    /// The innermost loop of each block.
    pub loop_of: Vec<Option<usize>>,
}

impl Nest {
    /// `None` beyond [`MOST_DEPTH`].
    pub fn of(graph: &Graph) -> Option<Self> {
        let mut nest = Self { loops: Vec::new(), loop_of: vec![None; graph.blocks.len()] };
        for &header in &graph.order {
            let (latches, entries): (Vec<_>, Vec<_>) =
                graph.predecessors(header).partition(|&before| graph.is_below(before, header));
            if !latches.is_empty() {
                nest.loops.push(Loop { header, parent: None, latches, nodes: Vec::new(), entries });
            }
        }
        for current in (0..nest.loops.len()).rev() {
            nest.claim_blocks(graph, current)?;
        }
        for &block in &graph.order {
            let Some(own) = nest.loop_of[block] else { continue };
            nest.loops[own].nodes.push(block);
            if let Some(parent) = nest.loops[own].parent.filter(|_| nest.loops[own].header == block) {
                nest.loops[parent].nodes.push(block);
            }
        }
        Some(nest)
    }

    /// The loops around a block, innermost first.
    pub fn around(&self, block: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(self.loop_of[block], |inner| self.loops[*inner].parent)
    }

    /// Whether the block is in the loop `outer`, or in a loop inside it.
    pub fn contains(&self, outer: usize, block: usize) -> bool {
        self.around(block).any(|it| it == outer)
    }

    /// What stands for a block among the nodes of a loop, or of the function: itself, or the header of a child.
    pub fn node_in(&self, outer: Option<usize>, block: usize) -> Option<usize> {
        if self.loop_of[block] == outer {
            return Some(block);
        }
        self.around(block).map(|inner| &self.loops[inner]).find(|inner| inner.parent == outer).map(|inner| inner.header)
    }

    /// Walks back from the latches. Inner loops have had their turn, so each block is claimed once.
    fn claim_blocks(&mut self, graph: &Graph, current: usize) -> Option<()> {
        let header = self.loops[current].header;
        self.loop_of[header] = Some(current);
        let mut work = self.loops[current].latches.clone();
        while let Some(block) = work.pop() {
            match self.around(block).enumerate().last() {
                _ if !graph.is_below(block, header) => self.loops[current].entries.push(block),
                None => {
                    self.loop_of[block] = Some(current);
                    work.extend(graph.predecessors(block));
                }
                Some((MOST_DEPTH.., _)) => return None,
                Some((_, outermost)) if outermost != current => {
                    self.loops[outermost].parent = Some(current);
                    work.append(&mut self.loops[outermost].entries);
                }
                Some(_) => {}
            }
        }
        Some(())
    }
}
