//! What the remarks mean. Each stage is a value that is worked out once, from all that was read and from the stages
//! before it: the machine code's loops, heat, the inlining model, the sites, findings, where the run goes,
//! and the ranking. A [`View`] chooses what is shown of them.

pub mod callees;
pub mod catalog;
pub mod check;
pub mod code;
pub mod compilers;
pub mod diff;
mod facts;
mod filter;
pub mod findings;
mod generated;
mod heat;
pub mod hot;
pub mod inlining;
mod library;
pub mod matching;
pub mod measured;
pub mod rank;
pub mod reasons;
pub mod samples;
pub mod settings;
pub mod sites;
mod survival;
pub mod trials;
mod view;
mod written;

use code::Code;
use code::loops::{Loops, Rounds};
use compilers::Compilers;
pub use filter::{Filter, FunctionMatches, MinHotness, function_matches};
use findings::Findings;
pub use heat::Heat;
use inlining::Inlining;
use rank::Ranking;
use regex::Regex;
use samples::Spending;
use settings::Commands;
pub use survival::FunctionSize;
pub use view::{RemarkView, View};

use crate::index::Index;
use crate::model::{FunctionId, RemarkId};
use crate::program::Unread;
use crate::sources::SourceText;
use crate::support::cache::Cache;

/// The remarks, the machine code and the heat: all that is known of a build before any verdict.
pub struct Evidence {
    pub index: Index,
    pub code: Code,
    pub loops: Loops,
    pub heat: Heat,
    pub spending: Spending,
    /// By file. No output may quote them, since private ones are among them.
    pub sources: Vec<Option<SourceText>>,
    pub commands: Commands,
}

impl Evidence {
    pub fn new(index: Index, code: Code, heat: Heat, sources: Vec<Option<SourceText>>, commands: Commands) -> Self {
        let loops = Loops::of(&index, &code);
        Self {
            heat: heat.with_loops(&index, &code, &loops),
            index,
            code,
            loops,
            sources,
            commands,
            spending: Spending::default(),
        }
    }

    pub fn with_spending(mut self, spending: Spending) -> Self {
        self.loops.count_rounds(&self.code, &spending);
        Self { spending, ..self }
    }
}

pub struct Analysis {
    pub index: Index,
    pub code: Code,
    pub loops: Loops,
    pub heat: Heat,
    pub compilers: Compilers,
    pub inlining: Inlining,
    pub findings: Findings,
    /// Hottest first. Empty without a profile.
    pub hot: Vec<hot::HotRow>,
    pub ranking: Ranking,
    /// Empty until stored results are added.
    pub trials: trials::Trials,
}

impl Analysis {
    /// With `only_in`, a finding that has copies in matching functions is about those copies alone.
    pub fn new(evidence: Evidence, only_in: Option<&Regex>, cache: &Cache) -> Self {
        let stages = || {
            let (inlining, compilers) = rayon::join(|| Inlining::of(&evidence), || Compilers::of(&evidence));
            let only_in = only_in.map(|pattern| FunctionMatches::new(&evidence.index, pattern));
            (Findings::of(&evidence, &compilers, &inlining, only_in.as_ref()), compilers, inlining)
        };
        // The stages have steps that use one thread, and demangling keeps the others busy meanwhile.
        let ((findings, compilers, inlining), ()) = rayon::join(stages, || evidence.index.demangle_all(cache));
        let hot = hot::rows(&evidence, &findings);
        let Evidence { index, code, loops, heat, sources, .. } = evidence;
        // The ranking can use their memory.
        drop(sources);
        let (ranking, trials) = Default::default();
        let unranked = Self { index, code, loops, heat, compilers, inlining, findings, hot, ranking, trials };
        Self { ranking: Ranking::of(&unranked), ..unranked }
    }

    /// From the function's code where that is at hand, and otherwise from its records.
    pub fn size(&self, function: FunctionId) -> FunctionSize {
        let recorded = self.inlining.survival.size(function);
        // A clone is a function of its own, and a twin has the size of the function that it was merged into.
        let own = if self.code.was_merged(function) { self.code.original(function) } else { function };
        let bodies = self.code.bodies_of(function).filter(|body| body.function == own);
        let Some(machine) = bodies.map(|body| body.machine).find(|it| it.unread != Some(Unread::Bytes)) else {
            return recorded;
        };
        // The compiler knows its own frame best.
        FunctionSize {
            instructions: Some(machine.instruction_count.into()),
            stack_bytes: recorded.stack_bytes.or(machine.stack_bytes),
        }
    }

    /// How many of its iterations one round of the loop's main part does.
    pub fn elements(&self, instance: &findings::Instance) -> Option<u32> {
        self.loops.of_seen(instance.seen)?.parts[0].elements
    }

    /// A loop's iterations for each entry, where the profile has counts.
    pub fn rounds(&self, finding: &findings::Finding) -> Option<f64> {
        let copies = finding.instances.iter().filter(|instance| instance.loop_state().is_some());
        Rounds::mean(copies.filter_map(|instance| self.loops.of_seen(instance.seen)))
    }

    pub fn hotness(&self, id: RemarkId) -> Option<u64> {
        self.heat.of_remark(&self.index, id)
    }
}
