//! Holds what a run gave against the runs of the unchanged program. What differs among those is left out.

use std::sync::LazyLock;

use foldhash::HashMap;
use itertools::Itertools;
use regex::bytes::Regex;

use crate::analysis::measured::Likeness;
use crate::support::wording::clipped;

/// Numbers that differ by more than this part of their value are other numbers.
const LARGEST_ROUNDING: f64 = 1e-3;
/// How many distinct texts of one stream are kept, and how many bytes of them beyond the first two.
const MOST_SAMPLES: usize = 64;
const MOST_SAMPLE_BYTES: usize = 32 << 20;
const QUOTED_BYTES: usize = 80;
/// A time can be printed in another unit once it is shorter.
const LONGEST_UNIT: usize = 4;

/// A number, a word, or any other byte that is no space.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?[\w\x80-\xff]*|[\w\x80-\xff]+|\S")
        .expect("a valid pattern")
});

#[derive(PartialEq)]
pub struct WorkloadOutput {
    pub status: u8,
    /// Standard output, standard error, and each file that the workload writes.
    pub streams: Vec<Vec<u8>>,
}

#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub struct Agreement {
    pub likeness: Likeness,
    /// The largest difference between two numbers, as a part of the number's value.
    pub difference: f64,
    pub detail: Option<String>,
}

/// What the unchanged program gives.
pub struct ExpectedOutput {
    pub status: u8,
    streams: Vec<ExpectedStream>,
}

struct ExpectedStream {
    name: String,
    /// The distinct texts that the stream has had.
    samples: Vec<Vec<u8>>,
}

impl Agreement {
    pub const SAME: Self = Self { likeness: Likeness::Same, difference: 0.0, detail: None };

    pub fn differs(detail: String) -> Self {
        Self { likeness: Likeness::Differs, difference: 0.0, detail: Some(detail) }
    }

    pub fn worse(self, other: Self) -> Self {
        if (other.likeness, other.difference) > (self.likeness, self.difference) { other } else { self }
    }
}

impl ExpectedOutput {
    /// `names` are those of the streams.
    pub fn new(first: WorkloadOutput, names: impl Iterator<Item = String>) -> Self {
        let streams = names.zip(first.streams).map(|(name, text)| ExpectedStream { name, samples: vec![text] });
        Self { status: first.status, streams: streams.collect() }
    }

    pub fn add(&mut self, output: WorkloadOutput) {
        for (ExpectedStream { samples, .. }, text) in self.streams.iter_mut().zip(output.streams) {
            let has_room = samples.len() < MOST_SAMPLES && samples.len() * text.len() < MOST_SAMPLE_BYTES;
            if (samples.len() < 2 || has_room) && !samples.contains(&text) {
                samples.push(text);
            }
        }
    }

    pub fn compare(&self, output: &WorkloadOutput) -> Agreement {
        if output.status != self.status {
            return Agreement::differs(format!("it exits with status {}, not {}", output.status, self.status));
        }
        let agreements = self.streams.iter().zip(&output.streams).map(|(stream, text)| stream.compare(text));
        agreements.fold(Agreement::SAME, Agreement::worse)
    }

    /// Whether any of the output is the same in every run.
    pub fn verifies_anything(&self) -> bool {
        let is_steady =
            |forms: &Vec<&[u8]>| ExpectedLine::of(forms).is_some_and(|line| line.steady.iter().any(Option::is_some));
        self.streams.iter().any(|stream| match stream.by_position() {
            Some(lines) => lines.iter().any(is_steady),
            None => stream.common_lines().keys().any(|line| !line.is_empty()),
        })
    }

    /// For each stream that varies, the first line that does.
    pub fn left_out(&self) -> Vec<String> {
        let describe = |stream: &ExpectedStream| {
            let (first, other) = stream.samples.iter().next_tuple()?;
            let line = lines(first).zip(lines(other)).find(|(one, other)| one != other);
            Some(format!("{} in {}", line.map_or("the end".to_owned(), |(line, _)| quoted(line)), stream.name))
        };
        self.streams.iter().filter_map(describe).collect()
    }
}

