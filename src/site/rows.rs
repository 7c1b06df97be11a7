//! A remark or a finding as a row of four columns: hotness, optimization, message and inline context.

use askama::Template;

use super::escaped::Escaped;
use super::page_names::EXPLAIN;
use super::parts::{Linker, Part, prose};
use crate::analysis::findings::{Finding, Prospect, Verdict};
use crate::index::Piece;
use crate::model::{FunctionId, Kind, RemarkId, Topic};
use crate::wording::clipped;

#[derive(Template)]
#[template(path = "parts/row.html", whitespace = "suppress")]
pub struct Row<'a> {
    /// `passed`, `missed` or `analysis`.
    kind: &'static str,
    is_finding: bool,
    never_ran: bool,
    remark: u32,
    pub column: u32,
    heat: String,
    pass: std::borrow::Cow<'a, str>,
    explanation: Option<&'a str>,
    /// Such as `superseded` or `regressed`.
    badge: Option<&'static str>,
    /// The first line of a message that has several.
    opening: Option<String>,
    message: Vec<Part<'a>>,
    advice: Vec<Part<'a>>,
    contexts: Vec<Part<'a>>,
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
        let (analysis, index) = (self.site.analysis, self.site.index);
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
            None => analysis.inlining().is_superseded(ids[0]).then_some("superseded"),
        };
        let row = self.row(ids[0], analysis.hotness(ids[0]), message, contexts, most_contexts);
        Row { badge, ..row }
    }

    pub fn finding_row(&self, finding: &Finding, most_contexts: usize) -> Row<'a> {
        let analysis = self.site.analysis;
        let message = self.message(analysis.cause(finding).0.into_iter());
        let row =
            self.row(finding.lead().remark, finding.hotness, message, finding.functions().collect(), most_contexts);
        // The same advice under every call and load would bury the code; their explanations have it.
        let is_leading = self.site.leading.contains(&finding.number);
        let is_open = finding.verdict != Verdict::Done && finding.prospect == Prospect::Normal;
        let has_advice = is_open && finding.hotness != Some(0) && (finding.topic == Topic::Loop || is_leading);
        Row {
            kind: if finding.verdict == Verdict::Done { Kind::Passed } else { Kind::Missed }.as_str(),
            is_finding: true,
            column: finding.location.column,
            badge: self.site.changes.get(&finding.number).map(|change| change.as_str()),
            advice: if has_advice { prose(analysis.advice(finding.lead())) } else { Vec::new() },
            ..row
        }
    }

    fn row(
        &self,
        id: RemarkId,
        hotness: Option<u64>,
        mut message: Vec<Part<'a>>,
        contexts: Vec<FunctionId>,
        most_contexts: usize,
    ) -> Row<'a> {
        let (index, ty) = (self.site.index, self.site.index.type_of(id));
        if message.is_empty() {
            message.push(Part::Text(clipped(&ty.name, 200)));
        }
        // Instances of a template often share a short name, and once says as much as five times.
        let look = |function: FunctionId| (index[function].definition, index.name(function).short());
        let is_first_of_its_look = |&(position, &function): &(usize, &FunctionId)| {
            contexts[..position].iter().all(|&earlier| look(earlier) != look(function))
        };
        let distinct = contexts.iter().enumerate().take(most_contexts * 4).filter(is_first_of_its_look);
        let listed: Vec<Part<'a>> =
            distinct.take(most_contexts).map(|(_, &function)| self.function(function)).collect();
        Row {
            never_ran: hotness == Some(0),
            kind: ty.kind.broad().as_str(),
            is_finding: false,
            remark: id.0,
            column: index[id].location.column,
            heat: self.site.analysis.heat.label(hotness),
            pass: if ty.pass.is_empty() { "(no pass)".into() } else { clipped(&ty.pass, 60) },
            explanation: self.site.explanations[index[id].ty.index()].as_deref(),
            badge: None,
            opening: take_first_line(&mut message),
            message,
            advice: Vec::new(),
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
