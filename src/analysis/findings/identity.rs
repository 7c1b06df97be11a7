//! What makes a finding the same one in another build: never its line, cost, hotness or wording.

use foldhash::HashMap;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::{Cause, Finding};
use crate::analysis::Analysis;
use crate::index::Index;
use crate::model::{FunctionId, Location, Topic};
use crate::sources::portable_name;
use crate::symbols::{bare_name, stable_symbol};

#[derive(Debug, Clone, Copy)]
pub struct Identity {
    /// The same for findings of one sort, in one written function, about one callee.
    pub family: u64,
    /// The function that the finding is written in: its file and name.
    pub owner: u64,
    /// The place that orders a family. For loads it is the culprit, which does not move with the heat.
    pub anchor: Location,
    /// The position in the family.
    ordinal: u32,
}

impl Identity {
    pub fn id(&self) -> String {
        format!("{:012x}", hash([self.family, u64::from(self.ordinal)]) >> 16)
    }
}

impl Analysis {
    /// For each finding, by its number. The first call must not come from one of several parallel tasks.
    pub fn identities(&self) -> &[Identity] {
        self.findings().identities.get_or_init(|| identify(self))
    }

    pub fn finding_id(&self, finding: &Finding) -> String {
        self.identities()[finding.number as usize].id()
    }
}

impl Index {
    /// A number for a function that lasts from build to build, whatever suffix or hash its symbol gets.
    pub fn stable_number(&self, function: FunctionId) -> u64 {
        let file = portable_name(&self[self[function].definition.file].name);
        hash([xxh3_64(stable_symbol(self.symbol(function)).as_bytes()), xxh3_64(file.as_bytes())])
    }
}

fn hash<const N: usize>(numbers: [u64; N]) -> u64 {
    xxh3_64(numbers.map(u64::to_le_bytes).as_flattened())
}

fn identify(analysis: &Analysis) -> Vec<Identity> {
    let (index, findings) = (&analysis.index, analysis.findings().all());
    let anchor =
        |finding: &Finding| finding.culprit().filter(|_| finding.topic == Topic::Memory).unwrap_or(finding.location);
    // One instance of a template stands for all, so that only it is demangled.
    let representative = |function: FunctionId| {
        index.functions().defined_at(index[function].definition).first().copied().unwrap_or(function)
    };
    let named = |finding: &Finding| {
        let callee = finding.callee(analysis.inlining()).filter(|_| finding.topic == Topic::Inline);
        [index.functions().enclosing(anchor(finding)), callee.map(representative)]
    };
    let named: Vec<[Option<FunctionId>; 2]> = findings.par_iter().map(named).collect();
    let mut functions: Vec<FunctionId> = named.iter().flatten().flatten().copied().collect();
    functions.sort_unstable();
    functions.dedup();
    let names: HashMap<FunctionId, u64> =
        functions.into_par_iter().map(|function| (function, written_name(index, function))).collect();
    let files: Vec<u64> = index.files().iter().map(|file| xxh3_64(portable_name(&file.name).as_bytes())).collect();

    let identity = |(finding, named): (&Finding, &[Option<FunctionId>; 2])| {
        let [function, callee] = named.map(|function| function.map_or(0, |function| names[&function]));
        let anchor = anchor(finding);
        let owner = hash([files[anchor.file.index()], function]);
        let sort = finding.topic as u64 * 2 + u64::from(finding.lead().cause == Cause::PragmaIgnored);
        Identity { family: hash([owner, sort, callee]), owner, anchor, ordinal: 0 }
    };
    let mut identities: Vec<Identity> = findings.par_iter().zip(&named).map(identity).collect();
    let mut order: Vec<usize> = (0..findings.len()).collect();
    order.sort_by_key(|&number| identities[number].anchor);
    let mut sizes: HashMap<u64, u32> = HashMap::default();
    for number in order {
        let size = sizes.entry(identities[number].family).or_default();
        identities[number].ordinal = std::mem::replace(size, *size + 1);
    }
    identities
}

/// The name without template arguments, and without the numbers that compilers give closures.
fn written_name(index: &Index, function: FunctionId) -> u64 {
    let name = bare_name(index.name(function).full());
    let mut is_serial = false;
    let mut previous = ' ';
    let keeps = |c: &char| {
        is_serial = c.is_ascii_digit() && (is_serial || previous == '#' || previous == '$');
        if *c != '_' {
            previous = *c;
        }
        !is_serial
    };
    xxh3_64(stable_symbol(&name).chars().filter(keeps).collect::<String>().as_bytes())
}
