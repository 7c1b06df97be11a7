//! The short list of a file's own best findings, with which its pages open.

use askama::Template;

use crate::model::FileId;
use crate::report::site::Site;
use crate::report::site::parts::Part;
use crate::support::wording::counted;

const MOST_FINDINGS: usize = 5;

#[derive(Template, Hash)]
#[template(path = "parts/top.html")]
pub struct TopFindings<'a> {
    items: Vec<Item<'a>>,
    open_count: usize,
    /// Explore, with all of them.
    all: String,
}

impl askama::filters::HtmlSafe for TopFindings<'_> {}

#[derive(Hash)]
struct Item<'a> {
    heat: String,
    line: Part<'a>,
    cause: Vec<Part<'a>>,
}

impl<'a> TopFindings<'a> {
    pub fn of(site: &'a Site<'a>, file: FileId) -> Option<Self> {
        let (view, linker) = (site.view, site.linker());
        let open = site.list_positions.open_leaders(view.findings.in_file(file));
        let mut items = Vec::new();
        for finding in open.iter().take(MOST_FINDINGS) {
            items.push(Item {
                heat: view.heat.label(finding.hotness),
                line: linker.finding_link(format!("Line {}", finding.location.line).into(), finding),
                cause: linker.cause(finding),
            });
        }
        let has_list = file != FileId::NONE && !items.is_empty();
        has_list.then(|| Self { items, open_count: open.len(), all: linker.open_findings_in(file) })
    }
}
