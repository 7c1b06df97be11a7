//! Turns the edit of a fix into a change of one source file. Sources stay bytes, so that a patch fits any encoding.

mod callee;
mod loops;
mod parameters;
pub mod patch;
mod slices;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::analysis::Analysis;
use crate::analysis::compilers::Toolchain;
use crate::analysis::findings::Finding;
use crate::analysis::reasons::Edit;
use crate::model::Location;
use crate::sources::{Language, SourceFile, outside_mirror, read_source};
use crate::support::symbols::bare_name;
use callee::Callee;

#[derive(Clone, PartialEq)]
pub struct SourceEdit {
    pub path: PathBuf,
    /// The file's name in a patch.
    name: String,
    splice: Splice,
    /// The line on which the splice starts, and how many lines it adds.
    first_line: u32,
    added_lines: i64,
    /// Backticks mark code.
    pub description: String,
}

/// New bytes for a part of a file.
#[derive(Debug, Clone, PartialEq)]
struct Splice {
    range: Range<usize>,
    with: Vec<u8>,
    /// The new code, as the description shows it.
    shown: String,
}

/// A file's bytes, by line.
struct SourceText<'a> {
    bytes: &'a [u8],
    /// The start of each line, and the end of the last.
    bounds: Vec<usize>,
}

impl SourceEdit {
    /// None where the source does not look as the edit needs, as in a macro.
    pub fn of(edit: &Edit, analysis: &Analysis, finding: &Finding) -> Option<Self> {
        let index = &analysis.index;
        let function = match edit {
            Edit::OnCallee(_) => Some(finding.callee(&analysis.inlining)?),
            Edit::OnPointers(_) => Some(finding.written_in(index)?),
            _ => None,
        };
        let function = function.map(|function| analysis.code.original(function));
        let at = function.map_or(finding.location, |function| index[function].definition);
        let file = &index[at.file];
        // A patch shows some lines of the file, so the rules for showing a source hold.
        read_source(file).ok().filter(|_| at.has_line() && !file.is_external())?;
        let path = file.disk_path.clone()?;
        let bytes = std::fs::read(&path).ok()?;
        let text = SourceText::new(&bytes);

        let qualified = function.map(|function| bare_name(index.name(function).full())).unwrap_or_default();
        let Toolchain { language, compiler, .. } = analysis.toolchain(finding, finding.lead());
        let is_weak = function.is_some_and(|it| analysis.code.bodies_of(it).any(|body| body.machine.is_weak));
        let callee = Callee { name: qualified.rsplit("::").next()?, line: at.line, is_weak, language, compiler };
        let (splice, place) = match edit {
            Edit::AboveLoop(line) => (loops::put_above(&text, at, line)?, "above the loop".to_owned()),
            Edit::AboveSum(line) => (loops::put_above_sum(&text, at, line)?, "above the loop".to_owned()),
            Edit::Replace { from, to } => {
                let splice = loops::replace(&text, at.line, from, to)?;
                let old = String::from_utf8_lossy(&bytes[splice.range.clone()]);
                (splice, format!("in place of `{}`", old.trim_end()))
            }
            Edit::OnCallee(attribute) if language == Language::Rust => {
                (callee::mark_rust(&text, at.line, callee.name, attribute)?, format!("on `{}`", callee.name))
            }
            Edit::OnCallee(attribute) => (callee::mark_c(&text, &callee, attribute)?, format!("on `{}`", callee.name)),
            Edit::OnPointers(keyword) => {
                let splice = parameters::mark(&text, &callee, keyword)?;
                let place = format!("on `{}` in `{}`", splice.shown, callee.name);
                (Splice { shown: keyword.clone(), ..splice }, place)
            }
            Edit::CutSlices(_) => (slices::cut(&text, at.line)?, "above the loop".to_owned()),
        };
        let line_ends = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes).count() as i64;
        let is_inside = path.ends_with(&file.name) && Path::new(&file.name).is_relative();
        Some(Self {
            name: if is_inside { file.name.clone() } else { path.file_name()?.to_str()?.to_owned() },
            path,
            first_line: text.line_at(splice.range.start),
            added_lines: line_ends(&splice.with) - line_ends(&bytes[splice.range.clone()]),
            description: format!("`{}` {place}", splice.shown),
            splice,
        })
    }

    /// The line in the edited file for one of the original.
    pub fn line_after(&self, line: u32) -> u32 {
        let moved = u32::try_from(i64::from(line) + self.added_lines).unwrap_or(line);
        if line < self.first_line { line } else { moved.max(self.first_line) }
    }

    /// Whether `file`, of an analysis of the edited unit, is the edited one.
    pub fn is_in(&self, file: &SourceFile) -> bool {
        file.disk_path.as_ref().is_some_and(|copy| Path::new(&*outside_mirror(&copy.to_string_lossy())) == self.path)
    }

    /// The line in the original for a place in the edited unit.
    pub fn line_before(&self, analysis: &Analysis, at: Location) -> u32 {
        if at.line <= self.first_line || !self.is_in(&analysis.index[at.file]) {
            return at.line;
        }
        u32::try_from(i64::from(at.line) - self.added_lines).unwrap_or(0).max(self.first_line)
    }

    /// The edited file, and the patch that makes it.
    pub fn apply(&self) -> anyhow::Result<(Vec<u8>, Vec<u8>)> {
        let old = std::fs::read(&self.path)?;
        anyhow::ensure!(self.splice.range.end <= old.len(), "{} has changed meanwhile", self.name);
        let new = self.splice.applied_to(&old);
        let patch = patch::unified(&self.name, &old, &new);
        Ok((new, patch))
    }

    /// The bytes of the original that give way, and what takes their place.
    pub fn replacement(&self) -> (Range<usize>, Vec<u8>) {
        (self.splice.range.clone(), self.splice.with.clone())
    }

    /// The folder in which the patch applies.
    pub fn folder(&self) -> PathBuf {
        self.path.ancestors().nth(self.name.split('/').count()).unwrap_or(&self.path).to_owned()
    }
}

