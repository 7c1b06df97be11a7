//! Numbers in seven bits to a byte, lowest first, with the eighth set where more follow.
//!
//! The index packs its lists of args so, and `static/js` reads the rows of a shard so.

#[inline]
pub fn push(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// `bytes` are what [`push`] wrote.
#[inline]
pub fn numbers(bytes: &[u8]) -> impl Iterator<Item = u32> + Clone {
    let mut bytes = bytes.iter().map(|&byte| u32::from(byte));
    std::iter::from_fn(move || {
        let (mut number, mut shift) = (0, 0);
        loop {
            let byte = bytes.next()?;
            if byte < 0x80 {
                return Some(number | byte << shift);
            }
            (number, shift) = (number | (byte & 0x7f) << shift, shift + 7);
        }
    })
}
