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
            let added = sizes.add(binary, analysis, &names, warnings);
            added.with_context(|| format!("cannot use the binary {}", binary.path.display()))?;
        }
        Ok(sizes)
    }

    fn add(&mut self, binary: &Binary, analysis: &Analysis, names: &Names<'_>, warnings: &mut Warnings) -> Result<()> {
        let (units, origins) = read(binary)?;
        let symbols = binary.debug_object()?.symbol_map();
        let mut files: HashMap<String, Option<FileId>> = HashMap::default();
        let mut locate = |path: &String, line: u32, column: u32| {
            let file =
                files.get(path).copied().unwrap_or_else(|| *files.entry(path.clone()).or_insert(names.file(path)));
            file.map_or(Location::NONE, |file| Location { file, line, column })
        };
        let mut has_known_file = false;
        for unit in &units {
            // A parent comes before its children, so it is known by the time they are looked up.
            let mut functions: Vec<Option<FunctionId>> = Vec::with_capacity(unit.len());
            for item in unit {
                let origin = origins.get(&item.origin).cloned().unwrap_or_default();
                let declared = origin.declared.as_ref().map_or(Location::NONE, |(path, line)| locate(path, *line, 0));
                let call =
                    item.call.as_ref().map_or(Location::NONE, |(path, line, column)| locate(path, *line, *column));
                has_known_file |= call.has_file();

                let parents =
                    std::iter::successors(item.parent, |&parent| unit[parent].parent).map(|parent| functions[parent]);
                let host = std::iter::once_with(|| names.function(symbols.before(item.host)?.name(), call.file));
                let by_call = origin
                    .linkage_name
                    .is_none()
                    .then(|| inlined_at(analysis, call, &origin.name, parents.chain(host).flatten()));
                let symbol = origin.linkage_name.unwrap_or(origin.name);
                let function = by_call
                    .flatten()
                    .or_else(|| names.function(&symbol, if declared.has_file() { declared.file } else { call.file }));
                match function {
                    Some(function) => self.by_function.entry(function).or_default().add(item.copies),
                    None => self.unrecorded.entry((symbol, declared)).or_default().add(item.copies),
                }
                functions.push(function);
            }
        }
        if units.iter().all(Vec::is_empty) {
            let cause = "it is not optimized, or its DWARF is in .dwo files (-gsplit-dwarf), which are not read";
            warnings.add("a binary's DWARF has no inlined code", binary.path.display(), None, cause);
        } else if !has_known_file {
            warnings.add(
                "a binary shares no source file with the records",
                binary.path.display(),
                None,
                "is it from this build?",
            );
        }
        Ok(())
    }
}

/// With line tables only, DWARF has a plain `name` and no symbol. The records say which function of that name,
/// and so which instance of a template, was inlined at this place into one of the `callers` around it.
fn inlined_at(
    analysis: &Analysis,
    call: Location,
    name: &str,
    callers: impl Iterator<Item = FunctionId>,
) -> Option<FunctionId> {
    let wanted = bare_name(name);
    let has_name = |callee: &FunctionId| {
        let bare = bare_name(analysis.index.name(*callee).full());
        bare.strip_suffix(&wanted).is_some_and(|scope| scope.is_empty() || scope.ends_with("::"))
    };
    let sites = callers.flat_map(|caller| analysis.inlining().at(call, caller));
    sites.filter(|site| site.outcome == Outcome::Inlined).map(|site| site.callee).find(has_name)
}

/// By offset in `.debug_info`.
type Origins = HashMap<usize, Origin>;

/// Two passes, each over the units in parallel, since a copy's origin may lie in another unit.
fn read(binary: &Binary) -> Result<(Vec<Vec<Inlined>>, Origins)> {
    let zero_is_dead = binary.debug_object()?.kind() != ObjectKind::Relocatable;
    let debug_info = binary.debug_info()?;
    let dwarf = debug_info.dwarf();
    let (mut headers, mut units) = (Vec::new(), dwarf.units());
    while let Some(header) = units.next()? {
        headers.push(header);
    }
    let inlined: Result<Vec<_>> =
        headers.par_iter().map(|header| dwarf::inlined_in(&dwarf, *header, zero_is_dead)).collect();
    let inlined = inlined?;

    let mut offsets: Vec<usize> = inlined.iter().flatten().map(|item| item.origin).collect();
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