impl Splice {
    fn applied_to(&self, bytes: &[u8]) -> Vec<u8> {
        [&bytes[..self.range.start], &self.with, &bytes[self.range.end..]].concat()
    }
}

impl<'a> SourceText<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        // A byte order mark stays first.
        let mut bounds = vec![if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 }];
        bounds.extend(memchr::memchr_iter(b'\n', bytes).map(|position| position + 1));
        if bounds.last() != Some(&bytes.len()) {
            bounds.push(bytes.len());
        }
        Self { bytes, bounds }
    }

    /// Line `number`, counted from 1, without its line break, and where it starts.
    fn line(&self, number: u32) -> Option<(usize, &'a [u8])> {
        let start = *self.bounds.get((number as usize).checked_sub(1)?)?;
        Some((start, self.bytes[start..*self.bounds.get(number as usize)?].trim_ascii_end()))
    }

    fn line_at(&self, offset: usize) -> u32 {
        self.bounds.partition_point(|start| *start <= offset) as u32
    }

    fn line_break(&self) -> &'static [u8] {
        if self.bytes[..self.bounds.get(1).copied().unwrap_or(0)].ends_with(b"\r\n") { b"\r\n" } else { b"\n" }
    }
}

fn indentation(line: &[u8]) -> &[u8] {
    &line[..line.len() - line.trim_ascii_start().len()]
}

/// Whether `line` is a preprocessor directive, or goes on in the next line as a macro's body does.
fn is_in_macro(line: &[u8]) -> bool {
    line.trim_ascii_start().starts_with(b"#") || line.ends_with(b"\\")
}

/// A pattern over bytes, which need not be UTF-8.
fn pattern(source: &str) -> regex::bytes::Regex {
    regex::bytes::Regex::new(&format!("(?-u){source}")).expect("the pattern is valid")
}

/// `name` as a part of a pattern.
fn literal(name: &[u8]) -> String {
    name.iter().map(|byte| format!(r"\x{byte:02x}")).collect()
}
