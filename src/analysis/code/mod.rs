//! The machine code of the build, in the index's files and functions.

mod copies;
pub mod extract;
mod fit;
mod link;
pub mod loops;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use foldhash::HashMap;

pub use copies::Copies;
pub use fit::{RecordedCodeFacts, predates};
pub use link::link;

use crate::model::{FileId, Frame, FunctionId, InlineStack, Lists, Location, UnitId};
use crate::program::recording::Hits;
use crate::program::{Architecture, ListedInstruction, MachineFunction, Module, SourceLanguage, Unread, Work};
use crate::support::sorted;

/// An object or program that was opened, with what is known of it.
pub struct Candidate {
    pub module: Module,
    /// The record file that the object lies beside.
    pub unit: Option<UnitId>,
    /// By address, for a program that was profiled.
    pub samples: Option<Vec<(u64, Hits)>>,
    /// Whether verdicts may rest on its instructions. Without that, it still places samples and tells inlined bytes.
    pub is_trusted: bool,
}

impl Candidate {
    pub fn new(module: Module, unit: Option<UnitId>) -> Self {
        Self { module, unit, samples: None, is_trusted: true }
    }

    /// Whether the object is from rustc's second compile of a crate. That code does not ship, so it stands only for
    /// the functions that rustc leaves to other crates.
    pub fn is_of_twin(&self) -> bool {
        self.module.path.as_os_str().as_encoded_bytes().ends_with(crate::records::TWIN_OBJECT.as_bytes())
    }
}

/// What a profile has at one address, or on one line.
pub struct Sample {
    /// Outermost first; never empty.
    pub frames: Vec<Frame>,
    pub hits: Hits,
    /// Absent where verdicts do not rest on that code.
    pub body: Option<u32>,
    pub address: u64,
    /// Whether the build compiled its function. A program also holds prebuilt code, such as Rust's library.
    pub is_of_build: bool,
}

struct LinkedModule {
    module: Module,
    /// Each address that has samples of its own, with their number.
    samples: Option<Vec<(u64, u64)>>,
    /// `files` and `scope_functions` go by the module's own numbers, and are absent for what is of no interest.
    files: Vec<FileId>,
    scope_functions: Vec<Option<FunctionId>>,
}

struct StoredBody {
    module: usize,
    position: usize,
    function: FunctionId,
    /// The callee of each of the function's calls.
    callees: Vec<Option<FunctionId>>,
    /// For each copy inlined into the function, the number of its scope.
    inlined_scopes: Vec<u32>,
    has_project_code: bool,
    is_of_build: bool,
    /// Further copies of a function are kept only for their samples.
    is_first: bool,
}

#[derive(Default)]
pub struct Code {
    modules: Vec<LinkedModule>,
    bodies: Vec<StoredBody>,
    /// The ids of the bodies, by the function that they were made from.
    by_original: Lists<u32>,
    /// For each function, the one that it is a clone of or was merged with, or itself.
    originals: Vec<FunctionId>,
    /// In order, each function whose code serves another as well, with that one.
    twins: Vec<(FunctionId, FunctionId)>,
    copies: HashMap<FunctionId, Copies>,
    /// By function: whether its units' code was read, and has no copy of it.
    absent: Vec<bool>,
}

/// One function's machine code.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub id: u32,
    pub function: FunctionId,
    pub machine: &'a MachineFunction,
    stored: &'a StoredBody,
    linked: &'a LinkedModule,
}

/// A frame, with the inlined copy that it is in. Two copies of one function have different scopes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ScopedFrame {
    /// Absent for the function's own text.
    pub scope: Option<u32>,
    pub frame: Frame,
}

/// A function that was inlined at a place.
pub struct InlinedCopy {
    pub callee: FunctionId,
    pub call: Location,
}

impl Code {
    pub fn is_empty(&self) -> bool {
        self.bodies.is_empty()
    }

