//! The code of the loop that a finding is about or stands in, for a page that must work without scripts.

use std::cmp::Reverse;

use askama::Template;
use foldhash::HashMap;
use itertools::Itertools;
use rayon::prelude::*;

use crate::analysis::code::Body;
use crate::analysis::findings::Finding;
use crate::model::{Frame, Location};
use crate::report::assembly::{Instruction, Listing, home_line, share_of_run};
use crate::report::site::Site;
use crate::report::site::parts::Part;
use crate::support::wording::{clipped, counted};

const MOST_ROWS: usize = 32;
const LONGEST_TEXT: usize = 120;
const AROUND: &str = "the tests before it and the iterations after it, which have most of its samples";
/// As in `static/js/listing.js`.
const WARMTH_STEPS: f64 = 5.0;

#[derive(Template)]
#[template(path = "parts/excerpt.html")]
pub struct Excerpt<'a> {
    name: &'static str,
    start: Part<'a>,
    facts: String,
    is_vector: bool,
    is_sampled: bool,
    rows: Vec<InstructionRow<'a>>,
    /// The line whose instructions are marked.
    marked: Option<Part<'a>>,
    /// How many instructions are not shown, in words.
    left_out: Option<String>,
    link: Option<String>,
}

impl askama::filters::HtmlSafe for Excerpt<'_> {}

struct InstructionRow<'a> {
    follows_gap: bool,
    /// Whether the finding points at it.
    is_marked: bool,
    is_packed: bool,
    share: String,
    /// 1 to 5, or 0 for none.
    warmth: u8,
    offset: String,
    mnemonic: String,
    operands: String,
    target: Option<Part<'a>>,
    gloss: String,
    /// The line's number and text, where they differ from the row above.
    source: Option<(Part<'a>, String)>,
}

/// One machine loop of a source loop.
#[derive(Clone, Copy)]
struct ChosenLoop {
    body: u32,
    source_loop: u32,
    part: usize,
    /// Whether most of the loop's samples are in none of its parts, but in the tests before them and the code after.
    is_around: bool,
    /// The line whose instructions are marked.
    marked: Option<Location>,
}

/// One for each finding. Many share a function, which is decoded once.
pub fn of_findings<'a>(site: &'a Site<'a>, findings: &[&Finding]) -> Vec<Option<Excerpt<'a>>> {
    let view = site.view;
    let chosen_loops: Vec<Option<ChosenLoop>> = findings.par_iter().map(|finding| loop_of(site, finding)).collect();
    let bodies: Vec<u32> = chosen_loops.iter().flatten().map(|chosen| chosen.body).unique().collect();
    let listings: HashMap<u32, Listing<'_>> =
        bodies.par_iter().map(|&id| (id, Listing::of(view, view.code.body(id)))).collect();
    chosen_loops.into_iter().map(|chosen| excerpt(site, &listings[&chosen?.body], chosen?)).collect()
}

fn loop_of(site: &Site<'_>, finding: &Finding) -> Option<ChosenLoop> {
    let (view, lead) = (site.view, finding.lead());
    if lead.loop_state().is_some() {
        let (found, source_loop) = (view.loops.of_seen(lead.seen)?, lead.seen.loop_number()?);
        let (part, hottest) = found.parts.iter().enumerate().rev().max_by_key(|(_, part)| part.samples)?;
        let is_around = found.samples_around > hottest.samples;
        let chosen = ChosenLoop { body: found.body, source_loop, part, is_around, marked: finding.culprit() };
        return site.published.has(found.body).then_some(chosen);
    }
    let mut bodies = view.code.bodies_of(lead.function).filter(|body| site.published.has(body.id));
    bodies.find_map(|body| loop_around(site, body, finding.location))
}

/// The hottest loop with code of the line; without samples, the innermost main loop.
fn loop_around(site: &Site<'_>, body: Body<'_>, line: Location) -> Option<ChosenLoop> {
    let mut candidates = Vec::new();
    for (source_loop, found) in site.view.loops.in_body(body.id) {
        for (position, part) in found.parts.iter().enumerate() {
            if body.row_starts(&part.ranges).any(|address| has_line(body.stack_at(address).frames(), line)) {
                let chosen =
                    ChosenLoop { body: body.id, source_loop, part: position, is_around: false, marked: Some(line) };
                candidates.push(((part.samples, position == 0), chosen));
            }
        }
    }
    candidates.into_iter().max_by_key(|(rank, _)| *rank).map(|(_, chosen)| chosen)
}