impl ExpectedStream {
    /// The distinct forms of each line, unless the lines come in another order or number from run to run.
    fn by_position(&self) -> Option<Vec<Vec<&[u8]>>> {
        let texts = self.samples.iter().map(|text| lines(text).collect_vec()).collect_vec();
        let count = texts.iter().map(Vec::len).all_equal_value().ok()?;
        let forms = (0..count).map(|number| texts.iter().map(|text| text[number]).unique().collect_vec()).collect_vec();
        let in_place = forms.iter().filter(|forms| forms.len() == 1).count();
        (in_place == count || in_place >= self.common_lines().values().sum()).then_some(forms)
    }

    /// How often each line is in every sample.
    fn common_lines(&self) -> HashMap<&[u8], usize> {
        let mut counts = self.samples.iter().map(|text| count_lines(text));
        let mut common = counts.next().unwrap_or_default();
        for other in counts {
            common.retain(|line, count| {
                *count = other.get(line).map_or(0, |other| *other.min(count));
                *count > 0
            });
        }
        common
    }

    fn compare(&self, text: &[u8]) -> Agreement {
        if self.samples.iter().any(|sample| sample == text) {
            return Agreement::SAME;
        }
        let Some(expected) = self.by_position() else {
            let found = count_lines(text);
            let missing = self.common_lines().into_iter().filter(|(line, count)| found.get(line) < Some(count)).min();
            let lacks = |(line, _)| Agreement::differs(format!("{} lacks {}", self.name, quoted(line)));
            return missing.map_or(Agreement::SAME, lacks);
        };
        let mut agreement = Agreement::SAME;
        for (forms, line) in expected.iter().zip(lines(text)).filter(|(forms, line)| !forms.contains(line)) {
            let detail = || format!("{} became {} in {}", quoted(forms[0]), quoted(line), self.name);
            // A line whose very shape varies tells nothing.
            let difference = ExpectedLine::of(forms).map_or(Some(0.0), |expected| expected.difference(line));
            match difference {
                Some(0.0) if forms.len() > 1 => {}
                None | Some(0.0) => return Agreement::differs(detail()),
                Some(difference) if difference > agreement.difference => {
                    agreement = Agreement { likeness: Likeness::Close, difference, detail: Some(detail()) };
                }
                Some(_) => {}
            }
        }
        let count = lines(text).count();
        if count != expected.len() {
            return Agreement::differs(format!("{} has {count} lines, not {}", self.name, expected.len()));
        }
        agreement
    }
}

/// A line of the unchanged program's output.
struct ExpectedLine<'a> {
    /// The line's tokens, with `None` for those that vary.
    steady: Vec<Option<&'a [u8]>>,
}

impl<'a> ExpectedLine<'a> {
    fn of(forms: &[&'a [u8]]) -> Option<Self> {
        let forms = forms.iter().map(|form| tokens(form)).collect_vec();
        let count = forms.iter().map(Vec::len).all_equal_value().ok()?;
        let same = |number: usize| forms.iter().map(|form| form[number]).all_equal_value().ok();
        let is_unit = |number: usize| {
            let token = forms[0][number];
            let follows_varying = number > 0 && same(number - 1).is_none();
            follows_varying && token.len() <= LONGEST_UNIT && !token.iter().any(u8::is_ascii_digit)
        };
        Some(Self { steady: (0..count).map(|number| same(number).filter(|_| !is_unit(number))).collect() })
    }

    /// The largest difference between this line's numbers and those of `line`, unless more differs than their rounding.
    fn difference(&self, line: &[u8]) -> Option<f64> {
        let found = Some(tokens(line)).filter(|found| found.len() == self.steady.len())?;
        let pairs = self.steady.iter().zip(found).filter_map(|(old, new)| Some(((*old)?, new)));
        pairs
            .filter(|(old, new)| old != new)
            .try_fold(0.0_f64, |largest, (old, new)| Some(largest.max(rounding(old, new)?)))
    }
}

fn rounding(old: &[u8], new: &[u8]) -> Option<f64> {
    // Counts and checksums are not rounded.
    if ![old, new].iter().any(|token| token.contains(&b'.')) {
        return None;
    }
    let [old, new] = [old, new].map(|token| str::from_utf8(token).ok()?.parse::<f64>().ok());
    let (old, new) = (old?, new?);
    // `-0.0` and `0.0` are close, and not the same.
    let difference = if old == new { f64::MIN_POSITIVE } else { (old - new).abs() / old.abs().max(new.abs()) };
    (difference <= LARGEST_ROUNDING).then_some(difference)
}

/// A progress meter ends its lines with a carriage return.
fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|byte| b"\n\r".contains(byte))
}

