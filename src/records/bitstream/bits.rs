//! LLVM's bitstream container: blocks, abbreviations and records, with no idea of remarks.
//!
//! The `llvm-bitcode` crate does not fit: it reserves memory by counts that it reads from the file and
//! recurses once per abbreviation, so a damaged file can abort the process.

use foldhash::HashMap;

/// What is wrong with a stream.
pub type Damage = &'static str;

const CUT_SHORT: Damage = "it is cut short";
const BLOCK_INFO: u64 = 0;
const SELECT_BLOCK: u64 = 1;
/// How many operands of a record are read. Those of remarks have at most six.
const MOST_OPERANDS: u64 = 16;
/// How many bits a peek is sure to see: eight bytes, less the bits of the first that are read already.
const PEEKED_BITS: usize = 57;

#[derive(Clone, Copy)]
enum Operand {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Blob,
}

type Abbreviation = Vec<Operand>;

/// A top-level block, not yet decoded.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub id: u64,
    width: u32,
    body: &'a [u8],
}

/// A record's code, then its operands.
#[derive(Default)]
pub struct Fields<'a> {
    pub numbers: Vec<u64>,
    pub blob: &'a [u8],
}

/// The top-level blocks of a stream, after its magic number. Each is skipped by its length. Stop at the first error.
pub fn blocks(bytes: &[u8]) -> impl Iterator<Item = Result<Block<'_>, Damage>> {
    let mut bits = Bits { bytes, position: 0 };
    std::iter::from_fn(move || (bits.position / 8 < bytes.len()).then(|| bits.block()))
}

/// The abbreviations that block 0 defines for the other blocks.
#[derive(Default)]
pub struct Decoder {
    abbreviations: HashMap<u64, Vec<Abbreviation>>,
}

impl Decoder {
    /// Takes in the block's abbreviations if it is block 0.
    pub fn learn(&mut self, block: Block<'_>) -> Result<(), Damage> {
        if block.id != BLOCK_INFO {
            return Ok(());
        }
        let mut bits = Bits { bytes: block.body, position: 0 };
        let (mut target, mut fields) = (BLOCK_INFO, Fields::default());
        loop {
            match bits.fixed(block.width)? {
                0 => return Ok(()),
                2 => self.abbreviations.entry(target).or_default().push(bits.abbreviation()?),
                3 => {
                    bits.plain_record(&mut fields)?;
                    if let [SELECT_BLOCK, id] = fields.numbers[..] {
                        target = id;
                    }
                }
                _ => return Err("its block information is damaged"),
            }
        }
    }

    pub fn records<'a>(&self, block: Block<'a>) -> Records<'_, 'a> {
        let abbreviations = self.abbreviations.get(&block.id).map_or(&[][..], Vec::as_slice);
        Records { abbreviations, width: block.width, bits: Bits { bytes: block.body, position: 0 } }
    }
}

/// The records of one block.
pub struct Records<'d, 'a> {
    abbreviations: &'d [Abbreviation],
    width: u32,
    bits: Bits<'a>,
}

/// A record's raw bits, by which it is known again in a block of the same kind if it is short.
#[derive(Clone, Copy)]
pub struct RecordBits {
    bits: u64,
    length: usize,
    width: u32,
}

impl<'a> Records<'_, 'a> {
    /// Reads the next record into `fields`; `None` at the block's end.
    #[inline]
    pub fn read(&mut self, fields: &mut Fields<'a>) -> Result<Option<RecordBits>, Damage> {
        let (start, bits) = (self.bits.position, self.bits.peek());
        match self.bits.fixed(self.width)? as usize {
            0 => return Ok(None),
            1 | 2 => return Err("a block holds a block or an abbreviation, which no remark writer makes"),
            3 => self.bits.plain_record(fields)?,
            id => {
                let abbreviation =
                    self.abbreviations.get(id - 4).ok_or("it uses an abbreviation that it never defines")?;
                self.bits.record(abbreviation, fields)?;
            }
        }
        Ok(Some(RecordBits { bits, length: self.bits.position - start, width: self.width }))
    }

    /// Passes over the next record if it has these bits.
    #[inline]
    pub fn skip_same(&mut self, RecordBits { bits, length, width }: RecordBits) -> bool {
        length <= PEEKED_BITS
            && width == self.width
            && (self.bits.peek() ^ bits) & ((1 << length) - 1) == 0
            && self.bits.skip(length).is_ok()
    }
}

fn checked_width(width: u64) -> Result<u32, Damage> {
    if (1..=32).contains(&width) { Ok(width as u32) } else { Err("a field has an impossible width") }
}

