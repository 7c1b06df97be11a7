//! A function's machine code, made ready to read. The site and `optlens asm` both show this.

mod brackets;
mod gloss;

use foldhash::{HashMap, HashSet};

pub use brackets::Bracket;

use crate::analysis::View;
use crate::analysis::code::Body;
use crate::index::Index;
use crate::model::{Frame, FunctionId, Location};
use crate::program::Architecture;

pub struct Listing<'a> {
    pub body: Body<'a>,
    /// Without the padding that nothing jumps to or was sampled in.
    pub instructions: Vec<Instruction>,
    /// Each inline stack once, outermost frame first.
    pub stacks: Vec<Vec<Frame>>,
    pub brackets: Vec<Bracket>,
}

pub struct Instruction {
    pub address: u64,
    /// From the function's start. Unlike an address, it is the same in an object and in the program.
    pub offset: u64,
    /// In Intel syntax, without the target of a `jump` or `callee`.
    pub text: String,
    pub packed_bits: u16,
    /// A position in [`Listing::instructions`].
    pub jump: Option<usize>,
    pub callee: Option<FunctionId>,
    pub samples: u64,
    /// A position in [`Listing::stacks`].
    pub stack: usize,
    /// The position of its innermost loop in [`Listing::brackets`].
    pub bracket: Option<usize>,
}

impl<'a> Listing<'a> {
    pub fn of(view: &View<'_>, body: Body<'a>) -> Self {
        let mut listed = body.listing();
        let targets: HashSet<u64> = listed.iter().filter_map(|instruction| instruction.jump).collect();
        listed.retain(|it| !it.is_padding || targets.contains(&it.address) || body.samples_at(it.address) > 0);
        let landings: HashMap<u64, usize> =
            listed.iter().map(|it| it.address).zip(0..).filter(|(address, _)| targets.contains(address)).collect();
        let callees: HashMap<u64, FunctionId> =
            body.calls().filter_map(|(call, callee)| Some((call.address, callee?))).collect();

        let (mut stacks, mut known) = (Vec::new(), HashMap::default());
        let mut instructions = Vec::with_capacity(listed.len());
        for raw in listed {
            let (address, packed_bits) = (raw.address, raw.packed_bits);
            // The columns of calls tell copies apart; the last one would only multiply the stacks.
            let line = body.location_at(address).whole_line();
            let stack = *known.entry((body.inlined_copy_at(address), line)).or_insert_with(|| {
                let mut frames = body.stack_at(address).0;
                frames.last_mut().into_iter().for_each(|frame| frame.location = line);
                stacks.push(frames);
                stacks.len() - 1
            });
            let jump = raw.jump.and_then(|target| landings.get(&target).copied());
            let callee = raw.callee.and_then(|_| callees.get(&address).copied());
            instructions.push(Instruction {
                address,
                offset: offset_in(body, address),
                text: shown_text(raw.text, raw.callee, jump.is_some(), callee.is_some()),
                packed_bits,
                jump,
                callee,
                samples: body.samples_at(address),
                stack,
                bracket: None,
            });
        }
        let brackets = brackets::of_body(view, body, &mut instructions);
        Self { body, instructions, stacks, brackets }
    }

    /// The text in AT&T syntax, where the architecture has that.
    pub fn att_text(&self, instruction: &Instruction) -> Option<String> {
        let (text, callee) = self.body.att_text(instruction.address)?;
        Some(shown_text(text, callee, instruction.jump.is_some(), instruction.callee.is_some()))
    }

    /// Where the instruction at `position` jumps to: `↑ 1a`.
    pub fn jump_text(&self, position: usize) -> Option<String> {
        let target = self.instructions[position].jump?;
        let arrow = if target <= position { '↑' } else { '↓' };
        Some(format!("{arrow} {:x}", self.instructions[target].offset))
    }

    pub fn is_arm(&self) -> bool {
        self.body.architecture() == Some(Architecture::Aarch64)
    }

    /// What the instruction does, in a few plain words. Empty for a rare one.
    pub fn gloss(&self, instruction: &Instruction) -> String {
        gloss::of(&instruction.text, instruction.packed_bits, self.is_arm())
    }

    pub fn frames(&self, instruction: &Instruction) -> &[Frame] {
        &self.stacks[instruction.stack]
    }

    /// The positions of the brackets around an instruction, outermost first.
    pub fn brackets_around(&self, instruction: &Instruction) -> Vec<usize> {
        let mut around: Vec<usize> =
            std::iter::successors(instruction.bracket, |&inner| self.brackets[inner].parent).collect();
        around.reverse();
        around
    }
}

/// An address's distance from the function's start. A cold part counts on from the end of the part before it.
fn offset_in(body: Body<'_>, address: u64) -> u64 {
    let mut before = 0u64;
    for part in &body.machine.parts {
        if part.contains(&address) {
            return before.saturating_add(address - part.start);
        }
        before = before.saturating_add(part.end.saturating_sub(part.start));
    }
    before
}

fn shown_text(mut text: String, callee_symbol: Option<&str>, has_jump: bool, has_callee: bool) -> String {
    if has_jump {
        text.truncate(text.rfind(' ').unwrap_or(text.len()));
    }
    match callee_symbol {
        Some(symbol) if !has_callee => format!("{text} {symbol}"),
        _ => text,
    }
}

/// The line that a reader thinks of as the code's own: the innermost in the project, or else the innermost.
pub fn home_line(index: &Index, frames: &[Frame]) -> Location {
    let lines = || frames.iter().rev().map(|frame| frame.location.whole_line());
    let home = lines().find(|&at| index.is_in_project(at)).or_else(|| lines().find(|at| at.has_line()));
    home.unwrap_or(Location::NONE)
}

/// `samples` as a share such as `40%`. Absent without a profile.
pub fn share_of_run(view: &View<'_>, samples: u64) -> Option<String> {
    view.heat.whole_run.map(|_| view.heat.label(Some(samples)))
}
