//! Finds the program that a profile was recorded with, and tells it from a later build.

use std::cmp::Reverse;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::{Result, bail};
use foldhash::{HashMap, HashSet};

use crate::analysis::code::Candidate;
use crate::program::binary::build_id_at;
use crate::program::recording::{Positions, ProfiledObject};
use crate::program::{Module, Unusable};
use crate::support::cache::Cache;
use crate::support::file_state::modified;
use crate::support::warnings::Warnings;

/// Files that are copied together get their times moments apart, in any order.
const SAME_COPY: Duration = Duration::from_secs(2);
/// So many of the hottest addresses are held against the code of a program without a build-id.
const ADDRESSES_CHECKED: usize = 200;
const OTHER_CODE: &str = "the profile's addresses do not fit its instructions; record it again";

pub enum ProgramMatch {
    /// The position among the programs.
    Program(usize),
    Unusable(Unusable),
    Stale(String),
}

#[derive(Clone, Copy)]
pub struct Chooser<'a> {
    pub positions: Positions,
    /// When the profile was written, where its programs are not known by their content.
    pub recorded_at: Option<SystemTime>,
    pub cache: &'a Cache,
}

impl Chooser<'_> {
    /// A binary that the user named goes first. One that has the profiled file's name but is another build is an error.
    pub fn choose(
        self,
        object: &ProfiledObject,
        programs: &mut Vec<Candidate>,
        warnings: &mut Warnings,
    ) -> Result<ProgramMatch> {
        if let Some(position) = position_of(object, programs) {
            self.prepare_named(object, &mut programs[position].module, warnings)?;
            return Ok(ProgramMatch::Program(position));
        }
        if let Some(reason) = build_id_at(&object.path).ok().and_then(|id| object.other_build_id(id.as_deref())) {
            return Ok(ProgramMatch::Stale(reason));
        }
        let with_lines = Module::open_with(self.cache, &object.path).ok().and_then(|mut modules| modules.pop());
        let module = match with_lines.map_or_else(|| Module::open_bare(&object.path), Ok) {
            Ok(module) if module.functions.is_empty() => return Ok(ProgramMatch::Unusable(Unusable::NoLineTables)),
            Ok(module) => module,
            Err(cause) => return Ok(ProgramMatch::Unusable(cause)),
        };
        if object.build_id.is_none() && self.is_newer(&object.path, Duration::ZERO) {
            let reason = "it is newer than the profile, which has no build-id for it; \
                record it again, or name it with --binary if it is the same build";
            return Ok(ProgramMatch::Stale(reason.to_owned()));
        }
        if self.has_other_code(object, &module) {
            return Ok(ProgramMatch::Stale(OTHER_CODE.to_owned()));
        }
        programs.push(Candidate::new(module, None));
        Ok(ProgramMatch::Program(programs.len() - 1))
    }

    fn prepare_named(self, object: &ProfiledObject, module: &mut Module, warnings: &mut Warnings) -> Result<()> {
        if let Some(reason) = object.other_build_id(module.build_id.as_deref()) {
            bail!("{}: {reason}", module.path.display());
        }
        // A separate debug file has no code, so it cannot turn offsets into addresses.
        if !module.has_code
            && let Ok(whole) = Module::open_with_debug_file(&object.path, &module.path)
        {
            *module = whole;
        }
        if self.has_other_code(object, module) {
            bail!("{}: {OTHER_CODE}", module.path.display());
        }
        if object.build_id.is_none() {
            self.warn_if_newer(&module.path, warnings);
        }
        Ok(())
    }

    pub fn warn_if_newer(self, program: &Path, warnings: &mut Warnings) {
        if self.is_newer(program, SAME_COPY) {
            let cause = "a program is newer than its profile, so hotness may be misplaced";
            warnings.add(cause, program.display(), None, "if it was built again, record it again");
        }
    }

    fn is_newer(self, program: &Path, margin: Duration) -> bool {
        let later =
            modified(program).zip(self.recorded_at).and_then(|(built, recorded)| built.duration_since(recorded).ok());
        later.is_some_and(|later| later > margin)
    }

    pub fn address(self, module: &Module, position: u64) -> Option<u64> {
        match self.positions {
            Positions::FileOffsets => module.segments.address_of_offset(position),
            Positions::Addresses => Some(position),
        }
    }

    /// Samples fall on the starts of instructions, which in another x86 build are mostly elsewhere.
    fn has_other_code(self, object: &ProfiledObject, module: &Module) -> bool {
        if object.build_id.is_some() {
            return false;
        }
        let mut hottest: Vec<_> = object.hits.iter().filter(|(_, hits)| hits.events > 0).collect();
        hottest.sort_unstable_by_key(|(position, hits)| (Reverse(hits.events), **position));
        let addresses =
            hottest.iter().take(ADDRESSES_CHECKED).filter_map(|(position, _)| self.address(module, **position));
        let mut starts_by_function: HashMap<usize, HashSet<u64>> = HashMap::default();
        let (mut checked, mut misfits) = (0, 0);
        for address in addresses {
            let Some(function) = module.function_at(address) else { continue };
            let starts = starts_by_function.entry(function).or_insert_with(|| {
                let listing = module.listing(&module.functions[function]);
                listing.iter().map(|instruction| instruction.address).collect()
            });
            checked += 1;
            misfits += usize::from(!starts.is_empty() && !starts.contains(&address));
        }
        // Hand-written code may jump into the middle of an instruction.
        misfits * 10 > checked
    }
}

fn position_of(object: &ProfiledObject, programs: &[Candidate]) -> Option<usize> {
    let position = |is_it: &dyn Fn(&Candidate) -> bool| programs.iter().position(|it| it.module.is_linked && is_it(it));
    let has_build_id = |it: &Candidate| object.other_build_id(it.module.build_id.as_deref()).is_none();
    let by_build_id = position(&has_build_id).filter(|_| object.build_id.is_some());
    // A module that has samples is another profiled program, which may have the same name in another folder.
    let is_namesake = |it: &Candidate| it.samples.is_none() && it.module.path.file_name() == object.path.file_name();
    by_build_id.or_else(|| position(&|it| it.module.path == object.path)).or_else(|| position(&is_namesake))
}
