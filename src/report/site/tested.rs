//! What `optlens try` found, as a part of a finding's advice.

use askama::Template;
use itertools::Itertools;

use super::advice::Advice;
use super::code_change::CodeChange;
use crate::analysis::findings::Finding;
use crate::analysis::trials::{Trial, TrialResult, Trials};
use crate::support::wording::counted;

/// The narrowest change that mends a finding: its patch, and the code before and after it.
#[derive(Template, Clone, PartialEq, Eq, Hash)]
#[template(path = "parts/tested.html")]
pub struct Proof {
    patch: Option<String>,
    code: Option<CodeChange>,
}

impl askama::filters::HtmlSafe for Proof {}

/// Adds the results to `advice`. A change that works goes ahead of it, and changes that did nothing go after it.
pub fn with_results(mut advice: Advice, trials: &Trials, finding: &Finding) -> Advice {
    let Some(summary) = trials.summary(finding) else { return advice };
    let gain = trials.gain(finding);
    let is_told = |trial: &&Trial| trial.outcome == TrialResult::Mends && gain.is_none_or(|gain| gain.is_of(trial));
    let best = trials.of(finding).iter().find(is_told).filter(|_| !trials.is_refuted(finding));
    let (text, change, cautions) = match (best, gain) {
        (Some(best), _) => (format!("{summary} {}", side_effects(best)), &best.change, [&best.caveat, &best.note]),
        (None, Some(gain)) => (summary, &gain.change, [&gain.caveat, &None]),
        (None, None) => {
            advice.0.push(("Tested", summary.into()));
            return advice;
        }
    };
    let cautions = cautions.into_iter().flatten().join(" ");
    // Advice that names the same change would only repeat it, and another way to mend it may have the same caution.
    let mut code = change.split('`').skip(1).step_by(2).peekable();
    if code.peek().is_none() || code.any(|code| advice.0.first().is_some_and(|(_, text)| text.contains(code))) {
        advice.0.clear();
    }
    let mut others = Vec::new();
    for (label, text) in advice.0 {
        let untold = text.split_inclusive(". ").filter(|sentence| !cautions.contains(sentence.trim())).join("");
        others.extend((!untold.is_empty()).then(|| (if label == "Try" { "Or try" } else { label }, untold.into())));
    }
    let mut paragraphs = vec![("Tested", text.into())];
    paragraphs.extend((!cautions.is_empty()).then(|| ("Caution", cautions.into())));
    paragraphs.extend(others);
    let proof = |best: &Trial| Proof {
        patch: best.patch.as_ref().map(|patch| patch.text.clone()),
        code: CodeChange::of(best.code.each_ref()),
    };
    Advice(paragraphs, best.map(proof))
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
