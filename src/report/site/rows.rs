//! A remark or a finding as a row of four columns: hotness, optimization, message and inline context.

use askama::Template;
use itertools::Itertools;

use super::advice::Advice;
use super::escaped::Escaped;
use super::page_names::EXPLAIN;
use super::parts::{Linker, Part};
use crate::analysis::findings::{Finding, Verdict};
use crate::index::Piece;
use crate::model::{FunctionId, Kind, RemarkId};
use crate::support::wording::clipped;

/// Stands in for the pass of what only the machine code shows.
pub const CODE_PASS: &str = "machine code";

#[derive(Template, Hash)]
#[template(path = "parts/row.html", whitespace = "suppress")]
pub struct Row<'a> {
    /// `passed`, `missed` or `analysis`.
    kind: &'static str,
    is_finding: bool,
    never_ran: bool,
    /// The remark's position among the remarks of its line.
    remark: Option<u32>,
    /// What a link calls a row that is no remark. `static/js/row-keys.js` has the rest.
    key: Option<String>,
    pub column: u32,
    heat: String,
    pass: std::borrow::Cow<'a, str>,
    explanation: Option<&'a str>,
    /// Such as `superseded` or `regressed`.
    badge: Option<&'static str>,
    /// The first line of a message that has several.
    opening: Option<String>,
    message: Vec<Part<'a>>,
    advice: Advice,
    /// Each with its sign, where they fared differently.
    contexts: Vec<(&'static str, Part<'a>)>,
    more_contexts: usize,
    /// Where the row stands away from its line.
    pub place: Option<Part<'a>>,
}

impl askama::filters::HtmlSafe for Row<'_> {}

impl Row<'_> {
    /// A sign beside the colour, for readers who cannot tell the colours apart.
    fn sign(&self) -> &'static str {
        match self.kind {
            "passed" => "✓",
            "missed" => "✗",
            _ => "○",
        }
    }
}

