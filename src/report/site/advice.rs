//! What the site tells a reader to do about a finding. Cards, rows and the scripts' data all take it from here.

use std::borrow::Cow;

use askama::Template;
use serde::Serialize;

use super::parts::prose;
use super::{Site, tested};
use crate::analysis::findings::{Finding, Fixability, Instance, Verdict};
use crate::model::Topic;

/// Paragraphs, each with a label such as `Try`. Backticks mark code. `drawAdvice` in `static/js/rows.js` shows them too.
#[derive(Template, Serialize, Default, Clone, PartialEq, Eq, Hash)]
#[template(path = "parts/advice.html", whitespace = "suppress")]
#[serde(transparent)]
pub struct Advice(pub Vec<(&'static str, Cow<'static, str>)>, #[serde(skip)] pub Option<tested::Proof>);

impl askama::filters::HtmlSafe for Advice {}

impl Advice {
    pub fn says(&self, words: &str) -> bool {
        self.0.iter().any(|(_, text)| text.contains(words))
    }
}

impl Site<'_> {
    /// Empty for what was done.
    pub(super) fn advice(&self, finding: &Finding, instance: &Instance) -> Advice {
        if instance.is_done {
            return Advice::default();
        }
        let mut paragraphs = vec![("Try", self.view.advice(finding, instance))];
        paragraphs.extend(self.view.caveat(finding, instance).map(|caveat| ("Caution", caveat.into())));
        tested::with_results(Advice(paragraphs, None), &self.view.trials, finding)
    }

    /// The same advice under every call and load would bury the code, so most rows show theirs only when chosen.
    pub(super) fn shows_advice_in_row(&self, finding: &Finding) -> bool {
        let is_open = finding.verdict != Verdict::Done && finding.fixability == Fixability::Normal;
        let is_leading = self.leading.contains(&finding.number);
        is_open && finding.hotness != Some(0) && (finding.topic == Topic::Loop || is_leading)
    }
}