fn has_line(frames: &[Frame], line: Location) -> bool {
    frames.iter().any(|frame| frame.location.whole_line() == line.whole_line())
}

fn excerpt<'a>(site: &'a Site<'a>, listing: &Listing<'_>, chosen: ChosenLoop) -> Option<Excerpt<'a>> {
    let number = listing.brackets.iter().position(|bracket| bracket.source_loop == chosen.source_loop)? + chosen.part;
    let (bracket, instructions) = (listing.brackets.get(number)?, &listing.instructions);
    let found = &site.view.loops.all()[chosen.source_loop as usize];
    let is_member = |it: &Instruction| match chosen.is_around {
        true => found.sampled.contains(&it.address),
        false => it.bracket == Some(number),
    };
    let members: Vec<usize> = instructions.iter().positions(is_member).collect();
    let is_marked = |it: &Instruction| chosen.marked.is_some_and(|line| has_line(listing.frames(it), line));

    // A long loop is cut down to its hottest stretch, or without samples to what lies around the finding's instructions.
    let weight = |&member: &usize| {
        let it = &instructions[members[member]];
        (is_marked(it), is_marked(it) && it.callee.is_some())
    };
    let centre = (0..members.len()).rev().max_by_key(weight)?;
    let stretches = members.windows(members.len().min(MOST_ROWS)).enumerate();
    let samples = |stretch: &[usize]| stretch.iter().map(|&position| instructions[position].samples).sum::<u64>();
    let (_, shown) =
        stretches.min_by_key(|(first, it)| (Reverse(samples(it)), centre.abs_diff(first + MOST_ROWS / 2)))?;
    let hottest_line = shown.iter().map(|&position| &instructions[position]).filter(|it| it.samples > 0);
    let hottest_line = hottest_line.max_by_key(|it| it.samples).map(|it| home_line(site.index, listing.frames(it)));

    let hottest = instructions.iter().map(|it| it.samples).max().unwrap_or(0).max(1);
    let (mut rows, mut last_line) = (Vec::new(), Location::NONE);
    for (row, &position) in shown.iter().enumerate() {
        let it = &instructions[position];
        let line = home_line(site.index, listing.frames(it));
        let is_new_line = line.has_line() && std::mem::replace(&mut last_line, line) != line;
        let (mnemonic, operands) = it.text.split_once(' ').unwrap_or((&it.text, ""));
        let jump = listing.jump_text(position).map(|text| Part::Text(text.into()));
        rows.push(InstructionRow {
            follows_gap: row > 0 && shown[row - 1] + 1 != position,
            is_marked: is_marked(it),
            is_packed: it.packed_bits > 0,
            share: share_of_run(site.view, it.samples).filter(|_| it.samples > 0).unwrap_or_default(),
            warmth: (WARMTH_STEPS * it.samples as f64 / hottest as f64).ceil() as u8,
            offset: format!("{:x}", it.offset),
            mnemonic: mnemonic.to_owned(),
            operands: clipped(operands, LONGEST_TEXT).into_owned(),
            target: jump.or_else(|| Some(site.linker().function(it.callee?))),
            gloss: listing.gloss(it),
            source: is_new_line.then(|| source(site, line)),
        });
    }
    Some(Excerpt {
        name: if chosen.is_around { "The code that runs" } else { bracket.name },
        start: site.linker().place(bracket.start),
        facts: if chosen.is_around { AROUND.to_owned() } else { bracket.facts.clone() },
        is_vector: bracket.is_vector && !chosen.is_around,
        is_sampled: listing.body.is_sampled(),
        marked: chosen.marked.filter(|_| rows.iter().any(|row| row.is_marked)).map(|line| site.linker().place(line)),
        rows,
        left_out: (members.len() > shown.len()).then(|| counted(members.len() - shown.len(), "more instruction")),
        link: match hottest_line.filter(|_| chosen.is_around) {
            Some(line) => site.link_to_line_code(line, chosen.body),
            None => site.link_to_loop_code(chosen.source_loop),
        },
    })
}

fn source<'a>(site: &'a Site<'a>, line: Location) -> (Part<'a>, String) {
    let text = site.layout.quoted_line(line, LONGEST_TEXT).unwrap_or_default();
    (site.linker().link(line.line.to_string().into(), line), text)
}
