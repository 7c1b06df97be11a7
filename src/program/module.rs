//! One object, program or library: its debug information and its functions.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;
use object::read::archive::ArchiveFile;
use object::{BinaryFormat, Object, ObjectKind, ObjectSection, ObjectSegment, SectionKind};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::binary::{build_id_of, debug_file_candidates, dwarf_in_bundle, has_dwarf};
use super::image::Image;
use super::input::{Input, ObjectFile};
use super::relocate::Layout;
use super::{Architecture, DebugInfo, MachineFunction, Unusable, Work};
use super::{decode, dwarf, function, loops};
use crate::support::cache::Cache;
use crate::support::sorted::last_up_to;

#[derive(Serialize, Deserialize)]
pub struct Module {
    /// For a member of an archive, the archive.
    pub path: PathBuf,
    pub is_linked: bool,
    /// False for a dSYM or a separate debug file, which have no instructions and no file offsets.
    pub has_code: bool,
    pub build_id: Option<Vec<u8>>,
    pub architecture: Option<Architecture>,
    pub is_mach_o: bool,
    pub debug: DebugInfo,
    /// In the order of their addresses.
    pub functions: Vec<MachineFunction>,
    /// Whether it was read from the file at `path` and from no other.
    pub is_self_contained: bool,
    pub(super) image: Image,
    pub segments: Segments,
    /// The start of each part of each function, with the function's position, by address.
    parts: Vec<(u64, usize)>,
}

/// Which parts of its file a program has at which addresses.
#[derive(Serialize, Deserialize)]
pub struct Segments(Vec<Segment>);

#[derive(Serialize, Deserialize)]
struct Segment {
    address: u64,
    offset: u64,
    size: u64,
}

impl Segments {
    pub(super) fn of(object: &ObjectFile<'_>) -> Self {
        let segments = object.segments().map(|segment| {
            let (offset, size) = segment.file_range();
            Segment { address: segment.address(), offset, size }
        });
        Self(segments.collect())
    }

    pub fn address_of_offset(&self, file_offset: u64) -> Option<u64> {
        self.0.iter().find_map(|segment| {
            let within = file_offset.checked_sub(segment.offset).filter(|within| *within < segment.size)?;
            segment.address.checked_add(within)
        })
    }
}

impl Module {
    /// An archive gives one module for each member that has machine code and line tables.
    pub fn open(path: &Path) -> Result<Vec<Module>, Unusable> {
        Self::read_all(path, &|| open_file_or_bundle(path))
    }

    /// Without line tables there are still symbols and instructions.
    pub fn open_bare(path: &Path) -> Result<Module, Unusable> {
        Self::read_any(path, &Input::open(path)?, None, false)
    }

    pub fn open_with(cache: &Cache, path: &Path) -> Result<Vec<Module>, Unusable> {
        let mut failure = None;
        let read = || Self::open(path).map_err(|cause| failure = Some(cause)).unwrap_or_default();
        let may_keep = |modules: &Vec<Module>| !modules.is_empty() && modules.iter().all(|it| it.is_self_contained);
        let modules = cache.of_file(path, read, may_keep);
        failure.map_or(Ok(modules), Err)
    }

    #[cfg(any(test, fuzzing))]
    pub fn from_bytes(bytes: &[u8]) -> Result<Vec<Module>, Unusable> {
        Self::from_memory(&bytes.into())
    }

    /// Looks for no other file.
    pub fn from_memory(bytes: &Arc<[u8]>) -> Result<Vec<Module>, Unusable> {
        Self::read_all(Path::new(""), &|| Ok(Input::from_bytes(Arc::clone(bytes))))
    }

    /// Stripped code, with the DWARF and symbols of a separate file or dSYM.
    pub fn open_with_debug_file(path: &Path, debug_path: &Path) -> Result<Module, Unusable> {
        Self::read(path, &Input::open(path)?, Some(open_file_or_bundle(debug_path)?))
    }

    fn read_all(path: &Path, open: &(dyn Fn() -> Result<Input, Unusable> + Sync)) -> Result<Vec<Module>, Unusable> {
        let input = open()?;
        if !input.is_archive() {
            return Ok(vec![Self::read(path, &input, None)?]);
        }
        let archive = ArchiveFile::parse(&input)?;
        let mut members = Vec::new();
        for member in archive.members() {
            let member = member?;
            let name = String::from_utf8_lossy(member.name()).into_owned();
            if !name.ends_with(".rmeta") {
                members.push((name, member.file_range()));
            }
        }
        let is_thin = archive.is_thin() && is_on_disk(path);
        let read_member = |(name, (start, size)): (String, (u64, u64))| {
            let input = if is_thin { Input::open(&path.with_file_name(name))? } else { open()?.member(start, size)? };
            let module = Self::read(path, &input, None)?;
            Ok(Module { is_self_contained: module.is_self_contained && !is_thin, ..module })
        };
        let (mut modules, mut cause) = (Vec::new(), Unusable::NoFunctions);
        for result in members.into_par_iter().map(read_member).collect::<Vec<_>>() {
            match result {
                Ok(module) => modules.push(module),
                Err(Unusable::NotCode | Unusable::NoFunctions) => {}
                Err(Unusable::NoLineTables) if cause == Unusable::Bitcode => {}
                Err(error @ (Unusable::Bitcode | Unusable::NoLineTables)) => cause = error,
                Err(error) => return Err(error),
            }
        }
        if modules.is_empty() { Err(cause) } else { Ok(modules) }
    }

