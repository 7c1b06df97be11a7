//! `diff` and `check`.

use std::io::{self, Write};

use anyhow::{Result, ensure};

use crate::analysis::check::{self, Comment, Expectation, Rule};
use crate::analysis::diff::{ChangeKind, Comparison};
use crate::analysis::{Analysis, Filter};
use crate::cli::args::{CheckArgs, DiffArgs, GateFormat, GateOutput, RuleArgs};
use crate::cli::session::Session;
use crate::cli::{GATE_FAILED, print};
use crate::model::Location;
use crate::output::ci::{self, Annotation, MarkdownTable};
use crate::output::{changes, failures, raw_diff};
use crate::site::Layout;
use crate::sources::{Withheld, read_source};
use crate::warnings::Warnings;

pub fn diff(args: DiffArgs) -> Result<u8> {
    Session::run(args.input, |session| {
        let new = session.read(std::slice::from_ref(&args.new))?;
        let (old, new) = (&session.read_baseline(&args.old, new)?.analysis, &new.analysis);
        for (side, other, path) in [(new, old, &args.new), (old, new, &args.old)] {
            let is_void = side.index.remarks().is_empty() && !other.index.remarks().is_empty();
            ensure!(
                !(is_void && args.fail_on_regression),
                "{} has no remarks, so no regression could be seen",
                path.display()
            );
        }
        if args.raw {
            return print(|out| raw_diff::yaml(old, new, out)).map(|()| 0);
        }
        let comparison = Comparison::of(old, new);
        print(|out| match args.output.format {
            GateFormat::Text => changes::text(&comparison, out),
            GateFormat::Jsonl => changes::jsonl(&comparison, out),
            format => {
                let annotations = changes::annotations(&comparison, &site_links(&args.output, new));
                for_ci(format, &comparison.summary(), &annotations, Some(changes::size_table(&comparison)), out)
            }
        })?;
        Ok(if args.fail_on_regression && comparison.count(ChangeKind::Regressed) > 0 { GATE_FAILED } else { 0 })
    })
}

pub fn check(args: CheckArgs) -> Result<u8> {
    Session::run(args.records.input, |session| {
        let rules: Vec<Rule> = rules(args.rules).chain(rules(std::mem::take(&mut session.config.check))).collect();
        // A filter may narrow where the rules apply, but one on kind or heat would hide their failures.
        let Filter { function, file, no_external, .. } = std::mem::take(&mut session.options.filter);
        session.options.filter = Filter { function, file, no_external, ..Filter::default() };
        let analysis = &session.read(&args.records.paths)?.analysis;
        let comments = comments(analysis, &mut session.warnings);
        let expectations = rules.len() + comments.len();
        ensure!(
            expectations > 0,
            "there is nothing to check; give a rule such as --must-inline, a [check] table in optlens.toml, \
             or an `// optlens: vectorized` comment in the source"
        );
        let of_rules = rules.iter().map(|rule| check::check_rule(analysis, rule));
        let outcomes: Vec<_> =
            of_rules.chain(comments.iter().map(|comment| check::check_comment(analysis, comment))).collect();
        let held = outcomes.iter().filter(|failures| failures.is_empty()).count();
        let summary = format!("{held} of {expectations} expectations hold");
        let failures: Vec<_> = outcomes.into_iter().flatten().collect();
        print(|out| match args.output.format {
            GateFormat::Text => failures::text(analysis, &failures, &summary, out),
            GateFormat::Jsonl => failures::jsonl(analysis, &failures, out),
            format => for_ci(
                format,
                &summary,
                &failures::annotations(analysis, &failures, &site_links(&args.output, analysis)),
                None,
                out,
            ),
        })?;
        Ok(if failures.is_empty() { 0 } else { GATE_FAILED })
    })
}

fn for_ci(
    format: GateFormat,
    summary: &str,
    annotations: &[Annotation],
    table: Option<MarkdownTable>,
    out: &mut dyn Write,
) -> io::Result<()> {
    match format {
        GateFormat::Sarif => ci::write_sarif(annotations, out),
        GateFormat::Github => ci::write_github(annotations, out),
        GateFormat::Gitlab => ci::write_gitlab(annotations, out),
        _ => ci::write_markdown(summary, annotations, table, out),
    }
}

/// The address of a place in the published report.
fn site_links(output: &GateOutput, analysis: &Analysis) -> impl Fn(Location) -> Option<String> {
    let site = output
        .report_url
        .as_ref()
        .map(|url| (url.0.trim_end_matches("index.html").trim_end_matches('/'), Layout::of(analysis)));
    move |location| site.as_ref().and_then(|(root, layout)| Some(format!("{root}/{}", layout.href(location)?)))
}

fn rules(args: RuleArgs) -> impl Iterator<Item = Rule> {
    let plain = [
        (args.must_inline, Expectation::Inlined),
        (args.must_drop, Expectation::Dropped),
        (args.must_vectorize, Expectation::Vectorized),
    ];
    let plain = plain
        .into_iter()
        .flat_map(|(patterns, expectation)| patterns.into_iter().map(move |pattern| (pattern.0, expectation)));
    let stack = args.max_stack.into_iter().map(|limit| (limit.0.function, Expectation::MaxStackBytes(limit.0.most)));
    let instructions =
        args.max_instructions.into_iter().map(|limit| (limit.0.function, Expectation::MaxInstructions(limit.0.most)));
    plain.chain(stack).chain(instructions).map(|(function, expectation)| Rule { function, expectation })
}

/// The expectations in the project's own files that the records name and the filter leaves.
fn comments(analysis: &Analysis, warnings: &mut Warnings) -> Vec<Comment> {
    let index = &analysis.index;
    let is_shown = |file| !analysis.is_filtered() || index.in_file(file).any(|id| analysis.shows(id));
    let mut comments = Vec::new();
    for file in index.file_ids().skip(1).filter(|&file| !index[file].external && is_shown(file)) {
        match read_source(&index[file]) {
            Ok(source) => comments.extend(check::comments_in(file, &source)),
            Err(Withheld::NotSource) => {}
            Err(_) => warnings.add(
                "cannot read a source file, so expectations in it are not checked",
                &index[file].name,
                None,
                "try --source-dir",
            ),
        }
    }
    comments
}
