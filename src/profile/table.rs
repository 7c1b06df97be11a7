//! A table of `file:line` and count, as a script or a spreadsheet saves it.

use anyhow::{Result, bail};

use crate::sources::with_plain_line_ends;
use crate::warnings::Warnings;
use crate::wording::clipped;

const COUNT_HEADINGS: &[&str] = &["count", "counts", "samples", "hits", "self"];

#[derive(Debug, PartialEq, Eq)]
pub struct Row {
    pub file: String,
    pub line: u32,
    pub count: u64,
}

#[derive(Default)]
struct Attempt {
    rows: Vec<Row>,
    /// Line number and cause.
    faults: Vec<(u64, String)>,
}

/// The separator is whichever makes sense of the most rows. Titles and headings before the first row are skipped.
pub fn parse(text: &str, name: &str, warnings: &mut Warnings) -> Result<Vec<Row>> {
    let text = with_plain_line_ends(text);
    let attempts = [b' ', b'|', b'\t', b';', b','].map(|separator| attempt(&text, separator));
    let best =
        attempts.into_iter().max_by_key(|attempt| (attempt.rows.len(), attempt.faults.len())).unwrap_or_default();
    match best.faults.first() {
        Some((line, cause)) if best.rows.is_empty() => bail!("line {line}: {cause}"),
        None if best.rows.is_empty() => {
            bail!("it is neither perf.data nor a table with rows such as `src/a.c:42,1500`")
        }
        _ => best
            .faults
            .iter()
            .for_each(|(line, cause)| warnings.add("skipped a row of the profile", name, Some(*line), cause)),
    }
    Ok(best.rows)
}

fn attempt(text: &str, separator: u8) -> Attempt {
    let mut reader =
        csv::ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut attempt, mut count_column) = (Attempt::default(), None);
    for record in reader.records().flatten() {
        let cells: Vec<&str> =
            record.iter().map(str::trim).filter(|cell| separator != b' ' || !cell.is_empty()).collect();
        // The reader's position is before any blank lines that it skipped.
        let start = record.position().map_or((0, 0), |position| (position.line(), position.byte() as usize));
        let line = start.0 + text.as_bytes()[start.1..].iter().take_while(|byte| **byte == b'\n').count() as u64;
        let is_data = cells.iter().any(|cell| !cell.is_empty()) && !cells[0].starts_with('#');
        match row(&cells, count_column).filter(|_| is_data) {
            Some(Ok(row)) => attempt.rows.push(row),
            Some(Err(cause)) => attempt.faults.push((line, cause)),
            None if attempt.rows.is_empty() && attempt.faults.is_empty() && count_column.is_none() => {
                count_column = cells.iter().position(|cell| COUNT_HEADINGS.contains(&cell.to_lowercase().as_str()));
            }
            None if is_data => attempt
                .faults
                .push((line, format!("no `file:line` with a count in `{}`", clipped(&cells.join(" "), 80)))),
            None => {}
        }
    }
    attempt
}

/// `None` where the cells are not a place and a count.
fn row(cells: &[&str], count_column: Option<usize>) -> Option<Result<Row, String>> {
    let in_one_cell = || cells.iter().enumerate().find_map(|(at, cell)| Some((place(cell)?, at..at + 1)));
    let in_two_cells = || {
        let at = cells
            .iter()
            .position(|cell| cell.contains('.') && cell.contains(char::is_alphabetic))
            .filter(|_| cells.len() > 2)?;
        Some(((cells[at], cells.get(at + 1)?.parse().ok()?), at..at + 2))
    };
    let ((file, line), used) = in_one_cell().or_else(in_two_cells)?;
    let looks_numeric = |cell: &&str| cell.starts_with(|c: char| c.is_ascii_digit() || c == '-');
    let others = cells
        .iter()
        .enumerate()
        .filter(|(at, _)| !used.contains(at) && count_column.is_none_or(|wanted| wanted == *at));
    Some(match others.map(|(_, cell)| *cell).filter(looks_numeric).collect::<Vec<_>>()[..] {
        [cell] => count(cell).map(|count| Row { file: file.to_owned(), line, count }),
        // A title such as `Profile of 12:30` is no place.
        [] if !file.contains(['.', '/']) => return None,
        [] => Err("it has no count".to_owned()),
        _ => Err("it has several numbers; head the right column `count`".to_owned()),
    })
}

