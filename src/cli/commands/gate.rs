//! `diff` and `check`. Neither passes a build that it could not see.

use std::io::Write;

use anyhow::{Result, ensure};
use itertools::Itertools;

use crate::analysis::check::{self, Comment, Expectation, Rule};
use crate::analysis::diff::Comparison;
use crate::analysis::{Filter, View};
use crate::cli::args::{CheckArgs, DiffArgs, GateFormat, RuleArgs};
use crate::cli::run::Run;
use crate::cli::values::{Limit, Pattern, Spelled};
use crate::cli::{GATE_FAILED, print, tell};
use crate::report::ci::{Repository, Results};
use crate::report::text::{changes, failures, raw_diff};
use crate::session::NO_HOTNESS;
use crate::sources::{Language, Withheld, read_private_source};
use crate::support::doubt::Doubt;

pub fn diff(DiffArgs { old, new, fail_on_regression, mut accept, raw, output, input }: DiffArgs) -> Result<u8> {
    let new_name = new.as_ref().map_or("the last build".to_owned(), |path| path.display().to_string());
    let (old_path, new_paths) = (old, Vec::from_iter(new));
    output.telling_errors(Run::reading(&new_paths, input, |run| {
        run.options.other_builds.push(old_path.clone());
        accept.append(&mut run.config.diff.accept);
        // Either build's hotness will do, so it is not asked of the new one alone.
        let least = if raw { None } else { run.options.filter.min_hotness.take() };
        let snapshot = run.load(&new_paths)?;
        let baseline = run.load_baseline(&old_path, &snapshot, &new_paths)?;
        let (old, new) = (&baseline.view(&run.options.filter), &snapshot.view(&run.options.filter));
        ensure!(least.is_none() || old.heat.hottest.or(new.heat.hottest).is_some(), NO_HOTNESS);
        if raw {
            return print(|out| raw_diff::yaml(old, new, out)).map(|()| 0);
        }
        let mut doubts = snapshot.doubts_with_baseline(&new_name, &baseline, &old_path.to_string_lossy());
        doubts.extend(about_filters(&[old, new]));
        let needs_all = fail_on_regression && !output.allow_partial;
        if needs_all && !doubts.is_empty() {
            return output.refuse(&doubts);
        }

        // A regression that was seen stands, whatever else is in doubt.
        let mut comparison = Comparison::of_hot(old, new, least);
        let accepted = accept.into_iter().map(|Spelled(id)| id.0).collect_vec();
        let unused = comparison.accept(&accepted).into_iter().join(", ");
        if !unused.is_empty() {
            tell(&format!("note: no regression has the accepted id {unused}"));
        }
        let has_regressed = comparison.has_regressed();
        doubts.extend(comparison.doubts.iter().cloned());
        if needs_all && !has_regressed && !doubts.is_empty() {
            return output.refuse(&doubts);
        }
        let plain = |out: &mut dyn Write| match output.format {
            GateFormat::Jsonl => changes::jsonl(&comparison, out),
            _ => changes::text(&comparison, out),
        };
        output.print(&doubts, plain, || {
            let links = output.site_links(new, run.config.report.single_file);
            Results {
                summary: comparison.summary(),
                notes: snapshot.notes_on_baseline(&baseline),
                annotations: changes::annotations(&comparison, &Repository::around(snapshot.locator.roots()), &links),
                table: Some(changes::size_table(&comparison)),
            }
        })?;
        Ok(if fail_on_regression && has_regressed { GATE_FAILED } else { 0 })
    }))
}

