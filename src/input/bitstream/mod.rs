//! LLVM's bitstream remarks: container versions 0 and 1, alone or with a Mach-O object's string table.

mod bits;

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashMapExt};
use object::{Object, ObjectSection};
use rayon::prelude::*;

use super::{Batch, Place, Record, Sink};
use crate::model::{Kind, Text};
use bits::{Block, Blocks, Damage, Decoder, Fields};

pub const MAGIC: &[u8] = b"RMRK";

const META_BLOCK: u64 = 8;
const REMARK_BLOCK: u64 = 9;
const CONTAINER: u64 = 1;
const STRING_TABLE: u64 = 3;
const EXTERNAL_FILE: u64 = 4;
const HEADER: u64 = 5;
const LOCATION: u64 = 6;
const HOTNESS: u64 = 7;
const ARG_WITH_LOCATION: u64 = 8;
const ARG: u64 = 9;

const REMARKS_PER_BATCH: usize = 8192;
const REBUILD: &str = "rebuild with -fsave-optimization-record=yaml";

/// A stream's meta blocks, and its remark blocks still undecoded.
#[derive(Default)]
struct Container<'a> {
    decoder: Decoder,
    version: u64,
    table: Option<&'a [u8]>,
    external_file: Option<&'a [u8]>,
    remarks: Vec<Block<'a>>,
    damage: Option<Damage>,
}

pub fn read(bytes: &[u8], path: &Path, sink: Sink<'_>) -> io::Result<()> {
    let container = Container::of(bytes);
    if container.version > 1 {
        return Err(io::Error::other(format!("bitstream version {} is too new; {REBUILD}", container.version)));
    }
    if container.external_file.is_some() {
        return read_external(&container, path, sink);
    }
    if let Some(table) = container.table {
        return container.decode(table, path, sink);
    }
    let cause = if container.version == 1 || container.damage.is_some() {
        "it is cut short or damaged, and its string table is gone"
    } else if let Some(table) = table_beside(path) {
        return container.decode(&table, path, sink);
    } else {
        "its string table is in the Mach-O object file, which is not beside it"
    };
    Err(io::Error::other(format!("{cause}; {REBUILD}")))
}

/// An object file names its remark file, and in version 0 holds that file's string table.
pub fn read_object(bytes: &[u8], path: &Path, sink: Sink<'_>) -> io::Result<()> {
    let section = remarks_section(bytes).filter(|section| section.starts_with(MAGIC));
    let section = section.ok_or_else(|| io::Error::other("this Mach-O file has no bitstream remarks section"))?;
    read_external(&Container::of(section), path, sink)
}

fn read_external(pointer: &Container<'_>, path: &Path, sink: Sink<'_>) -> io::Result<()> {
    let named = PathBuf::from(&*String::from_utf8_lossy(pointer.external_file.unwrap_or_default()));
    // The path goes stale when a build folder moves.
    let beside = path.with_file_name(named.file_name().unwrap_or_default());
    let found = [beside, named.clone()].into_iter().find(|path| path.is_file());
    let found =
        found.ok_or_else(|| io::Error::other(format!("its remarks are in {}, which is gone", named.display())))?;
    let bytes = fs::read(&found)?;
    let container = Container::of(&bytes);
    match container.table.or(pointer.table) {
        Some(table) => container.decode(table, &found, sink),
        None if bytes.is_empty() => Ok(()),
        None => Err(io::Error::other(format!("the string table of {} is gone; {REBUILD}", found.display()))),
    }
}

fn remarks_section(object: &[u8]) -> Option<&[u8]> {
    object::File::parse(object).ok()?.section_by_name("__remarks")?.data().ok()
}

/// The table in `x.o`, for `x.opt.bitstream`.
fn table_beside(path: &Path) -> Option<Vec<u8>> {
    let mut name = OsString::from(path.file_name()?.to_str()?.split_once(".opt.")?.0);
    name.push(".o");
    let object = fs::read(path.with_file_name(name)).ok()?;
    Container::of(remarks_section(&object)?).table.map(<[u8]>::to_vec)
}

impl<'a> Container<'a> {
    fn of(bytes: &'a [u8]) -> Self {
        let mut container = Self::default();
        let mut blocks = Blocks::new(bytes.strip_prefix(MAGIC).unwrap_or_default());
        container.damage = blocks.try_for_each(|block| container.take_in(block?)).err();
        container
    }

    fn take_in(&mut self, block: Block<'a>) -> Result<(), Damage> {
        match block.id {
            REMARK_BLOCK => self.remarks.push(block),
            META_BLOCK => self.decoder.records(block, &mut Fields::default(), |fields| {
                match fields.numbers[..] {
                    [CONTAINER, version, _] => self.version = version,
                    [STRING_TABLE] => self.table = Some(fields.blob),
                    [EXTERNAL_FILE] => self.external_file = Some(fields.blob),
                    _ => {}
                }
                Ok(())
            })?,
            _ => self.decoder.learn(block)?,
        }
        Ok(())
    }

