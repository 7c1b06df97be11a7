//! Numbers in seven bits to a byte, lowest first, with the eighth set where more follow.
//!
//! postcard writes the same bytes, but the index reads them in its innermost loops, where that is measurably slower.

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
