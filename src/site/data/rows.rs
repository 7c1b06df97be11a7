//! Shards of remarks and findings.

use serde::Serialize;

use super::heat;
use crate::analysis::findings::{Finding, Verdict};
use crate::index::Piece;
use crate::model::{FunctionId, Location, RemarkId, Text, Texts};
use crate::site::Site;

/// In a template: a function, whose id is the next reference.
const FUNCTION: char = '\u{1}';
/// In a template, around a link's text. Its file, line and column are the next references.
const LINK: char = '\u{2}';
/// In a template, before a finding's advice.
const ADVICE: char = '\u{3}';

const SUPERSEDED: i64 = 1;
const FINDING: i64 = 2;
const DONE: i64 = 4;
const ADDED: i64 = 8;
const REMOVED: i64 = 16;

#[derive(Serialize, Default)]
pub struct Shard {
    /// Messages without their functions and places, so that most rows share one.
    templates: Vec<String>,
    /// For each row: remark, type, file, line, column, function, heat, flags, template, number of references.
    /// The remark and the line are the difference from the row before, which packs far smaller.
    rows: Vec<i64>,
    references: Vec<u32>,
}

struct ShardBuilder<'a> {
    site: &'a Site<'a>,
    shard: Shard,
    known: Texts,
    numbers: foldhash::HashMap<Text, usize>,
    template: String,
    previous: (i64, i64),
}

struct Head {
    remark: RemarkId,
    location: Location,
    function: FunctionId,
    hotness: Option<u64>,
    flags: i64,
}

pub fn remarks(site: &Site<'_>, ids: &[RemarkId]) -> Shard {
    let (analysis, index) = (site.analysis, site.index);
    let mut builder = ShardBuilder::new(site);
    for &id in ids {
        let remark = &index[id];
        let added = remark.added.map_or(0, |added| if added { ADDED } else { REMOVED });
        let flags = added | if analysis.inlining().is_superseded(id) { SUPERSEDED } else { 0 };
        let head = Head {
            remark: id,
            location: remark.location,
            function: remark.function,
            hotness: analysis.hotness(id),
            flags,
        };
        builder.push(head, index.pieces(remark), None);
    }
    builder.shard
}

pub fn findings(site: &Site<'_>, findings: &[&Finding]) -> Shard {
    let mut builder = ShardBuilder::new(site);
    for finding in findings {
        let (lead, is_done) = (finding.lead(), finding.verdict == Verdict::Done);
        let flags = FINDING | if is_done { DONE } else { 0 };
        let head = Head {
            remark: lead.remark,
            location: finding.location,
            function: lead.function,
            hotness: finding.hotness,
            flags,
        };
        builder.push(head, site.analysis.cause(finding).0.into_iter(), (!is_done).then(|| site.analysis.advice(lead)));
    }
    builder.shard
}

impl<'a> ShardBuilder<'a> {
    fn new(site: &'a Site<'a>) -> Self {
        let (shard, known, numbers, template, previous) = Default::default();
        Self { site, shard, known, numbers, template, previous }
    }

    fn push<'p>(&mut self, head: Head, pieces: impl Iterator<Item = Piece<'p>>, advice: Option<&str>) {
        let index = self.site.index;
        let known_references = self.shard.references.len();
        self.template.clear();
        for piece in pieces {
            match piece {
                Piece::Function(function, at) if at == index[function].definition || !at.has_line() => {
                    self.template.push(FUNCTION);
                    self.shard.references.push(function.0);
                }
                Piece::Function(function, at) => self.push_link(index.name(function).short(), at),
                Piece::Link(text, at) => self.push_link(&text, at),
                Piece::Text(text) => self.push_text(&text),
            }
        }
        if let Some(advice) = advice {
            self.template.push(ADVICE);
            self.template.push_str(advice);
        }
        let template = *self.numbers.entry(self.known.intern(&self.template)).or_insert_with(|| {
            self.shard.templates.push(self.template.clone());
            self.shard.templates.len() - 1
        });
        let (at, current) = (head.location, (i64::from(head.remark.0), i64::from(head.location.line)));
        let previous = std::mem::replace(&mut self.previous, current);
        self.shard.rows.extend([
            current.0 - previous.0,
            index[head.remark].ty.0.into(),
            at.file.0.into(),
            current.1 - previous.1,
            at.column.into(),
            head.function.0.into(),
            heat(self.site, head.hotness),
            head.flags,
            template as i64,
            (self.shard.references.len() - known_references) as i64,
        ]);
    }

    fn push_link(&mut self, text: &str, at: Location) {
        self.template.push(LINK);
        self.push_text(text);
        self.template.push(LINK);
        self.shard.references.extend([at.file.0, at.line, at.column]);
    }

    #[inline]
    fn push_text(&mut self, text: &str) {
        if text.bytes().any(|byte| byte <= ADVICE as u8) {
            self.template.push_str(&text.replace([FUNCTION, LINK, ADVICE], "\u{fffd}"));
        } else {
            self.template.push_str(text);
        }
    }
}
