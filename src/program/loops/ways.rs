//! The ways once round a loop, and what each of them must pass.

use foldhash::HashMap;

use super::Context;

pub struct Ways {
    /// The loop's own blocks in reverse postorder, each with whether some way round the loop skips it.
    pub own_blocks: Vec<(usize, bool)>,
    /// Each of the loop's nodes, with the positions of those that lead to it.
    nodes: Vec<(usize, Vec<usize>)>,
    latches: Vec<usize>,
}

impl Ways {
    pub fn of(context: &Context<'_>, current: usize) -> Self {
        let (nest, graph) = (context.nest, &context.flow.graph);
        let found = &nest.loops[current];
        let ranks: HashMap<usize, usize> = found.nodes.iter().copied().zip(0..).collect();
        let rank_of = |block: usize| ranks.get(&nest.node_in(Some(current), block)?).copied();
        let with_earlier = |(rank, &node): (usize, &usize)| {
            (node, graph.predecessors(node).filter_map(rank_of).filter(|before| *before < rank).collect())
        };
        let nodes: Vec<(usize, Vec<usize>)> = found.nodes.iter().enumerate().map(with_earlier).collect();
        let latches: Vec<usize> = found.latches.iter().filter_map(|&latch| rank_of(latch)).collect();
        // The nodes are in reverse postorder, so an edge skips all that lie between its ends.
        let (mut earliest, mut own_blocks) = (latches.iter().copied().min().unwrap_or(0), Vec::new());
        for (rank, (node, before)) in nodes.iter().enumerate().rev() {
            own_blocks.extend((nest.loop_of[*node] == Some(current)).then_some((*node, earliest < rank)));
            earliest = before.iter().copied().fold(earliest, usize::min);
        }
        own_blocks.reverse();
        Self { own_blocks, nodes, latches }
    }

    /// Whether some way round the loop has none of these blocks.
    pub fn can_avoid(&self, blocks: &[usize]) -> bool {
        let mut is_reached: Vec<bool> = Vec::with_capacity(self.nodes.len());
        for (node, before) in &self.nodes {
            let is_led_to = is_reached.is_empty() || before.iter().any(|&rank| is_reached[rank]);
            is_reached.push(is_led_to && !blocks.contains(node));
        }
        self.latches.iter().any(|&rank| is_reached[rank])
    }
}
