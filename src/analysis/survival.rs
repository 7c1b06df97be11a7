//! Which functions became machine code, and so which remarks describe the finished program.

use crate::index::Index;
use crate::model::{FunctionId, Remark, Role, Stage, Standing, Text};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct FunctionSize {
    pub instructions: Option<u64>,
    pub stack_bytes: Option<u64>,
}

#[derive(Clone, Copy, Default)]
struct Fate {
    emitted_by_compiler: bool,
    emitted_by_linker: bool,
    was_inlined: bool,
    has_remarks: bool,
    size: FunctionSize,
}

pub struct Survival {
    fates: Vec<Fate>,
    knows_emission: bool,
    linker_emitted: bool,
}

impl Survival {
    pub fn of(index: &Index) -> Self {
        let mut fates = vec![Fate::default(); index.functions().all().len()];
        for remark in index.remarks() {
            let role = index[remark.ty].role;
            fates[remark.function.index()].has_remarks = true;
            if role.locates_function() {
                let fate = &mut fates[remark.function.index()];
                match remark.provenance.stage {
                    Stage::Compile => fate.emitted_by_compiler = true,
                    Stage::Link => fate.emitted_by_linker = true,
                }
                // Where several units emit a function, the largest copy counts.
                fate.size.instructions = fate.size.instructions.max(index.number(remark, "NumInstructions"));
                fate.size.stack_bytes = fate.size.stack_bytes.max(index.number(remark, "NumStackBytes"));
            } else if role == Role::CallInlined
                && let Some(callee) = index.arg(remark, Text::CALLEE).and_then(|arg| index.function_in(remark, arg))
            {
                fates[callee.index()].was_inlined = true;
            }
        }
        let linker_emitted = fates.iter().any(|fate| fate.emitted_by_linker);
        let knows_emission = linker_emitted || fates.iter().any(|fate| fate.emitted_by_compiler);
        Self { fates, knows_emission, linker_emitted }
    }

    /// Whether a copy of the function is in the program; unknown in a build with no record of the back end.
    pub fn is_emitted(&self, function: FunctionId) -> Option<bool> {
        let fate = &self.fates[function.index()];
        self.knows_emission.then_some(fate.emitted_by_compiler || fate.emitted_by_linker)
    }

    /// Whether some unit of the build optimized the function's body.
    pub fn was_compiled(&self, function: FunctionId) -> bool {
        self.fates[function.index()].has_remarks
    }

    pub fn size(&self, function: FunctionId) -> FunctionSize {
        self.fates[function.index()].size
    }

    /// Whether what was said of `function` at `stage` was the last word on machine code.
    ///
    /// A linker that emits a function optimizes it again, so compile-time records of it are out of date.
    pub fn is_final(&self, function: FunctionId, stage: Stage) -> bool {
        let fate = &self.fates[function.index()];
        // Neither emitted nor inlined: its unit stopped at bitcode, or came from another compiler.
        let is_unaccounted = !self.linker_emitted && !fate.was_inlined;
        !self.knows_emission
            || fate.emitted_by_compiler
            || (stage == Stage::Link && fate.emitted_by_linker)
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
