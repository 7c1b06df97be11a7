//! Chooses which remarks and findings are shown.

use std::str::FromStr;

use rayon::prelude::*;
use regex::Regex;

use super::code::Code;
use super::findings::{Finding, Instance, Verdict};
use super::hot::HotRow;
use super::samples::Area;
use super::{Analysis, Heat};
use crate::index::Index;
use crate::model::{FunctionId, Kind, Location, RemarkId, RemarkType};
use crate::sources::{Owner, SourceFile};
use crate::support::symbols;

#[derive(Debug, Clone, Default)]
pub struct Filter {
    pub pass: Option<Regex>,
    pub kinds: Vec<Kind>,
    pub name: Option<Regex>,
    pub function: Option<Regex>,
    pub file: Option<Regex>,
    pub exclude_name: Option<Regex>,
    pub exclude_text: Option<Regex>,
    pub min_hotness: Option<MinHotness>,
    pub no_external: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum MinHotness {
    Count(u64),
    Percent(f64),
}

impl MinHotness {
    pub fn admits(self, hotness: Option<u64>, heat: &Heat) -> bool {
        match self {
            Self::Count(least) => hotness.unwrap_or(0) >= least,
            Self::Percent(least) => heat.percent_of_hottest(hotness.unwrap_or(0)) >= least,
        }
    }
}

impl FromStr for MinHotness {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parsed = match text.strip_suffix('%') {
            Some(percent) => {
                percent.trim().parse().ok().filter(|percent| (0.0..=100.0).contains(percent)).map(Self::Percent)
            }
            None => text.parse().ok().map(Self::Count),
        };
        parsed.ok_or("expected a count such as 1000, or a share of the hottest such as 1%")
    }
}

/// What a filter's patterns say of each type, file and function.
pub(super) struct FilterMatches<'a> {
    filter: &'a Filter,
    index: &'a Index,
    types: Vec<bool>,
    files: Vec<bool>,
    functions: Option<FunctionMatches>,
}

/// The functions that a pattern matches.
pub struct FunctionMatches {
    by_id: Vec<bool>,
}

impl FunctionMatches {
    pub fn new(index: &Index, pattern: &Regex) -> Self {
        Self { by_id: index.functions().par_ids().map(|id| function_matches(index, id, pattern)).collect() }
    }

    pub fn has(&self, function: FunctionId) -> bool {
        self.by_id[function.index()]
    }

    fn holds(&self, index: &Index, code: &Code, place: Location, instance: &Instance) -> bool {
        holders(index, code, place, instance).any(|function| self.has(function))
    }

    /// Drops the finding's copies in other functions, unless it has no others.
    pub(super) fn narrow(&self, index: &Index, code: &Code, finding: &mut Finding) {
        let place = finding.location;
        let held = finding.instances.iter().filter(|instance| self.holds(index, code, place, instance));
        let held: Box<[Instance]> = held.cloned().collect();
        if !held.is_empty() {
            finding.instances = held;
        }
    }
}

/// The functions that an instance ended up in, was inlined through, or is written in at `place`.
pub fn holders<'a>(
    index: &'a Index,
    code: &'a Code,
    place: Location,
    instance: &'a Instance,
) -> impl Iterator<Item = FunctionId> + use<'a> {
    let stack = instance.trace.iter().flat_map(|trace| trace.stack.frames());
    let functions =
        stack.filter_map(|frame| frame.function).chain([instance.function]).chain(code.merged_into(instance.function));
    let is_home_known = instance.trace.as_ref().is_some_and(|trace| trace.home_function().is_some());
    let owner = if is_home_known { None } else { index.tree().owner_of(place) };
    // Where one of `functions` is an instance of the template around the place, the other instances are left out.
    let is_unnamed = |owner: &Location| !functions.clone().any(|function| index[function].definition == *owner);
    let definition = owner.map(|owner| index[owner].definition).filter(|owner| owner.has_line()).filter(is_unnamed);
    functions.chain(definition.into_iter().flat_map(|definition| index.functions().defined_at(definition)).copied())
}

pub fn function_matches(index: &Index, function: FunctionId, pattern: &Regex) -> bool {
    index[function].alias.is_some_and(|alias| pattern.is_match(&index[alias]))
        || symbols::matches(pattern, index.symbol(function), || index.name(function).full())
}

