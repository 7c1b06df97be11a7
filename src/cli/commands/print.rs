//! `hot`, `list`, `stats` and `inline`.

use anyhow::{Result, ensure};

use crate::analysis::callees::Query;
use crate::cli::args::{HotArgs, InlineArgs, ListArgs, ListFormat, StatsArgs, TableFormat};
use crate::cli::run::Run;
use crate::cli::{print, tell};
use crate::report::text::{findings, hot, inline, remarks, stats};

pub fn hot(HotArgs { top, all, format, records }: HotArgs) -> Result<u8> {
    Run::reading(&records.paths, records.input, |run| {
        let snapshot = run.load(&records.paths)?;
        let view = &snapshot.view(&run.options.filter);
        let rows = view.hot_rows();
        ensure!(
            !rows.is_empty(),
            "there is no profile of this code; make one with `optlens build --run ./your-program -- YOUR BUILD COMMAND`, \
             or name one with --profile"
        );
        let top = if all { rows.len() } else { top.min(rows.len()) };
        print(|out| match format {
            TableFormat::Text => hot::text(view, snapshot.profile.as_ref(), rows, top, out),
            TableFormat::Jsonl => hot::jsonl(view, &rows[..top], out),
            TableFormat::Csv => hot::csv(view, &rows[..top], out),
        })?;
        Ok(0)
    })
}

pub fn list(ListArgs { findings, format, wanted, records }: ListArgs) -> Result<u8> {
    ensure!(
        !(findings && format == ListFormat::Yaml),
        "YAML holds remarks only; with --findings use text, jsonl or csv"
    );
    Run::reading(&records.paths, records.input, |run| {
        if findings {
            let snapshot = run.load(&records.paths)?;
            let view = &snapshot.view(&run.options.filter);
            let entries = wanted.entries(view, format == ListFormat::Text)?;
            print(|out| match format {
                ListFormat::Jsonl => findings::jsonl(view, &entries, out),
                ListFormat::Csv => findings::csv(view, &entries, out),
                _ => findings::text(view, &entries, out),
            })?;
            if format == ListFormat::Text && wanted.wants_misses() {
                findings::footnote(view, &entries).into_iter().for_each(tell);
            }
        } else {
            let loaded = run.load_remarks(&records.paths)?;
            let view = &loaded.view(&run.options.filter);
            print(|out| match format {
                ListFormat::Text => remarks::text(view, out),
                ListFormat::Jsonl => remarks::jsonl(view, out),
                ListFormat::Csv => remarks::csv(view, out),
                ListFormat::Yaml => remarks::yaml(view, out),
            })?;
        }
        Ok(0)
    })
}

pub fn stats(StatsArgs { format, records }: StatsArgs) -> Result<u8> {
    Run::reading(&records.paths, records.input, |run| {
        let loaded = run.load_remarks(&records.paths)?;
        let view = &loaded.view(&run.options.filter);
        print(|out| match format {
            TableFormat::Text => stats::text(view, loaded.profile.as_ref(), out),
            TableFormat::Jsonl => stats::jsonl(view, out),
            TableFormat::Csv => stats::csv(view, out),
        })?;
        Ok(0)
    })
}

pub fn inline(args: InlineArgs) -> Result<u8> {
    ensure!(!args.raw || args.format == TableFormat::Text, "--raw prints text only; leave out --format");
    let query = Query {
        all: args.all,
        defined_in: args.defined_in.map(|pattern| pattern.0),
        callee: args.callee.map(|pattern| pattern.0),
        at_most_percent: args.less_than,
        order: args.sort,
        verbose: args.verbose,
    };
    Run::reading(&args.records.paths, args.records.input, |run| {
        let snapshot = run.load(&args.records.paths)?;
        let view = &snapshot.view(&run.options.filter);
        let callees = || query.run(view);
        print(|out| match args.format {
            _ if args.raw => inline::raw_text(view, &query, out),
            TableFormat::Text => inline::text(view, &callees(), query.verbose, out),
            TableFormat::Jsonl => inline::jsonl(view, &callees(), out),
            TableFormat::Csv => inline::csv(view, &callees(), out),
        })?;
        Ok(0)
    })
}
