//! Gives each of a recording's programs its samples, or where it has no addresses, counts them by their lines.

use anyhow::{Result, bail};
use foldhash::HashSet;

use super::programs::{Chooser, ProgramMatch};
use crate::analysis::code::Candidate;
use crate::analysis::samples::{Lines, Tally};
use crate::index::Names;
use crate::model::FileId;
use crate::program::Unusable;
use crate::program::binary::exports_of_stripped;
use crate::program::recording::{ProfiledObject, Recording};
use crate::sources::Owner;
use crate::support::warnings::Warnings;

const NO_LINES: &str = "the program has no line tables; build with -g or -gline-tables-only, and do not strip it";

/// How the samples found their places.
pub struct Placing {
    /// The objects whose samples went by their lines.
    pub by_lines: HashSet<usize>,
    /// What to tell, should few samples match.
    pub likely_cause: &'static str,
    /// A program that has changed since, and how.
    pub stale: Option<String>,
}

/// Adds the profiled programs to `programs`, which has those that the user named, and gives each its samples.
pub fn tally(
    recording: &Recording,
    chooser: Chooser<'_>,
    programs: &mut Vec<Candidate>,
    names: &Names<'_>,
    tally: &mut Tally,
    warnings: &mut Warnings,
) -> Result<Placing> {
    if recording.objects.is_empty() {
        let likely_cause = "its file names are not those of the records";
        return Ok(Placing { by_lines: HashSet::default(), likely_cause, stale: None });
    }
    (tally.samples, tally.events) = (recording.total.own, recording.total.events);
    let mut lines = Lines::new(recording, names);
    let mut likely_cause = "the profile is of another program, or its time went to libraries or the kernel";
    let (mut stale, mut by_lines) = (None, HashSet::default());
    for (number, object) in recording.objects.iter().enumerate() {
        if lines.are_all_foreign(object) || is_system_library(object, names) {
            continue;
        }
        let own = object
            .hits
            .values()
            .map(|hits| hits.own)
            .sum::<u64>()
            .max(object.lines.values().map(|hits| hits.own).sum());
        let is_main = own * 2 > recording.total.own;
        if object.hits.is_empty() || !object.is_file() {
            if lines.tally(object, tally) {
                by_lines.insert(number);
                chooser.warn_if_newer(&object.path, warnings);
            } else if is_main && !object.lines.is_empty() {
                likely_cause = "Valgrind found no lines in the program; build with -g and run it with --dump-instr=yes";
            }
            continue;
        }
        let known = programs.len();
        match chooser.choose(object, programs, warnings)? {
            // The library only shares a name with the project, as the C library's `error` does with many programs' own.
            ProgramMatch::Program(position)
                if position == known && is_installed(object) && !has_own_source(&programs[position], names) =>
            {
                programs.pop();
            }
            ProgramMatch::Program(position) => {
                let Candidate { module, samples, .. } = &mut programs[position];
                if is_main && !module.debug.has_lines() {
                    likely_cause = NO_LINES;
                }
                let hits = object.hits.iter().filter_map(|(at, hits)| Some((chooser.address(module, *at)?, *hits)));
                let samples = samples.get_or_insert_default();
                samples.extend(hits);
                samples.sort_unstable_by_key(|(address, _)| *address);
                module.decode_at(samples.iter().map(|(address, _)| *address));
            }
            ProgramMatch::Unusable(cause) => {
                match cause {
                    _ if !is_main => {}
                    Unusable::NoLineTables => likely_cause = NO_LINES,
                    Unusable::Damaged(cause) => bail!("{} is damaged: {cause}", object.path.display()),
                    _ => likely_cause = "the profiled program is not where it was; name it with --binary",
                }
                by_lines.extend(lines.tally(object, tally).then_some(number));
            }
            ProgramMatch::Stale(reason) => {
                warnings.add("left out the samples of a binary that has changed", object.path.display(), None, &reason);
                stale.get_or_insert(format!("{}: {reason}", object.path.display()));
            }
        }
    }
    Ok(Placing { by_lines, likely_cause, stale })
}

/// Valgrind's package installs the C library's debug file, which takes far longer to read than most programs do.
fn is_system_library(object: &ProfiledObject, names: &Names<'_>) -> bool {
    let has_records = |symbol: &String| {
        let definition = names.exact_function(symbol, FileId::NONE).map(|function| names.index[function].definition);
        // The C library's headers define some of its functions inline.
        definition.is_some_and(|at| at.has_line() && names.index[at.file].owner != Owner::System)
    };
    is_installed(object)
        && !object.hits.is_empty()
        && exports_of_stripped(&object.path)
            .is_some_and(|exports| !exports.is_empty() && !exports.iter().any(has_records))
}

fn is_installed(object: &ProfiledObject) -> bool {
    ["/usr/lib", "/usr/lib64", "/lib", "/lib64"].iter().any(|folder| object.path.starts_with(folder))
}

/// Whether its line tables name a file of the records, other than a system header.
fn has_own_source(program: &Candidate, names: &Names<'_>) -> bool {
    let mut files = program.module.debug.files.iter().filter_map(|path| names.file(path));
    files.any(|file| names.index[file].owner != Owner::System)
}
