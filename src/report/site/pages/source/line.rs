//! One line of a source page.

use askama::Template;

use super::overflow::Overflow;
use crate::analysis::inlining::CalleeSummary;
use crate::model::{FileId, FunctionId, Location};
use crate::report::site::code::Code;
use crate::report::site::line_rows::{LineRows, RowLimits};
use crate::report::site::loop_mark::LoopMark;
use crate::report::site::notes::Notes;
use crate::report::site::parts::Linker;
use crate::sources::SourceText;
use crate::sources::highlight::Highlights;
use crate::support::wording::{counted, percent};

/// The percentages above which a line counts as one step warmer.
const WARMTH_STEPS: [f64; 5] = [0.0, 0.1, 1.0, 10.0, 30.0];
/// A share of all samples is smaller than a share of the hottest remark; this brings it to the same steps.
const SAMPLE_WARMTH_FACTOR: f64 = 5.0;

/// What a line has, whatever the page's limits on rows.
pub struct Plan<'a> {
    pub number: u32,
    pub line_rows: Option<LineRows<'a>>,
    pub defined_here: &'a [FunctionId],
    pub has_code: bool,
    pub mark: Option<LoopMark>,
}

#[derive(Template, Hash)]
#[template(path = "parts/line.html", whitespace = "suppress")]
pub struct Line<'a> {
    number: u32,
    /// 1 to 5, or 0 for none.
    warmth: u8,
    code: Option<Code<'a>>,
    is_past_end: bool,
    has_code: bool,
    mark: Option<&'a LoopMark>,
    samples: Option<String>,
    /// The address and label of the page of the function defined here.
    function: Option<(String, String)>,
    source_url: Option<String>,
    notes: Option<Notes<'a>>,
}

impl askama::filters::HtmlSafe for Line<'_> {}

pub struct LineWriter<'a> {
    pub linker: Linker<'a>,
    pub file: FileId,
    pub source: Option<&'a SourceText>,
    pub highlights: &'a Highlights,
    /// With `{line}` still in it.
    pub source_url: Option<&'a str>,
    pub limits: RowLimits,
    pub overflow: &'a Overflow<'a>,
}

impl<'a> LineWriter<'a> {
    pub fn line(&self, plan: &'a Plan<'_>) -> Line<'a> {
        let (site, number) = (self.linker.site, plan.number);
        let notes = plan
            .line_rows
            .as_ref()
            .map(|line_rows| Notes::of(line_rows, self.limits, self.overflow.href(number), self.linker));
        let code = self.source.and_then(|source| {
            let text = source.line(number)?;
            let rows = notes.iter().flat_map(Notes::in_view);
            let marks = rows.filter_map(|row| source.offset_of_column(text, row.column)).collect();
            Some(Code::new(text, self.highlights.line(number), marks))
        });
        let at = Location { file: self.file, line: number, column: 0 };
        let share = site.snapshot.profile.as_ref().and_then(|profile| Some(profile.share(*profile.by_line.get(&at)?)));
        let heat = match site.snapshot.profile {
            Some(_) => share.map(|share| share * SAMPLE_WARMTH_FACTOR),
            None => plan.line_rows.as_ref().and_then(|line_rows| Some(site.view.heat.percent(line_rows.hottest?))),
        };
        Line {
            number,
            warmth: heat.map_or(0, |heat| WARMTH_STEPS.iter().filter(|step| heat > **step).count() as u8),
            is_past_end: self.source.is_some() && code.is_none(),
            code,
            has_code: plan.has_code,
            mark: plan.mark.as_ref(),
            samples: share.map(percent),
            function: self.function_link(plan.defined_here),
            source_url: self
                .source_url
                .filter(|_| notes.is_some())
                .map(|url| url.replace("{line}", &number.to_string())),
            notes,
        }
    }

    fn function_link(&self, functions: &[FunctionId]) -> Option<(String, String)> {
        let (view, first) = (self.linker.site.view, *functions.first()?);
        let summary = CalleeSummary::of(view, first);
        let label = match view.size(first).instructions {
            _ if functions.len() > 1 => counted(functions.len(), "instance"),
            _ if summary.total() > 0 => format!("inlined {}/{}", summary.inlined, summary.total()),
            Some(count) => counted(count as usize, "instruction"),
            None => "function".to_owned(),
        };
        Some((self.linker.function_page(first), label))
    }
}
