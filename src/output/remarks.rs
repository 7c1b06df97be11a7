//! `optlens list`.

use std::io::{self, Write};

use serde::Serialize;

use super::{Place, in_parallel, json_line, place_text, table, yaml};
use crate::analysis::Analysis;
use crate::index::Index;
use crate::input::jsonl::{FORMAT_VERSION, SAMPLES};
use crate::model::{RemarkId, Role};
use crate::wording::one_line;

const CSV_COLUMNS: &[&str] = &[
    "kind",
    "pass",
    "name",
    "file",
    "line",
    "column",
    "function",
    "function_name",
    "hotness",
    "count",
    "added",
    "message",
];

/// Public, and stored by users: fields may be added, never changed. `input::jsonl` reads it back.
#[derive(Serialize)]
struct Line<'a> {
    kind: &'static str,
    pass: &'a str,
    name: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
    function: &'a str,
    function_name: &'a str,
    hotness: Option<u64>,
    count: u32,
    added: Option<bool>,
    message: String,
    args: Vec<Arg<'a>>,
    hotness_source: Option<&'static str>,
    function_file: Option<&'a str>,
    function_line: Option<u32>,
    stage: &'static str,
    standing: &'static str,
    loops: Vec<Place<'a>>,
    format_version: u32,
}

#[derive(Serialize)]
struct Arg<'a> {
    key: &'a str,
    value: &'a str,
    #[serde(flatten)]
    place: Place<'a>,
}

impl<'a> Line<'a> {
    fn of(index: &'a Index, id: RemarkId) -> Self {
        let (remark, ty) = (&index[id], index.type_of(id));
        let definition = Place::of(index, index[remark.function].definition);
        let arg = |arg: &crate::model::Arg| Arg {
            key: &index[arg.key],
            value: &index[arg.value],
            place: Place::of(index, arg.location),
        };
        Self {
            kind: ty.kind.as_str(),
            pass: &ty.pass,
            name: &ty.name,
            place: Place::of(index, remark.location),
            function: &index[remark.symbol],
            function_name: index.name(remark.function).full(),
            hotness: remark.hotness(),
            count: remark.count,
            added: remark.added,
            message: index.message(remark),
            args: index.args(remark).map(arg).collect(),
            hotness_source: remark
                .hotness()
                .map(|_| if index.hotness_sources().samples { SAMPLES } else { "compiler" }),
            function_file: definition.file,
            function_line: definition.line,
            stage: remark.provenance.stage.as_str(),
            standing: remark.provenance.standing.as_str(),
            loops: index.loops_of(id).map(|location| Place::of(index, location)).collect(),
            format_version: FORMAT_VERSION,
        }
    }
}

pub fn text(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    let index = &analysis.index;
    each_shown(analysis, out, |id, out| {
        let (remark, ty) = (&index[id], index.type_of(id));
        let hotness = remark.hotness().map(|hotness| format!(" (hotness {hotness})")).unwrap_or_default();
        let message = index.message(remark);
        let said =
            format!("{} [{}/{}] in {}{hotness}", message.trim(), ty.pass, ty.name, index.name(remark.function).short());
        writeln!(out, "{}: {}: {}", place_text(index, remark.location), ty.kind.as_str(), one_line(&said))
    })
}

pub fn jsonl(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    each_shown(analysis, out, |id, out| json_line(out, &Line::of(&analysis.index, id)))
}

pub fn csv(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    table::write_csv(out, CSV_COLUMNS, analysis.shown_remarks().map(|id| Line::of(&analysis.index, id)))
}

/// YAML has only its order to say which verdict on a call was the last, and which loop a reason is about.
pub fn yaml(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    let index = &analysis.index;
    let mut ids: Vec<RemarkId> = analysis.shown_remarks().collect();
    ids.sort_by_cached_key(|&id| {
        let (remark, role) = (&index[id], index.role(id));
        let place = index.loops_of(id).next().unwrap_or(remark.location);
        (
            place,
            remark.function,
            role != Role::LoopObstacle,
            role != Role::LoopNotVectorized,
            remark.provenance.authority(),
        )
    });
    in_parallel(&ids, out, |&id, out| yaml::write_remark(out, index, &index[id], index[id].added))
}

fn each_shown(
    analysis: &Analysis,
    out: &mut dyn Write,
    spell: impl Fn(RemarkId, &mut Vec<u8>) -> io::Result<()> + Sync,
) -> io::Result<()> {
    in_parallel(&analysis.shown_remarks().collect::<Vec<_>>(), out, |&id, out| spell(id, out))
}
