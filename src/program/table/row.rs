//! Finds the place and the count among a row's cells: by the headings, or else where there is only one choice.

use itertools::Itertools;

use super::cells::Separator;
use super::{NO_PLACE, ProfileRow, SourceLine};
use crate::support::wording::{clipped, counted};

/// Headings are compared by their letters alone, in lower case.
const COUNT_HEADINGS: &[&str] = &["count", "counts", "samples", "samplecount", "hits", "hitcount", "self"];
const FILE_HEADINGS: &[&str] = &["file", "filename", "filepath", "path", "source", "sourcefile"];
const LINE_HEADINGS: &[&str] = &["line", "lineno", "linenumber", "sourceline"];
const PLACE_HEADINGS: &[&str] = &["place", "location", "fileline", "srcline"];

/// How much of a cell a warning quotes. The warning can end up in a published report.
const MOST_QUOTED_CHARACTERS: usize = 20;

pub enum RowReading {
    ProfileRow(ProfileRow),
    /// The row has its place and count, but fewer cells than there are headings.
    ShortRow(ProfileRow, String),
    Fault(String),
    NoPlace,
}

#[derive(Default)]
pub struct Headings {
    names: Vec<String>,
}

impl Headings {
    /// `None` unless the cells name a count, or a file and a line.
    pub fn of(cells: &[&str], separator: Separator) -> Option<Self> {
        // `# place count` has its headings in a comment.
        let is_comment = cells.first().is_some_and(|cell| cell.starts_with('#'));
        let cells = if separator.is_mark() { cells } else { cells.strip_prefix(&["#"]).unwrap_or(cells) };
        // `file, line, count` is separated by its commas, not its spaces.
        let is_cut_wrongly = |cell: &str| !separator.is_mark() && cell.ends_with([',', ';']);
        if cells.iter().any(|cell| is_number(cell) || place(cell).is_some() || is_cut_wrongly(cell)) {
            return None;
        }
        let letters = |cell: &&str| cell.chars().filter(|c| c.is_alphabetic()).collect::<String>().to_lowercase();
        let headings = Self { names: without_empty_end(cells).iter().map(letters).collect() };
        let has = |known: &[&str]| !headings.columns(known).is_empty();
        // A comment is more often prose, so it must name the place too.
        let names_place = has(FILE_HEADINGS) || has(LINE_HEADINGS) || has(PLACE_HEADINGS);
        let names_count = has(COUNT_HEADINGS) && (names_place || !is_comment);
        let is_headings = headings.names.len() > 1 && (names_count || has(FILE_HEADINGS) && has(LINE_HEADINGS));
        is_headings.then_some(headings)
    }

    fn columns(&self, known: &[&str]) -> Vec<usize> {
        self.names.iter().positions(|name| known.contains(&name.as_str())).collect()
    }

    /// The `candidates` that are under one of the `known` headings, or all if none is.
    fn prefer(&self, known: &[&[&str]], candidates: Vec<usize>) -> Vec<usize> {
        let is_headed =
            |at: &usize| self.names.get(*at).is_some_and(|name| known.iter().any(|it| it.contains(&name.as_str())));
        if candidates.iter().any(is_headed) { candidates.into_iter().filter(is_headed).collect() } else { candidates }
    }
}

pub fn read(cells: &[&str], separator: Separator, headings: Option<&Headings>) -> RowReading {
    // Cut at its spaces, `1,500,a.c:3` would be a place.
    let is_cut_wrongly = |cell: &&str| cell.contains(['\t', ';', '|']) || !separator.is_mark() && cell.contains(',');
    let places = cells.iter().positions(|cell| place(cell).is_some() && !is_cut_wrongly(cell)).collect_vec();
    let files = cells.iter().positions(|cell| looks_like_file(cell) && !is_cut_wrongly(cell)).collect_vec();
    let has_numbers = cells.iter().any(|cell| is_number(cell));
    if places.is_empty() && !(has_numbers && (headings.is_some() || !files.is_empty())) {
        return RowReading::NoPlace;
    }
    let Some(headings) = headings else {
        return place_and_count(cells, places, files, &Headings::default())
            .map_or_else(RowReading::Fault, RowReading::ProfileRow);
    };
    let (found, named) = (without_empty_end(cells).len(), headings.names.len());
    let mismatch = |found: usize| format!("it has {}, but the headings name {named}", counted(found, "cell"));
    if found > named {
        let hint = if separator == Separator::Mark(b',') { "; write 1,500 as 1500, or in quotes" } else { "" };
        return RowReading::Fault(mismatch(found) + hint);
    }
    match place_and_count(cells, places, files, headings) {
        Ok(row) if cells.len() >= named => RowReading::ProfileRow(row),
        // Some programs leave out the marks between empty cells at the end of a row.
        Ok(row) if separator.is_mark() => RowReading::ShortRow(row, mismatch(cells.len())),
        Err(fault) if cells.len() >= named => RowReading::Fault(fault),
        _ => RowReading::Fault(mismatch(cells.len())),
    }
}

