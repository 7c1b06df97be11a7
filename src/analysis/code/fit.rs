//! Tells, by content alone, code that belongs to the records from code that was built before or since.

use foldhash::{HashMap, HashSet};

use super::Candidate;
use crate::index::{Index, Names};
use crate::model::{Detail, FileId, FunctionId, Role, UnitId};
use crate::program::{MachineFunction, Module};
use crate::support::symbols::demangle;

/// LLVM counts some pseudo-instructions that become none or several. So its count may be off by this many, and by one
/// more for every `INSTRUCTIONS_PER_EXTRA_SLACK`.
const SLACK_INSTRUCTIONS: u64 = 3;
const INSTRUCTIONS_PER_EXTRA_SLACK: u64 = 8;
/// GCC also calls a loop vectorized if it only packs elements into a general register, which is narrower than this.
const VECTOR_REGISTER_BYTES: u16 = 16;

/// The facts of the records that machine code can be compared with.
pub struct RecordedCodeFacts<'a> {
    names: Names<'a>,
    /// LLVM's numbers of instructions: several where units differ.
    sizes: HashMap<FunctionId, Vec<u64>>,
    /// The functions in which GCC says that it used vector registers.
    vectorized: HashSet<(UnitId, &'a str)>,
}

fn is_near(recorded: u64, decoded: u64) -> bool {
    recorded.abs_diff(decoded) <= SLACK_INSTRUCTIONS + recorded / INSTRUCTIONS_PER_EXTRA_SLACK
}

/// The file that a function starts in, by the module's own numbers.
fn file_of(module: &Module, function: &MachineFunction) -> FileId {
    module.debug.stack_at(function.parts[0].start).frames()[0].location.file
}

impl<'a> RecordedCodeFacts<'a> {
    pub fn of(index: &'a Index) -> Self {
        let mut fit = Self { names: Names::of(index), sizes: HashMap::default(), vectorized: HashSet::default() };
        let mut with_assembly = HashSet::default();
        for (id, remark) in index.remark_ids().zip(index.remarks()) {
            match index[remark.ty].role {
                Role::InstructionCount => {
                    let sizes = fit.sizes.entry(remark.function).or_default();
                    sizes.extend(index.number::<u64>(remark, "NumInstructions"));
                }
                Role::InstructionMix if index.args(remark).any(|arg| index[arg.key].contains("INLINEASM")) => {
                    with_assembly.insert(remark.function);
                }
                // GCC also says so of a sum that adds one element at a time.
                Role::LoopVectorized
                    if index.number::<u16>(remark, "VectorBytes") >= Some(VECTOR_REGISTER_BYTES)
                        && index
                            .args(remark)
                            .all(|arg| Detail::of_clue(&index[arg.key]) != Some(Detail::FloatOrder)) =>
                {
                    fit.vectorized.extend(index.units_of(id).into_iter().map(|unit| (unit, &index[remark.symbol])));
                }
                _ => {}
            }
        }
        // A block of assembly counts as one instruction.
        fit.sizes.retain(|function, sizes| !sizes.is_empty() && !with_assembly.contains(function));
        fit
    }

    /// Why the candidate is not the code that the records describe, if that shows.
    pub fn misfit(&self, Candidate { module, unit, .. }: &Candidate) -> Option<String> {
        let mut files: HashMap<FileId, Option<FileId>> = HashMap::default();
        module.functions.iter().filter(|function| function.instruction_count > 0).find_map(|function| {
            let name = || demangle(&function.symbol);
            // GCC may throw a vector loop away later. With line tables, its flags are the surer sign.
            if unit.is_some_and(|unit| self.vectorized.contains(&(unit, &function.symbol)))
                && !module.debug.has_lines()
                && !function.loops.is_empty()
                && module.listing(function).iter().all(|instruction| instruction.packed_bits == 0)
            {
                return Some(format!(
                    "it seems built again: {} is vectorized only in the records; -g1 would tell",
                    name()
                ));
            }
            let own = file_of(module, function);
            let file = *files.entry(own).or_insert_with(|| self.names.file(&module.debug.files[own.index()]));
            // A program also holds namesakes from code that has no records.
            let file = file.or((!module.is_linked).then_some(FileId::NONE))?;
            let recorded = self.sizes.get(&self.names.exact_function(&function.symbol, file)?)?;
            let count = function.instruction_count;
            recorded.iter().all(|&size| !is_near(size, count.into())).then(|| {
                let sizes = format!("{} has {count} instructions, and {} in the records", name(), recorded[0]);
                format!("it was built again, or for another target: {sizes}")
            })
        })
    }
}

/// Why `program` was linked from other objects than these, if it was: a linker leaves a function's lines as they are.
pub fn predates(program: &Module, objects: &[&Module]) -> Option<String> {
    fn key<'a>(module: &'a Module, function: &'a MachineFunction) -> (&'a str, &'a str) {
        (&function.symbol, &module.debug.files[file_of(module, function).index()])
    }
    let rows = |module: &Module, function: &MachineFunction| -> Vec<(u64, u32)> {
        let (debug, part) = (&module.debug, &function.parts[0]);
        let rows = debug.row_starts(part).map(|at| (at - part.start, debug.location_at(at)));
        rows.filter(|(_, location)| location.has_line()).map(|(offset, location)| (offset, location.line)).collect()
    };
    let mut compiled: HashMap<_, Vec<(&Module, &MachineFunction)>> = HashMap::default();
    for &object in objects {
        // The linker may take a weak function from any unit.
        for function in object.functions.iter().filter(|function| !function.is_weak) {
            compiled.entry(key(object, function)).or_default().push((object, function));
        }
    }
    let differs = |function: &&MachineFunction| {
        let is_made_by_linker = program.debug.producer_at(function.parts[0].start).starts_with("GNU GIMPLE");
        let copies = compiled.get(&key(program, function)).filter(|_| !is_made_by_linker);
        copies.is_some_and(|copies| copies.iter().all(|(object, copy)| rows(object, copy) != rows(program, function)))
    };
    let function = program.functions.iter().filter(|function| function.aliases.is_empty()).find(differs)?;
    Some(format!("it was not linked from the present objects: {} differs", demangle(&function.symbol)))
}
