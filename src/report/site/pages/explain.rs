//! The explanations of the reasons and the remarks that this report has.

use std::collections::BTreeMap;

use anyhow::Result;
use askama::Template;

use super::{Frame, put};
use crate::analysis::catalog::{self, RemarkExplanation};
use crate::analysis::reasons::{Advice, Fix, Guide, Reader, Reason, Shown};
use crate::report::site::Site;
use crate::report::site::page_names::EXPLAIN;
use crate::report::site::parts::prose;
use crate::report::site::sink::Output;

#[derive(Template)]
#[template(path = "explain.html")]
struct ExplainPage<'a> {
    frame: Frame<'a>,
    reasons: Vec<Section>,
    entries: Vec<&'static RemarkExplanation>,
}

impl ExplainPage<'_> {
    /// The reasons behind `entry` that this page has.
    fn reasons_of(&self, entry: &RemarkExplanation) -> Vec<&'static Guide> {
        entry.guides().filter(|guide| self.reasons.iter().any(|it| it.guide.word == guide.word)).collect()
    }
}

/// A reason, for the languages and compilers that have it in this report.
struct Section {
    guide: &'static Guide,
    advice: Vec<(String, &'static Advice)>,
    fixes: Vec<&'static Fix>,
    examples: Vec<Shown>,
}

fn sections(site: &Site<'_>) -> Vec<Section> {
    let view = site.view;
    let mut readers: BTreeMap<Reason, Vec<Reader>> = BTreeMap::new();
    for finding in view.findings.all().iter().filter(|finding| view.shows_finding(finding)) {
        for instance in finding.instances.iter().filter(|instance| !instance.is_done) {
            let toolchain = view.toolchain(finding, instance);
            let reader = Reader {
                compiler: toolchain.compiler,
                language: toolchain.language,
                platform: toolchain.settings.platform,
            };
            for reason in view.reasons(instance) {
                let known = readers.entry(reason).or_default();
                if !known.contains(&reader) {
                    known.push(reader);
                }
            }
        }
    }
    let section = |(reason, readers): (Reason, Vec<Reader>)| {
        let guide = reason.guide();
        Section {
            guide,
            advice: guide.usual_advice(&readers),
            fixes: guide.fixes_shown_to(&readers),
            examples: guide.examples_shown_to(&readers),
        }
    };
    readers.into_iter().map(section).collect()
}

pub fn write(site: &Site<'_>, output: &Output<'_>) -> Result<()> {
    let is_used = |entry: &&RemarkExplanation| site.explanations.contains(&Some(entry.anchor()));
    let entries = catalog::entries().iter().filter(is_used).collect();
    let frame = site.frame(EXPLAIN, "What the remarks mean");
    put(output, EXPLAIN, &ExplainPage { frame, reasons: sections(site), entries })
}