struct Bits<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    /// The next [`PEEKED_BITS`] or more, with zeros for what is past the end.
    #[inline]
    fn peek(&self) -> u64 {
        let rest = self.bytes.get(self.position / 8..).unwrap_or_default();
        let word = match (rest.first_chunk::<8>(), self.bytes.last_chunk::<8>()) {
            (Some(word), _) => u64::from_le_bytes(*word),
            (None, Some(last)) => u64::from_le_bytes(*last).unbounded_shr(8 * (8 - rest.len() as u32)),
            (None, None) => rest.iter().rev().fold(0, |word, byte| word << 8 | u64::from(*byte)),
        };
        word >> (self.position % 8)
    }

    #[inline]
    fn skip(&mut self, length: usize) -> Result<(), Damage> {
        self.position = Some(self.position + length).filter(|end| *end <= self.bytes.len() * 8).ok_or(CUT_SHORT)?;
        Ok(())
    }

    /// `width` is 1 to 32.
    #[inline]
    fn fixed(&mut self, width: u32) -> Result<u64, Damage> {
        let value = self.peek() & ((1 << width) - 1);
        self.skip(width as usize).map(|()| value)
    }

    #[inline]
    fn variable(&mut self, width: u32) -> Result<u64, Damage> {
        let more = 1 << (width - 1);
        let (mut value, mut shift) = (0, 0);
        while shift < u64::BITS {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Ok(value);
            }
            shift += (width - 1).max(1);
        }
        Err("a number is longer than 64 bits")
    }

    fn align(&mut self) {
        self.position = self.position.next_multiple_of(32);
    }

    fn bytes(&mut self, count: u64) -> Result<&'a [u8], Damage> {
        let rest = self.bytes.get(self.position / 8..).ok_or(CUT_SHORT)?;
        let taken = usize::try_from(count).ok().and_then(|count| rest.get(..count)).ok_or(CUT_SHORT)?;
        self.position += taken.len() * 8;
        Ok(taken)
    }

    fn block(&mut self) -> Result<Block<'a>, Damage> {
        if self.fixed(2)? != 1 {
            return Err("it has something other than a block at its top level");
        }
        let (id, width) = (self.variable(8)?, checked_width(self.variable(4)?)?);
        self.align();
        let words = self.fixed(32)?;
        Ok(Block { id, width, body: self.bytes(words * 4)? })
    }

    fn abbreviation(&mut self) -> Result<Abbreviation, Damage> {
        let count = self.variable(5)?;
        if count > MOST_OPERANDS {
            return Err("an abbreviation has too many operands");
        }
        let mut operand = || match self.fixed(1)? {
            1 => Ok(Operand::Literal(self.variable(8)?)),
            _ => match self.fixed(3)? {
                1 => Ok(Operand::Fixed(checked_width(self.variable(5)?)?)),
                2 => Ok(Operand::Variable(checked_width(self.variable(5)?)?)),
                5 => Ok(Operand::Blob),
                _ => Err("an abbreviation has an operand that no remark writer uses"),
            },
        };
        (0..count).map(|_| operand()).collect()
    }

    fn plain_record(&mut self, fields: &mut Fields<'a>) -> Result<(), Damage> {
        fields.numbers.clear();
        fields.numbers.push(self.variable(6)?);
        for _ in 0..self.variable(6)? {
            let number = self.variable(6)?;
            if fields.numbers.len() as u64 <= MOST_OPERANDS {
                fields.numbers.push(number);
            }
        }
        Ok(())
    }

    #[inline]
    fn record(&mut self, abbreviation: &[Operand], fields: &mut Fields<'a>) -> Result<(), Damage> {
        fields.numbers.clear();
        for operand in abbreviation {
            match *operand {
                Operand::Literal(value) => fields.numbers.push(value),
                Operand::Fixed(width) => fields.numbers.push(self.fixed(width)?),
                Operand::Variable(width) => fields.numbers.push(self.variable(width)?),
                Operand::Blob => {
                    let length = self.variable(6)?;
                    self.align();
                    fields.blob = self.bytes(length)?;
                    self.align();
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_the_same_at_any_distance_from_the_end() {
        let pattern: Vec<u8> = (1..20u8).map(|byte| byte.wrapping_mul(157)).collect();
        for bytes in (0..pattern.len()).map(|length| &pattern[..length]) {
            for (position, width) in (0..160).flat_map(|position| (1..=32).map(move |width| (position, width))) {
                let bit = |at: usize| bytes.get(at / 8).map(|byte| u64::from(byte >> (at % 8) & 1));
                let bit_by_bit: Option<u64> = (0..width as usize).map(|at| Some(bit(position + at)? << at)).sum();
                assert_eq!(Bits { bytes, position }.fixed(width).ok(), bit_by_bit);
            }
        }
    }
}
