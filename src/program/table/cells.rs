//! Cuts a table's text into lines of cells.

use std::borrow::Cow;
use std::io::{Cursor, SeekFrom};
use std::sync::LazyLock;

use regex::Regex;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Separator {
    Mark(u8),
    Spaces,
    /// A tab or at least two spaces, so that a heading such as `Source Line` stays one cell.
    Gap,
}

/// So many cells of several lines are checked in one row, since each costs a search of it.
const MOST_LONG_CELLS: usize = 16;

pub static GAP: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[ \t]{2,}").expect("a valid pattern"));

impl Separator {
    /// The earlier separator wins a tie. Commas come last, since they also group digits.
    pub const ALL: [Self; 6] =
        [Self::Mark(b'\t'), Self::Mark(b';'), Self::Mark(b'|'), Self::Spaces, Self::Gap, Self::Mark(b',')];

    /// Whether the separator can stand round an empty cell.
    pub fn is_mark(self) -> bool {
        matches!(self, Self::Mark(_))
    }

    /// Gives each line's number and cells. A line with a stray quotation mark has none, and costs only itself.
    pub fn for_each_line(self, text: &str, mut take: impl FnMut(u64, Option<&[&str]>)) {
        let (text, delimiter) = match self {
            Self::Mark(mark) => (Cow::Borrowed(text), mark),
            Self::Spaces => (Cow::Borrowed(text), b' '),
            Self::Gap => (GAP.replace_all(text, "\t"), b'\t'),
        };
        if !text.contains(char::from(delimiter)) {
            return;
        }
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .from_reader(Cursor::new(&*text));
        let mut record = csv::StringRecord::new();
        let (mut start, mut line) = (0, 1);
        while reader.read_record(&mut record).unwrap_or(false) {
            let read = &text[start..reader.position().byte() as usize];
            let mut written = read.trim_start_matches('\n');
            let blank_lines = read.len() - written.len();
            (start, line) = (start + blank_lines, line + blank_lines as u64);
            // A cell of several lines that was meant as one has a quotation mark at each end.
            let is_quoted = |cell: &str| written.contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
            if record.iter().filter(|cell| cell.contains('\n')).take(MOST_LONG_CELLS).all(is_quoted) {
                let cells: Vec<&str> =
                    record.iter().map(str::trim).filter(|cell| self.is_mark() || !cell.is_empty()).collect();
                take(line, Some(&cells));
            } else {
                take(line, None);
                written = written.split_inclusive('\n').next().unwrap_or(written);
                let mut next = csv::Position::new();
                next.set_byte((start + written.len()) as u64);
                if reader.seek_raw(SeekFrom::Start(next.byte()), next).is_err() {
                    return;
                }
            }
            start += written.len();
            line += written.matches('\n').count() as u64;
        }
    }
}
