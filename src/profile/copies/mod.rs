//! How many inlined copies of each function a program holds, and their bytes.

mod dwarf;

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use foldhash::HashMap;
use object::{Object, ObjectKind};
use rayon::prelude::*;

use super::Binary;
use super::names::Names;
use crate::analysis::Analysis;
use crate::analysis::inlining::Outcome;
use crate::model::{FileId, FunctionId, Location};
use crate::symbols::bare_name;
use crate::warnings::Warnings;
use dwarf::{Inlined, Origin};

#[derive(Debug, Default, Clone, Copy)]
pub struct Copies {
    pub count: u64,
    /// With what was inlined into the copies in turn.
    pub bytes: u64,
    pub own_bytes: u64,
}

impl Copies {
    fn add(&mut self, other: Copies) {
        self.count += other.count;
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.own_bytes = self.own_bytes.saturating_add(other.own_bytes);
    }
}

#[derive(Default)]
pub struct CodeSizes {
    pub by_function: HashMap<FunctionId, Copies>,
    /// Functions that no record names, such as those that rustc inlines itself: by symbol and definition.
    pub unrecorded: BTreeMap<(String, Location), Copies>,
}

impl CodeSizes {
    pub fn of(binaries: &[Binary], analysis: &Analysis, warnings: &mut Warnings) -> Result<Self> {
        let names = Names::of(&analysis.index);
        let mut sizes = Self::default();
        for binary in binaries {
            let (inlined, origins) =
                read(binary).with_context(|| format!("cannot use the binary {}", binary.path.display()))?;
            let mut files: HashMap<&str, FileId> = HashMap::default();
            let mut matched = 0;
            for item in &inlined {
                let Some(origin) = origins.get(&item.origin) else { continue };
                let declared = origin.declared.as_ref().map(|(path, line)| (path.as_str(), *line, 0));
                let call = item.call.as_ref().map(|(path, line, column)| (path.as_str(), *line, *column));
                let [declared, call] = [declared, call].map(|place| {
                    let Some((path, line, column)) = place else { return Location::NONE };
                    let file = *files.entry(path).or_insert_with(|| names.file(path).unwrap_or(FileId::NONE));
                    if file == FileId::NONE { Location::NONE } else { Location { file, line, column } }
                });
                matched += usize::from(call.has_file());
                let symbol = origin.linkage_name.as_ref().unwrap_or(&origin.name);
                let by_symbol = || names.function(symbol, if declared.has_file() { declared.file } else { call.file });
                match origin
                    .linkage_name
                    .is_none()
                    .then(|| inlined_at(analysis, call, &origin.name))
                    .flatten()
                    .or_else(by_symbol)
                {
                    Some(function) => sizes.by_function.entry(function).or_default().add(item.copies),
                    None => sizes.unrecorded.entry((symbol.clone(), declared)).or_default().add(item.copies),
                }
            }
            if inlined.is_empty() {
                let cause = "it is not optimized, or its DWARF is in .dwo files (-gsplit-dwarf), which are not read";
                warnings.add("a binary's DWARF has no inlined code", binary.path.display(), None, cause);
            } else if matched == 0 {
                warnings.add(
                    "a binary shares no source file with the records",
                    binary.path.display(),
                    None,
                    "is it from this build?",
                );
            }
        }
        Ok(sizes)
    }
}

/// The callee that the records say was inlined at this place and that has this plain name.
fn inlined_at(analysis: &Analysis, call: Location, name: &str) -> Option<FunctionId> {
    const MOST_TRIED: usize = 64;
    let sites = analysis.inlining().sites();
    let here =
        sites[sites.partition_point(|site| site.location < call)..].iter().take_while(|site| site.location == call);
    let wanted = bare_name(name);
    let has_name = |callee: &FunctionId| {
        let bare = bare_name(analysis.index.name(*callee).full());
        bare.strip_suffix(&wanted).is_some_and(|scope| scope.is_empty() || scope.ends_with("::"))
    };
    here.filter(|site| site.outcome == Outcome::Inlined && call.has_line())
        .take(MOST_TRIED)
        .map(|site| site.callee)
        .find(has_name)
}

/// Two passes, each over the units in parallel, since a copy's origin may lie in another unit.
fn read(binary: &Binary) -> Result<(Vec<Inlined>, HashMap<usize, Origin>)> {
    let zero_is_dead = binary.debug_object()?.kind() != ObjectKind::Relocatable;
    let debug_info = binary.debug_info()?;
    let dwarf = debug_info.dwarf();
    let (mut headers, mut units) = (Vec::new(), dwarf.units());
    while let Some(header) = units.next()? {
        headers.push(header);
    }
    let inlined: Result<Vec<_>> =
        headers.par_iter().map(|header| dwarf::inlined_in(&dwarf, *header, zero_is_dead)).collect();
    let inlined: Vec<Inlined> = inlined?.into_iter().flatten().collect();

    let mut offsets: Vec<usize> = inlined.iter().map(|item| item.origin).collect();
    offsets.sort_unstable();
    offsets.dedup();
    let describe = |header: &gimli::UnitHeader<_>| {
        let rest = &offsets[offsets.partition_point(|&offset| offset < header.offset().0)..];
        let inside = rest.partition_point(|&offset| offset - header.offset().0 < header.length_including_self());
        dwarf::origins(&dwarf, *header, &rest[..inside])
    };
    let origins: Result<Vec<_>> = headers.par_iter().map(describe).collect();
    Ok((inlined, origins?.into_iter().flatten().collect()))
}