impl<'a> FilterMatches<'a> {
    /// `None` where everything passes.
    pub fn of(filter: &'a Filter, index: &'a Index) -> Option<Self> {
        if filter.is_empty() {
            return None;
        }
        let admits_file = |file: &SourceFile| {
            (matches(&filter.file, &file.name) || matches(&filter.file, file.shown_name()))
                && !(filter.no_external && file.is_external())
        };
        Some(Self {
            filter,
            index,
            types: index.types().iter().map(|ty| filter.admits_type(ty)).collect(),
            files: index.files().iter().map(admits_file).collect(),
            functions: filter.function.as_ref().map(|pattern| FunctionMatches::new(index, pattern)),
        })
    }

    pub fn select_remarks(&self, heat: &Heat) -> Vec<bool> {
        let index = self.index;
        let admits = |id: RemarkId| {
            self.admits_place(index[id].location, index[id].function)
                && self.functions.as_ref().is_none_or(|functions| functions.has(index[id].function))
                && self.filter.min_hotness.is_none_or(|least| least.admits(heat.of_remark(index, id), heat))
                && self.admits_words(id)
        };
        (0..index.remarks().len() as u32).into_par_iter().map(|id| admits(RemarkId(id))).collect()
    }

    /// Files and functions go by where a finding stands; passes, kinds and words by any of its remarks.
    pub fn select_findings(&self, analysis: &Analysis) -> Vec<bool> {
        let admits = |finding: &Finding| {
            let is_in_function = |functions: &FunctionMatches| {
                finding
                    .instances
                    .iter()
                    .any(|instance| functions.holds(self.index, &analysis.code, finding.location, instance))
            };
            self.admits_place(finding.location, finding.lead().function)
                && self.functions.as_ref().is_none_or(is_in_function)
                && self.filter.min_hotness.is_none_or(|least| least.admits(finding.hotness, &analysis.heat))
                && (finding.evidence.iter().any(|&id| self.admits_words(id))
                    || self.filter.admits_without_remarks(finding))
        };
        analysis.findings.all().par_iter().map(admits).collect()
    }

    /// Only the filters on files and functions apply. What they leave out is a last row, so that the run stays whole.
    pub fn select_hot(&self, rows: &[HotRow]) -> Vec<HotRow> {
        let admits = |row: &HotRow| {
            let mut holders = row.function.into_iter().chain(row.hosts.iter().map(|(host, _)| *host));
            self.files[row.place.file.index()]
                && self.functions.as_ref().is_none_or(|functions| holders.any(|function| functions.has(function)))
        };
        let (mut shown, hidden): (Vec<_>, Vec<_>) = rows.iter().cloned().partition(admits);
        let samples = hidden.iter().map(|row| row.samples).sum();
        shown.extend((samples > 0).then(|| HotRow::outside(Area::Hidden, "the rest", samples)));
        shown
    }

    fn admits_place(&self, location: Location, function: FunctionId) -> bool {
        let is_external = || self.index.owner_of(location, function).is_some_and(|owner| owner != Owner::Project);
        self.files[location.file.index()] && !(self.filter.no_external && is_external())
    }

    /// Whether a remark says what is asked for, wherever it stands.
    fn admits_words(&self, id: RemarkId) -> bool {
        let remark = &self.index[id];
        self.types[remark.ty.index()]
            && self.filter.exclude_text.as_ref().is_none_or(|pattern| !pattern.is_match(&self.index.message(remark)))
    }
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        let patterns = [&self.pass, &self.name, &self.function, &self.file, &self.exclude_name, &self.exclude_text];
        patterns.iter().all(|pattern| pattern.is_none())
            && self.kinds.is_empty()
            && self.min_hotness.is_none()
            && !self.no_external
    }

    /// A finding that only the machine code shows has a kind, and no pass, name or words.
    fn admits_without_remarks(&self, finding: &Finding) -> bool {
        let kind = if finding.verdict == Verdict::Done { Kind::Passed } else { Kind::Missed };
        finding.evidence.is_empty()
            && self.pass.is_none()
            && self.name.is_none()
            && (self.kinds.is_empty() || self.kinds.contains(&kind))
    }

    /// The kind `analysis` also admits its two special forms, for aliasing and for the order of floats.
    fn admits_type(&self, ty: &RemarkType) -> bool {
        let is_special = matches!(ty.kind, Kind::AnalysisAliasing | Kind::AnalysisFpCommute);
        let is_wanted = |kind: &Kind| *kind == ty.kind || (is_special && *kind == Kind::Analysis);
        (self.kinds.is_empty() || self.kinds.iter().any(is_wanted))
            && matches(&self.pass, &ty.pass)
            && matches(&self.name, &ty.name)
            && self.exclude_name.as_ref().is_none_or(|pattern| !pattern.is_match(&ty.name))
    }
}

fn matches(pattern: &Option<Regex>, text: &str) -> bool {
    pattern.as_ref().is_none_or(|pattern| pattern.is_match(text))
}
