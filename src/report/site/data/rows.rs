//! Shards of remarks and findings.

use anyhow::Result;
use itertools::Itertools;
use serde::Serialize;

use super::heat;
use crate::analysis::findings::{Finding, Verdict};
use crate::analysis::reasons::Reason;
use crate::index::{Index, Piece};
use crate::model::{FunctionId, Interner, ListInterner, Location, RemarkId};
use crate::report::site::Site;
use crate::report::site::advice::Advice;
use crate::report::site::code_links::CodeTarget;
use crate::report::site::list_positions::ListPosition;
use crate::sources::Owner;
use crate::support::varint;

/// In a template: a function, whose id is the next reference.
const FUNCTION: char = '\u{1}';
/// In a template, around a link's text. Its file, line and column are the next references.
const LINK: char = '\u{2}';

const SUPERSEDED: i32 = 1;
const FINDING: i32 = 2;
const DONE: i32 = 4;
const ADDED: i32 = 8;
const REMOVED: i32 = 16;
const LEADS: i32 = 32;
const ADVISED: i32 = 64;
const OWN: i32 = 128;
const EXTERNAL: i32 = 256;

/// Stands in a shape where the template has a function.
const ANY_FUNCTION: u32 = u32::MAX;

/// A line of JSON, `[rows, references, templates, guidances, details]`, then the numbers of each row: remark, type,
/// file, line, column, function, heat, flags, template, the count of its references, and those. Rows are in order of
/// place. Only findings have guidances and details.
///
/// Templates are messages without their functions and places, so that most rows share one. The remark and the line
/// are the difference from the row before, which packs far smaller.
struct Shard<'a> {
    site: &'a Site<'a>,
    templates: Interner<String>,
    guidances: Interner<Guidance<'a>>,
    details: Vec<Details>,
    numbers: Vec<u8>,
    row_count: usize,
    reference_count: usize,
    previous: (u32, u32),
}

/// Most findings share theirs with many others.
#[derive(Serialize, Clone, PartialEq, Eq, Hash)]
struct Guidance<'a> {
    advice: Advice,
    reason: Option<&'static str>,
    explanation: Option<&'a str>,
    topic: &'static str,
    /// The topic of the finding that leads its group.
    under: &'static str,
}

