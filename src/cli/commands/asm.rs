//! `asm`.

use std::cmp::Reverse;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use rayon::prelude::*;

use crate::analysis::code::Body;
use crate::analysis::{Filter, FunctionMatches, View};
use crate::cli::args::Records;
use crate::cli::print;
use crate::cli::run::Run;
use crate::cli::source_line::SourceLine;
use crate::index::Index;
use crate::model::{Frame, Location};
use crate::report::assembly::{Instruction, Listing, home_line};
use crate::report::text::asm::{self, ChosenInstructions};

#[derive(Args)]
#[command(mut_arg("function", |arg| arg
    .help("Print the code of the functions that match, mangled or not, and their inlined copies")
    .help_heading(None)))]
pub struct AsmArgs {
    /// Print the code of this line, and all of a loop that starts on it
    #[arg(long, value_name = "FILE:LINE")]
    at: Option<SourceLine>,
    /// How x86 instructions are spelled
    #[arg(long, value_enum, default_value = "intel")]
    syntax: Syntax,
    #[command(flatten)]
    records: Records,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Syntax {
    Intel,
    Att,
}

/// Which instructions were asked for.
struct WantedCode<'a> {
    index: &'a Index,
    filter: &'a Filter,
    functions: Option<FunctionMatches>,
    /// One for each file that fits the name.
    lines: Option<Vec<Location>>,
}

impl WantedCode<'_> {
    fn is_on_line(&self, at: Location) -> bool {
        self.lines.as_ref().is_none_or(|lines| lines.contains(&at.whole_line()))
    }

    fn passes_filters(&self, frames: &[Frame]) -> bool {
        let mut functions = frames.iter().filter_map(|frame| frame.function);
        let is_in_file = |pattern: &regex::Regex| {
            frames.iter().any(|frame| pattern.is_match(self.index[frame.location.file].shown_name()))
        };
        self.functions.as_ref().is_none_or(|wanted| functions.any(|function| wanted.has(function)))
            && self.filter.file.as_ref().is_none_or(is_in_file)
    }

    fn wants(&self, frames: &[Frame]) -> bool {
        frames.iter().any(|frame| self.is_on_line(frame.location)) && self.passes_filters(frames)
    }

    fn extract<'a>(&self, view: &View<'_>, body: Body<'a>) -> Option<ChosenInstructions<'a>> {
        let mut rows = body.row_starts(&body.machine.parts);
        if self.filter.no_external && !body.has_project_code() || !rows.any(|at| self.wants(body.stack_at(at).frames()))
        {
            return None;
        }
        let listing = Listing::of(view, body);
        let is_wanted = |instruction: &Instruction| {
            let frames = listing.frames(instruction);
            let starts_here = |&bracket: &usize| {
                let stack = view.loops.all()[listing.brackets[bracket].source_loop as usize].stack.frames();
                (self.is_on_line(home_line(self.index, stack))
                    || stack.last().is_some_and(|last| self.is_on_line(last.location)))
                    && self.passes_filters(stack)
            };
            self.wants(frames) || listing.brackets_around(instruction).iter().any(starts_here)
        };
        let is_wanted: Vec<bool> = listing.instructions.iter().map(is_wanted).collect();
        is_wanted.contains(&true).then_some(ChosenInstructions { listing, is_wanted })
    }
}

pub fn run(AsmArgs { at, syntax, records }: AsmArgs) -> Result<u8> {
    Run::reading(&records.paths, records.input, |run| {
        ensure!(
            at.is_some() || run.options.filter.function.is_some(),
            "say which code to print, with --function RE or --at FILE:LINE"
        );
        ensure!(!run.options.no_code, "asm prints machine code, so it cannot work with --no-code");
        let snapshot = run.load(&records.paths)?;
        ensure!(
            snapshot.has_code(),
            "no machine code was found for these records; name the program or its objects with --binary"
        );
        let (filter, view) = (&run.options.filter, &snapshot.view(&Filter::default()));
        let index = &view.index;
        let choice = WantedCode {
            index,
            filter,
            functions: filter.function.as_ref().map(|pattern| FunctionMatches::new(index, pattern)),
            lines: at.as_ref().map(|at| at.resolve(index)).transpose()?,
        };
        let bodies: Vec<Body<'_>> = view.code.bodies().collect();
        let mut extracts: Vec<ChosenInstructions<'_>> =
            bodies.par_iter().filter_map(|&body| choice.extract(view, body)).collect();
        ensure!(
            !extracts.is_empty(),
            "no instruction comes from {}; the compiler may have removed that code, or merged it with other code",
            at.as_ref().map_or("a function that matches".to_owned(), SourceLine::to_string)
        );
        // A function's own code comes before its inlined copies, and hot code before cold.
        extracts.sort_by_key(|extract| {
            let body = extract.listing.body;
            let is_copy = choice.functions.as_ref().is_some_and(|wanted| !wanted.has(body.function));
            (is_copy, Reverse(body.sample_count(&body.machine.parts)))
        });
        print(|out| asm::text(view, &extracts, syntax == Syntax::Att, out))?;
        Ok(0)
    })
}
