//! Chooses which remarks are shown.

use std::str::FromStr;

use rayon::prelude::*;
use regex::Regex;

use super::Heat;
use crate::index::Index;
use crate::model::{FunctionId, Kind, RemarkId, RemarkType};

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

impl Index {
    pub fn function_matches(&self, function: FunctionId, pattern: &Regex) -> bool {
        self[function].alias.is_some_and(|alias| pattern.is_match(&self[alias]))
            || crate::symbols::matches(pattern, self.symbol(function), || self.name(function).full())
    }
}

impl Filter {
    pub(super) fn select(&self, index: &Index, heat: &Heat) -> Option<Vec<bool>> {
        let patterns = [&self.pass, &self.name, &self.function, &self.file, &self.exclude_name, &self.exclude_text];
        if patterns.iter().all(|pattern| pattern.is_none())
            && self.kinds.is_empty()
            && self.min_hotness.is_none()
            && !self.no_external
        {
            return None;
        }
        let types: Vec<bool> = index.types().iter().map(|ty| self.admits_type(ty)).collect();
        let files: Vec<bool> = index
            .files()
            .iter()
            .map(|file| matches(&self.file, &file.name) && !(self.no_external && file.external))
            .collect();
        let functions: Option<Vec<bool>> = self.function.as_ref().map(|pattern| {
            let ids: Vec<FunctionId> = index.functions().ids().collect();
            ids.into_par_iter().map(|id| index.function_matches(id, pattern)).collect()
        });
        let admits = |id: RemarkId| {
            let remark = &index[id];
            types[remark.ty.index()]
                && files[remark.location.file.index()]
                && functions.as_ref().is_none_or(|functions| functions[remark.function.index()])
                && self.admits_hotness(heat.of_remark(index, id), heat)
                && self.exclude_text.as_ref().is_none_or(|pattern| !pattern.is_match(&index.message(remark)))
        };
        Some((0..index.remarks().len() as u32).into_par_iter().map(|id| admits(RemarkId(id))).collect())
    }

    /// `analysis` takes in its two special forms.
    fn admits_type(&self, ty: &RemarkType) -> bool {
        let is_special = matches!(ty.kind, Kind::AnalysisAliasing | Kind::AnalysisFpCommute);
        let is_wanted = |kind: &Kind| *kind == ty.kind || (is_special && *kind == Kind::Analysis);
        (self.kinds.is_empty() || self.kinds.iter().any(is_wanted))
            && matches(&self.pass, &ty.pass)
            && matches(&self.name, &ty.name)
            && self.exclude_name.as_ref().is_none_or(|pattern| !pattern.is_match(&ty.name))
    }

    pub(super) fn admits_hotness(&self, hotness: Option<u64>, heat: &Heat) -> bool {
        match self.min_hotness {
            None => true,
            Some(MinHotness::Count(least)) => hotness.unwrap_or(0) >= least,
            Some(MinHotness::Percent(least)) => heat.percent(hotness.unwrap_or(0)) >= least,
        }
    }
}

fn matches(pattern: &Option<Regex>, text: &str) -> bool {
    pattern.as_ref().is_none_or(|pattern| pattern.is_match(text))
}