    fn read(path: &Path, input: &Input, debug_file: Option<Input>) -> Result<Module, Unusable> {
        Self::read_any(path, input, debug_file, true)
    }

    fn read_any(path: &Path, input: &Input, debug_file: Option<Input>, needs_lines: bool) -> Result<Module, Unusable> {
        let object = input.parse()?;
        let is_linked = object.kind() != ObjectKind::Relocatable;
        let debug_file = debug_file.or_else(|| find_debug_file(path, &object));
        let separate = debug_file.as_ref().map(Input::parse).transpose()?;
        let (build_id, debug_object) = (build_id_of(&object), separate.as_ref().unwrap_or(&object));
        if build_id_of(debug_object) != build_id {
            return Err(Unusable::OtherBuild);
        }
        let has_text = object.sections().any(|section| section.kind() == SectionKind::Text && section.size() > 0);
        if !has_text && !is_linked {
            return Err(Unusable::NoFunctions);
        }

        let layout = Layout::of(&object)?;
        let debug = dwarf::read(debug_object, &layout, Some(path).filter(|path| is_on_disk(path)))?;
        if needs_lines && !debug.has_lines() {
            return Err(Unusable::NoLineTables);
        }
        let mut image = Image::load(&object, debug_object, &layout, input.size)?;
        let mut functions = function::list(&image);
        // Most of a program can be prebuilt code, which has no line tables and of which no finding tells.
        let has_lines = |part: &Range<u64>| debug.row_starts(part).any(|row| debug.location_at(row).has_file());
        function::decode_wanted(&image, &mut functions, |function| !is_linked || function.parts.iter().any(has_lines));
        if functions.iter().all(|function| function.is_decoded) {
            image.keep_only_code();
        }

        let mut parts = Vec::new();
        for (position, function) in functions.iter().enumerate() {
            parts.extend(function.parts.iter().map(|part| (part.start, position)));
        }
        parts.sort_unstable();
        Ok(Module {
            path: path.to_owned(),
            is_linked,
            has_code: object.section_by_name(".text").is_none_or(|text| super::image::has_contents(&object, &text)),
            build_id,
            architecture: image.architecture,
            is_mach_o: object.format() == BinaryFormat::MachO,
            is_self_contained: separate.is_none() && !debug.is_split && !path.is_dir(),
            debug,
            functions,
            image,
            segments: Segments::of(&object),
            parts,
        })
    }

    /// Decodes the functions that hold `addresses`, if they were passed over for their lack of line tables.
    pub fn decode_at(&mut self, addresses: impl Iterator<Item = u64>) {
        let functions = addresses.filter_map(|address| Some(&self.functions[self.function_at(address)?]));
        let entries: HashSet<u64> = functions.filter(|it| !it.is_decoded).map(|it| it.parts[0].start).collect();
        if !entries.is_empty() {
            function::decode_wanted(&self.image, &mut self.functions, |it| entries.contains(&it.parts[0].start));
        }
    }

    pub fn function_at(&self, address: u64) -> Option<usize> {
        let (_, position) = *last_up_to(&self.parts, address, |(start, _)| *start)?;
        self.functions[position].parts.iter().any(|part| part.contains(&address)).then_some(position)
    }

    pub fn work(&self, function: &MachineFunction, ranges: &[Range<u64>]) -> Vec<Work> {
        loops::work_in(&decode::decode(&self.image, ranges), function)
    }
}

fn is_on_disk(path: &Path) -> bool {
    !path.as_os_str().is_empty()
}

fn open_file_or_bundle(path: &Path) -> Result<Input, Unusable> {
    if !path.is_dir() {
        return Input::open(path);
    }
    Input::open(&dwarf_in_bundle(path).map_err(|error| Unusable::Unreadable(error.to_string()))?)
}

pub(super) fn find_debug_file(path: &Path, object: &ObjectFile<'_>) -> Option<Input> {
    if has_dwarf(object) || !is_on_disk(path) {
        return None;
    }
    let fits = |input: &Input| {
        input.parse().is_ok_and(|debug| has_dwarf(&debug) && build_id_of(&debug) == build_id_of(object))
    };
    debug_file_candidates(path, object).iter().filter_map(|path| Input::open(path).ok()).find(fits)
}