/// `file:line` or `file:line:column`.
fn place(cell: &str) -> Option<(&str, u32)> {
    fn split(text: &str) -> Option<(&str, u32)> {
        let (rest, number) = text.rsplit_once(':')?;
        Some((rest, number.parse().ok()?))
    }
    let (file, number) = split(cell)?;
    Some(split(file).unwrap_or((file, number))).filter(|(file, _)| file.contains(char::is_alphabetic))
}

/// A count is whole, so three digits after a mark are thousands, and any other decimals must be zeros.
fn count(cell: &str) -> Result<u64, String> {
    let whole = match cell.rsplit_once(['.', ',']) {
        Some((whole, zeros)) if zeros.len() < 3 && zeros.bytes().all(|byte| byte == b'0') => whole,
        _ => cell,
    };
    let groups: Vec<&str> = whole.split([',', '.', ' ', '\'', '\u{a0}', '\u{202f}', '\u{2019}']).collect();
    let is_grouped = groups.len() == 1
        || (groups[0].len() <= 3 && groups[0] != "0" && groups[1..].iter().all(|group| group.len() == 3));
    let with_exponent = || {
        cell.replace(',', ".")
            .parse::<f64>()
            .ok()
            .filter(|count| cell.contains(['e', 'E']) && *count >= 0.0 && count.fract() == 0.0)
    };
    let parsed =
        groups.concat().parse().ok().filter(|_| is_grouped).or_else(|| with_exponent().map(|count| count as u64));
    parsed.ok_or_else(|| format!("`{}` is not a whole number of samples", clipped(cell, 40)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_gives_the_same_rows() {
        for text in [
            "a.c:3,1500\nsub/b.c:4,7\n",
            "Profile of 12:30\r\n\r\nplace;share;Samples\r\n\"a.c:3\";99,5;1.500\r\n;;\r\nsub/b.c:4;0,5;7,00\r\n",
            "# made by a script\n   1500 a.c:3:9\n      7 sub/b.c:4:1\n",
            "file\tline\tcount\ra.c\t3\t1 500\rsub/b.c\t4\t7.0\r",
            "a.c:3|1.5E+03\nsub/b.c:4|7",
            "sep=,\na.c:3,\"1,500\"\nsub/b.c:4 , 7 ,\n",
        ] {
            let mut warnings = Warnings::default();
            let rows = parse(text, "t.csv", &mut warnings).unwrap();
            let rows: Vec<_> = rows.iter().map(|row| (row.file.as_str(), row.line, row.count)).collect();
            assert_eq!((rows, warnings.count()), (vec![("a.c", 3, 1500), ("sub/b.c", 4, 7)], 0), "{text}");
        }
    }

    #[test]
    fn a_doubtful_row_is_named_and_costs_only_itself() {
        let mut warnings = Warnings::default();
        assert_eq!(parse("a.c:3,5\n\na.c:4,12.5%\n", "t.csv", &mut warnings).unwrap().len(), 1);
        assert_eq!(
            warnings.summary(1),
            ["t.csv:3: skipped a row of the profile: `12.5%` is not a whole number of samples"]
        );
        for first_row in ["a.c:3,n/a", "place,count\nnowhere,4"] {
            let mut warnings = Warnings::default();
            parse(&format!("{first_row}\na.c:4,1\n"), "t.csv", &mut warnings).unwrap();
            assert_eq!(warnings.count(), 1, "{first_row}");
        }
        assert!(parse("a.c:3,1,500\n", "t.csv", &mut warnings).unwrap_err().to_string().contains("several numbers"));
    }
}
