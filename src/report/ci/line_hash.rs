//! `primaryLocationLineHash`, by which GitHub knows an alert again. Its upload action works the value out too, and
//! warns of any other, so this follows the description in codeql-action's `src/fingerprints.ts`.

use foldhash::HashMap;

use crate::sources::SourceText;

/// How many UTF-16 units are hashed from the start of a line, not counting spaces and tabs.
const WINDOW: usize = 100;
const MULTIPLIER: u64 = 37;
const END_OF_FILE: u16 = u16::MAX;

/// A hash for each line.
pub fn line_hashes(source: &SourceText) -> Vec<String> {
    let (mut units, mut starts) = (Vec::new(), Vec::new());
    for number in 1..=source.line_count() {
        let line = source.line(number).unwrap_or_default();
        starts.push(units.len());
        units.extend(line.encode_utf16().filter(|&unit| unit != u16::from(b' ') && unit != u16::from(b'\t')));
        if source.length_of_lines(number, 1) > line.len() {
            units.push(u16::from(b'\n'));
        }
    }
    units.push(END_OF_FILE);
    units.resize(units.len() + WINDOW, 0);

    let mut counts: HashMap<u64, u32> = HashMap::default();
    let hash_from = |start: usize| {
        let window = units[start..start + WINDOW].iter();
        let hash = window.fold(0u64, |hash, &unit| hash.wrapping_mul(MULTIPLIER).wrapping_add(unit.into()));
        let count = counts.entry(hash).or_default();
        *count += 1;
        format!("{hash:x}:{count}")
    };
    starts.into_iter().map(hash_from).collect()
}
