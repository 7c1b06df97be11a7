//! The part of a run that is spent outside the build's code, each piece on the project's line that led there.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::analysis::code::{Body, Code, Sample};
use crate::index::Index;
use crate::model::{Frame, FunctionId};
use crate::program::recording::{KERNEL, Recording, Rounder, Stack};
use crate::program::without_version;
use crate::support::sorted::last_up_to;
use crate::support::symbols::{Name, demangle};

/// How many jumps from one function of the build to the next are followed, where they have left no frame.
const MOST_TAIL_CALLS: usize = 3;
/// No call instruction is longer.
const LONGEST_CALL: u64 = 15;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Area {
    /// A shared library, with the name of its file.
    Library(String),
    Kernel,
    OtherProcess,
    /// Code in one of the build's processes that no call of the build's is known to lead to, such as the loader.
    Uncalled,
    /// What the profile tells nothing about.
    Unknown,
    /// What the filters leave out.
    Hidden,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Outside {
    pub area: Area,
    /// Of the function by which a library was entered, or of a process or a file.
    pub name: String,
    pub caller: Option<Caller>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Caller {
    /// The project's innermost frame. Where the stack has none, the build's innermost.
    pub frame: Frame,
    /// The body and address of that frame's call.
    pub call: Option<(u32, u64)>,
}

struct CallStacks<'a> {
    recording: &'a Recording,
    index: &'a Index,
    code: &'a Code,
    /// By point, where that is in the build's code.
    in_build: HashMap<u32, &'a Sample>,
    /// The objects of the build whose samples have lines and no points.
    by_lines: &'a HashSet<usize>,
}

/// Each piece of the run outside the build's code, with its samples.
pub fn attribute(
    recording: &Recording,
    samples: &[Sample],
    by_lines: &HashSet<usize>,
    index: &Index,
    code: &Code,
) -> Vec<(Outside, u64)> {
    let in_build = samples.iter().filter(|it| it.is_of_build).filter_map(|it| Some((it.hits.point?, it))).collect();
    let stacks = CallStacks { recording, index, code, in_build, by_lines };
    let through_build = recording.stacks.iter().filter(|stack| stack.points.iter().any(|&it| stacks.is_in_build(it)));
    let own_processes: HashSet<usize> = through_build.map(|stack| stack.process).collect();

    let mut events: BTreeMap<Outside, u64> = BTreeMap::new();
    for stack in recording.stacks.iter().filter(|stack| !stacks.is_in_build(stack.points[0])) {
        let outside =
            stacks.called(stack).unwrap_or_else(|| stacks.uncalled(stack, own_processes.contains(&stack.process)));
        let sum = events.entry(outside).or_default();
        *sum = sum.saturating_add(stack.events);
    }
    let mut rounder = Rounder::new(recording.total);
    events.into_iter().map(|(outside, events)| (outside, rounder.samples_for(events))).collect()
}

/// The events of each function that `samples` have no name for.
pub fn by_function(recording: &Recording, samples: &[Sample], by_lines: &HashSet<usize>) -> Vec<(String, u64)> {
    let named = samples.iter().filter(|it| it.frames[0].function.is_some());
    let named: HashSet<u32> = named.filter_map(|it| it.hits.point).collect();
    let is_foreign =
        |point: u32| !named.contains(&point) && !by_lines.contains(&recording.points[point as usize].object);
    let stacks = recording.stacks.iter().filter(|stack| is_foreign(stack.points[0]));
    let by_point = stacks.map(|stack| (stack.points[0], stack.events)).into_grouping_map().sum();
    let name = |point: u32| function_at(recording, point).unwrap_or_else(|| file_at(recording, point));
    by_point.into_iter().map(|(point, events)| (name(point), events)).into_grouping_map().sum().into_iter().collect()
}

fn function_at(recording: &Recording, point: u32) -> Option<String> {
    let name = &recording.names[recording.points[point as usize].function?];
    // Callgrind adds `'2` for a recursive call, and names a function without a symbol by its address.
    let symbol = without_version(name.trim_end_matches("'2"));
    (!symbol.starts_with("0x") && symbol != "???").then(|| Name::new(demangle(symbol)).short().to_owned())
}

/// The name of a point's object file, without its folder, since reports get published.
fn file_at(recording: &Recording, point: u32) -> String {
    let path = &recording.objects[recording.points[point as usize].object].path;
    path.file_name().map_or("[unknown]".into(), |name| name.to_string_lossy().into_owned())
}

impl<'a> CallStacks<'a> {
    fn is_in_build(&self, point: u32) -> bool {
        self.in_build.contains_key(&point) || self.by_lines.contains(&self.recording.points[point as usize].object)
    }

    fn called(&self, stack: &Stack) -> Option<Outside> {
        let exit = stack.points.iter().position(|point| self.in_build.contains_key(point))?;
        let (entry, last_in_build) = (stack.points[exit - 1], self.in_build[&stack.points[exit]]);
        let entered = function_at(self.recording, entry);
        let mut callee = last_in_build.body.and_then(|body| callee_at(self.code.body(body), last_in_build.address));
        // Innermost first.
        let mut callers = Vec::new();
        if let Some(own) = callee.take_if(|callee| self.is_of_build(*callee))
            && let Some((body, address)) = self.jump_out_of(own, entered.as_deref())
        {
            callee = body.callee_at(address);
            let frames = body.stack_at(address).0.into_iter().rev();
            callers.extend(frames.map(|frame| Caller { frame, call: Some((body.id, address)) }));
        }
        for sample in stack.points[exit..].iter().filter_map(|point| self.in_build.get(point)) {
            let call = sample.body.map(|body| (body, sample.address));
            callers.extend(sample.frames.iter().rev().map(|&frame| Caller { frame, call }));
        }
        let in_project = callers.iter().find(|caller| self.index.is_in_project(caller.frame.location));
        let caller = in_project.or_else(|| callers.iter().find(|caller| caller.frame.location.has_line())).copied();

        // The call names `memcpy`, where a function such as `__memmove_avx` is entered. With Rust's `__rust_alloc` and
        // `malloc` it is the other way round.
        let names = callee.map(|callee| self.index.name(callee).short().to_owned()).into_iter().chain(entered);
        let name = names.filter(|name| !name.starts_with("0x")).min_by_key(|name| name.starts_with('_'));
        let file = file_at(self.recording, entry);
        Some(Outside { name: name.unwrap_or_else(|| file.clone()), area: Area::Library(file), caller })
    }

    fn uncalled(&self, stack: &Stack, is_own_process: bool) -> Outside {
        let (point, file) = (stack.points[0], file_at(self.recording, stack.points[0]));
        let is_file = self.recording.objects[self.recording.points[point as usize].object].is_file();
        let hides_callers = stack.points.len() == 1 || stack.points.iter().any(|&it| self.is_in_build(it));
        let (area, name) = if file == KERNEL {
            (Area::Kernel, "kernel".to_owned())
        } else if !is_own_process {
            (Area::OtherProcess, self.recording.names[stack.process].clone())
        } else if hides_callers && is_file {
            (Area::Library(file.clone()), function_at(self.recording, point).unwrap_or(file))
        } else {
            (Area::Uncalled, file)
        };
        Outside { area, name, caller: None }
    }

    fn is_of_build(&self, function: FunctionId) -> bool {
        self.code.bodies_of(function).any(|body| body.is_of_build())
    }

    /// The one jump by which a call of `function` can have left the build's code for the function `entered`.
    fn jump_out_of(&self, function: FunctionId, entered: Option<&str>) -> Option<(Body<'a>, u64)> {
        let (mut functions, mut jumps) = (vec![function], Vec::new());
        for _ in 0..MOST_TAIL_CALLS {
            for body in std::mem::take(&mut functions).into_iter().unique().flat_map(|it| self.code.bodies_of(it)) {
                for (call, callee) in body.calls().filter(|(call, _)| call.is_tail) {
                    match callee.filter(|&callee| self.is_of_build(callee)) {
                        Some(own) => functions.push(own),
                        None => jumps.push((body, call.address, callee)),
                    }
                }
            }
        }
        let is_entered =
            |callee: Option<FunctionId>| callee.is_some_and(|it| Some(self.index.name(it).short()) == entered);
        if jumps.iter().any(|(.., callee)| is_entered(*callee)) {
            jumps.retain(|(.., callee)| is_entered(*callee));
        }
        let lines = jumps.into_iter().unique_by(|(body, address, _)| body.location_at(*address).whole_line());
        lines.exactly_one().ok().map(|(body, address, _)| (body, address))
    }
}

/// perf gives an address inside the call.
fn callee_at(body: Body<'_>, address: u64) -> Option<FunctionId> {
    let call = last_up_to(&body.machine.calls, address, |call| call.address)?;
    body.callee_at(call.address).filter(|_| address - call.address < LONGEST_CALL)
}
