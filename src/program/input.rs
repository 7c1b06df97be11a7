//! A file, or a member of an archive, from which only the pieces that are asked for are read.

use std::fs::File;
use std::io::{Cursor, Read, Seek};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use object::{FileKind, Object, ObjectKind, ReadCache, ReadRef};

use super::Unusable;
use crate::support::limits;

const BITCODE_MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

pub type ObjectFile<'a> = object::File<'a, &'a Input>;

trait ReadSeek: Read + Seek {}
impl<T: Read + Seek> ReadSeek for T {}

pub struct Input {
    cache: ReadCache<Box<dyn ReadSeek>>,
    start: u64,
    pub size: u64,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self, Unusable> {
        // A profile can name any path, and a device or pipe would never end.
        let metadata = path.metadata()?;
        if !metadata.is_file() {
            return Err(Unusable::Unreadable("not a regular file".to_owned()));
        }
        Ok(Self { cache: ReadCache::new(Box::new(File::open(path)?)), start: 0, size: metadata.len() })
    }

    pub fn from_bytes(bytes: Arc<[u8]>) -> Self {
        Self { size: bytes.len() as u64, start: 0, cache: ReadCache::new(Box::new(Cursor::new(bytes))) }
    }

    pub fn member(self, start: u64, size: u64) -> Result<Self, Unusable> {
        if start.checked_add(size).is_none_or(|end| end > self.size) {
            return Err(Unusable::Damaged("the archive is cut short".to_owned()));
        }
        Ok(Self { start, size, ..self })
    }

    pub fn is_archive(&self) -> bool {
        matches!(self.read_bytes_at(0, 8), Ok(b"!<arch>\n" | b"!<thin>\n"))
    }

    pub fn parse(&self) -> Result<ObjectFile<'_>, Unusable> {
        if self.read_bytes_at(0, 4).is_ok_and(|magic| BITCODE_MAGICS.contains(&magic)) {
            return Err(Unusable::Bitcode);
        }
        match FileKind::parse(self) {
            Ok(FileKind::MachOFat32 | FileKind::MachOFat64) => Err(Unusable::SeveralArchitectures),
            Ok(_) => {
                let object = object::File::parse(self)?;
                let is_slim =
                    object.kind() == ObjectKind::Relocatable && object.symbol_by_name("__gnu_lto_slim").is_some();
                if is_slim { Err(Unusable::Bitcode) } else { Ok(object) }
            }
            Err(_) => Err(Unusable::NotCode),
        }
    }
}

impl<'a> ReadRef<'a> for &'a Input {
    fn len(self) -> Result<u64, ()> {
        Ok(self.size)
    }

    fn read_bytes_at(self, offset: u64, size: u64) -> Result<&'a [u8], ()> {
        if size == 0 {
            return Ok(&[]);
        }
        offset.checked_add(size).filter(|end| *end <= self.size).ok_or(())?;
        self.cache.read_bytes_at(self.start + offset, size)
    }

    /// `ReadCache` would make a system call for each name and refuse long ones, so names come from shared windows.
    fn read_bytes_at_until(self, range: Range<u64>, delimiter: u8) -> Result<&'a [u8], ()> {
        let step = limits::SYMBOL_BYTES as u64;
        let start = range.start - range.start % step;
        let window = self.read_bytes_at(start, self.size.saturating_sub(start).min(2 * step))?;
        let end = range.end.saturating_sub(start).min(window.len() as u64);
        let rest = window.get((range.start - start) as usize..end as usize).ok_or(())?;
        Ok(&rest[..memchr::memchr(delimiter, rest).ok_or(())?])
    }
}
