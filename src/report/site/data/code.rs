//! Shards of machine code, and for each source page the bodies of its lines. `static/js/machine.js` reads them.

use std::collections::BTreeMap;

use anyhow::Result;
use foldhash::HashMap;
use rayon::prelude::*;
use serde::Serialize;

use super::put;
use crate::model::{FileId, Frame, Location};
use crate::report::assembly::{Bracket, Instruction, Listing, home_line};
use crate::report::site::Site;
use crate::report::site::code_links::CodeTarget;
use crate::report::site::sink::Output;
use crate::support::wording::clipped;

/// Small enough to unpack at a click. A function is never split.
const INSTRUCTIONS_PER_SHARD: u32 = 8000;
const LONGEST_SOURCE: usize = 120;

#[derive(Default, Serialize)]
struct Shard {
    /// Each distinct instruction.
    texts: Vec<Text>,
    glosses: Vec<String>,
    /// By file and line.
    sources: BTreeMap<u32, BTreeMap<u32, String>>,
    bodies: BTreeMap<u32, BodyData>,
    #[serde(skip)]
    text_numbers: HashMap<(String, u16, bool), usize>,
    #[serde(skip)]
    gloss_numbers: HashMap<String, usize>,
}

/// In Intel's syntax and in AT&T's (empty where there is none), then the number of its gloss, and its packed bits.
#[derive(Serialize)]
struct Text(String, String, usize, u16);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct BodyData {
    function: u32,
    is_sampled: bool,
    /// These four have a number for each instruction. A step is its distance from the one before; -1 is no loop.
    steps: Vec<u64>,
    texts: Vec<usize>,
    stacks: Vec<usize>,
    loops: Vec<i64>,
    /// These three go by the positions of the instructions that have one.
    jumps: BTreeMap<usize, usize>,
    callees: BTreeMap<usize, u32>,
    samples: BTreeMap<usize, u64>,
    /// For each stack, the function (or -1), file, line and column of each frame, outermost first.
    frames: Vec<Vec<i64>>,
    brackets: Vec<BracketData>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct BracketData {
    name: &'static str,
    facts: String,
    purpose: &'static str,
    is_main: bool,
    is_vector: bool,
    parent: Option<usize>,
    file: u32,
    line: u32,
    /// What links call its source loop.
    #[serde(flatten)]
    target: Option<CodeTarget>,
}

/// The ids of each shard's bodies.
pub fn shares<'a>(site: &'a Site<'_>) -> Vec<&'a [u32]> {
    let (mut shares, mut rest) = (Vec::new(), site.published.bodies.as_slice());
    while !rest.is_empty() {
        let mut total = 0u32;
        let fits = |id: &&u32| {
            total = total.saturating_add(site.view.code.body(**id).machine.instruction_count);
            total <= INSTRUCTIONS_PER_SHARD
        };
        let (share, later) = rest.split_at(rest.iter().take_while(fits).count().max(1));
        shares.push(share);
        rest = later;
    }
    shares
}

pub fn write(site: &Site<'_>, output: &Output<'_>) -> Result<()> {
    shares(site).into_par_iter().enumerate().with_max_len(1).try_for_each(|(number, ids)| {
        let mut shard = Shard::default();
        ids.iter().for_each(|&id| shard.add(site, Listing::of(site.view, site.view.code.body(id))));
        put(output, "code", number, &shard)
    })
}

/// For each line of a page that has code, the name of each body. A page without code has no shard.
pub fn write_lines(
    site: &Site<'_>,
    file: FileId,
    part: u32,
    (first, last): (u32, u32),
    output: &Output<'_>,
) -> Result<()> {
    let [first, last] = [first, last].map(|line| Location { file, line, column: 0 });
    let mut lines: BTreeMap<u32, Vec<[u32; 3]>> = BTreeMap::new();
    for it in site.published.between(first, last) {
        lines.entry(it.line.line).or_default().push(site.body_name(it.body));
    }
    let stem = site.layout.file(file).map_or("", |layout| &layout.stem);
    if lines.is_empty() { Ok(()) } else { put(output, &format!("lines-{stem}"), part as usize, &lines) }
}

impl Shard {
    fn add(&mut self, site: &Site<'_>, listing: Listing<'_>) {
        let instructions = &listing.instructions;
        for line in listing.stacks.iter().map(|frames| home_line(site.index, frames)) {
            if let Some(text) = site.layout.source_line(line) {
                let lines = self.sources.entry(line.file.0).or_default();
                lines.entry(line.line).or_insert_with(|| clipped(text.trim(), LONGEST_SOURCE).into_owned());
            }
        }
        let texts = instructions.iter().map(|it| self.text_number(&listing, it));
        let offsets = || instructions.iter().map(|it| it.offset);
        let numbered = || instructions.iter().enumerate();
        let data = BodyData {
            function: listing.body.function.0,
            is_sampled: listing.body.is_sampled(),
            steps: offsets().zip([0].into_iter().chain(offsets())).map(|(at, last)| at.saturating_sub(last)).collect(),
            texts: texts.collect(),
            stacks: instructions.iter().map(|it| it.stack).collect(),
            loops: instructions.iter().map(|it| it.bracket.map_or(-1, |bracket| bracket as i64)).collect(),
            jumps: numbered().filter_map(|(at, it)| Some((at, it.jump?))).collect(),
            callees: numbered().filter_map(|(at, it)| Some((at, it.callee?.0))).collect(),
            samples: numbered().filter(|(_, it)| it.samples > 0).map(|(at, it)| (at, it.samples)).collect(),
            frames: listing.stacks.iter().map(|frames| frames.iter().flat_map(frame_cells).collect()).collect(),
            brackets: listing.brackets.into_iter().map(|bracket| bracket_data(site, bracket)).collect(),
        };
        self.bodies.insert(listing.body.id, data);
    }

    fn text_number(&mut self, listing: &Listing<'_>, instruction: &Instruction) -> usize {
        let key = (instruction.text.clone(), instruction.packed_bits, listing.is_arm());
        *self.text_numbers.entry(key).or_insert_with(|| {
            let gloss = *self.gloss_numbers.entry(listing.gloss(instruction)).or_insert_with_key(|gloss| {
                self.glosses.push(gloss.clone());
                self.glosses.len() - 1
            });
            let att = listing.att_text(instruction).unwrap_or_default();
            self.texts.push(Text(instruction.text.clone(), att, gloss, instruction.packed_bits));
            self.texts.len() - 1
        })
    }
}

fn frame_cells(frame: &Frame) -> [i64; 4] {
    let at = frame.location;
    [frame.function.map_or(-1, |function| function.0.into()), at.file.0.into(), at.line.into(), at.column.into()]
}

fn bracket_data(site: &Site<'_>, bracket: Bracket) -> BracketData {
    let Bracket { source_loop, name, facts, purpose, is_main, is_vector, parent, start } = bracket;
    let (file, line, target) = (start.file.0, start.line, site.code_keys.of_loop(source_loop).cloned());
    BracketData { name, facts, purpose, is_main, is_vector, parent, file, line, target }
}
