//! Which function's text holds a place. Records give where a function starts but not where it ends, so a lambda in
//! the middle of a function is known to reach only as far as the calls that are written in it.

use rayon::prelude::*;

use crate::index::Index;
use crate::model::{Frame, FunctionId, Location};
use crate::support::symbols::is_local_function;

/// How many lambdas above a place are passed over on the way to the function around them.
const MOST_NESTED: usize = 1000;

/// The text of a function, or of all the instances of a template.
pub struct Body {
    start: Location,
    pub function: FunctionId,
    last_known_line: u32,
    is_nested: bool,
}

#[derive(Default)]
pub struct Bodies {
    /// By function.
    starts: Vec<Location>,
    /// In order of place.
    all: Vec<Body>,
}

impl Bodies {
    /// Each of `known_places` is in the text of its function.
    pub fn new(index: &Index, starts: Vec<Location>, known_places: impl Iterator<Item = Frame>) -> Self {
        let mut last_lines: Vec<u32> = starts.iter().map(|start| start.line).collect();
        for Frame { function, location } in known_places {
            if let Some(function) = function.filter(|function| starts[function.index()].file == location.file) {
                last_lines[function.index()] = location.line.max(last_lines[function.index()]);
            }
        }
        let body = |function: FunctionId| Body {
            start: starts[function.index()],
            function,
            last_known_line: last_lines[function.index()],
            is_nested: is_local_function(index.symbol(function)),
        };
        let mut all: Vec<Body> = index.functions().par_ids().map(body).filter(|body| body.start.has_line()).collect();
        all.par_sort_unstable_by_key(|body| (body.start, body.is_nested, body.function));
        all.dedup_by(|next, first| {
            if next.start == first.start {
                first.last_known_line = first.last_known_line.max(next.last_known_line);
            }
            next.start == first.start
        });
        let mut covered = Location::NONE;
        for body in &mut all {
            body.is_nested |= body.start < covered;
            covered = covered.max(Location { line: body.last_known_line, ..body.start });
        }
        Self { starts, all }
    }

    /// After the index has gained functions or definitions. Each of `more_places` is in the text of its function.
    pub fn with_more(&self, index: &Index, more_places: Vec<Frame>) -> Self {
        let start = |id| Some(self.start_of(id)).filter(|start| start.has_line()).unwrap_or(index[id].definition);
        let last_place = |body: &Body| Frame {
            function: Some(body.function),
            location: Location { line: body.last_known_line, ..body.start },
        };
        let places = self.all.iter().map(last_place).chain(more_places);
        Self::new(index, index.functions().ids().map(start).collect(), places)
    }

    pub fn start_of(&self, function: FunctionId) -> Location {
        self.starts.get(function.index()).copied().unwrap_or(Location::NONE)
    }

    /// The nested bodies above `location`, nearest first, and the body around them.
    pub fn above(&self, location: Location) -> (impl Iterator<Item = &Body> + Clone, Option<&Body>) {
        let above = self.all[..self.all.partition_point(|body| body.start <= location)].iter().rev();
        let above = above.take(MOST_NESTED).take_while(move |body| body.start.file == location.file);
        (above.clone().take_while(|body| body.is_nested), above.clone().find(|body| !body.is_nested))
    }

    /// The starts of the functions that may hold `location`, the likeliest first.
    pub fn starts_around(&self, location: Location) -> impl Iterator<Item = Location> {
        let (nested, outer) = self.above(location);
        let is_sure = move |body: &&Body| location.line <= body.last_known_line;
        let doubtful = nested.clone().filter(move |body| !is_sure(body));
        nested.filter(is_sure).chain(outer).chain(doubtful).map(|body| body.start)
    }
}