fn count_lines(text: &[u8]) -> HashMap<&[u8], usize> {
    let mut counts = HashMap::default();
    lines(text).for_each(|line| *counts.entry(line).or_default() += 1);
    counts
}

fn tokens(line: &[u8]) -> Vec<&[u8]> {
    TOKEN.find_iter(line).map(|token| token.as_bytes()).collect()
}

fn quoted(line: &[u8]) -> String {
    match str::from_utf8(line.trim_ascii()) {
        Ok(text) if !text.contains('\0') => format!("`{}`", clipped(text, QUOTED_BYTES)),
        _ => "some bytes".to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn output(text: &str) -> WorkloadOutput {
        WorkloadOutput { status: 0, streams: vec![text.into()] }
    }

    fn expected(samples: &[&str]) -> ExpectedOutput {
        let mut expected = ExpectedOutput::new(output(samples[0]), ["the output".to_owned()].into_iter());
        samples[1..].iter().for_each(|sample| expected.add(output(sample)));
        expected
    }

    #[test]
    fn only_what_varies_by_itself_is_left_out() {
        use Likeness::*;
        let timed: &[&str] = &["sum 7 took 1.20 s\n", "sum 7 took 1.25 s\n"];
        for (samples, text, wanted) in [
            (timed, "sum 7 took  600 ms\n", Same),
            (timed, "sum 8 took 1.20 s\n", Differs),
            (timed, "sum 7 took 1.20 s\nmore\n", Differs),
            (timed, "", Differs),
            (&[r#"{"ms":12,"sum":5}"#, r#"{"ms":13,"sum":5}"#], r#"{"ms":4,"sum":6}"#, Differs),
            (&["a\nb\n", "b\na\n"], "b\na\n", Same),
            (&["a\nb\nc\n", "b\nc\na\n"], "c\na\nb\n", Same),
            (&["a\nb\nc\n", "b\nc\na\n"], "c\na\nx\n", Differs),
            (&["10%\r50%\rsum 7\n", "20%\rsum 7\n"], "sum 7\n", Same),
            (&["10%\r50%\rsum 7\n", "20%\rsum 7\n"], "sum 8\n", Differs),
            (&["x=1.000001 y=-2e-3\n"], "x=1.000002 y=-2e-3\n", Close),
            (&["0.0\n"], "-0.0\n", Close),
            (&["0.1\n"], "0.2\n", Differs),
            (&["1.5\n"], "nan\n", Differs),
            (&["crc 123456789\n"], "crc 123456788\n", Differs),
            (&["a b\n"], "a\tb\n", Differs),
        ] {
            assert_eq!(expected(samples).compare(&output(text)).likeness, wanted, "{text:?} after {samples:?}");
        }
    }

    #[test]
    fn the_largest_difference_and_another_status_are_told() {
        let agreement = expected(&["1.0000\n2.0000\n3.0000\n"]).compare(&output("1.0001\n2.0010\n3.0001\n"));
        assert_eq!(agreement.detail.unwrap(), "`2.0000` became `2.0010` in the output");
        assert!((agreement.difference - 0.0005).abs() < 1e-6);
        assert_eq!(expected(&["a"]).compare(&WorkloadOutput { status: 3, ..output("a") }).likeness, Likeness::Differs);
    }

    #[test]
    fn an_output_that_is_empty_or_all_chance_verifies_nothing() {
        assert!(!expected(&[""]).verifies_anything() && !expected(&["1.2 s\n", "1.3 s\n"]).verifies_anything());
        assert!(expected(&["7 1.2\n", "7 1.3\n"]).verifies_anything());
        assert_eq!(expected(&["7\ntook 2\n", "7\ntook 3\n"]).left_out(), ["`took 2` in the output"]);
    }
}