/// `places` and `files` are the columns whose cells look like one.
fn place_and_count(
    cells: &[&str],
    places: Vec<usize>,
    files: Vec<usize>,
    headings: &Headings,
) -> Result<ProfileRow, String> {
    let cell = |at: usize| cells.get(at).copied().unwrap_or_default();
    let count_columns = headings.columns(COUNT_HEADINGS);
    let mut numbers = cells.iter().positions(|cell| is_number(cell)).collect_vec();
    let (file, line) = match headings.prefer(&[PLACE_HEADINGS, LINE_HEADINGS, FILE_HEADINGS], places)[..] {
        [at] => place(cell(at)).ok_or(NO_PLACE)?,
        [_, _, ..] => return Err("it has several places; head the right column `place`".to_owned()),
        [] => {
            let file = headings.columns(FILE_HEADINGS).first().or(files.first()).copied();
            let file = file.filter(|at| !is_label(cell(*at))).ok_or(NO_PLACE)?;
            let others = numbers.iter().copied().filter(|at| !count_columns.contains(at)).collect_vec();
            let line = match (&headings.columns(LINE_HEADINGS)[..], &others[..]) {
                (&[line], _) => line,
                ([], &[line]) if !count_columns.is_empty() => line,
                ([], [_, _]) if count_columns.is_empty() && others.contains(&(file + 1)) => file + 1,
                ([], [] | [_]) => return Err("it needs both a line and a count".to_owned()),
                _ => return Err("it has several numbers; head the columns `file`, `line` and `count`".to_owned()),
            };
            numbers.retain(|at| *at != line);
            let line = whole_number(cell(line)).and_then(|line| u32::try_from(line).ok());
            (cell(file), line.ok_or("its line is not a whole number")?)
        }
    };
    let mut candidates = if count_columns.is_empty() { numbers } else { count_columns };
    if candidates.iter().any(|at| !cell(*at).ends_with('%')) {
        candidates.retain(|at| !cell(*at).ends_with('%'));
    }
    let count = match candidates[..] {
        [at] if is_number(cell(at)) => whole_number(cell(at)).ok_or_else(|| {
            format!("`{}` is not a whole number of samples", clipped(cell(at), MOST_QUOTED_CHARACTERS))
        })?,
        [] | [_] => return Err("it has no count".to_owned()),
        _ => return Err("it has several numbers; head the right column, and only that, `count`".to_owned()),
    };
    Ok(ProfileRow { place: Some(SourceLine { file: file.to_owned(), line }), count })
}

fn without_empty_end<'a>(cells: &'a [&'a str]) -> &'a [&'a str] {
    &cells[..cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)]
}

/// Whether the cell is a number, even one that is no count, such as `-3` or `12.5%`.
pub fn is_number(cell: &str) -> bool {
    cell.trim_start_matches(['-', '+']).starts_with(|c: char| c.is_ascii_digit())
        && !looks_like_file(cell)
        && place(cell).is_none()
}

/// Whether a cell under `file` is no file, but blank or a label such as `Total`. A header such as `vector` is a file.
fn is_label(cell: &str) -> bool {
    let is_word = !cell.contains(['.', '/', '\\']);
    is_word && (!cell.starts_with(char::is_lowercase) || ["total", "totals", "sum"].contains(&cell))
}

fn looks_like_file(cell: &str) -> bool {
    cell.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(char::is_alphabetic) && extension.chars().all(|c| c.is_alphanumeric() || c == '+')
    })
}

/// `file:line` or `file:line:column`.
pub fn place(cell: &str) -> Option<(&str, u32)> {
    fn split(text: &str) -> Option<(&str, u32)> {
        let (rest, number) = text.rsplit_once(':')?;
        Some((rest, number.parse().ok()?))
    }
    let (file, number) = split(cell)?;
    let (file, line) = split(file).unwrap_or((file, number));
    // A title such as `Profile of 12:30` is no place, but `vector:30` is.
    (looks_like_file(file) || file.ends_with(char::is_alphabetic)).then_some((file, line))
}

/// The number is whole, so three digits after a mark are thousands, and any other decimals must be zeros.
fn whole_number(cell: &str) -> Option<u64> {
    let whole = match cell.rsplit_once(['.', ',']) {
        Some((whole, zeros)) if zeros.len() != 3 && zeros.bytes().all(|byte| byte == b'0') => whole,
        _ => cell,
    };
    let is_mark = |c: &char| matches!(c, ',' | '.' | ' ' | '\'' | '\u{a0}' | '\u{202f}' | '\u{2019}');
    let groups: Vec<&str> = whole.split(|c| is_mark(&c)).collect();
    // In `1,500.000` the second mark is no mark of thousands.
    let is_grouped = groups.len() == 1
        || groups[0].len() <= 3
            && groups[0] != "0"
            && groups[1..].iter().all(|group| group.len() == 3)
            && whole.chars().filter(is_mark).all_equal();
    let with_exponent = || {
        let number: f64 = cell.replace(',', ".").parse().ok()?;
        (cell.contains(['e', 'E']) && number >= 0.0 && number.fract() == 0.0).then_some(number as u64)
    };
    groups.concat().parse().ok().filter(|_| is_grouped).or_else(with_exponent)
}
