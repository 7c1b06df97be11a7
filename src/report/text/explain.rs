//! `optlens explain`.

use std::io::{self, Write};

use crate::analysis::catalog::RemarkExplanation;
use crate::analysis::reasons::{Guide, Reader, Reason};

pub fn list_reasons(out: &mut dyn Write) -> io::Result<()> {
    let width = Reason::ALL.iter().map(|reason| reason.as_str().len()).max().unwrap_or(0);
    Reason::ALL.iter().try_for_each(|reason| writeln!(out, "{:width$}  {}", reason.as_str(), reason.guide().title))
}

pub fn reason(guide: &'static Guide, readers: &[Reader], out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}: {}\n\n{}\n\nWhat to try:", guide.word, guide.title, guide.meaning)?;
    for (label, advice) in guide.usual_advice(readers) {
        writeln!(out, "  {label}: {}", advice.text)?;
        advice.caution().iter().try_for_each(|caveat| writeln!(out, "    Caution: {caveat}"))?;
    }
    let fixes = guide.fixes_shown_to(readers);
    if !fixes.is_empty() {
        writeln!(out, "\nExact changes, narrowest first:")?;
    }
    for fix in fixes {
        writeln!(out, "  {}: {}", fix.label(), fix.description())?;
        fix.caution().iter().try_for_each(|caveat| writeln!(out, "    Caution: {caveat}"))?;
    }
    for shown in guide.examples_shown_to(readers) {
        if let Some(other) = &shown.example.other_unit {
            code("In another file", other, out)?;
        }
        code(&format!("Before ({}, {})", shown.label, shown.example.flags), &shown.example.before, out)?;
        code(&format!("After ({}, {})", shown.label, shown.after_flags), shown.after, out)?;
    }
    Ok(())
}

fn code(heading: &str, code: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n{heading}:")?;
    code.lines().try_for_each(|line| writeln!(out, "    {line}"))
}

pub fn list(entries: &[&RemarkExplanation], out: &mut dyn Write) -> io::Result<()> {
    let width = entries.iter().map(|entry| entry.id.len()).max().unwrap_or(0);
    entries.iter().try_for_each(|entry| writeln!(out, "{:width$}  {}", entry.id, entry.title))
}

pub fn entry(entry: &RemarkExplanation, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}: {}\n\n{}", entry.id, entry.title, entry.meaning)?;
    if !entry.reasons.is_empty() {
        writeln!(out, "\nThe causes behind it, each with its advice:")?;
    }
    let with_command = |guide: &Guide| writeln!(out, "  {}: optlens explain {}", guide.title, guide.word);
    entry.guides().try_for_each(with_command)
}
