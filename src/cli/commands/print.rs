//! `list`, `stats` and `inline`.

use anyhow::{Result, ensure};

use crate::callees::Query;
use crate::cli::args::{InlineArgs, ListArgs, ListFormat, StatsArgs, TableFormat};
use crate::cli::print;
use crate::cli::session::Session;
use crate::output::{findings, inline, remarks, stats};

pub fn list(ListArgs { findings, format, records }: ListArgs) -> Result<u8> {
    ensure!(
        !(findings && format == ListFormat::Yaml),
        "YAML holds remarks only; with --findings use text, jsonl or csv"
    );
    Session::run(records.input, |session| {
        let analysis = &session.read(&records.paths)?.analysis;
        print(|out| match (findings, format) {
            (true, ListFormat::Jsonl) => findings::jsonl(analysis, out),
            (true, ListFormat::Csv) => findings::csv(analysis, out),
            (true, _) => findings::text(analysis, &analysis.entries(), out),
            (false, ListFormat::Text) => remarks::text(analysis, out),
            (false, ListFormat::Jsonl) => remarks::jsonl(analysis, out),
            (false, ListFormat::Csv) => remarks::csv(analysis, out),
            (false, ListFormat::Yaml) => remarks::yaml(analysis, out),
        })?;
        Ok(0)
    })
}

pub fn stats(StatsArgs { format, records }: StatsArgs) -> Result<u8> {
    Session::run(records.input, |session| {
        let analysis = &session.read(&records.paths)?.analysis;
        print(|out| match format {
            TableFormat::Text => stats::text(analysis, out),
            TableFormat::Jsonl => stats::jsonl(analysis, out),
            TableFormat::Csv => stats::csv(analysis, out),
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
    Session::run(args.records.input, |session| {
        let build = session.read(&args.records.paths)?;
        let analysis = &build.analysis;
        print(|out| match args.format {
            _ if args.raw => inline::raw_text(analysis, &query, out),
            TableFormat::Text => inline::text(analysis, &query.run(build), query.verbose, out),
            TableFormat::Jsonl => inline::jsonl(analysis, &query.run(build), out),
            TableFormat::Csv => inline::csv(analysis, &query.run(build), out),
        })?;
        Ok(0)
    })
}
