//! `optlens list`.

use std::io::{self, Write};

use itertools::Itertools;
use serde::Serialize;

use super::{LocationJson, in_parallel, json_line, place_text, table, yaml};
use crate::analysis::RemarkView;
use crate::model::{RemarkId, Role};
use crate::records::jsonl::{FORMAT_VERSION, SAMPLES};
use crate::support::wording::one_line;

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

/// Public, and stored by users: fields may be added, never changed. `records::jsonl` reads it back.
#[derive(Serialize)]
struct RemarkJson<'a> {
    kind: &'static str,
    pass: &'a str,
    name: &'a str,
    #[serde(flatten)]
    place: LocationJson<'a>,
    function: &'a str,
    function_name: &'a str,
    hotness: Option<u64>,
    count: u32,
    added: Option<bool>,
    message: String,
    args: Vec<ArgJson<'a>>,
    hotness_source: Option<&'static str>,
    function_file: Option<&'a str>,
    function_line: Option<u32>,
    stage: &'static str,
    standing: &'static str,
    loops: Vec<LocationJson<'a>>,
    format_version: u32,
}

#[derive(Serialize)]
struct ArgJson<'a> {
    key: &'a str,
    value: &'a str,
    #[serde(flatten)]
    place: LocationJson<'a>,
}

impl<'a> RemarkJson<'a> {
    fn of(view: &RemarkView<'a>, id: RemarkId) -> Self {
        let (index, hotness) = (view.index, view.heat.own(view.index, id));
        let (remark, ty) = (&index[id], index.type_of(id));
        let definition = LocationJson::of(index, index[remark.function].recorded_definition());
        let arg = |arg: &crate::model::Arg| ArgJson {
            key: &index[arg.key],
            value: &index[arg.value],
            place: LocationJson::of(index, arg.location),
        };
        Self {
            kind: ty.kind.as_str(),
            pass: &ty.pass,
            name: &ty.name,
            place: LocationJson::of(index, remark.location),
            function: &index[remark.symbol],
            function_name: index.name(remark.function).full(),
            hotness,
            count: remark.count,
            added: remark.added,
            message: index.message(remark),
            args: index.args(remark).map(arg).collect(),
            hotness_source: hotness.map(|_| if view.heat.is_sampled { SAMPLES } else { "compiler" }),
            function_file: definition.file,
            function_line: definition.line,
            stage: remark.provenance.stage.as_str(),
            standing: remark.provenance.standing.as_str(),
            loops: index.loops_of(id).map(|location| LocationJson::of(index, location)).collect(),
            format_version: FORMAT_VERSION,
        }
    }
}

pub fn text(view: &RemarkView<'_>, out: &mut dyn Write) -> io::Result<()> {
    let index = view.index;
    in_parallel(&view.ids().collect_vec(), out, |&id, out| {
        let (remark, ty) = (&index[id], index.type_of(id));
        let hotness = view.heat.own(index, id).map(|hotness| format!(" (hotness {hotness})")).unwrap_or_default();
        let message = index.message(remark);
        let said =
            format!("{} [{}/{}] in {}{hotness}", message.trim(), ty.pass, ty.name, index.name(remark.function).short());
        writeln!(out, "{}: {}: {}", place_text(index, remark.location), ty.kind.as_str(), one_line(&said))
    })
}

pub fn jsonl(view: &RemarkView<'_>, out: &mut dyn Write) -> io::Result<()> {
    in_parallel(&view.ids().collect_vec(), out, |&id, out| json_line(out, &RemarkJson::of(view, id)))
}

pub fn csv(view: &RemarkView<'_>, out: &mut dyn Write) -> io::Result<()> {
    table::write_csv(out, CSV_COLUMNS, view.ids().map(|id| RemarkJson::of(view, id)))
}

/// YAML has only its order to say which verdict on a call was the last, and which loop a reason is about.
pub fn yaml(view: &RemarkView<'_>, out: &mut dyn Write) -> io::Result<()> {
    let index = view.index;
    let mut ids: Vec<RemarkId> = view.ids().collect();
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
    in_parallel(&ids, out, |&id, out| yaml::write_remark(out, view, id, index[id].added))
}
