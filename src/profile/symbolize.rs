//! From sampled offsets to lines in their inline contexts. Each distinct address is looked up once.

use anyhow::{Context, Result, bail};
use foldhash::HashMap;
use object::{Object, ObjectSegment};

use super::attribute::{Frame, Tally};
use super::binary::{Binary, hex};
use super::names::Names;
use super::perf::{MappedObject, Recording};
use crate::model::{FileId, Location};
use crate::warnings::Warnings;

/// Returns the likeliest cause, should few samples have matched.
pub fn tally(
    recording: &Recording,
    named: &[Binary],
    names: &Names<'_>,
    tally: &mut Tally,
    warnings: &mut Warnings,
) -> Result<&'static str> {
    tally.samples = recording.samples;
    let is_file = |object: &&MappedObject| {
        !object.hits.is_empty() && object.path.has_root() && !object.path.starts_with("//anon")
    };
    let objects: Vec<&MappedObject> = recording.objects.iter().filter(is_file).collect();
    let samples_in = |object: &MappedObject| object.hits.values().map(|hits| hits.own).sum::<u64>();
    let mut likely_cause = "the profile is of another program, or its time went to libraries or the kernel";
    let mut stale = None;
    for object in &objects {
        let is_main = samples_in(object) * 2 > recording.samples;
        let own;
        let binary = match choose(object, named)? {
            Choice::Named(binary) => binary,
            Choice::Found(binary) => {
                own = binary;
                &own
            }
            Choice::Missing if is_main => {
                likely_cause = "the profiled program is not where it was; name it with --binary";
                continue;
            }
            Choice::Missing => continue,
            Choice::Stale(reason) => {
                warnings.add("left out the samples of a binary that has changed", object.path.display(), None, &reason);
                stale.get_or_insert(format!("{}: {reason}", object.path.display()));
                continue;
            }
        };
        if binary.debug_info().is_ok() {
            symbolize(object, binary, names, tally)
                .with_context(|| format!("damaged DWARF in {}", binary.path.display()))?;
        } else if is_main {
            likely_cause = "the program has no line tables; build with -g or -gline-tables-only, and do not strip it";
        }
    }
    match stale {
        Some(reason) if tally.matched == 0 => bail!("{reason}"),
        _ => Ok(likely_cause),
    }
}

enum Choice<'a> {
    Named(&'a Binary),
    Found(Binary),
    Missing,
    Stale(String),
}

/// A binary that the user named goes first. One that has the profiled file's name but another build-id is an error.
fn choose<'a>(object: &MappedObject, named: &'a [Binary]) -> Result<Choice<'a>> {
    // perf pads a short build-id with zeros.
    let trimmed = |id: &[u8]| hex(id).trim_end_matches("00").to_owned();
    let is_same_build =
        |binary: &Binary| binary.build_id.as_deref().map(trimmed) == object.build_id.as_deref().map(trimmed);
    let mismatch = |binary: &Binary| {
        let [found, wanted] =
            [&binary.build_id, &object.build_id].map(|id| id.as_deref().map_or("none".to_owned(), hex));
        let differs = object.build_id.is_some() && !is_same_build(binary);
        differs.then(|| format!("its build-id is {found}, but the profile was recorded with {wanted}; record it again"))
    };
    let at_recorded_path = || Binary::open(&object.path).ok();
    let by_build_id = named.iter().find(|binary| object.build_id.is_some() && is_same_build(binary));
    if let Some(binary) =
        by_build_id.or_else(|| named.iter().find(|binary| binary.path.file_name() == object.path.file_name()))
    {
        if let Some(reason) = mismatch(binary) {
            bail!("{}: {reason}", binary.path.display());
        }
        // A separate debug file has no code, so it cannot turn offsets into addresses.
        let has_code = binary
            .code()?
            .section_by_name(".text")
            .is_some_and(|text| object::ObjectSection::file_range(&text).is_some());
        let stripped = (!has_code).then(at_recorded_path).flatten().filter(is_same_build);
        return Ok(stripped.map_or(Choice::Named(binary), |stripped| Choice::Found(stripped.with_debug_file(binary))));
    }
    Ok(at_recorded_path()
        .map_or(Choice::Missing, |binary| mismatch(&binary).map_or(Choice::Found(binary), Choice::Stale)))
}

fn symbolize(object: &MappedObject, binary: &Binary, names: &Names<'_>, tally: &mut Tally) -> Result<()> {
    let segments: Vec<(u64, (u64, u64))> =
        binary.code()?.segments().map(|segment| (segment.address(), segment.file_range())).collect();
    let address_of = |offset: u64| {
        let (address, (start, _)) =
            segments.iter().find(|(_, (start, size))| offset.checked_sub(*start).is_some_and(|at| at < *size))?;
        address.checked_add(offset - start)
    };
    let (debug_info, symbols) = (binary.debug_info()?, binary.debug_object()?.symbol_map());
    let context = addr2line::Context::from_dwarf(debug_info.dwarf())?;
    let mut files: HashMap<&str, Option<FileId>> = HashMap::default();
    let mut frames = Vec::new();
    for (address, hits) in object.hits.iter().filter_map(|(offset, hits)| Some((address_of(*offset)?, hits))) {
        frames.clear();
        let mut found = context.find_frames(address).skip_all_loads()?;
        while let Some(frame) = found.next()? {
            let location = frame.location.and_then(|at| {
                let file = (*files.entry(at.file?).or_insert_with_key(|path| names.file(path)))?;
                Some(Location { file, line: at.line.unwrap_or(0), column: at.column.unwrap_or(0) })
            });
            let location = location.unwrap_or(Location::NONE);
            let function = frame.function.and_then(|name| names.function(&name.raw_name().ok()?, location.file));
            frames.push(Frame { location, function });
        }
        // With line tables only, DWARF has no mangled names, but the symbol table has the outermost one.
        if let (Some(outermost), Some(symbol)) = (frames.last_mut(), symbols.before(address)) {
            outermost.function = names.function(symbol.name(), outermost.location.file).or(outermost.function);
        }
        tally.add_frames(&frames, *hits, names.index);
    }
    Ok(())
}
