//! `optlens hot`.

use std::io::{self, Write};

use serde::Serialize;

use super::{json_line, table};
use crate::analysis::View;
use crate::analysis::hot::{HotRow, Spender};
use crate::analysis::samples::Profile;
use crate::model::FunctionId;
use crate::support::wording::{counted, grouped, one_line, rounds};

const CSV_COLUMNS: &[&str] =
    &["share", "topic", "file", "line", "function_name", "caller_name", "state", "rounds", "samples", "finding"];

/// Public: fields may be added, never changed.
#[derive(Serialize)]
struct HotRowJson<'a> {
    share: f64,
    topic: &'static str,
    file: Option<&'a str>,
    line: Option<u32>,
    function_name: Option<&'a str>,
    caller_name: Option<&'a str>,
    finding: Option<String>,
    state: String,
    vector_bits: Option<u16>,
    rounds: Option<f64>,
    samples: u64,
    compiled_into: Vec<HostJson<'a>>,
}

#[derive(Serialize)]
struct HostJson<'a> {
    function: &'a str,
    function_name: &'a str,
    share: f64,
}

impl<'a> HotRowJson<'a> {
    fn of(view: &'a View<'a>, row: &'a HotRow) -> Self {
        let (index, share) = (&view.index, |samples: u64| view.heat.percent(samples) / 100.0);
        let written_in = row.function.map(|function| index.name(function).full());
        let (function_name, caller_name) = match &row.spender {
            Spender::Outside(_, name) => (Some(name.as_str()), written_in),
            Spender::Loop | Spender::Function => (written_in, None),
        };
        let host = |&(host, samples): &(FunctionId, u64)| HostJson {
            function: index.symbol(host),
            function_name: index.name(host).full(),
            share: share(samples),
        };
        Self {
            share: share(row.samples),
            topic: row.topic(),
            file: index.file_name(row.place),
            line: row.place.has_line().then_some(row.place.line),
            function_name,
            caller_name,
            finding: view.finding_of(row).map(|finding| view.findings.id(finding)),
            state: view.state_of(row).1,
            vector_bits: view.vector_bits_of(row),
            rounds: row.rounds,
            samples: row.samples,
            compiled_into: row.hosts.iter().map(host).collect(),
        }
    }
}

pub fn jsonl(view: &View<'_>, rows: &[HotRow], out: &mut dyn Write) -> io::Result<()> {
    rows.iter().try_for_each(|row| json_line(out, &HotRowJson::of(view, row)))
}

pub fn csv(view: &View<'_>, rows: &[HotRow], out: &mut dyn Write) -> io::Result<()> {
    table::write_csv(out, CSV_COLUMNS, rows.iter().map(|row| HotRowJson::of(view, row)))
}

/// The first `top` of `rows`, and one line for the others.
pub fn text(
    view: &View<'_>,
    profile: Option<&Profile>,
    rows: &[HotRow],
    top: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let index = &view.index;
    let source = profile.map(|it| format!(", by {} {}", grouped(it.samples), it.source));
    let kernel = if profile.is_some_and(|it| it.omits_kernel) { ", without the kernel" } else { "" };
    writeln!(out, "Where the run goes{}{kernel}:", one_line(&source.unwrap_or_default()))?;
    let (shown, rest) = rows.split_at(top.min(rows.len()));
    for row in shown {
        let place = match row.place {
            at if at.has_line() => format!("{}:{}: ", index[at.file].shown_name(), at.line),
            at if at.has_file() => format!("{}: ", index[at.file].shown_name()),
            _ => String::new(),
        };
        let rounds = row.rounds.map(|count| format!("; {}", rounds(count))).unwrap_or_default();
        let said = format!("{place}{} [{}{rounds}]", view.title_of(row).to_text(index), view.state_of(row).1);
        writeln!(out, "{:>6}  {}", view.heat.label(Some(row.samples)), one_line(&said))?;
    }
    if !rest.is_empty() {
        let share = view.heat.label(Some(rest.iter().map(|row| row.samples).sum()));
        writeln!(out, "{share:>6}  {}; `optlens hot --all` has them all", counted(rest.len(), "more row"))?;
    }
    Ok(())
}
