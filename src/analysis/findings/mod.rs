//! A remark is what the compiler said; a finding is the one verdict on a place, with its cause.
//!
//! Findings need no source text, so a baseline gives the same ones as the build that it was saved from.

mod calls;
mod describe;
mod identity;
mod loops;
mod memory;
mod rank;
mod registers;

use std::cmp::Reverse;
use std::sync::OnceLock;

pub use identity::Identity;
pub use rank::Entry;

use super::Heat;
use super::inlining::Inlining;
use crate::index::Index;
use crate::model::{FunctionId, Location, RemarkId, Topic, named_enum};

named_enum! {
    Verdict { Missed = "missed", Partial = "partial", Done = "done" }
}

/// Why one instance came out as it did.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The number of a site of the inlining model.
    Call(u32),
    Vectorized,
    Unrolled,
    OpaqueCall {
        callee: Option<FunctionId>,
        at: Location,
    },
    /// The loop's bound is loaded again in each iteration.
    AliasedBound {
        store: Location,
    },
    /// Rust's check of an index is a second way out of the loop.
    BoundsCheck {
        at: Location,
    },
    /// The instance's remark is the vectorizer's most telling reason, or its bare verdict.
    LoopObstacle,
    PragmaIgnored,
    Clobbered {
        culprit: Location,
        is_call: bool,
        callee: Option<FunctionId>,
    },
    NotHoisted,
    Spills,
}

/// The outcome in one inline context.
#[derive(Debug, Clone, Copy)]
pub struct Instance {
    pub function: FunctionId,
    pub is_done: bool,
    pub cause: Cause,
    /// The remark that says it best.
    pub remark: RemarkId,
    pub hotness: Option<u64>,
}

/// How far a missed optimization deserves attention, whatever its heat.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Prospect {
    Normal,
    /// Nothing short of a rewrite would change it, such as a loop that walks a list.
    Remote,
    /// A call into a library or the compiler's runtime. It is never listed, and only a diff looks at it.
    None,
}

#[derive(Debug)]
pub struct Finding {
    pub topic: Topic,
    pub verdict: Verdict,
    pub location: Location,
    /// Never empty. Missed ones first, hottest first.
    pub instances: Vec<Instance>,
    /// In order.
    pub evidence: Vec<RemarkId>,
    /// Of the hottest instance that was missed, or of all where none was.
    pub hotness: Option<u64>,
    pub prospect: Prospect,
    /// The finding's position in [`Findings::all`].
    pub number: u32,
}

pub struct Findings {
    /// By location.
    all: Vec<Finding>,
    ranking: rank::Ranking,
    identities: OnceLock<Vec<Identity>>,
}

/// What every kind of finding is made from.
#[derive(Clone, Copy)]
struct Facts<'a> {
    index: &'a Index,
    heat: &'a Heat,
    inlining: &'a Inlining,
}

impl Facts<'_> {
    fn instance(&self, remark: RemarkId, is_done: bool, cause: Cause) -> Instance {
        Instance {
            function: self.index[remark].function,
            is_done,
            cause,
            remark,
            hotness: self.heat.of_remark(self.index, remark),
        }
    }

    fn survives(&self, id: RemarkId) -> bool {
        self.inlining.survival.survives(&self.index[id])
    }
}

impl Finding {
    fn new(
        topic: Topic,
        location: Location,
        mut instances: Vec<Instance>,
        mut evidence: Vec<RemarkId>,
    ) -> Option<Self> {
        instances.sort_by_key(|instance| (instance.is_done, Reverse(instance.hotness)));
        instances.shrink_to_fit();
        evidence.sort_unstable();
        evidence.dedup();
        let (first, last) = (instances.first()?, instances.last()?);
        let verdict = match (first.is_done, last.is_done) {
            (true, _) => Verdict::Done,
            (false, true) => Verdict::Partial,
            (false, false) => Verdict::Missed,
        };
        Some(Self {
            topic,
            verdict,
            location,
            hotness: first.hotness,
            instances,
            evidence,
            prospect: Prospect::Normal,
            number: 0,
        })
    }

    /// The instance that the finding's cause is told from.
    pub fn lead(&self) -> &Instance {
        &self.instances[0]
    }

    pub fn is_listed(&self) -> bool {
        self.prospect != Prospect::None
    }

    /// The inline contexts, each once, in the order of the instances.
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        let mut seen = foldhash::HashSet::default();
        let is_single = self.instances.len() == 1;
        self.instances
            .iter()
            .map(|instance| instance.function)
            .filter(move |function| is_single || seen.insert(*function))
    }

    /// The function that was called, or that is to blame.
    pub fn callee(&self, inlining: &Inlining) -> Option<FunctionId> {
        match self.lead().cause {
            Cause::Call(site) => Some(inlining.sites()[site as usize].callee),
            Cause::OpaqueCall { callee, .. } | Cause::Clobbered { callee, .. } => callee,
            _ => None,
        }
    }

    /// The call or store that is to blame.
    pub fn culprit(&self) -> Option<Location> {
        match self.lead().cause {
            Cause::OpaqueCall { at: culprit, .. }
            | Cause::BoundsCheck { at: culprit }
            | Cause::AliasedBound { store: culprit }
            | Cause::Clobbered { culprit, .. } => Some(culprit).filter(|culprit| culprit.has_line()),
            _ => None,
        }
    }
}

impl Findings {
    pub fn of(index: &Index, heat: &Heat, inlining: &Inlining) -> Self {
        let facts = Facts { index, heat, inlining };
        let (mut all, others) =
            rayon::join(|| memory::find(facts), || [calls::find(facts), loops::find(facts), registers::find(facts)]);
        all.extend(others.into_iter().flatten());
        if index.hotness_sources().samples {
            calls::defer_to_hot_loops(&mut all, facts);
        }
        all.sort_by_key(|finding| (finding.location, finding.topic));
        all.iter_mut().zip(0..).for_each(|(finding, number)| finding.number = number);
        let ranking = rank::Ranking::of(&all, facts);
        Self { all, ranking, identities: OnceLock::new() }
    }

    pub fn all(&self) -> &[Finding] {
        &self.all
    }

    /// The findings from line `first` to line `last` of a file.
    pub fn between(&self, first: Location, last: Location) -> &[Finding] {
        let rest = &self.all[self.all.partition_point(|finding| finding.location < first.whole_line())..];
        &rest[..rest.partition_point(|finding| finding.location.whole_line() <= last)]
    }
}
