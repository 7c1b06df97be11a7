//! Callgrind tells what each call cost, but keeps no stacks. This module works them out from the calls.

use foldhash::HashMap;

use crate::program::recording::{MOST_CALLERS, Stack};

/// No stack is split into parts smaller than one in so many of the run, which bounds their number.
const FINEST_PARTS: u64 = 20_000;

/// The process and the name are positions in the recording's names, and the object in its objects.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Function {
    pub process: usize,
    pub object: usize,
    pub name: usize,
}

pub struct Call {
    pub caller: Function,
    pub point: u32,
    /// The call's cost, with all that the callee called in turn.
    pub inclusive: u64,
}

/// `own` has a point in each function, and the function's own cost. That cost goes to the function's callers, and on
/// to theirs, in proportion to what their calls cost.
pub fn of(own: &HashMap<Function, (u32, u64)>, calls_of: &HashMap<Function, Vec<Call>>, total: u64) -> Vec<Stack> {
    let (mut stacks, smallest) = (Vec::new(), (total / FINEST_PARTS).max(1));
    let mut pending: Vec<_> =
        own.iter().map(|(&function, &(point, cost))| (vec![function], vec![point], cost)).collect();
    while let Some((functions, points, cost)) = pending.pop() {
        let calls = calls_of.get(&functions[functions.len() - 1]).filter(|_| points.len() <= MOST_CALLERS);
        let calls: Vec<&Call> = calls.into_iter().flatten().filter(|call| !functions.contains(&call.caller)).collect();
        if calls.is_empty() {
            stacks.push(Stack { process: functions[0].process, points, events: cost });
            continue;
        }
        let all: u128 = calls.iter().map(|call| u128::from(call.inclusive)).sum();
        let (mut so_far, mut given) = (0, 0);
        for call in calls {
            so_far += u128::from(call.inclusive);
            // A part that is too small goes with the next call's.
            let part = (u128::from(cost) * so_far / all) as u64 - given;
            if part >= smallest || so_far == all && part > 0 {
                given += part;
                pending.push(([&functions[..], &[call.caller]].concat(), [&points[..], &[call.point]].concat(), part));
            }
        }
    }
    stacks.sort_unstable();
    stacks
}