/// A finding's id, rank, group and guidance, the functions in which it is missed and done, how it changed, the types of
/// its remarks, and its code.
#[derive(Serialize)]
struct Details(String, u32, u32, u32, Vec<u32>, Vec<u32>, Option<&'static str>, Vec<u32>, Option<CodeTarget>);

struct Head {
    /// The remark's position among the remarks of its line.
    remark: u32,
    /// The position among the types in the `meta` shard.
    ty: u32,
    location: Location,
    function: FunctionId,
    hotness: Option<u64>,
    flags: i32,
}

pub fn remarks(site: &Site<'_>, ids: impl Iterator<Item = RemarkId>) -> Result<Vec<u8>> {
    let (view, index) = (site.view, site.index);
    let mut shard = Shard::new(site);
    // Remarks of one shape have one template, so it is spelled only for the first.
    let (mut shapes, mut templates) = (ListInterner::default(), Vec::new());
    let (mut shape, mut references) = (Vec::new(), Vec::new());
    let (mut line, mut first_of_line) = (None, 0);
    for id in ids {
        let remark = &index[id];
        if line.replace(remark.location.whole_line()) != Some(remark.location.whole_line()) {
            first_of_line = id.0 - index.position_on_line(id);
        }
        shape.clear();
        references.clear();
        for (number, arg) in index.numbered_args(remark) {
            if arg.is_mere_text() {
                shape.push(number);
                continue;
            }
            let piece = index.piece(remark, arg);
            push_references(index, &piece, &mut references);
            match piece {
                Piece::Function(function, at) if is_own_link(index, function, at) => shape.push(ANY_FUNCTION),
                Piece::Function(function, _) => shape.extend([ANY_FUNCTION - 1, function.0]),
                Piece::Link(..) => shape.extend([ANY_FUNCTION - 2, arg.key.index() as u32, arg.value.index() as u32]),
                Piece::Text(_) => shape.push(number),
            }
        }
        let shape = shapes.intern(&shape) as usize;
        if shape == templates.len() {
            templates.push(shard.templates.intern(template(index, index.pieces(remark))));
        }
        let added = remark.added.map_or(0, |added| if added { ADDED } else { REMOVED });
        let flags = added | if view.inlining.is_superseded(id) { SUPERSEDED } else { 0 };
        let head = Head {
            remark: id.0 - first_of_line,
            ty: remark.ty.0,
            location: remark.location,
            function: remark.function,
            hotness: view.hotness(id),
            flags,
        };
        shard.push(head, templates[shape], &references);
    }
    shard.into_bytes()
}

pub fn findings(site: &Site<'_>, findings: &[&Finding]) -> Result<Vec<u8>> {
    let mut shard = Shard::new(site);
    let mut references = Vec::new();
    for (finding, position) in findings.iter().filter_map(|&it| Some((it, site.list_positions.get(it)?))) {
        let lead = finding.lead();
        let cause: Vec<Piece<'_>> = site.cause_in_row(finding).0.into_iter().map(|piece| site.aimed(piece)).collect();
        references.clear();
        cause.iter().for_each(|piece| push_references(site.index, piece, &mut references));
        let text = template(site.index, cause.into_iter());
        shard.push_details(finding, position);
        let flag = |is_set: bool, flag: i32| if is_set { flag } else { 0 };
        let flags = FINDING
            | flag(finding.verdict == Verdict::Done, DONE)
            | flag(position.leads, LEADS)
            | flag(site.shows_advice_in_row(finding), ADVISED);
        let head = Head {
            remark: 0,
            ty: lead.remark.map_or(type_in_code(site.index, finding), |id| site.index[id].ty.0),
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

/// What only the machine code shows has one of two types that follow the compiler's.
fn type_in_code(index: &Index, finding: &Finding) -> u32 {
    index.types().len() as u32 + u32::from(finding.verdict == Verdict::Done)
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
    let push_text = |template: &mut String, text: &str| match text.bytes().any(|byte| byte <= LINK as u8) {
        true => template.push_str(&text.replace([FUNCTION, LINK], "\u{fffd}")),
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
        let (templates, guidances, details, numbers, row_count, reference_count, previous) = Default::default();
        Self { site, templates, guidances, details, numbers, row_count, reference_count, previous }
    }

    fn push_details(&mut self, finding: &Finding, position: ListPosition) {
        let site = self.site;
        let guidance = self.guidances.intern(Guidance {
            advice: site.advice(finding, finding.lead()),
            reason: site.view.reason(finding.lead()).map(Reason::as_str),
            explanation: site.explanation_of_finding(finding),
            topic: finding.topic.as_str(),
            under: site.entries[position.group as usize].finding.topic.as_str(),
        });
        let [missed_in, done_in] =
            [false, true].map(|is_done| finding.functions_where(is_done).map(|function| function.0).collect());
        let (id, change) = (site.view.findings.id(finding), site.change_of(finding));
        let mut types = finding.evidence.iter().map(|&id| site.index[id].ty.0).sorted_unstable().dedup().collect_vec();
        types.extend(types.is_empty().then(|| type_in_code(site.index, finding)));
        let (ListPosition { rank, group, .. }, code) = (position, site.own_code(finding, finding.lead()));
        self.details.push(Details(id, rank, group, guidance, missed_in, done_in, change, types, code));
    }

    fn push(&mut self, head: Head, template: u32, references: &[u32]) {
        let at = head.location;
        let (previous_remark, previous_line) = std::mem::replace(&mut self.previous, (head.remark, at.line));
        let owner = match self.site.index.owner_of(at, head.function) {
            Some(Owner::Project) => OWN,
            Some(_) => EXTERNAL,
            None => 0,
        };
        let cells = [
            head.remark.wrapping_sub(previous_remark),
            head.ty,
            at.file.0,
            at.line.wrapping_sub(previous_line),
            at.column,
            head.function.0,
            heat(self.site, head.hotness).cast_unsigned(),
            (head.flags | owner).cast_unsigned(),
            template,
            references.len() as u32,
        ];
        cells.iter().chain(references).for_each(|number| push_signed(&mut self.numbers, number.cast_signed()));
        self.row_count += 1;
        self.reference_count += references.len();
    }

    fn into_bytes(self) -> Result<Vec<u8>> {
        let (templates, guidances) = (self.templates.values(), self.guidances.values());
        let mut bytes =
            serde_json::to_vec(&(self.row_count, self.reference_count, templates, guidances, self.details))?;
        bytes.push(b'\n');
        bytes.extend(self.numbers);
        Ok(bytes)
    }
}

/// The sign goes in the lowest bit.
#[inline]
fn push_signed(bytes: &mut Vec<u8>, number: i32) {
    varint::push(bytes, ((number << 1) ^ (number >> 31)).cast_unsigned());
}
