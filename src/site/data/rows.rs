//! Shards of remarks and findings.

use anyhow::Result;

use super::heat;
use crate::analysis::findings::{Finding, Verdict};
use crate::index::{Index, Piece};
use crate::model::{FunctionId, Interner, ListInterner, Location, RemarkId};
use crate::site::Site;

/// In a template: a function, whose id is the next reference.
const FUNCTION: char = '\u{1}';
/// In a template, around a link's text. Its file, line and column are the next references.
const LINK: char = '\u{2}';
/// In a template, before a finding's advice.
const ADVICE: char = '\u{3}';

const SUPERSEDED: i32 = 1;
const FINDING: i32 = 2;
const DONE: i32 = 4;
const ADDED: i32 = 8;
const REMOVED: i32 = 16;

/// Stands in a shape where the template has a function.
const ANY_FUNCTION: u32 = u32::MAX;

/// A line of JSON, `[rows, references, templates]`, then the numbers of each row: remark, type, file, line, column,
/// function, heat, flags, template, the count of its references, and those.
///
/// Templates are messages without their functions and places, so that most rows share one. The remark and the line
/// are the difference from the row before, which packs far smaller.
struct Shard<'a> {
    site: &'a Site<'a>,
    templates: Interner<String>,
    numbers: Vec<u8>,
    row_count: usize,
    reference_count: usize,
    previous: (u32, u32),
}

struct Head {
    remark: RemarkId,
    location: Location,
    function: FunctionId,
    hotness: Option<u64>,
    flags: i32,
}

pub fn remarks(site: &Site<'_>, ids: &[RemarkId]) -> Result<Vec<u8>> {
    let (analysis, index) = (site.analysis, site.index);
    let mut shard = Shard::new(site);
    // Remarks of one shape have one template, so it is spelled only for the first.
    let (mut shapes, mut templates) = (ListInterner::default(), Vec::new());
    let (mut shape, mut references) = (Vec::new(), Vec::new());
    for &id in ids {
        let remark = &index[id];
        shape.clear();
        references.clear();
        for (number, arg) in index.arg_numbers(remark).iter().zip(index.args(remark)) {
            if arg.is_mere_text() {
                shape.push(*number);
                continue;
            }
            let piece = index.piece(remark, arg);
            push_references(index, &piece, &mut references);
            match piece {
                Piece::Function(function, at) if is_own_link(index, function, at) => shape.push(ANY_FUNCTION),
                Piece::Function(function, _) => shape.extend([ANY_FUNCTION - 1, function.0]),
                Piece::Link(..) => shape.extend([ANY_FUNCTION - 2, arg.key.index() as u32, arg.value.index() as u32]),
                Piece::Text(_) => shape.push(*number),
            }
        }
        let shape = shapes.intern(&shape) as usize;
        if shape == templates.len() {
            templates.push(shard.templates.intern(template(index, index.pieces(remark))));
        }
        let added = remark.added.map_or(0, |added| if added { ADDED } else { REMOVED });
        let flags = added | if analysis.inlining().is_superseded(id) { SUPERSEDED } else { 0 };
        let head = Head {
            remark: id,
            location: remark.location,
            function: remark.function,
            hotness: analysis.hotness(id),
            flags,
        };
        shard.push(head, templates[shape], &references);
    }
    shard.into_bytes()
}

pub fn findings(site: &Site<'_>, findings: &[&Finding]) -> Result<Vec<u8>> {
    let mut shard = Shard::new(site);
    let mut references = Vec::new();
    for finding in findings {
        let (lead, is_done) = (finding.lead(), finding.verdict == Verdict::Done);
        let cause = site.analysis.cause(finding).0;
        references.clear();
        cause.iter().for_each(|piece| push_references(site.index, piece, &mut references));
        let mut text = template(site.index, cause.into_iter());
        if !is_done {
            text.push(ADVICE);
            text.push_str(site.analysis.advice(lead));
        }
        let flags = FINDING | if is_done { DONE } else { 0 };
        let head = Head {
            remark: lead.remark,
            location: finding.location,
            function: lead.function,
            hotness: finding.hotness,
            flags,
        };
        let template = shard.templates.intern(text);
        shard.push(head, template, &references);
    }
    shard.into_bytes()
}

/// Whether a script can make the link from the function's id alone.
fn is_own_link(index: &Index, function: FunctionId, at: Location) -> bool {
    at == index[function].definition || !at.has_line()
}

#[inline]
fn push_references(index: &Index, piece: &Piece<'_>, references: &mut Vec<u32>) {
    match *piece {
        Piece::Function(function, at) if is_own_link(index, function, at) => references.push(function.0),
        Piece::Function(_, at) | Piece::Link(_, at) => references.extend([at.file.0, at.line, at.column]),
        Piece::Text(_) => {}
    }
}

fn template<'a>(index: &Index, pieces: impl Iterator<Item = Piece<'a>>) -> String {
    let mut template = String::with_capacity(256);
    let push_text = |template: &mut String, text: &str| match text.bytes().any(|byte| byte <= ADVICE as u8) {
        true => template.push_str(&text.replace([FUNCTION, LINK, ADVICE], "\u{fffd}")),
        false => template.push_str(text),
    };
    let push_link = |template: &mut String, text: &str| {
        template.push(LINK);
        push_text(template, text);
        template.push(LINK);
    };
    for piece in pieces {
        match piece {
            Piece::Function(function, at) if is_own_link(index, function, at) => template.push(FUNCTION),
            Piece::Function(function, _) => push_link(&mut template, index.name(function).short()),
            Piece::Link(text, _) => push_link(&mut template, &text),
            Piece::Text(text) => push_text(&mut template, &text),
        }
    }
    template
}

impl<'a> Shard<'a> {
    fn new(site: &'a Site<'a>) -> Self {
        let (templates, numbers, row_count, reference_count, previous) = Default::default();
        Self { site, templates, numbers, row_count, reference_count, previous }
    }

    fn push(&mut self, head: Head, template: u32, references: &[u32]) {
        let at = head.location;
        let (previous_remark, previous_line) = std::mem::replace(&mut self.previous, (head.remark.0, at.line));
        let cells = [
            head.remark.0.wrapping_sub(previous_remark),
            self.site.index[head.remark].ty.0,
            at.file.0,
            at.line.wrapping_sub(previous_line),
            at.column,
            head.function.0,
            heat(self.site, head.hotness).cast_unsigned(),
            head.flags.cast_unsigned(),
            template,
            references.len() as u32,
        ];
        cells.iter().chain(references).for_each(|number| push_varint(&mut self.numbers, number.cast_signed()));
        self.row_count += 1;
        self.reference_count += references.len();
    }

    fn into_bytes(self) -> Result<Vec<u8>> {
        let mut bytes = serde_json::to_vec(&(self.row_count, self.reference_count, self.templates.values()))?;
        bytes.push(b'\n');
        bytes.extend(self.numbers);
        Ok(bytes)
    }
}

/// The sign goes in the lowest bit; then seven bits to a byte, lowest first, with the eighth set where more follow.
#[inline]
fn push_varint(bytes: &mut Vec<u8>, number: i32) {
    let mut rest = ((number << 1) ^ (number >> 31)).cast_unsigned();
    while rest >= 0x80 {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
}
