//! What a profiler counted in each program and library of a run.

use std::path::PathBuf;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::binary::hex;

/// The path of the object that stands for the kernel.
pub const KERNEL: &str = "[kernel]";
/// How many callers of a sample are followed, in search of a line of the project.
pub const MOST_CALLERS: usize = 32;

#[derive(Default, Serialize, Deserialize)]
pub struct Recording {
    /// The hits of the whole run, the kernel and unknown code too.
    pub total: Hits,
    pub unit: CountedEvent,
    pub objects: Vec<ProfiledObject>,
    pub positions: Positions,
    /// The files, functions and processes that the other tables refer to by position.
    pub names: Vec<String>,
    pub points: Vec<Point>,
    /// Each event of the run is in one of the stacks.
    pub stacks: Vec<Stack>,
    /// Whether [`Hits::jumps`] were counted.
    pub has_jumps: bool,
    /// Whether the kernel's time is missing from the total.
    pub omits_kernel: bool,
}

/// What a profile counts. The code calls all of them samples.
#[derive(Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum CountedEvent {
    #[default]
    Samples,
    Instructions,
    /// Any other event of a profile in Callgrind's format.
    Events,
}

/// What the keys of [`ProfiledObject::hits`] are.
#[derive(Default, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Positions {
    #[default]
    FileOffsets,
    Addresses,
}

#[derive(Default, Serialize, Deserialize)]
pub struct ProfiledObject {
    pub path: PathBuf,
    pub build_id: Option<Vec<u8>>,
    pub hits: HashMap<u64, Hits>,
    /// The same counts by line, where the profiler looked lines up itself.
    pub lines: HashMap<SourcePlace, Hits>,
}

#[derive(Default, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SourcePlace {
    pub file: usize,
    pub line: u32,
    /// The function of the program that holds this code, perhaps inlined.
    pub function: usize,
    pub function_file: usize,
}

#[derive(Default, Clone, Copy, Serialize, Deserialize)]
pub struct Hits {
    /// In samples of the run's average weight, or in Callgrind's counts.
    pub own: u64,
    /// The samples in the function that the instruction here had called, in the same unit.
    pub in_callee: u64,
    /// The events that `own` stands for. Shares that are worked out from these have no rounding in them.
    pub events: u64,
    /// How often the conditional branch here was taken.
    pub jumps: u64,
    /// The instruction's position in [`Recording::points`], by which stacks name it.
    pub point: Option<u32>,
}

/// An instruction that a stack passes through.
#[derive(Serialize, Deserialize)]
pub struct Point {
    pub object: usize,
    /// The symbol that holds the instruction, where the object has one.
    pub function: Option<usize>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Stack {
    pub process: usize,
    /// A point in the function that ran, then the calls that led there, innermost first.
    pub points: Vec<u32>,
    pub events: u64,
}

impl CountedEvent {
    pub fn plural(self) -> &'static str {
        match self {
            Self::Samples => "samples",
            Self::Instructions => "instructions",
            Self::Events => "events",
        }
    }
}

impl Recording {
    /// The point and the hits at a position of an object. Both are made on first use.
    pub fn hits_at(&mut self, object: usize, position: u64, function: Option<usize>) -> (u32, &mut Hits) {
        let hits = self.objects[object].hits.entry(position).or_default();
        let point = *hits.point.get_or_insert_with(|| {
            self.points.push(Point { object, function });
            self.points.len() as u32 - 1
        });
        (point, hits)
    }

    /// Whether each table names only what the others have. A recording that was read from a file may not.
    pub fn is_whole(&self) -> bool {
        let is_name = |name: usize| name < self.names.len();
        let is_point = |point: &u32| (*point as usize) < self.points.len();
        let mut places = self.objects.iter().flat_map(|object| object.lines.keys());
        self.points.iter().all(|it| it.object < self.objects.len() && it.function.is_none_or(is_name))
            && self
                .stacks
                .iter()
                .all(|it| is_name(it.process) && !it.points.is_empty() && it.points.iter().all(is_point))
            && places.all(|it| [it.file, it.function, it.function_file].into_iter().all(is_name))
    }
}

impl ProfiledObject {
    /// Whether the object is a file, unlike the kernel and code that was made during the run.
    pub fn is_file(&self) -> bool {
        self.path.has_root() && !self.path.starts_with("//anon")
    }

    /// A message that gives both build-ids, if the profile has one and `found` is another.
    pub fn other_build_id(&self, found: Option<&[u8]>) -> Option<String> {
        let (wanted, found) = (hex(self.build_id.as_deref()?), found.map_or("none".to_owned(), hex));
        // perf pads a short build-id with zeros.
        let differs = wanted.trim_end_matches("00") != found.trim_end_matches("00");
        differs.then(|| format!("its build-id is {found}, but the profile was recorded with {wanted}; record it again"))
    }
}

/// Turns events into samples of the run's average weight. It rounds a running sum and not each term, so a whole loop
/// or function is off by at most one sample.
pub struct Rounder {
    total: Hits,
    events: u128,
    samples: u128,
}

impl Rounder {
    pub fn new(total: Hits) -> Self {
        Self { total, events: 0, samples: 0 }
    }

    pub fn samples_for(&mut self, events: u64) -> u64 {
        let (all_events, before) = (u128::from(self.total.events.max(1)), self.samples);
        self.events = all_events.min(self.events + u128::from(events));
        self.samples = (self.events * u128::from(self.total.own) + all_events / 2) / all_events;
        (self.samples - before) as u64
    }
}
