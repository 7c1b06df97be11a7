//! What `optlens try --run` measured: the plan, and a chart of each change with its interval.

use askama::Template;
use itertools::Itertools;

use crate::analysis::findings::Finding;
use crate::analysis::measured::{Likeness, Measured, Pace, Speedup};
use crate::report::site::Site;
use crate::report::site::advice::Advice;
use crate::report::site::parts::{Part, prose};
use crate::support::redact::without_home;

/// The chart spans at least this factor on each side of 1, so that noise does not look like a gain.
const SMALLEST_SPAN: f64 = 1.1;
/// Of the chart's width, on each side.
const MARGIN_PERCENT: f64 = 3.0;

#[derive(Template)]
#[template(path = "parts/gains.html")]
pub struct Gains<'a> {
    heading: String,
    /// Each with its lines.
    steps: Vec<(String, String)>,
    cautions: Vec<String>,
    patch: Option<&'a str>,
    /// The plan, and the changes that make a difference.
    bars: Vec<Bar<'a>>,
    /// The changes within the noise.
    idle: Vec<Bar<'a>>,
    /// What was not timed, with why.
    untimed: Vec<String>,
    /// Where a speedup of 1 lies, in percent of the width.
    one: String,
    method: &'a str,
}

impl askama::filters::HtmlSafe for Gains<'_> {}

struct Bar<'a> {
    change: String,
    place: Option<Part<'a>>,
    result: String,
    class: &'static str,
    note: &'static str,
    /// In percent of the width.
    low: String,
    middle: String,
    high: String,
}

impl<'a> Gains<'a> {
    /// `on_cards` is the advice in view on the same page, whose cautions are not given again.
    pub fn of(site: &'a Site<'a>, on_cards: &[&Advice]) -> Option<Self> {
        let all = site.view.trials.measurements.as_ref()?;
        let plan = &all.plan;
        let timed = [plan].into_iter().chain(&all.changes).filter_map(|it| Some((it, it.speedup?))).collect_vec();
        // The scale is one of ratios, so that twice as fast and twice as slow lie equally far from 1.
        let left = timed.iter().map(|(_, it)| it.low).fold(1.0 / SMALLEST_SPAN, f64::min).ln();
        let right = timed.iter().map(|(_, it)| it.high).fold(SMALLEST_SPAN, f64::max).ln();
        let x = |ratio: f64| {
            format!("{:.1}", MARGIN_PERCENT + (100.0 - 2.0 * MARGIN_PERCENT) * (ratio.ln() - left) / (right - left))
        };
        let bar = |&(change, Speedup { ratio, low, high, .. }): &(&'a Measured, Speedup)| Bar {
            change: if std::ptr::eq(change, plan) {
                "The plan".to_owned()
            } else {
                without_home(&change.change).into()
            },
            place: finding_of(site, change).map(|finding| site.linker().finding_place(finding)),
            result: change.result(),
            class: match (change.pace, change.output) {
                (_, Some(Likeness::Differs)) | (Some(Pace::Slower), _) => "worse",
                (Some(Pace::Faster), Some(Likeness::Close)) => "offered",
                (Some(Pace::Faster), _) => "better",
                _ => "idle",
            },
            note: if change.is_in_plan { "in the plan" } else { "" },
            low: x(low),
            middle: x(ratio),
            high: x(high),
        };
        let (idle, bars) = timed.iter().map(bar).partition(|bar| bar.class == "idle" && bar.note.is_empty());
        let untimed = all.changes.iter().filter(|change| change.speedup.is_none());
        let with_caution =
            all.changes.iter().filter(|it| it.is_in_plan || it.helps() && it.output == Some(Likeness::Close));
        let caution = |Measured { change, caveat, .. }: &Measured| {
            let caveat = caveat.as_ref()?;
            let is_on_a_card = on_cards.iter().any(|advice| advice.says(change) && advice.says(caveat));
            (!is_on_a_card).then(|| format!("{change}: {caveat}"))
        };
        Some(Self {
            heading: plan
                .speedup
                .map_or_else(|| all.why_no_plan().to_owned(), |_| format!("Measured: {}", plan.result())),
            steps: plan
                .steps
                .iter()
                .map(|it| (without_home(&it.text).into(), without_home(&it.lines.join("\n")).into()))
                .collect(),
            cautions: with_caution.filter_map(caution).collect(),
            patch: plan.patch.as_ref().map(|patch| patch.text.as_str()),
            bars,
            idle,
            untimed: untimed.map(|change| format!("{}: {}", change.title(), change.result())).collect(),
            one: x(1.0),
            method: &all.method,
        })
    }
}

fn finding_of<'a>(site: &'a Site<'a>, change: &Measured) -> Option<&'a Finding> {
    let key = change.findings.first().filter(|_| change.place.is_some())?;
    let on_line = site.view.findings.all().iter().filter(|finding| finding.location.line == key.1);
    on_line.into_iter().find(|finding| site.view.shows_finding(finding) && site.view.trial_key(finding) == *key)
}