    pub fn body(&self, id: u32) -> Body<'_> {
        let stored = &self.bodies[id as usize];
        let linked = &self.modules[stored.module];
        Body { id, function: stored.function, machine: &linked.module.functions[stored.position], stored, linked }
    }

    pub fn bodies(&self) -> impl Iterator<Item = Body<'_>> {
        (0..self.bodies.len() as u32).map(|id| self.body(id))
    }

    pub fn original(&self, function: FunctionId) -> FunctionId {
        self.originals.get(function.index()).copied().unwrap_or(function)
    }

    /// The code of a function and of its clones.
    pub fn bodies_of(&self, function: FunctionId) -> impl Iterator<Item = Body<'_>> + Clone {
        self.by_original.get_or_empty(self.original(function).0).iter().map(|&id| self.body(id))
    }

    pub fn has(&self, function: FunctionId) -> bool {
        self.bodies_of(function).next().is_some()
    }

    pub fn has_undecoded_bytes(&self, function: FunctionId) -> bool {
        self.bodies_of(function).any(|body| body.machine.unread == Some(Unread::Bytes))
    }

    pub fn is_sampled(&self, function: FunctionId) -> bool {
        self.bodies_of(function).any(|body| body.is_sampled())
    }

    /// The functions that a compiler or linker merged into this one, since their code was the same.
    pub fn merged_into(&self, function: FunctionId) -> impl Iterator<Item = FunctionId> + Clone {
        sorted::with_key(&self.twins, function, |(kept, _)| *kept).iter().map(|(_, twin)| *twin)
    }

    pub fn was_merged(&self, function: FunctionId) -> bool {
        self.merged_into(self.original(function)).any(|twin| twin == function)
    }

    /// Absent where no debug information was read.
    pub fn copies_of(&self, function: FunctionId) -> Option<Copies> {
        (!self.modules.is_empty()).then(|| self.copies.get(&function).copied().unwrap_or_default())
    }

    /// Whether the code shows that the function was inlined everywhere, or dropped.
    pub fn lacks(&self, function: FunctionId) -> bool {
        self.absent.get(function.index()).copied().unwrap_or(false)
    }

    /// Makes `lacks` false for a function whose unit had no code. Saved records no longer say which unit that was.
    pub fn leave_unknown(&mut self, function: FunctionId) {
        if let Some(is_absent) = self.absent.get_mut(function.index()) {
            *is_absent = false;
        }
    }

    pub fn forget_samples(&mut self) {
        self.modules.iter_mut().for_each(|linked| linked.samples = None);
    }

    /// The samples of the program at `path`, if it was profiled.
    pub fn samples_of(&self, path: &Path) -> Option<&[(u64, u64)]> {
        self.modules.iter().find(|linked| linked.module.path == path)?.samples.as_deref()
    }

    /// The files that code was taken from, each with whether it can be used without those beside it.
    pub fn files(&self) -> BTreeMap<&Path, bool> {
        let mut files = BTreeMap::new();
        for module in self.bodies().map(|body| &body.linked.module) {
            *files.entry(module.path.as_path()).or_insert(true) &= module.is_self_contained;
        }
        files
    }
}

impl LinkedModule {
    /// `host` is the function whose code has the address.
    fn scoped_frames_at(&self, address: u64, host: Option<FunctionId>) -> Vec<ScopedFrame> {
        let debug = &self.module.debug;
        let mut spots = Vec::with_capacity(8);
        let (mut location, mut next) = (link::linked(debug.location_at(address), &self.files), debug.scope_at(address));
        while let Some(number) = next.filter(|&number| debug.scopes[number as usize].parent.is_some()) {
            let function = self.scope_functions[number as usize];
            spots.push(ScopedFrame { scope: Some(number), frame: Frame { function, location } });
            let scope = &debug.scopes[number as usize];
            (location, next) = (link::linked(scope.call, &self.files), scope.parent);
        }
        spots.push(ScopedFrame { scope: None, frame: Frame { function: host, location } });
        spots.reverse();
        spots
    }
}

impl<'a> Body<'a> {
    /// Whether some of its code is from the project's own files.
    pub fn has_project_code(&self) -> bool {
        self.stored.has_project_code
    }

    /// Whether the function has the project's code or records. A prebuilt library's function has neither.
    pub fn is_of_build(&self) -> bool {
        self.stored.is_of_build
    }

