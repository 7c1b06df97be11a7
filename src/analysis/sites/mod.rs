//! The table of sites: every loop, call and check as the user wrote it. Each copy of a site has what the compiler said
//! and what the code shows, side by side. [`verdict`] alone weighs the two.

mod calls;
mod checks;
mod key;
mod loops;
mod trace;
mod verdict;

use rayon::prelude::*;

pub use calls::is_beyond_reach;
pub use checks::{failures, trace_of_check};
pub use key::{KeyParts, NameHashes, SiteKey, WrittenFunctionKey, keys, stable_number};
pub use loops::LIKELY_BODY_LINES;
pub use trace::{Trace, Tracer, functions_with_project_code, is_driven_by_rust_library};
pub use verdict::{CheckPosition, Fate, Obscured, Seen, verdict};

use super::facts::Facts;
use super::library::CheckKind;
use crate::model::{FunctionId, Location, RemarkId, Topic};

/// What a site or a finding is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    /// With one of the callee's instances.
    Call(FunctionId),
    Loop,
    Check(CheckKind),
    /// Pragmas, reloads and spills have no site, since only remarks tell of them.
    Pragma,
    Reload,
    Spills,
}

pub struct Site {
    pub subject: Subject,
    pub place: Location,
    /// Never empty.
    pub copies: Vec<SiteCopy>,
}

#[derive(Clone)]
pub struct SiteCopy {
    /// The function whose code has the copy.
    pub host: FunctionId,
    /// The calls that brought the copy there. A call in its host's own text needs none.
    pub trace: Option<Box<Trace>>,
    pub said: Fate,
    pub seen: Seen,
    /// The copy's own samples, without those of the loops inside it. Absent where its code was not profiled.
    pub samples: Option<u64>,
    /// For a call, its number in the inlining model.
    pub call: Option<u32>,
    /// For a loop, all that the compiler said of it.
    pub remarks: Vec<LoopNote>,
}

/// A remark about a loop.
#[derive(Clone)]
pub struct LoopNote {
    pub id: RemarkId,
    /// Where the records say that the loop starts.
    pub start: Location,
    /// For a reason of the vectorizer, the way to its own place.
    pub trace: Option<Trace>,
}

impl Subject {
    pub fn topic(self) -> Topic {
        match self {
            Self::Call(_) => Topic::Inline,
            Self::Loop | Self::Pragma => Topic::Loop,
            Self::Check(_) => Topic::Checks,
            Self::Reload => Topic::Memory,
            Self::Spills => Topic::Registers,
        }
    }
}

impl SiteCopy {
    pub fn new(host: FunctionId, trace: Option<Trace>, said: Fate, seen: Seen) -> Self {
        Self { host, trace: trace.map(Box::new), said, seen, samples: None, call: None, remarks: Vec::new() }
    }

    pub fn place(&self) -> Location {
        self.trace.as_ref().map_or(Location::NONE, |trace| trace.place())
    }
}

/// What `judge` makes of each call, and of each other site.
pub fn all<Judged: Send>(facts: Facts<'_>, judge: impl Fn(Site) -> Judged + Sync) -> [Vec<Judged>; 2] {
    let searches: [fn(Facts<'_>) -> Vec<Site>; 2] = [loops::find, checks::find];
    let others = || searches.into_par_iter().flat_map(|find| find(facts)).map(&judge).collect();
    rayon::join(|| calls::find(facts, &judge), others).into()
}

/// One site for each key and place. The copies of a site keep their order.
fn gather<Key: Ord + Copy>(
    mut copies: Vec<(Location, Key, SiteCopy)>,
    subject: impl Fn(Key) -> Subject,
) -> impl Iterator<Item = Site> {
    copies.sort_by_key(|(place, key, _)| (*place, *key));
    let mut copies = copies.into_iter().peekable();
    std::iter::from_fn(move || {
        let (place, key, first) = copies.next()?;
        let rest = std::iter::from_fn(|| copies.next_if(|next| (next.0, next.1) == (place, key)));
        let copies = std::iter::once(first).chain(rest.map(|(.., copy)| copy)).collect();
        Some(Site { subject: subject(key), place, copies })
    })
}