    fn decode(&self, table: &[u8], path: &Path, sink: Sink<'_>) -> io::Result<()> {
        let table = table.strip_suffix(b"\0").unwrap_or(table);
        let strings: Vec<Cow<'_, str>> = table.split(|&byte| byte == 0).map(String::from_utf8_lossy).collect();
        self.remarks.par_chunks(REMARKS_PER_BATCH).enumerate().for_each(|(position, blocks)| {
            let mut reader = RemarkReader::new(&strings, blocks.len());
            let mut fields = Fields::default();
            for (number, &block) in (position * REMARKS_PER_BATCH + 1..).zip(blocks) {
                if let Err(damage) = reader.remark(&self.decoder, block, &mut fields) {
                    reader.batch.abandon_record();
                    let detail = format!("remark {number}: {damage}");
                    reader.batch.warnings.add("skipped a damaged record", path.display(), None, detail);
                }
            }
            sink(position as u32, reader.batch);
        });
        self.damage.map_or(Ok(()), |damage| Err(io::Error::other(damage)))
    }
}

struct RemarkReader<'a> {
    strings: &'a [Cow<'a, str>],
    /// What has been read already, by its numbers in the file.
    texts: HashMap<u64, Text>,
    plain_args: HashMap<(u64, u64), u32>,
    batch: Batch,
}

impl<'a> RemarkReader<'a> {
    fn new(strings: &'a [Cow<'a, str>], remarks: usize) -> Self {
        let (texts, plain_args) = (HashMap::with_capacity(remarks), HashMap::with_capacity(remarks));
        Self { strings, texts, plain_args, batch: Batch::with_room_for(remarks) }
    }

    fn remark<'b>(&mut self, decoder: &Decoder, block: Block<'b>, fields: &mut Fields<'b>) -> Result<(), Damage> {
        let (mut header, mut place, mut hotness) = (None, None, None);
        decoder.records(block, fields, |fields| {
            match fields.numbers[..] {
                [HEADER, kind, name, pass, function] => {
                    header = Some(Record::new(kind_of(kind), self.text(pass)?, self.text(name)?, self.text(function)?));
                }
                [LOCATION, file, line, column] => place = Some(self.place(file, line, column)?),
                [HOTNESS, count] => hotness = Some(count),
                [ARG, key, value] => self.push_plain_arg(key, value)?,
                [ARG_WITH_LOCATION, key, value, file, line, column] => {
                    let place = self.place(file, line, column)?;
                    let number = self.arg(key, value, Some(place))?;
                    self.batch.push_arg(number);
                }
                _ => return Err("it has a field of an unknown form"),
            }
            Ok(())
        })?;
        self.batch.push(Record { place, hotness, ..header.ok_or("it has no header")? });
        Ok(())
    }

    #[inline]
    fn text(&mut self, index: u64) -> Result<Text, Damage> {
        if let Some(&text) = self.texts.get(&index) {
            return Ok(text);
        }
        let string = usize::try_from(index).ok().and_then(|index| self.strings.get(index));
        let text =
            self.batch.texts.intern(&as_yaml_keeps_it(string.ok_or("it names a string that is not in the table")?));
        self.texts.insert(index, text);
        Ok(text)
    }

    fn place(&mut self, file: u64, line: u64, column: u64) -> Result<Place, Damage> {
        let small = |number: u64| u32::try_from(number).map_err(|_| "a line or column is over 32 bits");
        Ok(Place { path: self.text(file)?, line: small(line)?, column: small(column)? })
    }

    #[inline]
    fn push_plain_arg(&mut self, key: u64, value: u64) -> Result<(), Damage> {
        let number = match self.plain_args.get(&(key, value)) {
            Some(&number) => number,
            None => {
                let number = self.arg(key, value, None)?;
                self.plain_args.insert((key, value), number);
                number
            }
        };
        self.batch.push_arg(number);
        Ok(())
    }

    fn arg(&mut self, key: u64, value: u64, place: Option<Place>) -> Result<u32, Damage> {
        let (key, value) = (self.text(key)?, self.text(value)?);
        Ok(self.batch.intern_arg(key, value, place))
    }
}

/// YAML ends a value of several lines with exactly one line break. The two formats must give equal remarks.
fn as_yaml_keeps_it(text: &str) -> Cow<'_, str> {
    if memchr::memchr_iter(b'\n', text.as_bytes()).nth(1).is_none() {
        return Cow::Borrowed(text);
    }
    Cow::Owned(format!("{}\n", text.trim_end_matches('\n')))
}

fn kind_of(code: u64) -> Kind {
    match code {
        1 => Kind::Passed,
        2 => Kind::Missed,
        3 => Kind::Analysis,
        4 => Kind::AnalysisFpCommute,
        5 => Kind::AnalysisAliasing,
        6 => Kind::Failure,
        _ => Kind::Unknown,
    }
}
