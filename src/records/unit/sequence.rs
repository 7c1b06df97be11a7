//! What only the order of a whole record file can tell: which record came last, which functions were emitted, and
//! which loop a reason is about. All of it is written on the unit's remarks, so that units link in any order.

use foldhash::{HashMap, HashSet};

use super::Builder;
use crate::model::{Detail, FunctionId, Location, Meaning, Provenance, Remark, Role, Stage, Standing, Text};

pub struct NamedFunctions {
    pub callee: Text,
    /// Where the record's own function is defined.
    pub definition: Option<Location>,
}

/// A record's place in its file: the batch, then the position in it.
type RecordOrder = (u32, u32);

#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CallVerdict {
    /// Without an order, a success outranks every other verdict on the call.
    is_unordered_success: bool,
    order: RecordOrder,
    position: u32,
}

/// A reason or a verdict of the vectorizer.
struct VectorizerStep {
    order: RecordOrder,
    position: u32,
    is_verdict: bool,
    /// Whether the vectorizer says no more about the loop.
    is_last: bool,
}

#[derive(Default)]
pub struct Sequence {
    /// Whether the records stand as the compiler wrote them.
    keeps_order: bool,
    definitions: HashMap<Text, (RecordOrder, Location)>,
    emitted: HashSet<Text>,
    /// By caller, callee and place.
    last_verdicts: HashMap<(Text, Text, Location), CallVerdict>,
    call_verdicts: Vec<u32>,
    vectorizer_steps: Vec<VectorizerStep>,
}

impl Sequence {
    pub fn new(keeps_order: bool) -> Self {
        Self { keeps_order, ..Self::default() }
    }

    /// `position` is that of the record's remark in the unit.
    pub fn observe(
        &mut self,
        remark: &Remark,
        meaning: Meaning,
        named: NamedFunctions,
        order: RecordOrder,
        position: u32,
    ) {
        // opt-diff.py writes its records in no order.
        let (role, is_ordered) = (meaning.role, self.keeps_order && remark.added.is_none());
        if let Some(location) = named.definition {
            let first = self.definitions.entry(remark.symbol).or_insert((order, location));
            *first = (order, location).min(*first);
        }
        if role.locates_function() {
            self.emitted.insert(remark.symbol);
        } else if matches!(role, Role::CallInlined | Role::CallRefused) {
            // Positions are given out in order, so any that is not higher is listed already.
            if self.call_verdicts.last() < Some(&position) {
                self.call_verdicts.push(position);
            }
            let last = self.last_verdicts.entry((remark.symbol, named.callee, remark.location)).or_default();
            let is_unordered_success = !is_ordered && role == Role::CallInlined;
            *last = CallVerdict { is_unordered_success, order, position }.max(*last);
        } else if is_ordered && (role.is_vectorizer_verdict() || role == Role::LoopObstacle) {
            let is_verdict = role.is_vectorizer_verdict();
            let is_last = is_verdict || meaning.detail == Detail::UnsafeSearch;
            self.vectorizer_steps.push(VectorizerStep { order, position, is_verdict, is_last });
        }
    }

    pub(super) fn settle(mut self, unit: &mut Builder, stage: Stage) {
        let remarks = &mut unit.remarks.remarks;
        let mut known: HashMap<Text, (FunctionId, Standing)> = HashMap::default();
        for remark in remarks.iter_mut() {
            let standing;
            (remark.function, standing) = *known.entry(remark.symbol).or_insert_with(|| {
                let definition = self.definitions.get(&remark.symbol).map_or(Location::NONE, |known| known.1);
                (unit.functions.add(remark.symbol, definition), self.standing_of(remark.symbol))
            });
            remark.provenance = Provenance { stage, standing };
        }
        let mut is_last = vec![false; remarks.len()];
        for verdict in self.last_verdicts.values() {
            is_last[verdict.position as usize] = true;
        }
        for &superseded in self.call_verdicts.iter().filter(|&&position| !is_last[position as usize]) {
            remarks[superseded as usize].provenance.standing = Standing::Superseded;
        }
        self.vectorizer_steps.sort_unstable_by_key(|step| step.order);
        unit.loops = join_reasons_to_loops(&self.vectorizer_steps, remarks);
    }

    fn standing_of(&self, symbol: Text) -> Standing {
        match (self.emitted.is_empty(), self.emitted.contains(&symbol)) {
            (true, _) => Standing::Open,
            (false, true) => Standing::Emitted,
            (false, false) => Standing::Dropped,
        }
    }
}

/// A vectorizer gives its reasons and then its verdict, so order ties them even across lines and files. Where the
/// verdict is missing or has no line, the last reason that has one stands for the loop.
fn join_reasons_to_loops(steps: &[VectorizerStep], remarks: &[Remark]) -> Vec<(u32, Location)> {
    let remark = |step: &VectorizerStep| &remarks[step.position as usize];
    let mut links = Vec::new();
    for about_one_loop in steps.chunk_by(|a, b| !a.is_last && remark(a).symbol == remark(b).symbol) {
        let start = about_one_loop.iter().rev().map(|step| remark(step).location).find(|at| at.has_line());
        if let Some(start) = start {
            links.extend(about_one_loop.iter().filter(|step| !step.is_verdict).map(|step| (step.position, start)));
        }
    }
    links
}
