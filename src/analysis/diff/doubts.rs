//! Where a comparison cannot tell whether a vector loop is still one.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::analysis::View;
use crate::analysis::findings::Finding;
use crate::analysis::matching::Matching;
use crate::analysis::sites::{Obscured, Subject, WrittenFunctionKey};
use crate::program::Unread;
use crate::support::doubt::Doubt;

const KEEP_THE_CODE: &str = "Keep both builds' objects beside their records, or make the baseline with `optlens save`.";
const LOOK_YOURSELF: &str = "Look at the function with `optlens asm`; --allow-partial judges the rest.";

/// A loop that has no successor was deleted only if the new build would have shown it.
pub fn about_lost_loops(Matching { old, new, only_old, .. }: &Matching<'_>, view: &View<'_>) -> Vec<Doubt> {
    let (index, code) = (&new.analysis.index, &new.analysis.code);
    let loops = new.analysis.findings.all().iter().filter(|it| it.subject == Subject::Loop && new.is_compared(it));
    let files_with_loops: HashSet<u64> = loops.map(|finding| new.owner(finding).file).collect();
    let shown = index.functions().ids().filter(|&function| code.has(function) || code.lacks(function));
    let mut unread: HashMap<WrittenFunctionKey, Option<Unread>> =
        shown.map(|function| (new.keys.key(function), None)).collect();
    let bodies = code.bodies().filter(|body| body.machine.unread.is_some_and(Unread::hides_loops));
    unread.extend(bodies.map(|body| (new.keys.key(body.function), body.machine.unread)));

    let doubt = |finding: &&Finding| {
        let (_, instance) = old.copies(finding).find(|(fate, _)| fate.is_vector())?;
        let (host, at) = (old.keys.key(instance.function), finding.location);
        let is_silent = !files_with_loops.contains(&old.owner(finding).file) && !files_with_loops.contains(&host.file);
        let (problem, remedy) = match unread.get(&host) {
            _ if old.keys.is_unmatched(instance.function) || !view.index.is_in_project(at) => return None,
            Some(Some(unread)) => {
                (format!("the new machine code {}", Obscured::Unread(*unread).in_words()), LOOK_YOURSELF)
            }
            // A compiler that does not run its vectorizer says nothing of loops.
            known if is_silent && (known.is_none() || !old.uses_code(instance.function)) => {
                let problem = "the new records tell of no loop in its file: it is gone, or the vectorizer did not run";
                (problem.to_owned(), KEEP_THE_CODE)
            }
            _ => return None,
        };
        let place = format!("{}:{}", view.index[at.file].shown_name(), at.line);
        Some(Doubt::new(place, format!("this loop was vectorized, and {problem}"), remedy))
    };
    only_old.iter().filter(|finding| view.shows_finding(finding)).filter_map(doubt).unique().collect()
}
