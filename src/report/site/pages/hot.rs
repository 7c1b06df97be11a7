//! Where the run goes: every row on a page of its own, and the first ones for the overview.

use anyhow::Result;
use askama::Template;

use super::Frame;
use super::listing::{self, Html, Pager};
use crate::analysis::hot::{HotRow, Spender};
use crate::report::site::Site;
use crate::report::site::page_names::HOT;
use crate::report::site::parts::Part;
use crate::report::site::sink::Output;
use crate::support::wording::rounds;

#[derive(Template)]
#[template(path = "hot.html")]
struct HotPage<'a> {
    frame: &'a Frame<'a>,
    rows: &'a [Html],
    pager: Pager<'a>,
}

#[derive(Template)]
#[template(path = "parts/hot-row.html")]
struct RunRow<'a> {
    share: String,
    class: &'static str,
    title: Vec<Part<'a>>,
    place: Option<Part<'a>>,
    state: Part<'a>,
    rounds: Option<String>,
    code_view: Option<String>,
}

pub fn rows(site: &Site<'_>, rows: &[HotRow]) -> Result<Vec<Html>> {
    rows.iter().map(|it| Html::of(&row(site, it))).collect()
}

pub fn write(site: &Site<'_>, output: &Output<'_>) -> Result<()> {
    let all = site.view.hot_rows();
    if all.is_empty() {
        return Ok(());
    }
    let frame = &site.frame(HOT, "Where the run goes");
    listing::write(HOT, &rows(site, all)?, output, |rows, pager| HotPage { frame, rows, pager }.render())
}

fn row<'a>(site: &'a Site<'a>, row: &HotRow) -> RunRow<'a> {
    let (view, linker) = (site.view, site.linker());
    let ((state, words), finding) = (view.state_of(row), view.finding_of(row));
    let place = match finding {
        Some(finding) if row.spender == Spender::Loop => linker.finding_place(finding),
        _ => linker.place(row.place),
    };
    RunRow {
        share: view.heat.label(Some(row.samples)),
        class: state.as_str(),
        title: linker.message(view.title_of(row).0.into_iter()),
        place: row.place.has_file().then_some(place),
        state: match finding {
            Some(finding) if row.spender == Spender::Function => linker.finding_link(words.into(), finding),
            _ => Part::Text(words.into()),
        },
        rounds: row.rounds.map(rounds),
        code_view: (row.hottest_copy.and_then(|position| site.link_to_loop_code(position)))
            .or_else(|| row.code.and_then(|(line, body)| site.link_to_line_code(line, body))),
    }
}
