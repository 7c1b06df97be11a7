//! Machine code between its source lines, with loops and samples marked.

use std::io::{self, Write};

use foldhash::{HashMap, HashSet};

use crate::analysis::View;
use crate::model::{FileId, Location};
use crate::report::assembly::{Instruction, Listing, home_line, share_of_run};
use crate::sources::{SourceText, read_source};
use crate::support::wording::{clipped, counted, one_line};

const TEXT_COLUMNS: usize = 44;
const SHARE_COLUMNS: usize = 6;
const LONGEST_SOURCE: usize = 160;

/// A function, and for each of its instructions whether it was asked for.
pub struct ChosenInstructions<'a> {
    pub listing: Listing<'a>,
    pub is_wanted: Vec<bool>,
}

struct Printer<'a> {
    view: &'a View<'a>,
    wants_att: bool,
    sources: HashMap<FileId, Option<SourceText>>,
    out: &'a mut dyn Write,
}

pub fn text(
    view: &View<'_>,
    extracts: &[ChosenInstructions<'_>],
    wants_att: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut printer = Printer { view, wants_att, sources: HashMap::default(), out };
    for (position, extract) in extracts.iter().enumerate() {
        if position > 0 {
            writeln!(printer.out)?;
        }
        printer.heading(extract)?;
        printer.code(extract)?;
    }
    Ok(())
}

impl Printer<'_> {
    fn heading(&mut self, ChosenInstructions { listing, is_wanted }: &ChosenInstructions<'_>) -> io::Result<()> {
        let shown = is_wanted.iter().filter(|is_wanted| **is_wanted).count();
        // The listing also has the padding that a sample fell on, which would make the count differ from run to run.
        let all = listing.body.machine.instruction_count as usize;
        let some = if shown < is_wanted.len() { format!("{} of ", shown.min(all)) } else { String::new() };
        let samples = listing.body.sample_count(&listing.body.machine.parts);
        let share = share_of_run(self.view, samples).filter(|_| listing.body.is_sampled());
        let share = share.map(|share| format!("; the function has {share} of the run")).unwrap_or_default();
        let name = one_line(self.view.index.name(listing.body.function).full());
        writeln!(self.out, "{name}: {some}{}{share}", counted(all, "instruction"))
    }

    fn code(&mut self, ChosenInstructions { listing, is_wanted }: &ChosenInstructions<'_>) -> io::Result<()> {
        let margin = if listing.body.is_sampled() { SHARE_COLUMNS } else { 0 };
        let blank = " ".repeat(margin);
        let (mut named, mut last_line, mut next) = (HashSet::default(), Location::NONE, None);
        for (position, instruction) in listing.instructions.iter().enumerate().filter(|(at, _)| is_wanted[*at]) {
            if next.replace(position + 1).is_some_and(|next| next != position) {
                writeln!(self.out, "{blank} ...")?;
            }
            let around = listing.brackets_around(instruction);
            for (depth, &number) in around.iter().enumerate().filter(|(_, number)| named.insert(**number)) {
                let (bracket, bars) = (&listing.brackets[number], "│ ".repeat(depth));
                let place = bracket.start.has_line().then(|| format!(" of {}", self.place(bracket.start)));
                let place = place.unwrap_or_default();
                writeln!(self.out, "{blank} {bars}┌ {}{place} · {}", bracket.name, bracket.facts)?;
                last_line = Location::NONE;
            }
            let bars = "│ ".repeat(around.len());
            let line = home_line(&self.view.index, listing.frames(instruction));
            if line.has_line() && line != last_line {
                let row = format!("{blank} {bars}{}  {}", self.place(line), self.source(line));
                writeln!(self.out, "{}", row.trim_end())?;
                last_line = line;
            }
            let share = share_of_run(self.view, instruction.samples).filter(|_| instruction.samples > 0);
            let att = self.wants_att.then(|| listing.att_text(instruction)).flatten();
            let text = self.with_target(listing, position, att.as_ref().unwrap_or(&instruction.text));
            let row = format!(
                "{:>margin$} {bars}{:>6x} {} {text:TEXT_COLUMNS$} {}",
                share.unwrap_or_default(),
                instruction.offset,
                if instruction.packed_bits > 0 { '»' } else { ' ' },
                comment(listing, instruction),
            );
            writeln!(self.out, "{}", row.trim_end())?;
        }
        Ok(())
    }

    fn with_target(&self, listing: &Listing<'_>, position: usize, text: &str) -> String {
        match (listing.jump_text(position), listing.instructions[position].callee) {
            (Some(jump), _) => format!("{text} {jump}"),
            (_, Some(callee)) => format!("{text} {}", one_line(self.view.index.name(callee).short())),
            _ => one_line(text).into_owned(),
        }
    }

    fn place(&self, line: Location) -> String {
        format!("{}:{}", one_line(self.view.index[line.file].shown_name()), line.line)
    }

    fn source(&mut self, line: Location) -> String {
        let source = self.sources.entry(line.file).or_insert_with(|| read_source(&self.view.index[line.file]).ok());
        let text = source.as_ref().and_then(|source| source.line(line.line)).unwrap_or_default();
        one_line(&clipped(text.trim(), LONGEST_SOURCE)).into_owned()
    }
}

fn comment(listing: &Listing<'_>, instruction: &Instruction) -> String {
    let gloss = listing.gloss(instruction);
    if gloss.is_empty() { gloss } else { format!("; {gloss}") }
}
