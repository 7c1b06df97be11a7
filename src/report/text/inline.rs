//! `optlens inline`.

use std::io::{self, Write};

use serde::Serialize;

use super::{LocationJson, json_line, place_text, table};
use crate::analysis::View;
use crate::analysis::callees::Query;
use crate::analysis::inlining::{CallResult, CallSite, CalleeSummary};
use crate::support::wording::{grouped, one_line};

const CSV_COLUMNS: &[&str] = &[
    "callee",
    "callee_name",
    "file",
    "line",
    "inlined",
    "not_inlined",
    "fully_inlined",
    "emitted",
    "copies",
    "inlined_bytes",
    "own_inlined_bytes",
];

/// Public: fields may be added, never changed.
#[derive(Serialize)]
struct CalleeJson<'a> {
    callee: &'a str,
    callee_name: &'a str,
    file: Option<&'a str>,
    line: Option<u32>,
    inlined: usize,
    not_inlined: usize,
    fully_inlined: bool,
    emitted: Option<bool>,
    copies: Option<u64>,
    inlined_bytes: Option<u64>,
    own_inlined_bytes: Option<u64>,
    sites: Vec<CallSiteJson<'a>>,
}

#[derive(Serialize)]
struct CallSiteJson<'a> {
    caller: &'a str,
    caller_name: &'a str,
    #[serde(flatten)]
    place: LocationJson<'a>,
    decision: &'static str,
    target: &'static str,
    impact: &'static str,
    reason: &'a str,
    observation: &'static str,
    description: &'static str,
    cost: Option<i64>,
    threshold: Option<i64>,
    hotness: Option<u64>,
}

fn to_json<'a>(view: &'a View<'a>, callee: &'a CalleeSummary<'_>) -> CalleeJson<'a> {
    let index = &view.index;
    let site = |site: &&CallSite| {
        let facts = site.observation.facts();
        CallSiteJson {
            caller: index.symbol(site.caller),
            caller_name: index.name(site.caller).full(),
            place: LocationJson::of(index, site.location),
            decision: site.decision.as_str(),
            target: facts.target.as_str(),
            impact: facts.impact.as_str(),
            reason: site.reason(index),
            observation: facts.id,
            description: facts.description,
            cost: site.cost(index),
            threshold: site.threshold(index),
            hotness: site.hotness.get(),
        }
    };
    let definition = LocationJson::of(index, index[callee.callee].definition);
    CalleeJson {
        callee: index.symbol(callee.callee),
        callee_name: index.name(callee.callee).full(),
        file: definition.file,
        line: definition.line,
        inlined: callee.inlined,
        not_inlined: callee.not_inlined,
        fully_inlined: callee.is_fully_inlined(),
        emitted: callee.emitted,
        copies: callee.copies.map(|copies| copies.count),
        inlined_bytes: callee.copies.map(|copies| copies.bytes),
        own_inlined_bytes: callee.copies.map(|copies| copies.own_bytes),
        sites: callee.sites.iter().map(site).collect(),
    }
}

pub fn jsonl(view: &View<'_>, callees: &[CalleeSummary<'_>], out: &mut dyn Write) -> io::Result<()> {
    callees.iter().try_for_each(|callee| json_line(out, &to_json(view, callee)))
}

pub fn csv(view: &View<'_>, callees: &[CalleeSummary<'_>], out: &mut dyn Write) -> io::Result<()> {
    table::write_csv(out, CSV_COLUMNS, callees.iter().map(|callee| to_json(view, callee)))
}

pub fn text(view: &View<'_>, callees: &[CalleeSummary<'_>], verbose: bool, out: &mut dyn Write) -> io::Result<()> {
    let index = &view.index;
    for callee in callees {
        let name = one_line(index.name(callee.callee).full());
        write!(out, "{name}  {:.1}% {}/{}", callee.percent(), callee.inlined, callee.total())?;
        if let Some(copies) = callee.copies {
            let [count, bytes, own] = [copies.count, copies.bytes, copies.own_bytes].map(grouped);
            write!(out, "  copies {count}, bytes {bytes} ({own} its own)")?;
        }
        if !verbose {
            writeln!(out)?;
            continue;
        }
        writeln!(out, "  ({})", callee.extent().as_str())?;
        for site in &callee.sites {
            let verdict = if site.outcome == CallResult::Inlined { "inlined into" } else { "not inlined into" };
            let hotness = site.hotness.get().map(|hotness| format!(", hotness {hotness}")).unwrap_or_default();
            let said = format!(
                "{verdict} {}: {} [{}{hotness}]",
                index.name(site.caller).short(),
                site.explanation(index),
                site.decision.as_str()
            );
            writeln!(out, "  {}: {}", place_text(index, site.location), one_line(&said))?;
        }
    }
    Ok(())
}

pub fn raw_text(view: &View<'_>, query: &Query, out: &mut dyn Write) -> io::Result<()> {
    let index = &view.index;
    for (symbol, count) in query.run_raw(view) {
        let total = count.inlined + count.refused;
        writeln!(out, "{}  {:.1}% {}/{total}", one_line(symbol), count.percent(), count.inlined)?;
        for &(id, caller) in count.remarks.iter().filter(|_| query.verbose) {
            let line = format!(
                "  {} {} {} {}",
                &index[index[id].symbol],
                index.type_of(id).name,
                index.file_name(caller).unwrap_or("?"),
                caller.line
            );
            (0..index[id].count).try_for_each(|_| writeln!(out, "{}", one_line(&line)))?;
        }
    }
    Ok(())
}
