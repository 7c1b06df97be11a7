//! The loops of a listing, each with its name.

use foldhash::HashMap;

use super::{Instruction, home_line, share_of_run};
use crate::analysis::View;
use crate::analysis::code::Body;
use crate::analysis::code::loops::{Part, PartKind, SourceLoop};
use crate::model::Location;
use crate::support::wording::counted;

/// One machine loop.
pub struct Bracket {
    /// The position of the source loop in `Loops::all`.
    pub source_loop: u32,
    pub is_main: bool,
    pub is_vector: bool,
    /// The line on which the source loop starts.
    pub start: Location,
    /// The position of the bracket around it.
    pub parent: Option<usize>,
    /// `Main loop`, `Remainder` and so on.
    pub name: &'static str,
    /// `vector, 256 bits · 12 instructions · 40% of the run`.
    pub facts: String,
    pub purpose: &'static str,
}

/// A bracket for each of the body's loops. Also sets each instruction's innermost bracket.
pub fn of_body(view: &View<'_>, body: Body<'_>, instructions: &mut [Instruction]) -> Vec<Bracket> {
    let parts: Vec<(u32, &SourceLoop, &Part)> = view
        .loops
        .in_body(body.id)
        .flat_map(|(position, found)| found.parts.iter().map(move |part| (position, found, part)))
        .collect();
    let mut ranges = Vec::new();
    let mut by_machine_loop = HashMap::default();
    for (bracket, (_, _, part)) in parts.iter().enumerate() {
        ranges.extend(part.ranges.iter().map(|range| (range, bracket)));
        by_machine_loop.insert(part.machine_loop, bracket);
    }
    ranges.sort_by_key(|(range, _)| range.start);

    let mut sizes = vec![0; parts.len()];
    for instruction in instructions {
        let before = &ranges[..ranges.partition_point(|(range, _)| range.start <= instruction.address)];
        if let Some(&(_, bracket)) = before.last().filter(|(range, _)| range.contains(&instruction.address)) {
            instruction.bracket = Some(bracket);
            sizes[bracket] += 1;
        }
    }

    let loops = &body.machine.loops;
    let bracket = |(&(source_loop, found, part), size): (&(u32, &SourceLoop, &Part), usize)| {
        let own = &loops[part.machine_loop as usize];
        let mut around = std::iter::successors(own.parent, |&number| loops[number as usize].parent);
        let (name, purpose) = name_and_purpose(found, part.kind);
        Bracket {
            source_loop,
            is_main: part.kind == PartKind::Main,
            is_vector: part.vector_bits.is_some(),
            start: home_line(&view.index, found.stack.frames()),
            parent: around.find_map(|number| by_machine_loop.get(&number).copied()),
            name,
            facts: facts(view, body, source_loop, part, size),
            purpose,
        }
    };
    parts.iter().zip(sizes).map(bracket).collect()
}

fn name_and_purpose(found: &SourceLoop, kind: PartKind) -> (&'static str, &'static str) {
    match kind {
        PartKind::Main if found.parts.len() == 1 => ("Loop", "These instructions repeat."),
        PartKind::Main => ("Main loop", "It is meant to do most of the iterations."),
        PartKind::Epilogue => ("Epilogue", "It takes what the main loop leaves, in smaller steps."),
        PartKind::Remainder => ("Remainder", "It takes the last few iterations, one at a time."),
        PartKind::Fallback => ("Fallback", "It runs when a test before the main loop fails, as when arrays overlap."),
        PartKind::Version => ("Other version", "It is a copy for other values of something that the loop tests."),
    }
}

/// A bracket's form, size and share. The main loop has the share of its site, as the findings give it.
fn facts(view: &View<'_>, body: Body<'_>, source_loop: u32, part: &Part, size: usize) -> String {
    let form = part.vector_bits.map_or("scalar".to_owned(), |bits| format!("vector, {bits} bits"));
    let own = share_of_run(view, part.samples).filter(|_| body.is_sampled());
    let site = view.findings.of_loop(source_loop).filter(|_| part.kind == PartKind::Main);
    let share = match (own, site.and_then(|finding| share_of_run(view, finding.hotness?))) {
        (None, _) => String::new(),
        (Some(own), Some(whole)) if own == whole => format!(" · {whole} of the run"),
        (Some(own), Some(whole)) => format!(" · {whole} of the run, {own} in these instructions"),
        (Some(own), None) => format!(" · {own} in these instructions"),
    };
    format!("{form} · {}{share}", counted(size, "instruction"))
}
