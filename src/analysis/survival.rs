//! Which functions became machine code, and so which remarks describe the finished program.

use foldhash::HashMap;
use rayon::prelude::*;

use super::code::Code;
use crate::index::Index;
use crate::model::{FunctionId, Remark, Stage, Standing};
use crate::support::symbols::KERNEL_BODY_PREFIX;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct FunctionSize {
    pub instructions: Option<u64>,
    pub stack_bytes: Option<u64>,
}

#[derive(Clone, Copy, Default)]
struct FunctionHistory {
    emitted_by_compiler: bool,
    emitted_by_linker: bool,
    was_inlined: bool,
    has_remarks: bool,
    /// Whether the machine code has a copy of the function. Absent where the code cannot tell.
    is_in_code: Option<bool>,
}

pub struct Survival {
    histories: Vec<FunctionHistory>,
    /// Of the functions that were emitted.
    sizes: HashMap<FunctionId, FunctionSize>,
    knows_emission: bool,
    linker_emitted: bool,
}

/// Whether the remark is about the out-of-line copy of an OpenCL kernel's body, which a launch does not run.
pub fn is_of_kernel_body_copy(index: &Index, remark: &Remark) -> bool {
    index[remark.symbol].starts_with(KERNEL_BODY_PREFIX)
}

fn stated_size(index: &Index, remark: &Remark) -> FunctionSize {
    if is_of_kernel_body_copy(index, remark) {
        return FunctionSize::default();
    }
    FunctionSize {
        instructions: index.number(remark, "NumInstructions"),
        stack_bytes: index.number(remark, "NumStackBytes"),
    }
}

impl Survival {
    pub fn of(index: &Index, code: &Code) -> Self {
        let mut histories = vec![FunctionHistory::default(); index.functions().all().len()];
        index.remarks().iter().for_each(|remark| histories[remark.function.index()].has_remarks = true);
        let mut sizes: HashMap<FunctionId, FunctionSize> = HashMap::default();
        let emissions = index.remarks().par_iter().filter(|remark| index[remark.ty].role.locates_function());
        for (remark, size) in emissions.map(|remark| (remark, stated_size(index, remark))).collect::<Vec<_>>() {
            let history = &mut histories[remark.function.index()];
            match remark.provenance.stage {
                Stage::Twin | Stage::Compile => history.emitted_by_compiler = true,
                Stage::Link => history.emitted_by_linker = true,
            }
            // Where several units emit a function, the largest copy counts.
            let largest = sizes.entry(remark.function).or_default();
            largest.instructions = largest.instructions.max(size.instructions);
            largest.stack_bytes = largest.stack_bytes.max(size.stack_bytes);
        }
        for (function, history) in index.functions().ids().zip(&mut histories) {
            history.was_inlined = !index.tree().hosts_of(function).is_empty();
            history.is_in_code = if code.has(function) { Some(true) } else { code.lacks(function).then_some(false) };
        }
        let linker_emitted = histories.iter().any(|history| history.emitted_by_linker);
        let knows_emission = linker_emitted || histories.iter().any(|history| history.emitted_by_compiler);
        Self { histories, sizes, knows_emission, linker_emitted }
    }

    /// Whether a copy of the function is in the program; unknown in a build with no record of the back end.
    pub fn is_emitted(&self, function: FunctionId) -> Option<bool> {
        let history = &self.histories[function.index()];
        history.is_in_code.or(self.knows_emission.then_some(history.emitted_by_compiler || history.emitted_by_linker))
    }

    /// Whether some unit of the build optimized the function's body.
    pub fn was_compiled(&self, function: FunctionId) -> bool {
        self.histories[function.index()].has_remarks
    }

    pub fn size(&self, function: FunctionId) -> FunctionSize {
        self.sizes.get(&function).copied().unwrap_or_default()
    }

    /// Whether what was said of `function` at `stage` was the last word on machine code.
    ///
    /// A linker that emits a function optimizes it again, so compile-time records of it are out of date.
    pub fn is_final(&self, function: FunctionId, stage: Stage) -> bool {
        let history = &self.histories[function.index()];
        if let Some(is_in_code) = history.is_in_code {
            return is_in_code && (stage == Stage::Link || !history.emitted_by_linker);
        }
        // Neither emitted nor inlined: its unit stopped at bitcode, or came from another compiler.
        let is_unaccounted = !self.linker_emitted && !history.was_inlined;
        !self.knows_emission
            || history.emitted_by_compiler
            || (stage == Stage::Link && history.emitted_by_linker)
            || is_unaccounted
    }

    pub fn survives(&self, remark: &Remark) -> bool {
        match remark.provenance.standing {
            Standing::Superseded | Standing::Dropped => false,
            Standing::Open => self.is_final(remark.function, remark.provenance.stage),
            Standing::Emitted => true,
        }
    }
}
