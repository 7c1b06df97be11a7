//! Questions about the files of machine code that a build writes.

use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::time::{Duration, SystemTime};

use object::{Object, ObjectSection, ObjectSymbol, RelocationTarget, SectionKind};

use crate::support::digest;
use crate::support::file_state::modified;

/// The moment at which a command started.
#[derive(Clone, Copy)]
pub struct CommandStart(SystemTime);

impl CommandStart {
    pub fn now() -> Self {
        // File times come from a coarser clock, which lags by up to one tick.
        const FILE_CLOCK_TICK: Duration = Duration::from_millis(10);
        Self(SystemTime::now() - FILE_CLOCK_TICK)
    }

    pub fn precedes(self, file: &Path) -> bool {
        modified(file) >= Some(self.0)
    }
}

/// Whether `path` is an ELF or Mach-O program or shared library.
pub fn is_linked(path: &Path) -> bool {
    let mut header = [0; 18];
    if File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_err() {
        return false;
    }
    match header {
        [0x7f, b'E', b'L', b'F', .., low, high] => matches!((low, high), (2 | 3, 0) | (0, 2 | 3)),
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => matches!(header[12], 2 | 6 | 8),
        _ => false,
    }
}

/// Whether two objects hold the same instructions.
pub fn have_same_code(one: &Path, other: &Path) -> bool {
    let is_code = |kind: SectionKind| kind == SectionKind::Text;
    digest_of(one, is_code).is_some_and(|digest| digest_of(other, is_code) == Some(digest))
}

/// Whether two objects give a program the same: instructions, data, and what those refer to.
pub fn have_same_content(one: &Path, other: &Path) -> bool {
    use SectionKind::{Data, ReadOnlyData, ReadOnlyDataWithRel, ReadOnlyString, Text, Tls, UninitializedData};
    let is_loaded =
        |kind| [Text, Data, ReadOnlyData, ReadOnlyDataWithRel, ReadOnlyString, Tls, UninitializedData].contains(&kind);
    digest_of(one, is_loaded).is_some_and(|digest| digest_of(other, is_loaded) == Some(digest))
}

fn digest_of(path: &Path, is_wanted: impl Fn(SectionKind) -> bool) -> Option<Vec<u128>> {
    let bytes = fs::read(path).ok()?;
    let object = object::File::parse(&*bytes).ok()?;
    let name_of = |target: RelocationTarget| match target {
        RelocationTarget::Symbol(index) => {
            let symbol = object.symbol_by_index(index).ok()?;
            let section = symbol.section_index().and_then(|index| object.section_by_index(index).ok());
            // The labels of a unit are numbered in another way once it has line tables.
            match section.filter(|_| symbol.is_local()) {
                Some(section) => Some((section.name_bytes().ok()?, symbol.address())),
                None => Some((symbol.name_bytes().ok()?, 0)),
            }
        }
        _ => None,
    };
    let sections = object.sections().filter(|section| is_wanted(section.kind()) && section.size() > 0);
    let of_section = |section: object::Section<'_, '_>| {
        let targets: Vec<_> = section.relocations().map(|(at, it)| (at, name_of(it.target()), it.addend())).collect();
        digest::of((section.size(), section.data().ok(), targets))
    };
    Some(sections.map(of_section).collect())
}
