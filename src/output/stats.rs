//! `optlens stats`.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::{json_line, table};
use crate::analysis::Analysis;
use crate::catalog;
use crate::model::Role;
use crate::wording::{grouped, one_line};

/// Public: fields may be added, never changed.
#[derive(Serialize)]
struct Count<'a> {
    kind: &'static str,
    pass: &'a str,
    name: &'a str,
    remarks: u64,
    records: u64,
    class: &'static str,
    explained: bool,
}

fn counts(analysis: &Analysis) -> Vec<Count<'_>> {
    let index = &analysis.index;
    let mut totals = vec![(0, 0); index.types().len()];
    for remark in analysis.shown_remarks().map(|id| &index[id]) {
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
        counts.push(Count {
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

pub fn jsonl(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    counts(analysis).iter().try_for_each(|count| json_line(out, count))
}

pub fn csv(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    table::write_csv(
        out,
        &["kind", "pass", "name", "remarks", "records", "class", "explained"],
        counts(analysis).into_iter(),
    )
}

pub fn text(analysis: &Analysis, out: &mut dyn Write) -> io::Result<()> {
    let counts = counts(analysis);
    let total: u64 = counts.iter().map(|count| count.remarks).sum();
    writeln!(
        out,
        "{} distinct remarks in {} records",
        grouped(total),
        grouped(counts.iter().map(|count| count.records).sum())
    )?;
    type Key = fn(&Count<'_>) -> String;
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
        writeln!(out, "\n{:>11} {:>6} {:>11}  by {heading}", "remarks", "share", "records")?;
        for (name, (remarks, records)) in sums {
            let share = 100.0 * remarks as f64 / total as f64;
            writeln!(out, "{:>11} {share:>5.1}% {:>11}  {}", grouped(remarks), grouped(records), one_line(&name))?;
        }
    }
    Ok(())
}
