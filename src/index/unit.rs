//! What only a whole record file can tell: which record came last, and which functions were emitted.
//!
//! All of this state is dropped with the file. What must outlive it is written on the remarks.

use foldhash::{HashMap, HashSet};

use super::remark_set::RemarkSet;
use crate::model::{FunctionId, Location, Provenance, Remark, Role, Stage, Standing, Text};

/// A record in the shared tables' numbers.
pub struct Entry {
    pub remark: Remark,
    pub role: Role,
    pub naming: Naming,
    /// Present when the record comes from a listing, and so is settled already.
    pub settled_loops: Option<Box<[Location]>>,
}

pub struct Naming {
    pub callee: Text,
    /// Where the record's own function is defined.
    pub definition: Option<Location>,
}

/// A record's place in its file: the batch, then the position in it.
type Sequence = (u32, u32);

#[derive(Default)]
pub struct Unit {
    remarks: RemarkSet,
    is_settled: bool,
    /// Whether the records stand as the compiler wrote them.
    keeps_order: bool,
    definitions: HashMap<Text, (Sequence, Location)>,
    emitted: HashSet<Text>,
    /// For each caller, callee and place, the last record and its remark. Without an order, a success is last.
    last_verdicts: HashMap<(Text, Text, Location), (bool, Sequence, usize)>,
    verdicts: Vec<usize>,
    vectorizer_trail: Vec<(Sequence, usize, Role)>,
    loops: Vec<(usize, Location)>,
}

pub struct Closed {
    pub remarks: Vec<Remark>,
    pub reasons: Vec<Reason>,
}

/// A copy of one of the vectorizer's reasons, with the loops that it was given for.
pub struct Reason {
    pub remark: Remark,
    pub loops: Vec<Location>,
}

impl Unit {
    pub fn new(keeps_order: bool) -> Self {
        Self { keeps_order, ..Self::default() }
    }

    pub fn add(&mut self, batch_position: u32, entries: &[Entry]) {
        let mut positions = Vec::with_capacity(entries.len());
        self.remarks.add_all(entries, |entry| &entry.remark, |_, position| positions.push(position));
        for (offset, (entry, position)) in (0..).zip(entries.iter().zip(positions)) {
            match &entry.settled_loops {
                Some(loops) => {
                    self.is_settled = true;
                    self.loops.extend(loops.iter().map(|&location| (position, location)));
                }
                None => self.observe(entry, (batch_position, offset), position),
            }
        }
    }

    fn observe(&mut self, Entry { remark, role, naming, .. }: &Entry, sequence: Sequence, position: usize) {
        // opt-diff.py writes its records in no order.
        let is_ordered = self.keeps_order && remark.added.is_none();
        if let Some(location) = naming.definition {
            let first = self.definitions.entry(remark.symbol).or_insert((sequence, location));
            if sequence < first.0 {
                *first = (sequence, location);
            }
        }
        if role.locates_function() {
            self.emitted.insert(remark.symbol);
        } else if matches!(role, Role::CallInlined | Role::CallRefused) {
            // Positions are given out in order, so any that is not higher is listed already.
            if self.verdicts.last() < Some(&position) {
                self.verdicts.push(position);
            }
            let last = self.last_verdicts.entry((remark.symbol, naming.callee, remark.location)).or_default();
            *last = (!is_ordered && *role == Role::CallInlined, sequence, position).max(*last);
        } else if is_ordered && (role.is_vectorizer_verdict() || *role == Role::LoopObstacle) {
            self.vectorizer_trail.push((sequence, position, *role));
        }
    }

    /// `function` gives the number of a symbol with its definition.
    pub fn close(mut self, stage: Stage, mut function: impl FnMut(Text, Location) -> FunctionId) -> Closed {
        let mut remarks = std::mem::take(&mut self.remarks).into_remarks();
        if !self.is_settled {
            let mut known: HashMap<Text, (FunctionId, Standing)> = HashMap::default();
            for remark in &mut remarks {
                let standing;
                (remark.function, standing) = *known.entry(remark.symbol).or_insert_with(|| {
                    let definition = self.definitions.get(&remark.symbol).map_or(Location::NONE, |known| known.1);
                    (function(remark.symbol, definition), self.standing_of(remark.symbol))
                });
                remark.provenance = Provenance { stage, standing };
            }
            let mut is_last = vec![false; remarks.len()];
            self.last_verdicts.values().for_each(|&(.., last)| is_last[last] = true);
            for &superseded in self.verdicts.iter().filter(|&&position| !is_last[position]) {
                remarks[superseded].provenance.standing = Standing::Superseded;
            }
            self.join_reasons_to_loops(&remarks);
        }
        self.loops.sort_unstable();
        self.loops.dedup();
        let reason = |links: &[(usize, Location)]| Reason {
            remark: remarks[links[0].0],
            loops: links.iter().map(|link| link.1).collect(),
        };
        Closed { reasons: self.loops.chunk_by(|a, b| a.0 == b.0).map(reason).collect(), remarks }
    }

    fn standing_of(&self, symbol: Text) -> Standing {
        match (self.emitted.is_empty(), self.emitted.contains(&symbol)) {
            (true, _) => Standing::Open,
            (false, true) => Standing::Emitted,
            (false, false) => Standing::Dropped,
        }
    }

    /// A vectorizer gives its reasons and then its verdict, so order ties them even across lines and files.
    fn join_reasons_to_loops(&mut self, remarks: &[Remark]) {
        self.vectorizer_trail.sort_unstable_by_key(|step| step.0);
        let mut verdict: Option<&Remark> = None;
        for &(_, position, role) in self.vectorizer_trail.iter().rev() {
            let remark = &remarks[position];
            if role.is_vectorizer_verdict() {
                verdict = Some(remark);
            } else if let Some(verdict) =
                verdict.filter(|verdict| verdict.symbol == remark.symbol && verdict.location.has_file())
            {
                self.loops.push((position, verdict.location));
            }
        }
    }
}
