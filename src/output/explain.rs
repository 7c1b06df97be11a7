//! `optlens explain`.

use std::io::{self, Write};

use crate::catalog::Entry;

pub fn list(entries: &[&Entry], out: &mut dyn Write) -> io::Result<()> {
    let width = entries.iter().map(|entry| entry.id.len()).max().unwrap_or(0);
    entries.iter().try_for_each(|entry| writeln!(out, "{:width$}  {}", entry.id, entry.title))
}

pub fn entry(entry: &Entry, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}: {}\n\n{}", entry.id, entry.title, entry.meaning)?;
    if !entry.causes.is_empty() {
        writeln!(out, "\nUsual causes:")?;
        entry.causes.iter().try_for_each(|cause| writeln!(out, "  - {cause}"))?;
    }
    writeln!(out, "\nWhat to try: {}", entry.advice)?;
    entry.by_language().try_for_each(|(language, advice)| writeln!(out, "  {language}: {advice}"))?;
    if let Some(caution) = &entry.caution {
        writeln!(out, "\nCaution: {caution}")?;
    }
    writeln!(out, "\nWhen to ignore it: {}", entry.ignore)?;
    if let Some(proof) = &entry.proof {
        for (heading, flags, code) in
            [("Before", proof.before_flags(), &proof.before), ("After", proof.all_flags(), &proof.after)]
        {
            writeln!(out, "\n{heading} ({}, {flags}):", proof.language)?;
            code.lines().try_for_each(|line| writeln!(out, "    {line}"))?;
        }
    }
    Ok(())
}