    pub fn path(&self) -> &'a Path {
        &self.linked.module.path
    }

    pub fn architecture(&self) -> Option<Architecture> {
        self.linked.module.architecture
    }

    pub fn is_for_apple(&self) -> bool {
        self.linked.module.is_mach_o
    }

    /// The compiler's name and, from GCC, its flags.
    pub fn producer(&self) -> &'a str {
        self.linked.module.debug.producer_at(self.machine.parts[0].start)
    }

    pub fn is_from_gcc(&self) -> bool {
        self.producer().starts_with("GNU ")
    }

    pub fn row_start_of(&self, address: u64) -> Option<u64> {
        self.linked.module.debug.row_start_of(address)
    }

    pub fn language(&self) -> Option<SourceLanguage> {
        self.linked.module.debug.language_at(self.machine.parts[0].start)
    }

    pub fn listing(&self) -> Vec<ListedInstruction<'a>> {
        self.linked.module.listing(self.machine)
    }

    pub fn listing_in(&self, ranges: &[Range<u64>]) -> Vec<ListedInstruction<'a>> {
        self.linked.module.listing_in(self.machine, ranges)
    }

    pub fn work(&self) -> Vec<Work> {
        self.work_in(&self.machine.parts)
    }

    pub fn work_in(&self, ranges: &[Range<u64>]) -> Vec<Work> {
        self.linked.module.work(self.machine, ranges)
    }

    pub fn att_text(&self, address: u64) -> Option<(String, Option<&'a str>)> {
        self.linked.module.att_text(self.machine, address)
    }

    /// An instruction's place in its innermost frame.
    pub fn location_at(&self, address: u64) -> Location {
        link::linked(self.linked.module.debug.location_at(address), &self.linked.files)
    }

    /// The scope of the innermost inlined copy that has the instruction.
    pub fn inlined_copy_at(&self, address: u64) -> Option<u32> {
        let debug = &self.linked.module.debug;
        debug.scope_at(address).filter(|&number| debug.scopes[number as usize].parent.is_some())
    }

    /// Outermost first; never empty.
    pub fn scoped_frames_at(&self, address: u64) -> Vec<ScopedFrame> {
        self.linked.scoped_frames_at(address, Some(self.function))
    }

    pub fn stack_at(&self, address: u64) -> InlineStack {
        InlineStack(self.scoped_frames_at(address).into_iter().map(|spot| spot.frame).collect())
    }

    /// An address for each change of place within `ranges`.
    pub fn row_starts(&self, ranges: &'a [Range<u64>]) -> impl Iterator<Item = u64> + use<'a> {
        let debug = &self.linked.module.debug;
        ranges.iter().flat_map(|range| debug.row_starts(range))
    }

    /// Each call with its callee, which is absent for a call through a pointer.
    pub fn calls(&self) -> impl Iterator<Item = (&'a crate::program::Call, Option<FunctionId>)> + Clone + use<'a> {
        self.machine.calls.iter().zip(self.stored.callees.iter().copied())
    }

    pub fn callee_at(&self, address: u64) -> Option<FunctionId> {
        self.stored.callees[self.machine.calls.binary_search_by_key(&address, |call| call.address).ok()?]
    }

    pub fn inlined_copies(self) -> impl Iterator<Item = InlinedCopy> + use<'a> {
        self.stored.inlined_scopes.iter().filter_map(move |&number| {
            let (scope, callee) =
                (&self.linked.module.debug.scopes[number as usize], self.linked.scope_functions[number as usize]?);
            Some(InlinedCopy { callee, call: link::linked(scope.call, &self.linked.files) })
        })
    }

    pub fn is_sampled(&self) -> bool {
        self.linked.samples.is_some()
    }

    /// Each sampled address in `range`, with its count.
    pub fn samples_in(&self, range: &Range<u64>) -> &'a [(u64, u64)] {
        let all = self.linked.samples.as_deref().unwrap_or_default();
        let rest = &all[all.partition_point(|(address, _)| *address < range.start)..];
        &rest[..rest.partition_point(|(address, _)| *address < range.end)]
    }

    pub fn samples(self) -> impl Iterator<Item = &'a (u64, u64)> {
        self.machine.parts.iter().flat_map(move |part| self.samples_in(part))
    }

    pub fn sample_count(&self, ranges: &[Range<u64>]) -> u64 {
        ranges.iter().flat_map(|range| self.samples_in(range)).map(|(_, count)| count).sum()
    }

    pub fn samples_at(&self, address: u64) -> u64 {
        self.samples_in(&(address..address.saturating_add(1))).first().map_or(0, |(_, count)| *count)
    }
}
