//! What `optlens try` found, as a part of a finding's advice.

use std::borrow::Cow;

use askama::Template;

use super::advice::Advice;
use crate::analysis::findings::Finding;
use crate::analysis::trials::{Outcome, Trial, Trials};
use crate::support::wording::counted;

/// The narrowest change that mends a finding: its patch, and the code before and after it.
#[derive(Template, Clone, PartialEq, Eq, Hash)]
#[template(path = "parts/tested.html")]
pub struct Proof {
    patch: Option<String>,
    before: String,
    after: String,
}

impl askama::filters::HtmlSafe for Proof {}

/// Adds the results to `advice`. A change that works goes ahead of it, and changes that did nothing after it.
pub fn with_results(mut advice: Advice, trials: &Trials, finding: &Finding) -> Advice {
    let Some(summary) = trials.summary(finding).map(Cow::<'static, str>::from) else { return advice };
    let gain = trials.gain(finding);
    let is_told = |trial: &&Trial| trial.outcome == Outcome::Mends && gain.is_none_or(|gain| gain.is_of(trial));
    let Some(best) = trials.of(finding).iter().find(is_told).filter(|_| !trials.is_refuted(finding)) else {
        advice.0.insert(if gain.is_some() { 0 } else { advice.0.len() }, ("Tested", summary));
        return advice;
    };
    // Advice that names the same change would only repeat it.
    let mut code = best.change.split('`').skip(1).step_by(2);
    let is_advised = code.all(|code| advice.0.first().is_some_and(|(_, text)| text.contains(code)));
    let mut paragraphs = vec![("Tested", format!("{summary} {}", side_effects(best)).into())];
    let cautions: Vec<&str> = best.caveat.iter().chain(&best.note).map(String::as_str).collect();
    paragraphs.extend((!cautions.is_empty()).then(|| ("Caution", cautions.join(" ").into())));
    paragraphs.extend(advice.0.into_iter().filter(|_| !is_advised));
    let patch = best.patch.as_ref().map(|patch| patch.text.clone());
    Advice(paragraphs, Some(Proof { patch, before: best.code_before.join("\n"), after: best.code_after.join("\n") }))
}

fn side_effects(trial: &Trial) -> String {
    let mut effects: Vec<String> = trial.size_text().into_iter().collect();
    for (others, word) in [(&trial.improved, "better"), (&trial.regressed, "worse")] {
        let verb = if others.len() == 1 { "gets" } else { "get" };
        effects
            .extend((!others.is_empty()).then(|| format!("{} {verb} {word}", counted(others.len(), "other finding"))));
    }
    format!("Also, {}.", effects.join("; "))
}
