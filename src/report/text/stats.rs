//! `optlens stats`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::{json_line, place_text, table};
use crate::analysis::RemarkView;
use crate::analysis::catalog;
use crate::analysis::samples::Profile;
use crate::model::Role;
use crate::support::wording::{grouped, one_line};

/// Room for a count up to `999,999,999`.
const COUNT_COLUMNS: usize = 11;

/// Public: fields may be added, never changed.
#[derive(Serialize)]
struct RemarkCountJson<'a> {
    kind: &'static str,
    pass: &'a str,
    name: &'a str,
    remarks: u64,
    records: u64,
    class: &'static str,
    explained: bool,
}

fn counts<'a>(view: &RemarkView<'a>) -> Vec<RemarkCountJson<'a>> {
    let index = view.index;
    let mut totals = vec![(0, 0); index.types().len()];
    for remark in view.ids().map(|id| &index[id]) {
        let (remarks, records) = &mut totals[remark.ty.index()];
        (*remarks, *records) = (*remarks + 1, *records + u64::from(remark.count));
    }
    let mut counts = Vec::new();
    for (ty, (remarks, records)) in index.types().iter().zip(totals).filter(|(_, totals)| totals.0 > 0) {
        let class = match ty.role {
            Role::Informative => "informative",
            role if role.is_bookkeeping() => "bookkeeping",
            _ => "evidence",
        };
        let explained = catalog::lookup(&ty.pass, &ty.name).is_some();
        counts.push(RemarkCountJson {
            kind: ty.kind.as_str(),
            pass: &ty.pass,
            name: &ty.name,
            remarks,
            records,
            class,
            explained,
        });
    }
    counts.sort_by_key(|count| Reverse(count.remarks));
    counts
}

pub fn jsonl(view: &RemarkView<'_>, out: &mut dyn Write) -> io::Result<()> {
    counts(view).iter().try_for_each(|count| json_line(out, count))
}

pub fn csv(view: &RemarkView<'_>, out: &mut dyn Write) -> io::Result<()> {
    table::write_csv(
        out,
        &["kind", "pass", "name", "remarks", "records", "class", "explained"],
        counts(view).into_iter(),
    )
}

/// Lists the hottest functions. A profile that only counts lines knows no functions, so its lines stand in.
fn hottest(view: &RemarkView<'_>, profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    const MOST_ROWS: usize = 10;
    let index = view.index;
    struct SampleShare {
        share: f64,
        samples: u64,
        name: String,
    }
    let (heading, mut rows): (&str, Vec<SampleShare>) = if profile.by_function.is_empty() {
        let row =
            |(&line, &samples)| SampleShare { share: profile.share(samples), samples, name: place_text(index, line) };
        ("line", profile.by_line.iter().map(row).collect())
    } else {
        let row = |(&function, &samples)| SampleShare {
            share: profile.share_of_function(function),
            samples,
            name: index.name(function).full().to_owned(),
        };
        let foreign = profile.foreign.iter().map(|(name, events)| {
            let share = profile.share_of_events(*events);
            SampleShare { share, samples: (share / 100.0 * profile.samples as f64).round() as u64, name: name.clone() }
        });
        ("function", profile.by_function.iter().map(row).chain(foreign).collect())
    };
    rows.retain(|row| row.samples > 0);
    rows.sort_by(|a, b| b.share.total_cmp(&a.share).then_with(|| a.name.cmp(&b.name)).then(b.samples.cmp(&a.samples)));
    let unit = profile.unit.plural();
    let width = grouped(profile.samples).len().max(unit.len()).max(COUNT_COLUMNS);
    writeln!(out, "\n{unit:>width$} {:>6}  by {heading}", "share")?;
    for row in rows.iter().take(MOST_ROWS) {
        writeln!(out, "{:>width$} {:>5.1}%  {}", grouped(row.samples), row.share, one_line(&row.name))?;
    }
    Ok(())
}

pub fn text(view: &RemarkView<'_>, profile: Option<&Profile>, out: &mut dyn Write) -> io::Result<()> {
    let counts = counts(view);
    let total: u64 = counts.iter().map(|count| count.remarks).sum();
    writeln!(
        out,
        "{} distinct remarks in {} records",
        grouped(total),
        grouped(counts.iter().map(|count| count.records).sum())
    )?;
    if let Some(profile) = profile {
        hottest(view, profile, out)?;
    }
    type Key = fn(&RemarkCountJson<'_>) -> String;
    let sections: [(&str, Key); 3] = [
        ("kind", |count| count.kind.to_owned()),
        ("pass", |count| count.pass.to_owned()),
        ("name", |count| format!("{}/{} ({})", count.pass, count.name, count.kind)),
    ];
    for (heading, key) in sections {
        let mut sums: BTreeMap<String, (u64, u64)> = BTreeMap::new();
        for count in &counts {
            let sum = sums.entry(key(count)).or_default();
            *sum = (sum.0 + count.remarks, sum.1 + count.records);
        }
        let mut sums: Vec<_> = sums.into_iter().collect();
        sums.sort_by_key(|(_, sum)| Reverse(*sum));
        writeln!(out, "\n{:>COUNT_COLUMNS$} {:>6} {:>COUNT_COLUMNS$}  by {heading}", "remarks", "share", "records")?;
        for (name, (remarks, records)) in sums {
            let share = 100.0 * remarks as f64 / total as f64;
            writeln!(
                out,
                "{:>COUNT_COLUMNS$} {share:>5.1}% {:>COUNT_COLUMNS$}  {}",
                grouped(remarks),
                grouped(records),
                one_line(&name)
            )?;
        }
    }
    Ok(())
}