impl<'a> Linker<'a> {
    /// One row for `ids`, which differ only by context. The first is the hottest.
    pub fn remark_row(&self, ids: &[RemarkId], most_contexts: usize) -> Row<'a> {
        let (view, index) = (self.site.view, self.site.index);
        let remark = &index[ids[0]];
        let mut seen = foldhash::HashSet::default();
        let contexts: Vec<FunctionId> = ids
            .iter()
            .map(|&id| index[id].function)
            .filter(|function| ids.len() == 1 || seen.insert(*function))
            .collect();
        let for_all_contexts = |piece: Piece<'a>| match piece {
            Piece::Function(function, _) if function == remark.function && contexts.len() > 1 => {
                Piece::Text("each context".into())
            }
            piece => piece,
        };
        let message = self.message(index.leading_pieces(remark).map(for_all_contexts));
        let badge = match remark.added {
            Some(true) => Some("added"),
            Some(false) => Some("removed"),
            None => view.inlining.is_superseded(ids[0]).then_some("superseded"),
        };
        let row = self.row(Some(ids[0]), view.hotness(ids[0]), message, contexts, most_contexts);
        Row { badge, ..row }
    }

    pub fn finding_row(&self, finding: &Finding, most_contexts: usize) -> Row<'a> {
        let view = self.site.view;
        let message = self.message(self.site.cause_in_row(finding).0.into_iter());
        let mut row =
            self.row(finding.lead().remark, finding.hotness, message, finding.functions().collect(), most_contexts);
        if finding.verdict == Verdict::Partial {
            let signed = |is_done: bool| {
                let functions = finding.functions_where(is_done).take(most_contexts.div_ceil(2));
                functions.map(move |function| (if is_done { "✓ " } else { "✗ " }, self.function(function)))
            };
            row.contexts = signed(false).chain(signed(true)).collect();
            row.more_contexts = finding.functions().count().saturating_sub(row.contexts.len());
        }
        let shows_advice = self.site.shows_advice_in_row(finding);
        Row {
            kind: if finding.verdict == Verdict::Done { Kind::Passed } else { Kind::Missed }.as_str(),
            is_finding: true,
            explanation: self.site.explanation_of_finding(finding),
            column: finding.location.column,
            badge: self.site.change_of(finding),
            advice: if shows_advice { self.site.advice(finding, finding.lead()) } else { Advice::default() },
            remark: None,
            key: Some(view.findings.id(finding)),
            ..row
        }
    }

    /// Leads from a line of a library back to the lines of the project that have its `findings`.
    pub fn traced_row(&self, findings: &[&Finding]) -> Row<'a> {
        const MOST_LINES: usize = 8;
        let lines: Vec<&&Finding> = findings.iter().unique_by(|finding| finding.location.whole_line()).collect();
        let mut message = vec![Part::Text("Inlined into the project's code, where its findings stand:".into())];
        for finding in lines.iter().take(MOST_LINES) {
            message.push(Part::Text(if finding.verdict == Verdict::Done { " ✓ " } else { " ✗ " }.into()));
            message.push(self.finding_place(finding));
        }
        if lines.len() > MOST_LINES {
            message.push(Part::Text(format!(" and {} more", lines.len() - MOST_LINES).into()));
        }
        let lead = findings[0].lead();
        let row = self.row(lead.remark, lead.hotness.get(), message, Vec::new(), 0);
        Row { kind: Kind::Analysis.as_str(), remark: None, key: Some("traced".to_owned()), ..row }
    }

    fn row(
        &self,
        id: Option<RemarkId>,
        hotness: Option<u64>,
        mut message: Vec<Part<'a>>,
        contexts: Vec<FunctionId>,
        most_contexts: usize,
    ) -> Row<'a> {
        let (index, ty) = (self.site.index, id.map(|id| self.site.index.type_of(id)));
        if let Some(ty) = ty.filter(|_| message.is_empty()) {
            message.push(Part::Text(clipped(&ty.name, 200)));
        }
        // Instances of a template often share a short name, and once says as much as five times.
        let look = |function: FunctionId| (index[function].definition, index.name(function).short());
        let is_first_of_its_look = |&(position, &function): &(usize, &FunctionId)| {
            contexts[..position].iter().all(|&earlier| look(earlier) != look(function))
        };
        let distinct = contexts.iter().enumerate().take(most_contexts * 4).filter(is_first_of_its_look);
        let listed: Vec<_> = distinct.take(most_contexts).map(|(_, &function)| ("", self.function(function))).collect();
        Row {
            never_ran: hotness == Some(0),
            kind: ty.map_or(Kind::Analysis, |ty| ty.kind.broad()).as_str(),
            is_finding: false,
            remark: id.map(|id| index.position_on_line(id)),
            column: id.map_or(0, |id| index[id].location.column),
            heat: self.site.view.heat.label(hotness),
            pass: ty.map_or(CODE_PASS.into(), |ty| {
                if ty.pass.is_empty() { "(no pass)".into() } else { clipped(&ty.pass, 60) }
            }),
            explanation: self.site.explanation_of(id),
            badge: None,
            opening: take_first_line(&mut message),
            message,
            advice: Advice::default(),
            key: None,
            more_contexts: contexts.len() - listed.len(),
            contexts: listed,
            place: None,
        }
    }
}

/// Splits the first line off a message of several, as plain text, since it becomes the handle of a fold.
fn take_first_line(message: &mut Vec<Part<'_>>) -> Option<String> {
    let position = message.iter().position(|part| part.text().contains('\n'))?;
    let (head, tail) = message[position].text().split_once('\n')?;
    let opening: String = message[..position].iter().map(Part::text).chain([head]).collect();
    if tail.trim().is_empty() && message[position + 1..].iter().all(|part| part.text().trim().is_empty()) {
        return None;
    }
    let tail = Part::Text(tail.to_owned().into());
    message.splice(..=position, [tail]);
    Some(if opening.trim().is_empty() { "…".to_owned() } else { opening })
}
