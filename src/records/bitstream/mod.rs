//! LLVM's bitstream remarks: container versions 0 and 1, alone or with a Mach-O object's string table.

mod bits;
mod remark;

use std::borrow::Cow;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSection};
use rayon::prelude::*;

use super::{REBUILD, Sink};
use bits::{Block, Damage, Decoder, Fields};
use remark::RemarkReader;

pub const MAGIC: &[u8] = b"RMRK";

const META_BLOCK: u64 = 8;
const REMARK_BLOCK: u64 = 9;
const CONTAINER: u64 = 1;
const STRING_TABLE: u64 = 3;
const EXTERNAL_FILE: u64 = 4;

const REMARKS_PER_BATCH: usize = 8192;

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
    let (stem, _) = path.file_name()?.to_str()?.split_once(".opt.")?;
    let object = fs::read(path.with_file_name(format!("{stem}.o"))).ok()?;
    Container::of(remarks_section(&object)?).table.map(<[u8]>::to_vec)
}

impl<'a> Container<'a> {
    fn of(bytes: &'a [u8]) -> Self {
        let mut container = Self::default();
        let mut blocks = bits::blocks(bytes.strip_prefix(MAGIC).unwrap_or_default());
        container.damage = blocks.try_for_each(|block| container.take_in(block?)).err();
        container
    }

    fn take_in(&mut self, block: Block<'a>) -> Result<(), Damage> {
        match block.id {
            REMARK_BLOCK => self.remarks.push(block),
            META_BLOCK => {
                let (mut records, mut fields) = (self.decoder.records(block), Fields::default());
                while records.read(&mut fields)?.is_some() {
                    match fields.numbers[..] {
                        [CONTAINER, version, _] => self.version = version,
                        [STRING_TABLE] => self.table = Some(fields.blob),
                        [EXTERNAL_FILE] => self.external_file = Some(fields.blob),
                        _ => {}
                    }
                }
            }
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
                if let Err(damage) = reader.remark(self.decoder.records(block), &mut fields) {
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