pub fn check(CheckArgs { rules: flags, output, records }: CheckArgs) -> Result<u8> {
    output.telling_errors(Run::reading(&records.paths, records.input, |run| {
        let rules: Vec<Rule> = rules(flags).chain(rules(std::mem::take(&mut run.config.check))).collect();
        // A filter may narrow where the rules apply, but one on kind or heat would hide their failures.
        let Filter { function, file, no_external, .. } = std::mem::take(&mut run.options.filter);
        run.options.filter = Filter { function, file, no_external, ..Filter::default() };
        let snapshot = run.load(&records.paths)?;
        let view = &snapshot.view(&run.options.filter);
        let mut doubts = snapshot.doubts("the build");
        doubts.extend(snapshot.doubts_about_sources().into_iter().chain(about_filters(&[view])));
        if !output.allow_partial && !doubts.is_empty() {
            return output.refuse(&doubts);
        }

        let comments = comments(view, &mut doubts);
        let mut outcomes = check::check_rules(view, &rules)?;
        outcomes.extend(check::check_comments(view, &comments));
        doubts.extend(outcomes.iter().filter_map(|outcome| outcome.doubt.clone()).unique());
        let held = outcomes.iter().filter(|outcome| outcome.holds()).count();
        let (summary, is_void) = (format!("{held} of {} expectations hold", outcomes.len()), outcomes.is_empty());
        let failures: Vec<_> = outcomes.into_iter().flat_map(|outcome| outcome.failures).collect();
        // A failure that was seen stands, whatever else is in doubt.
        if !output.allow_partial && failures.is_empty() && !doubts.is_empty() {
            return output.refuse(&doubts);
        }
        ensure!(
            !is_void,
            "there is nothing to check; give a rule such as --must-inline, a [check] table in optlens.toml, \
             or an `// optlens: vectorized` comment in the source"
        );
        let plain = |out: &mut dyn Write| match output.format {
            GateFormat::Jsonl => failures::jsonl(view, &failures, out),
            _ => failures::text(view, &failures, &summary, out),
        };
        output.print(&doubts, plain, || {
            let links = output.site_links(view, run.config.report.single_file);
            let annotations =
                failures::annotations(view, &failures, &Repository::around(snapshot.locator.roots()), &links);
            Results { summary: summary.clone(), annotations, ..Results::default() }
        })?;
        Ok(if failures.is_empty() { 0 } else { GATE_FAILED })
    }))
}

pub fn about_filters(views: &[&View<'_>]) -> Option<Doubt> {
    let shows_nothing = |view: &&View<'_>| {
        view.is_filtered()
            && view.shown_remarks().next().is_none()
            && !view.findings.all().iter().any(|finding| view.shows_finding(finding))
    };
    let remedy = "Try the same filters with `optlens list`; optlens.toml may hold some too.";
    views.iter().all(shows_nothing).then(|| Doubt::new("", "the filters match nothing", remedy))
}

fn rules(args: RuleArgs) -> impl Iterator<Item = Rule> {
    let plain = |patterns: Vec<Pattern>, expectation: Expectation| {
        patterns.into_iter().map(move |pattern| Rule { function: pattern.0, expectation })
    };
    let limited = |limits: Vec<Spelled<Limit>>, expectation: fn(u64) -> Expectation| {
        limits
            .into_iter()
            .map(move |Spelled(limit)| Rule { function: limit.function, expectation: expectation(limit.number) })
    };
    plain(args.must_inline, Expectation::Inlined)
        .chain(plain(args.must_drop, Expectation::Dropped))
        .chain(plain(args.must_vectorize, Expectation::Vectorized))
        .chain(limited(args.min_vector_bits, Expectation::MinVectorBits))
        .chain(plain(args.no_checks, Expectation::NoChecks))
        .chain(limited(args.max_stack, Expectation::MaxStackBytes))
        .chain(limited(args.max_instructions, Expectation::MaxInstructions))
}

/// The expectations in the project's own files that the build names and the filter leaves.
fn comments(view: &View<'_>, doubts: &mut Vec<Doubt>) -> Vec<Comment> {
    let index = &view.index;
    let mut comments = Vec::new();
    for id in index.file_ids().skip(1).filter(|&id| !index[id].is_external() && view.shows_file(id)) {
        let file = &index[id];
        let problem = match read_private_source(file) {
            Ok(source) => {
                comments.extend(check::comments_in(id, &file.name, &source));
                continue;
            }
            Err(Withheld::Unreadable(error)) => format!("cannot be read ({error})"),
            Err(Withheld::TooLarge) => "is too large to read".to_owned(),
            Err(Withheld::Missing) => "is not here".to_owned(),
            Err(_) => continue,
        };
        // Start-up code, prebuilt libraries and names such as `<built-in>` are nobody's to guard.
        if index.in_file(id).next().is_some() && file.language != Language::Other && !file.name.ends_with('>') {
            let remedy = "Name the folder of the sources with --source-dir, or where they moved with --path-map.";
            doubts.push(Doubt::new(
                &file.name,
                format!("this source {problem}, and may have comments to check"),
                remedy,
            ));
        }
    }
    comments
}
